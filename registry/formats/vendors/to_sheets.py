"""Definitions as the documents of a sheet file. A standard op has its sheet already, so it gives core tables."""

from __future__ import annotations

import itertools
import keyword
import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ... import dtypes
from ...cores.core import quantisable
from ...onnx_defs import DEFAULT_DOMAIN, history
from ...text.yaml_writer import Commented
from .definition import Definition, Notes, Parameter, Use, Variant, VendorTensor, agreed, unique

NO_DOMAIN = "custom"
NO_CORE = "vendor/default"
PLAIN_LAYOUT = "ND"  # in a list of layouts, for a row that names none
MAX_ROWS = 64  # that one variant becomes
_RESERVED = {"node", "require", "opsets", "sequence", "optional", "map", *keyword.kwlist, *dtypes.FAMILIES}


class NamedDocument(NamedTuple):
    name: str  # of its op or core
    document: Commented | dict[str, object]

    @property
    def is_sheet(self) -> bool:
        """A core table has no comments."""
        return isinstance(self.document, Commented)


def documents(ops: Sequence[Definition], notes: Notes) -> list[NamedDocument]:
    """The sheets, and then the core tables."""
    sheets: list[NamedDocument] = []
    tables: list[NamedDocument] = []
    listed: dict[str, dict[str, object]] = {}  # the `ops` of each core's table
    for op in ops:
        if (keys := _standard_keys(op)) is None:
            sheets.append(NamedDocument(op.op, _sheet(op, notes)))
            continue
        cause = "it is a standard op, so only its rows are kept, in core tables"
        notes.add("import-dropped", op, cause, help="Give --domain to get a sheet.")
        groups = {key: [index] for index, key in enumerate(keys)}
        for core, rows in _cores(op, _Naming(keys, groups, None), [Use(())] * len(keys), notes).items():
            if core not in listed:
                listed[core] = {}
                tables.append(NamedDocument(core, {"core": core, "source": _file_name(op), "ops": listed[core]}))
            listed[core][op.op] = rows
    return sheets + tables


class _Naming(NamedTuple):
    """What a sheet or a table calls the parts of an op."""

    tensors: Sequence[str]
    groups: dict[str, list[int]]  # each key of a row, and the positions of its tensors
    attributes: dict[str, str] | None  # by parameter; None in a table


class _WrittenRow(NamedTuple):
    cells: dict[str, dict[str, object]]
    require: list[str]

    def fields(self) -> dict[str, object]:
        fields = {key: _short(cell) for key, cell in self.cells.items()}
        if self.require:
            fields["require"] = self.require
        return fields


def _file_name(op: Definition) -> str:
    return re.split(r"[/\\]", op.place.file)[-1]


def _standard_keys(op: Definition) -> list[str] | None:
    """onnx's names for the tensors, if this is a standard op."""
    if op.domain or not op.op.isidentifier():
        return None
    schemas = history(DEFAULT_DOMAIN, op.op)
    if not schemas:
        return None
    keys: list[str] = []
    for side, slots in (("input", op.inputs), ("output", op.outputs)):
        for index, slot in enumerate(slots):
            lists = [getattr(schema, f"{side}s") for schema in schemas]
            names = {formals[index].name for formals in lists if index < len(formals)}
            variadic = lists[0] and lists[0][-1].option.name == "Variadic" and index >= len(lists[0]) - 1
            if not names and not variadic:
                return None
            has_one_name = len(names) == 1 and names.isdisjoint(keys)
            if has_one_name and (slot.variadic or not variadic):
                keys.append(names.pop())
            else:
                keys.append(f"{side}.{index}")
    return keys


def _identifiers(names: Iterable[tuple[str, str]]) -> list[str]:
    """Distinct names that formulas can use, from each name and its fallback."""
    made: list[str] = []
    for name, fallback in names:
        word = re.sub(r"\W+", "_", re.sub(r"\[(\d+)\]", r"\1", name), flags=re.ASCII).strip("_")[:60]
        if not word[:1].isalpha():
            word = fallback
        options = itertools.chain([word], (f"{word}_{number}" for number in itertools.count(1)))
        made.append(next(w for w in options if w not in made and w not in _RESERVED and not dtypes.canonical(w)))
    return made


def _visible(use: Use) -> set[str]:
    """The dtypes that the ONNX model has for this tensor. A quantised one is a float there."""
    return {"float32" if option.quantised else option.dtype for option in use.options}


def _groups(op: Definition, taken: Sequence[str]) -> dict[str, list[int]]:
    """Type variables and their tensors. Equal lists of several dtypes don't prove that two tensors are tied."""
    groups: dict[Hashable, list[int]] = {}
    for index, uses in enumerate(zip(*(variant.uses for variant in op.variants))):
        key: Hashable = index  # a variable of its own
        if all(len(_visible(use)) <= 1 for use in uses):
            key = tuple((frozenset(use.options), use.static and _has_quantised(use)) for use in uses)
        if (updated := op.slots[index].updates) is not None:
            key = next(other for other, members in groups.items() if updated in members)
        groups.setdefault(key, []).append(index)
    names = (name for number in itertools.count() if (name := f"T{number or ''}") not in taken)
    return dict(zip(names, groups.values()))


def _common(uses: Sequence[Use]) -> Use:
    """What all variants agree on, and so stands on the tensor and not in rows."""
    uses = [use for use in uses if use.options] or uses  # An absent tensor has no say.
    options = tuple(unique(option for use in uses for option in use.options))
    layout, rank = agreed(use.layout for use in uses), agreed(use.rank for use in uses)
    return Use(options, layout, rank, all(use.static for use in uses))


def _sheet_naming(op: Definition) -> _Naming:
    named = [(item.name, "attribute") for item in op.parameters]
    named += [(slot.name, f"in{index}") for index, slot in enumerate(op.inputs)]
    named += [(slot.name, f"out{index}") for index, slot in enumerate(op.outputs)]
    words = _identifiers(named)
    attributes = {item.name: word for item, word in zip(op.parameters, words)}
    return _Naming(words[len(op.parameters) :], _groups(op, words), attributes)


def _sheet(op: Definition, notes: Notes) -> Commented:
    naming = _sheet_naming(op)
    common = [_common(uses) for uses in zip(*(variant.uses for variant in op.variants))]
    cores = _cores(op, naming, common, notes)
    plain = {
        variable: [option.dtype for option in common[group[0]].options]
        for variable, group in naming.groups.items()
        if common[group[0]].options and not _has_quantised(common[group[0]])
    }
    types = dict(plain)
    if any(variant.core for variant in op.variants):
        types = {}  # The rows say it all, and a refusal then names each core's dtypes.
    elif cores[NO_CORE] == {variable: _one_or_list(listed) for variable, listed in types.items()}:
        cores = {}
    else:
        cause = f"the file names no core, so its rows stand under `{NO_CORE}`"
        notes.add("import-no-core", op, cause, help="Give --core to name it.")

    # No input binds a variable that only outputs have. If it has one dtype, that is written in its place.
    heads: dict[int, str] = {}
    for variable, group in naming.groups.items():
        head = variable
        if min(group) >= len(op.inputs) and len(plain.get(variable, ())) == 1:
            types[variable] = plain[variable]
            if plain[variable][0] in dtypes.CODES:
                head = plain[variable][0]
                if not cores:
                    del types[variable]
        heads |= dict.fromkeys(group, head)

    names, count = naming.tensors, len(op.inputs)
    ports = [_port(op, index, names[index], heads[index], use) for index, use in enumerate(common)]
    attributes = zip((naming.attributes or {}).values(), op.parameters)
    todo = "TODO: add the shape formula. For an input's own shape, write T[*s] on both."
    outputs: dict[str, object] = {}
    for name, slot, port in zip(names[count:], op.outputs, ports[count:]):
        outputs[name] = Commented(port, todo)
        if slot.updates is not None and not common[slot.updates].static:
            outputs[name] = _update(slot, names[slot.updates])
    sections = {
        "doc": op.doc,
        "types": types,
        "inputs": dict(zip(names[:count], ports)),
        "attributes": {name: _attribute(name, item) for name, item in attributes},
        "outputs": outputs,
        "cores": cores,
        "vendor": op.vendor,
    }
    document = _heading(op) | {key: value for key, value in sections.items() if value}
    return Commented(document, f"Imported from {_file_name(op)}.")


def _heading(op: Definition) -> dict[str, object]:
    heading: dict[str, object] = {"op": op.op, "domain": op.domain}
    if op.domain is None:
        heading["domain"] = Commented(NO_DOMAIN, "The file has no domain, so the alias matches the op in any.")
        if ":" not in op.op:
            heading["aliases"] = [f"*:{op.op}"]
    return heading


def _port(op: Definition, index: int, name: str, head: str, use: Use) -> object:
    slot, is_input = op.slots[index], index < len(op.inputs)
    pattern = head
    fields: dict[str, object] = {}
    if use.rank is not None and is_input:
        pattern += f"[{', '.join('_' * use.rank)}]"
    elif use.rank is not None:
        fields["rank"] = use.rank
    if slot.optional:
        fields["optional"] = True
    if slot.variadic:
        fields["variadic"] = True
    if use.static and is_input:
        fields["static"] = True
    if use.layout is not None:
        fields["layout"] = use.layout
    namesakes = [other for other in op.slots if other.name == slot.name and other.updates is None]
    if slot.name not in ("", name) and len(namesakes) == 1:
        fields["name"] = slot.name
    return _entry(pattern, fields, slot.doc, slot.vendor)


def _update(slot: VendorTensor, updated: str) -> dict[str, object]:
    fields = {"updates": updated, "optional": slot.optional, "doc": slot.doc, "vendor": slot.vendor}
    return {key: value for key, value in fields.items() if value}


def _attribute(name: str, item: Parameter) -> object:
    fields: dict[str, object] = {}
    if item.default is not None:
        fields["default"] = item.default
    elif not item.required:
        fields["optional"] = True
    if item.choices:
        fields["choices"] = list(item.choices)
    if item.name != name:
        fields["name"] = item.name
    return _entry(item.type, fields, item.doc, item.vendor)


def _entry(kind: str, fields: dict[str, object], doc: str, vendor: Mapping[str, object]) -> object:
    entry = {"type": kind, **fields}
    if doc:
        entry["doc"] = doc
    if vendor:
        entry["vendor"] = vendor
    return _short(entry)


def _short(entry: dict[str, object]) -> object:
    """An entry that has only a type is written as that type."""
    if entry.keys() == {"type"}:
        return entry["type"]
    return entry


def _has_quantised(use: Use) -> bool:
    return any(option.quantised for option in use.options)


def _one_or_list(items: Sequence[object]) -> object:
    if len(items) == 1:
        return items[0]
    return items


def _cores(op: Definition, naming: _Naming, common: Sequence[Use], notes: Notes) -> dict[str, object]:
    """The rows of each core. They leave out what `common` says of each tensor."""
    cores: dict[str, list[_WrittenRow]] = {}
    for variant in _compact(op.variants, list(naming.groups.values())):
        alternatives = [_cells(variant.uses[group[0]]) for group in naming.groups.values()]
        choices: Iterable[Sequence[dict[str, object]]] = itertools.product(*alternatives)
        if math.prod(map(len, alternatives)) > MAX_ROWS:
            choices = [[cells[0] for cells in alternatives], [cells[-1] for cells in alternatives]]
            notes.add("import-skipped", op, "mixes of plain and quantised integers are too many to list as rows")
        for choice in choices:
            cells = {key: cell for key, cell in zip(naming.groups, choice) if cell}
            for index, (name, use, shared) in enumerate(zip(naming.tensors, variant.uses, common)):
                if not use.options:
                    cells[name] = {"type": None}
                    continue
                if use.static and not shared.static and index < len(op.inputs):
                    cells[name] = cells.get(name, {}) | {"static": True}
                if use.layout != shared.layout and op.slots[index].updates is None:
                    cells[name] = cells.get(name, {}) | {"layout": use.layout}
            row = _WrittenRow(cells, _conditions(op, variant, naming, common))
            cores.setdefault(variant.core or NO_CORE, []).append(row)
    written: dict[str, object] = {}
    for core, rows in cores.items():
        for name in naming.tensors:
            rows = _with_layouts_listed(rows, name)
        written[core] = _one_or_list([row.fields() for row in rows])
    return written


def _with_layouts_listed(rows: list[_WrittenRow], name: str) -> list[_WrittenRow]:
    """Rows that differ only in the layout of this tensor become one, which lists the layouts."""
    alike: dict[str, list[_WrittenRow]] = {}
    for row in rows:
        rest = {key: value for key, value in row.cells.get(name, {}).items() if key != "layout"}
        alike.setdefault(repr((sorted((row.cells | {name: rest}).items()), row.require)), []).append(row)
    merged = []
    for first, *others in alike.values():
        layouts = unique(row.cells.get(name, {}).get("layout") or PLAIN_LAYOUT for row in (first, *others))
        if len(layouts) > 1:
            cell = first.cells.get(name, {}) | {"layout": layouts}
            merged.append(_WrittenRow(first.cells | {name: cell}, first.require))
        else:
            merged.append(first)
    return merged


def _conditions(op: Definition, variant: Variant, naming: _Naming, common: Sequence[Use]) -> list[str]:
    """The ranks that only this variant asks for, and the attributes that must keep their default."""
    names = naming.tensors
    if naming.attributes is not None:  # A sheet's rows see only its inputs.
        names = names[: len(op.inputs)]
    require = [
        f"{name}.rank == {use.rank}"
        for name, use, shared in zip(names, variant.uses, common)
        if use.options and use.rank != shared.rank and name.isidentifier() and not keyword.iskeyword(name)
    ]
    for item in op.parameters:
        if naming.attributes and item.name in variant.defaults_only and item.default is not None:
            require.append(f"{naming.attributes[item.name]} == {item.default!r}")
    return require


def _cells(use: Use) -> list[dict[str, object]]:
    """One cell, or two if it takes integers both plain and quantised: `quant` holds for all of a cell's integers."""
    if not use.options:
        return [{}]
    plain = [option.dtype for option in use.options if not option.quantised]
    quantised = [option.dtype for option in use.options if option.quantised]
    if not quantised:
        return [{"type": _one_or_list(plain)}]
    quant: object = "per_tensor"
    if use.static:
        quant = ["per_tensor", "per_channel"]
    if not any(map(quantisable, plain)):
        return [{"type": _one_or_list(plain + quantised), "quant": quant}]
    return [{"type": _one_or_list(plain)}, {"type": _one_or_list(quantised), "quant": quant}]


def _compact(variants: Sequence[Variant], groups: list[list[int]]) -> Sequence[Variant]:
    """The same combinations in fewer variants: two that differ in the dtypes of one variable become one."""
    for group in groups:
        merged: dict[Hashable, Variant] = {}
        for variant in variants:
            key = _all_but(variant, group)
            pairs = zip(merged.get(key, variant).uses, variant.uses)
            uses = tuple(replace(a, options=tuple(unique(a.options + b.options))) for a, b in pairs)
            merged[key] = replace(variant, uses=uses)
        variants = list(merged.values())
    return variants


def _all_but(variant: Variant, group: list[int]) -> Variant:
    """The variant without the dtypes of these tensors, in a form that can be compared."""
    # A cell with `quant` does not tie the tensors of its variable, so those stay apart.
    stays_apart = len(group) > 1 and _has_quantised(variant.uses[group[0]])
    uses = []
    for index, use in enumerate(variant.uses):
        if index in group and not stays_apart:
            uses.append(replace(use, options=()))
        else:
            uses.append(replace(use, options=tuple(sorted(set(use.options)))))
    return replace(variant, uses=tuple(uses))
