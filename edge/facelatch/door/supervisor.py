"""Runs vision in a process of its own, and replaces it when it dies or hangs."""

import math
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from facelatch.door.loop import Loop, Worker
from facelatch.ipc.framing import Decoder, GarbledMessage, Message
from facelatch.ipc.messages import Fault, Heartbeat, Report, Start

#: -P keeps the working folder, which anyone may have filled, off the import path.
COMMAND: Sequence[str] = (sys.executable, "-P", "-m", "facelatch.vision")
START_SECONDS = 30.0
SILENT_SECONDS = 5.0
FIRST_RETRY, LONGEST_RETRY = 0.25, 15.0
STEADY_SECONDS = 60.0


class Supervisor:
    """`on_failure` gets the cause, and whether vision named it itself. Deadlines are real time."""

    def __init__(
        self,
        loop: Loop,
        on_report: Callable[[Report], None],
        on_failure: Callable[[str, bool], None],
    ) -> None:
        #: How many processes have been started.
        self.generation = 0
        self._loop = loop
        self._on_report = on_report
        self._on_failure = on_failure
        self._spawner = Worker("spawner")  # Starting a program reads the disk.
        self._start: Start | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._spawning = False
        self._link: socket.socket | None = None
        self._reports = Decoder[Report](Report)
        self._captured = self._born = self._retry_at = -math.inf
        self._give_up_at = math.inf
        self._retry = FIRST_RETRY

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process and self._link else None

    def run(self, start: Start | None) -> None:
        """Replace whatever runs now; None leaves vision off."""
        self._kill()
        self._start, self._retry_at, self._retry = start, -math.inf, FIRST_RETRY

    def tick(self) -> None:
        now = time.monotonic()
        if self._link:
            if now >= self._give_up_at:
                self._fail("The camera gives no pictures; check its cable")
        # One stuck in the kernel still holds the camera, and more would only pile up behind it.
        elif not self._spawning and (not self._process or self._process.poll() is not None):
            self._process = None
            if self._start and now >= self._retry_at:
                self._begin(self._start, now)

    def send(self, message: Message) -> None:
        if self._link:
            with suppress(OSError):  # Reading finds out that it has gone.
                self._link.send(message.line())

    def close(self) -> None:
        self.run(None)
        self._spawner.close(0.5)
        self._loop.run_posted(0)
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.5)

    def _begin(self, start: Start, now: float) -> None:
        self._link, theirs = socket.socketpair()
        self._link.setblocking(False)
        self._loop.watch(self._link, self._read)
        self.send(start)
        self.generation += 1
        self._reports, self._captured = Decoder(Report), -math.inf
        self._born, self._give_up_at = now, now + START_SECONDS
        self._spawning = True
        self._spawner.do(partial(self._spawn, theirs))

    def _spawn(self, theirs: socket.socket) -> None:
        """On the spawner's thread. A failure shows in the loop as the link closing."""
        process = None
        with theirs, suppress(OSError):
            process = subprocess.Popen(
                [*COMMAND, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={key: value for key, value in os.environ.items() if key != "NOTIFY_SOCKET"},
                process_group=0,  # Ctrl-C is for the controller, which locks first.
            )
            os.setpriority(os.PRIO_PROCESS, process.pid, max(0, os.nice(0)))
        self._loop.post(partial(self._spawned, process))

    def _spawned(self, process: subprocess.Popen[bytes] | None) -> None:
        self._process, self._spawning = process, False
        if not self._link:
            self._kill()

    def _read(self) -> None:
        if not (link := self._link):
            return
        try:
            self._reports.read_from(link)
            while self._link is link and (report := self._reports.next()) is not None:
                self._take(report)
        except GarbledMessage:
            self._fail("The vision process sent a garbled report; reinstall facelatch")
        except ConnectionError:
            self._fail('The vision process stopped; run "facelatch doctor"')

    def _take(self, report: Report) -> None:
        if isinstance(report, Fault):
            self._fail(report.text, named=True)
            return
        if isinstance(report, Heartbeat) and report.captured > self._captured:
            self._captured = report.captured
            self._give_up_at = time.monotonic() + SILENT_SECONDS
        self._on_report(report)

    def _fail(self, cause: str, named: bool = False) -> None:
        self._kill()
        now = time.monotonic()
        if now - self._born > STEADY_SECONDS:
            self._retry = FIRST_RETRY
        self._retry_at = now + self._retry
        self._retry = min(2 * self._retry, LONGEST_RETRY)
        self._on_failure(cause, named)

    def _kill(self) -> None:
        if self._process:
            self._process.kill()
        if self._link:
            self._loop.forget(self._link)
            self._link.close()
            self._link = None
