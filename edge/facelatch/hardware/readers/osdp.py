"""An OSDP reader on a serial line, which is heard only through its secure channel."""

import io
import math
import os
import secrets
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import osdp
from osdp import commands, events

from facelatch.errors import FacelatchError
from facelatch.hardware.readers.formats import FrameDecoder
from facelatch.hardware.readers.reader import Reading
from facelatch.home import Home
from facelatch.reasons import Reason
from facelatch.settings.reader import ReaderSettings

#: How long a reader may take to answer after the port opens, and the wait before trying again.
CONNECT_SECONDS, RETRY_SECONDS = 8.0, 1.0
_POLL_SECONDS, _QUIET_SECONDS = 0.02, 0.5
_KEY_BYTES = 16
#: The standard sends "*" as delete and "#" as return; some readers send the characters.
_KEYS = {**{ord(key): key for key in "0123456789*#"}, 0x7F: "*", 0x0D: "#"}
_SILENT = "The OSDP reader does not answer securely; check its wires, or run setup to pair it"


class _Port(osdp.SerialChannel):
    """Keeps its errors, which the library's own thread would die of."""

    error: OSError | None = None

    def read(self, max_bytes: int) -> bytes:
        try:
            return super().read(max_bytes)
        except OSError as error:
            self.error = error
            return b""

    def write(self, buf: bytes) -> int:
        try:
            return super().write(buf)
        except OSError as error:
            self.error = error
            return 0

    def flush(self) -> None:
        while self.read(4096):
            pass


@contextmanager
def _bus(
    settings: ReaderSettings, key: bytes, pairing: bool = False
) -> Iterator[tuple[osdp.ControlPanel, _Port]]:
    try:
        port = _Port(settings.osdp_port, settings.osdp_baud)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "it is not a serial port"
        raise FacelatchError(
            f"{settings.osdp_port} cannot be opened ({cause}); check the RS-485 adapter"
        ) from error
    # Without EnforceSecure the library tries the standard's default key, and then installs ours.
    flags = [osdp.LibFlag.EnableNotification if pairing else osdp.LibFlag.EnforceSecure]
    reader = osdp.PDInfo(
        settings.osdp_address, port, scbk=key, flags=flags, baud_rate=settings.osdp_baud
    )
    with port:
        panel = osdp.ControlPanel([reader], osdp.LogLevel.Emergency)
        panel.start()
        try:
            yield panel, port
        finally:
            panel.teardown()


def pair_reader(home: Home, settings: ReaderSettings) -> None:
    """Give a reader in install mode this door's own key. One that has it already is left as it is.

    The key crosses the wire under the standard's public key, so pair before the wire is exposed.
    """
    if not home.reader_key.exists():  # Saved first: a reader whose key is lost must be reset.
        home.write(home.reader_key, secrets.token_bytes(_KEY_BYTES))
    give_up = time.monotonic() + 2 * CONNECT_SECONDS
    with _bus(settings, _saved_key(home), pairing=True) as (panel, _):
        while time.monotonic() < give_up:
            news = panel.get_event(settings.osdp_address, _QUIET_SECONDS)
            match news:
                case events.Notification(
                    type=osdp.NotificationType.SecureChannelStatus, active=True, scbk_d=False
                ):
                    return
    raise FacelatchError(
        "The reader did not take its key; check its wires, address and speed, and put it in "
        "install mode as its manual says"
    )


def _saved_key(home: Home) -> bytes:
    with suppress(OSError):
        if len(key := home.reader_key.read_bytes()) == _KEY_BYTES:
            return key
    raise FacelatchError('The OSDP reader has no key; pair it with "facelatch setup"')


class OsdpReader:
    """A thread of its own does all the waiting, and opens the port again after any fault."""

    deadline = math.inf

    def __init__(self, home: Home, settings: ReaderSettings) -> None:
        self._home = home
        self._settings = settings
        self._frames = FrameDecoder(settings.pin_bits)
        self._readings: deque[Reading] = deque(maxlen=64)
        self._news = io.FileIO(os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC))
        self._faults: dict[Reason, str] = {}
        self._lit: set[str] = set()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="osdp", daemon=True)
        self._thread.start()

    def fileno(self) -> int:
        return self._news.fileno()

    @property
    def faults(self) -> dict[Reason, str]:
        return dict(self._faults)

    def read(self, now: float) -> list[Reading]:
        self._news.read(8)
        return [self._readings.popleft() for _ in range(len(self._readings))]

    def show(self, lit: set[str]) -> None:
        self._lit = lit

    def close(self) -> None:
        self._closing.set()
        self._thread.join(1.0)

    def _run(self) -> None:
        with self._news:
            while not self._closing.is_set():
                try:
                    with _bus(self._settings, _saved_key(self._home)) as (panel, port):
                        self._converse(panel, port)
                except Exception as error:
                    self._set_fault(Reason.READER_FAULT, str(error))
                self._closing.wait(RETRY_SECONDS)

    def _converse(self, panel: osdp.ControlPanel, port: _Port) -> None:
        """Returns when the reader is closed, and raises when the link is lost."""
        address, give_up = self._settings.osdp_address, time.monotonic() + CONNECT_SECONDS
        while not panel.is_sc_active(address):
            if self._closing.wait(_POLL_SECONDS):
                return
            if port.error or time.monotonic() > give_up:
                raise FacelatchError(_SILENT)
        # A reader keeps what it read while the link was down, and sends that first.
        while not self._closing.is_set() and panel.get_event(address, _QUIET_SECONDS):
            pass
        self._set_fault(Reason.READER_FAULT, None)
        panel.submit_command(address, commands.Status(type=osdp.StatusReportType.Local))
        shown: list[commands.Command] = []
        while not self._closing.is_set():
            event = panel.get_event(address, _POLL_SECONDS)
            if port.error or not panel.is_sc_active(address):
                raise FacelatchError(_SILENT)
            if isinstance(event, events.Status):
                self._take_status(event)
            elif isinstance(event, events.CardRead | events.KeyPress):
                self._take_input(event)
            wanted = _commands_for(self._lit)
            for command in (each for each in wanted if each not in shown):
                panel.submit_command(address, command)
            shown = wanted

    def _take_status(self, status: events.Status) -> None:
        if status.type == osdp.StatusReportType.Local and status.report:
            tampered = Reason.READER_TAMPER
            self._set_fault(tampered, tampered.text if status.report[0] else None)

    def _take_input(self, event: events.CardRead | events.KeyPress) -> None:
        now = time.monotonic()
        if isinstance(event, events.CardRead):
            bits = "".join(f"{byte:08b}" for byte in event.data)[: event.bits]
            readings = [self._frames.frame(bits, now)]
        else:
            readings = [self._frames.press(_KEYS.get(code, "*"), now) for code in event.data]
        self._readings.extend(reading for reading in readings if reading)
        os.eventfd_write(self.fileno(), 1)

    def _set_fault(self, reason: Reason, text: str | None) -> None:
        others = {key: words for key, words in self._faults.items() if key != reason}
        self._faults = {**others, reason: text} if text else others
        os.eventfd_write(self.fileno(), 1)


def _commands_for(lit: set[str]) -> list[commands.Command]:
    """The state of the reader's light and buzzer."""
    colours = {"led_green": osdp.LEDColor.Green, "led_red": osdp.LEDColor.Red}
    colour = next((colours[name] for name in colours if name in lit), osdp.LEDColor.Black)
    light = commands.LED(permanent=commands.PermanentLEDParams(on_color=colour, on_count=1))
    if "buzzer" not in lit:
        return [light, commands.Buzzer(control_code=osdp.BuzzerControlCode.Off)]
    # For a second at most, so that it falls silent if the link is lost.
    return [light, commands.Buzzer(on_count=10, rep_count=1)]
