"""Patterns such as `T[N, C, *size]`, in their checked form.

A pattern is a tree of forms. The leaves are `TensorForm`s, each with its resolved `dtype`, and its `items` as written.
An output is built from those items. An input's leaf also has a `ShapePlan`, for matching a tensor's shape:

    T[N, *rest, 2 * k]      rank:        2 or more
                            reads:       N = shape[0], rest = shape[1:-1]
                            solutions:   k = (shape[-1] - 0) // 2, unless another tensor has bound it
                            conditions:  shape[-1] == 2 * k
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from ..diagnostics import Place
from . import ir
from .formula import Formula

BLANKS = ("_", "?")  # the items that stand for any size


@dataclass(frozen=True)
class Item:
    """One entry between the brackets. `name` is set where the formula is a bare name, or one of `BLANKS`."""

    formula: Formula
    name: str | None
    star: bool
    axis: Formula | None


# What a head says of the dtype


@dataclass(frozen=True)
class AnyDtype:
    """`_`."""


@dataclass(frozen=True)
class FixedDtypes:
    """One dtype, or a named set of them."""

    dtypes: tuple[str, ...]


@dataclass(frozen=True)
class TypeVariable:
    """The first input that has it binds it."""

    name: str
    allowed: tuple[str, ...]  # empty for every dtype


@dataclass(frozen=True)
class ComputedHead:
    """An attribute or a `let` that holds a dtype; or, in an output with no dims, a name that holds a whole tensor."""

    formula: Formula


Head: TypeAlias = AnyDtype | FixedDtypes | TypeVariable | ComputedHead


# Where each item of an input lies among the axes. An index is one axis, and a slice those of a starred item.

Position: TypeAlias = int | slice


@dataclass(frozen=True)
class FixedPositions:
    """With one starred item at most, each is counted from the front or from the back."""

    positions: tuple[Position, ...]


@dataclass(frozen=True)
class AroundAxis:
    """`T[*before, n @ axis, *after]`."""

    axis: Formula


@dataclass(frozen=True)
class ByLengths:
    """Several starred items. All but one must have a length that other inputs or formulas give."""

    items: tuple[Item, ...]


@dataclass(frozen=True)
class DimRead:
    """Binds `name` to the item at `index`. If the name is bound already, the two must be equal."""

    index: int
    name: str


@dataclass(frozen=True)
class DimSolution:
    """The item at `index` is `factor * name + offset`, which binds `name` where no bare item does."""

    index: int
    name: str
    factor: Formula
    offset: Formula


@dataclass(frozen=True)
class DimCondition:
    """The item at `index` must equal the formula."""

    index: int
    formula: Formula


@dataclass(frozen=True)
class ShapePlan:
    least_rank: int
    is_rank_fixed: bool
    layout: FixedPositions | AroundAxis | ByLengths
    reads: tuple[DimRead, ...]
    solutions: tuple[DimSolution, ...]
    conditions: tuple[DimCondition, ...]


# Forms


@dataclass(frozen=True)
class TensorForm:
    head: str  # as written
    items: tuple[Item, ...] | None  # None for any shape
    formula: Formula  # of the head
    dtype: Head = AnyDtype()
    plan: ShapePlan | None = None  # of an input that has items


@dataclass(frozen=True)
class ContainerForm:
    kind: str
    item: Form
    key: TensorForm | None


@dataclass(frozen=True)
class Alternatives:
    options: tuple[Form, ...]


@dataclass(frozen=True)
class Choice:
    test: Formula
    yes: Form
    no: Form


Form: TypeAlias = TensorForm | ContainerForm | Alternatives | Choice | None  # None: absent


@dataclass(frozen=True)
class Pattern:
    form: Form
    span: ir.Span

    @property
    def text(self) -> str:
        return self.span.text

    @property
    def place(self) -> Place | None:
        return self.span.place

    def __str__(self) -> str:
        return self.text


def walk(form: Form) -> Iterator[Form]:
    """The form and all those inside it."""
    yield form
    match form:
        case ContainerForm(_, item, key):
            yield from walk(item)
            if key:
                yield key
        case Alternatives(options):
            for option in options:
                yield from walk(option)
        case Choice(_, yes, no):
            yield from walk(yes)
            yield from walk(no)


def may_be_absent(form: Form) -> bool:
    match form:
        case Alternatives(options):
            return any(map(may_be_absent, options))
        case Choice(_, yes, no):
            return may_be_absent(yes) or may_be_absent(no)
    return form is None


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
                yield item.formula
                if item.axis:
                    yield item.axis
