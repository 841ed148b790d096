"""What passes between the worker and the search. None of it needs torch."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from ....registry.symbolic.dims import Dim

HUNG = "the kernel did not return"  # the reason of such a refusal
DIFFER = "the kernels differ"  # how the reason starts if they do


class Input(NamedTuple):
    dtype: str
    shape: tuple[int, ...]

    @property
    def oddness(self) -> int:
        """Sizes of 0 and 1, and scalars, fit by chance where no others would."""
        return (not self.shape) + self.shape.count(1) + 9 * self.shape.count(0)


class Output(NamedTuple):
    """A size that data decides is negative: -1 for the first such size of a call, -2 for the second, and so on."""

    dtype: str
    shape: tuple[int, ...]


Setting: TypeAlias = bool | int | float | str | tuple[int | float | str, ...] | None  # A dtype is its name.
Results: TypeAlias = tuple[tuple[Output, ...], ...]  # for each result, its tensors: one, none, or those of a list


@dataclass(frozen=True, slots=True)
class Argument:
    name: str  # in formulas
    outside: str  # in the schema
    type: str  # that of an attribute, or `tensor`, or `tensors` for a list
    is_optional: bool
    default: Setting = None
    is_updated: bool = False


@dataclass(frozen=True, slots=True)
class Result:
    name: str
    is_list: bool = False
    is_optional: bool = False
    updates: str | None = None


@dataclass(frozen=True, slots=True)
class Op:
    domain: str
    op: str
    overload: str
    schema: str
    obstacle: str = ""  # why no sheet can describe it
    inputs: tuple[Argument, ...] = ()
    attributes: tuple[Argument, ...] = ()
    results: tuple[Result, ...] = ()
    doc: str = ""
    has_fake: bool = False
    has_cpu: bool = False
    # The constants in its Python code, which are worth trying as arguments:
    numbers: tuple[int | float, ...] = ()
    words: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.domain}:{self.op}"


class Position(NamedTuple):
    """Where a call has an integer: an axis of an input, an item of a list, or a whole attribute."""

    name: str
    at: int | None


@dataclass(frozen=True, eq=False)
class Call:
    inputs: Mapping[str, Input | None]  # All tensors of a list are alike.
    attributes: Mapping[str, Setting]
    length: int = 2  # of every list of tensors

    @cached_property
    def key(self) -> str:
        return repr((self.inputs, self.attributes, self.length))

    @cached_property
    def numbers(self) -> dict[Position, int]:
        found = self.sizes.copy()
        for name, value in self.attributes.items():
            if type(value) is int:
                found[Position(name, None)] = value
            elif isinstance(value, tuple):
                found |= {Position(name, at): item for at, item in enumerate(value) if type(item) is int}
        return found

    @cached_property
    def sizes(self) -> dict[Position, int]:
        tensors = self.tensors.items()
        return {Position(name, at): size for name, tensor in tensors for at, size in enumerate(tensor.shape)}

    @cached_property
    def tensors(self) -> dict[str, Input]:
        """The inputs that are there."""
        return {name: tensor for name, tensor in self.inputs.items() if tensor}

    @cached_property
    def form(self) -> tuple[object, ...]:
        """Calls of one form differ only in numbers and dtypes."""
        flags = [value for value in self.attributes.values() if value is None or isinstance(value, bool | str)]
        return (*self.numbers, *self.tensors, *flags, self.length)

    @property
    def variety(self) -> int:
        """The more of its sizes differ, the fewer rules a call meets by chance."""
        return len(set(self.sizes.values()))

    def with_input(self, name: str, tensor: Input | None) -> Call:
        return replace(self, inputs={**self.inputs, name: tensor})

    def with_shape(self, name: str, shape: tuple[int, ...]) -> Call:
        return self.with_input(name, Input(self.tensors[name].dtype, shape))

    def with_attribute(self, name: str, value: Setting) -> Call:
        return replace(self, attributes={**self.attributes, name: value})

    def with_numbers(self, numbers: Mapping[Position, int]) -> Call:
        call = self
        for (name, at), number in numbers.items():
            if at is None:
                call = call.with_attribute(name, number)
            elif tensor := call.inputs.get(name):
                call = call.with_shape(name, (*tensor.shape[:at], max(number, 0), *tensor.shape[at + 1 :]))
            elif isinstance(items := call.attributes[name], tuple):
                call = call.with_attribute(name, (*items[:at], number, *items[at + 1 :]))
        return call

    def dtype(self, name: str) -> str | None:
        """That of an input, or of a `dtype` attribute."""
        if tensor := self.inputs.get(name):
            return tensor.dtype
        if isinstance(value := self.attributes.get(name), str):
            return value
        return None

    def with_dtypes(self, dtypes: Mapping[str, str]) -> Call:
        """What is absent stays so."""
        call = self
        for name, dtype in dtypes.items():
            if tensor := call.inputs.get(name):
                call = call.with_input(name, Input(dtype, tensor.shape))
            elif call.dtype(name):
                call = call.with_attribute(name, dtype)
        return call


@dataclass(frozen=True, slots=True)
class Outcome:
    """A call that only the fake kernel ran, since it is too large for the other, is `unconfirmed`."""

    status: Literal["taken", "unconfirmed", "refused"]
    results: Results = ()
    reason: str = ""
    lines: tuple[int, ...] = ()  # of the traceback, which tell one refusal from another
    has_passed_fake: bool = False


@dataclass(frozen=True, slots=True)
class Guard:
    """A comparison that held in a trace."""

    left: Dim
    sign: str
    right: Dim


@dataclass(frozen=True, slots=True)
class Trace:
    """Its symbols are named as terms, with axes counted from the start."""

    formulas: tuple[Dim, ...]
    guards: tuple[Guard, ...]


@dataclass(frozen=True, slots=True)
class Request:
    kind: Literal["run", "trace"]
    op: Op
    call: Call
