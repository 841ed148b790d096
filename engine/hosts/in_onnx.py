"""onnx: a schema with an inference callback for each op, and a hook in the reference evaluator."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import onnx
from onnx import NodeProto, TypeProto, defs

# Its first import fails once two domains have an op of one name, so it comes before any registration.
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from ...registry import dtypes
from ...registry.diagnostics import OpsheetError
from ...registry.language.pattern import ContainerForm, tensor_forms, walk
from ...registry.language.values import Tensor, Value
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Sheet
from ...registry.sheets.signature import Slot
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..lowering import nodes, run_body
from ..model import protos
from ..model.file import NO_MODEL
from .common import Host, Op, naming, outputs_of

_Schema = defs.OpSchema
_TENSORS = [dtypes.onnx_name(name) for name, code in dtypes.CODES.items() if code in onnx.TensorProto.DataType.values()]


class _Onnx(Host):
    def has(self, op: Op) -> bool:
        return defs.has(op.name, op.onnx_domain)

    def install(self, op: Op) -> None:
        for version in op.versions:
            defs.register_schema(_schema(op, version))
        if not isinstance(ReferenceEvaluator.__dict__["_load_impl"], _Loader):
            ReferenceEvaluator._load_impl = _Loader(ReferenceEvaluator._load_impl)  # type: ignore[method-assign, assignment]

    def uninstall(self, op: Op) -> None:
        for version in op.versions:
            with suppress(defs.SchemaError):
                defs.deregister_schema(op.name, version, op.onnx_domain)
        if not self.layers and isinstance(loader := ReferenceEvaluator.__dict__["_load_impl"], _Loader):
            ReferenceEvaluator._load_impl = loader.stock  # type: ignore[method-assign]


HOST = _Onnx()


def _schema(op: Op, version: int) -> Any:
    rule, constraints = op.rule(version), dict[str, list[str]]()
    inputs, outputs = (
        list(_parameters(slots, side, rule.sheet, constraints))
        for side, slots in (("input", rule.signature.inputs), ("output", rule.signature.outputs))
    )
    schema = _Schema(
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


def _parameters(slots: Sequence[Slot], side: str, sheet: Sheet, constraints: dict[str, list[str]]) -> Iterator[Any]:
    """Where a pattern is more than a type variable, the schema allows all, and the callback decides."""
    options = _Schema.FormalParameterOption
    for index, slot in enumerate(slots):
        port, heads = slot.port, {form.head for form in tensor_forms(slot.port.pattern)}
        holds = "_" in heads or any(isinstance(form, ContainerForm) for form in walk(port.pattern.form))
        if len(heads) == 1 and heads <= sheet.bound and not (holds or slot.variadic):
            variable = heads.pop()
            allowed = [name for name in map(dtypes.onnx_name, sheet.types.get(variable, ())) if name in _TENSORS]
            constraints[variable] = allowed or _TENSORS
        else:
            variable = f"type of {side} {index}"
            constraints[variable] = _any_type() if holds or heads & {each.name for each in sheet.inputs} else _TENSORS
        if slot.variadic:  # Only onnx's last parameter can be variadic, so it stands for the rest too.
            least = 0 if slot.optional else 1
            yield _Schema.FormalParameter(
                port.outside, variable, port.doc, param_option=options.Variadic, is_homogeneous=False, min_arity=least
            )
            return
        option = options.Optional if slot.optional else options.Single
        yield _Schema.FormalParameter(port.outside, variable, port.doc, param_option=option)


def _any_type() -> list[str]:
    values = [*_TENSORS, *(name.removeprefix("tensor(")[:-1] for name in ("tensor(float)", "tensor(string)"))]
    maps = [f"map({key}, {value})" for key in ("int64", "string") for value in values]
    plain = [*_TENSORS, *maps, *(f"seq({name})" for name in (*_TENSORS, *maps))]
    return [*plain, *(f"optional({name})" for name in plain)]


def _attributes(rule: Rule) -> Iterator[Any]:
    for name, declared in rule.signature.attributes.items():
        if declared.default is None or declared.type == "tensor":
            kind = nodes.attribute_type(declared.type, _Schema.AttrType)
            yield _Schema.Attribute(name, kind, declared.doc, required=declared.required)
        else:
            yield _Schema.Attribute(name, nodes.make_attribute(name, declared.default, declared.type), declared.doc)


def _infer(op: Op, rule: Rule, context: Any) -> None:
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

    count = context.get_num_inputs()
    inputs = [_input(context, index, named) if context.has_input(index) else None for index in range(count)]
    node = NodeProto(output=["y" * context.has_output(index) for index in range(context.get_num_outputs())])
    node.attribute.extend(filter(None, map(context.get_attribute, rule.signature.attributes)))
    try:
        outputs = outputs_of(rule, node, inputs, facts := Facts(taken=names))
    except OpsheetError as error:
        causes = "; ".join(item.message for item in error.diagnostics)
        raise onnx.shape_inference.InferenceError(f"{op} at {context.get_display_name()}: {causes}") from None
    for index, value in enumerate(outputs):
        if node.output[index] and value.dtype:
            protos.write_type(_without_fresh(value, facts), proto := TypeProto(), text)
            context.set_output_type(index, proto)


def _input(context: Any, index: int, named: Any) -> Value:
    if (data := context.get_input_data(index)) is not None:
        return protos.constant(data, NO_MODEL)
    value = protos.from_type(context.get_input_type(index) or TypeProto(), named)
    sizes = context.get_symbolic_input(index) if value.shape is not None and len(value.shape) <= 1 else None
    if sizes is None or (value.shape or (1,)) != (len(sizes.dim),):
        return value
    elements = (
        d.dim_value if d.HasField("dim_value") else named(d.dim_param) if d.dim_param else UNKNOWN for d in sizes.dim
    )
    return Tensor(value.dtype, value.shape, tuple(elements))


def _without_fresh(value: Value, facts: Facts) -> Value:
    """Our fresh names are unique only within this node. onnx gives its own to a dim that has none."""
    if not isinstance(value, Tensor):
        return type(value)(value.kind, _without_fresh(value.item, facts), value.key)
    shape = value.shape and tuple(None if n is None or dims.symbols(n) & facts.fresh_names else n for n in value.shape)
    return Tensor(value.dtype, shape)


class _Loader:
    """Stands for `ReferenceEvaluator._load_impl`. An evaluator's `new_ops` and functions come first."""

    def __init__(self, stock: Any) -> None:
        self.stock = stock

    def __get__(self, evaluator: Any, owner: type) -> Any:
        return self if evaluator is None else partial(self, evaluator)

    def __call__(self, evaluator: Any, node: NodeProto, *rest: Any) -> Any:
        key, op = (node.domain, node.op_type), HOST.current(node.domain, node.op_type)
        if (
            op is None
            or key in evaluator.new_ops_
            or key in evaluator.functions_
            or node.domain not in evaluator.opsets
        ):
            return self.stock(evaluator, node, *rest)
        return partial(_Kernel, op, op.rule(evaluator.opsets[node.domain]))


class _Kernel(OpRun):
    op_schema = None  # or it would get that of a standard op of its name

    def __init__(self, op: Op, rule: Rule, node: NodeProto, run_params: dict[str, Any]) -> None:
        self._op, self._rule = op, rule
        super().__init__(node, run_params)

    def _load_attributes(self) -> None:
        """onnx would make fields of them, and `domain` or `input` would clash with its own."""
        self.has_linked_attribute = any(each.ref_attr_name for each in self.onnx_node.attribute)

    def run(self, *arrays: Any, linked_attributes: Any = None, **_: Any) -> tuple[Any, ...]:
        return self._run(*arrays, **(linked_attributes or {}))

    def _run(self, /, *arrays: Any, **linked: Any) -> tuple[Any, ...]:
        original = self.onnx_node
        values = {each.name: linked.get(each.ref_attr_name) for each in original.attribute if each.ref_attr_name}
        node = nodes.make_node(self._rule, arrays, values, original.output)
        node.attribute.extend(each for each in original.attribute if not each.ref_attr_name)
        with naming(self._op, protos.label(original)):
            return tuple(run_body.run_body(self._rule, node, arrays))
