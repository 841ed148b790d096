"""Sizes: plain ints, or sympy polynomials with integer coefficients over atoms. Only this module imports sympy.

An atom is a symbol or one of our own `// % min max`; sympy's are slow, and its `Mod` gives wrong values. Polynomials
are kept expanded, and `x % 8` as `x - 8*(x//8)`, so that equal sizes mostly have one spelling. What is here holds
for all integers. What rests on bounds is in `bounds.py` and `facts.py`.
"""

from __future__ import annotations

import json
import keyword
import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import cmp_to_key, lru_cache, reduce
from typing import Any, TypeAlias

import sympy
from sympy import Expr as Expr
from sympy import Symbol as Symbol

Dim: TypeAlias = int | Expr
Monomial: TypeAlias = tuple[Expr, ...]  # atoms in the order of their text; () is the constant
Terms: TypeAlias = Mapping[Monomial, int]

MAX_SIZE = 2**31 - 1
MAX_TEXT = 600  # a longer size gets a fresh name
_MAX_TERMS = 256
_SYMPY_ORDER = cmp_to_key(sympy.Basic.compare)
_cached = lru_cache(maxsize=16384)


class TooLargeError(ArithmeticError):
    """An expression grew past what is worth carrying."""


class _Atom(sympy.Function):
    is_integer = True
    is_commutative = True
    on_ints: Callable[..., int]

    @classmethod
    def eval(cls, *args: Expr) -> Expr | None:
        return sympy.Integer(cls.on_ints(*map(int, args))) if all(arg.is_Integer for arg in args) else None

    def _sympystr(self, printer: object) -> str:
        return _factor_text(self)


class FloorDiv(_Atom):
    on_ints = int.__floordiv__


class Mod(_Atom):
    on_ints = int.__mod__


class Least(_Atom):
    on_ints = min


class Greatest(_Atom):
    on_ints = max


def symbol(name: str) -> Expr:
    return sympy.Symbol(name)


@_cached
def arguments(atom: Expr) -> tuple[Dim, ...]:
    return tuple(int(arg) if arg.is_Integer else arg for arg in atom.args)


@_cached
def symbols(dim: Dim) -> frozenset[Expr]:
    if isinstance(dim, Symbol):
        return frozenset([dim])
    inner = arguments(dim) if isinstance(dim, _Atom) else [atom for monomial in terms(dim) for atom in monomial]
    return frozenset().union(*map(symbols, inner))


@_cached
def terms(dim: Dim) -> Terms:
    """The coefficient of each monomial. The result is shared: don't change it."""
    if isinstance(dim, int):
        return {(): dim} if dim else {}
    found = {}
    for term in sympy.Add.make_args(dim):
        coefficient, atoms = 1, []
        for factor in sympy.Mul.make_args(term):
            if factor.is_Integer:
                coefficient = int(factor)
            else:
                atoms += [factor.base] * int(factor.exp) if factor.is_Pow else [factor]
        found[_monomial(atoms)] = coefficient
    return dict(sorted(found.items(), key=lambda term: (-len(term[0]), [text(atom) for atom in term[0]])))


def _monomial(atoms: Iterable[Expr]) -> Monomial:
    return tuple(sorted(atoms, key=text))


def build(parts: Terms) -> Dim:
    kept = frozenset(term for term in parts.items() if term[1])
    if len(kept) > _MAX_TERMS:
        raise TooLargeError
    return _build(kept) if any(monomial for monomial, _ in kept) else parts.get((), 0)


@_cached
def _build(parts: frozenset[tuple[Monomial, int]]) -> Expr:
    return _in_order(sympy.Add, [_term(*part) for part in parts if part[0]], dict(parts).get((), 0), 0)


@_cached
def _term(monomial: Monomial, coefficient: int) -> Expr:
    powers = [atom if (n := monomial.count(atom)) == 1 else atom**n for atom in set(monomial)]
    return _in_order(sympy.Mul, powers, coefficient, 1)


def _in_order(kind: Any, parts: list[Expr], number: int, neutral: int) -> Expr:
    """What `kind(number, *parts)` gives. The parts are collected already, and sympy's own pass is most of the time."""
    parts = [*([sympy.Integer(number)] if number != neutral else []), *sorted(parts, key=_SYMPY_ORDER)]
    return parts[0] if len(parts) == 1 else kind(*parts, evaluate=False)


@_cached
def add(a: Dim, b: Dim, times: int = 1) -> Dim:
    """`a + times*b`."""
    total = dict(terms(a))
    for monomial, coefficient in terms(b).items():
        total[monomial] = total.get(monomial, 0) + times * coefficient
    return build(total)


def subtract(a: Dim, b: Dim) -> Dim:
    return add(a, b, -1)


def negate(a: Dim) -> Dim:
    return add(0, a, -1)


@_cached
def multiply(a: Dim, b: Dim) -> Dim:
    total: dict[Monomial, int] = {}
    for left, p in terms(a).items():
        for right, q in terms(b).items():
            if len(left) + len(right) > 64 or (p * q).bit_length() > 4096:
                raise TooLargeError
            monomial = _monomial(left + right) if left and right else left or right
            total[monomial] = total.get(monomial, 0) + p * q
    return build(total)


@_cached
def split(dim: Expr) -> tuple[int, Expr, int]:
    """`(k, base, c)` with `dim == k*base + c`. The base has no constant or common divisor, and starts positive."""
    body = {monomial: coefficient for monomial, coefficient in terms(dim).items() if monomial}
    k = math.gcd(*body.values()) * (1 if next(iter(body.values())) > 0 else -1)
    return k, build({monomial: coefficient // k for monomial, coefficient in body.items()}), terms(dim).get((), 0)


def without(monomial: Monomial, factor: Monomial) -> Monomial | None:
    """`monomial / factor`, if that is a monomial."""
    rest = list(monomial)
    for atom in factor:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def common_factor(*dims: Dim) -> Monomial:
    """The atoms that every term of these dims holds."""
    monomials = [monomial for dim in dims for monomial in terms(dim)]
    found: Monomial = ()
    for atom in monomials[0] if monomials else ():
        if all(without(monomial, (*found, atom)) is not None for monomial in monomials):
            found = (*found, atom)
    return found


@_cached
def exact_quotient(a: Dim, b: Dim) -> Dim | None:
    """`a / b`, if that is a polynomial."""
    (lead, lead_coefficient), quotient = next(iter(terms(b).items())), 0
    for _ in range(_MAX_TERMS):
        if isinstance(a, int) and not a:
            return quotient
        monomial, coefficient = next(iter(terms(a).items()))
        rest = without(monomial, lead)
        if rest is None or coefficient % lead_coefficient:
            break
        step = build({rest: coefficient // lead_coefficient})
        quotient, a = add(quotient, step), subtract(a, multiply(step, b))
    return None


@_cached
def floor_divide(a: Dim, b: Dim) -> Dim:
    """`a // b`. Common factors cancel, which is right wherever `b` is not 0."""
    if isinstance(b, int):
        return a // b if isinstance(a, int) else _divide_by_int(a, b) if b > 0 else _divide_by_int(negate(a), -b)
    if (quotient := exact_quotient(a, b)) is not None:
        return quotient
    common = build({common_factor(a, b): math.gcd(*terms(a).values(), *terms(b).values())})
    if common != 1:
        return floor_divide(exact_quotient(a, common), exact_quotient(b, common))
    k, base, c = split(b)
    if not c and k > 1 and (quotient := exact_quotient(a, base)) is not None:
        return floor_divide(quotient, k)
    for monomial, coefficient in terms(a).items():  # (k*n + 1) // n is k + 1 // n
        if (whole := exact_quotient(build({monomial: coefficient}), b)) is not None:
            return add(whole, floor_divide(subtract(a, multiply(whole, b)), b))
    return FloorDiv(a, b)


def _divide_by_int(a: Expr, d: int) -> Dim:
    whole = {monomial: c // d for monomial, c in terms(a).items() if not monomial or not c % d}
    outside = build(whole)
    rest = add(a, outside, -d)
    if isinstance(rest, int):
        return outside
    k, base, c = split(rest)
    if (g := math.gcd(k, d)) > 1:
        return add(outside, floor_divide(add(c // g, base, k // g), d // g))
    if k < 0:
        return subtract(outside, floor_divide(subtract(d - 1, rest), d))
    for monomial, coefficient in terms(rest).items():
        if coefficient == 1 and len(monomial) == 1 and isinstance(monomial[0], FloorDiv):
            inner, e = arguments(monomial[0])
            if isinstance(e, int):  # (x//e + r) // d == (x + e*r) // (e*d)
                return add(outside, floor_divide(add(inner, subtract(rest, monomial[0]), e), e * d))
    if d.bit_length() > 4096:
        raise TooLargeError
    return add(outside, FloorDiv(rest, d))


@_cached
def shortened(dim: Dim) -> Dim:
    """Uses `n//2 + (n + 1)//2 == n` where that saves a term, as in padding to an even size."""
    for monomial, coefficient in terms(dim).items() if len(terms(dim)) > 1 else ():
        if len(monomial) == 1 and isinstance(atom := monomial[0], FloorDiv):
            a, d = arguments(atom)
            if isinstance(d, int) and not d % 2:
                same = subtract(floor_divide(a, d // 2), floor_divide(add(a, d // 2), d))
                other = add(add(dim, atom, -coefficient), same, coefficient)
                if sum(map(bool, terms(other))) < sum(map(bool, terms(dim))):
                    return shortened(other)
    return dim


def modulo(a: Dim, b: Dim) -> Dim:
    quotient = floor_divide(a, b)
    if isinstance(b, int) or not isinstance(quotient, FloorDiv):
        return subtract(a, multiply(b, quotient))
    return Mod(a, b)


def extreme(kind: type[Least | Greatest], dims: Iterable[Dim]) -> Dim:
    """`min` or `max`, with no attempt to decide it."""
    items = sorted(set(dims), key=lambda dim: (isinstance(dim, int), text(dim)))
    return items[0] if len(items) == 1 else kind(*items)


def fold(dim: Dim, leaf: Callable[[Expr], Any], operations: Mapping[str, Callable[[Any, Any], Any]]) -> Any:
    """Computes `dim` in other numbers. `leaf` gives each symbol, and `operations` has `+ * // % min max`."""
    if isinstance(dim, int):
        return dim
    if isinstance(dim, Symbol):
        return leaf(dim)
    if isinstance(dim, _Atom):
        return reduce(operations[_SIGNS[type(dim)]], [fold(part, leaf, operations) for part in arguments(dim)])
    products = []
    for monomial, coefficient in terms(dim).items():
        factors = [fold(atom, leaf, operations) for atom in monomial]
        products.append(reduce(operations["*"], factors if factors and coefficient == 1 else [*factors, coefficient]))
    return reduce(operations["+"], products)


_SIGNS = {FloorDiv: "//", Mod: "%", Least: "min", Greatest: "max"}
_ON_INTS: dict[str, Callable[[int, int], int]] = {"+": int.__add__, "*": int.__mul__} | {
    sign: kind.on_ints for kind, sign in _SIGNS.items()
}


def substitute(dim: Dim, leaf: Callable[[Expr], Dim]) -> Dim:
    extremes = {"min": lambda a, b: extreme(Least, (a, b)), "max": lambda a, b: extreme(Greatest, (a, b))}
    return fold(dim, leaf, {"+": add, "*": multiply, "//": floor_divide, "%": modulo, **extremes})


def evaluate(dim: Dim, sizes: Mapping[str, int]) -> int:
    """Raises KeyError for a name that `sizes` lacks."""
    return fold(dim, lambda leaf: sizes[leaf.name], _ON_INTS)


def text(dim: Dim) -> str:
    """A Python integer expression. A lone symbol is its name, whatever that is."""
    return dim.name if isinstance(dim, Symbol) else expression_text(dim)


@_cached
def expression_text(dim: Dim) -> str:
    """As `text`, but a name that is no identifier is always written `dim("…")`."""
    if isinstance(dim, int):
        return str(dim)
    if isinstance(dim, Symbol):
        name = dim.name
        plain = name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name)
        return name if plain else f"dim({json.dumps(name, ensure_ascii=False)})"
    if isinstance(dim, Least | Greatest):
        return f"{_SIGNS[type(dim)]}({', '.join(map(expression_text, arguments(dim)))})"
    if isinstance(dim, _Atom):
        a, b = arguments(dim)
        return _division_text(a, b, sign="//" if isinstance(dim, FloorDiv) else " % ")
    k, base, c = split(dim)
    if k == 1 and isinstance(base, FloorDiv) and isinstance(d := arguments(base)[1], int):
        return _division_text(add(arguments(base)[0], c * d), d, sign="//")
    expanded, factors = join_terms(written_terms(dim)), _factors(dim)
    if len(factors) > 1 and len(terms(dim)) > 1:
        return min("*".join(_factor_text(factor) for factor in factors), expanded, key=len)
    return expanded


def _factors(dim: Dim) -> list[Dim]:
    """Factors of the forms `k`, `a` and `a + c`, for an atom `a`, and then the rest. They are only for show."""
    if isinstance(dim, int) or len(terms(dim)) > 32:
        return [dim] * (dim != 1)
    if (k := math.gcd(*terms(dim).values())) > 1:
        return [k, *_factors(exact_quotient(dim, k))]
    lead, coefficient = next(iter(terms(dim).items()))
    for atom in lead if len(lead) > 1 else ():
        factor = add(atom, terms(dim).get(without(lead, (atom,)) or (), 0) // coefficient)
        if (rest := exact_quotient(dim, factor)) is not None:
            return [factor, *_factors(rest)]
    return [dim]


def _division_text(a: Dim, b: Dim, sign: str) -> str:
    left, right = expression_text(a), expression_text(b)
    simple = len(terms(a)) == 1 and not left.startswith("-")
    return f"{left if simple else f'({left})'}{sign}{right if _is_word(b) else f'({right})'}"


def _is_word(dim: Dim) -> bool:
    return isinstance(dim, int | Symbol | Least | Greatest)


def _factor_text(atom: Expr) -> str:
    return expression_text(atom) if _is_word(atom) else f"({expression_text(atom)})"


def written_terms(dim: Dim) -> list[tuple[int, list[str]]]:
    """Each term as its coefficient and the text of its factors, with `x - 8*(x//8)` turned back into `x % 8`."""
    written = []
    for monomial, coefficient in terms(dim).items():
        if len(monomial) == 1 and isinstance(monomial[0], FloorDiv):
            a, d = arguments(monomial[0])
            if isinstance(d, int) and not coefficient % d:
                k = -coefficient // d
                if all(terms(dim).get(m) == k * c for m, c in terms(a).items() if m):
                    rest = add(subtract(dim, build({monomial: coefficient})), a, -k)
                    return [(k, [f"({_division_text(a, d, sign=' % ')})"]), *written_terms(rest)]
        powers = {atom: monomial.count(atom) for atom in monomial}
        written.append((coefficient, [_factor_text(a) + (f"**{n}" if n > 1 else "") for a, n in powers.items()]))
    return written


def join_terms(written: list[tuple[int, list[str]]]) -> str:
    first = next((term for term in written if term[0] > 0), None)
    result = ""
    for coefficient, factors in sorted(written, key=lambda term: term is not first):
        product = "*".join(factors if factors and abs(coefficient) == 1 else [str(abs(coefficient)), *factors])
        if len(factors) == 1 and abs(coefficient) == 1 and product[0] + product[-1] == "()" and first:
            product = product[1:-1]
        result += f" {'+' if coefficient > 0 else '-'} {product}" if result else "-" * (coefficient < 0) + product
    return result or "0"
