"""Checks a document against `schema.json`, and words what it finds."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

from ..diagnostics import Diagnostic, Place, nearest, suggest
from ..language import syntax_hints
from ..sheets.records import FORMAT
from ..text import yaml_hints
from ..text.located import Fields, Items, Located, Text

SCHEMA = Path(__file__).with_name("schema.json")
_TYPES = {"object": "a mapping", "array": "a list", "string": "text", "integer": "a whole number"}
_TYPES |= {"boolean": "true or false", "number": "a number", "null": "nothing"}


@cache
def _validator() -> Any:
    import jsonschema

    schema = json.loads(SCHEMA.read_text(encoding="utf-8"))
    del schema["$defs"]["dtype"]["anyOf"]  # the reader knows every spelling, and the nearest one
    base = jsonschema.Draft202012Validator
    strict = base.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    return jsonschema.validators.extend(base, type_checker=strict)(_inlined(schema, schema.pop("$defs")))


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """Following a `$ref` is most of jsonschema's time."""
    if not isinstance(schema, dict):
        return schema
    target = _inlined(definitions[schema["$ref"].split("/")[-1]], definitions) if "$ref" in schema else {}
    return target | {
        key: _inlined(value, definitions) for key, value in schema.items() if key not in ("$ref", "$schema")
    }


def check(document: Located, report: list[Diagnostic]) -> bool:
    """Whether the document can be read. A misspelt word is reported and mended, so that its other faults show too."""
    if isinstance(document, Fields) and type(version := document.get("format")) is int and version > FORMAT:
        message = f"this is format {version}, and this opsheet reads up to format {FORMAT}\nUpgrade opsheet."
        report.append(Diagnostic("error", "newer-format", message, document.places["format"].place))
        return False
    errors = list(_validator().iter_errors(document))
    for _ in range(4):
        misspelt = [error for error in errors if error.validator in ("additionalProperties", "enum")]
        if not misspelt:
            break
        for error in misspelt:
            if error.validator == "enum":
                report.append(_mend_word(document, error))
        for error in sorted(misspelt, key=lambda error: -len(error.absolute_path)):
            if error.validator != "enum":
                report += _mend_keys(error.instance, error.schema["properties"])
        errors = list(_validator().iter_errors(document))
    described = [_describe(document, error) for error in errors]
    report += {(item.message, item.place and item.place.line): item for item in reversed(described)}.values()
    return not errors


def _parent(document: Any, error: Any) -> Any:
    for step in list(error.absolute_path)[:-1]:
        document = document[step]
    return document


def _place(document: Located, error: Any) -> Place:
    if isinstance(error.instance, Located):
        return error.instance.place
    return _parent(document, error).places[error.absolute_path[-1]].place


def _mend_keys(fields: Fields, known: dict[str, Any]) -> list[Diagnostic]:
    found = []
    for key in [key for key in fields if key not in known]:
        assert isinstance(key, Text)
        found.append(Diagnostic("error", "unknown-key", f"`{key}` is not a key here{suggest(key, known)}", key.place))
        value = fields.pop(key)
        if (meant := nearest(key, known)) and meant not in fields:
            renamed = Text(meant)
            renamed.__dict__.update(key.__dict__)
            fields[renamed], fields.places[renamed] = value, fields.places[key]
    return found


def _mend_word(document: Located, error: Any) -> Diagnostic:
    word, choices = str(error.instance), error.validator_value
    place = _place(document, error)
    _parent(document, error)[error.absolute_path[-1]] = nearest(word, choices) or choices[0]
    hint = suggest(word, choices)
    if error.absolute_path[0] == "attributes" and not word.isalpha():
        hint = syntax_hints.section_hint("attributes") + f" The types are {', '.join(choices)}."
    return Diagnostic("error", "bad-value", f"`{word}` is not allowed here{hint}", place)


def _describe(document: Located, error: Any) -> Diagnostic:
    value, wanted, place = error.instance, error.validator_value, _place(document, error)
    keys = [step for step in error.absolute_path if isinstance(step, str)]
    subject = f"`{keys[-1]}`" if keys else "a sheet"
    if error.absolute_path and isinstance(error.absolute_path[-1], int):
        subject = f"an item of {subject}"
    if error.validator == "required":
        missing = [key for key in wanted if key not in value]
        step = (
            '\nAdd the node\'s domain, or `domain: ""` for the default one.' if missing == ["domain"] else "\nAdd it."
        )
        return Diagnostic("error", "missing-key", f"{subject} needs `{'`, `'.join(missing)}`{step}", place)
    if error.validator == "type":
        types = [wanted] if isinstance(wanted, str) else wanted
        message = f"{subject} must be {' or '.join(_TYPES[name] for name in types)}, not {_kind(value)}"
        if "string" in types and value is None:
            message += '\nGive it a value; empty text is written "".'
        elif "object" in types:
            message += syntax_hints.section_hint(keys[0] if keys else "") or "\nWrite lines of the form `key: value`."
        elif "string" in types and {"inputs", "outputs"} & set(keys[:2]) and keys[-1] not in ("value", "rank", "doc"):
            message += "\nWrite the dtype, then the dims: float32[N, 3]."
        elif "string" in types:
            flow = isinstance(value, Items | Fields) and place.source[place.column - 1 :][:1] in ("[", "{")
            message += yaml_hints.quoting_hint(place.source, whole=flow and "{" not in place.source[: place.column - 1])
    elif error.validator == "pattern":
        message = f"`{value}` is no identifier, so formulas can't use it\nChoose one, and put this spelling in `name`."
    elif error.validator in ("minItems", "minLength", "minProperties"):
        message = f"{subject} is empty\nFill it in."
    else:
        message = f"{subject}: {error.message}"
    return Diagnostic("error", "bad-value", message, place)


def _kind(value: Any) -> str:
    kinds: dict[type, str] = {dict: "a mapping", list: "a list", str: "text", type(None): "empty"}
    return next((name for kind, name in kinds.items() if isinstance(value, kind)), str(value).lower())
