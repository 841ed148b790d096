"""A node's attributes, checked against a signature and made into the values that formulas see."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

import numpy as np

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, a_warning, an_error, did_you_mean
from ..language.numbers import single
from ..language.operators import show
from ..language.values import Container, FormulaValue, Tensor
from .records import Attribute

_ITEMS = {"ints": int, "floats": np.float32, "strings": str}
_AS_THEY_ARE = {"int": int, "string": str, "tensor": Tensor}
_SCALARS = ("int", "float", "string", "bool", "dtype")
_WORDS = {int: "an int", bool: "a bool", float: "a float", str: "a string", list: "a list", Tensor: "a tensor"}
_HUGE = 10**300  # An int beyond this can't be made a float at all.


def convert(value: object, kind: str) -> FormulaValue:
    """Raises TypeError if plain `value` is not of this attribute type."""
    if type(value) is _AS_THEY_ARE.get(kind):
        return cast(FormulaValue, value)
    match kind, value:
        case "int", int(number):
            return int(number)
        case "float", int(number):
            return single(max(min(number, _HUGE), -_HUGE))
        case "float", float() | np.floating():
            return single(cast(float, value))
        case "string", str(text):
            return str(text)
        case "bool", int(number):
            return bool(number)
        case "dtype", int(code) if code == 0 or code in dtypes.NAMES:
            return dtypes.NAMES.get(code)
        case "dtype", str(text) if name := dtypes.canonical(text):
            return name
        case "ints" | "floats" | "strings", list(items):
            if set(map(type, items)) <= {_ITEMS[kind]}:  # A forest has millions, so this spares a call for each.
                return items
            return [convert(item, kind.removesuffix("s")) for item in items]
        case ("tensor", Tensor() | Container()) | ("graph" | "graphs" | "tensors", _):
            return cast(FormulaValue, value)
    raise TypeError(f"is {_WORDS.get(type(value), 'of another type')} ({show(value)}), and must be of type {kind}")


class AttributeReader:
    """`declared` is by outside name."""

    def __init__(self, declared: Mapping[str, Attribute]) -> None:
        self._declared = declared
        self._defaults: dict[str, FormulaValue] = {}
        self._needed: set[str] = set()  # those with no default that would serve
        for outside, attribute in declared.items():
            try:
                self._defaults[attribute.name] = read_attribute(attribute, {})
            except TypeError:
                self._needed.add(outside)

    def read(self, given: Mapping[str, object], warnings: list[Diagnostic]) -> dict[str, FormulaValue]:
        """Each declared attribute by its name in formulas: as given, else its default, else None."""
        values, faults = dict(self._defaults), []
        for outside, attribute in self._declared.items():
            if outside in given or outside in self._needed:
                try:
                    values[attribute.name] = read_attribute(attribute, given)
                except TypeError as error:
                    cause = f"attribute `{outside}` {error}"
                    faults.append(an_error("bad-attribute", cause, attribute.place, attribute=outside))
        for name in sorted(given.keys() - self._declared.keys()):
            cause, help = f"attribute `{name}` is not declared, and is ignored", did_you_mean(name, self._declared)
            warnings.append(a_warning("undeclared-attribute", cause, help=help, attribute=name))
        if faults:
            raise OpsheetError(*faults, *warnings)  # a misspelt attribute explains a missing one
        return values


def read_attributes(
    declared: Mapping[str, Attribute], given: Mapping[str, object], warnings: list[Diagnostic]
) -> dict[str, FormulaValue]:
    """For a single node."""
    return AttributeReader(declared).read(given, warnings)


def read_attribute(attribute: Attribute, given: Mapping[str, object]) -> FormulaValue:
    """Raises TypeError with what is wrong with it."""
    plain = given.get(attribute.outside, attribute.default)
    if plain is None:
        if attribute.required:
            raise TypeError("is required, and the node lacks it")
        return None
    if not attribute.is_standard:
        plain = _in_declared_form(plain, attribute.type)
    value = convert(plain, attribute.type)
    if value is not None and attribute.choices:
        check_choice(value, attribute)
    return value


def _in_declared_form(plain: object, kind: str) -> object:
    """TensorRT hands a plugin a scalar, a list and a tensor alike, so exporters write whichever is at hand."""
    if not isinstance(plain, list):
        if kind in _ITEMS and isinstance(plain, int | float | np.floating | str):
            return [plain]
        return plain
    if kind in _SCALARS and len(plain) == 1:
        return plain[0]
    if kind == "tensor" and plain and isinstance(plain[0], float | np.floating):
        return Tensor("float32", (len(plain),))  # Such weights are not tracked.
    return plain


def check_choice(value: FormulaValue, attribute: Attribute) -> None:
    """The choices of a list attribute are whole lists, or what each item may be."""
    written = attribute.choices or ()
    kind, chosen = attribute.type, [value]
    if isinstance(value, list) and not all(isinstance(choice, list) for choice in written):
        kind, chosen = kind.removesuffix("s"), value
    choices = [convert(choice, kind) for choice in written]
    if any(item not in choices for item in chosen):
        raise TypeError(f"is {show(value)}, and must be one of {', '.join(map(show, choices))}")
