"""The top-level keys of a YAML document, from libyaml's events, without building the document."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from .yaml_reader import LOADER


@dataclass(frozen=True, slots=True)
class Section:
    key: str
    line: int  # from 0
    scalars: list[str]  # all that stand below the key


def sections(text: str) -> Iterator[Section]:
    """Those of a mapping, in order. The text is parsed only as far as they are asked for. Raises yaml.YAMLError."""
    section: Section | None = None  # whose value is being read
    depth = 0
    for event in yaml.parse(text, LOADER):
        if isinstance(event, yaml.ScalarEvent):
            if section is None:
                assert event.start_mark
                section = Section(event.value, event.start_mark.line, [])
                continue
            section.scalars.append(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if section and depth == 1:
            yield section
            section = None
