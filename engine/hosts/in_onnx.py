"""onnx: a schema with an inference callback for each op, and a hook in the reference evaluator."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import onnx
from onnx import NodeProto, TypeProto, defs

# Its first import fails once two domains have an op of one name, so it comes before any registration.
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from ...registry import dtypes
from ...registry.diagnostics import OpsheetError
from ...registry.language.pattern import ContainerForm, tensor_forms, walk
from ...registry.language.values import Tensor, Value
from ...registry.onnx_defs import STANDARD_DOMAINS
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Sheet
from ...registry.sheets.signature import Slot
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN, Unknown
from ..lowering import nodes, run_body
from ..lowering.nodes import Data
from ..model import protos
from ..model.file import NO_MODEL
from .common import Host, Op, naming, outputs_of, reads_opset, shapes_node

if TYPE_CHECKING:
    from onnx.onnx_cpp2py_export.shape_inference import InferenceContext

_Option = defs.OpSchema.FormalParameterOption
_EXACT_VERSIONS = 100  # past a sheet's `since`, at which inference knows `node.opset`
_TENSORS = [dtypes.onnx_name(name) for name, code in dtypes.CODES.items() if code in onnx.TensorProto.DataType.values()]


class _Onnx(Host):
    def __init__(self) -> None:
        super().__init__()
        self._versions: dict[Op, list[int]] = {}  # of the schemas that are registered

    def has(self, op: Op) -> bool:
        return defs.has(op.name, op.onnx_domain)

    def install(self, op: Op) -> None:
        self._versions[op] = versions = _schema_versions(op)
        for version in versions:
            defs.register_schema(_schema(op, version, op.rule_from(version, versions)))
        if not isinstance(ReferenceEvaluator.__dict__["_load_impl"], _KernelLoader):
            ReferenceEvaluator._load_impl = _KernelLoader(ReferenceEvaluator._load_impl)  # type: ignore[method-assign, assignment]

    def uninstall(self, op: Op) -> None:
        for version in self._versions.pop(op, ()):
            with suppress(defs.SchemaError):
                defs.deregister_schema(op.name, version, op.onnx_domain)
        loader = ReferenceEvaluator.__dict__["_load_impl"]
        if not self.layers and isinstance(loader, _KernelLoader):
            ReferenceEvaluator._load_impl = loader.stock  # type: ignore[method-assign]


HOST = _Onnx()


def _schema_versions(op: Op) -> list[int]:
    """A callback is not told the model's version. So a sheet that reads it gets a schema for each version."""
    versions = set(op.versions)
    for since in op.versions:
        if not reads_opset(op.rule(since).sheet):
            continue
        last = since + _EXACT_VERSIONS + 1
        if op.domain in STANDARD_DOMAINS:  # A later schema would raise the opset that onnx takes for its newest.
            _, last = defs.C.schema_version_map()[op.onnx_domain]
        versions.update(range(since, last + 1))
    return sorted(versions)


def _schema(op: Op, version: int, rule: Rule) -> defs.OpSchema:
    constraints: dict[str, list[str]] = {}
    inputs = list(_parameters(rule.signature.inputs, "input", rule.sheet, constraints))
    outputs = list(_parameters(rule.signature.outputs, "output", rule.sheet, constraints))
    schema = defs.OpSchema(
        op.name,
        op.onnx_domain,
        version,
        rule.sheet.doc,
        inputs=inputs,
        outputs=outputs,
        type_constraints=[(name, types, "") for name, types in constraints.items()],
        attributes=list(_attributes(rule)),
    )
    schema.set_type_and_shape_inference_function(partial(_infer, op, rule))
    return schema


def _parameters(
    slots: Sequence[Slot], side: str, sheet: Sheet, constraints: dict[str, list[str]]
) -> Iterator[defs.OpSchema.FormalParameter]:
    """The schema's inputs or outputs. The types that each allows are added to `constraints`."""
    for index, slot in enumerate(slots):
        variable, allowed = _constraint(slot, sheet, f"type of {side} {index}")
        constraints[variable] = allowed
        parameter = partial(defs.OpSchema.FormalParameter, slot.port.outside, variable, slot.port.doc)
        if slot.variadic:  # Only onnx's last parameter can be variadic, so it stands for the rest too.
            yield parameter(param_option=_Option.Variadic, is_homogeneous=False, min_arity=int(not slot.optional))
            return
        if slot.optional:
            yield parameter(param_option=_Option.Optional)
        else:
            yield parameter(param_option=_Option.Single)


def _constraint(slot: Slot, sheet: Sheet, own_variable: str) -> tuple[str, list[str]]:
    """A type variable and its types. Where a pattern says more, the schema allows all, and the callback decides."""
    pattern = slot.port.pattern
    heads = {form.head for form in tensor_forms(pattern)}
    if "_" in heads or any(isinstance(form, ContainerForm) for form in walk(pattern.form)):
        return own_variable, _any_type()
    if len(heads) == 1 and heads <= sheet.bound and not slot.variadic:
        variable = heads.pop()
        allowed = [name for name in map(dtypes.onnx_name, sheet.types.get(variable, ())) if name in _TENSORS]
        return variable, allowed or _TENSORS
    if any(port.name in heads for port in sheet.inputs):  # It has the type of an input, which may be a container.
        return own_variable, _any_type()
    return own_variable, _TENSORS


def _any_type() -> list[str]:
    values = [*_TENSORS, "float", "string"]
    maps = [f"map({key}, {value})" for key in ("int64", "string") for value in values]
    plain = [*_TENSORS, *maps, *(f"seq({name})" for name in (*_TENSORS, *maps))]
    return [*plain, *(f"optional({name})" for name in plain)]


def _attributes(rule: Rule) -> Iterator[defs.OpSchema.Attribute]:
    for name, declared in rule.signature.attributes.items():
        if declared.default is None or declared.type == "tensor":
            kind = getattr(defs.OpSchema.AttrType, nodes.attribute_type(declared.type))
            yield defs.OpSchema.Attribute(name, kind, declared.doc, required=declared.required)
        else:
            default = nodes.make_attribute(name, declared.default, declared.type)
            yield defs.OpSchema.Attribute(name, default, declared.doc)


def _infer(op: Op, rule: Rule, context: InferenceContext) -> None:
    names: set[str] = set()

    def named(name: str) -> Dim:
        names.add(name)
        return dims.symbol(name)

    def text(size: Dim) -> str:
        """An input's dim may be named `n + 1`. The sum of that spelling is another size."""
        written = dims.text(size)
        while written in names and not isinstance(size, dims.Symbol):
            written = f"({written})"
        return written

    inputs = [_input(context, index, named) for index in range(context.get_num_inputs())]
    node = shapes_node(map(context.has_output, range(context.get_num_outputs())))
    facts = Facts(taken=names)
    node.attribute.extend(filter(None, map(context.get_attribute, rule.signature.attributes)))
    try:
        outputs = outputs_of(rule, node, inputs, facts)
    except OpsheetError as error:
        causes = "; ".join(item.message for item in error.diagnostics)
        raise onnx.shape_inference.InferenceError(f"{op} at {context.get_display_name()}: {causes}") from None
    for index, value in enumerate(outputs):
        if node.output[index] and value.dtype:
            proto = TypeProto()
            protos.write_type(_without_fresh(value, facts), proto, text)
            context.set_output_type(index, proto)


def _input(context: InferenceContext, index: int, named: Callable[[str], Dim]) -> Value | None:
    """With its elements, if it is a constant or onnx has followed them from a `Shape`."""
    if not context.has_input(index):
        return None
    if (data := context.get_input_data(index)) is not None:
        return protos.constant(data, NO_MODEL)
    value = protos.from_type(context.get_input_type(index) or TypeProto(), named)
    if value.shape is None or len(value.shape) > 1:
        return value
    sizes = context.get_symbolic_input(index)
    if sizes is None or (value.shape or (1,)) != (len(sizes.dim),):
        return value
    return Tensor(value.dtype, value.shape, tuple(_element(dim, named) for dim in sizes.dim))


def _element(dim: onnx.TensorShapeProto.Dimension, named: Callable[[str], Dim]) -> Dim | Unknown:
    if dim.HasField("dim_value"):
        return dim.dim_value
    if dim.dim_param:
        return named(dim.dim_param)
    return UNKNOWN


def _without_fresh(value: Value, facts: Facts) -> Value:
    """Our fresh names are unique only within this node. onnx gives its own to a dim that has none."""
    if not isinstance(value, Tensor):
        return type(value)(value.kind, _without_fresh(value.item, facts), value.key)

    def kept(size: Dim | None) -> Dim | None:
        if size is None or dims.symbols(size) & facts.fresh_names:
            return None
        return size

    return Tensor(value.dtype, value.shape and tuple(map(kept, value.shape)))


class _KernelLoader:
    """Stands for `ReferenceEvaluator._load_impl`. An evaluator's `new_ops` and functions come first."""

    def __init__(self, stock: Callable[..., object]) -> None:
        self.stock = stock

    def __get__(self, evaluator: ReferenceEvaluator | None, owner: type) -> Callable[..., object]:
        if evaluator is None:
            return self
        return partial(self, evaluator)

    def __call__(self, evaluator: ReferenceEvaluator, node: NodeProto, *rest: object) -> object:
        op = HOST.current(node.domain, node.op_type)
        key = (node.domain, node.op_type)
        has_its_own = key in evaluator.new_ops_ or key in evaluator.functions_
        if op is None or has_its_own or node.domain not in evaluator.opsets:
            return self.stock(evaluator, node, *rest)
        return partial(_EvaluatorKernel, op, op.rule(evaluator.opsets[node.domain]))


class _EvaluatorKernel(OpRun):
    """Runs the body of one node in the reference evaluator."""

    op_schema = None  # or it would get that of a standard op of its name

    def __init__(self, op: Op, rule: Rule, node: NodeProto, run_params: dict[str, object]) -> None:
        self._op, self._rule = op, rule
        super().__init__(node, run_params)

    def _load_attributes(self) -> None:
        """onnx would make fields of them, and `domain` or `input` would clash with its own."""
        self.has_linked_attribute = any(each.ref_attr_name for each in self.onnx_node.attribute)

    def run(
        self, *arrays: Data | None, linked_attributes: Mapping[str, object] | None = None, **_: object
    ) -> tuple[Data | None, ...]:
        return self._run(*arrays, **(linked_attributes or {}))

    def _run(self, /, *arrays: Data | None, **linked: object) -> tuple[Data | None, ...]:
        """`linked` has the attributes of the function call that the node stands in."""
        original = self.onnx_node
        values = {each.name: linked.get(each.ref_attr_name) for each in original.attribute if each.ref_attr_name}
        node = nodes.make_node(self._rule, arrays, values, original.output)
        node.attribute.extend(each for each in original.attribute if not each.ref_attr_name)
        with naming(self._op, protos.label(original)):
            return tuple(run_body.run_body(self._rule, node, arrays))
