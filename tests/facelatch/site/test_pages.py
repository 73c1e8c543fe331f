"""The Site page and its HTTP API."""

from contextlib import contextmanager

import pytest
from argon2 import PasswordHasher

from facelatch.admin import accounts
from tests.facelatch.admin.sites import ADMIN, PASSWORD, client_of, serving, sign_in
from tests.facelatch.site.harness import eventually

pytestmark = pytest.mark.slow


@contextmanager
def pages_of(machine):
    accounts.Accounts(machine.home).add(ADMIN, PASSWORD)
    with serving(machine.home, "--host", "127.0.0.1") as address, client_of(address) as client:
        yield sign_in(client)


def test_a_site_is_made_joined_and_run_from_the_pages(network, monkeypatch):
    monkeypatch.setattr(accounts, "_hasher", PasswordHasher(1, 64, 1))
    network.office, door, name = network.machine("office"), network.machine("door"), "<b>Side</b>"
    door.api.add_person("Ada", cards=["1:1"])
    network.office.start_link()
    door.start_link()
    door.start_door()
    with pages_of(network.office) as office, pages_of(door) as follower:
        assert office.get("/api/site").json() == {"role": None, "name": None, "doors": []}
        assert "Start a site" in office.get("/site").text
        listen = f"127.0.0.1:{network.port}"
        office.post("/api/site/create", json={"listen": listen}).raise_for_status()
        code = {"code": office.post("/api/site/invite", json={"door": name}).json()["code"]}
        preview = follower.post("/api/site/preview", json=code).json()
        assert [(p["name"], p["outcome"]) for p in preview["people"]] == [("Ada", "added")]
        follower.post("/api/site/join", json=code).raise_for_status()

        eventually(lambda: office.get("/api/site").json()["doors"][0]["current"])
        page = office.get("/site").text
        assert "&lt;b&gt;Side" in page
        assert name not in page
        assert "follows an office" in follower.get("/site").text
        refused = follower.post("/api/people", json={"name": "Bob"})
        assert "make the change at the office" in refused.json()["message"]
        assert follower.post("/api/site/invite", json={"door": "x"}).is_error

        assert office.post("/api/site/unlock", json={"door": name}).json()["unlocked"]
        assert office.post("/api/site/unlock", json={"door": "nowhere"}).status_code == 404
        office.put("/api/site/lockdown", json={"on": True}).raise_for_status()
        assert door.client.status().lockdown
        network.office.api.remove("Ada")
        eventually(lambda: [e["waiting"] for e in office.get("/api/site/erasures").json()] == [[]])
        assert "Removed person" in office.get("/site").text

        door.kill_link()
        failed = office.put("/api/site/lockdown", json={"on": False})
        assert f"{name}: The door cannot be reached" in failed.json()["message"]
        office.post("/api/site/remove", json={"door": name}).raise_for_status()
        assert office.get("/api/site").json()["doors"] == []
