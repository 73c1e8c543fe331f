import pytest

from facelatch.errors import FacelatchError
from facelatch.site.server import find_program
from tests.facelatch.site.harness import Network


@pytest.fixture
def network(tmp_path):
    pytest.importorskip("nats")
    try:
        find_program()
    except FacelatchError as error:
        pytest.skip(str(error))
    network = Network(tmp_path)
    with network.cleanup:
        yield network
