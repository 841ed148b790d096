"""Bytes and text into a ModelProto, with a plain refusal for what is not one; and a ModelProto into text."""

from __future__ import annotations

import functools
import re

import onnx
import onnx.parser
import onnx.printer
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError, Message

from ...registry.diagnostics import Diagnostic, OpsheetError, Place, a_warning, fault
from . import external_data, weight_skipper

TEXT_SUFFIXES = (".onnxtxt", ".onnxtext")
_FREE_TEXT = frozenset({"doc_string", "producer_name", "producer_version", "key", "value", "denotation"})
_RENAME = "If it is a binary model, give it the suffix .onnx."
# By its first bytes: what a file is, and what to do about it.
_OTHER_FILES = {
    external_data.LFS_POINTER: ("a Git LFS pointer, not the model itself", "Fetch the model with `git lfs pull`."),
    b"PK\x03\x04": (
        "a zip archive (a PyTorch checkpoint, perhaps), not an ONNX model",
        "Unpack it, or export it to ONNX.",
    ),
    b"\x1f\x8b": ("a gzip archive, not an ONNX model", "Unpack it first."),
    b"<!doctype": ("a web page, not an ONNX model", "Download the raw file."),
    b"<html": ("a web page, not an ONNX model", "Download the raw file."),
}


def refuse_other_files(head: bytes) -> None:
    if not head:
        raise fault("bad-model", "this file is empty", help="Export or download the model again.")
    for magic, (what, help) in _OTHER_FILES.items():
        if head.lower().startswith(magic.lower()):
            raise fault("bad-model", f"this is {what}", help=help)


@functools.cache
def _strict_model() -> type[Message]:
    """ModelProto as proto3, whose parser checks that names are UTF-8. That spares us a walk over the nodes."""
    file = descriptor_pb2.FileDescriptorProto.FromString(onnx.ModelProto.DESCRIPTOR.file.serialized_pb)
    file.syntax = "proto3"
    for message in file.message_type:
        for field in message.field:
            if field.type == field.TYPE_STRING and field.name in _FREE_TEXT:
                field.type = field.TYPE_BYTES
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(onnx.ModelProto.DESCRIPTOR.full_name))


def check_encoding(data: bytes) -> None:
    """Refuses a serialised model that is damaged, nested too deeply, or has a name that is not UTF-8."""
    try:
        _strict_model().FromString(data)
    except DecodeError as error:  # protobuf has this one class, so only its text tells the faults apart.
        if "depth" in str(error).lower():
            raise weight_skipper.too_deep() from error
        if re.search("utf-?8", str(error), re.IGNORECASE):
            raise weight_skipper.damaged("a name is not valid UTF-8") from error
        raise weight_skipper.damaged("protobuf can't parse it") from error


def from_bytes(data: bytes) -> onnx.ModelProto:
    check_encoding(data)
    try:
        proto = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise weight_skipper.damaged("protobuf can't parse it") from error
    if not proto.HasField("graph"):
        raise weight_skipper.damaged("it has no graph")
    if not proto.opset_import and proto.ir_version not in (1, 2):  # They follow the graph, so a cut takes them.
        raise weight_skipper.damaged("it imports no opset")
    return proto


def from_text(data: bytes, file: str) -> onnx.ModelProto:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(file, data.count(b"\n", 0, error.start) + 1)
        raise fault("bad-model", "this file is not UTF-8 text", place, help=_RENAME) from error
    if "\0" in text:  # onnx's parser would stop there.
        raise fault("bad-model", "this text holds a NUL character", help=_RENAME)
    if _nesting(text) > weight_skipper.MAX_DEPTH:  # onnx's parser recurses, and a stack overflow ends the process.
        raise weight_skipper.too_deep()
    try:
        return onnx.parser.parse_model(text)
    except DecodeError as error:
        raise weight_skipper.too_deep() from error
    except (onnx.parser.ParseError, ValueError, IndexError, RuntimeError, OverflowError) as error:
        raise _syntax_fault(error, text, file) from error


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


def _syntax_fault(error: Exception, text: str, file: str) -> OpsheetError:
    """onnx's parser gives the place only within its message, and the cause on the last line of that."""
    said = str(error)
    if isinstance(error.args[0], bytes):
        said = error.args[0].decode(errors="replace")
    place = Place(file)
    if found := re.search(r"line: (\d+) column: (\d+)", said):
        lines = text.split("\n")
        line = min(int(found[1]), len(lines))
        place = Place(file, line, int(found[2]), source=lines[line - 1])
    return fault("bad-model", f"this is not ONNX's text syntax: {said.strip().splitlines()[-1]}", place)


def to_text(proto: onnx.ModelProto, file: str) -> tuple[bytes, list[Diagnostic]]:
    """The model in ONNX's text syntax. That can't hold every model, so the text is read back and compared."""
    help = "Write a .onnx file to keep everything."
    try:
        data = onnx.printer.to_text(proto).encode()
        again = from_text(data, file)
    except (ValueError, RuntimeError) as error:
        raise fault("cannot-write", "ONNX's text syntax can't hold this model", Place(file), help=help) from error
    if _essence(again) == _essence(proto):
        return data, []
    cause = "ONNX's text syntax drops or rounds parts of this model"
    return data, [a_warning("lossy-text", cause, Place(file), help=help)]


def _essence(proto: onnx.ModelProto) -> bytes:
    """The model, less the differences that mean nothing: how data is stored, and fields set to their default."""
    copy = onnx.ModelProto.FromString(proto.SerializeToString())
    for tensor in external_data.tensors(copy):
        if not external_data.is_external(tensor):
            try:
                tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
            except (ValueError, TypeError, KeyError):
                continue
    return _strict_model().FromString(copy.SerializeToString()).SerializeToString()
