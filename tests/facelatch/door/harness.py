"""A door in real processes, on a fake board, for tests to walk up to.

with Door(home).start() as door:
    door.card(12, 345)
    assert door.expect("unlocked").person == "Ada"
"""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

from facelatch.core.events import Event
from facelatch.door.client import DoorClient
from facelatch.door.panel import DEBOUNCE
from facelatch.settings import update_settings
from tests.facelatch.door.fake_gpiod import Board, card_bits, key_frames

ROOT = Path(__file__).parents[3]
#: Generous, for a loaded machine. Nothing waits this long unless a test is failing.
PATIENCE = 30
RELAY = 17
PINS = {
    "exit_button": 23,
    "door_sensor": 24,
    "tamper": 25,
    "doorbell": 16,
    "wiegand_d0": 20,
    "wiegand_d1": 21,
    "led_left": 12,
    "led_right": 13,
    "led_green": 19,
    "led_red": 26,
    "buzzer": 18,
    "fill_light": 22,
}


def eventually(condition):
    give_up = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never came about"
        time.sleep(0.01)
    return result


class Door:
    """Wires every part, shuts the door and the box, and takes further [door] settings.

    Any one factor opens it, unless `entry` says otherwise.
    """

    def __init__(self, home, **door_settings):
        home.create()
        self.home = home
        self.client = DoorClient(home, PATIENCE)
        self.board = Board(home.path / "board")
        self.process = None
        self.events = []
        self.environment = {**os.environ, "FACELATCH_HOME": str(home.path)}
        self.environment.pop("NOTIFY_SOCKET", None)
        self._orders = home.path / "vision-orders"
        if not self._orders.exists():
            os.mkfifo(self._orders)
        self.contact("door_sensor", closed=True)
        self.contact("tamper", closed=True)
        wiring = {"lock": {"pin": RELAY, "active": "high"}, "io": PINS}
        update_settings(
            home, {**wiring, "door": {"entry": ["face", "card", "pin"], **door_settings}}
        )

    def start(self, *options, until="ready"):
        """`facelatch run` with these options. Without `--lock simulated` it drives the board."""
        self.process = self.spawn("run", "--json", *options)
        self._arrived = queue.SimpleQueue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self.expect(until)
        time.sleep(2 * DEBOUNCE)
        self.client.status()
        self.client.status()  # By now it has been round its loop, and has sampled its inputs.
        return self

    def spawn(self, *arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "tests.facelatch.door.launcher", *arguments],
            cwd=ROOT,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def command(self, *arguments):
        """Run another command to its end: the exit code, and all that it printed."""
        with self.spawn(*arguments) as process:
            try:
                printed = "".join(process.communicate(timeout=PATIENCE))
            finally:
                process.kill()
        return process.returncode, printed

    def expect(self, *names):
        """The next event with one of these names."""
        while event := self._arrived.get(timeout=PATIENCE):
            if event.event in names:
                return event
        raise AssertionError(f"The door ended: {self.process.stderr.read()}")

    def outcome(self):
        event = self.expect("unlocked", "would_unlock", "denied")
        return event.event, event.person, event.reason

    def face(self, person, **changes):
        """A member answers the challenge; or with None, a stranger fails."""
        member = {"reason": "match", "challenge_passed": True, "roster_supported": True}
        verdict = member if person else {"reason": "no_match", "failed": True}
        self.vision("verdict", **{"person": person, **verdict, **changes})

    def vision(self, kind, **fields):
        with self._orders.open("r+b", 0) as orders:
            orders.write(json.dumps({"kind": kind, **fields}).encode() + b"\n")

    def card(self, facility, number, length=26):
        self.wiegand(card_bits(facility, number, length))

    def keys(self, keys):
        self.wiegand(*key_frames(keys))

    def wiegand(self, *frames, age=0.0):
        time.sleep(0.06 * len(frames))  # As long as they would have taken to arrive.
        self.board.wiegand(PINS["wiegand_d0"], PINS["wiegand_d1"], *frames, age=age)

    def contact(self, name, closed):
        """Press or release a button; `closed` for a sensor means shut."""
        self.board.ground(PINS[name], closed)

    def fault(self, name, text=""):
        """Switch on one of the launcher's faults, or with None switch it off."""
        path = self.home.path / name
        path.unlink() if text is None else self.home.write(path, text.encode())

    def stop(self):
        """Returns the exit code."""
        self.process.terminate()
        code = self.process.wait(PATIENCE)
        self._listener.join(PATIENCE)
        return code

    def _listen(self):
        arrived = self._arrived
        with self.process.stdout as lines:
            for line in lines:
                self.events.append(event := Event.from_json(line))
                arrived.put(event)
        arrived.put(None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process.stderr.close()
