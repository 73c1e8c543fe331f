"""Measures the real commands, each in processes of its own."""

import resource
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from facelatch.core.events import Event
from facelatch.errors import FacelatchError
from facelatch_tools.staging import output_of, play

_SAMPLE_SECONDS = 0.1
#: Samples at each end, where the door is still starting or already stopping.
_UNSETTLED = 5


class Cost(NamedTuple):
    seconds: float
    #: Of every process that it started.
    cpu_seconds: float


class Running(NamedTuple):
    seconds_to_ready: float
    #: Shares of one core.
    controller_load: float
    total_load: float
    #: The highest sum of resident sets, which counts shared libraries in every process.
    megabytes: float
    #: At the end, the sum of proportional sets, which shares each page out among its users.
    own_megabytes: float


def cost_of(command: list[str]) -> Cost:
    """The command must succeed, though an import or a verification may refuse some."""
    began, spent = time.monotonic(), _spent_by_children()
    output_of(command, fine=(0, 1) if {"import", "verify"} & set(command) else (0,))
    return Cost(time.monotonic() - began, _spent_by_children() - spent)


def watch_door(home: Path, clip: Path) -> Running:
    """Run the door in real time with default settings, to the end of a clip."""
    began = time.monotonic()
    with subprocess.Popen(play(home, clip), stdout=subprocess.PIPE) as door:
        any(Event.from_json(line).event == "ready" for line in door.stdout or ())
        ready = time.monotonic() - began
        samples = list(_samples(door.pid))[_UNSETTLED:-_UNSETTLED]
        door.communicate()
    if door.returncode or len(samples) < 2:
        raise FacelatchError("The door stopped before it could be measured")
    seconds, controller, total, *_ = np.subtract(samples[-1], samples[0])
    megabytes = max(memory for *_, memory, _ in samples) / 1e6
    return Running(ready, controller / seconds, total / seconds, megabytes, samples[-1][-1] / 1e6)


def _samples(pid: int) -> Iterator[tuple[float, float, float, int, int]]:
    """The time, the controller's and everyone's CPU seconds, and their memory, until one ends."""
    with suppress(psutil.NoSuchProcess):
        controller = psutil.Process(pid)
        processes = [controller, *controller.children(recursive=True)]
        while controller.status() != psutil.STATUS_ZOMBIE:
            spent = [sum(process.cpu_times()[:2]) for process in processes]
            memory = [process.memory_full_info() for process in processes]
            resident, own = sum(m.rss for m in memory), sum(m.pss for m in memory)
            yield time.monotonic(), spent[0], sum(spent), resident, own
            time.sleep(_SAMPLE_SECONDS)


def _spent_by_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
