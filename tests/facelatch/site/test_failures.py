"""Whatever fails, every door ends with the office's roster, and each log entry arrives once."""

import asyncio
import io
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from facelatch.errors import FacelatchError
from facelatch.reasons import Reason
from facelatch.settings import load_settings
from facelatch.site import server, subjects
from facelatch.site.state import SiteState
from tests.facelatch.site.harness import eventually

pytestmark = pytest.mark.slow
PASSPHRASE = "plum anchor velvet tunnel"


def server_of(office):
    return eventually(lambda: psutil.Process(office.link.pid).children())[0]


def write_entries(door, count):
    with door.api.store.transaction():
        for number in range(count):
            door.api.store.log.record("tested", "Sam", detail=f"{time.time()} {number}")


def test_a_door_that_is_cut_off_decides_alone_and_catches_up(network):
    office, cable = network.create(), network.cable()
    office.start_link()
    for number, name in enumerate(("Ada", "Bob"), 1):
        office.api.add_person(name, cards=[f"1:{number}"])
    door = network.add_door("front", servers=[cable.address], stale_minutes=0.03)
    door.start_door()
    network.settle()

    cable.cut()
    office.api.set_access("Ada", suspended=True)
    with pytest.raises(FacelatchError, match="cannot be reached"):
        office.site.unlock("front")
    assert door.card("1:1") == "unlocked"
    door.api.bar("Bob")
    assert door.card("1:2") != "unlocked"
    eventually(lambda: Reason.ROSTER_STALE in door.client.status().alarms)
    assert not network.state(door).current
    write_entries(door, 1200)

    cable.mend()
    network.settle()
    assert door.card("1:1") == Reason.SUSPENDED
    assert door.api.person("Bob").suspended
    assert not any(e.event == "unlocked" and e.actor == "Sam" for e in door.api.log(limit=2000))
    eventually(lambda: any(e.event == "alarm_cleared" for e in door.api.log()))


def test_kills_and_restarts_lose_nothing(network):
    office = network.create()
    office.start_link()
    door = network.add_door("front")
    door.start_door()

    def kill_the_office():
        running = server_of(office)
        office.kill_link()
        eventually(lambda: not running.is_running() or running.status() == psutil.STATUS_ZOMBIE)
        office.api.set_access("Person 0", suspended=True)
        office.start_link()

    def kill_the_door():
        door.kill_link()
        door.door.kill()
        door.door.wait()
        door.start_link()
        door.start_door()

    failures = (lambda: server_of(office).kill(), kill_the_office, kill_the_door)
    for number, fail in enumerate(failures):
        office.api.add_person(f"Person {number}", cards=[f"3:{number}"])
        write_entries(door, 1500)
        door.card(f"3:{number}")
        fail()
        office.api.add_person(f"Late {number}")
        network.settle()
    assert [door.card("3:0"), door.card("3:2")] == [Reason.SUSPENDED, "unlocked"]
    assert office.api.store.log.verify().fault is None


def fill(folder):
    with suppress(OSError), (folder / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def test_a_full_disk_at_both_ends_holds_back_no_revocation(network, request):
    if "SMALL_DISK" not in os.environ:  # Run it again where it may mount a disk of its own.
        script = 'mount -t tmpfs -o size=32m small "$SMALL_DISK" || exit 77; exec "$@"'
        line = ["unshare", "-rm", "sh", "-c", script, "sh", sys.executable, "-m", "pytest", "-q"]
        line += [request.node.nodeid, "--basetemp", network.folder / "inner"]
        (disk := network.folder / "disk").mkdir()
        environment = os.environ | {"SMALL_DISK": str(disk)}
        done = subprocess.run(line, env=environment, capture_output=True, text=True)
        if done.returncode == 77 or done.stderr.startswith("unshare"):
            pytest.skip("needs user namespaces")
        assert done.returncode == 0, done.stdout
        return
    disk = Path(os.environ["SMALL_DISK"])
    office = network.create(disk)
    office.start_link()
    for number, name in enumerate(("Ada", "Bob", "Cleo"), 1):
        office.api.add_person(name, cards=[f"1:{number}"])
    door = network.add_door("front", folder=disk)
    door.start_door()
    network.settle()

    fill(disk)
    with office.api.transaction():
        office.api.set_access("Ada", suspended=True)
        office.api.remove_card("Bob", "1:2")
    eventually(lambda: "disk" in network.state(door).problem)
    assert not network.state(door).current
    assert [door.card(f"1:{n}") == "unlocked" for n in (1, 2, 3)] == [False, False, True]

    (disk / "filler").unlink()
    office.api.set_access("Ada", suspended=False)
    network.settle()
    assert door.card("1:1") == "unlocked"


def test_a_restored_office_undoes_no_revocation(network, classic_bundle, orl):
    old = network.create()
    old.start_link()
    old.api.install_bundle(classic_bundle.path)
    for number, name in enumerate(("Suspended", "Erased", "Lost card", "Both", "Since"), 1):
        old.api.add_person(name, cards=[f"1:{number}"])
    front, stolen = network.add_door("front"), network.add_door("stolen")
    front.api.install_bundle(classic_bundle.path)
    network.settle()
    backup = b"".join(old.api.backup(PASSPHRASE))

    old.site.remove("stolen")
    late = network.add_door("late")
    old.api.set_access("Suspended", suspended=True)
    old.api.remove("Erased")
    old.api.remove_card("Lost card", "1:3")
    old.api.remove_card("Both", "1:4")
    old.api.enrol("New", sorted(sorted(orl.iterdir())[1].iterdir())[:2])
    write_entries(front, 3)
    network.settle(front, late)
    eventually(lambda: front.faces() == {"New"})
    old.stop()
    held_by_the_thief = stolen.roster()

    new = network.office = network.machine("new office")
    new.api.restore(io.BytesIO(backup), PASSPHRASE)
    new.api.set_access("Since", suspended=True)
    new.api.add_card("Both", "1:9")
    front.kill_link()  # The one door that holds the new face is the last to be heard.
    new.start_link()
    eventually(lambda: "late" in new.site.door_names())
    front.start_link()
    network.settle(front, late)
    eventually(lambda: new.faces() == {"New"})
    network.settle(front, late)
    assert front.faces() == {"New"}
    assert new.site.erasures()[-1].people[0].startswith("Removed person")

    assert {p.name: (p.suspended, p.cards) for p in front.api.people()} == {
        "Suspended": (True, ("1:1",)),
        "Lost card": (False, ()),
        "Both": (True, ()),
        "Since": (True, ("1:5",)),
        "New": (False, ()),
    }
    assert new.api.store.revocations.erased("Erased")
    assert [e.person for e in new.api.log(limit=500) if e.event == "roster_conflict"] == ["Both"]
    assert new.site.door_names() == ["office", "front", "late"]
    assert stolen.roster() == held_by_the_thief


def test_a_backup_from_before_any_door_joined_needs_no_joining_again(network):
    old = network.create()
    old.api.add_person("Ada", cards=["1:1"])
    backup = b"".join(old.api.backup(PASSPHRASE))
    old.start_link()
    old.api.set_access("Ada", suspended=True)
    door = network.add_door("front")
    network.settle()
    old.stop()

    new = network.office = network.machine("new office")
    new.api.restore(io.BytesIO(backup), PASSPHRASE)
    new.api.add_person("Bob")
    new.start_link()
    network.settle()

    assert [(p.name, p.suspended) for p in door.api.people()] == [("Ada", True), ("Bob", False)]
    eventually(lambda: "returning" not in server.accounts_file(new.home).read_text())


def roster_stream(office):
    from facelatch.site.connection import connect

    state = SiteState(office.api.store)
    servers = server.servers_of(state, load_settings(office.home).site, for_doors=False)

    async def ask():
        user = server.office_user(state.keys())
        async with connect(servers, user, state.keys().password, "inbox.test") as connection:
            return await connection.jetstream.stream_info(subjects.BUCKET_STREAM)

    return asyncio.run(ask())


def test_an_owners_cluster_of_three_loses_its_leader(network):
    office, cluster = network.create_with_own_servers(3)
    office.api.add_person("Ada", cards=["1:1"])
    door = network.add_door("front")
    door.start_door()
    network.settle()
    stream = roster_stream(office)
    assert stream.config.num_replicas == 3
    assert not psutil.Process(office.link.pid).children()

    write_entries(door, 1500)
    door.card("1:1")
    cluster.processes[stream.cluster.leader].kill()
    office.api.set_access("Ada", suspended=True)
    network.settle()
    assert door.card("1:1") == Reason.SUSPENDED
