"""A node's tensors under the names that rows use."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from onnx.defs import OpSchema

from ...registry import dtypes
from ...registry.cores.subject import Operand, Side, Subject
from ...registry.diagnostics import OpsheetError
from ...registry.language.values import NOTHING_KNOWN, PlacedTensor, Tensor
from ...registry.onnx_defs import history, onnx_schema
from ...registry.rules.rule import Rule
from ...registry.sheets.possible_dtypes import heads, port_dtypes
from ...registry.sheets.records import Port
from ...registry.sheets.signature import positions
from ..inference.walker import Walker
from . import quantisation
from .graph import Edge, Op, Site
from .quantisation import QuantisationReader
from .scopes import attributes_of, bound_scope, node_scope
from .views import View


def subject_of(view: View, walker: Walker, reader: QuantisationReader) -> Subject:
    site, op = view.site, view.site.op
    operands: list[Operand] = []
    sides: dict[Side, Sequence[Edge | None]] = {"input": view.inputs, "output": view.outputs}
    for side, edges in sides.items():
        blanks = _blanks(op, side, len(edges), _places(site, side, walker))
        operands += [filled(blank, edge, view, reader) for blank, edge in zip(blanks, edges) if edge]
    if op.rule and not op.is_standard:
        operands += _attribute_operands(site, op.rule, walker)
    sheet = op.rule.sheet if op.rule else None
    return Subject(
        op.domain, op.name, op.opset, sheet, tuple(operands), site.frame.facts, partial(node_scope, site, walker)
    )


def filled(blank: Operand, edge: Edge, view: View, reader: QuantisationReader) -> Operand:
    """The operand for a tensor. One that counts as quantised has the dtype that it has beyond its converter."""
    value = edge.value
    if not isinstance(value, Tensor):
        return replace(blank, value=value, static=edge.static)
    if converter := view.converters.get(edge):
        stored = quantisation.stored_edge(converter)
        ends = (stored.is_graph_input, stored.is_graph_output)
        placed = PlacedTensor(stored.value.dtype, value.shape, None, edge.static, *ends, reader.of(converter))
        return replace(blank, value=placed, static=edge.static, quant=quantisation.kinds(converter))
    placed = PlacedTensor(value.dtype, value.shape, value.value, edge.static, edge.is_graph_input, edge.is_graph_output)
    if edge is quantisation.own_stored_edge(view.site):
        placed = replace(placed, quantisation=reader.of(view.site))
    return replace(blank, value=placed, static=edge.static)


@lru_cache(maxsize=1024)
def _blanks(op: Op, side: Side, count: int, places: tuple[range, ...]) -> list[Operand]:
    """The operands of one side, without their values.

    Each has up to three sets of names: its position, the sheet's and onnx's. A table knows a standard op only by
    onnx's names, and so does not depend on how its sheet is written.
    """
    rule, schema = op.rule, onnx_schema(op.domain, op.name, op.opset)
    ports = _ports(rule, side, places)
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
            elif not formal.is_homogeneous:
                variable = f"{side}.{index}"
            keys |= {name, formal.type_str}
            if index == 0:
                keys |= _former_keys(op.domain, op.name, schema, side)
            allowed = tuple(filter(None, map(dtypes.canonical, formal.types)))
        names = (frozenset(keys), frozenset(keys | sheet_keys))
        blank = Operand(side, index, name, *names, variable, allowed, NOTHING_KNOWN)
        blanks.append(replace(blank, must_be_static=must_be_static))
    return blanks


def _places(site: Site, side: Side, walker: Walker) -> tuple[range, ...]:
    """For each tensor of the sheet on this side, its positions in the node. Empty where they can't be told."""
    if (rule := site.op.rule) is None:
        return ()
    slots, total = rule.signature.inputs, len(site.inputs)
    if side == "output":
        slots, total = rule.signature.outputs, len(site.outputs)
    try:
        if not any(slot.variadic for slot in slots):
            return tuple(positions(slots, total))
        if side == "input":
            return tuple(rule.input_places(total, attributes_of(site, walker)))
        if sum(slot.variadic for slot in slots) == 1:
            return tuple(positions(slots, total))
        return tuple(rule.output_places(bound_scope(site, rule, walker), total))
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
    given = attributes_of(site, walker)
    for item in typed:
        value = given.get(item.outside, item.default)
        if item.type == "dtype" and (dtype := _dtype_named(value)):
            value = Tensor(dtype)
        if isinstance(value, Tensor):
            keys = frozenset((item.name, item.outside))
            yield Operand("attribute", 0, item.outside, keys, keys, item.name, (), value, static=True)


def _dtype_named(value: object) -> str | None:
    """A node gives a dtype by onnx's number, or by a name."""
    if isinstance(value, int):
        return dtypes.NAMES.get(value)
    if isinstance(value, str):
        return dtypes.canonical(value)
    return None
