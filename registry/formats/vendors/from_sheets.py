"""Sheets and rows as the definitions that vendors' files can state."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ... import dtypes
from ...cores.core import quantisable
from ...diagnostics import Place, fault
from ...language.pattern import ContainerForm, tensor_forms, walk
from ...onnx_defs import DEFAULT_DOMAIN, history
from ...sheets.records import Attribute, Port, Row, Sheet
from ...sheets.signature import heads, port_dtypes, standard_attributes
from .definition import Definition, Notes, Option, Parameter, Slot, Use, Variant, unique

Rows = Mapping[str | None, Sequence[Row]]  # by the format's name for the core


@dataclass(frozen=True, slots=True)
class _Tensor:
    slot: Slot
    keys: tuple[str, ...]  # that rows may call it by
    use: Use  # before any row narrows it; no options stand for all


def flatten(domain: str, op: str, sheet: Sheet | None, rows: Rows, place: Place, notes: Notes) -> Definition:
    """A standard op takes its tensors and attributes from onnx, and needs no sheet."""
    schemas = history(domain, op)
    if schemas:
        inputs, outputs = _standard_tensors(schemas[0], sheet, [row for listed in rows.values() for row in listed])
        attributes = list(standard_attributes(schemas[0]).values())
    else:
        assert sheet
        inputs, outputs = (
            [_sheet_tensor(sheet, port, f"{side}.{index}") for index, port in enumerate(ports)]
            for side, ports in (("input", sheet.inputs), ("output", sheet.outputs))
        )
        attributes = list(sheet.attributes.values())
    if odd := [item.outside for item in attributes if item.type.startswith("graph") or item.type == "tensors"]:
        raise fault("export-unsupported", f"{op}: vendors' files have no type for its attribute `{odd[0]}`", place)
    definition = Definition(
        op,
        "" if domain == DEFAULT_DOMAIN else domain,
        tuple(tensor.slot for tensor in inputs),
        tuple(tensor.slot for tensor in outputs),
        tuple(map(_parameter, attributes)),
        (),
        place,
        sheet.doc if sheet else "",
        sheet.vendor if sheet else {},
    )
    lost: dict[str, object] = dict(_lost(sheet)) if sheet else {}
    variants = [
        _variant(definition, core, row, inputs + outputs, attributes, lost)
        for core, listed in rows.items()
        for row in listed
    ]
    if not any(variants):
        raise fault("export-unsupported", f"{op}: none of its rows can match\nRun `opsheet validate` on it.", place)
    notes.dropped(definition, lost)
    return replace(definition, variants=tuple(unique(filter(None, variants))))


def _lost(sheet: Sheet) -> dict[str, bool]:
    forms = [form for port in (*sheet.inputs, *sheet.outputs) for form in tensor_forms(port.pattern)]
    return {
        "shapes": any(item.name != "_" for form in forms for item in form.items or ()),
        "conditions": bool(sheet.require),
        "aliases": any(alias != ("*", sheet.ops[0]) for alias in sheet.aliases),
        "the opset version": sheet.since > 1,
        "the body": bool(sheet.body),
        "examples": bool(sheet.examples),
    }


def _parameter(item: Attribute) -> Parameter:
    default = item.default
    if item.type == "dtype" and isinstance(default, str):
        default = dtypes.CODES.get(default)
    return Parameter(item.outside, item.type, item.required, default, item.choices, item.doc, item.vendor or {})


def _sheet_tensor(sheet: Sheet, port: Port, position: str) -> _Tensor:
    if any(isinstance(form, ContainerForm) for form in walk(port.pattern.form)):
        message = f"{sheet.ops[0]}: `{port.outside}` is {port.pattern}, and vendors' files have only tensors"
        raise fault("export-unsupported", message, port.place)
    whole = next((other for other in sheet.inputs if heads(port) == [other.name]), port)  # the output is that input
    ranks = {
        None if form.items is None or any(item.star for item in form.items) else len(form.items)
        for form in tensor_forms(whole.pattern)
    }
    rank = int(port.rank.text) if port.rank and port.rank.text.isdecimal() else ranks.pop() if len(ranks) == 1 else None
    variables = [head for head in heads(whole) if head in sheet.names]
    tie = variables[0] if variables and variables == heads(whole)[:1] == heads(whole) else None
    use = Use(tuple(map(Option, port_dtypes(sheet, whole))), port.layout, rank, port.static, tie)
    slot = Slot(port.outside, port.optional, port.variadic is not None, port.doc, port.vendor)
    return _Tensor(slot, (port.name, port.outside, position, *variables), use)


def _standard_tensors(schema: Any, sheet: Sheet | None, rows: Sequence[Row]) -> list[list[_Tensor]]:
    sides = []
    keys = {key for row in rows for key in row.cells}
    for side in ("input", "output"):
        formals, ports = list(getattr(schema, f"{side}s")), getattr(sheet, f"{side}s", ())
        # Rows may spell out the tensors of a variadic one, by position.
        spelt = max((int(key.split(".")[1]) + 1 for key in keys if re.fullmatch(rf"{side}\.\d\d?", key)), default=0)
        spelt = spelt if spelt >= len(formals) and formals and formals[-1].option.name == "Variadic" else 0
        tensors = []
        for index, formal in enumerate(formals + formals[-1:] * (spelt - len(formals))):
            names = (dtypes.canonical(text) for text in sorted(formal.types))
            variadic = formal.option.name == "Variadic"
            name = f"{formal.name}{index}" if variadic and spelt else formal.name
            slot = Slot(name, formal.option.name == "Optional", variadic and not spelt)
            own = (ports[index].name, *heads(ports[index])) if index < len(ports) else ()
            use = Use(tuple(Option(name) for name in names if name), tie=formal.type_str)
            tensors.append(_Tensor(slot, (formal.name, formal.type_str, f"{side}.{index}", *own), use))
        # Optional tensors at the end that no row names are left out, as the file that the rows came from had them.
        while len(tensors) > 1 and tensors[-1].slot.optional and keys and not keys.intersection(tensors[-1].keys):
            tensors.pop()
        sides.append(tensors)
    return sides


def _variant(
    op: Definition,
    core: str | None,
    row: Row,
    tensors: Sequence[_Tensor],
    attributes: Sequence[Attribute],
    lost: dict[str, object],
) -> Variant | None:
    """None if the row can't match. What it has that a variant can't hold is added to `lost`."""
    texts = [condition.check.text for condition in row.require]
    uses = [_narrowed(tensor, row) for tensor in tensors]
    for index, tensor in enumerate(tensors):
        for text in list(texts):
            if (match := re.fullmatch(r"(\w+)\.rank == (\d+)", text)) and match[1] in tensor.keys:
                uses[index] = replace(uses[index], rank=int(match[2]))
                texts.remove(text)
    fixed = {f"{item.name} == {item.default!r}": item.outside for item in attributes}
    lost["conditions"] = lost.get("conditions") or any(text not in fixed for text in texts)
    lost["opset ranges"] = lost.get("opset ranges") or row.opsets
    tied = []
    for tensor, use in zip(tensors, uses):
        lists = [other.options for other in uses if use.tie and other.tie == use.tie and other.options] or [use.options]
        if not lists[0]:
            message = (
                f"{op.op}: `{tensor.slot.name}` may have any dtype{f' on {core}' if core else ''}, "
                "and the file must list them\nList its dtypes under `types`, or in a row under `cores`."
            )
            raise fault("export-dtype", message, op.place)
        options = tuple(option for option in lists[0] if all(option in others for others in lists))
        # Tied tensors with no dtype in common can still meet as floats, each behind its own quantisation.
        if not options and all(quantisable(option.dtype) for option in use.options):
            tied.append(replace(use, tie=None))
        else:
            tied.append(replace(use, options=options))
    only = tuple(fixed[text] for text in texts if text in fixed)
    return Variant(core, tuple(tied), only) if all(use.options for use in tied) else None


def _narrowed(tensor: _Tensor, row: Row) -> Use:
    cells = [cell for key, cell in row.cells.items() if key in tensor.keys]
    lists = [cell.dtypes for cell in cells if cell.dtypes]
    quantised = any(cell.quant for cell in cells)
    options = tensor.use.options
    if lists:
        names = [name for name in lists[0] if all(name in others for others in lists)] or list(lists[-1])
        asked = tuple(Option(name, quantised and quantisable(name)) for name in names)
        options = tuple(option for option in asked if option.quantised or option in (options or asked)) or asked
    # Each tensor is quantised by itself, so a variable ties only plain dtypes.
    loose = any(option.quantised for option in options) and sum(not option.quantised for option in options) < 2
    return replace(
        tensor.use,
        options=options,
        layout=next((cell.layout for cell in cells if cell.layout), tensor.use.layout),
        static=tensor.use.static or any(cell.static for cell in cells),
        tie=None if loose else tensor.use.tie,
    )
