"""What a sheet predicts for a case, on its sizes or on names for them, and how that differs from a real run."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ...registry.diagnostics import OpsheetError
from ...registry.language.operators import show
from ...registry.language.values import Container, Tensor, Value
from ...registry.symbolic import conditions, dims
from ...registry.symbolic.conditions import Open, Within
from ...registry.symbolic.dims import Expr
from ...registry.symbolic.facts import Facts
from .case import Case, innermost, with_innermost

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
        shown = [show(v) + (f" {show(v.value)}" if _has_names(v) else "") for v in self.inputs if v]  # type: ignore[union-attr]
        return f"for {', '.join(shown)} at {', '.join(f'{name} = {n}' for name, n in self.sizes.items())}, "


def _has_names(value: Value) -> bool:
    return any(isinstance(element, Expr) for element in innermost(value).value or ())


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
    try:
        applied = case.rule.apply(inputs, case.attributes, case.outputs, facts)
    except OpsheetError as error:
        return Prediction(inputs, sizes, [], facts, error.diagnostics[0].message.splitlines()[0])
    refusal = next((item.message for item in applied.warnings if item.code in _UNDESCRIBED), None)
    return Prediction(inputs, sizes, [] if refusal else applied.outputs, facts, refusal)


def predict(case: Case, naming: Naming = "none") -> Prediction:
    sizes: dict[str, int] = {}
    chance = random.Random(case.salt)

    def named(number: Any, name: str) -> Any:
        if type(number) is not int or not 0 <= number <= dims.MAX_SIZE or (naming == "some" and chance.random() < 0.5):
            return number
        name = f"n{number}" if naming == "equal" else name
        sizes[name] = number
        return dims.symbol(name)

    def with_names(index: int, value: Value) -> Value:
        tensor = innermost(value)
        if naming == "some" and tensor.dtype in ("int32", "int64") and tensor.value and len(tensor.value) <= 8:
            return with_innermost(
                value, value=tuple(named(n, f"in{index}_at{at}") for at, n in enumerate(tensor.value))
            )
        if tensor.shape is None or (tensor.value and case.inputs[index] and innermost(case.inputs[index]).value):  # type: ignore[arg-type]
            return value
        shape = tuple(named(size, size_name(index, axis)) for axis, size in enumerate(tensor.shape))
        if isinstance(value, Container):
            value = replace(value, shapes=None)
        return with_innermost(value, shape=shape, value=tensor.value if shape == tensor.shape else None)

    inputs = [with_names(i, value) if value and naming != "none" else value for i, value in enumerate(case.known)]
    return apply(case, inputs, sizes)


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
    facts = prediction.facts
    for core, (low, high) in facts.bounds.known.items():
        limit = Within(core, low, high)
        if dims.symbols(core) & facts.fresh_names and holds(limit, sizes) is False:
            both = [", ".join(map(show, side)) for side in (predicted, real)]
            bound = Within(core, low, None) if dims.evaluate(core, sizes) < low else Within(core, None, high)
            return f"{prediction.setting}the sheet gives {both[0]} with {bound}, and the kernel gives {both[1]}"
    return None


def observed_sizes(case: Case, prediction: Prediction, real: Sequence[Value]) -> dict[str, int]:
    """The numbers behind the inputs' names, and behind the fresh names as the run shows them."""
    sizes = dict(prediction.sizes)
    predicted = [value for value, wanted in zip(prediction.outputs, case.outputs) if wanted]
    for ours, theirs in zip(predicted, real):
        for shape, seen in _shape_pairs(ours, theirs):
            for size, number in zip(shape, seen):
                if isinstance(size, Expr):
                    k, core, c = dims.split(size)
                    if core in prediction.facts.fresh_names:
                        sizes.setdefault(core.name, max(0, (number - c) // k))
    return sizes


def _shape_pairs(ours: Value, theirs: Value) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    pairs: list[tuple[Any, Any]] = []
    if isinstance(ours, Container) and isinstance(theirs, Container):
        yield from _shape_pairs(ours.item, theirs.item)
        pairs = [*zip(ours.shapes or (), theirs.shapes or ()), *((ours.item.shape, s) for s in theirs.shapes or ())]
    yield from ((a, b) for a, b in [*pairs, (ours.shape, theirs.shape)] if a is not None and b is not None)


def _agrees(ours: Any, theirs: Any, sizes: dict[str, int]) -> bool:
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
        return not np.isfinite(ours) or math.isclose(ours, theirs, rel_tol=4e-3, abs_tol=1e-5)
    return not isinstance(ours, int) or ours == theirs


def _difference(ours: Value, theirs: Value, sizes: dict[str, int]) -> str | None:
    if ours == Tensor():
        return None
    if not _same_type(ours, theirs):
        return f"is {show(ours)} by the sheet, and {show(theirs)} by the kernel"
    lengths = {len(side.shapes) for side in (ours, theirs) if isinstance(side, Container) and side.shapes is not None}
    if len(lengths) > 1 or not all(
        len(a) == len(b) and all(_agrees(*pair, sizes) for pair in zip(a, b)) for a, b in _shape_pairs(ours, theirs)
    ):
        return f"is {_with_shapes(ours)} by the sheet, and {_with_shapes(theirs)} by the kernel"
    a, b = innermost(ours).value, innermost(theirs).value
    if a and b and not all(_agrees(*pair, sizes) for pair in zip(a, b)):
        return f"holds {show(a)} by the sheet, and {show(b)} by the kernel"
    return None


def _same_type(ours: Value, theirs: Value) -> bool:
    if isinstance(ours, Container) and isinstance(theirs, Container):
        return ours.kind == theirs.kind and ours.key in (None, theirs.key) and _same_type(ours.item, theirs.item)
    return ours == Tensor() or (type(ours) is type(theirs) and ours.dtype in (None, theirs.dtype))


def _with_shapes(value: Value) -> str:
    shapes = getattr(value, "shapes", None)
    return show(value) + ("" if shapes is None else f" with the shapes {show(shapes)}")
