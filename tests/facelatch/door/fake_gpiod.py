"""A Raspberry Pi's GPIO header in a folder, so that it outlives and is shared by processes.

It has the real one's traps: chips are numbered anyhow, an output keeps its level when its line is
released or its process dies, a claimed line is busy, and a full edge queue drops its oldest.
"""

import errno
import fcntl
import os
import select
import struct
import time
from pathlib import Path
from types import SimpleNamespace

import gpiod
from gpiod.line import Bias, Direction, Edge, Value

from facelatch.hardware import gpio

PI_5 = {"gpiochip0": "gpio-brcmstb@107d508500", "gpiochip13": "pinctrl-rp1"}
_EDGE = struct.Struct("qii")


class Board:
    def __init__(self, folder, chips=None):
        self.folder = Path(folder)
        if not self.folder.exists():
            self.folder.mkdir()
            for name, label in (PI_5 if chips is None else chips).items():
                (self.folder / name).write_text(label)

    def plug_in(self, patch=setattr):
        """Stand in for gpiod in this process. In a test, pass `monkeypatch.setattr`."""
        patch(gpio, "DEVICES", self.folder)
        patch(gpiod, "Chip", _Chip)
        patch(gpiod, "request_lines", lambda *args, **kwargs: _Request(self, *args, **kwargs))
        return self

    def timed_history(self, pin):
        """Every level that was driven on the pin, with its monotonic time."""
        path = self.folder / f"driven-{pin}"
        lines = path.read_text().splitlines() if path.exists() else []
        return [(int(level), float(when)) for level, when in map(str.split, lines)]

    def history(self, pin):
        """The same without times and repeats."""
        levels = [level for level, _ in self.timed_history(pin)]
        return [level for i, level in enumerate(levels) if not i or level != levels[i - 1]]

    def level(self, pin):
        return self.history(pin)[-1]

    def ground(self, pin, grounded=True):
        """Close or open a contact between the pin and ground."""
        mark = self.folder / f"grounded-{pin}"
        mark.touch() if grounded else mark.unlink(missing_ok=True)
        self._queue(pin, _EDGE.pack(time.monotonic_ns(), pin, not grounded))

    def wiegand(self, d0, d1, *frames, age=0.0):
        """Frames of bits, 2 ms a bit and 50 ms apart, the last of which ended `age` seconds ago."""
        edges, at = [], time.monotonic_ns() - int(age * 1e9)
        for frame in reversed(frames):
            for bit in reversed(frame):
                pin = d1 if bit == "1" else d0
                edges += [_EDGE.pack(at, pin, True), _EDGE.pack(at - 50_000, pin, False)]
                at -= 2_000_000
            at -= 50_000_000
        self._queue(d0, b"".join(reversed(edges)))

    def _queue(self, pin, data):
        path = self.folder / f"edges-{pin}"
        if path.exists():
            descriptor = os.open(path, os.O_RDWR)
            os.write(descriptor, data)
            os.close(descriptor)


def card_bits(facility, number, length=26):
    data = f"{facility << 16 | number:0{length - 2}b}"
    half = len(data) // 2
    return f"{data[:half].count('1') % 2}{data}{1 - data[half:].count('1') % 2}"


def key_frames(keys, length=4):
    codes = ["0123456789*#".index(key) for key in keys]
    return [f"{(code ^ 15) << 4 | code:08b}"[-length:] for code in codes]


class _Chip:
    def __init__(self, path):
        self._label = Path(path).read_text()
        if self._label == "forbidden":
            raise PermissionError(errno.EACCES, "Permission denied")

    def get_info(self):
        return SimpleNamespace(label=self._label)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


class _Request:
    def __init__(self, board, path, config, consumer=None, event_buffer_size=None):
        assert Path(path).read_text().startswith("pinctrl-"), "not the header's chip"
        ((pins, self._settings),) = config.items()
        self._board = board
        self._queue_size = event_buffer_size or 16 * len(pins)
        self._count = 0
        self._levels = {}
        self._open = []
        for pin in pins:
            self._open.append(os.open(board.folder / f"claim-{pin}", os.O_RDONLY | os.O_CREAT))
            try:
                fcntl.flock(self._open[-1], fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.release()
                raise OSError(errno.EBUSY, "Device or resource busy") from None
        if self._settings.direction == Direction.OUTPUT:
            for pin in pins:
                self._open.append(
                    os.open(board.folder / f"driven-{pin}", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
                )
                self._levels[pin] = [self._open[-1], None]
                self.set_value(pin, self._settings.output_value)
            return
        fifo = board.folder / f"edges-{pins[0]}"
        if not fifo.exists():
            os.mkfifo(fifo)
        self.fd = os.open(fifo, os.O_RDWR)
        self._open.append(self.fd)

    def set_value(self, pin, value):
        level = int((value == Value.ACTIVE) != self._settings.active_low)
        self._levels[pin][1] = level
        os.write(self._levels[pin][0], f"{level} {time.monotonic()}\n".encode())

    def get_value(self, pin):
        if (self._board.folder / f"grounded-{pin}").exists():
            level = 0
        elif pin in self._levels:
            level = self._levels[pin][1]
        else:
            level = self._settings.bias == Bias.PULL_UP or pin <= 8
        return Value.ACTIVE if bool(level) != self._settings.active_low else Value.INACTIVE

    def wait_edge_events(self, timeout=None):
        return bool(select.select([self.fd], [], [], timeout)[0])

    def read_edge_events(self, max_events=None):
        events = []
        for when, pin, rising in _EDGE.iter_unpack(os.read(self.fd, 65536)):
            if self._settings.edge_detection in (
                Edge.BOTH,
                Edge.RISING if rising else Edge.FALLING,
            ):
                self._count += 1
                events.append(
                    SimpleNamespace(timestamp_ns=when, line_offset=pin, global_seqno=self._count)
                )
        return events[-self._queue_size :]

    def release(self):
        while self._open:
            os.close(self._open.pop())
