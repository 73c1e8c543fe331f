import pytest

from facelatch.api import Facelatch
from facelatch.store import pin_hashes


@pytest.fixture(autouse=True)
def quick_pin_hashes(monkeypatch):
    monkeypatch.setattr(pin_hashes, "_KIBIBYTES", 8)


@pytest.fixture
def api(tmp_path):
    """A home with two groups that have hours, and one that is only a label."""
    with Facelatch(tmp_path / "home", actor="tester", create=True) as api:
        api.set_schedule("Days", "Mon-Fri 09:00-17:00")
        api.set_schedule("Evenings", "Mon-Fri 18:00-22:00")
        api.set_group("Staff", "Days")
        api.set_group("Club", "Evenings")
        api.set_group("Newsletter")
        yield api
