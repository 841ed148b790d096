"""Where a tensor's shape comes from, or where it was lost."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from onnx import NodeProto

from ...registry.diagnostics import OpsheetError, fault, suggestion
from ...registry.language import pattern
from ...registry.language.operators import show
from ...registry.language.values import Tensor, Value
from ...registry.rules.rule import Rule, values_of
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Expr
from ..model import protos
from .data_flow import sizes_that_data_decides
from .frame import Frame
from .result import Inference, names_in

_MOST_SUGGESTED = 50_000  # names to search for one that is misspelt


@dataclass(frozen=True, slots=True)
class Link:
    """One tensor of the chain. `passed` counts the nodes after this one that only handed its shape on."""

    tensor: str
    type: str
    node: str | None
    op: str | None
    reason: str
    formulas: list[str]
    sheet: str | None
    passed: int


def is_unknown(value: Value | None) -> bool:
    return isinstance(value, Tensor) and (value.shape is None or value.dtype is None)


def losses(result: Inference) -> Iterator[tuple[NodeProto, str]]:
    """Each node of the main graph that has known inputs and an unknown output, with that output."""
    values = result.frame.values
    if any(map(is_unknown, values.values())):
        for node in result.frame.nodes:
            lost = [name for name in node.output if name and is_unknown(values.get(name))]
            if lost and not any(is_unknown(values.get(name)) for name in node.input):
                yield node, lost[0]


class _Maker(NamedTuple):
    frame: Frame
    node: NodeProto | None  # None for an input or a constant


def _makers(frame: Frame) -> dict[str, _Maker]:
    """Where a name stands in several graphs, the outer one has it."""
    makers: dict[str, _Maker] = {}
    for child in frame.children.values():
        if child.graph is not None:
            makers.update(_makers(child))
    makers.update(dict.fromkeys(frame.values, _Maker(frame, None)))
    for node in frame.nodes:
        for name in node.output:
            if name in frame.values:
                makers[name] = _Maker(frame, node)
    return makers


def why(result: Inference, tensor: str) -> list[Link]:
    """From the tensor back to the model's inputs. Nodes that only hand a shape on are counted, and not listed.

    The name of a size stands for the first tensor that has it.
    """
    makers = _makers(result.frame)
    if tensor not in makers and (first := _first_with(dims.symbol(tensor), result, makers)):
        link, *earlier = why(result, first)
        origin = _origin(dims.symbol(tensor), result, makers[first].frame)
        return [replace(link, reason="; ".join(filter(None, [origin, link.reason]))), *earlier]
    if tensor not in makers:
        help = suggestion(tensor, list(makers)[:_MOST_SUGGESTED])
        raise fault("bad-argument", f"the model has no tensor `{tensor}`", help=help, tensor=tensor)
    links: list[Link] = []
    seen: set[str] = set()
    queue = deque([tensor])
    while queue:
        name, passed = queue.popleft(), 0
        while name not in seen:
            seen.add(name)
            maker = makers[name]
            value, inputs = maker.frame.values[name], _inputs(maker, makers)
            handed_from = next((each for each, other in inputs if _hands_on(other, value)), None)
            if handed_from is not None and name != tensor:
                name, passed = handed_from, passed + 1
                continue
            links.append(_link(result, maker, name, passed, is_handed_on=handed_from is not None))
            if is_unknown(value) or names_in(value) & result.frame.facts.lost_names:
                queue += [each for each, other in inputs if is_unknown(other)][:1]
            if is_unknown(value):
                break
            if handed_from is not None:
                queue.append(handed_from)
            else:
                queue += _sources(value, inputs, makers)
    return links


def _first_with(name: Expr, result: Inference, makers: dict[str, _Maker]) -> str | None:
    """The tensor that brings in a size: it has the name, and no input of its node does."""
    for tensor, maker in makers.items():
        is_inherited = any(name in names_in(value) for _, value in _inputs(maker, makers))
        is_body_input = maker.node is None and maker.frame is not result.frame
        if name in names_in(maker.frame.values[tensor]) and not is_inherited and not is_body_input:
            return tensor
    return next((tensor for tensor, maker in makers.items() if name in names_in(maker.frame.values[tensor])), None)


def _origin(name: Expr, result: Inference, frame: Frame) -> str:
    """What kind of size a name is, and its bound."""
    facts = frame.facts
    if name not in facts.fresh_names:
        return f"{name} is a size of the inputs"
    origin = f"{name} is a size that has no formula"
    if name in sizes_that_data_decides(result):
        origin = f"{name} is a size that data decides"
    elif name in facts.lost_names:
        origin = f"{name} is a size that was lost"
    if name in facts.limits:
        origin += f", at most {result.text(result.plain(facts.limits[name]))}"
    else:
        origin += ", with no known bound"
    if (same := facts.simplify(name)) != name:
        origin += f", and must equal {result.text(same)}"
    return origin


def _inputs(maker: _Maker, makers: dict[str, _Maker]) -> list[tuple[str, Value]]:
    if maker.node is None:
        return []
    values = maker.frame.values
    return [(name, values[name]) for name in maker.node.input if name in makers and values.sees(name)]


def _sources(value: Value, inputs: list[tuple[str, Value]], makers: dict[str, _Maker]) -> list[str]:
    """The inputs that share a symbol with `value`. If it has no symbol, all those that a node has made."""
    if wanted := names_in(value):
        return [name for name, other in inputs if names_in(other) & wanted]
    return [name for name, _ in inputs if makers[name].node]


def _hands_on(given: Value, made: Value) -> bool:
    if is_unknown(made):
        return is_unknown(given)
    return (
        isinstance(given, Tensor)
        and isinstance(made, Tensor)
        and (given.shape, given.value) == (made.shape, made.value)
    )


def _link(result: Inference, maker: _Maker, name: str, passed: int, is_handed_on: bool) -> Link:
    frame, node = maker
    value = frame.values[name]
    typed = show(result.final(value))
    if isinstance(value, Tensor) and value.value:
        typed += f" = {show(value.value)}"
    if node is None:
        is_input = frame.graph is not None and any(info.name == name for info in frame.graph.input)
        return Link(name, typed, None, None, "an input" if is_input else "a constant", [], None, passed)
    label, rule = protos.label(node), result.walker.rule(frame, node)
    reason = ""
    if is_unknown(value) and not is_handed_on:
        reason = f"lost here: {_finding(result, node) or 'the type depends on what is not known of the inputs'}"
    elif rule is None:
        reason = _reason_without_sheet(result, node, value)
    if rule is None:
        return Link(name, typed, label, node.op_type, reason, [], None, passed)
    formulas = _formulas(result, frame, node, name, rule)
    return Link(name, typed, label, node.op_type, reason, formulas, str(rule.sheet.place), passed)


def _finding(result: Inference, node: NodeProto) -> str | None:
    """The first that was reported of this node. An unknown op is reported only at its first node."""
    label = protos.label(node)
    for item in result.diagnostics:
        if item.node == label or (item.code == "unknown-op" and item.op == node.op_type):
            return item.cause
    return None


def _reason_without_sheet(result: Inference, node: NodeProto, value: Value) -> str:
    if result.walker.is_doubted(value):
        if finding := _finding(result, node):
            return f"taken from the file's claim: {finding}"
        return "taken from the file's claim"
    if any(protos.subgraphs(node)):
        return "from its subgraphs"
    return "from its function"


def _formulas(result: Inference, frame: Frame, node: NodeProto, name: str, rule: Rule) -> list[str]:
    """The output's pattern, the `let` names that it rests on, and their values."""
    try:
        inputs = [frame.values[each] for each in node.input]
        attributes = protos.attributes(node, result.walker.model)
        made = frozenset().union(*(names_in(frame.values.get(each)) for each in node.output))
        fresh = made.difference(*map(names_in, inputs)) & frame.facts.fresh_names
        # The rule runs again, and gets the same fresh names in the same order.
        facts = frame.facts.replay(sorted(fresh, key=frame.facts.serials.__getitem__))
        applied = rule.apply(inputs, attributes, node.output[:], facts)
    except (OpsheetError, KeyError):
        return []
    scope, position = applied.scope, node.output[:].index(name)
    ports = [slot.port for slot, places in zip(rule.signature.outputs, applied.output_places) if position in places]
    if not ports:
        return []
    port, value = ports[0], frame.values[name]
    lines, used = [f"{port.name}: {port.pattern}"], list(pattern.formulas(port.pattern))
    if port.value and isinstance(value, Tensor) and value.value:
        lines.append(f"value: {port.value}")
        used.append(port.value)
    names: dict[str, None] = {}
    for formula in used:  # It grows by each `let` that is met.
        for each in formula.names:
            if each not in names and each in scope:
                names[each] = None
                if let := rule.sheet.lets.get(each):
                    lines.append(f"{each}: {let}")
                    used.append(let)
    if values := values_of((each for each in names if scope[each] is not None), scope):
        lines.append(f"with {values}")
    return lines
