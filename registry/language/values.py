"""What is known of the things that flow along a graph's edges, and the values that formulas compute."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from .. import dtypes
from ..symbolic.conditions import Open
from ..symbolic.dims import Dim
from ..symbolic.unknown import Unknown
from .numbers import Number

# The elements of a tensor are tracked up to these counts. Larger tensors are weights.
MAX_ELEMENTS = 256
MAX_FLOAT_ELEMENTS = 16

Shape: TypeAlias = tuple[Dim | None, ...]
Element: TypeAlias = Number | Open | str | Unknown


class Ramp(NamedTuple):
    """Element `i` of the flat tensor is `first + i*step`. With a step of 0 it is a fill, which may be of any dtype."""

    first: Element
    step: Dim


@dataclass(frozen=True, slots=True)
class Tensor:
    """None stands for not known: the dtype, the rank, the elements, or one dim of the items of a sequence.

    `value` is flat. A tensor whose elements are too many for it, or of symbolic number, may have a `ramp` instead.
    Two tensors are equal if all that is known of them is the same, the sign of a zero included.
    """

    dtype: str | None = None
    shape: Shape | None = None
    value: tuple[Element, ...] | None = None
    ramp: Ramp | None = field(default=None, kw_only=True)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tensor):
            return NotImplemented
        if (self.dtype, self.shape, self.value, self.ramp) != (other.dtype, other.shape, other.value, other.ramp):
            return False
        if self.ramp and other.ramp:
            return _same_sign(self.ramp.first, other.ramp.first)
        if self.value and other.value and dtypes.is_float(self.dtype):
            return all(map(_same_sign, self.value, other.value))
        return True


@dataclass(frozen=True, slots=True)
class Quantisation:
    """How a tensor is quantised. Its numbers may lie in a large file, and are read only if a condition asks."""

    scales: Callable[[], FormulaValue]
    zero_points: Callable[[], FormulaValue]
    axis: int | Unknown | None  # None with one scale


@dataclass(frozen=True, slots=True, eq=False)
class PlacedTensor(Tensor):
    """A tensor as the conditions of a core see it: with its place in the model."""

    is_constant: bool = False
    is_graph_input: bool = False
    is_graph_output: bool = False
    quantisation: Quantisation | None = None


@dataclass(frozen=True, slots=True)
class Container:
    """ONNX's `sequence`, `optional` or `map`. `item` is what all that it holds have in common."""

    kind: str
    item: Value
    key: str | None = None  # of a map
    shapes: tuple[Shape | None, ...] | None = None  # of each tensor of a sequence of known length
    length: Dim | None = None  # of a sequence whose `shapes` are not known

    @property
    def dtype(self) -> str | None:
        return self.item.dtype

    @property
    def shape(self) -> None:
        return None

    @property
    def value(self) -> None:
        return None

    @property
    def count(self) -> Dim | None:
        if self.shapes is None:
            return self.length
        return len(self.shapes)


Value: TypeAlias = Tensor | Container
NOTHING_KNOWN: Final = Tensor()


@dataclass(frozen=True, slots=True)
class NodeInfo:
    """What formulas call `node`."""

    op: str
    opset: int | Unknown
    outputs: int | Unknown


@dataclass(frozen=True, slots=True, eq=False)
class Pending:
    """In a body, a number that only the running model can compute, such as `n ** 0.5` for a symbolic `n`.

    It becomes ops where it meets a tensor. To everything else it is as good as unknown.
    """

    sign: str
    left: FormulaValue
    right: FormulaValue


@dataclass(frozen=True, slots=True, eq=False)
class ScalarInput:
    """In a body, a `scalar` input whose number is known only when the model runs."""

    tensor: Tensor


RunTimeNumber: TypeAlias = Pending | ScalarInput

# All that a formula can give. None is for what is absent. A bool is an int, and a dtype is its name.
FormulaValue: TypeAlias = "Element | Value | NodeInfo | RunTimeNumber | list[FormulaValue] | None"


def is_same(a: FormulaValue, b: FormulaValue) -> bool:
    """Whether one can stand for the other. Unlike `==`, this tells 1 from 1.0, and 0.0 from -0.0."""
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(is_same, a, b))
    return type(a) is type(b) and bool(a == b) and _same_sign(a, b)


def _same_sign(a: FormulaValue, b: FormulaValue) -> bool:
    if isinstance(a, np.floating) and isinstance(b, np.floating):
        return math.copysign(1, a) == math.copysign(1, b)
    return True


def tracked_size(dtype: str | None, shape: Shape | None) -> int | None:
    """The number of elements, if the tensor is of a kind and size whose elements are tracked."""
    if shape is None:
        return None
    size = 1
    for dim in shape:
        if type(dim) is not int:
            return None
        size *= dim
    if 0 <= size <= MAX_FLOAT_ELEMENTS or (0 <= size <= MAX_ELEMENTS and not dtypes.is_float(dtype)):
        return size
    return None
