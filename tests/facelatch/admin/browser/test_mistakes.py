"""Double taps, forms left open and old errors must not change or misreport who can get in."""

import pytest

from facelatch.settings import load_settings, update_settings
from tests.facelatch.admin.browser.phone import confirm, double_tap, press, unfold

pytestmark = pytest.mark.slow

STALE = "was changed meanwhile"


def test_a_double_tap_acts_once(page, expect, api):
    ada = api.add_person("Ada", cards=["1:2"])
    page.goto("/people/1")
    double_tap(page, "Suspend")
    expect(page.locator("#standing")).to_contain_text("suspended")
    unfold(page, "PIN")
    page.get_by_label("New PIN").fill("284917")
    double_tap(page, "Set the PIN")
    expect(page.locator("#new-pin code")).to_have_text("284917")
    # Even a slow second tap neither resumes nor replaces the PIN.
    press(page, "Set the PIN")
    press(page, "Let in again")
    press(page.get_by_role("dialog"), "Cancel")
    assert api.person("Ada").suspended
    assert api.store.credentials.pin_holder("284917") == ada.id
    assert [entry.event for entry in api.log(limit=3)] == ["pin_set", "suspended", "card_added"]


def test_an_open_form_does_not_undo_another_admins_change(page, expect, api, home):
    api.add_person("Ada", cards=["1:2"], valid_until=4e9)
    page.goto("/people/1")
    unfold(page, "Dates and uses")
    page.get_by_label("Entries left").fill("5")
    api.set_access("Ada", valid_until=3e9)
    press(page, "Save the limits")
    expect(page.locator("#problem")).to_contain_text(STALE)
    expect(page.get_by_label("Until", exact=True)).to_have_value("2065-01-24")
    assert (api.person("Ada").valid_until, api.person("Ada").uses_left) == (3e9, None)

    page.goto("/settings")
    unfold(page, "Door rules")
    page.get_by_label("Dry run").check()
    update_settings(home, {"door": {"entry": ["face+card"]}})
    press(page, "Save the rules")
    expect(page.locator("#problem")).to_contain_text(STALE)
    expect(page.get_by_label("Face and card")).to_be_checked()
    expect(page.get_by_label("Card and PIN")).to_be_disabled()
    assert load_settings(home).door.entry == ["face+card"]


def test_unticking_the_only_group_takes_access_away(page, expect, api):
    api.set_schedule("Days", "Mon-Fri 09:00-17:00")
    api.set_group("Staff", "Days")
    api.add_person("Ada", cards=["1:2"], groups=["Staff"])
    page.goto("/people/1")
    unfold(page, "Hours and groups")
    page.get_by_label("Staff").uncheck()
    press(page, "Save the hours")
    expect(page.locator("#standing")).to_contain_text("no access")
    assert api.person("Ada").hours == ()
    page.get_by_label("Every door, any time").check()
    press(page, "Save the hours")
    expect(page.locator("#hours-summary")).to_have_text("Every door, any time")


def test_a_group_is_not_given_doors_without_choosing_its_hours(page, expect, api):
    api.set_group("Newsletter")
    api.set_group("Wood", doors=["Workshop"])
    api.add_person("Ada", cards=["1:2"], groups=["Newsletter"], any_time=False)
    page.goto("/people/hours")
    unfold(page, "Newsletter")
    form = page.locator("#group-form-1")
    form.get_by_label("Every door").uncheck()
    form.get_by_label("Workshop").check()
    press(form, "Save the group")
    expect(page.locator("#problem")).to_contain_text("Doors need hours too")
    assert (api.person("Ada").doors, api.find_group("Newsletter").doors) == ((), None)
    form.get_by_role("checkbox", name="Any time").check()
    press(form, "Save the group")
    expect(page.locator("#group-1-summary")).to_contain_text("Workshop, any time")


def test_a_face_alone_is_not_saved_unasked_with_other_ways_in(page, expect, home):
    page.goto("/settings")
    unfold(page, "Door rules")
    page.get_by_label("Seconds unlocked").fill("6")
    press(page, "Save the rules")
    expect(page.locator("#toast")).to_have_text("Saved")
    page.get_by_label("PIN", exact=True).uncheck()
    press(page, "Save the rules")
    expect(page.get_by_role("dialog")).to_contain_text("with a real lock too? With one camera")
    press(page.get_by_role("dialog"), "Cancel")
    assert "entry" not in load_settings(home).door.model_fields_set
    confirm(page, "Save the rules")
    expect(page.locator("#rules-summary")).to_have_text("Face or card")


def test_a_card_that_has_just_appeared_takes_no_tap(page, api, door):
    api.add_person("Ada")
    page.goto("/people/1")
    page.wait_for_selector("body:not(.settling)")
    page.evaluate(WATCH_NEW_BUTTON)
    door.card(9, 99)
    assert page.wait_for_function("() => window.taps").json_value() == "none"


WATCH_NEW_BUTTON = """() => new MutationObserver(() => {
    window.taps = getComputedStyle(document.querySelector("#unknown-cards button")).pointerEvents;
}).observe(document.querySelector("#unknown-cards"), {childList: true})"""


def test_an_error_goes_once_it_no_longer_holds(page, expect, door):
    page.goto("/")
    press(page.locator("main"), "Unlock")
    door.client.lockdown(True, "Kim")
    # The page may have caught up with the lockdown meanwhile; the question is still open.
    press(page.get_by_role("dialog"), "Unlock")
    expect(page.locator("#problem")).to_have_text("The door is in lockdown")
    door.client.lockdown(False, "Kim")
    expect(page.locator("#problem")).to_have_count(0)
    confirm(page, "Unlock")
    expect(page.locator("#state h2")).to_have_text("Unlocked")
