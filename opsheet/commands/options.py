"""Arguments that several commands take."""

from __future__ import annotations

import re
from collections.abc import Iterable

from opsheet.registry.diagnostics import fault


def assignments(texts: Iterable[str], flag: str) -> dict[str, str]:
    """Each `NAME=VALUE`, from a repeated flag or from `a=1,b=2`."""
    found = {}
    for text in (part for each in texts for part in re.split(r",(?=\s*\w+=)", each)):
        name, equals, value = text.rpartition("=")
        if not (equals and name.strip()):
            raise fault("bad-argument", f"`{flag} {text}` is not of the form NAME=VALUE", flag=flag, value=text)
        found[name.strip()] = value.strip()
    return found


def input_shapes(texts: Iterable[str]) -> dict[str, list[str]]:
    """The shape of each `--input NAME=1,3,H,W`."""
    return {name: _sizes(text) for name, text in assignments(texts, "--input").items()}


def _sizes(text: str) -> list[str]:
    """Splits `1,3,max(H, 2),W` at the commas that stand outside brackets."""
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    if not text.strip():
        return []
    parts: list[str] = []
    for piece in text.split(","):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece)
    return parts
