"""Exports to vendors' files: which cores go into the file, and under which names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...cores.core import find_core
from ...diagnostics import Diagnostic, OpsheetError, Place, fault
from ...loading.catalog import Catalog
from ...lookup.registry import Registry
from ...onnx_defs import history
from ...sheets.records import Row, Sheet
from . import cann_json, qnn_xml_read, qnn_xml_write, snpe_udo
from .definition import Definition, Notes, unique
from .from_sheets import Rows, flatten
from .to_sheets import NO_CORE


@dataclass(frozen=True, slots=True)
class Vendor:
    name: str
    prefix: str  # of its own cores
    backends: tuple[str, ...]  # that it is known to have; none if the file does not name its core
    any_backend: bool
    write: Callable[[Sequence[Definition], Notes], str]

    def __call__(self, catalog: Catalog, registry: Registry, core: str | None, report: list[Diagnostic]) -> str:
        notes = Notes()
        if core and (catalog.tables or any(sheet.cores.keys() - {NO_CORE} for sheet in catalog.sheets)):
            find_core(registry, core)  # Sheets with no rows may go to a core of any name.
        ops, faults = [], list[Diagnostic]()
        for domain, op, sheet, place in _ops(catalog, registry, report):
            names = [core] if core else unique([*(sheet.cores if sheet else ()), *(t.core for t in catalog.tables)])
            cores = [find_core(registry, name) for name in names if name in registry.cores()]
            found = {each.name: rows for each in cores if (rows := each.rows(domain, op, sheet)) is not None}
            if core and not found and sheet and NO_CORE in sheet.cores:
                found = {core: sheet.cores[NO_CORE]}
            listed = {name: rows for name, rows in found.items() if rows}
            if not listed and (found or not sheet or sheet.cores or sheet not in catalog.sheets):
                where = f"`{core}`" if core else "any core"
                report.append(
                    Diagnostic("note", "export-dropped", f"{op}: it has no row for {where}, and is left out", place)
                )
                continue
            try:
                definition = flatten(domain, op, sheet, self._choose(op, listed, core, place, report), place, notes)
                self.write([definition], Notes())  # so that one run reports the faults of every op
                ops.append(definition)
            except OpsheetError as error:
                faults += error.diagnostics
        if faults:
            raise OpsheetError(*faults)
        if not ops:
            step = "Give sheets or core tables" + (f" with rows for `{core}`." if core else ".")
            raise fault("export-unsupported", f"there is no op to export\n{step}")
        for each in ops:
            owners = [each.vendor, *(slot.vendor for slot in each.slots), *(item.vendor for item in each.parameters)]
            notes.dropped(each, {f"`vendor` fields of {name}": name != self.name for owner in owners for name in owner})
        text = self.write(ops, notes)
        report += notes
        return text

    def _choose(
        self, op: str, listed: dict[str, tuple[Row, ...]], core: str | None, place: Place, report: list[Diagnostic]
    ) -> Rows:
        """Its own cores; else those that end in one of its backends; else the only core; else the sheet's `types`."""
        own = [name for name in listed if name.startswith(self.prefix)]
        alike = [name for name in listed if not self.backends or _backend(name) in self.backends]
        chosen = [core] if core else own or alike
        if len(chosen) > 1 and not self.backends and len({_cells(listed[name]) for name in chosen}) > 1:
            message = f"{op}: the file is for one core, and these differ: {', '.join(chosen)}\nChoose one with --core."
            raise fault("export-core", message, place)
        rows: dict[str | None, list[Row]] = {}
        everything = (Row({}, (), None, place),)
        for name in chosen:
            if self.backends and not self.any_backend and _backend(name) not in self.backends:
                known = ", ".join(self.prefix + backend.lower() for backend in self.backends)
                raise fault("export-core", f"{op}: the format has no core like `{name}`\nIt has: {known}.", place)
            key = _backend(name) if self.backends else None
            rows.setdefault(key, []).extend(listed.get(name, everything))
        if not chosen:
            chosen = list(listed) if len(listed) == 1 else []
            rows[self.backends[0] if self.backends else None] = list(listed[chosen[0]] if chosen else everything)
            if self.backends:
                what = f"the rows of {chosen[0]}" if chosen else "its `types`"
                message = f"{op}: it has no rows for `{self.prefix}…`, so the file gives {what} to {self.backends[0]}"
                report.append(Diagnostic("warning", "export-core", message, place))
        if others := [name for name in listed if name not in chosen]:
            message = f"{op}: these cores are left out: {', '.join(others)}"
            report.append(Diagnostic("note", "export-dropped", message, place))
        return rows


def _backend(core: str) -> str:
    return core.rpartition("/")[2].upper()


def _cells(rows: Sequence[Row]) -> str:
    return repr([[(key, cell.dtypes, cell.quant, cell.layout) for key, cell in row.cells.items()] for row in rows])


def _ops(
    catalog: Catalog, registry: Registry, report: list[Diagnostic]
) -> Iterator[tuple[str, str, Sheet | None, Place]]:
    """The newest sheet of each op, and then the ops that only tables list."""
    newest: dict[tuple[str, str], Sheet] = {}
    for sheet in sorted(catalog.sheets, key=lambda sheet: sheet.since):
        for op in sheet.ops:
            if older := newest.get((sheet.domain, op)):
                message = f"{op}: the format has no versions, so only the sheet since {sheet.since} is exported"
                report.append(Diagnostic("note", "export-dropped", message, older.place))
            newest[sheet.domain, op] = sheet
    yield from ((*key, sheet, sheet.place) for key, sheet in newest.items())
    places = {key: table.place for table in catalog.tables for key in table.ops if key not in newest}
    for (domain, op), place in places.items():
        if history(domain, op):
            yield domain, op, None, place
        elif rule := registry.find(domain, op):
            yield domain, op, rule.sheet, place
        else:
            message = f"{op}: a core table lists it, but it has no sheet, so it is left out\nAdd its sheet with --ops."
            report.append(Diagnostic("warning", "export-dropped", message, place))


snpe = Vendor(snpe_udo.NAME, "snpe/", tuple(snpe_udo.CORES), False, snpe_udo.write)
qnn = Vendor(qnn_xml_read.NAME, "qnn/", ("CPU", "GPU", "HTP", "DSP", "LPAI"), True, qnn_xml_write.write)
cann = Vendor(cann_json.NAME, "ascend/", (), True, cann_json.write)
