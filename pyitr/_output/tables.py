"""A table as text, folded to the width of a screen or a page."""

import re
from dataclasses import dataclass

# Control characters but the line feed, and what else XML 1.0 (section 2.2) does not allow.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# A number as methods format it, such as "< 0.001", "12/40" or "0.66 (0.47 to 0.92)", or a gap.
_NUMERIC = re.compile(r"([-+<>\d.,%()/*† ]|(?<=\d)e|inf|to|not reached|NR){0,40}")
_LONGEST_WORD = 24
"""A longer word, such as a file's name, may be broken."""
_NARROWEST_TEXT = 20
"""A column of text is wrapped down to this many characters before the table is split."""
GAP = 2
"""Characters between columns."""


def printable(text: object) -> str:
    """Safe for a terminal, a page and Word, where a control character is a command or an error."""
    return _UNPRINTABLE.sub(" ", str(text))


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]

    @property
    def page_heading(self) -> str:
        """An arm's size goes under its name."""
        return self.heading.replace(" (N = ", "\n(N = ")

    @property
    def numeric(self) -> bool:
        return all(map(_NUMERIC.fullmatch, self.cells))

    def widths(self) -> tuple[int, int, int]:
        """In characters: at its narrowest, with each cell on one line, and the heading too."""
        longest = max(map(len, self.cells), default=0)
        words = [word for text in (self.heading, *self.cells) for word in text.split()]
        word = min(_LONGEST_WORD, max(map(len, words), default=1))
        least = max(word, longest if self.numeric else min(longest, _NARROWEST_TEXT))
        return least, max(least, longest), max(least, longest, len(self.heading))


@dataclass(frozen=True)
class Part:
    """Columns that fit side by side."""

    columns: list[Column]
    widths: list[int]

    @property
    def width(self) -> int:
        return sum(self.widths) + GAP * (len(self.widths) - 1)

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def fold(columns: list[Column], room: int) -> list[Part]:
    """Wraps headings, then text. If that is not enough it splits, repeating the rows' names."""
    if not columns:
        return []
    widths = [column.widths() for column in columns]

    def fits(chosen: list[int], room: int = room) -> bool:
        return sum(widths[at][0] + GAP for at in chosen) - GAP <= room

    names = [0]
    while len(names) < len(columns) and not columns[len(names)].numeric:
        if not fits([*names, len(names)], room // 2):
            break
        names.append(len(names))
    groups = [list(names)]
    for at in range(len(names), len(columns)):
        if not fits([*groups[-1], at]) and groups[-1] != names:
            groups.append(list(names))
        groups[-1].append(at)
    return [
        Part([columns[at] for at in group], _share_out([widths[at] for at in group], room))
        for group in groups
    ]


def _share_out(needs: list[tuple[int, int, int]], room: int) -> list[int]:
    """Spare room goes to cells that wrap and then to headings: evenly, so that arms stay alike."""
    widths = [least for least, _, _ in needs]
    spare = max(0, room - sum(widths) - GAP * (len(widths) - 1))
    for wanted in ([cells for _, cells, _ in needs], [whole for _, _, whole in needs]):
        short = sorted((want - widths[at], at) for at, want in enumerate(wanted))
        for served, (lack, at) in enumerate(short):
            given = min(lack, spare // (len(short) - served))
            widths[at] += given
            spare -= given
    return widths
