import io
import zipfile
from datetime import UTC, date
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.errors import FacelatchError
from facelatch.lists.sheet import read_sheet
from facelatch.store.moments import format_limit


def read(text, answers=None):
    return read_sheet(text.encode() if isinstance(text, str) else text, Path(), UTC, answers)


def suspended(sheet):
    return [candidate.access["suspended"] for candidate in sheet.candidates]


def last_days(sheet):
    ends = (candidate.access["valid_until"] for candidate in sheet.candidates)
    return [format_limit(end, UTC, end=True) for end in ends]


def workbook(*rows, edit=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("heading", "member", "barred"),
    [
        ("Archived", "no", "yes"),
        ("Is Barred", "", "TRUE"),
        ("Membership enabled", "Yes", "No."),
        ("Paid", "x", ""),
        ("Active", "x", ""),
        *(("Membership status", "Active", word) for word in ("Lapsed", "left", "CANCELLED", "")),
    ],
)
def test_those_whom_a_list_bars_are_suspended(heading, member, barred):
    assert suspended(read(f"Name,{heading}\nAnn,{member}\nBo,{barred}\n")) == [False, True]


def test_any_one_column_can_bar_and_the_earliest_end_holds():
    sheet = read("name,archived,status,until,expires\nBo,no,lapsed,2027-05-01,2027-03-31")
    assert (suspended(sheet), last_days(sheet)) == ([True], ["2027-03-31"])


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("name,Gesperrt\nAnn,ja", "Gesperrt"),
        ("name,Renewal due\nAnn,2024-06-30", "Renewal due"),
        ("name,,card\nAnn,lapsed,7", "column 2"),
        ("name,card,\nAnn,7,barred", "column 3"),
        ("name,Card (lost)\nAnn,7", "Card (lost)"),
        ("name,Door code\nAnn,48291375", "Door code"),
        ("name,Notes\nAnn,Banned in May", "Notes"),
        ("name,status\nAnn,Honorary", "status: honorary"),
        ("name,paid\nAnn,\nBo,no", "paid: blank"),
        ("name,Member\nAnn,yes", "name"),
    ],
)
def test_a_column_that_may_matter_stops_every_row_until_it_is_explained(text, key):
    sheet = read(text)
    assert sheet.questions[0].key == key
    assert all(candidate.problem for candidate in sheet.candidates)
    assert "48291375" not in repr(sheet)


def test_answers_give_columns_and_words_their_meanings():
    text = "Wer,Dues,Tier,Locker,\nAnn,x,gold,4,1:2\nBo,,gold,5\nCy,x,tin,6"
    answers = {"wer": "name", "Dues": "active", "Tier": "active", "Locker": "ignore"}
    answers["column 5"] = "card"
    assert [question.key for question in read(text, answers).questions] == [
        "Tier: gold", "Tier: tin",
    ]  # fmt: skip
    sheet = read(text, answers | {"Tier: gold": "active", "Tier: tin": "suspended"})
    assert suspended(sheet) == [False, True, True]
    assert (sheet.candidates[0].cards, sheet.ignored) == (["1:2"], ["Locker"])
    with pytest.raises(FacelatchError, match="cannot mean 'paid'"):
        read(text, answers | {"Dues": "paid"})


def test_a_row_is_not_taken_for_the_header_nor_a_section_for_a_person():
    sheet = read("Name,Kind,Standing\nAnn,Member,Active")
    assert [question.key for question in sheet.questions] == ["Kind", "Standing"]
    with pytest.raises(FacelatchError, match="Row 3 starts a section"):
        read("name,card\nAnn,1:1\nLapsed members:,\nBo,1:2")


def test_harmless_and_empty_columns_need_no_answer():
    sheet = read("Member #;Name;Card;E-mail;Notes;Spare\n12;Ann;7;a@example.org;founder;")
    assert (sheet.questions, sheet.ignored) == ([], ["E-mail", "Notes", "Spare"])
    assert (sheet.candidates[0].member_id, sheet.candidates[0].name) == ("12", "Ann")


@pytest.mark.parametrize(
    "word", ["No.", "declined", "Withdrawn 3 May", "not signed", "didn't agree", "yes?", "maybe"]
)
def test_only_a_clear_consent_lets_a_photo_through(word):
    ann, bo = read(f"name,photo,consent\nAnn,a.jpg,form signed 3 May\nBo,b.jpg,{word}").candidates
    assert (ann.problem, len(ann.photos)) == (None, 1)
    assert bo.problem
    assert not bo.photos


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["Zoë", "José Muñoz", "Søren Lefèvre", "Seán O\u2019Brien"])
def test_accents_survive_each_way_that_excel_saves(name, encoding):
    assert read(f"name\tcard\r\n{name}\t7\r\n".encode(encoding)).candidates[0].name == name


def test_a_workbook_is_read_as_it_is_shown():
    def edit(book):
        book.active["C3"].number_format = "000000"
        book.create_sheet("Barred")

    header = ["Name", "Card", "PIN", "Until", "Barred"]
    rows = ["Members"], header, ["李", 8106607, 48291, date(2027, 3, 31), True]
    sheet = read(workbook(*rows, edit=edit))
    (li,) = sheet.candidates
    assert (li.name, li.row, li.cards, li.pin) == ("李", 3, ["8106607"], "048291")
    assert (last_days(sheet), suspended(sheet)) == (["2027-03-31"], [True])
    assert '"Barred" is not read' in sheet.warnings[0]


@pytest.mark.parametrize(
    ("heading", "cells", "meant"),
    [
        ("Until", ["31-Mar-27", "2027-03-31 00:00:00"], ["2027-03-31"] * 2),
        ("Until", ["01/04/2027", "31/03/2027"], ["2027-04-01", "2027-03-31"]),
        ("Until", ["1/4/27", "3/31/27"], ["2027-01-04", "2027-03-31"]),
        ("Access End Date (MM/DD/YYYY)", ["01/04/2027"], ["2027-01-04"]),
        ("Expires (dd.mm.yy)", ["01.04.27"], ["2027-04-01"]),
    ],
)
def test_dates_are_read_as_their_column_shows(heading, cells, meant):
    assert last_days(read("\n".join([f"name,{heading}", *(f"A,{c}" for c in cells)]))) == meant


@pytest.mark.parametrize("cell", ["03.04.2027", "3/4/2027."])
def test_a_date_that_reads_two_ways_is_asked_about(cell):
    sheet = read(text := f"name,until\nAnn,{cell}")
    assert "day or the month first" in sheet.candidates[0].problem
    assert last_days(read(text, {sheet.questions[0].key: "day-first"})) == ["2027-04-03"]


def packed(size):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(size))
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ("(" * 130_000 + "\n") * 3, "no header"),
        (lambda: "name," + "(" * 130_000 + "\nAnn", "cell of over"),
        (lambda: "name\n" + "(" * 390_000, "not CSV"),
        (lambda: "name" + ",a" * 100_000 + "\nAnn", "over 200 cells"),
        (lambda: packed(50 * 2**20), "holds over 40 MB"),
        (lambda: workbook(["name"], ["Ann"])[:-100], "not a whole .xlsx"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "save it as .xlsx"),
    ],
)
def test_oversized_and_damaged_files_are_refused(make, cause):
    with pytest.raises(FacelatchError, match=cause):
        read(make())


CELLS = ["", "x", "no", "lapsed", "Ann", "1:2", "1/2/27", "31/3/27", "#N/A", "'=", "-", "."]
HEADINGS = ["", "name", "status", "barred", "until", "card", "photo", "consent", "id", "Dues"]


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(HEADINGS), max_size=4),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=6), max_size=4),
)
def test_no_row_that_says_lapsed_comes_out_active(header, rows):
    try:
        sheet = read("\n".join(map(",".join, [["name", *header], *rows])))
    except FacelatchError:
        return
    for candidate in sheet.candidates:
        cells = zip(header, rows[candidate.row - 2][1:], strict=False)
        if any(c == "lapsed" and h in ("", "status", "barred", "Dues") for h, c in cells):
            assert candidate.problem or candidate.access["suspended"]


@pytest.mark.parametrize("name", ["Ann Ek (left)", "Ann Ek - BANNED", "Ann *lapsed*", "2 records"])
def test_a_name_with_a_warning_or_a_count_is_refused(name):
    rows = read(f'name,card\n{name},1:1\n"Left, Cy",1:2\nBo Li (Bob),1:3').candidates
    assert [bool(row.problem) for row in rows] == [True, False, False]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Notes", "quit in May"), ("Notes", "card returned"), ("Department", "Former members")],
)
def test_a_column_that_is_usually_harmless_is_asked_about_if_it_may_bar(heading, cell):
    assert [q.key for q in read(f"name,{heading}\nAnn,{cell}").questions] == [heading]


@pytest.mark.parametrize("end", ["NULL", "\\N", "Never", "Lifetime", "9999-12-31", "12/31/9999"])
def test_an_export_can_say_that_there_is_no_end(end):
    (row,) = read(f'name,RFID Tag,pin,expires_at\nAnn Null,="0008106606",NULL,{end}').candidates
    assert (row.name, row.cards, row.pin, row.access) == ("Ann Null", ["0008106606"], None, {})
    assert row.problem is None


def test_never_paid_is_not_paid_for_ever():
    assert read("name,paid until\nAnn,never").candidates[0].problem


def test_a_workbook_with_someone_struck_through_is_refused():
    def strike(book):
        book.active["A3"].font = openpyxl.styles.Font(strike=True)

    with pytest.raises(FacelatchError, match="Row 3 has text that is struck through"):
        read(workbook(["name", "card"], ["Ann", "1:1"], ["Bo", "1:2"], edit=strike))
