"""A result's report as Pandoc's Markdown, for R Markdown and Quarto."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from pyitr._io.paths import write_whole
from pyitr._output.figures import png
from pyitr._output.layout import Figure, Table, lay_out
from pyitr._output.result import Result

# Pandoc gives these a meaning inside a line. Escaped, a name in the data stays text.
_MARKUP = re.compile(r"""[\\`*_{}\[\]<>#|$~^&@"]|(?<=-)-|^[-+:>=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]""")
_PAGE_INCHES = 6.5


def markdown(result: Result, place: str, link: str) -> str:
    """Figures are written to files that begin with `place`, and linked as `link`."""
    report = lay_out(result._whole_document(), {}, ())
    parts = [f"**{_text(report.verdict)}**", "\n".join(f"- {_text(p)}" for p in report.key_points)]
    for heading, blocks in report.sections:
        # Bold and not a heading, since the user's own document has its own outline.
        parts.append(f"**{_text(heading)}**")
        for block in blocks:
            if isinstance(block, Table):
                parts += _table(block)
            elif isinstance(block, Figure):
                parts += [_figure(block, place, link), _text(block.note)]
            else:
                parts.append(_text(block))
    parts += ["**Methods**", _text(report.methods)]
    return "\n\n" + "\n\n".join(filter(None, parts)) + "\n\n"


def _table(table: Table) -> Iterator[str]:
    for at, part in enumerate(table.parts):
        # Pandoc shares the page's width among the columns as the dashes are shared.
        rule = [
            "-" * (width + 1) + ":" if column.numeric else ":" + "-" * (width + 1)
            for column, width in zip(part.columns, part.widths, strict=True)
        ]
        heading, *rows = (
            [_text(cell) for cell in row]
            for row in [[column.heading for column in part.columns], *part.rows]
        )
        yield "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *rows])
        yield f"Table: {_text(table.caption)}{', continued' * bool(at)}"


def _figure(figure: Figure, place: str, link: str) -> str:
    image, (inches, _) = png(figure.chart)
    ending = f"-{figure.number}.png"
    write_whole(place + ending, image)
    target = quote(link.replace("\\", "/") + ending, safe="/:")
    return f"![{_text(figure.caption)}]({target}){{width={min(inches, _PAGE_INCHES):.1f}in}}"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
