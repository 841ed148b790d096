"""Writing QNN's op-package XML. Children stand in the order that its schema asks for."""

from __future__ import annotations

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...diagnostics import fault
from .definition import (
    Definition,
    Notes,
    Option,
    Parameter,
    Use,
    VendorTensor,
    agreed,
    mapping_at,
    note_foreign_layouts,
    note_one_layout,
    on_core,
    spell,
    unique,
)
from .qnn_xml_read import DTYPES, LAYOUTS, NAME, PARAMETER_DTYPES, PREFIX, RANKS, SPECIFIC

_NAMES = {option: PREFIX + name for name, option in DTYPES.items()}
_RANK_NAMES = {rank: name for name, rank in RANKS.items()}


def write(ops: Sequence[Definition], notes: Notes) -> str:
    domains = unique(op.domain or "" for op in ops)
    if len(domains) > 1:
        cause = f"a QNN package has one domain, but these ops have {len(domains)}: {', '.join(map(repr, domains))}"
        help = "Export each domain to a file of its own."
        raise fault("export-unsupported", cause, ops[-1].place, help=help, domains=tuple(domains))
    package: dict[str, object] = {"PackageName": f"{ops[0].op}Package", "Domain": "", "Version": "1.0"}
    package |= mapping_at(ops[0].vendor, NAME, "package") | {"Domain": domains[0]}
    root = Element("OpDefCollection", _attributes(package))
    listing = SubElement(root, "OpDefList")
    supplements: dict[str, Element] = {}
    for op in ops:
        for backend, supplement in _write_op(listing, op, notes).items():
            if backend not in supplements:
                supplements[backend] = SubElement(root, "SupplementalOpDefList", Backend=backend)
                SubElement(supplements[backend], "SupportedOps")
            _add(supplements[backend][0], "OpName", op.op)
            supplements[backend].append(supplement)
    indent(root, "    ")
    text = f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)  # XML has no way to write these.


def _attributes(fields: Mapping[str, object]) -> dict[str, str]:
    return {key: _text(value) for key, value in fields.items() if re.fullmatch(r"[A-Za-z_][\w.-]*", key, re.ASCII)}


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, default=str)


def _add(parent: Element, tag: str, value: object) -> None:
    if value is not None and value != "":
        SubElement(parent, tag).text = _text(value)


def _listed(kept: Mapping[str, object], key: str) -> list[object]:
    value = kept.get(key) or []
    if isinstance(value, list | tuple):
        return list(value)
    return [value]


def _head(parent: Element, tag: str, name: str, doc: str, kept: Mapping[str, object]) -> Element:
    element = SubElement(parent, tag)
    _add(element, "Name", name)
    if doc or kept.get("Code"):
        description = SubElement(element, "Description")
        _add(description, "Content", doc)
        _add(description, "Code", kept.get("Code"))
    return element


def _tensor(
    element: Element, kept: Mapping[str, object], required: bool, names: Sequence[str], rank: object, layout: object
) -> None:
    _add(element, "Mandatory", required)
    for constraint in map(mapping_at, _listed(kept, "Constraint")):
        text = _text(constraint.pop("text", ""))
        SubElement(element, "Constraint", _attributes(constraint)).text = text
    for name in names:
        _add(element, "Datatype", name)
    shape = SubElement(element, "Shape")
    _add(shape, "Rank", rank)
    _add(shape, "Layout", layout)
    _add(shape, "Text", kept.get("Text"))


def _write_op(listing: Element, op: Definition, notes: Notes) -> dict[str, Element]:
    """Adds the op, and gives the supplements that its backends need."""
    if not op.inputs:
        raise fault(
            "export-unsupported", f"{op.op}: a QNN op needs an input, and this one has none", op.place, op=op.op
        )
    note_foreign_layouts("export-doubtful", op, LAYOUTS, "QNN", notes)
    kept = mapping_at(op.vendor, NAME)
    element = _head(listing, "OpDef", op.op, op.doc, kept)
    for reference in _listed(kept, "Reference"):
        SubElement(element, "Reference", _attributes(mapping_at(reference)))
    rows: dict[str, list[tuple[Use, ...]]] = {}
    for variant in op.variants:
        rows.setdefault(variant.core or "", []).append(variant.uses)
    supplements = {backend: _head(Element(""), "SupplementalOpDef", op.op, "", {}) for backend in rows}
    for index, slot in enumerate(op.slots):
        tag = "Input" if index < len(op.inputs) else "Output"
        uses = {backend: [row[index] for row in items] for backend, items in rows.items()}
        _write_slot(
            _head(element, tag, slot.name, slot.doc, mapping_at(slot.vendor, NAME)), op, slot, uses, supplements
        )
        for listed in uses.values():
            note_one_layout(op, slot, (use.layout for use in listed), notes)
        ranks = unique(use.rank for items in uses.values() for use in items)
        if len(ranks) > 1 or ranks[0] not in _RANK_NAMES:
            notes.add("export-widened", op, f"the file allows `{slot.name}` any rank", tensor=slot.name)
    for item in op.parameters:
        _write_parameter(element, item)
        for backend, supplement in supplements.items():
            if all(item.name in variant.defaults_only for variant in op.variants if variant.core == backend):
                _add(_head(supplement, "Parameter", item.name, "", {}), "OnlyDefaultSupported", bool(backend))
    _add(element, "UseDefaultTranslation", kept.get("UseDefaultTranslation"))
    for backend, items in rows.items():
        _add(element, "SupportedBackend", backend)
        if _widens(items):
            cause = "QNN lists dtypes for each tensor apart, so the file allows mixes that the sheet does not"
            notes.add("export-widened", op, cause + on_core(backend), backend=backend)
    lost = any(item.choices and not mapping_at(item.vendor, NAME).get("Enumeration") for item in op.parameters)
    notes.dropped(op, {"choices": lost, "`updates`": op.updates_inputs})
    return {backend: supplement for backend, supplement in supplements.items() if backend and len(supplement) > 1}


def _write_slot(
    element: Element,
    op: Definition,
    slot: VendorTensor,
    uses: Mapping[str, list[Use]],
    supplements: Mapping[str, Element],
) -> None:
    """What all backends agree on stands in the element, and the rest in their supplements."""
    kept = mapping_at(slot.vendor, NAME)
    names = {
        backend: unique(spell(option, _NAMES, op, slot, "QNN") for use in items for option in use.options)
        for backend, items in uses.items()
    }
    layouts = {backend: items[0].layout for backend, items in uses.items()}
    every = [use for items in uses.values() for use in items]
    names_differ = len(set(map(frozenset, names.values()))) > 1
    layouts_differ = len(set(layouts.values())) > 1
    shared_names, shared_layout = next(iter(names.values())), every[0].layout
    if names_differ:
        shared_names = [SPECIFIC]
    if layouts_differ:
        shared_layout = SPECIFIC
    rank = _RANK_NAMES.get(agreed(use.rank for use in every), "ND")
    _tensor(element, kept, not slot.optional, shared_names, rank, shared_layout)
    if element.tag == "Input":
        _add(element, "Default", kept.get("Default"))
    _add(element, "Repeated", slot.variadic or None)
    _add(element, "IsStaticTensor", any(use.static for use in every) or None)
    if not names_differ and not layouts_differ:
        return
    for backend in uses:
        own = _head(supplements[backend], element.tag, slot.name, "", {})
        if names_differ:
            for name in names[backend]:
                _add(own, "Datatype", name)
        if layouts_differ:
            _add(SubElement(own, "Shape"), "Layout", layouts[backend] or "UNDEFINED")


def _write_parameter(parent: Element, item: Parameter) -> None:
    kept = mapping_at(item.vendor, NAME)
    element = _head(parent, "Parameter", item.name, item.doc, kept)
    names = _listed(kept, "Datatype") or [PARAMETER_DTYPES.get(item.type.removesuffix("s"), "INT_32")]
    rank: object = "SCALAR"
    if item.type == "tensor":
        rank = kept.get("Rank", "ND")
    elif item.type.endswith("s"):
        rank = "1D"
    _tensor(element, kept, item.required, [f"{PREFIX}{name}" for name in names], rank, kept.get("Layout"))
    default = item.default_in_onnx
    if default is None:
        default = kept.get("Default")
    if isinstance(default, bool):
        default = int(default)
    _add(element, "Default", default)
    if enum := _listed(kept, "Enumeration"):
        enumeration = SubElement(element, "Enumeration")
        for name in enum:
            _add(enumeration, "Enum", name)


def _widens(rows: list[tuple[Use, ...]]) -> bool:
    """Whether some mix of the dtypes that each tensor takes is in no row."""
    lists = [unique(option for use in uses for option in use.options) for uses in zip(*rows)]
    if math.prod(map(len, lists)) > 4096:
        return True

    def allows(row: tuple[Use, ...], mix: tuple[Option, ...]) -> bool:
        tied: dict[str, Option] = {}
        return all(
            option in use.options and (use.tie is None or tied.setdefault(use.tie, option) == option)
            for use, option in zip(row, mix)
        )

    return not all(any(allows(row, mix) for row in rows) for mix in itertools.product(*lists))
