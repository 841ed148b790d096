"""Whether some conditions follow from others, for every node. `diff` asks this to tell a wider limit from a new one.

They follow if it is impossible that the premises are true and the goal is not. True is proved. False says nothing, and
`diff` takes it for a break. `was` is the sheet of the premises, whose nodes are meant, and `now` that of the goals.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..language.formula import Formula
from ..symbolic import dims
from .claims import Compared, Not, every, is_impossible, some
from .fingerprint import Meaning
from .outcomes import Reader, State
from .terms import GivenUpError, Term


def follows(goals: Sequence[Sequence[Formula]], now: Meaning, premises: Sequence[Formula], was: Meaning) -> bool:
    """Whether a node that meets all the premises meets all the conditions of one of the goals."""
    known = set(map(was.formula, premises))
    goals = [[formula for formula in goal if now.formula(formula) not in known] for goal in goals]
    if not all(goals):
        return True
    try:
        given = [part for formula in premises for part in Term(formula.tree, was).conjuncts()]
        wanted = [[part for formula in goal for part in Term(formula.tree, now).conjuncts()] for goal in goals]
        if any(all(_proves_one(given, part, was) for part in goal) for goal in wanted):
            return True
        return len(wanted) > 1 and _proves(given, wanted, was)
    except (GivenUpError, dims.TooLargeError, RecursionError):
        return False


def is_same_number(new: Formula, now: Meaning, old: Formula, was: Meaning) -> bool:
    """Whether the new formula gives what the old one does, wherever that gives an integer."""
    if now.formula(new) == was.formula(old):
        return True
    reader = Reader(was)
    try:
        before, after = reader.value(Term(old.tree, was)), reader.value(Term(new.tree, now))
        if before.integer is None or after.integer is None:
            return False
        is_same = every(after.is_in(State.NUMBER), Compared(before.integer, after.integer, is_equation=True))
        return is_impossible(every(*reader.background, before.is_in(State.NUMBER), Not(is_same)))
    except (GivenUpError, dims.TooLargeError, RecursionError):
        return False


def _proves(premises: Sequence[Term], goals: Sequence[Sequence[Term]], was: Meaning) -> bool:
    reader = Reader(was)
    given = [reader.outcome(term).true for term in premises]
    wanted = some(*(every(*(reader.outcome(term).true for term in goal)) for goal in goals))
    return is_impossible(every(*reader.background, *given, Not(wanted)))


def _proves_one(premises: Sequence[Term], goal: Term, was: Meaning) -> bool:
    """`all([p for t in s])` gives `all([q for t in s])` if p gives q."""
    if loop := goal.loop():
        elements = [each.element for term in premises if (each := term.loop()) and each.clauses == loop.clauses]
        if elements and _proves([*premises, *elements], [[loop.element]], was):
            return True
    return _proves(premises, [[goal]], was)
