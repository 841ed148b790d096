"""Arguments that several commands take."""

from __future__ import annotations

from collections.abc import Iterable

from opsheet.registry.diagnostics import fault


def assignments(texts: Iterable[str], flag: str) -> dict[str, str]:
    """Each `NAME=VALUE`."""
    found = {}
    for text in texts:
        name, equals, value = text.rpartition("=")
        if not (equals and name.strip()):
            raise fault("bad-argument", f"`{flag} {text}` is not of the form NAME=VALUE")
        found[name.strip()] = value.strip()
    return found
