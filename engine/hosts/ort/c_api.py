"""The part of ONNX Runtime's C API that custom ops need, through ctypes.

`OrtApi` is a table of function pointers that only ever grows, so each function is declared by its slot in that table.
"""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Sequence
from ctypes import POINTER, byref, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from onnx import AttributeProto

from ....registry import dtypes
from ...model.arrays import numpy_dtype

VERSION = 17  # the first with shape callbacks
Pointer: TypeAlias = int
ReadAttribute: TypeAlias = "int | float | bytes | list[int] | list[float] | None"  # None: the node lacks it

_FAIL = 1  # of OrtErrorCode
# The attribute types that can be read, with the C type of their elements and their OrtOpAttrType.
_READABLE: dict[int, tuple[Any, int]] = {
    AttributeProto.INT: (c_int64, 1),
    AttributeProto.INTS: (c_int64, 2),
    AttributeProto.FLOAT: (c_float, 3),
    AttributeProto.FLOATS: (c_float, 4),
    AttributeProto.STRING: (ctypes.c_char, 5),
}
READABLE_TYPES = frozenset(_READABLE)


class OrtError(RuntimeError):
    """A call of the C API has failed."""


class OrtType(NamedTuple):
    """A dim is a number, a name, or "" where it has neither. A tensor of unknown rank has no dims, as a scalar has."""

    code: int  # of the dtype; 0 for an input that is absent
    sizes: list[int | str]


class OrtApi:
    def __init__(self, base: Pointer) -> None:
        """`base` is the `OrtApiBase` that a library's entry point gets."""
        get_api = ctypes.CFUNCTYPE(c_void_p, ctypes.c_uint32)(c_void_p.from_address(base).value or 0)
        self._table = ctypes.cast(get_api(VERSION), POINTER(c_void_p))
        p, n, s = c_void_p, c_size_t, c_char_p
        self._create_status = self._function(0, c_void_p, c_int, s)
        self._error_message = self._function(2, c_char_p, p)
        self._release_status = self._function(93, None, p)
        self._release_type = self._function(99, None, p)
        self._create_domain, self._add_op = self._checked(26, s, p), self._checked(27, p, p)
        self.add_domain = self._checked(28, p, p)
        self._data, self._fill_strings = self._checked(51, p, p), self._checked(52, p, p, n)
        self._strings_length, self._strings = self._checked(53, p, p), self._checked(54, p, p, n, p, n)
        self._create_type, self._type_of = self._checked(57, p), self._checked(65, p, p)
        self._set_code, self._code = self._checked(58, p, c_int), self._checked(60, p, p)
        self._set_dims, self._dims = self._checked(59, p, p, n), self._checked(62, p, p, n)
        self._set_dim_names, self._dim_names = self._checked(271, p, p, n), self._checked(63, p, p, n)
        self._rank = self._checked(61, p, p)
        self._call_input, self._call_output = self._checked(90, p, n, p), self._checked(91, p, n, p, n, p)
        self._node_inputs, self._node_outputs = self._checked(230, p, p), self._checked(231, p, p)
        self._input_name, self._output_name = self._checked(232, p, n, p, p), self._checked(233, p, n, p, p)
        self._node_name = self._checked(244, p, p, p)
        self._node_scalar = {c_float: self._checked(85, p, s, p), c_int64: self._checked(86, p, s, p)}
        self._node_array = {
            ctypes.c_char: self._checked(87, p, s, p, p),
            c_float: self._checked(162, p, s, p, p),
            c_int64: self._checked(163, p, s, p, p),
        }
        self._inferred_inputs, self._inferred_input = self._checked(267, p, p), self._checked(268, p, n, p)
        self._inferred_attribute, self._read_attribute = (
            self._checked(269, p, s, p),
            self._checked(272, p, c_int, p, n, p),
        )
        self._set_output_type = self._checked(270, p, n, p)

    def _function(self, slot: int, result: type | None, *parameters: type) -> Callable[..., int | bytes | None]:
        """These calls are short, so they keep the interpreter's lock: that is much faster under threads."""
        return ctypes.PYFUNCTYPE(result, *parameters)(self._table[slot])

    def _checked(self, slot: int, *parameters: type) -> Callable[..., None]:
        """For a function that returns a status. It raises OrtError instead."""
        function = self._function(slot, c_void_p, *parameters)

        def call(*arguments: object) -> None:
            if status := function(*arguments):
                message = self._error_message(status)
                self._release_status(status)
                raise OrtError(message.decode(errors="replace") if isinstance(message, bytes) else "")

        return call

    def failure(self, message: str) -> int | bytes | None:
        """A status, for a callback to return."""
        return self._create_status(_FAIL, message.replace("\0", "").encode(errors="replace"))

    def new_domain(self, name: str) -> Pointer:
        self._create_domain(name.encode(), byref(domain := c_void_p()))
        return domain.value or 0

    def add_op(self, domain: Pointer, op: Pointer) -> None:
        self._add_op(domain, op)

    # In a kernel's call

    def read_input(self, context: Pointer, index: int) -> np.ndarray | None:
        """A copy, since the runtime reuses its memory. None for an input that is absent."""
        self._call_input(context, index, byref(value := c_void_p()))
        if not value:
            return None
        code, shape = self._value_type(value)
        if code == dtypes.CODES["string"]:
            return self._read_strings(value, shape)
        array = np.empty(shape, _plain_dtype(code))
        if array.size:
            self._data(value, byref(data := c_void_p()))
            ctypes.memmove(array.ctypes.data, data, array.nbytes)
        return array

    def write_output(self, context: Pointer, index: int, array: np.ndarray, dtype: str) -> None:
        self._call_output(context, index, (c_int64 * array.ndim)(*array.shape), array.ndim, byref(value := c_void_p()))
        code, _ = self._value_type(value)
        if code != dtypes.CODES[dtype]:
            raise OrtError(f"output {index} is {dtype}, and ONNX Runtime has taken it for {dtypes.NAMES.get(code)}")
        if dtype == "string":
            texts = [each if isinstance(each, bytes) else str(each).encode() for each in array.flat]
            self._fill_strings(value, (c_char_p * len(texts))(*texts), len(texts))
        elif array.size:
            dense = np.ascontiguousarray(array, _plain_dtype(code))
            self._data(value, byref(data := c_void_p()))
            ctypes.memmove(data, dense.ctypes.data, dense.nbytes)

    def _value_type(self, value: c_void_p) -> tuple[int, list[int]]:
        self._type_of(value, byref(info := c_void_p()))
        try:
            return self._code_and_dims(info)
        finally:
            self._release_type(info)

    def _code_and_dims(self, info: c_void_p) -> tuple[int, list[int]]:
        self._code(info, byref(code := c_int()))
        self._rank(info, byref(rank := c_size_t()))
        self._dims(info, sizes := (c_int64 * rank.value)(), rank)
        return code.value, sizes[:]

    def _read_strings(self, value: c_void_p, shape: list[int]) -> np.ndarray:
        count = math.prod(shape)
        self._strings_length(value, byref(length := c_size_t()))
        data, starts = ctypes.create_string_buffer(length.value), (c_size_t * count)()
        self._strings(value, data, length, starts, count)
        raw = data.raw
        texts = [raw[start:end].decode() for start, end in zip(starts, [*starts[1:], length.value])]
        return np.array(texts, object).reshape(shape)

    # When a kernel is made

    def node_name(self, info: Pointer) -> str:
        return _text(self._node_name, info)

    def input_names(self, info: Pointer) -> list[str]:
        self._node_inputs(info, byref(count := c_size_t()))
        return [_text(self._input_name, info, index) for index in range(count.value)]

    def output_names(self, info: Pointer) -> list[str]:
        self._node_outputs(info, byref(count := c_size_t()))
        return [_text(self._output_name, info, index) for index in range(count.value)]

    def node_attribute(self, info: Pointer, name: str, kind: int) -> ReadAttribute:
        """An attribute of another type reads as an absent one."""
        element, _ = _READABLE[kind]
        try:
            if kind in (AttributeProto.INT, AttributeProto.FLOAT):
                self._node_scalar[element](info, name.encode(), byref(number := element()))
                return number.value
            self._node_array[element](info, name.encode(), None, byref(size := c_size_t()))
            self._node_array[element](info, name.encode(), items := (element * size.value)(), byref(size))
        except OrtError:
            return None
        return items[:-1] if kind == AttributeProto.STRING else items[:]

    # In a shape callback

    def inferred_inputs(self, context: Pointer) -> list[OrtType]:
        self._inferred_inputs(context, byref(count := c_size_t()))
        return [self._inferred_type(context, index) for index in range(count.value)]

    def _inferred_type(self, context: Pointer, index: int) -> OrtType:
        self._inferred_input(context, index, byref(info := c_void_p()))
        if not info:
            return OrtType(0, [])
        code, sizes = self._code_and_dims(info)
        self._dim_names(info, names := (c_char_p * len(sizes))(), len(sizes))
        return OrtType(code, [size if size >= 0 else (name or b"").decode() for size, name in zip(sizes, names)])

    def inferred_attribute(self, context: Pointer, name: str, kind: int) -> ReadAttribute:
        element, ort_type = _READABLE[kind]
        size = c_size_t()
        try:
            self._inferred_attribute(context, name.encode(), byref(attribute := c_void_p()))
            if not attribute:
                return None
            try:
                self._read_attribute(attribute, ort_type, byref(c_int64()), 0, byref(size))
            except OrtError:  # That the buffer is too small is how it tells the size, in bytes.
                if not size.value:
                    raise
            items = (element * (size.value // ctypes.sizeof(element)))()
            self._read_attribute(attribute, ort_type, items, size, byref(size))
        except OrtError:
            return None
        return items[0] if kind in (AttributeProto.INT, AttributeProto.FLOAT) else items[:]

    def set_output_type(self, context: Pointer, index: int, code: int, sizes: Sequence[int | str]) -> None:
        """Every dim must be a number or a name. One with neither would be stored as the size -1."""
        rank = len(sizes)
        numbers = (c_int64 * rank)(*(size if isinstance(size, int) else -1 for size in sizes))
        names = (c_char_p * rank)(*(size.encode() if isinstance(size, str) else b"" for size in sizes))
        self._create_type(byref(info := c_void_p()))
        try:
            self._set_code(info, code)
            self._set_dims(info, numbers, rank)
            self._set_dim_names(info, names, rank)
            self._set_output_type(context, index, info)
        finally:
            self._release_type(info)


def _plain_dtype(code: int) -> np.dtype[np.generic]:
    name = dtypes.NAMES[code]
    if dtypes.bits(name) < 8:
        raise OrtError(f"ONNX Runtime packs {name}, and a kernel can't be given that")
    return numpy_dtype(name)


def _text(function: Callable[..., None], *arguments: object) -> str:
    """For a function that first tells the size of its text, and then fills a buffer."""
    function(*arguments, None, byref(size := c_size_t()))
    function(*arguments, data := ctypes.create_string_buffer(size.value), byref(size))
    return data.value.decode(errors="replace")
