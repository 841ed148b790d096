"""A sheet made ready for one op at one opset: the callback from inputs and attributes to outputs."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from ..diagnostics import Diagnostic, OpsheetError, a_warning, fault
from ..language.operators import show
from ..language.pattern import tensor_forms
from ..language.scope import CONSTANTS, Scope
from ..language.values import NOTHING_KNOWN, FormulaValue, NodeInfo, Tensor, Value, tracked_size
from ..sheets.attributes import AttributeReader, read_attribute
from ..sheets.elements_read import inputs_read_for_types
from ..sheets.records import Condition, Port, Sheet
from ..sheets.signature import Slot, positions, signature
from ..symbolic import dims
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN, Unknown
from . import body, counts
from .applied import Applied, FindStandard
from .bind_inputs import Binder, GivenTensor, sheet_names
from .body_trace import Trace
from .build_outputs import OutputBuilder

# Faults of sizes and types, as opposed to faults in the structure of a node.
RUN_TIME_CODES = frozenset(
    "shape-mismatch rank-mismatch dtype-mismatch type-mismatch unmet-condition bad-axis bad-dim formula-failed".split()  # noqa: SIM905
)
_MOST_NAMED = 4  # tensors of a node, in a message
_node_info = lru_cache(maxsize=4096)(NodeInfo)


class Settings(NamedTuple):
    """A node's attributes as formulas see them."""

    values: Mapping[str, FormulaValue]
    warnings: Sequence[Diagnostic]


class Rule:
    """In its methods, an absent input is None, and `attributes` holds plain Python values by their outside names, with
    a `Tensor` for a tensor. `find_standard` gives the rules of the ops that the sheet's body calls.
    """

    def __init__(self, sheet: Sheet, op: str, opset: int, find_standard: FindStandard) -> None:
        self.sheet, self.op, self.opset = sheet, op, opset
        self.signature = signature(sheet, op, opset)
        self.is_opset_known = True  # to formulas
        self._find_standard = find_standard
        self._absent = dict.fromkeys(sheet.names.keys() - sheet.bound - sheet.lets.keys())
        self._used_attributes = self._absent.keys() & {each.name for each in self.signature.attributes.values()}
        self._has_counted_inputs = any(slot.port.count for slot in self.signature.inputs)
        self._has_output_lists = sum(slot.variadic for slot in self.signature.outputs) > 1
        self._has_ramp = any(port.ramp for port in sheet.outputs)
        self._gives_elements = self._has_ramp or any(port.value for port in sheet.outputs)
        self._attributes = AttributeReader(self.signature.attributes)
        self._are_read = cache(self._find_read)
        # Without those, the places follow from the number of tensors alone.
        self._plain_input_places = cache(partial(positions, self.signature.inputs))
        self._plain_output_places = cache(partial(positions, self.signature.outputs))

    def with_unknown_opset(self) -> Rule:
        """For a host that does not tell which version the model imports."""
        rule = copy.copy(self)
        rule.is_opset_known = False
        return rule

    def is_for(self, attributes: Mapping[str, object]) -> bool:
        """Whether the sheet's `when` holds. Attributes that it does not read may be at fault."""
        if self.sheet.when is None:
            return True
        values = {}
        for attribute in self.signature.attributes.values():
            try:
                values[attribute.name] = read_attribute(attribute, attributes)
            except TypeError:
                values[attribute.name] = None
        return self._scope(values, UNKNOWN, Facts()).perhaps(self.sheet.when.holds) is True

    def apply(
        self,
        inputs: Sequence[Value | None],
        attributes: Mapping[str, object],
        outputs: Sequence[object],
        facts: Facts,
        names: Sequence[str] = (),
    ) -> Applied:
        """Raises OpsheetError if the node is at fault. Open conditions go to `facts`.

        `outputs` has an entry for each output of the node: its name, or anything false where it is left out.
        `names` are those of the inputs in the model, for messages.
        """
        return self.filled(self.typed(inputs, self.settings(attributes), outputs, facts, names), inputs, outputs)

    def settings(self, attributes: Mapping[str, object]) -> Settings:
        """The first of the three steps of `apply`. Nodes with the same attributes can share its result."""
        warnings: list[Diagnostic] = []
        try:
            return Settings(self._attributes.read(attributes, warnings), warnings)
        except OpsheetError as error:
            raise error.at(self.sheet.place) from None

    def typed(
        self,
        inputs: Sequence[Value | None],
        settings: Settings,
        outputs: Sequence[object],
        facts: Facts,
        names: Sequence[str] = (),
    ) -> Applied:
        """The second step: the checks, and the outputs without their elements. See `types_key`."""
        warnings = list(settings.warnings)
        given: list[GivenTensor] = []
        try:
            scope = self._bind(inputs, settings.values, len(outputs), facts, warnings, names, given)
            for condition in self.sheet.require:
                _check(condition, scope, warnings)
            places = self.output_places(scope, len(outputs))
            applied = Applied(self._outputs(scope, outputs, places, warnings), warnings, scope, places)
            if self.sheet.body:
                body.add_shapes(self.sheet, self.signature, applied, outputs, self._find_standard)
        except OpsheetError as error:
            found = error.at(self.sheet.place).diagnostics
            raise OpsheetError(*(_naming_tensors(item, given) for item in found)) from None
        except (dims.TooLargeError, RecursionError):
            raise self._too_large() from None
        if warnings:
            self._place(warnings)
        return applied

    def types_key(self, inputs: Sequence[Value | None]) -> Hashable:
        """Nodes with the same settings, outputs and key can share the result of `typed`.

        Most nodes that compute a shape differ only in their elements, and most quantised ones in their scales.
        """
        key: list[object] = []
        for value, is_read in zip(inputs, self._are_read(len(inputs))):
            key.append(value if is_read or type(value) is not Tensor else (value.dtype, value.shape))
        return tuple(key)

    def filled(self, typed: Applied, inputs: Sequence[Value | None], outputs: Sequence[object]) -> Applied:
        """The third step: the elements of the outputs. `typed` stays as it is."""
        if not self._gives_elements:
            return typed
        has_known_inputs = self._has_ramp and all(map(_has_elements, inputs))
        if not has_known_inputs and not any(map(_may_have_elements, typed.outputs)):
            return typed
        scope, values, warnings = typed.scope.fork(), list(typed.outputs), list(typed.warnings)
        try:
            if not self._has_counted_inputs:
                self._renew_inputs(scope, inputs)
            for slot, at in zip(self.signature.outputs, typed.output_places):
                if at and (slot.port.value or slot.port.ramp) and not slot.port.updates:
                    builder = OutputBuilder(slot, scope, warnings)
                    for place in _each_place(builder, at, outputs):
                        values[place] = builder.filled(values[place], has_known_inputs)
        except (dims.TooLargeError, RecursionError):
            raise self._too_large() from None
        if warnings:
            self._place(warnings)
        return Applied(values, warnings, scope, typed.output_places)

    def _renew_inputs(self, scope: Scope, inputs: Sequence[Value | None]) -> None:
        """The scope may be that of an earlier node, whose inputs had other elements."""
        for slot, at in zip(self.signature.inputs, self._plain_input_places(len(inputs))):
            if slot.variadic:
                scope[slot.port.name] = [inputs[place] or NOTHING_KNOWN for place in at]
            elif at and (value := inputs[at.start]):
                scope[slot.port.name] = _as_formula_value(slot, value, scope)

    def _find_read(self, total: int) -> list[bool]:
        """For each of a node's inputs, whether its elements may bear on `typed`."""
        if self._has_counted_inputs or (self.sheet.body and any(map(body.is_bare, self.sheet.outputs))):
            return [True] * total
        found = [True] * total
        for slot, at in zip(self.signature.inputs, self._plain_input_places(total)):
            found[at.start : at.stop] = [slot.port.name in self._read_for_types] * len(at)
        return found

    @cached_property
    def _read_for_types(self) -> set[str]:
        return inputs_read_for_types(self.sheet)

    def _too_large(self) -> OpsheetError:
        return fault("too-large", "the sizes at this node are too complex to work with", self.sheet.place)

    def _place(self, warnings: list[Diagnostic]) -> None:
        warnings[:] = [replace(item, place=item.place or self.sheet.place) for item in warnings]

    def bind(
        self, inputs: Sequence[Value | None], attributes: Mapping[str, object], outputs: int | Unknown, facts: Facts
    ) -> Scope:
        """The scope of a node's formulas. `outputs` is their number."""
        return self._bind(inputs, self._attributes.read(attributes, []), outputs, facts, [], (), [])

    def build_body(self, applied: Applied, wanted: Sequence[object]) -> tuple[Trace, list[Value | None]]:
        """The ops of the body for a node, and the tensor of each output that is `wanted`, else None."""
        return body.build(self.sheet, self.signature, applied, wanted, self._find_standard)

    def body_scope(self, applied: Applied) -> Scope:
        """The scope of the body's lines for a node."""
        return body.new_scope(self.sheet, self.signature, applied, self._find_standard)

    def macs(self, scope: Scope) -> Dim | None:
        """The node's multiply-accumulates. None if the sheet does not say, or if they are not known."""
        if self.sheet.macs is None:
            return None
        count = scope.perhaps(self.sheet.macs)
        if isinstance(count, int | Expr):
            return +count
        return None

    def input_places(self, total: int, attributes: Mapping[str, object]) -> list[range]:
        """For each input of the sheet, its places among the `total` inputs of a node."""
        if not self._has_counted_inputs:
            return self._plain_input_places(total)
        scope = self._scope(self._attributes.read(attributes, []), UNKNOWN, Facts())
        return self._input_places(total, scope)

    def _input_places(self, total: int, scope: Scope) -> list[range]:
        if not self._has_counted_inputs:
            return self._plain_input_places(total)
        slots = self.signature.inputs
        return positions(slots, total, counts.input_counts(slots, total, scope))

    def output_places(self, scope: Scope, total: int) -> list[range]:
        """For each output of the sheet, its places among the `total` outputs of a node."""
        if not self._has_output_lists:
            return self._plain_output_places(total)
        slots = self.signature.outputs
        return positions(slots, total, counts.output_counts(slots, scope))

    def output_total(self, scope: Scope) -> int | None:
        """The number of outputs of a node that has them all. None if the sheet leaves that to the node."""
        total, slots = 0, self.signature.outputs
        for slot, count in zip(slots, counts.output_counts(slots, scope)):
            if slot.variadic and count is None:
                return None
            total += 1 if count is None else count
        return total

    def _scope(self, attributes: Mapping[str, FormulaValue], outputs: int | Unknown, facts: Facts) -> Scope:
        scope = Scope(facts, self.sheet.lets)
        scope.update(self._absent)
        for name in self._used_attributes:
            scope[name] = attributes[name]
        scope["node"] = _node_info(self.op, self.opset if self.is_opset_known else UNKNOWN, outputs)
        return scope

    def _bind(
        self,
        inputs: Sequence[Value | None],
        values: Mapping[str, FormulaValue],
        outputs: int | Unknown,
        facts: Facts,
        warnings: list[Diagnostic],
        names: Sequence[str],
        given: list[GivenTensor],
    ) -> Scope:
        """Adds the node's tensors to `given`."""
        scope, slots = self._scope(values, outputs, facts), self.signature.inputs
        places = self._input_places(len(inputs), scope)
        used = places[-1].stop if places else 0
        if used < len(inputs) and any(inputs[used:]):
            cause = f"the node has {len(inputs)} inputs, and those after the first {used} are ignored"
            warnings.append(a_warning("extra-input", cause, inputs=len(inputs), described=used))
        names = names or [""] * len(inputs)
        groups = [(slot, _tensors(slot, at, inputs, names)) for slot, at in zip(slots, places)]
        for port in self.sheet.inputs[len(slots) :]:
            slot = Slot(port, optional=True, variadic=False)
            if (value := values.get(port.name)) is not None:
                groups.append((slot, [GivenTensor(slot, _from_attribute(port, value))]))
        for slot, tensors in groups:
            given += tensors
            if slot.variadic:
                scope[slot.port.name] = [tensor.value for tensor in tensors]
            elif tensors:
                scope[slot.port.name] = _as_formula_value(slot, tensors[0].value, scope)
            else:
                scope[slot.port.name] = None
        if groups or self.sheet.bound:
            Binder(self.sheet, scope).bind([(slot, tensors) for slot, tensors in groups if tensors or slot.variadic])
        if self._has_counted_inputs:
            for slot, tensors in groups:
                counts.check_count(slot, len(tensors), scope)
        return scope

    def _outputs(
        self, scope: Scope, wanted: Sequence[object], places: Sequence[range], warnings: list[Diagnostic]
    ) -> list[Value]:
        values: list[Value] = [NOTHING_KNOWN] * len(wanted)
        for slot, at in zip(self.signature.outputs, places):
            builder = OutputBuilder(slot, scope, warnings)
            if slot.variadic:
                counts.check_count(slot, len(at), scope)
            for place in _each_place(builder, at, wanted):
                values[place] = builder.typed()
        described = places[-1].stop if places else 0
        if described < len(wanted) and any(wanted[described:]):
            cause = f"the node has {len(wanted)} outputs, and the sheet describes {described}"
            warnings.append(a_warning("extra-output", cause, outputs=len(wanted), described=described))
        return values


def _has_elements(value: Value | None) -> bool:
    return value is None or (isinstance(value, Tensor) and bool(value.value or value.ramp))


def _may_have_elements(value: Value) -> bool:
    return not isinstance(value, Tensor) or bool(value.ramp or tracked_size(value.dtype, value.shape))


def _tensors(slot: Slot, places: range, inputs: Sequence[Value | None], names: Sequence[str]) -> list[GivenTensor]:
    """What a node has for one input of the sheet. In a list, nothing is known of a tensor with an empty name."""
    tensors = []
    if not slot.variadic:
        if places and (value := inputs[places.start]):
            tensors.append(GivenTensor(slot, value, names[places.start]))
    elif not slot.port.count or any(inputs[at] for at in places):
        tensors = [GivenTensor(slot, inputs[at] or NOTHING_KNOWN, names[at], at - places.start) for at in places]
    if not tensors and not slot.optional:
        name = slot.port.outside
        raise fault("missing-input", f"input `{name}` is required, and is absent", slot.port.place, input=name)
    return tensors


def _as_formula_value(slot: Slot, value: Value, scope: Scope) -> FormulaValue:
    """What the name of an input that is no list stands for."""
    if not slot.port.scalar or not isinstance(value, Tensor):
        return value
    scope.scalar_inputs[slot.port.name] = value
    if value.value:
        return value.value[0]
    return UNKNOWN


def _from_attribute(port: Port, value: FormulaValue) -> Tensor:
    """In older opsets, some inputs were attributes."""
    elements = tuple(value) if isinstance(value, list) else (value,)
    dtype = "int64"
    if any(isinstance(element, np.floating) for element in elements):
        dtype = "float32"
    if isinstance(value, list) or tensor_forms(port.pattern)[0].items:
        return Tensor(dtype, (len(elements),), elements)
    return Tensor(dtype, (), elements)


def _each_place(builder: OutputBuilder, places: range, wanted: Sequence[object]) -> Iterable[int]:
    """Of the tensors to compute for one output of the sheet."""
    if builder.slot.variadic:
        return _each_of_list(builder, places)
    if places and wanted[places.start]:
        return places
    return ()


def _each_of_list(builder: OutputBuilder, places: range) -> Iterator[int]:
    """Sets the names that are each tensor's own."""
    scope, port = builder.scope, builder.slot.port
    if builder.slot.optional and not places:
        return
    lists = {name: _one_for_each(name, scope[name], len(places), port) for name in port.variadic or ()}
    for index, place in enumerate(places):
        scope.own = {name: items[index] for name, items in lists.items()}
        yield place
    scope.own = {}


def _one_for_each(name: str, items: FormulaValue, count: int, port: Port) -> list[FormulaValue]:
    if items is UNKNOWN:
        return [UNKNOWN] * count
    if not isinstance(items, list) or len(items) != count:
        cause = f"`{name}` is {show(items)}, and must have an item for each of the {count} tensors of `{port.outside}`"
        raise fault("shape-mismatch", cause, port.place, output=port.outside, count=count)
    return items


def _check(condition: Condition, scope: Scope, warnings: list[Diagnostic]) -> None:
    check = condition.check
    if condition.warns:
        if scope.perhaps(check.holds) is False:
            warnings.append(a_warning("sheet-warning", explain(condition, scope), check.place, condition=check.text))
    elif not scope.require(check.holds(scope)):
        raise fault("unmet-condition", explain(condition, scope), check.place, condition=check.text)


def _naming_tensors(item: Diagnostic, given: Sequence[GivenTensor]) -> Diagnostic:
    """A fault in the sheet's words is led by the model's tensors, which are what its reader knows."""
    tensors = [tensor for tensor in given if tensor.model_name][:_MOST_NAMED]
    if item.code not in RUN_TIME_CODES or "tensors" in item.values or not (help := sheet_names(tensors)):
        return item
    names, types = tuple(each.name for each in tensors), tuple(show(each.value) for each in tensors)
    lead = ", ".join(f"`{name}` is {shown}" for name, shown in dict.fromkeys(zip(names, types)))
    named = replace(item, values={**item.values, "tensors": names, "types": types})
    return named.with_cause(f"{lead}: {item.cause}").with_help(help)


def explain(condition: Condition, scope: Scope) -> str:
    """What to say of a condition that is false."""
    if condition.message:
        return condition.message(scope)
    names = (name for name in condition.check.names if name != "node" and not _is_constant(name, scope))
    shown = (scope.perhaps(partial(_name_and_value, name)) for name in names)
    if values := ", ".join(text for text in shown if isinstance(text, str)):
        return f"`{condition.check}` does not hold: {values}"
    return f"`{condition.check}` does not hold"


def _is_constant(name: str, scope: Scope) -> bool:
    """Such as `int8`, which in a core table stays a name until a node's scope is known."""
    return name in CONSTANTS and name not in scope and name not in scope.lets


def values_of(names: Iterable[str], scope: Scope) -> str:
    """Such as `r = 9, q = 2`. A `let` that was never needed is left out."""
    return ", ".join(_name_and_value(name, scope) for name in names if name in scope and name != "node")


def _name_and_value(name: str, scope: Scope) -> str:
    return f"{name} = {with_elements(scope[name])}"


def with_elements(value: FormulaValue) -> str:
    if isinstance(value, Tensor) and value.value:
        return f"{show(value)} {show(value.value)}"
    return show(value)
