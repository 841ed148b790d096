"""What CANN calls dtypes, layouts and the types of attributes."""

from __future__ import annotations

import re

from ... import dtypes
from .definition import Option

FORMAT = "cann-json"
PLAIN_LAYOUT = "ND"

_SAME = (*dtypes.FAMILIES["integer"], "bool", "string", "resource", "complex32", "complex64", "complex128", "int2")
# CANN has these, but msopgen 26.1 does not read them.
NEWER_DTYPES = {
    Option("int4"): "int4",
    Option("uint2"): "uint2",
    Option("hifloat8"): "hifloat8",
    Option("float8e5m2"): "float8_e5m2",
    Option("float8e4m3fn"): "float8_e4m3fn",
    Option("float8e8m0"): "float8_e8m0",
    Option("float6e3m2"): "float6_e3m2",
    Option("float6e2m3"): "float6_e2m3",
    Option("float4e2m1"): "float4_e2m1",
    Option("float4e1m2"): "float4_e1m2",
}
DTYPE_NAMES = {
    Option("float32"): "float",
    Option("float16"): "float16",
    Option("bfloat16"): "bfloat16",
    Option("float64"): "double",
    **{Option(name): name for name in (*_SAME, "uint1")},
    **{Option(name, True): f"q{name}" for name in ("int8", "int16", "int32", "uint8", "uint16")},
    **NEWER_DTYPES,
}
DTYPES = {name: option for option, name in DTYPE_NAMES.items()} | {
    name: Option(str(dtypes.canonical(name))) for name in ("fp32", "float32", "half", "fp16", "bf16")
}
# The numbers of `ge::DataType`, which an attribute gives a dtype by. They are not ONNX's.
CODES = {
    **{"float32": 0, "float16": 1, "int8": 2, "int32": 3, "uint8": 4, "int16": 6, "uint16": 7, "uint32": 8, "int64": 9},
    **{"uint64": 10, "float64": 11, "bool": 12, "string": 13, "complex64": 16, "complex128": 17, "resource": 23},
    **{"bfloat16": 27, "int4": 29, "uint1": 30, "int2": 31, "uint2": 32, "complex32": 33, "hifloat8": 34},
    **{"float8e5m2": 35, "float8e4m3fn": 36, "float8e8m0": 37, "float6e3m2": 38, "float6e2m3": 39},
    **{"float4e2m1": 40, "float4e1m2": 41},
}

LAYOUTS = """
    ND NCHW NHWC HWCN CHWN NCDHW NDHWC DHWCN DHWNC NC CN MD NULL NC1HWC0 NC1HWC0_C04 NDC1HWC0 NHWC1C0 NC1C0HWPAD
    NC1KHKWHWC0 C1HWNC0 C1HWNCoC0 FSR_NCHW BN_WEIGHT FILTER_HWCK FRACTAL_NZ FRACTAL_ZZ FRACTAL_Z FRACTAL_Z_C04
    FRACTAL_Z_G FRACTAL_Z_3D FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_ZN_RNN FRACTAL_DECONV
    FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS FRACTAL_DECONV_SP_STRIDE8_TRANS HASHTABLE_LOOKUP_LOOKUPS
    HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE HASHTABLE_LOOKUP_OUTPUT HASHTABLE_LOOKUP_HITS
""".split()  # noqa: SIM905

# For each attribute type of sheets, what an export writes. Ascend C takes a dtype only as an int.
ATTRIBUTE_NAMES = {
    **{name: name for name in ("int", "float", "bool", "string", "tensor")},
    **{f"{name}s": f"list_{name}" for name in ("int", "float", "string")},
    "dtype": "int",
}
_OTHER_SPELLINGS = {
    **dict.fromkeys(("int32", "int64", "uint32"), "int"),
    **{"float32": "float", "str": "string", "list_str": "list_string"},
}
# A sheet has no such types, so these are the nearest.
NEAREST_TYPES = {"list_bool": "ints", "list_type": "ints", "list_list_int": "ints", "list_tensor": "tensor"}
ATTRIBUTE_TYPES = (
    {name: kind for kind, name in ATTRIBUTE_NAMES.items()} | NEAREST_TYPES | {"int": "int", "type": "dtype"}
)


def attribute_type_name(word: str) -> str:
    """msopgen's spelling of an attribute's type: `list_int` for `listInt`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word.strip()).lower()
    return _OTHER_SPELLINGS.get(name, name)


def layout(form: str) -> str | None:
    """A tensor's `format` as a sheet has it."""
    if form.upper() in (PLAIN_LAYOUT, "DEFAULT", "NONE"):
        return None
    return form
