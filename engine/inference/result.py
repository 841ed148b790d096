"""What an inference found."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import TypedDict

import onnx

from ...registry.diagnostics import Diagnostic, OpsheetError, an_error, has_errors
from ...registry.language.numbers import Real
from ...registry.language.values import Container, Tensor, Value
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Fact
from ...registry.symbolic.short_dims import Shortener
from ...registry.symbolic.short_facts import values_of
from . import loadable
from .annotate import Annotator
from .collector import collector_paused
from .frame import Frame
from .input_sizes import InputSizes
from .stated_facts import Stated, stated
from .walker import Walker


class _TensorJson(TypedDict):
    dtype: str | None
    shape: list[int | str | None] | None


class Described(_TensorJson, total=False):
    """A type as JSON. Only a container has these further keys."""

    kind: str
    item: Described
    key: str


class _NoTensorError(OpsheetError, KeyError):
    """Also a KeyError, as a mapping must raise."""


class Inference(Mapping[str, Value]):
    """The type of each tensor by name. A subgraph's are there if their name is theirs alone."""

    def __init__(self, walker: Walker, frame: Frame, sizes: InputSizes, diagnostics: list[Diagnostic]) -> None:
        self.diagnostics = diagnostics
        self.walker, self.frame, self.sizes = walker, frame, sizes
        self._finals: dict[int, Value] = {}
        self._plain: dict[Dim, Dim] = {}

    @cached_property
    @collector_paused()
    def _facts(self) -> Stated:
        return stated(self.frame.facts, self.has_size)

    def has_size(self, name: Expr) -> bool:
        """Whether a tensor shows this name."""
        return name in self._names_in_tensors

    @cached_property
    def _names_in_tensors(self) -> frozenset[Expr]:
        values = {
            id(value): value for frame in (self.frame, *_subgraphs(self.frame)) for value in frame.values.values()
        }
        sizes = {size for value in values.values() for size in sizes_in(value)}
        return frozenset().union(*(dims.symbols(self.frame.facts.simplify(size)) for size in sizes))

    @cached_property
    def _shortener(self) -> Shortener:
        return Shortener(cache(lambda name: values_of(name, [*self.constraints, *self.assumptions])))

    @property
    def constraints(self) -> list[Fact]:
        """The model can't run unless these hold."""
        return self._facts.constraints

    @property
    def assumptions(self) -> list[Fact]:
        """The dims are right where these hold."""
        return self._facts.assumptions

    @cached_property
    def _values(self) -> Mapping[str, Value]:
        inner = [frame.values for frame in _subgraphs(self.frame)]
        if not inner:
            return self.frame.values
        counts = Counter(name for values in inner for name in values)
        merged = dict(self.frame.values)
        for values in inner:
            for name, value in values.items():
                if counts[name] == 1:
                    merged.setdefault(name, value)
        return merged

    def __getitem__(self, name: str) -> Value:
        if name not in self._values:
            raise _NoTensorError(an_error("undefined-tensor", f"the model has no tensor `{name}`", tensor=str(name)))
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
            self._finals[id(value)] = self._simplified(value)
        return self._finals[id(value)]

    def _simplified(self, value: Value) -> Value:
        if isinstance(value, Container):
            return replace(value, item=self.final(value.item))
        if value.shape is None:
            return value
        shape = tuple([self.plain(size) if isinstance(size, Expr) else size for size in value.shape])
        if all(map(operator.is_, shape, value.shape)):
            return value
        return replace(value, shape=shape)

    def plain(self, size: Dim) -> Dim:
        """The shortest spelling of a size, where the constraints and the assumptions hold."""
        if (found := self._plain.get(size)) is None:
            found = self._plain[size] = self._shortener.shortest(self.frame.facts.simplify(size))
        return found

    def text(self, size: Dim) -> str:
        return self.sizes.text(size)

    def _written(self, value: Value) -> Value:
        """A lost size keeps its name in a file. What it must equal would be read back as a claim that fills a gap."""
        final, lost = self.final(value), self.frame.facts.lost_names
        if not lost or not isinstance(final, Tensor) or not final.shape or not value.shape:
            return final
        shape = list(final.shape)
        for axis, size in enumerate(value.shape):
            if size is not None and lost & dims.symbols(size):
                shape[axis] = size
        return replace(final, shape=tuple(shape))

    @collector_paused()
    def annotated(self) -> loadable.Annotated:
        if has_errors(self.diagnostics):  # onnx's inference is not safe to run on such a model, nor is there a need.
            model = self.walker.model.copy()
            Annotator(self._written, self.text).graph(model.graph, self.frame)
            return loadable.Annotated(model, [])
        return loadable.annotated(self.walker.model, self.frame, self._written, self.text)

    def to_model(self) -> onnx.ModelProto:
        """A new model, with `value_info` filled in."""
        return self.walker.model.restore(self.annotated().model)

    def describe(self, value: Value) -> Described:
        described: Described = {"dtype": value.dtype, "shape": None}
        if value.shape is not None:
            described["shape"] = [self.text(size) if isinstance(size, Expr) else size for size in value.shape]
        if isinstance(value, Container):
            described["kind"], described["item"] = value.kind, self.describe(value.item)
            if value.key:
                described["key"] = value.key
        return described


def sizes_in(value: Value | None) -> Iterator[Expr]:
    """The symbolic sizes among its dims and its elements, and a sequence's length."""
    items: tuple[object, ...] = ()
    if isinstance(value, Tensor):
        items = (*(value.shape or ()), *(value.value or ()))
    elif isinstance(value, Container):
        items = (value.length, *sizes_in(value.item))
    for item in items:
        if isinstance(item, Real):
            item = item.base
        if isinstance(item, Expr):
            yield item


def names_in(value: Value | None) -> frozenset[Expr]:
    """Those in its dims and its elements."""
    return frozenset().union(*map(dims.symbols, sizes_in(value)))


def _subgraphs(frame: Frame) -> Iterator[Frame]:
    for child in frame.children.values():
        if child.graph is not None:
            yield child
            yield from _subgraphs(child)
