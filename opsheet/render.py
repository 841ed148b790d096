"""Output for terminals, programs and CI services."""

from __future__ import annotations

import json
import os
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from opsheet.registry.diagnostics import Diagnostic, Place

_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "bold": "1", "dim": "2", "good": "32"}
_MOST_OF_A_CODE = 20  # on a terminal, of the diagnostics of a model


def safe(text: str) -> str:
    """Names come from files, and must not steer a terminal or a CI log."""
    text = re.sub(
        "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]", lambda match: ascii(match[0])[1:-1], text
    )
    return re.sub(r"^(\s*):(?=:)|#(?=#\[)", lambda match: match[0] + " ", text)


def paint(text: str, style: str, stream: TextIO | None = None) -> str:
    stream = stream or sys.stdout
    plain = not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def table(rows: Iterable[Sequence[str]], title: str = "") -> None:
    """Prints aligned rows under a title, and nothing if there are none."""
    cells = [[safe(cell) for cell in row] for row in rows]
    if not cells:
        return
    if title:
        print(f"\n{paint(title, 'bold')}")
    widths = [min(max(map(_width, column)), 60) for column in zip(*cells)]
    for row in cells:
        print(("  " + "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths))).rstrip())


def report(diagnostics: Sequence[Diagnostic], form: str = "text", data: Mapping[str, Any] | None = None) -> None:
    """As text on stderr; in any other form on stdout. `data` is the rest of a JSON report."""
    if form == "json":
        print(json.dumps({**(data or {}), "diagnostics": [item.to_json() for item in diagnostics]}))
    elif form == "sarif":
        print(json.dumps(_sarif(diagnostics), indent=2))
    elif form == "github":
        for item in diagnostics:
            print(_github(item))
    else:
        sys.stdout.flush()
        seen: Counter[str] = Counter()
        for item in diagnostics:
            seen[item.code] += bool(item.node)
            if seen[item.code] <= (_MOST_OF_A_CODE if item.code != "stale-claim" else 3) or not item.node:
                print(_text(item), file=sys.stderr)
        for code, number in seen.items():
            if (more := number - (_MOST_OF_A_CODE if code != "stale-claim" else 3)) > 0:
                print(f"… and {more:,} more of [{code}]; `--format json` lists them all", file=sys.stderr)


def _text(item: Diagnostic) -> str:
    cause, *steps = item.message.split("\n")
    where = f"node {item.node}: " if item.node else f"{item.place}: " if item.place else ""
    lines = [f"{safe(where)}{paint(f'{item.severity}[{item.code}]', item.severity, sys.stderr)}: {safe(cause)}"]
    if item.node and item.place:
        lines.append(safe(f"  by the rule at {item.place}"))
    elif item.place and item.place.source:
        lines += _snippet(item.place, item.severity)
    return "\n".join([*lines, *(safe(f"  {step}") for step in steps)])


def _snippet(place: Place, style: str) -> list[str]:
    start = max(0, place.column - 81)
    source, column = place.source.replace("\t", " ")[start : start + 160], place.column - 1 - start
    marks = "^" * max(1, _width(source[column : column + place.length]))
    pointer = f"{'':5} | {' ' * _width(safe(source[:column]))}{paint(marks, style, sys.stderr)}"
    return [safe(f"{place.line:5} | {source}"), pointer]


def _github(item: Diagnostic) -> str:
    def escaped(text: object, also: str = "") -> str:
        return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", str(text))

    place = item.place or Place("")
    fields = {"file": _relative(place.file), "line": place.line, "col": place.column, "title": item.code}
    properties = ",".join(f"{key}={escaped(value, ':,')}" for key, value in fields.items() if value)
    return f"::{'notice' if item.severity == 'note' else item.severity} {properties}::{escaped(item.message)}"


def _relative(file: str) -> str:
    """CI services want paths from the root of the repository, which is where commands run."""
    path = Path(file)
    return file and (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def _sarif(diagnostics: Sequence[Diagnostic]) -> dict[str, Any]:
    results = []
    for item in diagnostics:
        result: dict[str, Any] = {"ruleId": item.code, "level": item.severity, "message": {"text": item.message}}
        results.append(result)
        if place := item.place:
            path = Path(_relative(place.file))
            uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
            region = {"startLine": place.line or 1, "startColumn": place.column or 1}
            result["locations"] = [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}]
    driver = {"name": "opsheet", "rules": [{"id": code} for code in sorted({item.code for item in diagnostics})]}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


@contextmanager
def writing(path: str) -> Iterator[Callable[[int, int], None] | None]:
    """A callback that shows how much of a large file is written, if stderr is a terminal."""

    def show(done: int, total: int) -> None:
        if total > 50e6:
            print(
                f"\r\x1b[Kwriting {safe(path)}: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB",
                end="",
                file=sys.stderr,
                flush=True,
            )

    try:
        yield show if sys.stderr.isatty() else None
    finally:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr)
