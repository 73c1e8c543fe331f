import pytest

from facelatch.api import Facelatch
from facelatch.store import backup_file, pin_hashes


@pytest.fixture
def api(tmp_path):
    with Facelatch(tmp_path / "home", actor="tester", create=True) as opened:
        yield opened


@pytest.fixture
def store(api):
    return api.store


@pytest.fixture
def quick_hashes(monkeypatch):
    monkeypatch.setattr(backup_file, "_KIBIBYTES", 8)
    monkeypatch.setattr(pin_hashes, "_KIBIBYTES", 8)
