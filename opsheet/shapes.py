"""Shape inference node by node, under the names that onnx-light uses. It is a view of the one engine."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import onnx

from opsheet.engine.inference import infer as inference
from opsheet.engine.inference.annotate import Annotator
from opsheet.engine.inference.frame import Frame, Values
from opsheet.engine.inference.input_sizes import InputSizes
from opsheet.engine.inference.node_context import NodeContext
from opsheet.engine.inference.walker import Walker
from opsheet.engine.model import protos
from opsheet.engine.model.file import Model, read_model
from opsheet.registry import dtypes
from opsheet.registry.diagnostics import Diagnostic, OpsheetError, fault, suggestion
from opsheet.registry.language.values import Tensor, Value
from opsheet.registry.lookup.registry import Registry, load
from opsheet.registry.onnx_defs import LATEST, domain_name
from opsheet.registry.symbolic import dims
from opsheet.registry.symbolic.facts import Facts

__all__ = [
    "OptimTensor",
    "ShapesContext",
    "apply_inferred_shapes_to_model",
    "compute_shape_model",
    "compute_shape_node",
    "infer_shapes_model",
]


@dataclass(init=False)
class OptimTensor:
    """A `TensorProto` dtype, 0 where it is unknown; and a list of ints and strings, None where the rank is unknown."""

    dtype: int
    shape: list[int | str] | None

    def __init__(self, dtype: int, shape: Iterable[int | str] | None) -> None:
        self.dtype, self.shape = dtype, None if shape is None else list(shape)


class ShapesContext:
    """The tensors whose shapes are known so far."""

    def __init__(self, registry: Registry | None = None) -> None:
        self._registry = registry or load()
        self._callbacks: dict[tuple[str, str], Callable[[ShapesContext, onnx.NodeProto], object]] = {}
        self._sizes: dict[str, dims.Dim] = {}  # by the text that they were given out or taken in as
        self._opsets: dict[str, int] = {}
        self._walker = self._new_walker(Model(onnx.ModelProto()))
        self._frame = Frame((), Values(), Facts(taken=self._sizes), self._opsets)

    def get(self, name: str) -> OptimTensor:
        if not name or not self._frame.values.sees(name):
            raise fault(
                "undefined-tensor", f"the context has no tensor `{name}`", help=suggestion(name, self._frame.values)
            )
        value = self._frame.values[name]
        shape = None if value.shape is None else [n if isinstance(n, int) else self._text(n) for n in value.shape]
        return OptimTensor(dtypes.CODES.get(value.dtype, 0), shape)

    def set(self, name: str, tensor: OptimTensor) -> None:
        if not isinstance(tensor, OptimTensor) or (tensor.dtype and tensor.dtype not in dtypes.NAMES):
            raise fault("bad-argument", f"`{name}` must be set to an OptimTensor with a dtype of TensorProto")
        shape = None if tensor.shape is None else tuple(map(self._size, tensor.shape))
        self._frame.values[name] = self._walker.keep(Tensor(dtypes.NAMES.get(tensor.dtype), shape))

    def set_opset_version(self, domain: str, version: int) -> None:
        """A domain with no version is read at its newest."""
        self._opsets[domain_name(domain)] = version

    def set_custom_shape_inference_function(
        self, domain: str, op: str, fn: Callable[[ShapesContext, onnx.NodeProto], object]
    ) -> None:
        """`fn(ctx, node)` must set every output of the node. It wins over any sheet."""
        if not op or not callable(fn):
            raise fault("bad-argument", "a custom shape function needs the name of an op, and a function")
        self._callbacks[domain_name(domain), op] = fn
        self._walker.overrides[domain_name(domain), op] = self._call_back

    def has_custom_shape_inference_function(self, domain: str, op: str) -> bool:
        return (domain_name(domain), op) in self._callbacks

    def custom_shape_inference_keys(self) -> list[str]:
        return [f"{domain}:{op}" for domain, op in self._callbacks]

    def _text(self, size: dims.Dim) -> str:
        text = dims.text(size)
        while self._sizes.setdefault(text, size) != size:  # a name may be spelt like a sum
            text = f"({text})"
        return text

    def _size(self, size: object) -> dims.Dim:
        if isinstance(size, str) and size:
            return self._sizes.setdefault(size, dims.symbol(size))
        if isinstance(size, numbers.Integral):
            return int(size) if int(size) >= 0 else self._frame.facts.fresh()
        if size is None or size == "":
            return self._frame.facts.fresh()
        raise fault("bad-argument", f"a dim is an int or a string, not {size!r}")

    def _new_walker(self, model: Model) -> Walker:
        walker = Walker(model, self._registry)
        walker.overrides = dict.fromkeys(self._callbacks, self._call_back)
        return walker

    def _call_back(self, context: NodeContext) -> list[Value]:
        frame, node = context.frame, context.node
        outer, own = self._frame, Values(frame.values)
        self._frame = Frame((), own, frame.facts, frame.opsets)
        try:
            self._callbacks[domain_name(node.domain), node.op_type](self, node)
        finally:
            self._frame = outer
        if missing := [name for name in node.output if name and name not in own]:
            message = f"the custom shape function of {node.op_type} did not set its output `{missing[0]}`"
            raise OpsheetError(Diagnostic("error", "bad-callback", message, node=protos.label(node), op=node.op_type))
        return [own.get(name, Tensor()) for name in node.output]


def _raise_findings(diagnostics: Sequence[Diagnostic]) -> None:
    if found := inference.findings(diagnostics, strict=True):
        raise OpsheetError(*found)


def compute_shape_node(ctx: ShapesContext, node: onnx.NodeProto) -> None:
    """Sets the node's outputs in the context. Raises OpsheetError for a fault, or for an op that is not known."""
    walker, frame = ctx._walker, ctx._frame
    if missing := [name for name in node.input if not frame.values.sees(name)]:
        message = f"{node.op_type}: the context has no tensor `{missing[0]}`"
        label, help = protos.label(node), "Set it with ctx.set."
        raise OpsheetError(Diagnostic("error", "undefined-tensor", message, node=label, op=node.op_type, help=help))
    opsets = {domain_name(node.domain): LATEST, **ctx._opsets}
    one = Frame((node,), frame.values, frame.facts, opsets)
    walker.diagnostics.clear()
    outputs = walker.step(NodeContext(walker, one, 0, node, [frame.values[name] for name in node.input]))
    _raise_findings(list(inference.merged(walker)))
    frame.values.update({name: value for name, value in zip(node.output, outputs) if name})


def compute_shape_model(ctx: ShapesContext, model: onnx.ModelProto) -> None:
    """Sets every tensor of the model in the context, and takes over its opsets."""
    read = read_model(model)
    sizes = InputSizes(read.proto.graph, {}, {})
    for name in sizes.symbols:
        ctx._text(name)
    ctx._walker = ctx._new_walker(read)
    result = inference.run(ctx._walker, sizes)
    _raise_findings(result.diagnostics)
    kept = {name: value for name, value in ctx._frame.values.items() if name not in result.frame.values}
    result.frame.values.update({name: ctx._walker.keep(result[name]) for name in result.frame.values} | kept)
    ctx._frame = result.frame
    ctx._opsets.update(result.frame.opsets)


def apply_inferred_shapes_to_model(ctx: ShapesContext, model: onnx.ModelProto) -> None:
    """Writes what the context knows of the model's tensors into the model itself."""
    graph = model.graph
    names = [*(info.name for info in graph.input), *(name for node in graph.node for name in node.output)]
    values = Values()
    values.update({name: ctx._frame.values[name] for name in names if name in ctx._frame.values})
    frame = Frame(graph.node, values, ctx._frame.facts, ctx._opsets, graph)
    if ctx._frame.graph == graph:
        frame.children, frame.order = ctx._frame.children, ctx._frame.order
    Annotator(lambda value: value, ctx._text).graph(graph, frame)


def infer_shapes_model(model: onnx.ModelProto) -> None:
    """Annotates the model in place, with the built-in sheets."""
    ctx = ShapesContext()
    compute_shape_model(ctx, model)
    apply_inferred_shapes_to_model(ctx, model)
