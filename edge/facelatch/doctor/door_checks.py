"""Checks of the settings, the pins and the running door. None of them claims or moves a pin."""

import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from facelatch.doctor import service
from facelatch.doctor.finding import Finding, fault, fault_from, ok, skipped, warning
from facelatch.home import Home
from facelatch.ipc.status import Status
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
    findings = list(_doubts_about_real_lock(settings)) if settings.lock.pin else []
    if settings.door.dry_run:
        findings.append(
            warning("this is a dry run, which lets nobody in", "remove dry_run under [door]")
        )
    return findings or [ok(f"ways in: {', '.join(settings.ways())}")]


def _doubts_about_real_lock(settings: Settings) -> Iterator[Finding]:
    io, ways, one_camera = settings.io, settings.ways(), not settings.camera.paired
    if not has_reader(settings) and "face" not in ways:
        yield fault(
            "every way in needs a card or PIN, and there is no reader",
            "fit a reader and run: facelatch setup",
        )
    if one_camera and "face" in ways:
        yield warning(
            "a face alone opens this door, and clips that follow the prompts can fool one camera",
            "add a second camera, or ask for a card or PIN as well, with: facelatch setup",
        )
    can_prompt = io.buzzer or (io.led_left and io.led_right) or settings.reader.osdp_port
    if one_camera and any("face" in way for way in ways) and not can_prompt:
        yield warning(
            "nothing shows a visitor which way to turn, so a face will not get in",
            "fit two LEDs, a buzzer or a second camera, and run: facelatch setup",
        )
    if settings.door.unlocked_schedule and not settings.lock.continuous_duty:
        yield warning(
            "unlocked_schedule does nothing, since the lock is not rated for continuous duty",
            "if its label allows, set continuous_duty under [lock]",
        )


def has_reader(settings: Settings) -> bool:
    return bool(settings.io.wiegand_d0 or settings.reader.osdp_port)


def check_reader(home: Home, settings: Settings) -> Finding:
    """Whether an OSDP reader answers is for the door to find, since it holds the port."""
    if not (port := settings.reader.osdp_port):
        return skipped("there is no OSDP reader")
    if not Path(port).exists():
        return fault(
            f"there is no serial port at {port}",
            "plug the adapter in, and compare osdp_port under [reader] with: ls /dev/serial/by-id",
        )
    if not home.reader_key.exists():
        return fault("the reader has not been given its key", "facelatch setup")
    return ok(f"OSDP on {port}, with this door's own key")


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
    if status.held_unlocked_until:
        findings.append(warning("held unlocked", "if that is not meant: facelatch lock"))
    findings += [
        warning(
            f"{pause.what} are paused after failed tries",
            f"wait {pause.seconds:.0f} s, or: facelatch end-pauses",
        )
        for pause in status.pauses
    ]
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
