"""What a provider takes of one op at one opset.

A provider may refuse a node for an attribute or a shape, so the search first looks for any sample that it takes. That
node then stays fixed while one thing at a time is varied: the dtypes, which inputs are constants, and the rank. The
same is done for the node between DequantizeLinear and QuantizeLinear.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..verify.case import Case
from . import forms
from .forms import Choice
from .provider import Answer, Provider
from .question import Question

_ALL_COMBINATIONS_UP_TO = 256
_QUANTISED_TRIES = 3  # forms of each sample, while none is known to be taken
_MOST_BREAKDOWNS = 3  # Each costs a new process, and a hang the whole time limit.
_LEAST_RANK_LIMIT = 4  # A refusal below it is more likely due to an attribute that names an axis.


class TooManyBreakdownsError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Taken:
    """A form that the provider takes."""

    question: Question
    static: frozenset[int]  # the places of the inputs that must be constants
    highest_rank: int | None  # of its first input, if there is a limit


@dataclass(slots=True)
class Traits:
    """What the answers show of the provider as a whole."""

    has_fixed_sizes: bool | None = None  # None until a node has been taken
    has_node_units: bool = False  # It declines a quantised group as a whole, although it takes the op as a float.
    may_fuse: bool = True  # False once it has taken all of a group, and yet node by node


@dataclass(slots=True)
class Interview:
    provider: Provider
    traits: Traits
    progress: Callable[[], None]
    breakdowns: list[tuple[Question, Answer]] = field(default_factory=list)  # the crashes and hangs
    failures: Counter[str] = field(default_factory=Counter)  # why models did not load, in the last run
    has_declined: bool = False  # any model, in the last run

    def run(self, samples: Sequence[Case]) -> list[Taken]:
        """Raises TooManyBreakdownsError if the provider crashes or hangs too often."""
        self.failures.clear()
        self.has_declined = False
        usual = [_in_first_dtypes(case) for case in samples]
        plain = self._plain_forms(usual)
        groups = self._quantised_forms(usual)
        found = self._with_needs(plain)
        for is_per_channel in (False, True):
            found += self._with_needs([each for each in groups if _is_per_channel(each) == is_per_channel])
        if found and self.traits.has_fixed_sizes is not False:
            self._try_a_named_size(found[0].question)
        return found

    def _ask(self, question: Question) -> Answer:
        answer = self.provider.ask(question.model())
        self.progress()
        self.has_declined |= answer.status in ("loaded", "unplaced") and not answer.is_taken
        if answer.status == "failed":
            self.failures[answer.reason] += 1
        if answer.status in ("crashed", "hung"):
            self.breakdowns.append((question, answer))
            if len(self.breakdowns) >= _MOST_BREAKDOWNS:
                raise TooManyBreakdownsError
        return answer

    def _takes(self, question: Question) -> bool:
        """A provider that takes a group's nodes one by one computes in floats, and needs no row for the group."""
        answer = self._ask(question)
        if not question.is_group:
            return answer.is_taken
        if answer.is_taken and not answer.is_taken_as_one:
            self.traits.may_fuse = False
        return answer.is_taken_as_one

    def _first_taken(self, questions: Iterable[Question]) -> Question | None:
        return next(filter(self._takes, questions), None)

    def _plain_forms(self, samples: Sequence[Case]) -> list[Question]:
        if start := self._first_taken(_usual_questions(samples)):
            return self._in_all_dtypes(start)
        for case in samples[:2]:  # The provider may lack the usual dtypes.
            if found := self._in_all_dtypes(_with_weights(case)):
                return found
        return []

    def _in_all_dtypes(self, start: Question) -> list[Question]:
        """Where there are too many combinations, it goes on only from the usual one and from those that are taken."""
        choices = forms.choices(start.case)
        usual = tuple(choice.options[0] for choice in choices)
        waiting = deque([usual, *_neighbours(usual, choices)])
        if math.prod(len(choice.options) for choice in choices) <= _ALL_COMBINATIONS_UP_TO:
            waiting.extend(itertools.product(*(choice.options for choice in choices)))
        seen, found = set(), []
        while waiting:
            combination = waiting.popleft()
            if combination in seen:
                continue
            seen.add(combination)
            case = forms.with_dtypes(start.case, list(zip(choices, combination)))
            if case and self._takes(question := replace(start, case=case)):
                found.append(question)
                waiting.extend(_neighbours(combination, choices))
        return found

    def _quantised_forms(self, samples: Sequence[Case]) -> list[Question]:
        for question in _usual_questions(samples):
            if self.traits.may_fuse and self._first_taken(_usual_groups(question)):
                return self._in_all_quantised_forms(question)
        return []

    def _in_all_quantised_forms(self, question: Question) -> list[Question]:
        answers = [(group, self._ask(group)) for group in forms.quantised(question)]
        if not self.traits.has_node_units and any(answer.is_declined for _, answer in answers):
            self.traits.has_node_units = self._takes(question)
        return [group for group, answer in answers if answer.is_taken_as_one]

    def _with_needs(self, questions: Sequence[Question]) -> list[Taken]:
        """What the first form needs is taken to hold for the others."""
        if not questions:
            return []
        static, rank = self._static_inputs(questions[0]), self._highest_rank(questions[0])
        return [Taken(question, static, rank) for question in questions]

    def _static_inputs(self, question: Question) -> frozenset[int]:
        static = question.constants
        if not static or self._takes(replace(question, constants=frozenset())):
            return frozenset()
        for places in question.case.input_places:
            fewer = static - set(places)
            if fewer and fewer != static and self._takes(replace(question, constants=fewer)):
                static = fewer
        return static

    def _highest_rank(self, question: Question) -> int | None:
        """None if it takes the highest rank that is tried, or if the op has no higher ones."""
        cases = [question.case]
        while (forms.first_rank(cases[-1]) or 0) < forms.HIGHEST_RANK:
            if not (higher := forms.with_one_more_axis(cases[-1])):
                return None
            cases.append(higher)
        while len(cases) > 1 and self._ask(replace(question, case=cases[-1])).is_declined:
            cases.pop()
        rank = forms.first_rank(cases[-1]) or 0
        if _LEAST_RANK_LIMIT <= rank < forms.HIGHEST_RANK:
            return rank
        return None

    def _try_a_named_size(self, question: Question) -> None:
        if forms.first_rank(question.case) and 0 not in question.constants:
            self.traits.has_fixed_sizes = not self._takes(replace(question, has_fixed_sizes=False))


def _in_first_dtypes(case: Case) -> Case:
    """Mostly that is float32."""
    return forms.with_dtypes(case, [(choice, choice.options[0]) for choice in forms.choices(case)]) or case


def _with_weights(case: Case) -> Question:
    """The first input is data, and the others are constants."""
    data = next(iter(case.input_places), range(0))
    return Question(case, frozenset(place for place, value in enumerate(case.inputs) if value and place not in data))


def _usual_questions(samples: Sequence[Case]) -> Iterator[Question]:
    yield from map(_with_weights, samples)
    for case in samples:
        if _with_weights(case).constants:
            yield Question(case, frozenset())
    for case in samples[:1]:
        yield Question(case, frozenset(place for place, value in enumerate(case.inputs) if value))


def _usual_groups(question: Question) -> Iterator[Question]:
    """For each dtype of activation, the first few forms."""
    by_activation = itertools.groupby(
        forms.quantised(question), lambda each: next(iter(each.quantised_inputs.values()))
    )
    for _, groups in by_activation:
        yield from itertools.islice(groups, _QUANTISED_TRIES)


def _is_per_channel(question: Question) -> bool:
    return any(stored.axis is not None for stored in question.quantised_inputs.values())


def _neighbours(combination: tuple[str, ...], choices: Sequence[Choice]) -> Iterator[tuple[str, ...]]:
    """Those that differ in one choice; and those in which all that can have one dtype do."""
    for at, choice in enumerate(choices):
        for dtype in choice.options:
            yield (*combination[:at], dtype, *combination[at + 1 :])
            yield tuple(dtype if dtype in other.options else now for other, now in zip(choices, combination))
