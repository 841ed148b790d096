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
from typing import Any

_MOST_ELEMENTS = 256
_NUMPY_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13})


def _describe(value: Any) -> Any:
    """A tensor as (shape, elements), a sequence as a list of these, and None for anything else."""
    if isinstance(value, list):
        return [_describe(item) for item in value]
    if not hasattr(value, "shape"):
        return None
    return tuple(value.shape), tuple(value.ravel().tolist()) if value.size <= _MOST_ELEMENTS else None


def _run(session: Any, feeds: dict[str, Any]) -> list[tuple[str, Any]]:
    types = [output.type for output in session.get_outputs()]
    if feeds or not all(kind.startswith("tensor(") for kind in types):
        return list(zip(types, map(_describe, session.run(None, feeds))))
    # `run` would refuse the dtypes that numpy lacks.
    return [
        (kind, None)
        if not value.has_value()
        else (value.data_type(), _describe(value.numpy()))
        if value.element_type() in _NUMPY_TYPES
        else (value.data_type(), (tuple(value.shape()), None))
        for kind, value in zip(types, session.run_with_ort_values(None, {}))
    ]


def _end_with(parent: int) -> None:
    """A kernel that hangs must not outlive a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main(libraries: list[str]) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a kernel prints must not get among the answers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def answer(*parts: Any) -> None:
        pickle.dump(parts, answers)
        answers.flush()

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
            answer("ran", _run(session, feeds))
        except Exception as error:  # ONNX Runtime's errors share no base class.
            answer(failure, str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
