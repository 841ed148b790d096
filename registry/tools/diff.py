"""What a change to sheets breaks, and what it only adds.

Each old sheet has an *heir*: the new sheet that describes its nodes now. That is the one with its name and its `when`,
at its version. This module finds the heirs, and `diff_sheets` compares each sheet with its own.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..cores.core import Core
from ..language import ir
from ..language.formula import Formula
from ..language.namespaces import Library
from ..loading.catalog import Catalog
from ..lookup.registry import Registry
from ..onnx_defs import ANY_DOMAIN
from ..sheets.records import CoreTable, Sheet
from .diff_rows import OpName, Versions, compare_cores, compare_op
from .diff_sheets import SheetComparison
from .difference import Difference, Differences, about, breaking, harmless
from .fingerprint import Meaning
from .implication import follows


@dataclass(frozen=True, slots=True)
class Change:
    breaks: bool
    subject: str
    message: str


def diff(old: Catalog, new: Catalog, others: Registry) -> list[Change]:
    """`others` has the cores that their tables may extend."""
    changes: list[Change] = []
    before, after = _by_name(old), _by_name(new)
    for name, sheets in before.items():
        rivals = after.get(name) or after.get((ANY_DOMAIN, name[1]), [])
        for sheet in sheets:
            changes += _old_sheet(name, sheet, sheets, rivals)
    for name, sheets in after.items():
        for sheet in sheets:
            changes += _changes(":".join(name), _new_sheet(name, sheet, before.get(name, []), sheets))
    changes += _CoreComparison(old, new, others).changes()
    for library in old.libraries | new.libraries:
        changes += _changes(f"library {library}", _library(old.libraries.get(library), new.libraries.get(library)))
    return list(dict.fromkeys(changes))


def _changes(subject: str, differences: Iterable[Difference]) -> list[Change]:
    return [Change(each.breaks, subject, each.message) for each in differences]


class _CoreComparison:
    """A core's rows for an op stand in its table or in the op's sheet, and replace those that it inherits."""

    def __init__(self, old: Catalog, new: Catalog, others: Registry) -> None:
        self._old, self._new, self._others = old, new, others
        self._before, self._after = _by_name(old), _by_name(new)

    def changes(self) -> Iterator[Change]:
        old_tables, new_tables = ({table.core: table for table in each.tables} for each in (self._old, self._new))
        for name in old_tables | new_tables:
            old = self._core(name, self._old) if name in old_tables else None
            new = self._core(name, self._new) if name in new_tables else None
            if old is None and _has_rows(self._old.sheets, name):  # The core was there, in sheets alone.
                old = Core((name,), (_emptied(new_tables[name]),))
            yield from _changes(name, compare_cores(old, new, self._sheets_of))
        for op, sheets in self._before.items():
            if any(_kind(op, sheet) == "op" for sheet in sheets):
                for versions in self._sheets_of(op):
                    yield from self._new_in_sheet(op, versions)

    def _new_in_sheet(self, op: OpName, sheets: Versions) -> Iterator[Change]:
        for name in sheets.new.cores:
            if name in sheets.old.cores:
                continue
            old, new = self._core(name, self._old), self._core(name, self._new)
            if old.tables and (old.tables[-1].extends or old.rows(*op, sheets.old)):
                differences = (each for each in compare_op(op, old, new, sheets) if each.breaks)
                yield from _changes(":".join(op), about(f"core {name}", differences))

    def _core(self, name: str, catalog: Catalog) -> Core:
        """With the cores that it extends, as far as those are at hand."""
        registry = self._others.under(catalog)
        chain: dict[str, CoreTable] = {}
        wanted: str | None = name
        while wanted and wanted not in chain and (table := registry.table(wanted)):
            chain[wanted] = table
            wanted = table.extends
        if wanted and wanted not in chain and _has_rows(registry.user_sheets(), wanted):
            return Core((*chain, wanted), tuple(chain.values()))
        return Core(tuple(chain), tuple(chain.values()))

    def _sheets_of(self, op: OpName) -> list[Versions]:
        """Each old sheet with its heir. One that is not among those compared is its own."""
        names = (op, (ANY_DOMAIN, op[1]))
        olds, news = (sheets.get(op) or sheets.get(names[1], []) for sheets in (self._before, self._after))
        if not olds:
            others = _by_name(Catalog(self._others.sheets_named(op[1])))
            return [Versions(sheet, sheet) for name in names for sheet in others.get(name, ())]
        return [Versions(sheet, heir) for sheet in olds if (heir := _heir(sheet, _successors(sheet, olds, news)))]


def _has_rows(sheets: Iterable[Sheet], core: str) -> bool:
    return any(core in sheet.cores for sheet in sheets)


def _emptied(table: CoreTable) -> CoreTable:
    """A table for the same core that says nothing."""
    table = replace(table, extends=None, complete=False, tensors=(), ops={}, limits={}, fusions={}, opsets={})
    return replace(table, ir_version=None, fixed_sizes=None, node_units=None, computes_data=None, partitioner=None)


def _by_name(catalog: Catalog) -> dict[OpName, list[Sheet]]:
    found: dict[OpName, list[Sheet]] = {}
    for sheet in catalog.sheets:
        for name in dict.fromkeys([*((sheet.domain, op) for op in sheet.ops), *sheet.aliases]):
            found.setdefault(name, []).append(sheet)
    return found


def _kind(name: OpName, sheet: Sheet) -> str:
    domain, op = name
    if domain == sheet.domain and op in sheet.ops:
        return "op"
    return "alias"


def _old_sheet(name: OpName, sheet: Sheet, siblings: Sequence[Sheet], rivals: Sequence[Sheet]) -> Iterator[Change]:
    """`siblings` are all the old sheets of this name, and `rivals` the new ones."""
    subject, kind = ":".join(name), _kind(name, sheet)
    if not rivals:
        yield Change(True, subject, f"the {kind} is removed")
        return
    if sheet.when:
        subject += f" (when {sheet.when})"
    successors = _successors(sheet, siblings, rivals)
    heir = _heir(sheet, successors)
    if not successors:
        yield Change(True, subject, "the sheet is removed")
    elif heir is None:
        yield Change(True, subject, f"the {kind} now starts at version {min(each.since for each in successors)}")
    elif kind == "op" or (heir.domain, heir.ops) != (sheet.domain, sheet.ops):  # Else the op's own name has it all.
        if any(each.since != sheet.since for each in siblings):
            subject += f" (since {sheet.since})"
        yield from _changes(subject, _when(sheet, heir, rivals))
        yield from _changes(subject, SheetComparison(sheet, heir).differences())


def _new_sheet(name: OpName, sheet: Sheet, olds: Sequence[Sheet], news: Sequence[Sheet]) -> Differences:
    """Nothing for a sheet that takes the place of an old one."""
    if not olds:
        yield harmless(f"the {_kind(name, sheet)} is new")
        return
    forebears = [old for old in olds if sheet in _successors(old, olds, news)]
    if forebears:
        if all(old.since != sheet.since for old in forebears):
            yield harmless(f"a sheet from version {sheet.since} on is new")
        if sheet.when and all(old.when and _when_key(old) != _when_key(sheet) for old in forebears):
            yield from _taken_over(sheet, olds)
    elif sheet.when is None:
        yield harmless("a sheet for all other nodes is new")
    else:
        yield harmless(f"a sheet for `{sheet.when}` is new")
        yield from _taken_over(sheet, olds)


def _taken_over(sheet: Sheet, olds: Sequence[Sheet]) -> Differences:
    """A new or wider `when` takes nodes from the sheet without one, unless it is for a version of its own."""
    for old in olds:
        if old.when is None and old.since == sheet.since:
            for each in SheetComparison(old, sheet).differences():
                yield Difference(each.breaks, f"where `{sheet.when}`, {each.message}")


def _heir(sheet: Sheet, successors: Sequence[Sheet]) -> Sheet | None:
    """A standard op may have two sheets of one version: one without `types`, and one for the opsets that lack it."""
    started = [each for each in successors if each.since <= sheet.since]
    return max(started, key=lambda each: (each.since, bool(each.types) == bool(sheet.types)), default=None)


def _successors(sheet: Sheet, siblings: Sequence[Sheet], rivals: Sequence[Sheet]) -> list[Sheet]:
    """The new sheets, of any version, for the nodes of an old one."""
    if same := [each for each in rivals if _when_key(each) == _when_key(sheet)]:
        return same
    if sharing := [each for each in rivals if _named_nodes(each) & _named_nodes(sheet)]:
        return sharing
    # One `when` that is gone and one that is new are taken for an edit.
    old_keys, new_keys = set(map(_when_key, siblings)), set(map(_when_key, rivals))
    if len(old_keys - new_keys) == len(new_keys - old_keys) == 1:
        return [each for each in rivals if _when_key(each) not in old_keys]
    return [each for each in rivals if each.when is None]


def _when_key(sheet: Sheet) -> frozenset[str]:
    """Equal for sheets whose `when` means the same."""
    if sheet.when is None:
        return frozenset()
    return _named_nodes(sheet) or frozenset([Meaning(sheet).formula(sheet.when)])


def _named_nodes(sheet: Sheet) -> frozenset[str]:
    """A text for each value in a `when` such as `mode == 'a'` or `mode in ['a', 'b']`. Empty for any other."""
    if sheet.when is None:
        return frozenset()
    match sheet.when.tree:
        case ir.Comparison((ir.Name(name), value), ("==",)):
            items: Sequence[ir.Expression] = [value]
        case ir.Comparison((ir.Name(name), ir.ListLiteral(listed)), ("in",)):
            items = listed
        case _:
            return frozenset()
    values = [item.value for item in items if isinstance(item, ir.Constant)]
    if len(values) < len(items) or name not in sheet.attributes:
        return frozenset()
    return frozenset(f"{sheet.attributes[name].outside} == {value!r}" for value in values)


def _when(old: Sheet, new: Sheet, rivals: Sequence[Sheet]) -> Differences:
    if _when_key(old) == _when_key(new):
        return
    if new.when is None:
        yield harmless("a sheet without `when` now describes these nodes")
    elif old.when is None:
        yield breaking(f"`when` is new, so it describes only the nodes with `{new.when}`")
    else:
        is_wider = follows([[new.when]], Meaning(new), [old.when], Meaning(old))
        others = [each for each in rivals if each is not new and each.since == new.since]
        may_clash = not all(_are_apart(new, each) for each in others)
        yield Difference(not is_wider or may_clash, f"`when` is now `{new.when}`")


def _are_apart(sheet: Sheet, other: Sheet) -> bool:
    """Whether no node meets the `when` of both, which would be an error."""
    if sheet.when is None or other.when is None:
        return True
    opposite = Formula(ir.Unary("not", other.when.tree, span=other.when.tree.span))
    return follows([[opposite]], Meaning(other), [sheet.when], Meaning(sheet))


def _library(old: Library | None, new: Library | None) -> Differences:
    """What sheets elsewhere can name. A change inside a function or a set shows in the sheets that use it."""
    if new is None:
        yield breaking("the library is removed")
        return
    if old is None:
        yield harmless("the library is new")
        return
    before, after = _offers(old), _offers(new)
    yield from (breaking(f"{each} is removed") for each in before if each not in after)
    yield from (harmless(f"{each} is new") for each in after if each not in before)
    for name, function in old.functions.items():
        if name in new.functions and len(parameters := new.functions[name].parameters) != len(function.parameters):
            yield breaking(f"the function `{name}` now takes ({', '.join(parameters)})")


def _offers(library: Library) -> list[str]:
    functions = [f"the function `{name}`" for name in library.functions]
    return functions + [f"the set `{name}`" for name in library.dtype_sets]
