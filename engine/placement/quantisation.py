"""Reads QuantizeLinear and DequantizeLinear nodes, which are called converters here."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

import numpy as np
from onnx import GraphProto, TensorProto

from ...registry import dtypes
from ...registry.language.values import FormulaValue, Quantisation, Tensor
from ...registry.symbolic.unknown import UNKNOWN, Unknown
from ..model.file import Model
from .graph import Edge, Site


def dequantiser_of(edge: Edge | None) -> Site | None:
    """The DequantizeLinear that makes the tensor."""
    if edge and (site := edge.maker) and site.op.role == "dequantise" and _is_whole(site):
        return site
    return None


def quantiser_of(edge: Edge | None) -> Site | None:
    """The QuantizeLinear that alone reads the tensor."""
    site = only_reader(edge)
    if site and site.op.role == "quantise" and site.inputs[0] is edge and _is_whole(site):
        return site
    return None


def only_reader(edge: Edge | None) -> Site | None:
    if edge is None or edge.escapes:
        return None
    running = [site for site in edge.readers if not site.is_data]
    if len(running) != 1:
        return None
    return running[0]


def _is_whole(converter: Site) -> bool:
    return len(converter.inputs) > 1 and all(converter.inputs[:2]) and any(converter.outputs[:1])


def stored_edge(converter: Site) -> Edge:
    """The tensor on its quantised side."""
    if converter.op.role == "dequantise":
        edge = converter.inputs[0]
    else:
        edge = converter.outputs[0]
    assert edge is not None
    return edge


def own_stored_edge(site: Site) -> Edge | None:
    """For any node."""
    if site.op.converts and _is_whole(site):
        return stored_edge(site)
    return None


def kinds(converter: Site) -> tuple[str, ...]:
    """The kinds of quantisation that it may be. The shape of the scale tells them apart."""
    if _setting(converter, "block_size", 0):
        return ("per_block",)
    scale = converter.inputs[1]
    if scale is None or scale.value.shape is None or any(type(size) is not int for size in scale.value.shape):
        return ("per_tensor", "per_channel")
    if all(size == 1 for size in scale.value.shape):
        return ("per_tensor",)
    return ("per_channel",)


def converter_key(converter: Site) -> Hashable:
    """Equal for two converters that quantise alike."""
    numbers = [id(edge.value) if edge and _has_elements(edge) else edge for edge in converter.inputs[1:]]
    return stored_edge(converter).value.dtype, _axis(converter), kinds(converter), *numbers


def _has_elements(edge: Edge) -> bool:
    return isinstance(edge.value, Tensor) and edge.value.value is not None


def _setting(converter: Site, name: str, default: int) -> int:
    return next((attribute.i for attribute in converter.node.attribute if attribute.name == name), default)


def _axis(converter: Site) -> int | Unknown | None:
    possible, axis = kinds(converter), _setting(converter, "axis", 1)
    shape = stored_edge(converter).value.shape
    if possible == ("per_tensor",):
        return None
    if len(possible) > 1 or not shape:
        return UNKNOWN
    return axis % len(shape)


class QuantisationReader:
    """Scales by channel are too many for inference to track, so they are read from the model."""

    def __init__(self, model: Model) -> None:
        self._model, self._graph = model, model.proto.graph
        self._initializers: dict[int, dict[str, TensorProto]] = {}  # by the identity of a frame's graph

    def of(self, converter: Site) -> Quantisation:
        _, scale, zero_point, *_ = [*converter.inputs, None]
        scales = partial(self._elements, converter, scale)
        if zero_point is None:
            return Quantisation(scales, lambda: [0], _axis(converter))
        return Quantisation(scales, partial(self._elements, converter, zero_point), _axis(converter))

    def _elements(self, converter: Site, edge: Edge | None) -> FormulaValue:
        if edge is None or not isinstance(edge.value, Tensor):
            return UNKNOWN
        if edge.value.value is not None:
            return list(edge.value.value)
        if (tensor := self._stored(converter, edge)) is None or (array := self._model.array(tensor)) is None:
            return UNKNOWN
        if dtypes.is_float(edge.value.dtype):
            return list(array.astype(np.float32).ravel())
        return array.astype(np.int64).ravel().tolist()

    def _stored(self, converter: Site, edge: Edge) -> TensorProto | None:
        while edge.maker and edge.maker.op.role == "copy" and (source := edge.maker.inputs[0]):
            edge = source
        if not edge.static:
            return None
        if edge.maker is None:
            graphs = filter(None, (converter.frame.graph, self._graph))
            return next((found[edge.name] for found in map(self._named, graphs) if edge.name in found), None)
        if edge.maker.op.role == "constant":
            return next((each.t for each in edge.maker.node.attribute if each.HasField("t")), None)
        return None

    def _named(self, graph: GraphProto) -> dict[str, TensorProto]:
        if id(graph) not in self._initializers:
            self._initializers[id(graph)] = {tensor.name: tensor for tensor in graph.initializer}
        return self._initializers[id(graph)]
