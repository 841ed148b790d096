"""Keeps the lists of a case as long as its sheet's `count`s say, when an attribute or another list changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ...registry.diagnostics import OpsheetError
from ...registry.language.values import NOTHING_KNOWN, Value
from ...registry.rules.rule import Rule
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from .case import Case

_MOST_INPUTS = 40


def is_counted(rule: Rule) -> bool:
    return any(slot.port.count for slot in rule.signature.inputs)


def _layouts(rule: Rule, attributes: Mapping[str, object]) -> Iterator[list[range]]:
    """The places of the inputs, for each number of them that the sheet takes. The shortest is first."""
    for total in range(1, _MOST_INPUTS):
        try:
            rule.bind([NOTHING_KNOWN] * total, attributes, UNKNOWN, Facts())
            places = rule.input_places(total, attributes)
        except OpsheetError:
            continue
        if places[-1].stop == total:
            yield places


def relisted(case: Case, groups: Sequence[Sequence[Value]], most: int = 6) -> Iterator[Case]:
    """Up to `most` cases with ever longer lists, each filled by repeating the tensors of its group.

    So two lists that share a size tensor by tensor still do. An input whose group is empty is absent.
    """
    for _, places in zip(range(most), _layouts(case.rule, case.attributes)):
        inputs: list[Value | None] = []
        for group, at in zip(groups, places):
            tensors: Sequence[Value | None] = group or [None]
            inputs += [tensors[index % len(tensors)] for index in range(len(at))]
        yield replace(case, inputs=tuple(inputs))


def with_all_outputs(case: Case) -> Case:
    """With as many outputs as the inputs ask for, if the sheet has a list of them."""
    if not any(slot.variadic for slot in case.rule.signature.outputs):
        return case
    # The sizes may still be wrong, and most counts don't need them.
    for inputs in (case.known, [value and NOTHING_KNOWN for value in case.inputs]):
        with suppress(OpsheetError):
            total = case.rule.output_total(case.rule.bind(inputs, case.attributes, len(case.outputs), Facts()))
            if total and total != len(case.outputs) and total <= _MOST_INPUTS:
                return replace(case, outputs=(True,) * total)
            break
    return case
