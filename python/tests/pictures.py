# SPDX-License-Identifier: MIT OR Apache-2.0
"""Source pictures for the tests, and the C tests' files, which other encoders wrote."""

from pathlib import Path

import numpy as np
import pytest

import j2kcuda

DATA = Path(__file__).resolve().parents[2] / "tests" / "fixtures" / "data"


def picture(shape, dtype=np.uint8, seed=0, depth=None):
    """Noise over the whole range, so that a sample in the wrong place shows."""
    dtype = np.dtype(dtype)
    bits = depth or 8 * dtype.itemsize
    least = -(1 << (bits - 1)) if dtype.kind == "i" else 0
    return np.random.default_rng(seed).integers(least, least + (1 << bits), shape, dtype)


def smooth(height, width):
    y, x = np.mgrid[:height, :width]
    waves = [128 + 100 * np.sin(x / period + y / 7) for period in (3, 5, 9)]
    return (np.stack(waves, -1) + picture((height, width, 3), depth=3)).astype(np.uint8)


def coded(source, **options):
    return j2kcuda.encode(source, device="cpu", **{"levels": 1} | options)


def batch(count, shape=(6, 10, 3), dtype=np.uint8, seed=0):
    """Unlike pictures of one size, and their files."""
    sources = picture((count, *shape), dtype, seed)
    return sources, j2kcuda.encode_batch(sources, device="cpu", levels=1)


def stored(name):
    return (DATA / name).read_bytes()


def reference(name, shape, dtype="u1"):
    """What OpenJPEG decoded from one of those files, as HW or HWC."""
    planes = np.frombuffer(stored(name), f">{dtype}").astype(dtype)
    return planes.reshape(shape) if len(shape) == 2 else planes.reshape(shape[2], *shape[:2]).transpose(1, 2, 0)


def openjpeg(data):
    return pytest.importorskip("imagecodecs").jpeg2k_decode(data)


def assert_same(result, expected):
    """In shape, type and every value."""
    np.testing.assert_array_equal(np.asarray(result), expected, strict=True)


def assert_within(result, expected, tolerance):
    result = np.asarray(result)
    assert result.shape == expected.shape
    assert np.abs(result.astype(np.float64) - expected).max() <= tolerance
