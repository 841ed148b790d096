"""Output for terminals, programs and CI services.

`opsheet --help` imports this module, so wcwidth and tqdm are imported where they are used.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

from opsheet.registry.diagnostics import Diagnostic, Place
from opsheet.sarif_rules import sarif_rule

_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "bold": "1", "dim": "2", "good": "32"}
_MOST_OF_A_CODE = 20  # on a terminal, of the diagnostics of a model
_MOST_STALE_CLAIMS = 3
_WIDEST_COLUMN = 60  # A longer cell pushes its own row to the right, and no other.
_LARGE_FILE = 50e6  # bytes


def safe(text: str) -> str:
    """Names come from files, and must not steer a terminal or a CI log."""
    text = re.sub(
        "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]", lambda match: ascii(match[0])[1:-1], text
    )
    return re.sub(r"^(\s*):(?=:)|#(?=#\[)", lambda match: match[0] + " ", text)


def paint(text: str, style: str, stream: TextIO | None = None) -> str:
    stream = stream or sys.stdout
    if not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def _width(text: str) -> int:
    """In the columns of a terminal."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return wcswidth(text)


def table(rows: Iterable[Sequence[str]], title: str = "", indent: str = "  ") -> None:
    """Prints aligned rows under a title, and nothing if there are none."""
    cells = [[safe(cell) for cell in row] for row in rows]
    if not cells:
        return
    if title:
        print(f"\n{paint(title, 'bold')}")
    widths = [min(max(map(_width, column)), _WIDEST_COLUMN) for column in zip_longest(*cells, fillvalue="")]
    for row in cells:
        print((indent + "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths))).rstrip())


def wrote(paths: Iterable[Path]) -> None:
    for path in paths:
        print(safe(f"Wrote {path}"))


def report(diagnostics: Sequence[Diagnostic], form: str = "text", data: Mapping[str, object] | None = None) -> None:
    """As text on stderr; in any other form on stdout. `data` is the rest of a JSON report."""
    if form == "json":
        print(json.dumps({**(data or {}), "diagnostics": [item.to_json() for item in diagnostics]}))
    elif form == "sarif":
        print(json.dumps(_sarif(diagnostics), indent=2))
    elif form == "github":
        for item in diagnostics:
            print(_github(item))
    else:
        _print_diagnostics(diagnostics)


def _print_diagnostics(diagnostics: Sequence[Diagnostic]) -> None:
    """A model can have one fault at thousands of nodes, so only the first few of a code are printed."""
    sys.stdout.flush()
    at_nodes: Counter[str] = Counter()
    for item in diagnostics:
        if item.node:
            at_nodes[item.code] += 1
        if not item.node or at_nodes[item.code] <= _most_of(item.code):
            print(diagnostic_text(item), file=sys.stderr)
    for code, number in at_nodes.items():
        if (more := number - _most_of(code)) > 0:
            print(f"… and {more:,} more of [{code}]; `--format json` lists them all", file=sys.stderr)


def _most_of(code: str) -> int:
    if code == "stale-claim":
        return _MOST_STALE_CLAIMS
    return _MOST_OF_A_CODE


def diagnostic_text(item: Diagnostic) -> str:
    """The cause's first line, then the place, then the other lines and the help, indented."""
    headline, *below = item.cause.split("\n")
    if item.help:
        below += item.help.split("\n")
    where = ""
    if item.node:
        where = f"node {item.node}: "
    elif item.place:
        where = f"{item.place}: "
    lines = [f"{safe(where)}{paint(f'{item.severity}[{item.code}]', item.severity, sys.stderr)}: {safe(headline)}"]
    if item.node and item.place:
        lines.append(safe(f"  by the rule at {item.place}"))
    elif item.place and item.place.source:
        lines += _snippet(item.place, item.severity)
    return "\n".join([*lines, *(safe(f"  {line}") for line in below)])


def _snippet(place: Place, style: str) -> list[str]:
    """The source line, or 160 characters of it, with marks under the place."""
    start = max(0, place.column - 81)
    source, column = place.source.replace("\t", " ")[start : start + 160], place.column - 1 - start
    marks = "^" * max(1, _width(safe(source[column : column + place.length])))
    pointer = f"{'':5} | {' ' * _width(safe(source[:column]))}{paint(marks, style, sys.stderr)}"
    return [safe(f"{place.line:5} | {source}"), pointer]


def _github(item: Diagnostic) -> str:
    def escaped(text: object, also: str = "") -> str:
        return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", str(text))

    place = item.place or Place("")
    fields = {"file": _relative(place.file), "line": place.line, "col": place.column, "title": item.code}
    properties = ",".join(f"{key}={escaped(value, ':,')}" for key, value in fields.items() if value)
    level = {"error": "error", "warning": "warning", "note": "notice"}[item.severity]
    return f"::{level} {properties}::{escaped(item.message)}"


def _relative(file: str) -> str:
    """CI services want paths from the root of the repository, which is where commands run."""
    if not file:
        return ""
    path = Path(file)
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_posix()


def _uri(file: str) -> str:
    path = Path(_relative(file))
    if path.is_absolute():
        return path.as_uri()
    return quote(os.fsencode(path.as_posix()))


def _sarif(diagnostics: Sequence[Diagnostic]) -> dict[str, object]:
    results = []
    for item in diagnostics:
        result: dict[str, object] = {"ruleId": item.code, "level": item.severity, "message": {"text": item.message}}
        if place := item.place:
            region = {"startLine": place.line or 1, "startColumn": place.column or 1}
            location = {"artifactLocation": {"uri": _uri(place.file)}, "region": region}
            result["locations"] = [{"physicalLocation": location}]
        results.append(result)
    levels = {item.code: item.severity for item in diagnostics}
    driver = {"name": "opsheet", "rules": [sarif_rule(code, levels[code]) for code in sorted(levels)]}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


@contextmanager
def writing(path: str) -> Iterator[Callable[[int, int], None] | None]:
    """A callback for the bytes done and their total. It shows a bar for a large file, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with ExitStack() as stack:
        bar = None

        def show(done: int, total: int) -> None:
            nonlocal bar
            if total <= _LARGE_FILE:
                return
            if bar is None:
                title = f"writing {safe(path)}"
                bar = stack.enter_context(tqdm(desc=title, total=total, unit="B", unit_scale=True, leave=False))
            bar.update(done - bar.n)

        yield show


@contextmanager
def counting(title: str, things: str) -> Iterator[Callable[[int], None]]:
    """A callback for how many things are done. It shows their number, if stderr is a terminal."""
    from tqdm import tqdm

    with tqdm(desc=safe(title), bar_format="{desc}: {n:,} {unit}", unit=things, leave=False, disable=None) as bar:

        def show(done: int) -> None:
            bar.update(done - bar.n)

        yield show
