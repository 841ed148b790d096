"""Reads the examples of a sheet. Any name in them is a size."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .. import dtypes
from ..diagnostics import fault
from ..language.formula import Formula
from ..language.namespaces import Library, OpenNames
from ..language.parser import parse
from ..language.pattern import BLANKS, ContainerForm, Form, Item, TensorForm
from ..language.pattern_syntax import parse_pattern
from ..sheets.records import Example, Sample, SampleValue
from ..text.located import Fields, Text, plain


def read_example(fields: Fields, library: Library) -> Example:
    """Raises OpsheetError if it can't be read."""
    if ("outputs" in fields) == ("error" in fields):
        raise fault("bad-example", "an example has either `outputs` or `error`", fields.place, help="Give one of them.")
    inputs = {name: _samples(value, library) for name, value in fields.get("inputs", {}).items()}
    outputs = {name: _samples(value, library) for name, value in fields.get("outputs", {}).items()}
    attributes = {}
    for name, value in fields.get("attributes", {}).items():
        is_tensor = isinstance(value, Fields) and isinstance(value.get("type"), str)
        attributes[name] = _samples(value, library) if is_tensor else plain(value)
    macs = None
    if "macs" in fields:
        macs = _sample("int64[]", fields.text("macs"), library)
    given = {name: sample for name, sample in outputs.items() if sample is not None}
    error, op = plain(fields.get("error")), plain(fields.get("op"))
    return Example(inputs, attributes, given, error, op, fields.get("opset"), fields.place, macs)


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
