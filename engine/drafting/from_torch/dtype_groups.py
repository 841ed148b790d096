"""Which dtypes an op takes, as groups of arguments that share one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .changes import DTYPES
from .explore import Explorer
from .records import Call

_TRIES = 60  # of mixed dtypes


@dataclass(slots=True)
class Group:
    names: list[str]  # of inputs, and of `dtype` attributes
    dtypes: list[str]  # The first is that of the first call.


def find_groups(explorer: Explorer, first: Call) -> list[Group]:
    """Arguments go apart where the op takes any mix of their dtypes, unless that would lose a dtype."""
    apart: list[Group] = []
    for names in _by_dtype(explorer, first):
        parts = [_group(explorer, first, [name]) for name in names]
        if tied := [each.names[0] for each in parts if len(each.dtypes) == 1]:
            parts = [_group(explorer, first, tied), *(each for each in parts if len(each.dtypes) > 1)]
        whole = _group(explorer, first, names)
        if all(set(whole.dtypes) <= set(each.dtypes) for each in parts):
            apart += parts
        else:
            apart.append(whole)
    if _refused_mix(explorer, first, apart):
        return together(explorer, first)
    return apart


def together(explorer: Explorer, first: Call) -> list[Group]:
    """The arguments that share a dtype in the first call always do."""
    groups = [_group(explorer, first, names) for names in _by_dtype(explorer, first)]
    while mix := _refused_mix(explorer, first, groups):
        narrow(groups, first.with_dtypes(mix))
    return groups


def _by_dtype(explorer: Explorer, first: Call) -> list[list[str]]:
    found: dict[str, list[str]] = {}
    for each in (*explorer.op.inputs, *explorer.op.attributes):
        if each.type != "string" and (dtype := first.dtype(each.name)):
            found.setdefault(dtype, []).append(each.name)
    return list(found.values())


def _group(explorer: Explorer, first: Call, names: list[str]) -> Group:
    tried = dict.fromkeys(filter(None, [first.dtype(names[0]), *DTYPES]))
    return Group(names, [each for each in tried if explorer.takes(first.with_dtypes(dict.fromkeys(names, each)))])


def _refused_mix(explorer: Explorer, first: Call, groups: list[Group]) -> Mapping[str, str] | None:
    for _ in range(_TRIES):
        if not explorer.takes(first.with_dtypes(mix := any_mix(explorer, groups))):
            return mix
    return None


def any_mix(explorer: Explorer, groups: list[Group]) -> dict[str, str]:
    chosen = [explorer.chance.choice(group.dtypes) for group in groups]
    return {name: dtype for group, dtype in zip(groups, chosen) for name in group.names}


def usual(groups: list[Group]) -> dict[str, str]:
    return {name: group.dtypes[0] for group in groups for name in group.names}


def allows(groups: list[Group], call: Call) -> bool:
    used = [{call.dtype(name) for name in group.names} - {None} for group in groups]
    return all(len(dtypes) <= 1 and dtypes <= set(group.dtypes) for group, dtypes in zip(groups, used))


def narrow(groups: list[Group], refused: Call) -> None:
    """Rules out a mix of dtypes, by dropping the rarest of them."""
    options = [
        (DTYPES.index(dtype) if dtype in DTYPES else len(DTYPES), index, dtype)
        for index, group in enumerate(groups)
        for dtype in group.dtypes[1:]
        if dtype in map(refused.dtype, group.names)
    ]
    if options:
        _, index, dtype = max(options)
        groups[index].dtypes.remove(dtype)
