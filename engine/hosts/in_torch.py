"""torch: `torch.ops.<domain>.<Op>`, which runs the body, traces by the sheet, and exports as the custom node."""

from __future__ import annotations

import keyword
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
import torch
from onnx import NodeProto, helper

from ...registry import dtypes
from ...registry.diagnostics import fault
from ...registry.language.pattern import ContainerForm, walk
from ...registry.language.values import Tensor, Value
from ...registry.sheets.signature import spread
from ...registry.symbolic.conditions import AllOf, AnyOf, Differs, Open, symbols
from ...registry.symbolic.facts import Facts
from ..lowering import nodes, run_body
from .common import Host, Op, Sizes, fullest_node, naming, outputs_of

_KINDS = {"int": "int", "float": "float", "bool": "bool", "string": "str", "dtype": "ScalarType"}
_KINDS |= {"ints": "int[]", "floats": "float[]", "strings": "str[]"}
_DTYPES = {
    kind: name
    for kind in vars(torch).values()
    if isinstance(kind, torch.dtype)
    if (name := dtypes.canonical(str(kind)[6:]))
}
_TORCH_DTYPES = {name: kind for kind, name in _DTYPES.items()}
_OPERATIONS = {"+": operator.add, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
_OPERATIONS |= {"min": torch.sym_min, "max": torch.sym_max}
_COUNT = "num_outputs_"  # the argument of an op with a variadic output


def _identifier(name: str) -> str:
    """A dot in a namespace raises, and then breaks every later ONNX export of the process."""
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII) + "_" * keyword.iskeyword(name)


class _Torch(Host):
    def __init__(self) -> None:
        super().__init__()
        self._libraries: dict[Op, list[Any]] = {}

    def has(self, op: Op) -> bool:
        return hasattr(getattr(torch.ops, _identifier(op.domain)), _identifier(op.name))

    def refusal(self, op: Op) -> str | None:
        signature = op.rule(op.versions[-1]).signature
        forms = (form for slot in (*signature.inputs, *signature.outputs) for form in walk(slot.port.pattern.form))
        if any(isinstance(form, ContainerForm) for form in forms):
            return "a torch op takes and gives only tensors"
        if any(each.required and each.type not in _KINDS for each in signature.attributes.values()):
            return "a torch op can't have a tensor or a graph as an attribute"
        if not signature.outputs:
            return "it has no output"
        return super().refusal(op)

    def install(self, op: Op) -> None:
        """The public op is a thin front, so that an export sees it before it becomes the op that runs."""
        namespace, name, kernel = _identifier(op.domain), _identifier(op.name), _Kernel(op)
        self._libraries[op] = [library := torch.library.Library(namespace, "FRAGMENT")]
        kernel.inner = torch.library.custom_op(
            f"{namespace}::{name}_run", kernel.run, mutates_args=(), schema=kernel.schema
        )
        self._libraries[op].append(kernel.inner._lib)
        kernel.inner.register_fake(kernel.fake)
        library.define(name + kernel.schema)
        library.impl(name, kernel.front, "CompositeImplicitAutograd")

    def uninstall(self, op: Op) -> None:
        for library in self._libraries.pop(op, ()):
            library._destroy()


HOST = _Torch()


class _Kernel:
    """Tensors come by position, and attributes by keyword. One that is None takes the sheet's default."""

    inner: Any

    def __init__(self, op: Op) -> None:
        self.op, self.version = op, op.versions[-1]
        self.rule = op.rule(self.version)
        declared = self.rule.signature.attributes.values()
        self.attributes = {_identifier(each.name): each for each in declared if each.type in _KINDS}
        self.schema = f"({', '.join(self._parameters())}) -> {self._returns()}"

    def _parameters(self) -> Iterator[str]:
        slots = self.rule.signature.inputs
        for index, slot in enumerate(slots):
            can_omit = all(later.optional and not later.variadic for later in slots[index:])
            kind = "Tensor[]" if slot.variadic else "Tensor?" if slot.optional else "Tensor"
            yield f"{kind} {_identifier(slot.port.name)}{'=None' * can_omit}"
        keywords = [
            f"{_KINDS[each.type]} {name}" if each.required else f"{_KINDS[each.type]}? {name}=None"
            for name, each in self.attributes.items()
        ]
        keywords += [f"int? {_COUNT}=None"] * any(slot.variadic for slot in self.rule.signature.outputs)
        yield from ["*", *keywords] if keywords else []

    def _returns(self) -> str:
        kinds = [
            "Tensor[]" if s.variadic else "Tensor?" if s.optional else "Tensor" for s in self.rule.signature.outputs
        ]
        return kinds[0] if len(kinds) == 1 else f"({', '.join(kinds)})"

    def _flat(self, arguments: Sequence[Any]) -> list[Any]:
        tensors = [each for given in arguments for each in (given if isinstance(given, list | tuple) else [given])]
        while tensors and tensors[-1] is None:
            tensors.pop()
        return tensors

    def _grouped(self, results: Sequence[Any]) -> Any:
        groups = [group for _, group in spread(self.rule.signature.outputs, results)]
        return groups[0] if len(groups) == 1 else tuple(groups)

    def _settings(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """The attributes that are given, as ONNX has them."""
        given = {self.attributes[name].outside: v for name, v in keywords.items() if v is not None and name != _COUNT}
        return {
            name: dtypes.CODES.get(_DTYPES.get(v, ""), 0)
            if isinstance(v, torch.dtype)
            else int(v)
            if isinstance(v, bool)
            else v
            for name, v in given.items()
        }

    def _exported(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """torch can't write an empty list, so one must be the default, and is left out."""
        settings, declared = self._settings(keywords), self.rule.signature.attributes
        empty = [name for name, value in settings.items() if isinstance(value, list | tuple) and not value]
        for name in empty:
            if declared[name].default not in ([], ()):
                message = f"{self.op}: torch can't export the empty list `{name}`"
                raise fault("bad-attribute", f"{message}\nLeave it out, or make `[]` its default in the sheet.")
        return {name: value for name, value in settings.items() if name not in empty}

    def _node(self, inputs: Sequence[Value | None], keywords: dict[str, Any]) -> NodeProto:
        if (node := fullest_node(self.rule, inputs, self._settings(keywords), keywords.get(_COUNT))) is None:
            raise fault("ambiguous-node", f"the number of outputs is up to the caller\nPass `{_COUNT}=N`.")
        return node

    def run(self, /, *arguments: Any, **keywords: Any) -> Any:
        tensors = self._flat(arguments)
        device = _device(tensors)
        arrays = [None if tensor is None else _to_array(tensor) for tensor in tensors]
        with naming(self.op):
            node = self._node(list(map(nodes.type_of, arrays)), keywords)
            results = run_body.run_body(self.rule, node, arrays)
        return self._grouped([None if array is None else _to_tensor(array).to(device) for array in results])

    def _types(self, tensors: Sequence[Any], keywords: dict[str, Any], fresh: Callable[[], Any]) -> list[Any]:
        """The shape and dtype of each output, or None. `fresh` makes a size that the data decides."""
        sizes, facts = Sizes(), Facts()

        def read(tensor: Any) -> Tensor:  # `int()` or an `if` on a symbolic size would fix it
            shape = tuple(n if isinstance(n, int) else sizes.symbol(n, str(n)) for n in tensor.shape)
            return Tensor(_DTYPES.get(tensor.dtype), shape)

        def size(dim: Any) -> Any:
            return sizes.fold(dim, _OPERATIONS, lambda _: fresh())

        def typed(value: Value) -> tuple[list[Any], Any]:
            if value.shape is None or value.dtype not in _TORCH_DTYPES:
                message = "torch can't trace an output whose rank or dtype the sheet does not give, or that torch lacks"
                raise fault("bad-dim", message, self.rule.sheet.place)
            return list(map(size, value.shape)), _TORCH_DTYPES[value.dtype]

        with naming(self.op):
            node = self._node(inputs := [None if each is None else read(each) for each in tensors], keywords)
            outputs = outputs_of(self.rule, node, inputs, facts)
            for fact in (*facts.constraints, *facts.assumptions):
                if all(map(sizes.knows, symbols(fact.condition))):
                    torch._check(_holds(fact.condition, size), lambda: f"{self.op}: these sizes don't meet its sheet")
            return [typed(value) if name else None for name, value in zip(node.output, outputs)]

    def fake(self, /, *arguments: Any, **keywords: Any) -> Any:
        tensors = self._flat(arguments)
        types = self._types(tensors, keywords, lambda: torch.library.get_ctx().new_dynamic_size())
        return self._grouped([each and torch.empty(each[0], dtype=each[1], device=_device(tensors)) for each in types])

    def front(self, /, *arguments: Any, **keywords: Any) -> Any:
        if not torch.onnx.is_in_onnx_export():
            return self.inner(*arguments, **keywords)
        types = self._types(tensors := self._flat(arguments), keywords, _unread_size)
        shapes, kinds = zip(*(each or ([], torch.float32) for each in self._flat([types])))
        outputs = torch.onnx.ops.symbolic_multi_out(
            f"{self.op.onnx_domain}::{self.op.name}",
            tensors,
            self._exported(keywords),
            dtypes=list(kinds),
            shapes=list(shapes),
            version=self.version if self.op.onnx_domain else None,
        )
        return self._grouped([each and outputs[index] for index, each in enumerate(types)])


def _device(tensors: Sequence[Any]) -> Any:
    return next((tensor.device for tensor in tensors if tensor is not None), "cpu")


def _unread_size() -> Any:
    """Outside a fake kernel, only an op can make a data-dependent size. No ONNX node reads it, so it is dropped."""
    size = torch.empty((), dtype=torch.int64).item()
    torch._check(size >= 0)
    return size


def _holds(condition: Open, size: Any) -> Any:
    if isinstance(condition, AllOf | AnyOf):
        parts = [_holds(part, size) for part in condition.parts]
        return reduce(operator.and_ if isinstance(condition, AllOf) else operator.or_, parts)
    core = size(condition.base)
    if isinstance(condition, Differs):
        return core != condition.value
    if condition.low == condition.high:
        return core == condition.low
    ends = [(operator.ge, condition.low), (operator.le, condition.high)]
    return reduce(operator.and_, [compare(core, end) for compare, end in ends if end is not None])


def _to_array(tensor: Any) -> np.ndarray[Any, Any]:
    """By way of the bytes, since `Tensor.numpy` refuses bfloat16 and the float8 dtypes."""
    if tensor.dtype not in _DTYPES:
        raise fault("dtype-mismatch", f"ONNX has no dtype {tensor.dtype}")
    kind = helper.tensor_dtype_to_np_dtype(dtypes.CODES[_DTYPES[tensor.dtype]])
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.detach().reshape(-1))
    return flat.view(torch.uint8).numpy().view(kind).reshape(tuple(tensor.shape))


def _to_tensor(array: np.ndarray[Any, Any]) -> Any:
    """A copy: an output must not share memory with an input or another output."""
    result = torch.empty(array.size, dtype=_TORCH_DTYPES[dtypes.NAMES[helper.np_dtype_to_tensor_dtype(array.dtype)]])
    result.view(torch.uint8).numpy().view(array.dtype)[:] = array.ravel()
    return result.reshape(array.shape).clone()
