"""Runs the examples of a sheet. Each becomes a node, to which the sheet's rule is applied as in a model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import dtypes
from ..diagnostics import Detail, Diagnostic, OpsheetError, Place, advice, fault, suggestion
from ..language import numbers
from ..language.formula import Formula
from ..language.operators import show
from ..language.pattern import BLANKS, ContainerForm, Form, TensorForm
from ..language.scope import Scope
from ..language.values import Container, FormulaValue, Shape, Tensor, Value, tracked_size
from ..lookup.registry import Registry, rule_of
from ..rules.applied import Applied
from ..rules.build_outputs import name_unknown_sizes
from ..rules.rule import Rule
from ..sheets.records import Example, Sample, SampleValue, Sheet
from ..sheets.signature import Slot
from ..symbolic import dims
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN
from . import example_layout, example_match
from .example_layout import FindPlaces, Group


class Sizes(Scope):
    """The names of an example. One that has not been given a number is a symbol."""

    def __missing__(self, name: object) -> Dim:
        self[name] = size = dims.symbol(str(name))
        return size


@dataclass(frozen=True, slots=True)
class Call:
    """The arguments of `Rule.apply` for an example, and the samples that stand at each position."""

    inputs: list[Value | None]
    attributes: dict[str, Any]  # as YAML gave them, with a Tensor for a sample
    outputs: list[str]
    input_samples: list[Sample | None]
    output_samples: list[Sample | None]


def rules_for(example: Example, sheet: Sheet, registry: Registry) -> Iterator[Rule]:
    ops = sheet.ops
    if example.op:
        if example.op not in ops:
            cause, help = f"the sheet has no op `{example.op}`", suggestion(example.op, ops)
            raise fault("bad-example", cause, example.place, help=help, name=example.op)
        ops = (example.op,)
    for op in ops:
        yield rule_of(sheet, op, example.opset or registry.last_opset(sheet, op))


def prepare(example: Example, rule: Rule, sizes: Sizes) -> Call:
    attributes = _attributes(example, rule.sheet, sizes)
    input_samples = _input_samples(example, rule, attributes)
    inputs = [_input(sample, sizes) for sample in input_samples]
    output_samples = _output_samples(example, rule, inputs, attributes)
    if example.error:
        required = [slot for slot in rule.signature.outputs if not slot.optional]
        names = [f"out{index}" for index in range(max(len(required), 1))]
    else:
        names = [f"out{index}" if sample else "" for index, sample in enumerate(output_samples)]
    return Call(inputs, attributes, names, input_samples, output_samples)


def _input(sample: Sample | None, sizes: Sizes) -> Value | None:
    if sample is None:
        return None
    return name_unknown_sizes(instantiate(sample, sizes), sizes.facts)


def _attributes(example: Example, sheet: Sheet, sizes: Sizes) -> dict[str, object]:
    """By the names that they have in a model."""
    outside = {name: attribute.outside for name, attribute in sheet.attributes.items()}
    attributes: dict[str, object] = {}
    for name, value in example.attributes.items():
        if isinstance(value, Sample):
            value = instantiate(value, sizes)
        attributes[outside.get(name, str(name))] = value
    return attributes


def _input_samples(example: Example, rule: Rule, attributes: Mapping[str, object]) -> list[Sample | None]:
    slots = rule.signature.inputs
    groups = example_layout.by_slot(example.inputs, slots, example.place)
    if not any(slot.port.count for slot in slots):
        return example_layout.in_a_row(groups, slots)
    return _counted(example, groups, slots, lambda total: rule.input_places(total, attributes))


def _output_samples(
    example: Example, rule: Rule, inputs: Sequence[Value | None], attributes: Mapping[str, object]
) -> list[Sample | None]:
    slots = rule.signature.outputs
    groups = example_layout.by_slot(example.outputs, slots, example.place)
    if len([slot for slot in slots if slot.variadic]) <= 1:
        return example_layout.in_a_row(groups, slots)
    try:
        scope = rule.bind(inputs, attributes, UNKNOWN, Facts())
    except OpsheetError:  # Applying the rule reports it.
        return example_layout.in_a_row(groups, slots)
    return _counted(example, groups, slots, lambda total: rule.output_places(scope, total))


def _counted(example: Example, groups: list[Group], slots: Sequence[Slot], places: FindPlaces) -> list[Sample | None]:
    if (samples := example_layout.at_counted_places(groups, places)) is not None:
        return samples
    samples = example_layout.in_a_row(groups, slots)
    if example.error:
        return samples
    places(len(samples))  # The rule's own refusal, if it has one, says more.
    lengths = tuple(f"{len(group)} for `{slot.port.name}`" for group, slot in zip(groups, slots) if slot.variadic)
    cause = f"the sheet's counts allow no node with these numbers of tensors: {', '.join(lengths)}"
    help = "Give each list as many tensors as its `count` says."
    raise fault("bad-example", cause, example.place, help=help, lengths=lengths)


def elements(value: SampleValue, sizes: Sizes) -> FormulaValue:
    """A sample's `value` with its formulas computed."""
    if isinstance(value, list):
        return [elements(item, sizes) for item in value]
    if isinstance(value, Formula):
        return value(sizes)
    if isinstance(value, float):
        return np.float64(value)
    return value


def instantiate(sample: Sample, sizes: Sizes) -> Value:
    """A `?` or `_` among the dims is None."""
    if sample.faults:
        raise OpsheetError(*sample.faults)
    place = sample.type.place
    value = _typed(sample.type.form, sizes, place)
    if sample.value is None:
        return value
    given = elements(sample.value, sizes)
    if isinstance(value, Container):
        return Container(value.kind, value.item, value.key, _shapes(given, place))
    return _filled(value, given, sizes.facts, place)


def _shapes(given: FormulaValue, place: Place | None) -> tuple[Shape, ...]:
    if isinstance(given, list):
        rows = [row for row in given if isinstance(row, list)]
        if len(rows) == len(given):
            return tuple(tuple(_dim(size, place) for size in row) for row in rows)
    raise fault("bad-example", "the `value` of a sequence is a list of shapes", place)


def _filled(typed: Tensor, given: FormulaValue, facts: Facts, place: Place | None) -> Tensor:
    """The tensor with these elements: nested lists, a flat list of them all, or one that fills it."""
    shape: Shape
    shape, flat = _flattened(given, place)
    if typed.shape is not None:
        if not isinstance(given, list):
            shape, flat = typed.shape, flat * (tracked_size(typed.dtype, typed.shape) or 0)
        elif not flat or typed.shape == shape or len(flat) == tracked_size(None, typed.shape):
            shape = typed.shape
        elif not _may_be(typed.shape, shape):
            cause = f"the `value` has shape {show(shape)}, and the `type` is {show(typed)}"
            raise fault("bad-example", cause, place, shape=show(shape), type=show(typed))
    converted = tuple(numbers.cast(item, typed.dtype, facts) for item in flat)
    if converted and len(converted) == tracked_size(typed.dtype, shape):
        return Tensor(typed.dtype, shape, converted)
    return Tensor(typed.dtype, shape)


def _may_be(declared: Shape, actual: Shape) -> bool:
    if len(declared) != len(actual):
        return False
    return all(size == other for size, other in zip(declared, actual) if isinstance(size, int))


def _flattened(value: FormulaValue, place: Place | None) -> tuple[tuple[int, ...], list[FormulaValue]]:
    """The shape of nested lists, and their elements."""
    if not isinstance(value, list):
        return (), [value]
    rows = [_flattened(item, place) for item in value]
    row_shapes = {shape for shape, _ in rows}
    if len(row_shapes) > 1:
        raise fault("bad-example", "the rows of `value` differ in length", place)
    return (len(rows), *next(iter(row_shapes), ())), [item for _, flat in rows for item in flat]


def _dim(size: FormulaValue, place: Place | None) -> Dim:
    if not isinstance(size, int | Expr) or (isinstance(size, int) and size < 0):
        raise fault("bad-example", f"{show(size)} is no size", place, value=show(size))
    return size


def _typed(form: Form, sizes: Sizes, place: Place | None) -> Value:
    if isinstance(form, ContainerForm):
        key = None
        if form.key:
            key = _typed(form.key, sizes, place).dtype
        return Container(form.kind, _typed(form.item, sizes, place), key)
    if not isinstance(form, TensorForm) or any(item.star or item.axis for item in form.items or ()):
        raise fault("bad-example", "a type in an example is a dtype and plain dims, such as float32[N, 3]", place)
    dtype = dtypes.canonical(form.head)
    if dtype is None and form.head != "_":
        help = suggestion(form.head, dtypes.CODES)
        raise fault("unknown-dtype", f"`{form.head}` is no dtype", form.formula.place, help=help, name=form.head)
    if form.items is None:
        return Tensor(dtype)
    shape: list[Dim | None] = []
    for item in form.items:
        if item.name in BLANKS:
            shape.append(None)
            continue
        try:
            shape.append(_dim(item.formula(sizes), None))
        except OpsheetError as error:  # To find a place takes longer than all the rest.
            raise error.at(item.formula.place) from None
    return Tensor(dtype, tuple(shape))


def check_examples(sheet: Sheet, registry: Registry) -> list[Diagnostic]:
    report: list[Diagnostic] = []
    for example in sheet.examples:
        try:
            for rule in rules_for(example, sheet, registry):
                _ExampleRun(example, rule).check(registry)
        except OpsheetError as error:
            report += error.at(example.place).diagnostics
    return report


class _ExampleRun:
    """One example, on one op of its sheet. Each check raises OpsheetError if the example fails it."""

    def __init__(self, example: Example, rule: Rule) -> None:
        self.example, self.rule, self.facts = example, rule, Facts()
        self.sizes = Sizes(self.facts)
        self.call = prepare(example, rule, self.sizes)

    def check(self, registry: Registry) -> None:
        self._check_choice(registry)
        call, wanted_error = self.call, self.example.error
        try:
            applied = self.rule.apply(call.inputs, call.attributes, call.outputs, self.facts)
        except OpsheetError as error:
            self._check_refusal(error.diagnostics)
            return
        if wanted_error:
            given = ", ".join(map(show, applied.outputs))
            cause = f"it should be refused with `{wanted_error}`, and gives {given}"
            raise self._failure(cause, expected=wanted_error, actual=given)
        if applied.warnings:
            warning = applied.warnings[0]
            raise self._failure(warning.cause, help=advice(warning.help, *warning.fixes))
        self._check_outputs(applied)
        if self.example.macs:
            self._check_macs(self.example.macs, applied)

    def _failure(self, cause: str, help: str = "", **values: Detail) -> OpsheetError:
        lead = "this example fails"
        if len(self.rule.sheet.ops) > 1:
            lead += f" for {self.rule.op}"
        return fault("example-failed", f"{lead}: {cause}", self.example.place, help=help, **values)

    def _check_choice(self, registry: Registry) -> None:
        """In a model, this node must come to this sheet."""
        sheet, attributes = self.rule.sheet, self.call.attributes
        if not self.rule.is_for(attributes):
            cause = f"the sheet's `when`, `{sheet.when}`, does not hold for its attributes"
            help = "Give the example attributes for which it holds, or move it to the sheet that describes it."
            raise self._failure(cause, help=help, condition=str(sheet.when))
        rivals = registry.rules(sheet.domain, self.rule.op, self.rule.opset)
        if not any(rule.sheet is sheet for rule in rivals.rules):
            return  # Another sheet replaces this one for every node, which is no fault of the example.
        try:
            chosen = rivals.choose(attributes)
        except OpsheetError as error:
            tie = error.diagnostics[0]
            raise self._failure(tie.cause, help=tie.help, **tie.values) from None
        if chosen and chosen.sheet is not sheet and chosen.sheet.builtin == sheet.builtin:
            other = chosen.sheet
            cause = f"the sheet at {other.place} takes this node, since its `when`, `{other.when}`, holds"
            help = "Give the example other attributes, or an `opset` at which only this sheet describes it."
            raise self._failure(cause, help=help, condition=str(other.when))

    def _check_refusal(self, found: Sequence[Diagnostic]) -> None:
        wanted, first = self.example.error, found[0]
        causes = "; ".join(item.cause for item in found)
        if wanted is None:
            line = getattr(first.place, "line", 0)
            raise self._failure(f"the sheet refuses it, at line {line}: {causes}", help=first.help, actual=causes)
        if wanted not in "; ".join(item.message for item in found):
            cause = f"the error should say `{wanted}`, and says: {causes}"
            raise self._failure(cause, help=first.help, expected=wanted, actual=causes)

    def _check_outputs(self, applied: Applied) -> None:
        taken = set(self.sizes.values())
        for slot, places in zip(self.rule.signature.outputs, applied.output_places):
            for at in places:
                if sample := self.call.output_samples[at]:
                    actual = applied.outputs[at]
                    self._name_fresh_sizes(instantiate(sample, self.sizes), actual, taken)
                    self._check_output(instantiate(sample, self.sizes), actual, slot)

    def _name_fresh_sizes(self, expected: Value, actual: Value, taken: set[Dim]) -> None:
        """A name that no input has stands for the fresh size at which it is first written."""
        for name, size in zip(expected.shape or (), actual.shape or ()):
            is_new = isinstance(name, dims.Symbol) and name not in taken and self.sizes.get(name.name) == name
            if is_new and size in self.facts.fresh_names and size not in taken:
                self.sizes[dims.text(name)] = size
                taken.add(size)

    def _check_output(self, expected: Value, actual: Value, slot: Slot) -> None:
        if not example_match.same_type(expected, actual, self.facts):
            help = ""
            if self.facts.fresh_names:
                help = "Write `?`, or a new name, for a size that the inputs don't decide."
            raise self._mismatch(show(actual), show(expected), help=help)
        if slot.port.value and isinstance(expected, Tensor) and isinstance(actual, Tensor) and expected.value:
            found = example_match.elements_of(actual, len(expected.value))
            if not example_match.same_elements(expected.value, found, self.facts):
                raise self._mismatch(f"the elements {show(found)}", show(expected.value))

    def _check_macs(self, sample: Sample, applied: Applied) -> None:
        if sample.faults:
            raise OpsheetError(*sample.faults)
        if self.rule.sheet.macs is None:
            raise self._failure("it expects `macs`, and the sheet has none", help="Give the sheet a `macs` formula.")
        expected = None
        if sample.value is not None:
            expected = _dim(elements(sample.value, self.sizes), self.example.place)
        actual = self.rule.macs(applied.scope)
        if not example_match.same_size(expected, actual, self.facts):
            count = "an unknown number of" if actual is None else show(actual)
            raise self._mismatch(f"{count} multiply-accumulates", "?" if expected is None else show(expected))

    def _mismatch(self, actual: str, expected: str, help: str = "") -> OpsheetError:
        cause = f"the sheet gives {actual}, and the example expects {expected}"
        return self._failure(cause, help=help, expected=expected, actual=actual)
