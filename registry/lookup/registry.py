"""The registry: which sheet describes an op, by domain, version, alias and attributes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ..diagnostics import Diagnostic, OpsheetError, a_warning, fault, has_errors
from ..loading import builtin_index
from ..loading.catalog import Catalog, Paths, read_layers, read_paths, read_texts, sheet_files
from ..onnx_defs import ANY_DOMAIN, COVERED_OPSETS, DEFAULT_DOMAIN, LATEST, domain_name
from ..rules.rule import Rule
from ..sheets.records import CoreTable, Sheet
from ..sheets.signature import first_opset

ENTRY_POINTS = "opsheet.sheets"
_Texts: TypeAlias = tuple[tuple[tuple[str, str], ...], ...]  # for each layer, the name and the text of each file


class _Standing(NamedTuple):
    """Of the sheets of one layer that could describe a node, that with the greatest standing does."""

    has_the_name: bool  # as its own, and not as an alias
    names_the_domain: bool  # in its alias, where another says `*`
    since: int
    is_standard: bool  # It takes its dtypes from onnx, where another stands in for the opsets that lack the op.


@dataclass(frozen=True, slots=True)
class _Candidate:
    standing: _Standing
    rule: Rule


@dataclass(frozen=True, slots=True)
class OpRules:
    """The rules that may describe the nodes of one op at one version. There are several only if sheets have `when`."""

    layers: Sequence[Sequence[_Candidate]]  # those with a `when`, by layer, the one that wins first
    default: Rule | None  # for every other node

    @property
    def rules(self) -> list[Rule]:
        """The default one is last."""
        found = [candidate.rule for layer in self.layers for candidate in layer]
        if self.default:
            found.append(self.default)
        return found

    @property
    def depends_on_attributes(self) -> bool:
        return bool(self.layers)

    def choose(self, attributes: Mapping[str, object]) -> Rule | None:
        """Raises OpsheetError if the `when` of two sheets holds."""
        for layer in self.layers:
            holding = [candidate for candidate in layer if candidate.rule.is_for(attributes)]
            if holding:
                best = max(candidate.standing for candidate in holding)
                first, *others = (candidate.rule for candidate in holding if candidate.standing == best)
                if others:
                    raise _two_hold(first.sheet, others[0].sheet)
                return first
        return self.default


def _two_hold(first: Sheet, second: Sheet) -> OpsheetError:
    cause = f"two sheets describe this node: `{first.when}` at {first.place}, and `{second.when}` at {second.place}"
    help = "Change one `when`, so that they never both hold."
    return fault("ambiguous-sheet", cause, second.place, help=help, conditions=(str(first.when), str(second.when)))


class Registry:
    """The built-in sheets, under layers of the user's. It does not change, so threads can share it."""

    def __init__(self, layers: Sequence[Catalog] = ()) -> None:
        """An earlier layer wins over a later one."""
        self._layers = tuple(layers)
        self._named: list[dict[str, list[Sheet]]] = []
        for layer in layers:
            named: dict[str, list[Sheet]] = {}
            self._named.append(named)
            for sheet in layer.sheets:
                for name in {*sheet.ops, *(name for _, name in sheet.aliases)}:
                    named.setdefault(name, []).append(sheet)

    def __reduce__(self) -> tuple[object, ...]:
        """It travels as the text of its sheets, so it needs no file, and no environment, where it arrives."""
        texts = tuple(tuple(layer.texts.items()) for layer in self._layers)
        return _restored, (texts, [layer.diagnostics for layer in self._layers])

    def __copy__(self) -> Registry:
        return self

    def __deepcopy__(self, memo: object) -> Registry:
        return self

    def under(self, catalog: Catalog) -> Registry:
        """A registry in which these sheets win."""
        return Registry([catalog, *self._layers])

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The faults of the sheets that failed to load, and the warnings on those that did."""
        return [item for layer in self._layers for item in layer.diagnostics]

    def failed_files(self) -> dict[str, str]:
        return {file: text for layer in self._layers for file, text in layer.failed.items()}

    def user_sheets(self) -> list[Sheet]:
        return [sheet for layer in self._layers for sheet in layer.sheets]

    def sheets(self) -> list[Sheet]:
        """The user's, then the built-in ones. This reads them all."""
        return [*self.user_sheets(), *builtin_index.sheets()]

    def sheets_named(self, op: str) -> list[Sheet]:
        """Those of any domain and version with this name or alias, the user's first."""
        return [sheet for named in self._named for sheet in named.get(op, ())] + builtin_index.sheets_named(op)

    def find(
        self, domain: str, op: str, opset: int = LATEST, attributes: Mapping[str, object] | None = None
    ) -> Rule | None:
        """The rule for a node of a model that imports this version of its domain."""
        return self.rules(domain, op, opset).choose(attributes or {})

    def rules(self, domain: str, op: str, opset: int = LATEST) -> OpRules:
        domain, layers = domain_name(domain), []
        for sheets in self._by_layer(domain, op):
            options = [option for sheet in sheets if (option := _option(sheet, domain, op, opset))]
            with_when = [
                _Candidate(standing, rule_of(sheet, name, opset)) for standing, sheet, name in options if sheet.when
            ]
            if with_when:
                layers.append(with_when)
            if plain := [option for option in options if not option.sheet.when]:
                _, sheet, name = max(plain, key=lambda option: option.standing)
                return OpRules(layers, rule_of(sheet, name, opset))
        return OpRules(layers, None)

    def _by_layer(self, domain: str, op: str) -> Iterator[Sequence[Sheet]]:
        """The built-in sheets are read only if no other has answered."""
        for named in self._named:
            yield named.get(op, ())
        yield builtin_index.sheets_named(op, domain)

    def last_opset(self, sheet: Sheet, op: str) -> int:
        """The newest version worth trying the sheet at: before the next sheet takes over, else the newest known."""
        since = first_opset(sheet, op)
        starts = [first_opset(other, op) for other in self.sheets_named(op) if _is_version(other, sheet, op)]
        if later := [start for start in starts if start > since]:
            return min(later) - 1
        return max(since, COVERED_OPSETS.get(sheet.domain, 1))

    def cores(self) -> list[str]:
        """The names of the core tables, and of the cores in the user's sheets."""
        in_sheets = [core for sheet in self.user_sheets() for core in sheet.cores]
        return sorted({*(table.core for table in self.user_tables()), *in_sheets, *builtin_index.cores()})

    def user_tables(self) -> list[CoreTable]:
        return [table for layer in self._layers for table in layer.tables]

    def table(self, core: str) -> CoreTable | None:
        for table in self.user_tables():
            if table.core == core:
                return table
        if core in builtin_index.cores():
            return builtin_index.table(core)
        return None


def _restored(texts: _Texts, diagnostics: list[list[Diagnostic]]) -> Registry:
    return Registry([replace(layer, diagnostics=found) for layer, found in zip(_read_again(texts), diagnostics)])


@lru_cache(maxsize=4)
def _read_again(texts: _Texts) -> list[Catalog]:
    """As `load_under` has read them. A pool of processes sends the same registry with each task."""
    installed = read_texts(list(map(dict, texts[-1:])))
    libraries = {name: library for layer in installed for name, library in layer.libraries.items()}
    return [*read_texts(list(map(dict, texts[:-1])), libraries), *installed]


class _Option(NamedTuple):
    standing: _Standing
    sheet: Sheet
    op: str  # the sheet's own name for it


def _option(sheet: Sheet, domain: str, op: str, opset: int) -> _Option | None:
    has_the_name, names_the_domain = sheet.domain == domain and op in sheet.ops, (domain, op) in sheet.aliases
    if not (has_the_name or names_the_domain or (ANY_DOMAIN, op) in sheet.aliases):
        return None
    if op not in sheet.ops:
        op = sheet.ops[0]
    since = first_opset(sheet, op)
    if since > opset:
        return None
    return _Option(_Standing(has_the_name, names_the_domain, since, not sheet.types), sheet, op)


def _is_version(other: Sheet, sheet: Sheet, op: str) -> bool:
    """Whether `other` takes over from the sheet, or the sheet from it."""
    is_same_op = other.domain == sheet.domain and op in other.ops and other.builtin == sheet.builtin
    return is_same_op and str(other.when) == str(sheet.when)


def rule_of(sheet: Sheet, op: str, opset: int) -> Rule:
    if sheet.builtin:
        return _builtin_rule(sheet, op, opset)
    return Rule(sheet, op, opset, _standard_rule)


@lru_cache(maxsize=2048)
def _builtin_rule(sheet: Sheet, op: str, opset: int) -> Rule:
    return Rule(sheet, op, opset, _standard_rule)


@lru_cache(maxsize=512)
def _standard_rule(op: str, opset: int) -> Rule | None:
    """A body means onnx's ops, whatever the user's sheets say of them."""
    return Registry().find(DEFAULT_DOMAIN, op, opset)


def load(paths: Paths = (), strict: bool = True) -> Registry:
    """`paths` win over OPSHEET_PATH, and that over installed packages. With `strict`, a fault in `paths` raises."""
    return load_under((), paths, strict)[1]


def load_under(top: Paths, paths: Paths, strict: bool = True) -> tuple[Catalog, Registry]:
    """As `load`, with a layer on top whose faults are left to the caller. All the layers share their libraries."""
    installed = _installed()
    catalog, given, from_variable = read_layers([top, paths, _in_variable()], installed.libraries)
    fatal = [item for item in given.diagnostics if strict or item.code == "unreadable"]
    if has_errors(fatal):
        raise OpsheetError(*fatal)
    return catalog, Registry([catalog, given, from_variable, installed])


def paths_of_environment() -> list[str]:
    """Those of OPSHEET_PATH, then the files of installed packages."""
    return [*_in_variable(), *_installed().files]


def _in_variable() -> list[str]:
    return [path for path in os.environ.get("OPSHEET_PATH", "").split(os.pathsep) if path]


@lru_cache(maxsize=1)
def _installed() -> Catalog:
    """An entry point names a package that holds sheets, a path, a list of paths, or a function that gives these."""
    from importlib.metadata import entry_points

    paths: list[Path] = []
    faults = []
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            target = entry.load()
            target = target() if callable(target) else getattr(target, "__path__", target)
            if isinstance(target, str | os.PathLike):
                target = [target]
            given = list(map(Path, target))
        except Exception as error:  # another package's code can raise anything
            faults.append(_no_sheets(entry.name, str(error)))
            continue
        found = [path for path in given if os.path.exists(path) and any(sheet_files(path))]
        faults += [_no_sheets(entry.name, f"there is none at {path}") for path in given if path not in found]
        if not given:
            faults.append(_no_sheets(entry.name, "it names no path"))
        paths += found
    catalog = read_paths(paths)
    catalog.diagnostics += faults
    return catalog


def _no_sheets(entry_point: str, reason: str) -> Diagnostic:
    help = "Mend or uninstall its package. A wheel has `.yaml` files only if they are listed as package data."
    cause = f"the entry point `{entry_point}` gives no sheets: {reason}"
    return a_warning("entry-point", cause, help=help, name=entry_point)
