"""Tensor data that lies in files beside the model."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import onnx

from ...registry.diagnostics import Diagnostic, Place, a_note, a_warning, fault
from ...registry.text.atomic_write import is_stream, whole_file

PIECE = 8 << 20
LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True, slots=True)
class Copy:
    source: Path
    target: Path
    size: int


@dataclass(frozen=True, slots=True)
class Plan:
    copies: dict[Path, Copy] = field(default_factory=dict)  # by target
    renamed: dict[str, str] = field(default_factory=dict)  # the new `location` for an old one
    notes: list[Diagnostic] = field(default_factory=list)


def is_external(tensor: onnx.TensorProto) -> bool:
    return tensor.data_location == onnx.TensorProto.EXTERNAL


def _entry(tensor: onnx.TensorProto, key: str) -> str:
    # protobuf hands over bytes where the text is not UTF-8.
    return os.fsdecode({entry.key: entry.value for entry in tensor.external_data}.get(key, ""))


def location(tensor: onnx.TensorProto) -> str:
    return _entry(tensor, "location")


def _reachable(model: Path, name: str) -> Path | None:
    """The real path of a model's data file, which need not exist. None if ONNX Runtime would refuse to go there.

    The file must lie in the model's folder. Where the model is a link, it may also lie in the folder that this leads
    to, as in Hugging Face's cache, where the model and its data are both links into one folder of blobs.
    """
    spelt = PureWindowsPath(name)  # This reads both kinds of slash, and drives.
    if not spelt.parts or spelt.anchor or ".." in spelt.parts or "\0" in name:
        return None
    real = _real(model.parent / name)
    if real.is_relative_to(_real(model.parent)) or real.is_relative_to(_real(model).parent):
        return real
    return None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike `Path.resolve`, it puts up with a circle of links.


def resolve(model: Path, name: str) -> Path:
    if real := _reachable(model, name):
        return real
    raise fault(
        "unsafe-external-data",
        f"the external data {name!r} is not a file within the model's folder",
        Place(str(model)),
        help="Name it by a relative path without `..`. If it is a link, the model must be one into the same folder.",
        location=name,
    )


def read(model: Path, tensor: onnx.TensorProto, most: int) -> bytes | None:
    """The tensor's bytes, or None if their file is not there. A tensor with more than `most` is cut just after."""
    file = resolve(model, location(tensor))
    if not os.path.isfile(file):
        return None
    offset = int(_entry(tensor, "offset") or 0)
    length = int(_entry(tensor, "length") or most + 1)
    if not 0 <= offset <= file.stat().st_size or length < 0:
        raise ValueError(f"offset {offset} and length {length} are not within {location(tensor)!r}")
    with open(file, "rb") as stream:
        if stream.read(len(LFS_POINTER)) == LFS_POINTER:  # The data was never fetched.
            return None
        stream.seek(offset)
        return stream.read(min(length, most + 1))


def tensors(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    """Every tensor of a model, wherever it stands."""
    yield from _graph_tensors(model.graph)
    for info in model.training_info:
        yield from _graph_tensors(info.initialization)
        yield from _graph_tensors(info.algorithm)
    for function in model.functions:
        yield from _attribute_tensors(function.attribute_proto)
        yield from _attribute_tensors(attribute for node in function.node for attribute in node.attribute)


def _graph_tensors(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    yield from graph.initializer
    for sparse in graph.sparse_initializer:
        yield from (sparse.values, sparse.indices)
    yield from _attribute_tensors(attribute for node in graph.node for attribute in node.attribute)


def _attribute_tensors(attributes: Iterable[onnx.AttributeProto]) -> Iterator[onnx.TensorProto]:
    for attribute in attributes:
        for slot, value in attribute.ListFields():
            if slot.message_type is None:
                continue
            is_list = slot.name.endswith("s")
            for item in value if is_list else [value]:
                if isinstance(item, onnx.TensorProto):
                    yield item
                elif isinstance(item, onnx.SparseTensorProto):
                    yield from (item.values, item.indices)
                elif isinstance(item, onnx.GraphProto):
                    yield from _graph_tensors(item)


def plan(edited: onnx.ModelProto, source: Path | None, output: Path) -> Plan:
    """What it takes for a model at `output` to find the data that the one at `source` finds."""
    found, place = Plan(), Place(str(output))
    for name in dict.fromkeys(location(tensor) for tensor in tensors(edited) if is_external(tensor)):
        old = resolve(source, name) if source else None
        new = _reachable(output, name)
        if _real(output) in (old, new):
            cause = f"this file is to hold the model's weights ({name!r})"
            raise fault("external-data-clash", cause, place, help="Choose another name for the output.", location=name)
        if old and os.path.isfile(old):
            _bring_along(old, name, output, found)
        elif not (new and os.path.isfile(new)):
            cause, help = (
                f"the weights file {name!r} was not found",
                "Put it beside the output before you run the model.",
            )
            found.notes.append(a_warning("missing-external-data", cause, place, help=help, location=name))
    return found


def _bring_along(old: Path, name: str, output: Path, found: Plan) -> None:
    place = Place(str(output))
    if is_stream(output):
        if output == Path(os.devnull):
            return
        cause = f"the model's weights are in {name!r}, which can't go along into a stream"
        raise fault("cannot-write", cause, place, help="Give the name of a file.", location=name)
    new = _reachable(output, name)
    if new is None:  # A link of that name leads away, and only a model that is itself a link may follow it.
        own = f"{output.name}.data{len(found.renamed) or ''}"
        cause = f"{name!r} is a link that ONNX Runtime would not follow from here, so the weights are now in {own!r}"
        found.notes.append(a_note("copied-external-data", cause, place, location=own))
        found.renamed[name] = own
        name, new = own, resolve(output, own)
    if not os.path.lexists(new):
        found.copies[new] = Copy(old, new, old.stat().st_size)
    elif not _has_same_bytes(old, new):
        cause = f"the model's weights belong in {name!r}, but a different file of that name is there"
        help = "Remove that file, or write to another folder."
        raise fault("external-data-clash", cause, place, help=help, location=name)


def _has_same_bytes(file: Path, other: Path) -> bool:
    try:
        return file.samefile(other) or filecmp.cmp(file, other, shallow=False)
    except OSError:
        return False


def relocated(model: onnx.ModelProto, renamed: Mapping[str, str]) -> onnx.ModelProto:
    """A copy whose tensors name their files anew."""
    result = onnx.ModelProto()
    result.CopyFrom(model)
    for entry in (entry for tensor in tensors(result) for entry in tensor.external_data):
        if entry.key == "location":
            entry.value = renamed.get(os.fsdecode(entry.value), entry.value)
    return result


@contextmanager
def copied(copies: Iterable[Copy], advance: Callable[[int], None]) -> Iterator[None]:
    """Makes the copies, and takes them away again if the block fails."""
    with ExitStack() as undo:
        for copy in copies:
            for folder in reversed(copy.target.parents):
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(_remove, folder.rmdir)
            undo.callback(_remove, copy.target.unlink)
            with open(copy.source, "rb") as old, whole_file(copy.target) as new:
                while piece := old.read(PIECE):
                    advance(new.write(piece))
        yield
        undo.pop_all()


def _remove(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()
