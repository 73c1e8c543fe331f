"""Drives a simulated door from the real Home Assistant, which runs in this process.

It runs on Home Assistant's Python, and reaches facelatch only through its commands.
"""

import asyncio
import getpass
import io
import logging
import os
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import yaml
from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components.image import async_get_image
from homeassistant.const import __version__
from homeassistant.helpers import entity_registry
from homeassistant.setup import async_setup_component
from PIL import Image

MANUAL = Path(__file__).parents[1] / "docs" / "home-assistant.md"
PORT, USERNAME, PASSWORD = 1883, "door", "only for this check"
PATIENCE = 60
CLIP_COLOUR = (200, 120, 40)
MAKE_CLIP = f"""
import cv2, numpy, sys
clip = cv2.VideoWriter(sys.argv[1], cv2.VideoWriter.fourcc(*"MJPG"), 10, (320, 240))
for _ in range(2000):
    clip.write(numpy.full((240, 320, 3), {CLIP_COLOUR[::-1]}, "uint8"))
clip.release()
"""
LOCK = "lock.front_door"
SETTINGS = f"""
[door]
ring_picture = true
unlock_seconds = 30.0
[lock]
continuous_duty = true
[mqtt]
host = "127.0.0.1"
tls = false
username = "{USERNAME}"
password = "{PASSWORD}"
remote_unlock = true
"""


class Complaints(logging.Handler):
    """What Home Assistant's MQTT integration and automations warn of."""

    def __init__(self):
        super().__init__(logging.WARNING)
        self.lines = []
        for name in ("mqtt", "automation"):
            logging.getLogger(f"homeassistant.components.{name}").addHandler(self)

    def emit(self, record):
        self.lines.append(record.getMessage())


async def facelatch(*arguments):
    command = ["facelatch", *arguments]
    await asyncio.to_thread(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)


async def eventually(what, condition):
    give_up = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < give_up, f"This never came about: {what}"
        await asyncio.sleep(0.05)


async def shows(hass, entity, state):
    await eventually(f"{entity} is {state}", lambda: hass.states.is_state(entity, state))


async def call(hass, entity, service, **data):
    domain = entity.partition(".")[0]
    await hass.services.async_call(domain, service, {"entity_id": entity, **data}, blocking=True)


def start(processes, *command):
    process = processes.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
    processes.callback(process.terminate)
    return process


def start_broker(processes, folder):
    passwords, settings = folder / "passwords", folder / "mosquitto.conf"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, USERNAME, PASSWORD], check=True)
    settings.write_text(
        f"user {getpass.getuser()}\nlog_dest none\npassword_file {passwords}\n"
        f"listener {PORT} 127.0.0.1\n"
    )
    start(processes, "mosquitto", "-c", settings)


def start_door(processes, folder):
    """Its camera is a clip of one colour, longer than this check."""
    os.environ["FACELATCH_HOME"] = str(folder / "home")
    bundle, clip = folder / "classic.bundle", folder / "clip.avi"
    for command in (
        ["python", "-c", MAKE_CLIP, clip],
        ["facelatch-tools", "export", "--profile", "classic", "--out", bundle],
        ["facelatch", "models", "install", bundle],
        ["facelatch", "add", "Zoë", "--card", "12:345"],
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (folder / "home" / "facelatch.toml").write_text(SETTINGS)
    start(processes, "facelatch", "mqtt")
    return start(processes, "facelatch", "run", "--lock", "simulated", "--source", clip)


async def start_home_assistant(folder):
    """Its core with the MQTT integration, set up through the form that a user fills in."""
    folder.mkdir()
    (folder / "configuration.yaml").write_text("{}")
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    assert await async_setup_component(hass, "homeassistant", {})
    await hass.async_start()
    flows = hass.config_entries.flow
    form = await flows.async_init("mqtt", context={"source": "user"})
    answers = {"broker": "127.0.0.1", "port": PORT, "username": USERNAME, "password": PASSWORD}
    answers["other_settings"] = {"set_client_cert": False, "set_ca_cert": "off"}
    result = await flows.async_configure(form["flow_id"], answers)
    assert result["type"] == "create_entry", result
    return hass


async def check_discovery(hass):
    await shows(hass, LOCK, "locked")
    sensors = ("lockdown", "held_unlocked", "paused", "tamper", "camera", "reader", "office_link")
    for name in sensors:
        await shows(hass, f"binary_sensor.front_door_{name}", "off")
    await shows(hass, "switch.front_door_lockdown", "off")
    await shows(hass, "image.front_door_doorbell_picture", "unknown")
    entities = entity_registry.async_get(hass).entities.values()
    assert len({entity.device_id for entity in entities}) == 1
    print(f"Discovery: {len(entities)} entities on one device")


async def check_events(hass):
    def entry():
        attributes = hass.states.get("event.front_door_entry").attributes
        return attributes.get("event_type"), attributes.get("person")

    await facelatch("present", "card", "9:9")
    await eventually("a refusal", lambda: entry() == ("denied", None))
    await facelatch("present", "card", "12:345")
    await eventually("an entry", lambda: entry() == ("unlocked", "Zoë"))
    await shows(hass, LOCK, "unlocked")
    print("Events: a refusal and an entry")


async def check_commands(hass):
    for _ in range(5):
        await call(hass, LOCK, "lock")
        await shows(hass, LOCK, "locked")
        await asyncio.sleep(0.5)  # For the next ticket, as no person is quicker.
        await call(hass, LOCK, "unlock")
        await shows(hass, LOCK, "unlocked")
    await call(hass, "switch.front_door_lockdown", "turn_on")
    await shows(hass, "switch.front_door_lockdown", "on")
    await shows(hass, LOCK, "locked")
    await asyncio.sleep(1.0)
    await call(hass, "switch.front_door_lockdown", "turn_off")
    await shows(hass, "binary_sensor.front_door_lockdown", "off")
    print("Commands: five unlocks of five, and a lockdown started and ended")


async def check_the_manuals_automations(hass):
    notices = []
    hass.services.async_register("notify", "mobile_app_my_phone", lambda c: notices.append(c.data))
    automations = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.S)[1])
    assert await async_setup_component(hass, "automation", {"automation": automations})
    await hass.async_block_till_done()

    await facelatch("present", "bell")
    await eventually("a notice of the ring", lambda: notices)
    picture = await async_get_image(hass, notices[0]["data"]["image"].rpartition("/")[2])
    colour = Image.open(io.BytesIO(picture.content)).getpixel((50, 50))
    assert all(abs(a - b) < 10 for a, b in zip(colour, CLIP_COLOUR, strict=True)), colour

    evening = "automation.the_door_is_still_unlocked"
    await call(hass, evening, "trigger", skip_condition=False)
    await facelatch("unlock", "--for", "3h")
    await shows(hass, "binary_sensor.front_door_held_unlocked", "on")
    await call(hass, evening, "trigger", skip_condition=False)
    assert ["held unlocked" in notice["message"] for notice in notices] == [False, True]
    print("Automations: a ring with the camera's picture, and a door held unlocked")


async def main(processes, folder):
    complaints = Complaints()
    start_broker(processes, folder)
    door, hass = await asyncio.gather(
        asyncio.to_thread(start_door, processes, folder), start_home_assistant(folder / "hass")
    )
    try:
        await check_discovery(hass)
        await check_events(hass)
        await check_commands(hass)
        await check_the_manuals_automations(hass)
        door.terminate()
        await shows(hass, LOCK, "unavailable")
        assert not complaints.lines, complaints.lines
    finally:
        await hass.async_stop()
    print(f"All is well in Home Assistant {__version__}")


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as started:
        asyncio.run(main(started, Path(scratch)))
