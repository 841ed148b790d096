"""torch: `torch.ops.<domain>.<Op>`, which runs the body, traces by the sheet, and exports as the custom node."""

from __future__ import annotations

import keyword
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias, TypeVar

import numpy as np
import torch
from onnx import NodeProto, helper

from ...registry import dtypes
from ...registry.diagnostics import fault
from ...registry.language.pattern import ContainerForm, walk
from ...registry.language.values import Tensor, Value
from ...registry.rules.rule import Rule
from ...registry.sheets.signature import Slot, spread
from ...registry.symbolic.conditions import AllOf, AnyOf, Differs, Open, symbols
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ..lowering import nodes, run_body
from .common import Host, HostSizes, Op, fullest_node, naming, needing_opset, outputs_of, reads_opset

_KINDS = {"int": "int", "float": "float", "bool": "bool", "string": "str", "dtype": "ScalarType"}
_KINDS |= {"ints": "int[]", "floats": "float[]", "strings": "str[]"}
_DTYPES = {
    kind: name
    for kind in vars(torch).values()
    if isinstance(kind, torch.dtype)
    if (name := dtypes.canonical(str(kind).removeprefix("torch.")))
}
_TORCH_DTYPES = {name: kind for kind, name in _DTYPES.items()}
_OPERATIONS = {"+": operator.add, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
_OPERATIONS |= {"min": torch.sym_min, "max": torch.sym_max}
_COUNT = "num_outputs_"  # the argument of an op with a variadic output
_OPSET = "opset_"  # the argument of an op whose sheet reads `node.opset`

# What stands for one input or output of a sheet: a variadic one is a list, and an absent one is None.
_Group: TypeAlias = torch.Tensor | list[torch.Tensor] | None
_Keywords: TypeAlias = Mapping[str, object]
_Item = TypeVar("_Item")


def _identifier(name: str) -> str:
    """A dot in a namespace raises, and then breaks every later ONNX export of the process."""
    if keyword.iskeyword(name):
        return f"{name}_"
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)


class _Torch(Host):
    def __init__(self) -> None:
        super().__init__()
        self._libraries: dict[Op, list[torch.library.Library]] = {}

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
        namespace, name, kernel = _identifier(op.domain), _identifier(op.name), _TorchKernel(op)
        library = torch.library.Library(namespace, "FRAGMENT")
        self._libraries[op] = [library]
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


@dataclass(frozen=True, slots=True)
class _OutputType:
    shape: list[int | torch.SymInt]
    dtype: torch.dtype


class _TorchKernel:
    """One op's three faces: `run` computes, `fake` gives shapes to a trace, and `front` is what the user calls.

    Tensors come by position, and attributes by keyword. One that is None takes the sheet's default.
    """

    inner: torch.library.CustomOpDef

    def __init__(self, op: Op) -> None:
        self.op, self.version = op, op.versions[-1]
        self.rule = op.rule_from(self.version, op.versions)
        declared = self.rule.signature.attributes.values()
        self.attributes = {_identifier(each.name): each for each in declared if each.type in _KINDS}
        self.schema = f"({', '.join(self._parameters())}) -> {self._returns()}"

    def _parameters(self) -> Iterator[str]:
        slots = self.rule.signature.inputs
        for index, slot in enumerate(slots):
            parameter = f"{_schema_type(slot)} {_identifier(slot.port.name)}"
            if all(later.optional and not later.variadic for later in slots[index:]):
                parameter += "=None"
            yield parameter
        if keywords := list(self._keyword_parameters()):
            yield "*"
            yield from keywords

    def _keyword_parameters(self) -> Iterator[str]:
        for name, attribute in self.attributes.items():
            if attribute.required:
                yield f"{_KINDS[attribute.type]} {name}"
            else:
                yield f"{_KINDS[attribute.type]}? {name}=None"
        if any(slot.variadic for slot in self.rule.signature.outputs):
            yield f"int? {_COUNT}=None"
        if reads_opset(self.rule.sheet):
            yield f"int? {_OPSET}=None"

    def _returns(self) -> str:
        kinds = [_schema_type(slot) for slot in self.rule.signature.outputs]
        if len(kinds) == 1:
            return kinds[0]
        return f"({', '.join(kinds)})"

    def _grouped(self, results: Sequence[torch.Tensor | None]) -> _Group | tuple[_Group, ...]:
        groups = [group for _, group in spread(self.rule.signature.outputs, results)]
        if len(groups) == 1:
            return groups[0]
        return tuple(groups)

    def _rule(self, keywords: _Keywords) -> Rule:
        """There is no model to import a version, so `node.opset` is unknown unless the caller gives it."""
        opset = _int_keyword(keywords, _OPSET)
        if opset is None:
            return self.rule
        if opset < self.version:
            cause = f"`{_OPSET}` is {opset}, and torch has only the newest sheet, which starts at {self.version}"
            raise fault("bad-argument", cause, opset=opset, since=self.version)
        return self.op.rule(opset)

    def _settings(self, keywords: _Keywords) -> dict[str, object]:
        """The attributes that are given, as ONNX has them."""
        return {
            self.attributes[name].outside: _as_attribute(value)
            for name, value in keywords.items()
            if value is not None and name in self.attributes
        }

    def _exported(self, keywords: _Keywords) -> dict[str, object]:
        """torch can't write an empty list, so one must be the default, and is left out."""
        settings, declared = self._settings(keywords), self.rule.signature.attributes
        empty = [name for name, value in settings.items() if isinstance(value, list | tuple) and not value]
        for name in empty:
            if declared[name].default not in ([], ()):
                cause = f"{self.op}: torch can't export the empty list `{name}`"
                help = "Leave it out, or make `[]` its default in the sheet."
                raise fault("bad-attribute", cause, help=help, qualified_op=str(self.op), attribute=name)
        return {name: value for name, value in settings.items() if name not in empty}

    def _exported_version(self, keywords: _Keywords) -> int | None:
        if not self.op.onnx_domain:  # The exporter chooses the default domain's.
            return None
        return _int_keyword(keywords, _OPSET) or self.version

    def _node(self, rule: Rule, inputs: Sequence[Value | None], keywords: _Keywords) -> NodeProto:
        node = fullest_node(rule, inputs, self._settings(keywords), _int_keyword(keywords, _COUNT))
        if node is None:
            raise fault("ambiguous-node", "the number of outputs is up to the caller", help=f"Pass `{_COUNT}=N`.")
        return node

    def run(self, /, *arguments: _Group, **keywords: object) -> _Group | tuple[_Group, ...]:
        tensors = _flat(arguments)
        arrays = [_to_array(tensor) for tensor in tensors]
        with naming(self.op):
            rule = self._rule(keywords)
            node = self._node(rule, [nodes.type_of(array) for array in arrays], keywords)
            with needing_opset(rule, "in torch no model says which version it imports", f"Pass `{_OPSET}=N`."):
                results = run_body.run_body(rule, node, arrays)
        return self._grouped([_to_tensor(array, _device(tensors)) for array in results])

    def _types(
        self, tensors: Sequence[torch.Tensor | None], keywords: _Keywords, fresh: Callable[[], torch.SymInt]
    ) -> list[_OutputType | None]:
        """The type of each output, or None where it is absent. `fresh` makes a size that the data decides."""
        sizes, facts = HostSizes[torch.SymInt](), Facts()

        def size(dim: Dim | None) -> int | torch.SymInt:
            if dim is None:
                return fresh()
            return sizes.fold(dim, _OPERATIONS, lambda _: fresh())

        def typed(value: Value) -> _OutputType:
            if value.shape is None or value.dtype not in _TORCH_DTYPES:
                cause = "torch can't trace an output whose rank or dtype the sheet does not give, or that torch lacks"
                raise fault("bad-dim", cause, self.rule.sheet.place)
            return _OutputType(list(map(size, value.shape)), _TORCH_DTYPES[value.dtype])

        with naming(self.op):
            rule = self._rule(keywords)
            inputs = [_traced_type(tensor, sizes) for tensor in tensors]
            node = self._node(rule, inputs, keywords)
            outputs = outputs_of(rule, node, inputs, facts)
            for fact in (*facts.constraints, *facts.assumptions):
                if all(map(sizes.knows, symbols(fact.condition))):
                    torch._check(_holds(fact.condition, size), lambda: f"{self.op}: these sizes don't meet its sheet")
            return nodes.with_gaps(node.output, [typed(value) for name, value in zip(node.output, outputs) if name])

    def fake(self, /, *arguments: _Group, **keywords: object) -> _Group | tuple[_Group, ...]:
        tensors = _flat(arguments)
        types = self._types(tensors, keywords, lambda: torch.library.get_ctx().new_dynamic_size())
        device = _device(tensors)
        return self._grouped([each and torch.empty(each.shape, dtype=each.dtype, device=device) for each in types])

    def front(self, /, *arguments: _Group, **keywords: object) -> _Group | tuple[_Group, ...]:
        if not torch.onnx.is_in_onnx_export():
            return self.inner(*arguments, **keywords)
        tensors = _flat(arguments)
        types = self._types(tensors, keywords, _unread_size)
        # torch can't leave out an output before the last, so a scalar holds its place.
        written = [each or _OutputType([], torch.float32) for each in _without_last_gaps(types)]
        outputs = torch.onnx.ops.symbolic_multi_out(
            f"{self.op.onnx_domain}::{self.op.name}",
            tensors,
            self._exported(keywords),
            dtypes=[each.dtype for each in written],
            shapes=[each.shape for each in written],
            version=self._exported_version(keywords),
        )
        return self._grouped([each and outputs[index] for index, each in enumerate(types)])


def _schema_type(slot: Slot) -> str:
    if slot.variadic:
        return "Tensor[]"
    if slot.optional:
        return "Tensor?"
    return "Tensor"


def _int_keyword(keywords: _Keywords, name: str) -> int | None:
    value = keywords.get(name)
    assert value is None or isinstance(value, int)  # torch has checked it against the schema
    return value


def _as_attribute(value: object) -> object:
    if isinstance(value, torch.dtype):
        return dtypes.CODES.get(_DTYPES.get(value, ""), 0)
    if isinstance(value, bool):
        return int(value)
    return value


def _flat(arguments: Sequence[_Group]) -> list[torch.Tensor | None]:
    """The arguments as a node's inputs."""
    tensors: list[torch.Tensor | None] = []
    for given in arguments:
        if isinstance(given, list | tuple):
            tensors.extend(given)
        else:
            tensors.append(given)
    return _without_last_gaps(tensors)


def _without_last_gaps(items: Sequence[_Item]) -> list[_Item]:
    kept = list(items)
    while kept and kept[-1] is None:
        kept.pop()
    return kept


def _traced_type(tensor: torch.Tensor | None, sizes: HostSizes[torch.SymInt]) -> Tensor | None:
    if tensor is None:
        return None

    def dim(size: int | torch.SymInt) -> Dim:
        if isinstance(size, int):
            return size
        return sizes.symbol(size, str(size))  # `int()` or an `if` on a symbolic size would fix it.

    return Tensor(_DTYPES.get(tensor.dtype), tuple(map(dim, tensor.shape)))


def _device(tensors: Sequence[torch.Tensor | None]) -> torch.device | str:
    return next((tensor.device for tensor in tensors if tensor is not None), "cpu")


def _unread_size() -> torch.SymInt:
    """Outside a fake kernel, only an op can make a data-dependent size. No ONNX node reads it, so it is dropped."""
    size = torch.empty((), dtype=torch.int64).item()
    torch._check(size >= 0)
    return size


def _holds(condition: Open, size: Callable[[Dim], int | torch.SymInt]) -> bool | torch.SymBool:
    """The condition in torch's symbolic numbers. `and` and `or` would fix them, so it uses `&` and `|`."""
    if isinstance(condition, AllOf):
        return reduce(operator.and_, [_holds(part, size) for part in condition.parts])
    if isinstance(condition, AnyOf):
        return reduce(operator.or_, [_holds(part, size) for part in condition.parts])
    base = size(condition.base)
    if isinstance(condition, Differs):
        return base != condition.value
    if condition.low == condition.high:
        return base == condition.low
    limits = []
    if condition.low is not None:
        limits.append(base >= condition.low)
    if condition.high is not None:
        limits.append(base <= condition.high)
    return reduce(operator.and_, limits)


def _to_array(tensor: torch.Tensor | None) -> np.ndarray | None:
    """By way of the bytes, since `Tensor.numpy` refuses bfloat16 and the float8 dtypes."""
    if tensor is None:
        return None
    if tensor.dtype not in _DTYPES:
        raise fault("dtype-mismatch", f"ONNX has no dtype {tensor.dtype}", dtype=str(tensor.dtype))
    kind = helper.tensor_dtype_to_np_dtype(dtypes.CODES[_DTYPES[tensor.dtype]])
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.detach().reshape(-1))
    return flat.view(torch.uint8).numpy().view(kind).reshape(tuple(tensor.shape))


def _to_tensor(array: nodes.Data | None, device: torch.device | str) -> torch.Tensor | None:
    """A copy: an output must not share memory with an input or another output."""
    if array is None:
        return None
    assert isinstance(array, np.ndarray)  # An op that gives a sequence is not registered.
    result = torch.empty(array.size, dtype=_TORCH_DTYPES[dtypes.NAMES[helper.np_dtype_to_tensor_dtype(array.dtype)]])
    result.view(torch.uint8).numpy().view(array.dtype)[:] = array.ravel()
    return result.reshape(array.shape).clone().to(device)
