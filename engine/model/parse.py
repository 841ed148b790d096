"""Bytes into a ModelProto, with a plain refusal for what is not one."""

from __future__ import annotations

import functools
import re

import onnx
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError, Message

from ...registry.diagnostics import fault
from . import external_data, weight_skipper

_FREE_TEXT = frozenset({"doc_string", "producer_name", "producer_version", "key", "value", "denotation"})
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
# Likewise for flatbuffers, which have their mark after four bytes.
_FLATBUFFERS = {
    b"ORTM": (
        "a model in ONNX Runtime's own format (.ort), not an ONNX model",
        "Give the .onnx file that it was converted from.",
    ),
    b"TFL3": ("a TensorFlow Lite model, not an ONNX model", "Convert it to ONNX first."),
}


def refuse_other_files(head: bytes) -> None:
    if not head:
        raise fault("bad-model", "this file is empty", help="Export or download the model again.")
    for magic, (what, help) in _OTHER_FILES.items():
        if head.lower().startswith(magic.lower()):
            raise fault("bad-model", f"this is {what}", help=help)
    if head[4:8] in _FLATBUFFERS:
        what, help = _FLATBUFFERS[head[4:8]]
        raise fault("bad-model", f"this is {what}", help=help)


@functools.cache
def strict_model() -> type[Message]:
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
        strict_model().FromString(data)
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
