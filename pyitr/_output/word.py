"""A report as a Word document, with Word's own styles, tables, captions and page numbers."""

import datetime
import io
import zipfile
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from pyitr._output.figures import png
from pyitr._output.layout import PAGE_CHARACTERS, Figure, Report, Table
from pyitr._output.tables import GAP, Part

_TEXT_INCHES, _TALLEST_INCHES = 6.69, 9.0
_NAVY, _BLACK = RGBColor(0x14, 0x42, 0x6B), RGBColor(0, 0, 0)
_LONGEST_PROPERTY = 255
_LONGEST_LEAD = 200
"""Characters of a paragraph that stays on the page of the table after it."""
_STYLES = {
    # Points of size, of space before and of space after; whether bold; the colour.
    "Normal": (10, 0, 6, False, _BLACK),
    "Title": (17, 0, 6, True, _NAVY),
    "Heading 1": (12.5, 14, 5, True, _NAVY),
    "Caption": (9.5, 8, 3, True, _BLACK),
    "List Bullet": (10, 0, 3, False, _BLACK),
    "Verdict": (11, 6, 8, True, _BLACK),
    "Note": (8.5, 2, 8, False, _BLACK),
    "Table Text": (9, 1.5, 1.5, False, _BLACK),
    "Wide Table Text": (8, 1.5, 1.5, False, _BLACK),
}


def render_word(report: Report) -> bytes:
    document = _blank(report)
    document.add_paragraph(report.title, "Title")
    if report.origin:
        document.add_paragraph("\n".join(report.origin), "Note")
    document.add_paragraph(report.verdict, "Verdict")
    for point in report.key_points:
        document.add_paragraph(point, "List Bullet")
    for heading, blocks in report.sections:
        document.add_heading(heading)
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            if isinstance(block, Table):
                _add_table(document, block)
            elif isinstance(block, Figure):
                _add_figure(document, block)
            else:
                leads_in = isinstance(following, Table) and len(block) <= _LONGEST_LEAD
                document.add_paragraph(block).paragraph_format.keep_with_next = leads_in
    document.add_heading("Methods")
    document.add_paragraph(report.methods)
    document.add_paragraph(f"Settings: {', '.join(report.settings)}.", "Note")
    document.add_paragraph(f"Software: {report.software}.", "Note")
    return _as_bytes(document)


def _blank(report: Report) -> Any:
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _add_field(footer, "PAGE", "1")
    for name, (size, before, after, bold, colour) in _STYLES.items():
        if name not in document.styles:
            added = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            added.base_style = document.styles["Normal"]
        style = document.styles[name]
        style.element.get_or_add_rPr()._remove_rFonts()  # The theme's font would win over ours.
        style.font.name, style.font.size, style.font.bold = "Arial", Pt(size), bold
        style.font.color.rgb = colour
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = (
            Pt(before),
            Pt(after),
            1.05,
        )
        spacing.widow_control, spacing.keep_with_next = True, name in ("Heading 1", "Caption")
    properties = document.core_properties
    properties.title = report.title[:_LONGEST_PROPERTY]
    properties.author = properties.comments = ""
    if report.date:
        properties.created = properties.modified = datetime.datetime.fromisoformat(report.date)
    return document


def _add_caption(document: Any, kind: str, number: int, caption: str) -> None:
    """The number is a field, so that Word renumbers it when it is pasted into a longer report."""
    paragraph = document.add_paragraph(f"{kind} ", "Caption")
    _add_field(paragraph, rf"SEQ {kind} \* ARABIC", str(number))
    paragraph.add_run(f". {caption}")


def _add_field(paragraph: Paragraph, instruction: str, shown: str) -> None:
    def mark(kind: str) -> None:
        paragraph.add_run()._r.append(_element("fldChar", fldCharType=kind))

    code = _element("instrText")
    code.text = instruction
    mark("begin")
    paragraph.add_run()._r.append(code)
    mark("separate")
    paragraph.add_run(shown)
    mark("end")


def _add_figure(document: Any, figure: Figure) -> None:
    _add_caption(document, "Figure", figure.number, figure.caption)
    image, (width, height) = png(figure.chart)
    shrink = min(1, _TEXT_INCHES / width, _TALLEST_INCHES / height)
    paragraph = document.add_paragraph()
    picture = paragraph.add_run().add_picture(io.BytesIO(image), width=Inches(width * shrink))
    picture._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
    picture._inline.docPr.set("descr", figure.caption)
    if figure.note:
        paragraph.paragraph_format.keep_with_next = True
        paragraph.paragraph_format.space_after = Pt(0)
        document.add_paragraph(figure.note, "Note")


def _add_table(document: Any, table: Table) -> None:
    _add_caption(document, "Table", table.number, table.caption)
    for at, part in enumerate(table.parts):
        if at:
            document.add_paragraph(f"Table {table.number}, continued", "Caption")
        _add_part(document, table, part)
    document.add_paragraph(style="Wide Table Text")  # A table has no space of its own below it.


def _add_part(document: Any, table: Table, part: Part) -> None:
    grid = document.add_table(0, len(part.columns))
    grid.autofit = False
    characters = part.width + GAP
    inches = min(_TEXT_INCHES, 1.35 * _TEXT_INCHES * characters / PAGE_CHARACTERS)
    for column, width in zip(grid.columns, part.widths, strict=True):
        column.width = Inches(inches * (width + GAP) / characters)
    _rule_off(grid._tbl.tblPr)
    style = document.styles["Wide Table Text" if table.wide else "Table Text"].style_id
    numeric = [column.numeric for column in part.columns]
    rows = [tuple(it.page_heading for it in part.columns), *part.rows]
    for at, texts in enumerate(rows):
        row = grid.add_row()
        row._tr.get_or_add_trPr().append(_element("cantSplit"))
        if at == 0:
            row._tr.trPr.append(_element("tblHeader"))
        for cell, text, is_number in zip(row._tr.tc_lst, texts, numeric, strict=True):
            paragraph = Paragraph(cell.p_lst[0], grid)
            paragraph._p.style = style  # By its id: looking a style up costs more than the cell.
            run = paragraph.add_run(text)
            if is_number:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if at == 0 or (table.short and at < len(rows) - 1):
                paragraph.paragraph_format.keep_with_next = True
            if at == 0:
                run.bold = True
                cell.get_or_add_tcPr().append(_element("shd", val="clear", fill="E9EEF4"))
                cell.tcPr.append(_element("vAlign", val="bottom"))


def _rule_off(properties: Any) -> None:
    """Horizontal rules only, and narrow cell margins. The schema fixes the order of the two."""
    borders, margins = _element("tblBorders"), _element("tblCellMar")
    for edge, eighths, colour in (
        ("top", 8, "555555"),
        ("bottom", 8, "555555"),
        ("insideH", 2, "C8C8C8"),
    ):
        borders.append(_element(edge, val="single", sz=str(eighths), color=colour))
    for edge in ("left", "right"):
        margins.append(_element(edge, w="60", type="dxa"))
    properties.insert_element_before(borders, "w:tblLayout", "w:tblLook")
    properties.insert_element_before(margins, "w:tblLook")


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _as_bytes(document: Any) -> bytes:
    """Without the time of writing in the archive, so that one result always gives one file."""
    stamped, plain = io.BytesIO(), io.BytesIO()
    document.save(stamped)
    with zipfile.ZipFile(stamped) as source, zipfile.ZipFile(plain, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return plain.getvalue()
