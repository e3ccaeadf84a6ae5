# SPDX-License-Identifier: MIT OR Apache-2.0
"""DICOM files that OpenJPEG and pydicom make for the tests, and what pydicom with pylibjpeg reads from a file."""

import io
import os
from pathlib import Path

import numpy as np
import pytest

import j2kcuda

pydicom = pytest.importorskip("pydicom")
openjpeg = pytest.importorskip("openjpeg")
pytest.importorskip("pylibjpeg")
uid = pydicom.uid

BUNDLED = Path(pydicom.__file__).parent / "data" / "test_files"
# The fake driver takes seconds for a picture of a real size.
DEVICE_FOR_LARGE = "cuda" if j2kcuda.devices() and "J2KCUDA_DRIVER" not in os.environ else "cpu"
ROWS, COLUMNS = 33, 40


def noise(count, depth=12, signed=False, channels=1, size=(ROWS, COLUMNS), seed=0):
    """Frames with both extremes of the depth."""
    low = -(1 << depth - 1) if signed else 0
    dtype = f"{'i' if signed else 'u'}{1 if depth <= 8 else 2 if depth <= 16 else 4}"
    shape = (count, *size, channels)[: 3 if channels == 1 else 4]
    frames = np.random.default_rng(seed).integers(low, low + (1 << depth), shape).astype(dtype)
    frames[:, 0, 0], frames[:, 0, 1] = low, low + (1 << depth) - 1
    return frames


def classic(frame, depth, **options):
    options = {"use_mct": False, "photometric_interpretation": 1 if frame.ndim == 3 else 2} | options
    return bytes(openjpeg.encode(frame, bits_stored=depth, **options))


def header(frames, depth, syntax, **attributes):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.SecondaryCaptureImageStorage, uid.generate_uid()
    dataset.NumberOfFrames, dataset.Rows, dataset.Columns = frames.shape[:3]
    dataset.SamplesPerPixel, dataset.PhotometricInterpretation = 1, "MONOCHROME2"
    if frames.ndim == 4:
        dataset.SamplesPerPixel, dataset.PhotometricInterpretation, dataset.PlanarConfiguration = 3, "RGB", 0
    dataset.BitsAllocated, dataset.BitsStored = 8 * frames.itemsize, depth
    dataset.PixelRepresentation = int(frames.dtype.kind == "i")
    dataset.update(attributes)
    dataset.HighBit = attributes.get("HighBit", dataset.BitsStored - 1)
    return dataset


def native(frames, depth, syntax=uid.ExplicitVRLittleEndian, **attributes):
    dataset = header(frames, depth, syntax, **attributes)
    dataset.add_new("PixelData", "OB" if frames.itemsize == 1 else "OW", frames.tobytes() + bytes(frames.nbytes % 2))
    return dataset


def encapsulated(frames, depth, coding=None, streams=None, table="basic", fragments=1, **attributes):
    coding = coding or {}
    syntax = uid.JPEG2000 if "compression_ratios" in coding else uid.JPEG2000Lossless
    dataset = header(frames, depth, syntax, **attributes)
    streams = streams or [classic(frame, depth, **coding) for frame in frames]
    if table == "extended":
        data, dataset.ExtendedOffsetTable, dataset.ExtendedOffsetTableLengths = pydicom.encaps.encapsulate_extended(
            streams
        )
    else:
        data = pydicom.encaps.encapsulate(streams, fragments, has_bot=table == "basic")
    dataset["PixelData"] = pydicom.DataElement("PixelData", "OB", data, is_undefined_length=True)
    return dataset


def item(**attributes):
    dataset = pydicom.Dataset()
    dataset.update(attributes)
    return dataset


def saved(dataset, path):
    pydicom.dcmwrite(path, dataset, enforce_file_format=True)
    return path


def reread(dataset):
    return pydicom.dcmread(io.BytesIO(saved(dataset, io.BytesIO()).getvalue()))


def streams_of(dataset):
    return list(pydicom.encaps.generate_frames(dataset.PixelData, number_of_frames=dataset.get("NumberOfFrames", 1)))


def reference(source, **options):
    return pydicom.pixels.pixel_array(source, decoding_plugin="pylibjpeg", **options)


def assert_same(result, expected, tolerance=0):
    result = np.asarray(result)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert np.abs(result.astype(np.float64) - expected).max() <= tolerance
