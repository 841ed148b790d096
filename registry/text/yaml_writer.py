"""Plain documents as the YAML that a person would write: keys in order, short things on one line, comments.

ruamel.yaml writes the text. This module chooses, for each list and mapping, between one line and a block.
"""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

WIDTH = 120
# Sections whose items stand one to a line even where all would fit on one.
_SECTIONS = frozenset(
    ("types", "inputs", "attributes", "let", "require", "outputs", "cores", "body", "examples", "ops", "tensors")
)


@dataclass(frozen=True, slots=True)
class Commented:
    """A document, or a value of a mapping or a list, with a comment on the lines above it."""

    value: Any
    comment: str


class _Representer(RoundTripRepresenter):
    def represent_as_pyyaml(self, value: float | None) -> ScalarNode:
        """`null` and `1.0e-07`, which readers of YAML 1.1 take too."""
        node = yaml.representer.SafeRepresenter().represent_data(value)
        return self.represent_scalar(node.tag, node.value)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Representer.add_representer(float, _Representer.represent_as_pyyaml)
_Representer.add_representer(type(None), _Representer.represent_as_pyyaml)


def dump(documents: Iterable[Mapping[str, object] | Commented]) -> str:
    """The text of a file. Wrap a value in `Commented` to put a comment above it."""
    return "---\n".join(map(_document, documents))


def _document(document: Mapping[str, object] | Commented) -> str:
    parts = []
    if isinstance(document, Commented):
        parts += [f"# {line}".rstrip() + "\n" for line in _comment(document).splitlines()]
        document = document.value
    for key, value in _entries(document).items():
        if key in _SECTIONS or key == "vendor":
            parts.append("\n")
        parts.append(_text(_block({key: value}, indent=0, as_blocks=key in _SECTIONS)))
    return "".join(parts)


def _text(data: object) -> str:
    writer, stream = YAML(), io.StringIO()
    writer.Representer = _Representer
    writer.width = sys.maxsize
    writer.brace_single_entry_mapping_in_flow_sequence = True
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump(data, stream)
    return stream.getvalue()


def _comment(item: Commented) -> str:
    lines = ("".join(c if c.isprintable() else " " for c in line).rstrip() for line in item.comment.splitlines())
    return "\n".join(lines)


def _entries(value: object) -> dict[object, object]:
    """A mapping's values by key, or a list's by index. A scalar has none."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return {}


def _block(value: object, indent: int, as_blocks: bool = False) -> CommentedMap | CommentedSeq:
    """A collection with a line for each entry. With `as_blocks`, the collections in it are blocks too."""
    made: CommentedMap | CommentedSeq = CommentedSeq()
    if isinstance(value, Mapping):
        made = CommentedMap()
    for key, entry in _entries(value).items():
        item = entry
        if isinstance(entry, Commented):
            item = entry.value
        head = "- "
        if isinstance(made, CommentedMap):
            head = f"{key}: "
        if not _entries(item):
            written = _inline(item, in_brackets=False)
        elif as_blocks or not _fits_a_line(item, WIDTH - indent - len(head)):
            written = _block(item, indent + 2)
        else:
            written = _inline(item)
        if isinstance(made, CommentedMap):
            made[_inline(key, in_brackets=False)] = written
        else:
            made.append(written)
        if isinstance(entry, Commented):
            made.yaml_set_comment_before_after_key(key, before=_comment(entry), indent=indent)
    return made


def _fits_a_line(value: object, room: int) -> bool:
    """A list of scalars always does, and a list of several mappings never."""
    if _has_comment(value):
        return False
    if isinstance(value, list | tuple):
        if len(value) > 1 and isinstance(value[0], Mapping):
            return False
        if not any(isinstance(item, Mapping | list | tuple) for item in value):
            return True
    return len(_text(_inline(value)).strip()) <= room


def _has_comment(value: object) -> bool:
    return isinstance(value, Commented) or any(map(_has_comment, _entries(value).values()))


def _inline(value: object, in_brackets: bool = True) -> object:
    """A value that stands on one line."""
    made: CommentedMap | CommentedSeq
    if isinstance(value, str):
        return _string(value, in_brackets)
    if isinstance(value, Mapping):
        made = CommentedMap((_inline(key), _inline(item)) for key, item in value.items())
    elif isinstance(value, list | tuple):
        made = CommentedSeq(_inline(item) for item in value)
    else:
        return value
    made.fa.set_flow_style()
    return made


def _string(text: str, in_brackets: bool) -> str:
    """ruamel.yaml quotes what YAML 1.2 would misread. Many tools still read 1.1, to which `on` is a bool."""
    text = text.encode(errors="replace").decode()  # YAML has no half of a surrogate pair.
    if not text.isprintable() or re.match(r"[-+.]*\d", text):
        return DoubleQuotedScalarString(text)
    is_word = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False)) != "tag:yaml.org,2002:str"
    if is_word or (in_brackets and re.search("[:?]", text)):
        return SingleQuotedScalarString(text)
    return text
