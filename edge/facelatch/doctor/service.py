"""What the installer left on the system: the door's unit, and its lines in config.txt."""

import subprocess

from facelatch.doctor import machine
from facelatch.errors import FacelatchError
from facelatch.home import SERVICE_HOME, Home
from facelatch.settings.relay import Relay
from facelatch.system.files import write_atomically

UNIT = "facelatch.service"
REINSTALL = "run the installer again: sudo bash firmware_config/install.sh"
ALLOW_CAMERA = (
    "the service has no network until you let it reach the camera; follow "
    "/opt/facelatch/current/firmware_config/systemd/network-camera.conf"
)
_BOOT_FILE = "boot/firmware/facelatch.txt"


def serves(home: Home) -> bool:
    """Whether the installed service uses this home. Other homes must not touch the system."""
    installed = (machine.ROOT / "etc/systemd/system" / UNIT).exists()
    return installed and home.path.resolve() == SERVICE_HOME.resolve()


def unit_property(name: str) -> str | None:
    return machine.output_of("systemctl", "show", "--value", "--property", name, UNIT)


def is_started() -> bool:
    """Also true between two tries of a service that keeps failing."""
    return unit_property("ActiveState") in ("active", "activating", "reloading")


def control(verb: str) -> None:
    if subprocess.run(["systemctl", verb, UNIT], stderr=subprocess.DEVNULL).returncode:
        raise FacelatchError(f"The door's service would not {verb}; see: journalctl -u facelatch")


def boot_line(relay: Relay) -> str:
    """Has the firmware hold the relay's pin at its locked level until the door claims it."""
    return f"gpio={relay.pin}=op,{'dl,pd' if relay.active == 'high' else 'dh,pu'}"


def boot_lines() -> list[str]:
    """The door's lines that the firmware will read at the next boot."""
    config = (machine.read("boot/firmware/config.txt") or "").splitlines()
    return (
        (machine.read(_BOOT_FILE) or "").splitlines() if "include facelatch.txt" in config else []
    )


def save_boot_line(relay: Relay) -> None:
    if lines := boot_lines():
        kept = [line for line in lines if not line.startswith("gpio=")]
        text = "\n".join([*kept, boot_line(relay), ""])
        write_atomically(machine.ROOT / _BOOT_FILE, text.encode(), mode=0o644)
