"""A sheet as plain data, for `show` and for reference pages. The keys are those of `show --format json`."""

from __future__ import annotations

from typing import TypedDict

from ..language.formula import Formula
from ..loading import builtin_index
from ..rules.rule import Rule
from ..sheets.possible_dtypes import port_dtypes
from ..sheets.records import Attribute, Cell, Row, Sheet
from ..sheets.signature import Slot, first_opset


class TensorDescription(TypedDict):
    name: str
    type: str
    dtypes: list[str]  # empty for any
    flags: list[str]
    rank: str | None
    value: str | None
    ramp: str | None
    count: str | None
    updates: str | None
    layout: str | None
    doc: str


class AttributeDescription(TypedDict):
    name: str
    type: str
    required: bool
    default: object
    choices: list[object] | None
    doc: str


class SheetDescription(TypedDict):
    op: str
    domain: str
    since: int
    aliases: list[str]
    when: str | None
    doc: str
    file: str
    line: int
    builtin: bool
    checked_by: list[str]
    types: dict[str, list[str]]
    inputs: list[TensorDescription]
    attributes: list[AttributeDescription]
    let: dict[str, str]
    require: list[str]
    outputs: list[TensorDescription]
    macs: str | None
    cores: dict[str, list[str]]
    body: dict[str, str]


def checked_by(sheet: Sheet, op: str) -> list[str]:
    """The kernels that a built-in sheet has been compared with."""
    if not sheet.builtin:
        return []
    return builtin_index.checkers().get(f"{sheet.domain}:{op}", [])


def describe(rule: Rule) -> SheetDescription:
    sheet, signature = rule.sheet, rule.signature
    return SheetDescription(
        op=rule.op,
        domain=sheet.domain,
        since=first_opset(sheet, rule.op),
        aliases=[":".join(alias) for alias in sheet.aliases],
        when=_text(sheet.when),
        doc=sheet.doc,
        file=sheet.place.file,
        line=sheet.place.line,
        builtin=sheet.builtin,
        checked_by=checked_by(sheet, rule.op),
        types={name: list(allowed) for name, allowed in sheet.types.items()},
        inputs=[_tensor(slot, sheet) for slot in signature.inputs],
        attributes=[_attribute(each) for each in signature.attributes.values()],
        let={name: formula.text for name, formula in sheet.lets.items()},
        require=[condition.check.text for condition in sheet.require],
        outputs=[_tensor(slot, sheet) for slot in signature.outputs],
        macs=_text(sheet.macs),
        cores={core: list(map(row_text, rows)) for core, rows in sheet.cores.items()},
        body={", ".join(line.targets): line.formula.text for line in sheet.body},
    )


def _text(formula: Formula | None) -> str | None:
    if formula is None:
        return None
    return formula.text


def _tensor(slot: Slot, sheet: Sheet) -> TensorDescription:
    port = slot.port
    flags = {"optional": slot.optional, "variadic": slot.variadic, "static": port.static, "scalar": port.scalar}
    pattern, count, updates = port.pattern, None, None
    if port.count:
        count = port.count.formula.text
    if port.updates:
        updated = next(each for each in sheet.inputs if each.name == port.updates)
        pattern, updates = updated.pattern, updated.outside
    return TensorDescription(
        name=port.outside,
        type=pattern.text,
        dtypes=list(slot.dtypes or port_dtypes(sheet, port)),
        flags=[flag for flag, is_set in flags.items() if is_set],
        rank=_text(port.rank),
        value=_text(port.value),
        ramp=_text(port.ramp),
        count=count,
        updates=updates,
        layout=port.layout,
        doc=port.doc,
    )


def _attribute(attribute: Attribute) -> AttributeDescription:
    choices = None
    if attribute.choices:
        choices = list(attribute.choices)
    return AttributeDescription(
        name=attribute.outside,
        type=attribute.type,
        required=attribute.required,
        default=attribute.default,
        choices=choices,
        doc=attribute.doc,
    )


def tensor_notes(tensor: TensorDescription) -> list[str]:
    """Such as `variadic` and `count groups`."""
    values = {"count": tensor["count"], "updates": tensor["updates"], "layout": tensor["layout"]}
    return [*tensor["flags"], *(f"{key} {value}" for key, value in values.items() if value)]


def cell_notes(cell: Cell) -> list[str]:
    """All that it says, apart from its dtypes."""
    words = []
    if cell.must_be_absent:
        words.append("absent")
    elif cell.lists_absent:
        words.append("or absent")
    if cell.static:
        words.append("static")
    words += cell.quant
    if cell.layouts:
        words.append(" or ".join(cell.layouts))
    return words


def row_notes(row: Row) -> list[str]:
    """All that it says, apart from its cells."""
    words = []
    if row.opsets:
        first, last = row.opsets
        words.append(f"opsets {first} to {last or 'newest'}")
    return words + [condition.check.text for condition in row.require]


def row_text(row: Row) -> str:
    cells = [f"{key}: {', '.join([*cell.dtypes, *cell_notes(cell)])}" for key, cell in row.cells.items()]
    return "; ".join([*cells, *row_notes(row)]) or "any dtype"


def attribute_text(attribute: AttributeDescription) -> str:
    """What a node may or must give."""
    default = attribute["default"]
    if attribute["required"]:
        text = "required"
    elif default is None:
        text = "optional"
    elif isinstance(default, float):
        text = f"default {default:.7g}"
    else:
        text = f"default {default!r:.80}"
    if choices := attribute["choices"]:
        text += f", one of {', '.join(map(str, choices))}"
    return text
