# SPDX-License-Identifier: MIT OR Apache-2.0
"""Exceptions, by the kind of their cause."""


class Error(Exception):
    """The base of them all. `index` is the item of a batch that it concerns, or None."""

    index: int | None = None
    work_in_flight = False  # the GPU has failed, and may still touch the call's memory


class CorruptError(Error, ValueError):
    """The file is damaged, or is not of the kind that is needed."""


class TruncatedError(CorruptError):
    """The file ends early."""


class UnsupportedError(Error, NotImplementedError):
    """The file is sound, and has a feature that the message names."""


class LimitError(Error):
    """The image is over one of the limits or memory bounds."""


class ArgumentError(Error, ValueError):
    """An argument is wrong, or does not fit the image."""


class ReadError(Error, OSError):
    """A file could not be read."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has no memory left."""


class DeviceError(Error, RuntimeError):
    """The GPU or its driver has failed."""


class UnavailableError(DeviceError):
    """There is no GPU that this process can use."""


class PartialWarning(Error, UserWarning):
    """With `partial=True`: the file is damaged, and the picture is the best that it gives."""


# By the values of j2kcuda_status. All others are failures of the device.
_KINDS: dict[int, type[Error]] = {
    1: UnavailableError,
    3: OutOfMemoryError,
    4: OutOfMemoryError,
    5: LimitError,
    6: ArgumentError,
    7: LimitError,
    8: ArgumentError,
    9: UnsupportedError,
    15: CorruptError,
    16: TruncatedError,
    17: LimitError,
    18: PartialWarning,
    19: ReadError,
}


def _from_status(status: int, message: str, work_in_flight: int) -> Error:
    """The extension makes its exceptions with this."""
    error = _KINDS.get(status, DeviceError)(message)
    error.work_in_flight = bool(work_in_flight)
    return error
