"""A node's attributes, checked against a signature and made into the values that formulas see."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, suggest
from ..language.operators import show
from ..language.values import Container, Tensor
from .records import Attribute

_ITEMS = {"ints": int, "floats": np.float32, "strings": str}
_WORDS = {int: "an int", bool: "a bool", float: "a float", str: "a string", list: "a list", Tensor: "a tensor"}


def convert(value: Any, kind: str) -> Any:
    """Raises TypeError if plain `value` is not of this attribute type."""
    match kind, value:
        case "int", int():
            return int(value)
        case "float", int() | float() | np.floating():
            with np.errstate(over="ignore"):
                return np.float32(max(min(value, 10**300), -(10**300)) if isinstance(value, int) else value)
        case "string", str():
            return str(value)
        case "bool", int():
            return bool(value)
        case "dtype", int() if value == 0 or value in dtypes.NAMES:
            return dtypes.NAMES.get(value)
        case "dtype", str() if name := dtypes.canonical(value):
            return name
        case "ints" | "floats" | "strings", list() if set(map(type, value)) <= {_ITEMS[kind]}:  # forests have millions
            return value
        case "ints" | "floats" | "strings", list():
            return [convert(item, kind[:-1]) for item in value]
        case "tensor", Tensor() | Container():
            return value
        case "graph" | "graphs" | "tensors", _:
            return value
    raise TypeError(f"is {_WORDS.get(type(value), 'of another type')} ({show(value)}), and must be of type {kind}")


def read_attributes(
    declared: Mapping[str, Attribute], given: Mapping[str, Any], warnings: list[Diagnostic]
) -> dict[str, Any]:
    """Each declared attribute by its name in formulas: as given, else its default, else None."""
    values, faults = {}, []
    for outside, attribute in declared.items():
        value = given.get(outside, attribute.default)
        try:
            if value is None and attribute.required:
                raise TypeError("is required, and the node lacks it")
            values[attribute.name] = value = None if value is None else convert(value, attribute.type)
            if value is not None and attribute.choices:
                check_choice(value, attribute)
        except TypeError as error:
            faults.append(Diagnostic("error", "bad-attribute", f"attribute `{outside}` {error}", attribute.place))
    for name in sorted(given.keys() - declared.keys()):
        message = f"attribute `{name}` is not declared, and is ignored"
        hint = suggest(name, declared)
        warnings.append(Diagnostic("warning", "undeclared-attribute", message + hint * hint.startswith("\nDid")))
    if faults:
        raise OpsheetError(*faults, *warnings)  # a misspelt attribute explains a missing one
    return values


def check_choice(value: Any, attribute: Attribute) -> None:
    """The choices of a list attribute are whole lists, or what each item may be."""
    whole = not isinstance(value, list) or all(isinstance(choice, list) for choice in attribute.choices or ())
    choices = [convert(choice, attribute.type if whole else attribute.type[:-1]) for choice in attribute.choices or ()]
    if any(item not in choices for item in ([value] if whole else value)):
        raise TypeError(f"is {show(value)}, and must be one of {', '.join(map(show, choices))}")
