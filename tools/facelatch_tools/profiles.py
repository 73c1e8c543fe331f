"""The fusions that training weighs, and those of them that a bundle can decide by."""

from typing import NamedTuple


class Fusion(NamedTuple):
    #: The least and the most that each source may be believed. Calibration faces cannot show every
    #: condition, so none is dropped or believed outright.
    sources: dict[str, tuple[float, float]]
    #: The false-accept rate at which its sources are weighed.
    weighed_at: float


class Profile(NamedTuple):
    #: One stranger's view in ten to this power passes for the same person's.
    same_person_decades: float
    #: Whether a face may open a real lock without a card or PIN. It then needs the passive check.
    face_alone: bool
    #: Said after the stranger's chance.
    caveat: str


_ANY = (0.1, 0.9)
FUSIONS = {
    "sift_ds": Fusion({"sift_local": _ANY, "sift_global": _ANY}, 1e-2),
    # LGBP adds little on photos, but holds up on a soft webcam, where SIFT does not.
    "classic": Fusion({"hec": _ANY, "lgbp": (0.35, 0.9), "sift_local": _ANY}, 1e-3),
    # HEC helps under hard light, but it also rewards strangers for sharing one camera and pose.
    "door": Fusion({"embedding": (0.88, 0.9), "hec": (0.1, 0.35)}, 1e-4),
}
PROFILES = {
    "door": Profile(3.2, face_alone=True, caveat="Close relatives have a better chance."),
    "classic": Profile(
        2.5,
        face_alone=False,
        caveat="Do not rely on it: in studio light the classic profile takes strangers for "
        "members.",
    ),
}
