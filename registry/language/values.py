"""What is known of the things that flow along a graph's edges."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Final

from ..symbolic.dims import Dim

# The elements of a tensor are tracked up to these counts. Larger tensors are weights.
MAX_ELEMENTS = 256
MAX_FLOAT_ELEMENTS = 16


@dataclass(frozen=True, slots=True)
class Tensor:
    """None stands for not known: the dtype, the rank, the elements, or one dim of the items of a sequence.

    `value` is flat. An element is an int, a bool, a numpy float, a symbolic form of these, or `UNKNOWN`.
    """

    dtype: str | None = None
    shape: tuple[Dim | None, ...] | None = None
    value: tuple[Any, ...] | None = None


@dataclass(frozen=True, slots=True)
class Container:
    """ONNX's `sequence`, `optional` or `map`. `item` is what all that it holds have in common."""

    kind: str
    item: Value
    key: str | None = None  # of a map
    shapes: tuple[tuple[Dim | None, ...] | None, ...] | None = None  # of each tensor of a sequence of known length
    length: Dim | None = None  # of a sequence whose `shapes` are not known

    @property
    def dtype(self) -> str | None:
        return self.item.dtype

    @property
    def shape(self) -> None:
        return None

    @property
    def count(self) -> Dim | None:
        return self.length if self.shapes is None else len(self.shapes)


Value = Tensor | Container
NOTHING_KNOWN: Final = Tensor()


def tracked_size(dtype: str | None, shape: tuple[Any, ...] | None) -> int | None:
    """The number of elements, if the tensor is of a kind and size whose elements are tracked."""
    if shape is None:
        return None
    size = 1
    for dim in shape:
        if type(dim) is not int:
            return None
        size *= dim
    limit = MAX_FLOAT_ELEMENTS if dtype and "float" in dtype else MAX_ELEMENTS
    return size if 0 <= size <= limit else None
