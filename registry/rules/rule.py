"""A sheet compiled for one op at one opset: the callback from inputs and attributes to outputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..diagnostics import Diagnostic, OpsheetError, fault
from ..language.operators import show, truth
from ..language.pattern import tensor_forms
from ..language.scope import NodeInfo, Scope
from ..language.values import NOTHING_KNOWN, Tensor, Value
from ..sheets.attributes import read_attributes
from ..sheets.records import Condition, Port, Sheet
from ..sheets.signature import Slot, signature, spread
from ..symbolic import dims
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN
from .bind_inputs import Binder
from .build_outputs import Output


@dataclass(frozen=True, slots=True)
class Applied:
    outputs: list[Value]
    warnings: list[Diagnostic]
    scope: Scope


class Rule:
    def __init__(self, sheet: Sheet, op: str, opset: int) -> None:
        self.sheet, self.op, self.opset = sheet, op, opset
        self.signature = signature(sheet, op, opset)
        self._absent = dict.fromkeys(sheet.names.keys() - sheet.bound - sheet.lets.keys())

    def apply(
        self, inputs: Sequence[Value | None], attributes: Mapping[str, Any], outputs: Sequence[object], facts: Facts
    ) -> Applied:
        """Raises OpsheetError if the node is at fault. Open conditions go to `facts`.

        An absent input is None. `attributes` holds plain Python values by their outside names, and a `Tensor` for a
        tensor. `outputs` has an entry for each output of the node: its name, or anything false where it is left out.
        """
        warnings: list[Diagnostic] = []
        try:
            scope = self.bind(inputs, attributes, len(outputs), facts, warnings)
            for condition in self.sheet.require:
                if condition.warns:
                    if truth(scope.perhaps(condition.check), facts) is False:
                        warnings.append(
                            Diagnostic("warning", "sheet-warning", explain(condition, scope), condition.check.place)
                        )
                elif not scope.require(truth(condition.check(scope), facts)):
                    raise fault("unmet-condition", explain(condition, scope), condition.check.place)
            values = self._outputs(scope, outputs, warnings)
            if self.sheet.body and any(isinstance(value, Tensor) and value.shape is None for value in values):
                from . import body  # it applies the rules of standard ops

                values = body.with_shapes(self, scope, outputs, values)
        except OpsheetError as error:
            raise error.at(self.sheet.place) from None
        except (dims.TooLargeError, RecursionError):
            raise fault("too-large", "the sizes at this node are too complex to work with", self.sheet.place) from None
        return Applied(values, [w if w.place else replace(w, place=self.sheet.place) for w in warnings], scope)

    def bind(
        self,
        inputs: Sequence[Value | None],
        attributes: Mapping[str, Any],
        outputs: int,
        facts: Facts,
        warnings: list[Diagnostic],
    ) -> Scope:
        """The scope of a node's formulas."""
        scope = Scope(facts, self.sheet.lets)
        scope.update(self._absent)
        values = read_attributes(self.signature.attributes, attributes, warnings)
        scope.update({name: value for name, value in values.items() if name in self._absent})
        scope["node"] = NodeInfo(self.op, self.opset, outputs)
        given = spread(self.signature.inputs, inputs)
        if any(inputs[len(given) :]) and not any(slot.variadic for slot in self.signature.inputs):
            message = f"the node has {len(inputs)} inputs, and those after the first {len(given)} are ignored"
            warnings.append(Diagnostic("warning", "extra-input", message))
        for slot, value in given:
            if (value is None or value == []) and not slot.optional:
                raise fault("missing-input", f"input `{slot.port.outside}` is required, and is absent", slot.port.place)
        for port in self.sheet.inputs[len(given) :]:
            given.append((Slot(port, True, False), _from_attribute(port, values.get(port.name))))
        scope.update({slot.port.name: value for slot, value in given})
        Binder(self.sheet, scope).bind(given)
        return scope

    def _outputs(self, scope: Scope, wanted: Sequence[object], warnings: list[Diagnostic]) -> list[Value]:
        values: list[Value] = []
        for slot, names in spread(self.signature.outputs, wanted):
            output = Output(self.sheet, slot, scope, warnings)
            if not slot.variadic:
                values.append(output.compute() if names else NOTHING_KNOWN)
                continue
            lists = {name: _per_tensor(name, scope[name], len(names), slot.port) for name in slot.port.variadic or ()}
            for index in range(len(names)):
                each = Scope(scope.facts, scope.lets)
                each.update(scope | {name: items[index] for name, items in lists.items()})
                values.append(Output(self.sheet, slot, each, warnings).compute())
        if any(wanted[len(values) :]):
            message = f"the node has {len(wanted)} outputs, and the sheet describes {len(values)}"
            warnings.append(Diagnostic("warning", "extra-output", message))
        return (values + [NOTHING_KNOWN] * len(wanted))[: len(wanted)]


def _per_tensor(name: str, items: Any, count: int, port: Port) -> list[Any]:
    if items is UNKNOWN:
        return [UNKNOWN] * count
    if not isinstance(items, list) or len(items) != count:
        message = (
            f"`{name}` is {show(items)}, and must have an item for each of the {count} tensors of `{port.outside}`"
        )
        raise fault("shape-mismatch", message, port.place)
    return items


def _from_attribute(port: Port, value: Any) -> Tensor | None:
    """In older opsets, some inputs were attributes."""
    if value is None:
        return None
    elements = value if isinstance(value, list) else [value]
    dtype = "float32" if any(isinstance(element, np.floating) for element in elements) else "int64"
    is_list = isinstance(value, list) or bool(tensor_forms(port.pattern)[0].items)
    return Tensor(dtype, (len(elements),) if is_list else (), tuple(elements))


def explain(condition: Condition, scope: Scope) -> str:
    """What to say of a condition that is false."""
    if condition.message:
        return condition.message(scope)
    return f"`{condition.check}` does not hold" + values_of(condition.check.names, scope, ": ")


def values_of(names: Iterable[str], scope: Scope, prefix: str = "") -> str:
    """Such as `r = 9, q = 2`. A `let` that was never needed is left out."""
    shown = [f"{name} = {_with_elements(scope[name])}" for name in names if name in scope and name != "node"]
    return prefix + ", ".join(shown) if shown else ""


def _with_elements(value: Any) -> str:
    return f"{show(value)} {show(value.value)}" if isinstance(value, Tensor) and value.value else show(value)
