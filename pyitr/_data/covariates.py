"""Covariates: their kind is learned once, and new patients are then read the same way."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles
from pyitr._data.columns import (
    Floats,
    Integers,
    Label,
    Mask,
    as_floats,
    check_spelling,
    check_table,
    column,
    is_single,
    labels,
    measured_range,
    measurements,
    numbers,
    parse_numbers,
    plain,
)
from pyitr._data.recoding import match_levels, positions_in, refuse_shifted_pair
from pyitr._data.text_columns import refuse_disguised_numbers
from pyitr._errors import InputError

MAX_LEVELS = 250
_PAIRS = ((0, 1), (1, 2))
_AS_CODES = ", or name the column in nominal= if its numbers are all codes"

Names = Hashable | Iterable[Hashable]
Storage = Literal["double", "single", "text"]
"""How a column held its values, which an exported rule must allow for. Decimals count as text."""


@dataclass(frozen=True)
class Covariate:
    name: Hashable
    kind: Literal["numeric", "ordered", "nominal"]
    levels: tuple[Label, ...] = ()
    pair: tuple[int, ...] = ()
    """(0, 1) or (1, 2), if those are a numeric covariate's only values."""
    storage: Storage = "double"
    rank: int = field(default=0, compare=False)
    """Its place among a trial's covariates, in an order that follows from the data alone."""
    precedence: tuple[int, ...] = field(default=(), compare=False)
    """Likewise for a nominal covariate: the positions of its levels, the commonest first.

    Whatever takes one level or covariate before another goes by these, so that neither their
    spelling nor the order in which they were named has any say.
    """

    def read(self, data: pd.DataFrame) -> Floats:
        """The numbers, or positions in `levels`; NaN for a missing value or an unseen level."""
        series = column(data, self.name, "covariates")
        if self.kind == "numeric":
            values = measurements(series)
            refuse_shifted_pair(self.name, values, self.pair)
            return values
        codes, found = labels(series)
        return np.append(positions_in(self.name, found, self.levels), np.nan)[codes]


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
        column(data, name, "nominal")
    learned = [_learn(name, column(data, name, argument), name in nominal) for name in names]
    return Covariates(
        tuple(spec for spec, _ in learned), tuple(values for _, values in learned), len(data)
    )


def read_like(data: pd.DataFrame, specs: Sequence[Covariate]) -> Covariates:
    """New patients, by column name, coded as in the analysis."""
    check_table(data)
    return Covariates(tuple(specs), tuple(spec.read(data) for spec in specs), len(data))


def _learn(name: Hashable, series: pd.Series, nominal: bool) -> tuple[Covariate, Floats]:
    name, dtype = name.item() if isinstance(name, np.generic) else name, series.dtype
    if dtype.kind in "fiu":
        if not nominal:
            return _numeric(name, as_floats(series), storage_of(dtype))
        numbers(series)  # refuses infinite codes
    codes, levels = labels(series)
    categorical = isinstance(dtype, pd.CategoricalDtype)
    ordered = categorical and series.cat.ordered and not nominal
    if ordered:
        # An unused category keeps its place, because a new patient may have it.
        used, levels = levels, tuple(plain(level) for level in series.cat.categories)
        codes = np.array([*match_levels(used, levels), -1])[codes]
    elif not nominal:
        if not categorical and mostly_numbers(levels):
            return _numeric(name, as_floats(series), storage_of(dtype))
        refuse_disguised_numbers(name, levels, ", or name the column in nominal=")
        _refuse_identifier(name, len(levels), int((codes >= 0).sum()))
        check_spelling(name, levels, ", or name the column in nominal= if they really differ")
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(levels):,} levels and the limit is {MAX_LEVELS}. "
            "Group the levels, or leave the column out."
        )
    spec = Covariate(name, "ordered" if ordered else "nominal", levels, (), storage_of(dtype))
    return spec, np.where(codes < 0, np.nan, codes)


def _numeric(name: Hashable, values: Floats, storage: Storage) -> tuple[Covariate, Floats]:
    pair = binary_codes(values) if measured_range(name, values, _AS_CODES) in _PAIRS else ()
    return Covariate(name, "numeric", (), pair, storage), values


def binary_codes(values: Floats) -> tuple[int, ...]:
    """(0, 1) or (1, 2) if those are the values, and otherwise empty."""
    ones = np.count_nonzero(values == 1)
    others = len(values) - ones - np.count_nonzero(np.isnan(values))
    for pair, other in zip(_PAIRS, (0, 2), strict=True):
        if ones and 0 < others == np.count_nonzero(values == other):
            return pair
    return ()


def storage_of(dtype: Any) -> Storage:
    return "text" if dtype.kind == "O" else "single" if is_single(dtype) else "double"


def mostly_numbers(levels: Sequence[Label]) -> bool:
    if not levels or any(isinstance(level, bool) for level in levels):
        return False
    numeric = int(np.sum(~np.isnan(parse_numbers(levels))))
    return numeric == len(levels) or numeric >= max(2, len(levels) / 2)


def _refuse_identifier(name: Hashable, levels: int, patients: int) -> None:
    if levels > max(20, patients / 2) or levels == patients >= 10:
        raise InputError(
            f"Column {name!r} has {levels:,} different labels among {patients:,} patients, so it "
            "looks like an identifier or free text. Leave it out of the covariates, or group it."
        )
