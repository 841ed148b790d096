"""A search for sizes that meet conditions. Every answer is exact, and a search that runs out of steps says so.

A condition with one open name is solved for all of its values at once (see `symbolic/runs.py`). Where several names
are open, one is tried at its least value. If that fails, the prover tries to rule out all of its other values, and
failing that they are halved, and each half is searched.

To list the legal values of a size, one solution is made to serve many. The other sizes stay as they are, or move in
step with it as they did between the last two solutions. Only the values that neither covers are searched for.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ...registry.diagnostics import fault
from ...registry.symbolic import conditions, dims, runs
from ...registry.symbolic.conditions import Open, Within
from ...registry.symbolic.dims import Dim, Expr, FloorDiv, Mod, TooLargeError
from ...registry.symbolic.runs import EVERY_SIZE, ITSELF, Line, Runs
from ...registry.symbolic.solver import Logic

Choice: TypeAlias = dict[str, int]
Domains: TypeAlias = Mapping[str, Runs]  # the values that each name may take; any size, if it is not there

_MOST_BRANCHES = 5_000  # for one question
_MOST_CASES = 256  # of one proof
_WORTH_A_PROOF = 200  # values
_FEW = 8  # values, which are quicker to try than to rule out


class _Condition(NamedTuple):
    test: Open
    names: frozenset[str]


class Search:
    def __init__(self, tests: Iterable[Open], domains: Domains) -> None:
        self._conditions = [_Condition(test, frozenset(map(dims.text, conditions.symbols(test)))) for test in tests]
        names = sorted({name for condition in self._conditions for name in condition.names})
        self.domains: dict[str, Runs] = {name: [EVERY_SIZE] for name in names} | dict(domains)
        self._branches = 0
        for condition in [each for each in self._conditions if len(each.names) == 1]:
            (name,) = condition.names
            try:
                self.domains[name] = runs.where(condition.test, self.domains[name], {name: ITSELF})
                self._conditions.remove(condition)
            except TooLargeError:  # It stays, and is tested value by value.
                continue

    def solution(self) -> Choice | None:
        """A value for each name, or None if there is no such choice."""
        self._branches = 0
        return self._solve(self._conditions, self.domains)

    def nearest(self, name: str, start: int, end: int) -> int | None:
        """The first legal value of `name` on the way from `start` to `end`, which may lead down."""
        linked, domains = self._linked_to(name)
        best = None
        low, high = sorted((start, end))
        while values := runs.clipped(domains[name], low, high):
            low, high = runs.least(values), runs.greatest(values)
            if best is not None and start <= end:
                values = runs.clipped(values, low, (low + high) // 2)
            elif best is not None:
                values = runs.clipped(values, (low + high + 1) // 2, high)
            self._branches = 0
            if found := self._solve(linked, {**domains, name: values}):
                best = found[name]
                if start <= end:
                    high = best - 1
                else:
                    low = best + 1
            elif best is None:
                break
            elif start <= end:
                low = runs.greatest(values) + 1
            else:
                high = runs.least(values) - 1
        return best

    def legal_values(self, name: str) -> list[int]:
        """Those for which the sizes that it is tied to have a legal choice."""
        linked, domains = self._linked_to(name)
        if not all(domains.values()):
            return []
        values = sorted(itertools.chain(*domains[name]))
        if not linked:
            return values
        legal: set[int] = set()
        illegal: set[int] = set()
        parts = _parts(name, linked)
        illegal_effects: set[Hashable] = set()
        last_found: Choice | None = None
        last_failed, failures = -1, 0
        for value in values:
            if value in legal or value in illegal:
                continue
            effect = _effect(parts, name, value)
            if effect in illegal_effects:
                continue
            self._branches = 0
            if found := self._solve(linked, {**domains, name: [range(value, value + 1)]}):
                legal.add(value)
                legal.update(_served_by(found, name, linked, domains))
                if last_found and values[-1] not in legal:
                    legal.update(_served_in_step(last_found, found, name, linked, domains))
                last_found = found
                continue
            failures += 1
            illegal_effects.add(effect)
            if failures.bit_count() <= 2:  # A proof costs many searches, so it is tried ever more rarely.
                before = len(illegal)
                for step in {1, value - last_failed, _period(name, linked)}:
                    illegal.update(_ruled_out(range(value, values[-1] + 1, step), name, linked, domains))
                if len(illegal) - before > _WORTH_A_PROOF:
                    failures = 0
            last_failed = value
        return [value for value in values if value in legal]

    def _linked_to(self, name: str) -> tuple[list[_Condition], Domains]:
        """The conditions that bear on a name, directly or through other names, and the domains of those names."""
        linked = _group(self._conditions, {name}, set(self.domains))
        names = {name}.union(*(condition.names for condition in linked))
        return linked, {each: self.domains[each] for each in sorted(names)}

    def _solve(self, tests: Sequence[_Condition], given: Domains) -> Choice | None:
        domains = dict(given)
        if not all(domains.values()):
            return None
        fixed = {name: Line(values[0][0], 0) for name, values in domains.items() if runs.count(values) == 1}
        waiting = []
        for condition in tests:
            name, *others = sorted(condition.names - fixed.keys() or [min(condition.names)])
            if others:
                waiting.append(condition)
                continue
            try:
                domains[name] = runs.where(condition.test, domains[name], {**fixed, name: ITSELF})
            except TooLargeError:
                waiting.append(condition)
            if not domains[name]:
                return None
        choice = {name: runs.least(values) for name, values in domains.items()}
        open_names = domains.keys() - fixed.keys()
        while waiting:
            group = _group(waiting, waiting[0].names & open_names, open_names)
            waiting = [condition for condition in waiting if condition not in group]
            names = frozenset().union(*(condition.names for condition in group))
            found = self._branch(group, {name: domains[name] for name in sorted(names)}, names & open_names)
            if found is None:
                return None
            choice |= found
        return choice

    def _branch(self, tests: Sequence[_Condition], domains: Domains, open_names: Iterable[str]) -> Choice | None:
        name = min(sorted(open_names), key=lambda each: runs.count(domains[each]))
        waiting = [domains[name]]
        while waiting:
            self._branches += 1
            if self._branches > _MOST_BRANCHES:
                names = tuple(sorted(domains))
                cause = f"opsheet can't tell which values of {', '.join(names)} fit together"
                raise fault("undecided-sizes", cause, help="Fix some of them, or give them narrow ranges.", dims=names)
            values = waiting.pop()
            low, high = runs.least(values), runs.greatest(values)
            if found := self._solve(tests, {**domains, name: [range(low, low + 1)]}):
                return found
            if runs.count(values) > _FEW and _is_impossible(tests, {**domains, name: values}):
                continue
            middle = min((low + high) // 2, 4 * low + _FEW)  # Solutions are mostly small.
            waiting += filter(None, [runs.clipped(values, middle + 1, high), runs.clipped(values, low + 1, middle)])
        return None


def _group(tests: Sequence[_Condition], start: Iterable[str], through: set[str]) -> list[_Condition]:
    """The conditions that are reached from the names in `start`, by way of the names in `through`."""
    names = set(start)
    while True:
        group = [condition for condition in tests if condition.names & names]
        reached = names.union(*(condition.names & through for condition in group))
        if reached == names:
            return group
        names = reached


def _is_impossible(tests: Sequence[_Condition], domains: Domains) -> bool:
    """Whether the prover can show that no choice meets the conditions. False says nothing."""
    logic = Logic()
    sizes: dict[Expr, Dim] = {}
    for name, values in domains.items():
        symbol, low, high = dims.symbol(name), runs.least(values), runs.greatest(values)
        step = math.gcd(*(run[0] - low for run in values), *(run.step for run in values if len(run) > 1))
        sizes[symbol] = dims.add(low, symbol, step)  # From here on, the name counts the steps from the least value.
        if step:
            logic.bounds.narrow(symbol, 0, (high - low) // step)

    def counted(base: Expr) -> Dim:
        size = dims.substitute(base, sizes.__getitem__)
        _settle_quotients(logic, size, dict.fromkeys(domains, 0))
        return logic.simplify(size)

    try:
        for test in (condition.test for condition in tests):
            if isinstance(test, Within) and test.low is not None and test.low > 1:
                logic.learn(logic.at_most(1, counted(test.base)))  # Of a product, this tells of each factor.
            if (truth := logic.with_bases(test, counted)) is False:
                return True
            logic.learn(truth)
    except (TooLargeError, ZeroDivisionError):
        pass
    return False


def _is_impossible_by_residues(tests: Sequence[_Condition], domains: Domains, name: str) -> bool:
    """Likewise, for each residue of the other names. That leaves the prover with no division of them by a number."""
    cases = {}
    for other in sorted(domains.keys() - {name}):
        period = _period(other, tests)
        cases[other] = [part for run in domains[other] for part in runs.by_residue(run, period)]
    if not 1 < math.prod(map(len, cases.values())) <= _MOST_CASES:
        return False
    boxes = ({other: [run] for other, run in zip(cases, box)} for box in itertools.product(*cases.values()))
    return all(_is_impossible(tests, {**domains, **box}) for box in boxes)


def _settle_quotients(logic: Logic, size: Dim, corner: Choice) -> None:
    """Learns the value of each quotient of two sizes that stays what it is at the least values."""
    for atom in dims.atoms(size):
        if isinstance(atom, FloorDiv | Mod) and not isinstance(dims.arguments(atom)[1], int):
            top, bottom = dims.arguments(atom)
            quotient = dims.evaluate(top, corner) // dims.evaluate(bottom, corner)
            rest = dims.add(top, bottom, -quotient)
            is_settled = logic.surely_at_most(0, rest) and logic.surely_at_most(dims.add(rest, 1), bottom)
            if is_settled and isinstance(whole := dims.floor_divide(top, bottom), FloorDiv):
                logic.bounds.narrow(whole, quotient, quotient)


def _period(name: str, tests: Sequence[_Condition]) -> int:
    """A multiple of the numbers that the name is divided by, unless that is large."""
    divisors = [dims.arguments(part)[1] for part in _parts(name, tests) if isinstance(part, FloorDiv)]
    period = math.lcm(*(divisor for divisor in divisors if isinstance(divisor, int)))
    if period > _MOST_CASES:
        return 1
    return period


def _parts(name: str, tests: Sequence[_Condition]) -> set[Expr]:
    return {part for each in tests for base in conditions.bases(each.test) for part in _parts_in(name, base)}


def _parts_in(name: str, size: Dim) -> set[Expr]:
    """The greatest atoms that hold no other name. The size depends on the name only through them."""
    parts = set()
    for atom in dims.atoms(size):
        if dims.symbols(atom) == {dims.symbol(name)}:
            parts.add(atom)
        elif not isinstance(atom, dims.Symbol):
            parts.update(*(_parts_in(name, operand) for operand in dims.arguments(atom)))
    return parts


def _effect(parts: Iterable[Expr], name: str, value: int) -> Hashable:
    """Values with the same effect are alike to the conditions, as 32 and 47 are if those only ask for `n//16`."""
    try:
        return tuple(dims.evaluate(part, {name: value}) for part in parts)
    except ZeroDivisionError:
        return value


def _ruled_out(values: range, name: str, tests: Sequence[_Condition], domains: Domains) -> range:
    """As many of the first values as the prover can show to be illegal."""
    while len(values) > _FEW:
        narrowed = {**domains, name: [values]}
        if _is_impossible(tests, narrowed) or _is_impossible_by_residues(tests, narrowed, name):
            return values
        values = values[: len(values) // 4]
    return range(0)


def _meeting(tests: Sequence[_Condition], values: Runs, lines: Mapping[str, Line]) -> Iterable[int]:
    """The values at which all conditions hold, or none if that is too hard to tell."""
    try:
        for condition in tests:
            values = runs.where(condition.test, values, lines)
    except TooLargeError:
        return ()
    return itertools.chain(*values)


def _served_by(found: Choice, name: str, tests: Sequence[_Condition], domains: Domains) -> Iterable[int]:
    """The greater values of `name` that are legal with the other sizes as they are."""
    lines = {other: Line(value, 0) for other, value in found.items()}
    return _meeting(tests, runs.clipped(domains[name], found[name], dims.MAX_SIZE), {**lines, name: ITSELF})


def _served_in_step(
    before: Choice, found: Choice, name: str, tests: Sequence[_Condition], domains: Domains
) -> Iterable[int]:
    """The values of `name` that are legal if all sizes go on in the direction from `before` to `found`."""
    unit = math.gcd(*(found[each] - before[each] for each in found))
    lines = {each: Line(found[each], (found[each] - before[each]) // unit) for each in found}
    moving = [(line, domains[each]) for each, line in lines.items() if line.step and each != name]
    if not moving:
        return
    start, step = lines[name]
    turns = range((runs.greatest(domains[name]) - start) // step + 1)
    for turn in _meeting(tests, [turns], lines):
        if not all(any(line.start + line.step * turn in run for run in values) for line, values in moving):
            return
        yield start + step * turn
