"""A sheet's inputs, outputs and attributes over all the versions of its ops, since one function serves them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...onnx_defs import history
from ...sheets.records import Attribute, Port, Sheet
from ...sheets.signature import Signature, Slot, first_opset, signature
from .formula_writer import refusal


@dataclass(frozen=True, slots=True)
class Version:
    op: str
    since: int
    signature: Signature


@dataclass(frozen=True, slots=True)
class PortUse:
    port: Port
    index: int
    is_list: bool
    is_required: bool  # in every version


@dataclass(frozen=True, slots=True)
class PortUsage:
    sheet: Sheet
    versions: tuple[Version, ...]
    inputs: tuple[PortUse, ...]
    outputs: tuple[PortUse, ...]
    attributes: tuple[Attribute, ...]  # Printed code knows each by its place here.


def port_usage(sheet: Sheet) -> PortUsage:
    versions = tuple(_versions(sheet))
    signatures = [version.signature for version in versions]
    attributes = {name: each for found in signatures for name, each in found.attributes.items()}
    inputs = _uses(sheet.inputs, [found.inputs for found in signatures])
    outputs = _uses(sheet.outputs, [found.outputs for found in signatures])
    return PortUsage(sheet, versions, tuple(inputs), tuple(outputs), tuple(attributes.values()))


def _versions(sheet: Sheet) -> Iterator[Version]:
    """A standard op has a signature for each of its versions in onnx."""
    for op in sheet.ops:
        first = first_opset(sheet, op)
        if first >= 2**63:
            raise refusal("a version of more than 64 bits", "Use a smaller `since`.", sheet.place)
        later = {schema.since_version for schema in history(sheet.domain, op) if schema.since_version > first}
        for since in (first, *sorted(later)):
            yield Version(op, since, signature(sheet, op, since))


def _uses(ports: Sequence[Port], versions: Sequence[Sequence[Slot]]) -> Iterator[PortUse]:
    for index, port in enumerate(ports):
        slots = [slots[index] for slots in versions if index < len(slots)]
        is_list = any(slot.variadic for slot in slots)
        if is_list and not all(slot.variadic for slot in slots):
            construct = f"`{port.outside}`, which is a list in only some versions"
            raise refusal(construct, "Write a sheet for each version.", port.place)
        is_required = len(slots) == len(versions) and not any(slot.optional for slot in slots)
        yield PortUse(port, index, is_list, is_required)
