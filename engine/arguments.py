"""Checks of what callers of the library pass."""

from __future__ import annotations

from collections.abc import Iterable

from ..registry.diagnostics import fault


def names_argument(given: object, parameter: str) -> list[str]:
    """One name, several, or None for none."""
    names = (
        [] if given is None else list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    if not all(isinstance(name, str) for name in names):
        raise fault("bad-argument", f"`{parameter}` is {given!r:.60}\nGive a list of names.")
    return list(map(str, names))
