"""The formats in which onnx writes a model as text. As in onnx, a file's suffix says which it has."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import onnx
import onnx.parser
import onnx.printer
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

from ...registry.diagnostics import Diagnostic, OpsheetError, Place, a_warning, fault
from ...registry.onnx_defs import onnx_version
from . import external_data, parse, weight_skipper

_RENAME = "If it is a binary model, give it the suffix .onnx."
_LONGEST_CAUSE = 200  # protobuf may quote a whole tensor


class TextFormat(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    parse: Callable[[str, str], onnx.ModelProto]  # takes the text, and the file's name for messages
    print: Callable[[onnx.ModelProto], str]

    def read(self, data: bytes, file: str) -> onnx.ModelProto:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            place = Place(file, data.count(b"\n", 0, error.start) + 1)
            help = f"Save it as UTF-8. {_RENAME}"
            raise fault("bad-model", "this file is not UTF-8 text", place, help=help) from error
        if "\0" in text:  # onnx's parser would stop there.
            raise fault("bad-model", "this text holds a NUL character", help=_RENAME)
        if _nesting(text) > weight_skipper.MAX_DEPTH:  # The parsers recurse, and onnx's can overflow the stack.
            raise weight_skipper.too_deep()
        return self.parse(text, file)

    def written(self, proto: onnx.ModelProto, file: str) -> tuple[bytes, list[Diagnostic]]:
        """No text can hold every model, so it is read back and compared."""
        help = "Write a .onnx file to keep everything."
        try:
            data = self.print(proto).encode()
            again = self.read(data, file)
        except (ValueError, TypeError, RuntimeError, json_format.Error) as error:
            raise fault("cannot-write", f"{self.name} can't hold this model", Place(file), help=help) from error
        if _essence(again) == _essence(proto):
            return data, []
        return data, [
            a_warning("lossy-text", f"{self.name} drops or rounds parts of this model", Place(file), help=help)
        ]


def _from_onnx_text(text: str, file: str) -> onnx.ModelProto:
    try:
        return onnx.parser.parse_model(text)
    except DecodeError as error:
        raise weight_skipper.too_deep() from error
    except (onnx.parser.ParseError, ValueError, IndexError, RuntimeError, OverflowError) as error:
        raise _onnx_syntax_fault(error, text, file) from error


def _onnx_syntax_fault(error: Exception, text: str, file: str) -> OpsheetError:
    """onnx's parser gives the place only within its message, and the cause on the last line of that."""
    said = str(error)
    if isinstance(error.args[0], bytes):
        said = error.args[0].decode(errors="replace")
    place, help = Place(file), ""
    if found := re.search(r"line: (\d+) column: (\d+)", said):
        place = _place(file, text, int(found[1]), 0)
        before = place.source.encode()[: int(found[2]) - 1].decode(errors="ignore")  # It counts bytes.
        place = replace(place, column=len(before) + 1)
        if not (stray := place.source[len(before) : len(before) + 1]).isascii():
            help = (
                f"The character here is {unicodedata.name(stray, ascii(stray))}. Only ASCII may stand outside quotes."
            )
        elif stray == '"' and onnx_version() < (1, 22):
            help = "A size with a name in quotes needs onnx 1.22 or later."
    return fault("bad-model", f"this is not ONNX's text syntax: {said.strip().splitlines()[-1]}", place, help=help)


def _from_textproto(text: str, file: str) -> onnx.ModelProto:
    try:
        proto = text_format.Parse(text, onnx.ModelProto())
    except text_format.ParseError as error:
        place = _place(file, text, error.GetLine() or 1, error.GetColumn() or 1)
        said = str(error).rpartition(" : ")[2][:_LONGEST_CAUSE]
        raise fault("bad-model", f"this is not an ONNX model in protobuf's text format: {said}", place) from error
    except RecursionError as error:
        raise weight_skipper.too_deep() from error
    return parse.from_bytes(proto.SerializeToString())


def _from_json(text: str, file: str) -> onnx.ModelProto:
    try:
        proto = json_format.Parse(text, onnx.ModelProto())
    except json_format.ParseError as error:
        if isinstance(syntax := error.__cause__, json.JSONDecodeError):
            place = _place(file, text, syntax.lineno, syntax.colno)
            raise fault("bad-model", f"this is not JSON: {syntax.msg}", place) from error
        cause = f"this JSON is not an ONNX model: {str(error).splitlines()[0][:_LONGEST_CAUSE]}"
        raise fault("bad-model", cause, help="A model is wanted here. Sheets are given with --ops.") from error
    except RecursionError as error:  # which later versions of protobuf report as a ParseError
        raise fault("bad-model", "this JSON is not an ONNX model: it is nested too deeply") from error
    return parse.from_bytes(proto.SerializeToString())


def _to_json(proto: onnx.ModelProto) -> str:
    return json_format.MessageToJson(proto, preserving_proto_field_name=True) + "\n"


FORMATS = (
    TextFormat("ONNX's text syntax", (".onnxtxt", ".onnxtext"), _from_onnx_text, onnx.printer.to_text),
    TextFormat(
        "protobuf's text format",
        (".txtpb", ".textproto", ".prototxt", ".pbtxt"),
        _from_textproto,
        text_format.MessageToString,
    ),
    TextFormat("JSON", (".json", ".onnxjson"), _from_json, _to_json),
)


def format_of(path: Path) -> TextFormat | None:
    """None for a binary file, which any other suffix means."""
    return next((each for each in FORMATS if path.suffix.lower() in each.suffixes), None)


def _place(file: str, text: str, line: int, column: int) -> Place:
    lines = text.split("\n")
    line = min(line, len(lines))
    return Place(file, line, column, source=lines[line - 1].removesuffix("\r"))


def _nesting(text: str) -> int:
    """How deep the brackets go, outside strings and comments."""
    depth = deepest = 0
    for bracket in re.findall(r'"(?:[^"\\]|\\.)*"?|#.*|([(){}])', text):
        if bracket in ("(", "{"):
            depth += 1
            deepest = max(deepest, depth)
        elif bracket:
            depth -= 1
    return deepest


def _essence(proto: onnx.ModelProto) -> bytes:
    """The model, less the differences that mean nothing: how data is stored, and fields set to their default."""
    copy = onnx.ModelProto.FromString(proto.SerializeToString())
    for tensor in external_data.tensors(copy):
        if not external_data.is_external(tensor):
            try:
                tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
            except (ValueError, TypeError, KeyError):
                continue
    return parse.strict_model().FromString(copy.SerializeToString()).SerializeToString()
