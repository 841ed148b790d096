"""`If`. A branch is inferred under its condition, and the results of both are joined."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from ...registry.diagnostics import fault, has_errors
from ...registry.language import operators
from ...registry.language.values import Tensor, Value
from ...registry.symbolic import conditions, dims
from ...registry.symbolic.conditions import Open, Truth, Within
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from .node_context import NodeContext
from .subgraphs import Subgraphs, joined, only_element

_BRANCHES = {True: "then_branch", False: "else_branch"}


def infer_if(context: NodeContext) -> Sequence[Value]:
    call, walker, frame, inputs = Subgraphs(context), context.walk, context.frame, context.inputs
    facts = frame.facts
    if len(inputs) != 1 or inputs[0] is None:
        raise fault("missing-input", "it takes one input, the condition")
    test: Truth = facts.restate(operators.truth(only_element(inputs[0]), facts))
    if isinstance(test, bool):
        return call.run(_BRANCHES[test], (), facts, call.count)
    first, assumed = len(walker.diagnostics), len(facts.assumptions)
    yes = call.run("then_branch", (), facts.branch(test), call.count)
    middle = len(walker.diagnostics)
    no = call.run("else_branch", (), facts.branch(facts.negate(test)), call.count)
    if isinstance(test, Open) and any(_ranks_differ(a, b) for a, b in zip(yes, no)):
        # Exporters write `squeeze(1)` as If(size == 1), which is often open only because a size may be 0.
        names = conditions.symbols(test) - facts.fresh_names
        usual = facts.given(facts.all_of(Within(name, 1, None) for name in names)).restate(test)
        if isinstance(usual, bool) and facts.may_assume(test if usual else facts.negate(test)):
            del walker.diagnostics[first:], facts.assumptions[assumed:]
            del frame.children[context.index, _BRANCHES[not usual]]
            facts.origin = (context.label, context.node.op_type)
            facts.assume(test if usual else facts.negate(test))
            return call.run(_BRANCHES[usual], (), facts, call.count)
    if not (has_errors(walker.diagnostics[first:middle]) and has_errors(walker.diagnostics[middle:])):
        walker.soften(first, "The model can still run where the other branch is taken.")
    picks = _Picks(facts, test if isinstance(test, Open) else (frame, context.node.input[0]))
    return [picks.named(joined(a, b, facts, test), a, b) for a, b in zip(yes, no)]


def _ranks_differ(a: Value, b: Value) -> bool:
    return a.shape is not None and b.shape is not None and len(a.shape) != len(b.shape)


@dataclass(slots=True)
class _Picks:
    """Names for the sizes that one condition picks. The same two sizes always give the same name."""

    facts: Facts
    condition: Hashable
    # By what the first size has more than the second: the first of one such pair, and the pair's name.
    _by_gap: dict[Dim, tuple[Dim, Dim]] = field(default_factory=dict)

    def named(self, value: Value, yes: Value, no: Value) -> Value:
        if not isinstance(value, Tensor) or not (value.shape and yes.shape and no.shape) or None not in value.shape:
            return value
        axes = zip(value.shape, yes.shape, no.shape)
        return replace(value, shape=tuple(self._size(a, b) if size is None else size for size, a, b in axes))

    def _size(self, yes: Dim | None, no: Dim | None) -> Dim | None:
        if yes is None or no is None:
            return None
        facts, gap = self.facts, dims.subtract(yes, no)
        if gap in self._by_gap:  # `P + S + 1` or `S + 1` is one more than `P + S` or `S`.
            earlier, name = self._by_gap[gap]
            if isinstance(more := dims.subtract(yes, earlier), int):
                return dims.add(name, more)
        was_blind = facts.blind
        facts.blind = was_blind or not facts.lost_names.isdisjoint(dims.symbols(yes) | dims.symbols(no))
        name = facts.shared(("picked", self.condition, yes, no))
        facts.blind = was_blind
        self._by_gap.setdefault(gap, (yes, name))
        return name
