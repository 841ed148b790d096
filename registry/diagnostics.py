"""Places, diagnostics and the one error type."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True, slots=True)
class Place:
    """A spot in a text file. Lines and columns count from 1; 0 means not known."""

    file: str
    line: int = 0
    column: int = 0
    length: int = 1
    source: str = ""

    def __str__(self) -> str:
        return ":".join([self.file, *(str(number) for number in (self.line, self.column) if number)])


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One finding. The first line of `message` gives the cause, and any further lines the next step."""

    severity: Severity
    code: str
    message: str
    place: Place | None = None
    node: str | None = None
    op: str | None = None

    def __str__(self) -> str:
        where = f"node {self.node}: " if self.node else f"{self.place}: " if self.place else ""
        return f"{where}{self.severity}[{self.code}]: {self.message}"

    def to_json(self) -> dict[str, Any]:
        place = self.place
        return {
            "severity": self.severity,
            "code": self.code,
            "message": self.message,
            "node": self.node,
            "op": self.op,
            "file": place.file if place else None,
            "line": place.line or None if place else None,
            "column": place.column or None if place else None,
        }


class OpsheetError(ValueError):
    """Work that can't go on. `diagnostics` holds every fault that was found."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))

    def at(self, place: Place | None) -> OpsheetError:
        """The same faults, with `place` given to those that have none."""
        return OpsheetError(*(item if item.place else replace(item, place=place) for item in self.diagnostics))


def fault(code: str, message: str, place: Place | None = None) -> OpsheetError:
    return OpsheetError(Diagnostic("error", code, message, place))


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(item.severity == "error" for item in diagnostics)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` most likely misspells."""
    by_lower = {name.lower(): name for name in sorted(known, reverse=True)}
    matches = difflib.get_close_matches(word.lower()[:100], by_lower, n=1, cutoff=0.6)
    return by_lower[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A line to end a message with: the nearest known word, else all of them if they are few."""
    names = sorted(set(known))
    if match := nearest(word, names):
        return f"\nDid you mean `{match}`?"
    return f"\nChoose from: {', '.join(names)}." if 0 < len(names) <= 30 else ""
