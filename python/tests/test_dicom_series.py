# SPDX-License-Identifier: MIT OR Apache-2.0
"""Series in spatial order, and the example that reads one."""

import os
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from dicom_files import assert_same, encapsulated, header, item, native, noise, saved, uid

from j2kcuda import ArgumentError, CorruptError, UnsupportedError, dicom

FRAMES = noise(4)
SHUFFLED = [2, 0, 3, 1]
TILTED = [0, 1, 0, 0.6, 0, -0.8]  # its normal is (-0.8, 0, -0.6), so every coordinate falls or stays as slices rise
UNITS = (FRAMES * np.arange(1.0, 5)[:, None, None] - 1000).astype("f4")


def position(number):
    return [10 - 2.0 * number, 5, 7 - 1.5 * number]


def make_slice(number, frames=None, **changes):
    attributes = {
        "SeriesInstanceUID": "2.25.1",
        "InstanceNumber": SHUFFLED[number],
        "ImagePositionPatient": position(number),
        "ImageOrientationPatient": TILTED,
        "PixelSpacing": [0.5, 0.75],
        "RescaleSlope": number + 1,
        "RescaleIntercept": -1000,
    }
    return encapsulated(FRAMES[number : number + 1] if frames is None else frames, 12, **attributes | changes)


@pytest.fixture
def folder(tmp_path):
    for name, number in enumerate(SHUFFLED):
        saved(make_slice(number), tmp_path / f"IM{name}")
    (tmp_path / "notes.txt").write_text("not DICOM")
    (tmp_path / "._IM0.dcm").write_text("from a Mac")
    (tmp_path / "more").mkdir()
    for syntax in uid.ExplicitVRLittleEndian, uid.JPEG2000Lossless:
        report = header(FRAMES, 12, syntax, SOPClassUID=uid.BasicTextSRStorage)
        del report.Rows
        saved(report, tmp_path / f"report {syntax}.dcm")
    return tmp_path


def test_folder(folder, device):
    descriptors = len(os.listdir("/proc/self/fd"))
    series = dicom.Series(folder)
    assert len(os.listdir("/proc/self/fd")) <= descriptors
    assert_same(series.pixel_array(device=device), FRAMES)
    assert_same(dicom.series_array(folder, rescale=True, device=device), UNITS)
    assert series.positions.tolist() == [position(number) for number in range(4)]
    assert series.orientation.ravel().tolist() == TILTED
    assert series.spacing == pytest.approx((2.5, 0.5, 0.75))
    assert [Path(one.filename).name for one in series.headers] == ["IM1", "IM3", "IM0", "IM2"]


def test_lists(folder):
    assert_same(dicom.series_array([make_slice(3), folder / "IM1", str(folder / "IM3")]), FRAMES[[0, 1, 3]])
    assert dicom.Series(make_slice(number) for number in (0, 1, 3)).spacing == (None, 0.5, 0.75)
    assert_same(dicom.series_array(make_slice(2)), FRAMES[2:3])
    assert_same(pickle.loads(pickle.dumps(dicom.Series(make_slice(2)))).pixel_array(), FRAMES[2:3])


def test_enhanced_file(tmp_path, device):
    dataset = encapsulated(FRAMES[SHUFFLED], 12)
    dataset.SharedFunctionalGroupsSequence = [
        item(
            PlaneOrientationSequence=[item(ImageOrientationPatient=TILTED)],
            PixelMeasuresSequence=[item(PixelSpacing=[2, 3])],
        )
    ]
    dataset.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=position(number))],
            PixelValueTransformationSequence=[item(RescaleSlope=number + 1, RescaleIntercept=-1000)],
        )
        for number in SHUFFLED
    ]
    series = dicom.Series(saved(dataset, tmp_path / "a.dcm"))
    assert_same(series.pixel_array(rescale=True, device=device), UNITS)
    assert series.spacing == pytest.approx((2.5, 2, 3))


def test_two_series_in_a_folder(folder):
    saved(make_slice(0, SeriesInstanceUID="2.25.2"), folder / "other.dcm")
    with pytest.raises(ArgumentError, match="other.dcm' differ in Series Instance UID: 2.25.1 and 2.25.2"):
        dicom.Series(folder)
    assert_same(dicom.series_array(folder, uid="2.25.1"), FRAMES)
    with pytest.raises(ArgumentError, match="no DICOM images of series 2.25.3"):
        dicom.Series(folder, uid="2.25.3")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frames": noise(1, size=(40, 33))}, "item 0 and item 1 differ in rows, columns"),
        ({"PixelRepresentation": 1}, "differ in type: uint16 and int16"),
        ({"PhotometricInterpretation": "MONOCHROME1"}, "differ in Photometric"),
        ({"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}, "differ in orientation"),
        ({"ImagePositionPatient": [10, 99, 7]}, "item 0 and item 1 have the same position"),
        ({"ImagePositionPatient": None}, "item 1: there is no ImagePositionPatient"),
    ],
)
def test_slices_that_do_not_belong_together(changes, message):
    with pytest.raises(ArgumentError, match=message):
        dicom.Series([make_slice(0), make_slice(1, **changes)])


def test_no_slice_is_left_out_silently(folder):
    path = folder / "last.dcm"
    data = (folder / "IM0").read_bytes()
    for length in 0, 400, len(data) - 100:
        path.write_bytes(data[:length])
        with pytest.raises(CorruptError, match="last.dcm"):
            dicom.Series(folder)
    saved(native(FRAMES[:1], 12), path)
    with pytest.raises(UnsupportedError, match="last.dcm': .*Explicit VR Little Endian"):
        dicom.Series(folder)
    path.write_bytes(path.read_bytes().partition(b"\x28\0\x10\0US")[0])  # before Rows
    with pytest.raises(UnsupportedError, match="last.dcm"):
        dicom.Series(folder)


def test_example(folder, capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "ct_volume.py"))["main"](str(folder))
    printed = capsys.readouterr().out
    assert "(4, 33, 40) of float32" in printed
    assert f"from -1000 to {4 * 4095 - 1000} HU, and {(UNITS >= 300).sum()} voxels" in printed
