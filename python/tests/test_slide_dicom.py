# SPDX-License-Identifier: MIT OR Apache-2.0
"""DICOM whole-slide series, against their source pictures and OpenSlide."""

import pickle
import shutil

import made_slides as made
import numpy as np
import pytest
from made_slides import crop, difference, open_peer, peer_region, picture, place, tiles_of, write_instance

import j2kcuda
from j2kcuda import Slide

LEVELS = made.pyramid()
TILES = tiles_of(LEVELS[0])
PLACES = [(column, row) for row in range(4) for column in range(4)]


def whole(path, **options):
    slide = Slide(path, **options)
    return slide.read_region((0, 0), 0, slide.dimensions, device="cpu")


@pytest.mark.parametrize(("code", "syntax", "tolerance"), [(made.without_transform, "90", 0), (made.lossy, "91", 1)])
def test_a_series_is_openslides(tmp_path, code, syntax, tolerance):
    folder = made.write_series(tmp_path, LEVELS, code, syntax=syntax)
    peer = open_peer(folder / "9.dcm")
    for slide in Slide(folder), Slide(folder / "label"), pickle.loads(pickle.dumps(Slide(folder / "8.dcm"))):
        assert (slide.level_dimensions, slide.level_downsamples) == (peer.level_dimensions, peer.level_downsamples)
        assert slide.mpp == (0.25, 0.5) == tuple(float(peer.properties[f"openslide.mpp-{axis}"]) for axis in "xy")
        assert slide.icc_profile == made.PROFILE and slide.properties["openslide.objective-power"] == "40"
        for level in range(3):
            ours = slide.read_region((-8, 4), level, (120, 60), device="cpu")
            assert difference(ours, peer_region(peer, (-8, 4), level, (120, 60))) <= tolerance


@pytest.mark.parametrize("fragments", [1, 3])
def test_ht_frames_from_the_file_and_resident(tmp_path, device, fragments):
    options = {"syntax": "201", "fragments": fragments, "PhotometricInterpretation": "YBR_RCT"}
    slide = Slide(write_instance(tmp_path / "a.dcm", LEVELS[0], tiles_of(LEVELS[0], made.ht), **options))
    corners = [(25, 10), (95, 50)]
    expected = [crop(LEVELS[0], x, y, 12, 12) for x, y in corners]
    assert difference(slide.read_patches(corners, 12, device=device), expected) == 0
    slide.make_resident(device=device)
    assert difference(slide.read_patches(corners, 12, device=device), expected) == 0


def test_ybr_full_becomes_rgb(tmp_path):
    frames = tiles_of(LEVELS[0], made.without_transform)
    path = write_instance(tmp_path / "a.dcm", LEVELS[0], frames, PhotometricInterpretation="YBR_FULL")
    expected = pytest.importorskip("pydicom.pixels").convert_color_space(LEVELS[0], "YBR_FULL", "RGB")
    assert difference(whole(path), expected) <= 1


def test_sparse_frames_in_any_order_and_at_any_height(tmp_path):
    order = [n for n in np.random.default_rng(0).permutation(16).tolist() if n != 5]
    groups = [place(*PLACES[n], z=n / 4) for n in order]
    frames = [TILES[n] for n in order]
    path = write_instance(tmp_path / "a.dcm", LEVELS[0], frames, PerFrameFunctionalGroupsSequence=groups)
    holed = LEVELS[0].copy()
    holed[16:32, 32:64] = 255
    assert Slide(path).focal_plane_count == 1 and difference(whole(path), holed) == 0
    assert difference(whole(path), peer_region(open_peer(path), (0, 0), 0, (104, 56))) == 0


@pytest.mark.parametrize("organisation", ["full", "sparse", "tilted", "instances"])
def test_focal_planes_and_optical_paths(tmp_path, organisation):
    pictures = {(path, z): picture(40, 20, 10 * z + len(path)) for path in ("red", "blue") for z in range(3)}
    frames = [tile for pixels in pictures.values() for tile in tiles_of(pixels)]
    size, both = pictures["red", 0], {"paths": ("red", "blue"), "TotalPixelMatrixFocalPlanes": 3}
    if organisation == "full":
        write_instance(tmp_path / "a.dcm", size, frames, **both)
    elif organisation in ("sparse", "tilted"):
        slope = 0.75 if organisation == "tilted" else 0
        groups = [place(n % 2, n // 2, z + n * slope, path) for path, z in pictures for n in range(4)]
        write_instance(tmp_path / "a.dcm", size, frames[::-1], PerFrameFunctionalGroupsSequence=groups[::-1], **both)
    else:
        for (path, z), pixels in pictures.items():
            origin = [made.item(ZOffsetInSlideCoordinateSystem=z)]
            file = tmp_path / f"{len(path)}{9 - z}.dcm"
            write_instance(file, pixels, paths=[path], TotalPixelMatrixOriginSequence=origin)
    assert (Slide(tmp_path).focal_plane_count, Slide(tmp_path).optical_paths) == (3, ("red", "blue"))
    assert difference(whole(tmp_path), pictures["red", 0]) == 0
    for (path, z), pixels in pictures.items():
        assert difference(whole(tmp_path, focal_plane=z, optical_path=path), pixels) == 0
    with pytest.raises(j2kcuda.ArgumentError, match="from 0 to 2"):
        Slide(tmp_path, focal_plane=3)
    with pytest.raises(j2kcuda.ArgumentError, match="'red', 'blue'"):
        Slide(tmp_path, optical_path="green")


def test_a_concatenation_needs_all_its_parts(tmp_path):
    for name, start, end in ("b", 0, 6), ("a", 6, 16):
        part = {"ConcatenationUID": "1.2.5", "ConcatenationFrameOffsetNumber": start}
        write_instance(tmp_path / name, LEVELS[0], TILES[start:end], **part)
    shutil.copy(tmp_path / "a", tmp_path / "copy of a")
    assert difference(whole(tmp_path), LEVELS[0]) == 0
    assert difference(Slide(tmp_path).read_region((0, 40), 0, 9, device="cpu"), LEVELS[0][40:49, :9]) == 0
    (tmp_path / "b").unlink()
    with pytest.raises(j2kcuda.CorruptError, match="10 of 16 tiles"):
        Slide(tmp_path)


def test_other_series_are_kept_apart(tmp_path):
    with pytest.raises(j2kcuda.CorruptError, match="no DICOM whole-slide image"):
        Slide(tmp_path)
    first = write_instance(tmp_path / "a", LEVELS[0])
    second = write_instance(tmp_path / "b", LEVELS[1], SeriesInstanceUID="1.2.3.5")
    other = write_instance(tmp_path / "c", LEVELS[2], SOPClassUID="1.2.840.10008.5.1.4.1.1.2")
    assert Slide(first).level_dimensions == ((104, 56),) and Slide(second).level_dimensions == ((52, 28),)
    with pytest.raises(j2kcuda.ArgumentError, match="2 slides"):
        Slide(tmp_path)
    with pytest.raises(j2kcuda.UnsupportedError, match="not a whole-slide image"):
        Slide(other)


def test_no_level_is_left_out_silently(tmp_path):
    base, small = write_instance(tmp_path / "a.dcm", LEVELS[0]), write_instance(tmp_path / "b.dcm", LEVELS[1])
    data = base.read_bytes()
    for length in 0, 200, 400, data.index(b"1.2.3.4") + 4:
        base.write_bytes(data[:length])
        with pytest.raises(j2kcuda.CorruptError, match="a.dcm"):
            Slide(tmp_path)
        with pytest.warns(UserWarning, match="may be one of its levels: .*a.dcm") as caught:
            assert Slide(small).dimensions == (52, 28)
        assert caught[-1].filename == __file__


def sparse(*places):
    return {"frames": TILES[:2], "PerFrameFunctionalGroupsSequence": [place(*where) for where in places]}


@pytest.mark.parametrize(
    ("attributes", "kind", "words"),
    [
        (lambda: {"syntax": "50"}, j2kcuda.UnsupportedError, "JPEG Baseline"),
        (lambda: {"frames": TILES[:-1]}, j2kcuda.CorruptError, "15 frames, and 4x4 tiles .* need 16"),
        (lambda: {"frames": TILES[:-1], "NumberOfFrames": 16}, j2kcuda.CorruptError, "Number of Frames is 16"),
        (lambda: {"TotalPixelMatrixRows": None}, j2kcuda.CorruptError, "TotalPixelMatrixRows is missing"),
        (lambda: {"PhotometricInterpretation": "PALETTE COLOR"}, j2kcuda.UnsupportedError, "PALETTE COLOR"),
        (lambda: {"BitsStored": [8, 8]}, j2kcuda.CorruptError, "too many values"),
        (lambda: {"DimensionOrganizationType": "TILED_SPARSE"}, j2kcuda.CorruptError, "no positions"),
        (lambda: sparse((0, 0)), j2kcuda.CorruptError, "2 frames, and positions for 1"),
        (lambda: sparse((0, 0), (4, 0)), j2kcuda.CorruptError, "frame 1, .* outside"),
        (lambda: sparse((0, 0), (1.5, 0)), j2kcuda.UnsupportedError, "frame 1, .* off the grid"),
        (lambda: sparse((1, 2), (1, 2)), j2kcuda.CorruptError, "column 1, row 2: two frames"),
    ],
)
def test_a_bad_instance_is_refused(tmp_path, attributes, kind, words):
    write_instance(tmp_path / "a.dcm", LEVELS[0], **{"frames": TILES} | attributes())
    with pytest.raises(kind, match=f"a.dcm.*{words}"):
        Slide(tmp_path)


def test_a_cut_frame_spoils_no_other(tmp_path):
    path = write_instance(tmp_path / "a.dcm", LEVELS[0])
    path.write_bytes(path.read_bytes()[:-40])
    patches, errors = Slide(path).read_patches([(0, 0), (96, 48)], 8, device="cpu", errors="return")
    assert errors[0] is None and difference(patches[0], LEVELS[0][:8, :8]) == 0
    assert isinstance(errors[1], j2kcuda.TruncatedError) and "column 3, row 3" in str(errors[1])
