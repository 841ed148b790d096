"""`x[:, 1:, None]` in a body, as numpy reads it: a `Slice`, then a `Gather` for each index, then an `Unsqueeze`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import TypeAlias

from ..language.operators import show
from ..language.values import FormulaValue, Pending, ScalarInput, Tensor, Value
from ..symbolic import dims
from ..symbolic.dims import Expr
from .body_trace import Trace, undecided

IndexPart: TypeAlias = "FormulaValue | slice | EllipsisType"
_END = 2**63 - 1


@dataclass(frozen=True, slots=True)
class _AxisCut:
    axis: int
    start: FormulaValue
    stop: FormulaValue
    step: FormulaValue


def indexed(trace: Trace, tensor: FormulaValue, parts: Sequence[IndexPart]) -> Value:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{show(tensor)} is no tensor")
    on_axes = _numbered([part for part in parts if part is not None])
    if tensor.shape is not None and len(on_axes) > len(tensor.shape):
        raise IndexError(f"{show(tensor)} has only {len(tensor.shape)} axes")
    picks = [(axis, part) for axis, part in on_axes if not isinstance(part, slice)]
    kept = _numbered([part for part in parts if part is None or part is ... or isinstance(part, slice)])
    new_axes = [axis for axis, part in kept if part is None]
    if any(_is_array(part) for _, part in picks) and (len(picks) > 1 or new_axes):
        raise TypeError("a list or a tensor as an index can stand only beside slices; use `Gather` or `GatherND`")
    result = _sliced(trace, tensor, [(axis, part) for axis, part in on_axes if isinstance(part, slice)])
    for axis, index in sorted(picks, key=lambda pick: -abs(pick[0])):  # In this order, no axis moves another.
        result = trace.call("Gather", result, trace.tensor(index, "int64"), axis=axis)
    if new_axes:
        result = trace.call("Unsqueeze", result, list(new_axes))
    return result


def _numbered(parts: Sequence[IndexPart]) -> list[tuple[int, FormulaValue | slice]]:
    """Each part with its axis. Those after `...` count from the back, so the rank need not be known."""
    found, shift = [], 0
    for position, part in enumerate(parts):
        if part is ...:
            shift = len(parts)
        else:
            found.append((position - shift, part))
    return found


def _is_array(part: FormulaValue) -> bool:
    if isinstance(part, bool) or (isinstance(part, Tensor) and part.dtype == "bool"):
        raise TypeError("a condition is no index; use `Compress` or `Where`")
    return isinstance(part, list) or (isinstance(part, Tensor) and part.shape != ())


def _sliced(trace: Trace, tensor: Value, parts: Sequence[tuple[int, slice]]) -> Value:
    """ONNX clamps a backward slice otherwise than numpy. So the axis is turned round, and then cut forwards."""
    turned, cuts = [], []
    for axis, part in parts:
        start, stop, step = part.start, part.stop, 1 if part.step is None else part.step
        if not isinstance(step, int | Expr) or not isinstance(is_backward := trace.facts.at_most(step, -1), bool):
            raise undecided(f"the direction of a slice with the step {show(step)} is not known here", trace.place)
        if is_backward:
            turned.append(_AxisCut(axis, -1, -_END, -1))
            start, stop, step = _mirrored(trace, start), _mirrored(trace, stop), dims.negate(step)
        if start is not None or stop is not None or step != 1:
            cuts.append(_AxisCut(axis, start or 0, _END if stop is None else stop, step))
    return _slice(trace, _slice(trace, tensor, turned), cuts)


def _mirrored(trace: Trace, index: FormulaValue) -> FormulaValue:
    """The same place on the turned axis."""
    if index is None:
        return None
    if isinstance(index, int | Expr):
        return dims.subtract(-1, index)
    if isinstance(index, Pending | ScalarInput):
        return Pending("-", -1, index)
    return trace.operate("-", -1, trace.tensor(index))


def _slice(trace: Trace, tensor: Value, cuts: Sequence[_AxisCut]) -> Value:
    def limits(values: list[FormulaValue]) -> Value:
        return trace.tensor(
            [trace.cast(each, "int64") if isinstance(each, Tensor) else each for each in values], "int64"
        )

    if not cuts:
        return tensor
    starts, stops = limits([cut.start for cut in cuts]), limits([cut.stop for cut in cuts])
    axes, steps = limits([cut.axis for cut in cuts]), limits([cut.step for cut in cuts])
    return trace.call("Slice", tensor, starts, stops, axes, steps)
