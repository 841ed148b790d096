"""A provider at arm's length: a worker process asks it, and is replaced when it crashes or hangs."""

from __future__ import annotations

import importlib.util
import json
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

from onnx import ModelProto, TensorProto, helper

from ...registry.diagnostics import OpsheetError, Place, fault
from ...registry.onnx_defs import COVERED_OPSETS, DEFAULT_DOMAIN
from ..verify.runtime import START_SECONDS, Worker, plain_message

OLDEST_OPSET = 7  # that ONNX Runtime promises to load
_MODELS_FOR_A_WORKER = 2000  # A provider may keep some memory for each.
_NO_KERNEL = "NOT_IMPLEMENTED"  # the status of a model with a node that no provider takes, the CPU's included


@dataclass(frozen=True, slots=True)
class Answer:
    """What became of one model. It has `failed` if it does not load for another cause than a node with no provider."""

    status: Literal["loaded", "unplaced", "failed", "crashed", "hung"]
    partitions: tuple[bool, ...] = ()  # for each, whether the provider has it
    reason: str = ""

    @property
    def is_taken(self) -> bool:
        return self.status == "loaded" and all(self.partitions)

    @property
    def is_taken_as_one(self) -> bool:
        return self.partitions == (True,)

    @property
    def is_declined(self) -> bool:
        """The provider had its say, and took no node."""
        return self.status == "unplaced" or (bool(self.partitions) and not any(self.partitions))


class Provider:
    """As a context manager, it starts a worker, checks that the provider works, and ends the worker."""

    def __init__(self, name: str, library: str | None, options: Mapping[str, str], timeout: float) -> None:
        if importlib.util.find_spec("onnxruntime") is None:
            raise fault("missing-host", "probe needs ONNX Runtime", help="Run: pip install 'opsheet[onnxruntime]'")
        if library is not None and not os.path.isfile(library):
            raise fault("bad-library", "there is no such file", Place(library))
        self.name, self.options, self.timeout = name, dict(options), timeout
        self.library = library and os.path.abspath(library)  # or ONNX Runtime would look in its own folder
        self.versions = ""
        self.newest_opset = OLDEST_OPSET
        self.asked = 0
        self._worker: Worker | None = None
        self._asked_of_worker = 0

    def __enter__(self) -> Self:
        try:
            self.newest_opset = self._find_newest_opset()
        except BaseException:
            self._stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    @property
    def source(self) -> str:
        """What a reader needs to ask again."""
        text = f"{self.name}, {self.versions}"
        if self.library:
            text += f", from {os.path.basename(self.library)}"
        if self.options:
            text += ", with " + " ".join(f"{key}={value}" for key, value in self.options.items())
        return text

    def ask(self, model: ModelProto) -> Answer:
        if self._asked_of_worker >= _MODELS_FOR_A_WORKER:
            self._stop()
        worker = self._worker or self._start()
        self.asked += 1
        self._asked_of_worker += 1
        worker.send(model.SerializeToString())
        reply = worker.receive(self.timeout)
        if reply.status == "ran":
            return Answer("loaded", tuple(json.loads(reply.text)))
        if reply.status == "crashed" or reply.status == "hung":
            was_fresh = self._asked_of_worker == 1
            self._stop()
            if was_fresh:
                return Answer(reply.status, reason=reply.text)
            return self.ask(model)  # An earlier model may have spoilt the worker's memory.
        if _NO_KERNEL in reply.text:
            return Answer("unplaced")
        return Answer("failed", reason=plain_message(reply.text))

    def _start(self) -> Worker:
        self._worker = worker = Worker(["-m", f"{__package__}.worker"], {"PYTHONPATH": os.pathsep.join(sys.path)})
        worker.send((self.name, self.library, self.options))
        reply = worker.receive(START_SECONDS)
        if reply.status != "ready":
            raise self._cannot_start(plain_message(reply.text))
        self.versions = reply.text
        return worker

    def _stop(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker, self._asked_of_worker = None, 0

    def _find_newest_opset(self) -> int:
        """onnx's newest opset is often one that ONNX Runtime does not load yet."""
        x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 4]) for name in "xy")
        graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "probe", [x], [y])
        for opset in range(COVERED_OPSETS[DEFAULT_DOMAIN], OLDEST_OPSET - 1, -1):
            answer = self.ask(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10))
            if answer.status == "loaded":
                return opset
            if answer.status in ("crashed", "hung"):
                break
        raise self._cannot_start(answer.reason)

    def _cannot_start(self, reason: str) -> OpsheetError:
        help = "Check --provider and each --option. A provider that is a plugin needs --provider-library."
        return fault("bad-provider", f"{self.name} does not start: {reason}", help=help, reason=reason)
