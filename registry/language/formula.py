"""Formulas: text becomes a tree once, and the tree becomes closures on first use."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ..diagnostics import OpsheetError, Place, fault
from ..symbolic.conditions import Open
from ..symbolic.dims import TooLargeError
from ..symbolic.unknown import UNKNOWN
from ..text.located import Text
from . import operators, syntax_hints
from .builtins import FUNCTIONS
from .operators import as_list, show, truth
from .scope import FORMULA_ERRORS, Callback, Scope

MAX_LENGTH = 10_000
MAX_DEPTH = 100

SIGNS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not"},
}
Slots: TypeAlias = Mapping[str, object]  # the key in the scope of each parameter and loop variable


@dataclass(frozen=True)
class Formula:
    """A tree, parsed from `origin` at `offset`. Call it with a scope."""

    tree: ast.expr
    origin: Text
    functions: Mapping[str, Function]
    offset: int = 0

    def part(self, tree: ast.expr) -> Formula:
        return Formula(tree, self.origin, self.functions, self.offset)

    def _extent(self, tree: ast.AST) -> tuple[int, int]:
        data = self.origin[self.offset :].encode()  # ast counts bytes
        start, end = (
            len(data[: getattr(tree, key)].decode(errors="ignore")) for key in ("col_offset", "end_col_offset")
        )
        return self.offset + start, self.offset + end

    @property
    def text(self) -> str:
        return " ".join(self.origin[slice(*self._extent(self.tree))].split())

    @property
    def place(self) -> Place:
        return self.place_of(self.tree)

    def place_of(self, tree: ast.AST) -> Place:
        return self.origin.span(*self._extent(tree))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names that it reads from the scope."""
        nodes = list(ast.walk(self.tree))
        called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
        names = sorted(
            (n for n in nodes if isinstance(n, ast.Name) and id(n) not in called), key=lambda n: n.col_offset
        )
        return tuple(dict.fromkeys(name.id for name in names if not _is_loop_variable(name, nodes)))

    @cached_property
    def _callback(self) -> Callback:
        return Compiler(self.functions, {}).compile(self.tree)

    def __call__(self, scope: Scope) -> Any:
        try:
            return self._callback(scope)
        except OpsheetError as error:
            raise error.at(self.place) from None
        except TooLargeError:
            return UNKNOWN
        except (*FORMULA_ERRORS, RecursionError) as error:
            raise fault("formula-failed", f"`{self.text}` can't be computed: {error}", self.place) from None

    def __str__(self) -> str:
        return self.text


def _is_loop_variable(name: ast.Name, nodes: list[ast.AST]) -> bool:
    for loop in nodes:
        if isinstance(loop, ast.ListComp | ast.GeneratorExp):
            bound = {n.id for clause in loop.generators for n in ast.walk(clause.target) if isinstance(n, ast.Name)}
            if name.id in bound and name in ast.walk(loop) and name not in ast.walk(loop.generators[0].iter):
                return True
    return False


@dataclass(frozen=True)
class Function:
    """A formula with parameters, from a `functions` document."""

    name: str
    parameters: tuple[str, ...]
    formula: Formula

    @cached_property
    def call(self) -> Callable[..., Any]:
        slots = {name: object() for name in self.parameters}
        body = Compiler(self.formula.functions, slots).compile(self.formula.tree)

        def call(scope: Scope, *arguments: Any) -> Any:
            scope.spend(1)
            scope.update(zip(slots.values(), arguments))
            return body(scope)

        return call


@dataclass(frozen=True)
class Template:
    """A message in which each `{…}` is a formula."""

    text: str
    parts: tuple[str | Formula, ...]

    def __call__(self, scope: Scope) -> str:
        return "".join(part if isinstance(part, str) else show(scope.perhaps(part)) for part in self.parts)


def parse_tree(origin: Text, text: str, offset: int = 0) -> ast.expr:
    """`text` stands in `origin` at `offset`, or is as wide as what stands there."""
    if len(text) > MAX_LENGTH:
        raise fault("too-large", f"a formula has at most {MAX_LENGTH:,} characters\nUse `let`.", origin.place)
    try:
        # Python warns of `\d` and `1if`. Its filters are global, so they are touched only then.
        with warnings.catch_warnings(action="ignore") if re.search(r"\\|\b[\d.]+[a-df-z]", text) else nullcontext():
            tree = ast.parse(re.sub(r"[\n\r\t\f]", " ", text), mode="eval").body
    except SyntaxError as error:
        start = offset + max(0, min((error.offset or len(text)) - 1, len(text) - 1))
        message = f"`{origin[offset : offset + len(text)].strip()[:200]}` can't be read: {error.msg}"
        message += (
            syntax_hints.formula_hint(origin[offset : offset + len(text)]) if "?" in text or "?" not in origin else ""
        )
        raise fault("syntax", message, origin.span(start, start + 1)) from None
    except (RecursionError, MemoryError, ValueError):
        raise fault("syntax", "the formula nests too deeply or holds a null character", origin.place) from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH if len(text) > MAX_DEPTH else 0):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if len(text) > MAX_DEPTH and level:
        raise fault("too-large", f"the formula nests deeper than {MAX_DEPTH} levels\nUse `let`.", origin.place)
    return tree


def parse_formula(origin: Text, functions: Mapping[str, Function], start: int = 0, end: int | None = None) -> Formula:
    text = origin[start:end]
    start += len(text) - len(text.lstrip())
    return Formula(parse_tree(origin, text.lstrip(), start), origin, functions, start)


def parse_template(origin: Text, functions: Mapping[str, Function]) -> Template:
    parts: list[str | Formula] = []
    for match in re.finditer(r"\{\{|\}\}|\{([^{}]*)\}|[^{}]+|.", origin, re.DOTALL):
        if match[0] in ("{", "}"):
            message = "this brace has no partner\nFor a plain brace, write it twice."
            raise fault("syntax", message, origin.span(*match.span()))
        if match[1] is None:
            parts.append(match[0][0] if match[0] in ("{{", "}}") else match[0])
        else:
            parts.append(parse_formula(origin, functions, *match.span(1)))
    return Template(str(origin), tuple(parts))


@dataclass(frozen=True)
class Compiler:
    """Turns a tree that `kinds.py` has accepted into closures. There is one method for each kind of node."""

    functions: Mapping[str, Function]
    slots: Slots

    def compile(self, node: ast.expr) -> Callback:
        return getattr(self, f"_{type(node).__name__.lower()}")(node)

    def _constant(self, node: ast.Constant) -> Callback:
        with np.errstate(over="ignore"):
            value = np.float32(node.value) if isinstance(node.value, float) else node.value
        return lambda scope: value

    def _name(self, node: ast.Name) -> Callback:
        key = self.slots.get(node.id, node.id)
        return lambda scope: scope[key]

    def _attribute(self, node: ast.Attribute) -> Callback:
        owner, name = self.compile(node.value), node.attr
        return lambda scope: operators.field(owner(scope), name)

    def _binop(self, node: ast.BinOp) -> Callback:
        left, sign, right = self.compile(node.left), SIGNS[type(node.op)], self.compile(node.right)
        return lambda scope: operators.arithmetic(sign, left(scope), right(scope), scope)

    def _unaryop(self, node: ast.UnaryOp) -> Callback:
        operand = self.compile(node.operand)
        if isinstance(node.op, ast.Not):
            return lambda scope: scope.facts.negate(truth(operand(scope), scope.facts))
        factor = -1 if isinstance(node.op, ast.USub) else 1
        if isinstance(node.operand, ast.Constant) and isinstance(number := node.operand.value, int | float):
            return self._constant(ast.Constant(factor * number))
        return lambda scope: operators.arithmetic("*", operand(scope), factor, scope)

    def _compare(self, node: ast.Compare) -> Callback:
        operands = [self.compile(operand) for operand in (node.left, *node.comparators)]
        signs = [SIGNS[type(op)] for op in node.ops]
        if signs in (["is"], ["is not"]) and getattr(node.comparators[0], "id", None) == "unknown":
            return lambda scope: (operands[0](scope) is UNKNOWN) == (signs == ["is"])

        def run(scope: Scope) -> Any:
            values = [operand(scope) for operand in operands]
            truths = [operators.compare(sign, a, b, scope) for sign, a, b in zip(signs, values, values[1:])]
            return truths[0] if len(truths) == 1 else scope.facts.all_of(truths)

        return run

    def _boolop(self, node: ast.BoolOp) -> Callback:
        first, *rest = node.values
        left, stop = self.compile(first), isinstance(node.op, ast.Or)
        right = self.compile(ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0])

        def run(scope: Scope) -> Any:
            a, facts = left(scope), scope.facts
            test = truth(a, facts)
            if isinstance(test, bool):
                return a if test is stop else right(scope)
            b = scope.perhaps(right)
            test = facts.restate(test)  # the right side may have assumed something
            if a is UNKNOWN or isinstance(a, Open) or isinstance(b, bool | Open):
                second = b if isinstance(b, bool | Open) else UNKNOWN if a is UNKNOWN else truth(b, facts)
                return (facts.any_of if stop else facts.all_of)([test, second])
            return operators.agree(test, a, b, facts) if stop else operators.agree(test, b, a, facts)

        return run

    def _ifexp(self, node: ast.IfExp) -> Callback:
        condition, yes, no = self.compile(node.test), self.compile(node.body), self.compile(node.orelse)

        def run(scope: Scope) -> Any:
            test = truth(condition(scope), scope.facts)
            if isinstance(test, bool):
                return yes(scope) if test else no(scope)
            return operators.agree(test, scope.perhaps(yes), scope.perhaps(no), scope.facts)

        return run

    def _subscript(self, node: ast.Subscript) -> Callback:
        items = self.compile(node.value)
        if isinstance(node.slice, ast.Slice):
            parts = (node.slice.lower, node.slice.upper, node.slice.step)
            limits = [self.compile(part or ast.Constant(None)) for part in parts]
            return lambda scope: operators.items_between(items(scope), [limit(scope) for limit in limits], scope)
        index = self.compile(node.slice)
        return lambda scope: operators.item_at(items(scope), index(scope), scope)

    def _list(self, node: ast.List | ast.Tuple) -> Callback:
        parts = [
            (self.compile(e.value), True) if isinstance(e, ast.Starred) else (self.compile(e), False) for e in node.elts
        ]

        def run(scope: Scope) -> Any:
            items = []
            for part, starred in parts:
                value = part(scope)
                if not starred:
                    items.append(value)
                elif value is UNKNOWN:
                    return UNKNOWN
                else:
                    items += as_list(value, scope)
            scope.spend(len(items))
            return items

        return run

    _tuple = _list

    def _call(self, node: ast.Call) -> Callback:
        assert isinstance(node.func, ast.Name)
        own = self.functions.get(node.func.id)
        call = own.call if own else FUNCTIONS[node.func.id].call
        arguments = self._list(ast.List([*node.args, *(keyword.value for keyword in node.keywords)]))
        return lambda scope: UNKNOWN if (values := arguments(scope)) is UNKNOWN else call(scope, *values)

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> Callback:
        inner, clauses = self, []
        for clause in node.generators:
            source = inner.compile(clause.iter)
            names = [name.id for name in ast.walk(clause.target) if isinstance(name, ast.Name)]
            inner = Compiler(self.functions, {**inner.slots, **{name: object() for name in names}})
            clauses.append((source, inner._target(clause.target), [inner.compile(test) for test in clause.ifs]))
        element = inner.compile(node.elt)

        def turns(scope: Scope, depth: int) -> Iterator[bool]:
            """True for each turn that gives an item, and False where it is not known whether one does."""
            source, assign, tests = clauses[depth]
            if (values := source(scope)) is UNKNOWN:
                yield False
                return
            scope.spend(len(values := as_list(values, scope)))
            for value in values:
                assign(scope, value)
                answers = (truth(test(scope), scope.facts) for test in tests)
                answer = next((answer for answer in answers if answer is not True), True) if tests else True
                if answer is True and depth + 1 < len(clauses):
                    yield from turns(scope, depth + 1)
                elif answer is not False:
                    yield answer is True

        def run(scope: Scope) -> Any:
            items = []
            for sure in turns(scope, 0):
                if not sure:
                    return UNKNOWN
                items.append(element(scope))
            return items

        return run

    _generatorexp = _listcomp

    def _target(self, node: ast.expr) -> Callable[[Scope, Any], None]:
        if isinstance(node, ast.Name):
            key = self.slots[node.id]
            return lambda scope, value: scope.__setitem__(key, value)
        assert isinstance(node, ast.Tuple | ast.List)
        targets = [self._target(element) for element in node.elts]

        def assign(scope: Scope, value: Any) -> None:
            values = [UNKNOWN] * len(targets) if value is UNKNOWN else as_list(value, scope)
            if len(values) != len(targets):
                raise ValueError(f"{show(value)} does not have {len(targets)} items")
            for target, item in zip(targets, values):
                target(scope, item)

        return assign
