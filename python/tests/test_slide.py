# SPDX-License-Identifier: MIT OR Apache-2.0
"""Slides in SVS and TIFF files, against their source pictures and OpenSlide."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import made_slides as made
import numpy as np
import pytest
from made_slides import crop, difference, open_peer, peer_region, picture, tifffile

import j2kcuda
from j2kcuda import Slide

LEVELS = made.pyramid()
CORNERS = [(0, 0), (20, 9), (32, 16), (-7, -5), (90, 45), (104, 0), (-500, 10**9)]
MEAN, STD = np.array([0.5, 0.4, 0.3]), np.array([0.2, 0.25, 0.3])


@pytest.fixture(scope="module")
def svs(tmp_path_factory):
    return made.write_svs(tmp_path_factory.mktemp("slide") / "a.svs", LEVELS)


def expected_patches(corners=CORNERS, size=(30, 20), pixels=LEVELS[0], fill=255):
    return np.array([crop(pixels, x, y, *size, fill) for x, y in corners])


def whole(slide, level=0):
    return slide.read_region((0, 0), level, slide.level_dimensions[level], device="cpu")


def test_facts_are_openslides(svs):
    slide, peer = Slide(svs), open_peer(svs)
    for name in "dimensions", "level_count", "level_dimensions", "level_downsamples":
        assert getattr(slide, name) == getattr(peer, name)
    for downsample in 0.1, 1, 1.99, 2, 3.9, 4, 100:
        assert slide.get_best_level_for_downsample(downsample) == peer.get_best_level_for_downsample(downsample)
    for key in "aperio.MPP", "aperio.Filename", "openslide.vendor", "openslide.comment", "openslide.objective-power":
        assert slide.properties[key] == peer.properties[key]
    assert slide.mpp == (0.499, 0.499) == (float(peer.properties["openslide.mpp-x"]),) * 2
    assert slide.icc_profile == made.PROFILE
    assert slide.level_tile_sizes == (made.TILE,) * 3


def test_patches_cross_tiles_and_edges(svs, device):
    patches = Slide(svs).read_patches(CORNERS, (30, 20), device=device)
    assert isinstance(patches, j2kcuda.DeviceArray if device else np.ndarray) and patches.dtype == np.uint8
    assert difference(patches, expected_patches()) == 0


def test_random_patches_in_several_batches(svs, monkeypatch):
    monkeypatch.setattr("j2kcuda.slide._patches._PIECES_AT_ONCE", 50)
    corners = np.random.default_rng(1).integers(-70, 120, (60, 2))
    for size in (1, 1), (32, 16), (65, 33):
        assert difference(Slide(svs).read_patches(corners, size, device="cpu"), expected_patches(corners, size)) == 0
    assert Slide(svs).read_patches([], 8, device="cpu").shape == (0, 8, 8, 3)
    wide = Slide(svs).read_region((-600, -300), 0, (1300, 400), device="cpu")
    assert difference(wide, crop(LEVELS[0], -600, -300, 1300, 400)) == 0


def test_the_fill_is_normalised_like_the_tiles(tmp_path, device):
    slide = Slide(made.write_svs(tmp_path / "a.svs", LEVELS[:1], replaced={5: b""}), fill=(10, 20, 30))
    holed = LEVELS[0].copy()
    holed[16:32, 32:64] = 10, 20, 30
    patches = slide.read_patches(CORNERS, (30, 20), device=device, layout="NCHW", mean=MEAN, std=STD)
    expected = (expected_patches(pixels=holed, fill=(10, 20, 30)) / 255 - MEAN) / STD
    assert patches.dtype == np.float32 and difference(patches, expected.transpose(0, 3, 1, 2)) < 1e-5


def test_out_is_filled_and_nothing_around_it(svs):
    around = np.full((len(CORNERS), 22, 33, 3), -1, np.float16)
    out = around[:, 1:21, 2:32]
    assert Slide(svs).read_patches(CORNERS, (30, 20), out=out) is out
    assert difference(out, expected_patches()) == 0
    assert (around == -1).sum() == around.size - out.size


def subsampled(tile):
    planes = [tile[..., 0], tile[:, ::2, 1], tile[:, ::2, 2]]
    return j2kcuda.encode_planes(planes, [(1, 1), (2, 1), (2, 1)], device="cpu")


@pytest.mark.parametrize(
    ("code", "compression", "tolerance"),
    [
        (made.classic, 33005, 0),
        (made.ht, 33005, 0),
        (made.lossy, 33005, 1),
        (made.without_transform, 33003, 1),
        (subsampled, 33003, 1),
    ],
)
def test_regions_are_openslides(tmp_path, code, compression, tolerance):
    path = made.write_svs(tmp_path / "a.svs", LEVELS, code, compression)
    slide, peer = Slide(path), open_peer(path)
    for level in range(3):
        for location in (-8, -4), (44, 20):
            ours = slide.read_region(location, level, (120, 70), device="cpu")
            assert difference(ours, peer_region(peer, location, level, (120, 70))) <= tolerance


def test_a_corner_goes_to_the_nearest_pixel_of_its_level(svs):
    patches = Slide(svs).read_patches([(9, 11), (-9, -11)], 6, level=2, device="cpu")
    assert difference(patches, expected_patches([(2, 3), (-2, -3)], (6, 6), LEVELS[2])) == 0


def test_the_real_slide_is_openslides(shared, device):
    path = shared / "containers" / "aperio-33005.svs"
    slide, peer = Slide(path), open_peer(path)
    assert (slide.level_dimensions, slide.level_downsamples) == (peer.level_dimensions, peer.level_downsamples)
    assert slide.mpp is None and slide.icc_profile == peer.read_region((0, 0), 0, (1, 1)).info["icc_profile"]
    corners = [(2020, 1770), (4420, 3550)]
    expected = [peer_region(peer, corner, 0, (48, 40)) for corner in corners]
    assert difference(slide.read_patches(corners, (48, 40), device=device), expected) <= 1
    ours = slide.read_region((0, 0), 1, (600, 400), device="cpu")
    assert difference(ours, peer_region(peer, (0, 0), 1, (600, 400))) <= 1


@pytest.mark.parametrize(("compression", "in_subifds"), [(34712, False), (33004, True), (33005, True)])
def test_generic_pyramids(tmp_path, compression, in_subifds):
    slide = Slide(made.write_generic(tmp_path / "a.tif", LEVELS, made.ht, compression, in_subifds))
    assert slide.level_count == 3 and slide.mpp == (0.25, 0.5) and slide.icc_profile == made.PROFILE
    assert all(difference(whole(slide, level), pixels) == 0 for level, pixels in enumerate(LEVELS))


def test_the_photometric_tag_says_ycbcr(tmp_path):
    aperio = open_peer(made.write_svs(tmp_path / "a.svs", LEVELS, made.without_transform, 33003))
    for code, expected, tolerance in [
        (made.without_transform, peer_region(aperio, (0, 0), 0, (104, 56)), 1),
        (made.classic, LEVELS[0], 0),
    ]:
        made.patch_tag(made.write_generic(tmp_path / "a.tif", LEVELS[:1], code), 262, lambda _: 6)
        assert difference(whole(Slide(tmp_path / "a.tif")), expected) <= tolerance


@pytest.mark.parametrize("code", [made.classic, lambda tile: made.classic(tile, mct=False, codecformat="jp2")])
def test_33003_is_rgb_from_tifffile_and_bio_formats(tmp_path, code):
    path = made.write_generic(tmp_path / "a.tif", LEVELS, code, 33003, in_subifds=True)
    assert all(difference(whole(Slide(path), level), pixels) == 0 for level, pixels in enumerate(LEVELS))


def test_ycbcr_under_a_tag_that_says_rgb(tmp_path):
    """An SVS file that has lost its description, and the tiles and tags of libvips."""
    expected = peer_region(
        open_peer(made.write_svs(tmp_path / "a.svs", LEVELS, compression=33003)), (0, 0), 0, (104, 56)
    )
    stripped = made.write_generic(tmp_path / "a.tif", LEVELS, made.without_transform, 33003)
    vips = made.write_generic(tmp_path / "b.tif", LEVELS, compression=33004, software="", extratags=[(274, 3, 1, 1)])
    for path in stripped, vips:
        assert difference(whole(Slide(path)), expected) <= 1
        assert difference(whole(pickle.loads(pickle.dumps(Slide(path, sycc=False)))), LEVELS[0]) == 0
    assert difference(whole(Slide(made.write_svs(tmp_path / "a.svs", LEVELS), sycc=True)), expected) <= 1
    with pytest.warns(UserWarning, match="cannot hold"):
        Slide(vips).transcode(tmp_path / "b.svs", device="cpu")
    assert difference(peer_region(open_peer(tmp_path / "b.svs"), (0, 0), 0, (104, 56)), expected) == 0


def test_another_scene_is_no_level(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as writer:
        for pixels in LEVELS[:2]:
            made.write_level(writer, pixels, made.tiles_of(pixels), metadata={})
    assert Slide(tmp_path / "a.ome.tif").level_count == 1


def test_grey_deep_and_four_channel_slides_give_rgb(tmp_path):
    grey, rgba = LEVELS[0][..., 0].astype(np.uint16) * 257, np.dstack([LEVELS[0], LEVELS[0][..., 0]])
    for pixels, expected in (grey, np.dstack([grey] * 3)), (rgba, LEVELS[0]):
        with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
            made.write_level(writer, pixels, made.tiles_of(pixels), 34712)
        region = Slide(tmp_path / "a.tif").read_region((90, 40), 0, 20, device="cpu")
        assert difference(region, crop(expected, 90, 40, 20, 20, np.iinfo(pixels.dtype).max)) == 0


def test_a_thumbnail_has_the_mean_of_each_area(svs, monkeypatch):
    monkeypatch.setattr("j2kcuda.slide._thumbnail._BLOCK_SIDE", 24)
    slide, cpu = Slide(svs), j2kcuda.Decoder.default("cpu")
    assert difference(slide.get_thumbnail(decoder=cpu), LEVELS[0]) == 0
    assert difference(slide.thumbnail((52, 52), decoder=cpu), LEVELS[1]) == 0
    means = LEVELS[1].repeat(3, 0).repeat(3, 1).reshape(21, 4, 39, 4, 3).mean(axis=(1, 3))
    assert difference(slide.get_thumbnail((100, 21), decoder=cpu), means) <= 0.501
    assert slide.get_thumbnail((100, 21), decoder=cpu).shape == np.shape(open_peer(svs).get_thumbnail((100, 21)))


def test_a_thumbnail_decodes_nothing_where_there_is_no_tile(tmp_path, monkeypatch):
    monkeypatch.setattr("j2kcuda.slide._thumbnail._BLOCK_SIDE", 16)
    path = made.write_svs(tmp_path / "a.svs", LEVELS[:1], replaced=dict.fromkeys(range(1, 16), b""))
    decoder = j2kcuda.Decoder("cpu")
    thumbnail = Slide(path, fill=(9, 8, 7)).get_thumbnail(decoder=decoder)
    assert difference(thumbnail, crop(LEVELS[0][:16, :32], 0, 0, 104, 56, (9, 8, 7))) == 0
    assert decoder.stats()["images"] == 2


@pytest.mark.parametrize("odd_tile", [False, True])
def test_a_small_thumbnail_skips_wavelet_levels_if_it_can(tmp_path, odd_tile):
    y, x = np.mgrid[:256, :256]
    ramp = np.dstack([x // 2, y // 2, (x + y) // 4]).astype(np.uint8)
    replaced = {3: made.classic(ramp[128:, 128:].copy(), resolutions=1)} if odd_tile else {}
    path = made.write_svs(tmp_path / "a.svs", [ramp], replaced=replaced, tile=(128, 128))
    thumbnail = Slide(path).get_thumbnail(32, decoder=j2kcuda.Decoder.default("cpu"))
    error = difference(thumbnail, ramp.reshape(32, 8, 32, 8, 3).mean(axis=(1, 3)))
    assert error <= 0.5 if odd_tile else 0.5 < error <= 2  # 1.5 pixels off centre, on a slope of a half


def test_resident_tiles_are_not_read_again(tmp_path, device):
    path = made.write_svs(tmp_path / "a.svs", LEVELS, replaced={3: b""})
    slide, decoder = Slide(path), j2kcuda.Decoder(device or "cpu")
    slide.make_resident(decoder=decoder)
    assert decoder.stats()["resident_bytes"] > 0
    os.truncate(path, 0)
    patches = slide.read_patches(CORNERS, (30, 20), device=device, decoder=decoder)
    assert difference(patches, expected_patches()) == 0
    slide.evict()
    decoder.empty_cache()
    assert decoder.stats()["resident_bytes"] == 0
    with pytest.raises(j2kcuda.ReadError, match="the tile in column 0, row 0"):
        slide.read_patches(CORNERS, 8, decoder=decoder)


def test_a_level_that_does_not_fit_leaves_nothing_resident(svs):
    slide, decoder = Slide(svs), j2kcuda.Decoder("cpu", resident_bytes=8192)
    with pytest.raises(j2kcuda.LimitError, match="level 0: the tile in column"):
        slide.make_resident(decoder=decoder)
    decoder.empty_cache()
    assert decoder.stats()["resident_bytes"] == 0
    assert difference(slide.read_patches(CORNERS, (30, 20), decoder=decoder), expected_patches()) == 0


def test_pickles_threads_prefetching_and_closing(svs, device):
    with Slide(svs, fill=7) as original:
        slide = pickle.loads(pickle.dumps(original))
    with pytest.raises(j2kcuda.ArgumentError, match="closed"):
        original.read_region((0, 0), 0, 1)
    with ThreadPoolExecutor(4) as pool:
        regions = list(pool.map(lambda corner: np.asarray(slide.read_region(corner, 0, 9, device=device)), CORNERS))
    assert difference(regions, expected_patches(size=(9, 9), fill=7)) == 0
    batches = j2kcuda.prefetch([CORNERS[:3], CORNERS[3:]], slide.read_patches, size=9, device=device)
    assert difference(np.concatenate([np.asarray(batch) for batch in batches]), regions) == 0


@pytest.mark.parametrize(
    ("tile", "kind", "words"),
    [
        (b"no codestream at all", j2kcuda.CorruptError, ""),
        (made.classic(picture(32, 16))[:300], j2kcuda.TruncatedError, ""),
        (made.classic(picture(64, 16)), j2kcuda.CorruptError, "64x16"),
        (made.classic(picture(8, 8)), j2kcuda.CorruptError, "8x8"),
        (made.classic(picture(32, 16)[..., 0].copy()), j2kcuda.CorruptError, "channel"),
    ],
    ids=["junk", "cut", "large", "small", "grey"],
)
def test_a_bad_tile_is_named_and_spoils_no_other(tmp_path, tile, kind, words):
    slide = Slide(made.write_svs(tmp_path / "a.svs", LEVELS[:1], replaced={6: tile}))
    corners = [(0, 0), (60, 10), (70, 20)]
    with pytest.raises(kind, match=f"a.svs': patch 1: level 0: the tile in column 2, row 1: .*{words}") as caught:
        slide.read_patches(corners, 12, device="cpu")
    assert caught.value.index == 1
    patches, errors = slide.read_patches(corners, 12, device="cpu", errors="return")
    holed = LEVELS[0].copy()
    holed[16:32, 64:96] = 255
    assert [error and error.index for error in errors] == [None, 1, 2]
    assert difference(patches, expected_patches(corners, (12, 12), holed)) == 0
    with pytest.raises(kind, match=f"level 0: the tile in column 2, row 1: .*{words}"):
        slide.transcode(tmp_path / "b.svs", device="cpu")
    assert os.listdir(tmp_path) == ["a.svs"]
    if not words:
        with pytest.raises(kind, match="the tile in column 2, row 1"):
            slide.make_resident(device="cpu")


@pytest.mark.parametrize(
    ("code", "change", "kind", "words"),
    [
        (
            324,
            lambda old: (*old[:5], 10**9, *old[6:]),
            j2kcuda.TruncatedError,
            "column 1, row 1: .* past the file's end",
        ),
        (325, lambda old: (*old[:-1], 2**32 - 1), j2kcuda.TruncatedError, "column 3, row 3"),
        (325, lambda old: old[:-1], j2kcuda.CorruptError, "16 offsets and 15 byte counts"),
        (256, lambda _: 200, j2kcuda.CorruptError, "16 tiles are listed, and 200x56 pixels need 7x4"),
        (256, lambda _: 2**32 - 1, j2kcuda.LimitError, "limit"),
        (323, lambda _: 0, j2kcuda.CorruptError, "impossible"),
        (259, lambda _: 7, j2kcuda.UnsupportedError, r"compression is JPEG \(7\)"),
        (262, lambda _: 5, j2kcuda.UnsupportedError, "SEPARATED"),
        (284, lambda _: 2, j2kcuda.UnsupportedError, "separate planes"),
    ],
)
def test_a_bad_container_is_refused(tmp_path, svs, code, change, kind, words):
    (path := tmp_path / "a.svs").write_bytes(svs.read_bytes())
    made.patch_tag(path, code, change)
    with pytest.raises(kind, match=f"a.svs': .*{words}"):
        Slide(path)


def test_cut_and_foreign_files_are_refused(tmp_path, svs):
    with tifffile.TiffFile(svs) as tiff:
        before_level_1 = tiff.pages[2].offset
    for length in 0, 3, 9, 100, 5000, before_level_1:
        (path := tmp_path / "a.svs").write_bytes(svs.read_bytes()[:length])
        with pytest.raises(j2kcuda.CorruptError, match="a.svs"):
            Slide(path)
    tifffile.imwrite(path, LEVELS[0], compression="jpeg2000")
    with pytest.raises(j2kcuda.UnsupportedError, match="strips"):
        Slide(path)
    with pytest.raises(FileNotFoundError):
        Slide(tmp_path / "absent.svs")


def test_wrong_arguments(svs):
    slide = Slide(svs)
    for call in [
        lambda: slide.read_patches([(0.5, 1)], 8),
        lambda: slide.read_patches([(0, 2**62)], 8),
        lambda: slide.read_patches((0, 0), 8),
        lambda: slide.read_patches([(0, 0)], 0),
        lambda: slide.read_region((0, 0), 3, 8),
        lambda: slide.read_region((), 0, 8),
        lambda: slide.read_region((0, 0), 0, 8, out=np.empty((8, 9, 3), np.uint8)),
        lambda: Slide(svs, fill=256),
        lambda: Slide(svs, fill=(1, 2)),
        lambda: Slide(svs, focal_plane=1),
    ]:
        with pytest.raises(j2kcuda.ArgumentError):
            call()
    with pytest.raises(j2kcuda.LimitError):
        slide.read_region((0, 0), 0, 2**31)
    with pytest.raises(TypeError, match="reduce"):
        slide.read_region((0, 0), 0, 8, reduce=1)
