"""`opsheet diff`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict

from opsheet import render
from opsheet.registry.diagnostics import OpsheetError, has_errors
from opsheet.registry.lookup.registry import load_under
from opsheet.registry.tools.diff import diff


def run(args: Namespace) -> int:
    old, new = (load_under([path], ())[0] for path in (args.old, args.new))
    if has_errors(faults := [*old.diagnostics, *new.diagnostics]):
        raise OpsheetError(*faults)
    changes = diff(old, new)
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
