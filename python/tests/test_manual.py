# SPDX-License-Identifier: MIT OR Apache-2.0
"""The snippets and tables of docs/python.md, and the benchmark of batches."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pictures import DATA, assert_same, assert_within, openjpeg, smooth, stored

import j2kcuda
from j2kcuda._codecs import CodecOptions
from j2kcuda._form import DecodeOptions
from j2kcuda._settings import EncodeOptions, TranscodeOptions

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs" / "python.md").read_text()
SCAN = smooth(32, 48)
SOURCES = np.stack([np.roll(SCAN, 5 * number, 1) for number in range(3)])
PLANES = SOURCES.transpose(0, 3, 1, 2)


def check_first_lines(made):
    assert_same(made["picture"], SCAN)
    assert_same(made["pictures"], SOURCES)
    assert made["thumbnail"].shape == (8, 12, 3)
    assert_same(made["patches"], np.stack([SCAN[:16, :16], SCAN[4:20, 8:24]]))
    assert_same(openjpeg(made["lossless"]), SCAN)
    assert len(made["small"]) < len(made["lossless"])
    assert_same(openjpeg(made["ht"]), openjpeg(stored("classic-rgb.jp2")))


# In the order of the page.
CHECKS = {
    "picture": check_first_lines,
    "tensor": lambda made: assert_within(made["tensor"].cpu(), (PLANES / 255 - 0.5) / 0.25, 2**-10),
    "planes": lambda made: assert_same(made["planes"], PLANES[2:]),
    "mosaic": lambda made: assert_same(made["mosaic"], np.hstack(SOURCES[:2])),
    "facts": lambda made: np.testing.assert_equal(
        (made["facts"], made["corner"].shape), ((SCAN.shape, np.uint8, "ht"), (6, 10, 3))
    ),
    "failed": lambda made: np.testing.assert_equal((made["failed"], made["kept"]), ([1], np.stack([SCAN, 0 * SCAN]))),
    "checked": lambda made: np.testing.assert_equal((made["images"], made["checked"]), (1, SCAN)),
    "tensors": lambda made: assert_same(np.concatenate([tensor.cpu().numpy() for tensor in made["tensors"]]), PLANES),
}
SNIPPETS = dict(zip(CHECKS, re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), strict=True))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", SNIPPETS)
def test_a_snippet_does_what_it_says(name, tmp_path, monkeypatch):
    """Without a GPU that PyTorch can use, its snippets run on the CPU."""
    code = SNIPPETS[name]
    has_gpu = j2kcuda.devices()
    if "import torch" in code:
        has_gpu = pytest.importorskip("torch").cuda.is_available() and not os.environ.get("J2KCUDA_DRIVER")
    if not has_gpu:
        code = code.replace('"cuda"', '"cpu"').replace("batch.numpy()", "batch")
    monkeypatch.chdir(tmp_path)
    paths = ["scan.jph", "second.jph", "third.jph"]
    for path, file in zip(paths, j2kcuda.encode_batch(SOURCES, device="cpu", container="jph"), strict=True):
        Path(path).write_bytes(file)
    shutil.copy(DATA / "classic-rgb.jp2", "classic.jp2")
    made = {"j2kcuda": j2kcuda, "paths": paths}
    exec(code, made)
    CHECKS[name](made)


def test_every_option_and_public_name_is_described():
    kinds = CodecOptions, DecodeOptions, EncodeOptions, TranscodeOptions
    names = {name for kind in kinds for name in kind.__optional_keys__} | set(j2kcuda.__all__)
    records = {"Box", "Gpu", "Image", "Info"}  # which are described by the calls that give them
    assert names - records - set(re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", PAGE)))) == set()


def test_the_benchmark_runs(gpu, tmp_path):
    (tmp_path / "tile.j2c").write_bytes(j2kcuda.encode(SCAN[:8, :8], device="cpu"))
    command = [sys.executable, ROOT / "python/bench/batches.py", "--no-peer", "--batch=2", "--seconds=0.001", tmp_path]
    environment = os.environ | {"PYTHONPATH": str(Path(j2kcuda.__file__).parents[1])}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert re.findall(r"^  ([\w ]+): [1-9]", output, re.MULTILINE) == ["waited", "2 ahead", "3 ahead"]
