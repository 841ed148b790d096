"""torch's tensors, numbers and symbolic sizes as a rule or a body sees them, and back."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import numpy as np
import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from ...registry import dtypes
from ...registry.diagnostics import fault
from ...registry.language.values import Tensor, Value, tracked_size
from ...registry.symbolic.conditions import AllOf, AnyOf, Differs, Open
from ...registry.symbolic.dims import Dim
from ..lowering import nodes
from ..model.arrays import dtype_of, numpy_dtype
from .common import HostSizes

DTYPES = {
    kind: name
    for kind in vars(torch).values()
    if isinstance(kind, torch.dtype)
    if (name := dtypes.canonical(str(kind).removeprefix("torch.")))
}
TORCH_DTYPES = {name: kind for kind, name in DTYPES.items()}

TorchNumber: TypeAlias = bool | int | float | torch.SymInt | torch.SymFloat | torch.SymBool


@dataclass(frozen=True, slots=True)
class TypedNumber:
    """The argument for a `scalar` input, with the dtype that it has in the node."""

    number: TorchNumber
    dtype: str


Operand: TypeAlias = torch.Tensor | TypedNumber  # one input of a node


def typed_number(name: str, number: TorchNumber, allowed: Sequence[str]) -> TypedNumber:
    """Where the sheet allows several dtypes, the number gets the one that torch would give it."""
    preferred = ["int64", "int32", "float32"]
    if isinstance(number, bool | torch.SymBool):
        preferred = ["bool", *preferred]
    elif isinstance(number, float | torch.SymFloat):
        preferred = ["float32", "float64", *filter(dtypes.is_float, allowed)]
    dtype = next(each for each in (*preferred, *allowed) if each in allowed or not allowed)
    if (limits := dtypes.integer_range(dtype)) and isinstance(number, int | float):
        low, high = limits
        if not low <= number <= high or number != int(number):
            raise fault("dtype-mismatch", f"`{name}` is {number}, which {dtype} can't hold", input=name, dtype=dtype)
    return TypedNumber(number, dtype)


def real_type(operand: Operand | None) -> Value | None:
    """With its elements, if it is small."""
    if isinstance(operand, torch.Tensor) and not tracked_size(DTYPES.get(operand.dtype), tuple(operand.shape)):
        return Tensor(DTYPES.get(operand.dtype), tuple(operand.shape))
    return nodes.type_of(to_array(operand))


def traced_type(tensor: Operand | None, sizes: HostSizes[torch.SymInt]) -> Value | None:
    if tensor is None:
        return None
    if isinstance(tensor, TypedNumber):
        return _number_type(tensor, sizes)

    def dim(size: int | torch.SymInt) -> Dim:
        if isinstance(size, int):
            return size
        return sizes.symbol(size, str(size))  # `int()` or an `if` on a symbolic size would fix it.

    return Tensor(DTYPES.get(tensor.dtype), tuple(map(dim, tensor.shape)))


def _number_type(given: TypedNumber, sizes: HostSizes[torch.SymInt]) -> Value | None:
    """Our symbols are sizes, so a symbolic number that may be negative is unknown."""
    number = given.number
    if isinstance(number, int | float):
        return nodes.type_of(to_array(given))
    is_integer = isinstance(number, torch.SymInt) and dtypes.integer_range(given.dtype)
    if is_integer and statically_known_true(number >= 0):
        return Tensor(given.dtype, (), (sizes.symbol(number, str(number)),))
    return Tensor(given.dtype, ())


def as_tensor(operand: Operand | None) -> torch.Tensor | None:
    """In ONNX a number is a tensor of rank 0."""
    if not isinstance(operand, TypedNumber):
        return operand
    if operand.dtype == "float64" and isinstance(operand.number, float):
        return _exact_double(operand.number)
    return torch.scalar_tensor(operand.number, dtype=TORCH_DTYPES[operand.dtype])


def _exact_double(number: float) -> torch.Tensor:
    """The exporter rounds a float to float32 on its way. So this writes an integer and powers of 2, which it folds."""
    if number == 0 or not math.isfinite(number):
        return torch.scalar_tensor(number, dtype=torch.float64)
    fraction, exponent = math.frexp(number)
    digits = torch.scalar_tensor(int(fraction * 2**53), dtype=torch.int64).double()
    two, power = (torch.scalar_tensor(each, dtype=torch.float64) for each in (2, exponent - 1))
    return digits / 2.0**52 * two**power


def unread_size() -> torch.SymInt:
    """Outside a fake kernel, only an op can make a data-dependent size. No ONNX node reads it, so it is dropped."""
    size = torch.empty((), dtype=torch.int64).item()
    torch._check(size >= 0)
    return size


def holds(condition: Open, size: Callable[[Dim], int | torch.SymInt]) -> bool | torch.SymBool:
    """The condition in torch's symbolic numbers. `and` and `or` would fix them, so it uses `&` and `|`."""
    if isinstance(condition, AllOf):
        return reduce(operator.and_, [holds(part, size) for part in condition.parts])
    if isinstance(condition, AnyOf):
        return reduce(operator.or_, [holds(part, size) for part in condition.parts])
    base = size(condition.base)
    if isinstance(condition, Differs):
        return base != condition.value
    if condition.low == condition.high:
        return base == condition.low
    limits = []
    if condition.low is not None:
        limits.append(base >= condition.low)
    if condition.high is not None:
        limits.append(base <= condition.high)
    return reduce(operator.and_, limits)


def to_array(tensor: Operand | None) -> np.ndarray | None:
    """By way of the bytes, since `Tensor.numpy` refuses bfloat16 and the float8 dtypes."""
    if tensor is None:
        return None
    if isinstance(tensor, TypedNumber):
        return np.array(tensor.number, numpy_dtype(tensor.dtype))
    if tensor.dtype not in DTYPES:
        raise fault("dtype-mismatch", f"ONNX has no dtype {tensor.dtype}", dtype=str(tensor.dtype))
    kind = numpy_dtype(DTYPES[tensor.dtype])
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.detach().reshape(-1))
    return flat.view(torch.uint8).numpy().view(kind).reshape(tuple(tensor.shape))


def to_tensor(array: nodes.Data | None, device: torch.device | str) -> torch.Tensor | None:
    """A copy: an output must not share memory with an input or another output."""
    if array is None:
        return None
    assert isinstance(array, np.ndarray)  # An op that gives a sequence is not registered.
    result = torch.empty(array.size, dtype=TORCH_DTYPES[str(dtype_of(array))])
    result.view(torch.uint8).numpy().view(array.dtype)[:] = array.ravel()
    return result.reshape(array.shape).clone().to(device)
