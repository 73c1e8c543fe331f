"""Runs the chosen sections of the benchmark."""

import os
import platform
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from facelatch.api import Facelatch
from facelatch.bundle import Bundle
from facelatch.errors import FacelatchError
from facelatch_tools.assets import orl_faces
from facelatch_tools.bench import door, jobs, pages, site, steps
from facelatch_tools.bench.setting import Setting
from facelatch_tools.export import export


def run(
    sections: Sequence[str],
    bundle: Path | None,
    visitors: Sequence[Path],
    crowd: Path | None,
    training: Sequence[Path],
) -> Iterator[tuple[str, str]]:
    """Each section's name and Markdown, as it is finished."""
    cv2.setNumThreads(1)
    if crowd and not jobs.count_photos(crowd):
        raise FacelatchError(f"{crowd} has no photos; give it one subfolder per person")
    with tempfile.TemporaryDirectory(prefix="facelatch-") as name, threadpool_limits(1):
        scratch = Path(name)
        models = Bundle(bundle) if bundle else export(scratch / "door.bundle")
        if "embedding" not in models.facts:
            raise FacelatchError(f"{bundle} is a classic bundle; the benchmark needs a door bundle")
        with Facelatch(scratch / "home", create=True) as api:
            setting = cache(lambda: Setting(api, models.path, visitors or [orl_faces()]))
            reports: dict[str, Callable[[], str]] = {
                "door": lambda: door.report(setting(), scratch),
                "steps": lambda: steps.report(setting()),
                "jobs": lambda: jobs.report(setting(), scratch, crowd or orl_faces()),
                "pages": lambda: pages.report(models.path),
                "site": lambda: site.report(scratch, models.path, setting().spare_looks),
                "training": lambda: jobs.training_report(scratch, training),
            }
            for section in sections:
                load = os.getloadavg()[0]
                yield section, f"{reports[section]()}\n\n{_machine(load)}"


def _machine(load: float) -> str:
    # A Pi names its board under "Model", and a PC its processor under "model name".
    names = re.findall(r"(?m)^(?:Model|model name)\s*: (.+)", _cpu_info()) or [platform.processor()]
    return (
        f"*{names[-1]}, {platform.machine()}, {os.cpu_count()} cores, load {load:.1f} before; "
        f"Python {platform.python_version()}, OpenCV {cv2.__version__}, "
        f"ONNX Runtime {version('onnxruntime')}.*"
    )


def _cpu_info() -> str:
    path = Path("/proc/cpuinfo")
    return path.read_text() if path.exists() else ""
