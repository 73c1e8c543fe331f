from contextlib import closing

import pytest

from facelatch.api import Facelatch
from facelatch.door import recorder as recorder_module
from facelatch.door.loop import Loop
from facelatch.door.recorder import Recorder
from facelatch.door.storage import Storage
from facelatch.reasons import Reason
from tests.facelatch.core.rig import Rig

DAY = 86_400


@pytest.fixture
def desk(office, monkeypatch):
    """A machine, and a function that saves its events and then lets the log be pruned."""
    monkeypatch.setattr(recorder_module, "PATIENCE", 30)
    office.store.log.prune(0, now=1e12)
    rig = Rig()
    with closing(Loop()) as loop:
        recorder = Recorder(Storage(office.home), loop, rig.clock, rig.machine, log_days=1)

        def save():
            while rig.events:
                for event in rig.events:
                    recorder.note(event)
                rig.events.clear()
                recorder.settle()
            recorder.tick()
            loop.run_posted(30)
            return [(entry.event, entry.detail) for entry in office.store.log.entries()]

        yield rig, save
        recorder.close()


def test_a_full_buffer_keeps_the_oldest_events_and_logs_the_gap(desk, monkeypatch):
    monkeypatch.setattr(recorder_module, "MOST_BUFFERED", 2)
    rig, save = desk
    for number in "12345":
        rig.machine.announce("doorbell", Reason.DOORBELL, detail=number)
    gap = ("log_gap", "3 later events were not kept")
    assert save() == [("doorbell", "1"), ("doorbell", "2"), gap]


@pytest.mark.parametrize(
    ("passed", "stepped", "network_time", "kept"),
    [(3600, 0, False, 1), (2 * DAY, 0, False, 0), (3600, 1e8, False, 1), (3600, 1e8, True, 0)],
)
def test_retention_works_offline_but_ignores_a_leap(desk, passed, stepped, network_time, kept):
    rig, save = desk
    rig.machine.announce("doorbell", Reason.DOORBELL)
    save()
    rig.wait(passed)
    rig.clock.step, rig.clock.is_set = stepped, network_time
    assert len(save()) == kept


def test_a_restart_with_a_mistyped_year_does_not_empty_the_log(desk, office):
    rig, save = desk
    rig.machine.announce("doorbell", Reason.DOORBELL)
    save()
    rig = Rig()
    rig.clock.step, rig.clock.is_set = 1e8, False
    with (
        closing(Loop()) as loop,
        closing(
            Recorder(Storage(office.home), loop, rig.clock, rig.machine, log_days=1)
        ) as recorder,
    ):
        recorder.settle()
        for passed, kept in [(0, 1), (2 * DAY, 0)]:
            rig.wait(passed)
            recorder.tick()
            loop.run_posted(30)
            assert len(list(office.store.log.entries())) == kept


def test_a_quiet_door_saves_how_fresh_its_roster_is_when_it_stops(office):
    rig = Rig()
    with closing(Loop()) as loop:
        recorder = Recorder(Storage(office.home), loop, rig.clock, rig.machine, log_days=1)
        recorder.settle()
        rig.machine.confirm_roster()
        rig.wait(7)
        recorder.close()
    assert office.store.state.get("timers")["roster_age"] == 7


def test_a_replaced_database_is_opened_afresh(home):
    with Facelatch(home, create=True) as facelatch:
        facelatch.add_person("Ada")
    storage = Storage(home)
    assert storage.store().people.find("Ada")
    for file in list(home.path.glob("facelatch.db*")):
        file.rename(file.with_name(f"old-{file.name}"))
    assert not storage.store().people.find("Ada")
