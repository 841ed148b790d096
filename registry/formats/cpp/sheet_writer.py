"""Prints one sheet as C++: its shape function, its `when`, and the table of its signature.

The function is straight-line code with a local variable for each name of the sheet:

    inline bool Halve_0123456789(Node& node) {
      if (!node.place_inputs()) return false;
      Input& x = node.input(0);
      Name T{"T"};
      if (!x.has_dtype(T) || !x.has_rank(1)) return x.refuse();
      const Value n = x.size(0);
      ...
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...onnx_defs import ANY_DOMAIN
from ...sheets.records import Condition, Sheet
from ...sheets.signature import first_opset
from .formula_writer import Functions, braces
from .function_body import FunctionBody, Stage, indented
from .input_order import plan_inputs
from .input_writer import InputWriter
from .output_writer import write_outputs
from .ports import port_usage
from .signature_writer import signature_lines
from .text import comment, digest, string, word


@dataclass(frozen=True, slots=True)
class PrintedSheet:
    sheet: Sheet
    name: str  # of its function. It holds a digest of the code, so two headers share it only if they agree on it.
    lines: list[str]
    entries: list[str]  # an `Entry` for each name that it answers to

    @property
    def table(self) -> str:
        """The name of its `Sheet`."""
        return f"{self.name}_sheet"


def print_sheet(sheet: Sheet, functions: Functions) -> PrintedSheet:
    """Raises OpsheetError for what C++ can't express. Adds the functions that it calls to `functions`."""
    usage = port_usage(sheet)
    plan = plan_inputs(usage)
    shapes = _shape_function(FunctionBody(usage, plan, functions))
    when = _when_function(FunctionBody(usage, plan, functions))
    signatures, entries = list(signature_lines(usage)), list(_entries(sheet))
    name = f"{word(sheet.ops[0])}_{digest(repr((shapes, when, signatures, entries)))}"

    lines = [*comment(f"{sheet.domain}: {', '.join(sheet.ops)}, since version {sheet.since}"), *comment(sheet.doc)]
    lines += [f"inline bool {name}(Node& node) {{", *indented(shapes), "}"]
    if when:
        lines += [f"inline bool {name}_when([[maybe_unused]] Node& node) {{", *indented(when), "}"]
    chooser = f"{name}_when" if when else "nullptr"
    lines += [f"inline const Sheet {name}_sheet = {{{name}, {chooser}, {{", *indented(indented(signatures)), "}};"]
    return PrintedSheet(sheet, name, lines, [f"{{{entry}, &{name}_sheet}}" for entry in entries])


def _shape_function(body: FunctionBody) -> list[str]:
    InputWriter(body).write()
    for condition in body.sheet.require:
        body.add(_condition(condition, body))
    write_outputs(body)
    return [*body.lines(), "return true;"]


def _when_function(body: FunctionBody) -> list[str]:
    if body.sheet.when is None:
        return []
    body.stage = Stage.BOUND
    body.add([f"return truth({body.code(body.sheet.when)}).is_true();"])
    return body.lines()


def _condition(condition: Condition, body: FunctionBody) -> list[str]:
    text, code = string(condition.check.text), body.code(condition.check)
    if condition.message:
        parts = [
            string(part) if isinstance(part, str) else f"perhaps({body.code(part)})" for part in condition.message.parts
        ]
    else:
        names = [name for name in condition.check.names if name != "node"]
        parts = [f"does_not_hold({text}, {braces(braces([string(name), body.read(name)]) for name in names)})"]
    if condition.warns:
        return [f"if (node.doubts({code}))", f"  node.warn({braces(parts)});"]
    return [f"if (node.breaks({code}, {text}))", f'  return node.refuse("unmet-condition", {braces(parts)});']


def _entries(sheet: Sheet) -> Iterator[str]:
    names = [(sheet.domain, op, 2) for op in sheet.ops]
    names += [(domain, name, int(domain != ANY_DOMAIN)) for domain, name in sheet.aliases]
    typed = str(bool(sheet.types)).lower()
    for domain, name, standing in names:
        op = name if name in sheet.ops else sheet.ops[0]
        yield f"{string(domain)}, {string(name)}, {first_opset(sheet, op)}, {standing}, {string(op)}, {typed}"
