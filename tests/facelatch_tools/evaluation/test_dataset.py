import numpy as np
import pytest

from facelatch.errors import FacelatchError
from facelatch_tools.evaluation.dataset import COORDINATES, read_samples, with_landmarks
from facelatch_tools.evaluation.pairs import read_pairs

NAMES = ["Ann/Ann_0002.jpg", "Ann/Ann_0010.jpg", "Zoë B/2.jpg", "Zoë B/10.jpg"]
HEADER = "file," + ",".join(COORDINATES)
FIVE = [[35, 50], [131, 49], [85, 107], [48, 150], [120, 149]]


@pytest.fixture
def written(tmp_path):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def write(text):
        (tmp_path / "list.csv").write_bytes(text.encode())
        return tmp_path / "list.csv"

    return write


def test_a_list_as_a_spreadsheet_saves_it_gives_the_same_as_the_folder(written, tmp_path):
    rows = "".join(f"{n.split('/')[0]} ;{n};x\r\n".replace("/", "\\") for n in reversed(NAMES))
    listed = read_samples(
        written(f"\ufeffOur faces;;\r\nSubject ID;File name;Note\r\n{rows};;\r\n")
    )
    assert listed == read_samples(tmp_path)
    assert [sample.name for sample in listed] == NAMES


def test_accents_and_spaces_may_be_written_either_way(written, tmp_path):
    table = written("file,person\nZoe\u0308 B/2.jpg,Zoe\u0308\u00a0B\nZoë B/10.jpg,Zoë  B\n")
    assert read_samples(table) == read_samples(tmp_path)[2:]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Ann/3.jpg,Ann", "row 2: there is no"),
        ("Ann/Ann_0002.jpg,Ann\x07", "hidden character"),
        ("Ann/Ann_0002.jpg,", "row 2 has no person"),
        ("Ann/Ann_0002.jpg,Smith, Ann", "more cells"),
        ("Ann/Ann_0002.jpg,Ann\nAnn/Ann_0002.jpg,Bo", "listed for Ann too"),
        ("Ann/Ann_0002.jpg,Ann\nAnn/Ann_0010.jpg,ann", "is ann the same as Ann"),
        ("Ann/Ann_0002.jpg,007\nAnn/Ann_0010.jpg,7", "is 7 the same as 007"),
    ],
)
def test_a_faulty_list_is_refused_by_row(written, rows, message):
    with pytest.raises(FacelatchError, match=message):
        read_samples(written(f"file,person\n{rows}\n"))


def test_landmarks_go_by_path_then_name_then_pattern(written, tmp_path):
    table = written(
        f"{HEADER}\nAnn/*,1,1,9,1,5,5,2,8,8,8\nAnn_0010.jpg,35,50,131,49,85,107,48,150,120,149\n"
        'Zoë B\\2.jpg,131,49,"35,0",50,85,107,120,149,48,150\n'
    )
    pattern, name, other_way_round, unnamed = with_landmarks(read_samples(tmp_path), table)
    assert pattern.points[0].tolist() == [1, 1]
    assert name.points.tolist() == other_way_round.points.tolist() == FIVE
    assert unnamed.points is None


def test_eyes_alone_place_an_average_nose_and_mouth(written, tmp_path):
    table = written("Left eye X;Left eye Y;Right eye X;Right eye Y\n35;50;131;49\n")
    for sample in with_landmarks(read_samples(tmp_path), table):
        assert sample.points[:2] == pytest.approx(np.array(FIVE[:2]))
        assert sample.points[2:] == pytest.approx(np.array(FIVE[2:]), abs=12)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('*,"1,234",50,131,49', 'left_eye_x is "1,234"'),
        ("*,nan,50,131,49", 'left_eye_x is "nan"'),
        ("*,35,50,131,49,85", 'nose_y is ""'),
        ("*,0.3,0.4,0.7,0.4", "not fractions"),
        ("other.jpg,35,50,131,49", "names none of the images"),
    ],
)
def test_faulty_landmarks_are_refused(written, tmp_path, row, message):
    with pytest.raises(FacelatchError, match=message):
        with_landmarks(read_samples(tmp_path), written(f"{HEADER}\n{row}\n"))


@pytest.mark.parametrize(
    "text",
    [
        "10\t300\nAnn\t2\t10\nAnn\t10\tZoë B\t2\n",
        "\ufeff1\r\nAnn  2 10\r\n\r\nAnn\t0010\tZoe\u0308 B\t2\t\r\n",
        "name,imagenum1,imagenum2,\nAnn,2,10,\nAnn,10,Zoë B,2",
        "Ann/Ann_0002.jpg Ann/Ann_0010.jpg\nAnn\\Ann_0010.jpg;Zoë B/2.jpg",
    ],
)
def test_pairs_are_read_in_each_form(written, tmp_path, text):
    assert read_pairs(written(text), read_samples(tmp_path)) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann 2 3", "line 1: the set has no image Ann/3"),
        ("2\nAnn 2 10\nAnn", "line 3"),
        ("", "no pairs"),
    ],
)
def test_faulty_pairs_are_refused(written, tmp_path, text, message):
    with pytest.raises(FacelatchError, match=message):
        read_pairs(written(text), read_samples(tmp_path))
