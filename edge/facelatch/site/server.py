"""The site's NATS server: where it is, its accounts, and running it at the office."""

import asyncio
import json
import logging
import os
import shutil
import signal
import socket
import ssl
from pathlib import Path

from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings import load_settings
from facelatch.settings.site import SiteSettings
from facelatch.site import subjects
from facelatch.site.code import Servers
from facelatch.site.crypto import OfficeKeys, password_from, to_bytes
from facelatch.site.linux import end_with_parent, interface_addresses
from facelatch.site.state import SiteState

#: Not NATS's usual 4222, on which Debian's package starts a server of its own.
MAX_PAYLOAD = 8 * 2**20

_EVERY_INTERFACE = ("0.0.0.0", "[::]")
_STOP_SECONDS = 5.0

logger = logging.getLogger(__name__)


def has_own_servers(home: Home) -> bool:
    """Whether the owner runs the servers, and not the office."""
    return bool(load_settings(home).site.servers)


def listen_address(state: SiteState, settings: SiteSettings) -> str:
    return settings.listen or str(state.records.get("listen"))


def servers_of(state: SiteState, settings: SiteSettings, *, for_doors: bool) -> Servers:
    """The servers as the office reaches them, or as its doors should."""
    if settings.servers:
        return Servers(settings.servers, _authority(settings), False)
    host, _, port = listen_address(state, settings).rpartition(":")
    hosts = [host]
    if host in _EVERY_INTERFACE:
        hosts = _names_on_the_network() if for_doors else ["127.0.0.1"]
    trusted = to_bytes(state.records.get("certificate"))
    return Servers([f"{host}:{port}" for host in hosts], trusted, True)


def servers_at_door(given: Servers, settings: SiteSettings) -> Servers:
    """The servers that the office named, unless this door's settings say otherwise."""
    if settings.ca_certificate:
        given = Servers(given.addresses, _authority(settings), False)
    return given._replace(addresses=settings.servers or given.addresses)


def _authority(settings: SiteSettings) -> bytes:
    if not settings.ca_certificate:
        return b""
    from facelatch.site.certificates import read_authority

    return read_authority(settings.ca_certificate)


def write_server_key(home: Home, state: SiteState) -> None:
    """Give the office's own server its certificate and key, unless it has them."""
    path = home.site / "server.pem"
    certificate = ssl.DER_cert_to_PEM_cert(to_bytes(state.records.get("certificate"))).encode()
    if not (path.exists() and path.read_bytes().startswith(certificate)):
        from facelatch.site.certificates import server_key

        home.write(path, certificate + server_key(state.keys()))


def accounts_file(home: Home) -> Path:
    return home.site / "accounts.conf"


def write_accounts(home: Home, state: SiteState) -> bool:
    """Write the site's NATS account and its users. Returns whether the file changed."""
    keys = state.keys()
    office = office_user(keys)
    users: list[dict[str, object]] = [{"user": office, "password": keys.password}]
    for door_id, door in state.doors().items():
        # A door's own user is there from its invitation on, so that joining needs no reload.
        if door.state == "joined" or door.may_join:
            user, password = door_user(door_id), password_from(keys.door_key(door_id))
            allowed = subjects.door_permissions(door_id)
            users.append({"user": user, "password": password, "permissions": allowed})
        if door.has_recent_code:
            user = invitation_user(door_id)
            password = password_from(keys.invitation_secret(door_id))
            allowed = subjects.invitation_permissions(door_id)
            users.append({"user": user, "password": password, "permissions": allowed})
    if state.may_be_behind():  # Every door may have joined since the backup.
        user, password = returning_user(keys), keys.returning_password
        allowed = subjects.returning_permissions()
        users.append({"user": user, "password": password, "permissions": allowed})
    account = json.dumps({"jetstream": "enabled", "users": users}, indent=2)
    return _write_if_changed(home, accounts_file(home), f"facelatch_{keys.site_id}: {account}\n")


def office_user(keys: OfficeKeys) -> str:
    return f"office-{keys.site_id}"


def returning_user(keys: OfficeKeys) -> str:
    return f"returning-{keys.site_id}"


def door_user(door_id: str) -> str:
    return f"door-{door_id}"


def invitation_user(door_id: str) -> str:
    return f"invitation-{door_id}"


def find_program() -> str:
    # Debian puts it in /usr/sbin, which is not on every user's path.
    if program := shutil.which("nats-server", path=f"{os.environ.get('PATH', '')}:/usr/sbin"):
        return program
    raise FacelatchError('nats-server is not installed; run "sudo apt install nats-server"')


class ServerProcess:
    """The office's own `nats-server`. It ends with the link, even if the link is killed."""

    def __init__(self, home: Home, listen: str) -> None:
        self._home = home
        self._listen = listen
        self._program = find_program()
        self._process: asyncio.subprocess.Process | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def start(self) -> None:
        """Returns once it takes connections. Raises `FacelatchError` if it ends before that."""
        self._process = process = await asyncio.create_subprocess_exec(
            *(self._program, "--config", self._write_configuration()),
            cwd=self._home.site,
            stdin=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
            user=self._home.path.stat().st_uid if os.geteuid() == 0 else None,
            preexec_fn=end_with_parent,
        )
        assert process.stderr
        line = ""
        async for data in process.stderr:
            line = data.decode(errors="replace").strip()
            if line.endswith("Server is ready"):
                self._reading = asyncio.create_task(_pass_on_errors(process.stderr))
                return
        await process.wait()
        cause = line.rpartition("[FTL] ")[2]
        raise FacelatchError(f"nats-server did not start ({cause}); check site.listen and the disk")

    def reload(self) -> None:
        """Take up the accounts file. The server drops whoever is no longer in it."""
        if self._process and self.running:
            self._process.send_signal(signal.SIGHUP)

    async def stop(self) -> None:
        if self._process and self.running:
            self._process.terminate()
            try:
                await asyncio.wait_for(self._process.wait(), _STOP_SECONDS)
            except TimeoutError:
                self._process.kill()
                await self._process.wait()

    def _write_configuration(self) -> Path:
        folder = self._home.site
        lines = [
            "# Written by facelatch at each start.",
            f'listen: "{self._listen}"',
            f"max_payload: {MAX_PAYLOAD}",
            'tls { cert_file: "server.pem", key_file: "server.pem", timeout: 10 }',
            "authorization { timeout: 10 }",
            'jetstream { store_dir: "." }',
            f'accounts {{ include "{accounts_file(self._home).name}" }}',
        ]
        _write_if_changed(self._home, folder / "server.conf", "\n".join(lines) + "\n")
        return folder / "server.conf"


async def _pass_on_errors(output: asyncio.StreamReader) -> None:
    async for line in output:
        if b"[ERR]" in line or b"[FTL]" in line:
            logger.warning("nats-server: %s", line.decode(errors="replace").strip())


def _write_if_changed(home: Home, path: Path, text: str) -> bool:
    if path.exists() and path.read_bytes() == text.encode():
        return False
    home.write(path, text.encode())
    return True


def _names_on_the_network() -> list[str]:
    """This machine's addresses, then its name, which outlasts a change of address."""
    addresses = interface_addresses()
    outward = [address for address in addresses if not address.startswith("127.")]
    return [*(outward or addresses), socket.gethostname().partition(".")[0] + ".local"]
