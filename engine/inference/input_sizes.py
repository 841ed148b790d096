"""The sizes of a model's inputs: their names, and what the user sets them to."""

from __future__ import annotations

import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from onnx import GraphProto

from ...registry.diagnostics import OpsheetError, fault, suggest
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
        self._settings, self._active = settings, list[str]()
        self._resolved: dict[str, Dim] = {}
        self.names = {dim.dim_param for info in graph.input for dim in info.type.tensor_type.shape.dim}
        self._declared = self.names - {""}
        constants = protos.constant_names(graph)
        inputs = {info.name: info for info in graph.input}
        for name in shapes:
            if isinstance(shapes[name], str) or not isinstance(shapes[name], Sequence):
                raise fault("bad-argument", f"the shape of `{name}` must be a list of sizes, such as [1, 3, 'H']")
            if name not in inputs:
                raise fault(
                    "bad-argument", f"the model has no input `{name}`{suggest(name, inputs.keys() - constants)}"
                )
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
                raise fault("bad-argument", f"no input has a dim `{name}`{suggest(name, self._resolved)}")
        self.symbols = frozenset(leaf for size in self._resolved.values() for leaf in dims.symbols(size))
        self.names |= self._resolved.keys()

    def _with_names(self, name: str, value: Value) -> Value:
        if isinstance(value, Container):
            return replace(value, item=self._with_names(name, value.item)) if value.kind == "optional" else value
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
        if name not in self._resolved:
            if name in self._active:
                raise fault(
                    "bad-argument", f"the dim `{name}` is given in terms of itself\nUse a new name on the right."
                )
            self._active.append(name)
            is_set = name in self._settings and self._settings[name] != name
            self._resolved[name] = self._given(self._settings[name], f"`{name}`") if is_set else dims.symbol(name)
            self._active.pop()
        return self._resolved[name]

    def _given(self, size: object, subject: str) -> Dim:
        text = dims.expression_text(size) if isinstance(size, dims.Symbol) else str(size).strip()
        try:
            if isinstance(size, bool) or not isinstance(size, numbers.Integral | str | Expr):
                raise ValueError
            found = self._named(text) if text in self._declared else parse_dim(text, self._named)
            if isinstance(found, int) and not 0 <= found <= dims.MAX_SIZE:
                raise ValueError
        except OpsheetError:
            raise
        except ValueError:
            step = "Give a whole number from 0 to 2147483647, or names with + - * // % min max."
            step += " Commas part the dims of a shape." * bool(re.fullmatch(r"\d+x.*", text))
            raise fault("bad-argument", f"{subject} is set to `{text}`, which is no size\n{step}") from None
        return found

    def claimed(self, text: str) -> Dim | None:
        """What a name in a claim stands for: a size of an input, a formula over these, or a size of its own.

        Fresh names of an earlier run say nothing, and must not be mistaken for those of this one.
        """
        if text not in self._resolved:
            try:
                return parse_dim(text, self._resolved.__getitem__)
            except (KeyError, ValueError):
                return None if re.search(r"\b(size|unknown)_\d+\b", text) else dims.symbol(text)
        return self._resolved[text]
