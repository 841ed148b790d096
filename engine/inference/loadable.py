"""An annotated model that loads wherever the original did.

Runtimes and the checker run onnx's own inference when they load a model, and it starts from the types that we wrote.
True types can make it fail: it is wrong about some empty tensors and a few ops, it infers branches that never run, and
before opset 11 it asks that both branches of an `If` have one shape. So we try it first. Where it objects, it is told
less, step by step, until it does not.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

import onnx
from onnx import GraphProto, ModelProto, NodeProto

from ...registry.diagnostics import Diagnostic, a_warning
from ...registry.language.values import MAX_ELEMENTS, Value
from ...registry.symbolic.dims import Dim
from ..model import external_data, protos
from ..model.file import Model
from .annotate import Annotator, entry
from .frame import Frame

_FREE_INITIALIZERS = 4  # the IR version from which an initializer need not be an input


class Annotated(NamedTuple):
    model: ModelProto  # without the weights that were skipped
    warnings: list[Diagnostic]


def annotated(model: Model, frame: Frame, final: Callable[[Value], Value], text: Callable[[Dim], str]) -> Annotated:
    annotator, plain = Annotator(final, text), model.copy()
    annotator.graph(plain.graph, frame)
    objection = _objection(_sample(plain, frame, annotator))
    if objection is None:
        return Annotated(plain, [])
    graph = model.proto.graph
    everything = {name for node in protos.all_nodes(graph.node) for name in node.output}
    for bare, loss in (
        (set(), "numbers are written as the names of dims"),
        (_before_subgraphs(graph), "the tensors that lead to its subgraphs are written without shapes"),
        (everything, "only its outputs are written with shapes"),
    ):
        careful = model.copy()
        Annotator(final, text, numbers_as_text=True, bare=bare).graph(careful.graph, frame)
        if _objection(_without_weights(careful)) is None:
            cause = f"with all its shapes, the model might not load in a runtime, so {loss}"
            help = f"onnx's own inference would say: {objection}"
            return Annotated(careful, [a_warning("shapes-withheld", cause, help=help)])
    return Annotated(plain, [])  # It objects to the model itself.


def _objection(model: ModelProto) -> str | None:
    try:
        onnx.shape_inference.infer_shapes(model, strict_mode=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError, RuntimeError) as error:
        return str(error).strip().partition("\n")[0]
    return None


def _frame_of(model: ModelProto) -> ModelProto:
    """All but its graph."""
    version = max(model.ir_version, _FREE_INITIALIZERS)
    return ModelProto(ir_version=version, opset_import=model.opset_import, functions=model.functions)


def _sample(model: ModelProto, frame: Frame, annotator: Annotator) -> ModelProto:
    """One of each kind of node, with its types. Known elements are constants, as they are once a runtime has folded."""
    places = {index: place for place, index in enumerate(frame.order or ())}
    all_nodes, nodes, read, made = model.graph.node, [], set[str](), []
    for index in frame.distinct:
        node = all_nodes[places.get(index, index)]
        if inputs := node.input[:]:
            nodes.append(node)
            read.update(inputs)
            made += node.output[:]
    for index in {index for index, name in frame.children if name}:
        read.update(protos.outer_names(frame.nodes[index]))
    values, sample = frame.values, _frame_of(model)
    names = read.union(made) & values.keys()
    typed = ((name, annotator.serialised(values[name])) for name in names)
    sample.graph.MergeFromString(b"".join([entry(name, data) for name, data in typed if data]))
    sample.graph.node.extend(nodes)
    constants = [protos.as_constant(values[name], name) for name in read & values.keys()]
    sample.graph.initializer.extend(filter(None, constants))
    return sample


def _without_weights(model: ModelProto) -> ModelProto:
    graph, light = model.graph, _frame_of(model)
    light.graph.CopyFrom(GraphProto(node=graph.node, input=graph.input, output=graph.output))
    light.graph.value_info.extend(graph.value_info)
    light.graph.sparse_initializer.extend(graph.sparse_initializer)
    inputs = {info.name for info in graph.input}
    for tensor in graph.initializer:
        if len(tensor.dims) <= 1 and sum(tensor.dims) <= MAX_ELEMENTS and not external_data.is_external(tensor):
            light.graph.initializer.append(tensor)
        elif tensor.name not in inputs:
            light.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
    return light


def _before_subgraphs(graph: GraphProto) -> Set[str]:
    """The tensors of all subgraphs, and those that these are computed from."""
    nodes = list(protos.all_nodes(graph.node))
    makers: dict[str, list[NodeProto]] = {}
    for node in nodes:
        for name in node.output:
            makers.setdefault(name, []).append(node)
    found: set[str] = set()
    waiting = [name for node in nodes for name in _names_inside(node)]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += [earlier for maker in makers.get(name, ()) for earlier in maker.input]
    return found


def _names_inside(node: NodeProto) -> Iterator[str]:
    for _, graph in protos.subgraphs(node):
        yield from (info.name for info in (*graph.input, *graph.output))
        yield from (name for inner in graph.node for name in (*inner.input, *inner.output))
