# SPDX-License-Identifier: MIT OR Apache-2.0
"""Slides for the tests, from known pictures: tiles by OpenJPEG and OpenJPH, containers by tifffile and pydicom."""

import io

import numpy as np
import pytest

imagecodecs = pytest.importorskip("imagecodecs")
tifffile = pytest.importorskip("tifffile")

TILE = 32, 16  # width and height
DESCRIPTION = "Aperio Image Library\r\n104x56 J2K|AppMag = 20|MPP = 0.4990|Filename = a=b"
PROFILE = bytes(imagecodecs.cms_profile("srgb"))


def picture(width=104, height=56, seed=0):
    y, x = np.mgrid[:height, :width]
    smooth = np.stack([40 + x * 150 // width, 40 + y * 150 // height, 120 + 60 * np.sin(x / 7 + y / 5)], axis=-1)
    return (smooth + np.random.default_rng(seed).integers(0, 40, smooth.shape)).astype(np.uint8)


def pyramid():
    return [picture(), picture(52, 28, 1), picture(26, 14, 2)]


def classic(tile, **options):
    return bytes(imagecodecs.jpeg2k_encode(tile, **{"codecformat": "j2k", "reversible": True} | options))


def lossy(tile):
    return classic(tile, reversible=False, level=34)


def ht(tile):
    return bytes(imagecodecs.htj2k_encode(tile, reversible=True))


def without_transform(tile):
    return classic(tile, mct=False)


def tiles_of(pixels, code=classic, tile=TILE):
    """The padding is black, so that it shows if it is taken for the outside."""
    padding = [(0, -pixels.shape[0] % tile[1]), (0, -pixels.shape[1] % tile[0])] + [(0, 0)] * (pixels.ndim - 2)
    padded = np.pad(pixels, padding)
    return [
        code(padded[y : y + tile[1], x : x + tile[0]].copy())
        for y in range(0, padded.shape[0], tile[1])
        for x in range(0, padded.shape[1], tile[0])
    ]


def crop(pixels, x, y, width, height, fill=255):
    """Sample by sample, as a slide should give it."""
    rows, columns = np.arange(y, y + height), np.arange(x, x + width)
    is_inside = ((rows >= 0) & (rows < pixels.shape[0]))[:, None] & (columns >= 0) & (columns < pixels.shape[1])
    nearest = pixels[rows.clip(0, pixels.shape[0] - 1)][:, columns.clip(0, pixels.shape[1] - 1)]
    return np.where(is_inside[..., None], nearest, np.array(fill, pixels.dtype))


def difference(ours, theirs):
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert ours.shape == theirs.shape
    return np.abs(ours.astype(float) - theirs).max()


def open_peer(path):
    return pytest.importorskip("openslide").OpenSlide(path)


def peer_region(peer, location, level, size):
    rgba = np.asarray(peer.read_region(location, level, size))
    return np.where(rgba[..., 3:] == 0, np.uint8(255), rgba[..., :3])


def write_level(writer, pixels, tiles, compression=33005, tile=TILE, **options):
    usual = {"photometric": "rgb" if pixels.ndim == 3 else "minisblack", "metadata": None}
    form = {"shape": pixels.shape, "dtype": pixels.dtype, "tile": tile[::-1], "compression": compression}
    writer.write(iter(tiles), **form, **usual | options)


def write_svs(path, levels, code=classic, compression=33005, replaced=None, tile=TILE, **file_options):
    """As Aperio's scanners lay it out. `replaced` has bytes for some of level 0's tiles."""
    with tifffile.TiffWriter(path, **file_options) as writer:
        tiles = [(replaced or {}).get(n, data) for n, data in enumerate(tiles_of(levels[0], code, tile))]
        write_level(writer, levels[0], tiles, compression, tile, description=DESCRIPTION, iccprofile=PROFILE)
        plain = {"metadata": None, "rowsperstrip": 16}
        writer.write(picture(52, 28, 7), compression="jpeg", description="Aperio\n104x56 -> 52x28", **plain)
        for pixels in levels[1:]:
            write_level(writer, pixels, tiles_of(pixels, code, tile), compression, tile, description="Aperio\nsmaller")
        label = {"compression": "lzw", "predictor": True, "description": "Aperio\nlabel 30x30"}
        writer.write(picture(30, 30, 8), subfiletype=1, **label, **plain)
        writer.write(picture(80, 20, 9), subfiletype=9, compression="jpeg", description="Aperio\nmacro 80x20", **plain)
    return path


def write_generic(path, levels, code=classic, compression=34712, in_subifds=False, **options):
    """With a label, and with tiled pictures that are no levels."""
    with tifffile.TiffWriter(path) as writer:
        first = {"resolution": (40000, 20000), "resolutionunit": "centimeter", "iccprofile": PROFILE}
        first |= {"description": "A scan", "subifds": len(levels) - 1 if in_subifds else None}
        for number, pixels in enumerate(levels):
            own = {"subfiletype": 1} if number else first
            write_level(writer, pixels, tiles_of(pixels, code), compression, **own, **options)
        writer.write(picture(30, 30, 8), description="label", metadata=None)
        writer.write(picture(39, 21), tile=(16, 16), compression="jpeg", subfiletype=1, metadata=None)
        overview, smaller = picture(20, 40), picture(10, 20)
        write_level(writer, overview, tiles_of(overview), compression, subifds=1)
        write_level(writer, smaller, tiles_of(smaller), compression, subfiletype=1)
    return path


def patch_tag(path, code, change, page=0):
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tag = tiff.pages[page].tags[code]
        tag.overwrite(change(tag.value), dtype=4)


def item(**attributes):
    dataset = pytest.importorskip("pydicom").Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def place(column, row, z=0.0, path="1"):
    """A sparse frame's functional groups."""
    position = item(
        ColumnPositionInTotalImagePixelMatrix=int(column * TILE[0]) + 1,
        RowPositionInTotalImagePixelMatrix=row * TILE[1] + 1,
        ZOffsetInSlideCoordinateSystem=z,
    )
    identification = item(OpticalPathIdentifier=path)
    return item(PlanePositionSlideSequence=[position], OpticalPathIdentificationSequence=[identification])


def write_instance(file, pixels, frames=None, syntax="90", flavour="VOLUME", paths=("1",), fragments=1, **attributes):
    """`syntax` is the last number of a compressed one's UID, or None for native pixels."""
    pydicom = pytest.importorskip("pydicom")
    height, width = pixels.shape[:2]
    frames = tiles_of(pixels) if frames is None else frames
    measures = item(PixelSpacing=[round(0.052 / width, 6), round(0.026 / width, 6)])
    is_sparse = "PerFrameFunctionalGroupsSequence" in attributes
    usual = {
        "SOPClassUID": "1.2.840.10008.5.1.4.1.1.77.1.6",
        "SOPInstanceUID": pydicom.uid.generate_uid(),
        "SeriesInstanceUID": "1.2.3.4",
        "ImageType": ["ORIGINAL", "PRIMARY", flavour, "RESAMPLED" if flavour == "THUMBNAIL" else "NONE"],
        "DimensionOrganizationType": "TILED_SPARSE" if is_sparse else "TILED_FULL",
        "TotalPixelMatrixColumns": width,
        "TotalPixelMatrixRows": height,
        "TotalPixelMatrixFocalPlanes": 1,
        "Columns": TILE[0] if flavour == "VOLUME" else width,
        "Rows": TILE[1] if flavour == "VOLUME" else height,
        "NumberOfFrames": len(frames),
        "SamplesPerPixel": 3,
        "PhotometricInterpretation": "RGB",
        "PlanarConfiguration": 0,
        "BitsAllocated": 8,
        "BitsStored": 8,
        "HighBit": 7,
        "PixelRepresentation": 0,
        "SharedFunctionalGroupsSequence": [item(PixelMeasuresSequence=[measures])],
        "OpticalPathSequence": [
            item(OpticalPathIdentifier=p, ICCProfile=PROFILE, ObjectiveLensPower=40) for p in paths
        ],
    }
    dataset = item(**usual | attributes)
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = f"1.2.840.10008.1.2.4.{syntax}" if syntax else "1.2.840.10008.1.2.1"
    dataset.PixelData = pydicom.encaps.encapsulate(frames, fragments, fragments == 1) if syntax else b"".join(frames)
    dataset["PixelData"].VR = "OB"
    dataset.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(buffer.getvalue())
    return file


def write_series(folder, levels, code=classic, **options):
    """Its files' names are in no useful order, and it has a label, an overview and a thumbnail."""
    for number, pixels in enumerate(levels):
        write_instance(folder / f"{9 - number}.dcm", pixels, tiles_of(pixels, code), **options)
    label, overview, thumbnail = picture(30, 30, 8), picture(160, 64, 9), picture(13, 7, 7)
    write_instance(folder / "label", label, [label.tobytes()], None, "LABEL")
    jpeg = [bytes(imagecodecs.jpeg8_encode(overview, subsampling="422"))]
    write_instance(folder / "overview", overview, jpeg, "50", "OVERVIEW", PhotometricInterpretation="YBR_FULL_422")
    write_instance(folder / "thumbnail", thumbnail, [without_transform(thumbnail)], "90", "THUMBNAIL")
    (folder / "notes.txt").write_text("not DICOM")
    return folder
