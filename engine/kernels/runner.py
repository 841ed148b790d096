"""Runs one node on arrays. The sheet's rule is applied once for each set of input types, and then remembered."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from onnx import AttributeProto, ModelProto, NodeProto

from ...registry.diagnostics import fault
from ...registry.language.values import Tensor, Value
from ...registry.rules.applied import Applied
from ...registry.rules.rule import Rule
from ...registry.sheets.attributes import read_attributes
from ...registry.sheets.elements_read import inputs_whose_elements_are_read
from ...registry.sheets.signature import Slot
from ...registry.symbolic.facts import Facts
from ..lowering import nodes, run_body
from ..lowering.nodes import Data
from ..model import protos
from ..model.arrays import dtype_of, numpy_dtype, to_array
from ..model.file import NO_MODEL
from .kernel import Kernel, KernelCall, KernelInput, title
from .results import ResultCheck

Arrays: TypeAlias = Sequence[Data | None]  # by the node's positions; None for one that is absent
# From the model of a body to a function that gives its outputs for its inputs by name.
BodyLoader: TypeAlias = Callable[[Rule, ModelProto], Callable[[dict[str, Data]], Sequence[Data]]]

_MOST_PLANS = 1024  # for one node
_MOST_BODIES = 32  # which cost far more memory


@dataclass(frozen=True, slots=True)
class _KernelPlan:
    """What the sheet says of a node with these input types."""

    outputs: Sequence[Sequence[Value | None]]  # as `KernelCall.expected`
    computed: Sequence[Sequence[Value | None]]  # as `KernelCall.computed`
    output_places: Sequence[range]
    facts: Facts


class NodeRunner:
    """Threads may share one. `node` gives the attributes, and which outputs are wanted."""

    def __init__(
        self, rule: Rule, node: NodeProto, kernel: Kernel | None, load_body: BodyLoader = run_body.in_evaluator
    ) -> None:
        if kernel is None and not rule.sheet.body:
            raise run_body.no_body(rule)
        if kernel and (misfit := kernel.misfit(rule)):
            cause = f"the kernel of {title(rule)} has the wrong arguments for this node's sheet: {misfit}"
            raise fault("bad-kernel", cause, rule.sheet.place, qualified_op=title(rule))
        self.rule, self.node, self._kernel, self._load_body = rule, node, kernel, load_body
        self._attributes = protos.attributes(node, NO_MODEL)
        self._keywords = _keywords(rule, node)
        self._input_places = rule.input_places(len(node.input), self._attributes)
        read = inputs_whose_elements_are_read(rule.sheet, with_body=kernel is None)
        self._with_elements = {
            place
            for slot, places in zip(rule.signature.inputs, self._input_places)
            for place in places
            if slot.port.name in read
        }
        self._plans: dict[Hashable, _KernelPlan] = {}
        self._bodies: dict[Hashable, Callable[[dict[str, Data]], Sequence[Data]]] = {}
        self._lock = threading.Lock()

    def __call__(self, arrays: Arrays, are_copies: bool = False, may_omit: bool = False) -> list[Data | None]:
        """An array for each output of the node, and None for one that it leaves out. Raises OpsheetError.

        The kernel gets copies, unless the arrays are that already: it may keep or change them, and the host's own
        memory may be gone after the call. `may_omit` is for a host that does not say which outputs are wanted: the
        kernel may then leave out any optional one.
        """
        key = tuple([self._key(place, array) for place, array in enumerate(arrays)])
        if self._kernel is None:
            return self._run_body(arrays, key)
        plan = self._plans.get(key) or self._plan(self._kernel, arrays, key)
        if not are_copies:
            arrays = [_copied(array) for array in arrays]
        slots = self.rule.signature.inputs
        inputs = [_argument(slot, arrays[at.start : at.stop]) for slot, at in zip(slots, self._input_places)]
        call = KernelCall(
            self.rule, inputs, self._keywords(), plan.outputs, plan.computed, plan.facts, arrays, self._input_places
        )
        return self._checked(self._kernel.run(call), call, plan, may_omit)

    def _key(self, place: int, array: Data | None) -> Hashable:
        if isinstance(array, np.ndarray) and place not in self._with_elements:
            return array.dtype, array.shape
        return self._type(place, array)

    def _type(self, place: int, array: Data | None) -> Value | None:
        if isinstance(array, np.ndarray) and place not in self._with_elements:
            return Tensor(dtype_of(array), array.shape)
        return nodes.type_of(array)

    def _plan(self, kernel: Kernel, arrays: Arrays, key: Hashable) -> _KernelPlan:
        facts, wanted = Facts(), [bool(name) for name in self.node.output]
        needed = kernel.computed_outputs(self.rule, wanted)
        wanted += [False] * (len(needed) - len(wanted))
        types = [self._type(place, array) for place, array in enumerate(arrays)]
        applied = self.rule.apply(types, self._attributes, needed, facts)
        plan = _KernelPlan(_by_output(applied, wanted), _by_output(applied, needed), applied.output_places, facts)
        with self._lock:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            self._plans[key] = plan
        return plan

    def _checked(
        self, results: Sequence[object], call: KernelCall, plan: _KernelPlan, may_omit: bool
    ) -> list[Data | None]:
        check, signature = ResultCheck(self.rule, plan.facts), self.rule.signature
        outputs: list[Data | None] = [None] * len(self.node.output)
        for slot, result, expected, places in zip(signature.outputs, results, plan.outputs, plan.output_places):
            if not any(expected):
                continue
            if result is None and slot.port.updates:  # The kernel has changed its argument, and need not return it.
                result = next(x for s, x in zip(signature.inputs, call.inputs) if s.port.name == slot.port.updates)
            if result is None and slot.optional and may_omit:
                continue
            tensors = [result]
            if slot.variadic:
                tensors = _list_result(self.rule, slot, result, len(places))
            for place, value, tensor in zip(places, expected, tensors):
                if value:
                    outputs[place] = check.data(slot.port, value, tensor)
        check.finish()
        return outputs

    def _run_body(self, arrays: Arrays, key: Hashable) -> list[Data | None]:
        node = self.node
        run = self._bodies.get(key)
        if run is None:
            types = [self._type(place, array) for place, array in enumerate(arrays)]
            run = self._load_body(self.rule, run_body.body_model(self.rule, node, types))
            with self._lock:
                if len(self._bodies) >= _MOST_BODIES:
                    self._bodies.clear()
                self._bodies[key] = run
        results = run({name: array for name, array in zip(node.input, arrays) if array is not None})
        return nodes.with_gaps(node.output, results)


def runner_for(rule: Rule, node: NodeProto, kernel: Kernel | None) -> NodeRunner:
    """For a host that makes the node anew for each call. Equal nodes get one runner, and so share what it remembers."""
    return _runner(_RuleKey(rule), node.SerializeToString(), kernel)


class _RuleKey:
    """Equal for two rules that say the same."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self._key = rule, (rule.sheet, rule.op, rule.opset, rule.is_opset_known)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _RuleKey) and self._key == other._key


@lru_cache(maxsize=512)
def _runner(key: _RuleKey, node: bytes, kernel: Kernel | None) -> NodeRunner:
    return NodeRunner(key.rule, NodeProto.FromString(node), kernel)


def _by_output(applied: Applied, is_there: Sequence[bool]) -> list[list[Value | None]]:
    return [[applied.outputs[at] if is_there[at] else None for at in places] for places in applied.output_places]


def _copied(data: Data | None) -> Data | None:
    if data is None:
        return None
    if isinstance(data, list):
        return [np.array(each, order="C") for each in data]
    return np.array(data, order="C")


def _argument(slot: Slot, arrays: Arrays) -> KernelInput:
    if slot.variadic:
        if slot.optional and all(array is None for array in arrays):
            return None
        return list(arrays)  # type: ignore[arg-type]
    if not arrays:
        return None
    if slot.port.scalar and isinstance(arrays[0], np.ndarray):
        return arrays[0].item()
    return arrays[0]


def _list_result(rule: Rule, slot: Slot, result: object, count: int) -> list[object]:
    if isinstance(result, list | tuple) and len(result) == count:
        return list(result)
    op, name, found = title(rule), slot.port.outside, "no list"
    if isinstance(result, list | tuple):
        found = f"a list of {len(result)}"
    cause = f"the kernel of {op} gives {found} for `{name}`, and the node has {count} tensors there"
    raise fault("bad-result", cause, slot.port.place, qualified_op=op, output=name)


def _keywords(rule: Rule, node: NodeProto) -> Callable[[], dict[str, object]]:
    """Gives the attributes as a kernel takes them. Each call gets lists of its own."""
    declared = rule.signature.attributes
    given = protos.attributes(node, NO_MODEL)
    values: dict[str, object] = dict(read_attributes(declared, given, []))
    tensors = {each.name: each.t for each in node.attribute if each.type == AttributeProto.TENSOR}
    for attribute in declared.values():
        value = values[attribute.name]
        if attribute.outside in tensors:
            values[attribute.name] = to_array(tensors[attribute.outside])
        elif attribute.type == "tensor" and attribute.outside in given:  # as a list of floats
            values[attribute.name] = np.asarray(given[attribute.outside], np.float32)
        elif attribute.type == "dtype" and isinstance(value, str):
            values[attribute.name] = numpy_dtype(value)
        elif attribute.type in ("float", "floats") and value is not None:
            values[attribute.name] = np.asarray(value, np.float32).tolist()
    return lambda: {
        name: value.copy() if isinstance(value, list | np.ndarray) else value for name, value in values.items()
    }
