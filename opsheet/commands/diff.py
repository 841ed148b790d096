"""`opsheet diff`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict

from opsheet import render
from opsheet.registry.diagnostics import OpsheetError, has_errors
from opsheet.registry.loading.catalog import Catalog, read_paths, read_texts
from opsheet.registry.loading.revisions import is_in_revision, texts_in_revision
from opsheet.registry.lookup.registry import load, load_under, paths_of_environment
from opsheet.registry.tools.diff import diff


def run(args: Namespace) -> int:
    old, new = (_read(name, args.ops) for name in (args.old, args.new))
    if has_errors(faults := [*old.diagnostics, *new.diagnostics]):
        raise OpsheetError(*faults)
    changes = diff(old, new, load(args.ops, strict=False))
    breaks = [change for change in changes if change.breaks]
    additions = [change for change in changes if not change.breaks]
    if args.format == "text" and not changes:
        print("No change")
    elif args.format == "text":
        print(f"{render.count(len(breaks), 'breaking change')}, {render.count(len(additions), 'addition')}")
        render.table(([change.subject, change.message] for change in breaks), "Breaks existing models")
        render.table(([change.subject, change.message] for change in additions), "Only adds")
    render.report([], args.format, {"changes": list(map(asdict, changes))})
    return int(bool(breaks))


def _read(name: str, ops: Sequence[str]) -> Catalog:
    """`ops` and the environment may have libraries that it uses."""
    if not is_in_revision(name):
        return load_under([name], ops)[0]
    libraries = read_paths([*ops, *paths_of_environment()]).libraries
    return read_texts([texts_in_revision(name)], libraries)[0]
