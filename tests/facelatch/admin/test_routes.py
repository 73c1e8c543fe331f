"""The JSON API and the pages' text, without a browser."""

import csv
import io
import threading
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import httpx
import pytest

from facelatch.admin import recent
from facelatch.admin.routes import people
from facelatch.api import Entry
from facelatch.door.client import DoorClient
from facelatch.errors import FacelatchError
from facelatch.settings import load_settings, update_settings
from tests.facelatch.admin.sites import PASSWORD
from tests.facelatch.door.harness import RELAY

AWKWARD = '=1+1 <img src=x> "Zoë" & {{7*7}}/..\'s'


def test_unlock_lockdown_and_events(door, admin, monkeypatch):
    after = admin.get("/api/events").json()["next"]
    assert admin.post("/api/door/unlock").json()["unlocked"]
    assert door.board.level(RELAY) == 1
    admin.put("/api/door/lockdown", json={"on": True})
    assert admin.get("/api/door").json()["locked"]
    refused = admin.post("/api/door/unlock")
    assert (refused.status_code, refused.json()["reason"]) == (409, "lockdown")
    heard = []
    while "denied" not in heard:
        batch = admin.get("/api/events", params={"after": after, "wait": 30}).json()
        assert batch["events"]
        heard += [event["event"] for event in batch["events"] if event["actor"] == "Sam"]
        after = batch["next"]
    assert (heard[0], heard[-1], len(set(heard))) == ("unlocked", "denied", len(heard))
    monkeypatch.setattr(recent, "KEPT_SECONDS", 0)
    assert admin.get("/api/events?after=0").json()["events"] == []


def test_the_test_and_a_dry_run_hold_the_lock_shut(admin, door, home):
    admin.put("/api/door/test", json={"on": True})
    assert not admin.post("/api/door/unlock").json()["unlocked"]
    rules = admin.get("/api/rules").json() | {"dry_run": True}
    assert admin.put("/api/rules", json=rules | {"entry": []}).status_code == 400
    assert admin.put("/api/rules", json=rules).status_code == 204
    door.expect("reloaded")
    admin.put("/api/door/test", json={"on": False})
    assert not admin.post("/api/door/unlock").json()["unlocked"]
    assert "Dry run" in admin.get("/").text
    assert load_settings(home).door.dry_run
    assert 1 not in door.board.history(RELAY)


def test_the_reader_opens_the_door_again_once_the_admin_has_left(door, admin, api, monkeypatch):
    ada, given_up = api.add_person("Ada", cards=["1:2"]), threading.Event()
    check = people.check_still_waiting

    def watched(request):
        try:
            check(request)
        except FacelatchError:
            given_up.set()
            raise

    monkeypatch.setattr(people, "check_still_waiting", watched)
    with pytest.raises(httpx.ReadTimeout):
        admin.post(f"/api/people/{ada.id}/cards", json={}, timeout=0.2)
    assert given_up.wait(people.CARD_SECONDS - 1)
    door.card(1, 2)
    assert door.outcome() == ("unlocked", "Ada", "card")


def test_a_card_is_not_saved_once_the_admin_has_left(admin, api, home, monkeypatch):
    ada, asked, left = api.add_person("Ada"), threading.Event(), threading.Event()

    def late_card(*_):
        asked.set()
        left.wait()
        return "6:66"

    update_settings(home, {"io": {"wiegand_d0": 20, "wiegand_d1": 21}})
    monkeypatch.setattr(DoorClient, "capture_card", late_card)
    with pytest.raises(httpx.ReadTimeout):
        admin.post(f"/api/people/{ada.id}/cards", json={}, timeout=0.2)
    asked.wait()
    admin.get("/api/people")  # By now the server has seen the first connection close.
    left.set()
    assert admin.post("/api/people", json={"name": "Bo", "pin": "284917"}).status_code == 201
    assert api.person("Ada").cards == ()
    assert admin.post(f"/api/people/{ada.id}/cards", json={}).json() == {"card": "6:66"}


def test_with_the_door_stopped_and_the_settings_broken(admin, home):
    home.write(home.settings, b"[door\n")
    for path in ("/api/door", "/api/camera"):
        assert admin.get(path).status_code == 503
    assert admin.put("/api/door/lockdown", json={"on": True}).status_code == 204
    assert "Not running" in admin.get("/").text
    assert "End lockdown" in admin.get("/").text
    for path in ("/camera", "/people", "/log", "/settings"):
        assert admin.get(path).status_code == 200


def test_a_person_from_start_to_end(admin, api, home):
    update_settings(home, {"door": {"timezone": "Asia/Tokyo"}})
    admin.put("/api/schedules", json={"name": "Days", "hours": "mon-fri 9am-5pm"})
    admin.put("/api/groups", json={"name": "Staff", "schedule": "Days"})
    assert admin.post("/api/groups", json={"name": "staff", "schedule": None}).status_code == 409
    new = {"name": "Ada", "cards": ["12:345"], "groups": ["Staff"], "valid_until": "2090-03-01"}
    ada = admin.post("/api/people", json=new).json()
    path = f"/api/people/{ada['id']}"
    assert ada["hours"] == "Mon-Fri 09:00-17:00"
    assert ada["valid_until"] == datetime(2090, 3, 2, tzinfo=ZoneInfo("Asia/Tokyo")).timestamp()
    html = admin.get(f"/people/{ada['id']}").text
    for words in (
        '"2090-03-01"',
        "the end of Wed 1 Mar 2090",
        "until: Thu 2 Mar 2090, 00:00",
    ):
        assert words in html
    assert admin.post("/api/people", json={"name": "ADA"}).json()["reason"] == "name_taken"

    pin = admin.put(f"{path}/pin", json={}).json()["pin"]
    assert api.store.credentials.pin_holder(pin) == ada["id"]
    changed = admin.patch(path, json={"suspended": True}).json()
    assert {key for key in ada if changed[key] != ada[key]} == {
        "suspended",
        "suspended_by",
        "has_pin",
        "standing",
        "version",
    }
    for bad in ({"name": "Eve", "groups": ["Nobody"]}, {"suspend": False}, {"entry": []}):
        assert admin.patch(path, json=bad).is_client_error
    assert admin.get(path).json() == changed

    (group,), (schedule,) = admin.get("/api/groups").json(), admin.get("/api/schedules").json()
    assert admin.delete(f"/api/schedules/{schedule['id']}").status_code == 400
    for part in ("/cards/12:345", "/pin", ""):
        assert admin.delete(path + part).status_code == 204
    assert admin.get(path).status_code == 404
    assert admin.delete(f"/api/groups/{group['id']}").status_code == 204
    assert admin.delete(f"/api/schedules/{schedule['id']}").status_code == 204
    assert {entry.actor for entry in api.log()} == {"Sam"}


def test_names_stay_text_on_every_page(admin, api):
    api.set_schedule(AWKWARD, "daily 08:00-09:00")
    api.set_group(AWKWARD, AWKWARD)
    person = api.add_person(AWKWARD, groups=[AWKWARD], schedule=AWKWARD, valid_until=4e9)
    api.store.log.append([Entry(0, time.time(), "unlocked", "card", person.id, AWKWARD, AWKWARD)])
    admin.post("/api/admins", json={"name": AWKWARD, "password": PASSWORD, "current": PASSWORD})
    admin.post("/api/tokens", json={"label": AWKWARD})
    pages = ["/", "/people", "/people/hours", "/people/1", "/people/1/face", "/log", "/settings"]
    for path in pages:
        html = admin.get(path, params={"search": AWKWARD}).text
        assert "&lt;img src=x&gt; &#34;Zoë&#34; &amp; {{7*7}}" in html, path
        assert "<img" not in html
        assert '"Zoë"' not in html
    rows = list(csv.reader(io.StringIO(admin.get("/api/log/csv").content.decode("utf-8-sig"))))
    cells = [cell for row in rows for cell in row if "1+1" in cell]
    assert cells
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.slow
def test_a_backup_restores_the_erased_only_when_asked(admin, api):
    api.add_person("Ada", cards=["1:2"])
    secret = {"passphrase": "a long enough passphrase"}
    assert admin.post("/api/backup", json={"passphrase": "x"}).status_code == 400
    files = {"file": admin.post("/api/backup", json=secret).content}
    api.remove("Ada")
    removed = admin.post("/api/restore-plan", files=files, data=secret).json()["removed"]
    assert list(removed.values()) == ["Ada"]
    assert admin.post("/api/restore", files=files, data=secret).json()["people"] == []
    admin.post("/api/restore", files=files, data=secret | {"bring_back": list(removed)})
    assert api.person("Ada").cards == ("1:2",)


def test_the_description_names_tokens_and_every_operation(admin):
    description = admin.get("/api/openapi.json").json()
    assert description["security"] == [{"token": []}]
    names = [
        each["operationId"] for path in description["paths"].values() for each in path.values()
    ]
    assert len(set(names)) == len(names) > 40
