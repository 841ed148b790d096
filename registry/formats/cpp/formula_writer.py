"""A formula as a C++ expression over the runtime's `Value`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...diagnostics import OpsheetError, Place, fault
from ...language import ir
from ...symbolic.unknown import UNKNOWN
from .text import STRING, comment, digest, guarded, string, word

# Each has its like in runtime/functions.hpp. `min` and `max` are macros on Windows.
CPP_BUILTINS = {"min": "least", "max": "greatest"} | {
    name: name
    for name in """len sum prod abs floor ceil range zip enumerate all any sorted reversed distinct broadcast put
    slice_len einsum common pairs positions element cast known fresh assume""".split()  # noqa: SIM905
}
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
        number = float(value)
        return f"real({'NAN' if math.isnan(number) else repr(number).replace('inf', 'HUGE_VAL')})"
    if isinstance(value, str):
        return string(value)
    if isinstance(value, list):
        return f"list({braces(literal(item, place) for item in value)})"
    raise refusal(f"a constant of type {type(value).__name__}", "Use a number, a string or a list.", place)


def braces(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def _as_value(code: str) -> str:
    is_bare = code.startswith(('"', "std::")) or code.lstrip("-").isdigit()
    return f"Value({code})" if is_bare else code


def _lambda(body: str, parameter: str = "", first: str = "") -> str:
    return f"[&]{f'({parameter})' * bool(parameter)} {{ {first}return {_as_value(body)}; }}"


class Functions:
    """The C++ of the sheets' own functions, each after those that it calls."""

    def __init__(self) -> None:
        self.blocks: dict[str, list[str]] = {}
        self._names: dict[ir.Function, str] = {}

    def name(self, function: ir.Function) -> str:
        if function not in self._names:
            writer = FormulaWriter(self, {})
            for parameter in function.parameters:
                writer = writer.declaring(parameter)
            names = [writer.locals[parameter] for parameter in function.parameters]
            head = ", ".join(f"Value {name}" for name in names)
            body = f"  return given({braces(names)}, {_lambda(writer.code(function.body))});"
            name = self._names[function] = f"{word(function.name)}_{digest(head + body)}"
            parameters = ", ".join(parameter.name for parameter in function.parameters)
            source = comment(f"{function.name}({parameters}): {function.body.span.text}")
            self.blocks[name] = guarded(name, [*source, f"inline Value {name}({head}) {{", body, "}"])
        return self._names[function]


@dataclass(frozen=True)
class FormulaWriter:
    """An expression that it writes is safe as an operand unless it is a bare literal."""

    functions: Functions
    locals: Mapping[ir.Variable, str]

    def code(self, node: ir.Expression) -> str:
        return _as_value(self.argument(node))

    def argument(self, node: ir.Expression) -> str:
        """Something that converts to a `Value`."""
        match node:
            case ir.Constant(value):
                return literal(value, node.span.place)
            case ir.Name(name) | ir.OwnName(name) | ir.LetName(name):
                return f"var({string(name)})"
            case ir.Local(variable):
                return self.locals[variable]
            case ir.FieldOf(owner, name):
                return f"{self._operand(owner)}.field({string(name)})"
            case ir.Arithmetic("<<" | ">>" as sign):
                raise refusal(f"the operator `{sign}`", "Multiply or divide by a power of 2.", node.span.place)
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
            case ir.ListLiteral(items):
                return f"list({braces(map(self.argument, items))})"
            case ir.FunctionCall(function, arguments):
                return f"{self.functions.name(function)}({', '.join(map(self.argument, arguments))})"
            case ir.BuiltinCall(builtin, arguments) if builtin.name in CPP_BUILTINS:
                return f"fn::{CPP_BUILTINS[builtin.name]}({braces(map(self.argument, arguments))})"
            case ir.BuiltinCall(builtin):
                raise refusal(f"the function `{builtin.name}`", "Write it with other functions.", node.span.place)
            case ir.Comprehension(element, clauses):
                return self._loop(clauses, element)
            case ir.Lookup() | ir.MappingLiteral():
                raise refusal("a mapping", "Write it as `a if key == 1 else b`.", node.span.place)
        raise refusal(f"`{node.span.text}`", "Write it with other operations.", node.span.place)

    def declaring(self, variable: ir.Variable) -> FormulaWriter:
        """No name of the runtime ends in an underscore, and no keyword."""
        options = (f"{word(variable.name)}{number or ''}_" for number in range(len(self.locals) + 1))
        name = next(option for option in options if option not in self.locals.values())
        return replace(self, locals={**self.locals, variable: name})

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
        """A fault is a value, so only a branch that may take long has to wait in a lambda."""
        code = self.argument(node)
        if any(map(_may_take_long, ir.walk(node))):
            return _lambda(code)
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
            body = f"only({inner.argument(test)}, {_lambda(body)})"
        first = "".join(f"Value {name} = {item}; " for name, item in named if _reads(body, name))
        for target, item in reversed(parts):
            if isinstance(target, ir.ListLiteral):
                body, first = f"unpack({item}, {len(target.items)}, {_lambda(body, first=first)})", ""
        turn = _lambda(body, f"Value {parameter}" if _reads(body, parameter) else "Value")
        return f"{function}({self.argument(clause.source)}, {turn})"


def _parts(target: ir.Expression, item: str) -> Iterator[tuple[ir.Expression, str]]:
    """A loop's target and all those inside it, each with the code of what it stands for."""
    yield target, item
    for index, part in enumerate(ir.children(target)):
        yield from _parts(part, f"{item}[{index}]")


def _reads(code: str, name: str) -> bool:
    """g++ warns of a variable that is never read."""
    return name in re.findall(r"\w+", re.sub(STRING, "", code))


def _may_take_long(node: ir.Expression) -> bool:
    if isinstance(node, ir.Arithmetic) and node.sign == "*":  # which may repeat a list
        return any(isinstance(part, ir.ListLiteral | ir.FieldOf) for part in ir.walk(node))
    return isinstance(node, ir.BuiltinCall | ir.FunctionCall | ir.Comprehension | ir.LetName)
