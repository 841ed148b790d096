"""Which inputs a sheet reads the elements of. A kernel's host need not look into the others."""

from __future__ import annotations

from ..language import ir, pattern
from ..language.builtins import Builtin
from .records import Sheet


def inputs_whose_elements_are_read(sheet: Sheet, with_body: bool) -> set[str]:
    """Only these make the outputs' types, a condition or the body's ops depend on more than dtypes and shapes."""
    formulas = [*sheet.lets.values(), *(condition.check for condition in sheet.require)]
    for port in (*sheet.inputs, *sheet.outputs):
        formulas += pattern.formulas(port.pattern)
        formulas += filter(None, (port.rank, port.length))
        if port.count:
            formulas.append(port.count.formula)
    if with_body:
        formulas += [line.formula for line in sheet.body]
    named = {name for formula in formulas for name in formula.names}
    read = {port.name for port in sheet.inputs if port.scalar and port.name in named}
    for node in ir.walk_with_functions(formula.tree for formula in formulas):
        match node:
            case ir.FieldOf(ir.Name(name), "value"):
                read.add(name)
            case ir.FieldOf(_, "value") | ir.BuiltinCall(Builtin("pairs" | "element")):  # of any tensor
                return {port.name for port in sheet.inputs}
    return read


def inputs_read_for_types(sheet: Sheet) -> set[str]:
    """The inputs of which more than the dtype and the shape may bear on an output's type or on a condition.

    Unlike `inputs_whose_elements_are_read`, this leaves out what only `value` and `ramp` read, and it counts every
    input that is used whole, as in `type: x`.
    """
    inputs = {port.name for port in sheet.inputs}
    waiting = [condition.check.tree for condition in sheet.require]
    for port in (*sheet.inputs, *sheet.outputs):
        waiting += [formula.tree for formula in pattern.formulas(port.pattern)]
        waiting += [formula.tree for formula in (port.rank, port.length, port.count and port.count.formula) if formula]
    waiting += [sheet.lets[name].tree for port in sheet.outputs for name in port.variadic or () if name in sheet.lets]
    read = {name for port in sheet.outputs for name in port.variadic or ()}
    while waiting:
        match node := waiting.pop():
            case ir.LetName(name) if name not in read:
                read.add(name)
                waiting.append(node.definition)
            case ir.Name(name) | ir.OwnName(name):
                read.add(name)
            case ir.FieldOf(ir.Name(), "shape" | "rank" | "dtype") | ir.Comparison((ir.Name(), ir.Constant(None))):
                pass
            case _:  # A function sees only its arguments, so its body need not be looked at.
                waiting += ir.children(node)
    return read & inputs


def computes_from_elements(sheet: Sheet) -> bool:
    """Whether an output's `value` rests on the inputs' elements, as that of `Add` does and that of `Shape` does not."""
    for node in ir.walk_with_functions(port.value.tree for port in sheet.outputs if port.value):
        match node:
            case ir.FieldOf(_, "value") | ir.BuiltinCall(Builtin("pairs" | "element")):
                return True
    return False


def has_free_size(sheet: Sheet) -> bool:
    """Whether it says that data decides a size of an output, with `?` or `fresh`."""
    forms = [form for port in sheet.outputs for form in pattern.walk(port.pattern.form)]
    items = [item for form in forms if isinstance(form, pattern.TensorForm) for item in form.items or ()]
    if any(item.name in pattern.BLANKS for item in items):
        return True
    formulas = [*sheet.lets.values(), *(each for port in sheet.outputs for each in pattern.formulas(port.pattern))]
    calls = ir.walk_with_functions(formula.tree for formula in formulas)
    return any(isinstance(node, ir.BuiltinCall) and node.builtin.name == "fresh" for node in calls)
