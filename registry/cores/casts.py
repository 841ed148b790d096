"""How much a Cast from one dtype to another costs."""

from __future__ import annotations

from .. import dtypes

# The bits of the exponent and of the fraction.
_PRECISION = {"float16": (5, 11), "bfloat16": (8, 8), "float32": (8, 24), "float64": (11, 53)}


def cast_cost(source: str, target: str) -> tuple[bool, bool, int]:
    """Orders casts: one that keeps every value, then one of the same kind, then the nearest in width."""
    whole, other = (0, 1) if source == "bool" else dtypes.integer_range(source), dtypes.integer_range(target)
    if whole and other:
        keeps = other[0] <= whole[0] and whole[1] <= other[1]
    elif whole and target in _PRECISION:
        keeps = max(-whole[0], whole[1]) <= 2 ** _PRECISION[target][1]
    else:
        keeps = {source, target} <= _PRECISION.keys() and all(
            a <= b for a, b in zip(_PRECISION[source], _PRECISION[target])
        )
    bits = other[1].bit_length() if other else sum(_PRECISION.get(target, (0,)))
    return not keeps, bool(whole) != bool(other), bits if keeps else -bits
