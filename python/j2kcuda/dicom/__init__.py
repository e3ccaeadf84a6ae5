# SPDX-License-Identifier: MIT OR Apache-2.0
"""DICOM files in the JPEG 2000 and HTJ2K transfer syntaxes. docs/dicom.md describes them."""

try:
    import pydicom as _pydicom  # noqa: F401
except ImportError as cause:
    raise ImportError("DICOM needs pydicom: pip install 'j2kcuda[dicom]'", name="pydicom") from cause

from ._compress import compress
from ._pixels import pixel_array
from ._plugins import register
from ._series import Series, series_array
from ._transcode import transcode

__all__ = ["Series", "compress", "pixel_array", "register", "series_array", "transcode"]
