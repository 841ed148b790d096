"""The answer where the engine cannot know."""

from __future__ import annotations

from enum import Enum
from typing import Final


class Unknown(Enum):
    """The type of `UNKNOWN`: a formula's value where the engine cannot know. None means absent instead.

    It is an enum so that a type checker understands `value is UNKNOWN`.
    """

    UNKNOWN = "?"

    def __repr__(self) -> str:
        return "?"

    __str__ = __repr__
    __hash__ = object.__hash__  # Enum's own is written in Python, and this one is hashed often


UNKNOWN: Final = Unknown.UNKNOWN
