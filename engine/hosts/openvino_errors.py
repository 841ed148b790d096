"""Brings a kernel's error to the caller, where OpenVINO would lose it.

With one thread (`INFERENCE_NUM_THREADS=1`, or a machine with one CPU), a blocking run stops at the layer that raises,
and then returns as if all were well. The later layers have not run, so the model's outputs are those of the run
before. Such a run is on the caller's thread. So the layer leaves its error with that thread, and
`InferRequest.infer`, through which every blocking run from Python goes, raises it. Seen in OpenVINO 2026.5.
"""

from __future__ import annotations

import logging
import threading
from functools import cache, wraps

import openvino as ov

from ...registry.diagnostics import OpsheetError


class _ThreadErrors(threading.local):
    pending: OpsheetError | None = None


_ERRORS = _ThreadErrors()


def report(error: OpsheetError) -> None:
    """It is logged too, for a run that does not start in Python."""
    logging.getLogger("opsheet").error("%s", error)
    _ERRORS.pending = error


@cache
def watch_requests() -> None:
    """This is never undone, since a compiled model outlives its registration."""
    stock = ov.InferRequest.infer

    @wraps(stock)
    def infer(*arguments: object, **keywords: object) -> object:
        _ERRORS.pending = None
        try:
            results = stock(*arguments, **keywords)
            if _ERRORS.pending is not None:
                raise RuntimeError(str(_ERRORS.pending)) from _ERRORS.pending
        finally:
            _ERRORS.pending = None
        return results

    ov.InferRequest.infer = infer
