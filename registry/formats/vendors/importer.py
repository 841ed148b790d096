"""Reads vendors' files, whichever format they have, and merges what they say of one op."""

from __future__ import annotations

import difflib
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...diagnostics import Diagnostic, OpsheetError, Place, fault
from . import cann_json, located_json, qnn_xml_read, snpe_udo
from .definition import Definition, Notes, Parameter, Slot, malformed, mapping_at, unique
from .to_sheets import documents

MAX_BYTES = 8 * 2**20
_FORMATS = "Give an SNPE UDO file (JSON), a QNN op package (XML) or a CANN op prototype (JSON)."
_FIELDS = (
    *("inputs", "outputs", "scalar_params", "tensor_params", "core_types", "input_desc", "output_desc", "attr"),
    *("name", "type", "data_type", "per_core_data_types", "per_core_data_type", "static", "tensor_layout"),
    *("default_value", "param_type", "format", "dsp_arch_types", "quantization_mode"),
)


def import_files(
    paths: Iterable[str | os.PathLike[str]], domain: str | None = None, core: str | None = None
) -> tuple[list[tuple[str, Any]], list[str], list[Diagnostic]]:
    """The named documents, the ops, and notes on what was not kept. Raises with the faults of every file."""
    notes, ops, faults = Notes(), list[Definition](), list[Diagnostic]()
    for path in paths:
        try:
            ops += read(_bytes(Path(path)), os.fspath(path), notes)
        except OpsheetError as error:
            faults += error.diagnostics
    if faults:
        raise OpsheetError(*faults)
    ops = merge([_adopt(op, domain, core, notes) for op in ops], notes)
    return documents(ops, notes), [op.op for op in ops], notes


def _bytes(path: Path) -> bytes:
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise fault("cannot-read", f"can't read this file: {error.strerror}\n{_FORMATS}", Place(str(path))) from error
    if len(data) > MAX_BYTES:
        raise fault("not-a-definition", f"this file is over {MAX_BYTES // 2**20} MB\n{_FORMATS}", Place(str(path)))
    return data


def read(data: bytes, file: str, notes: Notes) -> list[Definition]:
    encoding = json.detect_encoding(data)
    start = data.decode(encoding, errors="replace").lstrip()[:1]
    try:
        if start == "<":
            return qnn_xml_read.read(qnn_xml_read.parse(data.lstrip(), file), notes)
        if start in ("[", "{", "/"):
            root = located_json.parse(data.decode(encoding), file)
            for module in (snpe_udo, cann_json):
                if module.recognises(root):
                    return module.read(root, notes)
    except OpsheetError:
        raise
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise malformed(f"this is not {encoding.upper()} text\nSave the file as UTF-8.", Place(file, line)) from error
    except (RecursionError, ValueError) as error:  # Python limits the digits of an integer.
        raise malformed("this file is nested too deeply, or has too long a number", Place(file)) from error
    what = "has neither `Operators` nor `op`" if start in ("[", "{") else "is not JSON or XML" if start else "is empty"
    raise fault("not-a-definition", f"this file {what}\n{_FORMATS}", Place(file))


def _adopt(op: Definition, domain: str | None, core: str | None, notes: Notes) -> Definition:
    if core and all(variant.core for variant in op.variants):
        notes.add("import-skipped", op, f"the file names its cores, so `--core {core}` is not used")
    names = [item.name for item in op.parameters]
    if repeated := [name for index, name in enumerate(names) if name in names[:index]]:
        raise malformed(f"{op.op} has two parameters named `{repeated[0]}`\nRename one.", op.place)
    _note_doubts(op, notes)
    for side, slots in (("inputs", op.inputs), ("outputs", op.outputs)):
        if len(lists := [f"`{slot.name}`" for slot in slots if slot.variadic]) > 1:
            message = f"the {side} {' and '.join(lists)} are lists, and an ONNX node can't say where each ends"
            notes.add("ambiguous-node", op, f"{message}\nTo use the sheet on a model, keep `variadic` on only one.")
    variants = tuple(replace(variant, core=variant.core or core) for variant in op.variants)
    domain = op.domain if domain is None else domain
    return replace(op, domain="" if domain == "ai.onnx" else domain, variants=variants)


def _note_doubts(op: Definition, notes: Notes) -> None:
    """What is only carried under `vendor`, though its author likely meant it to count."""
    items: list[Slot | Parameter] = [*op.slots, *op.parameters]
    owners = [mapping_at(op.vendor, snpe_udo.NAME, "fields"), mapping_at(op.vendor, cann_json.NAME)]
    owners += [mapping_at(item.vendor, name) for item in items for name in (snpe_udo.NAME, cann_json.NAME)]
    for key in (key for fields in owners for key in fields if key not in _FIELDS):
        for match in difflib.get_close_matches(key.lower()[:100], _FIELDS, n=1, cutoff=0.75):
            notes.add("import-skipped", op, f"the field `{key}` is not known\nDid you mean `{match}`?")
    for item in op.parameters:
        kept = {key: value for fields in item.vendor.values() for key, value in fields.items()}
        if not item.required and (given := kept.get("default_value", kept.get("Default"))) is not None:
            message = f"`{given!s:.60}` is no default for `{item.name}` as {item.type}, and is only kept under `vendor`"
            notes.add("import-skipped", op, message)


def merge(ops: Sequence[Definition], notes: Notes) -> list[Definition]:
    merged: dict[tuple[str | None, str], Definition] = {}
    for op in ops:
        # A file with no domain joins the op of that name, if another file gives it just one.
        domains = unique(other.domain for other in ops if other.op == op.op and other.domain is not None)
        op = replace(op, domain=domains[0]) if op.domain is None and len(domains) == 1 else op
        key = op.domain, op.op
        merged[key] = _join(merged[key], op, notes) if key in merged else op
    return list(merged.values())


def _join(first: Definition, second: Definition, notes: Notes) -> Definition:
    """Tensors match by position, since their names are often placeholders."""

    def conflict(cause: str) -> OpsheetError:
        step = "If they are two ops, import each file by itself, with a --domain of its own."
        return fault("import-conflict", f"{second.op} {cause} at {first.place}\n{step}", second.place)

    def counts(op: Definition) -> str:
        return f"{len(op.inputs)} inputs and {len(op.outputs)} outputs"

    if counts(first) != counts(second):
        raise conflict(f"has {counts(second)} here, but {counts(first)}")
    parameters: dict[str, Parameter] = {}
    theirs = {item.name: item for item in second.parameters}
    for item in (*first.parameters, *second.parameters):
        other = theirs.get(item.name, item)
        if other.type != item.type:
            raise conflict(f"has `{item.name}` as {other.type} here, but as {item.type}")
        shared = item.name in theirs and any(own.name == item.name for own in first.parameters)
        if not shared or (item.default, item.required) != (other.default, other.required):
            notes.add("import-merged", second, f"the files differ on `{item.name}`, so it is optional in the sheet")
        choices = tuple(unique(item.choices + other.choices)) if item.choices and other.choices else None
        required = shared and item.required and other.required
        parameters.setdefault(item.name, replace(item, required=required, choices=choices))
    return replace(
        first,
        inputs=tuple(map(_join_slots, first.inputs, second.inputs)),
        outputs=tuple(map(_join_slots, first.outputs, second.outputs)),
        parameters=tuple(parameters.values()),
        variants=tuple(unique(first.variants + second.variants)),
        doc=first.doc or second.doc,
        vendor={**second.vendor, **first.vendor},
    )


def _join_slots(a: Slot, b: Slot) -> Slot:
    optional, variadic = a.optional or b.optional, a.variadic or b.variadic
    return Slot(a.name or b.name, optional, variadic, a.doc or b.doc, {**b.vendor, **a.vendor})
