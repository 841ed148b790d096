"""Vendors' JSON, with the line of each object."""

from __future__ import annotations

import bisect
import json
import json.decoder
import json.scanner
import re
from collections.abc import Mapping
from typing import Any

from ...diagnostics import Place, suggest
from .definition import malformed

_KINDS = {str: "a string", list: "a list", dict: "an object", bool: "true or false"}
_REQUIRED: Any = object()


class Fields(dict[str, Any]):
    """A JSON object, with readers that name the line when a field is wrong."""

    place: Place

    def take(self, key: str, kind: type, default: Any = _REQUIRED) -> Any:
        value = self.get(key)
        value = value.strip() if isinstance(value, str) else value
        if value is None and default is not _REQUIRED:
            return default
        if value is None or (value == "" and default is _REQUIRED):
            raise malformed(f"`{key}` is missing or empty\nAdd it to the object that starts here.", self.place)
        if kind is bool and str(value).lower() in ("true", "false"):
            return str(value).lower() == "true"
        if not isinstance(value, kind):
            raise malformed(f"`{key}` must be {_KINDS[kind]}, not {json.dumps(value):.60}", self.place)
        return value

    def objects(self, key: str, *, required: bool = False) -> list[Fields]:
        items = self.take(key, list, [])
        if not all(isinstance(item, Fields) for item in items) or (required and not items):
            raise malformed(f"`{key}` must be a list of {'one or more ' if required else ''}objects", self.place)
        return items

    def words(self, key: str) -> list[str]:
        """A list of strings, or one string with commas."""
        value = self.get(key) or []
        words = value.split(",") if isinstance(value, str) else value
        if not isinstance(words, list) or not all(isinstance(word, str) and word.strip() for word in words):
            raise malformed(f"`{key}` must be a list of names, not {json.dumps(value):.60}", self.place)
        return [word.strip() for word in words]

    def choose(self, word: Any, table: Mapping[str, Any], what: str) -> Any:
        for name, value in table.items():
            if name.lower() == str(word).strip().lower():
                return value
        raise malformed(f"`{word!s:.60}` is not {what}{suggest(str(word), table)}", self.place)

    def others(self, *known: str) -> dict[str, Any]:
        return {key: value for key, value in self.items() if key not in known}


def parse(text: str, file: str) -> Any:
    # Qualcomm's own template has trailing commas. A space in their place keeps every position.
    text = re.sub(r'("(?:\\.|[^"\\\n])*+"?)|,(?=\s*[\]}])', lambda match: match[1] or " ", text)
    breaks = [match.start() for match in re.finditer(r"\r\n?|\n", text)]

    def parse_object(start: tuple[str, int], *rest: Any) -> tuple[Fields, int]:
        pairs, end = json.decoder.JSONObject(start, *rest)  # type: ignore[attr-defined]
        fields = Fields()
        fields.place = Place(file, bisect.bisect_left(breaks, start[1] - 1) + 1)
        for key, value in pairs:
            if fields.setdefault(key, value) != value:
                raise malformed(f"`{key}` stands twice in this object\nKeep one of them.", fields.place)
        return fields, end

    decoder: Any = json.JSONDecoder(object_pairs_hook=list, parse_constant=str)
    decoder.parse_object = parse_object
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        raise malformed(f"this is not JSON: {error.msg}", Place(file, error.lineno, error.colno)) from error


def write(value: Any) -> str:
    return json.dumps(value, indent=4, default=str) + "\n"
