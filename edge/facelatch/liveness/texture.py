"""Passive liveness: two MiniFASNets look for the texture and the edges of a print or a screen."""

from typing import NamedTuple

import cv2
import numpy as np

from facelatch.bundle import Bundle
from facelatch.face.detect import Box
from facelatch.face.landmarks import Face
from facelatch.numeric.arrays import Image
from facelatch.numeric.runtime import LiteModel


class Net(NamedTuple):
    part: str
    #: How many times the face's box the network wants to see.
    reach: float


NETS = (Net("liveness/near.tflite", 2.7), Net("liveness/wide.tflite", 4.0))

_LIVE = 1  # The other two classes are kinds of fake.


class TextureCheck:
    """Gives the chance, from 0 to 1, that a face is there in person. It needs the whole frame."""

    def __init__(self, bundle: Bundle) -> None:
        self._models = [LiteModel(bundle.read(net.part)) for net in NETS]

    def score(self, face: Face) -> float:
        """The mean of both networks' opinions."""
        return sum(self.opinion(face, net) for net in range(len(NETS))) / len(NETS)

    def opinion(self, face: Face, net: int) -> float:
        """One network alone, by its place in `NETS`, so that the cost can be spread over frames."""
        model = self._models[net]
        region = surroundings(face.image, face.box, NETS[net].reach)
        # No averaging: the networks learnt on this plain resize, and read the grain it leaves.
        logits = model(cv2.resize(region, (model.side, model.side)), 1.0)[0].ravel()
        odds = np.exp(logits - logits.max())
        return float(odds[_LIVE] / odds.sum())


def surroundings(image: Image, box: Box, reach: float) -> Image:
    """`box` grown `reach` times, or as far as fits, and slid back inside the picture."""
    bounds = np.array(image.shape[1::-1])
    size = np.array([box.width, box.height])
    size = np.maximum(size * min(reach, *(bounds / size)), 1).astype(int)
    left, top = np.clip(box.centre - size / 2, 0, bounds - size).astype(int)
    return image[top : top + size[1], left : left + size[0]]
