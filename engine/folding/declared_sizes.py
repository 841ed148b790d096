"""Writes the sizes that the user has set into the shapes that a folded model declares."""

from __future__ import annotations

from dataclasses import replace

from onnx import GraphProto

from ...registry.language.values import Tensor
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ..inference.frame import Frame
from ..inference.result import Inference
from ..model import protos


def update(graph: GraphProto, found: Inference, frame: Frame | None = None) -> None:
    """The inputs then refuse other sizes, and no shape from before the change is left to mislead a runtime."""
    frame = frame or found.frame

    def stated(size: Dim | None) -> Dim | None:
        if size is None or not dims.symbols(size) <= found.sizes.symbols:
            return None
        return size

    for info in (*graph.input, *graph.output, *graph.value_info):
        value = frame.values.get(info.name)
        if isinstance(value, Tensor) and (shape := found.final(value).shape) is not None and value.dtype:
            names = [dim.dim_param for dim in info.type.tensor_type.shape.dim]
            protos.write_type(replace(value, shape=tuple(map(stated, shape))), info.type, found.text)
            for dim, name in zip(info.type.tensor_type.shape.dim, names):
                if name and not dim.WhichOneof("value"):  # The file's name for a size that data decides stays.
                    dim.dim_param = name
    for (index, name), child in frame.children.items():
        if child.graph is not None:
            update(dict(protos.subgraphs(graph.node[index]))[name], found, child)
