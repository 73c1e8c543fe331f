"""Checks of the settings, the pins and the running door. None of them claims or moves a pin."""

import stat
from contextlib import suppress

from facelatch.core.events import Status
from facelatch.doctor import service
from facelatch.doctor.finding import Finding, fault, fault_from, ok, skipped, warning
from facelatch.home import Home
from facelatch.settings.model import Settings
from facelatch.settings.relay import Relay


def check_files(home: Home) -> Finding:
    if not home.path.is_dir():
        return fault(f"there is no home at {home.path}", "facelatch setup")
    home_status = home.path.stat()
    if stat.S_IMODE(home_status.st_mode) & 0o077:
        return warning(f"other users can look into {home.path}", f"sudo chmod 700 {home.path}")
    for path in home.path.rglob("*"):
        with suppress(FileNotFoundError):  # The database's side files come and go.
            if path.lstat().st_uid != home_status.st_uid:
                return fault(
                    f"{path} has another owner than the home, so the door may be unable to open it",
                    f"sudo chown -R --reference={home.path} {home.path}",
                )
    return ok(f"{home.path} is its owner's alone")


def check_settings(settings: Settings) -> list[Finding]:
    """Valid settings that will not do what their owner expects."""
    door, io = settings.door, settings.io
    findings = []
    if door.dry_run:
        findings.append(
            warning("this is a dry run, which lets nobody in", "remove dry_run under [door]")
        )
    if settings.lock.pin and not io.wiegand_d0 and "face" not in door.entry:
        findings.append(
            fault(
                "every way in needs a card or PIN, and there is no reader",
                "fit a Wiegand reader and run: facelatch setup",
            )
        )
    if (
        settings.lock.pin
        and "face" in door.entry
        and not (io.buzzer or (io.led_left and io.led_right))
    ):
        findings.append(
            warning(
                "nothing shows a visitor which way to turn, so a face alone will not get in",
                "fit two LEDs or a buzzer and run: facelatch setup",
            )
        )
    return findings or [ok(f"ways in: {', '.join(door.entry)}")]


def check_gpio(home: Home, settings: Settings, status: Status | None) -> Finding:
    if status and status.simulated:
        return skipped("the running door has the simulated lock")
    if not (relay := settings.lock.relay):
        return fault("no relay is set up", "facelatch setup")
    if status and (status.relay_pin, status.relay_active) != relay:
        return fault(
            f"the running door drives GPIO {status.relay_pin}, active-{status.relay_active}, "
            "which the settings no longer name",
            "restart the door",
        )
    if Relay.saved(home) != relay:
        return fault(
            '"facelatch lock" would drive another relay than the settings name', "facelatch setup"
        )
    return _check_lines({"lock.pin": relay.pin, **settings.io.pins}, relay, held=bool(status))


def _check_lines(pins: dict[str, int], relay: Relay, held: bool) -> Finding:
    import gpiod

    from facelatch.hardware.gpio import header_chip

    with gpiod.Chip(header_chip()) as chip:
        for name, pin in pins.items():
            line = chip.get_line_info(pin)
            if line.used and line.consumer != "facelatch":
                return fault(
                    f"GPIO {pin} ({name}) is taken by {line.consumer or 'the kernel'}",
                    "stop that program, remove its overlay from config.txt, or use another pin",
                )
            if held and not line.used:
                return fault(f"the running door has not claimed GPIO {pin} ({name})", "restart it")
        return ok(f"relay on GPIO {relay.pin}, active-{relay.active}, of {chip.get_info().label}")


def check_door(home: Home, running: bool, status: Status | None) -> list[Finding]:
    installed = service.serves(home)
    if status is None:
        if running:
            restart = (
                "sudo systemctl restart facelatch" if installed else "end it and start it again"
            )
            return [fault("it is running, and does not answer", restart)]
        if installed:
            return [fault("not running", "sudo systemctl start facelatch; journalctl -u facelatch")]
        return [warning("not running", "facelatch run")]
    findings = [ok(f"running, {'locked' if status.locked else 'unlocked'}")]
    findings += [
        fault_from(f"alarm {code}: {text}", f'see "{code}" in docs/troubleshooting.md')
        for code, text in status.alarms.items()
    ]
    if status.lockdown:
        findings.append(warning("in lockdown", "facelatch lockdown off"))
    if pause := max(status.face_pause, status.pin_pause):
        paused = "faces" if status.face_pause == pause else "PINs"
        findings.append(warning(f"{paused} are paused after failed tries", f"wait {pause:.0f} s"))
    return findings


def check_service(home: Home) -> Finding:
    if not service.serves(home):
        return skipped("no service is installed for this home")
    if service.unit_property("UnitFileState") != "enabled":
        return warning(
            "the door will not start after a power cut", "sudo systemctl enable facelatch"
        )
    if restarts := int(service.unit_property("NRestarts") or 0):
        return warning(
            f"systemd has restarted the door {restarts} times", "see why: journalctl -u facelatch"
        )
    return ok("starts at boot")
