"""Bytes and text into a ModelProto, with a plain refusal for what is not one; and a ModelProto into text."""

from __future__ import annotations

import functools
import itertools
import re

import onnx
import onnx.parser
import onnx.printer
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError, Message

from ...registry.diagnostics import Diagnostic, Place, fault
from . import external_data, weight_skipper

TEXT_SUFFIXES = (".onnxtxt", ".onnxtext")
_FREE_TEXT = frozenset({"doc_string", "producer_name", "producer_version", "key", "value", "denotation"})
_OTHER_FILES = {
    external_data.LFS_POINTER: "a Git LFS pointer, not the model itself\nFetch the model with `git lfs pull`.",
    b"PK\x03\x04": "a zip archive (a PyTorch checkpoint, perhaps), not an ONNX model\nUnpack it, or export it to ONNX.",
    b"\x1f\x8b": "a gzip archive, not an ONNX model\nUnpack it first.",
    b"<!doctype": "a web page, not an ONNX model\nDownload the raw file.",
    b"<html": "a web page, not an ONNX model\nDownload the raw file.",
}


def refuse_other_files(head: bytes) -> None:
    if not head:
        raise fault("bad-model", "this file is empty\nExport or download the model again.")
    for magic, what in _OTHER_FILES.items():
        if head.lower().startswith(magic.lower()):
            raise fault("bad-model", f"this is {what}")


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
    except DecodeError as error:
        if "depth" in str(error).lower():
            raise weight_skipper.too_deep() from error
        bad_name = re.search("utf-?8", str(error), re.IGNORECASE)
        raise weight_skipper.damaged("a name is not valid UTF-8" if bad_name else "protobuf can't parse it") from error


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
        message = "this file is not UTF-8 text\nIf it is a binary model, give it the suffix .onnx."
        raise fault("bad-model", message, Place(file, data.count(b"\n", 0, error.start) + 1)) from error
    if "\0" in text:  # onnx's parser would stop there.
        raise fault("bad-model", "this text holds a NUL character\nIf it is a binary model, give it the suffix .onnx.")
    # onnx's parser recurses, and a stack overflow would end the process.
    tokens = re.findall(r'"(?:[^"\\]|\\.)*"?|#.*|([(){}])', text)
    if (
        max(itertools.accumulate(1 if token in "({" else -1 for token in tokens if token), default=0)
        > weight_skipper.MAX_DEPTH
    ):
        raise weight_skipper.too_deep()
    try:
        return onnx.parser.parse_model(text)
    except DecodeError as error:
        raise weight_skipper.too_deep() from error
    except (onnx.parser.ParseError, ValueError, IndexError, RuntimeError, OverflowError) as error:
        said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        place, lines = Place(file), text.split("\n")
        if found := re.search(r"line: (\d+) column: (\d+)", said):
            line = min(int(found[1]), len(lines))
            place = Place(file, line, int(found[2]), source=lines[line - 1])
        message = f"this is not ONNX's text syntax: {said.strip().splitlines()[-1]}"
        raise fault("bad-model", message, place) from error


def to_text(proto: onnx.ModelProto, file: str) -> tuple[bytes, list[Diagnostic]]:
    """The model in ONNX's text syntax. That can't hold every model, so the text is read back and compared."""
    advice = "\nWrite a .onnx file to keep everything."
    try:
        data = onnx.printer.to_text(proto).encode()
        again = from_text(data, file)
    except (ValueError, RuntimeError) as error:
        raise fault("cannot-write", f"ONNX's text syntax can't hold this model{advice}", Place(file)) from error
    if _essence(again) == _essence(proto):
        return data, []
    message = f"ONNX's text syntax drops or rounds parts of this model{advice}"
    return data, [Diagnostic("warning", "lossy-text", message, Place(file))]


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
