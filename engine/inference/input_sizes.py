"""The sizes of a model's inputs: their names, and what the user sets them to."""

from __future__ import annotations

import numbers
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from onnx import GraphProto, ValueInfoProto

from ...registry.diagnostics import OpsheetError, fault, suggestion
from ...registry.language.typed_sizes import parse_dim
from ...registry.language.values import Container, Tensor, Value
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr
from ..model import protos


class InputSizes:
    """`values` has each input that is no constant, and `names` every name that a size of the model goes by."""

    def __init__(
        self, graph: GraphProto, settings: Mapping[str, object], shapes: Mapping[str, Sequence[object]]
    ) -> None:
        self._settings = settings
        self._active: list[str] = []  # the names whose settings are being read
        self._resolved: dict[str, Dim] = {}
        self.names = {dim.dim_param for info in graph.input for dim in info.type.tensor_type.shape.dim}
        self._declared = self.names - {""}
        constants = protos.constant_names(graph)
        inputs = {info.name: info for info in graph.input}
        _check_shapes(shapes, inputs, constants)
        self.defaulted = [name for name in inputs if name in constants and name not in shapes]
        self.values: dict[str, Value] = {}
        for name in inputs:
            if name not in constants or name in shapes:
                value = protos.from_type(inputs[name].type, self._named)
                if name in shapes:
                    value = Tensor(value.dtype, tuple(self._given(size, f"a dim of `{name}`") for size in shapes[name]))
                self.values[name] = self._with_names(name, value)
        for name in settings:
            if name not in self._resolved:
                help = suggestion(name, self._resolved)
                raise fault("bad-argument", f"no input has a dim `{name}`", help=help, dim=name)
        self.symbols = frozenset(leaf for size in self._resolved.values() for leaf in dims.symbols(size))
        self.names |= self._resolved.keys()

    def _with_names(self, name: str, value: Value) -> Value:
        """A dim that the model leaves without a name is called after its input and axis: `image_dim0`."""
        if isinstance(value, Container):
            if value.kind == "optional":
                return replace(value, item=self._with_names(name, value.item))
            return value
        if not value.shape or None not in value.shape:
            return value
        stem = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
        sizes = (self._new(f"{stem}_dim{axis}") if size is None else size for axis, size in enumerate(value.shape))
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
            self._resolved[name] = dims.symbol(name)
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
