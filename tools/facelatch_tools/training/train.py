"""The whole of training: read faces, fit the matchers, calibrate. And calibrating anew."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed

from facelatch.bundle import write_bundle
from facelatch.face.view import View
from facelatch.numeric.arrays import Array
from facelatch.system.parallel import in_parallel, progress
from facelatch_tools.assets import AssetUnavailable
from facelatch_tools.export import chosen_embedding, embedding_facts, finder_parts, matcher_parts
from facelatch_tools.networks.packed import PackedEmbedding
from facelatch_tools.training import cohort, split
from facelatch_tools.training.calibrate import calibrate, raised_for_door
from facelatch_tools.training.cells import fit_lgbp, fit_sift
from facelatch_tools.training.dataset import Sample, augmented, people_of, read_faces
from facelatch_tools.training.ensemble import fit_ensemble
from facelatch_tools.training.relight import Lamps
from facelatch_tools.training.scenes import DAMAGED, PLAIN, SCENES, Photos, Studio, describe_scenes
from facelatch_tools.training.split import Role
from facelatch_tools.weights import Weights

Fit = Callable[[Iterable[View], Array], dict[str, Array]]
Say = Callable[[str], None]
Samples = dict[Role, list[Sample]]

_FITS: dict[str, Fit] = {"lgbp": fit_lgbp, "sift": fit_sift, "ensemble": fit_ensemble}
# More at once would pass 4 GB.
_FITS_AT_ONCE = 2
_LEAST_COHORT = 300


def train(folders: Sequence[Path], door_folders: Sequence[Path], seed: int, say: Say) -> Weights:
    embedding = None
    try:
        embedding = chosen_embedding(None)
    except AssetUnavailable as error:
        say(f"These weights will serve the classic profile only. {error}")
    samples = read_samples(folders, split.TRAINING, seed, say)
    if door_folders:
        samples[Role.DOOR] = read_samples(door_folders, split.HALF_AT_DOOR, seed, say)[Role.DOOR]
    fitting = samples[Role.FITTING]
    say(f"Fitting the ensemble, LGBP and SIFT on {_counted(fitting)}")
    workers = Parallel(min(_FITS_AT_ONCE, cpu_count()), return_as="generator")
    lamps = _lamps(fitting, seed)
    fitted = workers(delayed(_fit)(fit, fitting, lamps, seed) for fit in _FITS.values())
    weights = Weights(dict(zip(_FITS, progress(fitted, "Fitting", len(_FITS)), strict=True)))
    return calibrated(weights, embedding, samples, seed, say)


def recalibrate(
    weights: Weights, folders: Sequence[Path], description: Path | None, seed: int, say: Say
) -> Weights:
    """New thresholds and a new cohort for the same projections."""
    embedding = chosen_embedding(description) if description or weights.embedding else None
    if embedding and embedding.id != weights.embedding:
        say("These weights were not calibrated for this embedding, so all is set from your faces")
        samples = read_samples(folders, split.NEW_EMBEDDING, seed, say)
        return calibrated(weights, embedding, samples, seed, say)
    samples = read_samples(folders, split.ALL_AT_DOOR, seed, say)
    with _studio(weights, embedding, samples[Role.DOOR], seed) as studio:
        door = _describe(samples[Role.DOOR], studio, (PLAIN,))
    return _with_door_faces(_noting(weights, samples), door, embedding, say)


def calibrated(
    weights: Weights, embedding: PackedEmbedding | None, samples: Samples, seed: int, say: Say
) -> Weights:
    """The projections of `weights`, with all else set from `samples`."""
    say(f"Calibrating on {_counted(samples[Role.CALIBRATION])}")
    weights = _noting(weights, samples).having(whitening={})
    with _studio(weights, embedding, samples[Role.CALIBRATION], seed) as studio:
        strangers = _describe(_cohort(samples), studio, (*SCENES, *DAMAGED))
        photos = _describe(samples[Role.CALIBRATION], studio, SCENES)
        door = _describe(samples[Role.DOOR], studio, (PLAIN,))
    whitening = cohort.fit_whitening(strangers, door)
    for group in (strangers, photos, door):
        cohort.whiten(group, whitening)
    stacks = cohort.cohort_stacks(strangers)
    lengths = embedding.network.lengths if embedding else None
    weights = replace(
        weights.having(whitening=whitening, cohort=stacks),
        calibrations=calibrate(photos, door, stacks, lengths, seed),
        embedding=embedding.id if embedding else "",
    )
    return _with_door_faces(weights, door, embedding, say) if door.described else weights


def read_samples(folders: Sequence[Path], shares: split.Split, seed: int, say: Say) -> Samples:
    with tempfile.TemporaryDirectory() as folder:
        scratch = write_bundle(Path(folder) / "finder.bundle", "finder", finder_parts())
        return read_faces(folders, scratch.path, shares, seed, say)


def _with_door_faces(
    weights: Weights, door: Photos, embedding: PackedEmbedding | None, say: Say
) -> Weights:
    stacks, lengths = weights.groups["cohort"], embedding.network.lengths if embedding else None
    raised = raised_for_door(weights.calibrations, door, stacks, lengths, say)
    return replace(weights.having(cohort=cohort.with_door_faces(stacks, door)), calibrations=raised)


def _noting(weights: Weights, samples: Samples) -> Weights:
    """With the samples' fingerprints added to those that it has."""
    marks = {mark for group in samples.values() for one in group for mark in one.fingerprints}
    marks.update(weights.groups["fitted_on"].get("fingerprints", np.empty(0)).tolist())
    return weights.having(fitted_on={"fingerprints": np.array(sorted(marks), np.uint64)})


@contextmanager
def _studio(
    weights: Weights, embedding: PackedEmbedding | None, samples: Sequence[Sample], seed: int
) -> Iterator[Studio]:
    with tempfile.TemporaryDirectory() as folder:
        path, parts = Path(folder) / "matchers.bundle", matcher_parts(weights, embedding)
        write_bundle(path, "matchers", parts, embedding_facts(embedding))
        yield Studio(path, _lamps(samples, seed), seed)


def _lamps(samples: Sequence[Sample], seed: int) -> Lamps:
    return Lamps(np.mean([sample.mesh for sample in samples], axis=0), seed)


def _fit(fit: Fit, samples: Sequence[Sample], lamps: Lamps, seed: int) -> dict[str, Array]:
    return fit(*augmented(samples, lamps, seed))


def _cohort(samples: Samples) -> list[Sample]:
    """Where the cohort's own people are few, also one photo of each fitting person."""
    spare = list({sample.person: sample for sample in samples[Role.FITTING]}.values())
    return samples[Role.COHORT] + spare[: max(_LEAST_COHORT - len(samples[Role.COHORT]), 0)]


def _describe(samples: Sequence[Sample], studio: Studio, scenes: tuple[str, ...]) -> Photos:
    jobs = [(number, sample.crop, scenes) for number, sample in enumerate(samples)]
    described = in_parallel(describe_scenes, jobs, studio, "Describing faces")
    return Photos(list(described), people_of(samples))


def _counted(samples: Sequence[Sample]) -> str:
    return f"{len(samples):,} photos of {len(set(people_of(samples))):,} people"
