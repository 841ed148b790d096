"""Between ONNX's tensors and numpy's arrays, alike on every onnx that we support.

The dtypes that numpy lacks, such as bfloat16 and int4, are those of ml_dtypes. onnx's own helpers agree from version
1.19. Before, they give float32 for the dtype bfloat16, and its bits as integers for the elements: 16256 for 1.0.
"""

from __future__ import annotations

from functools import cache

import ml_dtypes
import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ...registry import dtypes

_NARROW: dict[str, np.dtype[np.generic]] = {
    "bfloat16": np.dtype(ml_dtypes.bfloat16),
    "float8e4m3fn": np.dtype(ml_dtypes.float8_e4m3fn),
    "float8e4m3fnuz": np.dtype(ml_dtypes.float8_e4m3fnuz),
    "float8e5m2": np.dtype(ml_dtypes.float8_e5m2),
    "float8e5m2fnuz": np.dtype(ml_dtypes.float8_e5m2fnuz),
    "float8e8m0": np.dtype(ml_dtypes.float8_e8m0fnu),
    "float6e2m3": np.dtype(ml_dtypes.float6_e2m3fn),
    "float6e3m2": np.dtype(ml_dtypes.float6_e3m2fn),
    "float4e2m1": np.dtype(ml_dtypes.float4_e2m1fn),
    "int4": np.dtype(ml_dtypes.int4),
    "uint4": np.dtype(ml_dtypes.uint4),
    "int2": np.dtype(ml_dtypes.int2),
    "uint2": np.dtype(ml_dtypes.uint2),
}
_NARROW_NAMES = {dtype: name for name, dtype in _NARROW.items()}


def numpy_dtype(dtype: str) -> np.dtype[np.generic]:
    if dtype in _NARROW:
        return _NARROW[dtype]
    return helper.tensor_dtype_to_np_dtype(dtypes.CODES[dtype])


def dtype_of(array: np.ndarray) -> str | None:
    """None for a dtype that ONNX lacks."""
    return _dtype_name(array.dtype)


@cache
def _dtype_name(dtype: np.dtype[np.generic]) -> str | None:
    if dtype.kind in "OSU":
        return "string"
    if dtype in _NARROW_NAMES:
        return _NARROW_NAMES[dtype]
    try:
        return dtypes.NAMES.get(helper.np_dtype_to_tensor_dtype(dtype.newbyteorder("=")))
    except ValueError:
        return None


def exact_array(numbers: object, dtype: np.dtype[np.generic]) -> np.ndarray:
    """Raises OverflowError for an integer that the dtype can't hold, which numpy 1 would wrap around."""
    if dtype.kind in "iu":
        limits = np.iinfo(dtype.name)
        for number in np.array(numbers, object).flat:
            if isinstance(number, int) and not limits.min <= number <= limits.max:
                raise OverflowError(f"{number} is out of bounds for {dtype}")
    return np.array(numbers, dtype)


def to_array(tensor: TensorProto) -> np.ndarray:
    array = numpy_helper.to_array(tensor)
    name = dtypes.NAMES[tensor.data_type]
    if name not in _NARROW or array.dtype == _NARROW[name]:
        return array
    if dtypes.is_float(name):
        return array.view(_NARROW[name])
    return array.view(np.int8).astype(_NARROW[name])


def to_tensor(array: np.ndarray, name: str | None = None) -> TensorProto:
    dtype = _NARROW_NAMES.get(array.dtype)
    if dtype is None:
        return numpy_helper.from_array(array, name)
    # Each element has a byte or two to itself in the array. In the tensor their bits follow each other with no gap.
    words = np.ascontiguousarray(array).view(f"u{array.itemsize}").astype(f"<u{array.itemsize}").reshape(-1, 1)
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=dtypes.bits(dtype), bitorder="little")
    data = np.packbits(bits, bitorder="little").tobytes()
    return TensorProto(name=name, dims=array.shape, data_type=dtypes.CODES[dtype], raw_data=data)
