# SPDX-License-Identifier: MIT OR Apache-2.0
"""The example that trains on slides."""

import runpy
import subprocess
import sys
from pathlib import Path

import made_slides as made
import numpy as np
import pytest

import j2kcuda

torch = pytest.importorskip("torch")

EXAMPLE = str(Path(__file__).parents[1] / "examples" / "train_on_slides.py")
PICTURES = [made.picture(), made.picture(70, 40, 5)]


@pytest.fixture
def paths(tmp_path):
    return [made.write_svs(tmp_path / f"{number}.svs", [pixels]) for number, pixels in enumerate(PICTURES)]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_loader_gives_normalised_patches(paths):
    example, device = runpy.run_path(EXAMPLE), "cuda" if torch.cuda.is_available() else "cpu"
    slides = [j2kcuda.Slide(path) for path in paths]
    corners = example["Corners"]([slide.dimensions for slide in slides], 5, 4, 24)
    batches = list(example["batches"](slides, 5, 4, 24, device))
    assert len(batches) == 5
    for step, (patches, labels) in enumerate(batches):
        expected = np.array([PICTURES[step % 2][y : y + 24, x : x + 24] for x, y in corners[step][1]])
        expected = (expected / 255 - example["MEAN"]) / example["STD"]
        assert patches.device.type == device and labels.tolist() == [step % 2] * 4
        assert made.difference(patches.cpu().numpy(), expected.transpose(0, 3, 1, 2)) < 1e-5


def test_it_trains(paths):
    command = [sys.executable, EXAMPLE, *paths, "--steps", "3", "--batch", "4", "--size", "24"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    assert len(lines) == 3 and all(0 < float(line.split()[-1]) < 10 for line in lines)
