"""The process in which kernels run. It is started as a script, and imports only ONNX Runtime, so it restarts quickly.

Requests and answers are pickled plain values, on stdin and stdout.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from onnxruntime import InferenceSession, OrtValue

# What the worker saw of a value: a tensor's shape and elements, a list of these for a sequence, and else None.
Seen: TypeAlias = tuple[tuple[int, ...], tuple[object, ...] | None] | list["Seen"] | None

_MOST_ELEMENTS = 256
_NUMPY_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13})


def _describe(value: object) -> Seen:
    import numpy as np  # not at the top, where a failure could not be answered

    if isinstance(value, list):
        return [_describe(item) for item in value]
    if not isinstance(value, np.ndarray):
        return None
    if value.size > _MOST_ELEMENTS:
        return value.shape, None
    return value.shape, tuple(value.ravel().tolist())


def _describe_tensor(declared: str, value: OrtValue) -> tuple[str, Seen]:
    if not value.has_value():
        return declared, None
    if value.element_type() in _NUMPY_TYPES:
        return value.data_type(), _describe(value.numpy())
    return value.data_type(), (tuple(value.shape()), None)


def _array(value: OrtValue) -> object:
    if value.has_value() and value.element_type() in _NUMPY_TYPES:
        return value.numpy()
    return None


def _run(session: InferenceSession, feeds: dict[str, object]) -> tuple[list[tuple[str, Seen]], list[object]]:
    """Each output's type, as ONNX Runtime spells it, with what is seen of its value; and each as an array, or None."""
    types = [output.type for output in session.get_outputs()]
    if feeds or not all(kind.startswith("tensor(") for kind in types):
        results = session.run(None, feeds)
        return list(zip(types, map(_describe, results))), [each if hasattr(each, "shape") else None for each in results]
    # `run` would refuse the dtypes that numpy lacks.
    values = list(session.run_with_ort_values(None, {}))
    return list(map(_describe_tensor, types, values)), list(map(_array, values))


def end_with(parent: int) -> None:
    """A kernel that hangs must not outlive a parent that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def isolate() -> Callable[[dict[str, object]], None]:
    """Prepares this process for code that may print, crash or hang. Gives the function that answers the parent."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a kernel prints must not get among the answers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with(os.getppid())
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def send(fields: dict[str, object]) -> None:
        answers.write(pickle.dumps(fields))
        answers.flush()

    return send


def main(libraries: list[str]) -> None:
    send = isolate()

    def answer(status: str, text: str = "", **results: object) -> None:
        send({"status": status, "text": text, **results})

    try:
        import onnxruntime

        onnxruntime.set_default_logger_severity(4)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        for library in libraries:
            options.register_custom_ops_library(library)
    except Exception as error:
        return answer("refused", str(error))
    answer("ready", onnxruntime.__version__)
    while True:  # until the parent ends it
        model, feeds = pickle.load(sys.stdin.buffer)
        failure = "unloaded"
        try:
            session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=0)
            failure = "refused"
            outputs, arrays = _run(session, feeds)
            answer("ran", outputs=outputs, arrays=arrays)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            answer(failure, str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
