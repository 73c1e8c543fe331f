"""A door keeper, or a token that only reads, gets no further than its role."""

import time
from datetime import datetime, timedelta

import pytest

from facelatch.admin.accounts import Accounts, Kind, Role
from facelatch.settings import update_settings
from tests.facelatch.admin.sites import ADMIN, PASSWORD, sign_in


@pytest.fixture
def keeper(stranger, home):
    Accounts(home).add("Kim", PASSWORD, Role.KEEPER)
    return sign_in(stranger, "Kim")


def issue(client, name, days=1):
    until = str(datetime.now().astimezone().date() + timedelta(days))
    return client.post("/api/passes", json={"name": name, "until": until})


def bearer(home, kind):
    accounts = Accounts(home)
    return {"Authorization": f"Bearer {accounts.issue(accounts.named(ADMIN), kind, 'script')}"}


def test_a_keepers_pass_ends_within_a_week(keeper, admin):
    assert issue(keeper, "Friend", days=7).status_code == 201
    assert "ask an admin" in issue(keeper, "Friend", days=8).json()["message"]
    assert issue(admin, "Friend", days=800).status_code == 201


@pytest.mark.parametrize(
    "change",
    [
        lambda api: api.set_access("Zoë", uses_left=0),
        lambda api: api.set_access("Zoë", valid_until=time.time() + 5),
        lambda api: api.clear_pin("Zoë"),
        lambda api: api.add_card("Zoë", "1:2"),
        lambda api: api.issue_pass("Zoë", valid_until=time.time() + 60),
    ],
)
def test_a_keeper_replaces_a_pass_only_until_an_admin_has_changed_it(keeper, api, change):
    assert issue(keeper, "Zoë").status_code == 201
    assert issue(keeper, "Zoë", days=2).status_code == 201
    change(api)
    guest = api.person("Zoë")
    assert issue(keeper, " ZOË ").status_code == 409
    assert api.person("Zoë") == guest
    assert issue(keeper, "Zo").status_code == 201


def test_a_keeper_can_replace_a_pass_that_has_been_used(keeper, door, home):
    update_settings(home, {"door": {"trust_clock": True}})
    door.expect("reloaded")
    pin = issue(keeper, "Courier").json()["pin"]
    door.keys(f"{pin}#")
    door.expect("unlocked")
    assert issue(keeper, "Courier").status_code == 201


def test_a_keeper_is_told_why_a_guests_pin_would_fail(keeper, door, home):
    for _ in range(5):
        door.keys("918273#")
        door.expect("denied")
    page = keeper.get("/").text
    assert "paused for everyone" in page
    assert "/api/door/pauses" not in page
    assert "does not take a PIN alone" not in keeper.get("/passes").text
    update_settings(home, {"door": {"entry": ["face+card"]}})
    door.expect("reloaded")
    assert "does not take a PIN alone" in keeper.get("/passes").text


def test_a_read_token_gets_no_unknown_card_and_no_stored_face(stranger, home, api, door):
    api.add_person("Ada")
    door.card(9, 99)
    door.expect("denied")
    read, full = bearer(home, Kind.READ), bearer(home, Kind.FULL)
    assert "9:99" in stranger.get("/api/door", headers=full).text
    for path in ("door", "log", "events?after=0"):
        assert "9:99" not in stranger.get(f"/api/{path}", headers=read).raise_for_status().text
    for path in ("export", "export/", "looks/1"):
        assert stranger.get(f"/api/people/1/{path}", headers=read).status_code == 403
    assert stranger.get("/api/people/1/export", headers=full).status_code == 200
