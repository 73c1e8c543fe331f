"""The table of speed targets."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from statistics import fmean, median

import cv2
import numpy as np

from facelatch.face.frontal import frontal
from facelatch.matching.gabor import SIGMA
from facelatch.matching.template import Template
from facelatch.numeric.arrays import Image
from facelatch.recogniser import Recogniser
from facelatch_tools.bench.figures import (
    Row,
    amount,
    at_most,
    beside,
    race,
    targets_table,
)
from facelatch_tools.bench.peers import Dlib, GaborBank, StockLoop
from facelatch_tools.bench.processes import Running, cost_of, watch_door
from facelatch_tools.bench.scenery import empty_doorway
from facelatch_tools.bench.setting import ROSTER, Setting
from facelatch_tools.bench.visits import play_visits, slowest_notice, two_camera_rows
from facelatch_tools.simulation.stage import RATE
from facelatch_tools.staging import command_line, held_up, write_clip

STOCK, SMALL_STOCK = "the stock loop", "it with detection at 320 x 240"

_CLIP_SECONDS, _ROUNDS_TIMED = 14, 15
_QUICK_COMMANDS = (["--help"], ["people"], ["log"], ["lock", "--lock", "simulated"])


def report(setting: Setting, scratch: Path) -> str:
    stock = [StockLoop(), StockLoop(shrink=2)]
    empty, busy = _run_door(setting, scratch)
    visits = play_visits(setting, stock)
    frame = fmean(visits.frames) + 1000 * busy.controller_load / RATE
    rows = [
        beside("CPU per camera frame over whole visits", frame, STOCK, visits.peers[0], 10),
        beside("", frame, SMALL_STOCK, visits.peers[1]),
        beside("Slowest frame in a visit", max(visits.frames), STOCK, visits.peers[0], 1),
        *two_camera_rows(setting),
        *_one_photo(setting, stock, scratch),
        *_ensemble(setting),
        at_most("Empty doorway", 100 * empty.total_load, "% of a core", 2),
        at_most("A face is noticed, at worst", slowest_notice(setting), "ms", 200),
        *_large_rosters(setting),
        at_most(f"Memory of the running door, {ROSTER} people", busy.megabytes, "MB", 170),
        Row("The same, with shared pages counted once", amount(busy.own_megabytes, "MB")),
        at_most("Start to ready", fmean(run.seconds_to_ready for run in (empty, busy)), "s", 2),
        *_quick_commands(setting),
        at_most("Bundle", setting.recogniser.bundle.path.stat().st_size / 1e6, "MB", 20),
    ]
    outcomes = ", ".join(f"{count} `{reason}`" for reason, count in sorted(visits.outcomes.items()))
    return (
        f"{targets_table(rows)}\n\nThe {len(setting.faces)} visits, half of them by members, took "
        f"{len(visits.frames):,} frames and ended in {outcomes}."
    )


def _run_door(setting: Setting, scratch: Path) -> tuple[Running, Running]:
    """The real processes before an empty doorway, and before one face after another."""
    home, clip = setting.api.home.path, scratch / "door.avi"
    write_clip(clip, empty_doorway(_CLIP_SECONDS), "I420")  # Raw, so that there is no decoding.
    empty = watch_door(home, clip)
    pictures = [face.image for face in setting.faces[:2]]
    write_clip(clip, chain(*(held_up(picture, _CLIP_SECONDS / 2) for picture in pictures)))
    busy = watch_door(home, clip)
    clip.unlink()
    return empty, busy


def _one_photo(setting: Setting, stock: list[StockLoop], scratch: Path) -> Iterator[Row]:
    photos = [cv2.imencode(".jpg", face.image)[1].tobytes() for face in setting.faces]

    def decoding(peer: Callable[[Image], object]) -> Callable[[bytes], object]:
        return lambda photo: peer(
            np.asarray(cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR))
        )

    dlib = Dlib.if_installed()
    peers: list[StockLoop | Dlib] = [*stock, dlib] if dlib else [*stock]
    ours, *theirs = race([setting.api.verify, *map(decoding, peers)], photos, rounds=8)
    yield beside("One photo through the Python API", ours, STOCK, theirs[0])
    yield beside("", ours, SMALL_STOCK, theirs[1], 2)
    yield beside(
        "The same through `facelatch verify`",
        _by_command(setting, photos, scratch),
        SMALL_STOCK,
        theirs[1],
        2,
    )
    if dlib:
        yield beside("One photo through the Python API", ours, "dlib", theirs[2], 8)


def _by_command(setting: Setting, photos: list[bytes], scratch: Path) -> float:
    """The CPU milliseconds that one more photo costs the command."""
    paths = [scratch / f"photo-{number}.jpg" for number in range(len(photos))]
    for path, photo in zip(paths, photos, strict=True):
        path.write_bytes(photo)

    def cost(rounds: int) -> float:
        command = command_line(setting.api.home.path, "verify", *paths * rounds)
        return min(cost_of(command).cpu_seconds for _ in range(3))

    return 1000 * (cost(1 + _ROUNDS_TIMED) - cost(1)) / (_ROUNDS_TIMED * len(paths))


def _ensemble(setting: Setting) -> Iterator[Row]:
    paths = (setting.recogniser.ensemble, Recogniser(setting.recogniser.bundle, "numpy").ensemble)
    ours, integers, wide, same = race(
        [*(path.describe_aligned for path in paths), GaborBank(2 * np.pi), GaborBank(SIGMA)],
        [frontal(face) for face in setting.faces],
    )
    yield beside("Aligned face to HEC template", ours, "a bank of the usual filters", wide, 40)
    yield beside("", ours, "a bank of our narrower ones", same)
    yield beside("The same by the NumPy integer path", integers, "the ONNX path", ours, 1 / 10)


def _large_rosters(setting: Setting) -> Iterator[Row]:
    recogniser = setting.recogniser
    probes = [recogniser.describe(face) for face in setting.faces]
    templates = [Template.from_bytes(look.template) for look in setting.spare_looks]
    rosters = (recogniser.roster(enumerate([templates] * size)) for size in (1_000, 10_000))
    small, large = race([roster.match for roster in rosters], probes)
    yield at_most("Matching 10,000 people", large, "ms", 2)
    yield beside("", large, "matching 1,000", small, 1 / 10)


def _quick_commands(setting: Setting) -> Iterator[Row]:
    for arguments in _QUICK_COMMANDS:
        command = command_line(setting.api.home.path, *arguments)
        seconds = median(cost_of(command).seconds for _ in range(5))
        yield at_most(f"`facelatch {arguments[0]}`", seconds, "s", 0.3)
