"""The dtypes that a sheet's tensors can have, found without a node.

Most patterns name theirs. Others compute it, as `O[n]` does with `let: {O: float16 if T == int8 else T}`. Such a
formula is tried on each *case*: one dtype for each type variable and input that it reads, and one of the `choices` of
each attribute. All else is unknown to it, and where that leaves a branch open, both sides count. So an answer may have
a dtype that no node has, but it lacks none.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .. import dtypes
from ..diagnostics import OpsheetError
from ..language import ir
from ..language.formula import Formula
from ..language.kinds import DTYPE
from ..language.pattern import Alternatives, Choice, ContainerForm, FixedDtypes, Form, TensorForm, tensor_forms, walk
from ..language.scope import Scope
from ..language.values import FormulaValue, Tensor
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN
from .attributes import convert
from .records import Attribute, Port, Sheet

MOST_CASES = 4096

Possible: TypeAlias = tuple[str, ...] | None  # None for any dtype; empty where the sheet refuses the case
Limits: TypeAlias = Mapping[str, Sequence[str]]  # dtypes, by the name of a type variable, an input or an attribute


@dataclass(frozen=True, slots=True)
class DtypeCase:
    chosen: Mapping[str, str]  # the dtype of each type variable and input that this case settles
    computed: Mapping[str, Possible]  # by the name of the port


def heads(port: Port) -> list[str]:
    return list(dict.fromkeys(form.head for form in tensor_forms(port.pattern)))


def declared_dtypes(sheet: Sheet, head: str) -> tuple[str, ...]:
    """What the sheet lists for the head of a pattern; empty where it lists nothing."""
    if attribute := sheet.attributes.get(head):
        names = (dtypes.named(choice) for choice in attribute.choices or ())
        return tuple(name for name in names if name)
    if head in sheet.names:
        return sheet.types.get(head, ())
    if name := dtypes.canonical(head):
        return (name,)
    return sheet.dtype_sets.get(head) or dtypes.FAMILIES.get(head, ())


def is_computed(sheet: Sheet, port: Port) -> bool:
    """Whether a formula or another tensor gives the port its dtype."""
    inputs = {each.name for each in sheet.inputs}
    if any(head in sheet.lets or head in inputs for head in heads(port)):
        return True
    return len(heads(port)) > 1 and any(isinstance(form, Choice) for form in walk(port.pattern.form))


def port_dtypes(sheet: Sheet, port: Port) -> tuple[str, ...]:
    """Empty where it may have any."""
    if is_computed(sheet, port):
        return _union(case.computed[port.name] for case in dtype_cases(sheet, [port], {})) or ()
    return _union(declared_dtypes(sheet, head) or None for head in heads(port)) or ()


def dtype_cases(sheet: Sheet, ports: Sequence[Port], limits: Limits) -> Iterator[DtypeCase]:
    """`limits` replace what the sheet lists, as the cells of a core's row do."""
    read = {name for port in ports for formula in _dtype_formulas(port) for name in formula.all_names()}
    inputs = [port for port in sheet.inputs if port.name in read and port.variadic is None and not port.scalar]
    read.update(head for port in inputs for head in heads(port))
    options = {name: _options(sheet, name, limits) for name in sheet.names if name in read and name not in sheet.lets}
    options |= {port.name: _tensors(sheet, port, limits) for port in inputs}
    if math.prod(map(len, options.values())) > MOST_CASES:
        options = {}
    unknown: dict[str, FormulaValue] = {name: UNKNOWN for name in sheet.names if name not in sheet.lets}
    for choice in itertools.product(*options.values()):
        values = dict(zip(options, choice))
        chosen = {name: dtype for name, value in values.items() if (dtype := _dtype_in(value))}
        if all(_agrees(port, chosen) for port in inputs):
            scope = Scope(Facts(), sheet.lets)
            scope.update(unknown | values)
            yield DtypeCase(chosen, {port.name: _of_port(sheet, port, scope) for port in ports})


def _dtype_formulas(port: Port) -> Iterator[Formula]:
    for form in walk(port.pattern.form):
        if isinstance(form, TensorForm):
            yield form.formula
        elif isinstance(form, Choice):
            yield form.test


def _options(sheet: Sheet, name: str, limits: Limits) -> list[FormulaValue]:
    """The values to try for a type variable or an attribute."""
    found: list[FormulaValue] = [*limits.get(name, ())]
    if attribute := sheet.attributes.get(name):
        found = found or _choices(attribute)
        may_be_none = not attribute.required and attribute.default is None
    elif sheet.names[name] is DTYPE and name in sheet.bound:
        found = found or [*declared_dtypes(sheet, name)]
        may_be_none = not any(heads(port) == [name] and not port.optional for port in sheet.inputs)
    else:
        return [UNKNOWN]
    if not found:
        return [UNKNOWN]
    if may_be_none:
        return [*found, None]
    return found


def _choices(attribute: Attribute) -> list[FormulaValue]:
    if attribute.type == "bool":
        return [False, True]
    if attribute.type not in ("int", "float", "string", "dtype"):
        return []
    return [convert(choice, attribute.type) for choice in attribute.choices or ()]


def _tensors(sheet: Sheet, port: Port, limits: Limits) -> list[FormulaValue]:
    """The values to try for an input."""
    names = limits.get(port.name) or _union(declared_dtypes(sheet, head) or None for head in heads(port))
    if not names or any(isinstance(form, ContainerForm) for form in walk(port.pattern.form)):
        return [UNKNOWN]
    found: list[FormulaValue] = [Tensor(name) for name in names]
    if port.optional:
        found.append(None)
    return found


def _agrees(port: Port, chosen: Mapping[str, str]) -> bool:
    """Whether an input has the dtype of its type variable."""
    if port.name not in chosen or not all(head in chosen for head in heads(port)):
        return True
    return any(chosen[head] == chosen[port.name] for head in heads(port))


def _dtype_in(value: FormulaValue) -> str | None:
    if isinstance(value, Tensor):
        return value.dtype
    if isinstance(value, str | int):
        return dtypes.named(value)
    return None


def _of_port(sheet: Sheet, port: Port, scope: Scope) -> Possible:
    for whole in sheet.inputs:
        if heads(port) != [whole.name]:
            continue
        if scope[whole.name] is None:  # It is left out, and so is the output.
            return ()
        if scope[whole.name] is UNKNOWN:  # a list or a container
            return _of_form(whole.pattern.form, scope)
    return _of_form(port.pattern.form, scope)


def _of_form(form: Form, scope: Scope) -> Possible:
    match form:
        case TensorForm(dtype=FixedDtypes(names)):
            return names
        case TensorForm():
            return _of_tree(form.formula.tree, scope)
        case ContainerForm(_, item):
            return _of_form(item, scope)
        case Alternatives(options):
            return _union(_of_form(option, scope) for option in options)
        case Choice(test, yes, no):
            verdict = scope.perhaps(test.holds)
            if verdict is True:
                return _of_form(yes, scope)
            if verdict is False:
                return _of_form(no, scope)
            return _union([_of_form(yes, scope), _of_form(no, scope)])
    return ()


def _of_tree(tree: ir.Expression, scope: Scope) -> Possible:
    try:
        value = Formula(tree)(scope)
    except OpsheetError:
        return ()
    if dtype := _dtype_in(value):
        return (dtype,)
    match tree:
        case ir.LetName():
            return _of_tree(tree.definition, scope)
        case ir.Lookup(mapping):
            return _union(_of_tree(item, scope) for item in mapping.items)
        case ir.Index(ir.ListLiteral(items)):
            return _union(_of_tree(item, scope) for item in items)
        case ir.Conditional(test, yes, no):
            verdict = scope.perhaps(Formula(test).holds)
            if verdict is True:
                return _of_tree(yes, scope)
            if verdict is False:
                return _of_tree(no, scope)
            return _union([_of_tree(yes, scope), _of_tree(no, scope)])
    return None


def _union(parts: Iterable[Possible]) -> Possible:
    found: dict[str, None] = {}
    for part in parts:
        if part is None:
            return None
        found |= dict.fromkeys(part)
    return tuple(found)
