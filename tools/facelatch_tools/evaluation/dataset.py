"""The images to evaluate on: a folder for each person or a list, and any given landmarks."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facelatch.errors import FacelatchError
from facelatch.face.photo import people_in
from facelatch.face.view import EYES, STANDARD_POINTS, similarity, transform
from facelatch.lists.spreadsheet import Row, read_table
from facelatch.numeric.arrays import Array
from facelatch.system.files import natural_key

MOST_ROWS = 500_000
POINTS = ("left_eye", "right_eye", "nose", "left_mouth", "right_mouth")
COORDINATES = [f"{point}_{axis}" for point in POINTS for axis in "xy"]

_FILE = dict.fromkeys(("file", "filename", "path", "filepath", "image", "photo", "picture"), "file")
_PERSON = dict.fromkeys(
    ("person", "personid", "name", "subject", "subjectid", "identity", "label"), "person"
)
_LANDMARK = {
    heading: f"{point}_{axis}"
    for number, point in enumerate(POINTS, 1)
    for axis in "xy"
    for words in [point.split("_")]
    for heading in ("".join(words) + axis, "".join(words[::-1]) + axis, f"{axis}{number}")
}


class Sample(NamedTuple):
    path: Path
    #: The path from the set's own folder.
    name: str
    person: str
    #: Five given points, or None to look for the face.
    points: Array | None = None


def read_samples(source: Path) -> list[Sample]:
    """The images of a folder or a CSV list: person by person, both in natural name order."""
    if source.is_file():
        listed = _listed(source)
        return sorted(listed, key=lambda s: (natural_key(s.person), s.person, _file_key(s)))
    return [
        Sample(path, path.relative_to(source).as_posix(), person)
        for person, paths in people_in(source).items()
        for path in paths
    ]


def by_person(samples: Sequence[Sample]) -> dict[str, list[int]]:
    """The numbers of each person's samples."""
    people: dict[str, list[int]] = {}
    for number, sample in enumerate(samples):
        people.setdefault(sample.person, []).append(number)
    return people


def with_landmarks(samples: Sequence[Sample], table: Path) -> list[Sample]:
    """The samples with the points that `table` gives them, by a path's end or a pattern."""
    expected = f"it needs the columns file, {', '.join(COORDINATES)}"
    given: dict[str, Array] = {}
    for row in _rows(table, _FILE | _LANDMARK, COORDINATES[:4], expected):
        name, points = comparable(row.cells.get("file", "*")), _points(row, table)
        if not np.array_equal(given.setdefault(name, points), points):
            raise FacelatchError(f"{table}, row {row.number}: {name} has points already")
    patterns = [name for name in given if "*" in name]
    owners: dict[str, Sample] = {}

    def points_of(sample: Sample) -> Array | None:
        name = comparable(sample.name)
        parts = comparable(str(sample.path.absolute())).split("/")
        for key in (name, *("/".join(parts[start:]) for start in range(len(parts)))):
            if key in given:
                if (other := owners.setdefault(key, sample)) is not sample:
                    both = f"{other.name} or {sample.name}"
                    raise FacelatchError(f"{table}: {key} could be {both}; add the folder")
                return given[key]
        return next((given[key] for key in patterns if fnmatchcase(name, key)), None)

    marked = [sample._replace(points=points_of(sample)) for sample in samples]
    if all(sample.points is None for sample in marked):
        raise FacelatchError(f"{table} names none of the images; give paths like person/1.jpg")
    return marked


def comparable(name: str) -> str:
    """A name or path with its slashes, accents and spaces each written in one way."""
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    return spaced.replace("\\", "/").removeprefix("./")


def _file_key(sample: Sample) -> list[list[str | int]]:
    return [natural_key(part) for part in (*Path(sample.name).parent.parts, sample.path.stem)]


def _listed(table: Path) -> list[Sample]:
    samples: dict[Path, Sample] = {}
    spellings: dict[str, str] = {}
    needed = ["file", "person"]
    for row in _rows(table, _FILE | _PERSON, needed, "it needs the columns file and person"):
        where = f"{table}, row {row.number}"
        name = row.cells["file"].replace("\\", "/")
        person = comparable(row.cells["person"])
        if any(unicodedata.category(letter) == "Cc" for letter in person):
            raise FacelatchError(f"{where}: {person!r} has a hidden character; type it again")
        # Two spellings would turn one person's genuine trials into impostor ones.
        if (known := spellings.setdefault(person.casefold().lstrip("0"), person)) != person:
            raise FacelatchError(f"{where}: is {person} the same as {known}? Spell them alike")
        # macOS writes accents apart from their letters, in lists and in file names.
        forms = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
        if not (found := next((form for form in forms if (table.parent / form).is_file()), None)):
            raise FacelatchError(f"{where}: there is no {name}; paths start at the list's folder")
        path = table.parent / found
        if (first := samples.setdefault(path, Sample(path, found, person))).person != person:
            raise FacelatchError(f"{where}: {name} is listed for {first.person} too")
    return list(samples.values())


def _rows(
    table: Path, headings: Mapping[str, str], needed: Sequence[str], expected: str
) -> list[Row]:
    try:
        rows = read_table(table.read_bytes(), headings, expected, most_rows=MOST_ROWS).rows
    except FacelatchError as error:
        raise FacelatchError(f"{table}: {error}") from error
    for row in rows:
        where = f"{table}, row {row.number}"
        if row.overflows:
            raise FacelatchError(f"{where} has more cells than the header; check its quotes")
        if missing := next((field for field in needed if not row.cells.get(field)), None):
            raise FacelatchError(f"{where} has no {missing}; {expected}")
    return rows


def _points(row: Row, table: Path) -> Array:
    where = f"{table}, row {row.number}"
    eyes_only = not any(row.cells.get(field) for field in COORDINATES[4:])
    values = []
    for field in COORDINATES[: 4 if eyes_only else None]:
        text = row.cells.get(field, "")
        # A comma before exactly three digits could mark decimals or thousands.
        if not re.fullmatch(r"[+-]?\d{1,6}(\.\d*|,(?!\d{3}$)\d+)?([eE][+-]?0\d)?", text):
            raise FacelatchError(f'{where}: {field} is "{text}"; write pixels like 35 or 35.5')
        values.append(float(text.replace(",", ".")))
    points = np.reshape(values, (-1, 2))
    # Some sets name the sides as the person would, and others as the picture has them.
    for pair in (points[:2], points[3:]):
        pair[:] = pair[np.argsort(pair[:, 0])]
    if np.linalg.norm(points[1] - points[0]) < 2:
        raise FacelatchError(f"{where}: the eyes are at one place; give pixels, not fractions")
    if eyes_only:
        return transform(STANDARD_POINTS, similarity(STANDARD_POINTS[EYES], points))
    return points
