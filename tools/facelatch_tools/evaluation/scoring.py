"""Runs a protocol's comparisons on all cores, and writes the scores file."""

import csv
import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np

from facelatch.bundle import Bundle
from facelatch.lists.spreadsheet import as_text
from facelatch.matching import cohort
from facelatch.matching.roster import Roster
from facelatch.numeric.arrays import Array
from facelatch.system.parallel import in_parallel
from facelatch_tools.evaluation.faces import Faces, Spool, open_recogniser
from facelatch_tools.evaluation.protocol import Block, Protocol, Reference
from facelatch_tools.evaluation.tally import Tally, Trials

CLASSIC_COLUMNS = ("gc", "lec", "hec", "lgbp", "sift_local", "sift_global", "sift_ds", "classic")
COLUMNS = (*CLASSIC_COLUMNS, "embedding", "door")


def columns_of(bundle: Path) -> Sequence[str]:
    return COLUMNS if "embedding" in Bundle(bundle).facts else CLASSIC_COLUMNS


def normalised(source: str) -> str:
    """The name of a tally's column that holds a source's scores as a fusion takes them."""
    return f"{source}, normalised"


def _tallied(bundle: Path) -> list[str]:
    columns = columns_of(bundle)
    return [*columns, *(normalised(source) for source in cohort.SOURCES if source in columns)]


def score(
    faces: Faces, protocol: Protocol, record: Callable[[Trials], None] | None = None
) -> Tally:
    tally = Tally(protocol, faces.people, _tallied(faces.bundle))
    setup = partial(_Scorer, faces.bundle, faces.spool)
    results = in_parallel(_Scorer.score, protocol.blocks, setup, "Comparing")
    for block, scores in zip(protocol.blocks, results, strict=True):
        trials = tally.add(block, scores)
        if record:
            record(trials)
    return tally


class _Scorer:
    """Blocks come in runs with the same references, so it keeps the last roster."""

    def __init__(self, bundle: Path, spool: Spool) -> None:
        self._recogniser, self._spool = open_recogniser(bundle), spool
        self._columns = _tallied(bundle)
        self._references: Sequence[Reference] = []
        self._roster: Roster = self._recogniser.roster([])

    def score(self, block: Block) -> Array:
        """Probes x references x matchers. NaN where a face was missed."""
        if block.paired:
            pairs = zip(block.references, block.probes, strict=True)
            return np.concatenate([self.score(Block([one], [probe])) for one, probe in pairs])
        if block.references != self._references:
            people = list(map(self._spool.templates, block.references))
            self._roster = self._recogniser.roster(enumerate(people))
            self._references = block.references
        shape = len(block.probes), len(block.references), len(self._columns)
        scores = np.full(shape, np.nan, np.float32)
        present = np.array(self._roster.people)
        for row, probe in zip(scores, block.probes, strict=True):
            if len(present) and (templates := self._spool.templates([probe])):
                found = self._roster.scores(templates[0])
                levelled = self._roster.normalise(found, templates[0])
                found |= {normalised(source): values for source, values in levelled.items()}
                row[present] = np.transpose([found[column] for column in self._columns])
        return scores


class ScoresFile:
    """A row for each trial. Every bundle gives the same columns; those it lacks stay empty."""

    def __init__(self, file: TextIO, faces: Faces, protocol: Protocol) -> None:
        self._file, self._width = file, len(columns_of(faces.bundle))
        self._names = [_cell(sample.name) for sample in faces.samples]
        self._people = [_cell(sample.person) for sample in faces.samples]
        self._single_images = protocol.kind != "enrolled"
        last = ["reference"] if self._single_images else []
        file.write(",".join(["probe", "person", "genuine", *COLUMNS, *last]) + "\n")

    def write(self, trials: Trials) -> None:
        trials = trials._replace(scores=trials.scores[:, : self._width])
        # Nine digits give back the very same 32-bit score.
        form = ",%.9g" * self._width + "," * (len(COLUMNS) - self._width)
        names, people = self._names, self._people
        self._file.writelines(
            f"{names[probe]},{people[reference]},{people[probe] == people[reference]:d}"
            f"{(form % tuple(scores)).replace('nan', '')}"
            f"{',' + names[reference] if self._single_images else ''}\n"
            for probe, reference, scores in zip(*(field.tolist() for field in trials), strict=True)
        )


def _cell(text: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([as_text(text)])
    return line.getvalue().removesuffix("\r\n")
