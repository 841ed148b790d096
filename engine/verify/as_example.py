"""A case as an entry of `examples`, ready to paste."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import yaml

from ...registry import dtypes
from ...registry.language.values import Container, Tensor, Value
from ...registry.sheets.signature import Slot
from .case import Case, shapes_in, slots_of, with_innermost
from .compare import apply, predict


def _type(value: Value) -> str:
    if isinstance(value, Container):
        return f"{value.kind}[{f'{value.key}, ' if value.key else ''}{_type(value.item)}]"
    sizes = ", ".join("?" if size is None else str(size) for size in value.shape or ())
    return f"{value.dtype or '_'}{'' if value.shape is None else f'[{sizes}]'}"


def _plain(value: Any) -> Any:
    if isinstance(value, Container):
        return _type(value) if value.shapes is None else {"type": _type(value), "value": _plain(value.shapes)}
    if isinstance(value, Tensor):
        if not value.value:
            return _type(value)
        elements = np.array(_plain(value.value), object)
        filled = len(value.value) == 1 and value.shape != (1,)
        return {
            "type": _type(value),
            "value": elements[0] if filled else elements.reshape(shapes_in(value)[0]).tolist(),
        }
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, str) else value


def _by_name(slots: Sequence[Slot], values: Sequence[Value | None]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for slot, value in zip(slots_of(slots, len(values)), values):
        if value and slot.variadic:
            named.setdefault(slot.port.name, []).append(_plain(value))
        elif value:
            named[slot.port.name] = _plain(value)
    return named


def _read(outputs: list[Value], with_elements: bool) -> list[Value]:
    return outputs if with_elements else [with_innermost(output, value=None) for output in outputs]


def _inputs(case: Case, with_elements: bool) -> list[Value | None]:
    """Elements are shown where the sheet reads them, and for short lists of integers, which the kernel may read."""
    inputs, outputs = list(case.known), _read(predict(case).outputs, with_elements)
    for index, value in enumerate(inputs):
        if isinstance(value, Tensor) and value.value:
            short = dtypes.integer_range(value.dtype or "") and len(value.shape or ()) <= 1 and len(value.value) <= 8
            without = [*inputs[:index], replace(value, value=None), *inputs[index + 1 :]]
            if not short and _read(apply(case, without, {}).outputs, with_elements) == outputs:
                inputs = without
    return inputs


def _expected(ours: Value, theirs: Value, with_elements: bool) -> Value:
    """The kernel's output, with `?` where the sheet says that the size depends on the data."""
    if isinstance(theirs, Container):
        return theirs
    shape = theirs.shape
    if ours.shape is not None and shape is not None and len(ours.shape) == len(shape):
        shape = tuple(size if isinstance(predicted, int) else None for predicted, size in zip(ours.shape, shape))
    return Tensor(theirs.dtype, shape, theirs.value if with_elements and shape == theirs.shape else None)


def entry(case: Case, real: Sequence[Value] | None, with_opset: bool) -> str:
    """`real` holds the kernel's outputs, if it gave any."""
    rule, ours = case.rule, predict(case).outputs
    fields: dict[str, Any] = {"op": rule.op} if len(rule.sheet.ops) > 1 else {}
    fields |= {"opset": rule.opset} if with_opset else {}
    theirs = dict(zip((index for index, wanted in enumerate(case.outputs) if wanted), real or ()))
    with_elements = any(
        getattr(ours[index], "value", None) and ours[index].shape == value.shape and ours[index] != value
        for index, value in theirs.items()
        if ours
    )
    fields["inputs"] = _by_name(rule.signature.inputs, _inputs(case, with_elements))
    if case.attributes:
        fields["attributes"] = {rule.signature.attributes[k].name: _plain(v) for k, v in case.attributes.items()}
    if real is not None:
        expected = [
            _expected(ours[index] if ours else Tensor(), theirs[index], with_elements) if wanted else None
            for index, wanted in enumerate(case.outputs)
        ]
        fields["outputs"] = _by_name(rule.signature.outputs, expected)
    lines = (
        yaml.safe_dump({key: value}, default_flow_style=True, sort_keys=False, width=1 << 30).strip()[1:-1]
        for key, value in fields.items()
    )
    return "- " + "\n  ".join(lines)
