# SPDX-License-Identifier: MIT OR Apache-2.0
"""What compress(), transcode() and the plug-ins write is read by pydicom with pylibjpeg."""

import copy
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
    reread,
    saved,
    streams_of,
    uid,
)

import j2kcuda
from j2kcuda import ArgumentError, CorruptError, UnsupportedError, dicom
from j2kcuda.dicom._writing import needs_extended_offsets

SYNTAXES = [uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K]
LOSSY = {"compression_ratios": [4]}
CAP, COD, TLM, SOT = 0xFF50, 0xFF52, 0xFF55, 0xFF90


def main_header(stream):
    assert stream[:2] == b"\xff\x4f"
    segments, position = {}, 2
    while (marker := struct.unpack_from(">HH", stream, position))[0] != SOT:
        segments[marker[0]] = stream[position + 4 : position + 2 + marker[1]]
        position += 2 + marker[1]
    return segments


def check_codestreams(dataset):
    """They are bare and HT, and agree with the attributes as PS3.5 8.2.14 and 10.18.1 ask."""
    syntax = dataset.file_meta.TransferSyntaxUID
    for stream in streams_of(dataset):
        segments = main_header(stream)
        _, progression, _, has_transform, levels, _, _, _, is_reversible = struct.unpack_from(">BBH6B", segments[COD])
        assert CAP in segments
        assert is_reversible or syntax == uid.HTJ2K
        if has_transform or dataset.PhotometricInterpretation in ("YBR_RCT", "YBR_ICT"):
            assert has_transform and dataset.PhotometricInterpretation == ("YBR_RCT" if is_reversible else "YBR_ICT")
        if syntax == uid.HTJ2KLosslessRPCL:
            assert progression == 2 and TLM in segments and max(dataset.Rows, dataset.Columns) <= 64 << levels
    assert dataset.get("PlanarConfiguration", 0) == 0


def changes(before, after):
    tags = before.keys() | after.keys()
    differing = {tag for tag in tags if tag.element and before.get(tag) != after.get(tag)}
    return {pydicom.datadict.keyword_for_tag(tag) or tag for tag in differing} - {"PixelData"}


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize(("depth", "signed", "channels"), [(12, True, 1), (16, False, 1), (8, False, 3)])
def test_lossless_compression(syntax, depth, signed, channels):
    frames = noise(2, depth, signed, channels)
    source = native(frames, depth)
    untouched = copy.deepcopy(source)
    result = reread(dicom.compress(source, syntax))
    assert source == untouched and source.file_meta == untouched.file_meta
    assert result.file_meta.TransferSyntaxUID == syntax
    assert changes(source, result) == ({"PhotometricInterpretation"} if channels == 3 else set())
    assert len(pydicom.encaps.parse_basic_offsets(result.PixelData)) == 2
    check_codestreams(result)
    assert_same(reference(result), frames)
    assert_same(dicom.pixel_array(result), frames)


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("CT_small", set()),  # with private elements
        ("MR_small_implicit", set()),
        ("MR_small_bigendian", set()),
        ("MR_small_RLE", set()),
        ("image_dfl", set()),
        ("liver_1frame", set()),  # single bits
        ("examples_palette", set()),
        ("SC_rgb_small_odd", {"PhotometricInterpretation"}),
        ("ExplVR_BigEnd", {"PhotometricInterpretation", "PlanarConfiguration"}),
        ("SC_ybr_full_422_uncompressed", {"PhotometricInterpretation"}),
    ],
)
def test_compressing_pydicoms_files(tmp_path, name, changed):
    path, output = BUNDLED / f"{name}.dcm", tmp_path / "a.dcm"
    dicom.compress(path, output=output, device=DEVICE_FOR_LARGE)
    result = pydicom.dcmread(output)
    assert result.file_meta.TransferSyntaxUID == uid.HTJ2KLossless
    assert changes(pydicom.dcmread(path), result) == changed
    check_codestreams(result)
    expected = pydicom.dcmread(path).pixel_array
    assert_same(reference(output), expected.astype(expected.dtype.newbyteorder("=")))
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.filterwarnings("ignore:Expected explicit VR")
def test_implicit_vr_under_an_explicit_syntax(tmp_path):
    source = native(noise(1), 12, PatientName="Doe^Jo")
    source.preamble = bytes(128)
    pydicom.dcmwrite(tmp_path / "a.dcm", source, implicit_vr=True, little_endian=True, force_encoding=True)
    dicom.compress(tmp_path / "a.dcm", output=tmp_path / "b.dcm")
    assert pydicom.dcmread(tmp_path / "b.dcm").PatientName == "Doe^Jo"
    assert_same(reference(tmp_path / "b.dcm"), noise(1)[0])


def test_big_endian_words_are_swapped():
    source = native(noise(1).astype(">u2"), 12, uid.ExplicitVRBigEndian)
    source.add_new("RedPaletteColorLookupTableData", "OW", b"\1\2\3\4")
    for dataset in source, reread(source):
        result = reread(dicom.compress(dataset))
        assert result.RedPaletteColorLookupTableData == b"\2\1\4\3"
        assert_same(reference(result), noise(1)[0])


def test_lossy_compression():
    frames = noise(2, 8, channels=3)
    source = native(frames, 8, ImageType=["ORIGINAL", "PRIMARY"], LossyImageCompression="01")
    source.LossyImageCompressionMethod, source.LossyImageCompressionRatio = "ISO_10918_1", 10
    source.SharedFunctionalGroupsSequence = [item(CTImageFrameTypeSequence=[item(FrameType=["ORIGINAL", "PRIMARY"])])]
    result = dicom.compress(source, size=3000)
    assert result.SOPInstanceUID == result.file_meta.MediaStorageSOPInstanceUID != source.SOPInstanceUID
    result = reread(result)
    assert (result.file_meta.TransferSyntaxUID, result.PhotometricInterpretation) == (uid.HTJ2K, "YBR_ICT")
    assert result.ImageType == ["DERIVED", "PRIMARY"] != source.ImageType
    assert result.SharedFunctionalGroupsSequence[0].CTImageFrameTypeSequence[0].FrameType == result.ImageType
    assert result.LossyImageCompressionMethod == ["ISO_10918_1", "ISO_15444_15"]
    lengths = [len(stream) for stream in streams_of(result)]
    assert max(lengths) <= 3000
    assert result.LossyImageCompressionRatio == pytest.approx([10, frames.nbytes / sum(lengths)], rel=1e-3)
    check_codestreams(result)
    assert_same(dicom.pixel_array(result), reference(result), 1)
    fine = dicom.compress(native(frames, 8), step=2**-11, transform=False)
    assert (fine.LossyImageCompression, fine.PhotometricInterpretation) == ("01", "RGB")
    assert_same(reference(fine), frames, 1)


def test_compressing_an_array(device):
    frames = noise(2)
    source = native(np.zeros_like(frames), 12)
    array = dicom.pixel_array(encapsulated(frames, 12), device=device)
    assert_same(reference(dicom.compress(source, array=array)), frames)
    for wrong, message in (frames[0], "has the shape"), (frames.view("i2"), "is of int16"), (frames * 2, "item 0"):
        with pytest.raises(ArgumentError, match=message):
            dicom.compress(source, array=wrong)
    del source.PixelData, source.NumberOfFrames
    assert_same(reference(dicom.compress(source, array=array[1])), frames[1])


def test_extended_offsets(tmp_path):
    frames = noise(3)
    result = reread(dicom.compress(native(frames, 12), extended_offsets=True))
    assert pydicom.encaps.parse_basic_offsets(result.PixelData) == []
    assert len(result.ExtendedOffsetTable) == len(result.ExtendedOffsetTableLengths) == 3 * 8
    assert_same(reference(result, index=2), frames[2])
    again = dicom.transcode(encapsulated(frames, 12, table="extended"))
    assert "ExtendedOffsetTable" not in again and "ExtendedOffsetTableLengths" not in again
    assert_same(reference(again), frames)
    # The last frame's offset counts the items' headers and padding before it, and must fit 32 bits.
    assert not needs_extended_offsets([range(2**31), range(2**31 - 18), range(2**31)])
    assert needs_extended_offsets([range(2**31), range(2**31 - 17), range(2)])


@pytest.mark.parametrize(
    ("name", "syntax"),
    [
        ("693_J2KI", uid.HTJ2K),
        ("GDCMJ2K_TextGBR", uid.HTJ2KLossless),
        ("J2K_pixelrep_mismatch", uid.HTJ2KLossless),
        ("JPEG2000", uid.HTJ2K),
        ("SC_rgb_gdcm_KY", uid.HTJ2K),
        ("examples_jpeg2k", uid.HTJ2KLossless),
    ],
)
def test_transcoding_pydicoms_files(tmp_path, name, syntax):
    path = BUNDLED / f"{name}.dcm"
    dicom.transcode(path, output=tmp_path / "a.dcm", device=DEVICE_FOR_LARGE)
    result = pydicom.dcmread(tmp_path / "a.dcm")
    assert result.file_meta.TransferSyntaxUID == syntax
    assert changes(pydicom.dcmread(path), result) == set()
    check_codestreams(result)
    assert_same(reference(result), reference(path), int(name == "JPEG2000"))


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_transcoding_to_each_syntax(syntax):
    frames = noise(2, 8, channels=3)
    source = encapsulated(frames, 8, {"use_mct": True, "codec_format": 1}, PlanarConfiguration=1)
    result = reread(dicom.transcode(source, syntax))
    assert result.file_meta.TransferSyntaxUID == syntax
    assert changes(source, result) == {"PhotometricInterpretation", "PlanarConfiguration"}
    check_codestreams(result)
    assert_same(reference(result), frames)


def test_rpcl_adds_levels_and_keeps_samples_beyond_bits_stored():
    frames = noise(1, 14, True, size=(32, 2100))
    result = dicom.transcode(encapsulated(frames, 14, BitsStored=12), uid.HTJ2KLosslessRPCL, device=DEVICE_FOR_LARGE)
    check_codestreams(result)
    assert_same(reference(result), frames[0])


def test_transcoding_keeps_colours_that_only_boxes_or_single_frames_tell():
    frames = noise(2, 8, channels=3)
    mixed = encapsulated(frames, 8, streams=[classic(frames[0], 8), classic(frames[1], 8, use_mct=True)])
    boxed = encapsulated(frames, 8, {"codec_format": 1, "photometric_interpretation": 3})
    for source, tolerance in (mixed, 0), (boxed, 1):
        result = dicom.transcode(source)
        check_codestreams(result)
        assert_same(reference(result), reference(source), tolerance)


@pytest.mark.parametrize("convert", [dicom.transcode, dicom.compress])
def test_lossy_sources(convert):
    source = encapsulated(noise(2), 12, LOSSY)
    result = convert(source)
    assert result.file_meta.TransferSyntaxUID == uid.HTJ2K and result.SOPInstanceUID == source.SOPInstanceUID
    assert (result.LossyImageCompression, result.LossyImageCompressionMethod) == ("01", "ISO_15444_1")
    assert result.LossyImageCompressionRatio == pytest.approx(noise(2).nbytes / len(source.PixelData), rel=0.05)
    assert_same(dicom.pixel_array(result), np.asarray(dicom.pixel_array(source)))
    assert_same(reference(result), reference(source), 1)
    source.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless  # the wavelet tells the truth
    for syntax in SYNTAXES[:2]:
        with pytest.raises(ArgumentError, match="the source is lossy"):
            convert(source, syntax)
    reversible = encapsulated(noise(1), 12)
    reversible.file_meta.TransferSyntaxUID = uid.JPEG2000
    assert changes(reversible, convert(reversible)) == set()
    with pytest.raises(ArgumentError, match="the source may be lossy"):
        convert(reversible, uid.HTJ2KLossless)
    reversible.LossyImageCompression = "00"
    assert convert(reversible).file_meta.TransferSyntaxUID == uid.HTJ2KLossless


def test_icon_and_preamble():
    icon = encapsulated(noise(1, 8), 8)
    del icon.file_meta
    source = encapsulated(noise(1), 12, IconImageSequence=[icon])
    source.preamble = b"II*\0".ljust(128, b"\1")
    result = reread(dicom.transcode(reread(source)))
    assert result.IconImageSequence[0].PixelData == noise(1, 8).tobytes()
    assert result.preamble == bytes(128)


def test_what_is_refused(tmp_path):
    grey = noise(2)
    overlaid = native(grey, 12)
    overlaid.add_new(0x60020100, "US", 16)
    for source, options, kind, message in [
        (native(grey, 12), {"syntax": uid.JPEG2000}, ArgumentError, "the transfer syntax must be one of"),
        (native(grey, 12), {"syntax": uid.HTJ2KLossless, "quality": 90}, ArgumentError, "for lossless coding only"),
        (native(grey, 12, PhotometricInterpretation="PALETTE COLOR"), {"quality": 90}, ArgumentError, "PALETTE"),
        (native(grey, 12, HighBit=15), {}, UnsupportedError, "High Bit is 15"),
        (overlaid, {}, UnsupportedError, "overlay 6002"),
        (native(noise(1, 20), 20), {}, UnsupportedError, "20 bits"),
        (native(grey, 12, NumberOfFrames=3), {}, CorruptError, "less than expected"),
        (native(noise(1, 8, channels=3), 8, PhotometricInterpretation="HSV"), {}, UnsupportedError, "HSV"),
    ]:
        with pytest.raises(kind, match=message):
            dicom.compress(source, output=tmp_path / "a.dcm", **options)
    with pytest.raises(UnsupportedError, match="Explicit VR Little Endian"):
        dicom.transcode(native(grey, 12))
    with pytest.raises(CorruptError, match="frame 0: it has 33 rows"):
        dicom.transcode(encapsulated(grey, 12, Rows=32))
    with pytest.raises(CorruptError, match="item 1: "):
        dicom.transcode(encapsulated(grey, 12, streams=[classic(grey[0], 12), classic(grey[1], 12)[:500]]))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("convert", [dicom.transcode, dicom.compress])
def test_the_source_is_never_overwritten(tmp_path, convert):
    path = saved(encapsulated(noise(1), 12), tmp_path / "a.dcm")
    data = path.read_bytes()
    (tmp_path / "link").symlink_to(tmp_path)
    for source in path, pydicom.dcmread(path):
        with pytest.raises(ArgumentError, match="overwrite its source"):
            convert(source, output=tmp_path / "link" / "a.dcm")
    assert path.read_bytes() == data


@pytest.fixture
def registered():
    """Other tests need pydicom as an independent reference."""
    dicom.register()
    yield
    for syntax in uid.JPEG2000Lossless, uid.JPEG2000, *SYNTAXES:
        pydicom.pixels.get_decoder(syntax).remove_plugin("j2kcuda")


def test_pydicom_decodes_with_the_plug_in(registered):
    dicom.register()
    colour = noise(2, 8, channels=3)
    for dataset in [
        encapsulated(noise(2), 12, PixelRepresentation=1),
        encapsulated(noise(1, 8), 8, BitsAllocated=16),
        encapsulated(colour, 8, {"use_mct": True}, PhotometricInterpretation="YBR_RCT"),
        encapsulated(colour, 8, PhotometricInterpretation="YBR_FULL"),
    ]:
        expected = reference(dataset)
        before = j2kcuda.Decoder.default().stats()["images"]
        assert_same(dataset.pixel_array, expected)
        assert j2kcuda.Decoder.default().stats()["images"] == before + dataset.NumberOfFrames
    assert_same(encapsulated(colour, 8, PlanarConfiguration=1).pixel_array, colour)


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_pydicom_compresses_with_the_plug_in(registered, syntax):
    grey, colour = noise(2, signed=True), noise(2, 8, channels=3)
    for dataset, expected in [
        (native(grey & 0xFFF, 12), grey),  # the sign is not extended
        (native(colour, 8), colour),
        (native(colour, 8, PhotometricInterpretation="YBR_RCT"), colour),
    ]:
        dataset.compress(syntax)
        check_codestreams(dataset)
        assert_same(reference(reread(dataset)), expected)


def test_the_plug_in_and_loss(registered):
    colour = noise(1, 8, channels=3)
    dataset = native(colour, 8, PhotometricInterpretation="YBR_ICT")
    dataset.compress(uid.HTJ2K, colour[0], step=2**-11)
    check_codestreams(dataset)
    assert_same(reference(dataset), colour[0], 1)
    for attributes, syntax, options, message in [
        ({}, uid.HTJ2KLossless, {"quality": 90}, "for lossless coding only"),
        ({"PhotometricInterpretation": "YBR_ICT"}, uid.HTJ2K, {}, "YBR_ICT is not for lossless"),
        ({"PlanarConfiguration": 1}, uid.HTJ2KLossless, {}, "Planar Configuration 0"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            native(colour, 8, **attributes).compress(syntax, **options)


@pytest.mark.parametrize(
    "earlier", [{"LossyImageCompressionRatio": 10}, {"LossyImageCompressionMethod": "ISO_10918_1"}]
)
def test_methods_and_ratios_stay_in_pairs(earlier):
    result = reread(
        dicom.compress(native(noise(1), 12, LossyImageCompression="01", **earlier), quality=50, device="cpu")
    )
    methods, ratios = result.LossyImageCompressionMethod, result.LossyImageCompressionRatio
    assert len(methods) == len(ratios) == 2 and methods[1] == "ISO_15444_15" and ratios[1] > 1
    assert all(result.get(keyword)[0] == value for keyword, value in earlier.items())


def test_ycbcr_frames_that_say_ybr_ict_are_not_called_rgb():
    source = encapsulated(noise(1, 8, channels=3), 8, PhotometricInterpretation="YBR_ICT")
    assert dicom.transcode(source, device="cpu").PhotometricInterpretation == "YBR_ICT"


def test_a_list_is_no_array():
    with pytest.raises(TypeError, match="not list"):
        dicom.compress(native(noise(1), 12), array=noise(1).tolist())
