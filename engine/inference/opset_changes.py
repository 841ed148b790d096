"""What a standard node has that its opset does not know, and in which opsets it is at home.

Such a node usually comes from a tool that changed the model's opset number and left the nodes alone. Say
`ReduceMean<axes=[1]>` stands in a model of opset 18, where `axes` is an input. Read by that opset it reduces every
axis, which its author did not mean, and a runtime refuses it. Neither reading is safe, so its outputs get no shape.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from onnx import NodeProto, checker, helper
from onnx.defs import OpSchema

from ...registry.diagnostics import Diagnostic, a_warning, did_you_mean
from ...registry.language.values import NOTHING_KNOWN, Tensor, Value
from ...registry.onnx_defs import domain_name, history
from ...registry.sheets.signature import Signature

_CODE = "other-opset"
_HELP = "Export the model again, or change its opset with a converter, which rewrites the nodes too."


def is_usual(signature: Signature, attributes: Mapping[str, object], inputs: int) -> bool:
    """A quick test that nothing is `dropped`."""
    schema = signature.schema
    return schema is None or (inputs <= schema.max_input and attributes.keys() <= signature.attributes.keys())


def dropped(node: NodeProto, signature: Signature) -> list[Diagnostic]:
    """A warning for each attribute and input of a standard op that inference can't take into account."""
    if (schema := signature.schema) is None:
        return []
    names = [each.name for each in node.attribute if each.name not in signature.attributes]
    found = [unknown_attribute(schema, name) for name in names if is_refused(schema, name)]
    if any(node.input[schema.max_input :]):
        found.append(extra_input(schema, len(node.input)))
    return found


def is_refused(schema: OpSchema, attribute: str) -> bool:
    """For an attribute that the schema does not declare. onnx leaves names with two underscores to tools."""
    return not attribute.startswith("__") and not _takes_any_attribute(schema.domain, schema.name, schema.since_version)


def unknown_attribute(schema: OpSchema, name: str) -> Diagnostic:
    is_attribute = _opsets_where(schema, lambda version: name in version.attributes)
    is_input = _opsets_where(schema, lambda version: any(each.name == name for each in version.inputs))
    if is_attribute and is_input:
        cause, help = f"`{name}` is an input {is_input}, and the node has it as an attribute", _HELP
    elif is_attribute:
        cause, help = f"`{name}` is an attribute only {is_attribute}", _HELP
    elif is_input:
        cause, help = f"`{name}` is an input, and the node has it as an attribute", "Give it as a constant input."
    else:
        cause, help = f"no opset has an attribute `{name}`", did_you_mean(name, schema.attributes) or "Remove it."
    return a_warning(_CODE, cause, help=help, attribute=name)


def extra_input(schema: OpSchema, count: int) -> Diagnostic:
    place = schema.max_input  # of the first that is too many
    cause = f"the node has {count} inputs, and its opset allows {place}"
    others = [version for version in _versions(schema) if len(version.inputs) > place]
    if not others:
        return a_warning(_CODE, cause, help="Remove the others.", inputs=count)
    name = others[-1].inputs[place].name
    cause += f": `{name}` is an input only {_opsets_where(schema, lambda version: len(version.inputs) > place)}"
    if name in schema.attributes:
        cause += ", and here an attribute"
    return a_warning(_CODE, cause, help=_HELP, inputs=count)


def dtypes_only(signature: Signature, inputs: Sequence[Value | None], count: int) -> list[Value]:
    """The outputs of a node with something dropped. A dtype stays where no attribute could change it."""
    bound = {slot.variable: value.dtype for slot, value in zip(signature.inputs, inputs) if isinstance(value, Tensor)}
    outputs: list[Value] = []
    for slot in signature.outputs:
        if dtype := bound.get(slot.variable):
            outputs.append(Tensor(dtype))
        elif slot.dtypes and slot.variable and slot.variable.startswith("tensor("):  # a fixed type, and no variable
            outputs.append(Tensor(slot.dtypes[0]))
        else:
            outputs.append(NOTHING_KNOWN)
    if signature.outputs and signature.outputs[-1].variadic:
        outputs += outputs[-1:] * (count - len(outputs))
    return outputs


def _versions(schema: OpSchema) -> Sequence[OpSchema]:
    """Oldest first."""
    return history(domain_name(schema.domain), schema.name)[::-1]


def _opsets_where(schema: OpSchema, holds: Callable[[OpSchema], bool]) -> str:
    """Such as `from opset 18`, for the run of versions that is nearest to this one. Empty if there is none."""
    versions = _versions(schema)
    matching = [index for index, version in enumerate(versions) if holds(version)]
    if not matching:
        return ""
    first = last = min(matching, key=lambda index: abs(versions[index].since_version - schema.since_version))
    while first - 1 in matching:
        first -= 1
    while last + 1 in matching:
        last += 1
    if last == len(versions) - 1:
        return f"from opset {versions[first].since_version}"
    end = versions[last + 1].since_version - 1
    if first == 0:
        return f"up to opset {end}"
    return f"from opset {versions[first].since_version} to {end}"


@cache
def _takes_any_attribute(domain: str, op: str, opset: int) -> bool:
    """LayerNormalization does, for one. Python can't read that from a schema, so onnx's checker is asked."""
    schema = next(version for version in history(domain_name(domain), op) if version.since_version == opset)
    node = helper.make_node(op, ["x"] * schema.min_input, ["y"] * schema.min_output, domain=domain, made_up=1)
    context = checker.C.CheckerContext()
    context.ir_version, context.opset_imports = checker.DEFAULT_CONTEXT.ir_version, {domain: opset}
    try:
        checker.check_node(node, context)
    except checker.ValidationError:
        return False
    return True
