"""From a row per adverse event to who had which term, each patient counted once."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from pyitr._data.arguments import listing
from pyitr._data.columns import Integers, Label, Mask, check_spelling, fold, labels, plain
from pyitr._data.declared import column, is_as_is
from pyitr._errors import InputError
from pyitr._trial.order import Membership

ANY_EVENT = "Any event"
UNCODED = "(not coded)"
EMERGENT_FLAG = "TRTEMFL"
"""ADaM's flag for an event that began or worsened under treatment."""
_YES = ("y", "yes", "true", "1")


@dataclass(frozen=True)
class EventRoles:
    id: Hashable
    term: Hashable
    group: Hashable | None


@dataclass(frozen=True)
class EventCounts:
    """What became of the rows of the events' table. Each is counted under its first reason."""

    used: int
    not_emergent: int
    of_unknown_patients: int
    of_patients_left_out: int
    unknown_patients: int
    """Patients, and not rows."""
    uncoded: int
    """Among those used."""


@dataclass(frozen=True)
class Incidence:
    """A row for each term, then for each group of terms, then for any event."""

    names: pd.DataFrame
    """`term` (empty for a group and for any event) and `group`."""
    terms: int
    had: sparse.csr_array
    """Rows by the patients analysed: 1 for those who had the event at least once."""
    counts: EventCounts

    def take(self, patients: Integers) -> "Incidence":
        place, rows = np.full(self.had.shape[1], -1), self.had.shape[0]
        place[patients] = np.arange(len(patients))
        row, patient = np.arange(rows).repeat(np.diff(self.had.indptr)), place[self.had.indices]
        kept = patient >= 0
        return replace(self, had=_once(row[kept], patient[kept], rows, len(patients)))

    def membership(self) -> Membership:
        """For the canonical order. Terms that one patient alone has are all one to it: to tell them
        apart would take their names."""
        sizes = np.diff(self.had.indptr)
        levels = np.where(sizes > 1, np.arange(1, len(sizes) + 1), 0)
        return Membership(levels.repeat(sizes), self.had.indices)


def read_incidence(
    patients: pd.DataFrame, events: pd.DataFrame, roles: EventRoles, analysed: Integers
) -> Incidence:
    """`analysed` are the positions in `patients` of those who are in the analysis."""
    owner = _find_patients(patients, events, roles.id)
    emergent = _emergent(events)
    position = np.full(len(patients) + 1, -1)
    position[analysed] = np.arange(len(analysed))
    unknown, used = emergent & (owner < 0), emergent & (position[owner] >= 0)
    patient = position[owner[used]]

    term, terms = _coded(column(events, roles.term, "term")[used])
    groups: tuple[Label, ...] = ()
    homes: list[Label] = [""] * len(terms)
    group = term[:0]
    if roles.group is not None:
        group, groups = _coded(column(events, roles.group, "group")[used])
        homes = _homes(term, group, len(terms), groups)
    names = pd.DataFrame(
        {
            "term": np.array([*terms, *[""] * (len(groups) + 1)], dtype=object),
            "group": np.array([*homes, *groups, ANY_EVENT], dtype=object),
        }
    )
    had = sparse.vstack(
        [
            _once(term, patient, len(terms), len(analysed)),
            _once(group, patient[: len(group)], len(groups), len(analysed)),
            _once(0 * term, patient, 1, len(analysed)),
        ],
        format="csr",
    )
    counts = EventCounts(
        used=int(used.sum()),
        not_emergent=int((~emergent).sum()),
        of_unknown_patients=int(unknown.sum()),
        of_patients_left_out=int((emergent & ~unknown & ~used).sum()),
        unknown_patients=events[roles.id][unknown].nunique(),
        uncoded=int((term == terms.index(UNCODED)).sum()) if UNCODED in terms else 0,
    )
    return Incidence(names, len(terms), sparse.csr_array(had), counts)


def _once(row: Integers, patient: Integers, rows: int, patients: int) -> sparse.csr_array:
    """1 for each pair that occurs. One sort is ten times as quick as SciPy's conversion."""
    cells = np.sort(row.astype(np.int64) * patients + patient)
    cells = cells[np.diff(cells, prepend=-1) > 0]
    starts = cells.searchsorted(np.arange(rows + 1) * patients)
    return sparse.csr_array((np.ones(len(cells)), cells % patients, starts), shape=(rows, patients))


def _coded(series: pd.Series) -> tuple[Integers, tuple[Label, ...]]:
    """An event without a code is still an event."""
    codes, levels = labels(series)
    check_spelling(series.name, levels)
    if (codes >= 0).all():
        return codes, levels
    return np.where(codes < 0, len(levels), codes), (*levels, UNCODED)


def _homes(term: Integers, group: Integers, terms: int, groups: tuple[Label, ...]) -> list[Label]:
    """Each term's group. MedDRA allows a term several."""
    found = _once(term, group, terms, len(groups)).tolil().rows
    return [
        groups[own[0]] if len(own) == 1 else "; ".join(str(groups[at]) for at in own)
        for own in found
    ]


def _emergent(events: pd.DataFrame) -> Mask:
    """Events from before treatment are alike in all arms, and would dilute a harm."""
    flags = [name for name in events.columns if str(name).upper() == EMERGENT_FLAG]
    flags = [name for name in flags if not is_as_is(events, name)]
    if not flags or events.empty:
        return np.ones(len(events), np.bool_)
    codes, levels = labels(column(events, flags[0], "events"))
    emergent = np.array([*(fold(level) in _YES for level in levels), False])[codes]
    if not emergent.any():
        raise InputError(
            f'No event is treatment-emergent: column {flags[0]!r} is never "Y". Correct it, or '
            f"give as_is={flags[0]!r} to screen every row."
        )
    return emergent


def _find_patients(patients: pd.DataFrame, events: pd.DataFrame, id: Hashable) -> Integers:
    """Each event's row in `patients`, or -1 if that table has no such patient."""
    known, given = column(patients, id, "id"), column(events, id, "id (in the events' table)")
    for table, ids in (("patients", known), ("events", given)):
        if lacking := int(ids.isna().sum() + ids.isin([""]).sum()):
            raise InputError(
                f"Column {id!r} is missing in {lacking:,} row(s) of the {table}' table, so events "
                "cannot be matched to patients. Fill it in, or remove those rows."
            )
    codes, named = pd.factorize(given)
    rows = pd.Index(known.astype(object)).get_indexer(named.astype(object))
    if (rows < 0).any():
        rows[rows < 0] = _match_as_text(id, known.tolist(), named[rows < 0].tolist())
    if len(rows) and (rows < 0).all():
        raise InputError(
            f"No event belongs to a known patient: {id!r} is {listing(named[:2].tolist())} in the "
            f"events' table and {listing(known[:2].tolist())} in the patients'. Name a column "
            "that identifies patients in the same way in both."
        )
    return rows[codes]


def _match_as_text(id: Hashable, known: list[Label], strays: list[Label]) -> list[int]:
    """7 is "7". But "007" may or may not be, and a wrong guess would lose or misplace events."""
    texts = [str(plain(name)) for name in known]
    row_of = {text: row for row, text in enumerate(texts)}
    alike = {fold(text).lstrip("0"): text for text in texts}
    rows = []
    for stray in (str(plain(name)) for name in strays):
        if stray not in row_of and (twin := alike.get(fold(stray).lstrip("0"))):
            raise InputError(
                f"Column {id!r} has {stray!r} in the events' table and {twin!r} in the patients'. "
                "Spell each patient the same way in both."
            )
        rows.append(row_of.get(stray, -1))
    return rows
