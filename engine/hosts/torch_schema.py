"""The signature of a sheet as torch spells it: `(Tensor(a0!) cache, SymInt n, *, int? axis=None) -> Tensor(a0!)`."""

from __future__ import annotations

from collections.abc import Iterator

from ...registry import dtypes
from ...registry.language.pattern import ContainerForm, walk
from ...registry.rules.rule import Rule
from ...registry.sheets.possible_dtypes import port_dtypes
from ...registry.sheets.records import Attribute
from ...registry.sheets.signature import Slot
from ..kernels.torch_names import identifier as identifier
from .common import reads_opset

_KINDS = {"int": "int", "float": "float", "bool": "bool", "string": "str", "dtype": "ScalarType"}
_KINDS |= {"ints": "int[]", "floats": "float[]", "strings": "str[]"}
COUNT = "num_outputs_"  # the argument of an op with a variadic output
OPSET = "opset_"  # the argument of an op whose sheet reads `node.opset`
# torch's decompositions hand an op's keywords to a function that has parameters of these names.
_TAKEN_KEYWORDS = ("operator", "delayed_error")


def refusal(rule: Rule) -> str | None:
    """Why torch has no signature for the sheet, if it has none."""
    signature = rule.signature
    forms = (form for slot in (*signature.inputs, *signature.outputs) for form in walk(slot.port.pattern.form))
    if any(isinstance(form, ContainerForm) for form in forms):
        return "a torch op takes and gives only tensors"
    if any(each.required and each.type not in _KINDS for each in signature.attributes.values()):
        return "a torch op can't have a tensor or a graph as an attribute"
    if not signature.outputs:
        return "it has no output"
    return None


def schema_keyword(name: str) -> str:
    """The name that a schema has for the keyword that users write."""
    if name in _TAKEN_KEYWORDS:
        return f"{name}_"
    return name


def has_taken_keyword(rule: Rule) -> bool:
    return any(each.name in _TAKEN_KEYWORDS for each in rule.signature.attributes.values())


def keywords(rule: Rule) -> dict[str, Attribute]:
    """The attributes that a caller can give, by their names in the schema."""
    declared = rule.signature.attributes.values()
    return {schema_keyword(identifier(each.name)): each for each in declared if each.type in _KINDS}


def schema(rule: Rule, in_place: bool) -> str:
    """With `in_place`, an output that `updates` an input is that argument. Without, it is a new tensor."""
    aliases = {}  # by the name of the input
    if in_place:
        updated = filter(None, (slot.port.updates for slot in rule.signature.outputs))
        aliases = {name: f"(a{index}!)" for index, name in enumerate(updated)}
    parameters = ", ".join(_parameters(rule, aliases))
    returns = [_tensor_type(slot, aliases.get(slot.port.updates or "", "")) for slot in rule.signature.outputs]
    if len(returns) == 1:
        return f"({parameters}) -> {returns[0]}"
    return f"({parameters}) -> ({', '.join(returns)})"


def _parameters(rule: Rule, aliases: dict[str, str]) -> Iterator[str]:
    slots = rule.signature.inputs
    for index, slot in enumerate(slots):
        kind = _tensor_type(slot, aliases.get(slot.port.name, ""))
        if slot.port.scalar:
            kind = _number_type(rule, slot)
        parameter = f"{kind} {identifier(slot.port.name)}"
        if all(later.optional and not later.variadic for later in slots[index:]):
            parameter += "=None"
        yield parameter
    if by_keyword := list(_keyword_parameters(rule)):
        yield "*"
        yield from by_keyword


def _keyword_parameters(rule: Rule) -> Iterator[str]:
    for name, attribute in keywords(rule).items():
        if attribute.required:
            yield f"{_KINDS[attribute.type]} {name}"
        else:
            yield f"{_KINDS[attribute.type]}? {name}=None"
    if any(slot.variadic for slot in rule.signature.outputs):
        yield f"int? {COUNT}=None"
    if reads_opset(rule.sheet):
        yield f"int? {OPSET}=None"


def _tensor_type(slot: Slot, alias: str) -> str:
    return _with_arity(f"Tensor{alias}", slot)


def _number_type(rule: Rule, slot: Slot) -> str:
    allowed = port_dtypes(rule.sheet, slot.port)
    kind = "Scalar"  # any number
    if allowed == ("bool",):
        kind = "bool"
    elif allowed and all(map(dtypes.is_float, allowed)):
        kind = "float"
    elif allowed and all(map(dtypes.integer_range, allowed)):
        kind = "SymInt"
    return _with_arity(kind, slot)


def _with_arity(kind: str, slot: Slot) -> str:
    if slot.variadic:
        return f"{kind}[]"
    if slot.optional:
        return f"{kind}?"
    return kind


def input_types(rule: Rule, slot: Slot) -> list[str]:
    """The types that another's schema may have for this input, with `int` for `SymInt`."""
    kinds = ["Tensor"]
    if slot.port.scalar:
        kinds += ["Scalar", _number_type(rule, slot).rstrip("?[]").replace("SymInt", "int")]
    if "Scalar" in kinds[2:]:  # The sheet takes any number.
        kinds += ["int", "float"]
    if slot.variadic:
        return [f"{kind}[]" for kind in kinds]
    return kinds


def holds_attribute(kind: str, attribute: Attribute) -> bool:
    """Whether an argument of this type can stand for the attribute. ONNX has no bool, so an int is often one."""
    return kind == _KINDS[attribute.type] or (kind, attribute.type) in (("bool", "int"), ("Scalar", "float"))
