"""What a branch knows, on top of what is known around it. Opening a branch copies nothing, however much that is."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import MutableMapping
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


def above(outer: MutableMapping[K, V]) -> MutableMapping[K, V]:
    """A mapping that shows all of `outer`, and keeps its own entries to itself."""
    if isinstance(outer, ChainMap):
        return outer.new_child()
    return ChainMap({}, outer)


class Index(Generic[K, V]):
    """A list of items for each key. Those of `outer` come first."""

    def __init__(self, outer: Index[K, V] | None = None) -> None:
        self._outer = outer
        self._own: dict[K, list[V]] = {}

    def add(self, key: K, item: V) -> None:
        self._own.setdefault(key, []).append(item)

    def latest(self, key: K, count: int) -> list[V]:
        own = self._own.get(key, [])[-count:]
        if self._outer is None or len(own) == count:
            return own
        return self._outer.latest(key, count - len(own)) + own

    def __getitem__(self, key: K) -> list[V]:
        own = self._own.get(key, [])
        if self._outer is None:
            return list(own)
        return self._outer[key] + own
