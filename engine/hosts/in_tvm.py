"""TVM: a hook in Relax's ONNX importer, which converts a node's body, or else calls back into Python."""

from __future__ import annotations

import inspect
import operator
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import tvm
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper
from tvm import relax, te, tirx
from tvm.relax.frontend.onnx import onnx_frontend

from ...registry import dtypes
from ...registry.diagnostics import fault
from ...registry.language.values import Tensor, Value, tracked_size
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, domain_name, history
from ...registry.rules.rule import Rule
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..inference.infer import infer
from ..lowering import nodes, run_body
from ..model import protos
from ..model.names import Names
from .common import Host, Op, Sizes, naming, outputs_of

_Importer = onnx_frontend.ONNXGraphImporter
_OWN_DOMAINS = (DEFAULT_DOMAIN, "com.microsoft")  # that its converters were written for; it matches only names
_OPERATIONS = {"+": operator.add, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
_OPERATIONS |= {"min": tirx.min, "max": tirx.max}
_RUN = "opsheet.run"
_MARK = "opsheet.node"  # the attribute of a stand-in


class _Tvm(Host):
    stock: Any = None

    def has(self, op: Op) -> bool:
        return op.domain in _OWN_DOMAINS and op.name in onnx_frontend._get_convert_map()

    def install(self, op: Op) -> None:
        if self.stock is None:
            self.stock, _Importer.from_onnx = _Importer.from_onnx, _from_onnx
            tvm.register_global_func(_RUN, _run, override=True)

    def uninstall(self, op: Op) -> None:
        if not self.layers and _Importer.from_onnx is _from_onnx:
            self.stock, _Importer.from_onnx = None, self.stock

    def find(self, domain: str, name: str) -> Op | None:
        if (op := self.current(domain, name)) or history(domain_name(domain), name):
            return op
        return next((ops[-1] for ops in self.layers.values() if ops[-1].name == name and ops[-1].in_any_domain), None)


HOST = _Tvm()


def _from_onnx(importer: Any, graph: GraphProto, opset: int) -> Any:
    """The importer ignores domains and can't read an empty list, so it gets a stand-in for each of our nodes."""
    ours: list[tuple[Op, NodeProto]] = []
    nodes = _with_stand_ins(graph.node, ours)
    if not ours:
        return HOST.stock(importer, graph, opset)
    # It is given only the graph. The versions of the domains are in the model, which its caller has.
    model = getattr(getattr(inspect.currentframe(), "f_back", None), "f_locals", {}).get("model")
    imports = protos.opsets_of(model.opset_import) if isinstance(model, ModelProto) else {}
    convert = importer._convert_operator

    def convert_any(name: str, inputs: Sequence[Any], attributes: Any, opset: int) -> Any:
        if _MARK not in attributes:
            return convert(name, inputs, attributes, opset)
        op, node = ours[attributes[_MARK]]
        with naming(op, protos.label(node)):
            version = imports.get(domain_name(node.domain), LATEST)
            outputs = _Call(importer, op, version, node, list(inputs)).outputs()
        return outputs[0] if len(outputs) == 1 else importer.bb.normalize(relax.Tuple(outputs))

    importer._convert_operator = convert_any
    view = SimpleNamespace(node=nodes, input=_plain_inputs(graph), output=graph.output, initializer=graph.initializer)
    return HOST.stock(importer, view, opset)


def _with_stand_ins(nodes: Iterable[NodeProto], ours: list[tuple[Op, NodeProto]]) -> list[NodeProto]:
    found = []
    for node in nodes:
        if op := HOST.find(node.domain, node.op_type):
            ours.append((op, node))  # Shape is among the few ops to which it hands a shape as an input.
            node = helper.make_node("Shape", node.input, node.output, node.name)
            node.attribute.append(helper.make_attribute(_MARK, len(ours) - 1))
        elif any(protos.subgraphs(node)):
            node = protos.copied(node)
            for _, graph in protos.subgraphs(node):
                inner = [protos.copied(each) for each in graph.node]
                del graph.node[:]
                graph.node.extend(_with_stand_ins(inner, ours))
        found.append(node)
    return found


def _plain_inputs(graph: GraphProto) -> list[ValueInfoProto]:
    """TVM misreads a dim's name as a formula, and makes one variable of all dims that have none."""
    inputs = [ValueInfoProto.FromString(info.SerializeToString()) for info in graph.input]
    sizes = [dim for info in inputs for dim in info.type.tensor_type.shape.dim if dim.dim_value <= 0]
    names, renamed = Names({dim.dim_param for dim in sizes}), dict[str, str]()
    for dim in sizes:
        if dim.dim_param.strip() in ("", "?", "*", "None", "-1"):
            dim.dim_param = "0" if dim.HasField("dim_value") and not dim.dim_value else names.new("size")
        elif not dim.dim_param.isidentifier():
            if dim.dim_param not in renamed:
                renamed[dim.dim_param] = names.new(re.sub(r"\W+|^(?=\d)", "_", dim.dim_param))
            dim.dim_param = renamed[dim.dim_param]
    return inputs


class _Call:
    """The conversion of one node."""

    def __init__(self, importer: Any, op: Op, version: int, original: NodeProto, given: list[Any]) -> None:
        self.importer, self.builder, self.sizes = importer, importer.bb, Sizes()
        self.op, self.version, self.rule = op, version, op.rule(version)
        self.given = given
        self.inputs = [None if each is None else self._value(each) for each in given]
        self.node = nodes.make_node(self.rule, self.inputs, {}, original.output)
        self.node.attribute.extend(original.attribute)

    def outputs(self) -> list[Any]:
        outputs_of(self.rule, self.node, self.inputs, facts := Facts())
        self.given = [self._unified(tensor, value, facts) for tensor, value in zip(self.given, self.inputs)]
        self.inputs = [None if each is None else self._value(each) for each in self.given]
        self.given = [None if each is None else self._tensor(each) for each in self.given]
        declared = outputs_of(self.rule, self.node, self.inputs, Facts())
        wanted = [value for name, value in zip(self.node.output, declared) if name]
        results = iter(map(self._typed, self._converted() or self._packed(wanted), wanted))
        return [next(results) if name else relax.const(0) for name in self.node.output]

    def _unified(self, tensor: Any, value: Value | None, facts: Facts) -> Any:
        """With one name for the sizes that the sheet says are equal. TVM can't build an op on sizes that may differ."""
        if value is None or not value.shape or not all(map(self.sizes.knows, value.shape)):
            return tensor
        fixed = [size for each in self.inputs if each for size in each.shape or () if isinstance(size, int)]
        known = [*fixed, *self.sizes.originals]
        shape = tuple(next(each for each in known if facts.equal(each, size) is True) for size in value.shape)
        if shape == value.shape:
            return tensor
        return self.builder.match_cast(tensor, relax.TensorType(list(map(self._size, shape)), value.dtype))

    def _tensor(self, value: Any) -> Any:
        """The importer keeps sizes as shapes and scalars of TIR for as long as it can."""
        if tvm.ir.is_prim_expr(value):
            return self.builder.emit_te(lambda scalar: te.compute((), lambda: scalar), value)
        if isinstance(value.ty, relax.ShapeType):
            return self.builder.normalize(relax.op.shape_to_tensor(value))
        return value

    def _value(self, tensor: Any) -> Value:
        if isinstance(tensor, relax.ShapeExpr):  # Our symbols are sizes, and a formula may be negative.
            elements = (
                self._dim(n) if isinstance(n, tirx.IntImm) or tvm.ir.is_prim_var(n) else UNKNOWN for n in tensor.values
            )
            return Tensor("int64", (len(tensor.values),), tuple(elements))
        kind = self._tensor(tensor).ty
        if not isinstance(kind, relax.TensorType):
            raise fault("type-mismatch", "in TVM, an op of a sheet takes only tensors")
        dtype = dtypes.canonical(str(kind.dtype))
        if not isinstance(kind.shape, relax.ShapeExpr):
            return Tensor(dtype, None if kind.ndim < 0 else (None,) * kind.ndim)
        shape = tuple(map(self._dim, kind.shape.values))
        if isinstance(tensor, tvm.ir.GenericConst) and tracked_size(dtype, shape):
            return nodes.type_of(tensor.value.numpy()) or Tensor()
        return Tensor(dtype, shape)

    def _dim(self, size: Any) -> Dim:
        return int(size) if isinstance(size, tirx.IntImm) else self.sizes.symbol(size, hash(size))

    def _size(self, size: Dim) -> Any:
        return self.sizes.fold(size, _OPERATIONS, lambda symbol: tirx.Var(str(symbol), "int64"))

    def _typed(self, result: Any, value: Value) -> Any:
        """With the sheet's type, where TVM has not found the shape."""
        result = self.builder.normalize(self._tensor(result))
        if isinstance(getattr(result.ty, "shape", None), relax.ShapeExpr) or not isinstance(value, Tensor):
            return result
        if value.shape is None:
            return self.builder.match_cast(result, relax.TensorType(dtype=value.dtype))
        # TVM binds only a lone variable to a size that the data decides.
        lone = [
            n if self.sizes.knows(n) or isinstance(n, dims.Symbol) else dims.symbol(f"size({n})") for n in value.shape
        ]
        return self.builder.match_cast(result, relax.TensorType(list(map(self._size, lone)), value.dtype))

    def _packed(self, wanted: Sequence[Value]) -> list[Any]:
        """Calls back into Python when the model runs."""
        call = f"{self.version} {self.node.SerializeToString().hex()} {self.op.domain} {self.op.name}"
        arguments = [tvm.ir.StringImm(call), *(each for each in self.given if each is not None)]
        kind = relax.TupleType([relax.TensorType(dtype=value.dtype) for value in wanted])
        results = self.builder.emit(relax.call_pure_packed(_RUN, *arguments, ty_args=kind))
        return [self.builder.emit(relax.TupleGetItem(results, index)) for index in range(len(wanted))]

    def _converted(self) -> list[Any] | None:
        if not self.rule.sheet.body:
            return None
        model = run_body.body_model(self.rule, self.node, self.inputs)
        try:
            return _Body(self, model).outputs()
        except Exception as error:  # The stock converters raise errors of any class.
            cause = str(error).strip().split("\n")[0]
            warnings.warn(f"TVM can't convert the body of {self.op}, so it will run in Python: {cause}", stacklevel=2)
            return None


class _Body:
    """Chains the stock converters. Sizes go to them as TIR expressions, which they could not all have computed."""

    def __init__(self, call: _Call, model: ModelProto) -> None:
        self.call, self.graph = call, model.graph
        self.makers = {name: node for node in model.graph.node for name in node.output}
        self.types: Mapping[str, Any] = infer(model, Registry())
        self.values = {name: tensor for name, tensor in zip(call.node.input, call.given) if name}

    def outputs(self) -> list[Any]:
        return [self.value(info.name) for info in self.graph.output]

    def value(self, name: str) -> Any:
        if name and name not in self.values:
            known, sizes = self.types[name], self.call.sizes
            elements = getattr(known, "value", None) or ()
            whole = all(isinstance(n, int | dims.Expr) and sizes.knows(n) for n in elements)
            if known.dtype == "int64" and whole and len(known.shape or ()) <= 1 and any(map(dims.symbols, elements)):
                found = list(map(self.call._size, elements))
                self.values[name] = relax.ShapeExpr(found) if known.shape else found[0]
            else:
                self._convert(self.makers[name])
        return self.values.get(name)

    def _convert(self, node: NodeProto) -> None:
        importer, builder = self.call.importer, self.call.builder
        inputs = list(map(self.value, node.input))

        def attempt(change: Callable[[Any], Any]) -> Any:
            given = onnx_frontend.onnx_input(None if each is None else change(each) for each in inputs)
            attributes = importer._parse_attr(node.attribute)
            attributes["tvm_custom"] = {"name": node.name, "num_outputs": len(node.output)}
            opset = self.call.rule.sheet.opset
            return _Importer._convert_operator(importer, node.op_type, given, attributes, opset)

        # Some converters take sizes only as they are, and others only as tensors.
        result = None
        for change in (partial(_if_scalar, self.call._tensor), lambda value: value):
            with suppress(Exception):
                result = attempt(change) if result is None else result
        result = attempt(self.call._tensor) if result is None else result
        if isinstance(result.ty, relax.TupleType):
            items = (builder.emit(relax.TupleGetItem(result, index)) for index in range(len(node.output)))
            self.values.update(zip(node.output, items))
        else:
            self.values[node.output[0]] = result


def _if_scalar(change: Callable[[Any], Any], value: Any) -> Any:
    return change(value) if tvm.ir.is_prim_expr(value) else value


def _run(call: str, *tensors: Any) -> tuple[Any, ...]:
    version, data, domain, name = str(call).split(" ", 3)
    if (op := HOST.current(domain, name)) is None:
        raise fault("unknown-op", f"{domain}:{name} is not registered\nCall opsheet.register before the model runs.")
    rule: Rule = op.rule(int(version))
    node, given = NodeProto.FromString(bytes.fromhex(data)), iter(tensors)
    with naming(op):
        results = run_body.run_body(rule, node, [next(given).numpy() if each else None for each in node.input])
    return tuple(
        tvm.runtime.tensor(np.array(each, order="C"), tensors[0].device) for each in results if each is not None
    )
