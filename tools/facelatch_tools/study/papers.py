"""The papers' matchers: their error rates, our aims for them, and the papers' claims."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from facelatch.matching import sift
from facelatch_tools.evaluation import metrics, protocol
from facelatch_tools.evaluation.dataset import Sample, by_person
from facelatch_tools.evaluation.faces import described, open_recogniser, view_of
from facelatch_tools.evaluation.rates import Rates, equal_error_of, percent, rates_of
from facelatch_tools.evaluation.scoring import COLUMNS, score
from facelatch_tools.evaluation.table import Table
from facelatch_tools.study import baselines, sets
from facelatch_tools.study.sets import Study

#: Equal error rates in per cent.
AIMS = (
    ("classic", sets.ORL_FIVE, 1.0),
    ("classic", sets.NUAA, 5.0),
    ("classic", sets.YALE, 2.5),
    ("door", sets.YALE, 0.5),
)
#: Kisku et al.'s figures on ORL: table 2, and 100 less the accuracy in section 5.3.
KISKU = {"sift_local": 2.61, "sift_global": 4.17, "sift_ds": 1.07}
CLAIMS = (("lec", "gc"), ("hec", "lec"), ("sift_local", "sift_global"), ("sift_ds", "sift_local"))
#: The region of `sift.REGIONS`, and half the cover's width and height in eye distances.
COVERS = {"One eye": (0, 0.45, 0.35), "The mouth": (3, 0.7, 0.35)}


def error_rates(study: Study, lbph_python: Path | None) -> Table:
    rows = {
        matcher: [percent(equal_error_of(study.tally(name), matcher)) for name in sets.PROTOCOLS]
        for matcher in COLUMNS
    }
    comparisons = {
        name: baselines.baselines(study.faces(name), lbph_python)
        for name in dict.fromkeys(sets.PROTOCOLS.values())
    }
    for name, faces in sets.PROTOCOLS.items():
        chosen = study.tally(name).protocol
        tally = baselines.tally_of(study.faces(faces), chosen, comparisons[faces])
        for matcher in tally.columns:
            rows.setdefault(matcher, []).append(percent(equal_error_of(tally, matcher)))
    tallies = [study.tally(name) for name in sets.PROTOCOLS]
    rows["Genuine trials"] = [f"{len(tally.genuine().scores):,}" for tally in tallies]
    rows["Impostor trials"] = [f"{tally.impostor_trials:,}" for tally in tallies]
    lines = [[matcher, *cells] for matcher, cells in rows.items()]
    return Table("Equal error rate, %", ["Matcher", *sets.PROTOCOLS], lines)


def aims(study: Study) -> Table:
    rows = []
    for matcher, name, aim in AIMS:
        rate = study.rates(name, matcher).equal_error.rejections
        met = round(100 * rate.value, 6) <= aim
        rows.append([matcher, name, f"{aim:g}", str(rate), "met" if met else "**missed**"])
    return Table("Our aims: equal error rate, %", ["Matcher", "Protocol", "Aim", "Ours", ""], rows)


def beside_kisku(study: Study) -> Table:
    rows = [
        [matcher, f"{theirs}", str(study.rates(sets.ORL_FIVE, matcher).equal_error.rejections)]
        for matcher, theirs in KISKU.items()
    ]
    header = ["Matcher", "Kisku et al.", "Ours, all pairs of each person's first five"]
    return Table("Single ORL images compared: error rate, %", header, rows)


def claims(study: Study) -> Table:
    rows = [
        [name, *(verdict(study.rates(name, a), study.rates(name, b)) for a, b in CLAIMS)]
        for name in sets.PROTOCOLS
    ]
    header = ["Protocol", *(f"{better} beats {worse}" for better, worse in CLAIMS)]
    return Table("Points of equal error rate gained", header, rows)


def verdict(claimed_better: Rates, other: Rates) -> str:
    """The gain, with an interval from the same resamplings of people for both."""
    gain = other.equal_error.rejections.value - claimed_better.equal_error.rejections.value
    low, high = metrics.interval(other.resampled - claimed_better.resampled)
    word = "yes" if low > 0 else "**no**" if high < 0 else "unclear"
    return f"{word}: {100 * gain:z.2f} ({100 * low:z.2f} to {100 * high:z.2f})"


def covered(study: Study) -> Table:
    tallies = {"Nothing": study.tally(sets.ORL_ENROLLED)}
    for name, cover in COVERS.items():
        with tempfile.TemporaryDirectory() as folder:
            samples = _with_covered_probes(study, Path(folder), *cover)
            with described(samples, study.bundle) as faces:
                tallies[name] = score(faces, protocol.enrolled(samples, 5))
    shown = ("sift_local", "sift_global", "sift_ds", "classic", "door")
    rows = [
        [
            name,
            *(percent(equal_error_of(tally, matcher)) for matcher in shown),
            verdict(rates_of(tally, "sift_local"), rates_of(tally, "sift_global")),
        ]
        for name, tally in tallies.items()
    ]
    title = "ORL, 5 enrolled, with a grey patch on every probe: equal error rate, %"
    return Table(title, ["Covered", *shown, "Local beats global"], rows)


def _with_covered_probes(study: Study, folder: Path, region: int, *reach: float) -> list[Sample]:
    """The landmarks are those of the bare face, so that only the matchers are tested."""
    faces, recogniser = study.faces("orl"), open_recogniser(study.bundle)
    samples = list(faces.samples)
    for number in (n for own in by_person(samples).values() for n in own[5:]):
        if number not in faces.missed:
            view = view_of(recogniser, samples[number])
            centre = sift.region_centres(view.points)[region]
            corners = np.rint(centre + view.eye_distance * np.outer([-1, 1], reach)).astype(int)
            first, last = corners.tolist()
            image = cv2.rectangle(view.image.copy(), first, last, (128,) * 3, cv2.FILLED)
            path = folder / f"{number}.png"
            path.write_bytes(cv2.imencode(".png", image)[1].tobytes())
            samples[number] = samples[number]._replace(path=path, points=view.points)
    return samples
