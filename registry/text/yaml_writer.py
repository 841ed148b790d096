"""Plain documents as the YAML that a person would write: keys in order, short things on one line, comments."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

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


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _string(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    # PyYAML quotes what YAML 1.1 would misread. Sheets are read as 1.2, which has more numbers (1e5, 0o7, 08).
    quote = not text.isprintable() or re.match(r"[-+.]*\d", text)
    whole = text.encode(errors="replace").decode()  # YAML has no half of a surrogate pair.
    return dumper.represent_scalar("tag:yaml.org,2002:str", whole, style='"' if quote else None)


_Dumper.add_representer(str, _string)
_Dumper.add_representer(Commented, lambda dumper, item: dumper.represent_data(item.value))
_Dumper.add_multi_representer(dict, lambda dumper, item: dumper.represent_dict(item.items()))


def dump(documents: Iterable[Mapping[str, Any] | Commented]) -> str:
    """The text of a file. Wrap a value in `Commented` to put a comment above it."""
    return "---\n".join("".join(f"{line}\n" for line in _document(document)) for document in documents)


def _document(document: Mapping[str, Any] | Commented) -> Iterator[str]:
    lines, plain = _unwrap(document, "")
    yield from lines
    for key, value in plain.items():
        if key in _SECTIONS or key == "vendor":
            yield ""
        yield from _entry(f"{_scalar(key)}:", value, "", block=key in _SECTIONS)


def _unwrap(value: Any, indent: str) -> tuple[list[str], Any]:
    if not isinstance(value, Commented):
        return [], value
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in value.comment.splitlines())
    return [f"{indent}# {line}".rstrip() for line in lines], value.value


def _entry(head: str, value: Any, indent: str, *, block: bool = False) -> Iterator[str]:
    lines, value = _unwrap(value, indent)
    yield from lines
    if not isinstance(value, dict | list | tuple) or not value:
        yield f"{indent}{head} {_scalar(value)}"
        return
    items = list(value.values() if isinstance(value, dict) else value)
    listed = not isinstance(value, dict)
    line = f"{indent}{head} {_flow(value)}"
    words = listed and not any(isinstance(item, dict | list | tuple) for item in items)
    rows = listed and len(items) > 1 and isinstance(items[0], dict)
    if not (block or rows or _has_comment(value)) and (words or len(line) <= WIDTH):
        yield line
        return
    heads = ["-"] * len(items) if listed else [f"{_scalar(key)}:" for key in value]
    if any(len(key) > 1000 for key in heads):  # YAML has no block form for so long a key.
        yield line
        return
    inner = [text for key, item in zip(heads, items) for text in _entry(key, item, indent + "  ")]
    if head == "-" and not inner[0].lstrip().startswith("#"):
        yield f"{indent}- {inner.pop(0).lstrip()}"
    else:
        yield f"{indent}{head}"
    yield from inner


def _has_comment(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_has_comment, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Commented)


def _yaml(value: Any, *, flow: bool) -> str:
    options: dict[str, Any] = {"width": sys.maxsize, "allow_unicode": True, "sort_keys": False}
    return yaml.dump(value, Dumper=_Dumper, default_flow_style=flow, **options)


def _flow(value: Any) -> str:
    return _yaml([value], flow=True).strip()[1:-1]


def _scalar(value: Any) -> str:
    return _yaml([value], flow=False).strip()[2:]
