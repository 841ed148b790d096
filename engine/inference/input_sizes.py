"""The sizes of a model's inputs: their names, and what the user sets them to."""

from __future__ import annotations

import numbers
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from onnx import GraphProto, ValueInfoProto

from ...registry.diagnostics import OpsheetError, fault, suggestion
from ...registry.language.typed_sizes import parse_dim
from ...registry.language.values import Container, Shape, Tensor, Value
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr
from ..model import protos


class _Axis(NamedTuple):
    declared: int | Expr | None
    given: Dim


class Opened(NamedTuple):
    """The user's settings and shapes with a name in place of each number, and those numbers by name."""

    settings: dict[str, object]
    shapes: dict[str, list[object]]
    numbers: dict[str, int]


class InputSizes:
    """`values` has each input that is no constant, and `names` every name that a size of the model goes by.

    A shape that is given for one input also binds the names in its declared shape, so that other inputs follow.
    """

    def __init__(
        self, graph: GraphProto, settings: Mapping[str, object], shapes: Mapping[str, Sequence[object]]
    ) -> None:
        self._settings, self._shapes = settings, shapes
        self._active: list[str] = []  # the names whose settings are being read
        self._bound: dict[str, Dim] = {}  # by the given shapes
        self._declared = {dim.dim_param for info in graph.input for dim in info.type.tensor_type.shape.dim} - {""}
        constants = protos.constant_names(graph)
        inputs = {info.name: info for info in graph.input}
        _check_shapes(shapes, inputs, constants)
        self.defaulted = [name for name in inputs if name in constants and name not in shapes]
        self._inputs = {name: info for name, info in inputs.items() if name not in self.defaulted}
        self._read_inputs()
        if bound := self._bindings():
            self._bound = bound
            self._read_inputs()
        for name in settings:
            if name not in self._resolved:
                help = suggestion(name, self._resolved)
                raise fault("bad-argument", f"no input has a dim `{name}`", help=help, dim=name)
        self.symbols = frozenset(leaf for size in self._resolved.values() for leaf in dims.symbols(size))
        self.names |= self._resolved.keys()

    def _read_inputs(self) -> None:
        self._resolved: dict[str, Dim] = {}
        self.names = set(self._declared)
        self.values: dict[str, Value] = {}
        for name, info in self._inputs.items():
            value = protos.from_type(info.type, self._named)
            if name in self._shapes:
                given = tuple(self._given(size, f"a dim of `{name}`") for size in self._shapes[name])
                value = Tensor(value.dtype, given)
            self.values[name] = self._with_names(name, value)

    def _declared_shape(self, name: str) -> Shape | None:
        return protos.from_type(self._inputs[name].type, dims.symbol).shape

    def _axes(self, name: str) -> list[_Axis]:
        """Of an input with a given shape. Nothing is declared of them if the file has another rank."""
        given, declared = self.values[name].shape or (), self._declared_shape(name)
        if declared is None or len(declared) != len(given):
            declared = (None,) * len(given)
        return [_Axis(*pair) for pair in zip(declared, given)]

    def _bindings(self) -> dict[str, Dim]:
        """A name stays free if it is set, if two shapes disagree on it, or if a given shape is in terms of it."""
        found: dict[Expr, set[Dim]] = {}
        used: set[Expr] = set()
        for declared, given in (axis for name in self._shapes for axis in self._axes(name)):
            used |= dims.symbols(given)
            if isinstance(declared, dims.Symbol) and declared.name not in self._settings:
                found.setdefault(declared, set()).add(given)
        return {name.name: sizes.pop() for name, sizes in found.items() if len(sizes) == 1 and name not in used}

    @property
    def set_sizes(self) -> dict[str, Dim]:
        """The names that stand for a number or a formula, by a setting or a given shape."""
        return {name: size for name, size in self._resolved.items() if size != dims.symbol(name)}

    @property
    def dynamic(self) -> list[str]:
        """The inputs whose shapes the file leaves open."""
        shapes = {name: self._declared_shape(name) for name in self._inputs}
        return [name for name, shape in shapes.items() if shape is None or not all(type(n) is int for n in shape)]

    def opened(self) -> Opened:
        """For an inference that finds out which other numbers the model would take."""
        opened = Opened(dict(self._settings), {}, {})
        for name, setting in self._settings.items():
            if isinstance(size := self._resolved[name], int) and not self._has_names(setting):
                opened.settings[name], opened.numbers[name] = name, size
        for name, given in self._shapes.items():
            shape = opened.shapes[name] = list(given)
            for axis, (declared, size) in enumerate(self._axes(name)):
                if isinstance(declared, int) or not isinstance(size, int) or self._has_names(given[axis]):
                    continue
                if declared is not None and self._resolved.get(declared.name) == size:
                    label = declared.name
                else:
                    label = _axis_name(name, axis)
                    while label in self.names:
                        label += "_"
                shape[axis] = dims.symbol(label)
                if label not in self._settings:
                    opened.numbers[label] = size
        return opened

    def _has_names(self, given: object) -> bool:
        text = str(given).strip()
        try:
            return text in self._declared or not isinstance(parse_dim(text, dims.symbol), int)
        except ValueError:
            return True

    def text(self, size: Dim) -> str:
        """An input's dim may be named `past + 1`. The sum of that spelling is another size, so it gets brackets."""
        text = dims.text(size)
        while not isinstance(size, int | dims.Symbol) and text in self.names:
            text = f"({text})"
        return text

    def formula_names(self) -> dict[str, Dim]:
        """The free dims whose names read as formulas over other dims, such as `past + seq`, with those formulas."""
        found = {}
        plain = {name: dims.symbol(name) for name in self._declared & self._resolved.keys()}
        for name in sorted(plain.keys() - self.set_sizes.keys()):
            try:
                formula = parse_dim(name, plain.__getitem__)
            except (KeyError, ValueError):
                continue
            if not isinstance(formula, int | dims.Symbol):
                found[name] = formula
        return found

    def _with_names(self, name: str, value: Value) -> Value:
        """A dim that the model leaves without a name is called after its input and axis: `image_dim0`."""
        if isinstance(value, Container):
            if value.kind == "optional":
                return replace(value, item=self._with_names(name, value.item))
            return value
        if not value.shape or None not in value.shape:
            return value
        sizes = (self._new(_axis_name(name, axis)) if size is None else size for axis, size in enumerate(value.shape))
        return replace(value, shape=tuple(sizes))

    def _new(self, name: str) -> Dim:
        while name in self.names:
            name += "_"
        self.names.add(name)
        return self._named(name)

    def _named(self, name: str) -> Dim:
        """The symbol of this name, or what the user has set it to, which may be in terms of other names."""
        if name in self._resolved:
            return self._resolved[name]
        if name in self._active:
            cause = f"the dim `{name}` is given in terms of itself"
            raise fault("bad-argument", cause, help="Use a new name on the right.", dim=name)
        if name in self._settings and self._settings[name] != name:
            self._active.append(name)
            self._resolved[name] = self._given(self._settings[name], f"`{name}`")
            self._active.pop()
        else:
            self._resolved[name] = self._bound.get(name, dims.symbol(name))
        return self._resolved[name]

    def _given(self, size: object, subject: str) -> Dim:
        text = str(size).strip()
        if isinstance(size, dims.Symbol):
            text = dims.expression_text(size)
        if isinstance(size, bool) or not isinstance(size, numbers.Integral | str | Expr):
            raise _no_size(subject, text)
        try:
            if text in self._declared:  # A model's name for a dim need not be a formula.
                found = self._named(text)
            else:
                found = parse_dim(text, self._named)
        except OpsheetError:
            raise
        except ValueError:
            raise _no_size(subject, text) from None
        if isinstance(found, int) and not 0 <= found <= dims.MAX_SIZE:
            raise _no_size(subject, text)
        return found

    def claimed(self, text: str) -> Dim | None:
        """What a name in a claim stands for: a size of an input, a formula over these, or a size of its own.

        Fresh names of an earlier run say nothing, and must not be mistaken for those of this one.
        """
        if text in self._resolved:
            return self._resolved[text]
        try:
            return parse_dim(text, self._resolved.__getitem__)
        except (KeyError, ValueError):
            if re.search(r"\b(size|unknown)_\d+\b", text):
                return None
            return dims.symbol(text)


def _axis_name(input_name: str, axis: int) -> str:
    stem = re.sub(r"\W|^(?=\d)", "_", input_name, flags=re.ASCII)
    return f"{stem}_dim{axis}"


def _check_shapes(
    shapes: Mapping[str, Sequence[object]], inputs: Mapping[str, ValueInfoProto], constants: Collection[str]
) -> None:
    for name, shape in shapes.items():
        if isinstance(shape, str) or not isinstance(shape, Sequence):
            cause = f"the shape of `{name}` must be a list of sizes, such as [1, 3, 'H']"
            raise fault("bad-argument", cause, input=name)
        if name not in inputs:
            help = suggestion(name, inputs.keys() - constants)
            raise fault("bad-argument", f"the model has no input `{name}`", help=help, input=name)


def _no_size(subject: str, text: str) -> OpsheetError:
    help = "Give a whole number from 0 to 2147483647, or names with + - * // % min max."
    if re.fullmatch(r"\d+x.*", text):
        help += " Commas part the dims of a shape."
    return fault("bad-argument", f"{subject} is set to `{text}`, which is no size", help=help, value=text)
