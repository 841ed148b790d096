"""Brings a kernel's error to the caller, where OpenVINO would lose it.

With one thread (`INFERENCE_NUM_THREADS=1`, or a machine with one CPU), a blocking run stops at a layer that raises,
and returns as if all were well, with the outputs of the run before. The next run then starts by repeating the failed
one, whose request may be gone. Seen in OpenVINO 2026.5.

Such a run is on the caller's thread, and from Python it always goes through `InferRequest.infer`. So under that method
a layer does not raise. It leaves its error with the thread, and the method raises it when the run has ended.
"""

from __future__ import annotations

import logging
import threading
from functools import cache, wraps

import openvino as ov

from ...registry.diagnostics import OpsheetError


class _BlockingRun(threading.local):
    errors: list[OpsheetError] | None = None  # None while this thread is in no such run


_RUN = _BlockingRun()


def has_failed() -> bool:
    """Whether an earlier layer of this run has failed, so that the tensors after it mean nothing."""
    return bool(_RUN.errors)


def report(error: OpsheetError) -> None:
    """Raises it, unless a blocking run will. It is logged too, for a run that does not start in Python."""
    logging.getLogger("opsheet").error("%s", error)
    if _RUN.errors is None:
        raise error
    _RUN.errors.append(error)


@cache
def watch_requests() -> None:
    """This is never undone, since a compiled model outlives its registration."""
    stock = ov.InferRequest.infer

    @wraps(stock)
    def infer(*arguments: object, **keywords: object) -> object:
        errors: list[OpsheetError] = []
        outer, _RUN.errors = _RUN.errors, errors  # A kernel may run a model too.
        try:
            return stock(*arguments, **keywords)
        finally:
            _RUN.errors = outer
            if errors:  # It comes before any error of a later layer, which only follows from it.
                raise RuntimeError(str(errors[0])) from errors[0]

    ov.InferRequest.infer = infer
