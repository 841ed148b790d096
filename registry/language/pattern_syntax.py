"""From a pattern's text to its forms. Their formulas are not checked yet, since the patterns declare the names."""

from __future__ import annotations

from ..diagnostics import fault
from . import ir, parser
from .formula import Formula
from .ir import Expression
from .pattern import Alternatives, Choice, ContainerForm, Form, Item, Pattern, TensorForm


def parse_pattern(text: str) -> Pattern:
    """Raises OpsheetError if it can't be read."""
    tree = parser.parse_pattern(text)
    return Pattern(_form(tree), ir.Span(text, tree.span.code, 0, len(text)))


def invalid_pattern(text: str) -> Pattern:
    """Stands for a pattern whose fault has been reported."""
    tree = parser.invalid(text)
    return Pattern(TensorForm("_", None, Formula(tree)), tree.span)


def _form(node: Expression) -> Form:
    match node:
        case ir.Constant(None):
            return None
        case ir.Arithmetic("|", left, right):
            first = _form(left)
            if isinstance(first, Alternatives):
                return Alternatives((*first.options, _form(right)))
            return Alternatives((first, _form(right)))
        case ir.Conditional(test, yes, no):
            return Choice(Formula(test), _form(yes), _form(no))
        case ir.Subscript(ir.Word("sequence" | "optional" as kind), [inner], False):
            return ContainerForm(kind, _form(inner), None)
        case ir.Subscript(ir.Word("map"), [ir.Word() as key, inner]):
            return ContainerForm("map", _form(inner), _tensor(key, None))
        case ir.Subscript(head, parts):
            items = tuple([_item(part) for part in parts])
            _check_axis(items)
            return _tensor(head, items)
        case ir.Application(head, [], []):  # `T[]`
            return _tensor(head, ())
    return _tensor(node, None)


def _tensor(head: Expression, items: tuple[Item, ...] | None) -> TensorForm:
    match head:
        case ir.Word(name):
            return TensorForm(name, items, Formula(head))
        case ir.Application(ir.Word("tensor"), [ir.Word(name)], []):
            return TensorForm(f"tensor({name})", items, Formula(head))
    help = "Write a dtype or a type variable, then the dims: T[N, *rest]."
    raise fault("syntax", f"`{head.span.text}` is no pattern", head.span.place, help=help)


def _item(node: Expression) -> Item:
    star, axis = False, None
    match node:
        case ir.Spread(items):
            node, star = items, True
        case ir.Arithmetic("@", left, right):
            node, axis = left, Formula(right)
        case ir.Cut():
            help = "Write the list's name before it: *dims[1:]."
            raise fault("syntax", "a slice is no dim", node.span.place, help=help)
    name = None
    if isinstance(node, ir.Word):
        name = node.span.text if node.name == "_" else node.name
    return Item(Formula(node), name, star, axis)


def _check_axis(items: tuple[Item, ...]) -> None:
    for index, item in enumerate(items):
        if item.axis and (index != 1 or [other.star for other in items] != [True, False, True]):
            cause = "`@` stands between two starred items: T[*before, n @ axis, *after]"
            raise fault("syntax", cause, item.formula.place)
