"""Reads vendors' files, whichever format they have, and merges what they say of one op."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...diagnostics import Diagnostic, OpsheetError, Place, fault
from . import cann_binary, cann_json_read, cann_names, located_json, qnn_xml_read, snpe_udo
from .definition import Definition, Notes, Parameter, Use, Variant, VendorTensor, agreed, malformed, mapping_at, unique
from .to_sheets import NamedDocument, documents

MAX_BYTES = 8 * 2**20
_FORMATS = "Give an SNPE UDO file (JSON), a QNN op package (XML), or CANN's op prototype or `*_binary.json`."
_FIELDS = (
    *("inputs", "outputs", "scalar_params", "tensor_params", "core_types", "input_desc", "output_desc", "attr"),
    *("name", "type", "data_type", "per_core_data_types", "per_core_data_type", "static", "tensor_layout"),
    *("default_value", "param_type", "format", "dsp_arch_types", "quantization_mode", "data_type_list", "format_list"),
)


class Imported(NamedTuple):
    documents: list[NamedDocument]
    ops: list[str]
    notes: list[Diagnostic]  # on what was not kept; an error for each op or file that is left out


def import_files(
    paths: Iterable[str | os.PathLike[str]], domain: str | None = None, core: str | None = None
) -> Imported:
    """A flawed op or file is left out. Raises if no op remains, or if a file can't be opened."""
    notes, ops = Notes(), list[Definition]()
    for path in paths:
        try:
            in_file = read(_bytes(Path(path)), os.fspath(path), notes)
        except OpsheetError as error:
            notes += error.diagnostics
            continue
        for op in in_file:
            with notes.leaving_out_if_faulty(op.op):
                ops.append(_adopt(op, domain, core, notes))
    ops = merge(ops, notes)
    if not ops or any(note.code == "cannot-read" for note in notes):
        raise OpsheetError(*notes)
    return Imported(documents(ops, notes), [op.op for op in ops], notes)


def _bytes(path: Path) -> bytes:
    place = Place(str(path))
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        reason = str(error.strerror)
        raise fault("cannot-read", f"can't read this file: {reason}", place, help=_FORMATS, reason=reason) from error
    if len(data) > MAX_BYTES:
        cause = f"this file is over {MAX_BYTES // 2**20} MB"
        raise fault("not-a-definition", cause, place, help=_FORMATS, limit=MAX_BYTES)
    return data


def read(data: bytes, file: str, notes: Notes) -> list[Definition]:
    """The first visible ASCII sign tells XML from JSON. The encoding is left to their parsers."""
    first = re.search(rb"[!-~]", data)
    if first is None:
        raise fault("not-a-definition", "this file is empty", Place(file), help=_FORMATS)
    try:
        if first[0] == b"<":
            return qnn_xml_read.read(qnn_xml_read.parse(data.lstrip(), file), notes)
        if first[0] in b"[{/":  # A comment gets the JSON parser's own message.
            return _read_json(data, file, notes)
    except OpsheetError:
        raise
    except (RecursionError, ValueError) as error:  # Python limits the digits of an integer.
        raise malformed("this file is nested too deeply, or has too long a number", Place(file)) from error
    raise fault("not-a-definition", "this file is not JSON or XML", Place(file), help=_FORMATS)


def _read_json(data: bytes, file: str, notes: Notes) -> list[Definition]:
    root = located_json.parse(data, file)
    if snpe_udo.recognises(root):
        return snpe_udo.read(root, notes)
    if cann_binary.recognises(root):
        return cann_binary.read(root, notes)
    if cann_json_read.recognises(root):
        return cann_json_read.read(root, notes)
    raise fault("not-a-definition", "this file has no `Operators`, `op` or `op_list`", Place(file), help=_FORMATS)


def _adopt(op: Definition, domain: str | None, core: str | None, notes: Notes) -> Definition:
    """Checks what no format's reader does, and applies the user's --domain and --core."""
    if core and all(variant.core for variant in op.variants):
        notes.add("import-skipped", op, f"the file names its cores, so `--core {core}` is not used", core=core)
    names = [item.name for item in op.parameters]
    for index, name in enumerate(names):
        if name in names[:index]:
            cause = f"{op.op} has two parameters named `{name}`"
            raise malformed(cause, op.place, help="Rename one.", op=op.op, parameter=name)
    _note_doubts(op, notes)
    _check_lists(op, "inputs", op.inputs, notes)
    _check_lists(op, "outputs", op.outputs, notes)
    if domain is None:
        domain = op.domain
    if domain == "ai.onnx":
        domain = ""
    variants = tuple(replace(variant, core=variant.core or core or op.default_core) for variant in op.variants)
    return replace(op, domain=domain, variants=variants)


def _check_lists(op: Definition, side: str, slots: Sequence[VendorTensor], notes: Notes) -> None:
    lists = tuple(slot.name for slot in slots if slot.variadic)
    if len(lists) > 1:
        cause = f"the {side} `{'` and `'.join(lists)}` are lists, and an ONNX node can't say where each ends"
        help = "To use the sheet on a model, give each a `count`, such as `count: groups` if they are equally long."
        notes.add("ambiguous-node", op, cause, help=help, tensors=lists)


def _note_doubts(op: Definition, notes: Notes) -> None:
    """What is only carried under `vendor`, though its author likely meant it to count."""
    items: list[VendorTensor | Parameter] = [*op.slots, *op.parameters]
    owners = [mapping_at(op.vendor, snpe_udo.NAME, "fields"), mapping_at(op.vendor, cann_names.FORMAT)]
    owners += [mapping_at(item.vendor, name) for item in items for name in (snpe_udo.NAME, cann_names.FORMAT)]
    for key in (key for fields in owners for key in fields if key not in _FIELDS):
        for match in difflib.get_close_matches(key.lower()[:100], _FIELDS, n=1, cutoff=0.75):
            notes.add("import-skipped", op, f"the field `{key}` is not known", help=f"Did you mean `{match}`?", key=key)
    for item in op.parameters:
        kept = {key: value for name in item.vendor for key, value in mapping_at(item.vendor, name).items()}
        if not item.required and (given := kept.get("default_value", kept.get("Default"))) is not None:
            cause = f"`{given!s:.60}` is no default for `{item.name}` as {item.type}, and is only kept under `vendor`"
            notes.add("import-skipped", op, cause, parameter=item.name, value=str(given))


def merge(ops: Sequence[Definition], notes: Notes) -> list[Definition]:
    """One definition for each op. A file with no domain joins the op of that name, if others give it just one."""
    versions: dict[tuple[str | None, str], list[Definition]] = {}
    for op in ops:
        if op.domain is None:
            op = replace(op, domain=agreed(each.domain for each in ops if each.op == op.op and each.domain is not None))
        versions.setdefault((op.domain, op.op), []).append(op)
    merged = []
    for joined, *others in versions.values():
        try:
            for other in others:
                joined = _join(joined, other, notes)
            merged.append(joined)
        except OpsheetError as error:
            notes += error.diagnostics
    return merged


def _conflict(first: Definition, second: Definition, cause: str) -> OpsheetError:
    help = "It is not imported. If they are two ops, import each file by itself, with a --domain of its own."
    cause = f"{second.op} {cause} at {first.place}"
    return fault("import-conflict", cause, second.place, help=help, op=second.op, other=str(first.place))


def _counts(op: Definition) -> str:
    return f"{len(op.inputs)} inputs and {len(op.outputs)} outputs"


def _join(first: Definition, second: Definition, notes: Notes) -> Definition:
    """Tensors match by position, since their names are often placeholders."""
    conflict = _conflict(first, second, f"has {_counts(second)} here, but {_counts(first)}")
    first, second = _with_optional_tail(first, second), _with_optional_tail(second, first)
    if len(first.inputs) != len(second.inputs) or len(first.outputs) != len(second.outputs):
        raise conflict
    return replace(
        first,
        inputs=tuple(map(_join_slots, first.inputs, second.inputs)),
        outputs=tuple(map(_join_slots, first.outputs, second.outputs)),
        parameters=_join_parameters(first, second, notes),
        variants=tuple(unique(first.variants + second.variants)),
        doc=first.doc or second.doc,
        vendor={**second.vendor, **first.vendor},
    )


def _with_optional_tail(op: Definition, other: Definition) -> Definition:
    """A later chip often adds optional tensors at the end. The op gets those of `other`, absent in its own variants."""
    inputs, outputs = other.inputs[len(op.inputs) :], other.outputs[len(op.outputs) :]
    if not all(slot.optional for slot in inputs + outputs):
        return op

    def extended(variant: Variant) -> Variant:
        own_inputs, own_outputs = variant.uses[: len(op.inputs)], variant.uses[len(op.inputs) :]
        absent = (Use(()),)
        return replace(variant, uses=own_inputs + absent * len(inputs) + own_outputs + absent * len(outputs))

    variants = tuple(map(extended, op.variants))
    return replace(op, inputs=op.inputs + inputs, outputs=op.outputs + outputs, variants=variants)


def _join_parameters(first: Definition, second: Definition, notes: Notes) -> tuple[Parameter, ...]:
    """Parameters match by name. One stays required only if both files require it."""
    ours = {item.name: item for item in first.parameters}
    theirs = {item.name: item for item in second.parameters}
    joined = []
    for name in ours | theirs:
        item = ours.get(name) or theirs[name]
        other = theirs.get(name, item)
        if other.type != item.type:
            raise _conflict(first, second, f"has `{name}` as {other.type} here, but as {item.type}")
        in_both = name in ours and name in theirs
        if not in_both or item.default != other.default or item.required != other.required:
            cause = f"the files differ on `{name}`, so it is optional in the sheet"
            notes.add("import-merged", second, cause, parameter=name)
        choices = None
        if item.choices and other.choices:
            choices = tuple(unique(item.choices + other.choices))
        joined.append(replace(item, required=in_both and item.required and other.required, choices=choices))
    return tuple(joined)


def _join_slots(a: VendorTensor, b: VendorTensor) -> VendorTensor:
    optional, variadic = a.optional or b.optional, a.variadic or b.variadic
    updates = agreed(slot.updates for slot in (a, b) if slot.updates is not None)
    return VendorTensor(a.name or b.name, optional, variadic, a.doc or b.doc, {**b.vendor, **a.vendor}, updates)
