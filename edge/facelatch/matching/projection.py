"""From the frontal 8-bit face to the ensemble's template, in integers (Chen et al., section 4).

This is the one description behind both the NumPy path and the ONNX graph.
"""

import numpy as np

from facelatch.face.frontal import HEIGHT, WIDTH
from facelatch.matching import fourier, gabor, lighting
from facelatch.matching.fixed_point import Constants, Ops, Value, quantised
from facelatch.numeric.arrays import Array

#: Coarse magnitudes change slowly from place to place, so they are sampled more sparsely.
BANKS = (
    gabor.Bank("fine", scales=(0, 1), stride=4, side=16),
    gabor.Bank("coarse", scales=(2, 3, 4), stride=8, side=40),
)
PATCH_SIDE = 16
PATCH_GRID = (HEIGHT // PATCH_SIDE, WIDTH // PATCH_SIDE)
PATCHES = PATCH_GRID[0] * PATCH_GRID[1]
#: How many Fisher directions each classifier keeps. The joint one reads all the patches' outputs.
PATCH_SIZE, JOINT_SIZE, GLOBAL_SIZE = 64, 192, 128
#: The length that each classifier's output is scaled to.
LENGTH = 128
#: A feature is this times the square root of a magnitude, in the units of `gabor.FRACTION_BITS`.
ROOT_ONE = 8

_OUTPUT_LIMIT, _ENERGY_BITS, _LENGTH_BITS = 255, 9, 10


def _patch_places() -> Array:
    """For each patch, where its samples are among all the banks' energies."""
    (rows, columns), start, places = PATCH_GRID, 0, []
    for bank in BANKS:
        side = PATCH_SIDE // bank.stride
        cut = start + bank.places.reshape(-1, rows, side, columns, side)
        places.append(cut.transpose(1, 3, 0, 2, 4).reshape(PATCHES, -1))
        start += bank.size
    return np.hstack(places).ravel()


_PATCH_PLACES = _patch_places()


def patch_features(ops: Ops, image: Value, constants: Constants) -> Value:
    """The local Gabor feature sets: patches x 1 x 352, from 0 to 127."""
    energies = ops.concatenate([bank.energies(ops, image, constants) for bank in BANKS])
    roots = ops.lookup(constants["root"], ops.rows(energies, _PATCH_PLACES))
    return ops.reshape(roots, (PATCHES, 1, -1))


def global_features(ops: Ops, image: Value, constants: Constants) -> Value:
    """The global Fourier feature set: one row, from 0 to 127."""
    return _seven_bits(ops, fourier.low_band(ops, image, constants))


def joint_features(ops: Ops, patches: Value) -> Value:
    return _seven_bits(ops, ops.reshape(patches, (1, -1)))


def project(ops: Ops, features: Value, constants: Constants, name: str) -> Value:
    """One FDA: 8-bit directions, 32-bit sums, and each output scaled to `LENGTH`."""
    sums = ops.matmul(features, constants[f"{name}_directions"])
    centred = ops.subtract(sums, constants[f"{name}_offset"])
    outputs = ops.rescale(centred, int(constants[f"{name}_shift"]))
    outputs = ops.clip(outputs, -_OUTPUT_LIMIT, _OUTPUT_LIMIT)
    energy = ops.rescale(ops.total(ops.multiply(outputs, outputs), -1), _ENERGY_BITS)
    scaled = ops.multiply(outputs, ops.lookup(constants["length_gain"], energy))
    return ops.clip(ops.rescale(scaled, _LENGTH_BITS), -127, 127)


def template(ops: Ops, face: Value, constants: Constants) -> Value:
    """The outputs of the patch, joint and global classifiers, one after another."""
    image = lighting.normalise(ops, face, constants)
    patches = project(ops, patch_features(ops, image, constants), constants, "patch")
    joint = project(ops, joint_features(ops, patches), constants, "joint")
    whole = project(ops, global_features(ops, image, constants), constants, "global")
    return ops.concatenate([ops.reshape(part, (-1,)) for part in (patches, joint, whole)])


def design() -> dict[str, Array]:
    """Every constant that needs no training."""
    roots = np.minimum(ROOT_ONE * np.arange(gabor.MAX_ENERGY + 1) ** 0.25, 127)
    energy = np.arange(0, JOINT_SIZE * _OUTPUT_LIMIT**2 + 2**_ENERGY_BITS, 2**_ENERGY_BITS)
    tables = {
        "root": quantised(roots, np.uint8),
        "length_gain": quantised(LENGTH * 2**_LENGTH_BITS / np.sqrt(np.maximum(energy, 256))),
    }
    for bank in BANKS:
        tables |= bank.design()
    return lighting.design() | fourier.design() | tables


def _seven_bits(ops: Ops, signed: Value) -> Value:
    return ops.add(ops.clip(signed, -64, 63), np.array(64))
