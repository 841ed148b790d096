"""The forms of one node: in other dtypes, quantised, and at higher ranks."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...registry import dtypes
from ...registry.language.values import Tensor, Value
from ...registry.sheets.signature import Slot
from ..verify.case import Case, with_innermost
from ..verify.compare import predict
from ..verify.generate import allowed_dtypes, type_variable
from ..verify.repair import accepted
from .question import Quantised, Question

HIGHEST_RANK = 8
_USUAL_DTYPES = ("float32", "float16", "int64", "int32", "uint8", "int8", "bool")
_ATTRIBUTE_TRIES = 6  # dtypes, to tell whether an attribute is one
_ACTIVATIONS = ("uint8", "int8", "uint16", "int16")
_WEIGHTS = (*_ACTIVATIONS, "int4", "uint4")
_PER_CHANNEL_WEIGHTS = ("int8", "uint8", "int16", "int4")


@dataclass(frozen=True, slots=True)
class Choice:
    """A dtype that can be chosen freely: that of the inputs of one type variable, or of an attribute."""

    options: tuple[str, ...]  # the usual ones first
    places: tuple[int, ...] = ()
    attribute: str | None = None


def has_variable(slot: Slot) -> bool:
    """False if onnx gives the slot a type, such as `tensor(float)`."""
    return "(" not in (slot.variable or "")


def choices(case: Case) -> list[Choice]:
    by_variable: dict[str, list[int]] = {}
    for place, (slot, value) in enumerate(zip(case.slots, case.inputs)):
        if value:
            variable = type_variable(slot)
            if variable == "_":  # It ties no two inputs.
                variable = slot.port.name
            by_variable.setdefault(variable, []).append(place)
    found = []
    for places in by_variable.values():
        slot = case.slots[places[0]]
        found.append(Choice(_usual_first(slot.dtypes or allowed_dtypes(case.rule, slot)), tuple(places)))
    for name, attribute in case.rule.signature.attributes.items():
        if attribute.type in ("int", "dtype") and (options := _attribute_dtypes(case, name)):
            found.append(Choice(options, attribute=name))
    return found


def _attribute_dtypes(case: Case, name: str) -> tuple[str, ...]:
    """Those that the attribute gives to an output. onnx declares such an attribute as a plain int."""

    def outputs(dtype: str) -> list[str | None]:
        return [value.dtype for value in predict(case.with_attribute(name, dtypes.CODES[dtype])).outputs]

    slots = case.rule.signature.outputs
    allowed = _usual_first([dtype for slot in slots for dtype in slot.dtypes or dtypes.CODES])
    if len({tuple(found) for dtype in allowed[:_ATTRIBUTE_TRIES] if (found := outputs(dtype))}) < 2:
        return ()
    return tuple(dtype for dtype in allowed if dtype in outputs(dtype))


def _usual_first(options: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(dtype for dtype in (*_USUAL_DTYPES, *dtypes.CODES) if dtype in options))


def with_dtypes(case: Case, chosen: Sequence[tuple[Choice, str]]) -> Case | None:
    """None if the sheet refuses them."""
    for choice, dtype in chosen:
        if choice.attribute:
            case = case.with_attribute(choice.attribute, dtypes.CODES[dtype])
        for place in choice.places:
            value = case.inputs[place]
            assert value
            if "string" in (dtype, value.dtype) and dtype != value.dtype:  # The elements can't be cast.
                value = with_innermost(value, value=None)
            case = case.with_input(place, with_innermost(value, dtype=dtype))
    if accepted(case):
        return case
    return None


def quantised(question: Question) -> Iterator[Question]:
    """The forms that quantisers give a float32 node, the usual ones first.

    Its first float input is the activation, as are its outputs. The second is the weight. Any others are a bias in
    int32, or are stored as both of these are, or stay floats.
    """
    slots: dict[str, list[int]] = {}
    for place, slot, value in question.inputs():
        if _is_float_data(slot, value):
            slots.setdefault(slot.port.name, []).append(place)
    outputs = [place for place, slot, value in question.outputs() if _is_float_data(slot, value)]
    if not slots:
        return
    activation, *later = slots.values()
    weight, others = list(itertools.chain(*later[:1])), list(itertools.chain(*later[1:]))
    for dtype in _ACTIVATIONS:
        stored = Quantised(dtype)
        for inputs in _parameter_forms(question, stored, weight, others):
            yield replace(
                question,
                quantised_inputs=dict.fromkeys(activation, stored) | inputs,
                quantised_outputs=dict.fromkeys(outputs, stored),
            )


def _is_float_data(slot: Slot, value: Value) -> bool:
    return isinstance(value, Tensor) and value.dtype == "float32" and has_variable(slot)


def _parameter_forms(
    question: Question, activation: Quantised, weight: list[int], others: list[int]
) -> Iterator[dict[int, Quantised]]:
    if not weight:
        yield {}
        return
    ways = [Quantised(dtype) for dtype in dict.fromkeys([activation.dtype, *_WEIGHTS])]
    tensor = question.case.inputs[weight[0]]
    assert isinstance(tensor, Tensor)
    if len(tensor.shape or ()) > 1:  # Ops differ in where their weights have the channels.
        ways += [Quantised(dtype, axis) for dtype in _PER_CHANNEL_WEIGHTS for axis in (0, 1, -1)]
    for way in ways:
        stored = dict.fromkeys(weight, way)
        if others:
            yield stored | {place: _bias(question.case.inputs[place], way) for place in others}
        if others and way == activation:
            yield stored | dict.fromkeys(others, way)
        yield stored
    yield {}


def _bias(value: Value | None, weight: Quantised) -> Quantised:
    """It has a scale for each channel if the weight has."""
    if weight.axis is not None and value and value.shape:
        return Quantised("int32", -1)
    return Quantised("int32")


def with_one_more_axis(case: Case) -> Case | None:
    """The first input, and each other of its rank, gets a first axis of size 1. None if the sheet refuses that."""
    rank = first_rank(case)
    for place, value in enumerate(case.inputs):
        if isinstance(value, Tensor) and value.shape is not None and len(value.shape) == rank:
            case = case.with_input(place, replace(value, shape=(1, *value.shape)))
    if rank is None or not accepted(case):
        return None
    return case


def first_rank(case: Case) -> int | None:
    first = next(iter(case.inputs), None)
    if isinstance(first, Tensor) and first.shape is not None:
        return len(first.shape)
    return None
