"""Names for the axes of the inputs, and formulas over terms rewritten with those names.

With `x.shape[-1] == w.shape[1]` and the output `*x.shape[:-1], w.shape[0]`, where `x` has any rank and `w` has 2, the
patterns are `[*x_dims, x_last]` and `[w0, x_last]`, and the output is `*x_dims, w0`. The condition is no longer needed.
A term that no pattern can name stays as it is written.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from .conditions import Condition

_AFTER_SHAPE = r"((?:\[[^\]]*\])*)"
_INDEX = re.compile(r"\[(-?\d+)\]")
_CUT = re.compile(r"(?:\[(\d*):(?:-(\d+))?\])?")


@dataclass(slots=True)
class _Layout:
    """The items of one input's pattern, of which one may be starred. With `axis`, they are `*before, n, *after`."""

    items: list[str]
    axis: str = ""

    @property
    def least_rank(self) -> int:
        return sum(not item.startswith("*") for item in self.items)

    def pick(self, subscript: str) -> str | list[str] | None:
        """What `x.shape` with this subscript is, if the items can say it."""
        if self.axis:
            before, size, after = self.items
            parts: dict[str, str | list[str]] = {"": self.items, f"[{self.axis}]": size, f"[:{self.axis}]": [before]}
            return (parts | {f"[{self.axis}:][1:]": [after]}).get(subscript)
        stars = [at for at, item in enumerate(self.items) if item.startswith("*")]
        head = tail = len(self.items)
        if stars:
            head, tail = stars[0], len(self.items) - 1 - stars[0]
        if (index := _INDEX.fullmatch(subscript)) and -tail <= int(index[1]) < head:
            return self.items[int(index[1])]
        if (cut := _CUT.fullmatch(subscript)) and int(cut[1] or 0) <= head and int(cut[2] or 0) <= tail:
            return self.items[int(cut[1] or 0) : len(self.items) - int(cut[2] or 0)]
        return None


class Patterns:
    """`ranks` has those that each input may have, by the tensor that stands for it in terms."""

    def __init__(
        self,
        ranks: Mapping[str, set[int]],
        optional: Collection[str],
        conditions: Sequence[Condition],
        outputs: Sequence[str],
        new_name: Callable[[str], str],
    ) -> None:
        self._ranks, self._new_name = ranks, new_name
        used = " ".join([*(each.whole_text for each in conditions), *outputs])
        self._layouts = {name: self._layout(name, used) for name in ranks}
        self._order = [item for layout in self._layouts.values() for item in layout.items]
        self._settled: dict[str, list[str]] = {}  # the items that stand for a name which is no longer used
        rest = [each for each in conditions if not self._absorbs(each)]
        self.require: list[str] = []  # what the patterns can't say
        for name, seen in ranks.items():
            if min(seen) > self._least_rank(name):
                condition = f"{name}.rank >= {min(seen)}"
                if name in optional:
                    condition = f"{name} is None or {condition}"
                self.require.append(condition)
        rest = [each for each in rest if not self._is_implied(each, outputs)]
        self.require += dict.fromkeys(self.text(each.whole_text) for each in rest)

    def _layout(self, name: str, used: str) -> _Layout:
        stem, ranks = name.removesuffix("[0]"), self._ranks[name]
        joint = "_" if stem[-1].isdigit() else ""
        if len(ranks) == 1:
            return _Layout([self._new_name(f"{stem}{joint}{axis}") for axis in range(min(ranks))])
        subscripts = re.findall(rf"(?<![\w.]){re.escape(name)}\.shape{_AFTER_SHAPE}", used)
        axes = {word for subscript in subscripts for word in re.findall(r"[^\W\d]\w*", subscript)}
        if len(axes) == 1:
            items = [self._new_name(f"{stem}_{word}") for word in ("before", "size", "after")]
            return _Layout([f"*{items[0]}", items[1], f"*{items[2]}"], *axes)
        head = tail = 0
        for subscript in subscripts:
            if index := _INDEX.fullmatch(subscript):
                wanted = max(head, int(index[1]) + 1), max(tail, -int(index[1]))
            elif cut := _CUT.fullmatch(subscript):
                wanted = max(head, int(cut[1] or 0)), max(tail, int(cut[2] or 0))
            else:
                continue
            if sum(wanted) <= min(ranks):
                head, tail = wanted
        first = [self._new_name(f"{stem}{joint}{axis}") for axis in range(head)]
        last = [self._new_name(f"{stem}_last{back or ''}") for back in reversed(range(tail))]
        return _Layout([*first, f"*{self._new_name(f'{stem}_dims')}", *last])

    def _resolved(self, items: Sequence[str]) -> list[str]:
        found: list[str] = []
        for item in items:
            found += self._resolved(self._settled[item]) if item in self._settled else [item]
        return found

    def _least_rank(self, name: str) -> int:
        return _Layout(self._resolved(self._layouts[name].items)).least_rank

    def _items_of(self, term: str) -> list[str] | None:
        if term.isdigit():
            return [term]
        if term.startswith("prod(") and (items := self._items_of(term[5:-1])):
            return items if len(items) == 1 and not items[0].startswith("*") else None
        for name, layout in self._layouts.items():
            if term.startswith(f"{name}.shape") and (picked := layout.pick(term.removeprefix(f"{name}.shape"))):
                return self._resolved([picked] if isinstance(picked, str) else picked)
        return None

    def _absorbs(self, condition: Condition) -> bool:
        """Lets the patterns say that two sizes or lists are equal, where they can."""
        sides = list(map(self._items_of, condition.text.split(" == ")))
        if len(sides) != 2 or sides[0] is None or sides[1] is None or condition.unless:
            return False
        left, right = sides[0], sides[1]
        if [item[0] == "*" for item in left] == [item[0] == "*" for item in right]:
            pairs = [sorted(pair, key=self._age) for pair in zip(left, right) if pair[0] != pair[1]]
            if any(new.isdigit() or self._would_tie(old, new, condition) for old, new in pairs):
                return False
            for old, new in pairs:
                if self._resolved([old]) != self._resolved([new]):
                    self._settled[self._resolved([new])[0]] = [old]
            return True
        for star, items in ((right, left), (left, right)):
            is_free = len(star) == 1 and star[0].startswith("*") and star[0] not in items
            if is_free and not condition.absent[1:] and not self._would_tie(items[0], star[0], condition):
                self._settled[star[0]] = items
                return True
        return False

    def _would_tie(self, old: str, new: str, condition: Condition) -> bool:
        """Whether one name for both would still tie two sizes where an input is absent, and the condition is off."""
        optional = set(condition.absent)
        users = {name for name, layout in self._layouts.items() if new in self._resolved(layout.items)}
        olds = {name for name, layout in self._layouts.items() if old in self._resolved(layout.items)}
        return bool(optional) and bool(users - optional) and (old.isdigit() or bool(olds - optional))

    def _age(self, item: str) -> int:
        """A number is kept before any name, and an earlier name before a later one."""
        if item.isdigit():
            return -1
        return self._order.index(item)

    def _is_implied(self, condition: Condition, outputs: Sequence[str]) -> bool:
        if (call := condition.text.removesuffix(" is not None")).startswith("broadcast("):
            return any(call in text and " if " not in text for text in outputs)
        names = re.findall(r"([\w\[\]]+)\.rank", condition.text)
        if not names or ".shape" in condition.text:
            return False
        if match := re.fullmatch(r"-(\S+)\.rank <= (\w+) < \S+", condition.text):
            return self._layouts[match[1]].axis == match[2]
        if re.fullmatch(r"\S+\.rank >= \d", condition.text) and not condition.unless:
            return True
        is_about_ranks = not re.search(r"[^\W\d]", re.sub(r"[\w\[\]]+\.rank| in ", "", condition.text))
        return is_about_ranks and all(len(self._ranks.get(name, ())) == 1 for name in names)

    def items(self, name: str) -> str:
        """What stands between the brackets of an input's pattern."""
        layout = self._layouts[name]
        if layout.axis:
            before, size, after = (", ".join(self._resolved([item])) for item in layout.items)
            return f"{before}, {size} @ {layout.axis}, {after}"
        return ", ".join(self._resolved(layout.items))

    def text(self, formula: str) -> str:
        for name, layout in self._layouts.items():

            def rewritten(match: re.Match[str], layout: _Layout = layout) -> str:
                picked = layout.pick(match[2])
                if picked is None:
                    return match[0]
                if isinstance(picked, str):
                    return match[1] + self._resolved([picked])[0]
                items = self._resolved(picked)
                if match[1]:
                    return ", ".join(items) or "*[]"
                if len(items) == 1 and items[0].startswith("*"):
                    return items[0][1:]
                if not match[2]:
                    return match[0]
                return f"[{', '.join(items)}]"

            formula = re.sub(rf"((?<![^ \[])\*|)(?<![\w.]){re.escape(name)}\.shape{_AFTER_SHAPE}", rewritten, formula)
        return re.sub(r"prod\(\[(\w+)\]\)", r"\1", formula)
