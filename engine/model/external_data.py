"""Tensor data that lies in files beside the model."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import onnx

from ...registry.diagnostics import Diagnostic, Place, a_warning, fault
from ...registry.text.atomic_write import whole_file

PIECE = 8 << 20
LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True, slots=True)
class Copy:
    source: Path
    target: Path
    size: int


def is_external(tensor: onnx.TensorProto) -> bool:
    return tensor.data_location == onnx.TensorProto.EXTERNAL


def _entry(tensor: onnx.TensorProto, key: str) -> str:
    # protobuf hands over bytes where the text is not UTF-8.
    return os.fsdecode({entry.key: entry.value for entry in tensor.external_data}.get(key, ""))


def location(tensor: onnx.TensorProto) -> str:
    return _entry(tensor, "location")


def resolve(model: Path, name: str) -> Path:
    """The real path of a model's data file, which need not exist. It is refused if it leaves the model's folder."""
    spelt = PureWindowsPath(name)  # This reads both kinds of slash, and drives.
    if spelt.parts and not spelt.anchor and ".." not in spelt.parts and "\0" not in name:
        real, home = Path(os.path.realpath(model.parent / name)), Path(os.path.realpath(model)).parent
        # In Hugging Face's cache, the model and its data are both links into one folder of blobs.
        if real.is_relative_to(os.path.realpath(model.parent)) or (real.parent == home and home.name == "blobs"):
            return real
    raise fault(
        "unsafe-external-data",
        f"the external data {name!r} is not a file within the model's folder",
        Place(str(model)),
        help="Put the file itself, not a link, in that folder, and name it by a relative path without `..`.",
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
        for field, value in attribute.ListFields():
            if field.message_type is None:
                continue
            is_list = field.name.endswith("s")
            for item in value if is_list else [value]:
                if isinstance(item, onnx.TensorProto):
                    yield item
                elif isinstance(item, onnx.SparseTensorProto):
                    yield from (item.values, item.indices)
                elif isinstance(item, onnx.GraphProto):
                    yield from _graph_tensors(item)


def plan(edited: onnx.ModelProto, source: Path | None, output: Path) -> tuple[list[Copy], list[Diagnostic]]:
    """The data files that `output` lacks beside it, and a warning for each that can't be found."""
    copies: dict[Path, Copy] = {}
    warnings = []
    place = Place(str(output))
    for name in dict.fromkeys(location(tensor) for tensor in tensors(edited) if is_external(tensor)):
        old = resolve(source, name) if source else None
        new = Path(os.path.realpath(output.parent / name))
        if new != old:  # A file that the source already uses there is known to be safe.
            new = resolve(output, name)
        if Path(os.path.realpath(output)) in (old, new):
            cause = f"this file is to hold the model's weights ({name!r})"
            raise fault("external-data-clash", cause, place, help="Choose another name for the output.", location=name)
        if old is None or not os.path.isfile(old):
            if not os.path.isfile(new):
                cause = f"the weights file {name!r} was not found"
                help = "Put it beside the output before you run the model."
                warnings.append(a_warning("missing-external-data", cause, place, help=help, location=name))
        elif not os.path.lexists(new):
            copies[new] = Copy(old, new, old.stat().st_size)
        elif not (new.samefile(old) or filecmp.cmp(old, new, shallow=False)):
            cause = f"the model's weights belong in {name!r}, but a different file of that name is there"
            help = "Remove that file, or write to another folder."
            raise fault("external-data-clash", cause, place, help=help, location=name)
    return list(copies.values()), warnings


@contextmanager
def copied(copies: list[Copy], advance: Callable[[int], None]) -> Iterator[None]:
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
