"""What `opsheet.infer` gives: the engine's findings, in plain Python and sympy."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import onnx

from opsheet.engine.inference.result import Inference, names_in
from opsheet.engine.inference.why import Link, why
from opsheet.engine.model.file import Model
from opsheet.engine.sizes import illegal
from opsheet.engine.sizes.legal import LegalSizes
from opsheet.registry.diagnostics import Diagnostic, fault, suggestion
from opsheet.registry.language import numbers
from opsheet.registry.language.values import Element, Tensor, Value
from opsheet.registry.lookup.registry import Registry
from opsheet.registry.symbolic import dims
from opsheet.registry.symbolic.dims import Dim, Expr
from opsheet.registry.symbolic.facts import Fact


class Bounds(NamedTuple):
    low: int
    high: Dim | None


@dataclass(frozen=True, slots=True)
class Question:
    """The arguments of an inference. The same question always gets the same answer."""

    model: Model
    registry: Registry
    dims: Mapping[str, int | str]
    inputs: Mapping[str, Sequence[int | str]]


@dataclass(frozen=True, slots=True)
class _Answer:
    """The part of an inference that is plain data."""

    types: Mapping[str, Value]
    constraints: list[Fact]
    assumptions: list[Fact]
    diagnostics: list[Diagnostic]


class Result(Mapping[str, Value]):
    """What `infer` found. `result[name]` has the `dtype`, `shape` and `value` of a tensor, each None where unknown.

    The engine's state is full of compiled formulas, and can't be pickled. So a pickle has the answer as plain data, and
    the question, which is asked again if a method needs more than that.
    """

    def __init__(self, question: Question, found: Inference | _Answer) -> None:
        self._question, self._answer = question, found

    def __reduce__(self) -> tuple[object, ...]:
        return Result, (self._question, _Answer(dict(self), self.constraints, self.assumptions, self.diagnostics))

    def __copy__(self) -> Result:
        return Result(self._question, self._answer)

    def __deepcopy__(self, memo: dict[int, object]) -> Result:
        """The model is shared, since nothing here changes it."""
        lists = copy.deepcopy((self.constraints, self.assumptions, self.diagnostics), memo)
        return Result(self._question, _Answer(dict(self), *lists))

    @cached_property
    def _found(self) -> Inference:
        if isinstance(self._answer, Inference):
            return self._answer
        asked = self._question
        return illegal.infer(asked.model, asked.registry, asked.dims, asked.inputs)

    @property
    def _known(self) -> Mapping[str, Value]:
        if isinstance(self._answer, Inference):
            return self._answer
        return self._answer.types

    def __getitem__(self, name: str) -> Value:
        if isinstance(self._answer, _Answer) and name in self._known:
            return self._known[name]
        value = self._found[name]
        if not isinstance(value, Tensor) or not value.value:
            return value
        elements = tuple(self._element(each, value.dtype) for each in value.value)
        if all(each is None for each in elements):
            return replace(value, value=None)
        return replace(value, value=elements)

    def _element(self, element: Element, dtype: str | None) -> Dim | float | str | None:
        """None for what is unknown, and for what only the engine has words for, such as an open condition."""
        if isinstance(element, numbers.Real):
            element = numbers.whole(element)
        if isinstance(element, Expr) and not dims.data_values(element):
            return self._found.plain(element)
        if isinstance(element, np.floating):
            return float(element)
        if isinstance(element, int) and dtype == "bool":
            return bool(element)
        if isinstance(element, int | str):
            return element
        return None

    def __contains__(self, name: object) -> bool:
        return name in self._known

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)

    @property
    def constraints(self) -> list[Fact]:
        """The model can't run unless these hold. `str()` of each is a Python expression, and `.node` its source."""
        return self._answer.constraints

    @property
    def assumptions(self) -> list[Fact]:
        """The dims are right where these hold."""
        return self._answer.assumptions

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self._answer.diagnostics

    def allows(self, sizes: Mapping[str, int]) -> bool:
        """Whether the constraints and the assumptions hold for these sizes, with some choice of the others."""
        return LegalSizes(self._found).allows(sizes)

    def bounds(self, size: str | Dim) -> Bounds:
        """Limits that a dim, or the size of this name, stays within where the constraints and the assumptions hold.

        `high` is None if there is no limit. For a size that data decides, it may be a formula.
        """
        found, dim = self._found, self._dim(size)
        for name in dims.symbols(dim) - self._names:
            help = suggestion(name.name, sorted(each.name for each in self._names))
            raise fault("bad-argument", f"the model has no size `{name.name}`", help=help, dim=name.name)
        facts = next((each.facts for each in found.frame.with_inner() if dim in each.facts.limits), found.frame.facts)
        lows, highs = zip(facts.bounds.range(dim), facts.bounds.range(facts.simplify(dim)))
        limit = found.plain(facts.limits.get(dim, 0))
        if isinstance(limit, Expr) and min(highs) >= min(facts.bounds.range(limit)[1], dims.MAX_SIZE):
            return Bounds(max(lows), limit)
        if min(highs) >= dims.MAX_SIZE and isinstance(dim, Expr):
            return Bounds(max(lows), None)
        return Bounds(max(lows), min(highs))

    @cached_property
    def _names(self) -> frozenset[Expr]:
        found = self._found
        return found.sizes.symbols.union(found.frame.facts.fresh_names, *map(names_in, found.values()))

    def _dim(self, size: object) -> Dim:
        if isinstance(size, str):
            return self._found.sizes.set_sizes.get(size, dims.symbol(size))
        try:
            return dims.from_sympy(size)
        except (ValueError, ArithmeticError):
            help = "A dim is an int, or is made of symbols and ints by the operations that the result's own dims have."
            raise fault("bad-argument", f"`{size}` is no dim", help=help, dim=str(size)) from None

    def text(self, dim: Dim) -> str:
        """A dim as the command prints it, and as `to_model` writes it."""
        return self._found.text(self._dim(dim))

    def why(self, name: str) -> list[Link]:
        """The steps from a tensor, or from a named size, back to the inputs or to the node where its shape was lost."""
        return why(self._found, name)

    def to_model(self) -> onnx.ModelProto:
        """A new model, with `value_info` filled in."""
        return self._found.to_model()
