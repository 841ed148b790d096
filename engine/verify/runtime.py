"""ONNX Runtime at arm's length: one worker process runs many models, and is replaced when it crashes or hangs."""

from __future__ import annotations

import importlib.util
import os
import pickle
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, Self

import numpy as np

from ...registry import dtypes
from ...registry.diagnostics import Diagnostic, OpsheetError, Place, fault
from ...registry.language.values import Container, Tensor, Value

if TYPE_CHECKING:
    from .worker import Seen

START_SECONDS = 120
# ONNX Runtime's errors have no codes that tell these apart.
_NO_SUCH_OP = re.compile("No Op registered for|is not a registered function/op|is under development")
_NO_SUCH_KERNEL = "Could not find an implementation"
_IN_KERNEL_SETUP = "during initialization"

Status = Literal["ran", "unloaded", "refused", "crashed", "hung"]


@dataclass(frozen=True, slots=True)
class Run:
    """What became of one model. `unloaded` is a refusal before any kernel ran."""

    status: Status
    outputs: tuple[Value, ...] = ()
    reason: str = ""
    arrays: tuple[np.ndarray | None, ...] = ()  # the elements of each output, where they can be had
    finding: Diagnostic | None = None  # why a Python or torch kernel did not run

    @property
    def lacks_op(self) -> bool:
        return bool(_NO_SUCH_OP.search(self.reason))

    @property
    def lacks_kernel(self) -> bool:
        """For any dtypes, or for these."""
        return self.lacks_op or _NO_SUCH_KERNEL in self.reason

    @property
    def met_kernel(self) -> bool:
        return self.status != "unloaded" or _IN_KERNEL_SETUP in self.reason


@dataclass(frozen=True, slots=True)
class _Answer:
    """From the worker. `text` is ONNX Runtime's version when it is ready, and the reason of a failure."""

    status: Status | Literal["ready"]
    text: str
    outputs: Sequence[tuple[str, Seen]] = ()
    arrays: Sequence[np.ndarray | None] = ()
    # Only from `kernel_worker`:
    values: Sequence[Value] = ()
    finding: Diagnostic | None = None
    served: Sequence[tuple[str, str]] = ()
    payload: object = None  # from the worker of `draft --torch`


class Runtime:
    """Runs models in a worker. As a context manager, it starts one and ends it."""

    def __init__(self, libraries: Sequence[str | os.PathLike[str]] = (), timeout: float = 10) -> None:
        if importlib.util.find_spec("onnxruntime") is None:
            raise fault("missing-host", "verify needs ONNX Runtime", help="Run: pip install 'opsheet[onnxruntime]'")
        for library in libraries:
            if not os.path.isfile(library):
                raise fault("bad-library", "there is no such file", Place(os.fspath(library)))
        # Absolute, or the loader would search its own path for a bare name.
        self.libraries = [os.path.abspath(library) for library in libraries]
        self.timeout = timeout
        self.name = ""
        self._worker: Worker | None = None

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self.restart()

    def restart(self) -> None:
        """Ends the worker. The next run starts another."""
        if self._worker:
            self._worker.close()
        self._worker = None

    def _start(self) -> Worker:
        self._worker = worker = Worker([str(Path(__file__).with_name("worker.py")), *self.libraries], {})
        answer = worker.receive(START_SECONDS)
        if answer.status != "ready":
            self.restart()
            reason = plain_message(answer.text)
            if not self.libraries:
                raise fault("missing-host", f"ONNX Runtime does not start: {reason}", reason=reason)
            cause = f"ONNX Runtime can't load {', '.join(self.libraries)}: {reason}"
            help = "Give a shared library that exports RegisterCustomOps, built for this machine."
            raise fault("bad-library", cause, help=help, libraries=tuple(self.libraries), reason=reason)
        self.name = "ONNX Runtime " + ".".join(answer.text.split(".")[:2])
        return worker

    def run(self, model: bytes, feeds: Mapping[str, object]) -> Run:
        used = self._worker is not None and self._worker.used
        worker = self._worker or self._start()
        worker.send((model, feeds))
        answer = worker.receive(self.timeout)
        assert answer.status != "ready"
        if answer.status == "ran":
            return Run("ran", tuple(_value(kind, seen) for kind, seen in answer.outputs), arrays=tuple(answer.arrays))
        if answer.status in ("crashed", "hung"):
            self.restart()
            if used:  # An earlier model may have spoilt the worker's memory.
                return self.run(model, feeds)
        return Run(answer.status, reason=plain_message(answer.text))


class Worker:
    """A Python process that answers requests."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self._held = ExitStack()
        self._log = self._held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={"ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ, **environment},
        )
        self._held.enter_context(self._process)
        self._answers: queue.SimpleQueue[_Answer | None] = queue.SimpleQueue()  # None: the worker has ended
        self.used = False
        # A thread, since no portable call reads a pipe with a time limit.
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()

    def _listen(self, stream: IO[bytes]) -> None:
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            while True:
                self._answers.put(_Answer(**pickle.load(stream)))
        self._answers.put(None)

    def send(self, request: object) -> None:
        assert self._process.stdin
        self.used = True
        with suppress(OSError):  # `receive` tells of a worker that has ended.
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def receive(self, seconds: float) -> _Answer:
        try:
            answer = self._answers.get(timeout=min(seconds, threading.TIMEOUT_MAX))
        except queue.Empty:
            return _Answer("hung", f"no answer in {seconds:g} s")
        return answer or _Answer("crashed", self._last_words())

    def loaded(self, module: str) -> _Answer:
        """The first answer of a worker that loads this module of the user's. A worker that fails to is closed."""
        answer = self.receive(START_SECONDS)
        if answer.status == "ready":
            return answer
        self.close()
        if answer.finding:
            raise OpsheetError(answer.finding)
        cause = f"Python {answer.status} while it loaded this ({answer.text})"
        raise fault("bad-kernel", cause, Place(module), help="Check that it can be imported.")

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        code = self._process.returncode
        end = f"exit status {code}"
        if code and code < 0:
            end = str(signal.strsignal(-code))
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 300))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        if lines:
            return f"{end}; it last printed: {lines[-1]}"
        return end

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._held.close()


def plain_message(message: str) -> str:
    """One line of ONNX Runtime's message, without its status codes and C++ locations."""
    message = re.sub(r"^.*Status Message: |^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", message, flags=re.DOTALL)
    message = re.sub(r"\S+\.(?:cc|h|cpp):\d+ [^(]*\(.*?\)(?: const)?(?: \[with .*?\])? ", "", message)
    return " ".join(message.split())[:300]


def _value(kind: str, seen: Seen) -> Value:
    """From ONNX Runtime's spelling of a type, such as `seq(tensor(float))`, and what the worker saw of the value."""
    head, _, rest = kind.removesuffix(")").partition("(")
    if head == "seq":
        shapes = None
        if isinstance(seen, list) and rest.startswith("tensor"):
            shapes = tuple(_value(rest, item).shape for item in seen)
        return Container("sequence", _value(rest, None), shapes=shapes)
    if head == "optional":
        return Container("optional", _value(rest, seen))
    if head == "map":
        key, _, item = rest.partition(",")
        return Container("map", _value(item.strip(), None), dtypes.canonical(key))
    dtype = dtypes.canonical(rest or head)
    if isinstance(seen, tuple):
        shape, elements = seen
        return Tensor(dtype, shape, elements)
    return Tensor(dtype)
