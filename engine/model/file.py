"""Models in and out. The weights of a file are skipped on reading and streamed on writing."""

from __future__ import annotations

import math
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
from google.protobuf.message import DecodeError, EncodeError
from numpy.typing import NDArray

from ...registry.diagnostics import Diagnostic, OpsheetError, Place, a_note, fault
from ...registry.text.atomic_write import is_stream, whole_file
from . import external_data, ir_models, parse, text_formats, weight_skipper
from .arrays import to_array

PARSE_WHOLE = 4 << 20  # A file below this many bytes is not worth a search for weights.
_HUGE = 1 << 26  # A tensor that claims this many elements must show that it has them.
_PROTOBUF_LIMIT = 2**31 - 1
_SHEET_SUFFIXES = (".yaml", ".yml")
_WIDEST_ELEMENT = 16
_PLAIN_KINDS: dict[int, str] = {
    onnx.TensorProto.INT64: "<i8",
    onnx.TensorProto.INT32: "<i4",
    onnx.TensorProto.FLOAT: "<f4",
}


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    """A model to read. `proto` is never changed, and its large tensors may hold a marker in place of their data."""

    proto: onnx.ModelProto
    path: Path | None = None
    _file: Path | None = None  # absolute, so that a change of directory does no harm
    _stamp: tuple[int, ...] = ()
    _weights: weight_skipper.Weights = field(default_factory=weight_skipper.Weights)

    def array(self, tensor: onnx.TensorProto) -> NDArray[np.generic] | None:
        """The elements of a small tensor, or None if they lie in a file that is not there."""
        self.check_size(tensor)
        try:
            if external_data.is_external(tensor):
                if self._file is None:
                    return None
                data = external_data.read(self._file, tensor, most=math.prod(tensor.dims) * _WIDEST_ELEMENT)
                if data is None:
                    return None
                tensor = onnx.TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type, raw_data=data)
            elif self._weights.ranges and self._weights.find(tensor.raw_data):
                tensor = onnx.TensorProto.FromString(self._whole(tensor.SerializeToString(), "tensor"))
            if tensor.data_type == onnx.TensorProto.STRING:  # ONNX Runtime takes any bytes, and onnx only UTF-8.
                texts = [item.decode(errors="surrogateescape") for item in tensor.string_data]
                return np.array(texts, dtype=object).reshape(tuple(tensor.dims))
            if (kind := _PLAIN_KINDS.get(tensor.data_type)) and (raw := tensor.raw_data):  # as most small constants are
                return np.frombuffer(raw, kind).reshape(tensor.dims[:])
            return to_array(tensor)
        except OpsheetError:
            raise
        except KeyError as error:
            raise self._bad_tensor(tensor, f"an unknown dtype, {tensor.data_type}") from error
        except (ValueError, TypeError, OSError, DecodeError) as error:
            raise self._bad_tensor(tensor, f"data that does not fit them ({error})") from error

    def check_size(self, tensor: onnx.TensorProto) -> None:
        """Refuses a tensor with a negative dim, or one that claims a huge size and lacks the data."""
        dims = tensor.dims[:]
        if dims and min(dims) < 0:
            raise self._bad_tensor(tensor, "a size can't be negative")
        if math.prod(dims) >= _HUGE and not external_data.is_external(tensor):
            size = self._stored_bytes(tensor)
            if 4 * size < math.prod(dims):  # The narrowest dtypes have four elements to a byte.
                raise self._bad_tensor(tensor, f"only {size} bytes")

    def _stored_bytes(self, tensor: onnx.TensorProto) -> int:
        # To read `raw_data` copies it, so that is done only where it may be a marker.
        if self._weights.ranges and (ranges := self._weights.find(tensor.raw_data)):
            return sum(map(len, ranges))
        return tensor.ByteSize()

    def _bad_tensor(self, tensor: onnx.TensorProto, flaw: str) -> OpsheetError:
        name = f"the tensor {tensor.name!r}" if tensor.name else "a constant"
        cause = f"{name} has dims {tensor.dims[:]}, but {flaw}"
        error = fault("bad-tensor", cause, help="The model is damaged: export it again.", tensor=tensor.name)
        if self.path:
            return error.at(Place(str(self.path)))
        return error

    def copy(self) -> onnx.ModelProto:
        """A copy to edit, and then to give to `restore` or `write`."""
        edited = onnx.ModelProto()
        edited.CopyFrom(self.proto)
        return edited

    def restore(self, edited: onnx.ModelProto) -> onnx.ModelProto:
        """`edited` with its weights: itself, if none were skipped. External data stays where it is."""
        if not self._weights.ranges:
            return edited
        try:
            return onnx.ModelProto.FromString(self._whole(_serialise(edited), "model"))
        except DecodeError as error:
            raise weight_skipper.damaged("protobuf can't parse its weights").at(Place(str(self.path))) from error

    def write(
        self,
        edited: onnx.ModelProto,
        path: str | os.PathLike[str],
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Diagnostic]:
        """Writes `edited` with its weights, whole or not at all. `progress` gets the bytes done and their total."""
        output = Path(path)
        _check_output_name(output)
        data, plan = _serialise(edited), external_data.Plan()
        if b"location" in data:  # This spares most models a walk over their tensors.
            plan = external_data.plan(edited, self._file, output)
        if plan.renamed:
            edited = external_data.relocated(edited, plan.renamed)
            data = _serialise(edited)
        pieces: list[weight_skipper.Piece]
        notes: list[Diagnostic] = []
        if form := text_formats.format_of(output):
            text, notes = form.written(self.restore(edited), str(output))
            pieces = [text]
        else:
            pieces = self._weights.splice(data)
            if weight_skipper.size_of(pieces) > _PROTOBUF_LIMIT:
                raise _too_large()
        # The data files are taken away again if the model itself, which comes last, can't be put in place.
        with ExitStack() as data_files, whole_file(output) as stream:
            done, total = 0, weight_skipper.size_of(pieces) + sum(copy.size for copy in plan.copies.values())

            def advance(count: int) -> None:
                nonlocal done
                done += count
                if progress:
                    progress(done, total)

            data_files.enter_context(external_data.copied(plan.copies.values(), advance))
            for chunk in self._chunks(pieces):
                advance(stream.write(chunk))
            if self._file and output.exists() and os.path.realpath(output) == os.path.realpath(self._file):
                self._check_unchanged(output.stat())
        if output.is_symlink() and not is_stream(output):
            target = os.path.realpath(output)
            cause = f"this is a link, so the file that it leads to was replaced: {target}"
            notes.append(a_note("followed-link", cause, Place(str(output)), target=target))
        return notes + plan.notes

    def _whole(self, data: bytes, kind: str) -> bytes:
        return b"".join(self._chunks(self._weights.splice(data, kind)))

    def _chunks(self, pieces: list[weight_skipper.Piece]) -> Iterator[bytes | memoryview]:
        if self._file is None or not self._weights.ranges:
            yield from (piece for piece in pieces if not isinstance(piece, range))
            return
        with _opened(self._file) as source:
            self._check_unchanged(os.fstat(source.fileno()))
            for piece in pieces:
                if isinstance(piece, range):
                    source.seek(piece.start)
                    for at in range(piece.start, piece.stop, external_data.PIECE):
                        yield source.read(min(external_data.PIECE, piece.stop - at))
                else:
                    yield piece
            self._check_unchanged(os.fstat(source.fileno()))

    def _check_unchanged(self, status: os.stat_result) -> None:
        if _stamp(status) != self._stamp:
            raise fault(
                "model-changed", "this file has changed since it was read", Place(str(self.path)), help="Run again."
            )


def _check_output_name(output: Path) -> None:
    """A slip such as `-o sheet.yaml` or `-o tokenizer.json` must lose nothing."""
    suffix, place = output.suffix.lower(), Place(str(output))
    if suffix in _SHEET_SUFFIXES:
        cause = "the output is a model, and this is not the name of one"
        raise fault("cannot-write", cause, place, help="End it in .onnx or .onnxtxt.")
    if suffix == ".ort":
        help = "End it in .onnx, and convert that with `python -m onnxruntime.tools.convert_onnx_models_to_ort`."
        raise fault("cannot-write", "only ONNX Runtime writes its own format, .ort", place, help=help)
    if suffix == ".json" and os.path.isfile(output) and os.path.getsize(output):
        try:
            _read_file(output)
        except OpsheetError:
            cause = "this file exists already, and is not a model"
            raise fault("file-exists", cause, place, help="Choose another name.") from None


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def _too_large() -> OpsheetError:
    cause = "the model is over protobuf's limit of 2 GB, or nested too deeply"
    return fault("model-too-large", cause, help="Save it with external data first.")


def _serialise(proto: onnx.ModelProto) -> bytes:
    try:
        return proto.SerializeToString()
    except (EncodeError, ValueError) as error:
        raise _too_large() from error


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    place = Place(str(path))
    try:
        if not stat.S_ISREG(mode := path.stat().st_mode):
            what = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
            raise fault("cannot-read", f"this is {what}", place, help="Give the path of a .onnx or .onnxtxt file.")
        with open(path, "rb") as stream:
            yield stream
    except OSError as error:
        raise fault("cannot-read", f"can't read this file: {error.strerror or error}", place) from error


def _read_file(path: Path) -> Model:
    weights = weight_skipper.Weights()
    with _opened(path) as stream:
        status = os.fstat(stream.fileno())
        parse.refuse_other_files(stream.read(64))
        stream.seek(0)
        if path.suffix.lower() in _SHEET_SUFFIXES:
            raise fault(
                "bad-model", "a model is wanted here", help="Give a .onnx or .onnxtxt file, and sheets with --ops."
            )
        if form := text_formats.format_of(path):
            proto = form.read(stream.read(), str(path))
        elif status.st_size < PARSE_WHOLE:
            proto = parse.from_bytes(stream.read())
        else:
            proto = parse.from_bytes(weight_skipper.skip_weights(stream, status.st_size, weights))
    return Model(proto, path, path.absolute(), _stamp(status), weights)


def _check_names(proto: onnx.ModelProto) -> None:
    graph = proto.graph
    if sum(math.prod(tensor.dims) for tensor in graph.initializer) > PARSE_WHOLE:  # too costly to serialise
        proto = onnx.ModelProto(opset_import=proto.opset_import, functions=proto.functions)
        for name in ("node", "input", "output", "value_info"):
            getattr(proto.graph, name).extend(getattr(graph, name))
    parse.check_encoding(_serialise(proto))


def read_model(source: str | os.PathLike[str] | onnx.ModelProto) -> Model:
    if ir_models.is_model(source):
        source = ir_models.to_proto(source)
    if isinstance(source, onnx.ModelProto):
        if not source.HasField("graph"):
            raise fault("bad-model", "this ModelProto has no graph")
        _check_names(source)
        model = Model(source)
    elif isinstance(source, str | os.PathLike):
        try:
            model = _read_file(Path(source))
        except OpsheetError as error:
            raise error.at(Place(os.fspath(source))) from error.__cause__
    else:
        raise fault(
            "bad-model", f"a model is a path, an onnx.ModelProto or an onnx_ir.Model, not {type(source).__name__}"
        )
    locations = set()
    for tensor in model.proto.graph.initializer:
        model.check_size(tensor)
        if external_data.is_external(tensor):
            locations.add(external_data.location(tensor))
    if model.path:
        for name in sorted(locations):
            external_data.resolve(model.path, name)
    return model


NO_MODEL = Model(onnx.ModelProto())
