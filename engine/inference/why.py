"""Where a tensor's shape comes from, or where it was lost."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from onnx import NodeProto

from ...registry.diagnostics import OpsheetError, fault, suggest
from ...registry.language import pattern
from ...registry.language.numbers import Real
from ...registry.language.operators import show
from ...registry.language.values import Tensor, Value
from ...registry.rules.rule import Rule, values_of
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Expr
from ..model import protos
from .frame import Frame
from .result import Inference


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


def _makers(frame: Frame) -> Iterator[tuple[str, tuple[Frame, NodeProto | None]]]:
    for child in frame.children.values():
        if child.graph is not None:
            yield from _makers(child)
    yield from ((name, (frame, None)) for name in frame.values)
    yield from ((name, (frame, node)) for node in frame.nodes for name in node.output if name in frame.values)


def _symbols(value: Value | None, elements: bool = True) -> frozenset[Expr]:
    if not isinstance(value, Tensor):
        return _symbols(value.item) if value else frozenset()
    items = [item.base if isinstance(item, Real) else item for item in (value.value or ()) * elements]
    return frozenset().union(*(dims.symbols(n) for n in (*(value.shape or ()), *items) if isinstance(n, Expr)))


def why(result: Inference, tensor: str) -> list[Link]:
    """From the tensor back to the model's inputs."""
    makers = dict(_makers(result.frame))
    if tensor not in makers:
        raise fault("bad-argument", f"the model has no tensor `{tensor}`{suggest(tensor, list(makers)[:50_000])}")
    lost = result.frame.facts.lost_names
    steps, seen, queue = [], set(), deque([tensor])
    while queue:
        name, passed = queue.popleft(), 0
        while name not in seen:
            seen.add(name)
            frame, node = makers[name]
            value = frame.values[name]
            given = [
                (each, frame.values[each])
                for each in (node.input if node else ())
                if each in makers and frame.values.sees(each)
            ]
            same = [each for each, other in given if _hands_on(other, value)]
            if same and name != tensor:
                name, passed = same[0], passed + 1
                continue
            steps.append(_step(result, frame, node, name, passed, bool(same)))
            if is_unknown(value):
                queue += [each for each, other in given if is_unknown(other)][:1]
            else:
                wanted = _symbols(value)
                queue += [each for each, other in given if is_unknown(other)][:1] if wanted & lost else []
                queue += same[:1] or [
                    each for each, other in given if _symbols(other) & wanted or (not wanted and makers[each][1])
                ]
    return steps


def _hands_on(given: Value, made: Value) -> bool:
    if is_unknown(made):
        return is_unknown(given)
    return (
        isinstance(given, Tensor)
        and isinstance(made, Tensor)
        and (given.shape, given.value) == (made.shape, made.value)
    )


def _step(result: Inference, frame: Frame, node: NodeProto | None, name: str, passed: int, handed: bool) -> Link:
    value = frame.values[name]
    elements = f" = {show(value.value)}" if isinstance(value, Tensor) and value.value else ""
    typed = show(result.final(value)) + elements
    if node is None:
        is_input = frame.graph is not None and any(info.name == name for info in frame.graph.input)
        return Link(name, typed, None, None, "an input" if is_input else "a constant", [], None, passed)
    label, rule = protos.label(node), result.walker.rule(frame, node)
    said = [
        item.cause
        for item in result.diagnostics
        if item.node == label or (item.code == "unknown-op" and item.op == node.op_type)
    ]
    reason = ""
    if is_unknown(value) and not handed:
        reason = f"lost here: {said[0] if said else 'the type depends on what is not known of the inputs'}"
    elif result.walker.is_doubted(value) and not rule:
        reason = f"taken from the file's claim{': ' + said[0] if said else ''}"
    elif not rule:
        reason = "from its subgraphs" if any(protos.subgraphs(node)) else "from its function"
    formulas = _formulas(result, frame, node, name, rule) if rule else []
    return Link(name, typed, label, node.op_type, reason, formulas, str(rule.sheet.place) if rule else None, passed)


def _formulas(result: Inference, frame: Frame, node: NodeProto, name: str, rule: Rule) -> list[str]:
    """The output's pattern, the `let` names that it rests on, and their values."""
    try:
        inputs = [frame.values[each] for each in node.input]
        attributes = protos.attributes(node, result.walker.model)
        made = frozenset().union(*(_symbols(frame.values.get(each)) for each in node.output))
        fresh = made.difference(*map(_symbols, inputs)) & frame.facts.fresh_names
        facts = frame.facts.replay(sorted(fresh, key=lambda size: int(size.name.rpartition("_")[2])))
        applied = rule.apply(inputs, attributes, node.output[:], facts)
    except (OpsheetError, KeyError):
        return []
    scope, position = applied.scope, node.output[:].index(name)
    ports = [slot.port for slot, places in zip(rule.signature.outputs, applied.output_places) if position in places]
    if not ports:
        return []
    lines, used = [f"{ports[0].name}: {ports[0].pattern}"], list(pattern.formulas(ports[0].pattern))
    if ports[0].value and getattr(frame.values[name], "value", None):
        lines.append(f"value: {ports[0].value}")
        used.append(ports[0].value)
    names: dict[str, None] = {}
    for formula in used:
        for each in formula.names:
            if each not in names and each in scope:
                names[each] = None
                if let := rule.sheet.lets.get(each):
                    lines.append(f"{each}: {let}")
                    used.append(let)
    if values := values_of((each for each in names if scope[each] is not None), scope):
        lines.append(f"with {values}")
    return lines
