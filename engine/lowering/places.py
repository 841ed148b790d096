"""Between a node's flat list of tensors and the inputs or outputs of its sheet, some of which are lists."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from ...registry.diagnostics import OpsheetError
from ...registry.language.values import Value
from ...registry.rules.rule import Rule
from ...registry.sheets.signature import Slot, positions
from ...registry.symbolic.facts import Facts

_Item = TypeVar("_Item")
_MOST_GAPS = 64  # that an absent list leaves in a node, beyond those that the other lists suggest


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
    """The shortest list of inputs in which the rule finds these groups again. None if their lengths don't suit it.

    There is a group for each input of the sheet, and it is empty if that is absent. With a list `[a, b]` and an absent
    bias, the result is `[a, b, None]`: without the gap, `b` would be taken for the bias.
    """
    slots, given = rule.signature.inputs, sum(map(len, groups))
    for total in range(given, (given + 1) * len(slots) + _MOST_GAPS):
        try:
            places = rule.input_places(total, attributes)
        except OpsheetError as error:
            if error.diagnostics[0].code != "bad-count":
                raise
            continue
        if all(map(_suits, slots, groups, places)):
            flat: list[_Item | None] = []
            for group, at in zip(groups, places):
                flat += [*group, *[None] * (len(at) - len(group))]
            return flat
    return None


def _suits(slot: Slot, group: Sequence[object], places: range) -> bool:
    keeps_its_places = not slot.variadic or (slot.optional and slot.port.count is not None)
    return len(group) == len(places) or (not group and keeps_its_places)
