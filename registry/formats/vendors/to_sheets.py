"""Definitions as the documents of a sheet file. A standard op has its sheet already, so it gives core tables."""

from __future__ import annotations

import itertools
import keyword
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ... import dtypes
from ...cores.core import quantisable
from ...onnx_defs import DEFAULT_DOMAIN, history
from ...text.yaml_writer import Commented
from .definition import Definition, Notes, Parameter, Use, Variant, unique

NO_DOMAIN = "custom"
NO_CORE = "vendor/default"
MAX_ROWS = 64  # that one variant becomes
_RESERVED = {"node", "require", "opsets", "sequence", "optional", "map", *keyword.kwlist, *dtypes.FAMILIES}


def documents(ops: Sequence[Definition], notes: Notes) -> list[tuple[str, Any]]:
    """Each with the name of its op or core."""
    sheets: list[tuple[str, Any]] = []
    tables: dict[str, dict[str, Any]] = {}
    for op in ops:
        if (keys := _standard_keys(op)) is None:
            sheets.append((op.op, _sheet(op, notes)))
            continue
        message = "it is a standard op, so only its rows are kept, in core tables\nGive --domain to get a sheet."
        notes.add("import-dropped", op, message)
        groups = {key: [index] for index, key in enumerate(keys)}
        for core, rows in _cores(op, groups, keys, [Use(())] * len(keys), notes).items():
            tables.setdefault(core, {"core": core, "source": _file_name(op), "ops": {}})["ops"][op.op] = rows
    return [*sheets, *tables.items()]


def _file_name(op: Definition) -> str:
    return re.split(r"[/\\]", op.place.file)[-1]


def _standard_keys(op: Definition) -> list[str] | None:
    """onnx's names for the tensors, if this is a standard op."""
    schemas = () if op.domain or not op.op.isidentifier() else history(DEFAULT_DOMAIN, op.op)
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
            by_name = len(names) == 1 and (slot.variadic or not variadic) and not names & {*keys}
            keys.append(names.pop() if by_name else f"{side}.{index}")
    return keys


def _identifiers(names: Iterable[tuple[str, str]]) -> list[str]:
    """Distinct names that formulas can use, from each name and its fallback."""
    made: list[str] = []
    for name, fallback in names:
        word = re.sub(r"\W+", "_", re.sub(r"\[(\d+)\]", r"\1", name), flags=re.ASCII).strip("_")[:60]
        word = word if word[:1].isalpha() else fallback
        options = itertools.chain([word], (f"{word}_{number}" for number in itertools.count(1)))
        made.append(next(w for w in options if w not in made and w not in _RESERVED and not dtypes.canonical(w)))
    return made


def _visible(use: Use) -> set[str]:
    """The dtypes that the ONNX model has for this tensor. A quantised one is a float there."""
    return {"float32" if option.quantised else option.dtype for option in use.options}


def _groups(op: Definition, taken: Sequence[str]) -> dict[str, list[int]]:
    """Type variables and their tensors. Equal lists of several dtypes don't prove that two tensors are tied."""
    groups: dict[Any, list[int]] = {}
    for index, uses in enumerate(zip(*(variant.uses for variant in op.variants))):
        tied = all(len(_visible(use)) == 1 for use in uses)
        key = tuple((frozenset(use.options), use.static and _has_quantised(use)) for use in uses)
        groups.setdefault(key if tied else index, []).append(index)
    names = (name for number in itertools.count() if (name := f"T{number or ''}") not in taken)
    return dict(zip(names, groups.values()))


def _common(uses: Sequence[Use]) -> Use:
    """What all variants agree on, and so stands on the tensor and not in rows."""
    layouts, ranks = {use.layout for use in uses}, {use.rank for use in uses}
    options = tuple(unique(option for use in uses for option in use.options))
    layout, rank = layouts.pop() if len(layouts) == 1 else None, ranks.pop() if len(ranks) == 1 else None
    return Use(options, layout, rank, all(use.static for use in uses))


def _sheet(op: Definition, notes: Notes) -> Commented:
    count = len(op.inputs)
    fallbacks = [f"in{index}" for index in range(count)] + [f"out{index}" for index in range(len(op.outputs))]
    named = [(item.name, "attribute") for item in op.parameters] + list(zip((s.name for s in op.slots), fallbacks))
    words = _identifiers(named)
    attributes, names = words[: len(op.parameters)], words[len(op.parameters) :]
    groups = _groups(op, words)
    common = [_common(uses) for uses in zip(*(variant.uses for variant in op.variants))]
    plain = {name: common[group[0]] for name, group in groups.items() if not _has_quantised(common[group[0]])}
    cores = _cores(op, groups, names, common, notes, dict(zip((item.name for item in op.parameters), attributes)))
    types = {name: [option.dtype for option in use.options] for name, use in plain.items()}
    if any(variant.core for variant in op.variants):
        types = {}  # The rows say it all, and a refusal then names each core's dtypes.
    elif cores[NO_CORE] == {name: _one_or_list(items) for name, items in types.items()}:
        cores = {}
    else:
        message = f"the file names no core, so its rows stand under `{NO_CORE}`\nGive --core to name it."
        notes.add("import-no-core", op, message)
    ports: list[Any] = []
    spelt_out = set[str]()  # variables whose one dtype is written in their place
    outside = [slot.name for slot in op.slots]
    for index, (slot, use) in enumerate(zip(op.slots, common)):
        head = next(name for name, group in groups.items() if index in group)
        if min(groups[head]) >= count and len(use.options) == 1 and head in plain and head not in types:
            types[head] = [use.options[0].dtype]
        dims = "" if use.rank is None or index >= count else f"[{', '.join('_' * use.rank)}]"
        fields = {
            "rank": use.rank if index >= count else None,
            "optional": slot.optional or None,
            "variadic": slot.variadic or None,
            "static": (use.static and index < count) or None,
            "layout": use.layout,
            "name": slot.name if slot.name not in ("", names[index]) and outside.count(slot.name) == 1 else None,
        }
        single = min(groups[head]) >= count and len(types.get(head, ())) == 1 and types[head][0] in dtypes.CODES
        spelt_out |= {head} if single and not cores else set()
        ports.append(_entry((types[head][0] if single else head) + dims, fields, slot.doc, slot.vendor))
    wanted = "TODO: add the shape formula. For an input's own shape, write T[*s] on both."
    document: dict[str, Any] = {
        "op": op.op,
        "domain": NO_DOMAIN if op.domain is None else op.domain,
        "aliases": [f"*:{op.op}"] if op.domain is None and ":" not in op.op else None,
        "doc": op.doc,
        "types": {name: listed for name, listed in types.items() if name not in spelt_out},
        "inputs": dict(zip(names[:count], ports)),
        "attributes": dict(map(_attribute, attributes, op.parameters)),
        "outputs": {name: Commented(port, wanted) for name, port in zip(names[count:], ports[count:])},
        "cores": cores,
        "vendor": op.vendor,
    }
    kept = {key: value for key, value in document.items() if value or key == "domain"}
    if op.domain is None:
        kept["domain"] = Commented(NO_DOMAIN, "The file has no domain, so the alias matches the op in any.")
    return Commented(kept, f"Imported from {_file_name(op)}.")


def _has_quantised(use: Use) -> bool:
    return any(option.quantised for option in use.options)


def _one_or_list(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


def _entry(kind: str, fields: dict[str, Any], doc: str, vendor: Any) -> Any:
    given = {
        key: value
        for key, value in (fields | {"doc": doc or None, "vendor": vendor or None}).items()
        if value is not None
    }
    return {"type": kind} | given if given else kind


def _attribute(name: str, item: Parameter) -> tuple[str, Any]:
    fields = {
        "default": item.default,
        "optional": (not item.required and item.default is None) or None,
        "choices": list(item.choices) if item.choices else None,
        "name": item.name if item.name != name else None,
    }
    return name, _entry(item.type, fields, item.doc, item.vendor)


def _cores(
    op: Definition,
    groups: dict[str, list[int]],
    names: Sequence[str],
    common: Sequence[Use],
    notes: Notes,
    attributes: dict[str, str] | None = None,
) -> dict[str, Any]:
    """The rows of each core. `attributes` has a sheet's names for parameters, and is None for a table."""
    cores: dict[str, list[Any]] = {}
    for variant in _compact(op.variants, list(groups.values())):
        require = [
            f"{name}.rank == {use.rank}"
            for name, use, shared in zip(names if attributes is None else names[: len(op.inputs)], variant.uses, common)
            if use.rank != shared.rank and name.isidentifier() and not keyword.iskeyword(name)
        ]
        for item in op.parameters:
            if attributes and item.name in variant.defaults_only and item.default is not None:
                require.append(f"{attributes[item.name]} == {item.default!r}")
        alternatives = [_cells(variant.uses[group[0]]) for group in groups.values()]
        choices: Iterable[Sequence[Any]] = itertools.product(*alternatives)
        if math.prod(map(len, alternatives)) > MAX_ROWS:
            choices = ([cells[end] for cells in alternatives] for end in (0, -1))
            notes.add("import-skipped", op, "mixes of plain and quantised integers are too many to list as rows")
        for choice in choices:
            row = dict(zip(groups, choice))
            for index, (name, use, shared) in enumerate(zip(names, variant.uses, common)):
                own: dict[str, Any] = {"static": True} if use.static > shared.static and index < len(op.inputs) else {}
                own |= {"layout": use.layout} if use.layout != shared.layout else {}
                row |= {name: row.get(name, {}) | own} if own else {}
            row = {key: cell["type"] if cell.keys() == {"type"} else cell for key, cell in row.items()}
            cores.setdefault(variant.core or NO_CORE, []).append(row | ({"require": require} if require else {}))
    return {core: _one_or_list(rows) for core, rows in cores.items()}


def _cells(use: Use) -> list[dict[str, Any]]:
    """One cell, or two if it takes integers both plain and quantised: `quant` holds for all of a cell's integers."""
    plain = [option.dtype for option in use.options if not option.quantised]
    quantised = [option.dtype for option in use.options if option.quantised]
    quant = {"quant": ["per_tensor", "per_channel"] if use.static else "per_tensor"}
    if not quantised or not any(map(quantisable, plain)):
        return [{"type": _one_or_list(plain + quantised)} | (quant if quantised else {})]
    return [{"type": _one_or_list(plain)}, {"type": _one_or_list(quantised)} | quant]


def _compact(variants: Sequence[Variant], groups: list[list[int]]) -> Iterator[Variant]:
    """The same combinations in fewer variants: two that differ in the dtypes of one variable become one."""
    for group in groups:
        merged: dict[Any, Variant] = {}
        for variant in variants:
            # A cell with `quant` does not tie the tensors of its variable, so those stay apart.
            apart = len(group) > 1 and _has_quantised(variant.uses[group[0]])
            rest = [
                (replace(use, options=()), frozenset(use.options) if apart or index not in group else None)
                for index, use in enumerate(variant.uses)
            ]
            key = variant.core, variant.defaults_only, *rest
            uses = zip(merged.get(key, variant).uses, variant.uses)
            merged[key] = replace(
                variant, uses=tuple(replace(a, options=tuple(unique(a.options + b.options))) for a, b in uses)
            )
        variants = list(merged.values())
    return iter(variants)
