"""Places, diagnostics and the one error type."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

Severity: TypeAlias = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")  # the gravest first
Detail: TypeAlias = str | int | tuple[str, ...]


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
class Fix:
    """Replace `old` by `new`. It means the first `old` that does not end before its diagnostic's place."""

    old: str
    new: str


class Advice(str):
    """Help that an editor can also carry out, by any one of `fixes`."""

    fixes: tuple[Fix, ...]


def advice(help: str, *fixes: Fix) -> Advice:
    made = Advice(help)
    made.fixes = fixes
    return made


def followed_by(help: str, more: str) -> str:
    """Two sentences of help, with the fixes of the first."""
    return advice(f"{help} {more}".lstrip(), *getattr(help, "fixes", ()))


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One finding. Code reads its `code` and its `values`, and never its text.

    It is made from a cause, and from `help`, which says what to do next. `message` then has both, as people read
    them: the cause, and the help on lines of its own. `values` has the things that the cause speaks of, by name.
    `fixes` are those of the help, if that is an `Advice`.
    """

    severity: Severity
    code: str
    message: str
    place: Place | None = None
    node: str | None = None
    op: str | None = None
    help: str = ""
    values: Mapping[str, Detail] = field(default_factory=dict, hash=False)
    fixes: tuple[Fix, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.help, Advice):
            object.__setattr__(self, "fixes", self.help.fixes)
            object.__setattr__(self, "help", str(self.help))
        if self.help:
            object.__setattr__(self, "message", f"{self.cause}\n{self.help}")

    @property
    def cause(self) -> str:
        """The message without the help."""
        return self.message.removesuffix(f"\n{self.help}")

    def with_cause(self, cause: str) -> Diagnostic:
        return replace(self, message=cause)

    def with_help(self, *lines: str) -> Diagnostic:
        """The same finding, with more lines of help."""
        return replace(self, message=self.cause, help="\n".join(line for line in (self.help, *lines) if line))

    def __str__(self) -> str:
        text = f"{self.severity}[{self.code}]: {self.message}"
        if self.node:
            return f"node {self.node}: {text}"
        if self.place:
            return f"{self.place}: {text}"
        return text

    def to_json(self) -> dict[str, object]:
        place = self.place or Place("")
        return {
            "severity": self.severity,
            "code": self.code,
            "message": self.message,
            "help": self.help or None,
            "values": dict(self.values),
            "node": self.node,
            "op": self.op,
            "file": place.file or None,
            "line": place.line or None,
            "column": place.column or None,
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


def an_error(code: str, cause: str, place: Place | None = None, *, help: str = "", **values: Detail) -> Diagnostic:
    return Diagnostic("error", code, cause, place, help=help, values=values)


def a_warning(code: str, cause: str, place: Place | None = None, *, help: str = "", **values: Detail) -> Diagnostic:
    return Diagnostic("warning", code, cause, place, help=help, values=values)


def a_note(code: str, cause: str, place: Place | None = None, *, help: str = "", **values: Detail) -> Diagnostic:
    return Diagnostic("note", code, cause, place, help=help, values=values)


def fault(code: str, cause: str, place: Place | None = None, *, help: str = "", **values: Detail) -> OpsheetError:
    """An error to raise."""
    return OpsheetError(an_error(code, cause, place, help=help, **values))


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(item.severity == "error" for item in diagnostics)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` most likely misspells."""
    by_lower = {name.lower(): name for name in sorted(known, reverse=True)}
    matches = difflib.get_close_matches(word.lower()[:100], by_lower, n=1, cutoff=0.6)
    return by_lower[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Help that names the nearest known word, or nothing."""
    if match := nearest(word, known):
        return advice(f"Did you mean `{match}`?", Fix(str(word), str(match)))
    return ""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Help that names the nearest known word, else all of them if they are few, else nothing."""
    names = sorted(set(known))
    if help := did_you_mean(word, names):
        return help
    if 0 < len(names) <= 30:
        return f"Choose from: {', '.join(names)}."
    return ""
