"""A node as a core sees it: its operands under the names that rows use, with or without quantisation folded in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from ...registry import dtypes
from ...registry.cores.matching import Operand, Subject
from ...registry.diagnostics import OpsheetError
from ...registry.language.scope import NodeInfo, Scope
from ...registry.language.values import NOTHING_KNOWN, Tensor, Value
from ...registry.onnx_defs import LATEST, domain_name, history, onnx_schema
from ...registry.rules.rule import Rule
from ...registry.sheets.attributes import read_attributes
from ...registry.sheets.records import Port
from ...registry.sheets.signature import heads, port_dtypes, spread, standard_attributes
from ..inference.walker import Walker
from ..model import protos
from .graph import Edge, Site


def _converter(edge: Edge, side: str) -> Site | None:
    """The DequantizeLinear before an input, or the QuantizeLinear that alone reads an output."""
    if side == "input":
        site = edge.maker if edge.maker and edge.maker.role == "dequantise" else None
    else:
        site = edge.readers[0] if len(edge.readers) == 1 and not edge.escapes else None
        site = site if site and site.role == "quantise" and site.inputs[0] is edge else None
    return site if site and len(site.inputs) > 1 and site.inputs[0] and any(site.outputs[:1]) else None


def _quantised(operand: Operand, site: Site) -> Operand:
    stored = site.inputs[0] if site.role == "dequantise" else site.outputs[0]
    shape = site.inputs[1].value.shape if site.inputs[1] else None
    kinds: tuple[str, ...] = ("per_tensor", "per_channel")
    if any(attribute.name == "block_size" and attribute.i for attribute in site.node.attribute):
        kinds = ("per_block",)
    elif shape is not None and all(type(size) is int for size in shape):
        kinds = ("per_tensor",) if all(size == 1 for size in shape) else ("per_channel",)
    return replace(operand, value=Tensor(stored.value.dtype if stored else None, operand.value.shape), quant=kinds)


@dataclass(frozen=True, slots=True)
class View:
    """A node with its quantising neighbours folded in, or with none."""

    subject: Subject
    edges: tuple[Edge | None, ...]  # of each operand
    folded: tuple[Site, ...] = ()


def views(site: Site, walker: Walker) -> tuple[View, View | None]:
    node, rule = site.node, site.rule
    domain = domain_name(node.domain)
    opset = site.frame.opsets.get(domain, LATEST)
    schema = onnx_schema(domain, node.op_type, opset)
    pairs: list[tuple[Operand, Edge | None]] = []
    for side, edges in (("input", site.inputs), ("output", site.outputs)):
        blanks = _blanks(domain, node.op_type, opset, rule, side, len(edges))
        pairs += [
            (replace(blank, value=edge.value, static=edge.static), edge) for blank, edge in zip(blanks, edges) if edge
        ]
    pairs += [(operand, None) for operand in _attribute_operands(site, walker)] if rule and not schema else []
    scope = cache(lambda own: _scope(site, walker, schema, opset, own))
    operands, edges_of = tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)
    plain = Subject(domain, node.op_type, opset, rule.sheet if rule else None, operands, site.frame.facts, scope)
    around = [_converter(edge, operand.side) if edge else None for operand, edge in pairs]
    if site.role in ("quantise", "dequantise") or not any(around):
        return View(plain, edges_of), None
    folded = tuple(_quantised(operand, other) if other else operand for operand, other in zip(operands, around))
    return View(plain, edges_of), View(replace(plain, operands=folded), edges_of, tuple(filter(None, around)))


@lru_cache(maxsize=1024)
def _blanks(domain: str, op: str, opset: int, rule: Rule | None, side: str, count: int) -> list[Operand]:
    """The operands of one side, without their values."""
    schema = onnx_schema(domain, op, opset)
    ports: dict[int, Port] = {}
    try:
        for slot, indices in spread(getattr(rule.signature, f"{side}s"), range(count)) if rule else ():
            ports |= dict.fromkeys(indices if isinstance(indices, list) else [indices], slot.port)
    except OpsheetError:  # Inference has reported it.
        pass
    blanks = []
    for index in range(count):
        name = variable = f"{side}.{index}"
        keys, own, allowed = {name}, set[str](), tuple[str, ...]()
        if rule and (port := ports.get(index)):
            variables = [head for head in heads(port) if head in rule.sheet.names]
            name, variable = port.outside, variables[0] if variables else port.name
            own, allowed = {port.name, port.outside, *variables}, port_dtypes(rule.sheet, port)
        formals = getattr(schema, f"{side}s", ())
        if formals and (index < len(formals) or formals[-1].option.name == "Variadic"):
            formal = formals[min(index, len(formals) - 1)]
            name, variable = formal.name, formal.type_str if "(" not in formal.type_str else formal.name
            keys |= {name, formal.type_str, *(_former_keys(domain, op, schema, side) if index == 0 else ())}
            allowed = tuple(filter(None, map(dtypes.canonical, formal.types)))
        table_keys = frozenset(keys if schema else keys | own)
        static = side == "input" and index in ports and ports[index].static
        blanks.append(
            Operand(side, name, table_keys, table_keys | own, variable, allowed, NOTHING_KNOWN, False, static)
        )
    return blanks


def _former_keys(domain: str, op: str, schema: Any, side: str) -> set[str]:
    """onnx renames some between opsets (Identity's T became V). A row must not lose its hold by that."""
    firsts = [formal for other in history(domain, op) for formal in getattr(other, f"{side}s")[:1]]
    current = {key for formal in (*schema.inputs, *schema.outputs) for key in (formal.name, formal.type_str)}
    return {key for formal in firsts for key in (formal.name, formal.type_str)} - current


def _attribute_operands(site: Site, walker: Walker) -> Iterator[Operand]:
    typed = (
        [item for item in site.rule.sheet.attributes.values() if item.type in ("dtype", "tensor")] if site.rule else []
    )
    given = _attributes(site, walker) if typed else {}
    for item in typed:
        value = given.get(item.outside, item.default)
        if item.type == "dtype" and isinstance(value, int | str):
            name = dtypes.NAMES.get(value) if isinstance(value, int) else dtypes.canonical(value)
            value = Tensor(name) if name else None
        if isinstance(value, Tensor):
            keys = frozenset((item.name, item.outside))
            yield Operand("attribute", item.outside, keys, keys, item.name, (), value, static=True)


def _attributes(site: Site, walker: Walker) -> dict[str, Any]:
    try:
        return protos.attributes(site.node, walker.model)
    except OpsheetError:  # Inference has reported it.
        return {}


def _scope(site: Site, walker: Walker, schema: Any, opset: int, own: bool) -> Scope | None:
    """A table's conditions on a standard op use onnx's names. All others use the sheet's."""
    facts, given = site.frame.facts.branch(), _attributes(site, walker)
    inputs, outputs = ([edge.value if edge else None for edge in edges] for edges in (site.inputs, site.outputs))
    try:
        if site.rule and (own or not schema):
            return site.rule.bind(inputs, given, len(outputs), facts, [])
        scope = Scope(facts)
        if schema:
            for other in history(domain_name(site.node.domain), site.node.op_type):
                scope.update(
                    dict.fromkeys([*other.attributes, *(each.name for each in (*other.inputs, *other.outputs))])
                )
            scope.update(_by_name(schema.outputs, outputs) | _by_name(schema.inputs, inputs))
            scope.update(read_attributes(standard_attributes(schema), given, []))
        else:
            scope.update(given)
    except OpsheetError:  # Inference has reported it.
        return None
    scope["node"] = NodeInfo(
        site.node.op_type, opset, max((i + 1 for i, made in enumerate(outputs) if made), default=0)
    )
    return scope


def _by_name(formals: Sequence[Any], values: list[Value | None]) -> dict[str, Any]:
    return {
        formal.name: values[index:] if formal.option.name == "Variadic" else values[index]
        for index, formal in enumerate(formals[: len(values)])
    }
