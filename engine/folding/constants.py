"""The tensors of one graph that are the same in every run.

Their elements come from three places. Inference tracks those of small tensors. The file stores some. The rest, such as
a mask for a fixed length, is computed from these by onnx's reference evaluator, one node at a time, and is used only if
it has the dtype and the shape that inference gives.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import yaml
from onnx import GraphProto, NodeProto, TensorProto

from ...registry import dtypes
from ...registry.language.values import Tensor, Value
from ...registry.loading.builtin_files import COMPUTED_OPS
from ...registry.onnx_defs import onnx_version
from ...registry.symbolic.facts import Facts
from ...registry.text import yaml_reader
from ..lowering.nodes import numbered
from ..model import protos
from ..model.arrays import exact_array, numpy_dtype
from ..model.file import Model
from . import ops

MAX_ELEMENTS = 1 << 22  # of a tensor that is computed
MAX_BYTES = 1 << 29  # of all that are computed for one model
# A stored tensor with more is a weight, and is never read. Tables of positions get more room than floats.
MAX_STORED_BYTES = 4096
MAX_STORED_INDICES = 4096

PLAIN_DTYPES = frozenset(
    ["bool", "float16", "float32", "float64", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))]
)


@dataclass(frozen=True, slots=True, eq=False)
class Fixed:
    """The elements of a constant. Equal ones are one object."""

    array: np.ndarray


@dataclass(frozen=True, slots=True)
class _ComputedOps:
    groups: dict[str, str]  # the group of each op that may be computed
    faulty_here: set[str]  # the ops that the evaluator of the installed onnx gets wrong


@cache
def _computed_ops() -> _ComputedOps:
    groups, mended_in = yaml.load_all(COMPUTED_OPS.read_bytes(), yaml_reader.LOADER)
    return _ComputedOps(
        {op: group for group, members in groups.items() for op in members},
        {op for op, version in mended_in.items() if onnx_version() < tuple(version)},
    )


def is_pure(node: NodeProto) -> bool:
    """Whether it is an op that may be computed ahead, or merged with its repeat."""
    return node.op_type in _computed_ops().groups and ops.is_standard(node)


def must_stay(node: NodeProto) -> bool:
    """Whether it stays, though its output is constant, as long as something reads it."""
    return _computed_ops().groups.get(node.op_type) == "staying"


def settings(node: NodeProto) -> Hashable:
    """All that decides a node's outputs, apart from its inputs."""
    return node.op_type, tuple(map(bool, node.output)), tuple(each.SerializeToString() for each in node.attribute)


class Calculator:
    """Makes the constants of one model, and remembers them from pass to pass."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._by_content: dict[Hashable, Fixed] = {}
        self._by_value: dict[Tensor, Fixed | None] = {}
        self._results: dict[Hashable, list[Fixed] | None] = {}
        self._bytes_left = MAX_BYTES
        self.written: set[str] = set()  # the names of constants that folding made, which are no weights

    def _fixed(self, array: np.ndarray) -> Fixed:
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self._by_content:
            self._by_content[key] = Fixed(np.frombuffer(key[2], array.dtype).reshape(array.shape))
        return self._by_content[key]

    def of_value(self, value: Tensor) -> Fixed | None:
        """If inference knows each element as a plain number."""
        if value not in self._by_value:
            self._by_value[value] = self._from_elements(value)
        return self._by_value[value]

    def _from_elements(self, value: Tensor) -> Fixed | None:
        shape = [size for size in value.shape or () if isinstance(size, int)]
        if value.dtype not in PLAIN_DTYPES or value.shape is None or len(shape) < len(value.shape):
            return None
        elements = value.value or ()
        if len(elements) != math.prod(shape) or not all(isinstance(each, int | np.floating) for each in elements):
            return None
        try:
            return self._fixed(exact_array(elements, numpy_dtype(value.dtype)).reshape(shape))
        except OverflowError:  # a size that has turned out to be a number, and too large for its dtype
            return None

    def of_stored(self, name: str, tensor: TensorProto) -> Fixed | None:
        """Unless it is a weight, or lies in a file that is not there."""
        dtype = dtypes.NAMES.get(tensor.data_type)
        if dtype not in PLAIN_DTYPES:
            return None
        if dtype in ("int32", "int64"):
            is_weight = math.prod(tensor.dims) > MAX_STORED_INDICES
        else:
            is_weight = math.prod(tensor.dims) * numpy_dtype(dtype).itemsize > MAX_STORED_BYTES
        is_ours = name in self.written and tensor.name == name
        if (is_weight and not is_ours) or (array := self._model.array(tensor)) is None:
            return None
        return self._fixed(array)

    def run(
        self, node: NodeProto, inputs: Sequence[Fixed | None], expected: Sequence[Value], facts: Facts, opset: int
    ) -> list[Fixed] | None:
        """The node's outputs. None if they may be too large, or if the evaluator does not give what is `expected`."""
        if opset < ops.OLDEST_OPSET or not all(_is_small(value, facts) for value in expected):
            return None
        if node.op_type in _computed_ops().faulty_here:
            return None
        key = (settings(node), opset, *inputs)
        if key not in self._results:
            self._results[key] = None
            if self._bytes_left > 0 and (arrays := _evaluated(node, inputs, opset)) is not None:
                self._bytes_left -= sum(array.nbytes for array in arrays)
                self._results[key] = list(map(self._fixed, arrays))
        results = self._results[key]
        if results is None or len(results) != len(expected) or not all(map(_fits, results, expected)):
            return None
        return results


def _is_small(value: Value, facts: Facts) -> bool:
    if value.dtype not in PLAIN_DTYPES or value.shape is None:
        return False
    return math.prod(facts.bounds.range(size)[1] for size in value.shape) <= MAX_ELEMENTS


def _fits(result: Fixed, expected: Value) -> bool:
    assert expected.dtype and expected.shape is not None
    array = result.array
    if array.dtype != numpy_dtype(expected.dtype) or array.ndim != len(expected.shape):
        return False
    return all(size == actual for size, actual in zip(expected.shape, array.shape) if isinstance(size, int))


def _evaluated(node: NodeProto, inputs: Sequence[Fixed | None], opset: int) -> list[np.ndarray] | None:
    from onnx.reference import ReferenceEvaluator

    alone = protos.copied(node)
    alone.domain = ""
    alone.input[:], alone.output[:] = numbered("input", inputs), numbered("output", node.output)
    feeds = {name: given.array for name, given in zip(alone.input, inputs) if given}
    graph = GraphProto(node=[alone])  # A bare node would be read at the newest opset.
    for name in alone.output:
        graph.output.add(name=name)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            results = ReferenceEvaluator(graph, opsets={"": opset}).run(None, feeds)
    except Exception:  # Its ops raise what numpy raises. The node then stays.
        return None
    return [np.asarray(result) for result in results]
