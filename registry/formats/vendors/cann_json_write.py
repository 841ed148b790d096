"""Writing the op prototypes of CANN's msopgen, which pastes their names and defaults into C++ as they stand."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...diagnostics import fault
from ..cpp.text import RESERVED
from . import located_json
from .cann_names import ATTRIBUTE_NAMES, CODES, DTYPE_NAMES, FORMAT, LAYOUTS, NEWER_DTYPES, PLAIN_LAYOUT
from .definition import (
    MAX_COLUMNS,
    Definition,
    Notes,
    Parameter,
    Variant,
    VendorTensor,
    mapping_at,
    note_foreign_layouts,
    spell,
    unique,
)

_LONGEST_DEFAULT = 1024  # that msopgen takes
_NOT_IN_ASCEND_C = ("tensor", "type", "list_string", "list_tensor", "list_type")  # types of attributes


class _Entry(NamedTuple):
    """What one column has for one tensor."""

    type: str
    format: str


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
            _Entry(spell(chosen[tie], DTYPE_NAMES, op, slot, "CANN"), use.layout or PLAIN_LAYOUT)
            for tie, slot, use in zip(ties, op.slots, variant.uses)
        )


def _write_op(op: Definition, notes: Notes) -> dict[str, object]:
    written = [(name, _identifier(name)) for name in (op.op, *(item.name for item in op.parameters))]
    written += [(slot.name, _argument(slot.name)) for slot in op.slots]
    for name, in_file in written:
        if in_file != name:
            cause = f"`{name}` can't be a name in msopgen's C++, so the file has `{in_file}`"
            notes.add("export-renamed", op, cause, name=name)
    columns = unique(column for variant in op.variants for column in _columns(op, variant))
    note_foreign_layouts("export-doubtful", op, LAYOUTS, "CANN", notes)
    if newer := unique(NEWER_DTYPES[option] for use in op.uses for option in use.options if option in NEWER_DTYPES):
        cause = f"CANN has {', '.join(newer)}, but msopgen 26.1 does not read such dtypes"
        help = "If yours refuses the file, generate the project with other dtypes, and put these into its `OpDef`."
        notes.add("export-doubtful", op, cause, help=help, dtypes=tuple(newer))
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
        fields["attr"] = [_write_attribute(op, item, notes) for item in op.parameters]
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
        "name": _argument(slot.name) or f"tensor{index}",
        "param_type": mode,
        "format": [column[index].format for column in columns],
        "type": [column[index].type for column in columns],
    }
    return _with_carried(fields, slot.vendor)


def _write_attribute(op: Definition, item: Parameter, notes: Notes) -> dict[str, object]:
    kept = mapping_at(item.vendor, FORMAT)
    type_name = kept.get("type", ATTRIBUTE_NAMES[item.type])
    if type_name in _NOT_IN_ASCEND_C:
        cause = f"Ascend C has no attribute of type `{type_name}`, so msopgen's line for `{item.name}` won't compile"
        notes.add("export-doubtful", op, cause, help="Pass it as an input.", parameter=item.name)
    elif item.type == "dtype":
        cause = f"`{item.name}` is an int in the file, and holds CANN's code of a dtype, which is not ONNX's"
        notes.add("export-changed", op, cause, help="Convert it in the op's ONNX plugin.", parameter=item.name)
    fields = {"name": _identifier(item.name), "param_type": "required", "type": type_name}
    if not item.required:
        fields |= {"param_type": "optional", "default_value": _default(op, item, notes)}
    return _with_carried(fields, item.vendor)


def _default(op: Definition, item: Parameter, notes: Notes) -> object:
    """Empty text stands for none: msopgen makes `Int()` of that, and `Int(None)` of a missing default."""
    default = item.default
    if default is None:
        if item.type == "string":
            cause = f"`{item.name}` has no default, and msopgen gives it the empty string"
            notes.add("export-changed", op, cause, parameter=item.name)
        return _in_cpp(mapping_at(item.vendor, FORMAT).get("default_value", ""))
    written: object = None
    if item.type == "dtype":
        written = CODES.get(str(default))
    elif item.type == "string":
        # msopgen adds the quotes and strips the ends. It refuses these signs, but not their escapes.
        written = re.sub(r"""[\x00-\x1f;'"()`\\]|^ | $""", lambda match: f"\\{ord(match[0]):03o}", str(default))
    elif item.type not in ("strings", "tensor"):
        written = _in_cpp(default)
    if written is None or len(str(written)) > _LONGEST_DEFAULT:
        notes.dropped(op, {f"the default of `{item.name}`": True})
        return ""
    return written


def _in_cpp(value: object) -> object:
    """A value that msopgen prints as C++. That holds for plain numbers and bools as they are."""
    if isinstance(value, list | tuple):
        items = (str(item).lower() if isinstance(item, bool) else str(_in_cpp(item)) for item in value)
        return f"{{{', '.join(items)}}}"
    if isinstance(value, float) and math.isnan(value):
        return "0.0f / 0.0f"
    if isinstance(value, float) and math.isinf(value):
        return f"{math.copysign(1, value)}f / 0.0f"
    return value


def _with_carried(fields: dict[str, object], vendor: Mapping[str, object]) -> dict[str, object]:
    return fields | {key: value for key, value in mapping_at(vendor, FORMAT).items() if key not in fields}


def _argument(name: str) -> str:
    """A tensor becomes an argument of the kernel, beside two of msopgen's own."""
    word = _identifier(name)
    if word in RESERVED or word in ("workspace", "tiling"):
        return f"{word}_"
    return word


def _identifier(name: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
