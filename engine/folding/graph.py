"""One graph, subgraph or function body, as folding reads it: its nodes in order, and what is known of each tensor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from onnx import FunctionProto, GraphProto, NodeProto, TensorProto

from ...registry.language.values import NOTHING_KNOWN, Element, Tensor, tracked_size
from ...registry.onnx_defs import DEFAULT_DOMAIN
from ...registry.symbolic.conditions import Open
from ...registry.symbolic.dims import Expr
from ...registry.symbolic.unknown import UNKNOWN
from ..inference.frame import Frame
from ..model import protos
from . import constants, ops
from .constants import Calculator, Fixed
from .recipes import Sizes


@dataclass(slots=True, eq=False)
class Step:
    node: NodeProto  # as it is to be written
    seen: NodeProto  # as inference saw it: with the attributes of a function's caller filled in
    index: int  # in the frame
    inputs: list[str]
    outputs: list[str]
    captured: Sequence[str] = ()  # what its subgraphs read from outside
    may_fail: bool = False  # A subgraph has a node that fails if it runs. With constants, it would fail on loading.

    def reads(self) -> list[str]:
        return [*filter(None, self.inputs), *self.captured]


def step_of(node: NodeProto, seen: NodeProto, index: int = -1) -> Step:
    step = Step(node, seen, index, node.input[:], node.output[:])
    if any(protos.subgraphs(seen)):
        step.captured = sorted(protos.outer_names(node) | protos.outer_names(seen))
    return step


class Graph:
    def __init__(
        self, owner: GraphProto | FunctionProto, frame: Frame, calculator: Calculator, outer: Graph | None = None
    ) -> None:
        self.frame, self.facts, self.calculator, self.outer = frame, frame.facts, calculator, outer
        self.opset = frame.opsets.get(DEFAULT_DOMAIN, ops.USUAL_OPSET)
        nodes, seen = list(owner.node), list(frame.nodes)
        self.steps = [step_of(nodes[index], seen[index], index) for index in frame.order or range(len(nodes))]
        self.makers = {name: step for step in self.steps for name in step.outputs if name}
        self.stored: dict[str, TensorProto] = {}  # the initializers, and what each `Constant` holds
        if isinstance(owner, GraphProto):
            self.inputs = [info.name for info in owner.input if not info.type.HasField("sparse_tensor_type")]
            self.outputs = [info.name for info in owner.output]
            self.outputs += [
                e.value for note in owner.quantization_annotation for e in note.quant_parameter_tensor_names
            ]
            self.stored = {tensor.name: tensor for tensor in owner.initializer}
        else:
            self.inputs, self.outputs = owner.input[:], owner.output[:]
        self._types: dict[int, Tensor] = {}  # by the id of inference's value
        self._fixed: dict[str, Fixed | None] = {}
        self.computed: dict[str, Fixed] = {}  # the constants that a node other than `Constant` makes

    def tensor(self, name: str) -> Tensor:
        """What inference knows of it, in the light of all that was learnt in this graph."""
        values = self.frame.values
        value = values[name] if values.sees(name) else None  # A branch that never runs may read what is not there.
        if not isinstance(value, Tensor):
            return NOTHING_KNOWN
        if id(value) not in self._types:
            shape = value.shape and tuple(map(self._plainest, value.shape))
            self._types[id(value)] = replace(
                value, shape=shape, value=value.value and tuple(map(self._plainest, value.value))
            )
        return self._types[id(value)]

    def _plainest(self, element: Element) -> Element:
        if isinstance(element, Open) and isinstance(answer := self.facts.restate(element), bool):
            return answer
        if not isinstance(element, Expr):
            return element
        size = self.facts.simplify(element)
        low, high = self.facts.bounds.range(size)
        if low == high:
            return low
        return size

    def shape(self, name: str) -> Sizes | None:
        shape = self.tensor(name).shape
        if shape is None or None in shape:
            return None
        return shape

    def is_known(self, name: str) -> bool:
        """Whether inference has each of its elements, as a number or in terms of sizes."""
        elements = self.tensor(name).value
        return bool(elements) and UNKNOWN not in (elements or ())

    def fixed(self, name: str) -> Fixed | None:
        """Its elements, if they are the same in every run and it is no weight."""
        if name not in self._fixed:
            if name in self.stored:
                self._fixed[name] = self.calculator.of_stored(name, self.stored[name])
            elif self.outer and name not in self.frame.values:
                self._fixed[name] = self.outer.fixed(name) or self.calculator.of_value(self.tensor(name))
            else:
                self._fixed[name] = self.calculator.of_value(self.tensor(name))
        return self._fixed[name]

    def find_constants(self, replaceable: Sequence[str]) -> None:
        """Fills `computed`. The `replaceable` inputs have an initializer, which is only their default."""
        for name in replaceable:
            self.stored.pop(name, None)
        for step in self.steps:
            if ops.is_constant(step.seen):
                if (tensor := ops.stored_tensor(step.seen)) is not None:
                    self.stored[step.outputs[0]] = tensor
                continue
            results = [self.fixed(name) if name else None for name in step.outputs]
            if not all(results):
                results = [*(self._run(step) or results)]
            for name, result in zip(step.outputs, results):
                if result:
                    self._fixed[name] = result
                    if not constants.must_stay(step.seen):
                        self.computed[name] = result

    def _is_new_to_inference(self, name: str) -> bool:
        value = self.tensor(name)
        return bool(tracked_size(value.dtype, value.shape)) and not self.is_known(name)

    def _run(self, step: Step) -> list[Fixed] | None:
        if not constants.is_pure(step.seen) or not all(step.outputs):
            return None
        given = step.reads()
        # A stored tensor is read only once the other inputs have turned out to be constant.
        if not all(map(self.fixed, sorted(given, key=self.stored.__contains__))):
            return None
        # Inference checks the evaluator's shapes. Where it has yet to see a small input, the next pass can do that.
        is_unchecked = any(isinstance(size, Expr) for name in step.outputs for size in self.shape(name) or ())
        if is_unchecked and any(self._is_new_to_inference(name) for name in given):
            return None
        inputs = [self.fixed(name) if name else None for name in step.inputs]
        return self.calculator.run(step.seen, inputs, list(map(self.tensor, step.outputs)), self.facts, self.opset)
