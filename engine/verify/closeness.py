"""Whether two results are the same, but for rounding.

Two right implementations round differently, so floats get a tolerance by the narrowest dtype of the case. No fixed one
covers a sum that cancels, a tie or a step. So the caller may also give `nearby`: what the first side computes on inputs
that differ in their last digits. An element may be off by a few times as much as it moves among those.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...registry import dtypes
from ..model.arrays import dtype_of


@dataclass(frozen=True, slots=True)
class Precision:
    relative: float  # the tolerance, as a share of the value
    digit: float  # the worth of the last digit of 1.0


# Attributes and a body's constants are often float32, whatever the tensors are.
_PRECISIONS = {
    "float64": Precision(1e-6, 2**-23),
    "float32": Precision(1e-4, 2**-23),
    "float16": Precision(1e-2, 2**-10),
    "bfloat16": Precision(5e-2, 2**-7),
}
_NARROWER = Precision(0.25, 2**-3)
_LOST_DIGITS = 4  # How many last digits of the largest input a result may be off, and how many times its own movement.


def is_float(array: np.ndarray) -> bool:
    return dtypes.is_float(dtype_of(array) or "")


def precision(array: np.ndarray) -> Precision:
    return _PRECISIONS.get(dtype_of(array) or "", _NARROWER)


def first_difference(
    first: np.ndarray, second: np.ndarray, inputs: Sequence[np.ndarray], nearby: Sequence[np.ndarray] = ()
) -> tuple[int, ...] | None:
    """The place of an element that differs. All the results have one dtype and shape."""
    if is_float(first):
        with np.errstate(all="ignore"):
            same = _are_close(first, second, inputs, nearby)
    else:
        same = np.asarray(first == second)
        for other in nearby:
            same = same | (other != first)
    if same.all():
        return None
    return tuple(np.argwhere(~same)[0].tolist())


def _are_close(
    first: np.ndarray, second: np.ndarray, inputs: Sequence[np.ndarray], nearby: Sequence[np.ndarray]
) -> np.ndarray:
    floats = list(filter(is_float, inputs))
    coarsest = max(map(precision, [first, *floats]), key=lambda each: each.relative)
    largest = max([1.0, *map(_largest_finite, floats)])
    a, b = first.astype(np.float64), second.astype(np.float64)
    allowed = coarsest.relative * np.abs(a) + _LOST_DIGITS * coarsest.digit * largest
    movement, is_unsteady = np.zeros(a.shape), np.zeros(a.shape, bool)
    for other in (each.astype(np.float64) for each in nearby):
        movement = np.fmax(movement, np.abs(other - a))
        is_unsteady = is_unsteady | (np.isfinite(other) != np.isfinite(a))
    is_near = np.isfinite(a) & (np.abs(a - b) <= allowed + _LOST_DIGITS * movement)
    return np.asarray(is_near | (a == b) | (np.isnan(a) & np.isnan(b)) | is_unsteady)


def _largest_finite(array: np.ndarray) -> float:
    sizes = np.abs(array.astype(np.float64))
    return float(sizes[np.isfinite(sizes)].max(initial=0))
