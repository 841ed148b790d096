"""Text that YAML refuses or silently misreads, and how to write it instead."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Sequence

import yaml

from ..diagnostics import Diagnostic, Fix, Place, advice, an_error
from .located import Source, Text

_PROSE = {"doc", "message", "source", "vendor", "error"}
_SPACES = "\u00a0\u2007\u202f\u2009\u3000\u200b\ufeff"
_LOOK_ALIKE = re.compile(f"[{_SPACES}\u2018\u2019\u201c\u201d\u201e\uff1a]")
_PLAIN = str.maketrans(f"{_SPACES}\u2018\u2019\u201c\u201d\u201e\uff1a", " " * len(_SPACES) + '\'\'""":')
_LINE = re.compile(r"(\s*(?:- +)*(?:[\w/.$-]+(?:\([\w, ]*\))?: +)?)(.*?)(\s+#.*)?")


def in_scalar(text: Text, flow: bool, is_key: bool, keys: Sequence[str | None]) -> Diagnostic | None:
    """The trap in an unquoted scalar, if any. `keys` are those that lead to it, and `flow` says it is in brackets."""
    if not text.isascii():
        is_prose = not is_key and not _PROSE.isdisjoint(keys)
        if not is_prose and (match := _LOOK_ALIKE.search(text)):
            return _look_alike(match[0], text.span(*match.span()))
    if flow and _depth(text) > 0:
        return misread("YAML cuts this formula at the comma", text.place)
    if is_key and _depth(text) > 0:
        return misread("YAML takes `: ` in this formula for a mapping", text.place, whole=True)
    if flow and not text and keys and keys[-1] is not None and text.start.column:
        line = text.source.lines[text.start.line]
        if not line[: text.start.column].rstrip().endswith(":"):
            return misread(f"YAML takes `{keys[-1]}` for a key with no value", text.place)
    return None


def misread(cause: str, place: Place, whole: bool = False) -> Diagnostic:
    return an_error("needs-quotes", cause, place, help=quoting_help(place.source, whole))


def undefined_alias(name: str, place: Place) -> Diagnostic:
    cause = f"YAML takes `*{name}` for an alias, and there is no anchor `&{name}` before it"
    return an_error("needs-quotes", cause, place, help=quoting_help(place.source), name=name)


def explain(error: yaml.YAMLError, source: Source) -> Diagnostic:
    """The parser's complaint, as the slip that most likely caused it."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return _control_character(source)
    mark = error.problem_mark
    context = error.context_mark or error.problem_mark
    place = source.place(mark.line, mark.column)
    for line in (mark.line, context.line, max(mark.line - 1, 0)):
        written = source.place(line, 0).source
        if match := re.match(r" *\t", written):
            cause = "the line is indented with a tab, which YAML forbids"
            text = written.lstrip(" \t")
            fix = Fix(written, written.removesuffix(text).expandtabs(2) + text)
            return an_error("yaml", cause, source.place(line, match.end() - 1), help=advice("Indent with spaces.", fix))
        if match := _LOOK_ALIKE.search(written):
            return _look_alike(match[0], source.place(line, match.start()))
    cause = f"this is not valid YAML: {error.problem}"
    if (better := _requoted(place.source, whole=False)) and _gets_past(source, mark.line, better.new):
        return misread(cause, place)
    help = "Check the indentation, brackets and quotes"
    if context.line != mark.line:
        help += f" in what starts on line {source.offset + context.line + 1}"
    return an_error("yaml", cause, place, help=f"{help}.", reason=str(error.problem))


def _control_character(source: Source) -> Diagnostic:
    is_refused = yaml.reader.Reader.NON_PRINTABLE.search
    line = next((number for number, text in enumerate(source.lines) if is_refused(text)), 0)
    place = Place(source.file, source.offset + line + 1)
    return an_error("encoding", "the file holds a control character", place, help="Save it as UTF-8 text.")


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
    if character in _SPACES:
        better = "space"
    elif "colon" in name:
        better = "colon"
    else:
        name, better = "curly quote", "straight quote"
    cause = f"this is a {name} (U+{ord(character):04X}), which YAML takes for a letter"
    plain = re.sub("\uff1a(?=\\S)", ": ", place.source).translate(_PLAIN)
    help = advice(f"Type a plain {better}.", Fix(place.source, plain))
    return an_error("look-alike", cause, place, help=help, character=character)


def quoting_help(line: str, whole: bool = False) -> str:
    """Help that shows the line mended. `whole` quotes its value in one piece, and not each formula in it."""
    if fix := _requoted(line, whole):
        return advice(f"Write it in quotes: {fix.new.strip()}", fix)
    return "Put the formula or text in quotes."


def _requoted(line: str, whole: bool) -> Fix | None:
    """The line with its formulas quoted, if that is valid YAML and another line."""
    match = _LINE.fullmatch(line)
    if not match or len(line) > 500:
        return None
    head, value = match[1], match[2]
    if not head.strip() or not value or _depth(value):
        return None
    if whole:
        quoted = _quote(value)
    else:
        quoted = _quote_inside(value, listed=bool(re.match(r"\s*(require|aliases|choices): ", head)))
    if quoted == value:
        return None
    try:
        list(yaml.parse(head + quoted, yaml.SafeLoader))
    except yaml.YAMLError:
        return None
    return Fix(head + value, head + quoted)


def _quote_inside(value: str, listed: bool = False) -> str:
    """Quotes the formulas of a value, and leaves its braces. With `listed`, it leaves its outer brackets too."""
    if re.fullmatch(r"""[\w. +-]*|"[^"]*"|'[^']*'""", value):
        return value
    if listed and value[0] + value[-1] == "[]":
        return f"[{', '.join(map(_quote_inside, _split(value[1:-1])))}]"
    if not re.fullmatch(r"\{\s*\w+: .*\}", value):
        return _quote(value)
    entries: list[str] = []
    for part in _split(value[1:-1]):
        if re.match(r"\w+: ", part):
            entries.append(part)
        else:  # The comma before it belongs to the value.
            entries[-1] += f", {part}"
    quoted = []
    for entry in entries:
        key, _, item = entry.partition(": ")
        quoted.append(f"{key}: {_quote_inside(item.strip(), key in ('variadic', 'choices', 'default', 'value'))}")
    return "{" + ", ".join(quoted) + "}"


def _quote(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _split(text: str) -> list[str]:
    """Splits at the commas that stand outside brackets and quotes."""
    parts: list[str] = []
    for piece in text.split(","):
        if parts and (_depth(parts[-1]) or parts[-1].count('"') % 2):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece.lstrip())
    return parts


def _depth(text: str) -> int:
    """How many brackets the text leaves open."""
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
