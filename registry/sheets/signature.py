"""The signature of an op at one opset: a standard op's comes from `onnx.defs`, any other's from its sheet."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from .. import dtypes
from ..diagnostics import fault
from ..onnx_defs import history, name_of, onnx_schema
from .records import Attribute, Port, Sheet

if TYPE_CHECKING:
    from onnx.defs import OpSchema

_ATTRIBUTE_TYPES = {"SPARSE_TENSOR": "tensor", "TYPE_PROTO": "tensor"}


@dataclass(frozen=True, slots=True)
class Slot:
    """An input or output as a node must have it. `dtypes` is None where the sheet alone limits them."""

    port: Port
    optional: bool
    variadic: bool
    dtypes: tuple[str, ...] | None = None
    variable: str | None = None  # onnx's name for its type


@dataclass(frozen=True, slots=True)
class Signature:
    inputs: tuple[Slot, ...]
    outputs: tuple[Slot, ...]
    attributes: Mapping[str, Attribute]  # by outside name
    schema: OpSchema | None


def standard_attributes(schema: OpSchema, defaults: bool = True) -> dict[str, Attribute]:
    from onnx import helper

    found = {}
    for name, declared in schema.attributes.items():
        kind, default = name_of(declared.type), None
        if defaults and declared.default_value.type:
            default = _decoded(helper.get_attribute_value(declared.default_value))
        kind = _ATTRIBUTE_TYPES.get(kind, kind.lower())
        found[name] = Attribute(name, name, kind, declared.required, default, is_standard=True)
    return found


def _decoded(value: object) -> object:
    if isinstance(value, list):
        return list(map(_decoded, value))
    if isinstance(value, bytes):
        return value.decode()
    return value


def signature(sheet: Sheet, op: str, opset: int) -> Signature:
    own = {attribute.outside: attribute for attribute in sheet.attributes.values()}
    schema = onnx_schema(sheet.domain, op, opset)
    if schema is None:
        return Signature(own_slots(sheet.inputs), own_slots(sheet.outputs), own, None)
    allowed = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}
    inputs, outputs = _slots(sheet.inputs, schema.inputs, allowed), _slots(sheet.outputs, schema.outputs, allowed)
    return Signature(inputs, outputs, standard_attributes(schema) | own, schema)


def own_slots(ports: Sequence[Port]) -> tuple[Slot, ...]:
    return tuple(Slot(port, port.optional, port.variadic is not None) for port in ports)


def _slots(
    ports: Sequence[Port], parameters: Sequence[OpSchema.FormalParameter], allowed: Mapping[str, Sequence[str]]
) -> tuple[Slot, ...]:
    slots = []
    for port, parameter in zip(ports, parameters):
        option, variable = name_of(parameter.option), parameter.type_str
        names = _dtypes_in(tuple(allowed.get(variable, [variable])))
        slots.append(Slot(port, option == "Optional", option == "Variadic", names, variable))
    return tuple(slots)


@lru_cache(maxsize=512)
def _dtypes_in(types: tuple[str, ...]) -> tuple[str, ...]:
    """The innermost dtypes of types such as `seq(tensor(float))`."""
    names = (dtypes.canonical(re.findall(r"\w+", text)[-1]) for text in types)
    return tuple(sorted({name for name in names if name}, key=lambda name: dtypes.CODES.get(name, 0)))


def first_opset(sheet: Sheet, op: str) -> int:
    """A sheet that takes its signature from onnx starts no earlier than onnx's op."""
    if not sheet.types and not sheet.attributes and (versions := history(sheet.domain, op)):
        return max(sheet.since, versions[-1].since_version)
    return sheet.since


def positions(slots: Sequence[Slot], total: int, counts: Sequence[int | None] = ()) -> list[range]:
    """For each slot, the places that it has among a node's `total` inputs or outputs.

    `counts` has, for each slot, the number of tensors in its list, or None. One list without a number takes what
    the other slots leave. With `x`, a list and `bias`, and 4 tensors, the places are [0], [1, 2] and [3].
    """
    widths = [None if slot.variadic else 1 for slot in slots]
    for index, count in enumerate(counts):
        if count is not None:
            widths[index] = count
    if widths.count(None) > 1:
        cause = "the sheet has several variadic tensors, and a node can't say where each ends"
        raise fault("ambiguous-node", cause, help="Give each a `count`, such as `count: groups`.")
    rest = max(0, total - sum(filter(None, widths)))
    found, start = [], 0
    for width in widths:
        stop = start + (rest if width is None else width)
        found.append(range(min(start, total), min(stop, total)))
        start = stop
    return found


def spread(slots: Sequence[Slot], given: Sequence[Any], counts: Sequence[int | None] = ()) -> list[tuple[Slot, Any]]:
    """Each slot with what a node has for it: a list for a variadic one, and None where there is nothing."""
    found: list[tuple[Slot, Any]] = []
    for slot, places in zip(slots, positions(slots, len(given), counts)):
        if slot.variadic:
            found.append((slot, list(given[places.start : places.stop])))
        elif places:
            found.append((slot, given[places.start]))
        else:
            found.append((slot, None))
    return found
