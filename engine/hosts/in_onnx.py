"""onnx: a schema with an inference callback for each op, and a hook in the reference evaluator."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import onnx
from onnx import NodeProto, TypeProto, defs, helper

# Its first import fails once two domains have an op of one name, so it comes before any registration.
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from ...registry import dtypes
from ...registry.diagnostics import OpsheetError
from ...registry.language.pattern import ContainerForm, tensor_forms, walk
from ...registry.language.values import Tensor, Value
from ...registry.onnx_defs import STANDARD_DOMAINS
from ...registry.sheets.records import Attribute, Sheet
from ...registry.sheets.signature import Slot
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN, Unknown
from ..kernels.runner import runner_for
from ..lowering import nodes
from ..lowering.nodes import Data
from ..model import protos
from ..model.file import NO_MODEL
from .common import Host, Op, OpVersion, naming, outputs_of, shapes_node
from .private_calls import PrivateCall

if TYPE_CHECKING:
    from onnx.onnx_cpp2py_export.shape_inference import InferenceContext

_Option = defs.OpSchema.FormalParameterOption
_EXACT_VERSIONS = 100  # past a sheet's `since`, at which inference knows `node.opset`
_TENSORS = [dtypes.onnx_name(name) for name, code in dtypes.CODES.items() if code in onnx.TensorProto.DataType.values()]


class _Onnx(Host):
    private_calls = (
        PrivateCall("onnx.reference:ReferenceEvaluator._load_impl"),
        PrivateCall("onnx.reference.op_run:OpRun._load_attributes", 1),
        PrivateCall("onnx.defs:C.schema_version_map"),
    )

    def __init__(self) -> None:
        super().__init__()
        self._versions: dict[Op, list[int]] = {}  # of the schemas that are registered

    def has(self, op: Op) -> bool:
        return defs.has(op.name, op.onnx_domain)

    def install(self, op: Op) -> None:
        self._versions[op] = versions = _schema_versions(op)
        for version in versions:
            defs.register_schema(_schema(op.starting_at(version, versions), version))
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
        if not op.at(since).reads_opset:
            continue
        last = since + _EXACT_VERSIONS + 1
        if op.domain in STANDARD_DOMAINS:  # A later schema would raise the opset that onnx takes for its newest.
            _, last = defs.C.schema_version_map()[op.onnx_domain]
        versions.update(range(since, last + 1))
    return sorted(versions)


def _schema(version: OpVersion, since: int) -> defs.OpSchema:
    """onnx has one schema for an op. That of several sheets admits any tensors, and the callback decides."""
    first, *others = version.rules
    constraints: dict[str, list[str]] = {}
    if others:
        constraints["any type"] = _any_type()
        inputs, outputs = [_list_parameter("inputs", "any type")], [_list_parameter("outputs", "any type")]
    else:
        inputs = list(_parameters(first.signature.inputs, "input", first.sheet, constraints))
        outputs = list(_parameters(first.signature.outputs, "output", first.sheet, constraints))
    schema = defs.OpSchema(
        version.op.name,
        version.op.onnx_domain,
        since,
        "\n".join(rule.sheet.doc for rule in version.rules),
        inputs=inputs,
        outputs=outputs,
        type_constraints=[(name, types, "") for name, types in constraints.items()],
        attributes=[_attribute(declared, version) for declared in version.attributes.values()],
    )
    schema.set_type_and_shape_inference_function(partial(_infer, version))
    return schema


def _list_parameter(name: str, variable: str, doc: str = "", least: int = 0) -> defs.OpSchema.FormalParameter:
    return defs.OpSchema.FormalParameter(
        name, variable, doc, param_option=_Option.Variadic, is_homogeneous=False, min_arity=least
    )


def _parameters(
    slots: Sequence[Slot], side: str, sheet: Sheet, constraints: dict[str, list[str]]
) -> Iterator[defs.OpSchema.FormalParameter]:
    """The schema's inputs or outputs. The types that each allows are added to `constraints`."""
    for index, slot in enumerate(slots):
        variable, allowed = _constraint(slot, sheet, f"type of {side} {index}")
        if slot.variadic:  # Only onnx's last parameter can be variadic, so it stands for the rest too.
            constraints[variable] = allowed if slot is slots[-1] else _any_type()
            yield _list_parameter(slot.port.outside, variable, slot.port.doc, least=int(not slot.optional))
            return
        constraints[variable] = allowed
        parameter = partial(defs.OpSchema.FormalParameter, slot.port.outside, variable, slot.port.doc)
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


def _attribute(declared: Attribute, version: OpVersion) -> defs.OpSchema.Attribute:
    """It is required, or has a default, only if all the op's sheets agree on that."""
    name = declared.outside
    in_each = [rule.signature.attributes.get(name) for rule in version.rules]
    has_default = declared.default is not None and all(each and each.default == declared.default for each in in_each)
    if has_default and declared.type != "tensor":
        return defs.OpSchema.Attribute(name, nodes.make_attribute(name, declared.default, declared.type), declared.doc)
    kind = getattr(defs.OpSchema.AttrType, nodes.attribute_type(declared.type))
    return defs.OpSchema.Attribute(name, kind, declared.doc, required=all(each and each.required for each in in_each))


def _infer(version: OpVersion, context: InferenceContext) -> None:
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
    node.attribute.extend(filter(None, map(context.get_attribute, version.attributes)))
    try:
        outputs = outputs_of(version.rule_for(node), node, inputs, facts)
    except OpsheetError as error:
        if (
            error.diagnostics[0].code == "unknown-op"
        ):  # No `when` holds, and onnx passes over an op that it does not know.
            return
        causes = "; ".join(item.message for item in error.diagnostics)
        raise onnx.shape_inference.InferenceError(f"{version.op} at {context.get_display_name()}: {causes}") from None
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
        return partial(_EvaluatorKernel, op.at(evaluator.opsets[node.domain]))


class _EvaluatorKernel(OpRun):
    """Runs one node in the reference evaluator."""

    op_schema = None  # or it would get that of a standard op of its name

    def __init__(self, version: OpVersion, node: NodeProto, run_params: dict[str, object]) -> None:
        self._version = version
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
        node = helper.make_node(original.op_type, nodes.numbered("input", (each is not None for each in arrays)), [])
        node.output.extend(nodes.numbered("output", original.output))
        for each in original.attribute:
            if not each.ref_attr_name:
                node.attribute.append(each)
            elif (value := linked.get(each.ref_attr_name)) is not None:
                declared = self._version.attributes.get(each.name)
                node.attribute.append(nodes.make_attribute(each.name, value, declared.type if declared else None))
        with naming(self._version.op, protos.label(original)):
            rule = self._version.rule_for(node)
            results = runner_for(rule, node, self._version.op.kernels.of(rule))(arrays)
        return tuple(copy.deepcopy(results))  # The evaluator keeps them, and a kernel may use its buffers again.
