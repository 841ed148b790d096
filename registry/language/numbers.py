"""Arithmetic on the numbers of formulas. Where no formula is sure to be right, the answer is UNKNOWN.

A number is one of four things:

- a `Dim`: an int, or a symbolic size;
- a `Ratio` of two of these, from `/`, which is exact;
- a numpy float;
- a `Real`: a symbolic size that has gone through float arithmetic.

A `Real` remembers its steps, so that `floor(H * 1.5)` can become `3*H//2` once it is rounded. That is allowed only if
the float arithmetic, with all its rounding, gives the same for every size up to 65,536.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np

from .. import dtypes
from ..symbolic import dims, piecewise
from ..symbolic.conditions import Open, Truth, Within
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN, Unknown
from . import overflow

Float: TypeAlias = np.floating[Any]
FloatType: TypeAlias = type[Float]

FLOATS: dict[str, FloatType] = {"float16": np.float16, "float32": np.float32, "float64": np.float64}
BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_ON_FLOATS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "cast": lambda numbers, like: numbers.astype(type(like)),
}
_CLAMPS = ("min", "max")
_MAX_BITS = 4096
_MAX_STEPS = 8  # of a `Real`
_WHOLE_HALF = 2048  # float16 holds every integer up to this
_WHOLE_SINGLE = 2**24  # and float32 up to this
_CHECKED_SIZE = 65536  # a formula for a symbol times a float is checked for all sizes up to this


@dataclass(frozen=True, slots=True)
class Ratio:
    top: Dim
    bottom: Dim


class FloatStep(NamedTuple):
    """`sign` is `+ - * /`, `min`, `max` or `cast`. The type is here since floats of two types can be equal."""

    sign: str
    constant: Float
    type: FloatType


@dataclass(frozen=True, slots=True)
class Real:
    """`base` as a float of type `kind`, after `steps` with constants; or the float quotient `base / over`."""

    base: Expr
    kind: FloatType
    steps: tuple[FloatStep, ...] = ()
    over: Dim | None = None

    def then(self, sign: str, constant: Float) -> Real:
        return replace(self, steps=(*self.steps, FloatStep(sign, constant, type(constant))))


Number: TypeAlias = Dim | Ratio | Real | Float
_NUMBERS = (int, Expr, Ratio, Real, np.floating)


def is_number(value: object) -> TypeGuard[Number]:
    return isinstance(value, _NUMBERS)


def single(number: float | Float) -> Float:
    """A float of a formula is a float32. One that is too large for that is infinite."""
    with np.errstate(over="ignore"):
        return np.float32(number)


def compute(sign: str, a: Number, b: Number, facts: Facts) -> Number | Unknown:
    """`a sign b`."""
    try:
        if isinstance(a, Dim) and isinstance(b, Dim):
            return _on_dims(sign, a, b, facts)
        if sign not in _ON_FLOATS:
            raise TypeError(f"`{sign}` takes integers")
        if isinstance(a, Real | np.floating) or isinstance(b, Real | np.floating):
            return _on_floats(sign, a, b, facts)
        return _on_ratios(sign, _ratio(a), _ratio(b), facts)
    except dims.TooLargeError:
        return UNKNOWN


def _on_dims(sign: str, a: Dim, b: Dim, facts: Facts) -> Dim | Ratio | Unknown:
    if sign in BITWISE:
        if isinstance(a, int) and isinstance(b, int):
            return BITWISE[sign](a, b)
        return UNKNOWN
    if type(a) is bool or type(b) is bool:
        a, b = +a, +b
    match sign:
        case "+":
            return dims.shortened(dims.add(a, b))
        case "-":
            return dims.shortened(dims.subtract(a, b))
        case "*" if type(a) is int and type(b) is int and a.bit_length() + b.bit_length() < _MAX_BITS:
            return a * b
        case "*":
            return dims.multiply(a, b)
        case "/" | "//" | "%" if b == 0:
            raise ZeroDivisionError(f"{dims.text(a)} is divided by 0")
        case "//":
            return _floor_divide(a, b, facts)
        case "%" if isinstance(a, int) and isinstance(b, int):
            return a % b
        case "%":
            return facts.modulo(a, b)
        case "/":
            return _quotient(a, b)
        case "**":
            return _power(Ratio(a, 1), b)
        case "<<" | ">>":
            return _shifted(sign, a, b, facts)
    raise TypeError(f"`{sign}` takes tensors")


def _floor_divide(a: Dim, b: Dim, facts: Facts) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return a // b
    return facts.floor_divide(a, b)


def _quotient(a: Dim, b: Dim) -> Dim | Ratio:
    if b == 0:
        raise ZeroDivisionError(f"{dims.text(a)} is divided by 0")
    if (exact := dims.exact_quotient(a, b)) is not None:
        return exact
    return Ratio(a, b)


def _shifted(sign: str, a: Dim, count: Dim, facts: Facts) -> Dim | Unknown:
    if not isinstance(count, int):
        return UNKNOWN
    if count < 0:
        raise ValueError(f"a shift by {count} is negative")
    if sign == "<<":
        return dims.multiply(a, _whole_power(2, count))
    return _floor_divide(a, _whole_power(2, count), facts)


def _power(base: Ratio, exponent: Dim) -> Dim | Ratio | Unknown:
    if not isinstance(exponent, int):
        return UNKNOWN
    top, bottom = _whole_power(base.top, abs(exponent)), _whole_power(base.bottom, abs(exponent))
    if exponent >= 0:
        return _quotient(top, bottom)
    if top == 0:
        return UNKNOWN
    return _quotient(bottom, top)


def _whole_power(base: Dim, exponent: int) -> Dim:
    if isinstance(base, int):
        if (abs(base).bit_length() - 1) * exponent > _MAX_BITS:
            raise OverflowError(f"the power has more than {_MAX_BITS} bits")
        return base**exponent
    result: Dim = 1
    for _ in range(exponent):  # `multiply` stops a high power
        result = dims.multiply(result, base)
    return result


def _ratio(value: Dim | Ratio) -> Ratio:
    if isinstance(value, Ratio):
        return value
    return Ratio(+value, 1)


def _on_ratios(sign: str, a: Ratio, b: Ratio, facts: Facts) -> Dim | Ratio | Unknown:
    if sign == "**":
        if b.bottom == 1:
            return _power(a, b.top)
        return UNKNOWN
    bottom = dims.multiply(a.bottom, b.bottom)
    if sign == "*":
        return _quotient(dims.multiply(a.top, b.top), bottom)
    # Over their common bottom, the two are whole.
    combined = _on_dims(sign, dims.multiply(a.top, b.bottom), dims.multiply(b.top, a.bottom), facts)
    if sign in ("/", "//") or not isinstance(combined, Dim):
        return combined
    return _quotient(combined, bottom)


def _float_type(*numbers: Number) -> FloatType:
    """The widest among those that are floats."""
    kinds = [number.kind for number in numbers if isinstance(number, Real)]
    kinds += [type(number) for number in numbers if isinstance(number, np.floating)]
    return np.result_type(*kinds).type


def _on_floats(sign: str, left: Number | Unknown, right: Number | Unknown, facts: Facts) -> Real | Float | Unknown:
    if left is UNKNOWN or right is UNKNOWN:
        return UNKNOWN
    kind = _float_type(left, right)
    a = left if isinstance(left, Real | np.floating) else _to_float(left, kind, facts)
    b = right if isinstance(right, Real | np.floating) else _to_float(right, kind, facts)
    if a is UNKNOWN or b is UNKNOWN:
        return UNKNOWN
    is_root = sign == "**" and isinstance(b, np.floating) and b == 0.5
    if isinstance(a, np.floating) and isinstance(b, np.floating):
        with np.errstate(all="ignore"):
            if is_root:
                return np.sqrt(kind(a))
            return _ON_FLOATS[sign](a, b)
    p, q = whole(a), whole(b)
    if is_root and isinstance(p, Expr):
        return _to_float(_square_root(p, facts), kind, facts)
    if sign == "*" and 0 in (p, q):
        return _times_zero(a, b, kind, facts)
    if sign in ("//", "%") and isinstance(q, Expr) and facts.assume(facts.differs(q, 0)) is not True:
        return UNKNOWN
    if p is not None and q is not None and sign != "/" and (q != 0 or sign in ("+", "-")):
        return _to_float(_on_dims(sign, p, q, facts), kind, facts)
    if sign == "/" and p is not None and isinstance(q, Expr):
        return Real(p, kind, over=q)
    return _with_step(sign, a, b, kind, facts)


def _times_zero(a: Real | Float, b: Real | Float, kind: FloatType, facts: Facts) -> Float | Unknown:
    """The product is a zero, whose sign is known only if that of the other side is."""
    if isinstance(b, Real):
        a, b = b, a
    size = whole(a)
    if size is None or not isinstance(b, np.floating) or not facts.surely_at_most(0, size):
        return UNKNOWN
    return kind(b)


def _with_step(sign: str, a: Real | Float, b: Real | Float, kind: FloatType, facts: Facts) -> Real | Float | Unknown:
    """One side is symbolic, and the other must be a constant."""
    if isinstance(b, Real) and sign in ("+", "*"):
        a, b = b, a
    elif isinstance(b, Real) and sign == "-" and isinstance(a, np.floating):
        return _on_floats("+", _on_floats("*", b, kind(-1), facts), a, facts)
    if not isinstance(a, Real) or a.over is not None or len(a.steps) >= _MAX_STEPS:
        return UNKNOWN
    if not isinstance(b, np.floating) or not np.isfinite(b):
        return UNKNOWN
    if sign in ("+", "-", "*") or (sign == "/" and b != 0):
        return a.then(sign, b)
    return UNKNOWN


def _square_root(size: Expr, facts: Facts) -> Dim | Unknown:
    """Of a square such as `4*n**2`. Rounding the square to a float moves its root by less than rounding takes back."""
    (monomial, coefficient), *others = dims.terms(size).items()
    root = dims.build({monomial[::2]: math.isqrt(abs(coefficient))})
    if not others and dims.multiply(root, root) == size and facts.surely_at_most(0, root):
        return root
    return UNKNOWN


def whole(value: object) -> Dim | None:
    """The integer that a number is, if it surely is one."""
    if isinstance(value, Dim):
        return +value
    if isinstance(value, Real) and value.over is None and not value.steps:
        return value.base
    if isinstance(value, np.floating) and float(value).is_integer():
        return int(value)
    return None


def _to_float(value: Number | Unknown, kind: FloatType, facts: Facts) -> Real | Float | Unknown:
    if isinstance(value, int | np.floating):
        with np.errstate(all="ignore"):
            return kind(value)
    if value is UNKNOWN:
        return UNKNOWN
    if kind is np.float16 and (size := whole(value)) is not None:  # a step, since it rounds all but small sizes
        return Real(size, np.float32).then("cast", kind(0))
    if isinstance(value, Ratio):
        return _on_floats("/", _to_float(value.top, kind, facts), _to_float(value.bottom, kind, facts), facts)
    if not isinstance(value, Real):
        return Real(value, kind)
    if value.over is not None:
        return value if kind is value.kind else UNKNOWN
    if value.steps and value.steps[-1].sign in ("cast", *_CLAMPS) and value.steps[-1].type is kind:
        return value
    if value.steps:
        return value.then("cast", kind(0))
    if value.kind is np.float32 and _keep_below(value.base, _WHOLE_SINGLE, facts) is None:
        return UNKNOWN
    return Real(value.base, kind)


def rounded(value: Number | Unknown, up: bool, facts: Facts) -> Dim | Unknown:
    """`ceil` or `floor`."""
    if isinstance(value, Dim):
        return +value
    if isinstance(value, np.floating):
        if not np.isfinite(value):
            return UNKNOWN
        return math.ceil(value) if up else math.floor(value)
    if isinstance(value, Real) and value.steps and value.steps[-1].sign in _CLAMPS:  # rounding keeps the order
        clamp = value.steps[-1]
        inner, limit = rounded(replace(value, steps=value.steps[:-1]), up, facts), rounded(clamp.constant, up, facts)
        if inner is UNKNOWN or limit is UNKNOWN:
            return UNKNOWN
        return _extreme_dim(clamp.sign == "max", inner, limit, facts)
    if isinstance(value, Real):
        value = _as_ratio(value, up, facts)
    if value is UNKNOWN:
        return UNKNOWN
    if not up:
        return _floor_divide(value.top, value.bottom, facts)
    if isinstance(value.bottom, int) and value.bottom > 0:  # no negation, which would turn a `max` into a `min`
        return _floor_divide(dims.add(value.top, value.bottom - 1), value.bottom, facts)
    return dims.negate(_floor_divide(dims.negate(value.top), value.bottom, facts))


def truncated(value: Number, facts: Facts) -> Dim | Unknown:
    """Rounded towards 0."""
    down = rounded(value, False, facts)
    if down is UNKNOWN or isinstance(value, Dim) or facts.surely_at_most(0, down):
        return down
    up = rounded(value, True, facts)
    if up is UNKNOWN:
        return UNKNOWN
    return facts.maximum(down, facts.minimum(up, 0))


def nearest(value: Number, facts: Facts) -> Dim | Unknown:
    """With a half going to the even side, this is `floor(x/2 + 1/4) + ceil(x/2 - 1/4)`."""
    if (size := whole(value)) is not None:
        return size
    if isinstance(value, np.floating):
        return round(float(value)) if np.isfinite(value) else UNKNOWN
    half: Number | Unknown
    quarter: Number
    if isinstance(value, Real):  # In float64, these steps round nothing.
        half, quarter = _on_floats("*", _to_float(value, np.float64, facts), np.float64(0.5), facts), np.float64(0.25)
    else:
        half, quarter = compute("/", value, 2, facts), Ratio(1, 4)
    if half is UNKNOWN:
        return UNKNOWN
    low = rounded(compute("+", half, quarter, facts), False, facts)
    high = rounded(compute("-", half, quarter, facts), True, facts)
    if low is UNKNOWN or high is UNKNOWN:
        return UNKNOWN
    return dims.add(low, high)


class _Line(NamedTuple):
    """`(slope * size + offset) / bottom`."""

    slope: int
    offset: int
    bottom: int


def _as_ratio(real: Real, up: bool, facts: Facts) -> Ratio | Unknown:
    """The fraction that rounds as the float does, if there is one."""
    if real.over is not None or not real.steps:
        if real.kind is np.float32 and _keep_below(real.base, _WHOLE_SINGLE, facts) is None:
            return UNKNOWN
        if real.over is not None and facts.assume(facts.differs(real.over, 0)) is not True:
            return UNKNOWN  # Unlike an integer, a float can be divided by 0, and the model runs on.
        return Ratio(real.base, real.over or 1)
    if any(step.sign in _CLAMPS for step in real.steps):
        return UNKNOWN
    halves = [index for index, step in enumerate(real.steps) if step.type is np.float16]
    if halves and any(step.sign != "cast" for step in real.steps[: halves[-1] + 1]):
        return UNKNOWN  # ONNX Runtime computes some float16 ops in float32, and rounds between them or not
    line = _as_line(real.steps)
    ratio = Ratio(dims.add(line.offset, real.base, line.slope), line.bottom)
    if not halves and all(map(_rounds_nothing, real.steps)):
        if _keep_below(real.base, _WHOLE_SINGLE, facts) is None:
            return UNKNOWN
        return ratio
    reach = _keep_below(real.base, _WHOLE_HALF if halves else 2**20, facts)
    if reach is None:
        return UNKNOWN
    high = _WHOLE_HALF if halves else max(reach, _CHECKED_SIZE)
    low = 0 if facts.surely_at_most(0, real.base) else -reach
    if _agrees(replace(real, base=None), line, up, range(low, high + 1)):
        return ratio
    return UNKNOWN


def _rounds_nothing(step: FloatStep) -> bool:
    is_power_of_two = abs(math.frexp(step.constant)[0]) == 0.5
    return step.sign == "cast" or (step.sign in ("*", "/") and is_power_of_two)


def _as_line(steps: tuple[FloatStep, ...]) -> _Line:
    """What the steps compute if each constant is the plain fraction that it was written as: 0.1 is 1/10."""
    slope, offset = Fraction(1), Fraction(0)
    for step in steps:
        if step.sign == "cast":
            continue
        exact = Fraction(float(step.constant))
        constant = exact.limit_denominator(1000)
        if step.type(float(constant)) != step.constant:
            constant = exact
        if step.sign in ("*", "/"):
            slope = _ON_FLOATS[step.sign](slope, constant)
        offset = _ON_FLOATS[step.sign](offset, constant)
    bottom = math.lcm(slope.denominator, offset.denominator)
    return _Line(int(slope * bottom), int(offset * bottom), bottom)


def _keep_below(base: Dim, limit: int, facts: Facts) -> int | None:
    """How far `base` reaches with sizes up to the checked one.

    Past `limit`, floats lose it. That it stays below is an assumption, and None says that this may not be assumed.
    """
    supposed = facts.given(True)
    for name in dims.symbols(base):
        supposed.learn(Within(name, None, _CHECKED_SIZE))
    low, high = supposed.bounds.range(base)
    if high > limit and facts.assume(facts.at_most(base, limit)) is UNKNOWN:
        return None
    if low < -limit and facts.assume(facts.at_most(-limit, base)) is UNKNOWN:
        return None
    return int(min(max(-low, high), limit))


@lru_cache(maxsize=256)
def _agrees(real: Real, line: _Line, up: bool, checked: range) -> bool:
    """Whether the float and the line round alike for each size that is checked. The base of `real` is not read."""
    if max(map(abs, line)) >= 2**40:
        return False
    sizes = np.arange(checked.start, checked.stop)
    floats = sizes.astype(real.kind)
    with np.errstate(all="ignore"):
        for step in real.steps:
            wider = np.promote_types(floats.dtype, step.type)  # numpy 1 would keep the array's type
            floats = _ON_FLOATS[step.sign](floats.astype(wider, copy=False), step.constant)
    tops = line.slope * sizes + line.offset
    if up:
        return bool(np.array_equal(np.ceil(floats), -(-tops // line.bottom)))
    return bool(np.array_equal(np.floor(floats), tops // line.bottom))


def at_most(a: Number, b: Number, facts: Facts) -> Truth:
    if type(a) in dims.TYPES and type(b) in dims.TYPES:
        return facts.at_most(a, b)
    if isinstance(a, int | np.floating) and isinstance(b, int | np.floating):
        return _python_number(a) <= _python_number(b)
    if isinstance(a, Ratio) or isinstance(b, Ratio):
        return _not_negative(compute("-", b, a, facts), facts)
    if isinstance(a, np.floating) and np.isinf(a):
        return bool(a < 0)
    if isinstance(b, np.floating) and np.isinf(b):
        return bool(b > 0)
    p, q = whole(a), whole(b)
    if isinstance(a, np.floating):  # The other side must be whole, so this one may be rounded towards it.
        p = whole(rounded(a, True, facts))
    if isinstance(b, np.floating):
        q = whole(rounded(b, False, facts))
    if p is None or q is None:
        return UNKNOWN
    return facts.at_most(p, q)


def _python_number(number: int | Float) -> float:
    """numpy would round an int to the float's type before comparing them."""
    if isinstance(number, int):
        return number
    return float(number)


def _not_negative(number: Number | Unknown, facts: Facts) -> Truth:
    if number is UNKNOWN:
        return UNKNOWN
    if not isinstance(number, Ratio):
        return at_most(0, number, facts)
    if facts.surely_at_most(0, number.bottom):
        return facts.at_most(0, number.top)
    if facts.surely_at_most(number.bottom, 0):
        return facts.at_most(number.top, 0)
    return UNKNOWN


def equal(a: Number, b: Number, facts: Facts) -> Truth:
    if type(a) in dims.TYPES and type(b) in dims.TYPES:
        return facts.equal(a, b)
    p, q = whole(a), whole(b)
    if p is not None and q is not None:
        return facts.equal(p, q)
    return facts.all_of([at_most(a, b, facts), at_most(b, a, facts)])


def _extreme_dim(greatest: bool, a: Dim, b: Dim, facts: Facts) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return max(a, b) if greatest else min(a, b)
    if greatest:
        return facts.maximum(+a, +b)
    return facts.minimum(+a, +b)


def extreme(greatest: bool, a: Number, b: Number, facts: Facts) -> Number | Unknown:
    """`max` or `min`."""
    if isinstance(a, Dim) and isinstance(b, Dim):
        return _extreme_dim(greatest, a, b, facts)
    for low, high in ((a, b), (b, a)):
        if at_most(low, high, facts) is True:
            return high if greatest else low
    p, q = whole(a), whole(b)
    if isinstance(b, Real) and not isinstance(a, Real):
        a, b = b, a
    if p is not None and q is not None:
        kind = a.kind if isinstance(a, Real) else np.float32
        return _to_float(_extreme_dim(greatest, p, q, facts), kind, facts)
    if not isinstance(a, Real) or not 0 < len(a.steps) < _MAX_STEPS:
        return UNKNOWN
    if isinstance(b, np.floating) and type(b) is a.steps[-1].type and np.isfinite(b):
        return a.then(_CLAMPS[greatest], b)
    return UNKNOWN


def cast(value: object, dtype: str | None, facts: Facts) -> Number | Open | str | Unknown:
    """`value` as an element of a tensor of this dtype."""
    if type(value) is int and dtype == "int64" and -(2**63) <= value < 2**63:
        return value
    if isinstance(value, Open):
        if dtype == "bool":
            return value
        value = piecewise.as_number(facts, value)
    if isinstance(value, str) and dtype == "string":
        return value
    if not is_number(value) or dtype is None:
        return UNKNOWN
    if limits := dtypes.integer_range(dtype):
        return _to_integer(value, *limits, facts)
    if dtype in FLOATS:
        return _to_float(value, FLOATS[dtype], facts)
    if dtype == "bool":
        return facts.negate(equal(value, 0, facts))
    return UNKNOWN


def _to_integer(value: Number, low: int, high: int, facts: Facts) -> Dim | Unknown:
    is_under_a_byte = high < 127  # Runtimes differ in how they round and wrap to these.
    if isinstance(value, int) and not is_under_a_byte:
        return (value - low) % (high - low + 1) + low
    if is_under_a_byte and not isinstance(value, int):
        return UNKNOWN
    integer = value if isinstance(value, Expr) else truncated(value, facts)
    if integer is UNKNOWN or len(dims.text(integer)) > dims.MAX_TEXT:
        return UNKNOWN
    if isinstance(integer, Expr) and high >= dims.MAX_SIZE:
        bits = (high - low).bit_length()
        fits = (low < 0 or facts.surely_at_most(0, integer)) and overflow.fits(integer, bits, facts)
    else:
        fits = facts.surely_at_most(low, integer) and facts.surely_at_most(integer, high)
    return integer if fits else UNKNOWN
