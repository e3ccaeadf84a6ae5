# SPDX-License-Identifier: MIT OR Apache-2.0
"""decode_batch() and prefetch(). Long batches take another way than short ones, so most tests try both."""

import io
import threading

import numpy as np
import pytest
from pictures import DATA, assert_same, assert_within, batch, coded, picture

import j2kcuda

SOURCES, FILES = batch(12)
counts = pytest.mark.parametrize("count", [3, 12])


def replaced(count, item):
    return [FILES[0], item, *FILES[2:count]]


@counts
def test_like_images_are_stacked(count, device):
    assert_same(j2kcuda.decode_batch(iter(FILES[:count]), device=device), SOURCES[:count])
    for result, source in zip(j2kcuda.decode_batch(FILES[:count], device=device, stack=False), SOURCES, strict=False):
        assert_same(result, source)


@counts
def test_normalised_halves(count, device):
    mean, std = [0.5, 0.4, 0.3], [0.25, 0.3, 0.2]
    result = j2kcuda.decode_batch(FILES[:count], device=device, dtype="float16", layout="NCHW", mean=mean, std=std)
    assert result.dtype == np.float16
    assert_within(result, ((SOURCES[:count] / 255 - mean) / std).transpose(0, 3, 1, 2), 2**-10 + 2**-20)


def test_grey_has_a_channel_axis_only_with_a_layout(device):
    sources, files = batch(10, (4, 5), np.int16)
    assert_same(j2kcuda.decode_batch(files, device=device), sources)
    assert_same(j2kcuda.decode_batch(files, device=device, layout="NCHW"), sources[:, None])
    assert_same(j2kcuda.decode_batch(files, device=device, layout="NHWC"), sources[..., None])


@counts
@pytest.mark.parametrize("shape", [(7, 10, 3), (10, 6, 3), (5, 9, 3), (6, 10), (6, 10, 4)], ids=str)
def test_one_unlike_image_gives_a_list_or_fails_alone(count, shape, device):
    odd = picture(shape)
    files = replaced(count, coded(odd))
    results = j2kcuda.decode_batch(files, device=device)
    assert isinstance(results, list)
    for result, source in zip(results, [SOURCES[0], odd, *SOURCES[2:count]], strict=True):
        assert_same(result, source)
    result, errors = j2kcuda.decode_batch(files, device=device, stack=True, errors="return")
    assert [type(error) for error in errors] == [type(None), j2kcuda.ArgumentError, *[type(None)] * (count - 2)]
    assert_same(result, SOURCES[:count] * (np.arange(count) != 1).reshape(-1, 1, 1, 1))


@counts
def test_an_unlike_first_image_fails_alone_too(count):
    odd = coded(picture((7, 10, 3), np.uint16))
    result, errors = j2kcuda.decode_batch([odd, *FILES[1:count]], layout="NHWC", errors="return")
    assert [error.index for error in errors if error] == [0]
    assert_same(result[1:], SOURCES[1:count])
    out, errors = j2kcuda.decode_batch([odd, odd, FILES[2]], out=np.empty_like(SOURCES[:3]), errors="return")
    assert [error.index for error in errors if error] == [0, 1]
    assert_same(out[2], SOURCES[2])


def test_images_that_no_type_holds_together_give_a_list():
    signed = picture((13, 29), np.int8)
    results = j2kcuda.decode_batch([DATA / "ht-32bit.j2c", coded(signed)])
    assert (results[0].shape, results[0].dtype) == (signed.shape, np.uint32)
    assert_same(results[1], signed)


@counts
@pytest.mark.parametrize(("dtype", "common"), [("u2", "u2"), ("i1", "i2"), ("f2", "f4")])
def test_a_stack_has_a_type_that_holds_all(count, dtype, common):
    odd = picture((6, 10, 3), "i1" if dtype == "f2" else dtype).astype(dtype)
    expected = SOURCES[:count].astype(common)
    expected[1] = odd
    assert_same(j2kcuda.decode_batch(replaced(count, coded(odd))), expected)


@counts
def test_halves_among_integers_of_their_size_are_not_taken_for_bits(count):
    sources, files = batch(count, (4, 5), np.int16)
    expected = sources.astype(np.float32)
    expected[1] = 1.5
    files[1] = coded(expected[1].astype(np.float16))
    assert_same(j2kcuda.decode_batch(files), expected)


def test_a_batch_is_not_taken_for_the_one_before_it(device):
    """The same call on other sizes, channels and types in turn."""
    for shape, dtype in [((6, 10, 3), "u2"), ((6, 10, 3), "u1"), ((6, 10), "u1"), ((5, 4), "u1"), ((5, 4), "i2")]:
        sources, files = batch(10, shape, dtype)
        assert_same(j2kcuda.decode_batch(files, device=device), sources)


@counts
def test_regions(count, device):
    files = FILES[:count]
    assert_same(j2kcuda.decode_batch(files, device=device, region=(1, 2, 5, 3)), SOURCES[:count, 2:5, 1:6])
    regions = [(n % 7, n % 3, 3, 2) for n in range(count)]
    expected = [source[y : y + 2, x : x + 3] for source, (x, y, _, _) in zip(SOURCES, regions, strict=False)]
    assert_same(j2kcuda.decode_batch(files, device=device, regions=regions), np.stack(expected))
    regions[1] = (0, 0, 10, 6)
    assert_same(j2kcuda.decode_batch(files, device=device, regions=regions)[1], SOURCES[1])
    with pytest.raises(j2kcuda.ArgumentError, match="different sizes"):
        j2kcuda.decode_batch(files, device=device, regions=regions, stack=True)


@counts
def test_crops_of_unlike_pictures_are_stacked(count):
    large = picture((20, 30, 3))
    result = j2kcuda.decode_batch(replaced(count, coded(large)), region=(2, 1, 4, 4))
    assert_same(result[:3], np.stack([SOURCES[0, 1:5, 2:6], large[1:5, 2:6], SOURCES[2, 1:5, 2:6]]))


@counts
@pytest.mark.parametrize(
    ("shape", "view", "layout"),
    [
        ((12, 6, 10, 3), lambda whole: whole, None),
        ((12, 3, 6, 10), lambda whole: whole, None),
        ((12, 6, 10, 3), lambda whole: whole.transpose(0, 3, 1, 2), "NCHW"),
        ((25, 4, 8, 11), lambda whole: whole[1::2, 1:, 1:7, :10], "NCHW"),
        ((6, 12, 10, 3), lambda whole: whole.transpose(1, 0, 2, 3), "NHWC"),
    ],
)
def test_out_gets_the_samples_and_nothing_else(count, shape, view, layout):
    whole, expected = np.full((2, *shape), -1, np.float32)
    out = view(whole)[:count]
    assert j2kcuda.decode_batch(FILES[:count], out=out, layout=layout) is out
    view(expected)[:count] = SOURCES[:count].transpose(0, 3, 1, 2) if out.shape[1] == 3 else SOURCES[:count]
    assert_same(whole, expected)


@counts
def test_an_image_larger_than_its_place_in_out_writes_nothing(count):
    whole = np.full((count + 1, 6, 10, 3), 7, np.uint8)
    with pytest.raises(j2kcuda.ArgumentError, match="item 1: "):
        j2kcuda.decode_batch(replaced(count, coded(picture((12, 10, 3)))), out=whole[:count])
    assert (whole[[1, count]] == 7).all()
    assert_same(whole[2:count], SOURCES[2:count])


@counts
def test_wrong_batches(count):
    files, out = FILES[:count], np.empty_like(SOURCES[:count])
    overlapping = np.lib.stride_tricks.as_strided(out, strides=(30, 30, 3, 1))
    for options, words in [
        ({"out": out[1:]}, "shape"),
        ({"out": out[::-1]}, "side by side"),
        ({"out": overlapping}, "side by side"),
        ({"out": out, "stack": False}, "stacked"),
        ({"regions": [(0, 0, 1, 1)]}, "1 regions"),
        ({"regions": [(0, 0, 1, 1)] * count, "region": (0, 0, 1, 1)}, "either"),
        ({"errors": "ignore"}, "errors"),
    ]:
        with pytest.raises(j2kcuda.ArgumentError, match=words):
            j2kcuda.decode_batch(files, **options)
    for one in FILES[0], "picture.j2c", io.BytesIO(FILES[0]):
        with pytest.raises(TypeError, match="one item"):
            j2kcuda.decode_batch(one)


@counts
def test_the_first_failure_is_raised_with_its_item(count, device, tmp_path):
    (tmp_path / "cut.j2c").write_bytes(FILES[1][:-30])
    files = [*replaced(count, tmp_path / "cut.j2c")[:-1], b"junk"]
    with pytest.raises(j2kcuda.TruncatedError, match=r"^item 1 \('.*cut.j2c'\): ") as caught:
        j2kcuda.decode_batch(files, device=device)
    assert caught.value.index == 1


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("count", [6, 12])
def test_each_item_has_a_status_and_a_failed_one_is_zero(first, count, device, tmp_path):
    j2kcuda.decode_batch(FILES[:count], device=device)  # whose memory the next may get
    files, expected = FILES[:count], SOURCES[:count].copy()
    files[first : first + 3] = b"\xff\xd8\xff\xe0" * 9, FILES[1][:-30], tmp_path / "absent"
    expected[first : first + 3] = 0
    result, errors = j2kcuda.decode_batch(files, device=device, errors="return")
    assert_same(result, expected)
    kinds = [j2kcuda.CorruptError, j2kcuda.TruncatedError, j2kcuda.ReadError]
    assert [(type(error), error.index) for error in errors if error] == list(zip(kinds, range(first, 9), strict=False))
    assert len(errors) == count
    assert isinstance(errors[first + 2].__cause__, FileNotFoundError)
    results, _ = j2kcuda.decode_batch(files, device=device, errors="return", stack=False)
    assert [result is None for result in results] == [error is not None for error in errors]


@counts
def test_a_partial_picture_is_kept(count, device):
    data = coded(SOURCES[1], tile=(10, 3))
    files = replaced(count, data[: data.rindex(b"\xff\x90\x00\x0a")])
    expected = SOURCES[:count].copy()
    expected[1, 3:] = 128
    result, errors = j2kcuda.decode_batch(files, device=device, partial=True, errors="return")
    assert_same(result, expected)
    assert isinstance(errors[1], j2kcuda.PartialWarning)
    with pytest.warns(j2kcuda.PartialWarning, match="item 1: "):
        assert_same(j2kcuda.decode_batch(files, device=device, partial=True, stack=False)[1], expected[1])


def test_a_batch_with_no_picture(device):
    assert j2kcuda.decode_batch([], device=device) == []
    results, errors = j2kcuda.decode_batch([b"", b"junk"], device=device, errors="return")
    assert results == [None, None]
    assert all(isinstance(error, j2kcuda.CorruptError) for error in errors)


def test_prefetch_keeps_the_order(device):
    results = list(j2kcuda.prefetch((FILES[n : n + 2] for n in range(0, 12, 2)), device=device, layout="NCHW", ahead=3))
    assert_same(np.concatenate([np.asarray(result) for result in results]), SOURCES.transpose(0, 3, 1, 2))


def test_prefetch_works_ahead_and_no_further():
    started, taken = [threading.Event() for _ in range(9)], []

    def numbers():
        for number in range(9):
            taken.append(number)
            yield number

    def work(number, offset):
        started[number].set()
        return number + offset

    results = j2kcuda.prefetch(numbers(), work, ahead=2, offset=10)
    assert next(results) == 10
    assert started[2].wait(30)
    results.close()
    assert taken == [0, 1, 2]


def test_prefetch_raises_in_the_batchs_turn():
    def batches():
        yield FILES[:2]
        raise KeyError("the loader's")

    for source, kind in (batches(), KeyError), ([FILES[:2], [b"junk"], FILES], j2kcuda.CorruptError):
        results = j2kcuda.prefetch(source)
        assert_same(next(results), SOURCES[:2])
        with pytest.raises(kind):
            next(results)


def test_prefetch_refuses_what_cannot_work():
    with pytest.raises(j2kcuda.ArgumentError, match="overwritten"):
        j2kcuda.prefetch([FILES], out=np.empty_like(SOURCES))
    with pytest.raises(j2kcuda.ArgumentError, match="ahead"):
        j2kcuda.prefetch([FILES], ahead=0)


def test_regions_of_unequal_lengths_are_an_argument_error():
    with pytest.raises(j2kcuda.ArgumentError, match="4 integers each"):
        j2kcuda.decode_batch(FILES[:2], regions=[(0, 0, 1, 1), (0, 0)])
