"""The records that a sheet or a core table becomes. Past the reader there is no unparsed text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..diagnostics import Diagnostic, Place
from ..language import ir, pattern
from ..language.formula import Formula, Template
from ..language.kinds import Kind
from ..language.pattern import Pattern

FORMAT = 1


@dataclass(frozen=True)
class CountedName:
    """A `count` that is `factor * name + offset`, where the node's number of inputs decides the name."""

    name: str
    factor: Formula
    offset: Formula


@dataclass(frozen=True)
class ListCount:
    """The number of tensors in a variadic input or output."""

    formula: Formula
    is_early: bool  # It reads no input, so it can tell where a list of inputs ends.
    decides: CountedName | None = None


@dataclass(frozen=True)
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
    ramp: Formula | None = None
    length: Formula | None = None  # of a sequence
    count: ListCount | None = None
    scalar: bool = False  # an input that is one number
    updates: str | None = None  # the `name` of the input that this output is, changed in place


@dataclass(frozen=True)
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
    is_standard: bool = False  # onnx's schema declares it, so a node must give exactly this type


@dataclass(frozen=True)
class Condition:
    check: Formula
    message: Template | None
    warns: bool = False  # it is no constraint, and where it is false the outputs are still given


@dataclass(frozen=True)
class Cell:
    """What a row asks of one tensor or type variable. Empty `dtypes` or `quant` ask nothing."""

    dtypes: tuple[str, ...]
    static: bool
    quant: tuple[str, ...]
    layouts: tuple[str, ...]
    place: Place
    lists_absent: bool = False  # `null` stands among the dtypes. Any cell fits an absent tensor.

    @property
    def must_be_absent(self) -> bool:
        return self.lists_absent and not self.dtypes


@dataclass(frozen=True)
class Row:
    """One way in which a core runs an op."""

    cells: Mapping[str, Cell]
    require: tuple[Condition, ...]
    opsets: tuple[int, int | None] | None  # first and last, both included
    place: Place


@dataclass(frozen=True)
class Assignment:
    """One line of a body. Its tree is for `body_compiler`, and can't be called as other formulas can."""

    variables: tuple[ir.Variable, ...]
    formula: Formula

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)


SampleValue: TypeAlias = "bool | int | float | str | Formula | list[SampleValue] | None"


@dataclass(frozen=True)
class Sample:
    """A tensor in an example: its type, and its elements as nested lists or as one element that fills it."""

    type: Pattern
    value: SampleValue  # Its formulas are over the example's names.
    faults: tuple[Diagnostic, ...] = ()  # of its formulas. They fail the example, and not the sheet.


@dataclass(frozen=True)
class Example:
    inputs: Mapping[str, Sample | tuple[Sample, ...] | None]
    attributes: Mapping[str, Any]
    outputs: Mapping[str, Sample | tuple[Sample, ...]]
    error: str | None
    op: str | None  # one of a family; all of them where None
    opset: int | None
    place: Place
    macs: Sample | None = None  # the expected number, as the value of a scalar; without a value for `?`


@dataclass(frozen=True, eq=False)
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
    body: tuple[Assignment, ...]  # each line after those that it uses
    opset: int
    examples: Sequence[Example]
    vendor: Mapping[str, Any]
    dtype_sets: Mapping[str, tuple[str, ...]]  # the named sets that it can use
    names: Mapping[str, Kind]  # every name that a formula can use
    bound: frozenset[str]  # the dims and type variables, which inputs bind
    place: Place
    builtin: bool
    when: Formula | None = None  # over the attributes: whether this sheet, of several for the op, is the node's
    macs: Formula | None = None

    def formulas(self) -> Iterator[Formula]:
        """All but those of its examples."""
        for port in (*self.inputs, *self.outputs):
            yield from pattern.formulas(port.pattern)
            yield from filter(None, (port.rank, port.value, port.ramp, port.length, port.count and port.count.formula))
        yield from self.lets.values()
        yield from filter(None, (self.when, self.macs))
        yield from (line.formula for line in self.body)
        in_rows = [condition for rows in self.cores.values() for row in rows for condition in row.require]
        for condition in (*self.require, *in_rows):
            yield condition.check
            if condition.message:
                yield from (part for part in condition.message.parts if isinstance(part, Formula))

    @property
    def title(self) -> str:
        if len(self.ops) > 3:
            return f"{self.domain}:{'/'.join(self.ops[:3])}/…"
        return f"{self.domain}:{'/'.join(self.ops)}"


@dataclass(frozen=True)
class OpTerm:
    """A node in the pattern of a fusion. Among its inputs, a text names a tensor, and a number is a constant."""

    domain: str
    op: str
    inputs: tuple[OpTerm | str | float, ...]
    attributes: Mapping[str, AttributeTerm]
    commutes: bool = False  # Its two inputs may stand in either order.


@dataclass(frozen=True)
class AttributeTerm:
    """What a pattern says of an attribute: the value that it must have, or a name for whichever it has."""

    value: object = None
    name: str | None = None


@dataclass(frozen=True)
class Fusion:
    """Several nodes that a core runs as one. Its rows use the names in its patterns, and `output`."""

    name: str
    patterns: tuple[OpTerm, ...]
    tensors: frozenset[str]
    attributes: frozenset[str]
    rows: tuple[Row, ...]
    place: Place


RowsByOp: TypeAlias = Mapping[tuple[str, str], tuple[Row, ...]]  # by (domain, name)


@dataclass(frozen=True, eq=False)
class CoreTable:
    """What is None is left to the table that this one extends."""

    core: str
    extends: str | None
    source: str
    doc: str
    complete: bool
    tensors: tuple[Condition, ...]  # over the name `tensor`
    ops: RowsByOp  # no rows: the op does not run
    limits: RowsByOp  # A node must meet all of these, beside one of the op's rows.
    fusions: Mapping[str, Fusion]
    opsets: Mapping[str, int]  # the newest of each domain that its source knows
    ir_version: int | None  # the newest that the core loads
    fixed_sizes: bool | None
    node_units: bool | None
    computes_data: bool | None
    partitioner: str | None
    place: Place
    builtin: bool
