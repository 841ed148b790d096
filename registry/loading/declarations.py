"""Finds the names that a sheet declares or binds, and the kind of each."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Mapping, Sequence

from .. import dtypes
from ..diagnostics import Diagnostic, suggest
from ..language.formula import Formula
from ..language.pattern import Pattern, TensorForm, tensor_forms
from ..language.typecheck import ATTRIBUTE_KINDS
from ..onnx_defs import history
from ..sheets.records import Attribute, Port
from ..sheets.signature import standard_attributes
from ..text.located import Fields, Text

UNREADABLE = ast.Name("_", lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)


def unreadable(text: Text) -> Formula:
    """Stands for a formula whose fault has been reported."""
    return Formula(UNREADABLE, text, {})


def unreadable_pattern(text: Text) -> Pattern:
    return Pattern(TensorForm("_", None, unreadable(text)), text)


def declare(
    document: Fields,
    domain: str,
    ops: Sequence[str],
    inputs: Sequence[Port],
    outputs: Sequence[Port],
    attributes: Mapping[str, Attribute],
    report: list[Diagnostic],
) -> tuple[dict[str, str], frozenset[str]]:
    """The kind of every name, and the names that inputs bind."""
    schemas = [schema for op in ops for schema in reversed(history(domain, op))]
    standard = {name: each for schema in schemas for name, each in standard_attributes(schema, defaults=False).items()}
    kinds = {
        name: ATTRIBUTE_KINDS.get(attribute.type, "any") for name, attribute in (standard | dict(attributes)).items()
    }
    kinds |= {port.name: "tensor" if port.variadic is None else "list[tensor]" for port in inputs}
    kinds |= {str(name): "any" for name in document.get("let", ())} | {"node": "node"}
    _check_distinct(document, report)
    bound = {str(name): "dtype" for name in document.get("types", ())}
    for port in (*inputs, *outputs):
        for form in tensor_forms(port.pattern):
            head = form.head
            if head in kinds or head in bound or head == "_" or dtypes.canonical(head) or head in dtypes.FAMILIES:
                continue
            variables = (
                {each.type_param_str for schema in schemas for each in schema.type_constraints} if len(head) > 2 else ()
            )
            if re.fullmatch(r"[A-Z]\d*", head) or head in variables or (schemas and re.fullmatch("T[A-Z]", head)):
                bound[head] = "dtype"
            else:
                hint = suggest(head, [*dtypes.CODES, *bound, *variables]) or "\nDeclare it under `types`."
                message = f"`{head}` is no dtype and no type variable{hint}"
                report.append(Diagnostic("error", "unknown-dtype", message, form.formula.place))
    for port in inputs:
        _bind_dims(port, kinds, bound, report)
    for port in inputs:
        bound |= {name: f"list[{bound[name]}]" for name in port.variadic or () if name in bound}
    return kinds | bound, frozenset(bound)


def _bind_dims(port: Port, kinds: Mapping[str, str], bound: dict[str, str], report: list[Diagnostic]) -> None:
    for form in tensor_forms(port.pattern):
        if form.formula.tree is UNREADABLE:  # any of its words may be a dim
            bound |= {word: "any" for word in re.findall(r"\w+", port.pattern.text) if word not in (*kinds, *bound)}
        for item in form.items or ():
            if item.name and item.name not in ("_", "?", *kinds):
                kind = "list[int]" if item.star else "int"
                if bound.setdefault(item.name, kind) not in (kind, "any"):
                    words = {"dtype": "a type variable", "int": "one dim", "list[int]": "a list of dims"}
                    message = (
                        f"`{item.name}` is {words[kind]} here, and {words[bound[item.name]]} elsewhere\nRename one."
                    )
                    report.append(Diagnostic("error", "wrong-kind", message, item.formula.place))


def _check_distinct(document: Fields, report: list[Diagnostic]) -> None:
    seen: dict[str, str] = {}
    for section in ("types", "inputs", "attributes", "let"):
        for name in document.get(section, ()):
            step = "Choose another" + (
                ", and put this spelling in `name`." if section in ("inputs", "attributes") else "."
            )
            if name in seen:
                message = f"`{name}` is also a name under `{seen[name]}`, and they share one scope\n{step}"
                report.append(Diagnostic("error", "duplicate", message, name.place))
            elif name in ("node", "_") or keyword.iskeyword(name) or not name.isidentifier():
                message = f"`{name}` is a word that formulas can't use as a name\n{step}"
                report.append(Diagnostic("error", "bad-value", message, name.place))
            seen[name] = section
