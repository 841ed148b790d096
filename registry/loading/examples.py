"""Reads the examples of a sheet. Any name in them is a size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .. import dtypes
from ..diagnostics import fault
from ..language.formula import Formula
from ..language.namespaces import Library, OpenNames
from ..language.parser import parse
from ..language.pattern import BLANKS, ContainerForm, Form, Item, TensorForm
from ..language.pattern_syntax import parse_pattern
from ..sheets.possible_dtypes import heads
from ..sheets.records import Example, Port, Sample, SampleValue
from ..text.located import Fields, Text, plain


def read_example(fields: Fields, library: Library, ports: Sequence[Port]) -> Example:
    """`ports` are the sheet's inputs. Raises OpsheetError if it can't be read."""
    if ("outputs" in fields) == ("error" in fields):
        raise fault("bad-example", "an example has either `outputs` or `error`", fields.place, help="Give one of them.")
    inputs = {name: _input(fields["inputs"], name, ports, library) for name in fields.get("inputs", {})}
    outputs = {name: _samples(value, library) for name, value in fields.get("outputs", {}).items()}
    attributes = {}
    for name, value in fields.get("attributes", {}).items():
        is_tensor = isinstance(value, Fields) and isinstance(value.get("type"), str)
        attributes[name] = _samples(value, library) if is_tensor else plain(value)
    macs = None
    if fields.get("macs") == "?":
        macs = _sample("int64[]", None, library)
    elif "macs" in fields:
        macs = _sample("int64[]", fields.text("macs"), library)
    given = {name: sample for name, sample in outputs.items() if sample is not None}
    error, op = plain(fields.get("error")), plain(fields.get("op"))
    return Example(inputs, attributes, given, error, op, fields.get("opset"), fields.place, macs)


def _input(given: Fields, name: str, ports: Sequence[Port], library: Library) -> Sample | tuple[Sample, ...] | None:
    """A `scalar` input may be just its value: a number, or a formula that is no type."""
    value = given[name]
    port = next((port for port in ports if port.scalar and name in (port.name, port.outside)), None)
    is_formula = isinstance(value, str) and "[" not in value and value != "_" and not dtypes.canonical(value)
    if isinstance(value, int | float) or (port and is_formula):
        place = given.key(name).place
        if port is None:
            cause = f"`{name}` is given as a bare number, and is no `scalar` input"
            help = f"Write its type, such as float32[N, 3], or its type and value: {{type: int64, value: {value}}}"
            raise fault("bad-value", cause, place, help=help, input=str(name))
        head, *others = heads(port)
        if others or not dtypes.canonical(head):
            cause = f"`{name}` may have several dtypes, so its value alone is not enough"
            help = f"Write both, such as {{type: float32, value: {value}}}"
            raise fault("bad-example", cause, place, help=help, input=str(name))
        return _sample(f"{head}[]", value, library)
    samples: Sample | tuple[Sample, ...] | None = _samples(value, library)
    return samples


def _samples(value: object, library: Library) -> Any:
    """One tensor, a tuple of them for a variadic one, or None for one that is absent."""
    if isinstance(value, list):
        return tuple(_samples(item, library) for item in value)
    if isinstance(value, Fields):
        return _sample(value["type"], value.get("value"), library)
    if isinstance(value, str):
        return _sample(value, None, library)
    return None


def _sample(type_text: str, value: object, library: Library) -> Sample:
    names, pattern = OpenNames(library, []), parse_pattern(type_text)
    is_text = isinstance(pattern.form, TensorForm) and dtypes.canonical(pattern.form.head) == "string"
    pattern = replace(pattern, form=_checked(pattern.form, names))
    return Sample(pattern, _elements(value, is_text, names), tuple(names.report))


def _checked(form: Form, names: OpenNames) -> Form:
    """Only plain forms can be run, and running the example refuses the others."""
    if isinstance(form, ContainerForm):
        return replace(form, item=_checked(form.item, names))
    if isinstance(form, TensorForm) and form.items:
        return replace(form, items=tuple(_checked_item(item, names) for item in form.items))
    return form


def _checked_item(item: Item, names: OpenNames) -> Item:
    if item.name in BLANKS:
        return item
    return replace(item, formula=Formula(names.checker().check(item.formula.tree)))


def _elements(value: object, is_text: bool, names: OpenNames) -> SampleValue:
    if isinstance(value, list):
        return [_elements(item, is_text, names) for item in value]
    if isinstance(value, Fields):
        raise fault("bad-example", "an element is a number, a bool, text or a formula", value.place)
    if isinstance(value, Text) and not is_text:
        return Formula(names.checker().check(parse(value)))
    return plain(value)
