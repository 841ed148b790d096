"""The checks made on a formula before it runs: its syntax, its names, and the kind of thing that it gives.

A kind is `int`, `fraction`, `bool`, `string`, `dtype`, `tensor`, `node`, `none`, `list[KIND]`, or `any` where
only a run can tell.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping

from ..diagnostics import Diagnostic, suggest
from ..onnx_defs import DEFAULT_DOMAIN, history
from . import syntax_hints
from .builtins import FUNCTIONS
from .formula import SIGNS, Formula, Function
from .scope import CONSTANTS

ATTRIBUTE_KINDS = {"int": "int", "float": "fraction", "string": "string", "bool": "bool", "dtype": "dtype"}
ATTRIBUTE_KINDS |= {"ints": "list[int]", "floats": "list[fraction]", "strings": "list[string]", "tensor": "tensor"}
_FIELDS = {
    "tensor": {
        "shape": "list[int]",
        "rank": "int",
        "dtype": "dtype",
        "value": "list[any]",
        "item": "tensor",
        "kind": "string",
        "length": "int",
    },
    "node": {"op": "string", "opset": "int", "outputs": "int"},
}
_LITERALS = {bool: "bool", int: "int", float: "fraction", str: "string", type(None): "none"}
_WORDS = {"int": "an integer", "fraction": "a fraction", "bool": "a condition", "string": "text", "none": "None"}
_ACCEPTS = {"int": ("int", "bool"), "number": ("int", "fraction", "bool"), "list": ("list", "string")}
_MAX_NESTING = 40  # of `let` names and functions that use each other


def item_kind(kind: str) -> str:
    return kind[5:-1] if kind.startswith("list[") else "any"


def describe(kind: str) -> str:
    return _WORDS.get(kind, f"a {kind.split('[')[0]}")


def _either(kinds: list[str]) -> str:
    given = set(kinds) - {"none"}
    if len(given) > 1 and all(kind.startswith("list") for kind in given):
        return f"list[{_either([item_kind(kind) for kind in given])}]"
    return given.pop() if len(given) == 1 else "fraction" if given == {"int", "fraction"} else "any"


class Checker:
    """Checks the formulas of one sheet. In a body, a capitalised call is an ONNX op."""

    def __init__(self, names: Mapping[str, str], lets: Mapping[str, Formula], report: list[Diagnostic]) -> None:
        self.names = dict(names)
        self.lets = lets
        self.report = report
        self.in_body = False
        self.any_name = False  # in a core table, which does not know the op's names
        self._active: list[str] = []
        self._results: dict[int, str] = {}

    def check(self, formula: Formula, wanted: str = "any", each_of: Iterable[str] = ()) -> str:
        """The formula's kind. `wanted` is a kind, `number`, `list`, `dim` or `dims`.

        Each name of `each_of` is a list that stands for one of its items here, as in a variadic tensor.
        """
        walk = _Walk(self, formula, None)
        walk.local = {name: item_kind(self.kind_of(name)) for name in each_of if name in self.names}
        return walk.expect(formula.tree, wanted)

    def kind_of(self, name: str) -> str:
        return self._nested(name, self.lets[name], None) if name in self.lets else self.names[name]

    def function(self, function: Function) -> str:
        return self._nested(f"{function.name}()", function.formula, dict.fromkeys(function.parameters, "any"))

    def _nested(self, label: str, formula: Formula, parameters: dict[str, str] | None) -> str:
        if label in self._active or len(self._active) > _MAX_NESTING:
            chain = " → ".join([*self._active[self._active.index(label) :], label]) if label in self._active else ""
            message = f"`{label}` depends on itself: {chain}" if chain else f"`{label}` ends too long a chain of names"
            self.report.append(Diagnostic("error", "circular", message, formula.place))
            return "any"
        if id(formula) not in self._results:
            self._active.append(label)
            in_body, self.in_body = self.in_body, False
            self._results[id(formula)] = _Walk(self, formula, parameters).kind(formula.tree)
            self.in_body = in_body
            self._active.pop()
        return self._results[id(formula)]


class _Walk:
    def __init__(self, checker: Checker, formula: Formula, parameters: dict[str, str] | None) -> None:
        self.checker, self.formula = checker, formula
        self.closed = parameters is not None
        self.local = parameters or {}

    def fail(self, node: ast.AST, code: str, message: str) -> str:
        self.checker.report.append(Diagnostic("error", code, message, self.formula.place_of(node)))
        return "any"

    def expect(self, node: ast.expr, wanted: str) -> str:
        kind = self.kind(node)
        text = self.formula.part(node).text
        if wanted in ("dim", "dims"):
            each = item_kind(kind) if wanted == "dims" else kind
            if each == "fraction":
                step = "Put `floor(…)` or `ceil(…)` around it, or divide with `//`."
                return self.fail(node, "fractional-dim", f"`{text}` can give a fraction, and a dim is whole\n{step}")
            if wanted == "dim" and kind.startswith("list"):
                step = f"Write `*{text}` for all of its items, or pick one with `[…]`."
                return self.fail(node, "wrong-kind", f"`{text}` is a list, where one dim belongs\n{step}")
            if wanted == "dims" and each not in ("any", "int", "bool", "none"):
                return self.fail(node, "wrong-kind", f"`{text}` holds {describe(each)}, where a dim belongs")
            wanted = "int" if wanted == "dim" else "list"
        accepted = _ACCEPTS.get(wanted, (wanted,))
        if "any" not in (kind, wanted) and kind.split("[")[0] not in accepted:
            step = f"\nUse `{text}.shape`, `{text}.rank` or `{text}.value`." if kind == "tensor" else ""
            return self.fail(
                node, "wrong-kind", f"`{text}` is {describe(kind)}, where {describe(wanted)} belongs{step}"
            )
        return kind

    def kind(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value) if type(value) in _LITERALS:
                return _LITERALS[type(value)]
            case ast.Name():
                return self._name(node)
            case ast.Attribute():
                return self._field(node)
            case ast.BinOp() if type(node.op) in SIGNS:
                return self._arithmetic(node)
            case ast.UnaryOp(ast.Not(), operand):
                self.kind(operand)
                return "bool"
            case ast.UnaryOp(ast.USub() | ast.UAdd(), operand):
                return self.expect(operand, "any" if self.checker.in_body else "number")
            case ast.Compare(left, ops, rest):
                ordering = all(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in ops)
                wanted = "number" if ordering and not self.checker.in_body else "any"
                kinds = [self.expect(operand, wanted) for operand in (left, *rest)]
                return "any" if self.checker.in_body and "tensor" in kinds else "bool"
            case ast.BoolOp(_, values):
                return _either([self.kind(value) for value in values])
            case ast.IfExp(test, yes, no):
                self.kind(test)
                return _either([self.kind(yes), self.kind(no)])
            case ast.List(elements) | ast.Tuple(elements):
                return f"list[{_either([self._item(element, 'any') for element in elements])}]"
            case ast.Subscript(value, ast.Slice(lower, upper, step)):
                for limit in filter(None, (lower, upper, step)):
                    self.expect(limit, "int")
                return self.expect(value, "list")
            case ast.Subscript(value, index) if not isinstance(index, ast.Tuple):
                self.expect(index, "int")
                return item_kind(self.expect(value, "list"))
            case ast.ListComp() | ast.GeneratorExp():
                return self._loop(node)
            case ast.Call(ast.Name(name)):
                return self._call(name, node)
        text = self.formula.part(node).text
        return self.fail(
            node, "syntax", f"`{text}` is not part of the formula language{syntax_hints.formula_hint(text)}"
        )

    def _item(self, node: ast.expr, wanted: str) -> str:
        return (
            item_kind(self.expect(node.value, "list")) if isinstance(node, ast.Starred) else self.expect(node, wanted)
        )

    def _name(self, node: ast.Name) -> str:
        name, checker = node.id, self.checker
        outer = {} if self.closed else checker.names
        if name in self.local:
            return self.local[name]
        if name in outer:
            return checker.kind_of(name)
        if not node.end_col_offset:  # it stands for a formula that could not be read
            return "any"
        if name in CONSTANTS:
            return "any" if name == "unknown" else "list[dtype]" if isinstance(CONSTANTS[name], list) else "dtype"
        if checker.any_name and not self.closed:
            return "any"
        known = [*self.local, *outer]
        step = suggest(name, [*known, *CONSTANTS, "True", "False", "None"]) or suggest(name, known)
        return self.fail(node, "unknown-name", f"`{name}` is not defined{step}")

    def _field(self, node: ast.Attribute) -> str:
        owner = self.kind(node.value)
        fields = _FIELDS["tensor"] | _FIELDS["node"] if owner == "any" else _FIELDS.get(owner, {})
        if node.attr not in fields:
            message = f"`{self.formula.part(node.value).text}` has no `.{node.attr}`{suggest(node.attr, fields)}"
            return self.fail(node, "unknown-name", message)
        return fields[node.attr]

    def _arithmetic(self, node: ast.BinOp) -> str:
        sign, kinds = SIGNS[type(node.op)], [self.kind(node.left), self.kind(node.right)]
        lists = [kind for kind in kinds if kind.startswith("list") or kind == "string"]
        if self.checker.in_body and ("tensor" in kinds or "any" in kinds):
            return "tensor" if "tensor" in kinds else "any"
        if lists and sign == "+" and len(lists) + kinds.count("any") == 2:
            return _either(lists) if len(lists) == 2 else "any"
        if len(lists) == 1 and sign == "*" and "fraction" not in kinds:
            return lists[0]
        if any(kind not in ("any", *_ACCEPTS["number"]) for kind in kinds):
            message = f"`{sign}` does not work on {describe(kinds[0])} and {describe(kinds[1])}"
            step = "\nUse the tensor's `.shape`, `.rank` or `.value`." if "tensor" in kinds else ""
            return self.fail(node, "wrong-kind", message + step)
        return "fraction" if sign == "/" or "fraction" in kinds else "any" if "any" in kinds else "int"

    def _loop(self, node: ast.ListComp | ast.GeneratorExp) -> str:
        before = self.local
        for clause in node.generators:
            each = item_kind(self.expect(clause.iter, "list"))
            parts = [part for part in ast.walk(clause.target) if isinstance(part, ast.expr)]
            if clause.is_async or not all(isinstance(part, ast.Name | ast.Tuple | ast.List) for part in parts):
                self.fail(clause.target, "syntax", "a loop assigns to plain names")
            each = each if isinstance(clause.target, ast.Name) else "any"
            self.local = self.local | {part.id: each for part in parts if isinstance(part, ast.Name)}
            for test in clause.ifs:
                self.kind(test)
        kind = self.kind(node.elt)
        self.local = before
        return f"list[{kind}]"

    def _call(self, name: str, node: ast.Call) -> str:
        own = self.formula.functions.get(name)
        if self.checker.in_body and name[0].isupper() and not own:
            for argument in [*node.args, *(keyword.value for keyword in node.keywords)]:
                self._item(argument, "any")
            return "tensor"
        if not own and name not in FUNCTIONS:
            known = [*self.formula.functions, *FUNCTIONS]
            is_op = self.checker.in_body and history(DEFAULT_DOMAIN, name.capitalize())
            hint = (
                suggest(name, [name.capitalize()])
                if is_op
                else syntax_hints.formula_hint(f"{name}(") or suggest(name, known)
            )
            return self.fail(node.func, "unknown-name", f"there is no function `{name}`{hint}")
        if any((name, keyword.arg) != ("fresh", "max") for keyword in node.keywords):
            return self.fail(node, "bad-call", f"`{name}` takes {'only `max`' if name == 'fresh' else 'no keywords'}")
        takes = ("any",) * len(own.parameters) if own else FUNCTIONS[name].takes
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        least = sum(kind[-1] not in "?…" for kind in takes)
        spread = any(isinstance(argument, ast.Starred) for argument in arguments)
        if spread and "…" not in takes:
            return self.fail(node, "bad-call", f"`{name}` takes a fixed number of arguments, so `*` can't be used")
        if len(arguments) < least or (len(arguments) > len(takes) and "…" not in takes):
            count = f"{least}{' or more' if '…' in takes else f' to {len(takes)}' if len(takes) > least else ''}"
            return self.fail(
                node, "bad-call", f"`{name}` takes {count} argument{'s' * (count != '1')}, not {len(arguments)}"
            )
        wanted = [takes[0]] * len(arguments) if "…" in takes else takes
        kinds = [self._item(argument, kind.rstrip("?")) for argument, kind in zip(arguments, wanted)]
        if own:
            return self.checker.function(own)
        gives = FUNCTIONS[name].gives
        if gives == "item":
            return item_kind(kinds[0]) if len(kinds) == 1 else _either(kinds)
        return kinds[0] if gives == "same" else _either([kinds[0], kinds[-1]]) if gives == "last" else gives
