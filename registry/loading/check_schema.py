"""Checks a document against `schema.json`, and words what it finds."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..diagnostics import Diagnostic, Place, an_error, nearest, suggestion
from ..sheets.records import FORMAT
from ..text import yaml_hints
from ..text.located import Fields, Items, Located, Text, locate

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

SCHEMA = Path(__file__).with_name("schema.json")
_ROUNDS = 4  # of mending: a mended key can show a misspelt one below it
_TYPES = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "boolean": "true or false",
    "number": "a number",
    "null": "nothing",
}
_SECTIONS = {
    "types": "T: [float32, float16]",
    "inputs": "x: T[N, C]",
    "outputs": "y: T[N, C]",
    "attributes": "k: {type: int, default: 2}",
    "let": "half: n // 2",
    "body": "y: Relu(x)",
    "cores": "acme/dsp: {T: [int8]}",
    "ops": "Relu: {T: [int8]}",
    "functions": "half(n): n // 2",
}


@cache
def _validator() -> Validator:
    import jsonschema  # slow to import, and built-in sheets don't need it

    schema = json.loads(SCHEMA.read_bytes())
    del schema["$defs"]["dtype"]["anyOf"]  # the reader knows every spelling, and the nearest one
    base = jsonschema.Draft202012Validator
    strict = base.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    return jsonschema.validators.extend(base, type_checker=strict)(_inlined(schema, schema.pop("$defs")))


def _inlined(schema: dict[str, object], definitions: dict[str, dict[str, object]]) -> dict[str, object]:
    """Following a `$ref` is most of jsonschema's time."""
    inlined: dict[str, object] = {}
    if "$ref" in schema:
        inlined = _inlined(definitions[str(schema["$ref"]).split("/")[-1]], definitions)
    for key, value in schema.items():
        if isinstance(value, dict):
            inlined[key] = _inlined(value, definitions)
        elif key not in ("$ref", "$schema"):
            inlined[key] = value
    return inlined


def check(document: Any, report: list[Diagnostic]) -> bool:
    """Whether the document can be read. A misspelt word is reported and mended, so that its other faults show too."""
    if isinstance(document, Fields) and type(version := document.get("format")) is int and version > FORMAT:
        cause = f"this is format {version}, and this opsheet reads up to format {FORMAT}"
        place = document.places["format"].place
        report.append(an_error("newer-format", cause, place, help="Upgrade opsheet.", format=version))
        return False
    errors = list(_validator().iter_errors(document))
    for _ in range(_ROUNDS):
        words = [error for error in errors if error.validator == "enum"]
        keys = [error for error in errors if error.validator == "additionalProperties"]
        if not words and not keys:
            break
        report += [_mend_word(document, error) for error in words]
        for error in sorted(keys, key=lambda error: -len(error.absolute_path)):  # inner mappings first
            report += _mend_keys(error)
        errors = list(_validator().iter_errors(document))
    described = [_describe(document, error) for error in errors]
    once_for_a_line = {(item.message, item.place and item.place.line): item for item in reversed(described)}
    report += once_for_a_line.values()
    return not errors


def _parent(document: Any, error: ValidationError) -> Any:
    """The `Fields` or `Items` that holds the faulty value."""
    for step in list(error.absolute_path)[:-1]:
        document = document[step]
    return document


def _place(document: Located, error: ValidationError) -> Place:
    if isinstance(error.instance, Located):
        return error.instance.place
    return _parent(document, error).places[error.absolute_path[-1]].place


def _mend_keys(error: ValidationError) -> list[Diagnostic]:
    fields = cast(Fields, error.instance)
    known = cast(dict[str, dict[str, object]], error.schema)["properties"]
    found = []
    for name in [str(key) for key in fields if key not in known]:
        key = fields.key(name)
        cause = f"`{name}` is not a key here"
        found.append(an_error("unknown-key", cause, key.place, help=suggestion(name, known), key=name))
        value = fields.pop(key)
        if (meant := nearest(name, known)) and meant not in fields:
            renamed = locate(Text(meant), key.source, key.start, key.end)
            fields[renamed] = value
            fields.places[renamed] = fields.places[key]
    return found


def _mend_word(document: Located, error: ValidationError) -> Diagnostic:
    word, choices = str(error.instance), cast(list[str], error.validator_value)
    place = _place(document, error)
    _parent(document, error)[error.absolute_path[-1]] = nearest(word, choices) or choices[0]
    help = suggestion(word, choices)
    if error.absolute_path[0] == "attributes" and not word.isalpha():
        help = f"{_section_hint('attributes')} The types are {', '.join(choices)}."
    return an_error("bad-value", f"`{word}` is not allowed here", place, help=help, value=word)


def _section_hint(section: str) -> str:
    return f"Each entry of `{section}` is a line such as `{_SECTIONS[section]}`."


def _describe(document: Located, error: ValidationError) -> Diagnostic:
    value, place = error.instance, _place(document, error)
    keys = tuple(str(step) for step in error.absolute_path if isinstance(step, str))
    subject = "a sheet"
    if keys:
        subject = f"`{keys[-1]}`"
    if error.absolute_path and isinstance(error.absolute_path[-1], int):
        subject = f"an item of {subject}"
    match error.validator:
        case "required":
            missing = tuple(key for key in _wanted(error) if key not in cast(Fields, value))
            help = "Add it."
            if missing == ("domain",):
                help = 'Add the node\'s domain, or `domain: ""` for the default one.'
            cause = f"{subject} needs `{'`, `'.join(missing)}`"
            return an_error("missing-key", cause, place, help=help, path=keys, missing=missing)
        case "type":
            types = _wanted(error)
            cause = f"{subject} must be {' or '.join(_TYPES[name] for name in types)}, not {_kind(value)}"
            help = _type_help(value, types, keys, place)
        case "pattern":
            cause = f"`{value}` is no identifier, so formulas can't use it"
            help = "Choose one, and put this spelling in `name`."
        case "minItems" | "minLength" | "minProperties":
            cause, help = f"{subject} is empty", "Fill it in."
        case _:
            cause, help = f"{subject}: {error.message}", ""
    return an_error("bad-value", cause, place, help=help, path=keys)


def _wanted(error: ValidationError) -> list[str]:
    """The keys or types that the schema asks for."""
    if isinstance(error.validator_value, str):
        return [error.validator_value]
    return cast(list[str], error.validator_value)


def _type_help(value: object, types: list[str], keys: tuple[str, ...], place: Place) -> str:
    """How to write a value of one of these types. `keys` are those that lead to it."""
    if "string" in types and value is None:
        return 'Give it a value; empty text is written "".'
    if "object" in types:
        if keys and keys[0] in _SECTIONS:
            return _section_hint(keys[0])
        return "Write lines of the form `key: value`."
    if "string" not in types:
        return ""
    if {"inputs", "outputs"} & set(keys[:2]) and keys[-1] not in ("value", "rank", "doc"):
        return "Write the dtype, then the dims: float32[N, 3]."
    before, rest = place.source[: place.column - 1], place.source[place.column - 1 :]
    in_brackets = isinstance(value, Items | Fields) and rest.startswith(("[", "{"))
    return yaml_hints.quoting_help(place.source, whole=in_brackets and "{" not in before)


def _kind(value: object) -> str:
    kinds: dict[type, str] = {dict: "a mapping", list: "a list", str: "text", type(None): "empty"}
    return next((name for kind, name in kinds.items() if isinstance(value, kind)), str(value).lower())
