import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from facelatch.api import Facelatch
from facelatch.cli.main import main
from facelatch.doctor import camera_check, libraries, store_checks, system_checks
from facelatch.doctor.finding import ok
from facelatch.matching.calibration import Calibration
from facelatch.settings import update_settings
from tests.facelatch.door.harness import Door

LOCK = {"pin": 17, "active": "high"}
READER = {"wiegand_d0": 20, "wiegand_d1": 21}


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(libraries, "check_libraries", lambda: [ok("they run")])
    monkeypatch.setattr(system_checks, "check_disk", lambda home: ok("room"))
    monkeypatch.setattr(camera_check, "check_free_camera", lambda *_: ok("pictures"))


def doctor(home):
    result = CliRunner().invoke(main, ["--home", str(home.path), "doctor", "--json"])
    findings = [json.loads(line) for line in result.stdout.splitlines()]
    assert all(bool(f["fix"]) == (f["status"] in ("warning", "fault")) for f in findings)
    assert result.exit_code == any(f["status"] == "fault" for f in findings)
    return {finding["check"]: finding for finding in findings}


def with_ada(home, bundle, orl):
    api = Facelatch(home)
    api.install_bundle(bundle.path)
    api.enrol("Ada", [orl / "s5" / f"{number}.pgm" for number in (1, 2, 3)])
    return api


def test_a_missing_home_is_reported_and_not_made(home):
    home.path.rmdir()
    assert doctor(home)["home"]["status"] == "fault"
    assert not home.path.exists()


def test_one_fault_hides_no_other(home, monkeypatch):
    monkeypatch.setattr(system_checks, "check_power", lambda: 1 / 0)
    home.settings.write_text("[door]\ndryrun = true\n")
    found = doctor(home)
    assert "ZeroDivisionError" in found["power"]["detail"]
    assert "dry_run" in found["settings"]["fix"]
    assert "models install" in found["bundle"]["fix"]


def test_a_ruined_database(home):
    home.database.write_bytes(b"not a database" * 100)
    assert "restore" in doctor(home)["database"]["fix"]


def test_people_read_the_fix_under_its_fault(home):
    output = CliRunner().invoke(main, ["--home", str(home.path), "doctor"]).output
    assert "fault gpio no relay is set up Fix: facelatch setup" in " ".join(output.split())


def test_a_running_door_is_asked_and_never_moved(home):
    with Door(home).start() as door:
        door.contact("tamper", closed=False)
        door.expect("alarm")
        found = doctor(home)
        assert "tamper" in found["door"]["detail"]
        assert "running door" in found["camera"]["detail"]
        assert door.board.history(17) == [0]


def test_the_strangers_chance_comes_with_its_basis(home, door_bundle, orl):
    with_ada(home, door_bundle, orl).close()
    found, calibration = doctor(home), Calibration.of(door_bundle)
    assert {found[name]["status"] for name in ("bundle", "database", "log", "strangers")} == {"ok"}
    detail = found["strangers"]["detail"]
    odds = int(detail.partition("1 of ")[2].split()[0].replace(",", ""))
    assert 1 / odds == pytest.approx(calibration.stranger_chance(1), rel=0.05)
    assert calibration.basis in detail


def test_the_classic_profile_leaves_a_face_alone_outside(home, classic_bundle, orl):
    settings = update_settings(
        home, {"lock": LOCK, "io": READER, "door": {"entry": ["face", "pin"]}}
    )
    with with_ada(home, classic_bundle, orl) as api:
        assert store_checks.check_strangers(api).status == "warning"
        assert "Ada" in store_checks.check_people(api, settings).detail
        api.set_pin("Ada", "493817")
        assert store_checks.check_people(api, settings).status == "ok"


def test_damage_to_the_bundle_the_keys_and_the_log(home, classic_bundle, orl):
    with with_ada(home, classic_bundle, orl) as api:
        bundle = api.store.faces.required().path
        (key,) = api.store.database.rows("SELECT key FROM faces")[0]
    data = bytearray(bundle.read_bytes())
    data[len(data) // 2] ^= 1
    bundle.write_bytes(data)
    next(home.keys.glob(f"{key}*")).unlink()
    with closing(sqlite3.connect(home.database)) as connection, connection:
        connection.execute("UPDATE log SET actor = 'someone else'")
    found = doctor(home)
    assert {found[name]["status"] for name in ("bundle", "database", "log")} == {"fault"}
    assert "Ada" in found["database"]["detail"]
