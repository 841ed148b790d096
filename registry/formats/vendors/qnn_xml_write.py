"""Writing QNN's op-package XML. Children stand in the order that its schema asks for."""

from __future__ import annotations

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...diagnostics import fault
from .definition import Definition, Notes, Parameter, Slot, Use, mapping_at, spell, unique
from .qnn_xml_read import DTYPES, NAME, PARAMETER_DTYPES, PREFIX, RANKS, SPECIFIC

_NAMES = {option: PREFIX + name for name, option in DTYPES.items()}
_RANK_NAMES = {rank: name for name, rank in RANKS.items()}


def write(ops: Sequence[Definition], notes: Notes) -> str:
    domains = unique(op.domain or "" for op in ops)
    if len(domains) > 1:
        message = f"a QNN package has one domain, but these ops have {len(domains)}: {', '.join(map(repr, domains))}"
        raise fault("export-unsupported", f"{message}\nExport each domain to a file of its own.", ops[-1].place)
    package = {"PackageName": f"{ops[0].op}Package", "Domain": "", "Version": "1.0"}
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


def _attributes(fields: Mapping[str, Any]) -> dict[str, str]:
    return {key: _text(value) for key, value in fields.items() if re.fullmatch(r"[A-Za-z_][\w.-]*", key, re.ASCII)}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _add(parent: Element, tag: str, value: Any) -> None:
    if value is not None and value != "":
        SubElement(parent, tag).text = _text(value)


def _listed(kept: Mapping[str, Any], key: str) -> list[Any]:
    value = kept.get(key) or []
    return list(value) if isinstance(value, list | tuple) else [value]


def _head(parent: Element, tag: str, name: str, doc: str, kept: Mapping[str, Any]) -> Element:
    element = SubElement(parent, tag)
    _add(element, "Name", name)
    if doc or kept.get("Code"):
        description = SubElement(element, "Description")
        _add(description, "Content", doc)
        _add(description, "Code", kept.get("Code"))
    return element


def _tensor(
    element: Element, kept: Mapping[str, Any], required: bool, names: Sequence[str], rank: Any, layout: Any
) -> None:
    _add(element, "Mandatory", required)
    for constraint in map(mapping_at, _listed(kept, "Constraint")):
        text = _text(constraint.pop("text", ""))
        SubElement(element, "Constraint", _attributes(constraint)).text = text
    for name in names:
        _add(element, "Datatype", name)
    shape = SubElement(element, "Shape")
    for tag, value in (("Rank", rank), ("Layout", layout), ("Text", kept.get("Text"))):
        _add(shape, tag, value)


def _write_op(listing: Element, op: Definition, notes: Notes) -> dict[str, Element]:
    """Adds the op, and gives the supplements that its backends need."""
    if not op.inputs:
        raise fault("export-unsupported", f"{op.op}: a QNN op needs an input, and this one has none", op.place)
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
        ranks = unique(use.rank for items in uses.values() for use in items)
        if len(ranks) > 1 or ranks[0] not in _RANK_NAMES:
            notes.add("export-widened", op, f"the file allows `{slot.name}` any rank")
    for item in op.parameters:
        _write_parameter(element, item)
        for backend, supplement in supplements.items():
            if all(item.name in variant.defaults_only for variant in op.variants if variant.core == backend):
                _add(_head(supplement, "Parameter", item.name, "", {}), "OnlyDefaultSupported", bool(backend))
    _add(element, "UseDefaultTranslation", kept.get("UseDefaultTranslation"))
    for backend, items in rows.items():
        _add(element, "SupportedBackend", backend)
        if _widens(items):
            message = "QNN lists dtypes for each tensor apart, so the file allows mixes that the sheet does not"
            notes.add("export-widened", op, f"{message}{f' on {backend}' if backend else ''}")
    lost = any(item.choices and not mapping_at(item.vendor, NAME).get("Enumeration") for item in op.parameters)
    notes.dropped(op, {"choices": lost})
    return {backend: supplement for backend, supplement in supplements.items() if backend and len(supplement) > 1}


def _write_slot(
    element: Element, op: Definition, slot: Slot, uses: Mapping[str, list[Use]], supplements: Mapping[str, Element]
) -> None:
    kept = mapping_at(slot.vendor, NAME)
    names = {
        backend: unique(spell(option, _NAMES, op, slot, "QNN") for use in items for option in use.options)
        for backend, items in uses.items()
    }
    layouts = {backend: items[0].layout for backend, items in uses.items()}
    every = [use for items in uses.values() for use in items]
    same_names, same_layout = len(set(map(frozenset, names.values()))) == 1, len(set(layouts.values())) == 1
    rank = _RANK_NAMES.get(every[0].rank, "ND") if len({use.rank for use in every}) == 1 else "ND"
    shared = next(iter(names.values())) if same_names else [SPECIFIC]
    _tensor(element, kept, not slot.optional, shared, rank, every[0].layout if same_layout else SPECIFIC)
    if element.tag == "Input":
        _add(element, "Default", kept.get("Default"))
    _add(element, "Repeated", slot.variadic or None)
    _add(element, "IsStaticTensor", any(use.static for use in every) or None)
    for backend in uses if not (same_names and same_layout) else ():
        own = _head(supplements[backend], element.tag, slot.name, "", {})
        for name in () if same_names else names[backend]:
            _add(own, "Datatype", name)
        if not same_layout:
            _add(SubElement(own, "Shape"), "Layout", layouts[backend] or "UNDEFINED")


def _write_parameter(parent: Element, item: Parameter) -> None:
    kept = mapping_at(item.vendor, NAME)
    element = _head(parent, "Parameter", item.name, item.doc, kept)
    names = _listed(kept, "Datatype") or [PARAMETER_DTYPES.get(item.type.removesuffix("s"), "INT_32")]
    rank = kept.get("Rank", "ND") if item.type == "tensor" else "1D" if item.type.endswith("s") else "SCALAR"
    _tensor(element, kept, item.required, [f"{PREFIX}{name}" for name in names], rank, kept.get("Layout"))
    default = kept.get("Default") if item.default is None else item.default
    _add(element, "Default", int(default) if isinstance(default, bool) else default)
    if enum := _listed(kept, "Enumeration"):
        enumeration = SubElement(element, "Enumeration")
        for name in enum:
            _add(enumeration, "Enum", name)


def _widens(rows: list[tuple[Use, ...]]) -> bool:
    """Whether some mix of the dtypes that each tensor takes is in no row."""
    lists = [unique(option for use in uses for option in use.options) for uses in zip(*rows)]
    if math.prod(map(len, lists)) > 4096:
        return True

    def allows(row: tuple[Use, ...], mix: tuple[Any, ...]) -> bool:
        tied: dict[Any, Any] = {}
        return all(
            option in use.options and (use.tie is None or tied.setdefault(use.tie, option) == option)
            for use, option in zip(row, mix)
        )

    return not all(any(allows(row, mix) for row in rows) for mix in itertools.product(*lists))
