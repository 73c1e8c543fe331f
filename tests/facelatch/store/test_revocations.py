"""A revocation holds through whatever befalls the database."""

import shutil
import subprocess
import sys

import pytest

from facelatch.api import Facelatch, LogFilter
from facelatch.store import Store, StoreError, journal_file
from facelatch.store.hours import format_hours
from facelatch.store.lockdown import Lockdown
from tests.facelatch.store import mishaps
from tests.facelatch.store.mishaps import backup, give_face, restore

pytestmark = pytest.mark.usefixtures("quick_hashes")

END = 2e9


@pytest.fixture
def door(api):
    api.set_schedule("Day", "Mon 08:00-18:00")
    api.set_group("Staff", "Day")
    api.add_person("Evelyn", cards=["1:1"], member_id="M-4711")
    api.add_person("Sam", cards=["1:2"])
    api.add_person("Lou", cards=["1:3", "1:4"], pin="482913")
    api.add_person("Gil", groups=["Staff"])
    api.add_person("Hal", groups=["Staff"], valid_until=END, uses_left=2)
    give_face(api, "Evelyn")
    give_face(api, "Lou")
    api.store.database.scrub()
    return api


def revoke(api):
    api.remove("Evelyn")
    api.erase_face("Lou")
    api.set_access("Sam", suspended=True)
    api.remove_card("Lou", "1:3")
    api.clear_pin("Lou")
    api.leave_group("Staff", ["Gil"])
    api.set_schedule("Day", "Mon 09:00-10:00")
    api.set_access("Hal", valid_until=END - 1)
    assert api.store.people.spend_use(api.person("Hal").id)
    api.store.lockdown.set(True)


def assert_revoked(api):
    gil, hal, lou, sam = api.people()
    credentials = api.store.credentials
    assert [credentials.card_holder(card) for card in ("1:1", "1:3", "1:4")] == [None, None, lou.id]
    assert (credentials.pin_holder("482913"), lou.looks, sam.suspended) == (None, 0, True)
    assert (gil.hours, format_hours(hal.hours)) == ((), "Mon 09:00-10:00")
    assert (hal.valid_until, hal.uses_left) == (END - 1, 1)
    assert api.store.lockdown.get()


@pytest.mark.parametrize("lose", [mishaps.move_aside, mishaps.empty])
def test_they_outlive_the_database(door, lose):
    file = backup(door)
    revoke(door)
    with lose(door) as api:
        assert "lost or emptied" in api.store_trouble()
        assert api.store.lockdown.get()
        assert [name for _, name in api.plan_restore(file, mishaps.PASSPHRASE).removed] == [
            "Evelyn"
        ]
        restore(api, file)
        assert_revoked(api)
        assert (api.damage(), api.verify_log().fault) == ([], None)


def test_they_outlive_a_silent_roll_back_which_raises_an_alarm(door, tmp_path):
    door.store.database.scrub = lambda: None  # As when a reader keeps the file from being emptied.
    revoke(door)
    with mishaps.cut_power_and_flip_a_bit(door, tmp_path / "after") as api:
        assert_revoked(api)
        assert "lost its latest changes" in api.store_trouble()
        assert "lost its latest changes" in api.verify_log().fault
        assert api.accept_loss()
        assert api.store_trouble() is None


def test_the_loss_of_a_mere_addition_raises_the_alarm_too(door, tmp_path):
    door.add_card("Sam", "9:9")
    with mishaps.cut_power_and_flip_a_bit(door, tmp_path / "after") as api:
        assert api.person("Sam").cards == ("1:2",)
        assert "lost its latest changes" in api.store_trouble()


def test_they_outlive_an_old_copy_put_in_the_database_s_place(door, tmp_path):
    door.close()
    shutil.copy(door.home.database, tmp_path / "old.db")
    revoke(door)
    door.close()
    shutil.copy(tmp_path / "old.db", door.home.database)
    assert_revoked(door)


def test_they_take_effect_on_a_full_disk_and_are_saved_and_logged_later(door):
    with Facelatch(door.home) as running:
        door.store.database.scrub()
        scrub, door.store.database.scrub = door.store.database.scrub, lambda: None
        faces, keys = running.store.revision(), len(list(door.home.keys.iterdir()))
        with mishaps.full_disk(door):
            running.store.database.scrub = lambda: None
            revoke(door)
            with pytest.raises(StoreError, match="full"):
                door.add_card("Sam", "9:9")
            assert_revoked(running)
            assert running.store.revision() != faces
            assert "make room" in running.store_trouble()
            assert len(list(door.home.keys.iterdir())) == keys - 2
        scrub()
        assert running.store_trouble() is None
        assert_revoked(running)
        [entry] = running.log(LogFilter(events=["suspended"]))
        assert (entry.person, entry.actor, running.verify_log().fault) == ("Sam", "tester", None)


def test_commands_revoke_on_a_disk_that_has_no_block_left(tmp_path):
    script = """
        mount -t tmpfs -o size=3m small "$1" || exit 77
        set -e; export FACELATCH_HOME="$1/home"; mkdir "$1/home"
        python="$2"; run() { "$python" -m facelatch "$@"; }
        run add Sam; run add Eve
        rm "$1/home/spare-room"; cat /dev/zero > "$1/filler" || true
        run suspend Sam; run remove Eve; run people --json
    """
    command = ["unshare", "-rm", "sh", "-c", script, "sh", tmp_path, sys.executable]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 77 or done.stderr.startswith("unshare"):
        pytest.skip("This system lets no user mount a small disk")
    assert done.returncode == 0, done.stderr
    [person] = [line for line in done.stdout.splitlines() if line.startswith("{")]
    assert '"Sam"' in person
    assert '"suspended": true' in person


@pytest.mark.parametrize("damage", ["deleted", "emptied", "flipped"])
def test_a_damaged_journal_is_mended_from_the_database(door, damage):
    file = backup(door)
    revoke(door)
    path = door.home.journal
    data = path.read_bytes().replace(b"suspended", b"suspendeD").replace(b"lockdown", b"lock\0own")
    path.unlink()
    if damage != "deleted":
        path.write_bytes(data if damage == "flipped" else b"")
    with mishaps.move_aside(Facelatch(door.home)) as api:
        door.close()
        restore(api, file)
        assert_revoked(api)


def test_what_an_admin_gave_back_stays_given(door):
    file = backup(door)
    revoke(door)
    door.set_access("Sam", suspended=False)
    door.add_card("Lou", "1:3")
    door.store.lockdown.set(False)
    with mishaps.move_aside(door) as api:
        restore(api, file)
        assert (api.person("Sam").suspended, api.person("Lou").cards) == (False, ("1:3", "1:4"))
        assert not api.store.lockdown.get()


def test_the_end_of_a_lockdown_makes_no_reader_wait_for_a_long_write(door):
    with Store(door.home, patience=0) as running, door.transaction():
        Lockdown(door.home).set(False)
        assert running.credentials.card_holder("1:2")


def test_a_lockdown_needs_no_database(door):
    door.close()
    door.home.database.write_bytes(b"damaged" * 100)
    Lockdown(door.home).set(True)
    with mishaps.move_aside(door) as api:
        assert api.store.lockdown.get()


def test_an_import_can_learn_what_was_revoked_though_no_name_is_kept(door):
    revoked, lou = door.store.revocations, door.person("Lou")
    door.for_list().remove_card("Lou", "1:4")
    door.add_card("Lou", "1:4")
    door.for_list().remove_card("Sam", "1:2")
    revoke(door)
    assert revoked.erased("EVELYN")
    assert revoked.erased("Evelyn Ek", "M-4711")
    assert [revoked.erased("Evelyn", "M-1"), revoked.erased("Sam")] == [False, False]
    assert [revoked.card(f"1:{number}") for number in (1, 2, 3, 4)] == [True, False, True, False]
    assert revoked.pin(door.store.credentials.hash_pin("482913"))
    assert revoked.face(lou)
    wider = {"valid_until": None, "uses_left": 1, "entry": ["card"]}
    held = revoked.withhold(door.person("Hal"), wider)
    assert held == ({"uses_left": 1, "entry": ["card"]}, ["valid_until"])
    assert revoked.withhold(door.person("Gil"), {"groups": ["staff"]}) == (
        {"groups": []},
        ["groups"],
    )
    door.close()
    for path in (path for path in door.home.path.rglob("*") if path.is_file()):
        assert b"velyn" not in path.read_bytes()
        assert b"M-4711" not in path.read_bytes()
    door.add_person("Evelyn", cards=["1:3"])
    assert [revoked.erased("Evelyn"), revoked.card("1:3")] == [False, False]


def test_an_import_after_the_loss_knows_against_whom_a_revocation_stood(door):
    for name, suspended in (("Sam", True), ("Lou", True), ("Lou", False)):
        door.set_access(name, suspended=suspended)
    with mishaps.move_aside(door) as api:
        assert [api.store.revocations.erased(name) for name in ("Sam", "Lou")] == [True, False]


def test_the_journal_does_not_grow_without_end(door, monkeypatch):
    monkeypatch.setattr(journal_file, "_MOST_OUTDATED", 10)
    with Store(door.home) as running:
        for number in range(61):
            door.store.lockdown.set(number % 2 == 0)
            assert running.lockdown.get() == (number % 2 == 0)
    assert door.home.journal.read_bytes().count(b"lockdown") < 15


@pytest.mark.parametrize("lose", ["moved", "emptied"])
def test_a_store_that_is_open_notices_a_replaced_database_and_follows_it(door, lose):
    file = backup(door)
    assert not door.store.replaced()
    if lose == "moved":
        door.home.database.replace(door.home.path / "damaged.db")
    else:
        subprocess.run(["truncate", "-s", "0", door.home.database], check=True)
    assert door.store.replaced()
    with Facelatch(door.home) as other:
        restore(other, file)
        door.set_access("Sam", suspended=True)
        assert other.person("Sam").suspended
        assert (door.store.replaced(), other.store.replaced(), other.damage()) == (True, False, [])
