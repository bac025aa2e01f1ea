"""Finds the table among rows of text: its header, its patients, and what is neither."""

import re
from collections import Counter, deque
from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice, takewhile

import pyarrow as pa
import pyarrow.compute as pc

from pyitr._data.columns import MISSING_TOKENS
from pyitr._errors import InputError
from pyitr._io.cells import PADDING, tidy
from pyitr._io.rows import Row

_SAMPLE_ROWS = 200
_BATCH_CELLS = 50_000
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
# The sum of the patients, and not a level such as "Total knee replacement".
_TOTAL = (
    r"(?i)^((grand |sub-?)?totals?|sum|mean|average|median|overall|all patients|summe|gesamt)"
    r"( patients| subjects)?[ ,:]*(\(.*\)|n ?= ?\d+)?:?$|^\(?n ?= ?\d+\)?$"
)


def find_table(
    rows: Iterable[Row], header_line: int | None, as_is: Container[str] = ()
) -> pa.Table:
    """Columns of trimmed text. Rows above the header, blank rows and footnotes are skipped."""
    first_line = header_line or 1
    filled = (row for row in rows if row[0] >= first_line and _is_filled(row[1]))
    sample = list(islice(filled, _SAMPLE_ROWS))
    if not sample:
        raise InputError("It holds no table. Name a file with a header and a row per patient.")
    worded = [row for row in sample if "".join(row[1]).strip(PADDING + "-")] or sample
    start = sample.index(worded[0 if header_line else _header_position(worded)])
    header = sample[start]
    body = _without_footnotes(chain(sample[start + 1 :], filled), header)
    named = [
        (tidy(name) or f"column {position}", column)
        for position, (name, column) in enumerate(
            zip(header[1], _columns(body, header, as_is), strict=True), 1
        )
        if tidy(name) or pc.any(pc.not_equal(column, "")).as_py()
    ]
    table = pa.table([column for _, column in named], [name for name, _ in named])
    if table.column_names[0] not in as_is:
        _refuse_subtotals(table)
    return _without_underlines(table)


def _is_filled(cells: list[str]) -> bool:
    """Neither blank nor a line of dashes. One dash in each cell may be a patient's results."""
    text = "".join(cells)
    return bool(text.strip(PADDING + "-")) or ("-" in text and not any("--" in it for it in cells))


def _without_underlines(table: pa.Table) -> pa.Table:
    """A row of single dashes is a patient if, in each column, other rows have a + or a dash."""
    dashes = pa.repeat(True, len(table))
    for column in table.columns:
        dashes = pc.and_(dashes, pc.is_in(column, pa.array(["", "-"])))
        if not pc.any(dashes).as_py():
            return table
    others = table.filter(pc.invert(dashes))
    signed = (pc.any(pc.match_substring_regex(it, r"^(-|\++)$")).as_py() for it in others.columns)
    dashed = (pc.any(pc.equal(it, "-")).as_py() for it in table.filter(dashes).columns)
    return (
        table
        if all(sign or not dash for sign, dash in zip(signed, dashed, strict=True))
        else others
    )


def _refuse_subtotals(table: pa.Table) -> None:
    """Anywhere in a first column that otherwise names each patient once."""
    totals = pc.match_substring_regex(table[0], _TOTAL)
    if pc.any(totals).as_py():
        others = pc.filter(table[0], pc.and_(pc.invert(totals), pc.not_equal(table[0], "")))
        if len(pc.unique(others)) == len(others) > len(table) / 2:
            cell = pc.filter(table[0], totals)[0].as_py()
            raise InputError(
                f"It has a {cell!r} row, which is not a patient. Delete such rows. If it is one, "
                f"give as_is={table.column_names[0]!r}."
            )


def _header_position(sample: list[Row]) -> int:
    """The fullest row above the first numbers: a title or a row of group names has fewer cells."""
    filled = [
        {at: cell.strip() for at, cell in enumerate(cells) if cell.strip()} for _, cells in sample
    ]
    # The upper quartile, so that neither titles nor one overlong row set the table's width.
    width = sorted(map(len, filled))[len(filled) * 3 // 4]
    wide = [position for position, cells in enumerate(filled) if 2 * len(cells) > width]
    votes: Counter[int] = Counter()
    for position in wide[1:]:
        for at, cell in filled[position].items():
            votes[at] += 1 if _NUMBER.fullmatch(cell) else 0 if cell in MISSING_TOKENS else -1
    numeric = [at for at, vote in votes.items() if vote > 0]
    if not numeric:
        return wide[0]
    if numeric == [0] and (unnamed := _above_row_numbers(filled)) is not None:
        return unnamed

    def are_numbers(position: int) -> list[bool]:
        cells = (filled[position].get(at, "") for at in numeric)
        return [
            bool(_NUMBER.fullmatch(cell)) for cell in cells if cell not in ("", *MISSING_TOKENS)
        ]

    # Names may be numbers, such as weeks, but a header has text above some column of numbers.
    above = list(takewhile(lambda position: not all(are_numbers(position)), wide))
    if not above:
        raise InputError(
            f"Line {sample[wide[0]][0]:,} looks like a patient and no line above it names the "
            "columns. Add a header, or give its line with header=."
        )
    wordy = [position for position in above if not any(are_numbers(position))]
    return max(wordy or above[:1], key=lambda position: len(filled[position]))


def _above_row_numbers(filled: list[dict[int, str]]) -> int | None:
    """R and pandas write row numbers under an empty cell. The header has every other cell."""
    first = next(at for at, cells in enumerate(filled) if _NUMBER.fullmatch(cells.get(0, "")))
    numbers = [cells.get(0) for cells in filled[first:] if len(cells) > 1]
    is_header = first > 0 and filled[first - 1].keys() >= filled[first].keys() - {0}
    is_unnamed = is_header and 0 not in filled[first - 1] and None not in numbers
    is_above_all = all(len(cells) < max(len(filled[first - 1]), 2) for cells in filled[: first - 1])
    return first - 1 if is_unnamed and is_above_all else None


def _without_footnotes(rows: Iterator[Row], header: Row) -> Iterator[Row]:
    """A footnote is a phrase alone in its row, set apart from the table, with no patient below."""
    previous, width = header[0], len(header[1])
    notes: list[Row] = []
    for line, cells in rows:
        lone = width > 1 and cells.count("") == len(cells) - 1
        apart = bool(notes) or line > previous + 1 or len(cells) < width
        if lone and apart and re.search(r"^[#*`]|\w\W? \w", "".join(cells)):
            notes.append((line, cells))
        elif cells != header[1]:  # Files that were joined repeat their header.
            yield from notes
            notes.clear()
            yield line, cells
        previous = line


def _columns(rows: Iterator[Row], header: Row, as_is: Container[str]) -> list[pa.ChunkedArray]:
    width = len(header[1])
    last: deque[Row] = deque(maxlen=5)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    # In batches, since Python's strings take ten times the memory of Arrow's.
    while batch := list(islice(rows, max(100, _BATCH_CELLS // width))):
        last.extend(batch)
        even = (row[1] if len(row[1]) == width else _evened(row, header) for row in batch)
        for chunk, cells in zip(chunks, zip(*even, strict=True), strict=True):
            chunk.append(pa.array(cells, pa.string()))
    columns = [pc.utf8_trim(pa.chunked_array(chunk, pa.string()), PADDING) for chunk in chunks]
    for row in last:
        _refuse_total(row, columns, list(map(tidy, header[1])), as_is)
    return columns


def _evened(row: Row, header: Row) -> list[str]:
    """A separator at the end of a line is harmless. Any other difference may have shifted cells."""
    (line, cells), names = row, header[1]
    if "".join(cells[len(names) :] + names[len(cells) :]).strip(PADDING):
        raise InputError(
            f"Line {line:,} has {len(cells)} cell(s) but the header on line {header[0]:,} has "
            f"{len(names)}. Give every row a cell for each column, and quote a cell that holds "
            "the separator."
        )
    return (cells + [""] * len(names))[: len(names)]


def _refuse_total(
    row: Row, columns: list[pa.ChunkedArray], names: list[str], as_is: Container[str]
) -> None:
    line, cells = row
    for at, (column, cell) in enumerate(zip(columns, map(tidy, cells), strict=False)):
        name = names[at] or f"column {at + 1}"
        # "Total" may also be a level, as of a gastrectomy, but then other patients have it.
        if (
            name not in as_is
            and re.search(_TOTAL, cell)
            and pc.sum(pc.equal(column, cell)).as_py() == 1
        ):
            raise InputError(
                f"Line {line:,} is a {cell!r} row, not a patient. Delete it. If it is one, "
                f"give as_is={name!r}."
            )
        if cell and not _NUMBER.fullmatch(cell):
            return
