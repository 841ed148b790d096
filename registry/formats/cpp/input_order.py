"""The order in which printed code matches a sheet's inputs, and solves its dims.

Python finds that order for each node, by letting an input wait for the names that it needs. Here it is found once:
an input waits until each such name is surely bound, or until no other input could bind it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...language.formula import Formula
from ...language.pattern import (
    BLANKS,
    Alternatives,
    AroundAxis,
    ByLengths,
    Choice,
    ComputedHead,
    ContainerForm,
    DimSolution,
    Form,
    TensorForm,
    TypeVariable,
)
from .formula_writer import refusal
from .ports import PortUsage, PortUse


@dataclass(frozen=True, slots=True)
class Guard:
    test: Formula
    holds: bool


@dataclass(frozen=True, slots=True)
class Option:
    """One form of an input's pattern, which applies where all its guards are as they say."""

    number: int
    form: TensorForm
    guards: tuple[Guard, ...]


@dataclass(frozen=True, slots=True)
class MatchStep:
    use: PortUse
    options: tuple[Option, ...]

    @property
    def has_choice(self) -> bool:
        return not isinstance(self.use.port.pattern.form, TensorForm)


@dataclass(frozen=True, slots=True)
class SolveStep:
    match: MatchStep
    option: Option
    solution: DimSolution

    @property
    def needs(self) -> set[str]:
        return _names([self.solution.factor, self.solution.offset])


@dataclass(frozen=True, slots=True)
class InputPlan:
    steps: tuple[MatchStep | SolveStep, ...]
    listed: frozenset[str]  # the names that differ from tensor to tensor of a list
    plain: frozenset[str]  # dims that one required input gives, once, before anything needs them
    surely_bound: frozenset[str]


def plan_inputs(usage: PortUsage) -> InputPlan:
    sheet = usage.sheet
    matches = [MatchStep(use, _options(use)) for use in usage.inputs]
    counts = [port.count for port in sheet.inputs if port.count]
    decided = {count.decides.name for count in counts if count.decides}
    listed = frozenset(name for use in usage.inputs if use.is_list for name in use.port.variadic or ())
    for match in matches:
        _refuse_mixed_names(match, listed, sheet.bound)
    order = _Order(matches, set(sheet.bound - decided))
    steps = tuple(order.steps())
    return InputPlan(steps, listed, frozenset(_plain(steps) - decided), sheet.bound - order.unsure)


def _options(use: PortUse) -> tuple[Option, ...]:
    def leaves(form: Form, guards: tuple[Guard, ...]) -> Iterator[tuple[TensorForm, tuple[Guard, ...]]]:
        match form:
            case TensorForm():
                yield form, guards
            case Alternatives(options):
                for option in options:
                    yield from leaves(option, guards)
            case Choice(test, yes, no):
                yield from leaves(yes, (*guards, Guard(test, True)))
                yield from leaves(no, (*guards, Guard(test, False)))
            case ContainerForm(kind):
                raise container_refusal(kind, use)

    return tuple(Option(number, *leaf) for number, leaf in enumerate(leaves(use.port.pattern.form, ())))


def container_refusal(kind: str, use: PortUse) -> Exception:
    step = "Printed shape functions know only tensors. Use `opsheet.infer` for this op."
    return refusal(f"`{kind}[…]`, the type of `{use.port.outside}`", step, use.port.pattern.place)


def _refuse_mixed_names(match: MatchStep, listed: frozenset[str], bound: frozenset[str]) -> None:
    port = match.use.port
    own, given = set(port.variadic or ()), {name for option in match.options for name in _bound_by(option.form)}
    for name in sorted((given & listed) - own | own - bound):
        construct = f"`{name}`, which is both a list and one value"
        raise refusal(construct, "Give the two their own names, and relate them in `require`.", port.pattern.place)


def _bound_by(form: TensorForm) -> list[str]:
    names = [read.name for read in form.plan.reads] if form.plan else []
    if isinstance(form.dtype, TypeVariable):
        names.append(form.dtype.name)
    return names


def _names(formulas: Iterable[Formula]) -> set[str]:
    return {name for formula in formulas for name in formula.all_names()}


def _leading(option: Option) -> Iterator[Formula]:
    """The formulas that must have values before a tensor can be matched to the form."""
    yield from (guard.test for guard in option.guards)
    form = option.form
    if isinstance(form.dtype, ComputedHead):
        yield form.dtype.formula
    if form.plan and isinstance(form.plan.layout, AroundAxis):
        yield form.plan.layout.axis


def _stars(form: TensorForm) -> list[Formula | None]:
    """The starred items of a form that has several. None is a blank."""
    if not form.plan or not isinstance(form.plan.layout, ByLengths):
        return []
    return [None if item.name in BLANKS else item.formula for item in form.plan.layout.items if item.star]


def _solves(match: MatchStep) -> Iterator[SolveStep]:
    for option in match.options:
        for solution in option.form.plan.solutions if option.form.plan else ():
            if solution.name not in _bound_by(option.form):
                yield SolveStep(match, option, solution)


class _Order:
    def __init__(self, matches: Sequence[MatchStep], names: set[str]) -> None:
        self.unsure = names  # those that may have no value yet
        self._waiting = list(matches)
        self._unsolved: list[SolveStep] = []

    def steps(self) -> Iterator[MatchStep | SolveStep]:
        while self._waiting or self._unsolved:
            taken: list[MatchStep | SolveStep] = [*self._ready_matches(), *self._ready_solves()]
            if taken:
                yield from taken
            elif circle := self._circle():
                # Which name a node has is not known here. Each round solves one more of the others.
                rounds = max(len({step.solution.name for step in circle}) - 1, 1)
                self._unsolved = [step for step in self._unsolved if step not in circle]
                yield from circle * rounds
            else:
                yield self._take(self._waiting[0])

    def _circle(self) -> list[SolveStep]:
        """The steps that wait only for each other, as the two that solve `a * b` do."""
        circle = list(self._unsolved)
        late = {name for match in self._waiting for option in match.options for name in _bound_by(option.form)}
        late |= {step.solution.name for match in self._waiting for step in _solves(match)}
        while behind := [step for step in circle if step.needs & late & self.unsure]:
            circle = [step for step in circle if step not in behind]
            late |= {step.solution.name for step in behind}
        return circle

    def _ready_matches(self) -> Iterator[MatchStep]:
        for match in list(self._waiting):
            coming = self._coming(match)
            if not any(self._waits(option, coming) for option in match.options):
                yield self._take(match)

    def _ready_solves(self) -> Iterator[SolveStep]:
        for step in list(self._unsolved):
            if not step.needs & self._coming(step):
                self._unsolved.remove(step)
                if step.match.use.is_required and not step.match.has_choice and not step.match.use.is_list:
                    self.unsure.discard(step.solution.name)
                yield step

    def _coming(self, apart_from: MatchStep | SolveStep) -> set[str]:
        """The names that another step may yet bind."""
        others = [match for match in self._waiting if match is not apart_from]
        solves = [*self._unsolved, *(step for match in others for step in _solves(match))]
        names = {name for match in others for option in match.options for name in _bound_by(option.form)}
        return self.unsure & (names | {step.solution.name for step in solves if step is not apart_from})

    def _waits(self, option: Option, coming: set[str]) -> bool:
        stars = _stars(option.form)
        open_stars = [star for star in stars if star is None or star.all_names() & self.unsure]
        if len(open_stars) > 1 and _names(filter(None, open_stars)) & coming:
            return True
        return bool(_names(_leading(option)) & coming)

    def _take(self, match: MatchStep) -> MatchStep:
        self._waiting.remove(match)
        self._unsolved += _solves(match)
        if match.use.is_required and match.options:
            self.unsure -= set.intersection(*(set(_bound_by(option.form)) for option in match.options))
        return match


def _plain(steps: Sequence[MatchStep | SolveStep]) -> set[str]:
    times, candidates, needed_before = Counter[str](), set[str](), set[str]()
    for step in steps:
        if isinstance(step, SolveStep):
            times[step.solution.name] += 2
            needed_before |= step.needs - candidates
            continue
        for option in step.options:
            early = [*_leading(option), *filter(None, _stars(option.form))]
            if step.has_choice and option.form.plan:
                early += [condition.formula for condition in option.form.plan.conditions]
            needed_before |= _names(early) - candidates
            times.update(_bound_by(option.form))
        plan = step.options[0].form.plan if step.options else None
        if plan and step.use.is_required and not step.use.is_list and not step.has_choice:
            candidates |= {read.name for read in plan.reads}
    return {name for name in candidates - needed_before if times[name] == 1}
