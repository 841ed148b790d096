"""Checks of what callers of the library pass."""

from __future__ import annotations

from collections.abc import Iterable

from ..registry.diagnostics import fault


def names_argument(given: object, parameter: str) -> list[str]:
    """One name, several, or None for none."""
    if given is None:
        return []
    names = [given]
    if isinstance(given, Iterable) and not isinstance(given, str):
        names = list(given)
    if not all(isinstance(name, str) for name in names):
        cause = f"`{parameter}` is {given!r:.60}"
        raise fault("bad-argument", cause, help="Give a list of names.", argument=parameter)
    return list(map(str, names))
