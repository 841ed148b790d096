"""Sheets and rows as the definitions that vendors' files can state."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from onnx.defs import OpSchema

from ... import dtypes
from ...cores.core import quantisable
from ...diagnostics import Place, fault
from ...language.pattern import ContainerForm, tensor_forms, walk
from ...onnx_defs import DEFAULT_DOMAIN, history
from ...sheets.possible_dtypes import MOST_CASES, DtypeCase, dtype_cases, heads, is_computed, port_dtypes
from ...sheets.records import Attribute, Port, Row, Sheet
from ...sheets.signature import standard_attributes
from .definition import Definition, Notes, Option, Parameter, Use, Variant, VendorTensor, agreed, on_core, unique

Rows = Mapping[str | None, Sequence[Row]]  # by the format's name for the core

_FLOATS = dtypes.FAMILIES["floating"]


@dataclass(frozen=True, slots=True)
class _KeyedTensor:
    """A tensor, with what it takes to apply a row to it."""

    slot: VendorTensor
    keys: tuple[str, ...]  # that rows may call it by
    use: Use  # before any row narrows it; no options stand for all
    port: Port | None = None  # whose pattern gives its dtype; None in a standard op
    is_computed: bool = False  # Its dtype follows from those of other tensors, or from attributes.


def flatten(domain: str, op: str, sheet: Sheet | None, rows: Rows, place: Place, notes: Notes) -> Definition:
    """A standard op takes its tensors and attributes from onnx, and needs no sheet."""
    if schemas := history(domain, op):
        keys = {key for listed in rows.values() for row in listed for key in row.cells}
        inputs = _standard_tensors(schemas[0], "input", sheet, keys)
        outputs = _standard_tensors(schemas[0], "output", sheet, keys)
        attributes = list(standard_attributes(schemas[0]).values())
    else:
        assert sheet
        inputs = [_sheet_tensor(sheet, port, f"input.{index}") for index, port in enumerate(sheet.inputs)]
        outputs = [_sheet_tensor(sheet, port, f"output.{index}") for index, port in enumerate(sheet.outputs)]
        attributes = list(sheet.attributes.values())
    for item in attributes:
        if item.type.startswith("graph") or item.type == "tensors":
            cause = f"{op}: vendors' files have no type for its attribute `{item.outside}`"
            raise fault("export-unsupported", cause, place, op=op, attribute=item.outside)
    if domain == DEFAULT_DOMAIN:
        domain = ""
    definition = Definition(
        op,
        domain,
        tuple(tensor.slot for tensor in inputs),
        tuple(tensor.slot for tensor in outputs),
        tuple(map(_parameter, attributes)),
        (),
        place,
    )
    lost: dict[str, object] = {}
    if sheet:
        definition = replace(definition, doc=sheet.doc, vendor=sheet.vendor)
        lost |= _lost(sheet)
    tensors, variants = inputs + outputs, list[Variant]()
    for core, listed in rows.items():
        for row in listed:
            if _can_be_met(definition, row, tensors, notes):
                for single in _one_layout_each(definition, _with_stand_ins(row, tensors, listed)):
                    variants += _variants(definition, sheet, core, single, tensors, attributes, lost)
    if not variants:
        help = "Run `opsheet validate` on it."
        raise fault("export-unsupported", f"{op}: none of its rows can match", place, help=help, op=op)
    notes.dropped(definition, lost)
    return replace(definition, variants=tuple(unique(variants)))


def _lost(sheet: Sheet) -> dict[str, bool]:
    forms = [form for port in (*sheet.inputs, *sheet.outputs) for form in tensor_forms(port.pattern)]
    return {
        "shapes": any(item.name != "_" for form in forms for item in form.items or ()),
        "conditions": bool(sheet.require),
        "aliases": any(alias != ("*", sheet.ops[0]) for alias in sheet.aliases),
        "the opset version": sheet.since > 1,
        "the body": bool(sheet.body),
        "examples": bool(sheet.examples),
        "`count`": any(port.count for port in (*sheet.inputs, *sheet.outputs)),
        "`scalar`": any(port.scalar for port in sheet.inputs),
        "`when`": sheet.when is not None,
        "`macs`": sheet.macs is not None,
    }


def _can_be_met(op: Definition, row: Row, tensors: Sequence[_KeyedTensor], notes: Notes) -> bool:
    """Whether the tensors that the row wants absent are optional. No format can ask for that, so each is reported."""
    keys = {key for key, cell in row.cells.items() if cell.must_be_absent}
    absent = [tensor.slot for tensor in tensors if keys.intersection(tensor.keys) and tensor.slot.updates is None]
    if not all(slot.optional for slot in absent):
        return False
    for slot in absent:
        cause = f"a row wants `{slot.name}` absent, which the format can't say, so the file allows it there"
        notes.add("export-widened", op, cause, tensor=slot.name)
    return True


def _with_stand_ins(row: Row, tensors: Sequence[_KeyedTensor], rows: Sequence[Row]) -> Row:
    """A file lists a dtype even for an absent tensor. If nothing else gives it one, it takes that of another row."""
    cells = dict(row.cells)
    for tensor in tensors:
        is_tied = any(other is not tensor and other.use.tie == tensor.use.tie for other in tensors)
        if tensor.use.options or is_tied:
            continue
        listed = [cell.dtypes for other in rows for key, cell in other.cells.items() if key in tensor.keys]
        for key in tensor.keys:
            if key in cells and cells[key].must_be_absent:
                cells[key] = replace(cells[key], dtypes=next(filter(None, listed), ("float32",))[:1])
    return replace(row, cells=cells)


def _one_layout_each(op: Definition, row: Row) -> Iterator[Row]:
    """A row for each way to take one layout from each cell."""
    lists = {key: cell.layouts for key, cell in row.cells.items() if cell.layouts}
    if (count := math.prod(map(len, lists.values()))) > MOST_CASES:
        cause = f"{op.op}: the layouts of a row make {count} combinations, and the file would list each"
        raise fault("export-unsupported", cause, row.place, help="Narrow the row.", op=op.op, combinations=count)
    for choice in itertools.product(*lists.values()):
        cells = {key: replace(row.cells[key], layouts=(layout,)) for key, layout in zip(lists, choice)}
        yield replace(row, cells={**row.cells, **cells})


def _parameter(item: Attribute) -> Parameter:
    default = item.default
    if item.type == "dtype":
        default = dtypes.named(default)
    return Parameter(item.outside, item.type, item.required, default, item.choices, item.doc, item.vendor or {})


def _sheet_tensor(sheet: Sheet, port: Port, position: str) -> _KeyedTensor:
    if any(isinstance(form, ContainerForm) for form in walk(port.pattern.form)):
        cause = f"{sheet.ops[0]}: `{port.outside}` is {port.pattern}, and vendors' files have only tensors"
        raise fault("export-unsupported", cause, port.place, op=sheet.ops[0], tensor=port.outside)
    whole = next((other for other in sheet.inputs if heads(port) == [other.name]), port)  # the output is that input
    rank = _fixed_rank(whole)
    if port.rank and port.rank.text.isdecimal():
        rank = int(port.rank.text)
    variables = [head for head in heads(whole) if head in sheet.names]
    tie = whole.name
    if len(variables) == len(heads(whole)) == 1:
        tie = variables[0]
    computed = is_computed(sheet, whole)
    keys = [port.name, port.outside, position]
    if not computed:  # In `float32[n] if T == int8 else T[n]`, the cell of `T` is not this tensor's.
        keys += variables
    layout, updates = port.layout, None
    if port.updates:  # It is that input, so the input's cells hold for it.
        layout, updates = layout or whole.layout, sheet.inputs.index(whole)
        keys += [whole.name, whole.outside, f"input.{updates}"]
    options = tuple(map(Option, port_dtypes(sheet, whole)))
    if computed:  # Each case gives them.
        options = ()
    slot = VendorTensor(port.outside, port.optional, port.variadic is not None, port.doc, port.vendor, updates)
    return _KeyedTensor(slot, tuple(keys), Use(options, layout, rank, port.static, tie), whole, computed)


def _fixed_rank(port: Port) -> int | None:
    """The rank that every form of its pattern has."""
    ranks = []
    for form in tensor_forms(port.pattern):
        if form.items is None or any(item.star for item in form.items):
            return None
        ranks.append(len(form.items))
    return agreed(ranks)


def _standard_tensors(schema: OpSchema, side: str, sheet: Sheet | None, keys: set[str]) -> list[_KeyedTensor]:
    """The tensors of one side, "input" or "output". `keys` are those that the op's rows have."""
    formals, ports = list(getattr(schema, f"{side}s")), getattr(sheet, f"{side}s", ())
    # Rows may spell out the tensors of a variadic one, by position.
    count = max((int(key.split(".")[1]) + 1 for key in keys if re.fullmatch(rf"{side}\.\d\d?", key)), default=0)
    spelt_out = 0 < len(formals) <= count and formals[-1].option.name == "Variadic"
    if spelt_out:
        formals += [formals[-1]] * (count - len(formals))
    tensors = []
    for index, formal in enumerate(formals):
        slot = VendorTensor(formal.name, formal.option.name == "Optional", formal.option.name == "Variadic")
        if slot.variadic and spelt_out:
            slot = VendorTensor(f"{formal.name}{index}")
        own = [formal.name, formal.type_str, f"{side}.{index}"]
        if index < len(ports):
            own += [ports[index].name, *heads(ports[index])]
        names = (dtypes.canonical(text) for text in sorted(formal.types))
        use = Use(tuple(Option(name) for name in names if name), tie=formal.type_str)
        tensors.append(_KeyedTensor(slot, tuple(own), use))
    # Optional tensors at the end that no row names are left out, as the file that the rows came from had them.
    while len(tensors) > 1 and tensors[-1].slot.optional and keys and not keys.intersection(tensors[-1].keys):
        tensors.pop()
    return tensors


def _variants(
    op: Definition,
    sheet: Sheet | None,
    core: str | None,
    row: Row,
    tensors: Sequence[_KeyedTensor],
    attributes: Sequence[Attribute],
    lost: dict[str, object],
) -> Iterator[Variant]:
    """There is none if the row can't match. What it has that a variant can't hold is added to `lost`."""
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
    defaults_only = tuple(fixed[text] for text in texts if text in fixed)
    cases = [uses]
    if sheet and any(tensor.is_computed for tensor in tensors):
        cases = list(_cases(sheet, row, tensors, uses))
    for case in cases:
        tied = _tied(op, core, tensors, case)
        if all(use.options for use in tied):
            yield Variant(core, tied, defaults_only)


def _cases(sheet: Sheet, row: Row, tensors: Sequence[_KeyedTensor], uses: Sequence[Use]) -> Iterator[list[Use]]:
    """The row's uses, once for each set of dtypes that the sheet's formulas can give."""
    limits: dict[str, Sequence[str]] = {}
    for item in sheet.attributes.values():
        if item.type == "dtype" and (cell := row.cells.get(item.name) or row.cells.get(item.outside)):
            limits[item.name] = cell.dtypes
    for tensor, use in zip(tensors, uses):
        if tensor.port and use.options and not tensor.is_computed:
            names = _in_model(use, tensor)
            for key in {tensor.port.name, tensor.use.tie or tensor.port.name}:
                limits[key] = [name for name in names if name in limits.get(key, names)]
    ports = [tensor.port for tensor in tensors if tensor.port and tensor.is_computed]
    for case in dtype_cases(sheet, ports, limits):
        settled = [_in_case(tensor, use, case) for tensor, use in zip(tensors, uses)]
        if None not in settled:
            yield [use for use in settled if use]


def _in_model(use: Use, tensor: _KeyedTensor) -> list[str]:
    """The dtypes that formulas see. To them, a quantised tensor is a float."""
    names = [option.dtype for option in use.options if not option.quantised]
    if len(names) < len(use.options):
        names += [option.dtype for option in tensor.use.options if option.dtype in _FLOATS] or ["float32"]
    return unique(names)


def _in_case(tensor: _KeyedTensor, use: Use, case: DtypeCase) -> Use | None:
    """None if the row gives the tensor none of the dtypes that it has in this case."""
    assert tensor.port
    names = None
    if tensor.is_computed:
        names = case.computed[tensor.port.name]
    elif dtype := case.chosen.get(tensor.port.name) or case.chosen.get(tensor.use.tie or ""):
        names = (dtype,)
    if names is None:
        return use
    has_float = not set(names).isdisjoint(_FLOATS)
    listed = use.options or tuple(map(Option, names))
    options = tuple(option for option in listed if option.dtype in names or (option.quantised and has_float))
    if not options:
        return None
    return replace(use, options=options)


def _tied(op: Definition, core: str | None, tensors: Sequence[_KeyedTensor], uses: Sequence[Use]) -> tuple[Use, ...]:
    """Each use with just the dtypes that all of its tie have."""
    tied = []
    for tensor, use in zip(tensors, uses):
        lists = [other.options for other in uses if use.tie and other.tie == use.tie and other.options] or [use.options]
        if not lists[0]:
            name = tensor.slot.name
            cause = f"{op.op}: `{name}` may have any dtype{on_core(core)}, and the file must list them"
            help = "List its dtypes under `types`, or in a row under `cores`."
            raise fault("export-dtype", cause, op.place, help=help, op=op.op, tensor=name)
        options = tuple(option for option in lists[0] if all(option in others for others in lists))
        # Tied tensors with no dtype in common can still meet as floats, each behind its own quantisation.
        if not options and all(quantisable(option.dtype) for option in use.options):
            tied.append(replace(use, tie=None))
        else:
            tied.append(replace(use, options=options))
    return tuple(tied)


def _narrowed(tensor: _KeyedTensor, row: Row) -> Use:
    """The tensor's use, with all that the row's cells ask of it."""
    cells = [cell for key, cell in row.cells.items() if key in tensor.keys]
    lists = [cell.dtypes for cell in cells if cell.dtypes]
    quantised = any(cell.quant for cell in cells)
    options, tie = tensor.use.options, tensor.use.tie
    if lists:
        names = [name for name in lists[0] if all(name in others for others in lists)] or list(lists[-1])
        asked = tuple(Option(name, quantised and quantisable(name)) for name in names)
        options = tuple(option for option in asked if option.quantised or option in (options or asked)) or asked
    # Each tensor is quantised by itself, so a variable ties only plain dtypes.
    plain = [option for option in options if not option.quantised]
    if len(plain) < 2 and any(option.quantised for option in options):
        tie = None
    return replace(
        tensor.use,
        options=options,
        layout=next((cell.layouts[0] for cell in cells if cell.layouts), tensor.use.layout),
        static=tensor.use.static or any(cell.static for cell in cells),
        tie=tie,
    )
