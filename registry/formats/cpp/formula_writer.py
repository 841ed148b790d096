"""A formula as a C++ expression over the runtime's `Value`."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...diagnostics import OpsheetError, Place, fault
from ...language.formula import SIGNS, Formula, Function
from ...language.scope import CONSTANTS
from ...sheets.records import Sheet
from ...symbolic.unknown import UNKNOWN
from .text import STRING, comment, digest, guarded, string, word

# Each has its like in runtime/functions.hpp. `min` and `max` are macros on Windows.
BUILTINS = {"min": "least", "max": "greatest"} | {
    name: name
    for name in """len sum prod abs floor ceil range zip enumerate all any sorted reversed distinct broadcast put
    slice_len einsum common pairs positions element cast known fresh assume""".split()  # noqa: SIM905
}
_CALLED = {"//": "floordiv", "**": "power", "in": "is_in", "not in": "!is_in"}
_INFIX = {"is": "==", "is not": "!="}


def refusal(construct: str, step: str, place: Place | None) -> OpsheetError:
    return fault("cpp-unsupported", f"C++ can't express {construct}\n{step}", place)


def literal(value: Any, place: Place | None) -> str:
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
        self._names: dict[int, str] = {}

    def name(self, function: Function) -> str:
        if id(function) not in self._names:
            writer = Writer(function.formula, None, self, {})
            for parameter in function.parameters:
                writer = writer.declaring(parameter)
            names = [writer.locals[parameter] for parameter in function.parameters]
            head = ", ".join(f"Value {name}" for name in names)
            body = f"  return given({braces(names)}, {_lambda(writer.code(function.formula.tree))});"
            name = self._names[id(function)] = f"{word(function.name)}_{digest(head + body)}"
            source = comment(f"{function.name}({', '.join(function.parameters)}): {function.formula.text}")
            self.blocks[name] = guarded(name, [*source, f"inline Value {name}({head}) {{", body, "}"])
        return self._names[id(function)]


@dataclass(frozen=True)
class Writer:
    """There is one method for each kind of node. An expression is safe as an operand unless it is a bare literal."""

    formula: Formula
    sheet: Sheet | None  # None in a function, which sees only its arguments
    functions: Functions
    locals: Mapping[str, str]
    used: frozenset[str] = frozenset()  # the C++ names in sight

    def whole(self) -> str:
        return _as_value(self.argument(self.formula.tree))

    def argument(self, node: ast.expr) -> str:
        method = getattr(self, f"_{type(node).__name__.lower()}", None)
        if method is None:
            raise self._refusal(f"`{self.formula.part(node).text}`", "Write it with other operations.", node)
        return method(node)

    def code(self, node: ast.expr) -> str:
        return _as_value(self.argument(node))

    def declaring(self, name: str) -> Writer:
        """No name of the runtime ends in an underscore, and no keyword."""
        options = (f"{word(name)}{number or ''}_" for number in range(len(self.used) + 1))
        local = next(option for option in options if option not in self.used)
        return replace(self, locals={**self.locals, name: local}, used=self.used | {local})

    def _refusal(self, construct: str, step: str, node: ast.expr) -> OpsheetError:
        return refusal(construct, step, self.formula.place_of(node))

    def _operand(self, node: ast.expr, bare: bool = False) -> str:
        code = self.argument(node)
        if isinstance(node, ast.BinOp | ast.Compare | ast.UnaryOp) and not _is_number(node):
            is_call = isinstance(node, ast.BinOp) and SIGNS[type(node.op)] in _CALLED
            return code if is_call else f"({code})"
        return code if bare else _as_value(code)

    def _lazy(self, node: ast.expr) -> str:
        """A fault is a value, so only a branch that may take long has to wait in a lambda."""
        lets = self.sheet.lets if self.sheet else {}
        costly = any(
            isinstance(part, ast.Call | ast.ListComp | ast.GeneratorExp)
            or (isinstance(part, ast.BinOp) and isinstance(part.op, ast.Mult) and _holds_list(part))
            or (isinstance(part, ast.Name) and part.id in lets)
            for part in ast.walk(node)
        )
        code = self.argument(node)
        return _lambda(code) if costly else code if code.lstrip("-").isdigit() else _as_value(code)

    def _constant(self, node: ast.Constant) -> str:
        return literal(node.value, self.formula.place_of(node))

    def _name(self, node: ast.Name) -> str:
        if node.id in self.locals:
            return self.locals[node.id]
        if node.id in CONSTANTS and not (self.sheet and node.id in self.sheet.names):
            return literal(CONSTANTS[node.id], None)
        return f"var({string(node.id)})"

    def _attribute(self, node: ast.Attribute) -> str:
        return f"{self._operand(node.value)}.field({string(node.attr)})"

    def _binary(self, left: ast.expr, sign: str, right: ast.expr) -> str:
        if sign in _CALLED:
            return f"{_CALLED[sign]}({self.argument(left)}, {self.argument(right)})"
        return f"{self._operand(left)} {_INFIX.get(sign, sign)} {self._operand(right, bare=True)}"

    def _binop(self, node: ast.BinOp) -> str:
        return self._binary(node.left, SIGNS[type(node.op)], node.right)

    def _unaryop(self, node: ast.UnaryOp) -> str:
        if _is_number(node):
            return literal(ast.literal_eval(node), self.formula.place_of(node))
        sign = "!" if isinstance(node.op, ast.Not) else "-" if isinstance(node.op, ast.USub) else "+"
        return sign + self._operand(node.operand)

    def _compare(self, node: ast.Compare) -> str:
        signs = [SIGNS[type(op)] for op in node.ops]
        if signs in (["is"], ["is not"]) and getattr(node.comparators[0], "id", None) == "unknown":
            return f"{'!' * (signs != ['is'])}is_unknown({self.argument(node.left)})"
        if len(signs) == 1:
            return self._binary(node.left, signs[0], node.comparators[0])
        rest = (f"{string(sign)}, {self.argument(operand)}" for sign, operand in zip(signs, node.comparators))
        return f"chain({braces([self.argument(node.left), *rest])})"

    def _boolop(self, node: ast.BoolOp) -> str:
        first, *rest = node.values
        right = self._lazy(ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0])
        return f"{'either' if isinstance(node.op, ast.Or) else 'both'}({self.argument(first)}, {right})"

    def _ifexp(self, node: ast.IfExp) -> str:
        return f"when({self.argument(node.test)}, {self._lazy(node.body)}, {self._lazy(node.orelse)})"

    def _subscript(self, node: ast.Subscript) -> str:
        if not isinstance(node.slice, ast.Slice):
            return f"{self._operand(node.value)}[{self.argument(node.slice)}]"
        limits = [node.slice.lower, node.slice.upper, *filter(None, [node.slice.step])]
        return f"slice({', '.join(self.argument(part) if part else 'none' for part in (node.value, *limits))})"

    def _starred(self, node: ast.Starred) -> str:
        return f"star({self.argument(node.value)})"

    def _list(self, node: ast.List | ast.Tuple) -> str:
        return f"list({braces(map(self.argument, node.elts))})"

    _tuple = _list

    def _call(self, node: ast.Call) -> str:
        assert isinstance(node.func, ast.Name)
        name, given = node.func.id, [*node.args, *(keyword.value for keyword in node.keywords)]
        if own := self.formula.functions.get(name):
            if any(isinstance(argument, ast.Starred) for argument in given):
                raise self._refusal(f"`*` in a call of the function `{name}`", "Give each argument.", node)
            return f"{self.functions.name(own)}({', '.join(map(self.argument, given))})"
        if name not in BUILTINS:
            raise self._refusal(f"the function `{name}`", "Write it with other functions.", node)
        return f"fn::{BUILTINS[name]}({braces(map(self.argument, given))})"

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> str:
        return self._loop(node.generators, node.elt)

    _generatorexp = _listcomp

    def _loop(self, clauses: list[ast.comprehension], element: ast.expr) -> str:
        clause, *rest = clauses
        key = clause.target.id if isinstance(clause.target, ast.Name) else "item "  # which no formula can name
        inner = self.declaring(key)
        parameter = inner.locals[key]
        parts = [] if isinstance(clause.target, ast.Name) else list(_parts(clause.target, parameter))
        named = []
        for target, item in parts:
            if isinstance(target, ast.Name):
                inner = inner.declaring(target.id)
                named.append((inner.locals[target.id], item))
        plain = not rest and not clause.ifs
        body = inner._loop(rest, element) if rest else inner.argument(element)
        body = body if rest or plain else f"list({{{body}}})"
        for test in reversed(clause.ifs):
            body = f"only({inner.argument(test)}, {_lambda(body)})"
        first = "".join(f"Value {name} = {item}; " for name, item in named if _reads(body, name))
        for target, item in reversed(parts):
            if isinstance(target, ast.Tuple | ast.List):
                body, first = f"unpack({item}, {len(target.elts)}, {_lambda(body, first=first)})", ""
        turn = _lambda(body, f"Value {parameter}" if _reads(body, parameter) else "Value")
        return f"{'each' if plain else 'gather'}({self.argument(clause.iter)}, {turn})"


def _parts(target: ast.expr, item: str) -> Iterator[tuple[ast.expr, str]]:
    """A loop's target and all those inside it, each with the code of what it stands for."""
    yield target, item
    for index, part in enumerate(target.elts if isinstance(target, ast.Tuple | ast.List) else ()):
        yield from _parts(part, f"{item}[{index}]")


def _reads(code: str, name: str) -> bool:
    """g++ warns of a variable that is never read."""
    return name in re.findall(r"\w+", re.sub(STRING, "", code))


def _is_number(node: ast.expr) -> bool:
    """Whether it is a number with a sign."""
    match node:
        case ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant(value)):
            return type(value) in (int, float)
    return False


def _holds_list(node: ast.expr) -> bool:
    return any(isinstance(part, ast.List | ast.Tuple | ast.Attribute) for part in ast.walk(node))
