import pytest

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
