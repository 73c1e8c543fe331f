"""Matchers that need no training, for comparison: LGBP by histogram intersection, and LBPH."""

import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from facelatch.errors import FacelatchError
from facelatch.face.frontal import frontal
from facelatch.face.view import STANDARD_POINTS, STANDARD_SIDE
from facelatch.matching import fixed_point, lgbp
from facelatch.matching.matchers import LGBP_FILTERS
from facelatch.numeric.arrays import Array
from facelatch_tools.evaluation.faces import Faces, open_recogniser, view_of
from facelatch_tools.evaluation.protocol import Protocol
from facelatch_tools.evaluation.tally import Tally

INTERSECTION, LBPH = "lgbp by intersection", "OpenCV LBPH"

#: A probe's scores against some samples, all by number.
Comparison = Callable[[int, Array], Array]


def baselines(faces: Faces, lbph_python: Path | None) -> dict[str, Comparison]:
    recogniser = open_recogniser(faces.bundle)
    filters = fixed_point.load(recogniser.bundle, LGBP_FILTERS, lgbp.maps, "onnx")
    counts = np.zeros((len(faces.samples), lgbp.CELLS, lgbp.CELL_SIZE), np.uint8)
    crops = np.zeros((len(faces.samples), STANDARD_SIDE, STANDARD_SIDE), np.uint8)
    for number, sample in enumerate(faces.samples):
        if number not in faces.missed:
            view = view_of(recogniser, sample)
            counts[number] = lgbp.histograms(filters(frontal(view)))
            crop = view.aligned(STANDARD_POINTS, (STANDARD_SIDE, STANDARD_SIDE))
            crops[number] = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    found: dict[str, Comparison] = {
        INTERSECTION: lambda probe, others: lgbp.intersection(counts[probe], counts[others])
    }
    if lbph_python:
        distances = _lbph(crops, lbph_python)
        found[LBPH] = lambda probe, others: -distances[probe, others]
    return found


def tally_of(faces: Faces, protocol: Protocol, comparisons: dict[str, Comparison]) -> Tally:
    """A person's score is that of their best enrolled image."""
    tally = Tally(protocol, faces.people, list(comparisons))
    present = np.array([np.nan if n in faces.missed else 0 for n in range(len(faces.samples))])
    for block in protocol.blocks:
        enrolled = np.concatenate(block.references)
        best = partial(_best_of_each, [len(reference) for reference in block.references])
        scores = [
            [
                best(f(probe, enrolled) + present[enrolled] + present[probe])
                for f in comparisons.values()
            ]
            for probe in block.probes
        ]
        tally.add(block, np.array(scores, np.float32).swapaxes(1, 2))
    return tally


def _best_of_each(sizes: Sequence[int], scores: Array) -> Array:
    return np.fmax.reduceat(scores, np.cumsum(sizes) - sizes)


def _lbph(crops: Array, python: Path) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "faces.npy"), Path(folder, "distances.npy")
        np.save(source, crops)
        command = [python, "-I", Path(__file__).with_name("lbph_peer.py"), source, target]
        run = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if run.returncode:
            cause = run.stderr.strip().rpartition("\n")[2]
            raise FacelatchError(f"{python} needs opencv-contrib-python-headless: {cause}")
        return np.asarray(np.load(target))
