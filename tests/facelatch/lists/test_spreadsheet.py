import csv
import io
from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.api import Entry
from facelatch.errors import FacelatchError
from facelatch.lists.spreadsheet import MAX_BYTES, MAX_ROWS, log_csv, read_table

HEADINGS = {"name": "name", "fullname": "name", "card": "card"}


def read(text):
    return read_table(text.encode() if isinstance(text, str) else text, HEADINGS, "it needs a name")


@pytest.mark.parametrize(
    "text",
    [
        'name,card\n"Ek, Zoë",12\n',
        "\ufeffFull name;CARD (optional)\r\nEk, Zoë;12\r\n;\r\n",
        "Members, spring\r\rName\tCard\t\rEk, Zoë \t12\t",
        'sep=,\n,card, name\n\n,12, "Ek, Zoë"\n,card,name\n',
    ],
)
def test_one_table_however_it_is_saved(text):
    assert [row.cells for row in read(text).rows] == [{"name": "Ek, Zoë", "card": "12"}]


def test_rows_keep_their_numbers_and_strange_columns_are_named():
    table = read("Title\nname,shoe size\n\nAnn,38\nEk, Zoë,39\n")
    assert [(row.number, row.overflows) for row in table.rows] == [(4, False), (5, True)]
    assert table.ignored == ["shoe size"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("Ann,12\n", "it needs a name"),
        ("name,Full Name\nAnn,Ann\n", "Two columns"),
        ('name\n"Ann\nBob\n', "quotation"),
        (b"name\n\x81\x00\x8d", "CSV UTF-8"),
        pytest.param("name\n" + "a\n" * (MAX_ROWS + 1), "rows", id="long"),
        pytest.param(" " * (MAX_BYTES + 1), "MB", id="large"),
    ],
)
def test_the_cause_is_named(text, cause):
    with pytest.raises(FacelatchError, match=cause):
        read(text)


def exported(name, separator=","):
    entry = Entry(1, 0.0, "denied", "suspended", 7, name, name, name)
    text = b"".join(log_csv([entry], UTC)).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def test_the_log_is_exported_with_plain_words():
    assert exported("Ann-Zoë")[1][:7] == [
        "1", "1970-01-01 00:00:00", "denied", "Ann-Zoë", "7", "suspended",
        "The person is suspended",
    ]  # fmt: skip
    assert exported("Ann")[1][-1] == "1970-01-01T00:00:00+00:00"


@settings(derandomize=True, deadline=None, database=None)
@given(st.text('=+-@;,\t\r\n "a', max_size=8), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(name, separator):
    cells = [cell.lstrip() for row in exported(name, separator) for cell in row]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
