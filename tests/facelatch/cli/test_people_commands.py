"""The commands that need no pictures."""

import csv
import io
import json
import zipfile

import pytest
from click.testing import CliRunner

from facelatch.admin.accounts import Accounts
from facelatch.api import Facelatch
from facelatch.cli.main import main
from facelatch.settings import update_settings
from facelatch.store import backup_file
from facelatch.store.office import Office
from tests.facelatch.door.harness import Door

PASSPHRASE = "correct horse battery staple\n"


@pytest.fixture
def api(tmp_path):
    with Facelatch(tmp_path / "home", create=True) as opened:
        yield opened


@pytest.fixture
def run(api, monkeypatch):
    monkeypatch.setattr(backup_file, "_KIBIBYTES", 8)
    monkeypatch.delenv("FACELATCH_PASSPHRASE", raising=False)

    def run(*arguments, code=0, typed=None):
        line = ["--home", api.home.path, *arguments]
        result = CliRunner().invoke(main, list(map(str, line)), typed, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_member_from_joining_to_leaving(run, api):
    name = '[b]Zoë "Z" O\'Hara'
    assert run("people", "--json").stdout == ""
    run("schedule", "set", "Day", "mon-fri", "9am-5pm")
    run("group", "set", "Staff", "--schedule", "day")
    run("add", name, "--card", "0008106606", "--entry", "card+pin")
    run("group", "join", "staff", name)
    run("pin", "set", name, typed="482913\r\n")
    run("suspend", name)
    [person] = lines(run("people", "--json"))
    assert (person["name"], person["cards"], person["entry"]) == (name, ["123:45678"], ["card+pin"])
    assert (person["hours"], person["suspended"]) == ("Mon-Fri 09:00-17:00", True)
    assert api.store.credentials.pin_holder("482913") == person["id"]
    assert name in run("people").stdout
    assert "Mon-Fri 09:00-17:00" in run("people", name).stdout
    assert lines(run("group", "list", "--json")) == [
        {"name": "Staff", "members": 1, "schedule": "Day", "any_time": False, "doors": None}
    ]
    run("group", "set", "Staff", code=2)
    assert "no door" in run("group", "leave", "Staff", name).stderr
    for command in (
        ["resume"],
        ["pin", "clear"],
        ["card", "remove"],
        ["access", "--clear", "entry"],
    ):
        run(*command, name)
    now = api.person(name)
    assert (now.suspended, now.has_pin, now.cards, now.entry) == (False, False, (), None)
    run("rename", name, "Zoë")
    run("remove", "zoë")
    assert run("remove", "zoë", code=2).stderr == 'Error: There is no person named "zoë"\n'


def test_a_pass_ends_by_the_door_s_clock(run, api):
    update_settings(api.home, {"door": {"timezone": "Asia/Tokyo"}})
    [guest] = lines(run("pass", "Plumber", "--until", "2097-03-31", "--json"))
    assert guest["valid_until"] == "2097-04-01T00:00:00+09:00"
    assert api.store.credentials.pin_holder(guest["pin"]) == api.person("Plumber").id
    run("add", "Ann")
    run("pass", "Ann", "--until", "3d", code=1)
    run("pass", "Painter", code=2)
    run("pass", "Painter", "--until", "2001-01-01", code=2)


def test_broken_settings_do_not_stop_a_look_at_the_people_or_a_removal(run, api):
    run("add", "Ann")
    api.home.settings.write_text("[door")
    assert lines(run("people", "--json"))[0]["name"] == "Ann"
    run("log")
    run("access", "Ann", "--until", "2097-03-31", code=2)
    run("remove", "Ann")


def test_the_log(run, api):
    run("add", "=cmd()")
    run("suspend", "=cmd()")
    run("add", "Bob")
    entries = lines(run("log", "--json", "--person", "=CMD()", "--since", "1h"))
    assert [(e["event"], e["person"], e["reason"]) for e in entries] == [
        ("person_added", "=cmd()", "admin_action"),
        ("suspended", "=cmd()", "admin_action"),
    ]
    table = run("log", "--csv", "--limit", 2).stdout_bytes.decode("utf-8-sig")
    assert [row["person"] for row in csv.DictReader(io.StringIO(table))] == ["'=cmd()", "Bob"]
    assert len(run("log", "--search", "bob").stdout.splitlines()) == 2
    [check] = lines(run("log", "--verify", "--json"))
    run("log", "--mark", check["mark"])
    api.store.database.change("DELETE FROM log WHERE id = 2")
    assert "missing" in run("log", "--verify", code=1).stdout


def test_a_partial_import_exits_with_one_and_shows_no_pin(run, api, tmp_path):
    (sheet := tmp_path / "people.csv").write_text("name,pin,age\nAnn,482913,30\nBob,12\n")
    preview = run("import", sheet, "--preview", "--until", "3d", code=1)
    assert "Row 3, Bob: A PIN has" in preview.stdout
    assert '"age"' in preview.stderr
    done = run("import", sheet, "--json", "--until", "3d", code=1)
    assert [line["reason"] for line in lines(done)] == ["enrolled", "bad_details"]
    assert api.person("Ann").valid_until
    assert "482913" not in preview.output + done.output


def test_a_restore_asks_about_each_removed_person(run, api, tmp_path):
    for name in ("Ann", "Bob", "Cy"):
        run("add", name)
    run("backup", file := tmp_path / "door.backup", typed=PASSPHRASE)
    assert file.stat().st_mode & 0o077 == 0
    run("backup", file, typed=PASSPHRASE, code=2)
    for name in ("Ann", "Bob", "Cy"):
        run("remove", name)
    assert "Still removed: Ann, Bob, Cy" in run("restore", file, typed=PASSPHRASE).stdout
    run("restore", file, typed=PASSPHRASE + "\ny\nno\n")
    assert [person.name for person in api.people()] == ["Bob"]
    (secret := tmp_path / "secret.txt").write_text(PASSPHRASE, "utf-8-sig", newline="\r\n")
    run("restore", file, "--passphrase-file", secret, "--bring-back", "cy")
    assert [person.name for person in api.people()] == ["Bob", "Cy"]
    assert "passphrase is wrong" in run("restore", file, typed="a wrong guess\n", code=2).stderr


def test_a_pass_prints_no_pin_that_the_door_would_refuse(run, api):
    update_settings(api.home, {"door": {"entry": ["face+pin"]}})
    refused = run("pass", "Courier", "--until", "3d", code=2)
    assert (refused.stdout, api.people()) == ("", [])
    assert "--alone" in refused.stderr
    once = ["pass", "Courier", "--until", "3d", "--uses", 1, "--alone", "--json"]
    with Door(api.home, entry=["face+pin"], trust_clock=True).start() as door:
        for _ in range(2):  # Another for the same courier just works.
            [issued] = lines(run(*once))
            door.keys(issued["pin"] + "#")
            assert door.outcome() == ("unlocked", "Courier", "pin")
            assert "used up" in run("people", "Courier").stdout
            door.client.lock("tester")


def test_access_is_granted_shown_and_never_implied(run, api):
    assert "every door, any time" in run("add", "Ann", "--card", "1:2").stderr
    run("schedule", "set", "Day", "Mon-Fri 09:00-17:00")
    run("access", "Ann", "--schedule", "Day")
    assert "Cannot get in: they have no" in run("access", "Ann", "--clear", "schedule").stderr
    assert "every door, any time" in run("access", "Ann", "--any-time").stderr
    run("access", "Ann", "--any-time", "--schedule", "Day", code=2)
    run("access", "Ann", "--keyholder", "--skip-challenge", "--unlock-seconds", 12)
    run("access", "Ann", "--no-keyholder", "--answer-seconds", 8)
    run("access", "Ann", "--unlock-seconds", "nan", code=2)
    ann = api.person("Ann")
    assert (ann.keyholder, ann.skip_challenge, ann.pin_alone) == (False, True, False)
    assert (ann.unlock_seconds, ann.answer_seconds, ann.any_time) == (12, 8, True)


def test_a_group_opens_only_its_doors(run, api):
    api.home.run_lock.touch()  # This office is a door too.
    api.store.office.set(Office("Front"))
    run("schedule", "set", "Day", "daily 00:00-24:00")
    run("group", "set", "Staff", "--schedule", "Day")
    run("add", "Ann", "--card", "1:2", "--group", "Staff")
    assert '"Shed"' in run("group", "set", "Staff", "--door", "Shed").stderr
    assert lines(run("people", "--json"))[0]["standing"]["code"] == "no_access"
    run("group", "set", "Staff", "--door", "Shed", "--door", "front")
    assert lines(run("people", "--json"))[0]["standing"]["code"] == "door_stopped"
    assert (
        run("group", "set", "Staff", "--every-door").stdout == "Staff: every door, schedule Day\n"
    )


def test_a_schedule_keeps_what_is_not_named(run):
    run("schedule", "set", "Day", "Mon-Fri 09:00-17:00", "--holidays", "de-by")
    run("schedule", "set", "Day", "--except", "2097-12-24 closed", "--except", "2097-12-31 closed")
    run("schedule", "set", "Day", "Sat 09:00-12:00")
    [day] = lines(run("schedule", "list", "--json"))
    assert (day["holidays"], day["exceptions"].count("closed")) == ("DE-BY", 2)
    run("schedule", "set", "Day", "--clear", "holidays", "--clear", "except")
    assert lines(run("schedule", "list", "--json")) == [
        {"name": "Day", "hours": "Sat 09:00-12:00", "exceptions": None, "holidays": None}
    ]


def test_people_are_filtered_and_exported(run, tmp_path):
    run("group", "set", "Staff")
    run("add", "Müller", "--card", "1:2", "--group", "Staff")
    run("add", "Bo")
    run("pass", "Cy", "--until", "3d")
    run("suspend", "Cy")

    def names(*options):
        return [person["name"] for person in lines(run("people", "--json", *options))]

    assert names("--group", "staff") == names("--state", "allowed") == ["Müller"]
    assert names("--state", "guest") == names("--state", "suspended") == ["Cy"]
    assert (names("--state", "no-way-in"), names("--search", "muller")) == (["Bo"], ["Müller"])
    assert len(run("people", "--csv", "--state", "refused").stdout_bytes.splitlines()) == 3
    run("people", "Müller", "--export", file := tmp_path / "data.zip")
    assert b"1:2" in zipfile.ZipFile(file).read("person.json")
    assert file.stat().st_mode & 0o077 == 0
    run("people", "Bo", "--export", file, code=2)


def test_a_following_door_bars_but_does_not_edit(run, api):
    run("add", "Ann", "--card", "1:2")
    api.store.office.set(Office("Back", follows=True))
    assert "office" in run("suspend", "Ann", code=2).stderr
    run("bar", "Ann")
    assert "at this door" in run("people", "Ann").stdout
    run("bar", "Ann", "--lift")
    assert not api.person("Ann").suspended


def test_the_last_unknown_card_is_given_to_someone(run, api):
    run("add", "Ann")
    with Door(api.home).start() as door:
        run("card", "add", "Ann", "--last", code=2)
        for number in (1, 2):
            door.card(7, number)
            door.expect("denied")
        assert "Can get in now, by card" in run("card", "add", "Ann", "--last").stderr
    assert api.person("Ann").cards == ("7:2",)


def test_keepers_and_tokens(run, api):
    run("admin", "add", "Sam", typed=PASSPHRASE)
    secret = run("admin", "token", "add", "Porch", "--kind", "picture").stdout.strip()
    run("admin", "add", "Kim", "--keeper", typed=PASSPHRASE)
    assert run("admin", "list").stdout == "Kim (door keeper)\nSam\n"
    run("admin", "token", "add", "Whose", code=2)
    run("admin", "token", "add", "Too much", "--admin", "Kim", "--kind", "full", code=2)
    token = Accounts(api.home).identify(secret)
    assert (token.kind, token.admin.name) == ("picture", "Sam")
    assert secret not in run("admin", "token", "list").stdout + run("log").stdout
    run("admin", "token", "remove", token.id)
    assert Accounts(api.home).identify(secret) is None
