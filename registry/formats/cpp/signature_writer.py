"""Prints the table of a sheet's inputs, outputs and attributes, which the runtime reads a node by."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...language.pattern import tensor_forms
from ...sheets.attributes import convert
from ...sheets.records import Attribute
from ...sheets.signature import Signature, Slot
from .formula_writer import braces, literal
from .ports import PortUsage, PortUse
from .text import string

_LISTS = ("ints", "floats", "strings", "tensors", "graphs")


def signature_lines(usage: PortUsage) -> Iterator[str]:
    """A version is left out if it is as the one before."""
    last: tuple[str, list[str]] | None = None
    for version in usage.versions:
        lists = _lists(usage, version.signature)
        if (version.op, lists) != last:
            yield f"{{{string(version.op)}, {version.since},"
            yield from (f" {lists[0]},", f" {lists[1]},", f" {lists[2]}}},")
        last = version.op, lists


def _lists(usage: PortUsage, signature: Signature) -> list[str]:
    inputs = (_input(use, signature.inputs, usage.attributes) for use in usage.inputs)
    outputs = (_output(use, signature.outputs) for use in usage.outputs)
    attributes = (_attribute(each, signature.attributes.get(each.outside)) for each in usage.attributes)
    return [braces(inputs), braces(outputs), braces(attributes)]


def _input(use: PortUse, slots: Sequence[Slot], attributes: Sequence[Attribute]) -> str:
    port = use.port
    head = [string(port.outside), string(port.pattern.text)]
    if use.index < len(slots):
        return braces([*head, *_slot(slots[use.index])])
    former = next((index for index, attribute in enumerate(attributes) if attribute.name == port.name), -1)
    has_items = any(form.items for form in tensor_forms(port.pattern)[:1])
    return braces([*head, "Lacking", _arity(has_items), '""', str(former)])


def _output(use: PortUse, slots: Sequence[Slot]) -> str:
    fields = _slot(slots[use.index]) if use.index < len(slots) else ["Lacking"]
    return braces([string(use.port.outside), '""', *fields])


def _slot(slot: Slot) -> list[str]:
    fields = ["Optional" if slot.optional else "Required", _arity(slot.variadic), string(" ".join(slot.dtypes or ()))]
    return _without_defaults(fields, ["Required", "One", '""'])


def _attribute(anywhere: Attribute, here: Attribute | None) -> str:
    attribute = here or anywhere
    is_list = attribute.type in _LISTS
    item_type = attribute.type[:-1] if is_list else attribute.type
    head = [string(attribute.outside), f"{item_type.capitalize()}Type"]
    if here is None:
        return braces([*head, _arity(is_list), "Lacking"])
    defaults = [] if here.default is None else [convert(here.default, here.type)]
    are_lists = is_list and bool(here.choices) and all(isinstance(each, list) for each in here.choices or ())
    choices = [convert(each, here.type if are_lists else item_type) for each in here.choices or ()]
    fields = [
        _arity(is_list),
        "Required" if here.required else "Optional",
        braces(_items(each, here) for each in defaults),
        braces(_items(each, here) for each in choices),
        str(are_lists).lower(),
        str(here.is_standard).lower(),
    ]
    return braces([*head, *_without_defaults(fields, ["One", "Required", "{}", "{}", "false", "false"])])


def _items(value: object, attribute: Attribute) -> str:
    items = value if isinstance(value, list) else [value]
    return braces(literal(item, attribute.place) for item in items)


def _arity(is_several: bool) -> str:
    return "Several" if is_several else "One"


def _without_defaults(fields: list[str], defaults: list[str]) -> list[str]:
    while fields and fields[-1] == defaults[len(fields) - 1]:
        fields.pop()
    return fields
