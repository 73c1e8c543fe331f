"""What people run instead, each as its own tutorials have it."""

from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from facelatch.matching import gabor
from facelatch.numeric.arrays import Array, Image
from facelatch_tools.assets import YUNET, fetch
from facelatch_tools.networks.sface import plain_sface
from facelatch_tools.simulation.stage import HEIGHT, WIDTH


class StockLoop:
    """OpenCV's YuNet and float SFace on every frame. `shrink` reduces only what YuNet sees."""

    def __init__(self, shrink: int = 1) -> None:
        self._shrink = shrink
        self._size = (WIDTH // shrink, HEIGHT // shrink)
        no_config = np.empty(0, np.uint8)
        yunet = np.frombuffer(fetch(YUNET), np.uint8)
        sface = np.frombuffer(plain_sface().SerializeToString(), np.uint8)
        self._detector = cv2.FaceDetectorYN.create("onnx", yunet, no_config, self._size, 0.6)
        self._recogniser = cv2.FaceRecognizerSF.create("onnx", sface, no_config)

    def __call__(self, frame: Image) -> list[Array]:
        """Each face's embedding."""
        _, faces = self._detector.detect(cv2.resize(frame, self._size))
        return [
            self._recogniser.feature(self._recogniser.alignCrop(frame, face * self._shrink))
            for face in (() if faces is None else faces)
        ]


class Dlib:
    """What `face_recognition.face_encodings` does by default: HOG, five points, the ResNet."""

    def __init__(self, models: Path) -> None:
        import dlib

        self._detect = dlib.get_frontal_face_detector()
        self._shape = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
        self._network = dlib.face_recognition_model_v1(
            str(models / "dlib_face_recognition_resnet_model_v1.dat")
        )

    @staticmethod
    def if_installed() -> "Dlib | None":
        # Located and not imported, because it needs a setuptools that Python no longer ships.
        models = find_spec("face_recognition_models")
        if find_spec("dlib") and models and models.origin:
            return Dlib(Path(models.origin).parent / "models")
        return None

    def __call__(self, frame: Image) -> list[Array]:
        """Each face's embedding."""
        rgb = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
        return [
            np.array(self._network.compute_face_descriptor(rgb, self._shape(rgb, box), 1))
            for box in self._detect(rgb, 1)
        ]


class GaborBank:
    """Forty filters, out to three standard deviations, as eighty `cv2.filter2D` calls."""

    def __init__(self, sigma: float) -> None:
        self._pairs = []
        for frequency in gabor.K_MAX / gabor.SPACING ** np.arange(gabor.SCALES):
            spread, wavelength = sigma / frequency, 2 * np.pi / frequency
            size = (2 * round(3 * spread) + 1,) * 2
            for angle in np.pi * np.arange(gabor.ORIENTATIONS) / gabor.ORIENTATIONS:
                self._pairs.append(
                    [
                        cv2.getGaborKernel(size, spread, angle, wavelength, 1, phase, cv2.CV_32F)
                        for phase in (0, np.pi / 2)
                    ]
                )

    def __call__(self, face: Image) -> list[Array]:
        """The magnitudes alone, with no projection after them."""
        pixels = face.astype(np.float32)
        return [
            cv2.magnitude(cv2.filter2D(pixels, -1, real), cv2.filter2D(pixels, -1, imaginary))
            for real, imaginary in self._pairs
        ]
