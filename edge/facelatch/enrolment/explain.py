"""Why a face did or did not match one person: each matcher's evidence, in words and drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from facelatch.face.frontal import HEIGHT, WIDTH, frontal
from facelatch.face.view import View
from facelatch.matching import sift
from facelatch.matching.roster import Match
from facelatch.matching.template import Template
from facelatch.numeric.arrays import Array, Image
from facelatch.recogniser import Recogniser

_ZOOM, _GAP, _CAPTION = 4, 12, 34
_LINES_A_REGION = 5
_INK, _PAPER = (40, 40, 40), (255, 255, 255)
# Orange for unlike and blue for alike, which the colour-blind can tell apart too.
_UNLIKE, _ALIKE = np.array([0, 110, 230]), np.array([230, 140, 0])
_ALIKE_PATCH, _ALIKE_KEYPOINT = 0.5, 0.85


class MatcherScore(NamedTuple):
    matcher: str
    #: None if the matcher could not see enough of the face.
    score: float | None
    #: The masses for the same person, for another, and for either. None if it is not fused.
    masses: tuple[float, ...] | None


@dataclass(frozen=True)
class Explanation:
    #: What the verdict rests on.
    score: float
    threshold: float
    evidence: list[MatcherScore]
    conflict: float
    #: The face, and the person's enrolled view that is most like it.
    views: tuple[View, View]
    templates: tuple[Template, Template]
    #: The cosine of each Gabor patch, laid out as on the face.
    patches: Array

    @property
    def missing_regions(self) -> list[str]:
        seen = sift.seen_regions(self.templates[0])
        return [name for name, shown in zip(sift.REGIONS, seen, strict=True) if not shown]

    def lines(self) -> list[str]:
        side = "reaches" if self.score >= self.threshold else "is below"
        lines = [f"Score {self.score:.3f} {side} the threshold of {self.threshold:.3f}"]
        lines += [f"{'matcher':<12}{'score':>8}{'same':>8}{'other':>8}{'unsure':>8}"]
        for matcher, score, masses in self.evidence:
            shares = "".join(f"{mass:8.3f}" for mass in masses or ())
            lines.append(f"{matcher:<12}{'none' if score is None else f'{score:.3f}':>8}{shares}")
        lines.append(f"Conflict between the matchers: {self.conflict:.3f}")
        if self.missing_regions:
            lines.append(f"Covered or out of the picture: {', '.join(self.missing_regions)}")
        return lines

    def as_json(self) -> dict[str, Any]:
        names = ("genuine", "impostor", "either")
        return {
            "score": self.score,
            "threshold": self.threshold,
            "matchers": {
                matcher: {"score": score, **dict(zip(names, masses or (), strict=False))}
                for matcher, score, masses in self.evidence
            },
            "conflict": self.conflict,
            "missing_regions": self.missing_regions,
            "patches": self.patches.astype(float).round(3).tolist(),
        }

    def picture(self) -> bytes:
        """A PNG: the patch scores on the face, then its SIFT matches with the enrolled view."""
        width, height = _ZOOM * WIDTH + _GAP, _ZOOM * HEIGHT
        canvas = np.full((height + 2 * _CAPTION, 3 * width + _GAP, 3), _PAPER, np.uint8)
        probe, enrolled = (
            cv2.cvtColor(frontal(view, _ZOOM), cv2.COLOR_GRAY2BGR) for view in self.views
        )
        panels = {
            "Gabor patch scores": self._patches_on(probe),
            "SIFT: this photo": probe,
            "SIFT: enrolled": enrolled,
        }
        for number, (caption, panel) in enumerate(panels.items()):
            left = _GAP + number * width
            canvas[_CAPTION:-_CAPTION, left : left + panel.shape[1]] = panel
            _write(canvas, caption, (left, _CAPTION - 10), _INK)
        self._draw_matches(canvas, np.array([[_GAP + n * width, _CAPTION] for n in (1, 2)]))
        key = "Blue is alike, orange unlike. Lines join each region's closest keypoints."
        _write(canvas, key, (_GAP, canvas.shape[0] - 12), _INK)
        return cv2.imencode(".png", canvas)[1].tobytes()

    def _patches_on(self, face: Image) -> Image:
        tinted, side = face.copy(), face.shape[0] // len(self.patches)
        for (row, column), score in np.ndenumerate(self.patches):
            patch = tinted[row * side :, column * side :][: side - 1, : side - 1]
            patch[:] = 0.5 * patch + 0.5 * np.array(_colour(score / _ALIKE_PATCH))
            _write(patch, f"{score:z.2f}", (12, side // 2 + 5), _PAPER)
        return tinted

    def _draw_matches(self, canvas: Image, origins: Array) -> None:
        places = sift.PLACES.reshape(-1, 2) * _ZOOM / sift.ZOOM
        ours, theirs = (np.rint(places + origin).astype(int).tolist() for origin in origins)
        nearest, cosines = sift.nearest_keypoints(*self.templates)
        shared = sift.seen_regions(self.templates[0]) & sift.seen_regions(self.templates[1])
        for region in np.arange(sift.KEYPOINTS).reshape(len(shared), -1)[shared]:
            for keypoint in region[np.argsort(cosines[region])[-_LINES_A_REGION:]]:
                ends = ours[nearest[keypoint]], theirs[keypoint]
                colour = _colour(2 * cosines[keypoint] / _ALIKE_KEYPOINT - 1)
                cv2.line(canvas, *ends, colour, 1, cv2.LINE_AA)
                for end in ends:
                    cv2.circle(canvas, end, 3, colour, cv2.FILLED, cv2.LINE_AA)


def explain(
    recogniser: Recogniser,
    match: Match,
    view: View,
    views: Sequence[View],
    templates: Sequence[Template],
) -> Explanation:
    """Compares `view` with one person's enrolled `views`, whose `templates` the door holds."""
    probe = recogniser.describe(view, every_matcher=True)
    # The door's templates leave out the matchers that its profile does not use.
    whole = [
        stored if stored.keys() >= probe.keys() else recogniser.describe(enrolled, True)
        for enrolled, stored in zip(views, templates, strict=True)
    ]
    roster = recogniser.roster([(0, whole)])
    masses, conflict = roster.evidence(probe, 0)
    evidence = [
        MatcherScore(
            matcher,
            None if math.isnan(scores[0]) else float(scores[0]),
            tuple(share.item() for share in masses[matcher]) if matcher in masses else None,
        )
        for matcher, scores in roster.scores(probe).items()
    ]
    nearest = int(np.argmax([recogniser.likeness(probe, template) for template in whole]))
    pair = probe, whole[nearest]
    patches = recogniser.ensemble.patch_scores(*(template["ensemble"] for template in pair))
    return Explanation(
        match.score,
        match.threshold,
        evidence,
        float(conflict),
        (view, views[nearest]),
        pair,
        patches,
    )


def _colour(alike: float) -> list[float]:
    return list(map(float, _UNLIKE + np.clip(alike, 0, 1) * (_ALIKE - _UNLIKE)))


def _write(canvas: Image, text: str, place: tuple[int, int], colour: Sequence[float]) -> None:
    cv2.putText(canvas, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
