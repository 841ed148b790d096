"""A few conditions that hold for the calls which an op takes, and together rule out those that it refuses.

They are picked from `relations` one at a time, as a rule learner does: each is the one that best purifies the calls
that are still allowed. One may rule out calls that the op takes, where that removes many that it refuses. Such a sheet
is too strict, which its user will notice, but it gives no wrong dim.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .relations import Relation
from .terms import Column, Mask, Table

_MOST_CONDITIONS = 24


@dataclass(frozen=True, slots=True, eq=False)
class Condition:
    text: str
    holds: Mask
    likelihood: float = 1
    absent: tuple[str, ...] = ()  # the optional arguments that it speaks of. It holds if one of them is absent.
    unless: str = ""  # It also holds if this does.

    @property
    def whole_text(self) -> str:
        return " or ".join(filter(None, [self.unless, *(f"{name} is None" for name in self.absent), self.text]))


def learn(
    table: Table, relations: Iterable[Relation], weights: Column, is_plain: Mask, is_refused: Mask
) -> list[Condition]:
    """`weights` says what each call that ran is worth."""
    candidates = list(_useful(_as_conditions(table, relations), weights, is_refused))
    candidates += _useful(_under_flags(table, candidates, is_plain), weights, is_refused)
    if not candidates:
        return []
    chooser = _Chooser(candidates, weights, is_refused)
    best = max((chooser.choose(shares) for shares in ([0.97, 0.8, 0.0], [0.0])), key=chooser.merit)
    return [candidates[index] for index in sorted(best)]


class _Chooser:
    """Conditions go by their index. Of two that are as good, the earlier wins."""

    def __init__(self, candidates: list[Condition], weights: Column, is_refused: Mask) -> None:
        self._weights, self._is_refused = weights, is_refused
        self._holds = np.array([each.holds for each in candidates])
        self._likelihood = np.array([each.likelihood for each in candidates])

    def _allowed(self, chosen: list[int]) -> Mask:
        return np.all(self._holds[chosen], axis=0)

    def _totals(self, weights: Column | Mask) -> Column:
        """For each condition, over the calls for which it holds."""
        counted = weights > 0
        return (self._holds[:, counted] @ weights[counted].astype(float)).round(3)

    def choose(self, shares: list[float]) -> list[int]:
        """In stages. In each, a condition must keep at least that share of the calls that ran."""
        chosen: list[int] = []
        for share in shares:
            while len(chosen) < _MOST_CONDITIONS and (best := self._next(chosen, share)) is not None:
                chosen.append(best)
        return self._improved(chosen)

    def merit(self, chosen: list[int]) -> float:
        allowed = self._allowed(chosen)
        kept = (self._weights * allowed).sum() * self._likelihood[chosen].prod()
        return float(kept - 4 * (self._is_refused & allowed).sum())

    def _next(self, chosen: list[int], share: float) -> int | None:
        allowed = self._allowed(chosen)
        good, bad = (self._weights * allowed).sum(), (self._is_refused & allowed).sum()
        kept, left = self._totals(self._weights * allowed), self._totals(self._is_refused & allowed)
        is_worth_it = (bad - left >= 2) & (good - kept <= 4 * (bad - left)) & (kept >= max(1, share * good))
        if not is_worth_it.any():
            return None
        with np.errstate(all="ignore"):
            gain = kept * (np.log(kept / (kept + left)) - np.log(good / (good + bad)))
        return int(np.where(is_worth_it, gain * self._likelihood**3, -np.inf).argmax())

    def _improved(self, chosen: list[int]) -> list[int]:
        """Drops each that the others make needless, and trades one or two for a single one that is no worse."""
        for count in (1, 2, 1):
            for part in itertools.combinations(reversed(chosen), count):
                if set(part) <= set(chosen):
                    chosen = self._traded(chosen, part)
        return chosen

    def _traded(self, chosen: list[int], part: tuple[int, ...]) -> list[int]:
        others = [each for each in chosen if each not in part]
        allowed, before = self._allowed(others), self._allowed(chosen)
        exposed = self._is_refused & allowed & ~before
        if not exposed.any():
            return others
        worth = self._totals(self._weights * allowed) * self._likelihood * (self._totals(exposed) == 0)
        if worth.max() >= (self._weights * before).sum() * self._likelihood[list(part)].prod() - 0.01:
            return [*others, int(worth.argmax())]
        return chosen


def _as_conditions(table: Table, relations: Iterable[Relation]) -> Iterator[Condition]:
    flags = table.flags()
    absent = {text.removesuffix(" is None"): mask for text, mask in flags.items() if text.endswith(" is None")}
    yield from (Condition(text, mask) for text, mask in flags.items())
    for text, holds, likelihood in relations:
        names = tuple(name for name in re.findall(r"(?<![\w.])\w+", text) if name in absent)
        yield Condition(
            text, np.any([holds, *(absent[name] for name in names)], axis=0), likelihood, tuple(dict.fromkeys(names))
        )


def _useful(candidates: Iterable[Condition], weights: Column, is_refused: Mask) -> Iterator[Condition]:
    seen: set[bytes] = set()
    least = 0.1 * weights.sum()
    for each in candidates:
        key = each.holds.tobytes()
        if key not in seen and weights @ each.holds >= least and (is_refused & ~each.holds).any():
            yield each
        seen.add(key)


def _under_flags(table: Table, candidates: list[Condition], is_plain: Mask) -> list[Condition]:
    """Those that hold for one setting of a flag, as the sizes that must match differ with `transpose`."""
    found = []
    sometimes = [each for each in candidates if not each.holds[is_plain].all()]
    for text, mask in table.flags().items():
        if (is_plain & mask).any() and (where := is_plain & ~mask).sum() >= 10:
            for each in sometimes:
                if each.holds[where].all():
                    found.append(replace(each, holds=each.holds | mask, likelihood=0.95 * each.likelihood, unless=text))
    return found
