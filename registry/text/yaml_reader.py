"""YAML 1.2 documents whose strings, lists and mappings know their places."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ..diagnostics import Diagnostic, OpsheetError, Place, fault
from . import yaml_hints
from .located import Fields, Items, Located, Source, Text, locate

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 64
MAX_NODES = 500_000  # in one document, with each alias counted at its full size

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = (
    dict.fromkeys(["", "~", "null", "Null", "NULL"])
    | dict.fromkeys(["true", "True", "TRUE"], True)
    | dict.fromkeys(["false", "False", "FALSE"], False)
)
_PAIR = re.compile(
    r"(?<!\\)\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
)  # JSON has these; libyaml refuses
_INT = re.compile(r"[-+]?[0-9]{1,1000}|0x[0-9a-fA-F]{1,1000}|0o[0-7]{1,1000}")
_FLOAT = re.compile(r"[-+]?((\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|\.(inf|Inf|INF))|\.(nan|NaN|NAN)")


def read_text(path: Path) -> str:
    if path.suffix.lower() in (".onnx", ".onnxtxt"):
        message = "this is a model, and sheets are wanted here\nGive a .yaml file, or a folder of them."
        raise fault("unreadable", message, Place(str(path)))
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise fault("too-large", f"the file is over {MAX_BYTES >> 20} MB\nSplit it.", Place(str(path)))
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise fault("unreadable", f"can't read the file: {error.strerror}", Place(str(path))) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise fault("encoding", "the file is not UTF-8 text\nSave it as UTF-8.", Place(str(path), line)) from None


def parse(text: str, file: str, report: list[Diagnostic], offset: int = 0) -> Iterator[Any]:
    """Each document that is not empty. One with a fault is reported and left out."""
    source = Source(file, re.split("\r\n|[\n\r\x85\u2028\u2029]", text), offset)
    builder = _Builder(source)
    text = _PAIR.sub(lambda pair: "\\U" + format(ord(json.loads(f'"{pair[0]}"')), "08x"), text)
    try:
        for event in yaml.parse(text, _LOADER):
            if isinstance(event, yaml.DocumentEndEvent):
                report += builder.faults
                if not builder.faults and builder.root is not None:
                    yield builder.root if isinstance(builder.root, Located) else builder.last
                builder = _Builder(source)
            else:
                builder.take(event)
    except yaml.YAMLError as error:
        report += [*builder.faults, yaml_hints.explain(error, source, text)]
    except OpsheetError as error:
        report += [*builder.faults, *error.diagnostics]


def _resolve(text: Text) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "+-.0123456789":
        if _INT.fullmatch(text):
            return int(text, 0 if text[:2] in ("0x", "0o") else 10)
        if _FLOAT.fullmatch(text):
            return float(text.replace(".", "") if text[-1].isalpha() else text)
    return text


@dataclass(slots=True)
class _Open:
    """A collection that is being read."""

    value: Any
    anchor: str | None
    flow: bool
    count_before: int
    key: Text | None = None
    depth: int = 1
    merges: bool = False


class _Builder:
    """Builds one document from the parser's events, which show repeated keys and quoting."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.root: Any = None
        self.last: Any = None
        self.faults: list[Diagnostic] = []
        self._stack: list[_Open] = []
        self._anchors: dict[str, tuple[Any, Located, int, int]] = {}
        self._count = 0

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            text = locate(Text(event.value), self.source, event.start_mark, event.end_mark)
            bare = not event.style and self._untagged(event)
            if bare and not self._reported(text) and (trap := self._trap(text)):
                self.faults.append(trap)
            if bare and text == "<<" and self._stack and self._stack[-1].key is None:
                self._stack[-1].merges = True
            self._count += 1 + len(text) // 100
            self._add(_resolve(text) if bare else text, text, event.anchor, 1 + len(text) // 100, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._untagged(event)
            kind = Fields if isinstance(event, yaml.MappingStartEvent) else Items
            value = locate(kind(), self.source, event.start_mark, event.end_mark)
            value.places = {}
            self._stack.append(_Open(value, event.anchor, bool(event.flow_style), self._count))
            self._count += 1
            self._check_size(value, 0)
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self._stack.pop()
            done.value.end = event.end_mark
            if isinstance(done.value, Fields) and done.merges:
                self._merge(done.value)
            self._add(done.value, done.value, done.anchor, self._count - done.count_before, done.depth)
        elif isinstance(event, yaml.AliasEvent):
            spot = locate(Text(), self.source, event.start_mark, event.end_mark)
            if event.anchor not in self._anchors:
                raise OpsheetError(yaml_hints.undefined_alias(str(event.anchor), spot.place))
            value, origin, size, depth = self._anchors[event.anchor]
            self._count += size
            self._check_size(spot, depth)
            self._add(value, origin, None, size, depth)

    def _reported(self, text: Text) -> bool:
        return bool(self.faults) and (place := self.faults[-1].place) is not None and place.line == text.place.line

    def _trap(self, text: Text) -> Diagnostic | None:
        top = self._stack[-1] if self._stack else None
        is_key = bool(top and isinstance(top.value, Fields) and top.key is None)
        keys = [frame.key for frame in self._stack]
        return yaml_hints.in_scalar(text, flow=bool(top and top.flow), is_key=is_key, keys=keys)

    def _untagged(self, event: Any) -> bool:
        name = (event.tag or "").removeprefix("tag:yaml.org,2002:")
        if name not in ("", "str", "int", "float", "bool", "null", "map", "seq"):
            place = self.source.place(event.start_mark.line, event.start_mark.column)
            message = f"sheets have no YAML tags, such as `{event.tag}`\nRemove it, or put the text in quotes."
            self.faults.append(Diagnostic("error", "yaml", message, place))
        return name != "str"

    def _check_size(self, spot: Located, depth: int) -> None:
        if len(self._stack) + depth > MAX_DEPTH:
            raise fault("too-large", f"the document nests deeper than {MAX_DEPTH} levels", spot.place)
        if self._count > MAX_NODES:
            raise fault("too-large", f"the document, aliases expanded, has over {MAX_NODES:,} items", spot.place)

    def _add(self, value: Any, spot: Located, anchor: str | None, size: int, depth: int) -> None:
        if anchor:
            self._anchors[anchor] = (value, spot, size, depth)
        if not self._stack:
            self.root, self.last = value, spot
            return
        top = self._stack[-1]
        top.depth = max(top.depth, depth + 1)
        if isinstance(top.value, Items):
            top.value.places[len(top.value)] = spot
            top.value.append(value)
        elif top.key is not None:
            top.value[top.key], top.value.places[top.key] = value, spot
            top.key = None
        elif not isinstance(spot, Text):
            raise OpsheetError(yaml_hints.misread("YAML takes this for a key, and a key must be a name", spot.place))
        else:
            if spot in top.value:
                first = top.value.key(spot).place.line
                message = f"`{spot}` stands twice in this mapping, first on line {first}\nRemove or rename one."
                self.faults.append(Diagnostic("error", "repeated-key", message, spot.place))
            top.key = spot

    def _merge(self, fields: Fields) -> None:
        """Merged keys stand where `<<` stood, since the order of inputs matters."""
        merged = fields["<<"]
        parents = merged if isinstance(merged, list) else [merged]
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
