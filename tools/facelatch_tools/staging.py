"""For the demo and the benchmark: pictures as clips, and the real command to play them."""

import math
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2

from facelatch.errors import FacelatchError
from facelatch.numeric.arrays import Image
from facelatch_tools.simulation.actors import shifted
from facelatch_tools.simulation.stage import HEIGHT, RATE, WIDTH


def held_up(picture: Image, seconds: float) -> Iterator[Image]:
    """The frames of a picture that sways a little."""
    for index in range(round(seconds * RATE)):
        yield shifted(picture, 6 * math.sin(3 * index / RATE), 0)


def write_clip(path: Path, frames: Iterable[Image], codec: str = "MJPG") -> None:
    """`path` must end in .avi."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), RATE, (WIDTH, HEIGHT))
    for frame in frames:
        writer.write(frame)
    writer.release()


def command_line(home: Path, *arguments: str | Path) -> list[str]:
    return [sys.executable, "-m", "facelatch", "--home", str(home), *map(str, arguments)]


def play(home: Path, clip: Path, *options: str) -> list[str]:
    """The command that plays a clip to the simulated lock."""
    return command_line(home, "run", "--source", clip, "--lock", "simulated", "--json", *options)


def output_of(command: list[str], fine: tuple[int, ...] = (0,)) -> str:
    """Raises `FacelatchError` unless the exit code is one of `fine`."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in fine:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise FacelatchError(
            f"{' '.join(command[2:])} ended with code {result.returncode}: {cause}"
        )
    return result.stdout
