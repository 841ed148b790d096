"""One error for sizes that the user set and the model does not take.

With `H=600`, inference fails at some node deep in the model, in that node's terms. So the model is inferred once more
with the numbers taken out, which gives the rule that `H` must meet. That costs nothing unless a node has failed.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import onnx

from ...registry.diagnostics import Diagnostic, OpsheetError
from ...registry.lookup.registry import Registry
from ...registry.rules.rule import RUN_TIME_CODES
from ...registry.symbolic import conditions, dims, runs
from ...registry.symbolic.facts import Fact
from ...registry.symbolic.runs import ITSELF
from ..inference import infer as inference
from ..inference.result import Inference
from ..model.file import Model
from . import words
from .legal import LegalSizes, Neighbours, node_errors


class _Breach(NamedTuple):
    fact: Fact  # the first that is broken
    cause: str
    neighbours: dict[str, Neighbours]  # of each size at fault


def infer(
    source: str | os.PathLike[str] | onnx.ModelProto | Model,
    registry: Registry,
    dims: Mapping[str, object] | None = None,
    inputs: Mapping[str, Sequence[object]] | None = None,
    strict: bool = False,
) -> Inference:
    """An inference in which the errors that an illegal size causes are replaced by one that names it."""
    result = inference.infer(source, registry, dims, inputs)
    result.diagnostics = explained(result)
    if strict and (found := inference.findings(result.diagnostics, strict)):
        raise OpsheetError(*found)
    return result


def explained(result: Inference) -> list[Diagnostic]:
    """The diagnostics of an inference, with one error in place of those that illegal sizes cause."""
    failures = [item for item in node_errors(result) if item.code in RUN_TIME_CODES]
    if not failures or not (opened := result.sizes.opened()).numbers:
        return result.diagnostics
    try:
        general = inference.infer(result.walker.model, result.walker.registry, opened.settings, opened.shapes)
        breaches = _breaches(LegalSizes(general), opened.numbers)
    except OpsheetError:
        return result.diagnostics
    always_failing = {item.node for item in node_errors(general)}
    caused = [item for item in failures if item.node not in always_failing]
    if not breaches or not caused:
        return result.diagnostics
    return [_error(breaches, opened.numbers, caused[0]), *(item for item in result.diagnostics if item not in caused)]


def _breaches(legal: LegalSizes, numbers: Mapping[str, int]) -> list[_Breach]:
    """Each size that breaks its own rule. If none does, the first rule on several sizes that is broken."""
    domains = {name: [range(value, value + 1)] for name, value in numbers.items() if name in legal.names}
    found = []
    for name, (wanted,) in domains.items():
        own = [fact for fact in legal.facts if _names(fact) == [name]]
        if broken := [fact for fact in own if not runs.where(fact.condition, [wanted], {name: ITSELF})]:
            cause = f"{name} is {numbers[name]}, but must be {words.rule(name, own)}"
            neighbours = legal.neighbours(name, wanted, domains)
            if neighbours == (None, None):  # Another size is at fault too.
                neighbours = legal.neighbours(name, wanted, {})
            found.append(_Breach(broken[0], cause, {name: neighbours}))
    if found or legal.search(domains).solution() is not None:
        return found
    for count, fact in enumerate(legal.facts, 1):
        names = [name for name in _names(fact) if name in domains]
        if legal.search(domains, facts=legal.facts[:count]).solution() is None:
            names = names or list(domains)
            given = " and ".join(f"{name} is {numbers[name]}" for name in names)
            around = {name: legal.neighbours(name, domains[name][0], domains) for name in names}
            return [_Breach(fact, f"{given}, but the model needs {fact}", around)]
    return []


def _names(fact: Fact) -> list[str]:
    return sorted(map(dims.text, conditions.symbols(fact.condition)))


def _error(breaches: list[_Breach], numbers: Mapping[str, int], failure: Diagnostic) -> Diagnostic:
    """It keeps the code, the node and the values of the first failure, for programs that read those."""
    neighbours = {name: around for breach in breaches for name, around in breach.neighbours.items()}
    help = "\n".join(filter(None, (words.nearest(name, around) for name, around in neighbours.items())))
    nearest = [f"{name}={value}" for name, around in neighbours.items() for value in around if value is not None]
    values = {
        "dims": tuple(f"{name}={numbers[name]}" for name in neighbours),
        "conditions": tuple(str(breach.fact) for breach in breaches),
        "nearest": tuple(nearest),
    }
    cause = "\n".join(breach.cause for breach in breaches)
    if failure.code == "unmet-condition":  # The sheet's author may have put it well.
        cause += f"\n{failure.cause}"
    help = help or "`opsheet sizes` says which sizes the model takes."
    return replace(failure, message=cause, help=help, values={**failure.values, **values})
