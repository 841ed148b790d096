"""Dtype names, their ONNX codes, and the spellings of other tools."""

from __future__ import annotations

import re

# By TensorProto code. Spelt out so that reading a sheet needs no import of onnx.
NAMES: dict[int, str] = dict(
    enumerate(
        """float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64 complex128
        bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2
        float6e2m3 float6e3m2""".split(),  # noqa: SIM905
        start=1,
    )
)
CODES: dict[str, int] = {name: code for code, name in NAMES.items()}

# Vendors' dtypes that no ONNX tensor has. A sheet may list them; they match nothing.
FOREIGN = ("complex32", "float4e1m2", "hifloat8", "resource", "uint1")

FAMILIES: dict[str, tuple[str, ...]] = {
    "floating": ("float32", "float16", "bfloat16", "float64"),
    "integer": ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
}

SPELLINGS = {name: name for name in (*CODES, *FOREIGN)} | {
    "float": "float32",
    "fp32": "float32",
    "half": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
    "double": "float64",
    "fp64": "float64",
    "bool8": "bool",
    "boolean": "bool",
    "str": "string",
    "float4e2m1fn": "float4e2m1",
    "float8e8m0fnu": "float8e8m0",
}


def canonical(text: str) -> str | None:
    """Our name for a dtype in any known spelling: `float`, `tensor(float)`, `FLOAT_32`, `fp16`."""
    if text in SPELLINGS:
        return SPELLINGS[text]
    word = re.sub(r"^tensor\((.*)\)$|^qnn_datatype_|^dt_", r"\1", text.strip().lower())
    return SPELLINGS.get(word.replace("_", ""))


def named(value: object) -> str | None:
    """The dtype that a formula's value or an attribute stands for: by its spelling, or by its ONNX code."""
    if isinstance(value, str):
        return canonical(value)
    if isinstance(value, int):
        return NAMES.get(value)
    return None


def onnx_name(dtype: str) -> str:
    """The spelling of onnx's schemas: `tensor(float)`."""
    return "tensor({})".format({"float32": "float", "float64": "double"}.get(dtype, dtype))


def integer_range(dtype: str) -> tuple[int, int] | None:
    """The least and greatest value of an integer dtype; None for any other."""
    return _RANGES.get(dtype)


_RANGES = {f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (2, 4, 8, 16, 32, 64)} | {
    f"uint{bits}": (0, 2**bits - 1) for bits in (2, 4, 8, 16, 32, 64)
}


def is_float(dtype: str | None) -> bool:
    return dtype is not None and "float" in dtype


def bits(dtype: str) -> int:
    """The width of one element. Raises ValueError for a dtype that has none, such as `string`."""
    if dtype == "bool":
        return 8
    if width := re.search(r"\d+", dtype):
        return int(width[0])
    raise ValueError(f"{dtype} has no fixed width")


_SIGNED = ("int8", "int16", "int32", "int64")
_PROMOTED_FLOATS = (*FAMILIES["floating"], "complex64", "complex128")


def promote(a: str, b: str) -> str:
    """The dtype of `a + b`, by torch's rule. Raises ValueError where torch has none."""
    pair = {a, b}
    if len(pair) == 1:
        return a
    floats = pair.intersection(_PROMOTED_FLOATS)
    if not pair <= {"bool", *FAMILIES["integer"], *_PROMOTED_FLOATS}:
        raise ValueError(f"{a} and {b} have no common dtype")
    if pair == {"float16", "bfloat16"}:
        return "float32"
    if pair == {"float64", "complex64"}:
        return "complex128"
    if floats and not (pair & {"uint16", "uint32", "uint64"} and pair & {"complex64", "complex128"}):
        return max(floats, key=bits)
    if not pair <= {"bool", "uint8", *_SIGNED}:
        raise ValueError(f"{a} and {b} have no common dtype")
    if pair == {"uint8", "int8"}:
        return "int16"
    return max(pair - {"bool"}, key=bits)
