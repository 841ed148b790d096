"""Taking the weights out of a serialised model, and putting them back, without parsing it.

A skipped tensor's data fields give way to one short `raw_data`: a token and a number. The marker is part of the
tensor, so it survives whatever is done to the graph around it.
"""

from __future__ import annotations

import bisect
import re
import secrets
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from ...registry.diagnostics import OpsheetError, fault

LARGE = 4096  # Fields below this many bytes are kept, and not looked into.
MAX_DEPTH = 100  # protobuf's own limit
_WINDOW = 1 << 20

# For each kind of message, the fields that can lead to a tensor.
_CHILDREN: dict[str, dict[int, str]] = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "function": {7: "node", 11: "attribute"},
    "training": {1: "graph", 2: "graph"},
}
_DATA_FIELDS = frozenset({4, 5, 6, 7, 9, 10, 11})
_RAW_DATA = b"\x4a"
_NUMBER = struct.Struct("<Q")

# A piece of output: bytes at hand, or a range of the source file.
Piece = bytes | memoryview | range


class Field(NamedTuple):
    """A field of a serialised message. `body` is where its content starts, after the tag and the length."""

    number: int
    delimited: bool
    body: int
    end: int


def too_deep() -> OpsheetError:
    return fault(
        "model-too-deep",
        f"subgraphs or types are nested too deeply: protobuf reads {MAX_DEPTH} levels, or about 30 subgraphs",
        help="No runtime loads such a model. Flatten its control flow.",
    )


def damaged(cause: str) -> OpsheetError:
    return fault(
        "bad-model",
        f"this is not an ONNX model, or it is cut short or damaged: {cause}",
        help="Export or download it again.",
    )


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number that starts at `data[at]`, and where it ends."""
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, at + index + 1
    raise damaged("a number has no end")


def header(number: int, size: int) -> bytes:
    """The tag and the length that open a delimited field."""
    encoded = bytearray()
    for value in (number << 3 | 2, size):
        while value >= 0x80:
            encoded.append(value & 0x7F | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)


def _field(data: bytes, at: int, offset: int = 0) -> Field:
    """The field that starts at `data[at]`, with `offset` added to its positions."""
    tag, body = _varint(data, at)
    match tag & 7:
        case 0:  # a number
            end = _varint(data, body)[1]
        case 2:  # a length, and that many bytes
            size, body = _varint(data, body)
            end = body + size
        case 1:  # 64 bits
            end = body + 8
        case 5:  # 32 bits
            end = body + 4
        case _:
            raise damaged(f"byte {at + offset} starts no field")
    if tag < 8:
        raise damaged(f"byte {at + offset} starts no field")
    return Field(tag >> 3, tag & 7 == 2, body + offset, end + offset)


def _pass_small(data: bytes, at: int, limit: int) -> int:
    """The end of the run of small fields from `at` that ends by `limit`. The one loop that sees every node."""
    last = min(limit, len(data)) - 3
    while at <= last and data[at] & 0x87 == 2:  # a delimited field with a tag of one byte
        size = data[at + 1]
        if size < 0x80:
            end = at + 2 + size
        elif (high := data[at + 2]) < LARGE >> 7:
            end = at + size + (high << 7) - 125  # 3 for the tag and the length, less the 0x80 that is set in `size`
        else:
            break
        if end > limit:
            break
        at = end
    return at


def size_of(pieces: list[Piece]) -> int:
    return sum(map(len, pieces))


class Weights:
    """Where in a file the data of each skipped tensor lies."""

    def __init__(self) -> None:
        self.ranges: list[list[range]] = []
        self._token = secrets.token_bytes(16)

    def add(self, ranges: list[range]) -> bytes:
        """The marker that stands for these data fields."""
        self.ranges.append(ranges)
        return self._token + _NUMBER.pack(len(self.ranges) - 1)

    def find(self, raw_data: bytes) -> list[range] | None:
        """The data fields that `raw_data` stands for, if it is a marker."""
        if len(raw_data) != len(self._token) + _NUMBER.size or not raw_data.startswith(self._token):
            return None
        return self.ranges[_NUMBER.unpack_from(raw_data, len(self._token))[0]]

    def splice(self, data: bytes, kind: str = "model") -> list[Piece]:
        """A serialised message with each marker replaced by the ranges that it stands for."""
        marks = []
        if self.ranges:
            marks = [match.start() for match in re.finditer(re.escape(self._token), data)]
        return self._splice(data, kind, 0, len(data), [*marks, len(data)])

    def _splice(self, data: bytes, kind: str, at: int, end: int, marks: list[int]) -> list[Piece]:
        view, kept = memoryview(data), at
        pieces: list[Piece] = []
        while (mark := marks[bisect.bisect_left(marks, at)]) < end:
            start = _pass_small(data, at, mark)
            field = _field(data, start)
            at = field.end
            if at <= mark:
                continue
            pieces.append(view[kept:start])
            kept = at
            if kind == "tensor" and (ranges := self.find(data[field.body : at])):
                pieces += ranges
            elif child := _CHILDREN.get(kind, {}).get(field.number):
                inner = self._splice(data, child, field.body, at, marks)
                pieces += [header(field.number, size_of(inner)), *inner]
            else:
                raise fault("bad-model", "a skipped weight was moved out of its tensor, and can't be put back")
        return [*pieces, view[kept:end]]


class _Skipper:
    """Reads through a window, not a map of the file: mapped pages would count as our memory."""

    def __init__(self, stream: BinaryIO, weights: Weights) -> None:
        self.stream, self.weights = stream, weights
        self.window, self.offset = b"", 0

    def read(self, start: int, end: int) -> bytes:
        self.stream.seek(start)
        return self.stream.read(end - start)

    def fields(self, at: int, end: int, *, every: bool) -> Iterator[tuple[int, Field]]:
        """The fields in a range, each with its start. Small ones may be left out unless `every` is asked for."""
        size = LARGE
        while at < end:
            if not self.offset <= at <= self.offset + len(self.window) - 20:
                self.window, self.offset = self.read(at, at + size), at
                size = min(2 * size, _WINDOW)
            if not every:
                start, at = at, self.offset + _pass_small(self.window, at - self.offset, end - self.offset)
                if at > start:
                    continue
            field = _field(self.window, at - self.offset, self.offset)
            if field.end > end:
                raise damaged(f"the field at byte {at} ends {field.end - end} bytes too late")
            if field.end - at > _WINDOW:
                size = LARGE
            yield at, field
            at = field.end

    def message(self, kind: str, start: int, end: int, depth: int) -> list[bytes]:
        if depth > MAX_DEPTH:
            raise too_deep()
        if kind == "tensor":
            return self.tensor(start, end)
        pieces, kept = [], start
        for at, field in self.fields(start, end, every=False):
            if field.delimited and field.end - field.body >= LARGE and (child := _CHILDREN[kind].get(field.number)):
                inner = self.message(child, field.body, field.end, depth + 1)
                pieces += [self.read(kept, at), header(field.number, sum(map(len, inner))), *inner]
                kept = field.end
        return [*pieces, self.read(kept, end)]

    def tensor(self, start: int, end: int) -> list[bytes]:
        data: list[range] = []
        for at, field in self.fields(start, end, every=True):
            if field.number not in _DATA_FIELDS:
                continue
            if data and data[-1].stop == at:
                data[-1] = range(data[-1].start, field.end)
            else:
                data.append(range(at, field.end))
        if sum(map(len, data)) < LARGE:
            return [self.read(start, end)]
        gaps = zip([start, *(part.stop for part in data)], [*(part.start for part in data), end])
        marker = self.weights.add(data)
        return [*(self.read(*gap) for gap in gaps), _RAW_DATA, bytes([len(marker)]), marker]


def skip_weights(stream: BinaryIO, size: int, weights: Weights) -> bytes:
    """The model in `stream` with a marker for the data of each large tensor, which is noted in `weights`."""
    return b"".join(_Skipper(stream, weights).message("model", 0, size, 0))
