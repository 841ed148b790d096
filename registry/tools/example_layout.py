"""An example names its tensors, and a node has them in one flat list. This finds the place of each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from ..diagnostics import OpsheetError, Place, fault, suggestion
from ..sheets.records import Sample
from ..sheets.signature import Slot

Group: TypeAlias = tuple[Sample, ...]  # what an example gives for one input or output; empty if that is absent
FindPlaces: TypeAlias = Callable[[int], list[range]]  # of each input or output, in a node that has so many

_Item = TypeVar("_Item")
_MOST_EMPTY_PLACES = 1024


def by_slot(given: Mapping[str, Sample | Group | None], slots: Sequence[Slot], place: Place) -> list[Group]:
    known = {name for slot in slots for name in (slot.port.name, slot.port.outside)}
    for name in given:
        if name not in known:
            cause, help = f"the op has no tensor `{name}` here", suggestion(name, known)
            raise fault("bad-example", cause, getattr(name, "place", place), help=help, name=str(name))
    groups: list[Group] = []
    for slot in slots:
        name = slot.port.name
        entry = given.get(name, given.get(slot.port.outside))
        if entry is None:
            groups.append(())
        elif isinstance(entry, Sample):
            groups.append((entry,))
        elif slot.variadic:
            groups.append(entry)
        else:
            raise fault("bad-example", f"`{name}` is one tensor, not a list", place, name=name)
    return groups


def in_a_row(groups: Sequence[Group], slots: Sequence[Slot]) -> list[Sample | None]:
    """An absent tensor has one empty place, and an absent list has none."""
    samples: list[Sample | None] = []
    for group, slot in zip(groups, slots):
        if group or slot.variadic:
            samples += group
        else:
            samples.append(None)
    while samples and samples[-1] is None:
        samples.pop()
    return samples


def at_counted_places(groups: Sequence[Sequence[_Item]], find_places: FindPlaces) -> list[_Item | None] | None:
    """The shortest node in which each group fills its places, or None if there is no such node.

    Each input or output has a group, which is empty if it is absent. With a list `[a, b]` and an absent bias, the
    result is `[a, b, None]`: without the gap, `b` would be taken for the bias.
    """
    least = sum(map(len, groups))
    for total in range(least, (least + 1) * len(groups) + _MOST_EMPTY_PLACES):
        try:
            places = find_places(total)
        except OpsheetError as error:
            if error.diagnostics[0].code != "bad-count":
                raise
            continue
        if all(len(group) == len(at) for group, at in zip(groups, places) if group):
            samples: list[_Item | None] = [None] * total
            for group, at in zip(groups, places):
                samples[at.start : at.start + len(group)] = group
            return samples
    return None
