"""What one model asks of a registered op, and the answers that ONNX Runtime gets for it.

ONNX Runtime tells a custom op little: not the model's version, not the values of constants, not how many outputs a node
has, and not every type of attribute. So the model is read first. A callback then only has to find which of the model's
nodes it is called for, by the attributes that it can read.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from onnx import NodeProto, helper

from ....registry import dtypes
from ....registry.diagnostics import OpsheetError, fault
from ....registry.language import operators
from ....registry.language.values import NOTHING_KNOWN, Tensor, Value
from ....registry.onnx_defs import LATEST, domain_name
from ....registry.symbolic import dims
from ....registry.symbolic.dims import Dim
from ....registry.symbolic.facts import Facts
from ...inference.frame import Frame
from ...inference.result import Inference
from ...lowering import nodes
from ...model import protos
from ...model.file import Model
from ..common import Op, OpVersion, outputs_of
from .c_api import READABLE_TYPES, OrtType, ReadAttribute

AttributeReader: TypeAlias = Callable[[str, int], ReadAttribute]  # by name and by onnx's type
_ANY_DTYPE = 0
_UNKNOWN_NAMES = (f"opsheet_size_{number}" for number in itertools.count())


@dataclass(frozen=True, slots=True)
class ModelNode:
    """A node of the model, with what inference knows of its tensors. None stands for an absent one."""

    version: OpVersion
    node: NodeProto
    inputs: Sequence[Value | None]
    outputs: Sequence[Value | None]

    @property
    def settings(self) -> tuple[object, ...]:
        """Equal for nodes that a kernel runs alike."""
        return self.version.rules[0].opset, *sorted(each.SerializeToString() for each in self.node.attribute)


class DtypeSignature(NamedTuple):
    """The ONNX code of each input and output. ONNX Runtime wants a custom op for each signature."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


class SizeNames:
    """ONNX Runtime takes dims of one name to be equal, and lets their tensors share memory."""

    def __init__(self) -> None:
        self._sizes: dict[str, Dim] = {}

    def size(self, name: int | str) -> Dim:
        if isinstance(name, int):
            return name
        name = name or next(_UNKNOWN_NAMES)
        return self._sizes.setdefault(name, dims.symbol(name))

    def name(self, size: Dim | None) -> int | str:
        if isinstance(size, int):
            return size
        if size is None:
            return next(_UNKNOWN_NAMES)
        text = dims.text(size)
        while self._sizes.setdefault(text, size) != size:  # An input's dim may be named like a sum.
            text = f"({text})"
        return text


@dataclass(frozen=True, slots=True)
class ModelOp:
    op: Op
    nodes: Sequence[ModelNode]
    model: Model
    names: SizeNames  # shared by all ops of the model

    def signatures(self) -> list[DtypeSignature]:
        """They must be of one length, and no node may fit two."""
        inputs = _codes([node.inputs for node in self.nodes])
        outputs = _codes([node.outputs for node in self.nodes])
        return list(dict.fromkeys(map(DtypeSignature, inputs, outputs)))

    def node_for_kernel(self, read: AttributeReader, name: str, inputs: list[str], outputs: list[str]) -> ModelNode:
        """The node that a kernel is being made for, with the tensors that it has after ONNX Runtime's rewrites."""
        found = self._with_attributes(read)
        if len({each.settings for each in found}) > 1:
            found = [each for each in found if each.node.output[:] == outputs or (name and each.node.name == name)]
        if len({each.settings for each in found}) != 1:
            cause = "it can't be told from another node, which differs only in a tensor or in a list of strings"
            raise fault("ambiguous-node", cause, help="Give each of these nodes a name of its own.")
        original = found[0].node
        node = helper.make_node(original.op_type, nodes.numbered("input", inputs), nodes.numbered("output", outputs))
        node.attribute.extend(original.attribute)
        for attribute in node.attribute:
            if attribute.type == attribute.TENSOR and (array := self.model.array(attribute.t)) is not None:
                attribute.CopyFrom(nodes.make_attribute(attribute.name, array, "tensor"))  # It may lie in a file.
        return replace(found[0], node=node)

    def _with_attributes(self, read: AttributeReader) -> list[ModelNode]:
        found = list(self.nodes)
        if len({each.settings for each in found}) == 1:
            return found
        for name, kind in {(a.name, a.type) for each in found for a in each.node.attribute if a.type in READABLE_TYPES}:
            actual = repr(read(name, kind))  # as text, so that a NaN is itself, and -0.0 is not 0.0
            found = [each for each in found if repr(_attribute(each.node, name, kind)) == actual]
        return found

    def output_types(self, read: AttributeReader, given: Sequence[OrtType]) -> Iterator[tuple[int, OrtType]]:
        """For a shape callback: each output whose rank is known, by its index. All nodes that it may be for agree."""
        present = _trimmed([bool(each.code) for each in given])
        found = [each for each in self._with_attributes(read) if _trimmed(list(map(bool, each.inputs))) == present]
        types = [self._input(each) for each in given]
        cases: dict[object, tuple[ModelNode, list[Value | None]]] = {}
        for each in found:
            inputs = list(map(_with_what_is_known, types, itertools.chain(each.inputs, itertools.repeat(None))))
            cases.setdefault((each.settings, tuple(map(bool, each.node.output)), *inputs), (each, inputs))
        facts = Facts(taken={dims.text(size) for value in types if value for size in value.shape or ()})
        answers = [_outputs(each, inputs, facts) for each, inputs in cases.values()]
        fresh = {name: self.names.size("") for name in facts.fresh_names}
        for index, values in enumerate(itertools.zip_longest(*answers)):
            wanted = [value for value in values if value is not None]
            value = reduce(lambda a, b: operators.join(a, b, facts), wanted or [NOTHING_KNOWN])
            if value.dtype and value.shape is not None:
                sizes = [self.names.name(_stated(size, fresh, facts)) for size in value.shape]
                yield index, OrtType(dtypes.CODES[value.dtype], sizes)

    def _input(self, given: OrtType) -> Tensor | None:
        if not given.code:
            return None
        if not given.sizes:  # A scalar and a tensor of unknown rank look alike.
            return Tensor(dtypes.NAMES.get(given.code))
        return Tensor(dtypes.NAMES.get(given.code), tuple(map(self.names.size, given.sizes)))


def model_ops(result: Inference, find: Callable[[str, str], Op | None]) -> list[ModelOp]:
    """The ops that `find` gives for the model's nodes, by domain and name."""
    found: dict[Op, list[ModelNode]] = {}
    has_constants = not result.sizes.defaulted  # A run may replace an input's initializer.

    def known(frame: Frame, name: str) -> Value | None:
        if not name:
            return None
        value = frame.values[name] if frame.values.sees(name) else NOTHING_KNOWN
        if result.walker.is_doubted(value):
            return Tensor(value.dtype)
        if isinstance(value, Tensor) and not has_constants:
            return replace(value, value=None)
        return value

    for frame, node, is_walked in _nodes(result.frame):
        op = find(node.domain, node.op_type)
        if op and (domain_name(node.domain), node.op_type, node.overload) not in result.walker.functions:
            version = op.at(frame.opsets.get(op.domain, LATEST))
            tensors = [
                [known(frame, name) if is_walked or not name else NOTHING_KNOWN for name in names]
                for names in (node.input, node.output)
            ]
            found.setdefault(op, []).append(ModelNode(version, node, *tensors))
    names = SizeNames()
    for name in result.sizes.names:
        names.size(name)
    return [ModelOp(op, each, result.walker.model, names) for op, each in found.items()]


def _nodes(frame: Frame) -> Iterator[tuple[Frame, NodeProto, bool]]:
    """Every node, with whether inference has walked it. ONNX Runtime also loads a branch that is never taken."""
    for index, node in enumerate(frame.nodes):
        yield frame, node, True
        for name, graph in protos.subgraphs(node):
            if (index, name) not in frame.children:
                yield from ((frame, inner, False) for inner in protos.all_nodes(graph.node))
    for child in frame.children.values():
        yield from _nodes(child)


def _codes(rows: Sequence[Sequence[Value | None]]) -> list[tuple[int, ...]]:
    """For each node, the dtype at each position. Where one node's is not known, all allow any dtype."""
    columns = []
    for column in itertools.zip_longest(*rows):
        names = [value.dtype for value in column if value is not None]
        if not names or None in names:
            columns.append([_ANY_DTYPE] * len(rows))
        else:  # An absent tensor fits any dtype, so it takes one that another node has.
            columns.append([dtypes.CODES[(value and value.dtype) or names[0] or ""] for value in column])
    return list(zip(*columns)) or [()] * len(rows)


def _attribute(node: NodeProto, name: str, kind: int) -> object:
    for each in node.attribute:
        if (each.name, each.type) == (name, kind):
            return helper.get_attribute_value(each)
    return None


def _trimmed(present: list[bool]) -> list[bool]:
    while present and not present[-1]:
        present.pop()
    return present


def _with_what_is_known(given: Tensor | None, inferred: Value | None) -> Value | None:
    """Adds what ONNX Runtime does not tell: that a tensor is a scalar, and the elements of a constant."""
    if given is None or not isinstance(inferred, Tensor) or given.dtype != inferred.dtype:
        return given
    if given.shape is None and inferred.shape == ():
        given = replace(given, shape=())
    is_constant = inferred.value and all(isinstance(item, int | np.floating) for item in inferred.value)
    if is_constant and given.shape == inferred.shape:
        return inferred
    return given


def _outputs(each: ModelNode, inputs: Sequence[Value | None], facts: Facts) -> list[Value | None]:
    """A fault is raised when the node runs. ONNX Runtime would ignore it here."""
    try:
        values = outputs_of(each.version.rule_for(each.node), each.node, inputs, facts.branch())
    except OpsheetError:
        values = [NOTHING_KNOWN] * len(each.node.output)
    return [value if name else None for name, value in zip(each.node.output, values)]


def _stated(size: Dim | None, fresh: dict[Dim, Dim], facts: Facts) -> Dim | None:
    """ONNX Runtime plans its memory by what it is told, so a formula that rests on an assumption is left out."""
    if size is None or facts.assumptions:
        return None
    if size in fresh:
        return fresh[size]
    if not dims.symbols(size).isdisjoint(fresh):
        return None
    return size
