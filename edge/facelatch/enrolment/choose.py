"""Picks a few good, varied views of one person, and leaves out anyone else."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from facelatch.enrolment.examine import Examined, Usable
from facelatch.enrolment.results import EnrolmentRefusal, PhotoReport
from facelatch.matching.template import Template
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.store.faces import Look

#: How many views one enrolment keeps, and how many a person can have in all.
KEPT_AT_ONCE, MOST_LOOKS = 5, 15

# Comparing every pair grows quickly, and the best photos are enough to tell whose they are.
_COMPARED = 24
# Variety is not worth a view that is much worse than the best.
_WORST_SHARE = 0.4

Likeness = Callable[[int, int], float]


class Choice(NamedTuple):
    looks: list[Look]
    reports: list[PhotoReport]


def choose(
    recogniser: Recogniser, examined: Sequence[Examined], known: Sequence[Look] = ()
) -> Choice:
    """The views to add to their `known` ones. Raises `EnrolmentRefusal` if none shows them."""
    # A copy of a photo adds nothing, and must not outvote the others.
    distinct = {item.look.crop: item for item in reversed(examined) if isinstance(item, Usable)}
    usable = sorted(distinct.values(), key=lambda item: -item.quality)
    looks = [*(item.look for item in usable), *known]
    templates = [Template.from_bytes(look.template) for look in looks]
    new, old = range(len(usable)), range(len(usable), len(looks))

    def likeness_to(others: Sequence[int]) -> Likeness:
        # One view against many is hardly slower than against one.
        roster = recogniser.roster((other, [templates[other]]) for other in others)
        row = cache(lambda view: roster.fused(templates[view]))
        return lambda view, other: float(row(view)[others.index(other)])

    same = recogniser.calibration.same_person
    likeness = likeness_to([*new[:_COMPARED], *old])
    if known:
        theirs = [view for view in new if max(likeness(view, o) for o in old) >= same]
    else:
        theirs = main_person(len(usable), likeness, same)
    stored = {look.crop for look in known}
    good = [
        view
        for view in theirs
        if usable[view].quality >= _WORST_SHARE * usable[theirs[0]].quality
        and looks[view].crop not in stored
    ][:_COMPARED]
    if good and good[-1] >= _COMPARED:
        likeness = likeness_to([*good, *old])
    count = min(KEPT_AT_ONCE, MOST_LOOKS - len(known))
    kept = [usable[view] for view in varied(good, old, likeness, count)]
    accepted = {looks[view].crop for view in theirs}
    reports = [_report(item, accepted, kept) for item in examined]
    if not theirs:
        raise _refusal(reports, bool(usable), bool(known))
    return Choice([item.look for item in kept], reports)


def main_person(count: int, likeness: Likeness, same: float) -> list[int]:
    """Of views in order of quality, those of the person in most of them; none if that is a tie."""

    def belongs(view: int, group: list[int]) -> bool:
        # One link is not enough: a stranger may happen to resemble a single photo.
        others = group[:_COMPARED]
        return 2 * sum(likeness(view, other) >= same for other in others) >= len(others)

    best = range(min(count, _COMPARED))
    # Groups grow from the views that most others resemble.
    left = sorted(best, key=lambda v: -sum(likeness(v, o) >= same for o in best if o != v))
    groups: list[list[int]] = []
    while left:
        group = [left.pop(0)]
        while (view := next((v for v in left if belongs(v, group)), None)) is not None:
            left.remove(view)
            group.append(view)
        groups.append(group)
    groups.sort(key=len, reverse=True)
    if not groups or (len(groups) > 1 and len(groups[0]) == len(groups[1])):
        return []
    return sorted(groups[0]) + [v for v in range(_COMPARED, count) if belongs(v, groups[0])]


def varied(views: Sequence[int], had: Sequence[int], likeness: Likeness, count: int) -> list[int]:
    """The first view, then again and again the one least like any so far."""
    chosen, left = list(had), list(views)
    for _ in range(min(count, len(left))):
        view = min(left, key=lambda v: max((likeness(v, other) for other in chosen), default=0))
        left.remove(view)
        chosen.append(view)
    return chosen[len(had) :]


def _report(item: Examined, accepted: set[bytes], kept: list[Usable]) -> PhotoReport:
    if isinstance(item, PhotoReport):
        return item
    if item.look.crop not in accepted:
        return PhotoReport(item.name, Reason.OTHER_PERSON, Reason.OTHER_PERSON.text)
    if any(item is other for other in kept):
        return PhotoReport(item.name, None, "Kept", kept=True)
    return PhotoReport(item.name, None, "Good, but not needed")


def _refusal(reports: list[PhotoReport], any_usable: bool, adding: bool) -> EnrolmentRefusal:
    if any_usable:
        message = (
            "The face does not match the one that is stored; if it is them, replace that"
            if adding
            else "The photos seem to show different people; give more of one, or only the best"
        )
        return EnrolmentRefusal(Reason.OTHER_PERSON, message, reports)
    if len(reports) == 1 and (reason := reports[0].reason):
        return EnrolmentRefusal(reason, reports[0].message, reports)
    message = Reason.NO_USABLE_PHOTO.text if reports else "No photos were found"
    return EnrolmentRefusal(Reason.NO_USABLE_PHOTO, message, reports)
