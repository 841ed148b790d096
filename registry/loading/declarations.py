"""Finds the names that a sheet declares or binds, and the kind of each, before any formula is checked."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .. import dtypes
from ..diagnostics import Diagnostic, an_error, suggestion
from ..language import ir
from ..language.kinds import ANY, ATTRIBUTE_KINDS, BOOL, DTYPE, FRACTION, INT, INTS, NODE, TENSOR, Kind, ListOf, either
from ..language.linear import linear
from ..language.namespaces import Library
from ..language.pattern import BLANKS, Item, Pattern, TensorForm, tensor_forms
from ..language.scope import CONSTANTS
from ..onnx_defs import name_of
from ..sheets.records import Attribute
from ..text.located import Fields, Text

if TYPE_CHECKING:
    from onnx.defs import OpSchema

_ROLES: dict[Kind, str] = {DTYPE: "a type variable", INT: "one dim", INTS: "a list of dims"}


@dataclass(frozen=True, slots=True)
class WrittenPort:
    """An input or an output as the document has it. Its pattern and its count are parsed, and not yet checked."""

    name: Text
    fields: Fields
    pattern: Pattern
    variadic: tuple[str, ...] | None
    count: ir.Expression | None


@dataclass(frozen=True, slots=True)
class WrittenSheet:
    """The parts of a sheet that declare names."""

    schemas: Sequence[OpSchema]  # of a standard op, oldest first
    types: Mapping[str, tuple[str, ...]]
    inputs: Sequence[WrittenPort]
    outputs: Sequence[WrittenPort]
    attributes: Mapping[str, Attribute]
    lets: Collection[str]
    library: Library


@dataclass(slots=True)
class Declarations:
    given: dict[str, Kind] = field(default_factory=dict)  # inputs, attributes and `node`
    bound: dict[str, Kind] = field(default_factory=dict)  # dims and type variables, which the inputs' patterns bind
    counted: set[str] = field(default_factory=set)  # what the number of inputs decides
    solved: dict[Item, list[str]] = field(default_factory=dict)  # the names that an item such as `n + 1` can bind

    @property
    def kinds(self) -> dict[str, Kind]:
        return self.given | self.bound | dict.fromkeys(self.counted, INT)


def declare(sheet: WrittenSheet, report: list[Diagnostic]) -> Declarations:
    found = Declarations()
    for schema in sheet.schemas:
        found.given |= {name: _standard_kind(name_of(each.type)) for name, each in schema.attributes.items()}
    found.given |= {name: ATTRIBUTE_KINDS.get(each.type, ANY) for name, each in sheet.attributes.items()}
    found.given |= {str(port.name): _input_kind(port, sheet) for port in sheet.inputs}
    found.given["node"] = NODE
    found.bound = dict.fromkeys(sheet.types, DTYPE)
    taken = {*found.given, *sheet.lets}
    for port in (*sheet.inputs, *sheet.outputs):
        for form in tensor_forms(port.pattern):
            if form.head not in taken and form.head not in found.bound:
                _declare_head(form, sheet, found.bound, report)
    for port in sheet.inputs:
        _declare_dims(port, taken, found.bound, report)
    taken |= {*CONSTANTS, *sheet.library.dtype_sets, "_"}
    _declare_counts(sheet.inputs, taken, found)
    _declare_solved(sheet.inputs, taken | found.counted, found)
    for name in {name for port in sheet.inputs for name in port.variadic or ()} & found.bound.keys():
        found.bound[name] = ListOf(found.bound[name])
    return found


def _standard_kind(attribute_type: str) -> Kind:
    if attribute_type in ("SPARSE_TENSOR", "TYPE_PROTO"):
        return TENSOR
    return ATTRIBUTE_KINDS.get(attribute_type.lower(), ANY)


def _input_kind(port: WrittenPort, sheet: WrittenSheet) -> Kind:
    if port.variadic is not None:
        return ListOf(TENSOR)
    if not port.fields.get("scalar"):
        return TENSOR
    kinds: list[Kind] = []
    for form in tensor_forms(port.pattern):
        allowed = sheet.types.get(form.head) or fixed_dtypes(form.head, sheet.library)
        kinds += [_number_kind(dtype) for dtype in allowed] or [ANY]
    return either(kinds)


def _number_kind(dtype: str) -> Kind:
    if dtype == "bool":
        return BOOL
    if dtypes.integer_range(dtype):
        return INT
    return FRACTION


def fixed_dtypes(head: str, library: Library) -> tuple[str, ...]:
    """The dtypes of a head that is a dtype, a family or a named set; else none."""
    if name := dtypes.canonical(head):
        return (name,)
    return dtypes.FAMILIES.get(head) or library.dtype_sets.get(head, ())


def _declare_head(form: TensorForm, sheet: WrittenSheet, bound: dict[str, Kind], report: list[Diagnostic]) -> None:
    """A type variable that `types` lacks is a capital with optional digits, or one of onnx's for a standard op."""
    head = form.head
    if head == "_" or fixed_dtypes(head, sheet.library):
        return
    if re.fullmatch(r"[A-Z]\d*", head) or (sheet.schemas and re.fullmatch("T[A-Z]", head)):
        bound[head] = DTYPE
        return
    standard = {each.type_param_str for schema in sheet.schemas for each in schema.type_constraints}
    if head in standard:
        bound[head] = DTYPE
        return
    help = suggestion(head, [*dtypes.CODES, *bound, *standard, *sheet.library.dtype_sets])
    cause = f"`{head}` is no dtype and no type variable"
    report.append(an_error("unknown-dtype", cause, form.formula.place, help=help or "Declare it under `types`."))


def _declare_dims(port: WrittenPort, taken: set[str], bound: dict[str, Kind], report: list[Diagnostic]) -> None:
    for form in tensor_forms(port.pattern):
        if isinstance(form.formula.tree, ir.Invalid):  # any of its words may be a dim
            for word in set(re.findall(r"\w+", port.pattern.text)) - taken:
                bound.setdefault(word, ANY)
        for item in form.items or ():
            if not item.name or item.name in BLANKS or item.name in taken:
                continue
            kind = INTS if item.star else INT
            if bound.setdefault(item.name, kind) not in (kind, ANY):
                cause = f"`{item.name}` is {_ROLES[kind]} here, and {_ROLES[bound[item.name]]} elsewhere"
                report.append(an_error("wrong-kind", cause, item.formula.place, help="Rename one.", name=item.name))


def _declare_counts(inputs: Sequence[WrittenPort], taken: set[str], found: Declarations) -> None:
    """A name in a `count` is new even if a pattern has it bare. That dim must then equal the number."""
    lists = [port for port in inputs if port.variadic is not None]
    for port in lists:
        if port.count is None:
            continue
        words = ir.free_words(port.count) - taken
        if len(words) == 1 and linear(port.count, name := words.pop()) and found.bound.get(name, INT) is INT:
            found.counted.add(name)


def bare_names(form: TensorForm) -> set[str]:
    return {item.name for item in form.items or () if item.name}


def _is_always_matched(port: WrittenPort) -> bool:
    """Whether each node has a tensor of this very form. A list may be empty."""
    return isinstance(port.pattern.form, TensorForm) and not port.fields.get("optional") and port.count is None


def _formula_items(inputs: Sequence[WrittenPort], taken: set[str]) -> dict[Item, set[str]]:
    """Each item that is a formula, with those of its dims that its own form does not have bare."""
    return {
        item: ir.free_words(item.formula.tree) - taken - bare_names(form)
        for port in inputs
        for form in tensor_forms(port.pattern)
        for item in form.items or ()
        if not item.name and not item.star
    }


def _solvable(items: Mapping[Item, set[str]], known: set[str]) -> dict[Item, str]:
    """The items that have one name that is not known, and are linear in it."""
    solvable = {}
    for item, words in items.items():
        new = words - known
        if len(new) == 1 and linear(item.formula.tree, name := new.pop()):
            solvable[item] = name
    return solvable


def _surely_bound(inputs: Sequence[WrittenPort], taken: set[str]) -> set[str]:
    """The dims that every node binds."""
    always = list(filter(_is_always_matched, inputs))
    known = {name for port in always for form in tensor_forms(port.pattern) for name in bare_names(form)}
    items = _formula_items(always, taken)
    while solvable := _solvable(items, known):
        known.update(solvable.values())
    return known


def _declare_solved(inputs: Sequence[WrittenPort], taken: set[str], found: Declarations) -> None:
    """In rounds, since one solution can open the next: `7 * anchors` gives `anchors`, then `anchors * kinds` `kinds`.

    An item can also bind each of its names that a node may otherwise lack, because only an optional input or another
    alternative has it. So `a * b` gives `b` where `a` is there, and `a` where `b` is.
    """
    items = _formula_items(inputs, taken)
    if not items:
        return
    known = {name for name, kind in found.bound.items() if kind is not INT}
    for port in inputs:
        if isinstance(form := port.pattern.form, TensorForm) and not port.fields.get("optional"):
            known |= bare_names(form)
    while (solvable := _solvable(items, known)) or not known >= found.bound.keys():
        found.solved |= {item: [name] for item, name in solvable.items()}
        found.bound |= dict.fromkeys(solvable.values(), INT)
        known |= set(solvable.values()) or found.bound.keys()
    sure = _surely_bound(inputs, taken)
    for item, words in items.items():
        names = found.solved.setdefault(item, [])
        for name in sorted(words - sure - set(names)):
            if found.bound.get(name) is INT and linear(item.formula.tree, name):
                names.append(name)


def check_distinct(sections: Mapping[str, Sequence[Text]], report: list[Diagnostic]) -> None:
    """`sections` has the names under each key whose names share the scope of formulas."""
    seen: dict[str, str] = {}
    for section, names in sections.items():
        help = "Choose another."
        if section in ("inputs", "attributes"):
            help = "Choose another, and put this spelling in `name`."
        for name in names:
            if name in seen:
                cause = f"`{name}` is also a name under `{seen[name]}`, and they share one scope"
                report.append(an_error("duplicate", cause, name.place, help=help, name=str(name)))
            elif name in ("node", "_") or keyword.iskeyword(name) or not name.isidentifier():
                cause = f"`{name}` is a word that formulas can't use as a name"
                report.append(an_error("bad-value", cause, name.place, help=help, name=str(name)))
            seen[name] = section
