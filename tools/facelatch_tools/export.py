"""Puts trained weights and pretrained networks together into one bundle."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from facelatch.bundle import Bundle, write_bundle
from facelatch.errors import FacelatchError
from facelatch.face import finder
from facelatch.face.frontal import HEIGHT, WIDTH
from facelatch.matching import cohort, ensemble, lgbp, matchers, projection
from facelatch.matching.embedding import WHITENING
from facelatch.matching.fixed_point import Computation, Constants
from facelatch_tools import assets, fingerprints
from facelatch_tools.graph.onnx_ops import to_onnx
from facelatch_tools.networks import fasnet, sface
from facelatch_tools.networks.licences import licence_text
from facelatch_tools.networks.packed import PackedEmbedding, read_embedding
from facelatch_tools.profiles import FUSIONS, PROFILES
from facelatch_tools.weights import Weights, pack_arrays

LICENCES = "LICENCES.txt"

_FINDER_FILES = {
    finder.NEAR_DETECTOR: "face_detection_short_range.tflite",
    finder.FAR_DETECTOR: "face_detection_full_range_sparse.tflite",
    finder.LANDMARKS: "face_landmark.tflite",
}


def export(
    out: Path,
    profile: str = "door",
    weights: Path | None = None,
    warn: Callable[[str], None] = lambda _: None,
    embedding: Path | None = None,
) -> Bundle:
    """Raises `AssetUnavailable` rather than write anything less than `profile`.

    `embedding` is the description of a network to use in place of SFace.
    """
    trained = Weights.load(weights)
    if profile not in trained.calibrations:
        raise FacelatchError(
            f"{weights} has no calibration for the {profile} profile; train it again with the "
            "embedding in reach, or export with --profile classic"
        )
    embeds = "embedding" in FUSIONS[profile].sources
    if embedding and not embeds:
        raise FacelatchError(f"The {profile} profile uses no embedding; leave out --embedding")
    parts = finder_parts()
    needed = [assets.SFACE] if embeds and not embedding else []
    if PROFILES[profile].face_alone:
        needed += [assets.FASNET_NEAR, assets.FASNET_WIDE]
    assets.require(needed, otherwise="Without them, export --profile classic works")
    notices = []
    packed = _calibrated_embedding(trained, embedding) if embeds else None
    try:
        parts |= fasnet.liveness_parts()
        notices.append(fasnet.NOTICE)
    except assets.AssetUnavailable as error:
        if needed:
            raise
        warn(f"This bundle has no passive liveness check. {error}")
    parts |= matcher_parts(trained, packed) | {
        cohort.PART: pack_arrays(trained.groups["cohort"]),
        fingerprints.PART: pack_arrays(trained.groups["fitted_on"]),
        LICENCES: licence_text([packed.notice, *notices] if packed else notices).encode(),
    }
    facts = embedding_facts(packed) | {"calibration": asdict(trained.calibrations[profile])}
    return write_bundle(out, profile, parts, facts)


def finder_parts() -> dict[str, bytes]:
    assets.require(_FINDER_FILES.values())
    return {part: assets.fetch(name) for part, name in _FINDER_FILES.items()}


def matcher_parts(weights: Weights, embedding: PackedEmbedding | None) -> dict[str, bytes]:
    constants = projection.design() | weights.groups["ensemble"]
    parts = {
        **_both_forms(ensemble.PART, projection.template, constants),
        **_both_forms(matchers.LGBP_FILTERS, lgbp.maps, lgbp.design()),
        matchers.LGBP_WEIGHTS: pack_arrays(weights.groups["lgbp"]),
        matchers.SIFT_WEIGHTS: pack_arrays(weights.groups["sift"]),
    }
    if embedding:
        parts |= embedding.parts | {WHITENING: pack_arrays(weights.groups["whitening"])}
    return parts


def embedding_facts(embedding: PackedEmbedding | None) -> dict[str, Any]:
    return {"embedding": asdict(embedding.network)} if embedding else {}


def chosen_embedding(description: Path | None) -> PackedEmbedding:
    return read_embedding(description) if description else sface.packed()


def _calibrated_embedding(weights: Weights, description: Path | None) -> PackedEmbedding:
    packed = chosen_embedding(description)
    if packed.id == weights.embedding:
        return packed
    fix = (
        f"run facelatch-tools calibrate FACES --embedding {description} --out WEIGHTS, and export "
        "with those --weights"
        if description
        else "name it with --embedding"
    )
    raise FacelatchError(f"The weights' thresholds were set for another embedding; {fix}")


def _both_forms(name: str, computation: Computation, constants: Constants) -> dict[str, bytes]:
    """Writing the graph also proves that no face can overflow either form."""
    graph = to_onnx(computation, constants, (HEIGHT, WIDTH))
    return {f"{name}.onnx": graph, f"{name}.npz": pack_arrays(constants)}
