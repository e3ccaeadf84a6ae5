# SPDX-License-Identifier: MIT OR Apache-2.0
"""DeviceArray, and DLPack in both directions, with a stand-in for the frameworks."""

import pickle
import threading

import foreign
import numpy as np
import pytest
from pictures import assert_same, batch, coded, picture

import j2kcuda

SOURCES, FILES = batch(4)
versions = pytest.mark.parametrize("version", [None, (1, 1)], ids=["old", "versioned"])
producers = pytest.mark.parametrize("is_old", [True, False], ids=["old", "versioned"])


@pytest.fixture
def framework(gpu):
    with foreign.framework() as made:
        yield made


@pytest.fixture(scope="module")
def own_decoder():
    return j2kcuda.Decoder("cuda") if j2kcuda.devices() else None


@pytest.fixture
def decoder(gpu, own_decoder):
    """With nothing in its cache, so that a result's memory goes to the next unless something holds it."""
    own_decoder.empty_cache()
    return own_decoder


def address_of(array):
    capsule = array.__dlpack__()
    return foreign.look_into(capsule).tensor.data


def test_facts_and_views(gpu):
    result = j2kcuda.decode_batch(FILES, device=gpu, dtype="uint16")
    expected = SOURCES.astype(np.uint16)
    assert (result.shape, result.dtype, result.ndim, len(result)) == (expected.shape, np.uint16, 4, 4)
    assert (result.size, result.nbytes, result.device) == (expected.size, expected.nbytes, "cuda:0")
    for key in 1, -1, np.int8(2), slice(1, 3), slice(2, 99), slice(3, 1), slice(9, None):
        assert_same(result[key].numpy(), expected[key])
    assert_same(result[1:][2][3][4][1], expected[3, 3, 4, 1])
    assert_same(np.stack(list(result)), expected)
    assert_same(np.asarray(result, np.float64), expected.astype(np.float64))
    for key in 4, -5, slice(None, None, 2):
        with pytest.raises(IndexError):
            result[key]


def test_what_a_device_array_refuses(gpu):
    result = j2kcuda.decode(FILES[0], device=gpu)
    with pytest.raises(AttributeError):
        result.shape = (1 << 20,)
    with pytest.raises(TypeError, match="pickled"):
        pickle.dumps(result)
    with pytest.raises(ValueError, match="without a copy"):
        result.__array__(copy=False)
    for options in {"copy": True}, {"dl_device": (foreign.CUDA, 1)}, {"dl_device": (foreign.HOST, 0), "copy": False}:
        with pytest.raises(BufferError):
            result.__dlpack__(**options)
    assert_same(np.from_dlpack(result, device="cpu"), SOURCES[0])


@versions
@pytest.mark.parametrize(("dtype", "code"), [("uint8", 1), ("int16", 0), ("float16", 2)])
def test_a_capsule_describes_the_samples(version, dtype, code, framework):
    result = j2kcuda.decode_batch(FILES, device="cuda", dtype=dtype)[1:]
    managed = foreign.take(result.__dlpack__(stream=1, max_version=version))
    tensor = managed.tensor
    assert isinstance(managed, foreign.Versioned if version else foreign.Old)
    assert not version or (managed.major, managed.flags) == (1, 0)
    assert (tensor.device_type, tensor.ordinal) == result.__dlpack_device__() == (foreign.CUDA, 0)
    assert (tensor.code, tensor.bits, tensor.lanes) == (code, 8 * result.dtype.itemsize, 1)
    assert (tensor.shape[: tensor.ndim], tensor.strides[: tensor.ndim]) == ([3, 6, 10, 3], [180, 30, 3, 1])
    facts = result.__cuda_array_interface__
    assert (facts["data"], facts["shape"], facts["typestr"]) == ((tensor.data, False), result.shape, result.dtype.str)
    copy = framework.queue_read(tensor.data + tensor.byte_offset, result.shape, dtype)
    framework.finish()
    foreign.give_back(managed)
    assert_same(copy.copy(), SOURCES[1:].astype(dtype))


@versions
@pytest.mark.parametrize("is_taken", [False, True])
def test_a_capsule_holds_the_memory_until_it_is_given_back(version, is_taken, decoder):
    capsule = j2kcuda.decode_batch(FILES, device="cuda", decoder=decoder).__dlpack__(max_version=version)
    if is_taken:
        managed, capsule = foreign.take(capsule), None
    decoder.empty_cache()
    held = decoder.stats()["device_bytes"]
    if is_taken:
        thread = threading.Thread(target=foreign.give_back, args=[managed])
        thread.start()
        thread.join()
    del capsule
    decoder.empty_cache()
    assert decoder.stats()["device_bytes"] <= held - SOURCES.nbytes


def test_a_capsule_outlives_its_decoder(framework):
    managed = foreign.take(j2kcuda.decode(FILES[0], device="cuda", decoder=j2kcuda.Decoder("cuda")).__dlpack__())
    copy = framework.queue_read(managed.tensor.data, SOURCES[0].shape, np.uint8)
    foreign.give_back(managed)
    framework.finish()
    assert_same(copy.copy(), SOURCES[0])


@pytest.mark.parametrize("share", [address_of, lambda array: array.__cuda_array_interface__["data"][0]])
def test_a_dropped_result_is_not_reused_before_queued_work_has_read_it(share, decoder, framework):
    small, other = picture((2, 2)), coded(picture((2, 2), seed=1), levels=0)
    first = share(j2kcuda.decode(coded(small), device="cuda", decoder=decoder))
    copy = framework.queue_read(first, small.shape, small.dtype)
    later = [share(j2kcuda.decode(other, device="cuda", decoder=decoder)) for _ in range(132)]
    framework.finish()
    assert_same(copy.copy(), small)
    assert first in later and len(set(later)) <= 66


def test_a_frameworks_queued_writes_to_a_result_are_waited_for(framework):
    def overwritten():
        result = j2kcuda.decode(FILES[0], device="cuda")
        framework.queue_write(address_of(result), SOURCES[1])
        return result

    assert_same(overwritten().numpy(), SOURCES[1])
    assert j2kcuda.encode(overwritten(), levels=1) == FILES[1]
    out = j2kcuda.decode(FILES[2], out=overwritten())
    framework.finish()
    assert_same(out, SOURCES[2])


@producers
@pytest.mark.parametrize(
    ("shape", "view"),
    [
        ((4, 3, 6, 10), lambda whole: whole),
        ((4, 6, 10, 3), lambda whole: whole.transpose(0, 3, 1, 2)),
        ((9, 4, 8, 11), lambda whole: whole[1::2, 1:, 1:7, 1:]),
    ],
    ids=["contiguous", "channels-last", "slice"],
)
def test_out_on_the_gpu_is_written_after_its_queued_work(is_old, shape, view, framework):
    expected = np.full(shape, -1, np.float16)
    whole = framework.array(expected, is_old)
    out = whole.viewed(view)
    assert j2kcuda.decode_batch(FILES, out=out, layout="NCHW") is out
    view(expected)[...] = SOURCES.transpose(0, 3, 1, 2)
    assert_same(whole.numpy(), expected)


@producers
def test_pixels_on_the_gpu_are_read_after_their_queued_work(is_old, framework):
    assert j2kcuda.encode_batch(framework.array(SOURCES, is_old), levels=1) == FILES
    crop = framework.array(SOURCES, is_old).viewed(lambda whole: whole[2, 1:5, 2:9])
    files = j2kcuda.encode_batch([crop, SOURCES[0]], levels=1)
    assert files == [coded(SOURCES[2, 1:5, 2:9]), FILES[0]]


def test_unfit_arrays_on_the_gpu(framework):
    array = framework.array(SOURCES[0])
    gapped = array.viewed(lambda whole: whole[..., 0])
    fixed = array.viewed(lambda whole: np.broadcast_to(whole, whole.shape))
    for call, words in [
        (lambda: j2kcuda.encode(gapped), "side by side"),
        (lambda: j2kcuda.decode(FILES[1], out=gapped, channels=[0]), "side by side"),
        (lambda: j2kcuda.decode(FILES[1], out=fixed), "read-only"),
        (lambda: j2kcuda.decode(FILES[1], out=array, device="cpu"), "out is on cuda:0"),
        (lambda: j2kcuda.decode(FILES[1], out=array, decoder=j2kcuda.Decoder("cpu")), "cannot reach"),
        (lambda: j2kcuda.encode(array, device="cpu"), "is on cuda:0"),
    ]:
        with pytest.raises(j2kcuda.ArgumentError, match=words):
            call()
    assert_same(array.numpy(), SOURCES[0])


def test_pinned_memory_is_read_and_written_in_place(decoder, framework):
    source = picture((64, 128))
    data = coded(source)
    file, out = framework.pinned((len(data),)), framework.pinned(source.shape)
    file[:] = np.frombuffer(data, np.uint8)
    before = decoder.stats()
    j2kcuda.decode(file, pinned=True, out=foreign.HostArray(out, foreign.PINNED), decoder=decoder)
    assert_same(out.copy(), source)
    assert decoder.stats()["fetched_bytes"] > before["fetched_bytes"]
    assert decoder.stats()["delivered_bytes"] == before["delivered_bytes"] + source.size


def test_host_arrays_that_offer_only_dlpack():
    out = np.zeros_like(SOURCES)
    j2kcuda.decode_batch(FILES, out=foreign.HostArray(out))
    assert_same(out, SOURCES)
    assert j2kcuda.encode(foreign.HostArray(SOURCES[0]), levels=1) == FILES[0]
    assert j2kcuda.encode(foreign.HostArray(SOURCES[0, :, ::2]), levels=1) == coded(SOURCES[0, :, ::2])
    assert_same(j2kcuda.decode(foreign.HostArray(np.frombuffer(FILES[0], np.uint8))), SOURCES[0])
    with pytest.raises(j2kcuda.ArgumentError, match="type"):
        j2kcuda.encode(foreign.HostArray(SOURCES[0].astype(np.complex64)))
    with pytest.raises(j2kcuda.ArgumentError, match="kind of device"):
        j2kcuda.decode(FILES[0], out=foreign.HostArray(out[0], 10))
