# SPDX-License-Identifier: MIT OR Apache-2.0
"""Lossy compression: which transfer syntax it allows, and the attributes that record it (PS3.3 C.7.6.1.1.5)."""

from dataclasses import dataclass
from typing import Any, Self

from pydicom import Dataset, uid
from pydicom.multival import MultiValue

from ..errors import ArgumentError
from ._header import CLASSIC_SYNTAXES, HT_SYNTAXES, frame_count, syntax_of
from ._picture import Picture

_HT_METHOD = "ISO_15444_15"
_ALWAYS_LOSSY = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_PERHAPS_LOSSY = (uid.JPEG2000, uid.HTJ2K, uid.JPEGLSNearLossless)
_METHODS = {
    **dict.fromkeys(_ALWAYS_LOSSY, "ISO_10918_1"),
    **dict.fromkeys(CLASSIC_SYNTAXES, "ISO_15444_1"),
    **dict.fromkeys(HT_SYNTAXES, _HT_METHOD),
}


def _values(dataset: Dataset, keyword: str) -> list[Any]:
    value = dataset.get(keyword)
    return list(value) if isinstance(value, MultiValue | list) else [] if value is None or value == "" else [value]


def _ratio(dataset: Dataset, coded_bytes: int) -> str:
    picture = Picture.of(dataset)
    samples = frame_count(dataset) * picture.rows * picture.columns * picture.samples_per_pixel
    return f"{samples * picture.bits_allocated / 8 / coded_bytes:.6g}"


def _add_step(dataset: Dataset, method: str, coded_bytes: int) -> None:
    """Methods and ratios go in pairs, and many files have only one of the two for an earlier step."""
    dataset.LossyImageCompression = "01"
    step = {"LossyImageCompressionMethod": method, "LossyImageCompressionRatio": _ratio(dataset, coded_bytes)}
    count = max(len(_values(dataset, keyword)) for keyword in step)
    for keyword, value in step.items():
        earlier = _values(dataset, keyword)
        setattr(dataset, keyword, [*earlier, *[""] * (count - len(earlier)), value])


@dataclass(frozen=True)
class SourceLoss:
    """What is known of the loss in the source's own coding."""

    syntax: uid.UID | None = None
    is_certain: bool = False
    is_possible: bool = False
    coded_bytes: int = 0

    @classmethod
    def of(cls, dataset: Dataset, coded_bytes: int, has_irreversible_frame: bool = False) -> Self:
        """A reversible codestream may have been cut to a rate, so only the header can vouch for it."""
        syntax = syntax_of(dataset)
        is_certain = has_irreversible_frame or syntax in _ALWAYS_LOSSY
        is_possible = is_certain or (syntax in _PERHAPS_LOSSY and dataset.get("LossyImageCompression") != "00")
        return cls(syntax, is_certain, is_possible, coded_bytes)

    def choose_syntax(self, wanted: str | None, adds_loss: bool) -> uid.UID:
        if wanted is None:
            is_rpcl = self.syntax == uid.HTJ2KLosslessRPCL
            return (
                uid.HTJ2K if adds_loss or self.is_possible else uid.HTJ2KLosslessRPCL if is_rpcl else uid.HTJ2KLossless
            )
        if wanted not in HT_SYNTAXES:
            raise ArgumentError(f"the transfer syntax must be one of {', '.join(HT_SYNTAXES)}, not {wanted!r}")
        if wanted != uid.HTJ2K and (adds_loss or self.is_possible):
            cause = "a loss is asked for" if adds_loss else f"the source {'is' if self.is_certain else 'may be'} lossy"
            raise ArgumentError(f"{cause}, and {wanted} is for lossless coding only: use {uid.HTJ2K}")
        return uid.UID(wanted)

    def record(self, dataset: Dataset) -> None:
        """Once it is coded anew, only the attributes can tell of a loss that the source's header left out."""
        if not self.is_certain or self.syntax is None:
            return
        dataset.LossyImageCompression = "01"
        if not _values(dataset, "LossyImageCompressionMethod") and not _values(dataset, "LossyImageCompressionRatio"):
            _add_step(dataset, _METHODS[self.syntax], self.coded_bytes)


def _call_derived(dataset: Dataset, keyword: str) -> None:
    if values := _values(dataset, keyword):
        setattr(dataset, keyword, ["DERIVED", *values[1:]])


def record_new_loss(dataset: Dataset, coded_bytes: int) -> None:
    """The result is another image than its source."""
    _add_step(dataset, _HT_METHOD, coded_bytes)
    dataset.SOPInstanceUID = dataset.file_meta.MediaStorageSOPInstanceUID = uid.generate_uid(prefix=None)
    _call_derived(dataset, "ImageType")
    for keyword in "SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence":
        for groups in dataset.get(keyword) or ():
            for item in (item for group in groups if group.VR == "SQ" for item in group.value):
                _call_derived(item, "FrameType")
