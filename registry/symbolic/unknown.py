"""The answer where the engine cannot know."""

from __future__ import annotations

from typing import Final


class Unknown:
    """The type of `UNKNOWN`: a formula's value where the engine cannot know. None means absent instead."""

    def __repr__(self) -> str:
        return "?"

    def __reduce__(self) -> str:
        return "UNKNOWN"


UNKNOWN: Final = Unknown()
