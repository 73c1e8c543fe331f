import re
import socket
import threading

import pytest
import uvicorn
from argon2 import PasswordHasher

from facelatch.admin import accounts
from facelatch.admin.app import create_app
from facelatch.admin.server import Server
from facelatch.api import Facelatch
from facelatch.home import Home
from tests.facelatch.admin.sites import ADMIN, PASSWORD, client_of, page_routes, sign_in
from tests.facelatch.door.harness import Door
from tests.facelatch.mqtt import brokers


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    monkeypatch.setattr(accounts, "_hasher", PasswordHasher(1, 64, 1))


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    accounts.Accounts(home).add(ADMIN, PASSWORD)
    return home


@pytest.fixture
def api(home):
    with Facelatch(home) as api:
        yield api


@pytest.fixture
def door(home):
    with Door(home, unlock_seconds=30).start() as door:
        yield door


@pytest.fixture
def app(home):
    return create_app(home)


@pytest.fixture
def address(app):
    server = Server(uvicorn.Config(app, ws="none", log_config=None), app.state.shared.events)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def stranger(address):
    """A client that has not signed in."""
    with client_of(address) as client:
        yield client


@pytest.fixture
def admin(address):
    with client_of(address) as client:
        yield sign_in(client)


@pytest.fixture
def broker(tmp_path):
    if not brokers.PROGRAM:
        pytest.skip("needs mosquitto")
    broker = brokers.Broker(tmp_path / "broker")
    yield broker
    broker.stop()


@pytest.fixture
def routes(app):
    """Every method and path: the API's from its description, the pages' from their router."""
    described = app.openapi()["paths"]
    found = {(method.upper(), path) for path in described for method in described[path]}
    found |= {(method, route.path_format) for route in page_routes() for method in route.methods}
    found.add(("GET", app.openapi_url))
    assert len(found) > 50
    return sorted((method, re.sub(r"\{\w+\}", "1", path)) for method, path in found)
