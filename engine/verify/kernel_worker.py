"""The process in which the user's own kernels run. It reads a `KernelSource`, then `KernelRequest`s."""

from __future__ import annotations

import importlib
import importlib.util
import os
import pickle
import sys
import traceback
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np

from ...registry.diagnostics import OpsheetError, Place, fault
from ...registry.language.values import Container, Tensor, Value
from ...registry.lookup.registry import Registry, load
from ..kernels.given import read_kernels
from ..kernels.kernel import Kernel, PythonKernel
from ..kernels.library_abi import has_kernels, kernels_in
from ..kernels.runner import NodeRunner
from ..lowering import nodes
from ..model import protos
from ..model.arrays import dtype_of
from ..model.file import NO_MODEL
from .user_kernels import KernelRequest, KernelSource
from .worker import isolate

_MOST_ELEMENTS = 256  # that are compared with a sheet's `value`
_ByOp = Mapping[tuple[str, str], Kernel]


def _imported(source: KernelSource) -> ModuleType:
    """The module can import its neighbours, as a script can."""
    name, path = source.module, Path(source.module)
    is_file = source.kind == "kernels" or path.suffix == ".py" or path.name != name
    if is_file and not (path.is_file() and path.suffix == ".py"):
        raise fault("bad-kernel", "there is no such Python file", Place(name), help="Give the path of a .py file.")
    try:
        if not is_file:
            sys.path.insert(0, os.getcwd())
            return importlib.import_module(name)
        sys.path.insert(0, str(path.absolute().parent))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(path.stem, module)
        spec.loader.exec_module(module)
        return module
    except (Exception, SystemExit) as error:  # The user's code can raise anything.
        cause = f"importing this raised {type(error).__name__}: {error}"
        help = "Check that Python can import it, from this folder."
        raise fault("bad-kernel", cause, _place_of(error, name), help=help, exception=type(error).__name__) from None


def _place_of(error: BaseException, module: str) -> Place:
    if isinstance(error, SyntaxError) and error.filename:
        return Place(error.filename, error.lineno or 0)
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.name == "<module>" and frame.filename != __file__:
            return Place(frame.filename, frame.lineno or 0)
    return Place(module)


def _python_kernels(source: KernelSource, registry: Registry) -> _ByOp:
    given = getattr(_imported(source), "KERNELS", None)
    if not isinstance(given, Mapping):
        help = 'Add a line such as KERNELS = {"acme:Fold": fold}.'
        raise fault("bad-kernel", "this file has no mapping named `KERNELS`", Place(source.module), help=help)
    by_op = read_kernels(given, registry).by_op
    if not by_op.keys() & set(source.ops):
        cause = "`KERNELS` has none of the ops to verify"
        raise fault("bad-kernel", cause, Place(source.module), help=f"Add {':'.join(source.ops[0])} to it.")
    return by_op


def _torch_kernels(source: KernelSource) -> _ByOp:
    if importlib.util.find_spec("torch") is None:
        raise fault("missing-host", "--torch needs torch", help="Run: pip install torch")
    from . import torch_ops

    _imported(source)
    by_op = {pair: PythonKernel(function) for pair in source.ops if (function := torch_ops.on_arrays(*pair))}
    if not by_op:
        cause, help = "this registers none of the ops in torch", f"It should define {torch_ops.name(*source.ops[0])}."
        raise fault("bad-kernel", cause, Place(source.module), help=help)
    return by_op


def _library_kernels(source: KernelSource, registry: Registry) -> _ByOp:
    """A library of another origin, or for other ops, is left to ONNX Runtime."""
    if not has_kernels(source.module):
        return {}
    if not {(each.domain.decode(), each.op.decode()) for each in kernels_in(source.module)} & set(source.ops):
        return {}
    return read_kernels(source.module, registry).by_op


def _seen(data: nodes.Data) -> Value:
    if isinstance(data, list):
        item = Tensor(next(map(dtype_of, data), None))
        return Container("sequence", item, shapes=tuple(each.shape for each in data))
    if data.size > _MOST_ELEMENTS:
        return Tensor(dtype_of(data), data.shape)
    return Tensor(dtype_of(data), data.shape, tuple(data.ravel().tolist()))


def _run(request: KernelRequest, registry: Registry, kernels: _ByOp) -> dict[str, object]:
    node = request.node
    rule = registry.find(request.domain, node.op_type, request.opset, protos.attributes(node, NO_MODEL))
    if rule is None:
        return {"status": "refused", "text": "no sheet describes the node"}
    try:
        with np.errstate(all="ignore"):
            results = NodeRunner(rule, node, kernels[request.domain, node.op_type])(request.arrays)
    except OpsheetError as error:
        return _refused(error)
    given = [data for data in results if data is not None]
    arrays = [None if isinstance(data, list) else data for data in given]
    return {"status": "ran", "text": "", "values": list(map(_seen, given)), "arrays": arrays}


def _refused(error: OpsheetError) -> dict[str, object]:
    first = error.diagnostics[0]
    plain = {name: str(value) for name, value in first.values.items()}  # Text from a sheet can't be pickled.
    return {"status": "refused", "text": first.cause, "finding": replace(first, values=plain)}


def main() -> None:
    answer = isolate()
    requests, sys.stdin = sys.stdin.buffer, open(os.devnull)  # noqa: SIM115
    source = pickle.load(requests)
    try:
        registry = load(source.sheet_paths)
        if source.kind == "torch":
            kernels = _torch_kernels(source)
        elif source.kind == "library":
            kernels = _library_kernels(source, registry)
        else:
            kernels = _python_kernels(source, registry)
    except OpsheetError as error:
        return answer(_refused(error))
    answer({"status": "ready", "text": "", "served": list(kernels)})
    while True:  # until the parent ends it
        answer(_run(pickle.load(requests), registry, kernels))


if __name__ == "__main__":
    main()
