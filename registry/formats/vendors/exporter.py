"""Exports to vendors' files: which cores go into the file, and under which names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...cores.core import find_core
from ...diagnostics import Diagnostic, OpsheetError, Place, a_note, a_warning, fault
from ...loading.catalog import Catalog
from ...lookup.registry import Registry
from ...onnx_defs import history
from ...sheets.records import Row, Sheet
from . import cann_json_write, cann_names, qnn_xml_read, qnn_xml_write, snpe_udo
from .definition import Definition, Notes, unique
from .from_sheets import Rows, flatten
from .to_sheets import NO_CORE


class _OpToExport(NamedTuple):
    """An op that may go into the file."""

    domain: str
    op: str
    sheet: Sheet | None  # None for a standard op that only a core table lists
    place: Place
    rivals: tuple[Sheet, ...] = ()  # its sheets with another `when`


@dataclass(frozen=True, slots=True)
class Vendor:
    """A format. Calling it gives the text of a file, without the ops that `report` then has errors for."""

    name: str
    prefix: str  # of its own cores
    backends: tuple[str, ...]  # that it is known to have; none if the file does not name its core
    any_backend: bool
    write: Callable[[Sequence[Definition], Notes], str]

    def __call__(self, catalog: Catalog, registry: Registry, core: str | None, report: list[Diagnostic]) -> str:
        if core and (catalog.tables or any(sheet.cores.keys() - {NO_CORE} for sheet in catalog.sheets)):
            find_core(registry, core)  # Sheets with no rows may go to a core of any name.
        notes, ops, faults = Notes(), list[Definition](), list[Diagnostic]()
        for each in _ops_to_export(catalog, registry, report):
            listed = _rows_by_core(each, catalog, registry, core)
            if listed is None:
                report.append(_left_out(each, core))
                continue
            try:
                _check_one_sheet(each)
                own, on_cores = Notes(), list[Diagnostic]()  # of no use if the op is refused
                rows = self._choose(each, listed, core, on_cores)
                definition = flatten(each.domain, each.op, each.sheet, rows, each.place, own)
                self.write([definition], Notes())  # to find what the format refuses
                ops.append(definition)
                notes += own
                report += on_cores
            except OpsheetError as error:
                faults += error.diagnostics
        if faults and not ops:
            raise OpsheetError(*faults)
        if not ops:
            help = "Give sheets or core tables."
            if core:
                help = f"Give sheets or core tables with rows for `{core}`."
            raise fault("export-unsupported", "there is no op to export", help=help)
        for op in ops:
            owners = [op.vendor, *(slot.vendor for slot in op.slots), *(item.vendor for item in op.parameters)]
            notes.dropped(op, {f"`vendor` fields of {name}": name != self.name for owner in owners for name in owner})
        text = self.write(ops, notes)
        report += [*notes, *faults]
        return text

    def _choose(
        self, each: _OpToExport, listed: dict[str, tuple[Row, ...]], core: str | None, report: list[Diagnostic]
    ) -> Rows:
        """Its own cores; else those that end in one of its backends; else the only core; else the sheet's `types`."""
        own = [name for name in listed if name.startswith(self.prefix)]
        alike = [name for name in listed if not self.backends or _backend(name) in self.backends]
        chosen = own or alike
        if core:
            chosen = [core]
        if len(chosen) > 1 and not self.backends and len({_cells(listed[name]) for name in chosen}) > 1:
            cause = f"{each.op}: the file is for one core, and these differ: {', '.join(chosen)}"
            raise fault("export-core", cause, each.place, help="Choose one with --core.", op=each.op, cores=(*chosen,))
        rows: dict[str | None, list[Row]] = {}
        everything = (Row({}, (), None, each.place),)
        for name in chosen:
            rows.setdefault(self._name_in_file(name, each), []).extend(listed.get(name, everything))
        if not chosen:
            what, stand_in = "its `types`", list(everything)
            if len(listed) == 1:
                chosen = list(listed)
                what, stand_in = f"the rows of {chosen[0]}", list(listed[chosen[0]])
            backend = next(iter(self.backends), None)
            rows[backend] = stand_in
            if backend:
                cause = f"{each.op}: it has no rows for `{self.prefix}…`, so the file gives {what} to {backend}"
                report.append(a_warning("export-core", cause, each.place, op=each.op, backend=backend))
        if others := tuple(name for name in listed if name not in chosen):
            cause = f"{each.op}: these cores are left out: {', '.join(others)}"
            report.append(a_note("export-dropped", cause, each.place, op=each.op, cores=others))
        return rows

    def _name_in_file(self, core: str, each: _OpToExport) -> str | None:
        if not self.backends:
            return None
        if not self.any_backend and _backend(core) not in self.backends:
            help = f"It has: {', '.join(self.prefix + backend.lower() for backend in self.backends)}."
            cause = f"{each.op}: the format has no core like `{core}`"
            raise fault("export-core", cause, each.place, help=help, op=each.op, core=core)
        return _backend(core)


def _check_one_sheet(each: _OpToExport) -> None:
    if each.rivals:
        count = len(each.rivals) + 1
        cause = f"{each.op}: `when` chooses among its {count} sheets, and the file has one definition for an op"
        help = "Export the one that your kernel implements from a file of its own."
        raise fault("export-unsupported", cause, each.place, help=help, op=each.op, sheets=count)


def _rows_by_core(
    each: _OpToExport, catalog: Catalog, registry: Registry, core: str | None
) -> dict[str, tuple[Row, ...]] | None:
    """Empty for a given sheet that speaks of no core, whose `types` then count. None if the op is left out."""
    own: Mapping[str, tuple[Row, ...]] = {}
    if each.sheet:
        own = each.sheet.cores
    names = unique([*own, *(table.core for table in catalog.tables)])
    if core:
        names = [core]
    cores = [find_core(registry, name) for name in names if name in registry.cores()]
    found = {one.name: rows for one in cores if (rows := one.rows(each.domain, each.op, each.sheet)) is not None}
    if core and not found and NO_CORE in own:
        found = {core: own[NO_CORE]}
    if listed := {name: rows for name, rows in found.items() if rows}:
        return listed
    if not found and not own and each.sheet in catalog.sheets:
        return {}
    return None


def _left_out(each: _OpToExport, core: str | None) -> Diagnostic:
    where = "any core"
    if core:
        where = f"`{core}`"
    return a_note("export-dropped", f"{each.op}: it has no row for {where}, and is left out", each.place, op=each.op)


def _backend(core: str) -> str:
    return core.rpartition("/")[2].upper()


def _cells(rows: Sequence[Row]) -> str:
    return repr([[(key, cell.dtypes, cell.quant, cell.layouts) for key, cell in row.cells.items()] for row in rows])


def _ops_to_export(catalog: Catalog, registry: Registry, report: list[Diagnostic]) -> Iterator[_OpToExport]:
    """The newest sheet of each op, and then the ops that only tables list."""
    newest: dict[tuple[str, str], dict[str, Sheet]] = {}  # by op, and then by `when`
    for sheet in sorted(catalog.sheets, key=lambda sheet: sheet.since):
        for op in sheet.ops:
            by_when = newest.setdefault((sheet.domain, op), {})
            if older := by_when.get(str(sheet.when)):
                cause = f"{op}: the format has no versions, so only the sheet since {sheet.since} is exported"
                report.append(a_note("export-dropped", cause, older.place, op=op, since=sheet.since))
            by_when[str(sheet.when)] = sheet
    for (domain, op), by_when in newest.items():
        sheet, *rivals = sorted(by_when.values(), key=lambda sheet: not sheet.cores)
        yield _OpToExport(domain, op, sheet, sheet.place, tuple(rivals))
    places = {key: table.place for table in catalog.tables for key in table.ops if key not in newest}
    for (domain, op), place in places.items():
        if history(domain, op):
            yield _OpToExport(domain, op, None, place)
        elif rule := registry.find(domain, op):
            yield _OpToExport(domain, op, rule.sheet, place)
        else:
            cause = f"{op}: a core table lists it, but it has no sheet, so it is left out"
            report.append(a_warning("export-dropped", cause, place, help="Add its sheet with --ops.", op=op))


snpe = Vendor(snpe_udo.NAME, "snpe/", tuple(snpe_udo.CORES), False, snpe_udo.write)
qnn = Vendor(qnn_xml_read.NAME, "qnn/", ("CPU", "GPU", "HTP", "DSP", "LPAI"), True, qnn_xml_write.write)
cann = Vendor(cann_names.FORMAT, "ascend/", (), True, cann_json_write.write)
