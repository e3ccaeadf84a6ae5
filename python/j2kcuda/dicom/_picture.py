# SPDX-License-Identifier: MIT OR Apache-2.0
"""What the Image Pixel module (PS3.3 C.7.6.3) says about every frame."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydicom import Dataset

from ..errors import CorruptError, UnsupportedError

MONOCHROME = ("MONOCHROME1", "MONOCHROME2")
PALETTE = "PALETTE COLOR"
DECODED_AS_RGB = ("RGB", "YBR_RCT", "YBR_ICT")  # the codestream itself undoes a component transform
DECODED_AS_YBR = ("YBR_FULL", "YBR_FULL_422")

_ITEM_BYTES = {1: 1, 8: 1, 16: 2, 24: 4, 32: 4}


def _number(dataset: Dataset, keyword: str, least: int, most: int) -> int:
    value = dataset.get(keyword)
    if not isinstance(value, int) or not least <= value <= most:
        raise CorruptError(f"{keyword} is {'missing' if value is None else repr(value)}")
    return value


def transformed_photometric(is_reversible: bool, has_transform: bool) -> str:
    """The name for RGB samples that are coded in this way (PS3.5 8.2.14)."""
    return "RGB" if not has_transform else "YBR_RCT" if is_reversible else "YBR_ICT"


@dataclass(frozen=True)
class Picture:
    rows: int
    columns: int
    samples_per_pixel: int
    bits_allocated: int
    bits_stored: int
    is_signed: bool
    photometric_interpretation: str

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        bits_allocated = _number(dataset, "BitsAllocated", 1, 64)
        if bits_allocated not in _ITEM_BYTES:
            raise UnsupportedError(f"BitsAllocated is {bits_allocated}, and not 1, 8, 16, 24 or 32")
        if not dataset.get("PhotometricInterpretation"):
            raise CorruptError("PhotometricInterpretation is missing")
        return cls(
            _number(dataset, "Rows", 1, 65535),
            _number(dataset, "Columns", 1, 65535),
            _number(dataset, "SamplesPerPixel", 1, 4),
            bits_allocated,
            _number(dataset, "BitsStored", 1, bits_allocated),
            bool(_number(dataset, "PixelRepresentation", 0, 1)),
            str(dataset.PhotometricInterpretation),
        )

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"{'i' if self.is_signed else 'u'}{_ITEM_BYTES[self.bits_allocated]}")

    @property
    def size(self) -> tuple[int, int, int]:
        return self.rows, self.columns, self.samples_per_pixel

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size if self.samples_per_pixel > 1 else self.size[:2]

    @property
    def is_rgb(self) -> bool:
        return self.samples_per_pixel == 3 and self.photometric_interpretation in DECODED_AS_RGB

    @property
    def is_ybr(self) -> bool:
        return self.samples_per_pixel == 3 and self.photometric_interpretation in DECODED_AS_YBR

    def check_frame(self, rows: int, columns: int, samples: int) -> None:
        if (rows, columns, samples) != self.size:
            raise CorruptError(
                f"it has {rows} rows, {columns} columns and {samples} samples per pixel, "
                f"and the header says {self.rows}, {self.columns} and {self.samples_per_pixel}"
            )
