# SPDX-License-Identifier: MIT OR Apache-2.0
"""PyTorch, CuPy and JAX themselves, where they are installed. Most of this needs a real GPU.

A test of order queues a long kernel first, so that a missing wait gives wrong samples. It runs twice, since the driver
stops the whole device while it loads a kernel or finds memory, which would hide the fault.
"""

import itertools
import os
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from pictures import assert_same, assert_within, batch, coded

import j2kcuda

SOURCES, FILES = batch(12, (32, 48, 3))
OTHER_SOURCES, OTHER_FILES = batch(12, (32, 48, 3), seed=1)
PLANES = SOURCES.transpose(0, 3, 1, 2)
LONG_CYCLES = 400_000_000  # about a fifth of a second
IS_REAL = bool(j2kcuda.devices()) and not os.environ.get("J2KCUDA_DRIVER")

needs_real_gpu = pytest.mark.skipif(not IS_REAL, reason="there is no real GPU")


def address_of(result):
    return result.__cuda_array_interface__["data"][0]


class Torch:
    def __init__(self, place):
        self.module = torch = pytest.importorskip("torch")
        self.device = "cpu" if place == "host" else "cuda"
        self.stream = None
        if place != "host":
            self.stream = torch.cuda.Stream() if place == "side" else torch.cuda.default_stream()

    def current(self):
        return self.module.cuda.stream(self.stream) if self.stream is not None else nullcontext()

    def array(self, values):
        return self.module.tensor(values, device=self.device)

    def numpy(self, array):
        return array.cpu().numpy()

    def permute(self, array, *axes):
        return array.permute(*axes)

    def address(self, array):
        return array.data_ptr()

    def wrap(self, result):
        return self.module.as_tensor(result, device="cuda")

    def keep_busy(self, cycles):
        if self.stream is not None:
            self.module.cuda._sleep(cycles)

    def is_done(self):
        return self.stream is not None and self.stream.query()


class Cupy:
    _SPIN = 'extern "C" __global__ void spin(long long n) { long long t = clock64(); while (clock64() - t < n) {} }'

    def __init__(self, place):
        self.module = cupy = pytest.importorskip("cupy")
        self.stream = cupy.cuda.Stream(non_blocking=True) if place == "side" else cupy.cuda.Stream.null
        self._spin = cupy.RawKernel(self._SPIN, "spin")

    def current(self):
        return self.stream

    def array(self, values):
        array = self.module.array(values)
        self.stream.synchronize()
        return array

    def numpy(self, array):
        return array.get()

    def permute(self, array, *axes):
        return array.transpose(*axes)

    def address(self, array):
        return array.data.ptr

    def wrap(self, result):
        return self.module.asarray(result)

    def keep_busy(self, cycles):
        self._spin((1,), (1,), (np.int64(cycles),))

    def is_done(self):
        return self.stream.done


ON_GPU = [
    pytest.param((kind, place), marks=needs_real_gpu, id=f"{kind.__name__}-{place}")
    for kind in (Torch, Cupy)
    for place in ("default", "side")
]
on_gpu = pytest.mark.parametrize("framework", ON_GPU, indirect=True)
anywhere = pytest.mark.parametrize(
    "framework", [pytest.param((Torch, "host"), id="Torch-host"), *ON_GPU], indirect=True
)


@pytest.fixture
def framework(request):
    kind, place = request.param
    made = kind(place)
    with made.current():
        yield made


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def queue_late_copy(framework, target, source, is_warm):
    framework.keep_busy(LONG_CYCLES if is_warm else 1)
    target[...] = source
    assert not (is_warm and framework.is_done()), "the long kernel is over, so the test could show nothing"


@on_gpu
def test_results_are_taken_without_a_copy(framework):
    for dtype in "uint8", "int16", "float16", "float32":
        result = j2kcuda.decode_batch(FILES, device="cuda", dtype=dtype, layout="NCHW")
        for take in framework.module.from_dlpack, framework.wrap:
            whole, part = take(result), take(result[5])
            assert (framework.address(whole), framework.address(part)) == (address_of(result), address_of(result[5]))
            assert_same(framework.numpy(whole), PLANES.astype(dtype))
            assert_same(framework.numpy(part), PLANES[5].astype(dtype))


@anywhere
@pytest.mark.parametrize(
    ("shape", "axes", "key"),
    [
        ((12, 3, 32, 48), (0, 1, 2, 3), np.s_[:]),
        ((12, 32, 48, 3), (0, 3, 1, 2), np.s_[:]),
        ((25, 4, 35, 51), (0, 1, 2, 3), np.s_[1::2, 1:, 2:34, 1:49]),
    ],
    ids=["contiguous", "channels-last", "slice"],
)
def test_out_is_written_after_the_current_streams_work(framework, shape, axes, key):
    expected = np.full(shape, -1, np.float16)
    whole, background = framework.array(expected), framework.array(expected)
    expected.transpose(axes)[key] = PLANES
    out = framework.permute(whole, *axes)[key]
    for is_warm in False, True:
        queue_late_copy(framework, whole, background, is_warm)
        assert j2kcuda.decode_batch(FILES, out=out, layout="NCHW") is out
        assert_same(framework.numpy(whole), expected)


@anywhere
def test_pixels_are_encoded_after_the_current_streams_work(framework):
    pixels, right = framework.array(OTHER_SOURCES), framework.array(SOURCES)
    wrong = framework.array(OTHER_SOURCES)
    for is_warm in False, True:
        pixels[...] = wrong
        queue_late_copy(framework, pixels, right, is_warm)
        assert j2kcuda.encode_batch(framework.permute(pixels, 0, 3, 1, 2), layout="NCHW", levels=1) == FILES
    assert j2kcuda.encode(pixels[3, 4:20, 5:30], levels=1) == coded(SOURCES[3, 4:20, 5:30])


@on_gpu
def test_a_dropped_result_is_not_overwritten_under_a_queued_kernel(framework):
    copy = framework.array(np.zeros_like(SOURCES))
    for is_warm in False, True:
        copy[...] = 0
        taken = framework.module.from_dlpack(j2kcuda.decode_batch(FILES, device="cuda"))
        address = framework.address(taken)
        queue_late_copy(framework, copy, taken, is_warm)
        del taken
        later = [address_of(j2kcuda.decode_batch(OTHER_FILES, device="cuda")) for _ in range(200)]
        assert_same(framework.numpy(copy), SOURCES)
        assert len({address, *later}) < 150, "memory is not reused at all, so the test could show nothing"


@on_gpu
def test_a_result_that_a_queued_kernel_changes_is_read_after_it(framework):
    other = framework.array(OTHER_SOURCES)
    for is_warm in False, True:
        result = j2kcuda.decode_batch(FILES, device="cuda")
        queue_late_copy(framework, framework.module.from_dlpack(result), other, is_warm)
        assert j2kcuda.encode_batch(result, levels=1) == OTHER_FILES


def test_pytorchs_own_types_and_tensors_of_bytes(torch):
    items = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in FILES]
    result = j2kcuda.decode_batch(items, device=torch.device("cpu"), dtype=torch.float16, layout="NCHW", mean=0.5)
    assert_within(torch.from_dlpack(result).numpy(), PLANES / 255 - 0.5, 2**-12)
    assert j2kcuda.encode(torch.tensor(SOURCES[0])[:, ::2], levels=1) == coded(SOURCES[0, :, ::2])
    with pytest.raises(j2kcuda.ArgumentError, match="bfloat16"):
        j2kcuda.decode_batch(FILES, out=torch.empty(SOURCES.shape, dtype=torch.bfloat16))


@needs_real_gpu
def test_pinned_tensors_are_read_and_written_by_the_gpu(torch):
    sources, files = batch(4, (128, 128, 3))
    items = [torch.frombuffer(bytearray(file), dtype=torch.uint8).pin_memory() for file in files]
    out = torch.zeros(sources.shape, dtype=torch.uint8).pin_memory()
    decoder = j2kcuda.Decoder(torch.device("cuda"))
    assert j2kcuda.decode_batch(items, pinned=True, out=out, decoder=decoder) is out
    assert_same(out.numpy(), sources)
    assert decoder.stats()["fetched_bytes"] > 0
    assert decoder.stats()["delivered_bytes"] == sources.nbytes


class Decoding:
    """A dataset whose workers decode, with an image that goes to them."""

    def __init__(self, device):
        self._device = device
        self._image = j2kcuda.open(coded(SOURCES.reshape(-1, 48, 3), tile=(48, 32)))

    def __len__(self):
        return len(SOURCES)

    def __getitem__(self, number):
        return np.asarray(self._image.read_region((0, 32 * number), (48, 32), device=self._device))


class Reading:
    def __init__(self, paths):
        self._paths = paths

    def __len__(self):
        return len(self._paths)

    def __getitem__(self, number):
        return self._paths[number].read_bytes()


def load(torch, dataset, start, **options):
    return torch.utils.data.DataLoader(dataset, 4, num_workers=2, multiprocessing_context=start, timeout=90, **options)


def test_spawned_workers_decode(torch):
    loader = load(torch, Decoding("cuda" if j2kcuda.devices() else None), "spawn")
    assert_same(torch.cat(list(loader)).numpy(), SOURCES)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_read_bytes_for_the_main_process(torch, tmp_path):
    paths = [tmp_path / f"{number}.j2c" for number in range(len(FILES))]
    for path, file in zip(paths, FILES, strict=True):
        path.write_bytes(file)
    results = j2kcuda.prefetch(load(torch, Reading(paths), "fork", collate_fn=list), device="cuda" if IS_REAL else None)
    assert_same(torch.cat([torch.from_dlpack(result) for result in results]).cpu().numpy(), SOURCES)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_that_ask_for_the_gpu_are_told_of_spawn(torch, gpu):
    dataset = Decoding(gpu)
    assert_same(dataset[0], SOURCES[0])
    with pytest.raises(j2kcuda.UnavailableError, match="UnavailableError: .*spawn"):
        list(load(torch, dataset, "fork"))


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@needs_real_gpu
@pytest.mark.parametrize("is_prefetched", [False, True], ids=["waited", "prefetched"])
def test_memory_is_flat_over_10000_batches(is_prefetched, torch):
    """Each result has 216 KiB, so to keep one in a hundred would take 21 MiB."""
    decoder = j2kcuda.Decoder("cuda")
    options = {"device": "cuda", "dtype": "int32", "decoder": decoder}
    batches = itertools.islice(itertools.cycle([FILES, OTHER_FILES]), 11_000)
    waited = (j2kcuda.decode_batch(files, **options) for files in batches)
    results = j2kcuda.prefetch(batches, **options) if is_prefetched else waited
    total = torch.zeros(SOURCES.shape, dtype=torch.int32, device="cuda")

    def use(count):
        for result in itertools.islice(results, count):
            total.add_(torch.from_dlpack(result))
        torch.cuda.synchronize()
        free, whole = torch.cuda.mem_get_info()
        return np.array([decoder.stats()["device_bytes"], whole - free, resident_bytes()]) / 2**20

    before, after = use(1_000), use(10_000)
    print(f"MiB of the decoder's, of the GPU's and of the host's: {before} and then {after}")
    assert_same(total.cpu().numpy(), 5_500 * (SOURCES.astype(np.int32) + OTHER_SOURCES))
    assert (after - before < 16).all()


# JAX comes last, since its threads make a fork unsafe.


@pytest.fixture(scope="module")
def jax():
    pytest.importorskip("jax.dlpack")
    return pytest.importorskip("jax")


@pytest.fixture(scope="module")
def slow_copy(jax):
    """Adds zeros, which take a thousand passes over a large array to make."""
    zeros = jax.numpy.zeros(1 << 27 if IS_REAL else SOURCES.size, np.uint8)

    @jax.jit
    def add_late(array, start):
        late = jax.lax.fori_loop(0, 1024, lambda _, values: values + 1, start)
        return array + late[: array.size].reshape(array.shape)

    return lambda array: add_late(array, zeros)


@needs_real_gpu
def test_jax_takes_results_without_a_copy(jax):
    for dtype in "uint8", "float16":
        result = j2kcuda.decode_batch(FILES, device=jax.devices()[0], dtype=dtype)
        taken = jax.dlpack.from_dlpack(result)
        assert taken.unsafe_buffer_pointer() == address_of(result)
        assert_same(taken + 0, SOURCES.astype(dtype))


@needs_real_gpu
def test_a_result_that_jax_is_still_to_read_is_not_overwritten(jax, slow_copy):
    for _ in range(2):
        copy = slow_copy(jax.dlpack.from_dlpack(j2kcuda.decode_batch(FILES, device="cuda")))
        for _ in range(200):
            address_of(j2kcuda.decode_batch(OTHER_FILES, device="cuda"))
        assert_same(copy, SOURCES)


def test_jaxs_arrays_are_encoded_once_they_are_ready_and_never_written(jax, slow_copy):
    for sources, files in (OTHER_SOURCES, OTHER_FILES), (SOURCES, FILES):
        assert j2kcuda.encode_batch(slow_copy(jax.numpy.asarray(sources)), levels=1) == files
    with pytest.raises(j2kcuda.ArgumentError, match="can be written"):
        j2kcuda.decode_batch(FILES, out=jax.numpy.asarray(SOURCES))
