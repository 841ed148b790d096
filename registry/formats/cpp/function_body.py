"""The lines of one printed function, and the local variable that each name of a sheet has in it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum, auto

from ...language.formula import Formula
from .formula_writer import FormulaWriter, Functions, is_costly, reads
from .input_order import InputPlan
from .ports import PortUsage
from .text import local_name, string


class Stage(Enum):
    BINDING = auto()  # Dims and type variables may still get their values.
    BOUND = auto()


class FunctionBody:
    """A name is declared when a formula first reads it. So write a block's formulas first, and then `add` the block:
    the declarations come before it, at the top level of the function.
    """

    def __init__(self, usage: PortUsage, plan: InputPlan, functions: Functions) -> None:
        self.sheet, self.usage, self.plan = usage.sheet, usage, plan
        self.stage = Stage.BINDING
        self._functions = functions
        self._lines: list[str] = []
        self._taken: set[str] = set()
        self._variables = {name: self.new_variable(name) for name in self.sheet.names if name != "node"}
        self._codes = {"node": "node"}  # of the names that are declared
        self._lazy_lets: set[str] = set()
        self._needless: dict[str, str] = {}  # declarations that go again if nothing reads their variables

    def new_variable(self, name: str) -> str:
        variable = local_name(name, self._taken)
        self._taken.add(variable)
        return variable

    def add(self, lines: Iterable[str]) -> None:
        self._lines += list(lines)

    def lines(self) -> list[str]:
        kept = self._lines
        for declaration, variable in self._needless.items():
            others = [line for line in kept if line != declaration]
            if not reads("\n".join(others), variable):
                kept = others
        return kept

    # Formulas

    def writer(self, own: Mapping[str, str] | None = None) -> FormulaWriter:
        """`own` has the code of each name that a list's tensor has to itself."""
        return FormulaWriter(self._functions, self.read, own or {}, {}, self._taken)

    def code(self, formula: Formula) -> str:
        return self.writer().code(formula.tree)

    # Names

    def read(self, name: str) -> str:
        """The code that gives a name's value."""
        if name not in self._codes:
            self._codes[name] = self._declare(name, self._variables[name])
        return self._codes[name]

    def variable(self, name: str) -> str:
        """The object behind a name, such as the `Input` of a scalar."""
        self.read(name)
        return self._variables[name]

    def define(self, name: str, code: str) -> str:
        """The declaration of a dim that has one value from the start."""
        variable = self._codes[name] = self._variables[name]
        declaration = f"const Value {variable} = {code};"
        self._needless[declaration] = variable
        return declaration

    def close_names(self) -> None:
        """A name that no input has bound by now is absent."""
        self.stage = Stage.BOUND
        open_names = [name for name in self._codes if name in self.sheet.bound - self.plan.surely_bound]
        self.add(f"{self._variables[name]}.close();" for name in open_names)

    def _declare(self, name: str, variable: str) -> str:
        if name in self.sheet.lets:
            return self._declare_let(name, variable)
        if name in self.sheet.bound:
            return self._declare_bound(name, variable)
        for use in self.usage.inputs:
            if use.port.name != name:
                continue
            if use.is_list:
                self.add([f"const Value {variable} = node.input_list({use.index});"])
                return variable
            self.add([f"Input& {variable} = node.input({use.index});"])
            return f"{variable}.number()" if use.port.scalar else variable
        for index, attribute in enumerate(self.usage.attributes):
            if attribute.name == name:
                self.add([f"const Value {variable} = node.attribute({index});"])
                return variable
        return "none"

    def _declare_bound(self, name: str, variable: str) -> str:
        arguments = [string(name)]
        if allowed := self.sheet.types.get(name):
            arguments.append(string(" ".join(allowed)))
        kind = "Names" if name in self.plan.listed else "Name"
        self.add([f"{kind} {variable}{{{', '.join(arguments)}}};"])
        if self.stage is Stage.BOUND:
            self.add([f"{variable}.close();"])
        return variable

    def _declare_let(self, name: str, variable: str) -> str:
        """It is computed on the spot, unless that may be too early, or much work that nothing needs."""
        formula = self.sheet.lets[name]
        code, names = self.writer().checked(formula), formula.all_names()
        is_early = self.stage is Stage.BINDING and names & self.sheet.bound
        if is_early or names & self._lazy_lets or is_costly(formula.tree):
            self._lazy_lets.add(name)
            self.add([f"Let {variable}{{[&] {{ return {code}; }}}};"])
            return f"{variable}.get()"  # `name()` could be a call of a macro, such as `alloca` or `max`.
        self.add([f"const Value {variable} = {code};"])
        return variable


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def block(head: str, lines: list[str]) -> list[str]:
    """An `if` or a `for` with its lines. It is nothing without them."""
    if not lines:
        return []
    if len(lines) == 1 and not lines[0].startswith(("if ", "for ")):
        return [f"{head} {lines[0]}"]
    return [f"{head} {{", *indented(lines), "}"]
