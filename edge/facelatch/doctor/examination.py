"""`facelatch doctor`: runs every check, so that one that fails never hides the next."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import ParamSpec

from facelatch.api import Facelatch
from facelatch.doctor import camera_check, door_checks, libraries, store_checks, system_checks
from facelatch.doctor.finding import Finding, fault, fault_from, skipped
from facelatch.door.client import DoorClient
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings.file import load_settings
from facelatch.settings.model import Settings, SettingsError
from facelatch.system.instance import is_running

Results = Iterator[tuple[str, Finding]]
Arguments = ParamSpec("Arguments")

_LOOK_IT_UP = "see docs/troubleshooting.md"


def examine(home: Home) -> Results:
    """Each check's name with what it found, as soon as it is known."""
    home.check_access()
    yield from _run("board", system_checks.check_board)
    yield from _run("power", system_checks.check_power)
    yield from _run("heat", system_checks.check_heat)
    yield from _run("disk", system_checks.check_disk, home)
    yield from _run("swap", system_checks.check_swap, home)
    yield from _run("strict_gpiod", system_checks.check_strict_gpiod)
    yield from _run("runtimes", libraries.check_libraries)
    yield from _run("home", door_checks.check_files, home)
    yield from _run("service", door_checks.check_service, home)

    running, status = is_running(home), None
    with suppress(FacelatchError):
        status = DoorClient(home).status()
    yield from _run("door", door_checks.check_door, home, running, status)

    try:
        settings = load_settings(home)
    except SettingsError as error:
        yield "settings", fault_from(error, f"correct {home.settings}")
        for name in ("clock", "gpio", "boot", "reader", "camera", "geometry"):
            yield name, skipped("the settings cannot be read")
        yield from _examine_store(home, Settings())
        return
    yield from _run("settings", door_checks.check_settings, settings)
    yield from _run("clock", system_checks.check_clock, settings)
    yield from _run("gpio", door_checks.check_gpio, home, settings, status)
    yield from _run("boot", system_checks.check_boot_level, home, settings)
    yield from _run("reader", door_checks.check_reader, home, settings)
    if not any("face" in way for way in settings.ways()):
        yield "camera", skipped("no way in uses a face")
    elif running:
        yield from _run("camera", camera_check.check_doors_camera, home, settings.camera, status)
    else:
        yield from _run("camera", camera_check.check_free_camera, home, settings.camera)
    yield from _run("geometry", camera_check.check_geometry, home, settings.camera)
    yield from _examine_store(home, settings)


def _examine_store(home: Home, settings: Settings) -> Results:
    try:
        api = Facelatch(home)
    except (FacelatchError, OSError) as error:
        yield "database", fault_from(error, _LOOK_IT_UP)
        return
    with api:
        yield from _run("database", store_checks.check_database, api)
        yield from _run("log", store_checks.check_log, api)
        yield from _run("bundle", store_checks.check_bundle, api)
        yield from _run("people", store_checks.check_people, api, settings)
        yield from _run("strangers", store_checks.check_strangers, api)


def _run(
    name: str,
    check: Callable[Arguments, Finding | list[Finding]],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Results:
    try:
        found = check(*args, **kwargs)
    except FacelatchError as error:
        found = fault_from(error, _LOOK_IT_UP)
    except Exception as error:
        found = fault(f"it could not be checked: {type(error).__name__}: {error}", _LOOK_IT_UP)
    for finding in found if isinstance(found, list) else [found]:
        yield name, finding
