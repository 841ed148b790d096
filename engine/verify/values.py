"""Compares what an op computes: its kernels with each other and with its body, and each of them with its examples.

The search for shapes has found cases that run. They run again here with livelier elements: of both signs, and all
different. A side that refuses these gets positive ones, and then the plain ones again.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...registry.diagnostics import Diagnostic, OpsheetError, an_error
from ...registry.language.operators import show
from ...registry.language.values import Tensor
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Example
from ...registry.symbolic.facts import Facts
from ...registry.tools import run_examples
from ..lowering import run_body
from ..model.arrays import dtype_of
from . import closeness, generate
from .as_example import entry_with_values
from .case import Case
from .repair import accepted
from .runtime import Run

_NUDGES = 12  # Each crosses a step with a chance of about a half.

Shrink = Callable[[Case, Callable[[Case], bool]], Case]


@dataclass(frozen=True, slots=True)
class Side:
    """One way to compute the op."""

    name: str  # as it stands in a sentence
    run: Callable[[Case], Run]
    is_fault: Callable[[Case, Run], bool]  # Reports a run that gave nothing, if the user's kernel is to blame.


@dataclass(frozen=True, slots=True)
class _Mismatch:
    output: str
    at: tuple[int, ...] | None  # None if the types differ
    first: str
    second: str
    run: Run  # of the first side


class Pair:
    """Two sides, of which the first is trusted more."""

    def __init__(self, first: Side, second: Side) -> None:
        self.first, self.second = first, second
        self.compared = 0  # the cases in which both gave a number
        self.refusal = Run("refused")  # the last run of the second side that gave nothing
        self.refused_case: Case | None = None
        self.second_failed = False  # on a case that it must run

    def compare(self, cases: Sequence[Case], shrink: Shrink) -> Diagnostic | None:
        """Stops at the first mismatch, and at the first fault of the second side, which that side reports."""
        for plain in cases:
            before = self.compared
            for case in (replace(plain, draw="signed"), replace(plain, draw="positive"), plain):
                if self.compared == before and accepted(case) and (found := self._mismatch(case)):
                    compared = self.compared
                    small = shrink(case, lambda other: self._mismatch(other) is not None)
                    if smaller := self._mismatch(small):
                        case, found = small, smaller
                    self.compared = compared
                    return self._finding(case, found)
            if self.refused_case is plain and self.second.is_fault(plain, self.refusal):
                self.second_failed = True
                break
        return None

    def _mismatch(self, case: Case) -> _Mismatch | None:
        first = self.first.run(case)
        if first.status != "ran":
            return None
        second = self.second.run(case)
        if second.status != "ran":
            self.refused_case, self.refusal = case, second
            return None
        if any(b is not None and _has_number(a) for a, b in zip(first.arrays, second.arrays)):
            self.compared += 1
        if _first_mismatch(case, first, second, []) is None:
            return None
        nudged = (self.first.run(replace(case, nudge=seed)) for seed in range(1, _NUDGES + 1))
        return _first_mismatch(case, first, second, [run for run in nudged if run.status == "ran"])

    def _finding(self, case: Case, found: _Mismatch) -> Diagnostic:
        place = f"`{found.output}`"
        if found.at:
            place += f" at {list(found.at)}"
        cause = f"{place} is {found.first} by {self.first.name}, and {found.second} by {self.second.name}"
        text = entry_with_values(case, found.run.arrays)
        help = f"Mend one of them. This is the case, with the outputs of {self.first.name}:\n{text}"
        item = an_error("mismatch", cause, help=help, example=text, output=found.output, at=str(list(found.at or ())))
        return replace(item, values={**item.values, "expected": found.first, "found": found.second})


def _has_number(array: np.ndarray | None) -> bool:
    if array is None:
        return False
    if closeness.is_float(array):
        return not np.isnan(array.astype(np.float64)).all()
    return array.size > 0


def _labels(case: Case) -> list[str]:
    return [slot.port.outside for slot, wanted in zip(case.output_slots, case.outputs) if wanted]


def _first_mismatch(case: Case, first: Run, second: Run, nudged: Sequence[Run]) -> _Mismatch | None:
    if any(_types(run) != _types(first) for run in nudged):  # A size that data decides is on the edge.
        return None
    inputs = [array for arrays in case.arrays for array in arrays]
    for index, (label, a, b) in enumerate(zip(_labels(case), first.arrays, second.arrays)):
        if a is None or b is None:
            continue
        if _type(a) != _type(b):
            return _Mismatch(label, None, _type(a), _type(b), first)
        nearby = [array for run in nudged if (array := run.arrays[index]) is not None]
        at = closeness.first_difference(a, b, inputs, nearby)
        if at is not None:
            return _Mismatch(label, at, str(a[at]), str(b[at]), first)
    return None


def _type(array: np.ndarray) -> str:
    return show(Tensor(dtype_of(array), array.shape))


def _types(run: Run) -> list[str]:
    return [_type(array) for array in run.arrays if array is not None]


@dataclass(frozen=True, slots=True)
class WorkedExample:
    """An example that gives the elements of all its inputs, and of an output."""

    example: Example
    case: Case
    expected: Sequence[np.ndarray | None]  # for each output that the node has

    def mismatch(self, side: Side, run: Run) -> Diagnostic | None:
        for label, expected, found in zip(_labels(self.case), self.expected, run.arrays):
            if expected is None or found is None:
                continue
            difference: str | None = f"{_type(found)}, and the example expects {_type(expected)}"
            if _type(found) == _type(expected):
                difference = run_body.differing_element(found, expected)
            if difference:
                cause = f"for `{label}`, {side.name} gives {difference}"
                return an_error("mismatch", cause, self.example.place, help="Mend one of them.", output=label)
        return None


def worked_examples(examples: Sequence[Example], rule_at: Callable[[int | None], Rule]) -> Iterator[WorkedExample]:
    for example in examples:
        if example.error is not None:
            continue
        rule, sizes = rule_at(example.opset), run_examples.Sizes(Facts())
        try:
            call = run_examples.prepare(example, rule, sizes)
            given = [run_body.sample_array(sample, sizes) for sample in call.input_samples if sample]
            samples = [sample for sample, wanted in zip(call.output_samples, call.outputs) if wanted]
            expected = [run_body.sample_array(sample, sizes) for sample in samples]
        except OpsheetError:  # `validate` reports it.
            continue
        if any(array is None for array in given) or all(array is None for array in expected):
            continue
        case = generate.from_example(example, rule, random.Random(0))
        if case and accepted(case):
            yield WorkedExample(example, case, expected)
