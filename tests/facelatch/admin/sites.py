"""The web pages and the other commands, as real processes."""

import subprocess
import sys
from contextlib import contextmanager

import httpx

from facelatch.admin import pages
from facelatch.admin.app import routers

ADMIN, PASSWORD = "Sam", "plum anchor velvet"


@contextmanager
def running(home, *arguments):
    command = [sys.executable, "-m", "facelatch", "--home", home.path, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.communicate(timeout=30)
            finally:
                process.kill()


@contextmanager
def serving(home, *options):
    """The address of `facelatch admin` on a free port."""
    with running(home, "admin", "--port", 0, *options) as process:
        yield process.stdout.readline().split()[-1]


def client_of(address, verify=False):
    return httpx.Client(base_url=address, verify=verify, timeout=60, trust_env=False)


def sign_in(client, name=ADMIN, password=PASSWORD):
    """Like a browser: the cookie from signing in, then the proof against forgery from a page."""
    client.post("/api/session", json={"name": name, "password": password}).raise_for_status()
    page = client.get("/login").text
    client.headers["X-CSRF-Token"] = page.split('name="csrf" content="')[1].split('"')[0]
    return client


def page_routes():
    return [route for router in routers(pages) for route in router.routes]
