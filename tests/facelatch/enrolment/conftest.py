import shutil

import pytest

from facelatch.api import Facelatch


def _installed(bundle, tmp_path_factory):
    home = tmp_path_factory.mktemp("installed")
    with Facelatch(home) as api:
        api.install_bundle(bundle.path)
        return home, api.verifier.models()


def _copy(installed, tmp_path):
    home, models = installed
    api = Facelatch(shutil.copytree(home, tmp_path / "home"), actor="tester")
    # Loading the models afresh would take longer than most tests.
    api.verifier.models().recogniser = models.recogniser
    return api


@pytest.fixture(scope="session")
def classic_home(classic_bundle, tmp_path_factory):
    return _installed(classic_bundle, tmp_path_factory)


@pytest.fixture(scope="session")
def door_home(door_bundle, tmp_path_factory):
    return _installed(door_bundle, tmp_path_factory)


@pytest.fixture
def classic(classic_home, tmp_path):
    """An empty home with the classic bundle."""
    with _copy(classic_home, tmp_path) as api:
        yield api


@pytest.fixture
def api(door_home, tmp_path):
    """An empty home with the door bundle."""
    with _copy(door_home, tmp_path) as api:
        yield api


@pytest.fixture(scope="session")
def photos(orl):
    return lambda person, *numbers: [orl / person / f"{number}.pgm" for number in numbers]
