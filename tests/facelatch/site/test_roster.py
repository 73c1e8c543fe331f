"""What a door takes from its office and what it ignores, with a dictionary for the bucket."""

import asyncio
import random
import time

import pytest

from facelatch.api import Facelatch
from facelatch.errors import FacelatchError
from facelatch.site import server, subjects
from facelatch.site.code import JoinCode, Servers
from facelatch.site.crypto import Channel, NotAuthentic, OfficeKeys, Piece, piece_name, to_bytes
from facelatch.site.office import Site
from facelatch.site.publisher import Publisher
from facelatch.site.state import DoorRecord, SiteState
from facelatch.store.keys import Cipher

pytest.importorskip("nats")
from facelatch.site import commands, recovery
from facelatch.site.follower import Follower, PieceMissing
from facelatch.site.ledger import Merge
from facelatch.site.log_transfer import LogSender
from facelatch.site.merging import DoorMerge

DOOR = "0123456789ab"


class Pair:
    def __init__(self, office, door):
        self.office, self.door = office, door
        state = SiteState(office.store)
        with office.store.transaction():
            state.records.set("secret", office.store.keys.create())
            state.set_door(DOOR, DoorRecord("front", "joined"))
        self.keys = state.keys()
        self.bucket = {}
        self.restart()

    def restart(self):
        self.publisher = Publisher(self.office.store)
        self.follower = Follower(self.door.store, self.keys.door_view(DOOR))

    def publish(self, channel=None):
        self.publisher.refresh()
        edition = self.publisher.edition
        for key, piece in edition.pieces.items():
            self.bucket[subjects.piece(piece_name(key))] = piece.sealed()
        return (channel or self.keys.channel(DOOR)).seal("index", edition.indexes[DOOR]._asdict())

    def take(self, index):
        async def get(subject):
            return self.bucket.get(subject)

        return asyncio.run(self.follower.take(index, get))


@pytest.fixture
def pair(tmp_path):
    with Facelatch(tmp_path / "a", create=True) as a, Facelatch(tmp_path / "b", create=True) as b:
        a.add_person("Ada", cards=["1:1"])
        yield Pair(a, b)


def test_an_older_index_is_ignored_even_after_a_restart(pair):
    older = pair.publish()
    pair.office.set_access("Ada", suspended=True)
    assert pair.take(pair.publish())
    pair.restart()
    assert not pair.take(older)
    assert pair.door.person("Ada").suspended


def test_an_office_that_went_back_is_ignored_however_far_it_has_gone_on(pair):
    pair.publish()
    history = dict(pair.publisher.ledger.history)
    pair.office.set_access("Ada", suspended=True)
    pair.take(pair.publish())

    SiteState(pair.office.store).records.set("history", history)
    pair.restart()
    pair.office.set_access("Ada", suspended=False)
    for number in range(5):
        pair.office.add_person(f"Person {number}")
        assert not pair.take(pair.publish())
    assert pair.door.person("Ada").suspended


def test_what_the_office_did_not_sign_for_this_door_is_ignored(pair):
    key, other_office = pair.keys.door_key(DOOR), OfficeKeys(bytes(32))
    for channel in (
        Channel(DOOR, key),
        Channel(DOOR, key, signer=other_office.signer),
        Channel("another door", key, signer=pair.keys.signer),
        pair.keys.channel("another door"),
    ):
        with pytest.raises(NotAuthentic):
            pair.take(pair.publish(channel))
    with pytest.raises(NotAuthentic):
        pair.take(pair.keys.channel(DOOR).seal("command", {}))
    assert not pair.door.people()


def test_a_piece_with_other_content_is_refused_though_its_key_is_right(pair):
    index = pair.publish()
    key, piece = next(iter(pair.publisher.edition.pieces.items()))
    altered = Cipher(to_bytes(key)).seal(piece.body + b" ", "piece")
    pair.bucket[subjects.piece(piece_name(key))] = altered
    with pytest.raises(NotAuthentic):
        pair.take(index)
    del pair.bucket[subjects.piece(piece_name(key))]
    with pytest.raises(PieceMissing):
        pair.take(index)
    assert not pair.door.people()
    assert Piece.opened(key, piece.sealed()) == piece


def test_a_door_that_misses_any_versions_ends_with_the_offices_roster(pair):
    chance, office = random.Random(15), pair.office
    office.set_schedule("Days", "Mon-Fri 08:00-18:00")
    office.set_group("Staff", "Days")

    def someone():
        return chance.choice(office.people()).id

    def pass_a_card_on():
        if holder := office.store.credentials.card_holder("1:1"):
            office.remove_card(holder, "1:1")
        office.add_card(someone(), "1:1")

    edits = [
        lambda: office.add_person(f"Person {chance.random()}"),
        lambda: office.rename(someone(), f"Renamed {chance.random()}"),
        lambda: len(office.people()) > 1 and office.remove(someone()),
        lambda: office.set_access(someone(), suspended=chance.random() < 0.5),
        lambda: office.set_access(someone(), groups=["Staff"] * chance.randrange(2)),
        lambda: office.set_schedule("Days", f"Mon-Fri 0{chance.randrange(10)}:00-18:00"),
        pass_a_card_on,
        pair.restart,
    ]
    for _ in range(80):
        chance.choice(edits)()
        index = pair.publish()
        if chance.random() < 0.3:
            pair.take(index)
            assert pair.door.store.roster.export() == office.store.roster.export()


def test_a_roster_never_gives_a_spent_use_back(pair):
    pair.office.set_access("Ada", uses_left=1)
    pair.take(pair.publish())
    pair.door.store.people.spend_use(pair.door.person("Ada").id)
    pair.office.rename("Ada", "Ada Lovelace")
    pair.take(pair.publish())
    assert pair.door.person("Ada Lovelace").uses_left == 0


def test_a_command_works_once_and_only_while_its_ticket_is_fresh(pair, monkeypatch):
    door = commands.Commands(pair.door.home, pair.follower, print)

    def send(name, ticket=None):
        return asyncio.run(door.handle(DOOR, {"name": name, "ticket": ticket}))

    used, late = send("ticket"), send("ticket")
    assert send("roster", used) == {"index": None, "shards": {}}
    for ticket in (used, "made up"):
        with pytest.raises(FacelatchError, match="too late"):
            send("roster", ticket)
    later = time.monotonic() + commands.TICKET_SECONDS
    monkeypatch.setattr(time, "monotonic", lambda: later)
    with pytest.raises(FacelatchError, match="too late"):
        send("roster", late)


def test_a_code_survives_pasting_and_any_damage_is_noticed():
    chance = random.Random(15)
    for _ in range(200):
        servers = Servers(["[::1]:1", "a.local:2"], chance.randbytes(chance.randrange(300)), True)
        code = JoinCode(chance.randbytes(6).hex(), chance.randbytes(16), servers)
        text, cut = str(code), chance.randrange(4, len(str(code)) - 2)
        assert JoinCode.parse(f"\u201c{text[:cut]}\u200b\r\n {text[cut:]}\u201d.") == code
        for damaged in (text[:cut], text[cut:], text[:cut] + text[cut + 1 :], ""):
            with pytest.raises(FacelatchError, match="not a whole join code"):
                JoinCode.parse(damaged)


@pytest.mark.parametrize("listen", ["4222", "host:0", 'a":1', "host:70000"])
def test_a_bad_address_makes_no_site(tmp_path, listen):
    with Facelatch(tmp_path, create=True) as api:
        with pytest.raises(FacelatchError, match="HOST:PORT"):
            Site(api).create(listen)
        assert Site(api).role is None


def test_by_default_a_code_names_this_machine_and_not_every_interface(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "find_program", str)
    monkeypatch.setattr(server, "interface_addresses", lambda: ["127.0.0.1", "192.0.2.7"])
    monkeypatch.setattr(server.socket, "gethostname", lambda: "hall.example.org")
    with Facelatch(tmp_path, create=True) as api:
        Site(api).create()
        code = JoinCode.parse(Site(api).invite("front").code)
    assert code.servers.addresses == ["192.0.2.7:4280", "hall.local:4280"]


def test_what_was_changed_before_and_after_a_restore_keeps_what_both_allow():
    group = {"name": "G", "schedule": None, "any_time": True, "doors": ["a", "b"]}
    hours = {"name": "H", "windows": [[0, 0, 9], [1, 0, 9]], "exceptions": {}, "holidays": None}
    ours = {"group/1": {**group, "schedule": "h", "any_time": False}, "group/2": group}
    ours |= {"schedule/h": hours, "person/p": {"uses_left": 4, "suspended": 0}}
    theirs = {"group/1": {**group, "doors": ["a"]}, "group/2": None}
    theirs["schedule/h"] = {**hours, "windows": [[1, 0, 9], [2, 0, 9]]}
    theirs["person/p"] = {"uses_left": 3, "suspended": 0}
    assert recovery._merged_values(Merge({}, theirs), ours) == {
        "group/1": {"name": "G", "schedule": "h", "any_time": False, "doors": ["a"]},
        "group/2": None,
        "schedule/h": {**hours, "windows": [[1, 0, 9]]},
        "person/p": {"uses_left": 3, "suspended": 0},
    }


def test_joining_undoes_none_of_the_doors_own_revocations(pair):
    pair.door.remove(pair.door.add_person("Rex", cards=["1:1"]).id)
    for name in ("Rex", "Zed"):
        pair.office.add_person(name)
    pair.take(pair.publish())
    assert [person.name for person in pair.door.people() if person.suspended] == ["Ada", "Rex"]


def test_a_merge_gives_back_no_old_group_and_no_pin_that_is_in_use(pair):
    office, door = pair.office, pair.door
    for name in ("front", "back"):
        office.set_group(name, doors=[name], any_time=True)
    office.add_person("Gil", groups=["front", "back"], pin="48151623")
    pair.take(pair.publish())
    office.set_access("Gil", groups=["back"])
    office.add_person("Olga", pin="90817263")
    door.add_person("Pat", pin="90817263")
    with office.transaction():
        merge = DoorMerge(
            office.store, "front", door.store.roster.export() | {"door": "front"}, True
        )
        merge.save({}, "Sam")
    assert office.person("Gil").doors == ("back",)
    assert not office.person("Pat").has_pin


def test_a_log_that_was_put_back_from_an_image_is_sent_again(pair):
    log = pair.door.store.log
    for _ in range(3):
        log.record("tested", "Sam")
    second, sender = log.outgoing(1)[0], LogSender(pair.door.store, None, None)
    for moment, resumes_after in ((second.time, 2), (second.time - 60, 0)):
        sender.office_has_saved(second.id, moment)
        assert sender._saved == resumes_after


def test_an_office_whose_link_is_stopped_says_that_the_doors_have_not_heard(pair):
    pair.publish()
    site, warnings = Site(pair.office), []
    with site.warning_of_delay(warnings.extend):
        pair.office.people()
    assert not warnings
    with site.warning_of_delay(warnings.extend):
        pair.office.remove("Ada")
    assert "site run" in warnings[0]
    assert [erasure.waiting for erasure in site.erasures()] == [["the server", "front"]]
