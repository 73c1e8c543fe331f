"""Chen et al.'s ensemble, straight from the equations and in floating point."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facelatch.matching import fourier, gabor, projection

M, N = 64, 80


def evenly_lit(faces):
    def gaussian(length, sigma):
        weights = np.exp(-((np.arange(length)[:, None] - np.arange(length)) ** 2) / (2 * sigma**2))
        return weights / weights.sum(axis=1, keepdims=True)

    bright = 2047 * ((faces + 1.0) ** 0.1 - 1) / (256**0.1 - 1)
    detail = (bright - gaussian(N, 2) @ bright @ gaussian(M, 2).T).clip(-255, 255)
    down, across = (gaussian(length, 4) * (1 - length / 256) + 1 / 256 for length in (N, M))
    return (20 * detail / (down @ abs(detail) @ across.T + 6)).clip(-127, 127).astype(np.float32)


def gabor_magnitudes(images, scales, stride, side, sigma=1.2 * np.pi):
    """Eqs. 3 and 4 at the centre of each cell, divided by the kernel's gain of 2 pi."""
    margin = (side - stride) // 2
    padded = np.pad(images, [(0, 0), (margin, margin), (margin, margin)], "symmetric")
    windows = sliding_window_view(padded, (side, side), axis=(1, 2))[:, ::stride, ::stride]
    y, x = (side - 1) / 2 - np.indices((side, side))
    kernels = []
    for v in scales:
        k = np.pi / 2 / 2 ** (v / 2)
        window = k**2 / sigma**2 * np.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2))
        for u in range(8):
            phase = k * (np.cos(u * np.pi / 8) * x + np.sin(u * np.pi / 8) * y)
            kernels.append(window * (np.exp(1j * phase) - np.exp(-(sigma**2) / 2)))
    flat = np.array(kernels, np.complex64)
    return np.array([abs(np.tensordot(flat, w, [(1, 2), (2, 3)])) for w in windows]) / (2 * np.pi)


def fourier_band(images):
    """Eqs. 1 and 2 over half of the low band, without the mean."""
    spectra = np.fft.fft2(images.reshape(-1, N, M)) / (M * N)
    v, u = np.mgrid[: fourier.DOWN + 1, : fourier.ACROSS + 1].reshape(2, -1)
    inner = (u > 0) & (v > 0)
    band = np.hstack([spectra[:, v[1:], u[1:]], spectra[:, v[inner], -u[inner]]])
    return np.hstack([band.real, band.imag])


def feature_sets(faces):
    """The N local sets and the global one, on the scale of the integer features."""
    images = evenly_lit(faces)
    fine, coarse = (
        projection.ROOT_ONE * np.sqrt(gabor_magnitudes(images, *bank) * 2**gabor.FRACTION_BITS)
        for bank in (([0, 1], 4, 16), ([2, 3, 4], 8, 40))
    )
    patches = [
        np.hstack(
            [
                maps[:, :, n * row : n * row + n, n * column : n * column + n].reshape(
                    len(faces), -1
                )
                for maps, n in ((fine, 4), (coarse, 2))
            ]
        )
        for row, column in np.ndindex(5, 4)
    ]
    return patches, fourier_band(images) * 2**fourier.FRACTION_BITS + 64


def classifier_outputs(faces, fdas):
    """Unit vectors for each patch, then all patches, then the whole face. `fdas` are functions."""

    def unit(vectors):
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    patches, whole = feature_sets(faces)
    local = [unit(fda(patch)) for fda, patch in zip(fdas["patch"], patches, strict=True)]
    joint = unit(fdas["joint"][0](projection.LENGTH * np.hstack(local) + 64))
    return [*local, joint, unit(fdas["global"][0](whole))]


def hec(outputs, local_weights, global_weight):
    """Eqs. 11 and 12, for every pair of faces."""
    *local, whole = (vectors @ vectors.T for vectors in outputs)
    lec = sum(weight * cosines for weight, cosines in zip(local_weights, local, strict=True))
    return global_weight * whole + (1 - global_weight) * lec
