"""Between a node's flat list of tensors and the inputs or outputs of its sheet, some of which are lists."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from ...registry.language.values import Value
from ...registry.rules.rule import Rule
from ...registry.sheets.signature import positions
from ...registry.symbolic.facts import Facts
from ...registry.tools.example_layout import at_counted_places

_Item = TypeVar("_Item")


def output_places(
    rule: Rule, inputs: Sequence[Value | None], attributes: Mapping[str, object], total: int
) -> list[range]:
    """For each output of the sheet, its places in a node with `total` outputs. Raises if the inputs can't tell."""
    slots = rule.signature.outputs
    if sum(slot.variadic for slot in slots) <= 1:
        return positions(slots, total)
    return rule.output_places(rule.bind(inputs, attributes, total, Facts()), total)


def flat_inputs(
    rule: Rule, groups: Sequence[Sequence[_Item]], attributes: Mapping[str, object]
) -> list[_Item | None] | None:
    """The shortest list of inputs in which the rule finds these groups again. None if their lengths don't suit it."""
    return at_counted_places(groups, lambda total: rule.input_places(total, attributes))
