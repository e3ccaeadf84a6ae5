# SPDX-License-Identifier: MIT OR Apache-2.0
"""Encoding and transcoding."""

import numpy as np
import pytest
from pictures import DATA, assert_same, assert_within, coded, openjpeg, picture, reference, smooth, stored

import j2kcuda
from j2kcuda import Component

RGB = picture((11, 18, 3))
TLM, PLT = b"\xff\x55", b"\xff\x58"


def decoded(data, **options):
    return j2kcuda.decode(data, device="cpu", **options)


def headers(data):
    """The markers in a codestream's headers, from a walk over its segments and tile-parts."""
    markers, at, end = [], 2, 0
    while (marker := data[at : at + 2]) != b"\xff\xd9":
        markers.append(marker)
        if marker == b"\xff\x90":
            end = at + int.from_bytes(data[at + 6 : at + 10])
        at = end if marker == b"\xff\x93" else at + 2 + int.from_bytes(data[at + 2 : at + 4])
    return markers


def count_parts(data):
    return headers(data).count(b"\xff\x90")


@pytest.mark.parametrize(("shape", "dtype"), [((9, 13), "u1"), ((9, 13, 3), "u2"), ((1, 1), "i1"), ((5, 7, 4), "i2")])
def test_openjpeg_reads_the_source(shape, dtype):
    source = picture(shape, dtype)
    assert_same(openjpeg(j2kcuda.encode(source)), source)


def test_the_gpu_and_the_cpu_write_the_same_bytes(gpu):
    data = j2kcuda.encode(RGB, device="cpu")
    assert j2kcuda.encode(RGB, device=gpu) == data
    assert j2kcuda.encode(j2kcuda.decode(data, device=gpu)) == data


@pytest.mark.parametrize(
    "source",
    [
        RGB[2:9, 3:15],
        RGB[::2],
        RGB[::-1],
        RGB[:, ::-2],
        RGB[..., ::-1],
        RGB[..., 1],
        RGB[:, :1],
        np.asfortranarray(RGB),
        np.ascontiguousarray(RGB.transpose(2, 0, 1)).transpose(1, 2, 0),
        np.broadcast_to(RGB[0], RGB.shape),
        np.broadcast_to(RGB[..., :1], RGB.shape),
        picture((4, 5), "u2").astype(">u2"),
        picture(41)[1:].view("i2").reshape(4, 5),
        RGB > 100,
    ],
    ids=lambda source: f"{source.dtype}{source.strides}",
)
def test_arrays_of_any_strides_and_order(source):
    expected = source.astype("u1" if source.dtype == bool else source.dtype.newbyteorder("="))
    assert_same(decoded(j2kcuda.encode(source, levels=1)), expected)


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ({}, {"levels": 5, "container": "j2c", "coder": "ht", "progression": "RPCL", "component_transform": True}),
        ({"levels": 0, "block": (8, 16)}, {"levels": 0, "block_width": 8, "block_height": 16}),
        ({"tile": (8, 6), "origin": (7, 0)}, {"tile_width": 8, "tile_height": 6, "tiles_across": 4, "tiles_down": 2}),
        ({"progression": "CPRL", "transform": False}, {"progression": "CPRL", "component_transform": False}),
        ({"container": "jph"}, {"container": "jph", "colour_space": "sRGB"}),
        ({"colour_space": "sYCC"}, {"container": "jph", "colour_space": "sYCC", "component_transform": False}),
    ],
    ids=lambda value: "-".join(value),
)
def test_options_reach_the_headers(options, facts):
    image = j2kcuda.open(j2kcuda.encode(RGB, device="cpu", **options))
    assert {name: getattr(image.info, name) for name in facts} == facts
    assert_same(decoded(image, rgb=False), RGB)


def test_markers_parts_and_precincts():
    assert not {TLM, PLT} & set(headers(coded(RGB)))
    assert {TLM, PLT} & set(headers(coded(RGB, tlm=True))) == {TLM}
    assert {TLM, PLT} & set(headers(coded(RGB, plt=True))) == {PLT}
    for parts, order, count in ("resolution", "RPCL", 2), ("component", "CPRL", 3), ("both", "LRCP", 6):
        assert count_parts(coded(RGB, tile_parts=parts, progression=order)) == count
    data = coded(RGB, precinct=(8, 4))
    assert data[data.index(b"\xff\x52") :][14:16] == b"\x23\x23"
    data = coded(picture((4, 300)), dicom_rpcl=True)
    assert (TLM in headers(data), count_parts(data), j2kcuda.open(data).levels) == (True, 4, 3)


def test_depths_alpha_and_a_profile():
    source = picture((5, 6, 4), "u2", depth=9)
    profile = (132).to_bytes(4) + bytes(8) + b"mntrRGB XYZ " + bytes(12) + b"acsp" + bytes(92)
    image = j2kcuda.open(coded(source, depth=[12, 12, 12, 9], alpha="premultiplied", icc_profile=profile))
    assert [(c.depth, c.role) for c in image.info.components] == [(12, "colour")] * 3 + [(9, "premultiplied opacity")]
    assert image.icc_profile == profile
    assert_same(decoded(image), source)


def test_components_give_each_channel_its_role_and_sign():
    bgr = [Component(depth=8, role="colour", colour=colour) for colour in (3, 2, 1)]
    assert_same(decoded(coded(RGB[..., ::-1], components=bgr)), RGB)
    source = np.stack([picture((5, 6), "i1"), picture((5, 6), "u1")], -1, dtype="i2")
    data = coded(source, components=[Component(depth=8, is_signed=True), Component(depth=8)])
    assert_same(decoded(data), source)
    assert coded(source, components=j2kcuda.open(data).info.components) == data


def test_losses():
    source = smooth(32, 40)
    poor, good, fine = coded(source, quality=30), coded(source, quality=95), coded(source, step=2**-10)
    assert len(poor) < len(good) < len(fine)
    assert_within(decoded(fine), source, 1)
    errors = [np.abs(decoded(data) - source.astype(int)).mean() for data in (good, poor)]
    assert errors[0] < 3 < errors[1] < 16
    assert 900 < len(coded(source, size=1000)) <= 1000
    assert_within(decoded(coded(source, size=2**62)), source, 1)


def test_a_file_much_larger_than_its_pixels():
    source = picture((24, 24))
    data = coded(source, tile=1, plt=True)
    assert len(data) > 10 * source.size
    assert_same(decoded(data), source)


def test_planes_that_are_all_subsampled():
    planes, steps = [picture((3, 7)), picture((5, 3), seed=1)], [(1, 2), (2, 1)]
    data = j2kcuda.encode_planes(planes, steps, (7, 5), origin=(1, 0), levels=1)
    for result, plane in zip(j2kcuda.decode_planes(data), planes, strict=True):
        assert_same(result, plane)
    with pytest.raises(j2kcuda.ArgumentError, match=r"plane 1 must be \(5, 4\)"):
        j2kcuda.encode_planes(planes, steps, (7, 5))
    with pytest.raises(j2kcuda.ArgumentError, match="picture_size"):
        j2kcuda.encode_planes(planes, steps)


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (RGB.astype("f4"), {}, "not float32"),
        (RGB[0, 0], {}, "shape"),
        (RGB[:0], {}, "is 0"),
        (RGB[..., :0], {}, "channel count"),
        (RGB, {"depth": 7}, "depth"),
        (RGB, {"depth": 9}, "depth"),
        (RGB, {"depth": [8, 8]}, "3 channels"),
        (RGB, {"depth": 8, "components": [Component(depth=8)] * 3}, "either"),
        (RGB, {"components": [8, 8, 8]}, "Component"),
        (RGB, {"quality": 0}, "quality"),
        (RGB, {"quality": 50, "size": 900}, "only one"),
        (RGB, {"step": 0}, "step"),
        (RGB, {"step": 1e300}, "step"),
        (RGB, {"size": 20}, "size limit"),
        (RGB, {"levels": 33}, "levels"),
        (RGB, {"tile": 2**32}, "tile"),
        (RGB, {"block": 5}, "block"),
        (RGB, {"alpha": True, "container": "j2c"}, "bare codestream"),
        (RGB, {"dicom_rpcl": True, "progression": "LRCP"}, "RPCL"),
        (RGB, {"container": "jp2"}, "container"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_arguments_are_named(source, options, words):
    with pytest.raises(j2kcuda.ArgumentError, match=words):
        j2kcuda.encode(source, device="cpu", **options)


def test_a_batch_from_one_array(device):
    sources = picture((3, 2, 5, 6))
    files = j2kcuda.encode_batch(sources[::-1], layout="NCHW", device=device, levels=1)
    assert_same(j2kcuda.decode_batch(files, device="cpu", layout="NCHW"), sources[::-1])
    assert j2kcuda.encode_batch(sources[:0], device=device) == j2kcuda.encode_batch([], device=device) == []


def test_a_batch_of_unlike_arrays_has_a_status_for_each(device):
    sources = [RGB, RGB.astype("f8"), picture((3, 4), "i2"), RGB[0, 0], RGB[:0], RGB[3:]]
    files, errors = j2kcuda.encode_batch(sources, device=device, errors="return", levels=1)
    assert [error and error.index for error in errors] == [None, 1, None, 3, 4, None]
    assert [file is None for file in files] == [error is not None for error in errors]
    for number in 0, 2, 5:
        assert_same(decoded(files[number]), sources[number])
    with pytest.raises(j2kcuda.ArgumentError, match="^item 1: .*float64"):
        j2kcuda.encode_batch(sources, device=device, levels=1)


def test_an_encoder_of_ones_own():
    encoder = j2kcuda.Encoder("cpu", max_samples=RGB.size)
    assert_same(decoded(j2kcuda.encode(RGB, encoder=encoder)), RGB)
    assert encoder.stats()["images"] == 1
    with pytest.raises(j2kcuda.LimitError):
        j2kcuda.encode(picture((12, 18, 3)), encoder=encoder)


def test_transcoding_keeps_the_samples(device):
    data = j2kcuda.transcode(DATA / "classic-lossy-rgb.j2c", device=device)
    assert j2kcuda.open(data).info.coder == "ht"
    assert_within(decoded(data), reference("classic-lossy-rgb-r0-l0.raw", (43, 59, 3)), 1)
    assert_same(decoded(data), decoded(DATA / "classic-lossy-rgb.j2c"))


def test_options_of_transcoding():
    def container(name, **options):
        return j2kcuda.open(j2kcuda.transcode(DATA / name, device="cpu", **options)).info.container

    assert [container("classic-rgb.jp2"), container("classic-rgb.jp2", container="j2c")] == ["jph", "j2c"]
    assert [container("classic-tiny.j2c"), container("classic-tiny.j2c", container="jph")] == ["j2c", "jph"]
    data = j2kcuda.transcode(DATA / "classic-tiny.j2c", progression="RPCL", tlm=True, plt=True, tile_parts="resolution")
    assert (j2kcuda.open(data).info.progression, count_parts(data)) == ("RPCL", 3)
    assert {TLM, PLT} <= set(headers(data))
    misnumbered = stored("classic-tiny.j2c").replace(b"\xff\x91\x00\x04\x00\x01", b"\xff\x91\x00\x04\x00\x07")
    assert_same(decoded(j2kcuda.transcode(misnumbered)), decoded(data))
    with pytest.raises(j2kcuda.CorruptError, match="SOP"):
        j2kcuda.transcode(misnumbered, strict=True)
    with pytest.raises(TypeError, match="opened image"):
        j2kcuda.transcode(j2kcuda.open(data))


def test_a_batch_of_transcodings_has_a_status_for_each(device, tmp_path):
    tiny = stored("classic-tiny.j2c")
    items = [tiny, tiny[:-40], tmp_path / "absent", bytearray(tiny)]
    files, errors = j2kcuda.transcode_batch(items, device=device, errors="return")
    assert [error and type(error) for error in errors] == [None, j2kcuda.TruncatedError, j2kcuda.ReadError, None]
    assert files[1:] == [None, None, files[0]]
    assert_same(decoded(files[0]), decoded(tiny))
    with pytest.raises(j2kcuda.ReadError, match=r"^item 1 \('.*absent'\): "):
        j2kcuda.transcode_batch(items[::2], device=device)
