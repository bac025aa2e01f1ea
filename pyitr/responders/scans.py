"""From a long table of scans to a row per patient."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles, number, one_of, whole_number
from pyitr._data.columns import Floats, Integers, check_spelling, check_table, labels, numbers
from pyitr._data.declared import column
from pyitr._errors import InputError
from pyitr._interface.arguments import documented

MAX_VISITS = 100
_MAX_CONFLICT_SHARE = 0.1
_MOST_MISSING_CODES = 3
_LESION = ["patient", "lesion"]


@documented
def tumor_sizes(
    long_table: pd.DataFrame,
    *,
    id: Hashable,
    time: Hashable,
    size: Hashable | None = None,
    change: Hashable | None = None,
    lesion: Hashable | None = None,
    visits: int | Sequence[float] = 4,
    window: float | None = None,
    until: float | None = None,
    baseline: float = 0,
    repeated: str = "missing",
) -> pd.DataFrame:
    """Turn a long table of scans into each patient's baseline and early visits.

    Parameters
    ----------
    long_table
        A row for each scan, or for each lesion on each scan.
    id
        The patient column.
    time
        The time of the scan since treatment began, as a number.
    size
        The size of the lesion, or the sum over lesions.
    change
        In place of `size`, a column that already holds percent change from baseline.
    lesion
        The column that tells a patient's lesions apart. Those measured at baseline are summed,
        and a visit that lacks one of them is missing.
    visits
        A count takes each patient's first scans in order. A list gives the scheduled times, and
        each takes the scan nearest to it.
    window
        How far a scan may be from its scheduled time. By default, half way to the next visit.
    until
        Later scans are not used. Set it to the landmark of the survival comparison.
    baseline
        The last measurement at or before this time is the baseline.
    repeated
        What to make of different values for one patient, lesion and time: "missing", their
        "mean" (several readers) or their "sum" (unnamed lesions). Exact repeats count once, but
        for "sum".

    Returns
    -------
    DataFrame
        A row for every patient: the id, `baseline`, and for each visit `size_1`, `change_1`
        (percent) and `scan_time_1`, which are missing for a missed visit. `unused_rows` counts the
        patient's rows that were not used, and `.attrs["unused_rows"]` counts them by reason.

    Examples
    --------
    >>> sizes = pyitr.tumor_sizes(
    ...     pyitr.simulate.lung_scans(50, trials=1),
    ...     id="patient", time="week", size="diameter", lesion="lesion", visits=[6, 12],
    ... )
    >>> sizes[["baseline", "size_1", "size_2"]].shape
    (50, 3)
    """
    check_table(long_table, "long_table")
    distinct_roles(id=id, time=time, size=size, change=change, lesion=lesion)
    one_of("repeated", repeated, ("missing", "mean", "sum"))
    if (size is None) == (change is None):
        raise InputError("Name either size= or change= (percent from baseline), and not both.")
    if change is not None and (lesion is not None or repeated == "sum"):
        raise InputError("Percent changes cannot be summed over lesions. Name size= instead.")
    baseline = number("baseline", baseline)
    count, schedule = _read_visits(visits, window, baseline)

    patient = _codes(long_table, id, "id")
    rows = pd.DataFrame(
        {
            "patient": patient,
            "lesion": 0 if lesion is None else _codes(long_table, lesion, "lesion"),
            "time": numbers(column(long_table, time, "time")),
            "value": read_sizes(long_table, size, "size")
            if change is None
            else read_changes(long_table, change, "change"),
        }
    )
    scans = _Scans(rows, repeated)
    if change is None:
        at_baseline = scans.take_baseline(baseline)
    else:
        scans.drop(scans.table["time"] <= baseline, "not after baseline")
        at_baseline = rows.iloc[:0]
    if until is not None:
        scans.drop(scans.table["time"] > number("until", until, baseline), "after until")
    if schedule is None:
        scans.number_in_order(count)
    else:
        scans.number_by_schedule(schedule, window, baseline)
    totals, times = scans.totals(count, at_baseline)

    first_rows = np.unique(patient, return_index=True)[1]
    wide = {id: long_table[id].iloc[first_rows].reset_index(drop=True)}
    added: dict[str, Floats | Integers] = {}
    if change is None:
        start = at_baseline.groupby("patient")["value"].sum().reindex(range(len(totals)))
        added = {"baseline": start.to_numpy(), **_numbered("size", totals)}
        totals = percent_change(start.to_numpy(), totals)
    added |= _numbered("change", totals) | _numbered("scan_time", times)
    added["unused_rows"] = scans.unused
    if id in added:
        raise InputError(f"id={id!r} is also the name of a column of the result. Rename it.")
    table = pd.DataFrame(wide | added)
    table.attrs["unused_rows"] = dict(+scans.reasons)
    return table


def scan_time_column(name: Hashable) -> str | None:
    """Where `tumor_sizes` puts the times of the scans behind its column `name`."""
    found = re.fullmatch(r"(?:size|change)_(\d+)", str(name))
    return f"scan_time_{found[1]}" if found else None


def percent_change(baseline: Floats, sizes: Floats) -> Floats:
    """Patients by visits. There is no change from a baseline of 0."""
    start = np.where(baseline > 0, baseline, np.nan)[:, None]
    return 100 * (sizes - start) / start


def sort_sizes(data: pd.DataFrame, names: list[Hashable]) -> tuple[list[Hashable], list[Hashable]]:
    """Which of `names` are sizes and which percent changes. A baseline size may precede changes.

    A size is never negative, but a stray sign or a code such as -99 is no sign of changes: those
    fall below 0 at every visit, by many different amounts.
    """
    columns = [numbers(column(data, name, "sizes")) for name in names]
    negatives = [set(values[values < 0]) for values in columns]
    if len(set().union(*negatives)) <= _MOST_MISSING_CODES or not all(negatives[1:]):
        return names, []
    return ([], names) if len(negatives[0]) > 1 else (names[:1], names[1:])


def read_sizes(data: pd.DataFrame, name: Hashable, argument: str) -> Floats:
    values = numbers(column(data, name, argument))
    if (values < 0).any():
        other = argument.replace("size", "change")
        raise InputError(
            f"Column {name!r} has {(values < 0).sum()} negative value(s), so it does not hold "
            f"sizes. Correct them, or name percent changes in {other}=."
        )
    return values


def read_changes(data: pd.DataFrame, name: Hashable, argument: str) -> Floats:
    values = numbers(column(data, name, argument))
    # A computed -100% can be off in its last digit.
    if (values < -100.001).any():
        raise InputError(
            f"Column {name!r} goes down to {np.nanmin(values):g}, but a tumour cannot shrink by "
            "more than 100%. Correct such values, or set them to missing."
        )
    return values


class _Scans:
    """The measurements still in use, one per patient, lesion and time, and a count of the rest."""

    def __init__(self, rows: pd.DataFrame, repeated: str) -> None:
        self.table = rows.assign(rows=1)
        self.reasons: Counter[str] = Counter()
        self.unused: Integers = np.zeros(rows["patient"].max() + 1, dtype=np.intp)
        self.drop(rows["time"].isna(), "missing time")
        if repeated != "sum":
            self.drop(self.table.duplicated(), "exact repeat")
        merged = self.table.groupby([*_LESION, "time"], as_index=False)["value"].agg(
            value="mean" if repeated == "mean" else "sum", measured="count", rows="size"
        )
        blank = merged["measured"] < (merged["rows"] if repeated == "sum" else 1)
        conflict = (merged["measured"] > 1) & (repeated == "missing")
        if conflict.sum() > max(1, _MAX_CONFLICT_SHARE * len(merged)):
            raise InputError(
                f"{conflict.sum():,} of {len(merged):,} scans have several different values for "
                "one patient and time. Name the lesion column in lesion=, or set repeated='sum' "
                "(lesions) or repeated='mean' (readers)."
            )
        # These stay in the table, because a scan that could not be read is still a visit.
        self.table = merged.assign(value=merged["value"].mask(blank | conflict))
        self._count(blank, "missing value")
        self._count(conflict, "conflicting repeat")
        self.table.loc[blank | conflict, "rows"] = 0

    def _count(self, unused: pd.Series, reason: str) -> None:
        rows = self.table[unused]
        np.add.at(self.unused, rows["patient"].to_numpy(), rows["rows"].to_numpy())
        self.reasons[reason] += int(rows["rows"].sum())

    def drop(self, unused: pd.Series, reason: str) -> None:
        self._count(unused, reason)
        self.table = self.table[~unused]

    def take_baseline(self, latest: float) -> pd.DataFrame:
        """Removes and returns each lesion's last measurement up to the time `latest`."""
        measured = self.table[(self.table["time"] <= latest) & self.table["value"].notna()]
        chosen = measured.drop_duplicates(_LESION, keep="last")
        self.table = self.table.drop(index=chosen.index)
        self.drop(self.table["time"] <= latest, "before the baseline scan")
        if chosen.empty:
            raise InputError(
                f"No patient has a size at or before time {latest:g}. Set baseline= to the latest "
                "time of a baseline scan, such as baseline=1 for study days."
            )
        self.drop(~self.table["patient"].isin(chosen["patient"]), "no baseline")
        targets = pd.MultiIndex.from_frame(chosen[_LESION])
        known = pd.MultiIndex.from_frame(self.table[_LESION]).isin(targets)
        self.drop(pd.Series(~known, self.table.index), "lesion not measured at baseline")
        return chosen

    def number_in_order(self, count: int) -> None:
        order = self.table.groupby("patient")["time"].rank(method="dense").astype(np.intp)
        self.table = self.table.assign(visit=order - 1)
        self.drop(order > count, "after the last visit")

    def number_by_schedule(self, schedule: Floats, window: float | None, baseline: float) -> None:
        times = self.table["time"].to_numpy()
        visit = np.searchsorted((schedule[1:] + schedule[:-1]) / 2, times)
        offset = times - schedule[visit]
        half_gaps = np.diff(schedule, prepend=baseline) / 2
        early, late = (half_gaps[0], half_gaps[-1]) if window is None else (window, window)
        outside = (times < schedule[0] - early) | (times > schedule[-1] + late)
        if window is not None:
            outside |= np.abs(offset) > window
        self.table = self.table.assign(visit=visit, distance=np.abs(offset))
        self.drop(pd.Series(outside, self.table.index), "outside every visit's window")
        self.table = self.table.dropna(subset="value").sort_values(["distance", "time"])
        self.drop(self.table.duplicated([*_LESION, "visit"]), "another scan is nearer the visit")

    def totals(self, count: int, at_baseline: pd.DataFrame) -> tuple[Floats, Floats]:
        """The sum over lesions and the time of the last of them, as patients by visits."""
        n = len(self.unused)
        lesions = np.bincount(at_baseline["patient"], minlength=n)
        self.table = self.table.dropna(subset="value")
        measured = self.table.groupby(["patient", "visit"])["value"].transform("size")
        self.drop(measured < lesions[self.table["patient"]], "a baseline lesion is missing")
        visits = self.table.groupby(["patient", "visit"], as_index=False).agg(
            {"value": "sum", "time": "max"}
        )
        wide = np.full((2, n, count), np.nan)
        wide[:, visits["patient"], visits["visit"]] = visits[["value", "time"]].to_numpy().T
        return wide[0], wide[1]


def _read_visits(
    visits: int | Sequence[float], window: float | None, baseline: float
) -> tuple[int, Floats | None]:
    """The number of visits, and their times if they are scheduled."""
    if window is not None:
        number("window", window, 0)
    elif np.ndim(visits) == 0:
        return whole_number("visits", visits, 1, MAX_VISITS), None
    # With a window one number is a time, which is how R passes a schedule of one visit.
    schedule = np.array([number("visits", time) for time in as_list(visits)])
    if not 0 < len(schedule) <= MAX_VISITS or (np.diff(schedule, prepend=baseline) <= 0).any():
        raise InputError(
            f"visits={visits!r} is not valid. Give a count, or 1 to {MAX_VISITS} increasing times "
            "after the baseline."
        )
    return len(schedule), schedule


def _codes(data: pd.DataFrame, name: Hashable, argument: str) -> Integers:
    codes, levels = labels(column(data, name, argument))
    if not levels or (codes < 0).any():
        raise InputError(
            f"Column {name!r} is empty in {(codes < 0).sum():,} of {len(codes):,} rows. "
            f"Give every scan its {argument}."
        )
    check_spelling(name, levels)
    return codes


def _numbered(prefix: str, values: Floats) -> dict[str, Floats]:
    return {f"{prefix}_{visit}": entries for visit, entries in enumerate(values.T, start=1)}
