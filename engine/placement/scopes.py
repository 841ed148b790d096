"""The names that a core's conditions see. Their tensors are the operands, so they agree with the row's cells."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from onnx.defs import OpSchema

from ...registry.cores.core import TENSOR_LISTS
from ...registry.cores.subject import Operand
from ...registry.diagnostics import OpsheetError
from ...registry.language.scope import Scope
from ...registry.language.values import FormulaValue, NodeInfo, Value
from ...registry.onnx_defs import history, onnx_schema
from ...registry.rules.rule import Rule
from ...registry.sheets.attributes import read_attributes
from ...registry.sheets.records import Attribute
from ...registry.sheets.signature import standard_attributes
from ...registry.symbolic.unknown import UNKNOWN
from ..inference.walker import Walker
from ..model import protos
from .graph import Op, Site


def attributes_of(site: Site, walker: Walker) -> dict[str, Any]:
    try:
        return protos.attributes(site.node, walker.model)
    except OpsheetError:  # Inference has reported it.
        return {}


def bound_scope(site: Site, rule: Rule, walker: Walker) -> Scope:
    """The names of the sheet's formulas. Raises OpsheetError if the node is at fault."""
    inputs = [edge.value if edge else None for edge in site.inputs]
    return rule.bind(inputs, attributes_of(site, walker), len(site.outputs), site.frame.facts.branch())


def node_scope(site: Site, walker: Walker, operands: Sequence[Operand], in_sheet: bool) -> Scope | None:
    """A table's conditions on a standard op use onnx's names. All others use the sheet's."""
    op = site.op
    try:
        if op.rule and (in_sheet or not op.is_standard):
            scope = _sheet_scope(site, op.rule, walker, operands)
        else:
            scope = _table_scope(site, walker, operands)
    except OpsheetError:  # Inference has reported it.
        return None
    add_tensor_lists(scope, operands)
    return scope


def add_tensor_lists(scope: Scope, operands: Sequence[Operand]) -> None:
    for name, side in zip(TENSOR_LISTS, ("input", "output")):
        if name not in scope and name not in scope.lets:
            scope[name] = [each.value for each in operands if each.side == side]


def _sheet_scope(site: Site, rule: Rule, walker: Walker, operands: Sequence[Operand]) -> Scope:
    scope = bound_scope(site, rule, walker)
    inputs = [each for each in operands if each.side == "input"]
    for port in rule.sheet.inputs:
        own: list[FormulaValue] = [each.value for each in inputs if port.name in each.sheet_keys]
        if own and not port.scalar:
            scope[port.name] = own if isinstance(scope[port.name], list) else own[0]
    for operand in reversed(inputs):
        if operand.value.dtype and isinstance(scope.get(operand.variable), str):
            scope[operand.variable] = operand.value.dtype
    return scope


def _table_scope(site: Site, walker: Walker, operands: Sequence[Operand]) -> Scope:
    op, given = site.op, attributes_of(site, walker)
    scope = Scope(site.frame.facts.branch())
    if schema := onnx_schema(op.domain, op.name, op.opset):
        scope.update(dict.fromkeys(_names_in_any_opset(op.domain, op.name)))  # What this one lacks is absent.
        for operand in reversed(operands):
            scope.update(
                dict.fromkeys(operand.keys & _type_variables(op.domain, op.name), operand.value.dtype or UNKNOWN)
            )
        scope.update(_by_name(schema.outputs, _at_positions(operands, "output", len(site.outputs))))
        scope.update(_by_name(schema.inputs, _at_positions(operands, "input", len(site.inputs))))
        scope.update(read_attributes(standard_attributes_of(op), given, []))
    else:
        scope.update(given)
    scope.update({name: UNKNOWN for name, _ in protos.subgraphs(site.node)})
    scope.update({block.attribute: [edge.value for edge in block.outputs] for block in site.blocks})
    output_count = max((index + 1 for index, made in enumerate(site.outputs) if made), default=0)
    scope["node"] = NodeInfo(op.name, op.opset, output_count)
    return scope


@lru_cache(maxsize=256)
def standard_attributes_of(op: Op) -> dict[str, Attribute]:
    if schema := onnx_schema(op.domain, op.name, op.opset):
        return standard_attributes(schema)
    return {}


@lru_cache(maxsize=256)
def _type_variables(domain: str, op: str) -> frozenset[str]:
    return frozenset(each.type_param_str for schema in history(domain, op) for each in schema.type_constraints)


@lru_cache(maxsize=256)
def _names_in_any_opset(domain: str, op: str) -> frozenset[str]:
    schemas = history(domain, op)
    tensors = [formal.name for schema in schemas for formal in (*schema.inputs, *schema.outputs)]
    return _type_variables(domain, op).union(tensors, *(schema.attributes for schema in schemas))


def _at_positions(operands: Sequence[Operand], side: str, count: int) -> list[Value | None]:
    found = {each.position: each.value for each in operands if each.side == side}
    return [found.get(position) for position in range(count)]


def _by_name(formals: Sequence[OpSchema.FormalParameter], values: list[Value | None]) -> dict[str, FormulaValue]:
    named: dict[str, FormulaValue] = {}
    for index, formal in enumerate(formals[: len(values)]):
        if formal.option == OpSchema.FormalParameterOption.Variadic:
            named[formal.name] = list(values[index:])
        else:
            named[formal.name] = values[index]
    return named
