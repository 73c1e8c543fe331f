"""Checks of the computer: board, power, heat, clock, swap, disk and boot settings."""

import platform
import shutil
import sys
from pathlib import Path

from facelatch.doctor import machine, service
from facelatch.doctor.finding import Finding, fault, ok, skipped, warning
from facelatch.door.clock import clock_is_set
from facelatch.home import Home
from facelatch.settings.model import Settings

NOT_A_PI = skipped("this is not a Raspberry Pi")

# Bits of the firmware's `get_throttled`.
_LOW_VOLTAGE_NOW, _LOW_VOLTAGE_SINCE_BOOT = 1 << 0, 1 << 16
_THROTTLES_AT_CELSIUS = 80
_FLAT_BATTERY_MICROVOLTS = 2_000_000
_DISK_FULL_MB, _DISK_LOW_MB = 20, 500


def check_board() -> Finding:
    python = f"Python {platform.python_version()}"
    if sys.maxsize < 2**32:
        return fault(f"{python} is 32-bit", "write the 64-bit Raspberry Pi OS to the card")
    return ok(f"{machine.pi_model() or f'{platform.machine()}, not a Raspberry Pi'}; {python}")


def check_power() -> Finding:
    if not machine.pi_model():
        return NOT_A_PI
    flags = machine.output_of("vcgencmd", "get_throttled") or ""
    if not flags.startswith("throttled="):
        return warning(
            "the firmware does not report its supply",
            "run this with sudo; vcgencmd comes with: sudo apt install raspi-utils",
        )
    bits = int(flags.removeprefix("throttled="), 16)
    fix = "use the official supply and a short cable, and give the lock a supply of its own"
    if bits & _LOW_VOLTAGE_NOW:
        return fault("the voltage is too low, which can damage the SD card's data", fix)
    if bits & _LOW_VOLTAGE_SINCE_BOOT:
        return warning("the voltage has dipped since boot", fix)
    return ok("no low voltage since boot")


def check_heat() -> Finding:
    if not machine.pi_model():
        return NOT_A_PI
    if (reading := machine.read("sys/class/thermal/thermal_zone0/temp")) is None:
        return skipped("there is no temperature sensor")
    celsius = int(reading) / 1000
    if celsius >= _THROTTLES_AT_CELSIUS:
        return warning(f"{celsius:.0f} °C slows the Pi down", "shade the box, and fit a heat sink")
    return ok(f"{celsius:.0f} °C")


def check_clock(settings: Settings) -> Finding:
    # Asked even while the network gives the time, since the next power cut may be without it.
    if settings.door.trust_clock and (flaw := _hardware_clock_flaw()):
        return fault(
            f"trust_clock is set, but {flaw}, so the time will be wrong after a power cut",
            "fit a clock battery, or remove trust_clock from the settings",
        )
    if clock_is_set():
        return ok("set from the network")
    if settings.door.trust_clock:
        return ok("from the hardware clock, which the settings trust")
    return warning(
        "not set since boot, so schedules and guest passes wait; others get in",
        "connect a network and run: sudo timedatectl set-ntp true. "
        "With a clock battery, set trust_clock under [door]",
    )


def _hardware_clock_flaw() -> str | None:
    if machine.read("sys/class/rtc/rtc0/hctosys") != "1":
        return "no hardware clock gave the time"
    # The clock of a Pi 5 runs whenever the Pi does, battery or not. Other clocks lack this file.
    microvolts = machine.read("sys/class/rtc/rtc0/battery_voltage")
    if microvolts is not None and int(microvolts) < _FLAT_BATTERY_MICROVOLTS:
        return "the clock's battery is flat or missing"
    return None


def check_swap(home: Home) -> Finding:
    if not service.serves(home):
        return skipped("no service is installed for this home")
    if len((machine.read("proc/swaps") or "").splitlines()) <= 1:  # The first line is a heading.
        return ok("there is no swap")
    if "memory" in (machine.read("sys/fs/cgroup/cgroup.controllers") or "").split():
        return ok("the door's memory is never swapped")
    waiting = "cgroup_enable=memory" in (machine.read("boot/firmware/cmdline.txt") or "").split()
    return fault(
        "the memory cgroup is off, so keys and faces can be swapped onto the card",
        "reboot" if waiting else f"{service.REINSTALL}; then reboot",
    )


def check_disk(home: Home) -> Finding:
    folder = next(path for path in (home.path, *home.path.parents) if path.exists())
    free = shutil.disk_usage(folder).free // 2**20
    fix = "free some: sudo apt clean; sudo journalctl --vacuum-size=50M"
    if flaw := _mount_flaw(folder):
        return flaw
    if free < _DISK_FULL_MB:
        return fault(f"{free} MB are free, so changes and the log cannot be saved", fix)
    if free < _DISK_LOW_MB:
        return warning(f"{free} MB are free", fix)
    return ok(f"{free / 1024:.1f} GB free")


def _mount_flaw(folder: Path) -> Finding | None:
    mount = machine.output_of("findmnt", "-no", "FSTYPE,OPTIONS", "--target", str(folder)) or ""
    kind, _, options = mount.rpartition("\n")[2].partition(" ")
    if "ro" in options.strip().split(","):
        return fault(
            f"{folder} is read-only, as it becomes when a card fails",
            "back up at once, and restore onto a new card",
        )
    if machine.pi_model() and kind in ("overlay", "tmpfs"):
        return fault(
            f"{folder} is kept in memory, so a removed person would be back after a reboot",
            "switch the overlay file system off in raspi-config",
        )
    return None


def check_strict_gpiod() -> Finding:
    if not (model := machine.pi_model()):
        return NOT_A_PI
    # Both drivers can be loaded, and only the header's counts.
    rp1 = any(name in model for name in ("Pi 5", "Module 5"))
    driver = "pinctrl_rp1" if rp1 else "pinctrl_bcm2835"
    persists = machine.read(f"sys/module/{driver}/parameters/persist_gpio_outputs")
    if persists == "N":
        return ok("a crash releases the relay's pin")
    if persists is None:
        return warning(
            "this kernel does not say whether a crash releases the relay's pin",
            "sudo apt full-upgrade, reboot, and try the crash test in docs/install.md",
        )
    waiting = "dtparam=strict_gpiod" in service.boot_lines()
    return fault(
        "after a crash the relay's pin would stay as it was, even unlocked",
        "reboot" if waiting else "add dtparam=strict_gpiod to /boot/firmware/config.txt and reboot",
    )


def check_boot_level(home: Home, settings: Settings) -> Finding:
    if not (machine.pi_model() and service.serves(home)):
        return skipped("this is not the installed door of a Raspberry Pi")
    if not (relay := settings.lock.relay):
        return skipped("no relay is set up")
    lines = service.boot_lines()
    wanted = service.boot_line(relay)
    found = [line for line in lines if line.startswith("gpio=")]
    if found == [wanted]:
        return ok(f"the firmware holds the door locked ({wanted})")
    if found:
        return fault(f"the firmware sets {found[-1]}, not {wanted}", "sudo facelatch setup")
    return warning(
        "only its resistor holds the relay off while the Pi boots",
        "sudo facelatch setup" if lines else f"{service.REINSTALL}; then sudo facelatch setup",
    )
