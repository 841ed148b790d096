"""One difference between an old and a new sheet, and the words for the kinds that recur."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ..sheets.records import Condition
from .fingerprint import Meaning


class Difference(NamedTuple):
    breaks: bool
    message: str


Differences: TypeAlias = Iterator[Difference]


def breaking(message: str) -> Difference:
    return Difference(True, message)


def harmless(message: str) -> Difference:
    return Difference(False, message)


def about(subject: str, differences: Iterable[Difference]) -> Differences:
    """The same differences, each led by its subject."""
    for each in differences:
        yield Difference(each.breaks, f"{subject} {each.message}")


def restriction(subject: str, word: str, before: bool, after: bool) -> Differences:
    """For something that asks more of a node, such as `static`."""
    if after and not before:
        yield breaking(f"{subject} is now {word}")
    elif before and not after:
        yield harmless(f"{subject} is no longer {word}")


def checks(conditions: Sequence[Condition], meaning: Meaning) -> dict[str, str]:
    """The text of each condition that can refuse a node, by its fingerprint."""
    return {meaning.formula(each.check): each.check.text for each in conditions if not each.warns}


def compare_conditions(old: Sequence[Condition], new: Sequence[Condition], was: Meaning, now: Meaning) -> Differences:
    before, after = checks(old, was), checks(new, now)
    gone = [text for key, text in before.items() if key not in after]
    added = [text for key, text in after.items() if key not in before]
    for text in added:
        if text in gone:
            yield breaking(f"`{text}` is changed, by a formula that it uses")
        else:
            yield breaking(f"now requires `{text}`")
    for text in gone:
        if text not in added:
            yield harmless(f"no longer requires `{text}`")
