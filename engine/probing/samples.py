"""Nodes to ask about, from the generator that `verify` uses. They are as ordinary as the op's sheets allow."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator

from ...registry.language.values import Container, Tensor
from ...registry.lookup.registry import Registry, rule_of
from ...registry.rules.rule import Rule
from ..verify import generate, mutate
from ..verify.case import Case, shapes_in
from ..verify.compare import predict
from ..verify.repair import accepted, repaired

_LEAST_SAMPLES, _MOST_SAMPLES = 4, 10
_TRIES = 10
_USUAL_RANK = 4  # Accelerators are made for images first.


def samples(registry: Registry, domain: str, op: str, opset: int) -> list[Case]:
    """Examples come first, the likeliest to be taken at the head. There are none for an op with a subgraph."""
    chance = random.Random(f"{domain} {op}")
    rules = registry.rules(domain, op, opset).rules
    found = sorted((case for rule in rules for case in _from_examples(registry, rule, chance)), key=_oddness)
    drawn = (repaired(generate.from_patterns(rule, chance), chance) for _ in range(4 * _TRIES) for rule in rules)
    usable = (case for case in drawn if case and _is_usable(case))
    if (missing := _LEAST_SAMPLES - len(found)) > 0:
        found += sorted(itertools.islice(usable, _TRIES), key=_oddness)[:missing]
    return found[:_MOST_SAMPLES]


def _from_examples(registry: Registry, rule: Rule, chance: random.Random) -> Iterator[Case]:
    for example in rule.sheet.examples:
        if example.error or example.op not in (None, rule.op):
            continue
        own_rule = rule_of(rule.sheet, rule.op, example.opset or registry.last_opset(rule.sheet, rule.op))
        for _ in range(_TRIES):
            case = generate.from_example(example, own_rule, chance)
            if case and _is_usable(case := mutate.at_opset(case, rule)):
                yield case
                break


def _is_usable(case: Case) -> bool:
    """Many providers refuse an empty tensor, which says nothing of the op."""
    if any(item.required and name not in case.attributes for name, item in case.rule.signature.attributes.items()):
        return False
    if not accepted(case):
        return False
    values = [*filter(None, case.inputs), *predict(case).outputs]
    return not any(0 in shape for value in values for shape in shapes_in(value))


def _oddness(case: Case) -> tuple[int, ...]:
    """Optional inputs count in its favour, since the table can limit only the dtypes of those that are there."""
    inputs = [value for value in case.inputs if value]
    containers = sum(isinstance(value, Container) for value in inputs)
    slots = sum(map(bool, case.groups))
    rank = _USUAL_RANK
    if inputs and isinstance(inputs[0], Tensor):
        rank = len(inputs[0].shape or ())
    return containers, -slots, sum(case.outputs), abs(rank - _USUAL_RANK), len(case.attributes)
