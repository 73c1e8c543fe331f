"""The real command line, on the fake board, with the stand-in for vision and faults to order.

Files in the home switch the faults: `clock-step` holds seconds to add to the date, `clock-set`
says that network time has come, `disk-stalled` and `disk-full` break the store's writes, and
`impatient` shortens the waits for a hung camera or disk. `soak` brings in the real vision
process with a made-up camera, and makes the date keep up with it. The stand-in may name
people who have no stored face, unless `real-faces` is there.
"""

import os
import sqlite3
import sys
import time
from pathlib import Path

from facelatch.cli.main import main
from facelatch.door import clock, lookups, settings_watcher, storage, supervisor
from facelatch.store.database import Database
from tests.facelatch.door.fake_gpiod import Board

home = Path(os.environ["FACELATCH_HOME"])
real_time, real_writing = time.time, Database.writing


def stepped_time():
    step = home / "clock-step"
    return real_time() + (float(step.read_text() or 0) if step.exists() else 0)


def faulty_writing(database):
    while (home / "disk-stalled").exists():
        time.sleep(0.05)
    if (home / "disk-full").exists():
        raise sqlite3.OperationalError("database or disk is full")
    return real_writing(database)


time.time = stepped_time
Database.writing = faulty_writing
settings_watcher.clock_is_set = (home / "clock-set").exists
supervisor.COMMAND = (sys.executable, "-IS", str(Path(__file__).with_name("stand_in_vision.py")))
if (home / "impatient").exists():
    supervisor.SILENT_SECONDS = storage.STALL_SECONDS = 1.0
if not (home / "real-faces").exists():
    lookups.has_face = lambda person: True
if (home / "soak").exists():
    supervisor.COMMAND = (sys.executable, "-m", "tests.facelatch.door.soak_vision")
    clock.ClipClock.wall = lambda self: real_time() + self.position
Board(home / "board").plug_in()
main()
