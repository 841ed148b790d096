"""Writes docs/functions.md from the declarations of the built-in functions and sets."""

from __future__ import annotations

from pathlib import Path

from opsheet.registry.language.builtins import BUILTINS
from opsheet.registry.language.namespaces import FunctionSource
from opsheet.registry.loading.libraries import builtin_sets
from opsheet.registry.text.located import Text

PAGE = Path(__file__).resolve().parent.parent / "docs" / "functions.md"
HEAD = """\
# Functions

<!-- Written by scripts/list_functions.py. Edit the declarations, not this page. -->

Every [formula](formulas.md) can call these. Where an argument is unknown, so is what depends on it.
"""
SETS = """\
## Built-in sets

These are formulas themselves, in [`ops_yaml/functions/`](../ops_yaml/functions). A file that says `use: [windows]`
can call those of that set.
"""
TABLE = ["| function | gives |", "| --- | --- |"]


def comment_above(function: FunctionSource) -> str:
    """A function of a set is described by the comment on the lines above its heading."""
    origin = function.tree.span.origin
    assert isinstance(origin, Text)
    lines = origin.source.lines[: origin.start.line + 1]
    while not lines.pop().lstrip().startswith(f"{function.name}("):
        pass
    comment: list[str] = []
    while lines[-1].lstrip().startswith("#"):
        comment.insert(0, lines.pop().strip().removeprefix("#").strip())
    if not comment:
        raise SystemExit(f"{origin.place}: say in a comment above `{function.name}` what it gives.")
    return " ".join(comment)


def page() -> str:
    lines = [HEAD, *TABLE, *(f"| `{each.signature}` | {each.doc} |" for each in BUILTINS.values()), "", SETS]
    for name, library in builtin_sets().items():
        lines += [f"### `{name}`", "", *TABLE]
        for function in library.functions.values():
            if function.library is library:
                lines.append(f"| `{function.name}({', '.join(function.parameters)})` | {comment_above(function)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
