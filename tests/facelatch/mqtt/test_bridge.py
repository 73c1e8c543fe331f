"""A real door, the bridge and a real mosquitto, with TLS and a password."""

import signal
import threading
from contextlib import closing, contextmanager

import pytest

from facelatch.mqtt import bridge, tickets
from facelatch.mqtt.link_state import link_state
from facelatch.settings import update_settings
from facelatch.vision.client import Preview
from tests.facelatch.admin.sites import running
from tests.facelatch.door.harness import RELAY, eventually
from tests.facelatch.mqtt.brokers import HomeAssistant

pytestmark = pytest.mark.slow


@pytest.fixture
def assistant(broker):
    with closing(HomeAssistant(broker)) as assistant:
        yield assistant


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(bridge, "TICK_SECONDS", 0.05)


@contextmanager
def bridging(home, broker, assistant, **settings):
    update_settings(home, {"mqtt": broker.settings | settings})
    assistant.heard.clear()
    stop = threading.Event()
    thread = threading.Thread(target=bridge.run_bridge, args=(home, stop))
    thread.start()
    try:
        eventually(lambda: assistant.state("binary_sensor.lockdown") == "OFF")
        yield
    finally:
        stop.set()
        thread.join()


def shows(assistant, name, state):
    eventually(lambda: assistant.state(name) == state)


def settle(assistant):
    """Returns once the bridge has dealt with every message that was sent before."""
    before = len(assistant.history("facelatch/door/lockdown"))
    assistant.publish("homeassistant/status", "online")
    eventually(lambda: len(assistant.history("facelatch/door/lockdown")) > before)


def unlocks(door):
    return door.board.history(RELAY).count(1)


def test_home_assistant_sees_all_that_the_door_does(home, api, door, broker, assistant):
    name = 'Zoë "#+/" O\'Neil'
    person = api.add_person(name, cards=["12:345"])
    with bridging(home, broker, assistant):
        shows(assistant, "binary_sensor.lock", "LOCKED")
        door.card(12, 345)
        shows(assistant, "binary_sensor.lock", "UNLOCKED")
        door.contact("door_sensor", closed=False)
        shows(assistant, "binary_sensor.door", "ON")
        door.face(None)
        eventually(lambda: len(assistant.events("event.entry")) == 2)
        door.contact("tamper", closed=False)
        shows(assistant, "binary_sensor.tamper", "ON")
        door.contact("doorbell", closed=True)
        assert eventually(lambda: assistant.events("event.doorbell")) == [{"event_type": "ring"}]
        shows(assistant, "binary_sensor.camera_fault", "OFF")
        door.fault("camera-fault", "The cable is loose")
        door.vision("fault", text="The cable is loose")
        shows(assistant, "binary_sensor.camera_fault", "ON")
    entries = [(e["event_type"], e["person"], e["reason"]) for e in assistant.events("event.entry")]
    assert entries == [("unlocked", person.name, "card"), ("denied", None, "no_match")]
    shows(assistant, "binary_sensor.lock", "unavailable")
    with closing(HomeAssistant(broker)) as latecomer:
        shows(latecomer, "event.entry", "unavailable")
        assert latecomer.events("event.entry") == []


def test_remote_unlock_is_off_unless_chosen(home, door, broker, assistant):
    with bridging(home, broker, assistant):
        assert "lock.lock" not in assistant.entities()
        assert "switch.lockdown" not in assistant.entities()
        assistant.publish("facelatch/door/lock/set", "UNLOCK")
        assistant.publish("facelatch/door/lockdown/set", "ON")
        settle(assistant)
        assert not door.client.status().lockdown
        update_settings(home, {"mqtt": {"remote_unlock": True}})
        shows(assistant, "lock.lock", "LOCKED")
        assert "binary_sensor.lock" not in assistant.entities()
        command = assistant.unlock_command()
        update_settings(home, {"mqtt": {"remote_unlock": False}})
        assistant.publish(*command)
        shows(assistant, "binary_sensor.lock", "LOCKED")
        assert "lock.lock" not in assistant.entities()
    assert unlocks(door) == 0


def test_a_command_unlocks_once_however_often_it_is_repeated(home, door, broker, assistant):
    with bridging(home, broker, assistant, remote_unlock=True):
        topic, command = assistant.unlock_command()
        assistant.publish(topic, command)
        assert door.expect("unlocked").actor == "MQTT"
        shows(assistant, "lock.lock", "UNLOCKED")
        assistant.publish(topic, "LOCK")
        shows(assistant, "lock.lock", "LOCKED")
        for payload in (command, command, "UNLOCK", "OPEN", b"\xff" * 100_000):
            assistant.publish(topic, payload)
        settle(assistant)
        assert unlocks(door) == 1
        assistant.publish(*assistant.unlock_command())
        eventually(lambda: unlocks(door) == 2)


def test_retained_and_queued_commands_open_nothing(home, door, broker, assistant):
    with bridging(home, broker, assistant, remote_unlock=True):
        retained = assistant.unlock_command()
        assistant.publish(*retained, retain=True)
        settle(assistant)
        assistant.publish(*retained)
        settle(assistant)
        unused = assistant.unlock_command()
    assistant.publish(*unused)
    assistant.publish(*unused, retain=True)
    with bridging(home, broker, assistant, remote_unlock=True):
        assistant.publish(*unused)  # As a sender would that had queued it through the outage.
        settle(assistant)
    assert unlocks(door) == 0


def test_a_command_that_was_held_up_has_expired(home, door, broker, assistant, monkeypatch):
    monkeypatch.setattr(tickets, "RENEW_SECONDS", 0.2)
    monkeypatch.setattr(tickets, "VALID_SECONDS", 0.2)
    with bridging(home, broker, assistant, remote_unlock=True):
        old = assistant.unlock_command()
        eventually(lambda: assistant.unlock_command() != old)
        assistant.publish(*old)
        settle(assistant)
    assert unlocks(door) == 0


def test_lockdown_and_broken_settings_refuse_commands(home, door, broker, assistant):
    with bridging(home, broker, assistant, remote_unlock=True):
        door.client.lockdown(True, "Sam")
        shows(assistant, "binary_sensor.lockdown", "ON")
        assistant.publish(*assistant.unlock_command())
        assert door.expect("denied").reason == "lockdown"
        door.client.lockdown(False, "Sam")
        home.write(home.settings, home.settings.read_bytes() + b"remote_unlock = False\n")
        shows(assistant, "binary_sensor.settings_fault", "ON")
        assistant.publish(*assistant.unlock_command())
        settle(assistant)
    assert unlocks(door) == 0


def test_a_broker_restart_during_an_unlock(home, door, broker, assistant):
    update_settings(home, {"door": {"unlock_seconds": 3.0}})
    door.expect("reloaded")
    with bridging(home, broker, assistant, remote_unlock=True):
        command = assistant.unlock_command()
        assistant.publish(*command)
        eventually(lambda: "UNLOCKED" in assistant.history("facelatch/door/lock"))
        broker.stop()
        assert door.expect("locked").reason == "time_up"
        assistant.heard.clear()
        broker.start()
        shows(assistant, "lock.lock", "LOCKED")
        assistant.publish(*command)
        settle(assistant)
    assert unlocks(door) == 1


def test_availability_follows_the_door_and_the_last_will(home, door, broker, assistant):
    with running(home, "mqtt") as process:
        update_settings(home, {"mqtt": broker.settings})
        shows(assistant, "binary_sensor.lock", "LOCKED")
        door.stop()
        shows(assistant, "binary_sensor.lock", "unavailable")
        door.process.stderr.close()
        door.start()
        shows(assistant, "binary_sensor.lock", "LOCKED")
        assert link_state(home) == (True, "Connected to 127.0.0.1")
        broker.stop()
        eventually(lambda: "Cannot reach" in link_state(home).words)
        broker.start()
        eventually(lambda: link_state(home).connected)
        shows(assistant, "binary_sensor.lock", "LOCKED")
        process.send_signal(signal.SIGKILL)
        shows(assistant, "binary_sensor.lock", "unavailable")
        eventually(lambda: "not running" in link_state(home).words)


def test_forgetting_the_broker_removes_the_entities(home, door, broker, assistant):
    with bridging(home, broker, assistant):
        door.stop()
        update_settings(home, {"mqtt": {"name": "Reconnects with the door stopped"}})
        eventually(lambda: assistant.history("facelatch/door/availability").count("offline") >= 2)
        update_settings(home, {"mqtt": {"host": None}})
        eventually(lambda: not any(dict(assistant.heard).values()))


def test_only_a_fresh_ticket_for_this_lockdown_ends_it(home, door, broker, assistant):
    topic = "facelatch/door/lockdown/set"

    def ticket():
        return assistant.entities()["switch.lockdown"]["payload_off"]

    with bridging(home, broker, assistant, remote_unlock=True):
        assistant.publish(topic, "ON")
        assert door.expect("lockdown_started").actor == "MQTT"
        eventually(lambda: ticket() != "OFF")
        earlier = ticket()
        door.client.lockdown(False, "Sam")
        door.client.lockdown(True, "Sam")
        eventually(lambda: ticket() not in ("OFF", earlier))
        for payload in ("OFF", earlier, assistant.unlock_command()[1]):
            assistant.publish(topic, payload)
        settle(assistant)
        assert door.client.status().lockdown
        assistant.publish(topic, ticket())
        shows(assistant, "switch.lockdown", "OFF")
    assert unlocks(door) == 0


def test_a_pause_is_a_sensor(home, door, broker, assistant):
    with bridging(home, broker, assistant):
        shows(assistant, "binary_sensor.paused", "OFF")
        for _ in range(5):
            door.keys("135791#")
            door.expect("denied")
        shows(assistant, "binary_sensor.paused", "ON")
        door.client.end_pauses("Sam")
        shows(assistant, "binary_sensor.paused", "OFF")


def test_a_picture_is_sent_only_if_chosen_and_never_retained(
    home, door, broker, assistant, monkeypatch
):
    monkeypatch.setattr(bridge, "preview", lambda _: Preview(b"a JPEG", 1, 1, None, None))
    topic = "facelatch/door/picture"

    def ring(times):
        door.contact("doorbell", closed=True)
        eventually(lambda: len(assistant.events("event.doorbell")) == times)
        door.contact("doorbell", closed=False)

    with bridging(home, broker, assistant):
        eventually(lambda: "event.doorbell" in assistant.entities())
        ring(1)
        assert (assistant.history(topic), "image.picture" in assistant.entities()) == ([], False)
        update_settings(home, {"door": {"ring_picture": True}})
        door.expect("reloaded")
        eventually(lambda: "image.picture" in assistant.entities())
        ring(2)
        assert assistant.history(topic) == ["a JPEG"]
        with closing(HomeAssistant(broker)) as latecomer:
            settle(latecomer)
            assert latecomer.history(topic) == []
