"""The typed intermediate form of formulas: the one tree that everything after the parser reads.

    text ──parser──▶ tree with bare words ──typecheck──▶ tree with names and kinds ──▶ evaluate, body_compiler,
                                                                                       fingerprint, C++

In a sheet whose input binds `n`, with `let: {half: n // 2}`, the formula `max(half, 1)` becomes

    BuiltinCall(max, (LetName("half", Arithmetic("//", Name("n"), Constant(2))), Constant(1)))     of kind INT

What always holds of a checked tree:

- Each name says what it stands for, and each call holds what it calls. No reader looks anything up.
- Each node has its `kind`, and its `span` in the text.
- No `let`, function or line of a body depends on itself.
- It has no `Word`, `Application`, `Subscript` or `Unsupported`, which only the parser makes. `Invalid` stands where a
  fault was reported, so it is only in sheets that are never used.
- `OpCall`, `TensorIndex` and the signs `@ & | ^ ~` stand only in a body.

Nodes are never changed. They are not frozen only because that makes building them three times as slow.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from ..diagnostics import Place
from ..symbolic.unknown import Unknown
from ..text.located import Text
from .builtins import Builtin
from .kinds import ANY, Kind

OPS_OF_SIGNS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "**": "Pow", "@": "MatMul"}  # between tensors

ConstantValue: TypeAlias = int | float | str | Unknown | list[str] | None


@dataclass(slots=True, eq=False)
class Span:
    """A piece of a formula's text. `code` is `origin` with its comments blanked out, and is as long."""

    origin: str
    code: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return " ".join(self.code[self.start : self.end].split())

    @property
    def place(self) -> Place | None:
        """None for text that stands in no file, such as a size given on the command line."""
        if isinstance(self.origin, Text):
            return self.origin.span(self.start, self.end)
        return None


@dataclass(slots=True, eq=False, kw_only=True)
class Expression:
    span: Span
    kind: Kind = ANY


@dataclass(frozen=True, eq=False)
class Variable:
    """A parameter, a loop's variable or a line of a body. Two of one name are different variables."""

    name: str


@dataclass(frozen=True, eq=False)
class Function:
    """A formula with parameters, from a `functions` document. It sees nothing but them."""

    name: str
    parameters: tuple[Variable, ...]
    body: Expression


# Names


@dataclass(slots=True, eq=False)
class Constant(Expression):
    """A literal, or the name of a dtype, of a set of dtypes or of `unknown`. A float keeps all its digits here."""

    value: ConstantValue


@dataclass(slots=True, eq=False)
class Name(Expression):
    """What the node gives: an input, an attribute, a dim, a type variable, or `node`."""

    name: str


@dataclass(slots=True, eq=False)
class OwnName(Expression):
    """In a variadic tensor, a name that it lists: the item of that list which belongs to the tensor at hand."""

    name: str


@dataclass(slots=True, eq=False)
class LetName(Expression):
    """Computed once for a node, on first use."""

    name: str
    definition: Expression = field(kw_only=True)  # shared, and so not among the node's children


@dataclass(slots=True, eq=False)
class Local(Expression):
    variable: Variable


@dataclass(slots=True, eq=False)
class FieldOf(Expression):
    owner: Expression
    name: str


# Operators


@dataclass(slots=True, eq=False)
class Arithmetic(Expression):
    sign: str
    left: Expression
    right: Expression


@dataclass(slots=True, eq=False)
class Unary(Expression):
    """`sign` is `-`, `+`, `~` or `not`. A number with a sign is a `Constant`."""

    sign: str
    operand: Expression


@dataclass(slots=True, eq=False)
class Comparison(Expression):
    """`a < b <= c` has three operands and two signs."""

    operands: tuple[Expression, ...]
    signs: tuple[str, ...]


@dataclass(slots=True, eq=False)
class IsUnknown(Expression):
    """`x is unknown`, which is never unknown itself."""

    operand: Expression


@dataclass(slots=True, eq=False)
class Junction(Expression):
    """`word` is `and` or `or`. As in Python, it gives one of its sides, and may not compute the right one."""

    word: str
    left: Expression
    right: Expression


@dataclass(slots=True, eq=False)
class Conditional(Expression):
    test: Expression
    yes: Expression
    no: Expression


# Lists and mappings


@dataclass(slots=True, eq=False)
class Spread(Expression):
    """`*items`, in a list or among arguments."""

    items: Expression


@dataclass(slots=True, eq=False)
class ListLiteral(Expression):
    items: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class MappingLiteral(Expression):
    """It stands only in a `Lookup`, after `in`, or as the whole of a `let`. As a value it is the list of its keys."""

    keys: tuple[Expression, ...]
    items: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Lookup(Expression):
    """Only the item that `key` chooses is computed."""

    mapping: MappingLiteral
    key: Expression


@dataclass(slots=True, eq=False)
class Cut(Expression):
    """`start:stop:step`, between brackets."""

    start: Expression | None
    stop: Expression | None
    step: Expression | None


@dataclass(slots=True, eq=False)
class OtherAxes(Expression):
    """`...`, between the brackets of a tensor."""


@dataclass(slots=True, eq=False)
class Index(Expression):
    """An item of a list, or a `Cut` of it. In a body, `items` may turn out to be a tensor."""

    items: Expression
    index: Expression


@dataclass(slots=True, eq=False)
class TensorIndex(Expression):
    """`x[:, 1:, None]`."""

    tensor: Expression
    parts: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Clause(Expression):
    """`for target in source if test`. The target is a `Local`, or a `ListLiteral` of targets."""

    target: Expression
    source: Expression
    tests: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Comprehension(Expression):
    element: Expression
    clauses: tuple[Clause, ...]


# Calls


@dataclass(slots=True, eq=False)
class Keyword(Expression):
    name: str
    value: Expression


@dataclass(slots=True, eq=False)
class BuiltinCall(Expression):
    builtin: Builtin
    arguments: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class FunctionCall(Expression):
    function: Function
    arguments: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class OpCall(Expression):
    """A standard op of ONNX, as it is in `opset`."""

    op: str
    opset: int
    inputs: tuple[Expression, ...]
    attributes: tuple[Keyword, ...]


@dataclass(slots=True, eq=False)
class Invalid(Expression):
    """Stands for a part whose fault has been reported, so that the rest can still be checked."""


# What only the parser makes


@dataclass(slots=True, eq=False)
class Word(Expression):
    name: str


@dataclass(slots=True, eq=False)
class Application(Expression):
    callee: Expression
    arguments: tuple[Expression, ...]
    keywords: tuple[Keyword, ...]


@dataclass(slots=True, eq=False)
class Subscript(Expression):
    owner: Expression
    parts: tuple[Expression, ...]
    has_comma: bool


@dataclass(slots=True, eq=False)
class Unsupported(Expression):
    """Python that is no part of the language, such as a `lambda`."""


def children(node: Expression) -> Iterator[Expression]:
    for name in getattr(node, "__match_args__", ()):
        part = getattr(node, name)
        if isinstance(part, Expression):
            yield part
        elif isinstance(part, tuple):
            yield from (item for item in part if isinstance(item, Expression))


def walk(node: Expression) -> Iterator[Expression]:
    """The node and all those inside it. It does not enter the `let`s and functions that they name."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(list(children(node)))


def free_words(node: Expression) -> set[str]:
    """The words of an unchecked tree that are neither a function's name nor a variable of one of its loops."""
    match node:
        case Word(name):
            return {name}
        case Application(Word(), arguments, keywords):
            return set().union(*map(free_words, (*arguments, *keywords)))
        case Comprehension(element, clauses):
            words = free_words(element)
            for clause in reversed(clauses):
                words = words.union(*map(free_words, clause.tests)) - free_words(clause.target)
                words |= free_words(clause.source)
            return words
    return set().union(*map(free_words, children(node)))


def walk_with_functions(roots: Iterable[Expression]) -> Iterator[Expression]:
    """`walk` of each tree, and of each function that they call, however indirectly."""
    waiting, seen = list(roots), set[Function]()
    while waiting:
        for node in walk(waiting.pop()):
            yield node
            if isinstance(node, FunctionCall) and node.function not in seen:
                seen.add(node.function)
                waiting.append(node.function.body)
