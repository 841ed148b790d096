"""Checks the lines of a body, and puts each after those that it uses."""

from __future__ import annotations

import graphlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..diagnostics import an_error
from ..language import ir
from ..language.formula import Formula
from ..language.kinds import ANY, TENSOR
from ..language.namespaces import SheetNames
from ..language.scope import CONSTANTS
from ..language.typecheck import Checker
from ..sheets.records import Assignment, Port
from ..text.located import Fields


@dataclass(frozen=True, slots=True, eq=False)
class _WrittenLine:
    number: int
    variables: tuple[ir.Variable, ...]
    tree: ir.Expression


def read_body(lines: Fields, names: SheetNames, outputs: Sequence[Port], opset: int) -> tuple[Assignment, ...]:
    written = [
        _WrittenLine(number, tuple(ir.Variable(part.strip()) for part in key.split(",")), names.parse(lines.text(key)))
        for number, key in enumerate(lines)
    ]
    makers = _makers(written, names, outputs)
    uses = {line: _uses(line, makers, names) for line in written}
    try:
        order = list(graphlib.TopologicalSorter({line: uses[line].values() for line in written}).static_order())
    except graphlib.CycleError as error:
        circle: list[_WrittenLine] = error.args[1][::-1]
        labels = [line.variables[0].name for line in circle]
        cause = f"`{labels[0]}` depends on itself: {' → '.join(labels)}"
        names.report.append(an_error("circular", cause, circle[0].tree.span.place, name=labels[0]))
        return ()
    if all(used.number < line.number for line in written for used in uses[line].values()):
        order = written
    checked: dict[str, ir.Local] = {}
    body = []
    for line in order:
        visible = {name: local for name, local in checked.items() if _sees(line, name, makers, names)}
        tree = Checker(names, names.report, opset, visible).check(line.tree)
        kind = tree.kind
        if len(line.variables) > 1 or kind is TENSOR:  # The call of an op may give a variadic output its list.
            kind = ANY
        checked |= {each.name: ir.Local(each, span=tree.span, kind=kind) for each in line.variables}
        body.append(Assignment(line.variables, Formula(tree)))
    return tuple(body)


def _makers(written: Sequence[_WrittenLine], names: SheetNames, outputs: Sequence[Port]) -> dict[str, _WrittenLine]:
    """The line that gives each name. Reports the names that are not new, and the outputs that no line gives."""
    makers: dict[str, _WrittenLine] = {}
    output_names = {port.name for port in outputs}
    for line in written:
        for name in (variable.name for variable in line.variables):
            if not name.isidentifier() or name in makers or (name in names and name not in output_names):
                cause = f"`{name}` is not a new name"
                names.report.append(an_error("duplicate", cause, line.tree.span.place, help="Choose another."))
            makers.setdefault(name, line)
    for port in outputs:
        if port.name not in makers:
            cause, help = f"the body does not compute `{port.name}`", f"Add a line `{port.name}: …` under `body`."
            names.report.append(an_error("bad-body", cause, port.place, help=help, tensor=port.name))
    return makers


def _sees(line: _WrittenLine, name: str, makers: Mapping[str, _WrittenLine], names: SheetNames) -> bool:
    """Whether `name` means a line here. An output may be named as an input is, and hides it only below its own line."""
    if name in names or name in CONSTANTS:
        return makers[name].number < line.number
    return True


def _uses(line: _WrittenLine, makers: Mapping[str, _WrittenLine], names: SheetNames) -> dict[str, _WrittenLine]:
    words = sorted(ir.free_words(line.tree) & makers.keys())
    return {word: makers[word] for word in words if _sees(line, word, makers, names)}
