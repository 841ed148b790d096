"""Which fresh names stand for a size that data decides.

Not all do: a size also gets one where its formula is too long, or where float arithmetic has none. Data decides a size
if the node that brings it in reads elements that come from the model's inputs, and not from their shapes alone.
"""

from __future__ import annotations

from collections.abc import Iterator

from onnx import NodeProto

from ...registry.language.values import Container, Tensor, Value
from ...registry.onnx_defs import domain_name
from ...registry.sheets.elements_read import has_free_size, inputs_whose_elements_are_read
from ...registry.symbolic.dims import Expr
from ...registry.symbolic.unknown import UNKNOWN
from ..model import protos
from .frame import Frame
from .result import Inference, names_in


def sizes_that_data_decides(result: Inference) -> set[Expr]:
    flow = _Flow(result)
    if result.frame.facts.fresh_names:
        flow.follow(result.frame, set(result.sizes.values))
    return flow.by_data - result.frame.facts.lost_names


class _Flow:
    def __init__(self, result: Inference) -> None:
        self.walker, self.fresh_names = result.walker, result.frame.facts.fresh_names
        self.by_data: set[Expr] = set()
        self._seen: set[Expr] = set()

    def follow(self, frame: Frame, data: set[str]) -> None:
        """`data` holds the tensors whose elements depend on those of the inputs. The frame's own are added."""
        inner: dict[int, list[Frame]] = {}
        for (index, _), child in frame.children.items():
            inner.setdefault(index, []).append(child)
        for index in frame.order or range(len(frame.nodes)):
            node = frame.nodes[index]
            outputs = {name: frame.values[name] for name in node.output if name and name in frame.values}
            reads_data = _reads_data(node, data)
            new = self._new_names(*outputs.values())
            known_before = len(self.by_data)
            for child in inner.get(index, ()):
                self._follow_inner(child, node, data)
            new -= self._seen
            self._seen |= new
            if new and (len(self.by_data) > known_before or self._decides(frame, node, inner.get(index, []), data)):
                self.by_data |= new
            for name, value in outputs.items():
                if self._holds_data_size(value) or (reads_data and not _is_known(value)):
                    data.add(name)

    def _follow_inner(self, child: Frame, node: NodeProto, data: set[str]) -> None:
        if child.graph is not None:
            inputs = [info.name for info in child.graph.input]
            if _reads_data(node, data):
                data.update(name for name in inputs if not _is_known(child.values[name]))
            self.follow(child, data)
        elif function := self.walker.functions.get((domain_name(node.domain), node.op_type, node.overload)):
            self.follow(child, {inner for inner, outer in zip(function.input, node.input) if outer in data})

    def _new_names(self, *values: Value) -> set[Expr]:
        return {name for value in values for name in names_in(value) if name in self.fresh_names} - self._seen

    def _holds_data_size(self, value: Value) -> bool:
        """Among its elements."""
        return isinstance(value, Tensor) and not self.by_data.isdisjoint(names_in(Tensor(value=value.value)))

    def _decides(self, frame: Frame, node: NodeProto, inner: list[Frame], data: set[str]) -> bool:
        if any(not self.by_data.isdisjoint(names_in(frame.values[name])) for name in node.input):
            return True
        if not inner:
            return not data.isdisjoint(self._read(frame, node))
        # What steers control flow is one number or truth, among the node's inputs or a body's outputs.
        steering = [(frame, name) for name in node.input]
        steering += [(child, info.name) for child in inner if child.graph for info in child.graph.output]
        return any(name in data and _may_steer(each.values[name]) for each, name in steering)

    def _read(self, frame: Frame, node: NodeProto) -> Iterator[str]:
        """The inputs whose elements may bear on a shape."""
        rule = self.walker.rule(frame, node)
        if rule is None or has_free_size(rule.sheet):
            yield from node.input
            return
        read = inputs_whose_elements_are_read(rule.sheet, with_body=True)
        places = rule.input_places(len(node.input), protos.attributes(node, self.walker.model))
        for slot, at in zip(rule.signature.inputs, places):
            if slot.port.name in read:
                yield from node.input[at.start : at.stop]


def _reads_data(node: NodeProto, data: set[str]) -> bool:
    return not data.isdisjoint(node.input) or not data.isdisjoint(protos.outer_names(node))


def _is_known(value: Value | None) -> bool:
    return isinstance(value, Tensor) and value.value is not None and UNKNOWN not in value.value


def _may_steer(value: Value | None) -> bool:
    if value is None or isinstance(value, Container):
        return False
    return value.dtype in ("bool", "int64") and value.shape in ((), (1,))
