"""How much a Cast from one dtype to another costs."""

from __future__ import annotations

from typing import NamedTuple

from .. import dtypes


class _FloatBits(NamedTuple):
    exponent: int
    fraction: int  # with the hidden bit


_FLOAT_BITS = {
    "float16": _FloatBits(5, 11),
    "bfloat16": _FloatBits(8, 8),
    "float32": _FloatBits(8, 24),
    "float64": _FloatBits(11, 53),
}


class CastCost(NamedTuple):
    """The lesser is the better cast: one that keeps every value, then one of the same kind, then by width."""

    is_lossy: bool
    changes_kind: bool  # between integers and floats
    width_rank: int  # the narrowest of the dtypes that keep every value, and the widest of those that don't


def cast_cost(source: str, target: str) -> CastCost:
    source_range, target_range = dtypes.integer_range(source), dtypes.integer_range(target)
    if source == "bool":
        source_range = (0, 1)
    source_bits, target_bits = _FLOAT_BITS.get(source), _FLOAT_BITS.get(target)

    keeps_values = False
    if source_range and target_range:
        keeps_values = target_range[0] <= source_range[0] and source_range[1] <= target_range[1]
    elif source_range and target_bits:
        keeps_values = max(-source_range[0], source_range[1]) <= 2**target_bits.fraction
    elif source_bits and target_bits:
        keeps_values = source_bits.exponent <= target_bits.exponent and source_bits.fraction <= target_bits.fraction

    width = 0
    if target_range:
        width = target_range[1].bit_length()
    elif target_bits:
        width = target_bits.exponent + target_bits.fraction

    changes_kind = bool(source_range) != bool(target_range)
    if keeps_values:
        return CastCost(False, changes_kind, width)
    return CastCost(True, changes_kind, -width)
