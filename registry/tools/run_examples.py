"""Runs the examples of a sheet."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, Place, fault, suggest
from ..language import numbers, operators
from ..language.formula import Formula
from ..language.operators import show
from ..language.pattern import ContainerForm, Form, TensorForm
from ..language.scope import Scope
from ..language.values import Container, Tensor, Value, tracked_size
from ..lookup.registry import Registry, rule_of
from ..rules.build_outputs import name_unknown_sizes
from ..rules.rule import Rule
from ..sheets.records import Example, Sample, Sheet
from ..sheets.signature import Slot, spread
from ..symbolic import conditions, dims
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN


class Sizes(Scope):
    """The names of an example. One that has not been given a number is a symbol."""

    def __missing__(self, name: object) -> Dim:
        self[name] = dims.symbol(str(name))
        return self[name]


@dataclass(frozen=True, slots=True)
class Call:
    """The arguments of `Rule.apply` for an example, and the samples that stand at each position."""

    inputs: list[Value | None]
    attributes: dict[str, Any]
    outputs: list[str]
    input_samples: list[Sample | None]
    output_samples: list[Sample | None]


def rules_for(example: Example, sheet: Sheet, registry: Registry) -> Iterator[Rule]:
    if example.op and example.op not in sheet.ops:
        raise fault("bad-example", f"the sheet has no op `{example.op}`{suggest(example.op, sheet.ops)}", example.place)
    for op in [example.op] if example.op else sheet.ops:
        yield rule_of(sheet, op, example.opset or registry.last_opset(sheet, op))


def prepare(example: Example, rule: Rule, sizes: Sizes) -> Call:
    ins = _in_order(example.inputs, rule.signature.inputs, example.place)
    outs = _in_order(example.outputs, rule.signature.outputs, example.place)
    inputs = [name_unknown_sizes(instantiate(sample, sizes), sizes.facts) if sample else None for sample in ins]
    outside = {name: attribute.outside for name, attribute in rule.sheet.attributes.items()}
    attributes = {
        outside.get(name, str(name)): instantiate(value, sizes) if isinstance(value, Sample) else value
        for name, value in example.attributes.items()
    }
    names = [f"out{index}" if sample else "" for index, sample in enumerate(outs)]
    if example.error:
        count = sum(not slot.optional for slot in rule.signature.outputs) or 1
        names = [f"out{index}" for index in range(count)]
    return Call(inputs, attributes, names, ins, outs)


def _in_order(given: Mapping[str, Any], slots: Sequence[Slot], place: Place | None) -> list[Sample | None]:
    known = {name: slot for slot in slots for name in (slot.port.name, slot.port.outside)}
    for name in given:
        if name not in known:
            message = f"the op has no tensor `{name}` here{suggest(name, known)}"
            raise fault("bad-example", message, getattr(name, "place", place))
    samples: list[Sample | None] = []
    for slot in slots:
        entry = given.get(slot.port.name, given.get(slot.port.outside))
        if isinstance(entry, tuple) and not slot.variadic:
            raise fault("bad-example", f"`{slot.port.name}` is one tensor, not a list", place)
        samples += entry if isinstance(entry, tuple) else [] if slot.variadic and entry is None else [entry]
    while samples and samples[-1] is None:
        samples.pop()
    return samples


def elements(value: Any, sizes: Sizes) -> Any:
    """A sample's `value` with its formulas computed."""
    if isinstance(value, list):
        return [elements(item, sizes) for item in value]
    if isinstance(value, Formula):
        return value(sizes)
    return np.float64(value) if isinstance(value, float) else value


def instantiate(sample: Sample, sizes: Sizes) -> Value:
    """A `?` or `_` among the dims is None."""
    if sample.faults:
        raise OpsheetError(*sample.faults)
    value, place = _typed(sample.type.form, sizes, sample.type.place), sample.type.place
    if sample.value is None:
        return value
    given = elements(sample.value, sizes)
    if isinstance(value, Container):
        if not isinstance(given, list) or not all(isinstance(shape, list) for shape in given):
            raise fault("bad-example", "the `value` of a sequence is a list of shapes", place)
        return Container(value.kind, value.item, value.key, tuple(tuple(_dim(n, place) for n in s) for s in given))
    shape, flat = _flattened(given, place)
    if value.shape is not None and shape:
        if not flat or value.shape == shape or len(flat) == tracked_size(None, value.shape):
            shape = value.shape
        elif len(value.shape) != len(shape) or any(isinstance(n, int) and n != m for n, m in zip(value.shape, shape)):
            raise fault("bad-example", f"the `value` has shape {show(shape)}, and the `type` is {show(value)}", place)
    elif value.shape is not None:
        shape, flat = value.shape, flat * (tracked_size(value.dtype, value.shape) or 0)
    cast = tuple(numbers.cast(item, value.dtype, sizes.facts) for item in flat)
    return Tensor(value.dtype, shape, cast if tracked_size(value.dtype, shape) == len(cast) > 0 else None)


def _flattened(value: Any, place: Place | None) -> tuple[tuple[Any, ...], list[Any]]:
    if not isinstance(value, list):
        return (), [value]
    parts = [_flattened(item, place) for item in value]
    if len({shape for shape, _ in parts}) > 1:
        raise fault("bad-example", "the rows of `value` differ in length", place)
    return (len(parts), *(parts[0][0] if parts else ())), [item for _, flat in parts for item in flat]


def _dim(size: Any, place: Place | None) -> Dim:
    if not isinstance(size, int | Expr) or (isinstance(size, int) and size < 0):
        raise fault("bad-example", f"{show(size)} is no size", place)
    return size


def _typed(form: Form, sizes: Sizes, place: Place | None) -> Value:
    if isinstance(form, ContainerForm):
        key = _typed(form.key, sizes, place).dtype if form.key else None
        return Container(form.kind, _typed(form.item, sizes, place), key)
    if not isinstance(form, TensorForm) or any(item.star or item.axis for item in form.items or ()):
        raise fault("bad-example", "a type in an example is a dtype and plain dims, such as float32[N, 3]", place)
    dtype = dtypes.canonical(form.head)
    if dtype is None and form.head != "_":
        raise fault("unknown-dtype", f"`{form.head}` is no dtype{suggest(form.head, dtypes.CODES)}", form.formula.place)
    shape = (None if i.name in ("?", "_") else _dim(i.formula(sizes), i.formula.place) for i in form.items or ())
    return Tensor(dtype, None if form.items is None else tuple(shape))


def check_examples(sheet: Sheet, registry: Registry) -> list[Diagnostic]:
    report: list[Diagnostic] = []
    for example in sheet.examples:
        try:
            for rule in rules_for(example, sheet, registry):
                if failure := _failure(example, rule):
                    which = f" for {rule.op}" * (len(sheet.ops) > 1)
                    raise fault("example-failed", f"this example fails{which}: {failure}", example.place)
        except OpsheetError as error:
            report += error.at(example.place).diagnostics
    return report


def _failure(example: Example, rule: Rule) -> str | None:
    sizes = Sizes(facts := Facts())
    call = prepare(example, rule, sizes)
    try:
        applied = rule.apply(call.inputs, call.attributes, call.outputs, facts)
    except OpsheetError as error:
        message = "; ".join(item.message for item in error.diagnostics)
        if example.error is None:
            return f"the sheet refuses it, at line {getattr(error.diagnostics[0].place, 'line', 0)}: {message}"
        return None if example.error in message else f"the error should say `{example.error}`, and says: {message}"
    if example.error:
        return f"it should be refused with `{example.error}`, and gives {', '.join(map(show, applied.outputs))}"
    if applied.warnings:
        return applied.warnings[0].message
    ports = [
        slot.port
        for slot, names in spread(rule.signature.outputs, call.outputs)
        for _ in (names if slot.variadic else [0])
    ]
    given = set(sizes.values())
    for sample, actual, port in zip(call.output_samples, applied.outputs, ports):
        if not sample:
            continue
        _name_fresh_sizes(instantiate(sample, sizes), actual, sizes, given)
        expected = instantiate(sample, sizes)
        if not _matches(expected, actual, facts):
            hint = "\nWrite `?`, or a new name, for a size that the inputs don't decide." * bool(facts.fresh_names)
            return f"the sheet gives {show(actual)}, and the example expects {show(expected)}{hint}"
        if isinstance(expected, Tensor) and isinstance(actual, Tensor) and expected.value and port.value:
            found = actual.value or (UNKNOWN,) * len(expected.value)
            if not all(a == b or operators.equal(a, b, Scope(facts)) is True for a, b in zip(expected.value, found)):
                return f"the sheet gives the elements {show(found)}, and the example expects {show(expected.value)}"
    return None


def _name_fresh_sizes(expected: Value, actual: Value, sizes: Sizes, given: set[Dim]) -> None:
    """A name that no input has stands for the fresh size at which it is first written."""
    for name, size in zip(expected.shape or (), actual.shape or ()):
        is_new = isinstance(name, dims.Symbol) and name not in given and sizes.get(name.name) == name
        if is_new and size in sizes.facts.fresh_names and size not in given:
            sizes[dims.text(name)] = size
            given.add(size)


def _matches(expected: Value, actual: Value, facts: Facts) -> bool:
    if isinstance(expected, Container) or isinstance(actual, Container):
        if not (isinstance(expected, Container) and isinstance(actual, Container)):
            return False
        same_shapes = expected.shapes is None or expected.shapes == actual.shapes
        return (
            (expected.kind, expected.key) == (actual.kind, actual.key)
            and same_shapes
            and _matches(expected.item, actual.item, facts)
        )
    if expected.dtype != actual.dtype or expected.shape is None or actual.shape is None:
        return expected.dtype == actual.dtype and expected.shape == actual.shape
    pairs = zip(expected.shape, actual.shape)
    return len(expected.shape) == len(actual.shape) and all(_same(a, b, facts) for a, b in pairs)


def _same(expected: Dim | None, actual: Dim | None, facts: Facts) -> bool:
    undecided = actual is None or not facts.fresh_names.isdisjoint(dims.symbols(actual))
    if expected is None or undecided:
        return undecided and expected in (None, actual)
    verdict = facts.equal(expected, actual)
    if isinstance(verdict, bool):
        return verdict
    # Two spellings may be of one size. They are compared on sizes that meet what the node asks.
    given = [fact.condition for fact in (*facts.constraints, *facts.assumptions)]
    names = sorted(map(str, dims.symbols(dims.subtract(expected, actual)).union(*map(conditions.symbols, given))))
    chance, answers = random.Random(0), []
    for _ in range(2000):
        sizes = {name: chance.randint(0, chance.choice([3, 20, 200, 70000])) for name in names}
        try:
            if all(conditions.evaluate(condition, sizes) for condition in given):
                answers.append(dims.evaluate(dims.subtract(expected, actual), sizes) == 0)
        except ZeroDivisionError:
            continue
    return bool(answers) and all(answers)
