"""One difference between an old and a new sheet, and the words for the kinds that recur."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ..language.formula import Formula
from ..sheets.records import Condition
from .fingerprint import Meaning
from .implication import follows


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


def checks(conditions: Sequence[Condition]) -> list[Formula]:
    """Those that can refuse a node."""
    return [each.check for each in conditions if not each.warns]


def further(conditions: Sequence[Condition], mine: Meaning, given: Sequence[Condition], theirs: Meaning) -> list[str]:
    """The texts of the conditions that a node may fail, though it meets those that are `given`."""
    found = (check.text for check in checks(conditions) if not follows([[check]], mine, checks(given), theirs))
    return list(dict.fromkeys(found))


def quoted(texts: Iterable[str]) -> str:
    return " and ".join(f"`{text}`" for text in texts)


def compare_conditions(old: Sequence[Condition], new: Sequence[Condition], was: Meaning, now: Meaning) -> Differences:
    old_texts, new_texts = ([check.text for check in checks(each)] for each in (old, new))
    added = further(new, now, old, was)
    for text in added:
        if text in old_texts:
            yield breaking(f"`{text}` is changed, by a formula that it uses")
        else:
            yield breaking(f"now requires `{text}`")
    laxer = [text for text in new_texts if text not in old_texts and text not in added]
    for text in further(old, was, new, now):
        if text in added:
            continue
        if text in new_texts:
            yield harmless(f"`{text}` is wider, by a formula that it uses")
        elif laxer:
            yield harmless(f"no longer requires `{text}`, only {quoted(laxer)}")
        else:
            yield harmless(f"no longer requires `{text}`")
