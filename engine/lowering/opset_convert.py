"""Restates a call of a standard op in another opset.

A call's inputs and attributes are put into one table of *settings*, by onnx's names, and dealt out again as the other
opset's schema wants them. So `ReduceSum(x, [1])` of opset 13 becomes `ReduceSum(x, axes=[1])` in opset 11. What the
schemas don't show, such as a renamed mode, is in `opset_changes.yaml`.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from onnx.defs import OpSchema

from ...registry.diagnostics import OpsheetError, fault
from ...registry.language.namespaces import open_formula
from ...registry.language.operators import field, show
from ...registry.language.scope import Scope
from ...registry.language.values import Container, Tensor
from ...registry.loading.builtin_files import OPSET_CHANGES
from ...registry.onnx_defs import DEFAULT_DOMAIN, history, onnx_schema
from ...registry.rules.body_trace import Step, Trace
from ...registry.sheets.attributes import convert
from ...registry.sheets.signature import standard_attributes
from ...registry.text import yaml_reader

_NEGATIVE_AXES = 11  # the opset from which every op takes them


@cache
def _changes() -> Mapping[str, Any]:
    return next(iter(yaml_reader.parse(yaml_reader.read_text(OPSET_CHANGES), str(OPSET_CHANGES), [])))


def changes_of(op: str) -> dict[int, Mapping[str, Any]]:
    """By the opset of each."""
    return {int(version): change for version, change in _changes().get(op, {}).items()}


def usable_schema(op: str, opset: int) -> OpSchema | None:
    schema = onnx_schema(DEFAULT_DOMAIN, op, opset)
    if schema is None or schema.deprecated:
        return None
    return schema


def refusal(step: Step, opset: int, reason: str) -> OpsheetError:
    help = f"Export or convert the model to opset {step.opset}."
    if opset < step.opset:
        help = f"Give `opsheet lower` the flag --opset {step.opset}, or export the model at that opset."
    return fault(
        "cannot-lower",
        f"the body calls {step.op} of opset {step.opset}, and the model has opset {opset}, {reason}",
        step.place,
        help=help,
        called=step.op,
        body_opset=step.opset,
        model_opset=opset,
    )


def restated(step: Step, opset: int, trace: Trace) -> Step:
    """The step in an opset that has its op."""
    source, target = onnx_schema(DEFAULT_DOMAIN, step.op, step.opset), usable_schema(step.op, opset)
    assert source and target
    if source.since_version == target.since_version:
        return step
    settings = defaults_of(source) | dict(step.attributes) | _named_inputs(step, source, target)
    _cross(step, opset, settings, trace)
    if opset < _NEGATIVE_AXES <= step.opset:
        _count_from_front(step, opset, settings, defaults_of(target))
    inputs = _take_inputs(settings, target)
    attributes = _as_attributes(settings, source, target, step, opset)
    try:
        return trace.step(step.op, opset, inputs, attributes, len(step.outputs))
    except OpsheetError as error:
        first = error.diagnostics[0]
        raise refusal(step, opset, f"in which {first.values.get('reason', first.cause)}") from None


def _take_inputs(settings: dict[str, object], target: OpSchema) -> list[object]:
    """Removes from `settings` those that are inputs in `target`."""
    inputs: list[object] = []
    for parameter in target.inputs:
        value = settings.pop(parameter.name, None)
        if parameter.option == OpSchema.FormalParameterOption.Variadic and isinstance(value, list):
            inputs += value
        else:
            inputs.append(value)
    while inputs and inputs[-1] is None:
        inputs.pop()
    return inputs


def _as_attributes(
    settings: Mapping[str, object], source: OpSchema, target: OpSchema, step: Step, opset: int
) -> dict[str, object]:
    """The settings that differ from their defaults. `target` may lack one only if it was left at its default."""
    attributes = {}
    source_defaults, target_defaults = defaults_of(source), defaults_of(target)
    for name, value in settings.items():
        if value is None:
            continue
        if name in target.attributes:
            kind = target.attributes[name].type.name  # type: ignore[attr-defined]
            constant = _constant(value, kind, name, step, opset)
            if not _is_same(constant, target_defaults.get(name, [])):
                attributes[name] = constant
        elif not _is_same(value, source_defaults.get(name, [])):
            raise refusal(step, opset, f"in which it has no `{name}`")
    return attributes


def _is_same(value: object, default: object) -> bool:
    """Equal, and with the same sign: -0.0 is not the default 0.0."""
    ours, theirs = np.asarray(value), np.asarray(default)
    if not np.array_equal(ours, theirs):
        return False
    return ours.dtype.kind != "f" or np.array_equal(np.signbit(ours), np.signbit(theirs))


def defaults_of(schema: OpSchema) -> dict[str, object]:
    declared = standard_attributes(schema).values()
    return {each.name: convert(each.default, each.type) for each in declared if each.default is not None}


def _named_inputs(step: Step, source: OpSchema, target: OpSchema) -> dict[str, object]:
    """By onnx's names. One that was only renamed goes by its name in `target`."""
    old, new = _setting_names(source), _setting_names(target)
    named: dict[str, object] = {}
    for index, parameter in enumerate(source.inputs[: len(step.inputs)]):
        name = parameter.name
        if name not in new and index < len(target.inputs) and target.inputs[index].name not in old:
            name = target.inputs[index].name
        if parameter.option == OpSchema.FormalParameterOption.Variadic:
            named[name] = list(step.inputs[index:])
        else:
            named[name] = step.inputs[index]
    return named


def _setting_names(schema: OpSchema) -> set[str]:
    return {each.name for each in schema.inputs} | schema.attributes.keys()


def _cross(step: Step, opset: int, settings: dict[str, Any], trace: Trace) -> None:
    """Applies the changes that lie between the two opsets."""
    up, (low, high) = opset > step.opset, sorted((opset, step.opset))
    changes = changes_of(step.op)
    schemas = history(DEFAULT_DOMAIN, step.op)
    names = {name for schema in schemas for name in (*schema.attributes, *(each.name for each in schema.inputs))}
    for version in sorted((version for version in changes if low < version <= high), reverse=not up):
        scope, change = Scope(trace.facts), changes[version]
        scope.update(dict.fromkeys(names) | settings, rank=field(step.inputs[0], "rank"), outputs=len(step.outputs))
        if "when" in change and open_formula(change["when"]).holds(scope) is not True:
            reason = "in which it computes something else"
            if change["when"] != "False":
                reason += f" unless `{change['when']}`"
            raise refusal(step, opset, reason)
        for name, text in change.get("up" if up else "down", {}).items():
            settings[str(name)] = open_formula(text)(scope)


def _count_from_front(step: Step, opset: int, settings: dict[str, object], defaults: Mapping[str, object]) -> None:
    """Makes negative axes positive, for an opset that takes no others."""
    for name in settings.keys() & {"axis", "axes"}:
        default = defaults.get(name)
        if settings[name] is None or (isinstance(default, int) and default < 0):
            continue
        axes = np.ravel(np.asarray(_constant(settings[name], "INTS", name, step, opset))).tolist()
        if min(axes, default=0) >= 0:
            continue
        if name == "axis":
            settings[name] = axes[0] % _rank(step.inputs[0], step, opset)
        else:  # Axes that are added count in the output.
            rank = max(_rank(step.inputs[0], step, opset), _rank(step.outputs[0], step, opset))
            settings[name] = [axis % rank for axis in axes]


def _rank(value: Tensor | Container | None, step: Step, opset: int) -> int:
    if value is None or value.shape is None:
        raise refusal(step, opset, "in which an axis can't be negative, and the rank is not known")
    return len(value.shape)


def _constant(value: object, kind: str, name: str, step: Step, opset: int) -> object:
    """An input as an attribute."""
    if not isinstance(value, Tensor) or kind == "TENSOR":
        return value
    elements = value.value
    if value.shape == (0,):
        elements = ()
    if elements is None or not all(isinstance(item, int | np.floating) for item in elements):
        reason = f"in which `{name}` is an attribute; here it is no constant, but {show(elements or value)}"
        raise refusal(step, opset, reason)
    if kind.endswith("S"):  # INTS or FLOATS
        return list(elements)
    return elements[0]
