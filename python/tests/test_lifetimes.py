# SPDX-License-Identifier: MIT OR Apache-2.0
"""Threads, processes, and what calls leave behind."""

import contextlib
import ctypes
import gc
import io
import os
import pickle
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from pictures import assert_same, batch, coded, picture, stored

import j2kcuda

SOURCES, FILES = batch(10, (4, 6))
PRELUDE = "import os, j2kcuda, pytest\nfrom pictures import *\nSOURCES, FILES = batch(10, (4, 6))\n"


def run_alone(code):
    """In a process of its own, which must end well and silently."""
    path = os.pathsep.join([str(Path(__file__).parent), str(Path(j2kcuda.__file__).parents[1])])
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + textwrap.dedent(code)]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


def test_threads_share_the_codecs_and_an_image(device):
    image = j2kcuda.open(io.BytesIO(coded(SOURCES.reshape(40, 6), tile=(6, 8))))

    def work(number):
        result = j2kcuda.decode_batch(FILES[number:], device=device)
        assert j2kcuda.encode(result[0], levels=1) == FILES[number]
        assert_same(result, SOURCES[number:])
        assert_same(image.read_region((0, 4 * number), (6, 4), device=device), SOURCES[number])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(10)))


def test_a_codec_is_pickled_as_its_options(device):
    decoder = pickle.loads(pickle.dumps(j2kcuda.Decoder(device or "cpu", max_samples=24)))
    assert decoder.device == ("cuda:0" if device else "cpu")
    assert_same(j2kcuda.decode(FILES[0], decoder=decoder, device=device), SOURCES[0])
    with pytest.raises(j2kcuda.LimitError):
        j2kcuda.decode(coded(picture((5, 5))), decoder=decoder)
    encoder = pickle.loads(pickle.dumps(j2kcuda.Encoder("cpu")))
    assert j2kcuda.encode(SOURCES[0], encoder=encoder, levels=1) == FILES[0]


def test_a_forked_child_has_the_cpu_and_is_told_of_spawn():
    run_alone("""
        has_gpu = bool(j2kcuda.devices())
        image, any_decoder, cpu_decoder = j2kcuda.open(FILES[0]), j2kcuda.Decoder(), j2kcuda.Decoder("cpu")
        result = j2kcuda.decode_batch(FILES, device="cuda" if has_gpu else None)
        if os.fork() == 0:
            for decoder in None, any_decoder, cpu_decoder:
                assert_same(image.decode(decoder=decoder), SOURCES[0])
            assert j2kcuda.encode(SOURCES[0], levels=1) == FILES[0]
            for call in [
                lambda: j2kcuda.decode_batch(FILES, device="cuda", errors="return"),
                lambda: j2kcuda.decode(FILES[0], device="cuda", decoder=any_decoder),
                lambda: j2kcuda.encode(SOURCES[0], device="cuda"),
                *([result.numpy, lambda: j2kcuda.encode(result[0])] if has_gpu else []),
            ]:
                with pytest.raises(j2kcuda.UnavailableError, match="spawn"):
                    call()
            del image, any_decoder, cpu_decoder, result, call
            os._exit(0)
        assert os.wait()[1] == 0
        assert_same(result, SOURCES)
    """)


def test_a_child_forked_before_cuda_was_used_has_the_gpu(gpu):
    run_alone("""
        if os.fork() == 0:
            assert_same(j2kcuda.decode_batch(FILES, device="cuda"), SOURCES)
            os._exit(0)
        assert os.wait()[1] == 0
    """)


def test_python_may_end_with_work_and_results_left():
    run_alone("""
        device = "cuda" if j2kcuda.devices() else None
        results = j2kcuda.prefetch([FILES] * 9, device=device)
        first = next(results)
        capsule, image = first.__dlpack__(), j2kcuda.open(FILES[0])
    """)


class Usage(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = [("before", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t), ("between", ctypes.c_size_t * 2)]
    _fields_ += [("used", ctypes.c_size_t), ("after", ctypes.c_size_t * 2)]


def allocated_bytes():
    function = ctypes.CDLL(None).mallinfo2
    function.restype = Usage
    usage = function()
    return usage.used + usage.mapped


def test_calls_leave_no_references_and_no_memory(tmp_path):
    """Whether they succeed or fail. A call that leaked one object or one block would leak it in every round."""
    decoder, encoder = j2kcuda.Decoder("cpu", threads=1), j2kcuda.Encoder("cpu", threads=1)
    data, classic, out = bytearray(FILES[0]), stored("classic-tiny.j2c"), np.empty_like(SOURCES)
    (tmp_path / "file").write_bytes(coded(SOURCES[0], container="jph") + b"\0\0\0\x0cxml <a/>")

    def look(source):
        image = j2kcuda.open(source)
        image.read_patches([(0, 0)], 2, decoder=decoder)
        return image.comments, image.stats(), [image.read_box(box) for box in image.boxes], decoder.stats()

    calls = [
        lambda: j2kcuda.decode_batch([data, *FILES[1:]], decoder=decoder, out=out, channels=[0]),
        lambda: j2kcuda.decode_batch([data, b"junk", classic[:-9]], decoder=decoder, mean=0.5),
        lambda: j2kcuda.decode_planes(data, decoder=decoder),
        lambda: j2kcuda.encode_batch([out[0], out[0, :0]], encoder=encoder, levels=0),
        lambda: j2kcuda.transcode_batch([classic, data[:50]], encoder=encoder),
        lambda: j2kcuda.open(b"junk"),
        lambda: look(tmp_path / "file"),
        lambda: look(io.BytesIO(data)),
        lambda: look(data),
    ]

    def use(rounds):
        for call in calls * rounds:
            with contextlib.suppress(j2kcuda.Error):
                call()
        gc.collect()
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()  # which hold up to thousands of names
        watched = data, classic, out, FILES[1], decoder, encoder, j2kcuda.CorruptError, j2kcuda._core.Image
        return [*map(sys.getrefcount, watched), len(os.listdir("/proc/self/fd"))], sys.getallocatedblocks()

    rounds = 150
    (references, blocks), heap = use(20), allocated_bytes()
    later_references, later_blocks = use(rounds)
    assert later_references == references
    assert later_blocks - blocks < rounds
    later_heap = allocated_bytes()
    use(rounds)
    # A table of the interpreter's may grow in one of the two periods. A leak grows in both.
    assert min(later_heap - heap, allocated_bytes() - later_heap) < 32 * rounds  # the smallest block's size
    data.clear()  # which an exported buffer would forbid
