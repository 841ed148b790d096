"""The signature of an op at one opset: a standard op's comes from `onnx.defs`, any other's from its sheet."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from .. import dtypes
from ..diagnostics import fault
from ..language.pattern import tensor_forms
from ..onnx_defs import history, onnx_schema
from .records import Attribute, Port, Sheet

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
    schema: Any  # onnx's OpSchema, or None


def standard_attributes(schema: Any, defaults: bool = True) -> dict[str, Attribute]:
    from onnx import helper

    found = {}
    for name, declared in schema.attributes.items():
        kind = declared.type.name
        given = defaults and declared.default_value.type
        default = _decoded(helper.get_attribute_value(declared.default_value)) if given else None
        found[name] = Attribute(name, name, _ATTRIBUTE_TYPES.get(kind, kind.lower()), declared.required, default)
    return found


def _decoded(value: Any) -> Any:
    return (
        list(map(_decoded, value)) if isinstance(value, list) else value.decode() if isinstance(value, bytes) else value
    )


def signature(sheet: Sheet, op: str, opset: int) -> Signature:
    own = {attribute.outside: attribute for attribute in sheet.attributes.values()}
    schema = onnx_schema(sheet.domain, op, opset)
    if schema is None:
        inputs, outputs = (
            tuple(Slot(port, port.optional, port.variadic is not None) for port in ports)
            for ports in (sheet.inputs, sheet.outputs)
        )
        return Signature(inputs, outputs, own, None)
    allowed = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}
    inputs, outputs = _slots(sheet.inputs, schema.inputs, allowed), _slots(sheet.outputs, schema.outputs, allowed)
    return Signature(inputs, outputs, standard_attributes(schema) | own, schema)


def _slots(ports: Sequence[Port], parameters: Sequence[Any], allowed: dict[str, list[str]]) -> tuple[Slot, ...]:
    slots = []
    for port, parameter in zip(ports, parameters):
        option, variable = parameter.option.name, parameter.type_str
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
    versions = () if sheet.types or sheet.attributes else history(sheet.domain, op)
    return max(sheet.since, versions[-1].since_version) if versions else sheet.since


def spread(slots: Sequence[Slot], given: Sequence[Any]) -> list[tuple[Slot, Any]]:
    """Each slot with what a node has for it: a list for a variadic one, and None where there is nothing."""
    variadic = [index for index, slot in enumerate(slots) if slot.variadic]
    if not variadic:
        return list(zip(slots, [*given, *[None] * len(slots)]))
    first = variadic[0]
    if len(variadic) > 1:
        raise fault("ambiguous-node", "the sheet has several variadic tensors, and a node can't say where each ends")
    end = max(first, len(given) - (len(slots) - first - 1))
    return list(
        zip(slots, [*[*given, *[None] * first][:first], list(given[first:end]), *given[end:], *[None] * len(slots)])
    )


def heads(port: Port) -> list[str]:
    return list(dict.fromkeys(form.head for form in tensor_forms(port.pattern)))


def declared_dtypes(sheet: Sheet, head: str) -> tuple[str, ...]:
    """What the sheet allows for the head of a pattern; empty where that is anything."""
    if attribute := sheet.attributes.get(head):
        names = (
            dtypes.NAMES.get(c) if isinstance(c, int) else dtypes.canonical(str(c)) for c in attribute.choices or ()
        )
        return tuple(name for name in names if name)
    if head in sheet.names:
        return sheet.types.get(head, ())
    return (name,) if (name := dtypes.canonical(head)) else dtypes.FAMILIES.get(head, ())


def port_dtypes(sheet: Sheet, port: Port) -> tuple[str, ...]:
    lists = [declared_dtypes(sheet, head) for head in heads(port)]
    return tuple(dict.fromkeys(name for names in lists for name in names)) if all(lists) else ()
