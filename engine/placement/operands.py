"""A node as a core sees it: its operands under the names that rows use, with or without quantisation folded in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from onnx.defs import OpSchema

from ...registry import dtypes
from ...registry.cores.matching import Operand, Side, Subject
from ...registry.diagnostics import OpsheetError
from ...registry.language.scope import Scope
from ...registry.language.values import NOTHING_KNOWN, FormulaValue, NodeInfo, Tensor, Value
from ...registry.onnx_defs import LATEST, domain_name, history, onnx_schema
from ...registry.rules.rule import Rule
from ...registry.sheets.attributes import read_attributes
from ...registry.sheets.possible_dtypes import heads, port_dtypes
from ...registry.sheets.records import Port
from ...registry.sheets.signature import positions, standard_attributes
from ..inference.walker import Walker
from ..model import protos
from .graph import Edge, Site


def _converter(edge: Edge | None, side: Side) -> Site | None:
    """The DequantizeLinear before an input, or the QuantizeLinear that alone reads an output."""
    if edge is None:
        return None
    if side == "input":
        site = edge.maker
        if site is None or site.role != "dequantise":
            return None
    else:
        if len(edge.readers) != 1 or edge.escapes:
            return None
        site = edge.readers[0]
        if site.role != "quantise" or site.inputs[0] is not edge:
            return None
    is_whole = len(site.inputs) > 1 and site.inputs[0] and any(site.outputs[:1])
    if not is_whole:
        return None
    return site


def _quantised(operand: Operand, converter: Site | None) -> Operand:
    """The operand with the dtype that it has beyond its converter, if it has one."""
    if converter is None:
        return operand
    stored = converter.inputs[0] if converter.role == "dequantise" else converter.outputs[0]
    assert stored is not None  # `_converter` has checked it.
    return replace(operand, value=Tensor(stored.value.dtype, operand.value.shape), quant=_quant_kinds(converter))


def _quant_kinds(converter: Site) -> tuple[str, ...]:
    """The kinds that it may be. The shape of the scale tells them apart."""
    if any(attribute.name == "block_size" and attribute.i for attribute in converter.node.attribute):
        return ("per_block",)
    scale = converter.inputs[1]
    if scale is None or scale.value.shape is None or any(type(size) is not int for size in scale.value.shape):
        return ("per_tensor", "per_channel")
    if all(size == 1 for size in scale.value.shape):
        return ("per_tensor",)
    return ("per_channel",)


@dataclass(frozen=True, slots=True)
class View:
    """A node with its quantising neighbours folded in, or with none."""

    subject: Subject
    edges: tuple[Edge | None, ...]  # of each operand
    folded: tuple[Site, ...] = ()


def views(site: Site, walker: Walker) -> tuple[View, View | None]:
    """The node as it stands; and with its quantising neighbours folded in, if it has any."""
    plain = _plain_view(site, walker)
    operands = plain.subject.operands
    converters = [_converter(edge, operand.side) for operand, edge in zip(operands, plain.edges)]
    if site.converts or not any(converters):
        return plain, None
    subject = replace(plain.subject, operands=tuple(map(_quantised, operands, converters)))
    return plain, View(subject, plain.edges, tuple(filter(None, converters)))


def _plain_view(site: Site, walker: Walker) -> View:
    op, rule = site.node.op_type, site.rule
    domain = domain_name(site.node.domain)
    opset = site.frame.opsets.get(domain, LATEST)
    schema = onnx_schema(domain, op, opset)
    operands: list[Operand] = []
    edges: list[Edge | None] = []
    sides: dict[Side, list[Edge | None]] = {"input": site.inputs, "output": site.outputs}
    for side, listed in sides.items():
        blanks = _blanks(domain, op, opset, rule, side, len(listed), _places(site, side, walker))
        for blank, edge in zip(blanks, listed):
            if edge:
                operands.append(replace(blank, value=edge.value, static=edge.static))
                edges.append(edge)
    if rule and not schema:
        for operand in _attribute_operands(site, rule, walker):
            operands.append(operand)
            edges.append(None)
    scope = cache(lambda in_sheet: _scope(site, walker, schema, opset, in_sheet))
    sheet = rule.sheet if rule else None
    return View(Subject(domain, op, opset, sheet, tuple(operands), site.frame.facts, scope), tuple(edges))


@lru_cache(maxsize=1024)
def _blanks(
    domain: str, op: str, opset: int, rule: Rule | None, side: Side, count: int, places: tuple[range, ...]
) -> list[Operand]:
    """The operands of one side, without their values.

    Each has up to three sets of names: its position, the sheet's and onnx's. A table knows a standard op only by
    onnx's names, and so does not depend on how its sheet is written.
    """
    schema, ports = onnx_schema(domain, op, opset), _ports(rule, side, places)
    blanks = []
    for index in range(count):
        name = variable = f"{side}.{index}"
        keys = {name}
        sheet_keys: set[str] = set()
        allowed: tuple[str, ...] = ()
        must_be_static = False
        if rule and (port := ports.get(index)):
            variables = [head for head in heads(port) if head in rule.sheet.names]
            name, variable = port.outside, next(iter(variables), port.name)
            sheet_keys = {port.name, port.outside, *variables}
            allowed = port_dtypes(rule.sheet, port)
            must_be_static = side == "input" and port.static
        if schema is None:
            keys |= sheet_keys
        elif formal := _formal_at(schema, side, index):
            name, variable = formal.name, formal.type_str
            if "(" in formal.type_str:  # a type such as `tensor(int64)`, which ties it to no other operand
                variable = formal.name
            keys |= {name, formal.type_str}
            if index == 0:
                keys |= _former_keys(domain, op, schema, side)
            allowed = tuple(filter(None, map(dtypes.canonical, formal.types)))
        blank = Operand(side, name, frozenset(keys), frozenset(keys | sheet_keys), variable, allowed, NOTHING_KNOWN)
        blanks.append(replace(blank, must_be_static=must_be_static))
    return blanks


def _places(site: Site, side: Side, walker: Walker) -> tuple[range, ...]:
    """For each tensor of the sheet on this side, its positions in the node. Empty where they can't be told."""
    if (rule := site.rule) is None:
        return ()
    slots, total = rule.signature.inputs, len(site.inputs)
    if side == "output":
        slots, total = rule.signature.outputs, len(site.outputs)
    try:
        if not any(slot.variadic for slot in slots):
            return tuple(positions(slots, total))
        given = _attributes(site, walker)
        if side == "input":
            return tuple(rule.input_places(total, given))
        if sum(slot.variadic for slot in slots) == 1:
            return tuple(positions(slots, total))
        scope = rule.bind(_values(site.inputs), given, total, site.frame.facts.branch())
        return tuple(rule.output_places(scope, total))
    except OpsheetError:  # Inference has reported it.
        return ()


def _ports(rule: Rule | None, side: Side, places: Sequence[range]) -> dict[int, Port]:
    """The sheet's port at each position."""
    if rule is None:
        return {}
    slots = getattr(rule.signature, f"{side}s")
    return {index: slot.port for slot, indices in zip(slots, places) for index in indices}


def _formal_at(schema: OpSchema, side: Side, index: int) -> OpSchema.FormalParameter | None:
    formals = getattr(schema, f"{side}s")
    if index < len(formals):
        return formals[index]
    if formals and formals[-1].option == OpSchema.FormalParameterOption.Variadic:
        return formals[-1]
    return None


def _former_keys(domain: str, op: str, schema: OpSchema, side: Side) -> set[str]:
    """onnx renames some between opsets (Identity's T became V). A row must not lose its hold by that."""
    firsts = [formal for other in history(domain, op) for formal in getattr(other, f"{side}s")[:1]]
    current = {key for formal in (*schema.inputs, *schema.outputs) for key in (formal.name, formal.type_str)}
    return {key for formal in firsts for key in (formal.name, formal.type_str)} - current


def _attribute_operands(site: Site, rule: Rule, walker: Walker) -> Iterator[Operand]:
    """The attributes that have a dtype, which a row may limit as it does a tensor's."""
    typed = [item for item in rule.sheet.attributes.values() if item.type in ("dtype", "tensor")]
    if not typed:
        return
    given = _attributes(site, walker)
    for item in typed:
        value = given.get(item.outside, item.default)
        if item.type == "dtype" and (dtype := _dtype_named(value)):
            value = Tensor(dtype)
        if isinstance(value, Tensor):
            keys = frozenset((item.name, item.outside))
            yield Operand("attribute", item.outside, keys, keys, item.name, (), value, static=True)


def _dtype_named(value: object) -> str | None:
    """A node gives a dtype by onnx's number, or by a name."""
    if isinstance(value, int):
        return dtypes.NAMES.get(value)
    if isinstance(value, str):
        return dtypes.canonical(value)
    return None


def _attributes(site: Site, walker: Walker) -> dict[str, Any]:
    try:
        return protos.attributes(site.node, walker.model)
    except OpsheetError:  # Inference has reported it.
        return {}


def _scope(site: Site, walker: Walker, schema: OpSchema | None, opset: int, in_sheet: bool) -> Scope | None:
    """A table's conditions on a standard op use onnx's names. All others use the sheet's."""
    facts, given = site.frame.facts.branch(), _attributes(site, walker)
    inputs, outputs = _values(site.inputs), _values(site.outputs)
    try:
        if site.rule and (in_sheet or not schema):
            return site.rule.bind(inputs, given, len(outputs), facts)
        scope = Scope(facts)
        if schema:
            # A name that only another opset has is absent here, not unknown.
            for other in history(domain_name(site.node.domain), site.node.op_type):
                names = [*other.attributes, *(formal.name for formal in (*other.inputs, *other.outputs))]
                scope.update(dict.fromkeys(names))
            scope.update(_by_name(schema.outputs, outputs))
            scope.update(_by_name(schema.inputs, inputs))
            scope.update(read_attributes(standard_attributes(schema), given, []))
        else:
            scope.update(given)
    except OpsheetError:  # Inference has reported it.
        return None
    output_count = max((index + 1 for index, made in enumerate(outputs) if made), default=0)
    scope["node"] = NodeInfo(site.node.op_type, opset, output_count)
    return scope


def _values(edges: Sequence[Edge | None]) -> list[Value | None]:
    return [edge.value if edge else None for edge in edges]


def _by_name(formals: Sequence[OpSchema.FormalParameter], values: list[Value | None]) -> dict[str, FormulaValue]:
    named: dict[str, FormulaValue] = {}
    for index, formal in enumerate(formals[: len(values)]):
        if formal.option == OpSchema.FormalParameterOption.Variadic:
            named[formal.name] = values[index:]
        else:
            named[formal.name] = values[index]
    return named
