"""The door profile with its one calibration: its decisions, its fusion and its strangers."""

from collections.abc import Container, Mapping, Sequence

import numpy as np

from facelatch.lists.spreadsheet import read_table
from facelatch_tools.evaluation import ablation, metrics
from facelatch_tools.evaluation.dataset import by_person
from facelatch_tools.evaluation.faces import Faces, open_recogniser
from facelatch_tools.evaluation.open_set import OpenSet, decide, enrol, open_set
from facelatch_tools.evaluation.rates import percent
from facelatch_tools.evaluation.summary import reason_counts
from facelatch_tools.evaluation.table import Table
from facelatch_tools.study import sets
from facelatch_tools.study.papers import verdict
from facelatch_tools.study.sets import Study

#: How many photos each set's people are enrolled from.
PHOTOS = {"orl": 3, "nuaa": 3, "london": 1, "muct": 1, "yale_b": 3}
ROSTERS = (10, 90, 200)
LAMP_LIMIT = 70

_HEADER = [
    "Highest stranger",
    "Strangers accepted",
    "Members misnamed",
    "Members refused",
    "Refused, %",
    "Why",
]
_LISTED_PAIRS = 10


def decisions(study: Study) -> Table:
    results = {name: open_set(study.faces(name), count) for name, count in PHOTOS.items()}
    angles = np.array([sets.lamp_angle(sample) for sample in study.faces("yale_b").samples])
    near = set(np.flatnonzero(angles <= LAMP_LIMIT).tolist())
    other_days = sets.on_other_days(study.faces("nuaa").samples)
    parts = {
        "ORL": results["orl"],
        "NUAA": results["nuaa"],
        "NUAA, other days alone": _part(results["nuaa"], other_days),
        "London, 1 enrolled": results["london"],
        "MUCT, 1 enrolled": results["muct"],
        f"Yale B, lamp within {LAMP_LIMIT}°": _part(results["yale_b"], near),
        "Yale B, the rest": _part(results["yale_b"], set(range(len(angles))) - near),
    }
    rows = [[name, *_outcomes(result)] for name, result in parts.items()]
    return Table("The door's decisions on single photos", ["Set", *_HEADER], rows)


def groups(study: Study) -> Table:
    """Every photo against every stranger of its own group, at a household's threshold."""
    muct = study.faces("muct").samples
    # A MUCT name gives the lighting, a dash, and then f or m.
    sexes = {
        sex: [n for n, sample in enumerate(muct) if sample.path.stem.split("-")[-1][0] == sex[0]]
        for sex in ("female", "male")
    }
    rows = [
        [f"{title}, {group}", *_within(study, study.faces(title.lower()), numbers)]
        for title, found in (("London", _london_groups(study)), ("MUCT", sexes))
        for group, numbers in found.items()
        if len(set(study.faces(title.lower()).people[numbers])) > 1
    ]
    header = ["Group", "People", "Highest score", "False matches", "95% bound"]
    threshold = study.calibration.threshold(1)
    return Table(f"Strangers of one group, at a threshold of {threshold:.3f}", header, rows)


def _within(study: Study, faces: Faces, numbers: Sequence[int]) -> list[str]:
    judged = [number for number in numbers if number not in faces.refused]
    templates, people = faces.spool.templates(judged), faces.people[judged]
    roster = open_recogniser(study.bundle).roster(enumerate([one] for one in templates))
    scores = np.array([roster.fused(one) for one in templates])[np.triu(people[:, None] != people)]
    wrong = int((scores >= study.calibration.threshold(1)).sum())
    bound = f"1 in {1 / metrics.upper_bound(wrong, len(scores)):,.0f}"
    return [str(len(set(people))), f"{scores.max():.3f}", f"{wrong} of {len(scores):,}", bound]


def beside_embedding(study: Study) -> Table:
    rows = []
    for name in sets.PROTOCOLS:
        alone, fused = study.rates(name, "embedding"), study.rates(name, "door")
        errors = (str(rates.equal_error.rejections) for rates in (alone, fused))
        rows.append([name, *errors, verdict(fused, alone)])
    return Table("Equal error rate, %", ["Protocol", "embedding", "door", "The fusion gains"], rows)


def without_each_source(study: Study) -> Table:
    rows = [
        [fusion, name, *row]
        for fusion, names in (
            ("door", (sets.ORL_PAIRS, sets.YALE, sets.NUAA, sets.LFW)),
            ("classic", (sets.ORL_PAIRS, sets.YALE, sets.NUAA)),
        )
        for name in names
        for row in ablation.source_rows(study.calibration.fusions[fusion], study.tally(name))
    ]
    header = ["Fusion", "Protocol", *ablation.HEADER]
    return Table("Each fusion without one of its sources", header, rows, ablation.NOTE)


def false_matches(study: Study) -> Table:
    """At the lowest threshold that the door ever uses, before its margin and conflict rules."""
    tally, samples = study.tally(sets.LFW), study.faces("lfw").samples
    column = tally.columns.index("door")
    impostors, trials = tally.impostors(column)[0], int(tally.impostors_scored[column])
    threshold = study.calibration.threshold(1)
    wrong = impostors.where(impostors.scores >= threshold)
    count = len(wrong.scores)
    bound = f"1 in {1 / metrics.upper_bound(count, trials):,.0f}"
    pairs = "; ".join(
        f"{samples[probe].path.stem} and {samples[reference].path.stem}"
        for probe, reference in zip(*(side[:_LISTED_PAIRS] for side in wrong[:2]), strict=True)
    )
    people = f"{len(by_person(samples)):,}"
    scores = f"{threshold:.3f}", f"{np.nanmax(impostors.scores):.3f}"
    return Table(
        "False matches between single photos of LFW people whom training never saw",
        ["People", "Comparisons", "Threshold", "Highest score", "False matches", "95% bound"],
        [[people, f"{trials:,}", *scores, f"{count:,}", bound]],
        pairs and f"They are: {pairs}.",
    )


def rosters(study: Study) -> Table:
    """Unseen LFW people, those with most photos first. All the others are strangers."""
    faces = study.faces("lfw")
    enrolled, photos = enrol(faces, 3), np.bincount(faces.people)
    people = sorted((p for p in enrolled if enrolled[p]), key=lambda person: -photos[person])
    rows = []
    for size in ROSTERS:
        # Several small rosters, so that each size has strangers' photos and members enough.
        starts = range(0, min(5 * size, max(ROSTERS) - size + 1), size)
        groups = ({p: enrolled[p] for p in people[start : start + size]} for start in starts)
        result = OpenSet(faces, [d for group in groups for d in decide(faces, group, 3)])
        visit = f"1 in {1 / study.calibration.stranger_chance(size):,.0f}"
        bound = percent(result.wrongly_accepted(members=False).high)
        rows.append([f"{len(starts)} of {size}", visit, bound, *_outcomes(result)[:-1]])
    header = ["Rosters", "Stated chance a visit", "Measured bound a photo, %", *_HEADER[:-1]]
    return Table("Unseen LFW people, enrolled from up to three photos", header, rows)


def _outcomes(result: OpenSet) -> list[str]:
    refused = result.refused()
    wrong = (result.wrongly_accepted(members).counted for members in (False, True))
    highest = f"{result.highest_stranger():.3f}"
    return [highest, *wrong, refused.counted, str(refused), reason_counts(result.reasons())]


def _part(result: OpenSet, samples: Container[int]) -> OpenSet:
    return result._replace(decisions=[d for d in result.decisions if d.sample in samples])


def _london_groups(study: Study) -> Mapping[str, list[int]]:
    """The samples of each sex and ethnicity, as the set's makers recorded them."""
    headings = {"faceid": "id", "facegender": "sex", "faceeth": "ethnicity"}
    data = (study.root / "london_info.csv").read_bytes()
    rows = read_table(data, headings, "it needs face_id, face_gender and face_eth").rows
    people = by_person(study.faces("london").samples)
    groups: dict[str, list[int]] = {}
    for field in ("sex", "ethnicity"):
        for row in sorted(rows, key=lambda row: row.cells[field]):
            groups.setdefault(row.cells[field].replace("_", " "), []).extend(
                people[row.cells["id"]]
            )
    return groups
