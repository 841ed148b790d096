"""The search for calls that an op takes, and for those next to them that it refuses."""

from __future__ import annotations

import itertools
import math
import random
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ....registry.symbolic import dims
from . import terms
from .changes import ANY_WORD, DTYPES, MOST_RANK, Changer, at_other_ranks, first_calls, with_axis
from .module import TorchModule
from .records import HUNG, Argument, Call, Guard, Op, Outcome, Position

_MOST_HANGS = 4
_MOST_TRACES = 24
_MOST_NUMBER = 2**20  # that is tried as a size
_MOST_ELEMENTS = 2**36  # of a fake tensor
_MOST_QUICK = 16  # With a larger number than this, a call that does not return may just be slow.
_NEW_SIZES = (3, 5, 7, 6, 9, 10, 11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 22, 23)


class Sample(NamedTuple):
    call: Call
    outcome: Outcome


@dataclass(slots=True)
class _Refusal:
    """One way in which the op refuses, with the latest call that it refused so."""

    sample: Sample
    tries: int = 0

    @property
    def promise(self) -> float:
        worth = 8 if self.sample.outcome.has_passed_fake else 1
        return worth / (10 + self.tries) ** 2


class Explorer:
    """Holds all that has been seen of one op."""

    typical: Call  # the first that was taken, with its sizes told apart

    def __init__(self, module: TorchModule, op: Op, progress: Callable[[int], None]) -> None:
        self.op, self.chance = op, random.Random(op.title)
        self.samples: dict[str, Sample] = {}
        self.formulas: dict[dims.Dim, None] = {}  # from the traces, in every spelling, in order
        self.guards: dict[Guard, None] = {}  # likewise
        self.met_guards: dict[Guard, None] = {}  # as the traces had them
        self._module, self._progress = module, progress
        self._numbers = [number for number in op.numbers if abs(number) <= _MOST_NUMBER]
        self._words = list(op.words)
        self._by_form: dict[object, list[Call]] = {}  # the calls that were taken
        self._traced: dict[object, list[tuple[Guard, ...]]] = {}  # by form, the guards of each trace
        self._least_oddness: dict[str, int] = {}  # of each input, in the calls that were taken
        self._least_rank: dict[str, int] = {}  # likewise
        self._result_ranks: set[tuple[int, ...]] = set()
        self._hangs = 0

    @property
    def taken(self) -> list[Call]:
        return [call for calls in self._by_form.values() for call in calls]

    @cached_property
    def _usual_size(self) -> int:
        return statistics.mode(self.taken[0].sizes.values() or [8])

    def outcome(self, call: Call) -> Outcome:
        if sample := self.samples.get(call.key):
            return sample.outcome
        if any(math.prod(filter(None, each.shape)) > _MOST_ELEMENTS for each in call.tensors.values()):
            return Outcome("unconfirmed")
        if self._hangs >= _MOST_HANGS and not all(number > 1 for number in call.numbers.values()):
            return Outcome("unconfirmed")  # Loops that never end are mostly those that step by 0 or multiply by 1.
        if self._hangs >= 2 * _MOST_HANGS:
            return Outcome("unconfirmed")
        outcome = self._module.run(self.op, call)
        if outcome.reason == HUNG:
            self._hangs += 1
            if max(call.numbers.values(), default=0) > _MOST_QUICK:
                outcome = Outcome("unconfirmed")
        self.samples[call.key] = Sample(call, outcome)
        self._progress(len(self.samples))
        if outcome.status == "taken":
            self._by_form.setdefault(call.form, []).append(call)
            self._result_ranks.add(tuple(len(tensor.shape) for result in outcome.results for tensor in result))
            for name, tensor in call.tensors.items():
                self._least_rank[name] = min(len(tensor.shape), self._least_rank.get(name, MOST_RANK))
                self._least_oddness[name] = min(tensor.oddness, self._least_oddness.get(name, tensor.oddness))
        return outcome

    def takes(self, call: Call) -> bool:
        return self.outcome(call).status == "taken"

    def is_plain(self, call: Call) -> bool:
        """Whether no input is odder than it has to be."""
        return all(tensor.oddness <= self._least_oddness.get(name, 0) for name, tensor in call.tensors.items())

    def fixed_ranks(self) -> dict[str, int]:
        """The inputs that have a rank of their own, though the op takes more axes.

        C++ often reads the axes that it knows and ignores any others, which then show in no result.
        """
        if len(self._result_ranks) > 1:
            return {}
        read = {symbol.name for formula in self.formulas for symbol in dims.symbols(formula)}
        return {
            name: rank
            for name, rank in self._least_rank.items()
            if rank >= 2 and not any(terms.at_position(self.op, Position(name, at)) in read for at in range(rank, 9))
        }

    def changer(self) -> Changer:
        return Changer(self.op, self.chance, self._numbers, self._words)

    def find_first(self) -> Call | None:
        """A call with float32 where that will do, and with as many of the optional arguments as the op takes."""
        call = self._search(first_calls(self.op), lambda call: True, tries=3000)
        if call is None:
            return None
        for each in (*self.op.inputs, *self.op.attributes):
            if not _is_given(call, each):
                starts = sorted((self.changer().with_optional(call, each) for _ in range(16)), key=_oddness)
                call = self._search(starts, lambda other: _is_given(other, each), tries=150) or call  # noqa: B023
        typed = [each.name for each in (*self.op.inputs, *self.op.attributes) if each.type in ("tensor", "dtype")]
        for names in itertools.islice(_subsets(typed), 64):
            if self.takes(plain := call.with_dtypes(dict.fromkeys(names, DTYPES[0]))):
                call = plain
        return call

    def _search(self, starts: Iterable[Call], is_wanted: Callable[[Call], bool], tries: int) -> Call | None:
        """A call that is refused in a new way has got past some check, so the search goes on from there."""
        refusals: dict[object, _Refusal] = {}

        def attempts() -> Iterator[Call]:
            yield from starts
            if not refusals:
                return
            for _ in range(tries):
                (parent,) = self.chance.choices(list(refusals.values()), [each.promise for each in refusals.values()])
                if not parent.tries:
                    yield from at_other_ranks(parent.sample.call)
                parent.tries += 1
                changer = self._changer_for(parent.sample.outcome)
                if self.chance.random() < 0.3:
                    yield changer.as_told(parent.sample.call)
                else:
                    yield changer.changed(parent.sample.call, with_dtypes=True)

        for call in attempts():
            if not is_wanted(call) or 0 in call.sizes.values():
                continue
            outcome = self.outcome(call)
            if outcome.status == "taken":
                return call
            if outcome.status == "refused":
                way = (outcome.has_passed_fake, outcome.lines, _wording(outcome.reason))
                known = refusals.setdefault(way, _Refusal(Sample(call, outcome)))
                if _oddness(call) <= _oddness(known.sample.call) and self.chance.random() < 0.3:
                    known.sample = Sample(call, outcome)
        return None

    def _changer_for(self, outcome: Outcome) -> Changer:
        """A message often says what would have been right."""
        numbers = [int(digits) for digits in re.findall(r"(?<![\w:.])\d{1,4}\b", outcome.reason)]
        words = re.findall(r"[A-Za-z]\w*", outcome.reason.partition(": ")[2])
        return Changer(self.op, self.chance, numbers or self._numbers, [*words, *self._words])

    def start_from(self, first: Call) -> None:
        self._try_words(first)
        self._try_ranks(first, tries=150)
        self.typical = self._separate(first, tries=200)

    def _try_words(self, call: Call) -> None:
        """Tries each word of the code, and of the message for a wrong one, in each text attribute."""
        for each in self.op.attributes:
            if each.type == "string":
                message = self.outcome(call.with_attribute(each.name, ANY_WORD))
                for word in dict.fromkeys(self._changer_for(message).words):
                    self.takes(call.with_attribute(each.name, word))
        used = {value for call in self.taken for value in call.attributes.values() if value not in DTYPES}
        self._words = sorted(value for value in used if isinstance(value, str)) or self._words

    def _separate(self, call: Call, tries: int) -> Call:
        """A call like this one, in which numbers are equal only if they must be."""
        for value in sorted(set(call.numbers.values())):
            rest = [position for position, number in call.numbers.items() if number == value]
            for part in itertools.islice(_parts(call, rest.copy()), tries):
                if len(part) < len(rest) and set(part) <= set(rest):
                    used = set(call.numbers.values())
                    new = [size for size in _NEW_SIZES if size not in used][:1]
                    new += [size for size in range(2 * value, 8 * value, max(value, 1)) if size not in used][:1]
                    others = (call.with_numbers(dict.fromkeys(part, size)) for size in new)
                    if other := next(filter(self.takes, others), None):
                        call, rest = other, [position for position in rest if position not in part]
        return call

    def _try_ranks(self, first: Call, tries: int) -> None:
        """Adds and drops an axis in each set of inputs, from this call and then from those that this finds."""
        waiting, goal = [first], len(self.samples) + tries
        for call in waiting:
            for names in itertools.islice(_subsets(list(call.tensors)), 32):
                for axis, new in itertools.product((0, MOST_RANK), (self._usual_size, None)):
                    other = with_axis(call, names, axis, new)
                    if other.form not in self._by_form and self.takes(other) and self.is_plain(other):
                        waiting.append(other)
            if len(self.samples) >= goal:
                return

    def wander(self, steps: int, dtypes: Mapping[str, str]) -> None:
        """Changes calls that were taken. Equal sizes let a call change its form, and distinct ones show its rules."""
        changer, separations = self.changer(), 0
        for _ in range(steps):
            calls = self.chance.choice(list(self._by_form.values()))
            most_varied = max(reversed(calls), key=lambda call: (self.is_plain(call), call.variety))
            parent = self.chance.choice([calls[0], most_varied, most_varied, self.chance.choice(calls), self.typical])
            if not self.is_plain(parent):
                parent = self.chance.choice([each for each in self.taken if self.is_plain(each)] or calls)
            if self.chance.random() < 0.15:
                parent = self._levelled(parent)
            call = changer.changed(parent).with_dtypes(dtypes)
            is_new = call.form not in self._by_form
            if self.takes(call) and is_new and self.is_plain(call) and separations < steps // 50:
                separations += 1
                self._separate(call, tries=20)

    def _levelled(self, call: Call) -> Call:
        """With all sizes equal, but for those that no call has changed."""
        for value in set(call.sizes.values()):
            level = call.with_numbers({at: self._usual_size for at, size in call.sizes.items() if size == value})
            if self.takes(level):
                call = level
        return call

    def trace_some(self) -> None:
        """Traces calls that take a way through the fake kernel which no trace has taken, the most telling first."""
        if not self.op.has_fake:
            return
        ran = [call for call, outcome in self.samples.values() if outcome.results and self.is_plain(call)]
        waiting = sorted(ran, key=lambda call: len(call.numbers) - len(set(call.numbers.values())))
        for _ in range(_MOST_TRACES):
            waiting = [call for call in waiting if not self._is_covered(call)]
            if not waiting:
                return
            call = min(waiting, key=lambda call: len(self._traced.get(_flags(call), ())))
            waiting = [*self._trace(call), *(other for other in waiting if other is not call)]

    def _is_covered(self, call: Call) -> bool:
        ways = self._traced.get(call.form, ())
        return any(all(self._holds(guard, call) for guard in guards) for guards in ways)

    def _holds(self, guard: Guard, call: Call) -> bool:
        numbers = {terms.at_position(self.op, position): number for position, number in call.numbers.items()}
        try:
            left, right = dims.evaluate(guard.left, numbers), dims.evaluate(guard.right, numbers)
        except ZeroDivisionError:
            return False
        return bool(terms.SIGNS[guard.sign](left, right))

    def _trace(self, call: Call) -> list[Call]:
        """Gives the calls that break one of its guards, and still run."""
        trace = self._module.trace(self.op, call)
        guards = trace.guards if trace else ()
        self._traced.setdefault(call.form, []).append(guards)
        self._traced.setdefault(_flags(call), []).append(guards)
        for formula in trace.formulas if trace else ():
            self.formulas |= dict.fromkeys(each for (each,) in terms.spellings(self.op, call, [formula]))
        found = []
        for guard in guards:
            spellings = terms.spellings(self.op, call, [guard.left, guard.right])
            self.guards |= dict.fromkeys(Guard(left, guard.sign, right) for left, right in spellings)
            if guard not in self.met_guards:
                self.met_guards[guard] = None
                found += [other for other in self._breaking(guard, call) if self.outcome(other).results]
        return found

    def _breaking(self, guard: Guard, call: Call) -> list[Call]:
        """Calls that break the guard, by a change to one number or to all that equal it."""
        limits = terms.constants(guard)
        self._numbers += [each for each in limits if each not in self._numbers and each <= _MOST_NUMBER]
        near = [each + step for each in (*limits, *call.numbers.values()) for step in (0, 1, -1, 2, 3, 8, 64)]
        found: list[Call] = []
        for symbol in sorted(dims.symbols(guard.left) | dims.symbols(guard.right), key=dims.text):
            position = terms.position_of(self.op, call, symbol.name)
            equal = [other for other, number in call.numbers.items() if number == call.numbers[position]]
            for part in ([position], equal):
                others = (call.with_numbers(dict.fromkeys(part, number)) for number in dict.fromkeys([*near, 0, -1]))
                found += itertools.islice((other for other in others if not self._holds(guard, other)), 6)
        return found


def _flags(call: Call) -> tuple[object, ...]:
    """A call's form without its ranks."""
    return ("flags", *(each for each in call.form if not isinstance(each, Position)))


def _wording(reason: str) -> tuple[str, ...]:
    """A message without the sizes, dtypes and texts that it quotes, but with its line in C++."""
    return tuple(re.findall(r"\.\w+:\d+|(?<![\w'.])[a-z]{2,}\b(?![\[(])", reason)[:12])


def _oddness(call: Call) -> tuple[int, int]:
    return sum(tensor.oddness for tensor in call.tensors.values()), len(call.sizes)


def _subsets(names: list[str]) -> Iterator[list[str]]:
    """All of them, then each one and all but each one, and so on."""
    yield names
    for count in range(1, len(names) // 2 + 1):
        for part in itertools.combinations(names, count):
            yield list(part)
            yield [name for name in names if name not in part]


def _is_given(call: Call, argument: Argument) -> bool:
    return {**call.inputs, **call.attributes}[argument.name] is not None


def _parts(call: Call, positions: list[Position]) -> Iterator[list[Position]]:
    """Those that might change together, the likeliest first."""
    yield from ([each] for each in positions)
    ranks = Counter(name for name, _ in call.numbers)
    for axis in range(max(ranks.values())):
        yield [each for each in positions if each.at == axis] or positions
        yield [each for each in positions if each.at == ranks[each.name] - 1 - axis] or positions
    for count in range(2, 5):
        for part in itertools.combinations(positions, count):
            if len({each.name for each in part}) == count:
                yield list(part)
