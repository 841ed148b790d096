"""The op prototypes that CANN's msopgen reads. Position i of every `type` list is one allowed combination."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ... import dtypes
from ...diagnostics import fault
from . import located_json
from .definition import (
    Definition,
    Notes,
    Option,
    Parameter,
    Slot,
    Use,
    Variant,
    carried,
    malformed,
    mapping_at,
    spell,
    typed_default,
    unique,
)
from .located_json import Fields

NAME = "cann-json"
MAX_COLUMNS = 4096
_INTEGERS = dtypes.FAMILIES["integer"]
_SAME = (*_INTEGERS, "bool", "string", "resource", "complex32", "complex64", "complex128", "int2", "uint1")
_NAMES = {
    Option("float32"): "float",
    Option("float16"): "float16",
    Option("bfloat16"): "bfloat16",
    Option("float64"): "double",
    **{Option(name): name for name in _SAME},
    **{Option(name, True): f"q{name}" for name in ("int8", "int16", "int32", "uint8", "uint16")},
}
DTYPES = {name: option for option, name in _NAMES.items()} | {
    name: Option(str(dtypes.canonical(name))) for name in ("fp32", "float32", "half", "fp16", "bf16")
}
_REAL = ["float16", "float", "double", *_INTEGERS]
# In msopgen's order, since each member is a column.
GROUPS = {
    "indexnumbertype": "int32 int64",
    "realnumbertype": " ".join(_REAL),
    "numbertype": " ".join(_REAL) + " qint8 quint8 complex32 complex64 complex128 qint32 int2",
    "quantizedtype": "qint8 quint8 qint16 quint16 qint32",
    "basictype": "float double int32 uint8 int16 int8 complex32 complex64 int64 qint8 quint8 qint32 qint16 quint16 "
    "uint16 complex128 float16 uint32 uint64 int2",
    # Less DT_VARIANT, which has no name of its own in this format.
    "all": "float double int32 uint8 int16 int8 string complex32 complex64 int64 bool qint8 quint8 qint32 bfloat16 "
    "qint16 quint16 uint16 complex128 float16 resource uint32 uint64 int2",
}
_MODES = {"required": (False, False), "optional": (True, False), "dynamic": (False, True)}
_ATTRIBUTES = {
    **{name: name for name in ("int", "float", "bool", "string", "tensor")},
    **{f"list_{name}": f"{name}s" for name in ("int", "float", "string")},
    "type": "dtype",
    # A sheet has no such types. These are the nearest, and `vendor` keeps the real one.
    **{"list_bool": "ints", "list_type": "ints", "list_list_int": "ints", "list_tensor": "tensor", "str": "string"},
}
_ATTRIBUTE_NAMES = {kind: name for name, kind in reversed(_ATTRIBUTES.items())}
_NO_LAYOUT = ("ND", "DEFAULT", "NONE")
_FUSED = {"I": "int", "U": "uint", "F": "float", "BF": "bfloat", "C": "complex", "BOOL": "bool"}


def recognises(root: Any) -> bool:
    return any(isinstance(item, dict) and "op" in item for item in (root if isinstance(root, list) else [root]))


def read(root: Any, notes: Notes) -> list[Definition]:
    items = root if isinstance(root, list) else [root]
    ops: dict[str, Definition] = {}
    for item in items:
        if not isinstance(item, Fields):
            place = next(other.place for other in items if isinstance(other, Fields))
            raise malformed(f"each item of the list must be an op, but one is `{item!s:.40}`", place)
        op = _read_op(item)
        if op.op in ops:
            notes.add("import-repeated", op, "the file defines it twice; the last one counts, as in msopgen")
        ops[op.op] = op
    return list(ops.values())


def _read_op(op: Fields) -> Definition:
    inputs = op.objects("input_desc")
    if "case_name" in op or any("shape" in item and "value_range" in item for item in inputs):
        message = (
            "this is a test case for msopst, not an op prototype: it has `case_name` or sample data\n"
            "Import the JSON file that msopgen made the op from."
        )
        raise fault("not-a-definition", message, op.place)
    outputs = op.objects("output_desc", required=True)
    tensors = inputs + outputs
    columns = [_read_uses(tensor) for tensor in tensors]
    for tensor, uses in zip(tensors, columns):
        if len(uses) != len(columns[0]):
            message = (
                f"`{tensor.get('name')}` lists {len(uses)} types, but `{tensors[0].get('name')}` lists "
                f"{len(columns[0])}\nGive every tensor one entry for each allowed combination."
            )
            raise malformed(message, tensor.place)
    return Definition(
        op.take("op", str),
        None,
        tuple(map(_read_slot, inputs)),
        tuple(map(_read_slot, outputs)),
        tuple(map(_read_attribute, op.objects("attr"))),
        tuple(Variant(None, uses) for uses in unique(zip(*columns))),
        op.place,
        vendor=carried(NAME, op.others("op", "input_desc", "output_desc", "attr")),
    )


def _read_uses(tensor: Fields) -> list[Use]:
    names = [name for word in tensor.words("type") for name in GROUPS.get(word.lower(), word).split()]
    formats = tensor.words("format")
    if not names:
        raise malformed('`type` is missing or empty\nList the dtypes, as in "type": ["float16"].', tensor.place)
    fused = [re.fullmatch(r"(I|U|F|BF|C|BOOL)(\d*)_(\w+)", name) for name in names]
    if not formats and all(fused):  # MindSpore's dialect: I8_NHWC
        names = [f"{_FUSED[match[1]]}{match[2]}".replace("float64", "double") for match in fused if match]
        formats = [match[3] for match in fused if match]
    formats = formats or ["ND"]
    if len(names) != len(formats) and 1 not in (len(names), len(formats)):
        message = f"`type` has {len(names)} entries, but `format` has {len(formats)}\nGive as many, or just one."
        raise malformed(message, tensor.place)
    count = max(len(names), len(formats))
    return [
        Use((tensor.choose(name, DTYPES, "a CANN dtype"),), None if layout.upper() in _NO_LAYOUT else layout)
        for name, layout in zip(names * (count // len(names)), formats * (count // len(formats)))
    ]


def _read_slot(tensor: Fields) -> Slot:
    optional, variadic = tensor.choose(tensor.get("param_type", "required"), _MODES, "a `param_type`")
    rest = tensor.others("name", "param_type", "type", "format")
    return Slot(tensor.take("name", str), optional, variadic, vendor=carried(NAME, rest))


def _read_attribute(item: Fields) -> Parameter:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", item.take("type", str)).lower()  # listInt occurs too
    kind = item.choose(name, _ATTRIBUTES, "a CANN attribute type")
    required = item.choose(item.get("param_type", "required"), {"required": True, "optional": False}, "a `param_type`")
    exact = _ATTRIBUTE_NAMES[kind] == name or name == "str"
    default = typed_default(item.get("default_value"), kind) if exact and not required else None
    rest = item.others("name", "param_type", *["type"] * exact, *["default_value"] * (default is not None))
    return Parameter(item.take("name", str), kind, required, default, vendor=carried(NAME, rest))


def write(ops: Sequence[Definition], notes: Notes) -> str:
    return located_json.write([_write_op(op, notes) for op in ops])


def _columns(op: Definition, variant: Variant) -> Iterator[tuple[tuple[str, str], ...]]:
    ties = [use.tie or index for index, use in enumerate(variant.uses)]
    choices = {tie: use.options for tie, use in zip(ties, variant.uses)}
    if (count := math.prod(map(len, choices.values()))) > MAX_COLUMNS:
        message = f"{op.op}: its dtypes make {count} combinations, and the file would list each\nNarrow the rows."
        raise fault("export-unsupported", message, op.place)
    for choice in itertools.product(*choices.values()):
        chosen = dict(zip(choices, choice))
        yield tuple(
            (spell(chosen[tie], _NAMES, op, slot, "CANN"), use.layout or "ND")
            for tie, slot, use in zip(ties, op.slots, variant.uses)
        )


def _write_op(op: Definition, notes: Notes) -> dict[str, Any]:
    names = [op.op, *(slot.name for slot in op.slots), *(item.name for item in op.parameters)]
    for name in names:
        if _identifier(name) != name:
            notes.add("export-renamed", op, f"`{name}` is no C++ identifier, so the file has `{_identifier(name)}`")
    columns = unique(column for variant in op.variants for column in _columns(op, variant))
    tensors = [
        {
            "name": _identifier(slot.name) or f"tensor{index}",
            "param_type": "dynamic" if slot.variadic else "optional" if slot.optional else "required",
            "format": [column[index][1] for column in columns],
            "type": [column[index][0] for column in columns],
        }
        for index, slot in enumerate(op.slots)
    ]
    tensors = [_with(tensor, slot.vendor) for tensor, slot in zip(tensors, op.slots)]
    uses = [use for variant in op.variants for use in variant.uses]
    notes.dropped(
        op,
        {
            "the domain": op.domain,
            "docs": op.doc or any(item.doc for item in op.slots) or any(item.doc for item in op.parameters),
            "ranks": any(use.rank is not None for use in uses),
            "static inputs": any(use.static for use in uses),
            "choices": any(item.choices for item in op.parameters),
            "limits on attributes": any(variant.defaults_only for variant in op.variants),
        },
    )
    count = len(op.inputs)
    written = {"op": _identifier(op.op), "input_desc": tensors[:count], "output_desc": tensors[count:]}
    return _with(written | ({"attr": list(map(_write_attribute, op.parameters))} if op.parameters else {}), op.vendor)


def _write_attribute(item: Parameter) -> dict[str, Any]:
    fields = {
        "name": _identifier(item.name),
        "param_type": "required" if item.required else "optional",
        "type": mapping_at(item.vendor, NAME).get("type", _ATTRIBUTE_NAMES[item.type]),
    }
    return _with(fields | ({} if item.default is None else {"default_value": item.default}), item.vendor)


def _with(fields: dict[str, Any], vendor: Any) -> dict[str, Any]:
    return fields | {key: value for key, value in mapping_at(vendor, NAME).items() if key not in fields}


def _identifier(name: str) -> str:
    """msopgen pastes names into C++."""
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
