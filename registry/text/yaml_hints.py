"""Text that YAML refuses or silently misreads, and how to write it instead."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Sequence

import yaml

from ..diagnostics import Diagnostic, Place
from .located import Source, Text

_PROSE = {"doc", "message", "source", "vendor", "error"}
_SPACES = "\u00a0\u2007\u202f\u2009\u3000\u200b\ufeff"
_LOOK_ALIKE = re.compile(f"[{_SPACES}\u2018\u2019\u201c\u201d\u201e\uff1a]")
_LINE = re.compile(r"(\s*(?:- +)*(?:[\w/.$-]+(?:\([\w, ]*\))?: +)?)(.*?)(\s+#.*)?")


def in_scalar(text: Text, flow: bool, is_key: bool, keys: Sequence[str | None]) -> Diagnostic | None:
    """The trap in an unquoted scalar, if any. `keys` are those that lead to it."""
    prose = not _PROSE.isdisjoint(keys)
    if not text.isascii() and (is_key or not prose) and (match := _LOOK_ALIKE.search(text)):
        return _look_alike(match[0], text.span(*match.span()))
    if (flow or is_key) and _depth(text) > 0:
        cause = "YAML cuts this formula at the comma" if flow else "YAML takes `: ` in this formula for a mapping"
        return misread(cause, text.place, whole=not flow)
    if flow and not text and keys and keys[-1] is not None and text.start.column:
        line = text.source.lines[text.start.line]
        if not line[: text.start.column].rstrip().endswith(":"):
            return misread(f"YAML takes `{keys[-1]}` for a key with no value", text.place)
    return None


def misread(cause: str, place: Place, whole: bool = False) -> Diagnostic:
    return Diagnostic("error", "needs-quotes", cause + quoting_hint(place.source, whole), place)


def undefined_alias(name: str, place: Place) -> Diagnostic:
    return misread(f"YAML takes `*{name}` for an alias, and there is no anchor `&{name}` before it", place)


def explain(error: yaml.YAMLError, source: Source, text: str) -> Diagnostic:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        odd = re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        place = Place(source.file, source.offset + text.count("\n", 0, odd.start() if odd else 0) + 1)
        return Diagnostic("error", "encoding", "the file holds a control character\nSave it as UTF-8 text.", place)
    place = source.place(mark.line, mark.column)
    context = getattr(error, "context_mark", None) or mark
    for line in dict.fromkeys([mark.line, context.line, max(mark.line - 1, 0)]):
        written = source.place(line, 0).source
        if match := re.match(r" *\t", written):
            message = "the line is indented with a tab, which YAML forbids\nIndent with spaces."
            return Diagnostic("error", "yaml", message, source.place(line, match.end() - 1))
        if match := _LOOK_ALIKE.search(written):
            return _look_alike(match[0], source.place(line, match.start()))
    cause = f"this is not valid YAML: {getattr(error, 'problem', error)}"
    if (better := _requoted(place.source, whole=False)) and _gets_past(source, mark.line, better):
        return misread(cause, place)
    opened = f" in what starts on line {source.offset + context.line + 1}" if context.line != mark.line else ""
    return Diagnostic("error", "yaml", f"{cause}\nCheck the indentation, brackets and quotes{opened}.", place)


def _gets_past(source: Source, line: int, better: str) -> bool:
    """Whether YAML takes the line once it is replaced. If not, its fault is not one of quoting."""
    try:
        for _ in yaml.parse("\n".join([*source.lines[:line], better]), yaml.SafeLoader):
            pass
    except yaml.YAMLError:
        return False
    return True


def _look_alike(character: str, place: Place) -> Diagnostic:
    name = unicodedata.name(character).lower()
    better = "space" if character in _SPACES else "colon" if "colon" in name else "straight quote"
    kind = "curly quote" if "quot" in name else name
    message = f"this is a {kind} (U+{ord(character):04X}), which YAML takes for a letter\nType a plain {better}."
    return Diagnostic("error", "look-alike", message, place)


def quoting_hint(line: str, whole: bool = False) -> str:
    better = _requoted(line, whole)
    return f"\nWrite it in quotes: {better.strip()}" if better else "\nPut the formula or text in quotes."


def _requoted(line: str, whole: bool) -> str | None:
    """The line with its formulas quoted, if that is valid YAML and another line."""
    match = _LINE.fullmatch(line)
    if not match or len(line) > 500 or not match[1].strip() or not match[2] or _depth(match[2]):
        return None
    head, value = match[1], match[2]
    listed = not whole and re.match(r"\s*(require|aliases|choices): ", head)
    better = head + (_quote(value) if whole else _quote_inside(value, bool(listed)))
    try:
        list(yaml.parse(better, yaml.SafeLoader))
    except yaml.YAMLError:
        return None
    return better if better.strip() != (head + value).strip() else None


def _quote_inside(value: str, listed: bool = False) -> str:
    if re.fullmatch(r"""[\w. +-]*|"[^"]*"|'[^']*'""", value):
        return value
    if listed and value[0] + value[-1] == "[]":
        return f"[{', '.join(map(_quote_inside, _split(value[1:-1])))}]"
    if not re.fullmatch(r"\{\s*\w+: .*\}", value):
        return _quote(value)
    pairs: list[list[str]] = []
    for part in _split(value[1:-1]):
        if re.match(r"\w+: ", part):
            pairs.append(part.split(": ", 1))
        else:
            pairs[-1][1] += f", {part}"
    lists = ("variadic", "choices", "default", "value")
    return "{" + ", ".join(f"{key}: {_quote_inside(item.strip(), key in lists)}" for key, item in pairs) + "}"


def _quote(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _split(text: str) -> list[str]:
    parts: list[str] = []
    for piece in text.split(","):
        if parts and (_depth(parts[-1]) or parts[-1].count('"') % 2):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece.lstrip())
    return parts


def _depth(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
