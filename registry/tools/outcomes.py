"""A condition of a sheet, as claims that the prover can work on.

Arithmetic on integers stays what it is, and whatever has no such form is an *unknown*, named by its fingerprint. So
`prod(x.shape) <= 64` is a limit on one unknown, with no knowledge of `prod`.

A condition has three outcomes: true, false, or it can't be computed, which refuses the node too. So `n <= 4` does not
give `x.shape[9] < 2 or n <= 4`, nor does `k != 1` give `k < 1 or k > 1` where `k` may be absent. To tell these apart,
each unknown has a `State` beside its number.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..language import ir, numbers
from ..language.kinds import BOOL, INT
from ..language.pattern import TensorForm
from ..symbolic import dims
from ..symbolic.dims import Dim
from .claims import ALWAYS, NEVER, Among, Claim, Compared, Not, every, some
from .fingerprint import Meaning
from .terms import MOST_TERMS, GivenUpError, Term

_LARGEST = 2**62  # An unknown is taken to fit an int64, so a larger constant tells nothing.
_NEGATED = {"!=": "==", "is not": "is", "not in": "in"}


class State(Enum):
    """Beside these, a text is the state of an unknown that is this text."""

    NUMBER = auto()
    NAN = auto()
    ABSENT = auto()
    FAULT = auto()  # It can't be computed.
    TRUE = auto()  # of a comparison that is itself an unknown
    FALSE = auto()


@dataclass(frozen=True, slots=True)
class _Value:
    """An unknown, unless it has a `state`. It has that if it `is_computed`, and else it is a fault."""

    name: str
    integer: Dim | None = None  # for one whose kind is an integer
    real: float | None = None  # for a constant that is a float32 too
    state: Hashable = None
    is_computed: Claim = ALWAYS

    def is_in(self, state: Hashable) -> Claim:
        if self.state is None:
            return Among(self.name, frozenset([state]))
        if state is State.FAULT:
            return Not(self.is_computed)
        return self.is_computed if state == self.state else NEVER


class _Outcome(NamedTuple):
    """Where neither holds, the condition can't be computed."""

    true: Claim
    false: Claim

    def negated(self) -> _Outcome:
        return _Outcome(self.false, self.true)

    def given(self, claim: Claim) -> _Outcome:
        return _Outcome(every(claim, self.true), every(claim, self.false))


def _either_way(claim: Claim) -> _Outcome:
    return _Outcome(claim, Not(claim))


class Reader:
    """Turns terms into claims. `background` gains what always holds of their unknowns, for the nodes of one sheet."""

    def __init__(self, nodes_of: Meaning) -> None:
        self.background: list[Claim] = []
        self._declared = dict(_declared(nodes_of))
        self._terms = 0

    def _next(self, term: Term) -> Term:
        self._terms += 1
        if self._terms > MOST_TERMS:
            raise GivenUpError
        return term.written_out()

    def outcome(self, term: Term) -> _Outcome:
        term = self._next(term)
        match term.node:
            case ir.Unary("not", operand):
                return self.outcome(term.part(operand)).negated()
            case ir.Junction(word, left, right):
                a, b = self.outcome(term.part(left)), self.outcome(term.part(right))
                if word == "or":
                    return _Outcome(some(a.true, every(a.false, b.true)), every(a.false, b.false))
                return _Outcome(every(a.true, b.true), some(a.false, every(a.true, b.false)))
            case ir.Conditional(test, yes, no):
                chosen = self.outcome(term.part(test))
                a, b = self.outcome(term.part(yes)).given(chosen.true), self.outcome(term.part(no)).given(chosen.false)
                return _Outcome(some(a.true, b.true), some(a.false, b.false))
            case ir.Comparison(operands, signs):
                terms = [term.part(operand) for operand in operands]
                links = [self._comparison(*link) for link in zip(signs, terms, terms[1:])]
                if len(links) == 1:
                    return links[0]
                is_computed = every(*(some(*link) for link in links))  # All of a chain is, even after a false link.
                is_false = every(is_computed, some(*(link.false for link in links)))
                return _Outcome(every(*(link.true for link in links)), is_false)
        value = self.value(term)
        is_true: Claim = Among(f"truth of {value.name}", frozenset([State.TRUE]))
        if value.integer is not None:
            is_true = every(value.is_in(State.NUMBER), Not(Compared(value.integer, 0, is_equation=True)))
        return _either_way(is_true).given(Not(value.is_in(State.FAULT)))

    def _comparison(self, sign: str, left: Term, right: Term) -> _Outcome:
        if sign in _NEGATED:
            return self._comparison(_NEGATED[sign], left, right).negated()
        if sign in (">", ">="):
            return self._comparison(sign.replace(">", "<"), right, left)
        a = self.value(left)
        others = [self.value(right)]
        if sign in ("==", "is"):
            outcome = _either_way(_equal(a, others[0]))
        elif sign == "in" and (items := _items(right)) is not None:
            others = list(map(self.value, items))
            outcome = _either_way(some(*(_equal(a, item) for item in others)))
        elif sign in ("<", "<=") and (pair := _numbers(a, others[0])):
            outcome = _ordered(a, others[0], pair, is_strict=sign == "<")
        else:
            name = f"{a.name} {sign} {others[0].name}"
            outcome = _Outcome(Among(name, frozenset([State.TRUE])), Among(name, frozenset([State.FALSE])))
        return outcome.given(every(*(Not(value.is_in(State.FAULT)) for value in (a, *others))))

    def value(self, term: Term) -> _Value:
        term = self._next(term)
        node, name = term.node, term.fingerprint
        if isinstance(node, ir.Constant):
            return _constant(node.value, name)
        if computed := self._arithmetic(term):
            return computed
        unknown = _Value(name)
        if node.kind in (INT, BOOL):
            unknown = _Value(name, _integer(name))
            self.background.append(Among(name, frozenset([State.NUMBER, State.ABSENT, State.FAULT])))
            if _is_a_size(node):
                self.background.append(Compared(0, _integer(name)))
        if term.is_plain():
            self.background.append(Not(unknown.is_in(State.FAULT)))
        if name in self._declared:
            self.background.append(self._declared.pop(name))
        return unknown

    def _arithmetic(self, term: Term) -> _Value | None:
        """None unless it is on integers, and of a kind that the prover knows."""
        parts: Sequence[ir.Expression]
        match term.node:
            case ir.Arithmetic(sign, left, right):
                parts = (left, right)
            case ir.Unary("-", operand):
                sign, parts = "-", (ir.Constant(0, span=operand.span), operand)
            case ir.BuiltinCall(builtin, (_, _) as parts) if builtin.name in ("min", "max"):
                sign = builtin.name
            case _:
                return None
        a, b = (self.value(term.part(part)) for part in parts)
        if a.integer is None or b.integer is None or (result := _computed(sign, a.integer, b.integer)) is None:
            return None
        if isinstance(result, int) and abs(result) > _LARGEST:
            return None
        is_computed = every(a.is_in(State.NUMBER), b.is_in(State.NUMBER))
        real = _as_float32(result) if isinstance(result, int) else None
        return _Value(term.fingerprint, result, real, State.NUMBER, is_computed)


def _declared(meaning: Meaning) -> Iterator[tuple[str, Claim]]:
    """What the signature says of the names, by their fingerprints."""
    if (sheet := meaning.sheet) is None:
        return
    for attribute in sheet.attributes.values():
        value = _Value(name := meaning.names[attribute.name])
        if attribute.type in ("int", "bool"):
            value = _Value(name, _integer(name))
        given: Claim = Not(value.is_in(State.ABSENT))
        if attribute.choices and attribute.type in ("int", "string"):
            given = some(*(_equal(value, _constant(choice, repr(choice))) for choice in attribute.choices))
        if not attribute.required and attribute.default is None:
            given = some(given, value.is_in(State.ABSENT))
        yield name, given
    sure: set[str | None] = set()  # the dims that every node has
    for port in sheet.inputs:
        if not port.optional and port.variadic is None and isinstance(port.pattern.form, TensorForm):
            sure |= {item.name for item in port.pattern.form.items or ()}
    for dim in sheet.bound & sure:
        name = meaning.names[dim]
        yield name, every(Not(_Value(name).is_in(State.ABSENT)), Compared(0, _integer(name)))


def _is_a_size(node: ir.Expression) -> bool:
    match node:
        case ir.FieldOf(_, "rank") | ir.Index(ir.FieldOf(_, "shape"), _):
            return True
    return False


def _integer(name: str) -> Dim:
    return dims.DataValue(name)


def _constant(value: object, name: str) -> _Value:
    if value is None:
        return _Value(name, state=State.ABSENT)
    if isinstance(value, str):
        return _Value(name, state=value)
    if isinstance(value, int) and abs(value) <= _LARGEST:
        return _Value(name, int(value), _as_float32(value), State.NUMBER)
    if isinstance(value, float) and math.isfinite(real := float(numbers.single(value))):
        return _Value(name, None, real, State.NUMBER)
    return _Value(name, state=("a constant", name))


def _as_float32(number: int) -> float | None:
    return float(number) if float(numbers.single(number)) == number else None


def _computed(sign: str, a: Dim, b: Dim) -> Dim | None:
    has_divisor = isinstance(b, int) and b > 0
    match sign:
        case "+":
            return dims.add(a, b)
        case "-":
            return dims.subtract(a, b)
        case "*":
            return dims.multiply(a, b)
        case "//" if has_divisor:
            return dims.floor_divide(a, b)
        case "%" if has_divisor:
            return dims.modulo(a, b)
        case "**" if isinstance(a, int) and isinstance(b, int) and 0 <= b <= 64:
            return a**b
        case "min":
            return dims.extreme(dims.Least, [a, b])
        case "max":
            return dims.extreme(dims.Greatest, [a, b])
    return None


def _items(term: Term) -> list[Term] | None:
    """Of a list that is spelt out, or a set of dtypes."""
    term = term.written_out()
    match term.node:
        case ir.ListLiteral(items) if not any(isinstance(item, ir.Spread) for item in items):
            return [term.part(item) for item in items]
        case ir.Constant(list() as names):
            return [term.part(ir.Constant(name, span=term.node.span)) for name in names]
    return None


def _numbers(a: _Value, b: _Value) -> tuple[Dim, Dim] | None:
    """Two integers that compare as these do, where both are numbers."""
    if a.integer is not None and b.integer is not None:
        return a.integer, b.integer
    ranks = [_rank(value) for value in (a, b)]
    if (a.real is None and b.real is None) or ranks[0] is None or ranks[1] is None:
        return None
    return ranks[0], ranks[1]


def _rank(value: _Value) -> Dim | None:
    """A real number's place among the float32s, which keeps the order. The odd places are the gaps between them."""
    if value.real is not None:
        place = 2 * int(np.float32(abs(value.real)).view(np.int32))
        return -place if value.real < 0 else place
    if value.state is None:
        return _integer(f"rank of {value.name}")
    return None


def _equal(a: _Value, b: _Value) -> Claim:
    """For two values that can be computed."""
    if pair := _numbers(a, b):
        as_numbers = every(a.is_in(State.NUMBER), b.is_in(State.NUMBER), Compared(*pair, is_equation=True))
        if a.state or b.state:
            return as_numbers
        return some(as_numbers, every(a.is_in(State.ABSENT), b.is_in(State.ABSENT)))
    for one, other in ((a, b), (b, a)):
        if isinstance(one.state, str) or one.state is State.ABSENT:
            return other.is_in(one.state)
    return Among(" == ".join(sorted([a.name, b.name])), frozenset([State.TRUE]))


def _ordered(a: _Value, b: _Value, pair: tuple[Dim, Dim], is_strict: bool) -> _Outcome:
    """Only numbers have an order, and NaN is neither below nor above any."""
    low, high = pair
    are_numbers = every(a.is_in(State.NUMBER), b.is_in(State.NUMBER))
    outcome = _either_way(Compared(dims.add(low, int(is_strict)), high)).given(are_numbers)
    return _Outcome(outcome.true, some(outcome.false, a.is_in(State.NAN), b.is_in(State.NAN)))
