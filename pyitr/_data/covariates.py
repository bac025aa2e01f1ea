"""Covariates: their kind is learned once, and new patients are then read the same way."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles, listing
from pyitr._data.cdisc import companion_order
from pyitr._data.columns import (
    Floats,
    Integers,
    Label,
    Mask,
    as_entered,
    check_spelling,
    check_table,
    finite_range,
    labels,
    numbers,
    parse_numbers,
    plain,
    stored_column,
)
from pyitr._data.declared import Reading, ask, is_as_is
from pyitr._data.missing_codes import measured_range
from pyitr._data.recoding import match_levels, positions_in, refuse_other_units, refuse_shifted_pair
from pyitr._data.text_columns import refuse_disguised_numbers
from pyitr._data.words import unknown_levels
from pyitr._errors import InputError

MAX_LEVELS = 250
_PAIRS = ((0, 1), (1, 2))

Names = Hashable | Iterable[Hashable]


@dataclass(frozen=True)
class Covariate:
    name: Hashable
    kind: Literal["numeric", "ordered", "nominal"]
    levels: tuple[Label, ...] = ()
    pair: tuple[int, ...] = ()
    """(0, 1) or (1, 2), if those are a numeric covariate's only values."""
    reading: Reading = field(default=Reading(), compare=False)
    rank: int = field(default=0, compare=False)
    """Its place among a trial's covariates, in an order that follows from the data alone."""
    precedence: tuple[int, ...] = field(default=(), compare=False)
    """Likewise for a nominal covariate: the positions of its levels, the commonest first.

    Whatever takes one level or covariate before another goes by these, so that neither their
    spelling nor the order in which they were named has any say.
    """

    def column(self, data: pd.DataFrame) -> pd.Series:
        stored = stored_column(data, self.name, "covariates")
        return self.reading.beside(data, self.name).read(stored)

    def read(self, data: pd.DataFrame) -> Floats:
        """The numbers, or positions in `levels`; NaN for a missing value or an unseen level."""
        series = self.column(data)
        if self.kind != "numeric":
            codes, found = labels(series)
            return np.append(positions_in(self.name, found, self.levels), np.nan)[codes]
        values, span = as_entered(series), self.reading.span
        ends = finite_range(self.name, values)
        is_within = ends and span and span[0] <= ends[0] and ends[1] <= span[1]
        if not is_as_is(data, self.name):
            refuse_shifted_pair(self.name, values, self.pair)
            if not is_within:  # a 99 that the analysis had is no code
                refuse_other_units(self.name, values, () if self.pair else span)
                measured_range(data, self.name, values)
        return values


@dataclass(frozen=True)
class Covariates:
    """Covariates with an array each, as `Covariate.read` gives it."""

    specs: tuple[Covariate, ...]
    columns: tuple[Floats, ...]
    n: int

    @property
    def names(self) -> list[Hashable]:
        return [spec.name for spec in self.specs]

    def take(self, rows: Mask | Integers) -> "Covariates":
        n = int(rows.sum()) if rows.dtype == np.bool_ else len(rows)
        return Covariates(self.specs, tuple(values[rows] for values in self.columns), n)

    def without(self, names: Sequence[Hashable]) -> "Covariates":
        return self.only([at for at, name in enumerate(self.names) if name not in names])

    def only(self, positions: Sequence[int]) -> "Covariates":
        specs = tuple(self.specs[at] for at in positions)
        return Covariates(specs, tuple(self.columns[at] for at in positions), self.n)

    def by_rank(self) -> "Covariates":
        return self.only(sorted(range(len(self.specs)), key=lambda at: self.specs[at].rank))

    def __add__(self, other: "Covariates") -> "Covariates":
        return Covariates(self.specs + other.specs, self.columns + other.columns, self.n)


def read_covariates(
    data: pd.DataFrame, names: Names, nominal: Names = (), argument: str = "covariates"
) -> Covariates:
    """Learns the kind of each named column and reads it."""
    names, nominal = as_list(names), as_list(nominal)
    distinct_roles(**{argument: names})
    for name in nominal:
        stored_column(data, name, "nominal")
    learned = [_learn(data, name, argument, name in nominal) for name in names]
    return Covariates(
        tuple(spec for spec, _ in learned), tuple(values for _, values in learned), len(data)
    )


def read_like(data: pd.DataFrame, specs: Sequence[Covariate]) -> Covariates:
    """New patients, by column name, coded as in the analysis."""
    check_table(data)
    return Covariates(tuple(specs), tuple(spec.read(data) for spec in specs), len(data))


def check_levels(data: pd.DataFrame, covariates: Covariates) -> None:
    """`refuse_unknown_levels`, for the levels that these patients have."""
    for spec, values in zip(covariates.specs, covariates.columns, strict=True):
        if unknown_levels(spec.levels):
            used = np.unique(values[~np.isnan(values)]).astype(np.intp)
            refuse_unknown_levels(data, spec.name, tuple(spec.levels[at] for at in used))


def refuse_unknown_levels(
    data: pd.DataFrame, name: Hashable, levels: tuple[Label, ...], untested: tuple[Label, ...] = ()
) -> None:
    """As a level it would enter tests and rules, where a missing value stays out."""
    unknown = unknown_levels(levels)
    if set(unknown) - set(untested) and not is_as_is(data, name):
        doubt = f"Column {name!r} has {listing(unknown)}, which may mean that it is not known."
        raise ask(name, unknown, doubt, "To test every level as a subgroup")


def _learn(
    data: pd.DataFrame, name: Hashable, argument: str, nominal: bool
) -> tuple[Covariate, Floats]:
    stored = stored_column(data, name, argument)
    reading = Reading.of(data, name)
    name, series = name.item() if isinstance(name, np.generic) else name, reading.read(stored)
    if series.dtype.kind in "fiu":
        if not nominal:
            return _numeric(data, name, as_entered(series), reading)
        numbers(series)  # refuses infinite codes
    codes, levels = labels(series)
    categorical = isinstance(series.dtype, pd.CategoricalDtype)
    ordered = categorical and series.cat.ordered and not nominal
    if ordered:
        # An unused category keeps its place, because a new patient may have it.
        used, levels = levels, tuple(plain(level) for level in series.cat.categories)
        codes = np.array([*match_levels(used, levels), -1])[codes]
    elif not nominal and not categorical and mostly_numbers(levels):
        return _numeric(data, name, as_entered(series), reading)
    elif not nominal and not is_as_is(data, name):
        refuse_disguised_numbers(name, levels, ", or name the column in nominal=")
        _refuse_identifier(name, len(levels), int((codes >= 0).sum()))
        check_spelling(name, levels, "nominal")
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(levels):,} levels and the limit is {MAX_LEVELS}. "
            "Group the levels, or leave the column out."
        )
    if not categorical and (order := companion_order(data, name, codes)) is not None:
        codes, levels = np.append(np.argsort(order), -1)[codes], tuple(levels[at] for at in order)
    spec = Covariate(name, "ordered" if ordered else "nominal", levels, (), reading)
    return spec, np.where(codes < 0, np.nan, codes)


def _numeric(
    data: pd.DataFrame, name: Hashable, values: Floats, reading: Reading
) -> tuple[Covariate, Floats]:
    ends = measured_range(data, name, values)
    pair = binary_codes(values) if ends in _PAIRS else ()
    return Covariate(name, "numeric", (), pair, reading.within(ends)), values


def binary_codes(values: Floats) -> tuple[int, ...]:
    """(0, 1) or (1, 2) if those are the values, and otherwise empty."""
    ones = np.count_nonzero(values == 1)
    others = len(values) - ones - np.count_nonzero(np.isnan(values))
    for pair, other in zip(_PAIRS, (0, 2), strict=True):
        if ones and 0 < others == np.count_nonzero(values == other):
            return pair
    return ()


def mostly_numbers(levels: Sequence[Label]) -> bool:
    if not levels or any(isinstance(level, bool) for level in levels):
        return False
    numeric = int(np.sum(~np.isnan(parse_numbers(levels))))
    return numeric == len(levels) or numeric >= max(2, len(levels) / 2)


def _refuse_identifier(name: Hashable, levels: int, patients: int) -> None:
    if levels > max(20, patients / 2) or levels == patients >= 10:
        raise InputError(
            f"Column {name!r} has {levels:,} different labels among {patients:,} patients, so it "
            "looks like an identifier or free text. Leave it out of the covariates, group it, or "
            f"give nominal={name!r}."
        )
