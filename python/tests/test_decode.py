# SPDX-License-Identifier: MIT OR Apache-2.0
"""decode() and decode_planes(): sources, options and errors."""

import io
import mmap
import pickle

import numpy as np
import pytest
from pictures import DATA, assert_same, assert_within, coded, openjpeg, picture, reference, stored

import j2kcuda

RGB = picture((9, 14, 3))
FILE = coded(RGB)
CIELAB = coded(RGB, container="jph").replace(b"colr\1\0\0\0\0\0\x10", b"colr\1\0\0\0\0\0\x0e")


@pytest.mark.parametrize(
    "name", ["ht-rgb-16bit.j2c", "ht-signed-12bit.j2c", "ht-20bit.j2c", "classic-rgb.jp2", "classic-rgba.j2c"]
)
def test_lossless_files_match_openjpeg(name, device):
    result = j2kcuda.decode(DATA / name, device=device)
    assert isinstance(result, j2kcuda.DeviceArray if device else np.ndarray)
    assert_same(result, openjpeg(stored(name)))


@pytest.mark.parametrize(
    ("name", "options", "raw", "shape", "tolerance"),
    [
        ("ht-rgb.j2c", {"reduce": 1}, "ht-rgb-r1-l0.raw", (23, 34, 3), 0),
        ("classic-layers.j2c", {"layers": 1}, "classic-layers-r0-l1.raw", (41, 57), 0),
        ("classic-lossy-rgb.j2c", {"reduce": 1, "layers": 1}, "classic-lossy-rgb-r1-l1.raw", (22, 30, 3), 1),
    ],
)
def test_reductions_and_layers_match_openjpeg(name, options, raw, shape, tolerance, device):
    assert_within(j2kcuda.decode(stored(name), device=device, **options), reference(raw, shape), tolerance)


def test_every_kind_of_source(tmp_path):
    path = tmp_path / "an image, \N{LATIN SMALL LETTER E WITH ACUTE}.j2c"
    path.write_bytes(FILE)
    spaced = np.repeat(np.frombuffer(FILE, np.uint8), 2)[::2]
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapping:
        buffers = [FILE, bytearray(FILE), memoryview(FILE), np.frombuffer(FILE, np.uint8), spaced, mapping]
        for source in [*buffers, path, str(path), file, io.BytesIO(FILE), j2kcuda.open(FILE)]:
            assert_same(j2kcuda.decode(source, device="cpu"), RGB)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"region": (3, 2, 8, 5)}, RGB[2:7, 3:11]),
        ({"channels": [2, 1, 0, 0]}, RGB[..., [2, 1, 0, 0]]),
        ({"channels": [1]}, RGB[..., 1]),
        ({"channels": [1], "layout": "HWC"}, RGB[..., 1:2]),
        ({"layout": "CHW"}, RGB.transpose(2, 0, 1)),
        ({"dtype": "int32"}, RGB.astype(np.int32)),
        ({"dtype": "torch.float16"}, RGB.astype(np.float16)),
        ({"signed": True}, RGB.view(np.int8)),
        ({"scale": [1, 0.5, -2], "bias": 3}, (RGB * [1, 0.5, -2] + 3).astype(np.float32)),
        ({"strict": True, "pinned": True, "partial": True}, RGB),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_options(options, expected, device):
    assert_same(j2kcuda.decode(FILE, device=device, **options), expected)


@pytest.mark.parametrize("depth", [8, 12])
def test_mean_and_std_apply_to_the_unit_range(depth, device):
    source = picture((5, 8, 3), np.uint16, depth=depth)
    mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    data, unit = coded(source, depth=depth), source / (2**depth - 1)
    assert_within(j2kcuda.decode(data, device=device, mean=0), unit, 2**-23)
    result = j2kcuda.decode(data, device=device, mean=mean, std=std, dtype=np.float16)
    assert result.dtype == np.float16
    assert_within(result, (unit - mean) / std, 2**-10 + 2**-20)  # half a step of halves below 4


def test_a_files_halves_keep_their_bits(device):
    bits = picture((6, 7), np.uint16)
    bits[0, :4] = 0x7C01, 0xFE00, 0x8000, 0x7C00  # two NaNs, minus zero and infinity
    result = np.asarray(j2kcuda.decode(coded(bits.view(np.float16)), device=device))
    assert result.dtype == np.float16
    assert_same(result.view(np.uint16), bits)


def test_subsampled_chroma_as_planes_upsampled_and_as_rgb(device):
    planes = [picture((7, 9)), picture((4, 5), seed=1), picture((4, 5), seed=2)]
    data = j2kcuda.encode_planes(planes, [(1, 1), (2, 2), (2, 2)], levels=1)
    for result, plane in zip(j2kcuda.decode_planes(data, device=device), planes, strict=True):
        assert_same(result, plane)
    assert_same(j2kcuda.decode_planes(data, device=device, region=(2, 2, 4, 4))[1], planes[1][1:3, 1:3])
    ycc = np.stack([planes[0], *(plane.repeat(2, 0).repeat(2, 1)[:7, :9] for plane in planes[1:])], -1)
    assert_same(j2kcuda.decode(data, device=device, rgb=False), ycc)
    matrix = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]])
    rgb = ((ycc - [0, 128, 128]) @ matrix.T).clip(0, 255)
    assert_within(j2kcuda.decode(data, device=device), rgb, 1)
    assert_within(j2kcuda.decode(coded(ycc, transform=False), device=device, sycc=True), rgb, 1)


@pytest.mark.parametrize(
    ("shape", "view"),
    [
        ((9, 14, 3), lambda whole: whole),
        ((12, 20, 3), lambda whole: whole[2:11, 5:19]),
        ((18, 14, 3), lambda whole: whole[::2]),
        ((4, 9, 16), lambda whole: whole[1:, :, 1:15].transpose(1, 2, 0)),
        ((9, 3, 14), lambda whole: whole.transpose(0, 2, 1)),
    ],
)
def test_out_gets_the_samples_and_nothing_else(shape, view):
    whole, expected = np.full((2, *shape), 999, np.uint16)
    out = view(whole)
    assert j2kcuda.decode(FILE, out=out) is out
    view(expected)[...] = RGB
    assert_same(whole, expected)


@pytest.mark.parametrize(
    ("view", "words"),
    [
        (lambda whole: whole[:8, :14, :3], "shape"),
        (lambda whole: whole[:9, :14, :3], "side by side"),
        (lambda whole: whole.reshape(-1, 14, 3)[8::-1], "side by side"),
        (lambda whole: whole.reshape(-1, 14, 3)[:9, :, ::-1], "side by side"),
        (lambda whole: np.lib.stride_tricks.as_strided(whole, (9, 14, 3), (14, 1, 14)), "side by side"),
        (lambda whole: whole.ravel()[1:757].view(np.uint16).reshape(9, 14, 3), "aligned"),
        (lambda whole: whole.ravel()[:756].view(">u2").reshape(9, 14, 3), "type must be"),
        (lambda whole: whole.reshape(-1, 14, 3)[:9].view(np.int8), "cannot hold"),
        (lambda whole: np.broadcast_to(whole[0, 0, 0], (9, 14, 3)), "read-only"),
        (lambda whole: whole.data, "must be an array"),
    ],
)
def test_an_unfit_out_is_refused_and_left_alone(view, words):
    whole = np.full((18, 14, 4), 7, np.uint8)
    with pytest.raises(j2kcuda.ArgumentError, match=words):
        j2kcuda.decode(FILE, out=view(whole))
    assert (whole == 7).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reduce": 2}, "levels"),
        ({"reduce": 2**32}, "reduce"),
        ({"reduce": -1}, "reduce"),
        ({"reduce": 1.0}, "integer"),
        ({"layers": 0}, "layers"),
        ({"region": (10, 0, 5, 1)}, "not inside"),
        ({"region": (2**32, 0, 1, 1)}, "region"),
        ({"region": (2**32 - 1, 0, 2, 1)}, "not inside"),
        ({"region": (0, 0, 0, 0)}, "must not be 0"),
        ({"region": (0, 0, 1)}, "region"),
        ({"channels": [3]}, "no channel 3"),
        ({"channels": [2**32]}, "channels"),
        ({"channels": []}, "at least one"),
        ({"dtype": "float64"}, "float64"),
        ({"dtype": "torch.bfloat16"}, "bfloat16"),
        ({"dtype": "uint16", "out": np.empty_like(RGB)}, "out is of uint8"),
        ({"dtype": "uint8", "mean": 0.5}, "float type"),
        ({"mean": [0, 0]}, "3 channels"),
        ({"mean": float("nan")}, "finite"),
        ({"std": 0}, "std"),
        ({"mean": 0, "scale": 1}, "either"),
        ({"sycc": True, "rgb": False}, "sycc"),
        ({"layout": "WHC"}, "layout"),
        ({"device": "tpu"}, "device"),
        ({"device": "cuda", "out": np.empty_like(RGB)}, "out is on the host"),
        ({"decoder": "mine"}, "not a j2kcuda.Decoder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "-".join(value),
)
def test_wrong_options_are_named(options, words):
    with pytest.raises(j2kcuda.ArgumentError, match=words):
        j2kcuda.decode(FILE, **options)


def test_wrong_sources_and_keywords(tmp_path):
    with pytest.raises(TypeError, match="'reduction'"):
        j2kcuda.decode(FILE, reduction=1)
    with pytest.raises(TypeError, match="not int"):
        j2kcuda.decode(5)
    with pytest.raises(j2kcuda.ArgumentError, match="2 bytes each"):
        j2kcuda.decode(np.zeros(100, np.uint16))
    with pytest.raises(FileNotFoundError, match="absent"):
        j2kcuda.decode(tmp_path / "absent")
    with pytest.raises(j2kcuda.ArgumentError, match="no out or layout"):
        j2kcuda.decode_planes(FILE, layout="CHW")


def with_size(data, side):
    """The codestream with another size of picture and tile."""
    size = side.to_bytes(4) * 2
    return data[:8] + size + data[16:24] + size + data[32:]


@pytest.mark.parametrize(
    ("data", "kind", "builtin"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(50), j2kcuda.CorruptError, ValueError),
        (FILE[:-40], j2kcuda.TruncatedError, ValueError),
        (CIELAB, j2kcuda.UnsupportedError, NotImplementedError),
        (with_size(FILE, 2**30), j2kcuda.LimitError, Exception),
    ],
    ids=["corrupt", "truncated", "CIELab", "huge"],
)
def test_errors_have_a_kind_name_the_file_and_can_be_pickled(data, kind, builtin, device, tmp_path):
    (tmp_path / "bad.j2c").write_bytes(data)
    with pytest.raises(builtin, match="bad.j2c': ") as caught:
        j2kcuda.decode(tmp_path / "bad.j2c", device=device)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (kind, str(caught.value))


def test_a_cut_file_gives_its_whole_tiles_with_a_warning(device):
    data = coded(RGB, tile=(14, 5))
    with pytest.warns(j2kcuda.PartialWarning) as caught:
        result = np.asarray(j2kcuda.decode(data[: data.rindex(b"\xff\x90\x00\x0a")], device=device, partial=True))
    assert [warning.filename for warning in caught] == [__file__]
    assert_same(result[:5], RGB[:5])
    assert (result[5:] == 128).all()


def test_strict_checks_the_numbers_of_packets():
    data = stored("classic-tiny.j2c").replace(b"\xff\x91\x00\x04\x00\x01", b"\xff\x91\x00\x04\x00\x07")
    assert_same(j2kcuda.decode(data), j2kcuda.decode(DATA / "classic-tiny.j2c"))
    with pytest.raises(j2kcuda.CorruptError, match="SOP"):
        j2kcuda.decode(data, strict=True)


@pytest.mark.parametrize("limit", ["max_samples", "max_components", "max_tiles", "max_blocks", "max_packets"])
def test_a_decoders_limits(limit):
    with pytest.raises(j2kcuda.LimitError):
        j2kcuda.decode(coded(picture((32, 64, 3)), tile=32, block=4), decoder=j2kcuda.Decoder("cpu", **{limit: 1}))


def test_a_decoders_bounds_and_statistics(device):
    bounds = {"working_bytes": 32 << 20, "planning_bytes": 5 << 30, "resident_bytes": 1 << 20}
    bounds |= {"staging_bytes": 48 << 20} if device else {}
    decoder = j2kcuda.Decoder(device or "cpu", threads=2, timing=True, **bounds)
    assert decoder.device == ("cuda:0" if device else "cpu")
    assert_same(j2kcuda.decode(FILE, decoder=decoder, device=device), RGB)
    stats = decoder.stats()
    assert {name: stats[f"{name}_limit"] for name in bounds} == bounds
    assert stats["images"] == 1
    assert not device or stats["blocks_ns"] > 0


def test_wrong_decoders():
    with pytest.raises(j2kcuda.ArgumentError, match="threads"):
        j2kcuda.Decoder("cpu", threads=2**32)
    with pytest.raises(TypeError, match="'cores'"):
        j2kcuda.Decoder("cpu", cores=2)
    with pytest.raises(j2kcuda.ArgumentError, match="cannot reach"):
        j2kcuda.decode(FILE, device="cuda", decoder=j2kcuda.Decoder("cpu"))


def test_a_gpu_that_is_not_there_is_never_replaced():
    absent = f"cuda:{len(j2kcuda.devices())}"
    for call in (
        lambda: j2kcuda.decode(FILE, device=absent),
        lambda: j2kcuda.decode_batch([FILE], device=absent, errors="return"),
        lambda: j2kcuda.encode(RGB, device=absent),
        lambda: j2kcuda.transcode(FILE, device=absent),
        lambda: j2kcuda.prefetch([[FILE]], device=absent),
        lambda: j2kcuda.Decoder(absent),
    ):
        with pytest.raises(j2kcuda.ArgumentError if j2kcuda.devices() else j2kcuda.UnavailableError, match="CUDA|cuda"):
            call()


@pytest.mark.parametrize("name", ["cuda", "cuda:0", "gpu:0", "<CUDA Device 0>", 0, np.int64(0)])
def test_names_of_a_gpu(name, gpu):
    assert j2kcuda.Decoder.default(name).device == "cuda:0"
