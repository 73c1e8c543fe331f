import re

from facelatch.admin.accounts import Accounts, Kind
from facelatch.admin.guard import FORM_LIMIT, PUBLIC
from tests.facelatch.admin.sites import ADMIN, PASSWORD


def bearer(home, kind):
    accounts = Accounts(home)
    return {"Authorization": f"Bearer {accounts.issue(accounts.named(ADMIN), kind, 'script')}"}


def test_every_route_is_closed_without_signing_in(stranger, routes, api):
    api.add_person("Ada")
    assert {("GET", "/login"), ("POST", "/api/session"), ("PUT", "/api/session")} == PUBLIC
    unlisted = [("GET", "/api/added-next-year"), ("GET", "/docs"), ("POST", "/static/theme.css")]
    made_up = [{}, {"Authorization": "Bearer fl_guess"}, {"Cookie": "facelatch=fl_guess"}]
    for method, path in {*routes, *unlisted} - PUBLIC:
        for headers in made_up:
            response = stranger.request(method, path, headers=headers)
            closed = (401, None) if path.startswith("/api/") else (303, "/login")
            assert (response.status_code, response.headers.get("location")) == closed, path
            assert "Ada" not in response.text
    assert [entry.event for entry in api.log()] == ["person_added"]


def test_the_public_files_are_only_the_static_ones(stranger):
    assert stranger.get("/static/theme.css").status_code == 200
    for path in ("/static/%2e%2e/accounts.py", "/static/%2e%2e/api/people", "/static/%00"):
        assert stranger.get(path).status_code == 404


def test_every_change_needs_the_proof_from_a_page(admin, routes):
    proof = admin.headers.pop("X-CSRF-Token")
    forged = [
        {},
        {"X-CSRF-Token": "0" * 64},
        {"X-CSRF-Token": proof, "Origin": "http://other.test"},
    ]
    for method, path in set(routes) - PUBLIC:
        for headers in forged * (method != "GET"):
            assert admin.request(method, path, headers=headers).status_code == 403, path


def test_another_site_cannot_sign_a_browser_in(stranger):
    login = {"name": ADMIN, "password": PASSWORD}
    for origin in ("http://other.test", "null", "http://["):
        assert (
            stranger.post("/api/session", json=login, headers={"Origin": origin}).status_code == 403
        )


def test_tokens_do_only_what_they_were_made_for(stranger, routes, home):
    def allowed(kind, candidates):
        headers = bearer(home, kind)
        return {
            (method, path)
            for method, path in set(candidates) - PUBLIC - {("DELETE", "/api/session")}
            if stranger.request(method, path, headers=headers).status_code != 403
        }

    assert {method for method, _ in allowed(Kind.READ, routes)} == {"GET"}
    assert allowed(Kind.UNLOCK, routes) == {
        ("GET", "/api/door"),
        ("POST", "/api/door/unlock"),
        ("POST", "/api/door/lock"),
    }
    assert allowed(Kind.BACKUP, routes) == {("POST", "/api/backup")}
    assert stranger.delete("/api/session", headers=bearer(home, Kind.READ)).status_code == 204
    words = "admins|tokens|password|mqtt|backup|restore|create|invite|remove|preview|join|leave"
    lasting = [route for route in routes if re.search(words, route[1])]
    assert len(lasting) >= 12
    assert allowed(Kind.FULL, [*lasting, ("GET", "/settings")]) == set()


def test_a_token_is_no_cookie_and_a_session_is_no_token(stranger, admin, home):
    token = bearer(home, Kind.FULL)["Authorization"].split()[1]
    session = admin.cookies["facelatch"]
    for headers in ({"Cookie": f"facelatch={token}"}, {"Authorization": f"Bearer {session}"}):
        assert stranger.get("/api/people", headers=headers).status_code == 401


def test_large_bodies_are_refused_whether_declared_or_not(admin):
    body = b'{"name": "' + b"a" * FORM_LIMIT + b'"}'
    for content in (body, iter([body[:100], body[100:]])):
        response = admin.post("/api/people", content=content)
        assert response.status_code == 413
        assert "limit is 0.1 MB" in response.json()["message"]
    sheet = admin.post("/api/imports/spreadsheet", files={"file": bytes(5_000_001)})
    assert sheet.status_code == 413


def test_answers_are_not_stored_framed_or_mixed_with_other_sites(admin):
    for path in ("/login", "/people", "/api/people", "/nowhere"):
        headers = admin.get(path).headers
        assert headers["Cache-Control"] == "no-store"
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


def test_malformed_bodies_get_a_sentence(admin, routes):
    bodies = [b"", b"{", b"[]", b'{"name": 1}', b'{"name": "\\ud800"}', b'{"\\ud800": 1}', b"\xff"]
    headers = {"Content-Type": "application/json"}
    for method, path in routes:
        for body in bodies * (method in ("POST", "PUT", "PATCH")):
            response = admin.request(method, path, content=body, headers=headers)
            assert response.status_code in (400, 404, 422, 503), path
            assert response.json()["message"]
