"""Between offsets in a text and the protocol's positions, whose columns count UTF-16 units unless agreed otherwise."""

from __future__ import annotations

import bisect
import re

from lsprotocol import types
from pygls.workspace import PositionCodec


class Positions:
    """pygls would also end a line at a form feed or U+2028, which an editor does not.

    Offsets start after a byte-order mark, where an editor sends one.
    """

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._text, self._units = text, codec.client_num_units
        self._skipped = int(text.startswith("\ufeff"))
        breaks = list(re.finditer(r"\r\n|\r|\n", text))
        self._starts = [0, *(each.end() for each in breaks)]
        self._ends = [*(each.start() for each in breaks), len(text)]

    def offset(self, position: types.Position) -> int:
        """A position past the end of its line, or of the text, means that end."""
        if position.line >= len(self._starts):
            return len(self._text) - self._skipped
        offset, left = self._starts[position.line], position.character
        while left > 0 and offset < self._ends[position.line]:
            left -= self._units(self._text[offset])
            offset += 1
        return max(offset - self._skipped, 0)

    def position(self, offset: int) -> types.Position:
        offset += self._skipped
        line = bisect.bisect_right(self._starts, offset) - 1
        return types.Position(line, self._units(self._text[self._starts[line] : min(offset, self._ends[line])]))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self.position(start), self.position(end))
