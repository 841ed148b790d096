"""What is allowed in a sheet, but is likely a mistake."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ..cores.lint_rows import lint_rows
from ..diagnostics import Diagnostic, a_warning, did_you_mean
from ..language.pattern import tensor_forms
from ..loading.catalog import Catalog
from ..lookup.registry import Registry
from ..onnx_defs import ANY_DOMAIN
from ..sheets.records import Port, Sheet


def lint(catalog: Catalog, registry: Registry) -> Iterator[Diagnostic]:
    for table in catalog.tables:
        yield from lint_rows(table, registry)
    for sheet in catalog.sheets:
        yield from lint_rows(sheet, registry)
        yield from _unused(sheet)
        yield from _shadows(sheet, registry)
        yield from _lists_without_count([port for port in sheet.inputs if not port.count])
        yield from _lists_without_count([port for port in sheet.outputs if not port.count and not port.variadic])
        if not sheet.examples:
            cause = f"{sheet.title} has no example, so nothing tests it"
            yield a_warning("no-example", cause, sheet.place, help="Add one under `examples`.")


def _unused(sheet: Sheet) -> Iterator[Diagnostic]:
    """Inputs and attributes describe the op even if no formula reads them, and a dim's name documents its axis."""
    used = Counter(name for formula in sheet.formulas() for name in formula.names)
    used.update(key for rows in sheet.cores.values() for row in rows for key in row.cells)
    for name in (*sheet.types, *sheet.lets):
        if not used[name]:
            place = sheet.lets[name].place if name in sheet.lets else sheet.place
            yield a_warning("unused-name", f"`{name}` is never used", place, help="Use it, or remove it.", name=name)
    # In `T[2 * stride]`, a misspelt attribute would be solved for, and so check nothing.
    for port in sheet.inputs:
        for solution in (each for form in tensor_forms(port.pattern) if form.plan for each in form.plan.solutions):
            others = [name for name in sheet.names if name != solution.name and len(name) > 2]
            if used[solution.name] == 1 and (help := did_you_mean(solution.name, others)):
                cause = f"`{solution.name}` is a new name, which this size binds and nothing uses"
                yield a_warning("unused-name", cause, port.pattern.place, help=help, name=solution.name)


def _lists_without_count(ports: Sequence[Port]) -> Iterator[Diagnostic]:
    """`ports` are inputs, or outputs, of which nothing gives the number of tensors."""
    lists = [port for port in ports if port.variadic is not None]
    if len(lists) > 1:
        names = tuple(port.name for port in lists)
        cause = f"`{names[0]}` and `{names[1]}` are both lists, so no node can say where one ends"
        help = "Give each a `count`. For lists of one length, that is `count: groups` on each."
        yield a_warning("ambiguous-lists", cause, lists[1].place, help=help, names=names)


def _shadows(sheet: Sheet, registry: Registry) -> Iterator[Diagnostic]:
    for domain, name in sheet.aliases:
        for other in registry.sheets_named(name):
            is_version = (other.domain, other.ops) == (sheet.domain, sheet.ops)
            if name in other.ops and domain in (other.domain, ANY_DOMAIN) and not is_version:
                cause = f"the alias {domain}:{name} also names {other.domain}:{name}, at {other.place}"
                yield a_warning("shadowing-alias", cause, sheet.place, help="Remove the alias, unless that is meant.")
                break
