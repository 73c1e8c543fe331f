"""The owner's journeys that need no camera, against a running door."""

import zipfile

import pytest

from facelatch.admin.accounts import Accounts
from facelatch.settings import load_settings
from tests.facelatch.admin.browser.phone import confirm, follow, press, unfold
from tests.facelatch.admin.sites import ADMIN, PASSWORD
from tests.facelatch.door.harness import RELAY, eventually
from tests.facelatch.mqtt import brokers

pytestmark = pytest.mark.slow


def test_signing_in_and_unlocking_by_keyboard_alone(visitor, expect, door):
    page, keys = visitor, visitor.keyboard
    page.goto("/")
    expect(page.get_by_label("Name")).to_be_focused()
    keys.type(ADMIN)
    keys.press("Tab")
    keys.type("a wrong guess\n")
    expect(page.locator("#problem")).to_have_text("The name or the password is wrong")
    keys.press("Control+A")
    keys.type(f"{PASSWORD}\n")
    page.wait_for_url("/")
    for key in ("Tab", "Enter", "Tab"):  # The skip link, then the page's first control.
        keys.press(key)
    expect(page.get_by_role("button", name="Unlock")).to_be_focused()
    keys.press("Enter")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    assert 1 not in door.board.history(RELAY)
    keys.press("Tab")
    keys.press("Enter")
    assert door.expect("unlocked").actor == ADMIN
    expect(page.get_by_role("button", name="Lock now")).to_be_focused()
    keys.press("Enter")
    expect(page.get_by_role("heading", name="Locked", exact=True)).to_be_visible()


def test_the_door_page_is_live(page, expect, door, api):
    api.add_person("<b>Ada</b>", cards=["12:345"])
    page.goto("/")
    state = page.locator("#state h2")
    door.card(12, 345)
    expect(state).to_have_text("Unlocked")
    expect(page.get_by_text("Unlocked for <b>Ada</b>")).to_be_visible()
    confirm(page, "Lockdown")
    expect(state).to_have_text("Lockdown")
    assert door.board.level(RELAY) == 0
    door.contact("tamper", closed=False)
    expect(page.locator("#warnings")).to_have_text("The enclosure was opened")
    confirm(page, "End lockdown")
    expect(state).to_have_text("Locked")
    door.stop()
    expect(state).to_have_text("Not running")
    page.context.set_offline(True)
    expect(page.get_by_text("No connection")).to_be_visible()


def test_a_member_gets_a_card_a_pin_and_hours_and_is_erased(page, expect, door, api):
    page.goto("/people")
    follow(page, "Add a person")
    page.get_by_label("Name").fill("Zoë O'Neil")
    press(page, "Continue")
    page.wait_for_url("/people/1")

    unfold(page, "Cards")
    press(page, "Present a card")
    expect(page.get_by_text("Hold the card")).to_be_visible()
    eventually(lambda: api.person(1).cards or door.card(7, 4242))
    expect(page.locator("#card-list")).to_contain_text("7:4242")

    unfold(page, "PIN")
    page.get_by_label("New PIN").fill("123456")
    press(page, "Set the PIN")
    expect(page.locator("#problem")).to_contain_text("avoid patterns")
    press(page, "Make a random PIN")
    expect(page.locator("#new-pin")).to_be_visible()
    door.keys(page.locator("#new-pin code").inner_text() + "#")
    expect_reason(door, "pin")

    press(page, "Suspend")
    expect(page.locator("#standing")).to_contain_text("suspended")
    door.card(7, 4242)
    expect_reason(door, "suspended")
    confirm(page, "Let in again")
    expect(page.locator("#standing")).to_contain_text("Can get in now")

    unfold(page, "Dates and uses")
    page.get_by_label("Until", exact=True).fill("2090-03-01")
    press(page, "Save the limits")
    expect(page.locator("#pass-summary")).to_have_text("Until the end of Wed 1 Mar 2090")
    page.get_by_label("Until: time of day").fill("18:00")
    press(page, "Save the limits")
    expect(page.locator("#pass-summary")).to_have_text("Until Wed 1 Mar 2090, 18:00")
    unfold(page, "Ways in")
    for way in ("Face", "Card", "PIN"):
        page.get_by_label(way, exact=True).uncheck()
    press(page, "Save the ways in")
    expect(page.locator("#ways-summary")).to_have_text("Card and PIN")
    confirm(page, "Leave it to the door's rules")
    expect(page.locator("#ways-summary")).to_have_text("As the door's rules say")
    unfold(page, "At the door")
    page.get_by_label("Seconds unlocked").fill("12")
    page.get_by_label("Seconds to answer").fill("3")
    page.get_by_label("Need not turn").check()
    press(page, "Save these")
    expect(page.locator("#needs-summary")).to_contain_text("Need not turn")
    zoe = api.person(1)
    assert (zoe.entry, zoe.unlock_seconds, zoe.answer_seconds) == (None, 12, 3)
    with page.expect_download() as exported:
        press(page, "Export their data")
    assert b"7:4242" in zipfile.ZipFile(exported.value.path()).read("person.json")

    page.goto("/people/hours")
    page.get_by_label("Schedule's name").fill("Evenings")
    page.get_by_label("Days and hours").fill("weekdays 6pm-10pm")
    page.get_by_label("Dates with other hours").fill("2090-12-25 closed")
    page.get_by_label("public holidays").fill("fr")
    with page.expect_event("load"):
        press(page, "Add the schedule")
    expect(page.get_by_text("1 other date · Closed on holidays (FR)")).to_be_visible()
    page.goto("/people/1")
    unfold(page, "Hours and groups")
    page.get_by_label("Own schedule").select_option("Evenings")
    press(page, "Save the hours")
    expect(page.locator("#hours-summary")).to_have_text("Every door, Mon-Fri 18:00-22:00")

    confirm(page, "Erase")
    expect(page.get_by_text("Nobody yet")).to_be_visible()
    assert api.people() == []


def expect_reason(door, reason):
    eventually(lambda: any(event.reason == reason for event in door.events))


def test_a_token_and_a_backup(page, expect, api, stranger):
    api.add_person("Ada", cards=["1:2"])
    api.add_person("Cy")
    page.goto("/settings")
    unfold(page, "API tokens")
    page.get_by_label("What it is for").fill("Dashboard")
    press(page, "Create a token")
    expect(page.locator("#token-list")).to_contain_text("Read only")
    stranger.headers["Authorization"] = f"Bearer {page.locator('#new-token code').inner_text()}"
    assert len(stranger.get("/api/people").json()) == 2

    unfold(page, "Backup")
    for box in page.locator("#backup input").all():
        box.fill("a long enough passphrase")
    with page.expect_download() as backup:
        press(page, "Download a backup")
    api.remove("Ada")
    unfold(page, "Restore")
    page.get_by_label("Backup file").set_input_files(backup.value.path())
    page.get_by_label("Its passphrase").fill("a long enough passphrase")
    press(page, "Look inside")
    expect(page.locator("#plan")).to_contain_text(["This backup was made on"])
    expect(page.locator("#plan .names")).to_contain_text("Cy")
    page.get_by_label("Bring back Ada").check()
    press(page, "Restore")
    expect(page.locator("#plan")).to_contain_text("Restored 1 person")
    assert api.person("Ada").cards == ("1:2",)

    press(page, "Sign out")
    page.wait_for_url("/login")


def test_the_forms_of_the_settings_page(page, expect, home, broker):
    def fill(boxes):
        for label, text in boxes.items():
            page.get_by_label(label).first.fill(text)

    page.goto("/settings")
    unfold(page, "Door rules")
    page.get_by_label("Dry run").check()
    fill({"Seconds unlocked": "2.5"})
    press(page, "Save the rules")
    expect(page.locator("#rules-summary")).to_have_text("Dry run · Face or card or PIN")

    unfold(page, "Home Assistant")
    fill({"MQTT broker": "127.0.0.1", "Username": brokers.USERNAME})
    fill({"Broker password": brokers.PASSWORD, "authority": broker.certificate.read_text()})
    page.get_by_label("Port", exact=True).fill(str(broker.port))
    press(page, "Test and save")
    expect(page.locator("#mqtt-summary")).to_have_text(
        "Not connected to 127.0.0.1 · remote unlock off"
    )
    saved = load_settings(home)
    assert (saved.door.unlock_seconds, saved.mqtt.port) == (2.5, broker.port)

    unfold(page, "Admins")
    fill({"New admin": "Kim", "Their password": "a phrase of her own", "Your own": PASSWORD})
    expect(page.locator("[name=role]:invalid")).to_be_visible()  # No role is presumed.
    page.get_by_label("What they may do").select_option("admin")
    press(page, "Add the admin")
    expect(page.locator("#admins-summary")).to_have_text("Kim, Sam")

    unfold(page, "Your password")
    new = "quite another phrase"
    fill({"Current password": PASSWORD, "New password": new, "New password again": new})
    press(page, "Change the password")
    expect(page.locator("#toast")).to_have_text("Password changed")
    assert Accounts(home).check_password(ADMIN, new)
