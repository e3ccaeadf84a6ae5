# SPDX-License-Identifier: MIT OR Apache-2.0
"""Decoding ahead of a loop."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from . import _checks
from ._codecs import Decoder
from ._decode import decode_batch
from .errors import ArgumentError


def prefetch(
    batches: Iterable[Any], function: Callable[..., Any] | None = None, *, ahead: int = 2, **options: Any
) -> Iterator[Any]:
    """Gives `decode_batch(batch, **options)` for each batch in turn, while the next `ahead` are being decoded.

    `function` takes its place, as a slide's read_patches can. It runs on other threads, but `batches` is iterated on
    the caller's. An exception comes in its batch's turn.
    """
    if options.get("out") is not None:
        raise ArgumentError("out would be overwritten while it is in use")
    if options.get("decoder") is None and (function is None or options.get("device") is not None):
        decoder = Decoder.default(options.get("device"))  # of this thread's current GPU
        options |= {"decoder": decoder} if options.get("device") is None else {"device": decoder.device}
    return _run_ahead(iter(batches), function or decode_batch, _checks.whole("ahead", ahead, 1, 64), options)


def _run_ahead(batches: Iterator[Any], function: Callable[..., Any], ahead: int, options: Any) -> Iterator[Any]:
    pending: deque[Future[Any]] = deque()
    threads = ThreadPoolExecutor(ahead, "j2kcuda-prefetch")
    try:
        while True:
            try:
                batch = next(batches)
            except StopIteration:
                break
            except Exception as error:
                pending.append(Future())
                pending[-1].set_exception(error)
                break
            pending.append(threads.submit(function, batch, **options))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
