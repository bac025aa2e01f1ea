import io

import docx
import pytest
from matplotlib.image import imread

from tests.output.sample import AWKWARD, sample


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    file = tmp_path_factory.mktemp("word") / "report.DOCX"
    sample(charts=2).report(file, title="Study 12")
    return docx.Document(file)


def styled(document, name):
    return [paragraph.text for paragraph in document.paragraphs if paragraph.style.name == name]


def test_it_has_the_parts_of_the_page_in_words_own_styles(document):
    assert styled(document, "Title") == [document.core_properties.title] == ["Study 12"]
    assert styled(document, "Note")[0] == f"Data: {AWKWARD}.\nAnalysed on 2020-02-29."
    assert styled(document, "Heading 1") == ["Patients and endpoint", AWKWARD, "Methods"]
    assert styled(document, "Caption") == [
        "Table 1. Patients left out",
        *(f"{name}. {AWKWARD}" for name in ("Table 2", "Figure 1", "Figure 2")),
    ]


def test_tables_are_real_and_repeat_their_header(document):
    table = document.tables[1]
    cells = [[cell.text for cell in row.cells] for row in table.rows]
    assert cells == [[AWKWARD, "effect"], [AWKWARD, "0.123"], ["b", "-"]]
    assert [bool(row._tr.xpath(".//w:tblHeader")) for row in table.rows] == [True, False, False]


def test_figures_fit_the_page_and_are_sharp(document):
    page = document.sections[0]
    assert len(document.inline_shapes) == 2
    for shape in document.inline_shapes:
        image = document.part.related_parts[shape._inline.xpath(".//a:blip/@r:embed")[0]]
        assert shape.width <= page.page_width - page.left_margin - page.right_margin
        assert imread(io.BytesIO(image.blob)).shape[1] / shape.width.inches >= 300


def test_control_characters_become_spaces_everywhere(tmp_path):
    result = sample("a\x00\x1b[2J\x0b\ufffe\ud800b" + "c" * 300, charts=1)
    result.report(tmp_path / "report.docx")
    result.report(tmp_path / "report.html")
    shown = docx.Document(tmp_path / "report.docx").paragraphs[0].text
    for text in (shown, result.summary(), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "a  [2J   bccc" in text
        assert not set(text) & {"\x00", "\x1b", "\x0b"}
