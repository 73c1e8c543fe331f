"""A simulated door and its pages, in a home that is erased afterwards."""

import secrets
import signal
import subprocess
import sys
import tempfile
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rich.console import Console

from facelatch.admin.accounts import Accounts
from facelatch.api import Facelatch
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings.camera import source_kind
from facelatch_tools.demo.bundle import export_best


def run_trial(
    source: str,
    second_source: str | None,
    bundle: Path | None,
    keep: Path | None,
    open_browser: bool,
) -> None:
    """Runs until Ctrl-C."""
    is_path = source_kind(source) == "file" or source.startswith("/dev/")
    if is_path and not Path(source).exists():
        raise FacelatchError(f"There is no {source}; name a webcam or a clip with --source")
    if keep and keep.exists() and any(keep.iterdir()):
        raise FacelatchError(f"{keep} is not empty; name a new folder")
    console = Console(markup=False, highlight=False, soft_wrap=True)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # Each must erase the faces.
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="facelatch-")))
        home = Home(keep or scratch / "home")
        with Facelatch(home, create=True) as api:
            api.install_bundle(bundle or export_best(scratch / "try.bundle", console))
        address = stack.enter_context(_pages(home))
        console.print(f"Enrol yourself and try the door at {address}")
        console.print(f"To try a PIN as well: facelatch --home {home.path} present pin DIGITS")
        console.print("Press Ctrl-C to stop.")
        if open_browser:
            webbrowser.open(address)
        cameras = [
            "--source",
            source,
            *(["--second-source", second_source] if second_source else []),
        ]
        _run_door(home, cameras)
    console.print(f"The home is kept in {keep}" if keep else "Everything has been erased.")


def _run_door(home: Home, cameras: list[str]) -> None:
    """The door stops at the end of a clip, and is then started again."""
    while True:
        with _command(home, "run", "--lock", "simulated", *cameras, output=None) as door:
            if door.wait():
                raise FacelatchError("The door could not go on; the line above says why")


@contextmanager
def _pages(home: Home) -> Iterator[str]:
    """Serves them to this computer alone, and gives an address that signs in once."""
    accounts = Accounts(home)
    admin = accounts.add("you", secrets.token_urlsafe())
    with _command(home, "admin", "--port", "0", output=subprocess.PIPE) as pages:
        if not (pages.stdout and (announcement := pages.stdout.readline())):
            raise FacelatchError("The web pages could not start; the line above says why")
        yield announcement.split()[-1] + accounts.sign_in_link(admin)


@contextmanager
def _command(home: Home, *arguments: str, output: int | None) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-m", "facelatch", "--home", str(home.path), *arguments]
    with subprocess.Popen(command, stdout=output, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait()
