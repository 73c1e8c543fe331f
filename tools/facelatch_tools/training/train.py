"""The whole of training: read faces, fit the matchers, calibrate."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed

from facelatch.bundle import write_bundle
from facelatch.face.view import View
from facelatch.numeric.arrays import Array
from facelatch.system.parallel import in_parallel, progress
from facelatch_tools.assets import AssetUnavailable
from facelatch_tools.export import finder_parts, matcher_parts
from facelatch_tools.networks import embedding_parts
from facelatch_tools.training.calibrate import calibrate
from facelatch_tools.training.cells import fit_lgbp, fit_sift
from facelatch_tools.training.dataset import Sample, augmented, people_of, read_faces
from facelatch_tools.training.ensemble import fit_ensemble
from facelatch_tools.training.relight import Lamps
from facelatch_tools.training.scenes import Studio, describe_scenes
from facelatch_tools.training.split import Role
from facelatch_tools.training.trials import Described, cohort_stacks
from facelatch_tools.weights import Weights

Fit = Callable[[Iterable[View], Array], dict[str, Array]]

_FITS: dict[str, Fit] = {"lgbp": fit_lgbp, "sift": fit_sift, "ensemble": fit_ensemble}
# More at once would pass 4 GB.
_FITS_AT_ONCE = 2
_LEAST_COHORT = 300


def train(folders: Sequence[Path], seed: int, say: Callable[[str], None]) -> Weights:
    try:
        embedding = embedding_parts()
    except AssetUnavailable as error:
        embedding = {}
        say(f"These weights will serve the classic profile only. {error}")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "training.bundle"
        write_bundle(scratch, "classic", finder_parts())
        samples = read_faces(folders, scratch, seed, say)
        fitting, calibration = samples[Role.FITTING], samples[Role.CALIBRATION]
        lamps = Lamps(np.mean([sample.mesh for sample in fitting], axis=0), seed)

        say(f"Fitting the ensemble, LGBP and SIFT on {_counted(fitting)}")
        workers = Parallel(min(_FITS_AT_ONCE, cpu_count()), return_as="generator")
        fitted = workers(delayed(_fit)(fit, fitting, lamps, seed) for fit in _FITS.values())
        weights = Weights(dict(zip(_FITS, progress(fitted, "Fitting", len(_FITS)), strict=True)))

        say(f"Calibrating on {_counted(calibration)}")
        write_bundle(
            scratch, "door" if embedding else "classic", embedding | matcher_parts(weights)
        )
        studio = Studio(scratch, lamps, seed)
        weights.groups["cohort"] = cohort_stacks(_describe(_cohort(samples), studio))
        described = _describe(calibration, studio)
    stacks = weights.groups["cohort"]
    weights.calibrations = calibrate(described, people_of(calibration), stacks, seed)
    return weights


def _fit(fit: Fit, samples: Sequence[Sample], lamps: Lamps, seed: int) -> dict[str, Array]:
    return fit(*augmented(samples, lamps, seed))


def _cohort(samples: dict[Role, list[Sample]]) -> list[Sample]:
    """People with a single photo; where those are few, also one photo of each fitting person."""
    spare = list({sample.person: sample for sample in samples[Role.FITTING]}.values())
    return samples[Role.COHORT] + spare[: max(_LEAST_COHORT - len(samples[Role.COHORT]), 0)]


def _describe(samples: Sequence[Sample], studio: Studio) -> list[Described]:
    crops = list(enumerate(sample.crop for sample in samples))
    return list(in_parallel(describe_scenes, crops, studio, "Describing faces"))


def _counted(samples: Sequence[Sample]) -> str:
    return f"{len(samples):,} photos of {len(set(people_of(samples))):,} people"
