"""Patterns such as `T[N, C, *size]`: their records, and how text becomes one."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from ..diagnostics import OpsheetError, Place, fault
from ..text.located import Text
from .formula import Formula, Function, parse_tree

CONTAINERS = ("sequence", "optional", "map")


@dataclass(frozen=True, slots=True)
class Item:
    """One entry between the brackets. `name` is set where the formula is a bare name; `_` and `?` are names too."""

    formula: Formula
    name: str | None
    star: bool
    axis: Formula | None


@dataclass(frozen=True, slots=True)
class TensorForm:
    head: str  # `_` for anything
    items: tuple[Item, ...] | None
    formula: Formula  # of the head, for its place


@dataclass(frozen=True, slots=True)
class ContainerForm:
    kind: str
    item: Form
    key: TensorForm | None


@dataclass(frozen=True, slots=True)
class Alternatives:
    options: tuple[Form, ...]


@dataclass(frozen=True, slots=True)
class Choice:
    test: Formula
    yes: Form
    no: Form


Form: TypeAlias = TensorForm | ContainerForm | Alternatives | Choice | None  # None: absent


@dataclass(frozen=True, slots=True)
class Pattern:
    form: Form
    origin: Text

    @property
    def text(self) -> str:
        return " ".join(self.origin.split())

    @property
    def place(self) -> Place:
        return self.origin.place

    def __str__(self) -> str:
        return self.text


def walk(form: Form) -> Iterator[Form]:
    """The form and all those inside it."""
    yield form
    match form:
        case ContainerForm(_, item, key):
            yield from walk(item)
            yield from [key] if key else []
        case Alternatives(options):
            for option in options:
                yield from walk(option)
        case Choice(_, yes, no):
            yield from walk(yes)
            yield from walk(no)


def tensor_forms(pattern: Pattern) -> list[TensorForm]:
    return [form for form in walk(pattern.form) if isinstance(form, TensorForm)]


def formulas(pattern: Pattern) -> Iterator[Formula]:
    """Every formula in the pattern, heads and bare names too."""
    for form in walk(pattern.form):
        if isinstance(form, Choice):
            yield form.test
        elif isinstance(form, TensorForm):
            yield form.formula
            for item in form.items or ():
                yield from (formula for formula in (item.formula, item.axis) if formula)


def parse_pattern(origin: Text, functions: Mapping[str, Function]) -> Pattern:
    # Python's grammar has no `T[]` and no `?`. Each is swapped for something as wide, so that places hold.
    def swap(match: re.Match[str]) -> str:
        return "_" if match[0] == "?" else f"{match[1]}({match[2]})" if match[1] else match[0]

    start = len(origin) - len(origin.lstrip())
    text = re.sub(r"""'[^']*'|"[^"]*"|\?|([\w)])\[(\s*)\]""", swap, origin[start:])
    whole = Formula(parse_tree(origin, text, start), origin, functions, start)
    return Pattern(_form(whole.tree, whole), origin)


def _form(node: ast.expr, whole: Formula) -> Form:
    match node:
        case ast.Constant(None):
            return None
        case ast.BinOp(left, ast.BitOr(), right):
            first = _form(left, whole)
            return Alternatives((*(first.options if isinstance(first, Alternatives) else [first]), _form(right, whole)))
        case ast.IfExp(test, yes, no):
            return Choice(whole.part(test), _form(yes, whole), _form(no, whole))
        case ast.Subscript(ast.Name("sequence" | "optional" as kind), inner):
            return ContainerForm(kind, _form(inner, whole), None)
        case ast.Subscript(ast.Name("map"), ast.Tuple([ast.Name() as key, inner])):
            return ContainerForm("map", _form(inner, whole), _tensor(key, None, whole))
        case ast.Subscript(head, inner):
            items = [_item(item, whole) for item in (inner.elts if isinstance(inner, ast.Tuple) else [inner])]
            _check_axis(items)
            return _tensor(head, tuple(items), whole)
        case ast.Call(head, [], []):
            return _tensor(head, (), whole)
    return _tensor(node, None, whole)


def _tensor(head: ast.expr, items: tuple[Item, ...] | None, whole: Formula) -> TensorForm:
    match head:
        case ast.Name(name):
            return TensorForm(name, items, whole.part(head))
        case ast.Call(ast.Name("tensor"), [ast.Name(name)], []):
            return TensorForm(f"tensor({name})", items, whole.part(head))
    message = f"`{whole.part(head).text}` is no pattern\nWrite a dtype or a type variable, then the dims: T[N, *rest]."
    raise fault("syntax", message, whole.place_of(head))


def _item(node: ast.expr, whole: Formula) -> Item:
    star, axis = isinstance(node, ast.Starred), None
    if isinstance(node, ast.Starred):
        node = node.value
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        axis, node = whole.part(node.right), node.left
    elif isinstance(node, ast.Slice):
        raise fault("syntax", "a slice is no dim\nWrite the list's name before it: *dims[1:].", whole.place_of(node))
    formula = whole.part(node)
    for inner in ast.walk(node) if "?" in whole.origin else ():  # as in `? if c else n`
        if inner is not node and isinstance(inner, ast.Name) and whole.part(inner).text == "?":
            inner.id = "unknown"
    name = node.id if isinstance(node, ast.Name) else None
    return Item(formula, formula.text if name == "_" else name, star, axis)


def _check_axis(items: list[Item]) -> None:
    for index, item in enumerate(items):
        if item.axis and (index != 1 or [other.star for other in items] != [True, False, True]):
            raise _bad_axis(item)


def _bad_axis(item: Item) -> OpsheetError:
    return fault("syntax", "`@` stands between two starred items: T[*before, n @ axis, *after]", item.formula.place)
