"""The user's module at arm's length: it is imported in `worker`."""

from __future__ import annotations

import importlib.util
import os
import sys
from typing import Self

from ....registry.diagnostics import fault
from ...verify.runtime import Worker
from .records import HUNG, Call, Op, Outcome, Request, Trace

_SECONDS = 30  # for one request


class TorchModule:
    """As a context manager, it starts the worker and ends it."""

    def __init__(self, name: str) -> None:
        if importlib.util.find_spec("torch") is None:
            raise fault("missing-host", "--torch needs torch", help="Run: pip install torch")
        self.name = name
        self.ops: list[Op] = []

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()

    def _start(self) -> None:
        environment = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
        environment["TORCHDYNAMO_DISABLE"] = "1"  # A kernel under `torch.compile` would be compiled for each call.
        self._worker = Worker(["-m", f"{__package__}.worker", self.name], environment)
        ops = self._worker.loaded(self.name).payload
        assert isinstance(ops, list)
        self.ops = ops

    def _ask(self, request: Request) -> object:
        self._worker.send(request)
        answer = self._worker.receive(_SECONDS)
        if answer.status == "ran":
            return answer.payload
        if answer.status == "refused":  # The worker has got over a crash by itself.
            return Outcome("refused", reason=answer.text)
        self._worker.close()
        self._start()
        if answer.status == "hung":
            return Outcome("refused", reason=HUNG)
        return Outcome("refused", reason=f"the kernel crashed ({answer.text})")

    def run(self, op: Op, call: Call) -> Outcome:
        outcome = self._ask(Request("run", op, call))
        assert isinstance(outcome, Outcome)
        return outcome

    def trace(self, op: Op, call: Call) -> Trace | None:
        if isinstance(trace := self._ask(Request("trace", op, call)), Trace):
            return trace
        return None
