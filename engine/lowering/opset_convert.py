"""Restates a call of a standard op in another opset."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from ...registry.diagnostics import OpsheetError, fault
from ...registry.language.formula import parse_formula
from ...registry.language.operators import field, show, truth
from ...registry.language.scope import Scope
from ...registry.loading.catalog import OPSET_CHANGES
from ...registry.onnx_defs import DEFAULT_DOMAIN, history, onnx_schema
from ...registry.rules.body_trace import Step, Trace, is_tensor
from ...registry.sheets.attributes import convert
from ...registry.sheets.signature import standard_attributes
from ...registry.text import yaml_reader

_NEGATIVE_AXES = 11  # the opset from which every op takes them


@cache
def _changes() -> Mapping[str, Any]:
    return next(iter(yaml_reader.parse(yaml_reader.read_text(OPSET_CHANGES), str(OPSET_CHANGES), [])))


def usable_schema(op: str, opset: int) -> Any:
    schema = onnx_schema(DEFAULT_DOMAIN, op, opset)
    return None if schema is None or schema.deprecated else schema


def refusal(step: Step, opset: int, cause: str) -> OpsheetError:
    message = f"the body calls {step.op} of opset {step.opset}, and the model has opset {opset}, {cause}"
    return fault("cannot-lower", f"{message}\nExport or convert the model to opset {step.opset}.", step.place)


def restated(step: Step, opset: int, trace: Trace) -> Step:
    """The step in an opset that has its op."""
    source, target = onnx_schema(DEFAULT_DOMAIN, step.op, step.opset), usable_schema(step.op, opset)
    if source.since_version == target.since_version:
        return step
    defaults = _defaults(source)
    settings = defaults | dict(step.attributes) | _named_inputs(step, source, target)
    _cross(step, opset, settings, trace)
    if opset < _NEGATIVE_AXES <= step.opset:
        _count_from_front(step, opset, settings, _defaults(target))
    inputs: list[Any] = []
    for parameter in target.inputs:
        value = settings.pop(parameter.name, None)
        inputs += value if parameter.option.name == "Variadic" else [value]
    while inputs and inputs[-1] is None:
        inputs.pop()
    attributes, own = {}, _defaults(target)
    for name, value in settings.items():
        if value is not None and name in target.attributes:
            value = _constant(value, target.attributes[name].type.name, name, step, opset)
            if not np.array_equal(value, own.get(name, [])):
                attributes[name] = value
        elif value is not None and not np.array_equal(value, defaults.get(name, [])):
            raise refusal(step, opset, f"in which it has no `{name}`")
    try:
        return trace.step(step.op, opset, inputs, attributes, len(step.outputs))
    except OpsheetError as error:
        cause = error.diagnostics[0].message.split("\n")[0].removeprefix(f"{step.op} in the body: ")
        raise refusal(step, opset, f"in which {cause}") from None


def _defaults(schema: Any) -> dict[str, Any]:
    declared = standard_attributes(schema).values()
    return {each.name: convert(each.default, each.type) for each in declared if each.default is not None}


def _named_inputs(step: Step, source: Any, target: Any) -> dict[str, Any]:
    """By onnx's names. One that was only renamed goes by its name in `target`."""
    old, new = ({each.name for each in schema.inputs} | schema.attributes.keys() for schema in (source, target))
    named = {}
    for index, parameter in enumerate(source.inputs[: len(step.inputs)]):
        name = parameter.name
        if name not in new and index < len(target.inputs) and target.inputs[index].name not in old:
            name = target.inputs[index].name
        named[name] = list(step.inputs[index:]) if parameter.option.name == "Variadic" else step.inputs[index]
    return named


def _cross(step: Step, opset: int, settings: dict[str, Any], trace: Trace) -> None:
    """Applies the changes that lie between the two opsets."""
    up, (low, high) = opset > step.opset, sorted((opset, step.opset))
    changes = {int(version): change for version, change in _changes().get(step.op, {}).items()}
    schemas = history(DEFAULT_DOMAIN, step.op)
    names = {name for schema in schemas for name in (*schema.attributes, *(each.name for each in schema.inputs))}
    for version in sorted((version for version in changes if low < version <= high), reverse=not up):
        scope, change = Scope(trace.facts), changes[version]
        scope.update(dict.fromkeys(names) | settings, rank=field(step.inputs[0], "rank"), outputs=len(step.outputs))
        if "when" in change and truth(parse_formula(change["when"], {})(scope), trace.facts) is not True:
            unless = "" if change["when"] == "False" else f" unless `{change['when']}`"
            raise refusal(step, opset, f"in which it computes something else{unless}")
        for name, text in change.get("up" if up else "down", {}).items():
            settings[str(name)] = parse_formula(text, {})(scope)


def _count_from_front(step: Step, opset: int, settings: dict[str, Any], defaults: Mapping[str, Any]) -> None:
    for name in settings.keys() & {"axis", "axes"}:
        if settings[name] is None or defaults.get(name, 0) < 0:
            continue
        axes = _constant(settings[name], "INTS", name, step, opset)
        listed = axes if isinstance(axes, list) else [axes]
        if min(listed, default=0) < 0:
            # Axes that are added count in the output.
            shapes = [value and value.shape for value in (step.inputs[0], step.outputs[0])][: 1 + (name == "axes")]
            if any(shape is None for shape in shapes):
                raise refusal(step, opset, "in which an axis can't be negative, and the rank is not known")
            listed = [axis % max(len(shape or ()) for shape in shapes) for axis in listed]
            settings[name] = listed if name == "axes" else listed[0]


def _constant(value: Any, kind: str, name: str, step: Step, opset: int) -> Any:
    """An input as an attribute."""
    if not is_tensor(value) or kind == "TENSOR":
        return value
    elements = [] if value.shape == (0,) else value.value
    if elements is None or not all(isinstance(item, int | np.floating) for item in elements):
        cause = f"in which `{name}` is an attribute; here it is no constant, but {show(elements or value)}"
        raise refusal(step, opset, cause)
    return list(elements) if kind.endswith("S") else elements[0]
