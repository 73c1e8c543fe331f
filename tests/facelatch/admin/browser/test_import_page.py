import shutil

import pytest

from tests.facelatch.admin.browser.phone import press

pytestmark = pytest.mark.slow


def test_a_spreadsheet_is_previewed_and_then_imported(page, expect, api, tmp_path):
    sheet = tmp_path / "members.csv"
    sheet.write_bytes(bytes(20_000_000))
    page.goto("/people/import")
    page.get_by_label("CSV file").set_input_files(sheet)
    press(page, "Preview the spreadsheet")
    expect(page.locator("#notes")).to_contain_text("the limit is 5 MB")
    sheet.write_text("Name,Card\nAda,1:2\nBo,oops\nCy,1:3\n")
    page.goto("/people/import")
    page.get_by_label("CSV file").set_input_files(sheet)
    press(page, "Preview the spreadsheet")
    expect(page.locator("#tally")).to_have_text("2 people ready, 1 left out")
    expect(page.locator("#outcomes li").first).to_contain_text("not a card number")
    assert api.people() == []
    press(page, "Import 2 people")
    expect(page.locator("#tally")).to_have_text("2 people added, 1 left out")


def test_a_folder_is_previewed_and_then_imported(page, expect, api, orl, classic_bundle, tmp_path):
    api.install_bundle(classic_bundle.path)
    folder = tmp_path / "members"
    for name, source in {"Zoë": "s5", "Bo": "s10", ".trash": "s11"}.items():
        (folder / name).mkdir(parents=True)
        for photo in ("1.pgm", "2.pgm"):
            shutil.copy(orl / source / photo, folder / name)
    (folder / "Cy").mkdir()
    (folder / "Cy/notes.txt").write_text("no photo yet")
    page.goto("/people/import")
    page.get_by_label("Folder", exact=True).set_input_files(folder)
    page.get_by_label("Each of them agrees").check()
    press(page, "Preview the folder")
    expect(page.locator("#tally")).to_have_text("2 people ready, 1 left out")
    assert api.people() == []
    press(page, "Import 2 people")
    expect(page.locator("#tally")).to_have_text("2 people added, 1 left out")
    assert [(person.name, person.looks) for person in api.people()] == [("Bo", 2), ("Zoë", 2)]
