"""Tries each compiled library in a process of its own: a wheel can crash on a Pi's processor.

The installer runs this module, with the installed bundle's path, before it switches release.
"""

import sys
from collections.abc import Callable
from importlib.metadata import packages_distributions, version

from facelatch.bundle import Bundle
from facelatch.doctor.finding import Finding, fault, ok
from facelatch.doctor.service import REINSTALL
from facelatch.doctor.trial import TrialFailed, in_subprocess
from facelatch.errors import FacelatchError


def try_opencv() -> str:
    import cv2
    import numpy as np

    square = np.ones((8, 8), np.float32)
    cv2.resize(square @ square, (4, 4))
    return f"OpenCV {cv2.__version__} on NumPy {np.__version__}"


def try_onnxruntime() -> str:
    import onnxruntime

    return f"onnxruntime {onnxruntime.__version__}"


def try_litert() -> str:
    from facelatch.numeric.runtime import interpreter_class

    package = packages_distributions()[interpreter_class().__module__.partition(".")[0]][0]
    return f"{package} {version(package)}"


def run_models(path: str, variant: str) -> str:
    """A library can import cleanly, and crash only on a model's first instruction."""
    import numpy as np

    from facelatch.face.view import STANDARD_POINTS, View
    from facelatch.recogniser import Recogniser

    recogniser = Recogniser(Bundle(path), variant=variant or None)
    noise = np.random.default_rng(0).integers(0, 256, (112, 112, 3), dtype=np.uint8)
    recogniser.finder.detect(noise)
    template = recogniser.describe(View(noise, STANDARD_POINTS))
    if not recogniser.likeness(template, template) >= recogniser.calibration.same_person:
        raise ArithmeticError("a picture does not match itself")
    return "its models run"


def check_library(name: str, trial: Callable[[], str]) -> Finding:
    try:
        return ok(in_subprocess(trial))
    except FacelatchError as error:
        return fault(
            f"{name} does not run, so only cards and PINs work: {error}",
            f"{REINSTALL}; if that began with an upgrade, add --rollback",
        )


def check_libraries() -> list[Finding]:
    trials = {"OpenCV": try_opencv, "onnxruntime": try_onnxruntime, "LiteRT": try_litert}
    return [check_library(name, trial) for name, trial in trials.items()]


def faults_of_release(bundles: list[str]) -> list[str]:
    faults = [finding.detail for finding in check_libraries() if finding.status != "ok"]
    for path in bundles:
        try:
            in_subprocess(run_models, path, "")
        except TrialFailed as error:
            faults.append(f"The models do not run: {error}")
        except FacelatchError:
            continue  # A damaged bundle is not the release's fault, and must not block a repair.
    return faults


if __name__ == "__main__":
    # By its real name, so that the trials' processes can find these functions.
    from facelatch.doctor import libraries

    sys.exit("\n".join(libraries.faults_of_release(sys.argv[1:])) or 0)
