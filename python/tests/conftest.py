# SPDX-License-Identifier: MIT OR Apache-2.0
"""The tests run on the CPU alone, on the fake driver that J2KCUDA_DRIVER names, or on a GPU."""

import os
from pathlib import Path

import pytest

import j2kcuda

pytest.register_assert_rewrite("foreign", "pictures")

ROOT = Path(__file__).resolve().parents[2]
HAS_GPU = bool(j2kcuda.devices())

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX takes most of the GPU's memory

if os.environ.get("J2KCUDA_REQUIRE_GPU") and not HAS_GPU:
    raise RuntimeError("J2KCUDA_REQUIRE_GPU is set, and there is no GPU")


@pytest.fixture(params=[None, "cuda"] if HAS_GPU else [None])
def device(request):
    return request.param


@pytest.fixture
def gpu():
    if not HAS_GPU:
        pytest.skip("there is no GPU")
    return "cuda"


@pytest.fixture(scope="session")
def fixtures():
    return ROOT / "tests" / "fixtures"


@pytest.fixture(scope="session")
def shared():
    if not (ROOT.parent / "shared").is_dir():
        pytest.skip("there is no reference material beside the checkout")
    return ROOT.parent / "shared"
