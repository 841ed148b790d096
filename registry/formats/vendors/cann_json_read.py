"""Reading the op prototypes of CANN's msopgen. cann_json_write.py writes them.

Position i of every `type` and `format` list of an op is one allowed combination, a column. A `data_type_list` or a
`format_list` stands outside the columns: each of its items goes with each column.

What msopgen passes over with a warning is passed over with one here, so the sheet has the op that msopgen makes.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ... import dtypes
from ...diagnostics import Place, a_warning, fault, suggestion
from . import cann_names
from .cann_names import ATTRIBUTE_NAMES, ATTRIBUTE_TYPES, CODES, DTYPES, FORMAT, NEAREST_TYPES, PLAIN_LAYOUT
from .definition import (
    MAX_COLUMNS,
    Definition,
    Notes,
    Option,
    Parameter,
    Use,
    Variant,
    VendorTensor,
    carried,
    malformed,
    note_foreign_layouts,
    typed_default,
    unique,
)
from .located_json import JsonObject

_REAL = ["float16", "float", "double", *dtypes.FAMILIES["integer"]]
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
_FUSED = {"I": "int", "U": "uint", "F": "float", "BF": "bfloat", "C": "complex", "BOOL": "bool"}
_TENSOR_KEYS = ("name", "param_type", "type", "format", "data_type_list", "format_list")


class _Cell(NamedTuple):
    """What one column allows for one tensor."""

    options: tuple[Option, ...]
    layouts: tuple[str | None, ...]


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
        if item.get("op") is None:
            _pass_over("this item has no `op`", item.place, notes)
            continue
        with notes.leaving_out_if_faulty(item["op"]):
            op = _read_op(item, notes)
            note_foreign_layouts("import-doubtful", op, cann_names.LAYOUTS, "CANN", notes)
            if op.op in ops:
                notes.add("import-repeated", op, "the file defines it twice; the last one counts, as in msopgen")
            ops[op.op] = op
    return list(ops.values())


def _pass_over(cause: str, place: Place, notes: Notes, help: str = "") -> None:
    notes.append(a_warning("import-skipped", f"{cause}, so it is left out, as in msopgen", place, help=help))


def _read_op(op: JsonObject, notes: Notes) -> Definition:
    if "case_name" in op or any("shape" in item and "value_range" in item for item in op.objects("input_desc")):
        cause = "this is a test case for msopst, not an op prototype: it has `case_name` or sample data"
        raise fault("not-a-definition", cause, op.place, help="Import the JSON file that msopgen made the op from.")
    inputs, outputs = _tensors(op, "input_desc", notes), _tensors(op, "output_desc", notes)
    if not outputs:
        raise malformed("the op has no output, and a sheet needs one", op.place, help="List them in `output_desc`.")
    variants = tuple(Variant(None, uses) for uses in unique(_combinations(inputs + outputs)))
    input_slots = tuple(_read_slot(tensor, notes) for tensor in inputs)
    output_slots = [_read_slot(tensor, notes) for tensor in outputs]
    attributes = [_read_attribute(item, notes) for item in op.objects("attr")]
    return Definition(
        op.text("op", required=True),
        None,
        input_slots,
        with_updates(input_slots, output_slots, variants),
        tuple(filter(None, attributes)),
        variants,
        op.place,
        vendor=carried(FORMAT, op.others("op", "input_desc", "output_desc", "attr")),
    )


def _tensors(op: JsonObject, key: str, notes: Notes) -> list[JsonObject]:
    by_name: dict[str, JsonObject] = {}
    for tensor in op.objects(key):
        name = tensor.text("name")
        if not name:
            _pass_over("this tensor has no `name`", tensor.place, notes)
        elif tensor.get("type") is None and tensor.get("data_type_list") is None:
            _pass_over(f"the tensor `{name}` has no `type`", tensor.place, notes, 'Add one, as in "type": ["float16"].')
        else:
            if name in by_name:
                _pass_over(f"a later tensor is also named `{name}`", by_name[name].place, notes, "Rename one.")
            by_name[name] = tensor
    return list(by_name.values())


def with_updates(
    inputs: Sequence[VendorTensor], outputs: Sequence[VendorTensor], variants: Sequence[Variant]
) -> tuple[VendorTensor, ...]:
    """The outputs. One that has the name, the dtypes and the layouts of an input is that input, changed in place."""
    free = {slot.name: index for index, slot in enumerate(inputs) if not slot.variadic}
    marked = []
    for position, slot in enumerate(outputs, start=len(inputs)):
        index = free.pop(slot.name, None)
        if index is not None and not slot.variadic and all(row.uses[index] == row.uses[position] for row in variants):
            marked.append(replace(slot, updates=index))
        else:
            marked.append(slot)
    return tuple(marked)


def _combinations(tensors: Sequence[JsonObject]) -> Iterator[tuple[Use, ...]]:
    """The uses of each column, once for each choice of layouts."""
    lists = [_read_cells(tensor) for tensor in tensors]
    # A tensor that has only one cell, and a free list in it, fits any number of columns.
    bound = [(tensor, cells) for tensor, cells in zip(tensors, lists) if len(cells) > 1 or not _has_free_list(tensor)]
    for tensor, cells in bound[1:]:
        first, first_cells = bound[0]
        if len(cells) != len(first_cells):
            name, other = tensor.text("name"), first.text("name")
            cause = f"`{name}` lists {len(cells)} types, but `{other}` lists {len(first_cells)}"
            help = "Give every tensor one entry for each allowed combination."
            raise malformed(cause, tensor.place, help=help, tensor=name, other=other)
    count = max(map(len, lists))
    if count * math.prod(len(cells[0].layouts) for cells in lists) > MAX_COLUMNS:
        raise fault("too-large", f"the op's formats make over {MAX_COLUMNS} combinations", tensors[0].place)
    for column in zip(*(cells * (count // len(cells)) for cells in lists)):
        yield from itertools.product(*([Use(cell.options, layout) for layout in cell.layouts] for cell in column))


def _has_free_list(tensor: JsonObject) -> bool:
    return bool(tensor.get("data_type_list") or (tensor.get("format_list") and not tensor.get("format")))


def _read_cells(tensor: JsonObject) -> list[_Cell]:
    """One for each column. A single type or format stands for all columns."""
    for key, free_key in (("type", "data_type_list"), ("format", "format_list")):
        if tensor.get(key) and tensor.get(free_key):
            raise malformed(f"this tensor has both `{key}` and `{free_key}`", tensor.place, help="Keep one of them.")
    words, formats = tensor.words("type"), tensor.words("format")
    fused = [re.fullmatch(r"(I|U|F|BF|C|BOOL)(\d*)_(\w+)", word) for word in words]
    if not formats and all(fused):  # MindSpore's dialect: I8_NHWC
        words = [f"{_FUSED[match[1]]}{match[2]}".replace("float64", "double") for match in fused if match]
        formats = [match[3] for match in fused if match]
    if len(formats) == len(words):  # A group is a column for each member, and each has the group's format.
        formats = [form for word, form in zip(words, formats) for _ in _options(tensor, [word])]

    types: list[tuple[Option, ...]] = [(option,) for option in _options(tensor, words)]
    if free_types := _options(tensor, tensor.words("data_type_list")):
        types = [tuple(unique(free_types))]
    if not types:
        raise malformed("`type` is empty", tensor.place, help='List the dtypes, as in "type": ["float16"].')
    layouts: list[tuple[str | None, ...]] = [(cann_names.layout(form),) for form in formats or [PLAIN_LAYOUT]]
    if free_formats := tensor.words("format_list"):
        layouts = [tuple(unique(map(cann_names.layout, free_formats)))]

    if len(layouts) == 1:
        layouts *= len(types)
    elif len(types) == 1:
        types *= len(layouts)
    if len(types) != len(layouts):
        cause = f"`type` has {len(types)} entries, but `format` has {len(layouts)}"
        raise malformed(cause, tensor.place, help="Give as many, or just one.", types=len(types), formats=len(layouts))
    return list(map(_Cell, types, layouts))


def _options(tensor: JsonObject, words: Sequence[str]) -> list[Option]:
    names = [name for word in words for name in GROUPS.get(word.lower(), word).split()]
    return [tensor.choose(name, DTYPES, "a CANN dtype") for name in names]


def _param_type(item: JsonObject, known: Sequence[str], notes: Notes) -> str:
    word = str(item.get("param_type") or "required").strip().lower()
    if word in known:
        return word
    cause = f"`{word:.60}` is not a `param_type`, so `{item.text('name')}` is required, as in msopgen"
    notes.append(a_warning("import-skipped", cause, item.place, help=suggestion(word, known), value=word))
    return "required"


def _read_slot(tensor: JsonObject, notes: Notes) -> VendorTensor:
    mode = _param_type(tensor, ("required", "optional", "dynamic"), notes)
    vendor = carried(FORMAT, tensor.others(*_TENSOR_KEYS))
    return VendorTensor(tensor.text("name"), mode == "optional", mode == "dynamic", vendor=vendor)


def _read_attribute(item: JsonObject, notes: Notes) -> Parameter | None:
    name, written = item.text("name"), item.get("type")
    if not name:
        _pass_over("this attribute has no `name`", item.place, notes)
        return None
    type_name = cann_names.attribute_type_name(str(written))
    if type_name not in ATTRIBUTE_TYPES:
        cause = f"the `type` of the attribute `{name}` is `{written!s:.60}`, and not one of CANN's"
        _pass_over(cause, item.place, notes, f"Choose from: {', '.join(ATTRIBUTE_TYPES)}.")
        return None
    kind = ATTRIBUTE_TYPES[type_name]
    required = _param_type(item, ("required", "optional"), notes) == "required"
    rest = item.others("name", "param_type", "type")
    if type_name != ATTRIBUTE_NAMES[kind]:
        rest["type"] = type_name
    default = None
    if not required and type_name not in NEAREST_TYPES:
        default = _read_default(item.get("default_value"), kind)
    if default is not None:
        del rest["default_value"]
    return Parameter(name, kind, required, default, vendor=carried(FORMAT, rest))


def _read_default(value: object, kind: str) -> object:
    """What the value means once msopgen has pasted it into C++. Empty text gives a call with no default."""
    if kind == "string" and isinstance(value, str):
        return re.sub(r"\\([01][0-7]{2})", lambda match: chr(int(match[1], 8)), value.strip())
    if value == "":
        return None
    if kind == "dtype":
        by_code = {str(code): name for name, code in CODES.items()}
        return by_code.get(str(value).strip()) or dtypes.canonical(str(value).removeprefix("ge::"))
    return typed_default(value, kind)
