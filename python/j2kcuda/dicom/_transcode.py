# SPDX-License-Identifier: MIT OR Apache-2.0
"""From classic JPEG 2000 frames to HTJ2K frames with the same samples."""

from collections.abc import Mapping
from typing import Any, Unpack

from pydicom import Dataset, uid

from .. import _checks
from .._encode import transcode_batch
from .._files import Path
from .._image import Info
from ._compress import WritingOptions, compress_dataset
from ._header import Source, name_of, naming, whole_dataset
from ._loss import SourceLoss
from ._picture import Picture, transformed_photometric
from ._samples import coded_frames, inspect
from ._writing import refuse_overwriting, save, with_frames


def _needs_its_boxes(info: Info, picture: Picture) -> bool:
    """DICOM allows only bare codestreams, and a JP2 file's boxes may convert or reorder its colours."""
    is_reordered = any(component.colour not in (0, place + 1) for place, component in enumerate(info.components))
    return picture.is_rgb and info.container != "j2c" and (info.colour_model == "YCC" or is_reordered)


def _photometrics(infos: list[Info], picture: Picture) -> set[str]:
    """What suits each frame. Many files say RGB whatever their codestreams do."""
    is_subsampled = any(component.step_x > 1 for info in infos for component in info.components)
    if picture.photometric_interpretation == "YBR_ICT" and not any(info.component_transform for info in infos):
        return {"YBR_ICT"}  # converters say so of YCbCr tiles, and "RGB" would lose that
    if picture.is_rgb:
        return {transformed_photometric(info.reversible, info.component_transform) for info in infos}
    return {"YBR_FULL" if picture.is_ybr and not is_subsampled else picture.photometric_interpretation}


def _transcode_dataset(dataset: Dataset, syntax: str | None, options: Mapping[str, Any]) -> Dataset:
    coded, picture = coded_frames(dataset), Picture.of(dataset)
    infos = inspect(coded, picture)
    loss = SourceLoss.of(dataset, sum(map(len, coded)), not all(info.reversible for info in infos))
    target = loss.choose_syntax(syntax, adds_loss=False)
    photometrics = _photometrics(infos, picture)
    # Transcoding cannot add the levels that the RPCL syntax may need, nor change how colours are coded.
    if target == uid.HTJ2KLosslessRPCL or len(photometrics) > 1 or any(_needs_its_boxes(i, picture) for i in infos):
        return compress_dataset(dataset, target, None, options)
    frames = transcode_batch(coded, container="j2c", device=options.get("device"), encoder=options.get("encoder"))
    result = with_frames(dataset, frames, target, photometrics.pop(), options.get("extended_offsets", False))
    loss.record(result)
    return result


def transcode(
    source: Source, syntax: str | None = None, *, output: Path | None = None, **options: Unpack[WritingOptions]
) -> Dataset:
    """A new dataset whose JPEG 2000 frames have become HTJ2K in one batch, with the same samples, lossy or not.

    `syntax` is one of the three HTJ2K UIDs, by default the lossless one if that is allowed. With `output` the
    dataset is also written to that path.
    """
    _checks.known(options, WritingOptions.__optional_keys__)
    with naming(name_of(source)):
        refuse_overwriting(source, output)
        return save(_transcode_dataset(whole_dataset(source), syntax, options), output)
