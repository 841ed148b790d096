"""A case as an entry of `examples`, ready to paste."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import yaml

from ...registry import dtypes
from ...registry.language.values import Container, Tensor, Value
from ...registry.sheets.signature import Slot
from ..lowering.nodes import numbered, with_gaps
from ..model.arrays import dtype_of
from .case import Case, numbers_in, with_innermost
from .closeness import is_float
from .compare import apply, predict

_MOST_SHOWN = 64  # elements of one tensor


def _type(value: Value) -> str:
    """As a sheet spells it."""
    if isinstance(value, Container):
        if value.key:
            return f"{value.kind}[{value.key}, {_type(value.item)}]"
        return f"{value.kind}[{_type(value.item)}]"
    dtype = value.dtype or "_"
    if value.shape is None:
        return dtype
    sizes = ", ".join("?" if size is None else str(size) for size in value.shape)
    return f"{dtype}[{sizes}]"


def _plain(value: object) -> object:
    """A tensor or an attribute, in the types that YAML writes."""
    if isinstance(value, Container):
        if value.shapes is None:
            return _type(value)
        return {"type": _type(value), "value": _plain(value.shapes)}
    if isinstance(value, Tensor):
        if not value.value:
            return _type(value)
        elements = np.array(_plain(value.value), object)
        if len(value.value) == 1 and value.shape != (1,):  # One element fills the tensor.
            return {"type": _type(value), "value": elements[0]}
        return {"type": _type(value), "value": elements.reshape(numbers_in(value.shape)).tolist()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str):  # It may be of a subclass that knows its place.
        return str(value)
    return value


def _by_name(slots: Sequence[Slot], places: Sequence[range], values: Sequence[Value | None]) -> dict[str, object]:
    named: dict[str, object] = {}
    for slot, at in zip(slots, places):
        given = [value for value in values[at.start : at.stop] if value]
        if given and slot.variadic:
            named[slot.port.name] = _plain(given)
        elif given:
            named[slot.port.name] = _plain(given[0])
    return named


def _read(outputs: list[Value], with_elements: bool) -> list[Value]:
    """What the example will state of the outputs."""
    if with_elements:
        return outputs
    return [with_innermost(output, value=None) for output in outputs]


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
    if with_elements and shape == theirs.shape:
        return theirs
    return Tensor(theirs.dtype, shape)


def _elements_differ(ours: Value, theirs: Value) -> bool:
    return isinstance(ours, Tensor) and bool(ours.value) and ours.shape == theirs.shape and ours != theirs


def entry(case: Case, real: Sequence[Value] | None, with_opset: bool) -> str:
    """`real` holds the kernel's outputs, if it gave any."""
    ours = predict(case).outputs or [Tensor()] * len(case.outputs)
    theirs = dict(zip((index for index, wanted in enumerate(case.outputs) if wanted), real or ()))
    with_elements = any(_elements_differ(ours[index], value) for index, value in theirs.items())
    outputs = None
    if real is not None:
        expected = {index: _expected(ours[index], value, with_elements) for index, value in theirs.items()}
        outputs = list(map(expected.get, range(len(case.outputs))))
    return _entry(case, _inputs(case, with_elements), outputs, with_opset)


def entry_with_values(case: Case, results: Sequence[np.ndarray | None]) -> str:
    """With the elements of each tensor that is short enough to read."""
    inputs = list(case.known)
    for index, arrays in enumerate(case.arrays):
        if isinstance(inputs[index], Tensor):
            inputs[index] = _with_elements(arrays[0])
    outputs = with_gaps(numbered("output", case.outputs), map(_with_elements, results))
    return _entry(case, inputs, outputs, with_opset=False)


def _with_elements(array: np.ndarray | None) -> Value | None:
    if array is None:
        return None
    if array.size > _MOST_SHOWN:
        return Tensor(dtype_of(array), array.shape)
    elements = array.ravel().tolist()
    if is_float(array):
        elements = [float(str(element)) for element in array.ravel()]  # the fewest digits that give it back
    return Tensor(dtype_of(array), array.shape, tuple(elements))


def _entry(case: Case, inputs: Sequence[Value | None], outputs: Sequence[Value | None] | None, with_opset: bool) -> str:
    rule = case.rule
    fields: dict[str, object] = {}
    if len(rule.sheet.ops) > 1:
        fields["op"] = rule.op
    if with_opset:
        fields["opset"] = rule.opset
    fields["inputs"] = _by_name(rule.signature.inputs, case.input_places, inputs)
    if case.attributes:
        fields["attributes"] = {rule.signature.attributes[k].name: _plain(v) for k, v in case.attributes.items()}
    if outputs is not None:
        fields["outputs"] = _by_name(rule.signature.outputs, case.output_places, outputs)
    return "- " + "\n  ".join(_line(key, value) for key, value in fields.items())


def _line(key: str, value: object) -> str:
    text = yaml.safe_dump({key: value}, default_flow_style=True, sort_keys=False, width=1 << 30)
    return text.strip().removeprefix("{").removesuffix("}")
