"""A site at work, as its owner uses it."""

import asyncio
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import cv2
import pytest

from facelatch.errors import FacelatchError, Refusal
from facelatch.reasons import Reason
from facelatch.site import joining, subjects
from facelatch.site.crypto import password_from, piece_name, to_bytes
from facelatch.site.faces import Face
from facelatch.site.joining import join_site, leave_site, preview_join
from facelatch.site.server import accounts_file, door_user
from facelatch.site.state import SiteState
from facelatch.store.office import FollowsOffice
from tests.clips import write_clip
from tests.facelatch.site.harness import PATIENCE, eventually

pytestmark = pytest.mark.slow


def test_two_doors_are_run_from_an_office_that_is_no_door(network):
    office = network.office = network.machine("office")
    office.command("site", "create", "--listen", f"127.0.0.1:{network.port}")
    office.start_link()
    front = network.machine("front")
    front.command("site", "join", office.command("site", "invite", "front").stdout.split()[-1])
    front.start_link()
    network.doors.append(front)
    shop = network.add_door("shop")
    office.api.set_group("Turners", doors=["shop"], any_time=True)
    office.api.add_person("Ada", cards=["1:1"], pin="48151623")
    office.api.add_person("Bob", cards=["1:2"], groups=["Turners"])
    office.api.add_person("Guest", cards=["1:3"], uses_left=1)
    for door in network.doors:
        door.start_door()
    network.settle()

    assert [front.card("1:1"), shop.card("1:1")] == ["unlocked", "unlocked"]
    assert [front.card("1:2"), shop.card("1:2")] == [Reason.NO_ACCESS, "unlocked"]
    front.client.lock("test")
    assert front.client.present("pin", "48151623").person == "Ada"

    # A pass that is spent at one door is spent at all.
    assert front.card("1:3") == "unlocked"
    eventually(lambda: shop.api.person("Guest").uses_left == 0)
    assert shop.card("1:3") == Reason.PASS_USED_UP

    office.api.set_access("Ada", suspended=True)
    network.settle()
    assert shop.card("1:1") == Reason.SUSPENDED
    with pytest.raises(FollowsOffice, match="at the office"):
        shop.api.set_access("Ada", suspended=False)
    assert {e.door for e in office.api.log(limit=500) if e.person == "Bob"} == {
        "office",
        "front",
        "shop",
    }

    assert office.site.unlock("SHOP")
    eventually(lambda: any(e.actor == "Sam" and e.event == "unlocked" for e in shop.api.log()))
    assert office.site.lockdown(True, "front") == {"front": None}
    assert (front.client.status().lockdown, shop.client.status().lockdown) == (True, False)
    office.command("site", "lockdown", "on")
    with pytest.raises(Refusal) as refused:
        office.site.unlock("shop")
    assert refused.value.reason == Reason.LOCKDOWN
    eventually(lambda: all(s.status and s.status["lockdown"] for s in office.site.doors()))
    listed = office.json("site", "doors")
    assert [(d["name"], d["link"], d["current"]) for d in listed] == [
        ("front", "online", True),
        ("shop", "online", True),
    ]
    network.settle()

    # A removed door keeps what it had, and gets nothing more.
    office.command("site", "remove", "shop")
    office.api.add_person("Cleo", cards=["1:4"])
    network.settle(front)
    eventually(lambda: "no such account" in shop.output.read_text())
    assert [person.name for person in shop.api.people()] == ["Ada", "Bob", "Guest"]
    leave_site(shop.api)
    assert shop.api.add_person("Dora").name == "Dora"


def test_a_code_works_once_and_briefly(network, monkeypatch):
    office = network.create()
    office.start_link()
    replaced, code = (office.site.invite("front").code for _ in range(2))
    with monkeypatch.context() as earlier:
        then = time.time() - 16 * 60
        earlier.setattr(time, "time", lambda: then)
        expired = office.site.invite("back").code
    door, other = network.machine("front"), network.machine("other")

    assert preview_join(door.api, code).door == "front"
    assert join_site(door.api, f' "{code[:70]}\r\n{code[70:]}" ') == "front"

    monkeypatch.setattr(joining, "PATIENCE_SECONDS", 0)
    for spent in (code, replaced, expired):
        with pytest.raises(FacelatchError, match=r"expired or been used|check the code"):
            join_site(other.api, spent)
    assert other.site.role is None
    assert office.site.door_names() == ["office", "front"]
    with pytest.raises(FacelatchError, match="There is a door"):
        office.site.invite("Front")


def test_a_doors_people_are_merged_for_that_door_only(network, classic_bundle, orl):
    office, back = network.create(), network.machine("back")
    office.start_link()
    for machine in (office, back):
        machine.api.install_bundle(classic_bundle.path)
    office.api.set_group("Front", doors=["front"], any_time=True)
    office.api.add_person("Both", cards=["2:1"], groups=["Front"])
    office.api.add_person("Barred", cards=["2:2"])
    office.api.remove(office.api.add_person("Erased").id)
    back.api.set_schedule("Nights", "Mon-Fri 22:00-02:00")
    back.api.set_group("Cleaners", "Nights")
    back.api.add_person("Both", cards=["2:9"])
    back.api.add_person("Barred", suspended=True)
    back.api.add_person("Erased", cards=["2:3"])
    back.api.add_person("Cleaner", cards=["2:1", "2:4"], pin="48151623", groups=["Cleaners"])
    back.api.enrol("Ada", sorted(sorted(orl.iterdir())[1].iterdir())[:2], schedule="Nights")
    hours = {person.name: person.hours for person in back.api.people()}
    code = office.site.invite("back").code

    shown = back.command("site", "join", code, check=False)
    assert shown.returncode == 2
    assert "without card 2:1" in shown.stdout
    assert (back.site.role, len(office.api.people())) == (None, 2)
    outcomes = {line["name"]: line["outcome"] for line in back.json("site", "join", code, "--yes")}
    assert outcomes == {
        "Ada": "added",
        "Barred": "known",
        "Both": "known",
        "Cleaner": "added",
        "Erased": "erased",
    }
    back.start_link()
    network.settle(back)

    del hours["Erased"]
    assert {person.name: person.hours for person in back.api.people()} == hours
    assert {person.name: (person.doors, person.cards) for person in office.api.people()} == {
        "Ada": (("back",), ()),
        "Barred": (None, ("2:2",)),
        "Both": (("back", "front"), ("2:1",)),
        "Cleaner": (("back",), ("2:4",)),
    }
    assert back.api.person("Barred").suspended_by == ("door",)
    assert office.api.store.credentials.pin_holder("48151623") == office.api.person("Cleaner").id
    assert office.faces() == {"Ada"}
    eventually(lambda: back.faces() == {"Ada"})
    assert "Both" in {entry.person for entry in office.api.log(limit=500) if entry.door == "back"}


def test_faces_go_only_where_they_may_and_erasure_is_confirmed(
    network, door_bundle, classic_bundle, orl
):
    ada, bob = (sorted(folder.iterdir()) for folder in sorted(orl.iterdir())[1:3])
    office, own = network.create_with_own_servers(1)
    office.api.install_bundle(door_bundle.path)
    office.api.set_group("Turners", doors=["shop"], any_time=True)
    office.api.enrol("Ada", ada[:3])
    office.api.enrol("Bob", bob[:3], groups=["Turners"])
    front, shop = network.add_door("front"), network.add_door("shop")
    eventually(lambda: "No bundle is installed" in network.state(shop).problem)
    front.api.install_bundle(door_bundle.path)
    shop.api.install_bundle(classic_bundle.path)

    eventually(lambda: (front.faces(), shop.faces()) == ({"Ada"}, {"Ada", "Bob"}))
    assert front.api.verify(ada[0]).person.name == "Ada"
    assert shop.api.verify(bob[0]).person.name == "Bob"
    crop = office.api.store.faces.looks(office.api.person("Ada").id)[0].crop
    assert not any(secret in _server_files(office) for secret in (b"Turners", crop[200:232]))

    shop.kill_link()
    adas, bobs = (_on_the_server(office, name) for name in ("Ada", "Bob"))
    office.api.remove("Ada")
    eventually(lambda: [erasure.waiting for erasure in office.site.erasures()] == [["shop"]])
    assert (front.faces(), shop.faces()) == (set(), {"Ada", "Bob"})
    assert adas not in _server_files(office)
    assert bobs in _server_files(office)
    shop.start_link()
    eventually(lambda: not office.site.erasures()[0].waiting)
    assert [person.name for person in shop.api.people()] == ["Bob"]
    assert sorted(office.json("site", "erasures")[0]["confirmed"]) == [
        "front",
        "shop",
        "the server",
    ]

    # The server loses its store.
    own.stop()
    shutil.rmtree(network.folder / "n0")
    office.api.set_group("Turners", doors=["front"], any_time=True)
    own.start(accounts_file(office.home))
    eventually(lambda: (front.faces(), shop.faces()) == ({"Bob"}, set()))
    network.settle()


def _server_files(office):
    return b"".join(path.read_bytes() for path in office.home.path.parent.rglob("*.blk"))


def _on_the_server(office, name):
    """Some of the ciphertext of this person's face, from the server's files."""
    store = office.api.store
    face = Face.stored(store, office.api.person(name).uid)
    subject = piece_name(SiteState(store).keys().piece(face.pack()).key).encode()
    return _server_files(office).partition(subject)[2][1000:1064]


def test_a_single_door_never_imports_nats(tmp_path):
    script = (
        "import sys; from facelatch.home import Home; from facelatch.api import Facelatch;"
        "import facelatch.cli.commands.site, facelatch.site.link, facelatch.door.running;"
        "from facelatch.admin.app import create_app; from facelatch.site.office import Site;"
        "api = Facelatch(sys.argv[1], create=True); create_app(api.home); Site(api).door_names();"
        "sys.exit('nats' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "home"]).returncode == 0


def test_a_doors_account_can_do_only_what_that_door_needs(network):
    from facelatch.site.connection import NoAccount, Unreachable, connect

    office = network.create()
    office.start_link()
    front, back = network.add_door("front"), network.add_door("back")
    network.settle()
    own, other = (SiteState(door.api.store).membership() for door in (front, back))
    account = (door_user(own.door_id), password_from(to_bytes(own.key)), f"inbox.{own.door_id}")

    async def refused(client, attempt):
        await attempt
        await client.flush(PATIENCE)
        await client.flush(PATIENCE)
        return str(client.last_error)

    async def try_all():
        async with connect(own.servers, *account) as connection:
            client = connection.client
            while not await connection.get(subjects.index(own.door_id)):
                await asyncio.sleep(0.05)
            for subject in (
                subjects.index(own.door_id),
                subjects.log(other.door_id),
                subjects.command(other.door_id),
                f"$JS.API.STREAM.PURGE.{subjects.BUCKET_STREAM}",
                f"$JS.API.DIRECT.GET.{subjects.BUCKET_STREAM}.{subjects.index(other.door_id)}",
            ):
                words = f'violation for publish to "{subject}"'.lower()
                assert words in await refused(client, client.publish(subject, b""))
            for subject in (subjects.index(other.door_id), "log.*", "inbox.office.>"):
                words = f'violation for subscription to "{subject}"'.lower()
                assert words in await refused(client, client.subscribe(subject))
        with pytest.raises(Unreachable, match="TLS certificate"):
            async with connect(own.servers._replace(certificates=b""), *account):
                pass

    def tried_all():
        with suppress(NoAccount):  # A server that is reloading drops whoever is still connecting.
            asyncio.run(try_all())
            return True

    eventually(tried_all)


def test_a_face_is_enrolled_at_another_doors_camera(network, door_bundle, shared):
    office = network.create()
    office.start_link()
    door = network.add_door("front")
    for machine in (office, door):
        machine.api.install_bundle(door_bundle.path)
    clip = network.folder / "visitor.avi"
    poses = [shared / f"heads/01/series1_tilt+0_pan{pan:+}.jpg" for pan in (0, 15, 0, -15)]
    pictures = [cv2.resize(cv2.imread(str(pose)), (640, 480)) for pose in poses]
    write_clip(clip, [picture for picture in pictures for _ in range(3)] * 50, rate=5)
    door.start_door("--source", clip, "--liveness", "off", entry=["face"])
    eventually(lambda: door.client.status().camera == "ok")

    done = office.command("site", "enroll", "front", "Ada", "--consent", "form signed")

    assert done.stderr.strip()
    assert office.api.person("Ada").consent.note == "form signed"
    eventually(lambda: door.faces() == {"Ada"})
    assert door.api.person("Ada").consent == office.api.person("Ada").consent
