"""The API gives no access that nobody asked for, and says truly who can get in."""

import os
import re
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from facelatch.admin import rings
from facelatch.admin.accounts import LINK_SECONDS, Accounts, Kind, Role
from facelatch.admin.routes import camera
from facelatch.api import Entry, Facelatch
from facelatch.core.events import Event
from facelatch.errors import FacelatchError
from facelatch.reasons import Reason
from facelatch.settings import load_settings, update_settings
from facelatch.store.office import Office
from facelatch.vision.client import FaceReading, Preview
from tests.facelatch.admin.sites import ADMIN, PASSWORD, sign_in
from tests.facelatch.door.harness import RELAY, eventually

PREVIEW = Preview(b"a picture", 640, 480, None, None)


def test_unknown_fields_are_refused_on_every_route(admin, app, door, api):
    api.add_person("Ada")
    logged = len(api.log())
    for path, operations in app.openapi()["paths"].items():
        if path == "/api/camera.jpg":
            continue
        for method in operations:
            address = re.sub(r"\{\w+\}", "1", path)
            for extra in ({"json": {"colour": 1}}, {"params": {"colour": 1}}):
                assert admin.request(method, address, **extra).status_code == 422, path
    form = {"passphrase": "a long enough passphrase", "bringback": "1"}
    assert admin.post("/api/restore", files={"file": b""}, data=form).status_code == 422
    assert 1 not in door.board.history(RELAY)
    assert len(api.log()) == logged


def test_stale_saves_are_refused_and_saves_without_a_version_are_not(admin, api, home):
    api.set_schedule("Days", "Mon-Fri 09:00-17:00")
    api.set_group("Staff", "Days")
    api.add_person("Ada", cards=["1:2"], pin="284917")
    rules = admin.get("/api/rules")
    saves = [
        ("PATCH", "people/1", {"suspended": False}, api.person(1).version),
        ("PUT", "people/1/pin", {}, api.person(1).version),
        (
            "PUT",
            "schedules",
            {"name": "Days", "hours": "daily 00:00-24:00"},
            api.schedules()[0].version,
        ),
        ("PUT", "groups", {"name": "Staff", "any_time": True}, api.groups()[0].version),
        ("PUT", "rules", rules.json(), rules.headers["ETag"]),
    ]
    api.set_access("Ada", suspended=True)
    api.set_schedule("Days", "Mon 09:00-10:00")
    api.set_group("Staff", None)
    update_settings(home, {"door": {"entry": ["card+pin"]}})
    latest = api.log()[0]
    for method, path, body, version in saves:
        stale = admin.request(method, f"/api/{path}", json=body, headers={"If-Match": str(version)})
        assert stale.status_code == 412, path
    assert api.log()[0] == latest
    for method, path, body, _ in saves:
        assert admin.request(method, f"/api/{path}", json=body).is_success, path


def test_the_rules_refuse_ways_that_nobody_has_and_leave_the_default_unwritten(admin, api, home):
    api.add_person("Ada", cards=["1:2"])
    rules = admin.get("/api/rules").json()
    refused = admin.put("/api/rules", json=rules | {"entry": ["face+pin"]})
    assert "nobody could get in" in refused.json()["message"]
    update_settings(home, {"door": {"ring_picture": True}})
    as_released = {"entry": rules["entry"], "unlock_seconds": 5, "dry_run": False}
    assert admin.put("/api/rules", json=as_released).status_code == 204
    door = load_settings(home).door
    assert "entry" not in door.model_fields_set
    assert (door.unlock_seconds, door.ring_picture) == (5, True)


def test_a_person_is_always_shown_with_whether_they_can_get_in(admin, api):
    api.add_person("Ada", cards=["1:2"], valid_from=4e9, valid_until=5e9)
    api.add_person("Bo", cards=["1:3"])
    ada, bo = (person["standing"] for person in admin.get("/api/people").json())
    assert (ada["can_enter"], ada["next_opening"], bo["can_enter"]) == (False, 4e9, None)
    for path in ("/people/1", "/people/1/face"):
        assert ada["words"] in admin.get(path).text
    listed = admin.get("/people?state=refused").text
    assert "Starts later" in listed
    assert "Bo<" not in listed
    assert "Guest ·" not in listed


def test_a_dead_simulated_door_shows_its_lock_and_can_be_locked(admin, home):
    home.write(home.simulated_lock, b"unlocked\n")
    assert "Anyone can get in" in admin.get("/").text
    assert admin.post("/api/door/lock").status_code == 204
    assert "The lock is locked" in admin.get("/").text


def test_the_test_tells_a_member_from_a_recording_on_a_two_factor_door(admin, api, door):
    ada = api.add_person("Ada", cards=["1:2"])
    admin.put("/api/door/test", json={"on": True})
    began = eventually(lambda: [entry for entry in api.log() if entry.event == "held_shut"])[0]
    visits = [("second_factor_needed", ada.id), ("not_live", None)]
    api.store.log.append(Entry(0, began.time, "denied", *visit) for visit in visits)
    door.stop()
    door.start()
    page = admin.get("/camera").text
    assert re.findall(r"<div><b>(.*?)</b>", page) == ["Refused", "Accepted as Ada"]
    assert "The lock is held shut until" in page


def test_a_door_keeper_can_unlock_and_issue_passes_and_nothing_else(
    stranger, routes, home, api, door
):
    accounts = Accounts(home)
    kim = accounts.add("Kim", PASSWORD, Role.KEEPER)
    ada = api.add_person("Ada", pin="284917")
    door.card(9, 99)
    door.expect("denied")
    keeper = sign_in(stranger, "Kim")
    answers = {route: keeper.request(*route) for route in routes if route[1] != "/api/session"}
    assert answers["GET", "/people"].headers["Location"] == "/"
    opened = {path for (_, path), got in answers.items() if got.status_code not in (303, 403)}
    assert opened == {
        *("/", "/banner", "/login", "/passes", "/settings", "/api/certificate", "/api/password"),
        *("/api/door", "/api/door/unlock", "/api/door/lock", "/api/events", "/api/passes"),
    }
    assert not any("Ada" in answer.text or "9:99" in answer.text for answer in answers.values())
    assert keeper.get("/api/events?after=0").json()["events"] == []

    def issue(name, **more):
        return keeper.post("/api/passes", json={"name": name, "until": time.time() + 60, **more})

    assert issue("ada").status_code == 409
    assert api.person("Ada") == ada
    assert issue("Courier", pin_alone=True).status_code == 403
    assert issue("Courier").json()["pin"] != issue("Courier", uses=1).json()["pin"]
    api.set_access("Courier", suspended=True)
    assert issue("Courier").status_code == 409
    with pytest.raises(FacelatchError, match="door keeper"):
        accounts.issue(kim, Kind.FULL, "script")


def test_a_picture_token_sees_the_picture_and_nothing_else(stranger, routes, home, monkeypatch):
    monkeypatch.setattr(camera, "preview", lambda _: PREVIEW)
    accounts = Accounts(home)
    picture, full = (
        accounts.issue(accounts.named(ADMIN), kind, "x") for kind in (Kind.PICTURE, Kind.FULL)
    )
    answer = stranger.get("/api/camera.jpg", params={"token": picture, "cache": "17"})
    assert (answer.content, answer.headers["Content-Type"]) == (PREVIEW.jpeg, "image/jpeg")
    assert stranger.get("/api/camera.jpg", params={"token": full}).status_code == 401
    assert stranger.get("/api/people", params={"token": picture}).status_code == 401
    stranger.headers["Authorization"] = f"Bearer {picture}"
    closed = [route for route in routes if route[1] not in ("/api/session", "/login")]
    assert [route for route in closed if stranger.request(*route).status_code != 403] == [
        ("GET", "/api/camera.jpg")
    ]


def test_a_ring_shows_a_picture_only_if_asked_and_only_briefly(admin, app, home, monkeypatch):
    monkeypatch.setattr(rings, "preview", lambda _: PREVIEW)
    ring, hear = Event("doorbell", None, Reason.DOORBELL, 1.8e9), app.state.shared.hear
    hear(ring)
    assert admin.get("/api/door/ring.jpg").status_code == 404
    update_settings(home, {"door": {"ring_picture": True}})
    hear(ring)
    address = re.search(r'class="ring" src="(.*?)"', admin.get("/").text)[1]
    assert admin.get(address).content == PREVIEW.jpeg
    monkeypatch.setattr(rings, "KEPT_SECONDS", 0)
    hear(ring)
    eventually(lambda: admin.get("/api/door/ring.jpg").status_code == 404)


def test_the_camera_says_why_there_is_no_picture(admin, door, home):
    update_settings(home, {"door": {"entry": ["card"]}})
    door.expect("reloaded")
    assert "no way in uses a face" in admin.get("/api/camera").json()["message"]
    door.stop()
    assert "door program is stopped" in admin.get("/api/camera").json()["message"]


def test_a_view_is_not_called_good_beside_a_fault():
    dim = FaceReading([], None, eye_distance=90, brightness=0, sharpness=1, yaw=0, pitch=0)
    assert camera.advice(dim, camera.hints(dim)) == "Usable, but too dark for enrolling"


def test_a_following_door_says_where_to_make_a_change(admin, api):
    api.add_person("Ada")
    api.store.office.set(Office("Back", follows=True, where="office.local"))
    refused = admin.patch("/api/people/1", json={"name": "Eve"})
    assert (refused.status_code, "office.local" in refused.json()["message"]) == (409, True)


def test_a_sign_in_link_works_once_and_is_no_token(stranger, home):
    now = [0.0]
    accounts = Accounts(home, lambda: now[0])
    old = accounts.sign_in_link(accounts.named(ADMIN)).partition("#")[2]
    now[0] = LINK_SECONDS
    assert accounts.use_link(old) is None
    code = Accounts(home).sign_in_link(accounts.named(ADMIN)).partition("#")[2]
    assert (
        stranger.get("/api/people", headers={"Authorization": f"Bearer {code}"}).status_code == 401
    )
    statuses = [stranger.put("/api/session", json={"code": code}).status_code for _ in range(2)]
    assert statuses == [204, 401]


def test_admins_and_tokens_of_the_first_format_are_kept(home):
    accounts = Accounts(home)
    token = accounts.issue(accounts.named(ADMIN), Kind.FULL, "script")
    with closing(sqlite3.connect(home.accounts)) as database:
        database.executescript("ALTER TABLE admins DROP COLUMN role; PRAGMA user_version = 1")
    assert accounts.identify(token).admin == accounts.check_password(ADMIN, PASSWORD)
    assert accounts.named(ADMIN).role is Role.ADMIN


@pytest.mark.slow
def test_a_restore_preview_names_clashes_and_refuses_a_cut_off_file(admin, api, tmp_path):
    secret = {"passphrase": "a long enough passphrase"}
    with Facelatch(tmp_path / "old", create=True) as old:
        old.add_person("Ada", cards=["1:2"])
        backup = b"".join(old.backup(secret["passphrase"]))
    api.add_person("Bo", cards=["1:2"])
    plan = admin.post("/api/restore-plan", files={"file": backup}, data=secret).json()
    assert plan["new"] == ["Ada"]
    assert any("1:2" in clash for clash in plan["clashes"])
    cut_off = admin.post("/api/restore-plan", files={"file": backup[:-10]}, data=secret)
    assert cut_off.is_client_error


def test_the_alarm_about_a_lost_database_can_be_ended(home, request):
    with Facelatch(home) as api:
        api.add_person("Ada")
    home.database.write_bytes(b"")
    admin = request.getfixturevalue("admin")
    assert "Go on without restoring" in admin.get("/settings").text
    assert admin.delete("/api/restore-needed").status_code == 204
    assert "Go on without restoring" not in admin.get("/settings").text


def test_a_stale_broker_form_cannot_turn_remote_unlock_back_on(admin, home):
    update_settings(
        home,
        {
            "mqtt": {
                "host": "127.0.0.1",
                "username": "door",
                "password": "secret",
                "remote_unlock": True,
            }
        },
    )
    version = re.search(r'id="mqtt-form".*?data-version="(\w+)"', admin.get("/settings").text)[1]
    update_settings(home, {"mqtt": {"remote_unlock": False}})
    form = {"host": "127.0.0.1", "username": "door", "remote_unlock": True}
    assert admin.put("/api/mqtt", json=form, headers={"If-Match": version}).status_code == 412
    assert not load_settings(home).mqtt.remote_unlock


def test_a_door_that_does_not_answer_is_not_said_to_be_locked(admin, door):
    door.client.unlock("Kim")
    pid = door.client.status().pid
    os.kill(pid, signal.SIGSTOP)
    try:
        page = admin.get("/").text
    finally:
        os.kill(pid, signal.SIGCONT)
    assert "not known whether the door is locked" in page
    assert "Lock now" in page
