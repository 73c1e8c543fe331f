"""Runs one command many times, each in a new process that is killed at a random point.

    python killing.py HOME KILLS ARGUMENT...

The processes are forks of this one, which has loaded the models and imported everything, since
starting afresh would take far longer than the work. Half are killed just before one of their
calls that reach the disk. The rest set a timer there, whose signal ends them just as abruptly,
but part-way through whatever they are doing by then.
"""

import io
import json
import os
import random
import shutil
import signal
import sys
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import cv2

from facelatch.api import Facelatch
from facelatch.bundle import Bundle
from facelatch.cli.main import main
from facelatch.vision import installed as vision_installed

DISK_CALLS = {
    "close", "commit", "connect", "executemany", "fchmod", "flush", "fsync", "mkdir", "replace",
    "unlink", "write", "writelines",
}  # fmt: skip


def is_step(frame, function):
    if function.__name__ == "execute":  # Those that only read are too many, and change nothing.
        return frame.f_code.co_name not in ("rows", "_transaction", "_connect")
    owner = getattr(function, "__self__", None)
    return function.__name__ in DISK_CALLS and not isinstance(owner, str | bytes | io.BytesIO)


def run(home, arguments, at_step=lambda: None):
    """The command, calling `at_step` before each step."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        sys.setprofile(lambda f, event, c: event == "c_call" and is_step(f, c) and at_step())
        try:
            main(["--home", str(home), *arguments], standalone_mode=False)
        finally:
            sys.setprofile(None)


def run_until_killed(home, arguments, step, delay):
    """Returns whether the command had finished, and so confirmed its work."""
    steps = iter(range(10**9))

    def die():
        if not delay:
            os.kill(os.getpid(), signal.SIGKILL)
        signal.setitimer(signal.ITIMER_REAL, delay)

    heard, said = os.pipe()
    if (child := os.fork()) == 0:
        try:
            run(home, arguments, lambda: next(steps) == step and die())
            os.write(said, b"confirmed")
            os.kill(os.getpid(), signal.SIGKILL)
        finally:
            os._exit(1)
    os.close(said)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "The command failed by itself"
    with os.fdopen(heard, "rb") as pipe:
        return bool(pipe.read())


def state(home, old_keys):
    with Facelatch(home) as api:
        store, installed = api.store, api.store.faces.installed()
        assert store.check() == []
        assert store.log.verify().fault is None
        assert installed is None or Bundle(installed.path).id == installed.id
        return (
            installed and installed.id,
            [(p.name, p.cards, p.has_pin, store.faces.looks(p.id)) for p in api.people()],
            [(entry.event, entry.person) for entry in api.log()],
            [(api.home.keys / key).exists() for key in old_keys],
        )


def kill_repeatedly(start, kills, arguments):
    home = start.with_name("killed")
    old_keys = sorted(key.name for key in start.glob("keys/*"))

    def fresh():
        shutil.rmtree(home, ignore_errors=True)
        return shutil.copytree(start, home)

    before = state(fresh(), old_keys)
    run(fresh(), arguments)
    steps = []
    run(fresh(), arguments, lambda: steps.append(None))
    after = state(home, old_keys)
    assert after != before
    chance, seen = random.Random(0), Counter()
    for kill in range(kills):
        point = chance.randrange(len(steps)), kill % 2 * chance.uniform(1e-5, 2e-3)
        confirmed = run_until_killed(fresh(), arguments, *point)
        found = state(home, old_keys)
        assert found == after or (found == before and not confirmed), f"Killed at {point}"
        seen["after" if found == after else "before"] += 1
        if found == before and kill % 20 == 0:
            run(home, arguments)
            assert state(home, old_keys) == after, f"Run again after a kill at {point}"
    return seen


def keep_models_loaded():
    load, loaded = vision_installed.Recogniser, {}

    def recogniser(bundle, *choices):
        if bundle.id not in loaded:
            loaded[bundle.id] = load(bundle, *choices)
        return loaded[bundle.id]

    vision_installed.Recogniser = recogniser


if __name__ == "__main__":
    cv2.setNumThreads(0)  # A fork has none of its parent's threads.
    keep_models_loaded()
    print(json.dumps(kill_repeatedly(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])))
