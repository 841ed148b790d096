"""A few fixed choices of a number for every name, at which a size can be tried before a proof is searched for.

Most sizes that `Bounds` is asked about can in fact be negative, and a search that must fail takes all its steps. One
choice that meets all that is known, and makes the size negative, ends it at once.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from operator import add, mul

from . import dims
from .dims import Dim, Expr, FloorDiv, Mod, Symbol

_SIZES = (0, 1, 2, 3, 7, 16, 33, 64, 100, 192, 257, 512, 1001, 1536, 2**20 + 5, dims.MAX_SIZE)
COUNT = 2 * len(_SIZES)  # Each size is given to all names alike, and then each name gets sizes of its own.


@lru_cache(maxsize=16384)
def values(dim: Dim) -> tuple[int, ...]:
    """The size at each choice. At those that are `undefined`, the number means nothing."""
    total = (0,) * COUNT
    for monomial, coefficient in dims.terms(dim).items():
        term: Iterable[int] = repeat(coefficient)
        for atom in monomial:
            term = map(mul, term, _values_of_atom(atom))
        total = tuple(map(add, total, term))
    return total


@lru_cache(maxsize=16384)
def _values_of_atom(atom: Expr) -> tuple[int, ...]:
    if isinstance(atom, Symbol):
        picks = (zlib.crc32(f"{atom.name!a}{turn}".encode()) % 1009 for turn in range(len(_SIZES)))
        return (*_SIZES, *(_SIZES[pick % len(_SIZES)] for pick in picks))
    operands = list(map(values, dims.arguments(atom)))
    if isinstance(atom, FloorDiv | Mod) and 0 in operands[1]:
        operands[1] = tuple(divisor or 1 for divisor in operands[1])
    return tuple(map(type(atom).on_ints, *operands))


@lru_cache(maxsize=16384)
def undefined(dim: Dim) -> frozenset[int]:
    """The choices at which the size divides by 0."""
    return frozenset().union(*map(_where_atom_is_undefined, dims.atoms(dim)))


@lru_cache(maxsize=16384)
def _where_atom_is_undefined(atom: Expr) -> frozenset[int]:
    if isinstance(atom, Symbol):
        return frozenset()
    operands = dims.arguments(atom)
    found = frozenset[int]().union(*map(undefined, operands))
    if isinstance(atom, FloorDiv | Mod):
        return found.union(index for index, divisor in enumerate(values(operands[1])) if not divisor)
    return found
