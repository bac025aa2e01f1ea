import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from pyitr._output.document import Document, Section
from pyitr._output.tables import Column, fold
from pyitr._output.text import render_text

words = st.text("abc ", max_size=60).map(str.strip)
numbers = st.sampled_from(["0.66 (0.47 to 0.92)", "< 0.001", "1,123/2,304", "-"])
columns = st.lists(
    st.tuples(words, st.one_of(*(st.lists(it, min_size=2, max_size=2) for it in (words, numbers)))),
    min_size=1,
    max_size=14,
)


def printed(table):
    return render_text(Document("", "Verdict.", (Section("Heading", (table,)),), ""))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(columns)
def test_any_table_fits_100_columns_and_loses_nothing(drawn):
    table = pd.DataFrame({at: cells for at, (_, cells) in enumerate(drawn)})
    text = printed(table.set_axis([heading for heading, _ in drawn], axis=1))
    assert max(map(len, text.splitlines())) <= 100
    given = [Column(heading, cells) for heading, cells in drawn]
    shown = [id(column) for part in fold(given, 96) for column in part.columns]
    assert list(dict.fromkeys(shown)) == list(map(id, given))
    assert all(cell in text for column in given if column.numeric for cell in column.cells)


def test_a_split_table_repeats_the_names_of_its_rows():
    table = pd.DataFrame({"Group": ["Women"]} | {f"c{at}": ["1.0 (0.5 to 2.0)"] for at in range(8)})
    assert printed(table).count("Women") == 2


def test_text_is_set_left_and_numbers_right():
    table = pd.DataFrame({"Group": ["a", "longer"], "Patients": [5, 120]})
    assert printed(table).splitlines()[3:] == [
        "    Group   Patients",
        "    a              5",
        "    longer       120",
    ]
