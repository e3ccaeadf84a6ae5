# SPDX-License-Identifier: MIT OR Apache-2.0
"""j2kcuda.dicom.pixel_array() against pydicom with pylibjpeg, and on bad files."""

import io
import struct

import numpy as np
import pytest
from dicom_files import (
    BUNDLED,
    DEVICE_FOR_LARGE,
    assert_same,
    classic,
    encapsulated,
    item,
    native,
    noise,
    pydicom,
    reference,
    saved,
    streams_of,
)

import j2kcuda
from j2kcuda import ArgumentError, CorruptError, TruncatedError, UnsupportedError, dicom

LOSSY = {"compression_ratios": [4]}


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("693_J2KI", 0),  # 16 bits coded, 14 stored
        ("GDCMJ2K_TextGBR", 0),  # a JP2 file
        ("J2K_pixelrep_mismatch", 0),
        ("JPEG2000", 1),
        ("MR_small_jp2klossless", 0),
        ("SC_rgb_gdcm_KY", 0),
        ("examples_jpeg2k", 0),  # in fragments
    ],
)
def test_pydicoms_files(name, tolerance):
    path = BUNDLED / f"{name}.dcm"
    assert_same(dicom.pixel_array(path, device=DEVICE_FOR_LARGE), reference(path), tolerance)


def test_pydicoms_damaged_file():
    with pytest.raises(CorruptError, match=r"delimiter.dcm', frame 0: .*SIZ"):
        dicom.pixel_array(BUNDLED / "JPEG2000-embedded-sequence-delimiter.dcm")


@pytest.mark.parametrize(("table", "fragments"), [("basic", 1), ("basic", 3), (None, 1), (None, 3), ("extended", 1)])
def test_offset_tables(tmp_path, table, fragments):
    frames = noise(4)
    dataset = encapsulated(frames, 12, table=table, fragments=fragments)
    path = saved(dataset, tmp_path / "a.dcm")
    for source in path, dataset:
        assert_same(dicom.pixel_array(source), frames)
        assert_same(dicom.pixel_array(source, index=3), frames[3])


def test_sources_and_indexes(tmp_path, device):
    frames = noise(4)
    path = saved(encapsulated(frames, 12), tmp_path / "a.dcm")
    file = io.BytesIO(path.read_bytes())
    file.seek(7)
    assert_same(dicom.pixel_array(file, index=[2, 0, 2], device=device), frames[[2, 0, 2]])
    assert file.tell() == 7
    assert_same(dicom.pixel_array(pydicom.dcmread(path, defer_size=100), index=np.int64(1)), frames[1])
    assert_same(dicom.pixel_array(str(path), index=slice(1, None, 2), device=device), frames[1::2])
    assert dicom.pixel_array(path, index=[], device=device).shape == frames[:0].shape
    path.write_bytes(path.read_bytes()[132:])
    assert_same(dicom.pixel_array(path, index=0), frames[0])
    for index in -1, 4, [0, 4], 0.5:
        with pytest.raises(ArgumentError, match="index must be"):
            dicom.pixel_array(path, index=index)


@pytest.mark.parametrize(
    ("depth", "signed", "attributes"),
    [
        (12, False, {"PixelRepresentation": 1}),
        (12, True, {"PixelRepresentation": 0}),
        (16, False, {"PixelRepresentation": 1, "PhotometricInterpretation": "MONOCHROME1"}),
        (16, True, {"PixelRepresentation": 0, "BitsStored": 12}),
        (14, True, {"BitsStored": 16}),
        (7, False, {"PixelRepresentation": 1, "BitsAllocated": 16, "BitsStored": 16}),
        (12, True, {"BitsAllocated": 32}),
        (20, True, {}),
        (12, False, {"PhotometricInterpretation": "PALETTE COLOR"}),
        (12, False, {"PhotometricInterpretation": "PALETTE COLOR", "PixelRepresentation": 1}),
        (12, True, {"PhotometricInterpretation": "PALETTE COLOR", "PixelRepresentation": 0}),
    ],
)
def test_sign_and_depth(device, depth, signed, attributes):
    dataset = encapsulated(noise(1, depth, signed), depth, **attributes)
    assert_same(dicom.pixel_array(dataset, device=device), reference(dataset))


def test_frames_deeper_than_bits_allocated(device):
    frames = noise(3, 8)
    streams = [classic(frames[0], 8), classic(frames[1].astype("u2"), 12), classic(frames[2], 8)]
    assert_same(dicom.pixel_array(encapsulated(frames, 8, streams=streams), device=device), frames)
    streams[2] = classic(noise(1)[0], 12)
    with pytest.raises(CorruptError, match="frame 2: its samples do not fit the header's type, uint8"):
        dicom.pixel_array(encapsulated(frames, 8, streams=streams), device=device)


@pytest.mark.parametrize(
    ("photometric", "coding"),
    [
        ("RGB", {}),
        ("RGB", {"use_mct": True}),
        ("YBR_RCT", {"use_mct": True, "codec_format": 1}),
        ("YBR_ICT", {"use_mct": True, **LOSSY}),
        ("RGB", {"codec_format": 1, "photometric_interpretation": 3}),  # a box says sYCC
        ("YBR_FULL", {}),
        ("YBR_FULL_422", {}),
    ],
)
def test_colours(device, photometric, coding):
    dataset = encapsulated(noise(2, 8, channels=3), 8, coding, PhotometricInterpretation=photometric)
    is_rounded = photometric == "YBR_ICT" or "photometric_interpretation" in coding
    assert_same(dicom.pixel_array(dataset, raw=True, device=device), reference(dataset, raw=True), int(is_rounded))
    is_rounded |= photometric.startswith("YBR_FULL") and device is not None
    assert_same(dicom.pixel_array(dataset, device=device), reference(dataset), int(is_rounded))


def test_ybr_on_the_host_rounds_as_pydicom():
    frames = noise(2, 8, channels=3)
    frames[..., 1] = 253  # blue is then half way between two values
    dataset = encapsulated(frames, 8, PhotometricInterpretation="YBR_FULL")
    expected = reference(dataset)
    assert_same(dicom.pixel_array(dataset, index=1), expected[1])
    assert_same(dicom.pixel_array(dataset, layout="NCHW"), expected.transpose(0, 3, 1, 2))
    assert_same(dicom.pixel_array(dataset, dtype="float32"), expected.astype("f4"), 1)


def test_subsampled_chroma_is_converted_once(device):
    frames = noise(1, 8, channels=3)
    frames[:, :, 1::2, 1:] = frames[:, :, ::2, 1:]
    planes = [frames[0, ..., 0], frames[0, :, ::2, 1], frames[0, :, ::2, 2]]
    stream = j2kcuda.encode_planes(planes, [(1, 1), (2, 1), (2, 1)], device="cpu")
    dataset = encapsulated(frames, 8, streams=[stream], PhotometricInterpretation="YBR_FULL_422")
    assert_same(dicom.pixel_array(dataset, raw=True, device=device), frames[0])
    expected = pydicom.pixels.convert_color_space(frames[0], "YBR_FULL", "RGB")
    assert_same(dicom.pixel_array(dataset, device=device), expected, 1 if device else 0)


def test_planar_configuration_has_no_meaning():
    frames = noise(2, 8, channels=3)
    assert_same(dicom.pixel_array(encapsulated(frames, 8, PlanarConfiguration=1)), frames)


def test_output_options(device):
    frames = noise(2)
    dataset = encapsulated(frames, 12)
    out = dicom.pixel_array(encapsulated(noise(2, seed=1), 12), dtype="int32", device=device)
    assert dicom.pixel_array(dataset, out=out) is out
    assert_same(out, frames.astype("i4"))
    result = dicom.pixel_array(dataset, layout="NCHW", mean=0.5, std=0.25, device=device)
    assert_same(result, ((frames[:, None] / 4095 - 0.5) / 0.25).astype("f4"), 1e-6)
    with pytest.raises(ArgumentError, match="frame 0: .*cannot hold"):
        dicom.pixel_array(dataset, dtype="uint8", device=device)
    with pytest.raises(TypeError, match="reduce"):
        dicom.pixel_array(dataset, reduce=1)


def test_rescaling(device):
    frames = noise(2, signed=True)
    dataset = encapsulated(frames, 12, RescaleSlope=0.5, RescaleIntercept=-1024)
    units = pydicom.pixels.apply_modality_lut(reference(dataset), dataset).astype("f4")
    assert_same(dicom.pixel_array(dataset, device=device), frames)
    assert_same(dicom.pixel_array(dataset, rescale=True, device=device), units)
    assert_same(dicom.pixel_array(dataset, rescale=True, mean=40, std=256, device=device), (units - 40) / 256)
    assert_same(dicom.pixel_array(encapsulated(frames, 12), rescale=True), frames.astype("f4"))
    with pytest.raises(ArgumentError, match="rescale needs a float type"):
        dicom.pixel_array(dataset, rescale=True, dtype="int16")
    dataset.ModalityLUTSequence = [item(LUTExplanation="curved")]
    with pytest.raises(UnsupportedError, match="Modality LUT"):
        dicom.pixel_array(dataset, rescale=True)


def test_rescaling_by_functional_groups(device):
    def groups(slope, intercept):
        return item(PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=intercept)])

    frames = noise(3)
    dataset = encapsulated(frames, 12, RescaleSlope=9, RescaleIntercept=9)
    dataset.SharedFunctionalGroupsSequence = [groups(2, -1)]
    dataset.PerFrameFunctionalGroupsSequence = [groups(0.25, 3), item(), groups(-4, 0.5)]
    units = np.array([frames[0] * 0.25 + 3, frames[1] * 2.0 - 1, frames[2] * -4.0 + 0.5], "f4")
    assert_same(dicom.pixel_array(dataset, rescale=True, device=device), units)
    assert_same(dicom.pixel_array(dataset, index=[2, 0], rescale=True, device=device), units[[2, 0]])
    del dataset.PerFrameFunctionalGroupsSequence[2]
    with pytest.raises(CorruptError, match="Number of Frames is 3, and 2 have functional groups"):
        dicom.pixel_array(dataset, rescale=True)


@pytest.mark.parametrize(("table", "fragments"), [("basic", 1), (None, 1), (None, 3), ("extended", 1)])
@pytest.mark.parametrize("count", [1, 2, 4, 2**31 - 1])
def test_wrong_frame_count(table, fragments, count):
    dataset = encapsulated(noise(3), 12, table=table, fragments=fragments, NumberOfFrames=count)
    with pytest.raises(CorruptError, match=f"Number of Frames is {count}, and the .* has 3"):
        dicom.pixel_array(dataset)


def test_wrong_offsets(tmp_path):
    dataset = encapsulated(noise(3), 12)
    data = dataset.PixelData
    _, second, third = struct.unpack("<3I", data[8:20])
    for offsets, message in [
        ((0, second, len(data)), "puts frame 2 past the end"),
        ((0, third, second), "do not rise from 0"),
        ((0, second - 2, third), "frame 0 runs past"),
        ((0, third), "a frame after frame 0"),
        ((0, second), "a frame after frame 1"),
    ]:
        dataset.NumberOfFrames = len(offsets)
        dataset.PixelData = data[:4] + struct.pack(f"<{len(offsets) + 1}I", 4 * len(offsets), *offsets) + data[20:]
        with pytest.raises(CorruptError, match=f"a.dcm': .*{message}"):
            dicom.pixel_array(saved(dataset, tmp_path / "a.dcm"))


@pytest.mark.parametrize("table", ["basic", None, "extended"])
@pytest.mark.filterwarnings("ignore:Invalid value")
def test_cut_files(tmp_path, table):
    frames = noise(3)
    path = saved(encapsulated(frames, 12, table=table), tmp_path / "a.dcm")
    data = path.read_bytes()
    for length in [*range(0, data.index(b"\xff\x4f\xff\x51") + 4, 7), len(data) // 2]:
        path.write_bytes(data[:length])
        with pytest.raises(CorruptError, match="a.dcm"):
            dicom.pixel_array(path)
    path.write_bytes(data[:-20])
    with pytest.raises(TruncatedError, match="frame 2 goes past the end"):
        dicom.pixel_array(path)
    assert_same(dicom.pixel_array(path, index=[0, 1]), frames[:2])
    path.write_bytes(data[:-8])  # only the delimiter is missing
    assert_same(dicom.pixel_array(path), frames)


def test_bad_frames(device):
    frames = noise(3)
    streams = streams_of(encapsulated(frames, 12))
    wide = classic(noise(1, size=(33, 41))[0], 12)
    for place, stream, kind, message in [
        (0, wide, CorruptError, "it has 33 rows, 41 columns"),
        (2, wide, CorruptError, "it has 33 rows, 41 columns"),
        (1, streams[1][:500], TruncatedError, ""),
    ]:
        dataset = encapsulated(frames, 12, streams=[*streams[:place], stream, *streams[place + 1 :]])
        with pytest.raises(kind, match=f"frame {place}: {message}") as caught:
            dicom.pixel_array(dataset, device=device)
        assert caught.value.index == place


def test_what_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match=r"JPEG Baseline .*1\.2\.840\.10008\.1\.2\.4\.50"):
        dicom.pixel_array(BUNDLED / "SC_rgb_jpeg_dcmtk.dcm")
    with pytest.raises(UnsupportedError, match="Explicit VR Little Endian"):
        dicom.pixel_array(native(noise(1), 12))
    path = saved(encapsulated(noise(1), 12), tmp_path / "a.dcm")
    with pytest.raises(CorruptError, match="no Pixel Data"):
        dicom.pixel_array(pydicom.dcmread(path, stop_before_pixels=True))
    with pytest.raises(CorruptError, match="Rows is missing"):
        dicom.pixel_array(encapsulated(noise(1), 12, Rows=None))
    with pytest.raises(CorruptError, match="the header says 65535, 65535"):
        dicom.pixel_array(encapsulated(noise(1), 12, Rows=65535, Columns=65535))
    with pytest.raises(CorruptError, match="not a DICOM file"):
        dicom.pixel_array(__file__)
    with pytest.raises(FileNotFoundError):
        dicom.pixel_array(tmp_path / "absent.dcm")
    with pytest.raises(TypeError, match="a path, a pydicom Dataset or a binary file"):
        dicom.pixel_array(b"DICM")


def test_a_mask_is_no_index():
    with pytest.raises(ArgumentError, match="mask"):
        dicom.pixel_array(encapsulated(noise(3), 12), index=[True, False, True])
