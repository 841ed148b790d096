"""Sizes: plain ints, or sympy polynomials with integer coefficients over atoms. Only this module imports sympy.

An atom is a symbol or one of our own `// % min max`; sympy's are slow, and its `Mod` gives wrong values. A monomial is
a product of atoms, and `terms` gives a size as the coefficient of each monomial. All arithmetic works on those terms.

Equal sizes should have one spelling, since then most comparisons need no proof. So:

- A size without a symbol is a Python int, never a sympy number.
- A polynomial is kept expanded.
- `x % 8` is kept as `x - 8*(x//8)`, and only printed with `%`.
- A division gives up all that divides exactly, and nested divisions by numbers become one.

Thus `(6*n + 9) // 4` has two terms, the atom `3*n//2` once and the constant 2:

    >>> n = symbol("n")
    >>> size = floor_divide(add(multiply(6, n), 9), 4)
    >>> terms(size)
    {((3*n//2),): 1, (): 2}
    >>> text(subtract(n, multiply(8, floor_divide(n, 8))))
    'n % 8'

What is here holds for all integers. What rests on ranges is in `bounds.py` and `solver.py`.
"""

from __future__ import annotations

import json
import keyword
import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cmp_to_key, lru_cache, reduce
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
import sympy
from sympy import Expr as Expr
from sympy import Symbol as Symbol

Dim: TypeAlias = int | Expr
Monomial: TypeAlias = tuple[Expr, ...]  # atoms in the order of their text; () is the constant
Terms: TypeAlias = Mapping[Monomial, int]

MAX_SIZE = 2**31 - 1
MAX_TEXT = 600  # a longer size gets a fresh name
_MAX_TERMS = 256
_MAX_DEGREE = 64
_MAX_BITS = 4096  # of a coefficient or a divisor
_CACHE_SIZE = 2**16
_cached = lru_cache(maxsize=_CACHE_SIZE)
_SYMPY_ORDER = cmp_to_key(_cached(sympy.Basic.compare))
_Number = TypeVar("_Number")


class Affine(NamedTuple):
    """A size as `scale*base + offset`.

    The base has no constant and no common divisor, and its first term is positive. So `2*n + 1` and `5 - n` have the
    same base, and what is known of one tells of the other.
    """

    scale: int
    base: Expr
    offset: int


class WrittenTerm(NamedTuple):
    """A term as it is printed. The constant has no factors."""

    coefficient: int
    factors: list[str]


class TooLargeError(ArithmeticError):
    """An expression grew past what is worth carrying."""


class _Atom(sympy.Function):
    is_integer = True
    is_commutative = True
    on_ints: Callable[..., int]

    @classmethod
    def eval(cls, *args: Expr) -> Expr | None:
        if all(arg.is_Integer for arg in args):
            return sympy.Integer(cls.on_ints(*map(int, args)))
        return None  # sympy then keeps the call as it is.

    @classmethod
    @_cached
    def of(cls, *operands: Dim) -> Expr:
        """As a call of the class, without sympy's checks. At least one operand is symbolic."""
        return Expr.__new__(cls, *[sympy.Integer(each) if isinstance(each, int) else each for each in operands])

    def _sympystr(self, printer: sympy.printing.StrPrinter) -> str:
        """After a user's `subs`, the operands may be anything."""
        with suppress(ValueError, ArithmeticError):
            if from_sympy(self) == self:
                return _factor_text(self)
        sign, operands = _SIGNS[type(self)], list(map(printer.doprint, self.args))
        if sign in ("min", "max"):
            return f"{sign}({', '.join(operands)})"
        return f"(({operands[0]}){sign}({operands[1]}))"

    def _latex(self, printer: sympy.printing.latex.LatexPrinter, exp: str | None = None) -> str:
        sign, operands = _SIGNS[type(self)], list(map(printer._print, self.args))
        if sign == "//":
            written = rf"\left\lfloor\frac{{{operands[0]}}}{{{operands[1]}}}\right\rfloor"
        elif sign == "%":
            top, bottom = (
                printer.parenthesize(each, sympy.printing.precedence.PRECEDENCE["Mul"]) for each in self.args
            )
            written = rf"\left({top} \bmod {bottom}\right)"
        else:
            written = rf"\{sign}\left({', '.join(operands)}\right)"
        if exp is None:
            return written
        return f"{written}^{{{exp}}}"


def _elementwise(on_ints: Callable[..., int], on_arrays: np.ufunc) -> Callable[..., object]:
    """For `_imp_`, the function that `sympy.lambdify` calls."""

    def compute(*operands: object) -> object:
        if all(isinstance(each, int) for each in operands):
            return on_ints(*operands)
        return reduce(on_arrays, operands)

    return staticmethod(compute)


class FloorDiv(_Atom):
    on_ints = int.__floordiv__
    _imp_ = _elementwise(on_ints, np.floor_divide)


class Mod(_Atom):
    on_ints = int.__mod__
    _imp_ = _elementwise(on_ints, np.mod)


class Least(_Atom):
    on_ints = min
    _imp_ = _elementwise(on_ints, np.minimum)


class Greatest(_Atom):
    on_ints = max
    _imp_ = _elementwise(on_ints, np.maximum)


class DataValue(Symbol):
    """The name of an integer that data decides, such as the element of an input. Unlike a size, it may be negative."""

    __slots__ = ()


# The exact types of sizes. To look a type up here is faster than `isinstance`, and leaves out `bool`.
TYPES = frozenset([int, Symbol, DataValue, sympy.Add, sympy.Mul, sympy.Pow, FloorDiv, Mod, Least, Greatest])


@_cached
def symbol(name: str) -> Expr:
    return sympy.Symbol(name)


def is_same(a: Dim, b: Dim) -> bool:
    """`a == b`, which is slow in sympy where it is false."""
    return a is b or (hash(a) == hash(b) and bool(a == b))


@_cached
def data_values(dim: Dim) -> tuple[Expr, ...]:
    return tuple(sorted((name for name in symbols(dim) if isinstance(name, DataValue)), key=text))


@_cached
def arguments(atom: Expr) -> tuple[Dim, ...]:
    """The operands of a `// % min max`."""
    return tuple(int(arg) if arg.is_Integer else arg for arg in atom.args)


@_cached
def is_plain(dim: Dim) -> bool:
    """Whether it has no `// % min max`."""
    return all(isinstance(atom, Symbol) for atom in atoms(dim))


def atoms(dim: Dim) -> list[Expr]:
    """The atoms of all terms, with repeats, and without those inside other atoms."""
    return [atom for monomial in terms(dim) for atom in monomial]


@_cached
def symbols(dim: Dim) -> frozenset[Expr]:
    if isinstance(dim, Symbol):
        return frozenset([dim])
    if isinstance(dim, _Atom):
        return frozenset().union(*map(symbols, arguments(dim)))
    return frozenset().union(*map(symbols, atoms(dim)))


class _KnownTerms(dict[Dim, Terms]):
    """A cache that `build` fills as it goes, so that few sizes ever have to be taken apart."""

    def __missing__(self, dim: Dim) -> Terms:
        if isinstance(dim, int):
            return {(): int(dim)} if dim else {}
        found = {}
        for term in sympy.Add.make_args(dim):
            coefficient, factors = 1, []
            for factor in sympy.Mul.make_args(term):
                if factor.is_Integer:
                    coefficient = int(factor)
                elif factor.is_Pow:
                    factors += [factor.base] * int(factor.exp)
                else:
                    factors.append(factor)
            found[_monomial(factors)] = coefficient
        return self.add(dim, _by_degree(found.items()))

    def add(self, dim: Expr, parts: Terms) -> Terms:
        if len(self) >= _CACHE_SIZE:
            self.clear()
        self[dim] = parts
        return parts


_KNOWN_TERMS = _KnownTerms()
# The coefficient of each monomial, the highest degree first. The result is shared: don't change it.
terms: Callable[[Dim], Terms] = _KNOWN_TERMS.__getitem__


def _by_degree(parts: Iterable[tuple[Monomial, int]]) -> Terms:
    return dict(sorted(parts, key=lambda part: _term_order(part[0])))


@_cached
def _term_order(monomial: Monomial) -> tuple[int, list[str]]:
    return -len(monomial), [text(atom) for atom in monomial]


def _monomial(factors: Iterable[Expr]) -> Monomial:
    return tuple(sorted(factors, key=text))


def build(parts: Terms) -> Dim:
    """The size that has these terms."""
    kept = [term for term in parts.items() if term[1] and term[0]]
    if len(kept) > _MAX_TERMS:
        raise TooLargeError
    constant = parts.get((), 0)
    if not kept:
        return constant
    return _plus(_build(frozenset(kept)), constant)


@_cached
def _build(parts: frozenset[tuple[Monomial, int]]) -> Expr:
    """Of terms with no constant."""
    dim = _in_order(sympy.Add, [_term(monomial, coefficient) for monomial, coefficient in parts], 0, neutral=0)
    if len(parts) == 1:
        _KNOWN_TERMS.add(dim, dict(parts))
    else:
        _KNOWN_TERMS.add(dim, _by_degree(parts))
    return dim


def _plus(body: Expr, constant: int) -> Expr:
    """`body` has no constant. Most sums add a number, and that needs no look at the other terms."""
    return _with_constant(body, constant) if constant else body


@_cached
def _with_constant(body: Expr, constant: int) -> Expr:
    dim = sympy.Add._from_args((sympy.Integer(constant), *sympy.Add.make_args(body)), is_commutative=True)
    _KNOWN_TERMS.add(dim, {**terms(body), (): constant})
    return dim


@_cached
def _without_constant(dim: Expr) -> Expr:
    return _build(frozenset(term for term in terms(dim).items() if term[0]))


@_cached
def _term(monomial: Monomial, coefficient: int) -> Expr:
    powers = []
    for atom in set(monomial):
        if (exponent := monomial.count(atom)) == 1:
            powers.append(atom)
        else:
            powers.append(atom**exponent)
    return _in_order(sympy.Mul, powers, coefficient, neutral=1)


def _in_order(kind: type[Expr], parts: list[Expr], number: int, neutral: int) -> Expr:
    """What `kind(number, *parts)` gives. The parts are collected already, and sympy's own pass is most of the time."""
    if len(parts) > 1:
        parts.sort(key=_SYMPY_ORDER)
    if number != neutral:
        parts.insert(0, sympy.Integer(number))
    if len(parts) == 1:
        return parts[0]
    return kind._from_args(parts, is_commutative=True)


def add(a: Dim, b: Dim, times: int = 1) -> Dim:
    """`a + times*b`."""
    if type(b) is int:
        if type(a) is int:
            return a + times * b
        if not b and type(a) is not bool:
            return a
    return _add(a, b, times)


@_cached
def _add(a: Dim, b: Dim, times: int) -> Dim:
    if isinstance(b, int) and type(a) in TYPES and not isinstance(a, int):
        if () in (parts := terms(a)):
            return _plus(_without_constant(a), parts[()] + times * b)
        return _plus(a, times * b)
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
            if len(left) + len(right) > _MAX_DEGREE or (p * q).bit_length() > _MAX_BITS:
                raise TooLargeError
            monomial = left + right
            if left and right:
                monomial = _monomial(monomial)
            total[monomial] = total.get(monomial, 0) + p * q
    return build(total)


@_cached
def product(factors: tuple[Dim, ...]) -> Dim:
    """The numbers go first, so that few sizes are built on the way."""
    return reduce(multiply, sorted(factors, key=lambda factor: type(factor) is not int), 1)


@_cached
def split(dim: Expr) -> Affine:
    """A size that is its own base has the scale 1 and the offset 0."""
    body = dict(terms(dim))
    offset = body.pop((), 0)
    scale = math.gcd(*body.values())
    if next(iter(body.values())) < 0:
        scale = -scale
    if scale == 1:
        return Affine(1, _without_constant(dim) if offset else dim, offset)
    return Affine(scale, build({monomial: coefficient // scale for monomial, coefficient in body.items()}), offset)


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
    if not monomials:
        return ()
    found: Monomial = ()
    for atom in monomials[0]:
        if all(without(monomial, (*found, atom)) is not None for monomial in monomials):
            found = (*found, atom)
    return found


@_cached
def exact_quotient(a: Dim, b: Dim) -> Dim | None:
    """`a / b`, if that is a polynomial. This is long division, by the leading term of `b`."""
    lead, lead_coefficient = next(iter(terms(b).items()))
    quotient = 0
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
        if isinstance(a, int):
            return a // b
        if b > 0:
            return _divide_by_int(a, b)
        return _divide_by_int(negate(a), -b)
    if (quotient := exact_quotient(a, b)) is not None:
        return quotient
    common = build({common_factor(a, b): math.gcd(*terms(a).values(), *terms(b).values())})
    if not is_same(common, 1):
        return floor_divide(exact_quotient(a, common), exact_quotient(b, common))
    scale, base, offset = split(b)
    if not offset and scale > 1 and (quotient := exact_quotient(a, base)) is not None:
        return floor_divide(quotient, scale)
    for monomial, coefficient in terms(a).items():  # (k*n + 1) // n is k + 1 // n
        if (whole := exact_quotient(build({monomial: coefficient}), b)) is not None:
            return add(whole, floor_divide(subtract(a, multiply(whole, b)), b))
    return FloorDiv.of(a, b)


def _divide_by_int(a: Expr, d: int) -> Dim:
    """`a // d` for a positive `d`, with as little as possible left inside the division."""
    whole = {monomial: c // d for monomial, c in terms(a).items() if not monomial or not c % d}
    outside = build(whole)
    rest = add(a, outside, -d)
    if isinstance(rest, int):
        return outside
    scale, base, offset = split(rest)
    if (common := math.gcd(scale, d)) > 1:  # (2*x + 1) // 4 == x // 2
        return add(outside, floor_divide(add(offset // common, base, scale // common), d // common))
    if scale < 0:  # -x // d == -((x + d - 1) // d)
        return subtract(outside, floor_divide(subtract(d - 1, rest), d))
    for monomial, coefficient in terms(rest).items():
        if coefficient == 1 and len(monomial) == 1 and isinstance(monomial[0], FloorDiv):
            inner, e = arguments(monomial[0])
            if isinstance(e, int):  # (x//e + r) // d == (x + e*r) // (e*d)
                return add(outside, floor_divide(add(inner, subtract(rest, monomial[0]), e), e * d))
    if d.bit_length() > _MAX_BITS:
        raise TooLargeError
    return add(outside, FloorDiv.of(rest, d))


@_cached
def shortened(dim: Dim) -> Dim:
    """Uses `n//2 + (n + 1)//2 == n` where that saves a term, as in padding to an even size."""
    if len(terms(dim)) <= 1:
        return dim
    for monomial, coefficient in terms(dim).items():
        if len(monomial) == 1 and isinstance(atom := monomial[0], FloorDiv):
            a, d = arguments(atom)
            if isinstance(d, int) and not d % 2:
                same = subtract(floor_divide(a, d // 2), floor_divide(add(a, d // 2), d))
                other = add(add(dim, atom, -coefficient), same, coefficient)
                if _count_symbolic_terms(other) < _count_symbolic_terms(dim):
                    return shortened(other)
    return dim


def _count_symbolic_terms(dim: Dim) -> int:
    return sum(1 for monomial in terms(dim) if monomial)


def modulo(a: Dim, b: Dim) -> Dim:
    """`a % b`. It is an atom of its own only for a symbolic `b`, where `a - b*(a//b)` would raise the degree."""
    quotient = floor_divide(a, b)
    if isinstance(b, int) or not isinstance(quotient, FloorDiv):
        return subtract(a, multiply(b, quotient))
    return Mod.of(a, b)


def extreme(kind: type[Least | Greatest], dims: Iterable[Dim]) -> Dim:
    """`min` or `max`, with no attempt to decide it."""
    items = sorted(set(dims), key=lambda dim: (isinstance(dim, int), text(dim), expression_text(dim)))
    if len(items) == 1:
        return items[0]
    if isinstance(items[0], int):  # They all are.
        return kind.on_ints(*items)
    return kind.of(*items)


def fold(dim: Dim, leaf: Callable[[Expr], _Number], operations: Mapping[str, Callable[..., _Number]]) -> _Number | int:
    """Computes `dim` in other numbers. `leaf` gives each symbol, and `operations` has `+ * // % min max`.

    A constant stays an int, so each operation must take an int on either side.
    """
    if isinstance(dim, int):
        return dim
    if isinstance(dim, Symbol):
        return leaf(dim)
    if isinstance(dim, _Atom):
        return reduce(operations[_SIGNS[type(dim)]], [fold(part, leaf, operations) for part in arguments(dim)])
    products = []
    for monomial, coefficient in terms(dim).items():
        factors = [fold(atom, leaf, operations) for atom in monomial]
        if coefficient != 1 or not factors:
            factors.append(coefficient)
        products.append(reduce(operations["*"], factors))
    return reduce(operations["+"], products)


_SIGNS = {FloorDiv: "//", Mod: "%", Least: "min", Greatest: "max"}
_ON_INTS: dict[str, Callable[[int, int], int]] = {"+": int.__add__, "*": int.__mul__} | {
    sign: kind.on_ints for kind, sign in _SIGNS.items()
}


def substitute(dim: Dim, leaf: Callable[[Expr], Dim]) -> Dim:
    """`dim` with each symbol replaced by what `leaf` gives for it."""
    extremes = {"min": lambda a, b: extreme(Least, (a, b)), "max": lambda a, b: extreme(Greatest, (a, b))}
    return fold(dim, leaf, {"+": add, "*": multiply, "//": floor_divide, "%": modulo, **extremes})


def from_sympy(value: object) -> Dim:
    """A size in our spelling, from what sympy's own methods have made of one. Raises ValueError if it is no size."""
    if isinstance(value, int | np.integer | sympy.Integer):
        return int(value)
    if isinstance(value, Symbol):
        return value
    if isinstance(value, Least | Greatest):
        return extreme(type(value), map(from_sympy, value.args))
    if isinstance(value, sympy.Pow) and value.exp.is_Integer and 0 < value.exp <= _MAX_DEGREE:
        return reduce(multiply, [from_sympy(value.base)] * int(value.exp))
    for kind, operation in ((sympy.Add, add), (sympy.Mul, multiply), (FloorDiv, floor_divide), (Mod, modulo)):
        if isinstance(value, kind):
            return reduce(operation, map(from_sympy, value.args))
    raise ValueError("not a size")


def evaluate(dim: Dim, sizes: Mapping[str, int]) -> int:
    """Raises KeyError for a name that `sizes` lacks."""
    return fold(dim, lambda leaf: sizes[leaf.name], _ON_INTS)


def text(dim: Dim) -> str:
    """A Python integer expression. A lone symbol is its name, whatever that is."""
    if isinstance(dim, Symbol):
        return dim.name
    return expression_text(dim)


@_cached
def expression_text(dim: Dim) -> str:
    """As `text`, but a name that is no identifier is always written `dim("…")`."""
    if isinstance(dim, int):
        return str(dim)
    if isinstance(dim, Symbol):
        return _name_text(dim.name)
    if isinstance(dim, Least | Greatest):
        return f"{_SIGNS[type(dim)]}({', '.join(map(expression_text, arguments(dim)))})"
    if isinstance(dim, FloorDiv | Mod):
        top, bottom = arguments(dim)
        if isinstance(dim, Mod):
            return _division_text(top, bottom, sign=" % ")
        return _division_text(top, bottom, sign="//")
    scale, base, offset = split(dim)
    if scale == 1 and isinstance(base, FloorDiv):
        top, bottom = arguments(base)
        if isinstance(bottom, int):  # (n + 1)//2 - 1 reads better as (n - 1)//2
            return _division_text(add(top, offset * bottom), bottom, sign="//")
    expanded, factors = join_terms(written_terms(dim)), factors_of(dim)
    if len(factors) > 1 and len(terms(dim)) > 1:
        return min("*".join(_factor_text(factor) for factor in factors), expanded, key=len)
    return expanded


def _name_text(name: str) -> str:
    # Python normalises identifiers, and would read one that is not normal as another name.
    if name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name):
        return name
    return f"dim({json.dumps(name, ensure_ascii=False)})"


def factors_of(dim: Dim) -> list[Dim]:
    """Factors of the forms `k`, `a` and `a + c`, for an atom `a`, and then the rest, which may have more."""
    if is_same(dim, 1):
        return []
    if isinstance(dim, int) or len(terms(dim)) > 32:
        return [dim]
    if (k := math.gcd(*terms(dim).values())) > 1:
        return [k, *factors_of(exact_quotient(dim, k))]
    lead, coefficient = next(iter(terms(dim).items()))
    if len(lead) <= 1:
        return [dim]
    for atom in lead:
        factor = add(atom, terms(dim).get(without(lead, (atom,)) or (), 0) // coefficient)
        if (rest := exact_quotient(dim, factor)) is not None:
            return [factor, *factors_of(rest)]
    return [dim]


def _division_text(a: Dim, b: Dim, sign: str) -> str:
    left, right = expression_text(a), expression_text(b)
    if len(terms(a)) != 1 or left.startswith("-"):
        left = f"({left})"
    if not _is_word(b):
        right = f"({right})"
    return f"{left}{sign}{right}"


def _is_word(dim: Dim) -> bool:
    return isinstance(dim, int | Symbol | Least | Greatest)


def _factor_text(atom: Expr) -> str:
    if _is_word(atom):
        return expression_text(atom)
    return f"({expression_text(atom)})"


def _power_text(atom: Expr, exponent: int) -> str:
    if exponent == 1:
        return _factor_text(atom)
    return f"{_factor_text(atom)}**{exponent}"


def written_terms(dim: Dim) -> list[WrittenTerm]:
    """The terms to print, with `x - 8*(x//8)` turned back into `x % 8`."""
    written = []
    for monomial, coefficient in terms(dim).items():
        if len(monomial) == 1 and isinstance(monomial[0], FloorDiv):
            a, d = arguments(monomial[0])
            if isinstance(d, int) and not coefficient % d:
                k = -coefficient // d
                if all(terms(dim).get(m) == k * c for m, c in terms(a).items() if m):
                    rest = add(subtract(dim, build({monomial: coefficient})), a, -k)
                    return [WrittenTerm(k, [f"({_division_text(a, d, sign=' % ')})"]), *written_terms(rest)]
        powers = [_power_text(atom, monomial.count(atom)) for atom in dict.fromkeys(monomial)]
        written.append(WrittenTerm(coefficient, powers))
    return written


def join_terms(written: list[WrittenTerm]) -> str:
    """The text of a sum. It starts with a positive term if it has one: `5 - n`, not `-n + 5`."""
    first = next((term for term in written if term.coefficient > 0), None)
    result = ""
    for coefficient, factors in sorted(written, key=lambda term: term is not first):
        if abs(coefficient) != 1 or not factors:
            product = "*".join([str(abs(coefficient)), *factors])
        elif first and len(factors) == 1 and factors[0].startswith("(") and factors[0].endswith(")"):
            product = factors[0][1:-1]  # A lone division needs brackets only where a minus may open the sum.
        else:
            product = "*".join(factors)
        if result and coefficient > 0:
            result += f" + {product}"
        elif result:
            result += f" - {product}"
        elif coefficient < 0:
            result = f"-{product}"
        else:
            result = product
    return result or "0"
