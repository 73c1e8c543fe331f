import time

import pytest

from facelatch.store.log import DoorEntry
from facelatch.store.office import Office
from tests.facelatch.admin.browser.phone import press, unfold

pytestmark = pytest.mark.slow


def test_the_log_is_searched_exported_and_checked(page, expect, api):
    api.add_person("Ada")
    api.add_person("Cy", cards=["1:3"])
    page.goto("/log")
    unfold(page, "Search and filter")
    page.get_by_label("Name or words").fill("cy")
    with page.expect_event("load"):
        press(page, "Filter")
    expect(page.locator("li.row b")).to_have_text(["Card added: Cy", "Person added: Cy"])
    with page.expect_download() as exported:
        page.get_by_role("link", name="Export CSV").click()
    assert len(exported.value.path().read_text().splitlines()) == 3
    press(page, "Check for tampering")
    expect(page.locator("#checked")).to_contain_text("No entry has been changed")


def test_an_office_shows_each_entry_with_its_door_and_number(page, expect, api):
    api.store.office.set(Office("Front"))
    zoe, now = api.add_person("Zoë"), time.time()
    happened = [
        ("unlocked", "card", zoe.uid),
        ("alarm", "held_open", None),
        ("alarm_cleared", "held_open", None),
    ]
    entries = [DoorEntry(n, now, *each, None, None) for n, each in enumerate(happened, 1)]
    api.store.log.append_from("<i>Shed", entries)
    page.goto("/log")
    newest = page.locator("li.row").first
    number = api.log()[0].id
    expect(newest).to_contain_text(f"The door is shut again · At <i>Shed · Entry {number}")
    unfold(page, "Search and filter")
    page.get_by_role("combobox", name="Door").select_option("Front")
    page.get_by_label("Name or words").fill("zoe")
    with page.expect_event("load"):
        press(page, "Filter")
    expect(page.locator("li.row b")).to_have_text(["Person added: Zoë"])
