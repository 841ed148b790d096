"""Restates a model's own standard nodes in a later opset, with onnx's version converter.

Given a whole model, the converter needs the weights, drops the functions, and knows no shape behind a custom op. So it
gets one node at a time, as a small model with the types that inference found. A node whose op is the same in both
never reaches it. Where it is known to change what a node computes, `opset_changes.yaml` says so under `converter`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, NodeProto, helper, version_converter
from onnx.defs import OpSchema

from ...registry.diagnostics import OpsheetError, fault
from ...registry.language.namespaces import open_formula
from ...registry.language.scope import Scope
from ...registry.language.values import Tensor, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, onnx_schema
from ...registry.symbolic import dims
from ...registry.symbolic.facts import Facts
from ..model import protos
from ..model.arrays import numpy_dtype, to_array, to_tensor
from ..model.file import NO_MODEL
from ..model.names import Names
from . import opset_convert
from .nodes import numbered

_SCAN_WITH_BATCH = 8  # Since this opset, ops with a graph have only gained dtypes.


def check_target(target: object, present: int | None) -> None:
    newest = onnx.defs.onnx_opset_version()
    if not isinstance(target, int) or isinstance(target, bool) or not 1 <= target <= newest:
        raise fault("bad-argument", f"there is no opset {target!r}", help=f"The installed onnx has up to {newest}.")
    if present and target < present:
        cause = f"the model has opset {present}, and it can only be raised, not set to {target}"
        raise fault("bad-argument", cause, help="Leave the opset as it is.", model_opset=present)


def set_imports(model: ModelProto, target: int) -> None:
    for each in (*model.opset_import, *(each for function in model.functions for each in function.opset_import)):
        if each.domain in ("", DEFAULT_DOMAIN):
            each.version = target
    least = helper.find_min_ir_version_for([helper.make_opsetid("", target)], ignore_unknown=True)
    model.ir_version = max(model.ir_version, least)


def raised(
    node: NodeProto, inputs: Sequence[Value | None], source: int, target: int, names: Names
) -> list[NodeProto] | None:
    """The nodes that compute in `target` what this one does in `source`. None if it can stay as it is."""
    old, new = (onnx_schema(DEFAULT_DOMAIN, node.op_type, opset) for opset in (source, target))
    if old is None or new is None or old.since_version == new.since_version:
        return None
    if any(protos.subgraphs(node)):
        if old.since_version == _SCAN_WITH_BATCH:
            raise _refusal(node, source, target, "its graph would have to change")
        return None
    if not node.input and set(old.attributes) <= set(new.attributes):  # A constant, which may hold weights.
        return None
    alone = _alone(node, inputs, source)
    try:
        graph = _converted(alone.SerializeToString(), target)
    except Exception as error:  # The converter's errors share no base class.
        raise _refusal(node, source, target, str(error).rpartition("failed: ")[2].strip()) from error
    made = [helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in graph.initializer]
    made += map(protos.copied, graph.node)
    _correct(node, inputs, made, source, target)
    if inputs and inputs[0] and inputs[0].dtype:
        _cast_constants(made, inputs[0].dtype, new)
    if len(made) == 1 and _is_same(made[0], alone.graph.node[0]):
        return None
    own_names = dict(zip((each.name for each in graph.output), filter(None, node.output)))
    own_names |= dict(zip(alone.graph.node[0].input, node.input))
    return _renamed(made, own_names | {"": ""}, node, names)


def _refusal(node: NodeProto, source: int, target: int, reason: str) -> OpsheetError:
    cause = f"it can't be raised from opset {source} to {target}: {reason}"
    help = f"Export the model at opset {target}."
    return fault("cannot-lower", cause, help=help, called=node.op_type, model_opset=source, opset=target)


def _alone(node: NodeProto, inputs: Sequence[Value | None], opset: int) -> ModelProto:
    """The node as a model. Its tensors are numbered, so that nodes alike are converted once."""
    graph = GraphProto(name="node")
    input_names, output_names = numbered("input", node.input), numbered("output", node.output)
    graph.node.add(op_type=node.op_type, input=input_names, output=output_names, attribute=node.attribute)
    for name, value in zip(input_names, inputs):
        if name:
            info = graph.input.add(name=name)
            if value and value.dtype:
                protos.write_type(value, info.type, dims.text)
    for name in filter(None, output_names):
        graph.output.add(name=name)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


@lru_cache(maxsize=1024)
def _converted(model: bytes, target: int) -> GraphProto:
    return version_converter.convert_version(ModelProto.FromString(model), target).graph


def _correct(node: NodeProto, inputs: Sequence[Value | None], made: list[NodeProto], source: int, target: int) -> None:
    """Sets the attributes that the converter forgets, and refuses a node that it would get wrong."""
    schema = onnx_schema(DEFAULT_DOMAIN, node.op_type, source)
    assert schema
    for version, change in opset_convert.changes_of(node.op_type).items():
        if not source < version <= target or "converter" not in change:
            continue
        scope, fix = Scope(Facts()), change["converter"]
        scope.update(opset_convert.defaults_of(schema))
        scope.update({each.name: value or Tensor() for each, value in zip(schema.inputs, inputs)})
        scope.update(protos.attributes(node, NO_MODEL))
        if "when" in fix and open_formula(fix["when"]).holds(scope) is not True:
            raise _refusal(node, source, target, f"onnx's converter changes its result unless `{fix['when']}`")
        last = made[-1]
        for name, text in fix.get("set", {}).items():
            if all(each.name != name for each in last.attribute):
                last.attribute.append(helper.make_attribute(str(name), str(text)))


def _cast_constants(made: Sequence[NodeProto], dtype: str, schema: OpSchema) -> None:
    """A float attribute that became an input, as `min` of Clip did, must have the data's dtype, not float32."""
    like_data = {
        name for name, each in zip(made[-1].input, schema.inputs) if each.type_str == schema.inputs[0].type_str
    }
    for node in made:
        if node.op_type == "Constant" and node.output[0] in like_data:
            tensor = node.attribute[0].t
            with np.errstate(over="ignore"):
                tensor.CopyFrom(to_tensor(to_array(tensor).astype(numpy_dtype(dtype))))


def _is_same(a: NodeProto, b: NodeProto) -> bool:
    attributes = [{each.name: each for each in node.attribute} for node in (a, b)]
    return (a.op_type, a.input, a.output) == (b.op_type, b.input, b.output) and attributes[0] == attributes[1]


def _renamed(made: list[NodeProto], own_names: dict[str, str], node: NodeProto, names: Names) -> list[NodeProto]:
    """The last node stands for the old one, and keeps its name and notes."""
    label = protos.label(node)
    for each in made:
        for name in each.output:
            if name not in own_names:
                own_names[name] = names.new(f"{label}/{each.op_type}_output")
        each.input[:] = [own_names[name] for name in each.input]
        each.output[:] = [own_names[name] for name in each.output]
        each.name = names.new(f"{label}/{each.op_type}")
    made[-1].name, made[-1].doc_string = node.name, node.doc_string
    made[-1].metadata_props.extend(node.metadata_props)
    return made
