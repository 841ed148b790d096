"""YAML 1.2 documents whose strings, lists and mappings know their places.

libyaml parses, and the documents are built here from its events. PyYAML's own loader would lose the places, read
`no` and `1e-5` by YAML 1.1, and let the second of two equal keys win.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import yaml

from ..diagnostics import Diagnostic, OpsheetError, Place, an_error, fault
from . import yaml_hints
from .located import Fields, Items, Located, Mark, Source, Text, locate

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 64
MAX_NODES = 500_000  # in one document, with each alias counted at its full size

LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = (
    dict.fromkeys(["", "~", "null", "Null", "NULL"])
    | dict.fromkeys(["true", "True", "TRUE"], True)
    | dict.fromkeys(["false", "False", "FALSE"], False)
)
_SURROGATE_PAIR = re.compile(r"(?<!\\)\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
_DECIMAL = re.compile(r"[-+]?[0-9]{1,1000}")
_HEX_OR_OCTAL = re.compile(r"0x[0-9a-fA-F]{1,1000}|0o[0-7]{1,1000}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")

_Data: TypeAlias = Text | Items | Fields | bool | int | float | None
_L = TypeVar("_L", bound=Located)


class _Decoder(yaml.reader.Reader):
    """The first stage of PyYAML, which turns bytes into text. Diagnostics need that text, to quote its lines."""

    def check_printable(self, data: str) -> None:
        """Left to the parser, by which time the line can be told."""


def read_text(path: Path) -> str:
    place = Place(str(path))
    if path.suffix.lower() in (".onnx", ".onnxtxt"):
        help = "Give a .yaml file, or a folder of them."
        raise fault("unreadable", "this is a model, and sheets are wanted here", place, help=help)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise fault("unreadable", f"can't read the file: {error.strerror}", place, reason=str(error.strerror)) from None
    return decoded(data, str(path))


def decoded(data: bytes, file: str) -> str:
    """The text of a file, in whichever of YAML's encodings it has."""
    place = Place(file)
    if len(data) > MAX_BYTES:
        raise fault("too-large", f"the file is over {MAX_BYTES >> 20} MB", place, help="Split it.", limit=MAX_BYTES)
    try:
        return _Decoder(data).prefix(len(data)).removesuffix("\0").removeprefix("\ufeff")
    except yaml.reader.ReaderError as error:
        place = Place(file, data.count(b"\n", 0, error.position) + 1)
        raise fault("encoding", "the file is not UTF-8 text", place, help="Save it as UTF-8.") from None


def split_lines(text: str) -> list[str]:
    """The lines as YAML counts them."""
    return LINE_BREAK.split(text)


def parse(text: str, file: str, report: list[Diagnostic], offset: int = 0) -> Iterator[Any]:
    """Each document that is not empty, as a `Located`. One with a fault is reported and left out."""
    source = Source(file, split_lines(text), offset)
    builder = _Builder(source)
    try:
        for event in yaml.parse(_SURROGATE_PAIR.sub(_one_escape, text), LOADER):
            if isinstance(event, yaml.DocumentEndEvent):
                report += builder.faults
                if not builder.faults and builder.root is not None:
                    yield builder.root
                builder = _Builder(source)
            else:
                builder.take(event)
    except yaml.YAMLError as error:
        report += [*builder.faults, yaml_hints.explain(error, source)]
    except OpsheetError as error:
        report += [*builder.faults, *error.diagnostics]


def _one_escape(pair: re.Match[str]) -> str:
    """JSON writes an emoji as two escapes, which libyaml refuses."""
    character = json.loads(f'"{pair[0]}"')
    return f"\\U{ord(character):08x}"


def _resolve(text: Text) -> _Data:
    """What an unquoted scalar means in YAML 1.2."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    if _DECIMAL.fullmatch(text):
        return int(text)
    if _HEX_OR_OCTAL.fullmatch(text):
        return int(text, 0)
    if _FLOAT.fullmatch(text):
        return float(text)
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return text


class _Finished(NamedTuple):
    """A value that has been read to its end. An alias of it counts toward the limits with its size and depth."""

    value: _Data
    spot: Located
    size: int
    depth: int


@dataclass(slots=True)
class _Open:
    """A collection that is being read."""

    value: Items | Fields
    anchor: str | None
    flow: bool
    count_before: int
    key: Text | None = None  # that waits for its value
    depth: int = 1
    merges: bool = False  # it has the key `<<`

    @property
    def wants_key(self) -> bool:
        return self.key is None and isinstance(self.value, Fields)


class _Builder:
    """Builds one document from the parser's events, which show repeated keys and quoting."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.root: Located | None = None
        self.faults: list[Diagnostic] = []
        self._stack: list[_Open] = []
        self._anchors: dict[str, _Finished] = {}
        self._count = 0

    def take(self, event: yaml.Event) -> None:
        if isinstance(event, yaml.ScalarEvent):
            self._scalar(event)
        elif isinstance(event, yaml.MappingStartEvent):
            self._open(Fields(), event)
        elif isinstance(event, yaml.SequenceStartEvent):
            self._open(Items(), event)
        elif isinstance(event, yaml.CollectionEndEvent):
            self._close(event)
        elif isinstance(event, yaml.AliasEvent):
            self._alias(event)

    def _at(self, value: _L, event: yaml.Event) -> _L:
        return locate(value, self.source, cast(Mark, event.start_mark), cast(Mark, event.end_mark))

    def _scalar(self, event: yaml.ScalarEvent) -> None:
        text = self._at(Text(event.value), event)
        value: _Data = text
        if not event.style and self._check_tag(event.tag, text) != "str":
            self._check_unquoted(text)
            if text == "<<" and self._stack and self._stack[-1].wants_key:
                self._stack[-1].merges = True
            value = _resolve(text)
        size = 1 + len(text) // 100
        self._count += size
        self._add(_Finished(value, text, size, 0), event.anchor)

    def _open(self, value: Items | Fields, event: yaml.CollectionStartEvent) -> None:
        self._check_tag(event.tag, self._at(value, event))
        value.places = {}
        self._stack.append(_Open(value, event.anchor, bool(event.flow_style), self._count))
        self._count += 1
        self._check_size(value, 0)

    def _close(self, event: yaml.CollectionEndEvent) -> None:
        done = self._stack.pop()
        done.value.end = cast(Mark, event.end_mark)
        if done.merges and isinstance(done.value, Fields):
            _merge(done.value)
        self._add(_Finished(done.value, done.value, self._count - done.count_before, done.depth), done.anchor)

    def _alias(self, event: yaml.AliasEvent) -> None:
        spot = self._at(Text(), event)
        if event.anchor not in self._anchors:
            raise OpsheetError(yaml_hints.undefined_alias(str(event.anchor), spot.place))
        anchored = self._anchors[event.anchor]
        self._count += anchored.size
        self._check_size(spot, anchored.depth)
        self._add(anchored, None)

    def _check_unquoted(self, text: Text) -> None:
        """Reports what YAML misreads, once for a line."""
        if self.faults and (last := self.faults[-1].place) and last.line == text.place.line:
            return
        flow = is_key = False
        if self._stack:
            flow, is_key = self._stack[-1].flow, self._stack[-1].wants_key
        if trap := yaml_hints.in_scalar(text, flow, is_key, [each.key for each in self._stack]):
            self.faults.append(trap)

    def _check_tag(self, tag: str | None, spot: Located) -> str:
        """Gives the tag's short name, and reports any but YAML's own."""
        if not tag:
            return ""
        name = tag.removeprefix("tag:yaml.org,2002:")
        if name not in ("str", "int", "float", "bool", "null", "map", "seq"):
            place = self.source.place(spot.start.line, spot.start.column)
            help = "Remove it, or put the text in quotes."
            self.faults.append(
                an_error("yaml", f"sheets have no YAML tags, such as `{tag}`", place, help=help, tag=tag)
            )
        return name

    def _check_size(self, spot: Located, depth: int) -> None:
        if len(self._stack) + depth > MAX_DEPTH:
            raise fault("too-large", f"the document nests deeper than {MAX_DEPTH} levels", spot.place, limit=MAX_DEPTH)
        if self._count > MAX_NODES:
            cause = f"the document, aliases expanded, has over {MAX_NODES:,} items"
            raise fault("too-large", cause, spot.place, limit=MAX_NODES)

    def _add(self, item: _Finished, anchor: str | None) -> None:
        """Puts it into the collection that is open, as an item, a value or a key."""
        if anchor:
            self._anchors[anchor] = item
        if not self._stack:
            if item.value is not None:
                self.root = item.spot
            return
        top = self._stack[-1]
        top.depth = max(top.depth, item.depth + 1)
        if isinstance(top.value, Items):
            top.value.places[len(top.value)] = item.spot
            top.value.append(item.value)
        elif top.key is not None:
            top.value[top.key] = item.value
            top.value.places[top.key] = item.spot
            top.key = None
        else:
            top.key = self._check_key(item.spot, top.value)

    def _check_key(self, key: Located, fields: Fields) -> Text:
        if not isinstance(key, Text):
            raise OpsheetError(yaml_hints.misread("YAML takes this for a key, and a key must be a name", key.place))
        if key in fields:
            first = fields.key(key).place.line
            cause = f"`{key}` stands twice in this mapping, first on line {first}"
            help = "Remove or rename one."
            self.faults.append(an_error("repeated-key", cause, key.place, help=help, key=str(key), first_line=first))
        return key


def _merge(fields: Fields) -> None:
    """Merged keys stand where `<<` stood, since the order of inputs matters."""
    parents = fields["<<"]
    if not isinstance(parents, list):
        parents = [parents]
    if not all(isinstance(parent, Fields) for parent in parents):
        raise fault("yaml", "`<<` takes a mapping or a list of mappings", fields.key("<<").place)
    own = dict(fields)
    fields.clear()
    for key, value in own.items():
        if key != "<<":
            fields[key] = value
            continue
        for parent in parents:
            for name, inherited in parent.items():
                fields.setdefault(name, inherited)
                fields.places.setdefault(name, parent.places[name])
