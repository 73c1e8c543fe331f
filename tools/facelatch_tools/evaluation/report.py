"""The HTML report: one file with its charts and pictures inside it."""

import base64
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import cv2
import jinja2
import numpy as np

from facelatch.errors import Refusal
from facelatch.face.view import STANDARD_POINTS, STANDARD_SIDE
from facelatch.recogniser import Recogniser
from facelatch.system.files import write_atomically
from facelatch_tools.evaluation import ablation, charts, summary
from facelatch_tools.evaluation.faces import open_recogniser, view_of
from facelatch_tools.evaluation.run import Evaluation
from facelatch_tools.evaluation.tally import Trials

_WORST, _LISTED = 12, 500


class _Pair(NamedTuple):
    probe: int
    reference: int
    score: float


def write_report(path: Path, title: str, result: Evaluation) -> None:
    faces, tally, rates, _ = result
    recogniser = open_recogniser(faces.bundle)
    column = tally.columns.index(recogniser.bundle.profile)
    genuine = tally.genuine()
    weights, errors = ablation.global_weight_sweep(tally)
    pictures = {
        "roc": charts.roc(tally, rates),
        "det": charts.det(tally, rates),
        "histograms": charts.histograms(tally, list(rates)),
        "sweep": charts.sweep(weights, errors, recogniser.ensemble.global_weight),
    }
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    page = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        title=title,
        bundle=recogniser.bundle,
        headline=summary.headline(faces, tally),
        warnings=summary.warnings(faces),
        main=rates[recogniser.bundle.profile].equal_error,
        tables=result.tables(),
        contributions=ablation.contributions(recogniser.calibration, tally),
        charts={name: _address("svg+xml", svg) for name, svg in pictures.items()},
        genuine=_worst(genuine._replace(scores=genuine.scores[:, column]), lowest=True),
        impostors=_worst(tally.impostors(column)[0], lowest=False),
        samples=faces.samples,
        missed=list(faces.missed.items())[:_LISTED],
        duplicates=faces.duplicates[:_LISTED],
        picture=cache(lambda number: _picture(recogniser, result, number)),
    )
    # It shows faces, so only its owner may read it.
    write_atomically(path, page.encode(errors="replace"))


def _worst(trials: Trials, lowest: bool) -> list[_Pair]:
    """No image twice, so that one bad photo does not fill the page."""
    trials = trials.where(np.isfinite(trials.scores))
    worst = trials.where(np.argsort(trials.scores if lowest else -trials.scores)[:5000])
    pairs: list[_Pair] = []
    shown: set[int] = set()
    for pair in map(_Pair._make, zip(*(field.tolist() for field in worst), strict=True)):
        if shown.isdisjoint(pair[:2]):
            shown.update(pair[:2])
            pairs.append(pair)
    return pairs[:_WORST]


def _picture(recogniser: Recogniser, result: Evaluation, number: int) -> str:
    try:
        view = view_of(recogniser, result.faces.samples[number])
    except Refusal:  # The first of a person's enrolled images may be one without a face.
        return ""
    face = view.aligned(STANDARD_POINTS, (STANDARD_SIDE, STANDARD_SIDE))
    return _address("jpeg", cv2.imencode(".jpg", face)[1].tobytes())


def _address(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
