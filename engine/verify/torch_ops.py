"""An op that torch has, as a kernel on numpy arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch

from ...registry import dtypes
from ..kernels.torch_names import identifier
from ..model.arrays import numpy_dtype

_Keywords: TypeAlias = dict[str, object]


def name(domain: str, op: str) -> str:
    return f"torch.ops.{identifier(domain)}.{identifier(op)}"


def on_arrays(domain: str, op: str) -> Callable[..., object] | None:
    """None if torch has no such op."""
    found = getattr(getattr(torch.ops, identifier(domain)), identifier(op), None)
    if found is None:
        return None

    overloads = [getattr(found, each) for each in getattr(found, "overloads", list)()]  # It may be a plain function.

    def torch_op(*inputs: object, **attributes: object) -> object:
        tensors = list(map(_to_torch, inputs))
        settings = {identifier(key): _to_torch(value) for key, value in attributes.items()}
        with torch.no_grad():
            for overload in overloads:
                if (keywords := _by_name(overload._schema, tensors, settings)) is not None:
                    return _to_numpy(overload(**keywords))
            return _to_numpy(found(*tensors, **{key: value for key, value in settings.items() if value is not None}))

    return torch_op


def _by_name(schema: torch.FunctionSchema, inputs: list[object], attributes: _Keywords) -> _Keywords | None:
    """The arguments for a schema in which attributes may stand between the inputs. None unless it has just these."""
    keywords: dict[str, object] = {}
    rest, unused = list(inputs), dict(attributes)
    for argument in schema.arguments:
        if name := next((each for each in (argument.name, f"{argument.name}_") if each in unused), None):
            if (value := unused.pop(name)) is not None or not argument.has_default_value():
                keywords[argument.name] = value
        elif rest:
            keywords[argument.name] = rest.pop(0)
        else:
            return None
    if rest or unused:
        return None
    return keywords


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
