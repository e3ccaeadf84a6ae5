# SPDX-License-Identifier: MIT OR Apache-2.0
"""Whole-slide images with JPEG 2000 or HT tiles: Aperio SVS, pyramidal TIFF and DICOM."""

from ._slide import Slide

__all__ = ["Slide"]
