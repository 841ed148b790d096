"""Vendors' JSON, with the line of each object.

`json` tells no positions, but it finishes objects in the order of their closing braces. One pass over the braces
therefore gives each object the line on which it opened.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from ...diagnostics import Place, suggestion
from .definition import malformed

_T = TypeVar("_T")
_STRING = r'"(?:\\.|[^"\\\n])*+"?'
_STRING_OR_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_STRING_BRACE_OR_BREAK = re.compile(rf"{_STRING}|[{{}}]|\r\n?|\n")


class JsonObject(dict[str, object]):
    """A JSON object, with readers that name the line when a field is wrong. A null counts as no field.

    A key that stands twice is a fault only once it is read, so that it costs one op at most.
    """

    place: Place
    repeated: list[str]

    def get(self, key: str, default: object = None) -> object:
        self._refuse_repeated([key])
        return super().get(key, default)

    def fields(self) -> dict[str, object]:
        self._refuse_repeated(self)
        return dict(self)

    def _refuse_repeated(self, keys: Iterable[str]) -> None:
        for key in keys:
            if key in self.repeated:
                raise malformed(f"`{key}` stands twice in this object", self.place, help="Keep one of them.", key=key)

    def _typed(self, key: str, kind: type[_T], wanted: str) -> _T:
        value = self.get(key)
        if value is None:
            return kind()
        if not isinstance(value, kind):
            raise malformed(f"`{key}` must be {wanted}, not {json.dumps(value):.60}", self.place, key=key)
        return value

    def text(self, key: str, *, required: bool = False) -> str:
        text = self._typed(key, str, "a string").strip()
        if required and not text:
            help = "Add it to the object that starts here."
            raise malformed(f"`{key}` is missing or empty", self.place, help=help, key=key)
        return text

    def flag(self, key: str) -> bool:
        word = str(self.get(key)).strip().lower()
        if word in ("true", "false"):
            return word == "true"
        return self._typed(key, bool, "true or false")

    def mapping(self, key: str) -> dict[str, object]:
        if self.get(key) is None:
            return {}
        return self._typed(key, JsonObject, "an object").fields()

    def array(self, key: str) -> list[object]:
        return self._typed(key, list, "a list")

    def objects(self, key: str, *, required: bool = False) -> list[JsonObject]:
        items = self._typed(key, list, "a list")
        are_objects = all(isinstance(item, JsonObject) for item in items)
        if required and not (items and are_objects):
            raise malformed(f"`{key}` must be a list of one or more objects", self.place, key=key)
        if not are_objects:
            raise malformed(f"`{key}` must be a list of objects", self.place, key=key)
        return items

    def words(self, key: str) -> list[str]:
        """A list of strings, or one string with commas."""
        value = words = self.get(key) or []
        if isinstance(value, str):
            words = value.split(",")
        if not isinstance(words, list) or not all(isinstance(word, str) and word.strip() for word in words):
            raise malformed(f"`{key}` must be a list of names, not {json.dumps(value):.60}", self.place, key=key)
        return [word.strip() for word in words]

    def choose(self, word: object, table: Mapping[str, _T], what: str) -> _T:
        """The table's entry for a word of this object, in any letter case."""
        for name, value in table.items():
            if name.lower() == str(word).strip().lower():
                return value
        help = suggestion(str(word), table)
        raise malformed(f"`{word!s:.60}` is not {what}", self.place, help=help, value=str(word))

    def others(self, *known: str) -> dict[str, object]:
        return {key: value for key, value in self.fields().items() if key not in known}


def parse(data: bytes, file: str) -> object:
    try:
        text = data.decode(json.detect_encoding(data))  # as `json.loads` does with bytes
    except UnicodeDecodeError as error:
        encoding, place = error.encoding.upper(), Place(file, data.count(b"\n", 0, error.start) + 1)
        raise malformed(f"this is not {encoding} text", place, help="Save the file as UTF-8.") from error
    # Qualcomm's own template has trailing commas. A space in their place keeps every position.
    text = _STRING_OR_TRAILING_COMMA.sub(lambda match: match[1] or " ", text)
    lines = _opening_lines(text)

    def finish_object(pairs: list[tuple[str, object]]) -> JsonObject:
        made = JsonObject()
        made.place, made.repeated = Place(file, next(lines)), []
        for key, value in pairs:
            if made.setdefault(key, value) != value:
                made.repeated.append(key)
        return made

    try:
        return json.loads(text, object_pairs_hook=finish_object, parse_constant=str)
    except json.JSONDecodeError as error:
        place = Place(file, error.lineno, error.colno)
        raise malformed(f"this is not JSON: {error.msg}", place, reason=error.msg) from error


def _opening_lines(text: str) -> Iterator[int]:
    """For each `}`, the line of its `{`."""
    line = 1
    opened = []
    for match in _STRING_BRACE_OR_BREAK.finditer(text):
        sign = match[0][0]
        if sign == "{":
            opened.append(line)
        elif sign == "}":
            yield opened.pop()
        elif sign != '"':
            line += 1


def write(value: object) -> str:
    return json.dumps(value, indent=4, default=str) + "\n"
