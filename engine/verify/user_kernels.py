"""The user's Python, torch and C++ kernels, at arm's length as ONNX Runtime is: they run in `kernel_worker`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from onnx import NodeProto

from ...registry.language.values import Container
from ..lowering.nodes import Data
from .case import Case, to_model
from .runtime import Run, Worker


@dataclass(frozen=True, slots=True)
class KernelSource:
    """What the worker needs to find the kernels."""

    kind: Literal["kernels", "torch", "library"]  # the flag that named the module
    module: str  # a path, or for torch also a name to import
    sheet_paths: Sequence[str]
    ops: Sequence[tuple[str, str]]  # the domain and the name of each op to verify


@dataclass(frozen=True, slots=True)
class KernelRequest:
    domain: str
    opset: int
    node: NodeProto
    arrays: Sequence[Data | None]


class UserKernels:
    """As a context manager, it starts the worker and ends it."""

    def __init__(self, source: KernelSource, timeout: float = 10) -> None:
        self.source, self.timeout = source, timeout
        self.name = "the Python kernel"
        if source.kind == "torch":
            self.name = "the torch op"
        elif source.kind == "library":
            self.name = "the C++ kernel"
        self.served: Sequence[tuple[str, str]] = ()  # those of the source's ops that have a kernel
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
        arguments = ["-m", f"{__package__}.kernel_worker"]
        worker = Worker(arguments, {"PYTHONPATH": os.pathsep.join(sys.path)})
        worker.send(self.source)
        self.served = worker.loaded(self.source.module).served
        self._worker = worker
        return worker

    def run(self, case: Case) -> Run:
        arrays: list[Data | None] = []
        for value, tensors in zip(case.inputs, case.arrays):
            if value is None:
                arrays.append(None)
            elif isinstance(value, Container) and value.kind == "sequence":
                arrays.append(tensors)
            else:
                arrays.append(tensors[0])
        node = to_model(case)[0].graph.node[-1]
        worker = self._worker or self._start()
        worker.send(KernelRequest(case.rule.sheet.domain, case.rule.opset, node, arrays[: len(node.input)]))
        answer = worker.receive(self.timeout)
        assert answer.status != "ready"
        if answer.status in ("crashed", "hung"):
            self.restart()
        return Run(answer.status, tuple(answer.values), answer.text, tuple(answer.arrays), answer.finding)
