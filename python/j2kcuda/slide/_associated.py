# SPDX-License-Identifier: MIT OR Apache-2.0
"""A DICOM slide's label, overview or thumbnail as a page of an SVS file."""

import zlib

import numpy as np
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels.utils import pixel_array

from .._decode import decode
from ..dicom._frames import Frames, pixel_bytes
from ..dicom._header import SYNTAXES, frame_count, parsing, syntax_of, whole_dataset
from . import _writer
from ._positions import required
from ._writer import LONG, SHORT, Page, rgb_page

_NAMES = {"LABEL": "label", "OVERVIEW": "macro", "THUMBNAIL": "thumbnail"}
_JPEG, _DEFLATE = 7, 8
_YCC = 6


def associated_page(path: str, flavour: str) -> Page | None:
    """JPEG keeps its bytes. OpenSlide reads no JPEG 2000 here, so that is stored as its pixels. None for any other."""
    with parsing(repr(path)):
        dataset = whole_dataset(path)
        syntax, photometric = syntax_of(dataset), required(dataset, "PhotometricInterpretation")
        size = required(dataset, "Columns"), required(dataset, "Rows")
        form = frame_count(dataset), dataset.get("SamplesPerPixel"), dataset.get("BitsAllocated")
        if flavour not in _NAMES or form != (1, 3, 8):
            return None
        page = rgb_page(size, _JPEG if syntax == uid.JPEGBaseline8Bit else _DEFLATE)
        if syntax == uid.JPEGBaseline8Bit:
            page.segments = [next(generate_frames(pixel_bytes(dataset), number_of_frames=1))]
            if photometric != "RGB":
                page.put(_writer.PHOTOMETRIC, SHORT, _YCC)  # readers take the subsampling from the JPEG stream
        elif syntax in SYNTAXES:
            is_ycc = photometric.startswith("YBR_FULL")
            pixels = np.empty((size[1], size[0], 3), np.uint8)
            page.segments = [zlib.compress(decode(Frames(dataset).read(0), out=pixels, device="cpu", sycc=is_ycc))]
        elif syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
            page.segments = [zlib.compress(pixel_array(dataset).tobytes())]
        else:
            return None
    page.put(_writer.ROWS_PER_STRIP, LONG, size[1])
    page.name(_NAMES[flavour], f"{size[0]}x{size[1]}")
    return page
