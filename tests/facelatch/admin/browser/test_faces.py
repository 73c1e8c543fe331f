"""The journeys with faces, against a real door that watches a clip."""

import cv2
import numpy as np
import pytest

from facelatch.door.client import DoorClient
from facelatch.settings import update_settings
from tests.facelatch.admin.browser.phone import confirm, follow, press, unfold
from tests.facelatch.admin.sites import running
from tests.facelatch.door.harness import eventually

pytestmark = pytest.mark.slow

RATE, SECONDS, SIZE = 5, 300, (320, 240)


@pytest.fixture
def api(api, classic_bundle):
    api.install_bundle(classic_bundle.path)
    return api


@pytest.fixture
def clip(orl, tmp_path):
    """Someone who keeps coming to the door for four seconds and leaving for two."""
    empty = np.full((*SIZE[::-1], 3), 60, np.uint8)
    visit = empty.copy()
    visit[36:204, 91:229] = cv2.resize(cv2.imread(str(orl / "s5/2.pgm")), (138, 168))
    path = tmp_path / "door.avi"
    film = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), RATE, SIZE)
    for index in range(RATE * SECONDS):
        film.write(visit if index // RATE % 6 < 4 else empty)
    film.release()
    return path


def test_aiming_enrolling_at_the_door_and_the_on_site_test(page, expect, app, api, home, clip):
    ada = api.add_person("Ada")
    update_settings(home, {"door": {"unlock_seconds": 0.2}})
    with running(home, "run", "--lock", "simulated", "--liveness", "off", "--source", clip):
        page.goto("/camera")
        expect(page.locator(".hints .good")).to_have_count(3)
        page.wait_for_function(OUTLINED)
        press(page, "Start the test")
        expect(page.get_by_text("The lock is held shut")).to_be_visible()

        page.goto(f"/people/{ada.id}")
        follow(page, "Add their face")
        page.get_by_label("Ada agrees").check()
        press(page, "Use the door camera")
        expect(page.locator("#advice")).to_contain_text("Turn your head a little")
        page.reload()  # Leaving the page ends the sitting, and saves nothing.
        eventually(lambda: not app.state.shared.enrolling.locked())
        assert api.person("Ada").looks == 0
        page.get_by_label("Ada agrees").check()
        press(page, "Use the door camera")
        expect(page.locator("#outcome")).to_contain_text("Saved")
        assert api.person("Ada").consent.by == "Sam"

        follow(page, "Camera")
        expect(page.locator("#results li", has_text="Ada").first).to_contain_text("Would unlock")
        assert "unlocked" not in {entry.event for entry in api.log(limit=1000)}
        press(page, "End the test")
        expect(page.get_by_text("The test is over")).to_be_visible()
        assert not DoorClient(home).status().held_shut


# The clip is grey, so any colour is the outline.
OUTLINED = """() => document.querySelector("canvas").getContext("2d").getImageData(0, 0, 320, 240)
    .data.some((green, at, all) => at % 4 === 1 && green - all[at - 1] > 100)"""


def test_photos_need_consent_and_each_refusal_is_explained(page, expect, api, orl, tmp_path):
    wall, notes = tmp_path / "wall.png", tmp_path / "notes.jpg"
    cv2.imwrite(str(wall), np.full((200, 200), 128, np.uint8))
    notes.write_text("not a photo")
    page.goto(f"/people/{api.add_person('Ada').id}/face")
    page.get_by_label("Photos").set_input_files([wall, notes])
    press(page, "Use these photos")
    expect(page.get_by_label("Ada agrees")).to_be_focused()
    page.get_by_label("Ada agrees").check()
    press(page, "Use these photos")
    expect(page.locator("#outcome li")).to_contain_text(["No face was found", "not a JPEG"])
    assert api.person("Ada").looks == 0

    page.get_by_label("Photos").set_input_files([orl / "s5/1.pgm", orl / "s5/2.pgm", wall])
    press(page, "Use these photos")
    expect(page.locator("#outcome .badge")).to_have_text(["Used", "Used", "Refused"])
    follow(page, "Done")
    unfold(page, "Face")
    follow(page, "Add more looks")
    page.get_by_label("Ada agrees").check()
    page.get_by_label("Photos").set_input_files(orl / "s5/3.pgm")
    press(page, "Use these photos")
    expect(page.locator("#outcome")).to_contain_text("3 looks of Ada")
    follow(page, "Done")
    unfold(page, "Face")
    confirm(page, "Erase the face")
    expect(page.locator("#face-summary")).to_have_text("None")


def test_a_learnt_look_is_seen_and_deleted(page, expect, api, orl):
    ada = api.enrol("Ada", [orl / "s5/1.pgm"]).person
    faces = api.store.faces
    faces.learn(ada.id, faces.looks(ada.id)[0], faces.required().id, most=3)
    page.goto("/people/1")
    unfold(page, "Face")
    page.wait_for_function("() => document.querySelector('img.looks').naturalWidth > 0")
    page.get_by_role("button", name="Delete the look").click()
    expect(page.locator("#face-summary")).to_have_text("1 look")
    assert api.learnt_looks("Ada") == []
