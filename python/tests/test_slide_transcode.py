# SPDX-License-Identifier: MIT OR Apache-2.0
"""Transcoded slides, as OpenSlide and tifffile read them."""

import os

import made_slides as made
import numpy as np
import pytest
from made_slides import difference, open_peer, peer_region, picture, tifffile

import j2kcuda
from j2kcuda import Slide
from j2kcuda.slide import _writer

LEVELS = made.pyramid()


def levels_of(path):
    peer = open_peer(path)
    return [peer_region(peer, (0, 0), level, size) for level, size in enumerate(peer.level_dimensions)]


def assert_same(ours, theirs):
    assert [difference(*pair) for pair in zip(ours, theirs, strict=True)] == [0] * len(ours)


def segments(path, number):
    with tifffile.TiffFile(path) as tiff:
        page, data = tiff.pages[number], path.read_bytes()
        return [data[at : at + length] for at, length in zip(page.dataoffsets, page.databytecounts, strict=True)]


def tags(path):
    with tifffile.TiffFile(path) as tiff:
        return [{tag.code: tag.value for tag in page.tags if tag.code not in (273, 324, 325)} for page in tiff.pages]


def associated(path):
    return {name: np.asarray(image)[..., :3] for name, image in open_peer(path).associated_images.items()}


@pytest.mark.parametrize(
    ("code", "compression", "options", "bigtiff"),
    [
        (made.classic, 33005, {"replaced": {5: b""}}, True),
        (made.lossy, 33005, {"byteorder": ">", "bigtiff": True}, False),
        (made.without_transform, 33003, {"bigtiff": True}, False),
    ],
)
def test_an_svs_file_keeps_everything(tmp_path, monkeypatch, code, compression, options, bigtiff):
    monkeypatch.setattr("j2kcuda.slide._transcode._BYTES_AT_ONCE", 3000)
    source, target = made.write_svs(tmp_path / "a.svs", LEVELS, code, compression, **options), tmp_path / "b.svs"
    Slide(source).transcode(target, bigtiff=bigtiff, device="cpu")
    assert_same(levels_of(target), levels_of(source))
    assert tags(target) == tags(source)
    assert all(segments(target, page) == segments(source, page) for page in (1, 4, 5))
    assert associated(target).keys() == {"thumbnail", "label", "macro"}
    assert {j2kcuda.open(tile).info.coder for page in (0, 2, 3) for tile in segments(target, page) if tile} == {"ht"}
    with tifffile.TiffFile(target) as tiff:
        assert tiff.is_bigtiff == (bigtiff or "byteorder" in options)


def test_the_gpu_writes_the_same_file(tmp_path, gpu):
    slide = Slide(made.write_svs(tmp_path / "a.svs", LEVELS[2:], made.lossy))
    slide.transcode(tmp_path / "cpu.svs", device="cpu")
    slide.transcode(tmp_path / "gpu.svs", device=gpu)
    assert (tmp_path / "gpu.svs").read_bytes() == (tmp_path / "cpu.svs").read_bytes()


def passes_of_first_block(tile):
    """From the first packet's header (T.800 B.10), in a tile with one block to a packet."""
    header = tile[tile.index(b"\xff\x93") + 2 :][:4]
    bits = "".join(f"{byte:08b}" for byte in header)
    if not bits.startswith("11"):
        return 0
    assert 0xFF not in header[:2]
    code = bits[bits.index("1", 2) + 1 :]
    return 1 if code[0] == "0" else 2 if code[1] == "0" else 3


def test_openslide_reads_sigprop_passes(tmp_path):
    qualities = iter(np.linspace(20, 45, 16))
    source, target = tmp_path / "a.svs", tmp_path / "b.svs"
    made.write_svs(
        source, LEVELS[:1], lambda t: made.classic(t, reversible=False, level=next(qualities), resolutions=1)
    )
    Slide(source).transcode(target, device="cpu")
    assert {1, 2} <= set(map(passes_of_first_block, segments(target, 0)))
    assert_same(levels_of(target), levels_of(source))


@pytest.mark.parametrize("in_subifds", [False, True])
def test_a_generic_pyramid_becomes_svs(tmp_path, in_subifds):
    source, target = tmp_path / "a.tif", tmp_path / "b.svs"
    made.write_generic(source, LEVELS, lambda tile: made.classic(tile, codecformat="jp2"), in_subifds=in_subifds)
    with pytest.warns(UserWarning, match=r"cannot hold .*\(39x21\).*\(20x40\).*\(10x20\)"):
        Slide(source).transcode(target, device="cpu")
    assert_same(levels_of(target), LEVELS)
    assert difference(associated(target)["label"], picture(30, 30, 8)) == 0
    result = Slide(target)
    assert result.mpp == (0.25, 0.5) and result.icc_profile == made.PROFILE
    assert "A scan" in result.properties["openslide.comment"]


def test_a_dicom_series_becomes_svs(tmp_path):
    folder, target = made.write_series(tmp_path / "series", LEVELS, fragments=2), tmp_path / "b.svs"
    square = [made.item(PixelMeasuresSequence=[made.item(PixelSpacing=[0.000263, 0.000263])])]
    made.write_instance(folder / "9.dcm", LEVELS[0], SharedFunctionalGroupsSequence=square)
    Slide(folder).transcode(target, device="cpu")
    assert_same(levels_of(target), LEVELS)
    ours, theirs = associated(target), associated(folder / "9.dcm")
    assert difference(ours["label"], picture(30, 30, 8)) == difference(ours["thumbnail"], picture(13, 7, 7)) == 0
    assert difference(ours["macro"], theirs["macro"]) == 0
    peer = open_peer(target)
    assert float(peer.properties["openslide.mpp-x"]) == 0.263 and peer.properties["openslide.objective-power"] == "40"
    assert peer.read_region((0, 0), 0, (1, 1)).info["icc_profile"] == made.PROFILE
    with pytest.raises(j2kcuda.ArgumentError, match="a file of the slide itself"):
        Slide(folder).transcode(folder / "label", device="cpu")


def test_a_label_that_lacks_an_attribute_is_named(tmp_path):
    made.write_instance(tmp_path / "a.dcm", LEVELS[2])
    label = picture(30, 30)
    made.write_instance(tmp_path / "label.dcm", label, [label.tobytes()], None, "LABEL", PlanarConfiguration=None)
    with pytest.raises(j2kcuda.CorruptError, match="label.dcm.*Planar Configuration"):
        Slide(tmp_path).transcode(tmp_path / "b.svs", device="cpu")


def test_the_real_slides_small_level_keeps_its_pixels(tmp_path, shared):
    tiles = segments(shared / "containers" / "aperio-33005.svs", 2)[20:24]
    source, target = tmp_path / "a.svs", tmp_path / "b.svs"
    blank = np.zeros((512, 512, 3), np.uint8)
    made.write_svs(source, [blank], lambda _: b"", replaced=dict(enumerate(tiles)), tile=(256, 256))
    Slide(source).transcode(target, device="cpu")
    assert_same(levels_of(target), levels_of(source))


def test_nothing_is_lost_to_a_refusal(tmp_path):
    source, link, old = made.write_svs(tmp_path / "a.svs", LEVELS[2:]), tmp_path / "link.svs", tmp_path / "old.svs"
    before, slide = source.read_bytes(), Slide(source)
    link.symlink_to(source)
    for target in source, link, tmp_path:
        with pytest.raises(j2kcuda.ArgumentError):
            slide.transcode(target, device="cpu")
    assert source.read_bytes() == before
    old.write_bytes(b"old")
    os.truncate(source, len(before) - 20)
    with pytest.raises(j2kcuda.ReadError, match="an associated image"):
        Slide(source).transcode(old, device="cpu")
    assert old.read_bytes() == b"old" and len(os.listdir(tmp_path)) == 3


def test_a_file_past_4_gib_is_bigtiff(tmp_path):
    def rows(file):
        yield from ()
        file.seek(1 << 32)  # a hole stands in for a page's bytes

    pages = [_writer.rgb_page((2, 1), 1), _writer.rgb_page((2, 1), 1)]
    with (tmp_path / "a.tif").open("wb") as file:
        pages[0].segments, pages[1].segments = rows(file), [bytes(range(6))]
        _writer.write_tiff(file, pages, False)
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert tiff.is_bigtiff and tiff.pages[1].asarray().ravel().tolist() == list(range(6))
    (tmp_path / "a.tif").unlink()


def test_a_missing_folder_is_named(tmp_path):
    slide = Slide(made.write_svs(tmp_path / "a.svs", LEVELS[2:], made.lossy))
    with pytest.raises(FileNotFoundError, match="absent'$"):
        slide.transcode(tmp_path / "absent" / "b.svs", device="cpu")
