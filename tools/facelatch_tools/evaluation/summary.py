"""An evaluation's results as tables and warnings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from facelatch.bundle import Bundle
from facelatch.matching.fixed_point import read_arrays
from facelatch.reasons import Reason
from facelatch_tools import fingerprints
from facelatch_tools.evaluation.faces import Faces
from facelatch_tools.evaluation.open_set import OpenSet
from facelatch_tools.evaluation.rates import Operating, Rates
from facelatch_tools.evaluation.table import Table
from facelatch_tools.evaluation.tally import SAMPLE, TAIL, Tally

_NAMED = 5


def headline(faces: Faces, tally: Tally) -> str:
    return (
        f"{len(faces.samples):,} images of {faces.people.max() + 1:,} people; "
        f"{tally.protocol.text}: {len(tally.genuine().scores):,} genuine and "
        f"{tally.impostor_trials:,} impostor trials."
    )


def _people_in_training(faces: Faces) -> list[str]:
    """Known by a photo's very bytes or by a full name, so some may go unnoticed."""
    bundle = Bundle(faces.bundle)
    if fingerprints.PART not in bundle:
        return []
    marks = set(
        read_arrays(bundle.read(fingerprints.PART)).get("fingerprints", np.empty(0)).tolist()
    )
    seen = (
        sample.person
        for number, sample in enumerate(faces.samples)
        if fingerprints.of_name(sample.person) in marks
        or (number not in faces.missed and fingerprints.of_photo(sample.path) in marks)
    )
    return list(dict.fromkeys(seen))


def warnings(faces: Faces) -> list[str]:
    found, samples = [], faces.samples
    if seen := _people_in_training(faces):
        found.append(
            f"{len(seen):,} of these people were used to train or calibrate the bundle, which "
            f"makes the results look better than they are: {_some(seen)}"
        )
    for reason, count in Counter(faces.missed.values()).items():
        names = (samples[number].name for number, why in faces.missed.items() if why is reason)
        found.append(f"{reason.text} in {_images(count)}, counted as rejected: {_some(names)}")
    for same, harm in (
        (True, "of the same person, which makes the results look better than they are"),
        (False, "filed under another person, so a label is wrong"),
    ):
        pairs = [
            f"{samples[later].name} = {samples[first].name}"
            for later, first in faces.duplicates
            if (samples[later].person == samples[first].person) == same
        ]
        if pairs:
            found.append(f"Duplicates or near copies, {_images(len(pairs))} {harm}: {_some(pairs)}")
    if any(sample.points is not None for sample in samples) and (
        unmarked := [sample.name for sample in samples if sample.points is None]
    ):
        count = len(unmarked)
        found.append(f"No landmarks for {_images(count)}, so the detector ran: {_some(unmarked)}")
    return found


def rate_tables(tally: Tally, rates: Mapping[str, Rates]) -> list[Table]:
    note = "Rates are in per cent, with 95% intervals resampled by person."
    if tally.impostor_trials > SAMPLE:
        note += (
            f" Counts of false accepts above {TAIL:,} are estimated from a sample of the trials."
        )
    header = ["Matcher", "EER", "Rejected", "Falsely accepted"]
    rows = [[name, *_errors(own.equal_error)] for name, own in rates.items()]
    for row, own in zip(rows, rates.values(), strict=True):
        row += [str(own.rank_one), own.rank_one.counted] if own.rank_one else []
    header += ["Rank 1", "Ranked first"][: len(rows[0]) - len(header)]
    fars = sorted({far for own in rates.values() for far in own.at_far}, reverse=True)
    fixed = Table(
        "Rejections at fixed false-accept rates",
        ["Matcher", *(cell for far in fars for cell in (f"At 1 in {1 / far:,.0f}", "Counts"))],
        [
            [name, *(cell for far in fars for cell in _brief(own.at_far.get(far)))]
            for name, own in rates.items()
        ],
        "Counts are the genuine trials rejected / the impostor trials accepted. "
        "A rate is left out unless the impostor trials are enough to expect three errors at it.",
    )
    if not fars:
        note += " There are too few impostor trials to state any false-accept rate; add people."
    return [Table("Equal error rates", header, rows, note), *([fixed] if fars else [])]


def decision_table(result: OpenSet) -> Table:
    outcomes = {
        "Strangers accepted": result.wrongly_accepted(members=False),
        "Members misnamed": result.wrongly_accepted(members=True),
        "Members refused": result.refused(),
    }
    return Table(
        "The door's decisions, with half of the people enrolled and then the other half",
        ["Outcome", "Photos", "Per cent"],
        [[name, rate.counted, str(rate)] for name, rate in outcomes.items()],
        f"Why members were refused: {reason_counts(result.reasons())}.",
    )


def reason_counts(reasons: Counter[Reason]) -> str:
    return ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common()) or "none"


def as_records(
    tally: Tally, rates: Mapping[str, Rates], decisions: OpenSet | None
) -> Iterable[dict[str, Any]]:
    """The same figures for scripts, as shares of 1."""

    def point(operating: Operating) -> dict[str, Any]:
        return operating.rejections._asdict() | {"false_accepts": operating.false_accepts}

    for name, own in rates.items():
        yield {
            "matcher": name,
            "impostor_trials": tally.impostor_trials,
            "eer": point(own.equal_error),
            "frr_at_far": {str(far): point(at) for far, at in own.at_far.items()},
            "rank_1": own.rank_one and own.rank_one._asdict(),
        }
    if decisions:
        yield {
            "strangers_accepted": decisions.wrongly_accepted(members=False)._asdict(),
            "members_misnamed": decisions.wrongly_accepted(members=True)._asdict(),
            "members_refused": decisions.refused()._asdict(),
            "reasons": decisions.reasons(),
        }


def _errors(point: Operating) -> list[str]:
    return [str(point.rejections), point.rejections.counted, f"{point.false_accepts:,}"]


def _brief(point: Operating | None) -> list[str]:
    if point is None:
        return ["too few trials", ""]
    return [str(point.rejections), f"{point.rejections.cases:,} / {point.false_accepts:,}"]


def _images(count: int) -> str:
    return f"{count:,} image{'s' * (count != 1)}"


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    more = f" and {len(listed) - _NAMED:,} more" if len(listed) > _NAMED else ""
    return ", ".join(listed[:_NAMED]) + more
