"""OpenVINO's types and tensors as a rule or a kernel sees them, and back.

The CPU plugin has few dtypes. It computes an int64 tensor as int32, and a float64 or float16 one as float32. So a
kernel's inputs are widened again to the model's dtypes, and its results are narrowed here, where a loss is seen.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import openvino as ov

from ...registry import dtypes
from ...registry.diagnostics import fault
from ...registry.language.values import Tensor, Value, tracked_size
from ...registry.symbolic import dims
from ...registry.symbolic.conditions import Within
from ...registry.symbolic.facts import Facts
from ..lowering import nodes
from ..model.arrays import numpy_dtype
from .common import HostSizes

_TYPES = {"bool": "boolean", "string": "string", "bfloat16": "bf16", "float4e2m1": "f4e2m1"}
_TYPES |= {"float8e4m3fn": "f8e4m3", "float8e5m2": "f8e5m2", "float8e8m0": "f8e8m0"}
_TYPES |= {f"float{bits}": f"f{bits}" for bits in (16, 32, 64)}
_TYPES |= {f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (4, 8, 16, 32, 64)}
_DTYPES = {short: name for name, short in _TYPES.items()}
_NARROWED = dict.fromkeys(("int64", "uint64", "uint32", "int16", "uint16"), "int32")
_NARROWED |= dict.fromkeys(("float64", "float16", "bfloat16"), "float32") | {"bool": "uint8"}
_KEEP_WITHIN = "Keep the values within {}, or run the model in another host."


def dtype_name(kind: ov.Type) -> str | None:
    return _DTYPES.get(kind.get_type_name())


def element_type(dtype: str | None) -> ov.Type:
    return getattr(ov.Type, _TYPES.get(dtype or "", "dynamic"))


def narrowed(dtype: str | None) -> str | None:
    """The dtype in which the CPU plugin holds a tensor of this one."""
    return _NARROWED.get(dtype or "", dtype)


def _dim(size: ov.Dimension, sizes: HostSizes[ov.Dimension], facts: Facts) -> dims.Dim:
    """A dynamic size becomes a symbol, and its interval a fact."""
    if size.is_static:
        return size.get_length()
    symbol = sizes.symbol(size)
    if size.max_length >= 0:
        facts.learn(Within(symbol, size.min_length, size.max_length))
    else:
        facts.learn(Within(symbol, size.min_length, None))
    return symbol


def value_of(output: ov.Output, sizes: HostSizes[ov.Dimension], facts: Facts) -> Tensor:
    dtype, shape = dtype_name(output.get_element_type()), output.get_partial_shape()
    if shape.rank.is_dynamic:
        return Tensor(dtype)
    found = tuple(_dim(size, sizes, facts) for size in shape)
    if output.get_node().get_type_name() == "Constant" and tracked_size(dtype, found):
        known = nodes.type_of(np.array(output.get_node().get_data()))
        if isinstance(known, Tensor) and known.dtype == dtype:  # numpy lacks the narrow dtypes
            return known
    return Tensor(dtype, found)


def values_of(given: Sequence[ov.Output | None]) -> list[Value | None]:
    sizes, facts = HostSizes[ov.Dimension](), Facts()
    return [each and value_of(each, sizes, facts) for each in given]


def dimension(size: dims.Dim | None, facts: Facts) -> ov.Dimension:
    """The interval of a size. A bound that only comes from the largest size that we allow is none."""
    if size is None:
        return ov.Dimension(0, -1)
    low, high = facts.bounds.range(size)
    if high != low and high >= dims.MAX_SIZE >> 8:
        high = -1
    return ov.Dimension(int(max(low, 0)), int(high))


def check_constant(output: ov.Output, position: int) -> None:
    """The plugin changes an integer that int32 can't hold before a kernel gets it. We see that only in a constant."""
    dtype = dtype_name(output.get_element_type())
    if output.get_node().get_type_name() != "Constant" or narrowed(dtype) != "int32":
        return
    array = np.asarray(output.get_node().get_data())
    lost = array[array.astype(np.int32) != array]
    if lost.size:
        cause = f"input {position} has the value {lost[0]}, and OpenVINO holds {dtype} as int32"
        raise fault("dtype-mismatch", cause, help=_KEEP_WITHIN.format("int32"), dtype="int32")


def read_tensor(tensor: ov.Tensor, dtype: str | None) -> np.ndarray:
    """A contiguous copy, in the dtype that the model has for it."""
    if tensor.element_type == ov.Type.string:
        return tensor.str_data.astype(object)
    array = _elements(tensor)
    if dtype is None:
        return array.copy()
    return array.astype(numpy_dtype(dtype), order="C")


def write_tensor(tensor: ov.Tensor, array: np.ndarray, name: str) -> None:
    """`name` says which output it is, for the fault."""
    tensor.shape = ov.Shape(array.shape)
    if tensor.element_type == ov.Type.string:
        tensor.str_data = array.astype(str)
        return
    target = _elements(tensor)
    with np.errstate(over="ignore"):
        target[...] = array
    if target.dtype == array.dtype:
        return
    if target.dtype.kind == "f":  # Rounding is no loss: the plugin rounds every float so.
        lost = np.isinf(target) & ~np.isinf(array)
    else:
        lost = target != array
    if lost.any():
        cause = f"the kernel gives {array[lost][0]} in {name}, and OpenVINO holds {array.dtype} as {target.dtype}"
        help = _KEEP_WITHIN.format(target.dtype)
        raise fault("bad-result", cause, help=help, output=name, dtype=str(target.dtype))


def blank_tensor(tensor: ov.Tensor, declared: ov.PartialShape) -> None:
    """Overwrites what an earlier run left, with NaN, or else 0. A tensor that has no shape yet gets the least one."""
    if declared.rank.is_static and not declared.compatible(ov.PartialShape(tensor.shape)):
        tensor.shape = declared.get_min_shape()
    if tensor.element_type == ov.Type.string:
        tensor.str_data = np.full(tuple(tensor.shape), "")
    elif tensor.element_type == ov.Type.f32:
        tensor.data[...] = np.nan
    else:
        tensor.data[...] = 0


def _elements(tensor: ov.Tensor) -> np.ndarray:
    """A view. `Tensor.data` alone would show a bfloat16 as a float16."""
    dtype = dtype_name(tensor.element_type)
    if dtype is None or dtypes.bits(dtype) < 8:
        found = tensor.element_type.get_type_name()
        raise fault("dtype-mismatch", f"in OpenVINO, a kernel can't take or give {found}", dtype=found)
    return tensor.data.view(numpy_dtype(dtype))
