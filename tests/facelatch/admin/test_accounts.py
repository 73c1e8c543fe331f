import asyncio
import sqlite3
import ssl
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from click.testing import CliRunner
from starlette.exceptions import HTTPException

from facelatch.admin import tls
from facelatch.admin.accounts import SESSION_SECONDS, Accounts, Kind
from facelatch.admin.server import saved_settings
from facelatch.admin.signin import PasswordCheck
from facelatch.admin.throttle import FORGET_AFTER, LONGEST_WAIT, Throttle
from facelatch.cli.main import main
from facelatch.errors import FacelatchError
from facelatch.settings import update_settings
from facelatch.settings.admin import AdminSettings
from tests.facelatch.admin.sites import ADMIN, PASSWORD, client_of, serving, sign_in


def test_the_first_admin_is_made_on_the_command_line(tmp_path):
    def run(*arguments, typed=None):
        result = CliRunner().invoke(main, ["--home", tmp_path, "admin", *arguments], input=typed)
        return result.exit_code, result.output

    assert run()[0] == 2
    assert "admin add NAME" in run()[1]
    assert run("add", "Zoë", typed="short\n")[0] == 2
    assert run("add", "Zoë", typed=f"{PASSWORD}\r\n")[0] == 0
    assert "already" in run("add", " ZOE\u0308", typed=f"{PASSWORD}\n")[1]
    assert run("password", "zoë", typed="another long one\n")[0] == 0
    assert run("list") == (0, "Zoë\n")
    assert "IP address" in run("listen", "everywhere")[1]
    assert run("remove", "zoë")[0] == 0
    assert run("list") == (0, "")


def test_no_secret_is_stored_as_it_is(home):
    accounts = Accounts(home)
    token = accounts.issue(accounts.named(ADMIN), Kind.FULL, "script")
    stored = home.accounts.read_bytes()
    assert b"$argon2id$" in stored
    assert PASSWORD.encode() not in stored
    assert token.encode() not in stored
    assert stat.S_IMODE(home.accounts.stat().st_mode) == 0o600


def test_a_later_format_is_refused(home):
    with closing(sqlite3.connect(home.accounts)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(FacelatchError, match="upgrade"):
        Accounts(home).admins()


def test_sessions_expire_and_tokens_do_not(home):
    now = [1000.0]
    accounts = Accounts(home, lambda: now[0])
    session = accounts.issue(accounts.named(ADMIN), Kind.SESSION)
    token = accounts.issue(accounts.named(ADMIN), Kind.READ, "script")
    assert accounts.identify(session).actor == ADMIN
    now[0] += SESSION_SECONDS
    assert accounts.identify(session) is None
    assert accounts.identify(token).actor == f"{ADMIN} (script)"


def test_guesses_are_limited_even_side_by_side(stranger, api):
    def guess(password):
        return stranger.post("/api/session", json={"name": ADMIN, "password": password})

    with ThreadPoolExecutor(12) as pool:
        statuses = sorted(response.status_code for response in pool.map(guess, "abcdefghijkl"))
    assert statuses == [401] * 5 + [429] * 7
    assert [entry.event for entry in api.log()] == ["wrong_password"] * 5
    refused = guess(PASSWORD)
    assert refused.status_code == 429
    assert int(refused.headers["Retry-After"]) > 0


def test_waits_double_up_to_a_limit_and_are_forgotten():
    now = [0.0]
    throttle = Throttle(2, lambda: now[0])
    waits = []
    for _ in range(10):
        throttle.fail("a")
        waits.append(throttle.wait("a"))
    assert waits == [0, 15, 30, 60, 120, 240, 480, *[LONGEST_WAIT] * 3]
    assert throttle.wait("b") == 0
    now[0] = FORGET_AFTER
    throttle.fail("a")
    assert throttle.wait("a") == 0


@pytest.mark.parametrize(("machines", "blocked"), [(1, False), (6, True)])
def test_one_machine_cannot_keep_an_admin_out(home, machines, blocked):
    now = [0.0]
    check = PasswordCheck(Accounts(home), lambda: now[0]).check

    async def after_guesses():
        for attempt in range(30 if blocked else 100):
            now[0] += LONGEST_WAIT
            await check(f"machine {attempt % machines}", ADMIN, "an old password")
        with suppress(HTTPException):
            return await check("the owner's phone", ADMIN, PASSWORD)

    with ThreadPoolExecutor(1) as apart:
        assert (apart.submit(asyncio.run, after_guesses()).result() is None) == blocked


def test_a_revoked_token_stops_at_once(admin, stranger, api):
    token = admin.post("/api/tokens", json={"label": "Shortcut", "kind": "full"}).json()["token"]
    stranger.headers["Authorization"] = f"Bearer {token}"
    assert stranger.post("/api/people", json={"name": "Ada"}).status_code == 201
    assert api.log()[0].actor == f"{ADMIN} (Shortcut)"
    (listed,) = admin.get("/api/tokens").json()
    assert admin.delete(f"/api/tokens/{listed['id']}").status_code == 204
    assert stranger.get("/api/people").status_code == 401


def test_a_removed_admin_loses_sessions_and_tokens(admin, stranger):
    new = {"name": "Kim", "password": PASSWORD}
    assert admin.post("/api/admins", json=new | {"current": "a guess"}).status_code == 403
    kim = admin.post("/api/admins", json=new | {"current": PASSWORD}).json()
    token = sign_in(stranger, " kim ").post("/api/tokens", json={"label": "x"}).json()["token"]
    assert "yourself" in stranger.delete(f"/api/admins/{kim['id']}").json()["message"]
    assert admin.delete(f"/api/admins/{kim['id']}").status_code == 204
    for headers in ({}, {"Authorization": f"Bearer {token}"}):
        assert stranger.get("/api/people", headers=headers).status_code == 401


def test_a_new_password_and_signing_out_end_sessions(admin, stranger):
    sign_in(stranger).post("/api/tokens", json={"label": "On a lost phone"}).raise_for_status()
    change = {"current": "not the right one", "password": "quite another phrase"}
    assert admin.put("/api/password", json=change).status_code == 403
    assert admin.put("/api/password", json=change | {"current": PASSWORD}).status_code == 204
    assert (admin.get("/people").status_code, stranger.get("/people").status_code) == (200, 303)
    assert admin.get("/api/tokens").json() == []
    cookie = sign_in(stranger, password=change["password"]).cookies["facelatch"]
    stranger.delete("/api/session")
    assert stranger.get("/people", headers={"Cookie": f"facelatch={cookie}"}).status_code == 303


@pytest.mark.parametrize(
    ("host", "https"),
    [("127.0.0.1", False), ("::1", False), ("0.0.0.0", True), ("::", True), ("192.0.2.1", True)],
)
def test_beyond_loopback_means_https(host, https):
    assert AdminSettings(host=host).https is https


def test_https_with_a_secure_cookie_even_after_a_slip_in_the_settings(home):
    tls.ensure_certificate(home)
    first = tls.fingerprint(home.tls_certificate)
    tls.ensure_certificate(home)
    assert tls.fingerprint(home.tls_certificate) == first
    own = {"certificate": home.tls_certificate.name, "key": home.tls_key.name}
    update_settings(home, {"admin": own})
    assert saved_settings(home, pytest.fail).https
    home.write(home.settings, b"[door\n")
    trust = ssl.create_default_context(cafile=home.tls_certificate)
    with serving(home) as address, client_of(address, trust) as client:
        assert address.startswith("https://127.0.0.1:")
        (cookie,) = sign_in(client).cookies.jar
        assert (cookie.name, cookie.secure) == ("__Host-facelatch", True)
        assert cookie.has_nonstandard_attr("HttpOnly")
        assert client.get("/").status_code == 200
        assert client.get("/api/certificate").content == tls.trusted_certificate(home)
