"""What a sheet predicts for a case, on its sizes or on names for them, and how that differs from a real run."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...registry.diagnostics import OpsheetError
from ...registry.language.operators import show
from ...registry.language.values import Container, Tensor, Value
from ...registry.symbolic import conditions, dims
from ...registry.symbolic.conditions import Open, Within
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from .case import Case, Shape, innermost, with_innermost

# Which numbers get names: none; each size its own; equal sizes one; or a random half of the sizes and elements.
Naming = Literal["none", "each", "equal", "some"]
NAMINGS: tuple[Naming, ...] = ("none", "each", "equal", "some")
# A sheet that gives one of these warnings does not speak for the kernel.
_UNDESCRIBED = ("undeclared-attribute", "extra-input", "extra-output", "sheet-warning")


@dataclass(frozen=True, slots=True)
class Prediction:
    inputs: list[Value | None]
    sizes: dict[str, int]  # the number behind each name in `inputs`
    outputs: list[Value]  # none if the sheet refuses
    facts: Facts
    refusal: str | None

    @property
    def applies(self) -> bool:
        """The promise holds only for inputs that meet the assumptions."""
        return all(holds(fact.condition, self.sizes) for fact in self.facts.assumptions)

    def broken_constraint(self, sizes: dict[str, int] | None = None) -> str | None:
        return next((str(f) for f in self.facts.constraints if holds(f.condition, sizes or self.sizes) is False), None)

    @property
    def setting(self) -> str:
        """The named inputs and their numbers, to start a message with."""
        if not self.sizes:
            return ""
        inputs = ", ".join(_with_named_elements(value) for value in self.inputs if value)
        sizes = ", ".join(f"{name} = {number}" for name, number in self.sizes.items())
        return f"for {inputs} at {sizes}, "


def _with_named_elements(value: Value) -> str:
    elements = innermost(value).value or ()
    if any(isinstance(element, Expr) for element in elements):
        return f"{show(value)} {show(elements)}"
    return show(value)


def holds(condition: Open, sizes: dict[str, int]) -> bool | None:
    """None if it speaks of a size that is not known."""
    try:
        return conditions.evaluate(condition, sizes)
    except KeyError:
        return None
    except ZeroDivisionError:
        return False


def size_name(index: int, axis: int) -> str:
    return f"in{index}_{axis}"


def apply(case: Case, inputs: list[Value | None], sizes: dict[str, int]) -> Prediction:
    facts = Facts()
    if not case.rule.is_for(case.attributes):
        return Prediction(inputs, sizes, [], facts, f"`{case.rule.sheet.when}` does not hold")
    try:
        applied = case.rule.apply(inputs, case.attributes, case.outputs, facts)
    except OpsheetError as error:
        return Prediction(inputs, sizes, [], facts, error.diagnostics[0].cause)
    for warning in applied.warnings:
        if warning.code in _UNDESCRIBED:
            return Prediction(inputs, sizes, [], facts, warning.message)
    return Prediction(inputs, sizes, applied.outputs, facts, None)


def predict(case: Case, naming: Naming = "none") -> Prediction:
    """Applies the sheet to the case, with names in place of the numbers that `naming` picks."""
    if naming == "none":
        return apply(case, list(case.known), {})
    sizes: dict[str, int] = {}
    chance = random.Random(case.salt)

    def named(number: Dim | None, name: str) -> Dim | None:
        if type(number) is not int or not 0 <= number <= dims.MAX_SIZE:
            return number
        if naming == "some" and chance.random() < 0.5:
            return number
        if naming == "equal":
            name = f"n{number}"
        sizes[name] = number
        return dims.symbol(name)

    def with_names(index: int, value: Value) -> Value:
        tensor, given = innermost(value), case.inputs[index]
        if naming == "some" and tensor.dtype in ("int32", "int64") and tensor.value and len(tensor.value) <= 8:
            elements = tuple(named(number, f"in{index}_at{at}") for at, number in enumerate(tensor.value))
            return with_innermost(value, value=elements)
        elements_are_given = tensor.value and given and innermost(given).value
        if tensor.shape is None or elements_are_given:
            return value
        shape = tuple(named(size, size_name(index, axis)) for axis, size in enumerate(tensor.shape))
        if isinstance(value, Container):
            value = replace(value, shapes=None)
        if shape == tensor.shape:
            return value
        return with_innermost(value, shape=shape, value=None)

    return apply(case, [value and with_names(index, value) for index, value in enumerate(case.known)], sizes)


def difference(case: Case, prediction: Prediction, labels: Sequence[str], real: Sequence[Value]) -> str | None:
    """How the kernel's outputs contradict the prediction, if they do."""
    if not prediction.applies:
        return None
    if prediction.refusal:
        return f"{prediction.setting}the sheet refuses what it accepts as numbers: {prediction.refusal}"
    predicted = [value for value, wanted in zip(prediction.outputs, case.outputs) if wanted]
    sizes = observed_sizes(case, prediction, real)
    for label, ours, theirs in zip(labels, predicted, real):
        if found := _difference(ours, theirs, sizes):
            return f"{prediction.setting}`{label}` {found}"
    if bound := _broken_bound(prediction.facts, sizes):
        by_sheet, by_kernel = ", ".join(map(show, predicted)), ", ".join(map(show, real))
        return f"{prediction.setting}the sheet gives {by_sheet} with {bound}, and the kernel gives {by_kernel}"
    return None


def _broken_bound(facts: Facts, sizes: dict[str, int]) -> Within | None:
    """A limit on a fresh size that the run does not keep to."""
    for base, (low, high) in facts.bounds.known.items():
        if dims.symbols(base) & facts.fresh_names and holds(Within(base, low, high), sizes) is False:
            if dims.evaluate(base, sizes) < low:
                return Within(base, low, None)
            return Within(base, None, high)
    return None


def observed_sizes(case: Case, prediction: Prediction, real: Sequence[Value]) -> dict[str, int]:
    """The numbers behind the inputs' names, and behind the fresh names as the run shows them."""
    sizes = dict(prediction.sizes)
    predicted = [value for value, wanted in zip(prediction.outputs, case.outputs) if wanted]
    for ours, theirs in zip(predicted, real):
        for shape, seen in _shape_pairs(ours, theirs):
            for size, number in zip(shape, seen):
                if isinstance(size, Expr) and isinstance(number, int):
                    factor, base, offset = dims.split(size)
                    if base in prediction.facts.fresh_names:
                        sizes.setdefault(base.name, max(0, (number - offset) // factor))
    return sizes


def _shape_pairs(ours: Value, theirs: Value) -> Iterator[tuple[Shape, Shape]]:
    """Each shape that the sheet gives, with one of the kernel's that it must agree with."""
    pairs: list[tuple[Shape | None, Shape | None]] = []
    if isinstance(ours, Container) and isinstance(theirs, Container):
        yield from _shape_pairs(ours.item, theirs.item)
        pairs += zip(ours.shapes or (), theirs.shapes or ())
        pairs += [(ours.item.shape, seen) for seen in theirs.shapes or ()]
    pairs.append((ours.shape, theirs.shape))
    for shape, seen in pairs:
        if shape is not None and seen is not None:
            yield shape, seen


def _agrees(ours: object, theirs: object, sizes: dict[str, int]) -> bool:
    """Of a size or an element. What is unknown agrees with everything."""
    try:
        if isinstance(ours, Expr):
            ours = dims.evaluate(ours, sizes)
        elif isinstance(ours, Open):
            ours = conditions.evaluate(ours, sizes)
    except KeyError:
        return True
    except ZeroDivisionError:
        return False
    if isinstance(ours, np.floating):
        if not np.isfinite(ours):
            return True
        return isinstance(theirs, int | float | np.number) and math.isclose(ours, theirs, rel_tol=4e-3, abs_tol=1e-5)
    return not isinstance(ours, int) or ours == theirs


def _difference(ours: Value, theirs: Value, sizes: dict[str, int]) -> str | None:
    if ours == Tensor():
        return None
    if not _same_type(ours, theirs):
        return f"is {show(ours)} by the sheet, and {show(theirs)} by the kernel"
    if not _same_shapes(ours, theirs, sizes):
        return f"is {_with_shapes(ours)} by the sheet, and {_with_shapes(theirs)} by the kernel"
    a, b = innermost(ours).value, innermost(theirs).value
    if a and b and not all(_agrees(*pair, sizes) for pair in zip(a, b)):
        return f"holds {show(a)} by the sheet, and {show(b)} by the kernel"
    return None


def _same_shapes(ours: Value, theirs: Value, sizes: dict[str, int]) -> bool:
    lengths = {len(side.shapes) for side in (ours, theirs) if isinstance(side, Container) and side.shapes is not None}
    if len(lengths) > 1:
        return False
    for shape, seen in _shape_pairs(ours, theirs):
        if len(shape) != len(seen) or not all(_agrees(size, number, sizes) for size, number in zip(shape, seen)):
            return False
    return True


def _same_type(ours: Value, theirs: Value) -> bool:
    if isinstance(ours, Container) and isinstance(theirs, Container):
        return ours.kind == theirs.kind and ours.key in (None, theirs.key) and _same_type(ours.item, theirs.item)
    return ours == Tensor() or (type(ours) is type(theirs) and ours.dtype in (None, theirs.dtype))


def _with_shapes(value: Value) -> str:
    if isinstance(value, Container) and value.shapes is not None:
        return f"{show(value)} with the shapes {show(value.shapes)}"
    return show(value)
