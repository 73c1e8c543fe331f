import shutil

import pytest

from tests.facelatch.admin.browser.phone import press

pytestmark = pytest.mark.slow


def test_a_spreadsheet_is_previewed_and_then_imported(page, expect, api, tmp_path):
    sheet = tmp_path / "members.csv"
    sheet.write_bytes(bytes(20_000_000))
    page.goto("/people/import")
    page.get_by_label("CSV or Excel file").set_input_files(sheet)
    press(page, "Preview the spreadsheet")
    expect(page.locator("#notes")).to_contain_text("the limit is 5 MB")
    sheet.write_text("Name,Card\nAda,1:2\nBo,oops\nCy,1:3\n")
    page.goto("/people/import")
    page.get_by_label("CSV or Excel file").set_input_files(sheet)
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


def preview(page, text, mode="Add new people only", group=None):
    page.goto("/people/import")
    file = {"name": "members.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("CSV or Excel file").set_input_files(file)
    page.get_by_label(mode).check()
    if group:
        page.locator("#from-sheet").get_by_label("Group").select_option(group)
    press(page, "Preview the spreadsheet")


def test_a_column_is_asked_about_and_only_new_people_count_as_added(page, expect, api):
    api.set_group("Staff")
    api.add_person("Ann")
    api.add_person("Bo", cards=["1:2"], groups=["Staff"])
    text = "Name,Card,<i>Dues\nAnn,1:1,x\nBo,1:2,x\nCy,1:3,\n"
    preview(page, text, "Update those who are here already too", "Staff")
    page.get_by_label('the column "<i>Dues"').select_option("active")
    press(page, "Go on")
    press(page, "Import 2 people")
    expect(page.locator("#tally")).to_have_text("1 person added, 1 updated, 1 here already")
    assert (api.person("Cy").suspended, api.person("Ann").groups) == (True, ("Staff",))


def test_a_lost_answer_is_not_reported_as_nobody_added(page, expect, api):
    def lose_the_answer(route):
        route.fetch(post_data=body, headers=route.request.headers | {"content-type": kind})
        route.abort()

    text = "name,card\nAnn,1:1\nBo,1:2\n"
    # The browser does not hand an upload's bytes to the route, so they are given again.
    part = 'Content-Disposition: form-data; name="file"; filename="members.csv"'
    body, kind = f"--b\r\n{part}\r\n\r\n{text}\r\n--b--\r\n", "multipart/form-data; boundary=b"
    preview(page, text)
    expect(page.locator("#tally")).to_have_text("2 people ready")
    page.route("**/api/imports/spreadsheet", lose_the_answer, times=1)
    press(page, "Import 2 people")
    expect(page.locator("#tally")).to_have_text("It is not known what was saved")
    assert len(api.people()) == 2
    press(page, "Check what is left to do")
    expect(page.locator("#tally")).to_have_text("0 people ready, 2 here already")


def test_a_sync_shows_before_and_after_and_wants_a_tick_to_shut_many_out(page, expect, api):
    api.sync(api.read_sheet(b"name,card\nAnn,1:1\nBo,1:2"))
    preview(page, "name,card\nAnn,1:3\n", "Sync with the membership list")
    expect(page.locator("#outcomes li").first).to_contain_text("cards: 1:1 → 1:3")
    press(page, "Save 2 changes")
    expect(page.locator("#caution")).to_contain_text("shuts out 1 of 2")
    assert not api.person("Bo").suspended
    page.get_by_label("Shut them out").check()
    press(page, "Save 2 changes")
    expect(page.locator("#tally")).to_have_text("Saved: 1 changed, 1 suspended, 0 unchanged")
    assert api.person("Bo").suspended
