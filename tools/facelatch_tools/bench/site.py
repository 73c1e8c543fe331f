"""Times a site: a real office, server, links and doors, all on this machine's loopback."""

import asyncio
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import psutil

from facelatch.api import Facelatch
from facelatch.door.client import DoorClient
from facelatch.door.feed import status_of
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.reasons import Reason
from facelatch.settings import update_settings
from facelatch.site.joining import join_site
from facelatch.site.link import serve
from facelatch.site.office import Site
from facelatch.store.faces import Look
from facelatch.store.person import Consent
from facelatch_tools.bench.figures import Row, amount, at_most, targets_table

_PEOPLE = 200
_SUSPENSIONS = 25
#: Two hundred processes would not fit in memory, so links share a few.
_LINKS_TO_A_PROCESS = 50
_IDLE_SECONDS = 60.0
_PATIENCE = 600.0


class BenchSite:
    """An office with its link running. Every process that it starts ends with `cleanup`."""

    def __init__(self, folder: Path, cleanup: ExitStack, people: int) -> None:
        self._folder = folder
        self._cleanup = cleanup
        self.office = cleanup.enter_context(Facelatch(folder / "office", create=True))
        self.site = Site(self.office)
        with self.office.transaction():
            for number in range(1, people + 1):
                self.office.add_person(f"Person {number}", cards=[f"1:{number}"])
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        self.site.create(f"127.0.0.1:{port}")
        self.link = self.run(self.office.home, "site", "run")

    def join(self, count: int, bundle: Path | None = None) -> list[Home]:
        codes = [self.site.invite(f"door {number}").code for number in range(count)]
        homes = [Home(self._folder / f"door{number}") for number in range(count)]
        for home, code in zip(homes, codes, strict=True):
            with Facelatch(home, create=True) as door:
                if bundle:
                    door.install_bundle(bundle)
                join_site(door, code)
        return homes

    def run(self, home: Home, *arguments: str) -> psutil.Process:
        return self.start("facelatch", "--home", str(home.path), *arguments)

    def start(self, module: str, *arguments: str) -> psutil.Process:
        quiet = subprocess.DEVNULL
        line = [sys.executable, "-m", module, *arguments]
        process = self._cleanup.enter_context(subprocess.Popen(line, stdout=quiet, stderr=quiet))
        self._cleanup.callback(process.terminate)
        return psutil.Process(process.pid)

    def settle(self) -> None:
        def settled() -> bool:
            return all(door.current and not door.faces_missing for door in self.site.doors())

        _wait_until(settled, 0.1)


def report(scratch: Path, bundle: Path, looks: Sequence[Look]) -> str:
    """`looks` are one person's under `bundle`. Every face in the site is a copy of them."""
    rows = [
        *running_doors(scratch / "doors"),
        *many_links(scratch / "links"),
        *new_door_with_cards(scratch / "cards"),
        *new_door_with_faces(scratch / "faces", bundle, looks),
    ]
    return targets_table(rows)


def running_doors(folder: Path, count: int = 20) -> list[Row]:
    with _site(folder, _PEOPLE) as site:
        homes, links = site.join(count), []
        for home in homes:
            update_settings(home, {"door": {"entry": ["card"]}})
            site.run(home, "run", "--lock", "simulated")
            links.append(site.run(home, "site", "run"))
        _wait_until(lambda: all(map(status_of, homes)), 0.5)
        site.settle()
        seconds = _suspension_seconds(site, homes)
        for home in homes:
            answer = DoorClient(home).present("card", f"1:{_SUSPENSIONS}")
            if not answer or answer.reason != Reason.SUSPENDED:
                raise FacelatchError("A door did not refuse someone who was suspended")
        measure = f"A suspension takes effect at {count} running doors, 99th percentile"
        return [at_most(measure, seconds, "s", 0.5), *_idle_rows(links[0], site.link)]


def many_links(folder: Path, count: int = 200) -> list[Row]:
    with _site(folder, _PEOPLE) as site:
        homes = site.join(count)
        processes = [site.link]
        for start in range(0, count, _LINKS_TO_A_PROCESS):
            shared = homes[start : start + _LINKS_TO_A_PROCESS]
            paths = (str(home.path) for home in shared)
            processes.append(site.start("facelatch_tools.bench.site", *paths))
        site.settle()
        processes += site.link.children()
        before = sum(map(_cpu_seconds, processes))
        seconds = _suspension_seconds(site, homes)
        spent = (sum(map(_cpu_seconds, processes)) - before) / _SUSPENSIONS
        measure = f"A suspension takes effect at {count} links, {_LINKS_TO_A_PROCESS} to a process"
        cost = Row("CPU time that they, the office and the server spend on it", amount(spent, "s"))
        return [at_most(measure, seconds, "s", 1), cost]


def new_door_with_cards(folder: Path, people: int = 10_000) -> list[Row]:
    with _site(folder, people) as site:
        homes = site.join(1)
        seconds = _seconds_to_catch_up(site, homes[0], "cards", people)
        suspension = _suspension_seconds(site, homes)
        return [
            at_most(f"A new door takes {people:,} people with cards", seconds, "s", 10),
            at_most("A suspension among them takes effect, 99th percentile", suspension, "s", 0.5),
        ]


def new_door_with_faces(
    folder: Path, bundle: Path, looks: Sequence[Look], people: int = 1000
) -> list[Row]:
    with _site(folder, people) as site:
        installed, store = site.office.install_bundle(bundle), site.office.store
        with store.transaction():
            for person in store.people.all():
                # Equal faces would travel as one piece.
                own = [Look(crop + person.uid.encode(), template) for crop, template in looks]
                store.faces.add(person.id, own, installed.id, Consent.now("bench", None))
        seconds = _seconds_to_catch_up(site, site.join(1, bundle)[0], "faces", people)
        measure = f"A new door takes {people:,} people with faces, {len(looks)} looks each"
        return [at_most(measure, seconds, "s", 30)]


@contextmanager
def _site(folder: Path, people: int) -> Iterator[BenchSite]:
    with ExitStack() as cleanup:
        yield BenchSite(folder, cleanup, people)


def _seconds_to_catch_up(site: BenchSite, home: Home, table: str, rows: int) -> float:
    """From the start of the door's link until its database has them all."""
    began = time.monotonic()
    site.run(home, "site", "run")
    with closing(sqlite3.connect(home.database)) as database:
        query = f"SELECT count(*) FROM {table}"
        _wait_until(lambda: database.execute(query).fetchone()[0] == rows, 0.05)
    return time.monotonic() - began


def _suspension_seconds(site: BenchSite, homes: Sequence[Home]) -> float:
    """From an admin's call until a door's database has it. A door reads that at every card."""
    delays: list[float] = []
    query = "SELECT suspended FROM people JOIN cards ON person = id WHERE card = ?"
    with ExitStack() as opened:
        databases = [opened.enter_context(closing(sqlite3.connect(h.database))) for h in homes]
        for number in range(1, _SUSPENSIONS + 1):
            site.settle()
            time.sleep(number / _SUSPENSIONS / 10)  # At every point of the office's polling.
            began, waiting, card = time.monotonic(), databases, (f"1:{number}",)
            site.office.set_access(f"Person {number}", suspended=True)
            while waiting:
                time.sleep(0.01)
                behind = [each for each in waiting if not each.execute(query, card).fetchone()[0]]
                delays += [time.monotonic() - began] * (len(waiting) - len(behind))
                waiting = behind
                if time.monotonic() - began > _PATIENCE:
                    raise FacelatchError("A suspension never reached a door")
    return float(np.percentile(delays, 99))


def _idle_rows(door: psutil.Process, office: psutil.Process) -> list[Row]:
    def spent(link: psutil.Process) -> np.ndarray:
        # Other counters of writing include the network.
        return np.array([_cpu_seconds(link), link.io_counters().write_bytes])

    time.sleep(5)
    before = spent(door), spent(office)
    time.sleep(_IDLE_SECONDS)
    rows = []
    for name, link, earlier in zip(("A door", "The office"), (door, office), before, strict=True):
        seconds, written = spent(link) - earlier
        rows += [
            at_most(
                f"{name}'s idle link: share of a core", 100 * seconds / _IDLE_SECONDS, "%", 0.5
            ),
            at_most(f"{name}'s idle link: memory", link.memory_info().rss / 1e6, "MB", 60),
            at_most(f"{name}'s idle link: written in a minute", written, "bytes", 0),
        ]
    return rows


def _cpu_seconds(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def _wait_until(condition: Callable[[], bool], pause: float) -> None:
    give_up = time.monotonic() + _PATIENCE
    while not condition():
        if time.monotonic() > give_up:
            raise FacelatchError("The site did not settle; is nats-server working?")
        time.sleep(pause)


async def _serve_all(paths: Sequence[str]) -> None:
    await asyncio.gather(*(serve(Home(path)) for path in paths))


if __name__ == "__main__":
    asyncio.run(_serve_all(sys.argv[1:]))
