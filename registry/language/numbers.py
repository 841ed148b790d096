"""Arithmetic on the numbers of formulas.

A number is an int or a symbolic `Dim`; an exact `Ratio` of two of these, from `/`; a numpy float; or a `Real`, which is
a symbolic size that has gone through float arithmetic. UNKNOWN in gives UNKNOWN out.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from .. import dtypes
from ..symbolic import dims, piecewise
from ..symbolic.conditions import Open, Truth, Within
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN

FLOATS: dict[str, Any] = {"float16": np.float16, "float32": np.float32, "float64": np.float64}
_ON_FLOATS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": lambda a, b: np.sqrt(type(b)(a)) if isinstance(b, np.floating) and b == 0.5 else a**b,
    "cast": lambda a, b: a.astype(type(b)),
}
_CLAMPS = ("min", "max")
_MAX_BITS = 4096
_WHOLE_HALF = 2048  # float16 holds every integer up to this
_CHECKED_SIZE = 65536  # a formula for a symbol times a float is checked for all sizes up to this


@dataclass(frozen=True, slots=True)
class Ratio:
    top: Dim
    bottom: Dim


@dataclass(frozen=True, slots=True)
class Real:
    """`base` as a float of type `kind`, after `steps` with constants; or the float quotient `base / over`."""

    base: Expr
    kind: Any
    steps: tuple[tuple[str, Any, Any], ...] = ()  # the operation, the constant, and its type
    over: Dim | None = None


_NUMBERS = (int, Expr, Ratio, Real, np.floating)


def is_number(value: Any) -> bool:
    return isinstance(value, _NUMBERS)


def compute(sign: str, a: Any, b: Any, facts: Facts) -> Any:
    """`a sign b`, for two numbers."""
    try:
        if isinstance(a, int | Expr) and isinstance(b, int | Expr):
            return _on_dims(sign, +a if a is True or a is False else a, +b if b is True or b is False else b, facts)
        if isinstance(a, Real | np.floating) or isinstance(b, Real | np.floating):
            return _on_floats(sign, a, b, facts)
        return _on_ratios(sign, _ratio(a), _ratio(b), facts)
    except dims.TooLargeError:
        return UNKNOWN


def _on_dims(sign: str, a: Dim, b: Dim, facts: Facts) -> Any:
    if sign in ("+", "-"):
        return dims.shortened(dims.add(a, b, 1 if sign == "+" else -1))
    if sign == "*":
        is_small = type(a) is int and type(b) is int and a.bit_length() + b.bit_length() < _MAX_BITS
        return a * b if is_small else dims.multiply(a, b)
    if sign == "**":
        return _power(a, b)
    if b == 0:
        raise ZeroDivisionError(f"{dims.text(a)} is divided by 0")
    if sign == "/":
        whole = dims.exact_quotient(a, b)
        return Ratio(a, b) if whole is None else whole
    if isinstance(a, int) and isinstance(b, int):
        return a // b if sign == "//" else a % b
    return facts.floor_divide(a, b) if sign == "//" else facts.modulo(a, b)


def _power(a: Dim, b: Dim) -> Any:
    if not isinstance(b, int):
        return UNKNOWN
    if b < 0:
        return UNKNOWN if (inverse := _power(a, -b)) is UNKNOWN or a == 0 else Ratio(1, inverse)
    if isinstance(a, int):
        if (abs(a).bit_length() - 1) * b > _MAX_BITS:
            raise OverflowError(f"the power has more than {_MAX_BITS} bits")
        return a**b
    result: Dim = 1
    for _ in range(b):  # `multiply` stops a high power
        result = dims.multiply(result, a)
    return result


def _ratio(value: Any) -> Ratio:
    return value if isinstance(value, Ratio) else Ratio(+value, 1)


def _on_ratios(sign: str, a: Ratio, b: Ratio, facts: Facts) -> Any:
    times = dims.multiply
    if sign in ("+", "-"):
        top = dims.add(times(a.top, b.bottom), times(b.top, a.bottom), 1 if sign == "+" else -1)
        return _on_dims("/", top, times(a.bottom, b.bottom), facts)
    if sign == "*":
        return _on_dims("/", times(a.top, b.top), times(a.bottom, b.bottom), facts)
    if sign in ("/", "//"):
        return _on_dims(sign, times(a.top, b.bottom), times(a.bottom, b.top), facts)
    return UNKNOWN


def _on_floats(sign: str, a: Any, b: Any, facts: Facts) -> Any:
    kind = np.result_type(*(x.kind if isinstance(x, Real) else x for x in (a, b) if isinstance(x, Real | np.floating)))
    a, b = (x if isinstance(x, Real | np.floating) else _to_float(x, kind.type, facts) for x in (a, b))
    if a is UNKNOWN or b is UNKNOWN:
        return UNKNOWN
    if isinstance(a, np.floating) and isinstance(b, np.floating):
        with np.errstate(all="ignore"):
            return _ON_FLOATS[sign](a, b)
    p, q = whole(a), whole(b)
    if sign == "**" and isinstance(b, np.floating) and b == 0.5 and isinstance(p, Expr):
        root = _square_root(p, facts)
        return root if root is UNKNOWN else _to_float(root, kind.type, facts)
    if p is not None and q is not None and sign != "/" and (q != 0 or sign in "+-*"):
        return _to_float(_on_dims(sign, p, q, facts), kind.type, facts)
    if sign == "/" and p is not None and isinstance(q, Expr):
        return Real(p, kind.type, over=q)
    if isinstance(b, Real) and sign in ("+", "*"):
        a, b = b, a
    elif isinstance(b, Real) and sign == "-" and isinstance(a, np.floating):
        return _on_floats("+", _on_floats("*", b, kind.type(-1), facts), a, facts)
    steppable = isinstance(a, Real) and a.over is None and isinstance(b, np.floating) and sign in ("+", "-", "*", "/")
    if steppable and np.isfinite(b) and (b or sign != "/") and len(a.steps) < 8:
        return replace(a, steps=(*a.steps, (sign, b, type(b))))
    return UNKNOWN


def _square_root(size: Expr, facts: Facts) -> Any:
    """Of a square such as `4*n**2`. Rounding the square to a float moves its root by less than rounding takes back."""
    (monomial, coefficient), *others = dims.terms(size).items()
    root = dims.build({monomial[::2]: math.isqrt(abs(coefficient))})
    return root if not others and dims.multiply(root, root) == size and facts.surely_at_most(0, root) else UNKNOWN


def whole(value: Any) -> Dim | None:
    """The integer that a number is, if it surely is one."""
    if isinstance(value, Real):
        return value.base if value.over is None and not value.steps else None
    if isinstance(value, np.floating):
        return int(value) if float(value).is_integer() else None
    return +value if isinstance(value, int | Expr) else None


def _to_float(value: Any, kind: Any, facts: Facts) -> Any:
    if isinstance(value, int | np.floating):
        with np.errstate(all="ignore"):
            return kind(value)
    if value is UNKNOWN:
        return UNKNOWN
    if kind is np.float16 and (size := whole(value)) is not None:  # a step, since it rounds all but small sizes
        return Real(size, np.float32, (("cast", kind(0), kind),))
    if isinstance(value, Ratio):
        return _on_floats("/", _to_float(value.top, kind, facts), _to_float(value.bottom, kind, facts), facts)
    if isinstance(value, Real):
        if value.over is not None:
            return value if kind is value.kind else UNKNOWN
        if value.steps and value.steps[-1][0] in ("cast", *_CLAMPS) and value.steps[-1][2] is kind:
            return value
        if value.steps:
            return replace(value, steps=(*value.steps, ("cast", kind(0), kind)))
        if value.kind is np.float32:
            _keep_below(value.base, 2**24, facts)
        return Real(value.base, kind)
    return Real(value, kind)


def rounded(value: Any, up: bool, facts: Facts) -> Any:
    """`ceil` or `floor`."""
    if isinstance(value, int | Expr):
        return +value
    if isinstance(value, np.floating):
        return (math.ceil if up else math.floor)(value) if np.isfinite(value) else UNKNOWN
    if isinstance(value, Real) and value.steps and value.steps[-1][0] in _CLAMPS:  # rounding keeps the order
        sign, limit, _ = value.steps[-1]
        inner = rounded(replace(value, steps=value.steps[:-1]), up, facts)
        return inner if inner is UNKNOWN else extreme(sign == "max", inner, rounded(limit, up, facts), facts)
    if isinstance(value, Real):
        value = _as_ratio(value, up, facts)
    if value is UNKNOWN:
        return UNKNOWN
    if up and isinstance(value.bottom, int) and value.bottom > 0:  # no negation, which would turn a `max` into a `min`
        return _on_dims("//", dims.add(value.top, value.bottom - 1), value.bottom, facts)
    if up:
        return dims.negate(_on_dims("//", dims.negate(value.top), value.bottom, facts))
    return _on_dims("//", value.top, value.bottom, facts)


def _as_ratio(real: Real, up: bool, facts: Facts) -> Any:
    """The fraction that rounds as the float does, if there is one."""
    if real.over is not None or not real.steps:
        if real.kind is np.float32:
            _keep_below(real.base, 2**24, facts)
        return Ratio(real.base, 1 if real.over is None else real.over)
    if any(sign in _CLAMPS for sign, _, _ in real.steps):
        return UNKNOWN
    halves = [place for place, (_, _, kind) in enumerate(real.steps) if kind is np.float16]
    if any(sign != "cast" for sign, _, _ in real.steps[: max(halves, default=-1) + 1]):
        return UNKNOWN  # ONNX Runtime computes some float16 ops in float32, and rounds between them or not
    scale, offset, exact = Fraction(1), Fraction(0), not halves
    for sign, constant, _ in real.steps:
        if sign != "cast":
            plain = Fraction(float(constant)).limit_denominator(1000)
            plain = plain if type(constant)(float(plain)) == constant else Fraction(float(constant))
            scale = _ON_FLOATS[sign](scale, plain) if sign in "*/" else scale
            offset = _ON_FLOATS[sign](offset, plain)
            exact = exact and sign in "*/" and abs(math.frexp(constant)[0]) == 0.5
    bottom = math.lcm(scale.denominator, offset.denominator)
    k, c = int(scale * bottom), int(offset * bottom)
    reach = _keep_below(real.base, 2**24 if exact else _WHOLE_HALF if halves else 2**20, facts)
    top = _WHOLE_HALF if halves else max(reach, _CHECKED_SIZE)
    signed = not facts.surely_at_most(0, real.base)
    if exact or _agrees(replace(real, base=None), k, c, bottom, up, -reach * signed, top):
        return Ratio(dims.add(c, real.base, k), bottom)
    return UNKNOWN


def _keep_below(base: Dim, limit: int, facts: Facts) -> int:
    """How far `base` reaches with sizes up to the checked one. Past `limit`, floats lose it: that is an assumption."""
    supposed = facts.given(True)
    for name in dims.symbols(base):
        supposed.learn(Within(name, None, _CHECKED_SIZE))
    low, high = supposed.bounds.range(base)
    if high > limit:
        facts.assume(facts.at_most(base, limit))
    if low < -limit:
        facts.assume(facts.at_most(-limit, base))
    return min(max(-low, high), limit)


@lru_cache(maxsize=256)
def _agrees(real: Real, k: int, c: int, bottom: int, up: bool, low: int, high: int) -> bool:
    if max(abs(k), abs(c), bottom) >= 2**40:
        return False
    sizes = np.arange(low, high + 1)
    floats = sizes.astype(real.kind)
    with np.errstate(all="ignore"):
        for sign, constant, _ in real.steps:
            floats = _ON_FLOATS[sign](floats, constant)
    exact = (k * sizes + c + (bottom - 1) * up) // bottom
    return bool(np.array_equal(np.ceil(floats) if up else np.floor(floats), exact))


def at_most(a: Any, b: Any, facts: Facts) -> Truth:
    if isinstance(a, int | np.floating) and isinstance(b, int | np.floating):
        return bool(float(a) <= b if isinstance(a, np.floating) else a <= (b if isinstance(b, int) else float(b)))
    if isinstance(a, Ratio) or isinstance(b, Ratio):
        gap = compute("-", b, a, facts)
        if not isinstance(gap, Ratio):
            return UNKNOWN if gap is UNKNOWN else at_most(0, gap, facts)
        if facts.surely_at_most(0, gap.bottom):
            return facts.at_most(0, gap.top)
        return facts.at_most(gap.top, 0) if facts.surely_at_most(gap.bottom, 0) else UNKNOWN
    if any(isinstance(x, np.floating) and np.isinf(x) for x in (a, b)):
        return bool(a < 0 if isinstance(a, np.floating) else b > 0)
    p = whole(rounded(a, True, facts) if isinstance(a, np.floating) else a)
    q = whole(rounded(b, False, facts) if isinstance(b, np.floating) else b)
    return UNKNOWN if p is None or q is None else facts.at_most(p, q)


def equal(a: Any, b: Any, facts: Facts) -> Truth:
    p, q = whole(a), whole(b)
    if p is not None and q is not None:
        return facts.equal(p, q)
    return facts.all_of([at_most(a, b, facts), at_most(b, a, facts)])


def extreme(greatest: bool, a: Any, b: Any, facts: Facts) -> Any:
    if isinstance(a, int) and isinstance(b, int):
        return max(a, b) if greatest else min(a, b)
    if isinstance(a, int | Expr) and isinstance(b, int | Expr):
        return facts.maximum(+a, +b) if greatest else facts.minimum(+a, +b)
    if at_most(a, b, facts) is True:
        return b if greatest else a
    if at_most(b, a, facts) is True:
        return a if greatest else b
    p, q = whole(a), whole(b)
    if p is None or q is None:
        real, limit = (a, b) if isinstance(a, Real) else (b, a)
        if (
            isinstance(real, Real)
            and 0 < len(real.steps) < 8
            and type(limit) is real.steps[-1][2]
            and np.isfinite(limit)
        ):
            return replace(real, steps=(*real.steps, (_CLAMPS[greatest], limit, type(limit))))
        return UNKNOWN
    kind = next(x.kind for x in (a, b) if isinstance(x, Real)) if Real in (type(a), type(b)) else np.float32
    return _to_float(extreme(greatest, p, q, facts), kind, facts)


def cast(value: Any, dtype: str | None, facts: Facts) -> Any:
    """`value` as an element of a tensor of this dtype."""
    if dtype == "bool":
        return (
            facts.negate(equal(value, 0, facts)) if is_number(value) else value if isinstance(value, Open) else UNKNOWN
        )
    if isinstance(value, Open) and dtype != "string" and (flag := piecewise.as_number(facts, value)) is not None:
        value = flag
    if not is_number(value):
        return value if dtype == "string" and isinstance(value, str) else UNKNOWN
    if dtype in FLOATS:
        return _to_float(value, FLOATS[dtype], facts)
    if (limits := dtypes.integer_range(dtype or "")) is None:
        return UNKNOWN
    low, high = limits
    if isinstance(value, int) and high >= 127:
        return (value - low) % (high - low + 1) + low
    integer = _truncated(value, facts)
    if integer is UNKNOWN or len(dims.text(integer)) > dims.MAX_TEXT:
        return UNKNOWN
    if isinstance(integer, Expr) and high >= dims.MAX_SIZE:  # what is computed from sizes is taken to fit 32 bits
        return integer if low or facts.surely_at_most(0, integer) else UNKNOWN
    fits = facts.surely_at_most(low, integer) and facts.surely_at_most(integer, high)
    return integer if fits and (high >= 127 or isinstance(value, int)) else UNKNOWN


def _truncated(value: Any, facts: Facts) -> Any:
    down = rounded(value, False, facts)
    if down is UNKNOWN or isinstance(value, int | Expr) or facts.surely_at_most(0, down):
        return down
    up = rounded(value, True, facts)
    return UNKNOWN if up is UNKNOWN else facts.maximum(down, facts.minimum(up, 0))
