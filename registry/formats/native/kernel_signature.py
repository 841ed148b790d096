"""The C++ function that a sheet asks its user for, and the dtypes that it is called with."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...diagnostics import OpsheetError, Place, fault
from ...language import ir, pattern
from ...language.pattern import BLANKS, Alternatives, ComputedHead, FixedDtypes, TypeVariable, tensor_forms
from ...onnx_defs import history
from ...sheets.possible_dtypes import dtype_cases, heads, is_computed, port_dtypes
from ...sheets.records import Attribute, Port, Sheet
from ..cpp.text import identifier, local_name, word

_ARITHMETIC = {
    "float32": "float",
    "float64": "double",
    "float16": "opsheet::float16",
    "bfloat16": "opsheet::bfloat16",
    **{f"{sign}int{bits}": f"std::{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "bool": "bool",
}
_FLOAT8 = ("float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "float8e8m0")
CPP_TYPES = _ARITHMETIC | {name: f"opsheet::{name}" for name in _FLOAT8}
_ATTRIBUTE_TYPES = {
    "int": "std::int64_t",
    "float": "float",
    "bool": "bool",
    "string": "std::string_view",
    "dtype": "std::string_view",
    "ints": "opsheet::Span<std::int64_t>",
    "floats": "opsheet::Span<float>",
}
_MOST_CASES = 256


@dataclass(frozen=True, slots=True)
class TensorArgument:
    port: Port
    name: str
    role: str  # In, Out or Sized
    dtype: str | None  # if the sheet fixes it
    parameter: str | None  # of the template. With neither, each tensor of the list has a dtype of its own.

    @property
    def type(self) -> str:
        element = self.parameter or CPP_TYPES.get(self.dtype or "", "void")
        tensor = f"opsheet::{self.role}<{element}>"
        return tensor if self.port.variadic is None else f"opsheet::List<{tensor}>"

    def dtype_in(self, case: Mapping[str, str]) -> str | None:
        return case[self.parameter] if self.parameter else self.dtype


@dataclass(frozen=True, slots=True)
class AttributeArgument:
    attribute: Attribute
    name: str
    type: str


@dataclass(frozen=True, slots=True)
class KernelSignature:
    sheet: Sheet
    op: str
    namespace: str
    name: str
    parameters: tuple[str, ...]  # of the template
    inputs: tuple[TensorArgument, ...]
    outputs: tuple[TensorArgument, ...]
    attributes: tuple[AttributeArgument, ...]
    cases: tuple[Mapping[str, str], ...]  # a dtype for each parameter
    left_out: tuple[str, ...]  # dtypes that the sheet lists, and that have no C++ type

    @property
    def arguments(self) -> tuple[TensorArgument | AttributeArgument, ...]:
        return (*self.inputs, *self.outputs, *self.attributes)

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}::{self.name}"

    @property
    def template(self) -> str:
        """Empty for a plain function."""
        if not self.parameters:
            return ""
        return f"template <{', '.join(f'class {name}' for name in self.parameters)}>"

    def head(self, name: str) -> str:
        return f"opsheet::Status {name}({', '.join(f'{each.type} {each.name}' for each in self.arguments)})"

    @property
    def text(self) -> str:
        """On one line. A library keeps it, to tell whether a sheet still fits its kernel."""
        return f"{self.template} {self.head(self.qualified_name)}".strip()


def native_refusal(construct: str, step: str, place: Place | None) -> OpsheetError:
    cause = f"a native library can't have {construct}"
    return fault("export-unsupported", cause, place, help=step, construct=construct)


def kernel_signature(sheet: Sheet, op: str) -> KernelSignature:
    """Raises OpsheetError for a sheet that no C++ kernel can serve."""
    if history(sheet.domain, op):
        raise native_refusal("a standard op", "The runtimes have their own. Give it another domain.", sheet.place)
    arguments = _Arguments(sheet)
    inputs = tuple(arguments.tensor(port, "In") for port in sheet.inputs)
    outputs = tuple(arguments.tensor(port, "Sized" if is_sized(sheet, port) else "Out") for port in sheet.outputs)
    attributes = tuple(map(arguments.attribute, sheet.attributes.values()))
    parameters = sorted(arguments.parameters.values(), key=lambda parameter: not parameter.is_type_variable)
    listed = {dtype for parameter in parameters for dtype in parameter.listed}
    namespace = identifier(sheet.domain)
    if namespace in ("std", "opsheet"):
        namespace += "_"
    return KernelSignature(
        sheet,
        op,
        namespace,
        _function_name(sheet, op),
        tuple(parameter.name for parameter in parameters),
        inputs,
        outputs,
        attributes,
        _cases(sheet, parameters),
        tuple(sorted(listed - CPP_TYPES.keys())),
    )


def _function_name(sheet: Sheet, op: str) -> str:
    """The sheets of one op are told apart by their `when`, which stays as it is if they change places."""
    if sheet.when is None:
        return identifier(op)
    signs = {"==": " ", "!=": " not ", "<=": " to ", ">=": " from ", "<": " below ", ">": " above ", "-": " minus "}
    text = sheet.when.text
    for sign, name in signs.items():
        text = text.replace(sign, name)
    return identifier(f"{word(op)}_{text}")


def is_sized(sheet: Sheet, port: Port) -> bool:
    """Whether the sheet may leave some of an output's shape to the data."""
    if port.updates:
        return False
    if any(isinstance(form, Alternatives) and all(form.options) for form in pattern.walk(port.pattern.form)):
        return True
    formulas = []
    for form in tensor_forms(port.pattern):
        if form.items is None and (not isinstance(form.dtype, ComputedHead) or form.head in sheet.attributes):
            return True
        if any(item.name in BLANKS for item in form.items or ()):
            return True
        formulas += [item.formula for item in form.items] if form.items is not None else [form.formula]
    names = {name for formula in formulas for name in formula.all_names()} | set(port.variadic or ())
    names |= {name for each in names & sheet.lets.keys() for name in sheet.lets[each].all_names()}
    formulas += [sheet.lets[name] for name in names & sheet.lets.keys()]
    return any(map(_is_left_to_data, ir.walk_with_functions(formula.tree for formula in formulas)))


def _is_left_to_data(node: ir.Expression) -> bool:
    if isinstance(node, ir.BuiltinCall):
        return node.builtin.name == "fresh"
    return isinstance(node, ir.Constant) and node.span.text in ("?", "unknown")


@dataclass(frozen=True, slots=True, eq=False)
class _Parameter:
    name: str
    head: str
    port: Port  # the first that has it
    listed: tuple[str, ...]  # empty for any dtype
    is_type_variable: bool


class _Arguments:
    """Names each argument, and gathers the template's parameters on the way."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._taken = {"opsheet"}
        self._tensors: dict[str, TensorArgument] = {}
        self.parameters: dict[str | tuple[str, str], _Parameter] = {}

    def _name(self, text: str) -> str:
        self._taken.add(name := local_name(text, self._taken))
        return name

    def attribute(self, attribute: Attribute) -> AttributeArgument:
        if attribute.type not in _ATTRIBUTE_TYPES:
            construct = f"an attribute of type {attribute.type}, as `{attribute.outside}` is"
            raise native_refusal(construct, "Make it an input, or one string.", attribute.place)
        kind = _ATTRIBUTE_TYPES[attribute.type]
        if not attribute.required and attribute.default is None:
            kind = f"std::optional<{kind}>"
        return AttributeArgument(attribute, self._name(attribute.name), kind)

    def tensor(self, port: Port, role: str) -> TensorArgument:
        argument = TensorArgument(port, self._name(port.name), role, *self._dtype_or_parameter(port, role))
        if argument.dtype and argument.dtype not in CPP_TYPES:
            raise _no_type(port, [argument.dtype])
        return self._tensors.setdefault(port.name, argument) if role == "In" else argument

    def _dtype_or_parameter(self, port: Port, role: str) -> tuple[str | None, str | None]:
        sheet, names = self._sheet, heads(port)
        head = names[0] if len(names) == 1 else ""
        if whole := self._tensors.get(port.updates or head):
            return whole.dtype, whole.parameter
        if set(names) & set(port.variadic or ()):
            return None, None
        listed = port_dtypes(sheet, port)
        kinds = [form.dtype for form in tensor_forms(port.pattern)]
        if len(listed) == 1 and all(isinstance(kind, FixedDtypes) for kind in kinds):
            return listed[0], None
        is_variable = bool(head) and isinstance(kinds[0], TypeVariable)
        # Only a name is shared: two tensors of the set `floating` may differ.
        key = head if head in sheet.names else (role, port.name)
        if key not in self.parameters:
            text = head if is_variable or head in sheet.lets else f"{word(head or port.name)}_type"
            if head not in sheet.names:
                text = f"{word(port.name)}_type"
            self.parameters[key] = _Parameter(self._name(text), head, port, listed, is_variable)
        return None, self.parameters[key].name


def _no_type(port: Port, dtypes: Sequence[str]) -> OpsheetError:
    construct = f"a tensor of {' or '.join(dtypes)}, as `{port.outside}` is"
    return native_refusal(construct, "Pass its bytes as uint8, or write the kernel in Python.", port.pattern.place)


def _cases(sheet: Sheet, parameters: Sequence[_Parameter]) -> tuple[Mapping[str, str], ...]:
    """A dtype that a formula computes follows the others, so the kernel is compiled for no pair that can't occur."""
    free = [each for each in parameters if not is_computed(sheet, each.port)]
    options = [_usable(each.listed) for each in free]
    for parameter, dtypes in zip(free, options):
        if not dtypes:
            raise _no_type(parameter.port, parameter.listed)
    cases: list[Mapping[str, str]] = []
    if math.prod(map(len, options)) <= _MOST_CASES:
        for choice in itertools.product(*options):
            cases += _with_computed(sheet, parameters, dict(zip(free, choice)))
    if not 0 < len(cases) <= _MOST_CASES:
        construct = f"an op with more than {_MOST_CASES} combinations of dtypes, or none that C++ has"
        raise native_refusal(construct, "List the dtypes that you need under `types`.", sheet.place)
    return tuple(cases)


def _with_computed(
    sheet: Sheet, parameters: Sequence[_Parameter], chosen: Mapping[_Parameter, str]
) -> Iterator[Mapping[str, str]]:
    limits = {each.head if each.head in sheet.names else each.port.name: [dtype] for each, dtype in chosen.items()}
    options = []
    for parameter in parameters:
        if parameter in chosen:
            options.append([chosen[parameter]])
            continue
        found = [case.computed[parameter.port.name] for case in dtype_cases(sheet, [parameter.port], limits)]
        options.append(list(dict.fromkeys(dtype for each in found if each != () for dtype in _usable(each or ()))))
    for choice in itertools.product(*options):
        yield {parameter.name: dtype for parameter, dtype in zip(parameters, choice)}


def _usable(listed: Sequence[str]) -> list[str]:
    """Where a sheet lists no dtype, a kernel is called with those that C++ can compute with."""
    return [dtype for dtype in listed or _ARITHMETIC if dtype in CPP_TYPES]
