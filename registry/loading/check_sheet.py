"""The faults of a sheet that show without running it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping

from .. import dtypes
from ..diagnostics import Diagnostic, Place, suggest
from ..language.formula import Formula, Function
from ..language.pattern import Choice, TensorForm, tensor_forms, walk
from ..language.typecheck import Checker, describe
from ..onnx_defs import DEFAULT_DOMAIN, history, onnx_schema
from ..sheets.records import Condition, CoreTable, Port, Row, Sheet


def check_functions(functions: Iterable[Function], report: list[Diagnostic]) -> None:
    checker = Checker({}, {}, report)
    for function in functions:
        checker.function(function)


def check_table(table: CoreTable, report: list[Diagnostic]) -> None:
    _conditions(table.tensors, Checker({"tensor": "tensor"}, {}, report))
    checker = Checker({}, {}, report)
    checker.any_name = True
    for rows in table.ops.values():
        for row in rows:
            _conditions(row.require, checker)


def check_sheet(sheet: Sheet, report: list[Diagnostic]) -> None:
    checker = Checker(sheet.names, sheet.lets, report)
    for name in sheet.lets:
        checker.kind_of(name)
    for port in sheet.inputs:
        _port(port, sheet, checker, is_input=True)
    _conditions(sheet.require, checker)
    for port in sheet.outputs:
        _port(port, sheet, checker, is_input=False)
    for rows in sheet.cores.values():
        for row in rows:
            _row(row, sheet, checker)
    if sheet.body:
        _body(sheet, checker)


def _fail(checker: Checker, code: str, message: str, place: Place) -> None:
    checker.report.append(Diagnostic("error", code, message, place))


def _conditions(conditions: Iterable[Condition], checker: Checker) -> None:
    for condition in conditions:
        kind = checker.check(condition.check)
        if kind == "string" or kind.startswith("list[bool"):
            step = "Put `all(…)` around it." if kind != "string" else "Remove the inner quotes."
            _fail(checker, "wrong-kind", f"this is {describe(kind)}, not a condition\n{step}", condition.check.place)
        for part in condition.message.parts if condition.message else ():
            if isinstance(part, Formula):
                checker.check(part)


def _port(port: Port, sheet: Sheet, checker: Checker, is_input: bool) -> None:
    own = port.variadic or ()
    words = {name for form in tensor_forms(port.pattern) for name in (form.head, *(i.name for i in form.items or ()))}
    allowed = words & sheet.bound if is_input else sheet.names
    for name in own:
        if name not in allowed:
            hint = suggest(name, filter(None, allowed))
            _fail(
                checker, "unknown-name", f"`variadic` lists `{name}`, which this tensor does not have{hint}", port.place
            )
    for form in walk(port.pattern.form):
        if isinstance(form, Choice):
            checker.check(form.test, each_of=own)
        elif isinstance(form, TensorForm):
            _head(form, sheet, checker, own, is_input)
            for item in form.items or ():
                if item.name not in ("_", "?") and not (is_input and item.name in sheet.bound):
                    checker.check(item.formula, "dims" if item.star else "dim", own)
                if item.axis:
                    checker.check(item.axis, "int", own)
                    if not is_input:
                        _fail(
                            checker,
                            "syntax",
                            "`@` is for inputs\nLeave it out: T[*before, n, *after].",
                            item.axis.place,
                        )
    for formula in filter(None, (port.rank, port.length)):
        checker.check(formula, "dim", own)
    if port.value:
        checker.check(port.value, "any" if port.value.text == "None" else "list", own)


def _head(form: TensorForm, sheet: Sheet, checker: Checker, own: Iterable[str], is_input: bool) -> None:
    if form.head in checker.names:
        kind = checker.check(form.formula, each_of=own)
        whole = kind == "tensor" and form.items is None and not is_input
        is_dim = kind == "int" and form.head in sheet.bound
        if is_dim or not (whole or kind in ("dtype", "int", "string", "any", "none")):
            step = f"\nName `{form.head}.dtype` in `let`, and use that." if kind == "tensor" else ""
            _fail(checker, "wrong-kind", f"`{form.head}` is {describe(kind)}, not a dtype{step}", form.formula.place)
    elif form.head in dtypes.FAMILIES and not is_input:
        message = f"`{form.head}` is several dtypes, and an output has one\nUse a type variable of an input."
        _fail(checker, "wrong-kind", message, form.formula.place)


def _row(row: Row, sheet: Sheet, checker: Checker) -> None:
    schemas = [schema for op in sheet.ops for schema in history(sheet.domain, op)]
    keys = {name for name, kind in sheet.names.items() if kind == "dtype"}
    keys |= {name for port in (*sheet.inputs, *sheet.outputs) for name in (port.name, port.outside)}
    keys |= {name for each in sheet.attributes.values() for name in (each.name, each.outside)}
    keys |= {name for schema in schemas for p in (*schema.inputs, *schema.outputs) for name in (p.name, p.type_str)}
    for key, cell in row.cells.items():
        if key not in keys:
            message = f"`{key}` is no tensor or type variable of this sheet{suggest(key, keys)}"
            _fail(checker, "unknown-name", message, cell.place)
    _conditions(row.require, checker)


def _body(sheet: Sheet, checker: Checker) -> None:
    checker.in_body = True
    assigned: set[str] = set()
    for line in sheet.body:
        kind = checker.check(line.formula)
        for call in ast.walk(line.formula.tree):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id[0].isupper():
                _onnx_call(call, call.func.id, line.formula, sheet, checker)
        for target in line.targets:
            is_output = any(port.name == target for port in sheet.outputs)
            if not target.isidentifier() or target in assigned or (target in sheet.names and not is_output):
                _fail(checker, "duplicate", f"`{target}` is not a new name\nChoose another.", line.formula.place)
            checker.names[target] = kind if len(line.targets) == 1 and kind != "tensor" else "any"
            assigned.add(target)
    for port in sheet.outputs:
        if port.name not in assigned:
            message = f"the body does not compute `{port.name}`\nAdd a line `{port.name}: …` under `body`."
            _fail(checker, "bad-body", message, port.place)


def _onnx_call(call: ast.Call, op: str, formula: Formula, sheet: Sheet, checker: Checker) -> None:
    if op in sheet.functions:
        return
    if (schema := onnx_schema(DEFAULT_DOMAIN, op, sheet.opset)) is None:
        from onnx import defs

        versions = history(DEFAULT_DOMAIN, op)
        later = f"\nIt came in opset {versions[-1].since_version}: set `opset`." if versions else ""
        hint = later or suggest(op, (each.name for each in defs.get_all_schemas()))
        _fail(checker, "unknown-name", f"ONNX opset {sheet.opset} has no op `{op}`{hint}", formula.place_of(call.func))
        return
    declared: Mapping[str, object] = schema.attributes
    for keyword in call.keywords:
        if keyword.arg not in declared:
            is_input = any(parameter.name == keyword.arg for parameter in schema.inputs)
            hint = "\nIt is an input: give it by position." if is_input else suggest(keyword.arg or "", declared)
            message = f"{op} has no attribute `{keyword.arg}` in opset {sheet.opset}{hint}"
            _fail(checker, "unknown-name", message, formula.place_of(keyword))
