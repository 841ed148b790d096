"""The op prototypes that CANN's msopgen reads. Position i of every `type` list is one allowed combination.

An output that has the name of an input is that input, changed in place.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ... import dtypes
from ...diagnostics import fault
from . import located_json
from .definition import (
    Definition,
    Notes,
    Option,
    Parameter,
    Use,
    Variant,
    VendorTensor,
    carried,
    malformed,
    mapping_at,
    spell,
    typed_default,
    unique,
)
from .located_json import JsonObject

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
_MODES = {name: name for name in ("required", "optional", "dynamic")}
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


class _Entry(NamedTuple):
    """What one column has for one tensor."""

    type: str
    format: str


def _items(root: object) -> list[object]:
    if isinstance(root, list):
        return root
    return [root]


def recognises(root: object) -> bool:
    return any(isinstance(item, dict) and "op" in item for item in _items(root))


def read(root: object, notes: Notes) -> list[Definition]:
    items = _items(root)
    ops: dict[str, Definition] = {}
    for item in items:
        if not isinstance(item, JsonObject):
            place = next(other.place for other in items if isinstance(other, JsonObject))
            raise malformed(f"each item of the list must be an op, but one is `{item!s:.40}`", place)
        op = _read_op(item)
        if op.op in ops:
            notes.add("import-repeated", op, "the file defines it twice; the last one counts, as in msopgen")
        ops[op.op] = op
    return list(ops.values())


def _read_op(op: JsonObject) -> Definition:
    inputs = op.objects("input_desc")
    if "case_name" in op or any("shape" in item and "value_range" in item for item in inputs):
        cause = "this is a test case for msopst, not an op prototype: it has `case_name` or sample data"
        raise fault("not-a-definition", cause, op.place, help="Import the JSON file that msopgen made the op from.")
    outputs = op.objects("output_desc", required=True)
    tensors = inputs + outputs
    columns = [_read_uses(tensor) for tensor in tensors]
    for tensor, uses in zip(tensors, columns):
        if len(uses) != len(columns[0]):
            name, first = str(tensor.get("name")), str(tensors[0].get("name"))
            cause = f"`{name}` lists {len(uses)} types, but `{first}` lists {len(columns[0])}"
            help = "Give every tensor one entry for each allowed combination."
            raise malformed(cause, tensor.place, help=help, tensor=name, other=first)
    slots = _with_updates([_read_slot(tensor) for tensor in tensors], columns, len(inputs))
    return Definition(
        op.text("op", required=True),
        None,
        tuple(slots[: len(inputs)]),
        tuple(slots[len(inputs) :]),
        tuple(map(_read_attribute, op.objects("attr"))),
        tuple(Variant(None, uses) for uses in unique(zip(*columns))),
        op.place,
        vendor=carried(NAME, op.others("op", "input_desc", "output_desc", "attr")),
    )


def _with_updates(slots: list[VendorTensor], columns: list[list[Use]], inputs: int) -> list[VendorTensor]:
    """Marks each output that has the name, the dtypes and the layouts of an input."""
    free = {slot.name: index for index, slot in enumerate(slots[:inputs]) if not slot.variadic}
    marked = slots[:inputs]
    for slot, uses in zip(slots[inputs:], columns[inputs:]):
        index = free.pop(slot.name, None)
        if index is not None and not slot.variadic and columns[index] == uses:
            marked.append(replace(slot, updates=index))
        else:
            marked.append(slot)
    return marked


def _read_uses(tensor: JsonObject) -> list[Use]:
    """One for each column. A single type or format stands for all columns."""
    names = [name for word in tensor.words("type") for name in GROUPS.get(word.lower(), word).split()]
    formats = tensor.words("format")
    if not names:
        raise malformed("`type` is missing or empty", tensor.place, help='List the dtypes, as in "type": ["float16"].')
    fused = [re.fullmatch(r"(I|U|F|BF|C|BOOL)(\d*)_(\w+)", name) for name in names]
    if not formats and all(fused):  # MindSpore's dialect: I8_NHWC
        names = [f"{_FUSED[match[1]]}{match[2]}".replace("float64", "double") for match in fused if match]
        formats = [match[3] for match in fused if match]
    formats = formats or ["ND"]
    if len(formats) == 1:
        formats *= len(names)
    elif len(names) == 1:
        names *= len(formats)
    if len(names) != len(formats):
        cause = f"`type` has {len(names)} entries, but `format` has {len(formats)}"
        raise malformed(cause, tensor.place, help="Give as many, or just one.", types=len(names), formats=len(formats))
    return [Use((tensor.choose(name, DTYPES, "a CANN dtype"),), _layout(form)) for name, form in zip(names, formats)]


def _layout(form: str) -> str | None:
    if form.upper() in _NO_LAYOUT:
        return None
    return form


def _read_slot(tensor: JsonObject) -> VendorTensor:
    mode = tensor.choose(tensor.get("param_type", "required"), _MODES, "a `param_type`")
    vendor = carried(NAME, tensor.others("name", "param_type", "type", "format"))
    return VendorTensor(tensor.text("name", required=True), mode == "optional", mode == "dynamic", vendor=vendor)


def _read_attribute(item: JsonObject) -> Parameter:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", item.text("type", required=True)).lower()  # listInt occurs too
    kind = item.choose(name, _ATTRIBUTES, "a CANN attribute type")
    required = item.choose(item.get("param_type", "required"), {"required": True, "optional": False}, "a `param_type`")
    rest = item.others("name", "param_type")
    default = None
    if name in (_ATTRIBUTE_NAMES[kind], "str"):  # A sheet has this very type.
        del rest["type"]
        if not required:
            default = typed_default(item.get("default_value"), kind)
    if default is not None:
        del rest["default_value"]
    return Parameter(item.text("name", required=True), kind, required, default, vendor=carried(NAME, rest))


def write(ops: Sequence[Definition], notes: Notes) -> str:
    return located_json.write([_write_op(op, notes) for op in ops])


def _columns(op: Definition, variant: Variant) -> Iterator[tuple[_Entry, ...]]:
    """Every combination of dtypes that the variant allows. Tied tensors share one choice."""
    ties = [use.tie or index for index, use in enumerate(variant.uses)]
    choices = {tie: use.options for tie, use in zip(ties, variant.uses)}
    if (count := math.prod(map(len, choices.values()))) > MAX_COLUMNS:
        cause = f"{op.op}: its dtypes make {count} combinations, and the file would list each"
        raise fault("export-unsupported", cause, op.place, help="Narrow the rows.", op=op.op, combinations=count)
    for choice in itertools.product(*choices.values()):
        chosen = dict(zip(choices, choice))
        yield tuple(
            _Entry(spell(chosen[tie], _NAMES, op, slot, "CANN"), use.layout or "ND")
            for tie, slot, use in zip(ties, op.slots, variant.uses)
        )


def _write_op(op: Definition, notes: Notes) -> dict[str, object]:
    for name in [op.op, *(slot.name for slot in op.slots), *(item.name for item in op.parameters)]:
        if _identifier(name) != name:
            cause = f"`{name}` is no C++ identifier, so the file has `{_identifier(name)}`"
            notes.add("export-renamed", op, cause, name=name)
    columns = unique(column for variant in op.variants for column in _columns(op, variant))
    tensors = [_write_tensor(_in_place(op, slot, notes), index, columns) for index, slot in enumerate(op.slots)]
    notes.dropped(
        op,
        {
            "the domain": op.domain,
            "docs": op.has_docs,
            "ranks": any(use.rank is not None for use in op.uses),
            "static inputs": any(use.static for use in op.uses),
            "choices": any(item.choices for item in op.parameters),
            "limits on attributes": any(variant.defaults_only for variant in op.variants),
        },
    )
    count = len(op.inputs)
    fields: dict[str, object] = {
        "op": _identifier(op.op),
        "input_desc": tensors[:count],
        "output_desc": tensors[count:],
    }
    if op.parameters:
        fields["attr"] = [_write_attribute(item) for item in op.parameters]
    return _with_carried(fields, op.vendor)


def _in_place(op: Definition, slot: VendorTensor, notes: Notes) -> VendorTensor:
    """An output that updates an input takes its name."""
    if slot.updates is None:
        return slot
    name = op.inputs[slot.updates].name
    if name != slot.name:
        cause = f"`{slot.name}` updates `{name}`, which CANN says by giving it that name"
        notes.add("export-renamed", op, cause, name=slot.name)
    return replace(slot, name=name)


def _write_tensor(slot: VendorTensor, index: int, columns: list[tuple[_Entry, ...]]) -> dict[str, object]:
    mode = "required"
    if slot.variadic:
        mode = "dynamic"
    elif slot.optional:
        mode = "optional"
    fields: dict[str, object] = {
        "name": _identifier(slot.name) or f"tensor{index}",
        "param_type": mode,
        "format": [column[index].format for column in columns],
        "type": [column[index].type for column in columns],
    }
    return _with_carried(fields, slot.vendor)


def _write_attribute(item: Parameter) -> dict[str, object]:
    fields = {
        "name": _identifier(item.name),
        "param_type": "required" if item.required else "optional",
        "type": mapping_at(item.vendor, NAME).get("type", _ATTRIBUTE_NAMES[item.type]),
    }
    if item.default is not None:
        fields["default_value"] = item.default
    return _with_carried(fields, item.vendor)


def _with_carried(fields: dict[str, object], vendor: Mapping[str, object]) -> dict[str, object]:
    return fields | {key: value for key, value in mapping_at(vendor, NAME).items() if key not in fields}


def _identifier(name: str) -> str:
    """msopgen pastes names into C++."""
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
