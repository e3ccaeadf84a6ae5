# SPDX-License-Identifier: MIT OR Apache-2.0
"""Usage: installed_package.py FIXTURES [DEVICE]

Uses the package that this interpreter has installed, in an environment without its extras.
"""

import importlib.metadata
import importlib.resources
import sys
from pathlib import Path

import numpy as np

import j2kcuda


def check_files() -> None:
    assert Path(j2kcuda.__file__).is_relative_to(sys.prefix), j2kcuda.__file__
    assert j2kcuda.__version__ == importlib.metadata.version("j2kcuda")
    for name in ("py.typed", "_core.pyi"):
        assert importlib.resources.files("j2kcuda").joinpath(name).is_file(), name


def check_samples(fixtures: Path, device: str | None) -> None:
    """The reference is OpenJPEG's, in planes."""
    assert bool(j2kcuda.devices()) or not device
    decoded = j2kcuda.decode(fixtures / "ht-rgb.j2c", reduce=1, device=device)
    picture = decoded.numpy() if device else decoded
    assert picture.transpose(2, 0, 1).tobytes() == (fixtures / "ht-rgb-r1-l0.raw").read_bytes()
    assert np.array_equal(j2kcuda.decode(j2kcuda.encode(decoded)), picture)


if __name__ == "__main__":
    check_files()
    check_samples(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None)
