"""The home: the one folder that holds a door's people, log, settings and bundle."""

import getpass
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facelatch.errors import FacelatchError
from facelatch.system.files import write_atomically

#: The installed service's home. Where it exists it is everyone's default, root's too.
SERVICE_HOME = Path("/var/lib/facelatch")

# The effective user belongs to the whole process, so threads take turns at changing it.
_changing_user = threading.RLock()


class Home:
    """Names every path in the home. Nothing is touched until `create` or `write`."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser().absolute()
        self.database = self.path / "facelatch.db"
        #: A second copy of every change to access, which outlives the database.
        self.journal = self.path / "revocations.journal"
        self.bundles = self.path / "bundles"
        #: Apart from the database, so that a copy of that alone shows no face and no PIN.
        self.keys = self.path / "keys"
        #: Given up when the disk is too full for the database to open.
        self.spare_room = self.path / "spare-room"
        self.settings = self.path / "facelatch.toml"
        self.restored_settings = self.path / "facelatch.restored.toml"
        self.control_socket = self.path / "control.sock"
        self.site_socket = self.path / "site.sock"
        self.vision_socket = self.path / "vision.sock"
        #: Held with `flock` by the running door.
        self.run_lock = self.path / "run.lock"
        #: The relay's pin and polarity, saved apart so that `lock` needs nothing else.
        self.saved_relay = self.path / "relay.json"
        #: There only while the relay is known to have been left locked.
        self.relay_locked = self.path / "relay-locked"
        #: The settings that the door last ran with, for a restart with a broken file.
        self.last_good_settings = self.path / "last-good.toml"
        self.simulated_lock = self.path / "simulated-lock"
        self.last_good_admin = self.path / "last-good-admin.toml"
        #: The keys and the server's files of a site.
        self.site = self.path / "site"
        #: The key of an OSDP reader's secure channel.
        self.reader_key = self.path / "reader.key"
        #: How this door's two cameras stand to each other. It is not backed up.
        self.camera_pair = self.path / "camera-pair.json"
        self.accounts = self.path / "admins.db"
        self.broker_certificate = self.path / "mqtt-ca.pem"
        self.tls_certificate = self.path / "tls-certificate.pem"
        self.tls_key = self.path / "tls-key.pem"

    @classmethod
    def locate(cls, path: Path | str | None = None) -> "Home":
        """`path`, else $FACELATCH_HOME, else the service's home, else the user's own."""
        if chosen := path or os.environ.get("FACELATCH_HOME"):
            return cls(chosen)
        if SERVICE_HOME.is_dir():
            return cls(SERVICE_HOME)
        return cls(Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "facelatch")

    def create(self) -> None:
        """Make the folder if it is new, for its owner alone, and check that it can be used."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.check_access()

    def check_access(self) -> None:
        if self.path.is_dir() and not os.access(self.path, os.R_OK | os.W_OK | os.X_OK):
            if os.statvfs(self.path).f_flag & os.ST_RDONLY:
                raise FacelatchError(f"{self.path} is on a read-only disk; check the SD card")
            raise FacelatchError(f"{self.path} belongs to another user; run this with sudo")

    @contextmanager
    def as_owner(self) -> Iterator[None]:
        """Create files inside this block: under root, they then belong to the home's owner.

        Changing their owner afterwards would leave a moment in which a crash locks the
        service out of its own files.
        """
        with _changing_user:
            owner = self.path.stat()
            if os.geteuid() != 0 or owner.st_uid == 0:
                yield
                return
            group = os.getegid()
            os.setegid(owner.st_gid)
            os.seteuid(owner.st_uid)
            try:
                yield
            finally:
                os.seteuid(0)
                os.setegid(group)

    def write(self, path: Path, data: bytes) -> None:
        """Replace a file in the home, whole or not at all, readable by the owner alone."""
        self.create()
        with self.as_owner():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            write_atomically(path, data)

    def __repr__(self) -> str:
        return f"Home({str(self.path)!r})"


def current_user() -> str:
    """Who runs this process, looking through sudo."""
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"
