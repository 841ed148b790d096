"""Whether a number that is computed from sizes fits a signed integer of 32 or 64 bits.

Each name may reach 2**31 - 1, so even `n + 1` can overflow an int32, and a product of three sizes an int64. To report
all that would bury the assumptions that matter. So a number is taken to fit if it does for all sizes up to
`_LIKELY_SIZES`. For any other, that it fits is an assumption.

    >>> n = dims.symbol("n")
    >>> is_unlikely(dims.add(n, 1), 32), is_unlikely(dims.multiply(n, 1000), 32)
    (True, False)
"""

from __future__ import annotations

from functools import lru_cache

from ..symbolic import dims
from ..symbolic.bounds import Bounds
from ..symbolic.dims import DataValue, Dim, Expr, Symbol
from ..symbolic.facts import Facts

# By the number of sizes that are multiplied: where there are many, they are not all large.
_LIKELY_SIZES = (2**28, 2**20, 2**13, 2**10)


@lru_cache(maxsize=4096)
def is_unlikely(number: Dim, bits: int) -> bool:
    """Whether an overflow takes sizes beyond the likely ones."""
    most, bounds = _LIKELY_SIZES[min(max(_degree(number), 1), len(_LIKELY_SIZES)) - 1], Bounds()
    for name in dims.symbols(number):
        bounds.known[name] = (-most if isinstance(name, DataValue) else 0, most)
    low, high = bounds.range(number)
    return -(2 ** (bits - 1)) <= low and high < 2 ** (bits - 1)


def _degree(number: Dim) -> int:
    """The most sizes that are multiplied anywhere in it."""
    return max((sum(map(_degree_of_atom, monomial)) for monomial in dims.terms(number)), default=0)


def _degree_of_atom(atom: Expr) -> int:
    return 1 if isinstance(atom, Symbol) else max(map(_degree, dims.arguments(atom)))


def fits(number: Dim, bits: int, facts: Facts) -> bool:
    """False if it does not, or if it may not and that can't be assumed."""
    if is_unlikely(number, bits):
        return True
    limit = 2 ** (bits - 1)
    return facts.assume(facts.all_of([facts.at_most(-limit, number), facts.at_most(number, limit - 1)])) is True
