"""OpenVINO: a converter for each op, which gives the body's native ops, or else a layer of our own."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import NoReturn, Self

import onnx
import openvino as ov
from onnx import NodeProto, helper
from openvino import opset15
from openvino.frontend import NodeContext
from openvino.frontend.onnx import ConversionExtension  # that of openvino.frontend can't match a domain

from ...registry.diagnostics import OpsheetError, fault
from ...registry.language.values import Tensor, Value
from ...registry.rules.rule import Rule
from ...registry.sheets.attributes import read_attributes
from ...registry.symbolic.facts import Facts
from ..lowering import run_body
from ..lowering.expand import without_sizes
from ..model import protos
from ..model.file import NO_MODEL
from .common import Host, Op, OpVersion, fullest_node, naming, needing_opset, outputs_of
from .openvino_layer import SheetLayer, layer_class
from .openvino_values import values_of

_HOSTS: weakref.WeakKeyDictionary[ov.Core, _OpenVino] = weakref.WeakKeyDictionary()
_LOWER_IT = "Give it opsheet.lower(model, registry)."


def host(runtime: ov.Core | None) -> Host:
    """The host of one `openvino.Core`. Here that is called a runtime, since a core is a piece of hardware."""
    if not isinstance(runtime, ov.Core):
        help = "Pass `core=openvino.Core()`, and use that one."
        raise fault("bad-argument", "OpenVINO registers ops with one Core", help=help)
    return _HOSTS.setdefault(runtime, _OpenVino(runtime))


# What its reader says of an op that it lacks, from version 2026.1 and before that.
_UNKNOWN_OP = ("No conversion rule found", "does not support the following ONNX operations")


class _OpenVino(Host):
    """An extension can't be taken back, so each converter looks up what is registered when it runs."""

    def __init__(self, runtime: ov.Core) -> None:
        super().__init__()
        self._runtime = weakref.ref(runtime)  # The runtime holds the converters, which hold this.
        self._converted: set[tuple[str, str]] = set()

    def has(self, op: Op) -> bool:
        """It lists its ops nowhere, so it is asked to read a node."""
        runtime = self._runtime()
        if runtime is None or op.key in self._converted:
            return False
        # Some of its converters crash on too few inputs.
        node = helper.make_node(op.name, ["x"] * 32, ["y"], domain=op.onnx_domain)
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 1, 1, 1])
        graph = helper.make_graph([node], "probe", [x], [helper.make_empty_tensor_value_info("y")])
        opsets = {op.onnx_domain: op.versions[-1]} | {"": 18}
        imports = [helper.make_opsetid(domain, version) for domain, version in opsets.items()]
        try:
            runtime.read_model(helper.make_model(graph, opset_imports=imports, ir_version=8).SerializeToString())
        except RuntimeError as error:
            return not any(words in str(error) for words in _UNKNOWN_OP)
        return True

    def install(self, op: Op) -> None:
        runtime = self._runtime()
        if runtime is None:
            return
        versions = {since: op.starting_at(since, op.versions) for since in op.versions}
        classes = {
            since: layer_class(version, since)
            for since, version in versions.items()
            if not all(_is_native(op, rule) for rule in version.rules)
        }
        for op_class in classes.values():
            runtime.add_extension(ov.OpExtension(op_class))  # for saved IR
        converter = partial(self._convert, op, versions, classes)
        if op.onnx_domain:
            runtime.add_extension(ConversionExtension(op.name, op.onnx_domain, converter))
        else:
            runtime.add_extension(ConversionExtension(op.name, converter))
        self._converted.add(op.key)

    def uninstall(self, op: Op) -> None:
        pass

    def _convert(
        self, op: Op, versions: dict[int, OpVersion], classes: dict[int, type[SheetLayer]], context: NodeContext
    ) -> list[ov.Output]:
        if self.current(*op.key) is not op:
            raise fault("unknown-op", f"the registration of {op} has been undone", qualified_op=str(op))
        given = [_given(context, index) for index in range(context.get_input_size())]
        with naming(op):
            fit = _pick(versions, context, values_of(given))
            if _is_native(op, fit.rule):
                return _native(fit.rule, fit.node, given)
            return classes[fit.version].outputs_for(fit.node, [each for each in given if each])


def _is_native(op: Op, rule: Rule) -> bool:
    """Whether a node becomes the ops of its body. A kernel wins over that."""
    return bool(rule.sheet.body) and op.kernels.of(rule) is None


def _given(context: NodeContext, index: int) -> ov.Output | None:
    output = context.get_input(index)
    if output.get_node().get_type_name() == "NullNode":
        return None
    return output


@dataclass(frozen=True, slots=True)
class _VersionFit:
    """A node as one version of its op reads it."""

    version: int
    rule: Rule
    node: NodeProto
    warnings: int
    has_kernel: bool

    def misfit(self) -> tuple[int, int]:
        """The best version ignores the least of the node: it has the fewest warnings, then the most attributes."""
        return self.warnings, -len(self.node.attribute)

    def meaning(self, inputs: Sequence[Value | None]) -> bytes | list[Value]:
        """Equal for two versions that do the same with these inputs."""
        if self.has_kernel:  # It gets the defaults, which may differ from version to version.
            attributes = read_attributes(self.rule.signature.attributes, protos.attributes(self.node, NO_MODEL), [])
            return repr((attributes, outputs_of(self.rule, self.node, inputs, Facts()))).encode()
        if self.rule.sheet.body:
            return _body_model(self.rule, self.node, inputs).SerializeToString()
        return outputs_of(self.rule, self.node, inputs, Facts())


def _pick(versions: dict[int, OpVersion], context: NodeContext, inputs: Sequence[Value | None]) -> _VersionFit:
    """A converter is not told the opset, so the node must show which version of the op it is."""
    fits, faults = [], []
    for since, version in reversed(versions.items()):
        try:
            fits.append(_fit(since, version, context, inputs))
        except OpsheetError as error:
            faults.append(error)
    if not fits:
        raise faults[0]
    best = min(fits, key=_VersionFit.misfit)
    for other in fits:
        is_rival = other is not best and other.misfit() == best.misfit()
        if is_rival and other.meaning(inputs) != best.meaning(inputs):
            raise fault(
                "ambiguous-node",
                f"the node fits versions {other.version} and {best.version}, "
                "and OpenVINO does not say which the model imports",
                help="Give it opsheet.lower(model, registry), or register one version.",
                older=other.version,
                newer=best.version,
            )
    return best


def _body_model(rule: Rule, node: NodeProto, inputs: Sequence[Value | None]) -> onnx.ModelProto:
    with needing_opset(rule, "OpenVINO does not say which version the model imports", _LOWER_IT):
        return run_body.body_model(rule, node, inputs)


def _fit(since: int, version: OpVersion, context: NodeContext, inputs: Sequence[Value | None]) -> _VersionFit:
    """Raises if the rule refuses the node."""
    attributes = {}
    for name, declared in version.attributes.items():
        if not context.has_attribute(name):
            continue
        if declared.type in ("tensor", "graph"):
            cause = f"OpenVINO does not let a converter read the {declared.type} attribute `{name}`"
            raise fault("bad-attribute", cause, help=_LOWER_IT, attribute=name)
        attributes[name] = context.get_attribute(name)
    rule = version.rule(attributes)
    node = fullest_node(rule, inputs, attributes)
    if node is None:
        cause = "OpenVINO does not say how many outputs the node has, and the sheet leaves that to the node"
        raise fault("ambiguous-node", cause, help=_LOWER_IT)
    applied = rule.apply(inputs, protos.attributes(node, NO_MODEL), node.output[:], Facts())
    return _VersionFit(since, rule, node, len(applied.warnings), version.op.kernels.of(rule) is not None)


@cache
def _reader() -> ov.Core:
    """Reads bodies."""
    reader = ov.Core()
    reader.add_extension(ConversionExtension("BitShift", _exact_shift))
    return reader


def _exact_shift(context: NodeContext) -> list[ov.Output]:
    """OpenVINO's own converter multiplies by a power of 2, which rounds, and gives 255 where a uint8 overflows."""
    shift = opset15.bitwise_right_shift
    if context.get_attribute("direction") == "LEFT":
        shift = opset15.bitwise_left_shift
    return [shift(context.get_input(0), context.get_input(1)).output(0)]


def _bodies(rule: Rule, node: NodeProto, inputs: Sequence[Value | None]) -> Iterator[onnx.ModelProto]:
    """First one that holds for any sizes, since `Model.reshape` may change them later."""
    with suppress(OpsheetError):
        yield _body_model(rule, node, [_loosened(value) for value in inputs])
    yield _body_model(rule, node, inputs)


def _loosened(value: Value | None) -> Value | None:
    if isinstance(value, Tensor) and not value.value:
        return without_sizes(value)
    return value


def _read_body(rule: Rule, node: NodeProto, inputs: Sequence[Value | None]) -> ov.Model:
    for proto in _bodies(rule, node, inputs):
        try:
            return _reader().read_model(proto.SerializeToString())
        except RuntimeError as error:
            reason = str(error)
    raise fault("body-failed", f"OpenVINO can't convert the body: {reason}", rule.sheet.place, reason=reason)


def _native(rule: Rule, node: NodeProto, given: Sequence[ov.Output]) -> list[ov.Output]:
    """OpenVINO's own importer converts the body, whose parameters are then replaced by the node's inputs."""
    body = _read_body(rule, node, values_of(given))
    sources = dict(zip(node.input, given))
    order = body.get_ordered_ops()
    body.reshape(
        {each.output(0): sources[each.get_friendly_name()].get_partial_shape() for each in body.get_parameters()}
    )
    for parameter in body.get_parameters():
        for target in parameter.output(0).get_target_inputs():
            target.replace_source_output(sources[parameter.get_friendly_name()])
    results = [result.input_value(0) for result in body.get_results()]
    for each in order:
        if each.get_type_name() not in ("Parameter", "Result"):
            each.set_friendly_name("")  # Two nodes' bodies must not share names.
            for output in each.outputs():
                output.get_tensor().set_names(set())
    for index, name in enumerate(node.output):
        if not name:
            results.insert(index, _AbsentOutput([each for each in given if each]).output(0))
    return results


class _AbsentOutput(ov.Op):
    """Holds the place of an optional output that the node's inputs don't give. Unless it is read, it is dropped."""

    def __init__(self, inputs: Sequence[ov.Output]) -> None:
        super().__init__(self, inputs)
        self.set_output_type(0, ov.Type.f32, ov.PartialShape([-1]))  # The CPU plugin needs a rank.

    def clone_with_new_inputs(self, inputs: Sequence[ov.Output]) -> Self:
        return type(self)(inputs)

    def has_evaluate(self) -> NoReturn:
        raise fault("bad-body", "the model reads an optional output that the body can't compute from the node's inputs")
