"""The conditions of a core, tried on a node."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..diagnostics import OpsheetError
from ..language.formula import Formula
from ..language.operators import listed, show
from ..language.scope import NotYetBoundError, Scope
from ..language.values import Tensor
from ..rules.rule import explain
from ..sheets.records import Condition
from ..symbolic import dims
from ..symbolic.conditions import Truth
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN
from .subject import Miss, Operand

_MOST_SPLITS = 6  # Each doubles the work.


def condition_misses(
    conditions: Iterable[Condition], new_scope: Callable[[], Scope | None], facts: Facts, about: str = ""
) -> Iterator[Miss]:
    """Open conditions become constraints of `facts`."""
    if (scope := new_scope()) is None:
        return
    scope.facts = facts
    for condition in conditions:
        try:
            holds = _decide(condition.check, scope, new_scope, _MOST_SPLITS)
            if condition.warns:
                if holds is False:
                    yield Miss("warning", text=about + explain(condition, scope), condition=condition)
            elif holds is UNKNOWN:
                yield Miss("doubt", text=f"`{condition.check}` could not be decided", condition=condition)
            elif not scope.require(holds):
                yield Miss("condition", text=about + explain(condition, scope), condition=condition)
                return  # It may guard those after it.
        except NotYetBoundError as error:
            yield Miss("unknown", text=f"`{condition.check}` names `{error}`, which the op does not have")
        except OpsheetError as error:
            yield Miss("unknown", text=error.diagnostics[0].message)


def _decide(check: Formula, scope: Scope, new_scope: Callable[[], Scope | None], splits: int) -> Truth:
    """The length of `[d for d in shape if d != 1]` is unknown for a symbolic `d`, so each case is tried apart."""
    scope.open_filter = None
    holds, facts = check.holds(scope), scope.facts
    if holds is not UNKNOWN or (test := scope.open_filter) is None or not splits:
        return holds
    cases = (test, facts.negate(test))
    answers = []
    for case in cases:
        inner = new_scope()
        assert inner is not None  # as it was the first time
        inner.facts = facts.branch(case)
        answers.append(_decide(check, inner, new_scope, splits - 1))
    if answers[0] == answers[1]:
        return answers[0]
    return facts.any_of([facts.all_of(pair) for pair in zip(cases, answers)])


def tensor_misses(conditions: Sequence[Condition], operands: Sequence[Operand], facts: Facts) -> Iterator[Miss]:
    """What a core asks of every tensor, up to the first tensor that fails it."""
    if not conditions:
        return
    for operand, tensor in _tensors(operands):
        misses = list(condition_misses(conditions, partial(_tensor_scope, tensor, facts), facts, f"for {operand}, "))
        yield from misses
        if any(miss.kind == "condition" for miss in misses):
            return


def _tensor_scope(tensor: Tensor, facts: Facts) -> Scope:
    scope = Scope(facts)
    scope["tensor"] = replace(tensor, value=None, ramp=None)
    return scope


def size_misses(operands: Sequence[Operand], facts: Facts) -> Iterator[Miss]:
    """For a core that takes fixed sizes only: the first tensor that has others."""
    for operand, tensor in _tensors(operands):
        sizes = [facts.simplify(size) for size in tensor.shape or () if size is not None]
        names = frozenset().union(*map(dims.symbols, sizes))
        if names - facts.lost_names:
            text = f"it takes fixed sizes only, and {operand} is {show(listed(tuple(sizes)))}"
            yield Miss("size", operand, text=text)
            return
        if names or tensor.shape is None:
            yield Miss("unknown", text=f"it takes fixed sizes only, and those of {operand} are not known")


def _tensors(operands: Sequence[Operand]) -> Iterator[tuple[Operand, Tensor]]:
    for operand in operands:
        if operand.side != "attribute" and isinstance(operand.value, Tensor):
            yield operand, operand.value
