"""OpenVINO: a converter for each op, which gives the body's native ops, or else an op that only has shapes."""

from __future__ import annotations

import re
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NoReturn

import numpy as np
import onnx
import openvino as ov
from onnx import NodeProto, helper
from openvino.frontend.onnx import ConversionExtension  # that of openvino.frontend can't match a domain

from ...registry.diagnostics import OpsheetError, fault
from ...registry.language.values import Tensor, Value, tracked_size
from ...registry.rules.rule import Rule
from ...registry.symbolic import dims
from ...registry.symbolic.conditions import Within
from ...registry.symbolic.facts import Facts
from ..lowering import nodes, run_body
from ..lowering.expand import without_sizes
from ..model import protos
from ..model.file import NO_MODEL
from .common import Host, Op, Sizes, fullest_node, naming, outputs_of

_TYPES = {"bool": "boolean", "string": "string", "bfloat16": "bf16", "float4e2m1": "f4e2m1"}
_TYPES |= {"float8e4m3fn": "f8e4m3", "float8e5m2": "f8e5m2", "float8e8m0": "f8e8m0"}
_TYPES |= {f"float{bits}": f"f{bits}" for bits in (16, 32, 64)}
_TYPES |= {f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (4, 8, 16, 32, 64)}
_DTYPES = {short: name for name, short in _TYPES.items()}
_HOSTS: weakref.WeakKeyDictionary[Any, _OpenVino] = weakref.WeakKeyDictionary()


def host(core: Any) -> Host:
    if not isinstance(core, ov.Core):
        raise fault(
            "bad-argument", "OpenVINO registers ops with one Core\nPass `core=openvino.Core()`, and use that one."
        )
    return _HOSTS.setdefault(core, _OpenVino(core))


class _OpenVino(Host):
    """An extension can't be taken back, so each converter looks up what is registered when it runs."""

    def __init__(self, core: Any) -> None:
        super().__init__()
        self._core = weakref.ref(core)  # The core holds the converters, which hold this.
        self._converted: set[tuple[str, str]] = set()

    def has(self, op: Op) -> bool:
        """It lists its ops nowhere, so it is asked to read a node."""
        if op.key in self._converted:
            return False
        # Some of its converters crash on too few inputs.
        node = helper.make_node(op.name, ["x"] * 32, ["y"], domain=op.onnx_domain)
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 1, 1, 1])
        graph = helper.make_graph([node], "probe", [x], [helper.make_empty_tensor_value_info("y")])
        imports = [helper.make_opsetid(*each) for each in ({op.onnx_domain: op.versions[-1]} | {"": 18}).items()]
        try:
            self._core().read_model(helper.make_model(graph, opset_imports=imports, ir_version=8).SerializeToString())  # type: ignore[union-attr]
        except RuntimeError as error:
            return "No conversion rule found" not in str(error)
        return True

    def install(self, op: Op) -> None:
        core: Any = self._core()
        if core is None:
            return
        kinds = {version: _op_class(op, version) for version in op.versions if not op.rule(version).sheet.body}
        for kind in kinds.values():
            core.add_extension(ov.OpExtension(kind))  # for saved IR
        names = (op.name, op.onnx_domain) if op.onnx_domain else (op.name,)
        core.add_extension(ConversionExtension(*names, partial(self._convert, op, kinds)))
        self._converted.add(op.key)

    def uninstall(self, op: Op) -> None:
        pass

    def _convert(self, op: Op, kinds: dict[int, Any], context: Any) -> list[Any]:
        if self.current(*op.key) is not op:
            raise fault("unknown-op", f"the registration of {op} has been undone")
        given = [context.get_input(index) for index in range(context.get_input_size())]
        given = [None if each.get_node().get_type_name() == "NullNode" else each for each in given]
        with naming(op):
            version, node = _pick(op, context, given)
            if version in kinds:
                return kinds[version]([each for each in given if each], node=node.SerializeToString().hex()).outputs()
            return _native(op.rule(version), node, given)


def _value(output: Any, sizes: Sizes, facts: Facts) -> Tensor:
    dtype, shape = _DTYPES.get(output.get_element_type().get_type_name()), output.get_partial_shape()
    if shape.rank.is_dynamic:
        return Tensor(dtype)
    found = [size.get_length() if size.is_static else sizes.symbol(size) for size in shape]
    for size, symbol in zip(shape, found):
        if size.is_dynamic:
            facts.learn(Within(symbol, size.min_length, size.max_length if size.max_length >= 0 else None))
    if output.get_node().get_type_name() == "Constant" and tracked_size(dtype, tuple(found)):
        known = nodes.type_of(np.array(output.get_node().get_data()))
        if isinstance(known, Tensor) and known.dtype == dtype:  # numpy lacks the narrow dtypes
            return known
    return Tensor(dtype, tuple(found))


def _values(given: Sequence[Any]) -> list[Value | None]:
    sizes, facts = Sizes(), Facts()
    return [each and _value(each, sizes, facts) for each in given]


def _pick(op: Op, context: Any, given: Sequence[Any]) -> tuple[int, NodeProto]:
    """A converter is not told the opset, so the node must show which version of the op it is."""
    fits, faults, inputs = [], [], _values(given)
    for version in reversed(op.versions):
        try:
            fits.append((version, *_node(op.rule(version), context, inputs)))
        except OpsheetError as error:
            faults.append(error)
    if not fits:
        raise faults[0]
    least = min(ignored for *_, ignored in fits)
    (version, node), *others = [(version, node) for version, node, ignored in fits if ignored == least]
    for other, its_node in others:
        if _meaning(op.rule(other), its_node, inputs) != _meaning(op.rule(version), node, inputs):
            message = f"the node fits versions {other} and {version}, and OpenVINO does not say which the model imports"
            raise fault(
                "ambiguous-node", f"{message}\nGive it opsheet.lower(model, registry), or register one version."
            )
    return version, node


def _meaning(rule: Rule, node: NodeProto, inputs: Sequence[Value | None]) -> object:
    return run_body.body_model(rule, node, inputs) if rule.sheet.body else outputs_of(rule, node, inputs, Facts())


def _node(rule: Rule, context: Any, inputs: Sequence[Value | None]) -> tuple[NodeProto, tuple[int, int]]:
    """The node as this rule reads it, and a measure of what the rule ignores."""
    attributes = {}
    for name, declared in rule.signature.attributes.items():
        if context.has_attribute(name):
            if declared.type in ("tensor", "graph"):
                message = f"OpenVINO does not let a converter read the {declared.type} attribute `{name}`"
                raise fault("bad-attribute", f"{message}\nGive it opsheet.lower(model, registry).")
            attributes[name] = context.get_attribute(name)
    if (node := fullest_node(rule, inputs, attributes)) is None:
        message = "OpenVINO does not say how many outputs the node has, and the sheet leaves that to the node"
        raise fault("ambiguous-node", f"{message}\nGive it opsheet.lower(model, registry).")
    warnings = rule.apply(inputs, protos.attributes(node, NO_MODEL), node.output[:], Facts()).warnings
    return node, (len(warnings), -len(attributes))


@cache
def _reader() -> Any:
    return ov.Core()


def _bodies(rule: Rule, node: NodeProto, given: Sequence[Any]) -> Iterator[onnx.ModelProto]:
    """First one that holds for any sizes, since `Model.reshape` may change them later."""
    inputs = _values(given)
    with suppress(OpsheetError):
        yield run_body.body_model(
            rule, node, [v if not v or getattr(v, "value", None) else without_sizes(v) for v in inputs]
        )
    yield run_body.body_model(rule, node, inputs)


def _native(rule: Rule, node: NodeProto, given: Sequence[Any]) -> list[Any]:
    """OpenVINO's own importer converts the body, whose parameters are then replaced by the node's inputs."""
    for proto in _bodies(rule, node, given):
        try:
            body = _reader().read_model(proto.SerializeToString())
            break
        except RuntimeError as error:
            cause = str(error)
    else:
        raise fault("body-failed", f"OpenVINO can't convert the body\n{cause}", rule.sheet.place)
    sources, order = dict(zip(node.input, given)), body.get_ordered_ops()
    body.reshape(
        {each.output(0): sources[each.get_friendly_name()].get_partial_shape() for each in body.get_parameters()}
    )
    for parameter in body.get_parameters():
        for target in parameter.output(0).get_target_inputs():
            target.replace_source_output(sources[parameter.get_friendly_name()])
    results = iter([result.input_value(0) for result in body.get_results()])
    for each in order:
        if each.get_type_name() not in ("Parameter", "Result"):
            each.set_friendly_name("")  # Two nodes' bodies must not share names.
            for output in each.outputs():
                output.get_tensor().set_names(set())
    return [
        next(results) if name else _AbsentOutput([each for each in given if each]).output(0) for name in node.output
    ]


class _AbsentOutput(ov.Op):
    """Holds the place of an optional output that the node's inputs don't give. Unless it is read, it is dropped."""

    def __init__(self, inputs: Any) -> None:
        super().__init__(self, inputs)
        self.set_output_type(0, ov.Type.f32, ov.PartialShape([-1]))  # The CPU plugin needs a rank.

    def clone_with_new_inputs(self, inputs: Any) -> Any:
        return type(self)(inputs)

    def has_evaluate(self) -> NoReturn:
        raise fault("bad-body", "the model reads an optional output that the body can't compute from the node's inputs")


def _op_class(op: Op, version: int) -> type:
    """The class name is the layer type in IR, and its one attribute is the ONNX node."""
    name = re.sub(r"\W", "_", f"{op.domain}_{op.name}_v{version}", flags=re.ASCII)
    return type(name, (_ShapesOnly,), {"op": op, "rule": op.rule(version)})


class _ShapesOnly(ov.Op):
    op: Op
    rule: Rule

    def __init__(self, inputs: Any = None, node: str = "") -> None:
        self.attributes = {"node": node}
        super().__init__(self, inputs)

    def validate_and_infer_types(self) -> None:
        node = NodeProto.FromString(bytes.fromhex(self.attributes["node"]))
        sizes, facts, given = Sizes(), Facts(), iter(self.input_values())
        inputs = [_value(next(given), sizes, facts) if name else None for name in node.input]
        with naming(self.op):
            outputs = outputs_of(self.rule, node, inputs, facts)
        self.set_output_size(len(outputs))
        for index, value in enumerate(outputs):
            shape = ov.PartialShape.dynamic()
            if value.shape is not None:
                ranges = [(0, dims.MAX_SIZE) if n is None else facts.bounds.range(n) for n in value.shape]
                shape = ov.PartialShape([_dimension(*each) for each in ranges])
            self.set_output_type(index, getattr(ov.Type, _TYPES.get(value.dtype or "", "dynamic")), shape)

    def clone_with_new_inputs(self, inputs: Any) -> Any:
        return type(self)(inputs, **self.attributes)

    def visit_attributes(self, visitor: Any) -> bool:
        visitor.on_attributes(self.attributes)
        return True

    def has_evaluate(self) -> NoReturn:
        """`compile_model` asks this. A fault raised later, in `evaluate`, could crash the process."""
        raise run_body.no_body(self.rule)


def _dimension(low: float, high: float) -> Any:
    """A bound that only comes from the largest size that we allow is none."""
    return ov.Dimension(int(max(low, 0)), int(high) if high == low or high < dims.MAX_SIZE >> 8 else -1)
