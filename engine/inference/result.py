"""What an inference found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import onnx

from ...registry.diagnostics import Diagnostic, OpsheetError
from ...registry.language.values import Container, Value
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Fact
from . import annotate
from .frame import Frame
from .input_sizes import InputSizes
from .walker import Walker


class _NoTensorError(OpsheetError, KeyError):
    pass


class Inference(Mapping[str, Value]):
    """The type of each tensor by name. A subgraph's are there if their name is theirs alone."""

    def __init__(self, walker: Walker, frame: Frame, sizes: InputSizes, diagnostics: list[Diagnostic]) -> None:
        self.diagnostics = diagnostics
        self.walker, self.frame, self.sizes = walker, frame, sizes
        self._finals: dict[int, Value] = {}

    @cached_property
    def _facts(self) -> tuple[list[Fact], list[Fact]]:
        return self.frame.facts.report()

    @property
    def constraints(self) -> list[Fact]:
        """The model can't run unless these hold."""
        return self._facts[0]

    @property
    def assumptions(self) -> list[Fact]:
        """The dims are right where these hold."""
        return self._facts[1]

    @cached_property
    def _values(self) -> Mapping[str, Value]:
        inner = [frame.values for frame in _subgraphs(self.frame)]
        if not inner:
            return self.frame.values
        counts = Counter(name for values in inner for name in values)
        own = {name: value for values in inner for name, value in values.items() if counts[name] == 1}
        return {**self.frame.values, **{name: value for name, value in own.items() if name not in self.frame.values}}

    def __getitem__(self, name: str) -> Value:
        if name not in self._values:
            raise _NoTensorError(Diagnostic("error", "undefined-tensor", f"the model has no tensor `{name}`"))
        return self.final(self._values[name])

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def final(self, value: Value) -> Value:
        """A later node's constraint can shorten an earlier node's dims."""
        if id(value) not in self._finals:
            if isinstance(value, Container):
                self._finals[id(value)] = replace(value, item=self.final(value.item))
            else:
                simplify = self.frame.facts.simplify
                shape = value.shape and tuple(
                    n if n is None or isinstance(n, int) else simplify(n) for n in value.shape
                )
                self._finals[id(value)] = replace(value, shape=shape)
        return self._finals[id(value)]

    def text(self, size: Dim) -> str:
        """An input's dim may be named `past + 1`. The sum of that spelling is another size, so it gets brackets."""
        text = dims.text(size)
        while not isinstance(size, int | dims.Symbol) and text in self.sizes.names:
            text = f"({text})"
        return text

    def annotated(self) -> onnx.ModelProto:
        """Without the weights that were skipped."""
        model = self.walker.model.copy()
        annotate.Annotator(self.final, self.text).graph(model.graph, self.frame)
        return model

    def to_model(self) -> onnx.ModelProto:
        """A new model, with `value_info` filled in."""
        return self.walker.model.restore(self.annotated())

    def describe(self, value: Value) -> dict[str, Any]:
        shape = value.shape and [n if n is None or isinstance(n, int) else self.text(n) for n in value.shape]
        described: dict[str, Any] = {"dtype": value.dtype, "shape": None if shape is None else list(shape)}
        if isinstance(value, Container):
            described |= {"kind": value.kind, "item": self.describe(value.item)} | (
                {"key": value.key} if value.key else {}
            )
        return described


def _subgraphs(frame: Frame) -> Iterator[Frame]:
    for child in frame.children.values():
        if child.graph is not None:
            yield child
            yield from _subgraphs(child)
