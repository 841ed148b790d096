"""What stops a whole model from loading on a core, whichever nodes that core would take.

Inference is lenient: it reads an int as a float, and lets an inferred type win over a declared one. ONNX Runtime checks
the file against the standard first, and refuses it for either. A core whose table has `ir_version` is taken to check in
that way, and for it these faults are errors. Other toolchains may let them pass, so for those they are warnings.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from onnx import ModelProto, NodeProto

from ...registry import dtypes
from ...registry.cores.core import Core
from ...registry.diagnostics import Diagnostic, an_error
from ...registry.language.values import Tensor
from ...registry.onnx_defs import LATEST, domain_name, onnx_schema
from ..inference.frame import Frame
from ..inference.node_context import at_node
from ..inference.result import Inference
from ..inference.walker import Walker
from ..model import protos
from .node_faults import is_stored, node_faults


def load_faults(inference: Inference, cores: Sequence[Core]) -> list[Diagnostic]:
    """Each fault once, at the first node that has it."""
    walker, frames = inference.walker, list(_frames(inference.frame))
    faults = [*_faults_of_nodes(inference, frames), *_declared_dtypes(walker, frames), *_outer_outputs(frames)]
    checking = [core for core in cores if core.ir_version]
    if not checking:
        said = {(item.node, item.code) for item in inference.diagnostics}
        return [replace(item, severity="warning") for item in faults if (item.node, item.code) not in said]
    refusal = f"The model does not load on {' or '.join(core.name for core in checking)}."
    errors = [replace(item, severity="error").with_help(refusal) for item in faults]
    return [*_ir_version_faults(walker.model.proto, checking), *errors]


def without_repeats(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Inference only warns of some of these faults. The error takes the place of its warning."""
    errors = {(item.node, item.code) for item in diagnostics if item.severity == "error" and item.node}
    return [item for item in diagnostics if item.severity == "error" or (item.node, item.code) not in errors]


def _ir_version_faults(model: ModelProto, cores: Sequence[Core]) -> Iterator[Diagnostic]:
    version = model.ir_version
    for core in cores:
        help = f"Save it with `ir_version` {core.ir_version}, if it uses nothing newer."
        if not model.HasField("ir_version"):
            cause = f"the model has no IR version, and {core.name} needs one"
            yield an_error("no-ir-version", cause, core.place, help=help, core=core.name)
        elif core.ir_version and version > core.ir_version:
            cause = f"the model has IR version {version}, and {core.name} loads up to {core.ir_version}"
            yield an_error("newer-ir", cause, core.place, help=help, core=core.name, ir_version=version)


def _frames(frame: Frame) -> Iterator[Frame]:
    yield frame
    for child in frame.children.values():
        yield from _frames(child)


def _faults_of_nodes(inference: Inference, frames: Sequence[Frame]) -> list[Diagnostic]:
    """Most nodes repeat another, so a sound model is cleared by its distinct nodes. All are read only to count them."""
    if not any(item for frame in frames for item in _faults_at(inference.walker, frame, frame.distinct)):
        return []
    broken = {item.node for item in inference.diagnostics if item.severity == "error"}
    found = (item for frame in frames for item in _faults_at(inference.walker, frame, range(len(frame.nodes))))
    return _first_of_each((item.cause, item) for item in found if item.node not in broken)


def _faults_at(walker: Walker, frame: Frame, indices: Iterable[int]) -> Iterator[Diagnostic]:
    for index in indices:
        node = frame.nodes[index]
        if not all(map(frame.values.sees, node.input)):
            continue
        domain = domain_name(node.domain)
        if rule := walker.rule(frame, node):
            schema = rule.signature.schema
        elif (domain, node.op_type, node.overload) in walker.functions:
            continue
        else:
            schema = onnx_schema(domain, node.op_type, frame.opsets.get(domain, LATEST))
        if schema:
            inputs = [frame.values[name] for name in node.input]
            yield from (at_node(item, frame, node) for item in node_faults(node, schema, inputs))
        elif rule and not node.output and not all(slot.optional for slot in rule.signature.outputs):
            cause, help = "the node has no output", "Name each required output, even if nothing reads it."
            yield at_node(an_error("bad-count", cause, help=help, outputs=0), frame, node)


def _declared_dtypes(walker: Walker, frames: Sequence[Frame]) -> list[Diagnostic]:
    """A declared shape that conflicts is no fault here: ONNX Runtime only warns of it."""
    return _first_of_each(
        ((item.values["claimed"], item.values["inferred"]), item)
        for frame in frames
        for item in _conflicting_dtypes(walker, frame)
    )


def _conflicting_dtypes(walker: Walker, frame: Frame) -> Iterator[Diagnostic]:
    """Only what a node computes counts. An input's or a constant's own type overrules any other claim."""
    makers: dict[str, NodeProto] = {}
    for name, claim in frame.claims.items():
        value, claimed = frame.values.get(name), dtypes.NAMES.get(claim.tensor_type.elem_type)
        if not (isinstance(value, Tensor) and value.dtype and claimed) or value.dtype == claimed:
            continue
        if walker.is_doubted(value):  # Its inferred dtype rests on another claim.
            continue
        if not makers:
            makers = {output: node for node in frame.nodes for output in node.output}
        if name not in makers or is_stored(makers[name]):
            continue
        cause = f"the file declares `{name}` as {claimed}, and it is {value.dtype}"
        help = "`opsheet infer -o` writes the model with the right types."
        fault = an_error("stale-claim", cause, help=help, tensor=name, claimed=claimed, inferred=value.dtype)
        yield replace(fault, node=frame.prefix + protos.label(makers[name]))


def _outer_outputs(frames: Sequence[Frame]) -> Iterator[Diagnostic]:
    """A subgraph must make each of its outputs itself."""
    for frame in frames:
        for (index, attribute), child in frame.children.items():
            if child.graph is None:
                continue
            for name in (output.name for output in child.graph.output if output.name not in child.values):
                cause = f"`{attribute}` has `{name}` as an output, which is a tensor of an outer graph"
                help = "Pass it through an Identity in the subgraph."
                yield at_node(an_error("bad-subgraph", cause, help=help, tensor=name), frame, frame.nodes[index])


def _first_of_each(faults: Iterable[tuple[Hashable, Diagnostic]]) -> list[Diagnostic]:
    """Faults with one key are alike. The first of them stands for all, with their number."""
    groups: dict[Hashable, list[Diagnostic]] = {}
    for key, item in faults:
        groups.setdefault(key, []).append(item)
    firsts = []
    for first, *others in groups.values():
        if others:
            first = first.with_cause(f"{first.cause} ({len(others) + 1} nodes)")
        firsts.append(replace(first, values={**first.values, "nodes": len(others) + 1}))
    return firsts
