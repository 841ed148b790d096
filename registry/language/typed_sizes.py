"""Sizes that come as text: those that a user sets with `--dim`, and the names of dims in a model."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from ..symbolic import dims
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from . import ir, parser
from .formula import Formula
from .kinds import INT
from .namespaces import Library, OpenNames
from .scope import Scope

_NOT_IN_A_SIZE = ("fresh", "assume")  # These speak of a node, and there is none.


class _SizeNames(OpenNames):
    """Every word is a size. `dim("a b")` stands for one whose name is no word, as `dims.text` writes it."""

    def find(self, word: ir.Word) -> ir.Expression:
        return ir.Name(word.name, span=word.span, kind=INT)

    def quoted_name(self, call: ir.Application) -> ir.Word | None:
        match call:
            case ir.Application(ir.Word("dim"), [ir.Constant(str(name))], []):
                return ir.Word(name, span=call.span)
        return None


def parse_dim(text: str, named: Callable[[str], Dim]) -> Dim:
    """A formula whose value is a size. `named` gives the size of each name. Raises ValueError for any other text."""
    formula = _formula(text)
    if formula is None:
        raise ValueError(text)
    scope = Scope(Facts())
    scope.update({name: named(name) for name in formula.names})
    size = scope.perhaps(formula)
    if isinstance(size, bool) or not isinstance(size, int | Expr) or scope.facts.assumptions:
        raise ValueError(text)
    return size


@lru_cache(maxsize=1024)
def _formula(text: str) -> Formula | None:
    if len(text) > 4 * dims.MAX_TEXT or "#" in text:
        return None
    names = _SizeNames(Library(), [])
    try:
        tree = names.checker().dim(parser.parse(text))
    except ValueError:
        return None
    calls = [node.builtin.name for node in ir.walk(tree) if isinstance(node, ir.BuiltinCall)]
    if names.report or any(name in _NOT_IN_A_SIZE for name in calls):
        return None
    return Formula(tree)
