"""Pauses, holds, passes, unknown cards and groups, as an admin or a door keeper meets them."""

import threading
from dataclasses import replace
from datetime import datetime, timedelta

import cv2
import numpy as np
import pytest

from facelatch.admin.accounts import Accounts, Role
from facelatch.admin.routes import camera
from facelatch.settings import update_settings
from facelatch.store.office import Office
from facelatch.vision.client import CameraReport, Preview, Progress
from tests.facelatch.admin.browser.phone import confirm, follow, press, unfold
from tests.facelatch.admin.sites import ADMIN, PASSWORD
from tests.facelatch.door.harness import PATIENCE, RELAY, Door

pytestmark = pytest.mark.slow


def test_holding_unlocked_pauses_unknown_cards_and_a_dead_door(page, expect, api, home):
    api.add_person("Ada")
    door = Door(home)
    update_settings(home, {"lock": {"continuous_duty": True}})
    with door.start():
        for _ in range(5):
            door.keys("918273#")
            door.expect("denied")
        door.card(9, 99)
        page.goto("/")
        expect(page.locator("#pauses")).to_contain_text("paused for everyone")
        page.locator("#pauses button").click()
        expect(page.locator("#pauses")).to_be_empty()
        assert door.client.status().pauses == []

        follow(page, "open their page")
        follow(page, "Ada")
        press(page, "Give card 9:99 to Ada")
        expect(page.locator("#cards-summary")).to_have_text("9:99")
        expect(page.locator("#unknown-cards")).to_be_empty()

        page.goto("/")
        expect(page.locator("#unknown-cards")).to_be_empty()
        unfold(page, "Hold unlocked")
        confirm(page, "Hold")
        expect(page.locator("#state h2")).to_have_text("Held unlocked")
        expect(page.locator("#recent")).to_contain_text("Held unlocked")
        page.goto("/log")
        press(page, "Lock the door")
        expect(page.locator("#banner")).to_be_empty()
        assert door.board.level(RELAY) == 0
        door.client.unlock("Kim", 600)
        expect(page.locator("#banner")).to_contain_text("held unlocked until")

        door.stop()
    page.goto("/")
    expect(page.locator("#state")).to_contain_text("stopped. The lock is locked")
    expect(page.locator("#banner")).to_be_empty()
    expect(page.get_by_role("button", name="Lock now")).to_be_visible()


def test_a_door_keeper_issues_a_courier_code(visitor, expect, api, home, door):
    Accounts(home).add("Kim", PASSWORD, Role.KEEPER)
    page = visitor
    page.request.post("/api/session", data={"name": "Kim", "password": PASSWORD})
    page.goto("/")
    expect(page.locator(".tabs a")).to_have_text(["Door", "Passes", "Settings"])
    expect(page.locator("main button")).to_have_text(["Unlock"])
    follow(page, "Passes")
    page.get_by_label("Guest's name").fill("Courier")
    page.get_by_label("Until", exact=True).fill(
        str(datetime.now().astimezone().date() + timedelta(1))
    )
    page.get_by_label("Entries").fill("1")
    press(page, "Issue the pass")
    expect(page.locator("#guests")).to_contain_text("1 entry left")
    assert api.store.credentials.pin_holder(page.locator("#new-pin code").inner_text())
    follow(page, "Settings")
    expect(page.locator("summary h2")).to_have_text(["Your password"])


def test_people_are_filtered_and_put_in_a_group(page, expect, api):
    api.set_group("Staff", doors=["Front"])
    api.set_group("Wood", doors=["Workshop"])
    for name in ("Ada", "Müller", "Cy"):
        api.add_person(name)
    page.goto("/people")
    follow(page, "Select for a group")
    page.get_by_label("All on this page").check()
    page.get_by_label("Ada").uncheck()
    expect(page.locator("form.card [name=group]:invalid")).to_be_visible()  # None is presumed.
    page.locator("form.card [name=group]").select_option("Staff")
    with page.expect_event("load"):
        press(page, "Change the group")
    page.goto("/people/hours")
    unfold(page, "Staff")
    page.locator("#group-form-1").get_by_label("Workshop").check()
    press(page, "Save the group")
    expect(page.locator("#group-1-summary")).to_have_text("2 members · Front, Workshop, any time")
    follow(page, "List its members")
    expect(page.locator(".row b")).to_have_text(["Cy", "Müller"])
    page.get_by_role("searchbox").fill("muller")
    page.keyboard.press("Enter")
    expect(page.locator(".row b")).to_have_text(["Müller"])
    with page.expect_download() as exported:
        page.get_by_role("link", name="Export CSV").click()
    assert len(exported.value.path().read_text().splitlines()) == 2


def test_a_following_door_names_its_office_and_can_bar(page, expect, api):
    api.add_person("Ada", cards=["1:2"])
    api.store.office.set(Office("Back", follows=True, where="office.local"))
    page.goto("/people/1")
    expect(page.get_by_text("from the office at office.local")).to_be_visible()
    unfold(page, "PIN")
    expect(page.get_by_label("New PIN")).to_be_disabled()
    press(page, "Bar from this door")
    expect(page.get_by_role("button", name="Lift the bar")).to_be_visible()
    assert api.person("Ada").suspended_by == ("door",)
    for path in ("/people/new", "/people/import", "/passes"):
        page.goto(path)
        expect(page.get_by_text("from the office at office.local")).to_be_visible()
        expect(page.locator("main").get_by_role("button")).to_have_count(0)


def test_the_trial_page_is_opened_by_a_link_and_shows_prompts_and_decisions(
    visitor, expect, api, home, door
):
    ada, accounts, page = api.add_person("Ada", cards=["1:2"]), Accounts(home), visitor
    with page.expect_request("**/api/events?after=*"):
        page.goto(accounts.sign_in_link(accounts.named(ADMIN)))
    expect(page).to_have_url("/try")
    verdict = page.locator("#verdict")
    door.vision("prompt", reason="turn_left")
    expect(verdict).to_contain_text("Turn your head to your left")
    door.face(None)
    expect(verdict).to_contain_text("Refused")
    door.card(1, 2)
    expect(verdict).to_contain_text(f"Welcome, {ada.name}")


def test_two_cameras_are_set_up_from_the_camera_page(page, expect, monkeypatch):
    reports, seen = [CameraReport(None, "", None, 2, "knocked")], threading.Event()

    def learn(_, show):
        show(Progress("Come a little closer", 1, 2))
        seen.wait(PATIENCE)
        reports.append(replace(reports[0], geometry="learnt"))

    jpeg = cv2.imencode(".jpg", np.zeros((48, 64), np.uint8))[1].tobytes()
    monkeypatch.setattr("facelatch.admin.pages.camera.health", lambda _: reports[-1])
    monkeypatch.setattr(camera, "preview", lambda _: Preview(jpeg, 64, 48, None, None))
    monkeypatch.setattr(camera, "learn_geometry", learn)
    page.goto("/camera")
    expect(page.locator("#pair")).to_contain_text("knocked")
    press(page, "Set up the cameras")
    expect(page.locator("#advice")).to_have_text("Come a little closer")
    seen.set()
    expect(page.locator("#pair")).to_contain_text("knows how its cameras are mounted")
