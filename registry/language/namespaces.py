"""What the words of a formula may mean: in a function, in a sheet, and where any name will do.

A `let` or a function is checked when a formula first names it, which also finds those that depend on themselves.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, an_error, fault
from ..text.located import Text
from . import ir, parser
from .formula import Formula, Template
from .ir import Expression
from .kinds import ANY, DTYPE, Kind, ListOf, item_kind
from .scope import CONSTANTS
from .typecheck import Checker

_MAX_NESTING = 40  # of `let` names and functions that use each other


@dataclass(slots=True)
class Library:
    """The functions and the named sets of dtypes that the formulas of one file can use."""

    functions: dict[str, FunctionSource] = field(default_factory=dict)
    dtype_sets: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class FunctionSource:
    """A function as it was read. `library` is that of the file which defines it."""

    name: str
    parameters: tuple[str, ...]
    tree: Expression
    library: Library
    checked: ir.Function | None = None


class FunctionNames:
    """What every formula can use, and all that a function can beside its parameters: constants and functions."""

    def __init__(self, library: Library, report: list[Diagnostic], active: list[str] | None = None) -> None:
        self.library, self.report = library, report
        self._active = [] if active is None else active  # the `let`s and functions that are being checked

    def find(self, word: ir.Word) -> Expression | None:
        if word.name in CONSTANTS:
            return ir.Constant(CONSTANTS[word.name], span=word.span, kind=_constant_kind(word.name))
        if word.name in self.library.dtype_sets:
            return ir.Constant(list(self.library.dtype_sets[word.name]), span=word.span, kind=ListOf(DTYPE))
        # Such as `fp16` or `FLOAT8_E5M2`. A spelling with no width, as `half`, is more likely a name that is missing.
        if re.search(r"\d", word.name) and (dtype := dtypes.canonical(word.name)):
            return ir.Constant(dtype, span=word.span, kind=DTYPE)
        return None

    def words(self) -> list[str]:
        return list(self.library.dtype_sets)

    def quoted_name(self, call: ir.Application) -> ir.Word | None:
        """The name that a call spells, where names can be written so."""
        return None

    def function_names(self) -> list[str]:
        return list(self.library.functions)

    def find_function(self, name: str) -> ir.Function | None:
        source = self.library.functions.get(name)
        if source is None:
            return None
        if source.checked is None:
            parameters = tuple(map(ir.Variable, source.parameters))
            inner = {each.name: ir.Local(each, span=source.tree.span) for each in parameters}
            checker = Checker(FunctionNames(source.library, self.report, self._active), self.report, inner=inner)
            source.checked = ir.Function(name, parameters, self._nested(f"{name}()", source.tree, checker.check))
        return source.checked

    def _nested(self, label: str, tree: Expression, check: Callable[[Expression], Expression]) -> Expression:
        active = self._active
        if label in active:
            cause = f"`{label}` depends on itself: {' → '.join([*active[active.index(label) :], label])}"
        elif len(active) > _MAX_NESTING:
            cause = f"`{label}` ends too long a chain of names"
        else:
            active.append(label)
            try:
                return check(tree)
            finally:
                active.pop()
        self.report.append(an_error("circular", cause, tree.span.place, name=label))
        return ir.Invalid(span=tree.span)

    def checker(self) -> Checker:
        return Checker(self, self.report)

    def formula(self, text: Text, start: int = 0, end: int | None = None) -> Formula:
        return Formula(self.checker().check(self.parse(text, start, end)))

    def parse(self, text: Text, start: int = 0, end: int | None = None) -> Expression:
        """One that can't be read is reported, and stands as `Invalid`."""
        try:
            return parser.parse(text, start, end)
        except OpsheetError as error:
            self.report += error.diagnostics
            return parser.invalid(text)

    def template(self, text: Text) -> Template:
        """Raises OpsheetError for a lone brace."""
        parts: list[str | Formula] = []
        for match in re.finditer(r"\{\{|\}\}|\{([^{}]*)\}|[^{}]+|.", text, re.DOTALL):
            if match[0] in ("{", "}"):
                help = "For a plain brace, write it twice."
                raise fault("syntax", "this brace has no partner", text.span(*match.span()), help=help)
            if match[1] is not None:
                parts.append(self.formula(text, *match.span(1)))
            elif match[0] in ("{{", "}}"):
                parts.append(match[0][0])
            else:
                parts.append(match[0])
        return Template(str(text), tuple(parts))


class OpenNames(FunctionNames):
    """Any word is a name, and the scope says what it holds: in an example, or in a table that has no sheet at hand."""

    def find(self, word: ir.Word) -> Expression:
        if word.name in self.library.dtype_sets and (found := super().find(word)):
            return found
        return ir.Name(word.name, span=word.span, kind=_constant_kind(word.name))


class SheetNames(FunctionNames):
    """`kinds` has what a node gives, and `lets` the trees of the `let` names, as parsed."""

    def __init__(
        self, library: Library, report: list[Diagnostic], kinds: Mapping[str, Kind], lets: Mapping[str, Expression]
    ) -> None:
        super().__init__(library, report)
        self.kinds, self._lets = kinds, lets
        self._checked: dict[str, Expression] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.kinds or name in self._lets

    def words(self) -> list[str]:
        return [*self.kinds, *self._lets, *super().words()]

    def find(self, word: ir.Word) -> Expression | None:
        if word.name in self._lets:
            definition = self.let(word.name)
            return ir.LetName(word.name, definition=definition, span=word.span, kind=definition.kind)
        if word.name in self.kinds:
            return ir.Name(word.name, span=word.span, kind=self.kinds[word.name])
        return super().find(word)

    def let(self, name: str) -> Expression:
        if name not in self._checked:
            self._checked[name] = self._nested(name, self._lets[name], self.checker().check_or_mapping)
        return self._checked[name]

    def kind_of(self, name: str) -> Kind:
        if name in self._lets:
            return self.let(name).kind
        return self.kinds[name]

    def checker_for_each(self, lists: Iterable[str]) -> Checker:
        """For the formulas of a variadic tensor, in which each of these lists stands for one of its items."""
        nowhere = ir.Span("", "", 0, 0)
        own = {
            name: ir.OwnName(name, span=nowhere, kind=item_kind(self.kind_of(name))) for name in lists if name in self
        }
        return Checker(self, self.report, inner=own)


def _constant_kind(name: str) -> Kind:
    value = CONSTANTS.get(name)
    if isinstance(value, list):
        return ListOf(DTYPE)
    if isinstance(value, str):
        return DTYPE
    return ANY


def open_formula(text: str) -> Formula:
    """A formula that belongs to no sheet. Raises OpsheetError if it is at fault."""
    names = OpenNames(Library(), [])
    formula = Formula(names.checker().check(parser.parse(text)))
    if names.report:
        raise OpsheetError(*names.report)
    return formula
