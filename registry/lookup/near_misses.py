"""Why no sheet describes an op: the near misses, and how to mend each."""

from __future__ import annotations

import difflib
import json
import re
import shlex
from dataclasses import dataclass

from ..loading import builtin_index
from ..sheets.records import Sheet
from ..sheets.signature import first_opset
from .registry import Registry

_MOST = 4


@dataclass(frozen=True, slots=True)
class NearMisses:
    lines: list[str]  # one for each, the likeliest first
    has_failed_file: bool  # A file that names the op failed to load, so its sheet is most likely there.


def near_misses(registry: Registry, domain: str, op: str, opset: int) -> NearMisses:
    lines = []
    for file, text in registry.failed_files().items():
        if not text or re.search(rf"(?<!\w){re.escape(op)}(?!\w)", text, re.IGNORECASE) or op.lower() in file.lower():
            lines.append(f"{file} failed to load. Mend it first: opsheet validate {shlex.quote(file)}")
    has_failed_file = bool(lines)
    own = {name for sheet in registry.user_sheets() for name in (*sheet.ops, *(name for _, name in sheet.aliases))}
    names = _similar(op, own)
    names += [name for name in _similar(op, set(builtin_index.words())) if name not in names]
    found = {
        (sheet.domain, name): sheet
        for name in names
        for sheet in sorted(registry.sheets_named(name), key=lambda s: (not s.builtin, -s.since))
    }
    ranked = sorted(found.items(), key=lambda item: (item[1].builtin, item[0][1] != op, item[0][0] != domain))
    lines += [_line(sheet, name, domain, op, opset) for (_, name), sheet in ranked[:_MOST]]
    if not lines and (failed := list(registry.failed_files())):
        lines.append(
            f"Its sheet may be in {failed[0]}, which failed to load: opsheet validate {shlex.quote(failed[0])}"
        )
    return NearMisses(lines, has_failed_file)


def _similar(op: str, names: set[str]) -> list[str]:
    def squashed(name: str) -> str:
        return name.lower().replace("_", "")

    wanted = squashed(op)
    same = sorted(name for name in names if squashed(name) == wanted)
    longer = sorted((name for name in sorted(names) if len(wanted) > 3 and squashed(name).startswith(wanted)), key=len)
    return list(dict.fromkeys([*same, *longer[:3], *difflib.get_close_matches(op[:100], sorted(names), 2, 0.85)]))


def _line(sheet: Sheet, name: str, domain: str, op: str, opset: int) -> str:
    since = first_opset(sheet, name)
    matches = (sheet.domain, name) == (domain, op) or (domain, op) in sheet.aliases
    if matches and since > opset:
        step = f"Import version {since} of {domain}" + ("." if sheet.builtin else f", or write `since: {opset}` there.")
        return f"The sheet at {sheet.place} starts at version {since}, and the model imports {opset}. {step}"
    if matches and sheet.when:
        return f"The sheet at {sheet.place} is only for nodes where `{sheet.when}`."
    aliases = json.dumps([*(":".join(alias) for alias in sheet.aliases), f"{domain}:{op}"], ensure_ascii=False)
    if sheet.builtin:
        return (
            f"{sheet.domain}:{name} is built in. If it is the same op, copy {sheet.place} and add: aliases: {aliases}"
        )
    return (
        f"{sheet.place} describes {sheet.domain}:{name}. If it is the same op, add this line there: aliases: {aliases}"
    )
