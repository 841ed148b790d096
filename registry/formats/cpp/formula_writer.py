"""A formula as a C++ expression over the runtime's `Value`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from ...diagnostics import OpsheetError, Place, fault
from ...language import ir
from ...language.builtins import BUILTINS, CORE_BUILTINS
from ...language.formula import Formula
from ...language.kinds import FRACTION, INT
from ...symbolic.unknown import UNKNOWN
from .text import STRING, comment, digest, guarded, local_name, string, word

# Each has its like in runtime/functions.hpp. `min` and `max` are macros on Windows.
CPP_BUILTINS = {name: name for name in BUILTINS if name not in {"einsum_macs", *CORE_BUILTINS}} | {
    "min": "least",
    "max": "greatest",
    "int": "to_int",
}
_FIELDS = {"kind": "tensor_kind", "item": "content"}
_MAKE_LONG_LISTS = ("range", "positions", "pairs")
_CALLED = {"//": "floordiv", "**": "power", "in": "is_in", "not in": "!is_in", "or": "either", "and": "both"}
_INFIX = {"is": "==", "is not": "!=", "not": "!"}


def refusal(construct: str, step: str, place: Place | None) -> OpsheetError:
    return fault("cpp-unsupported", f"C++ can't express {construct}", place, help=step, construct=construct)


def literal(value: object, place: Place | None) -> str:
    """Something that converts to a `Value`."""
    if value is None or value is UNKNOWN:
        return "none" if value is None else "unknown"
    if isinstance(value, bool):
        return f"Value({str(value).lower()})"
    if isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise refusal("an integer of more than 64 bits", "Use a smaller number.", place)
        return str(value) if abs(value) < 2**31 else "Value(INT64_MIN)" if value == -(2**63) else f"Value({value}LL)"
    if isinstance(value, float | np.floating):
        return f"real({float_literal(value)})"
    if isinstance(value, str):
        return string(value)
    if isinstance(value, list):
        return f"list({braces(literal(item, place) for item in value)})"
    raise refusal(f"a constant of type {type(value).__name__}", "Use a number, a string or a list.", place)


def float_literal(value: float | np.floating) -> str:
    """The nearest float32, which is what a number in a sheet means."""
    with np.errstate(over="ignore"):
        number = np.float32(value)
    if math.isnan(number):
        return "NAN"
    if math.isinf(number):
        return str(number).replace("inf", "HUGE_VALF")
    return f"{number!s}f"


def braces(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def _as_value(code: str) -> str:
    is_bare = code.startswith(('"', "std::")) or code.lstrip("-").isdigit()
    return f"Value({code})" if is_bare else code


def lambda_of(body: str, parameter: str = "", first: str = "") -> str:
    head = f"[&]({parameter})" if parameter else "[&]"
    return f"{head} {{ {first}return {_as_value(body)}; }}"


class Functions:
    """The C++ of the sheets' own functions, each after those that it calls."""

    def __init__(self) -> None:
        self.blocks: dict[str, list[str]] = {}
        self._names: dict[ir.Function, str] = {}

    def name(self, function: ir.Function) -> str:
        if function not in self._names:
            writer = FormulaWriter(self, _no_name, {}, {}, frozenset())
            for parameter in function.parameters:
                writer = writer.declaring(parameter)
            names = [writer.locals[parameter] for parameter in function.parameters]
            head = ", ".join(f"Value {name}" for name in names)
            body = f"  return given({braces(names)}, {lambda_of(writer.code(function.body))});"
            name = self._names[function] = f"{word(function.name)}_{digest(head + body)}"
            parameters = ", ".join(parameter.name for parameter in function.parameters)
            source = comment(f"{function.name}({parameters}): {function.body.span.text}")
            self.blocks[name] = guarded(name, [*source, f"inline Value {name}({head}) {{", body, "}"])
        return self._names[function]


@dataclass(frozen=True)
class FormulaWriter:
    """An expression that it writes is safe as an operand unless it is a bare literal."""

    functions: Functions
    read: Callable[[str], str]  # gives the code of a name of the sheet
    own: Mapping[str, str]  # the code of each name that the tensor at hand has to itself
    locals: Mapping[ir.Variable, str]
    taken: Set[str]  # the variables around the expression

    def checked(self, formula: Formula) -> str:
        """Code whose faults name the formula."""
        code = self.code(formula.tree)
        if isinstance(formula.tree, ir.Constant | ir.Name | ir.OwnName | ir.LetName):
            return code
        return f"formula({code}, {string(formula.text)})"

    def code(self, node: ir.Expression) -> str:
        return _as_value(self.argument(node))

    def argument(self, node: ir.Expression) -> str:
        """Something that converts to a `Value`."""
        match node:
            case ir.Constant(value):
                return literal(value, node.span.place)
            case ir.Name(name) | ir.LetName(name):
                return self.read(name)
            case ir.OwnName(name):
                return self.own.get(name, "none")
            case ir.Local(variable):
                return self.locals[variable]
            case ir.FieldOf(owner, name):
                return f"{self._operand(owner)}.{_FIELDS.get(name, name)}()"
            case ir.Arithmetic(sign, left, right) | ir.Comparison([left, right], [sign]):
                return self._binary(left, sign, right)
            case ir.Comparison([first, *others], signs):
                rest = (f"{string(sign)}, {self.argument(operand)}" for sign, operand in zip(signs, others))
                return f"chain({braces([self.argument(first), *rest])})"
            case ir.Unary(sign, operand):
                return _INFIX.get(sign, sign) + self._operand(operand)
            case ir.IsUnknown(operand):
                return f"is_unknown({self.argument(operand)})"
            case ir.Junction(word, left, right):
                return f"{_CALLED[word]}({self.argument(left)}, {self._lazy(right)})"
            case ir.Conditional(test, yes, no):
                return f"when({self.argument(test)}, {self._lazy(yes)}, {self._lazy(no)})"
            case ir.Index(items, ir.Cut() as cut):
                return self._slice(items, cut)
            case ir.Index(items, index):
                return f"{self._operand(items)}[{self.argument(index)}]"
            case ir.Spread(items):
                return f"star({self.argument(items)})"
            case ir.ListLiteral(items) | ir.MappingLiteral(items):
                return f"list({braces(map(self.argument, items))})"
            case ir.FunctionCall(function, arguments):
                return f"{self.functions.name(function)}({', '.join(map(self.argument, arguments))})"
            case ir.BuiltinCall():
                return self._builtin(node)
            case ir.Comprehension(element, clauses):
                return self._loop(clauses, element)
            case ir.Lookup(mapping, key):
                keys, options = braces(map(self.argument, mapping.keys)), braces(map(self._lazy, mapping.items))
                return f"lookup({self.argument(key)}, {keys}, {options})"
        raise refusal(f"`{node.span.text}`", "Write it with other operations.", node.span.place)

    def declaring(self, variable: ir.Variable) -> FormulaWriter:
        name = local_name(variable.name, {*self.taken, *self.locals.values()})
        return replace(self, locals={**self.locals, variable: name})

    def _builtin(self, node: ir.BuiltinCall) -> str:
        builtin = node.builtin
        if builtin.name not in CPP_BUILTINS:
            raise refusal(f"the function `{builtin.name}`", "Write it with other functions.", node.span.place)
        name, arguments = CPP_BUILTINS[builtin.name], ", ".join(map(self.argument, node.arguments))
        if any(parameter.repeats for parameter in builtin.parameters):
            return f"{name}({{{arguments}}})"
        return f"{name}({arguments})"

    def _operand(self, node: ir.Expression, may_be_bare: bool = False) -> str:
        code = self.argument(node)
        if isinstance(node, ir.Arithmetic) and node.sign in _CALLED:
            return code
        if isinstance(node, ir.Arithmetic | ir.Comparison | ir.Unary):
            return f"({code})"
        if may_be_bare:
            return code
        return _as_value(code)

    def _lazy(self, node: ir.Expression) -> str:
        """A fault is a value, so a branch of plain arithmetic need not wait in a lambda."""
        code = self.argument(node)
        waiting = ir.BuiltinCall | ir.FunctionCall | ir.Comprehension | ir.LetName | ir.Index
        if is_costly(node) or any(isinstance(part, waiting) for part in ir.walk(node)):
            return lambda_of(code)
        if code.lstrip("-").isdigit():
            return code
        return _as_value(code)

    def _binary(self, left: ir.Expression, sign: str, right: ir.Expression) -> str:
        if sign in _CALLED:
            return f"{_CALLED[sign]}({self.argument(left)}, {self.argument(right)})"
        return f"{self._operand(left)} {_INFIX.get(sign, sign)} {self._operand(right, may_be_bare=True)}"

    def _slice(self, items: ir.Expression, cut: ir.Cut) -> str:
        limits = [self.argument(limit) if limit else "none" for limit in (cut.start, cut.stop)]
        if cut.step:
            limits.append(self.argument(cut.step))
        return f"slice({self.argument(items)}, {', '.join(limits)})"

    def _loop(self, clauses: Sequence[ir.Clause], element: ir.Expression) -> str:
        """`each` gives one item for each turn, and `gather` joins the lists that the turns give."""
        clause, *rest = clauses
        if isinstance(clause.target, ir.Local):
            inner = self.declaring(clause.target.variable)
            parameter, parts = inner.locals[clause.target.variable], []
        else:
            inner = self.declaring(whole := ir.Variable("item"))
            parameter = inner.locals[whole]
            parts = list(_parts(clause.target, parameter))
        named = []
        for target, item in parts:
            if isinstance(target, ir.Local):
                inner = inner.declaring(target.variable)
                named.append((inner.locals[target.variable], item))
        if rest:
            function, body = "gather", inner._loop(rest, element)
        elif clause.tests:
            function, body = "gather", f"list({{{inner.argument(element)}}})"
        else:
            function, body = "each", inner.argument(element)
        for test in reversed(clause.tests):
            body = f"only({inner.argument(test)}, {lambda_of(body)})"
        first = "".join(f"Value {name} = {item}; " for name, item in named if reads(body, name))
        for target, item in reversed(parts):
            if isinstance(target, ir.ListLiteral):
                body, first = f"unpack({item}, {len(target.items)}, {lambda_of(body, first=first)})", ""
        turn = lambda_of(body, f"Value {parameter}" if reads(body, parameter) else "Value")
        return f"{function}({self.argument(clause.source)}, {turn})"


def _parts(target: ir.Expression, item: str) -> Iterator[tuple[ir.Expression, str]]:
    """A loop's target and all those inside it, each with the code of what it stands for."""
    yield target, item
    for index, part in enumerate(ir.children(target)):
        yield from _parts(part, f"{item}[{index}]")


def reads(code: str, name: str) -> bool:
    """g++ warns of a variable that is never read."""
    return name in re.findall(r"\w+", re.sub(STRING, "", code))


def is_costly(tree: ir.Expression) -> bool:
    """Whether its work may grow with the sizes, and not only with the ranks."""
    for node in ir.walk_with_functions([tree]):
        if isinstance(node, ir.BuiltinCall) and node.builtin.name in _MAKE_LONG_LISTS:
            return True
        if (
            isinstance(node, ir.Arithmetic) and node.sign == "*" and node.kind not in (INT, FRACTION)
        ):  # It may repeat a list.
            return True
    return False


def _no_name(name: str) -> str:
    raise AssertionError(f"a function sees only its parameters, and not `{name}`")
