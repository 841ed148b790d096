"""An op that torch has, as a kernel on numpy arrays."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch

from ...registry import dtypes
from ..kernels.torch_names import identifier
from ..model.arrays import numpy_dtype


def name(domain: str, op: str) -> str:
    return f"torch.ops.{identifier(domain)}.{identifier(op)}"


def on_arrays(domain: str, op: str) -> Callable[..., object] | None:
    """None if torch has no such op."""
    found = getattr(getattr(torch.ops, identifier(domain)), identifier(op), None)
    if found is None:
        return None

    def torch_op(*inputs: object, **attributes: object) -> object:
        keywords = {identifier(key): _to_torch(value) for key, value in attributes.items() if value is not None}
        with torch.no_grad():
            return _to_numpy(found(*map(_to_torch, inputs), **keywords))

    return torch_op


def _to_torch(value: object) -> object:
    """A tensor shares the array's memory, so a change in place is seen. `from_numpy` refuses bfloat16."""
    if isinstance(value, list):
        return list(map(_to_torch, value))
    if isinstance(value, np.dtype):
        return getattr(torch, value.name)
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.isbuiltin == 1:
        return torch.from_numpy(value)
    return torch.from_numpy(value.view(f"int{8 * value.itemsize}")).view(_to_torch(value.dtype))


def _to_numpy(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_to_numpy, value))
    if not isinstance(value, torch.Tensor):
        return value
    tensor = value.detach().cpu()
    dtype = dtypes.canonical(str(tensor.dtype).removeprefix("torch."))
    if dtype is None or numpy_dtype(dtype).isbuiltin == 1:
        return tensor.numpy()
    return tensor.view(getattr(torch, f"int{8 * tensor.itemsize}")).numpy().view(numpy_dtype(dtype))
