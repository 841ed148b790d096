"""What kind of thing a formula gives, as far as its text tells.

A kind is a promise about every node that a sheet may meet: `x.rank` is an `INT`, though it may turn out unknown, or
None where `x` is absent. `ANY` is for what only a run can tell, such as a function's argument.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Final, TypeAlias


class BasicKind(Enum):
    """Each value is what a message calls the kind."""

    INT = "an integer"
    FRACTION = "a fraction"
    BOOL = "a condition"
    STRING = "text"
    DTYPE = "a dtype"
    TENSOR = "a tensor"
    NODE = "a node"
    NONE = "None"
    ANY = "anything"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class ListOf:
    item: Kind

    def __str__(self) -> str:
        return "a list"


@dataclass(frozen=True)
class MappingTo:
    item: Kind

    def __str__(self) -> str:
        return "a mapping"


Kind: TypeAlias = BasicKind | ListOf | MappingTo

INT: Final = BasicKind.INT
FRACTION: Final = BasicKind.FRACTION
BOOL: Final = BasicKind.BOOL
STRING: Final = BasicKind.STRING
DTYPE: Final = BasicKind.DTYPE
TENSOR: Final = BasicKind.TENSOR
NODE: Final = BasicKind.NODE
NONE: Final = BasicKind.NONE
ANY: Final = BasicKind.ANY
LIST: Final = ListOf(ANY)
INTS: Final = ListOf(INT)

ATTRIBUTE_KINDS: Final[dict[str, Kind]] = {
    "int": INT,
    "float": FRACTION,
    "string": STRING,
    "bool": BOOL,
    "dtype": DTYPE,
    "tensor": TENSOR,
    "ints": INTS,
    "floats": ListOf(FRACTION),
    "strings": ListOf(STRING),
}
TENSOR_FIELDS: Final[dict[str, Kind]] = {
    "shape": INTS,
    "rank": INT,
    "dtype": DTYPE,
    "value": LIST,
    "ramp": LIST,
    "item": TENSOR,
    "kind": STRING,
    "length": INT,
}
NODE_FIELDS: Final[dict[str, Kind]] = {"op": STRING, "opset": INT, "outputs": INT}


def item_kind(kind: Kind) -> Kind:
    if isinstance(kind, ListOf | MappingTo):
        return kind.item
    return ANY


def is_sequence(kind: Kind) -> bool:
    """Text is a list of its letters."""
    return isinstance(kind, ListOf) or kind is STRING


def fits(kind: Kind, wanted: Kind) -> bool:
    """Whether a thing of this kind may stand where `wanted` belongs. Where a fraction belongs, any number may."""
    if kind is wanted or kind is ANY or wanted is ANY:
        return True
    if wanted is INT:
        return kind is BOOL
    if wanted is FRACTION:
        return kind is INT or kind is BOOL
    return isinstance(wanted, ListOf) and is_sequence(kind)


def either(kinds: Iterable[Kind]) -> Kind:
    """The kind of a thing that is one of these. None says nothing, since anything may be absent."""
    given = set(kinds) - {NONE}
    if len(given) == 1:
        return given.pop()
    if given == {INT, FRACTION}:
        return FRACTION
    if given and all(isinstance(kind, ListOf) for kind in given):
        return ListOf(either(map(item_kind, given)))
    return ANY
