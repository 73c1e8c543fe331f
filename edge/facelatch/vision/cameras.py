"""Watches the cameras themselves, so that their faults are never blamed on a visitor."""

import math
from collections import deque
from dataclasses import replace
from enum import Enum

import cv2
import numpy as np

from facelatch.face.landmarks import Face
from facelatch.hardware.camera.frame import Frame
from facelatch.liveness.geometry import Geometry, Place, Sighting
from facelatch.liveness.two_cameras import FacePair
from facelatch.numeric.arrays import Array, Image
from facelatch.reasons import Reason
from facelatch.vision.client import CameraReport, GeometryState
from facelatch.vision.visit import VisitResult

#: Seconds between frames from which a camera is slow, and from which it is too slow to use.
_SLOW, _TOO_SLOW = 0.14, 0.24
_GAPS_KEPT = 8
_INSPECT_SECONDS = 1.0
#: A lens is covered if its picture's grey levels spread less than this, while the other's spread
#: this many times more.
_BLANK, _TIMES_RICHER = 4.0, 3.0
#: A picture is of one hue if its colours stray from that by fewer levels than this.
_ONE_HUE = 0.8
#: A face this near the middle, in widths of the picture, should be in the other picture too.
_MIDDLE = 0.12
#: Solid faces in a row that the geometry must fail to explain before the alarm.
_MISFITS = 2
#: The refusals that too few frames can cause.
_LOST_TRACK = (Reason.NOT_LIVE, Reason.FACE_CHANGED, Reason.CHALLENGE_ABANDONED)


class CameraFault(Enum):
    """Each has its alarm, and its cause and fix. The gravest comes first."""

    COVERED = Reason.SECOND_CAMERA_FAULT, "One camera shows nothing; uncover or clean its lens"
    UNSEEN = (
        Reason.SECOND_CAMERA_FAULT,
        "One camera did not see a face that the other saw; uncover it, or aim both alike",
    )
    KNOCKED = (
        Reason.SECOND_CAMERA_FAULT,
        "A camera seems to have been moved; fix it firmly, and learn the pair again",
    )
    OUT_OF_STEP = (
        Reason.SECOND_CAMERA_FAULT,
        "The cameras take their pictures at different moments; use two Pi cameras, a "
        "side-by-side module, or cameras that offer both 30 and 25 frames a second",
    )
    SLOW = (
        Reason.POOR_CAMERA,
        "The camera gives too few frames a second; add light, or choose a faster stream",
    )
    GREY = (
        Reason.POOR_CAMERA,
        "The camera's picture has no colour; switch off its night mode, and add a white light",
    )


class CameraWatch:
    def __init__(self, paired: bool = False) -> None:
        self.paired = paired
        self.geometry: Geometry | None = None
        #: Whether a geometry was learnt but cannot be read, so that no face can be checked by it.
        self.geometry_lost = False
        #: The camera in whose pictures faces are tracked.
        self.lead = 0
        self.is_grey = False
        self.faults: set[CameraFault] = set()
        #: The health that the controller was last told.
        self.reported: tuple[Reason | None, str] = (None, "")
        self._failure: str | None = None
        self._gaps = deque[float](maxlen=_GAPS_KEPT)
        #: Seconds between the camera's own frames, whether they are read or not.
        self._interval = 0.0
        self._misfits = 0
        self._blank: int | None = None
        self._last_frame = self._inspected = -math.inf

    @property
    def health(self) -> tuple[Reason | None, str]:
        """The alarm to raise, if any, with its cause and fix."""
        if self._failure:
            return Reason.SECOND_CAMERA_FAULT, self._failure
        return next((fault.value for fault in CameraFault if fault in self.faults), (None, ""))

    @property
    def delay(self) -> float:
        """Seconds between the frames that are looked at, if they are few; otherwise 0."""
        gap = min(self._gaps, default=0.0)
        return min(gap, 1.0) if gap > _SLOW else 0.0

    def report(self) -> CameraReport:
        """For `doctor`, which also hears of what has yet to cost anyone a visit."""
        fault, text = self.health
        if fault is None and self.is_grey and not self.paired:
            fault, text = CameraFault.GREY.value
        geometry: GeometryState = "learnt" if self.geometry else "none"
        if CameraFault.KNOCKED in self.faults:
            geometry = "knocked"
        slow_rate = 1 / self._interval if self._interval > _SLOW else None
        return CameraReport(fault, text, slow_rate, 2 if self.paired else 1, geometry)

    def see(self, frame: Frame) -> Frame:
        """Take note of a frame, and return it with the lead camera's view first."""
        self.paired |= bool(frame.second or frame.fault)
        self._failure = frame.fault
        self._time(frame)
        complete = frame.second or frame.fault or not self.paired
        if complete and frame.time - self._inspected >= _INSPECT_SECONDS:
            self._inspect(frame)
        if frame.second is None:
            self.lead = frame.camera
        return self.arranged(frame)

    def arranged(self, frame: Frame) -> Frame:
        other = frame.second
        if other is None or frame.camera == self.lead:
            return frame
        return replace(other, second=replace(frame, second=None), camera=self.lead)

    def prefer_first(self) -> None:
        """Reading the first camera alone costs least, so it leads whenever it can."""
        if self._blank != 0 and not self._failure:
            self.lead = 0

    def learnt(self, geometry: Geometry | None, lost: bool = False) -> None:
        self.geometry, self.geometry_lost, self._misfits = geometry, lost, 0
        self._set(CameraFault.KNOCKED, lost)

    def saw_in_both(self) -> None:
        self.faults.discard(CameraFault.UNSEEN)

    def saw_in_one_only(self, face: Face) -> None:
        if not self._failure and abs(Place.of(face).x) < _MIDDLE:
            self.faults.add(CameraFault.UNSEEN)

    def trusts(self, pair: FacePair, relief: float, in_step: bool) -> bool:
        """Whether the depth that a pair shows is real. `pair` has the lead camera's view first."""
        if self.lead == 1:
            pair, relief = pair.swapped(), -relief
        self._set(CameraFault.OUT_OF_STEP, not in_step)
        if not in_step:
            return False
        fits = not self.geometry_lost
        if geometry := self.geometry:
            fits = geometry.allows(relief) and geometry.explains(Sighting.of(*pair[:2]))
        self._misfits = 0 if fits else self._misfits + 1
        self._set(CameraFault.KNOCKED, self.geometry_lost or self._misfits >= _MISFITS)
        return fits

    def excuse(self, result: VisitResult) -> VisitResult:
        """The result, or a refusal that names the camera if that may have been the cause."""
        if result.live:
            self.faults -= {CameraFault.GREY, CameraFault.SLOW}
        if result.live or not result.failed:
            return result
        if self.is_grey and result.reason is Reason.NOT_LIVE:
            return self._blame(result, CameraFault.GREY)
        if self.delay >= _TOO_SLOW or (self.delay and result.reason in _LOST_TRACK):
            return self._blame(result, CameraFault.SLOW)
        return result

    def _blame(self, result: VisitResult, fault: CameraFault) -> VisitResult:
        if fault is not CameraFault.SLOW or self._interval > _SLOW:
            self.faults.add(fault)
        return replace(result, reason=Reason.POOR_CAMERA, failed=False)

    def _time(self, frame: Frame) -> None:
        if self._last_frame > -math.inf:
            self._gaps.append(frame.time - self._last_frame)
        self._last_frame = frame.time
        # Gaps may come of a busy processor, so a camera's own word counts for more.
        if stated := [view.interval for view in frame.views if view.interval]:
            self._interval = max(stated)
        elif len(self._gaps) >= _GAPS_KEPT // 2:
            self._interval = min(self._gaps)
        if not _SLOW < self._interval < _TOO_SLOW:
            self._set(CameraFault.SLOW, self._interval >= _TOO_SLOW)

    def _inspect(self, frame: Frame) -> None:
        self._inspected = frame.time
        views = [_colours(view.image) for view in frame.views]
        spreads = [float(colours.mean(axis=1).std()) for colours in views]
        dullest = int(np.argmin(spreads))
        blank = spreads[dullest] < _BLANK and max(spreads) > _TIMES_RICHER * _BLANK
        # Twice running, since a sleeve may pass before one lens.
        self._set(CameraFault.COVERED, blank and self._blank == dullest)
        self._blank = dullest if blank else None
        if blank:
            self.lead = 1 - dullest
        self.is_grey = _is_of_one_hue(views[int(np.argmax(spreads))])
        if not self.is_grey:
            self.faults.discard(CameraFault.GREY)

    def _set(self, fault: CameraFault, present: bool) -> None:
        (self.faults.add if present else self.faults.discard)(fault)


def _colours(image: Image) -> Array:
    """The mean colour of each of a few hundred cells, which averages the noise away."""
    sparse = cv2.resize(image, (160, 120), interpolation=cv2.INTER_NEAREST)
    cells = cv2.resize(sparse.astype(np.float32), (20, 15), interpolation=cv2.INTER_AREA)
    return cells.reshape(-1, 3)


def _is_of_one_hue(colours: Array) -> bool:
    """True of grey pictures, and of the purple ones that infrared light gives a colour sensor."""
    return bool(np.linalg.eigvalsh(np.cov(colours.T))[1] < _ONE_HUE**2)
