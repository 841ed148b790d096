"""TVM: a hook in Relax's ONNX importer, which converts a node's body, or calls back into Python for its kernel."""

from __future__ import annotations

import inspect
import operator
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import tvm
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper
from tvm import relax, te, tirx
from tvm.relax.frontend.onnx import onnx_frontend
from tvm.relax.frontend.onnx.onnx_frontend import ONNXGraphImporter

from ...registry import dtypes
from ...registry.diagnostics import fault
from ...registry.language.values import Tensor, Value, tracked_size
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, domain_name, history
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN, Unknown
from ..inference.infer import infer
from ..kernels.runner import runner_for
from ..lowering import nodes, run_body
from ..model import protos
from ..model.names import Names
from .common import Host, HostSizes, Op, naming, outputs_of
from .private_calls import PrivateCall

_OWN_DOMAINS = (DEFAULT_DOMAIN, "com.microsoft")  # that its converters were written for; it matches only names
_OPERATIONS = {"+": operator.add, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
_OPERATIONS |= {"min": tirx.min, "max": tirx.max}
_FRONTEND = "tvm.relax.frontend.onnx.onnx_frontend"
_RUN = "opsheet.run"
_MARK = "opsheet.node"  # the attribute of a stand-in


class _Tvm(Host):
    private_calls = (
        PrivateCall(f"{_FRONTEND}:_get_convert_map", 0),
        PrivateCall(f"{_FRONTEND}:ONNXGraphImporter.from_onnx", 3),
        PrivateCall(f"{_FRONTEND}:ONNXGraphImporter._convert_operator", 5),
        PrivateCall(f"{_FRONTEND}:ONNXGraphImporter._parse_attr", 2),
    )

    stock: Callable[..., tvm.IRModule] | None = None  # the importer's own `from_onnx`, while ours stands in its place

    def has(self, op: Op) -> bool:
        return op.domain in _OWN_DOMAINS and op.name in onnx_frontend._get_convert_map()

    def install(self, op: Op) -> None:
        if self.stock is None:
            self.stock, ONNXGraphImporter.from_onnx = ONNXGraphImporter.from_onnx, _from_onnx
            tvm.register_global_func(_RUN, _run, override=True)

    def uninstall(self, op: Op) -> None:
        if not self.layers and ONNXGraphImporter.from_onnx is _from_onnx:
            self.stock, ONNXGraphImporter.from_onnx = None, self.stock

    def find(self, domain: str, name: str) -> Op | None:
        if (op := self.current(domain, name)) or history(domain_name(domain), name):
            return op
        return next((ops[-1] for ops in self.layers.values() if ops[-1].name == name and ops[-1].in_any_domain), None)


HOST = _Tvm()


@dataclass(frozen=True, slots=True)
class _OurNode:
    op: Op
    node: NodeProto


def _from_onnx(importer: ONNXGraphImporter, graph: GraphProto, opset: int) -> tvm.IRModule:
    """The importer ignores domains and can't read an empty list, so it gets a stand-in for each of our nodes."""
    assert HOST.stock
    ours: list[_OurNode] = []
    nodes = _with_stand_ins(graph.node, ours)
    if not ours:
        return HOST.stock(importer, graph, opset)
    # It is given only the graph. The versions of the domains are in the model, which its caller has.
    frame = inspect.currentframe()
    model = frame and frame.f_back and frame.f_back.f_locals.get("model")
    convert = importer._convert_operator

    def convert_any(name: str, inputs: Sequence[relax.Expr], attributes: Mapping[str, int], opset: int) -> relax.Expr:
        if _MARK not in attributes:
            return convert(name, inputs, attributes, opset)
        found = ours[attributes[_MARK]]
        with naming(found.op, protos.label(found.node)):
            version = _imported_version(found, model)
            outputs = _NodeConversion(importer, found.op, version, found.node, list(inputs)).outputs()
        if len(outputs) == 1:
            return outputs[0]
        return importer.bb.normalize(relax.Tuple(outputs))

    importer._convert_operator = convert_any
    view = SimpleNamespace(node=nodes, input=_plain_inputs(graph), output=graph.output, initializer=graph.initializer)
    return HOST.stock(importer, view, opset)


def _imported_version(found: _OurNode, model: object) -> int:
    """`model` is no model where the importer was called directly. Then the version must make no difference."""
    if isinstance(model, ModelProto):
        return protos.opsets_of(model.opset_import).get(domain_name(found.node.domain), LATEST)
    if len(found.op.versions) > 1 or found.op.at(LATEST).reads_opset:
        cause = "the op depends on the version that the model imports, and the importer was given only a graph"
        raise fault("ambiguous-node", cause, help="Call tvm.relax.frontend.onnx.from_onnx with the model.")
    return LATEST


def _with_stand_ins(nodes: Iterable[NodeProto], ours: list[_OurNode]) -> list[NodeProto]:
    """Each of our nodes is added to `ours`, and its stand-in is marked with its index there."""
    found = []
    for node in nodes:
        if op := HOST.find(node.domain, node.op_type):
            ours.append(_OurNode(op, node))  # Shape is among the few ops to which it hands a shape as an input.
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
        if dim.HasField("dim_value") and dim.dim_value == 0:
            dim.dim_param = "0"
        elif dim.dim_param.strip() in ("", "?", "*", "None", "-1"):
            dim.dim_param = names.new("size")
        elif not dim.dim_param.isidentifier():
            if dim.dim_param not in renamed:
                renamed[dim.dim_param] = names.new(re.sub(r"\W+|^(?=\d)", "_", dim.dim_param))
            dim.dim_param = renamed[dim.dim_param]
    return inputs


def _dtype(value: Value) -> str | None:
    """TVM spells float8e4m3fn `float8_e4m3fn`."""
    if value.dtype is None:
        return None
    return re.sub(r"^(float\d)e", r"\1_e", value.dtype)


class _NodeConversion:
    """The conversion of one node. `given` has its inputs as TVM's expressions, and `inputs` as the rule sees them."""

    def __init__(
        self, importer: ONNXGraphImporter, op: Op, version: int, original: NodeProto, given: list[relax.Expr | None]
    ) -> None:
        self.importer, self.builder = importer, importer.bb
        self.op, self.version, self.rule = op, version, op.at(version).rule_for(original)
        self.sizes = HostSizes[tvm.ir.Expr]()
        self.given = given
        self.inputs = [self._value(each) for each in given]
        self.node = nodes.make_node(self.rule, self.inputs, {}, original.output)
        self.node.attribute.extend(original.attribute)

    def outputs(self) -> list[relax.Expr]:
        self._unify_inputs()
        declared = outputs_of(self.rule, self.node, self.inputs, Facts())
        wanted = [value for name, value in zip(self.node.output, declared) if name]
        results = list(map(self._typed, self._converted() or self._packed(wanted), wanted))
        for index, name in enumerate(self.node.output):
            if not name:
                results.insert(index, relax.const(0))
        return results

    def _unify_inputs(self) -> None:
        """Gives one name to the sizes that the sheet says are equal. TVM can't build an op on sizes that may differ."""
        facts = Facts()
        outputs_of(self.rule, self.node, self.inputs, facts)
        unified = [self._unified(tensor, value, facts) for tensor, value in zip(self.given, self.inputs)]
        self.inputs = [self._value(each) for each in unified]
        self.given = [self.as_tensor(each) for each in unified]

    def _unified(self, tensor: relax.Expr, value: Value | None, facts: Facts) -> relax.Expr:
        if value is None or not value.shape or not all(map(self.sizes.knows, value.shape)):
            return tensor
        fixed = [size for each in self.inputs if each for size in each.shape or () if isinstance(size, int)]
        known = [*fixed, *self.sizes.originals]
        shape = tuple(next(each for each in known if facts.equal(each, size) is True) for size in value.shape)
        if shape == value.shape:
            return tensor
        return self.builder.match_cast(tensor, relax.TensorType(list(map(self.size, shape)), _dtype(value)))

    def as_tensor(self, value: relax.Expr | None) -> relax.Expr:
        """The importer keeps sizes as shapes and scalars of TIR for as long as it can."""
        if value is None:
            return None
        if tvm.ir.is_prim_expr(value):
            return self.builder.emit_te(lambda scalar: te.compute((), lambda: scalar), value)
        if isinstance(value.ty, relax.ShapeType):
            return self.builder.normalize(relax.op.shape_to_tensor(value))
        return value

    def _value(self, tensor: relax.Expr | None) -> Value | None:
        if tensor is None:
            return None
        if isinstance(tensor, relax.ShapeExpr):
            return Tensor("int64", (len(tensor.values),), tuple(map(self._element, tensor.values)))
        kind = self.as_tensor(tensor).ty
        if not isinstance(kind, relax.TensorType):
            raise fault("type-mismatch", "in TVM, an op of a sheet takes only tensors")
        dtype = dtypes.canonical(str(kind.dtype))
        if tvm.ir.is_prim_expr(tensor) and dtypes.integer_range(dtype or ""):
            return Tensor(dtype, (), (self._element(tensor),))
        if not isinstance(kind.shape, relax.ShapeExpr):
            if kind.ndim < 0:
                return Tensor(dtype)
            return Tensor(dtype, (None,) * kind.ndim)
        shape = tuple(map(self._dim, kind.shape.values))
        if isinstance(tensor, tvm.ir.GenericConst) and tracked_size(dtype, shape):
            return nodes.type_of(tensor.value.numpy())
        return Tensor(dtype, shape)

    def _element(self, size: tvm.ir.Expr) -> Dim | Unknown:
        """Our symbols are sizes, and a formula may be negative."""
        if isinstance(size, tirx.IntImm) or tvm.ir.is_prim_var(size):
            return self._dim(size)
        return UNKNOWN

    def _dim(self, size: tvm.ir.Expr) -> Dim:
        if isinstance(size, tirx.IntImm):
            return int(size)
        return self.sizes.symbol(size, hash(size))

    def size(self, size: Dim) -> tvm.ir.Expr | int:
        return self.sizes.fold(size, _OPERATIONS, lambda symbol: tirx.Var(str(symbol), "int64"))

    def _bindable(self, size: Dim | None) -> Dim:
        """TVM binds only a lone variable to a size that the data decides."""
        if size is not None and (self.sizes.knows(size) or isinstance(size, dims.Symbol)):
            return size
        return dims.symbol(f"size({size})")

    def _typed(self, result: relax.Expr, value: Value) -> relax.Expr:
        """With the sheet's type, where TVM has not found the shape."""
        result = self.builder.normalize(self.as_tensor(result))
        if isinstance(getattr(result.ty, "shape", None), relax.ShapeExpr) or not isinstance(value, Tensor):
            return result
        if value.shape is None:
            return self.builder.match_cast(result, relax.TensorType(dtype=_dtype(value)))
        shape = [self.size(self._bindable(size)) for size in value.shape]
        return self.builder.match_cast(result, relax.TensorType(shape, _dtype(value)))

    def _packed(self, wanted: Sequence[Value]) -> list[relax.Expr]:
        """Calls back into Python, to `_run`, when the model runs."""
        call = f"{self.version} {self.node.SerializeToString().hex()} {self.op.domain} {self.op.name}"
        arguments = [tvm.ir.StringImm(call), *(each for each in self.given if each is not None)]
        kind = relax.TupleType([relax.TensorType(dtype=_dtype(value)) for value in wanted])
        results = self.builder.emit(relax.call_pure_packed(_RUN, *arguments, ty_args=kind))
        return [self.builder.emit(relax.TupleGetItem(results, index)) for index in range(len(wanted))]

    def _converted(self) -> list[relax.Expr] | None:
        """The body as Relax ops, if there is one, no kernel wins over it, and TVM can convert it."""
        if not self.rule.sheet.body or self.op.kernels.of(self.rule):
            return None
        model = run_body.body_model(self.rule, self.node, self.inputs)
        try:
            return _BodyConversion(self, model).outputs()
        except Exception as error:  # The stock converters raise errors of any class.
            cause = str(error).strip().split("\n")[0]
            warnings.warn(f"TVM can't convert the body of {self.op}, so it will run in Python: {cause}", stacklevel=2)
            return None


class _BodyConversion:
    """Chains the stock converters. Sizes go to them as TIR expressions, which they could not all have computed."""

    def __init__(self, outer: _NodeConversion, model: ModelProto) -> None:
        self.outer, self.graph = outer, model.graph
        self.makers = {name: node for node in model.graph.node for name in node.output}
        self.types = infer(model, Registry())
        self.values: dict[str, relax.Expr] = {name: each for name, each in zip(outer.node.input, outer.given) if name}

    def outputs(self) -> list[relax.Expr]:
        return [self.value(info.name) for info in self.graph.output]

    def value(self, name: str) -> relax.Expr | None:
        if name and name not in self.values:
            sizes = self._as_sizes(self.types[name])
            if sizes is None:
                self._convert(self.makers[name])
            else:
                self.values[name] = sizes
        return self.values.get(name)

    def _as_sizes(self, known: Value) -> relax.Expr | None:
        """A scalar or a list of symbolic sizes as TIR. None for any other tensor."""
        if not isinstance(known, Tensor) or known.dtype != "int64" or len(known.shape or ()) > 1:
            return None
        elements = known.value or ()
        sizes = [each for each in elements if isinstance(each, int | dims.Expr) and self.outer.sizes.knows(each)]
        if len(sizes) < len(elements) or not any(map(dims.symbols, sizes)):
            return None
        if known.shape:
            return relax.ShapeExpr(list(map(self.outer.size, sizes)))
        return self.outer.size(sizes[0])

    def _convert(self, node: NodeProto) -> None:
        result = self._in_any_form(node, list(map(self.value, node.input)))
        if isinstance(result.ty, relax.TupleType):
            for index, name in enumerate(node.output):
                self.values[name] = self.outer.builder.emit(relax.TupleGetItem(result, index))
        else:
            self.values[node.output[0]] = result

    def _in_any_form(self, node: NodeProto, inputs: list[relax.Expr | None]) -> relax.Expr:
        """Some converters take sizes only as they are, and others only as tensors."""
        with suppress(Exception):
            return self._by_stock_converter(node, map(self._scalar_as_tensor, inputs))
        with suppress(Exception):
            return self._by_stock_converter(node, inputs)
        return self._by_stock_converter(node, map(self.outer.as_tensor, inputs))

    def _scalar_as_tensor(self, value: relax.Expr | None) -> relax.Expr | None:
        if value is not None and tvm.ir.is_prim_expr(value):
            return self.outer.as_tensor(value)
        return value

    def _by_stock_converter(self, node: NodeProto, inputs: Iterable[relax.Expr | None]) -> relax.Expr:
        importer = self.outer.importer
        given = onnx_frontend.onnx_input(inputs)
        attributes = importer._parse_attr(node.attribute)
        attributes["tvm_custom"] = {"name": node.name, "num_outputs": len(node.output)}
        return ONNXGraphImporter._convert_operator(
            importer, node.op_type, given, attributes, self.outer.rule.sheet.opset
        )


def _run(call: str, *tensors: tvm.runtime.Tensor) -> tuple[tvm.runtime.Tensor, ...]:
    """Runs a kernel or a body in Python, for a built module. `call` is what `_NodeConversion._packed` wrote."""
    version, data, domain, name = str(call).split(" ", 3)
    op = HOST.current(domain, name)
    if op is None:
        title, help = f"{domain}:{name}", "Call opsheet.register before the model runs."
        raise fault("unknown-op", f"{title} is not registered", help=help, qualified_op=title)
    node = NodeProto.FromString(bytes.fromhex(data))
    arrays = nodes.with_gaps(node.input, [each.numpy() for each in tensors])
    with naming(op):
        rule = op.at(int(version)).rule_for(node)
        results = runner_for(rule, node, op.kernels.of(rule))(arrays, are_copies=True)
    device = next((each.device for each in tensors), tvm.cpu())
    return tuple(tvm.runtime.tensor(np.array(each, order="C"), device) for each in results if each is not None)
