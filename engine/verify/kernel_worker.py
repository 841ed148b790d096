"""The process in which the user's own kernels run. It reads a `KernelSource`, then `KernelRequest`s."""

from __future__ import annotations

import importlib.util
import os
import pickle
import sys
from collections.abc import Mapping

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
from .user_module import imported
from .worker import isolate

_MOST_ELEMENTS = 256  # that are compared with a sheet's `value`
_ByOp = Mapping[tuple[str, str], Kernel]


def _python_kernels(source: KernelSource, registry: Registry) -> _ByOp:
    given = getattr(imported(source.module, must_be_file=True), "KERNELS", None)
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

    imported(source.module)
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
    return {"status": "refused", "text": first.cause, "finding": first}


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
