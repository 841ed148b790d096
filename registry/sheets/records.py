"""The records that a sheet or a core table becomes. Past the reader there is no unparsed text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..diagnostics import Place
from ..language.formula import Formula, Function, Template
from ..language.pattern import Pattern

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Port:
    """An input or an output. `name` is for formulas; `outside` is the spelling of other tools."""

    name: str
    outside: str
    pattern: Pattern
    place: Place
    optional: bool
    variadic: tuple[str, ...] | None  # the names that differ from tensor to tensor
    static: bool
    rank: Formula | None
    value: Formula | None
    layout: str | None
    doc: str
    vendor: Mapping[str, Any]
    length: Formula | None = None  # of a sequence


@dataclass(frozen=True, slots=True)
class Attribute:
    name: str
    outside: str
    type: str
    required: bool
    default: Any = None  # plain Python; a dtype is its name
    choices: tuple[Any, ...] | None = None
    doc: str = ""
    vendor: Mapping[str, Any] | None = None
    place: Place | None = None


@dataclass(frozen=True, slots=True)
class Condition:
    check: Formula
    message: Template | None
    warns: bool = False  # it is no constraint, and where it is false the outputs are still given


@dataclass(frozen=True, slots=True)
class Cell:
    """What a row asks of one tensor or type variable. Empty `dtypes` or `quant` ask nothing."""

    dtypes: tuple[str, ...]
    static: bool
    quant: tuple[str, ...]
    layout: str | None
    place: Place


@dataclass(frozen=True, slots=True)
class Row:
    """One way in which a core runs an op."""

    cells: Mapping[str, Cell]
    require: tuple[Condition, ...]
    opsets: tuple[int, int | None] | None  # first and last, both included
    place: Place


@dataclass(frozen=True, slots=True)
class Assignment:
    """One line of a body."""

    targets: tuple[str, ...]
    formula: Formula


@dataclass(frozen=True, slots=True)
class Sample:
    """A tensor in an example: its type, and its elements as nested lists or as one element that fills it."""

    type: Pattern
    value: Any  # None, or numbers, bools, strings of a string tensor, and Formulas over the example's names


@dataclass(frozen=True, slots=True)
class Example:
    inputs: Mapping[str, Sample | tuple[Sample, ...] | None]
    attributes: Mapping[str, Any]
    outputs: Mapping[str, Sample | tuple[Sample, ...]]
    error: str | None
    op: str | None  # one of a family; all of them where None
    opset: int | None
    place: Place


@dataclass(frozen=True, slots=True, eq=False)
class Sheet:
    ops: tuple[str, ...]
    domain: str
    since: int
    aliases: tuple[tuple[str, str], ...]  # (domain, name)
    doc: str
    types: Mapping[str, tuple[str, ...]]
    inputs: tuple[Port, ...]
    attributes: Mapping[str, Attribute]
    lets: Mapping[str, Formula]
    require: tuple[Condition, ...]
    outputs: tuple[Port, ...]
    cores: Mapping[str, tuple[Row, ...]]
    body: tuple[Assignment, ...]
    opset: int
    examples: Sequence[Example]
    vendor: Mapping[str, Any]
    functions: Mapping[str, Function]
    names: Mapping[str, str]  # every name that a formula can use, and its kind (see kinds.py)
    bound: frozenset[str]  # the dims and type variables, which inputs bind
    place: Place
    builtin: bool

    @property
    def title(self) -> str:
        return f"{self.domain}:{'/'.join(self.ops[:3])}{'/…' if len(self.ops) > 3 else ''}"


@dataclass(frozen=True, slots=True, eq=False)
class CoreTable:
    core: str
    extends: str | None
    source: str
    doc: str
    complete: bool
    tensors: tuple[Condition, ...]  # over the name `tensor`
    ops: Mapping[tuple[str, str], tuple[Row, ...]]  # by (domain, name); no rows: the op does not run
    place: Place
    builtin: bool
