"""One call of a sheet's op in torch: as a node, and then run, traced or exported."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import torch
from onnx import NodeProto

from ...registry import dtypes
from ...registry.diagnostics import fault
from ...registry.language.pattern import ComputedHead, TypeVariable, tensor_forms
from ...registry.language.scope import Scope
from ...registry.language.values import Tensor, Value
from ...registry.rules.rule import Rule
from ...registry.sheets.possible_dtypes import port_dtypes
from ...registry.sheets.signature import Slot
from ...registry.symbolic.conditions import symbols
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..kernels.runner import runner_for
from ..lowering import nodes, places
from . import torch_schema, torch_values
from .common import HostSizes, Op, OpVersion, fullest_node, naming, needing_opset, outputs_of
from .torch_schema import COUNT, OPSET
from .torch_values import DTYPES, TORCH_DTYPES, Operand, TorchNumber

_OPERATIONS = {"+": operator.add, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
_OPERATIONS |= {"min": torch.sym_min, "max": torch.sym_max}

# What stands for one input or output of a sheet: a variadic one is a list, and an absent one is None.
TorchGroup: TypeAlias = torch.Tensor | list[torch.Tensor] | None
TorchArgument: TypeAlias = TorchGroup | TorchNumber
TorchResult: TypeAlias = TorchGroup | tuple[TorchGroup, ...]
Keywords: TypeAlias = Mapping[str, object]


def newest(op: Op) -> OpVersion:
    return op.starting_at(op.versions[-1], op.versions)


@dataclass(frozen=True, slots=True)
class _OutputType:
    shape: list[int | torch.SymInt]
    dtype: torch.dtype


@dataclass(frozen=True, slots=True)
class _TorchCall:
    """One call as a node. `operands` are its inputs, `inputs` their types, and `sizes` has their symbolic sizes."""

    rule: Rule
    node: NodeProto
    settings: dict[str, object]
    operands: list[Operand | None]
    inputs: list[Value | None]
    sizes: HostSizes[torch.SymInt]

    @property
    def device(self) -> torch.device | str:
        return next((each.device for each in self.operands if isinstance(each, torch.Tensor)), "cpu")

    def grouped(self, results: Sequence[torch.Tensor | None]) -> TorchResult:
        """The node's outputs as the op returns them."""
        found = places.output_places(self.rule, self.inputs, self.settings, len(results))
        groups: list[TorchGroup] = []
        for slot, at in zip(self.rule.signature.outputs, found):
            if slot.variadic:
                groups.append([each for each in results[at.start : at.stop] if each is not None])
            else:
                groups.append(results[at.start] if at else None)
        if len(groups) == 1:
            return groups[0]
        return tuple(groups)


class TorchSheet:
    """`run` computes, `fake` gives shapes to a trace, `export` writes the node, and `front` is what the user calls.

    Inputs come by position, and attributes by keyword. One that is None takes the sheet's default.
    """

    inner: torch.library.CustomOpDef

    def __init__(self, op: Op, rule: Rule) -> None:
        self.op, self.version, self.newest = op, op.versions[-1], newest(op)
        self.rule = rule

    def _version(self, keywords: Keywords) -> OpVersion:
        """There is no model to import a version, so `node.opset` is unknown unless the caller gives it."""
        opset = _int_keyword(keywords, OPSET)
        if opset is None:
            return self.newest
        if opset < self.version:
            cause = f"`{OPSET}` is {opset}, and torch has only the newest sheet, which starts at {self.version}"
            raise fault("bad-argument", cause, opset=opset, since=self.version)
        return self.op.at(opset)

    def _call(self, arguments: Sequence[TorchArgument], keywords: Keywords, is_traced: bool = True) -> _TorchCall:
        """Unless it is traced, the rule sees the elements of small tensors too."""
        settings = settings_of(self.rule, keywords)
        rule = self._version(keywords).rule(settings)
        operands, sizes = _operands(rule, arguments, settings), HostSizes[torch.SymInt]()
        if is_traced:
            inputs = [torch_values.traced_type(each, sizes) for each in operands]
        else:
            inputs = list(map(torch_values.real_type, operands))
        node = fullest_node(rule, inputs, settings, _int_keyword(keywords, COUNT))
        if node is None:
            raise fault("ambiguous-node", "the number of outputs is up to the caller", help=f"Pass `{COUNT}=N`.")
        return _TorchCall(rule, node, settings, operands, inputs, sizes)

    def run(self, /, *arguments: TorchArgument, **keywords: object) -> TorchResult:
        with naming(self.op):
            call = self._call(arguments, keywords, is_traced=False)
            arrays = list(map(torch_values.to_array, call.operands))
            with needing_opset(call.rule, "in torch no model says which version it imports", f"Pass `{OPSET}=N`."):
                runner = runner_for(call.rule, call.node, self.op.kernels.of(call.rule))
                results = runner(arrays, are_copies=True, may_omit=True)
        return call.grouped([torch_values.to_tensor(array, call.device) for array in results])

    def _types(self, call: _TorchCall, fresh: Callable[[], torch.SymInt]) -> list[_OutputType | None]:
        """The type of each output, or None where it is absent. `fresh` makes a size that the data decides."""
        facts, wanted = Facts(), call.node.output

        def size(dim: Dim | None) -> int | torch.SymInt:
            if dim is None:
                return fresh()
            return call.sizes.fold(dim, _OPERATIONS, lambda _: fresh())

        def typed(value: Value) -> _OutputType:
            if value.shape is None or value.dtype not in TORCH_DTYPES:
                cause = "torch can't trace an output whose rank or dtype the sheet does not give, or that torch lacks"
                raise fault("bad-dim", cause, self.rule.sheet.place)
            return _OutputType(list(map(size, value.shape)), TORCH_DTYPES[value.dtype])

        outputs = outputs_of(call.rule, call.node, call.inputs, facts)
        for fact in (*facts.constraints, *facts.assumptions):
            if all(map(call.sizes.knows, symbols(fact.condition))):
                holds = torch_values.holds(fact.condition, size)
                torch._check(holds, lambda: f"{self.op}: these sizes don't meet its sheet")
        return nodes.with_gaps(wanted, [typed(value) for name, value in zip(wanted, outputs) if name])

    def fake(self, /, *arguments: TorchArgument, **keywords: object) -> TorchResult:
        with naming(self.op):
            call = self._call(arguments, keywords)
            types = self._types(call, lambda: torch.library.get_ctx().new_dynamic_size())
        return call.grouped([each and torch.empty(each.shape, dtype=each.dtype, device=call.device) for each in types])

    def front(self, /, *arguments: TorchArgument, **keywords: object) -> TorchResult:
        if torch.onnx.is_in_onnx_export():
            result = self.export(*arguments, **keywords)
        else:
            result = self.inner(*arguments, **keywords)
        return in_place(self.rule, arguments, result)

    def export(self, /, *arguments: TorchArgument, **keywords: object) -> TorchResult:
        with naming(self.op):
            return self._export(self._call(arguments, keywords), keywords)

    def _export(self, call: _TorchCall, keywords: Keywords) -> TorchResult:
        _check_last_gaps(call)
        types = self._types(call, torch_values.unread_size)
        kept = list(types)
        has_list = any(slot.variadic for slot in call.rule.signature.outputs)  # Its length may depend on the total.
        while kept and kept[-1] is None and not has_list:
            kept.pop()
        # torch can't leave out an output before the last, so a scalar holds its place.
        written = [each or _OutputType([], torch.float32) for each in kept]
        outputs = torch.onnx.ops.symbolic_multi_out(
            f"{self.op.onnx_domain}::{self.op.name}",
            list(map(torch_values.as_tensor, call.operands)),
            _exported_attributes(call),
            dtypes=[each.dtype for each in written],
            shapes=[each.shape for each in written],
            version=self._exported_version(keywords),
        )
        return call.grouped([each and outputs[index] for index, each in enumerate(types)])

    def _exported_version(self, keywords: Keywords) -> int | None:
        if not self.op.onnx_domain:  # The exporter chooses the default domain's.
            return None
        return _int_keyword(keywords, OPSET) or self.version


def in_place(rule: Rule, arguments: Sequence[TorchArgument], result: TorchResult) -> TorchResult:
    """Copies each output that `updates` an argument into it, and returns the argument in its place, as `add_` does."""
    given = dict(zip((slot.port.name for slot in rule.signature.inputs), arguments))
    groups = list(result) if isinstance(result, tuple) else [result]
    for index, slot in enumerate(rule.signature.outputs):
        old, new = given.get(slot.port.updates or ""), groups[index]
        if isinstance(old, torch.Tensor) and isinstance(new, torch.Tensor):
            groups[index] = old.copy_(new)
        elif isinstance(old, list) and isinstance(new, list):
            groups[index] = [each.copy_(source) for each, source in zip(old, new, strict=True)]
    if isinstance(result, tuple):
        return tuple(groups)
    return groups[0]


def settings_of(rule: Rule, keywords: Keywords) -> dict[str, object]:
    """The attributes that are given, as ONNX has them."""
    declared = torch_schema.keywords(rule)
    return {
        declared[name].outside: _as_attribute(value)
        for name, value in keywords.items()
        if value is not None and name in declared
    }


def _check_last_gaps(call: _TorchCall) -> None:
    """The exporter drops absent inputs at the end. Where one had to stay, the last of a list would take its place."""
    if call.operands and call.operands[-1] is None:
        name = call.rule.signature.inputs[-1].port.name
        cause = f"torch can't export the node without `{name}`: the end of a list would be taken for it"
        help = f"Pass `{name}`, or put it before the lists in the sheet."
        raise fault("ambiguous-node", cause, call.rule.sheet.place, help=help, input=name)


def _exported_attributes(call: _TorchCall) -> dict[str, object]:
    """torch can't write an empty list, so one must be the default, and is left out."""
    empty = [name for name, value in call.settings.items() if value == []]
    for name in empty:
        if call.rule.signature.attributes[name].default not in ([], ()):
            help = "Leave it out, or make `[]` its default in the sheet."
            raise fault("bad-attribute", f"torch can't export the empty list `{name}`", help=help, attribute=name)
    return {name: value for name, value in call.settings.items() if name not in empty}


def _int_keyword(keywords: Keywords, name: str) -> int | None:
    value = keywords.get(name)
    assert value is None or isinstance(value, int)  # torch has checked it against the schema
    return value


def _as_attribute(value: object) -> object:
    if isinstance(value, torch.dtype):
        return dtypes.CODES.get(DTYPES.get(value, ""), 0)
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, list | tuple):
        return list(value)
    return value


def _operands(rule: Rule, arguments: Sequence[TorchArgument], settings: Keywords) -> list[Operand | None]:
    """The arguments as a node's inputs."""
    slots = rule.signature.inputs
    groups: list[list[tuple[Slot, torch.Tensor | TorchNumber]]] = [[] for _ in slots]
    for slot, group, given in zip(slots, groups, arguments):
        if isinstance(given, list | tuple):
            group += [(slot, each) for each in given]
        elif given is not None:
            group.append((slot, given))
    flat = places.flat_inputs(rule, groups, settings)
    if flat is None:
        lengths = ", ".join(
            f"`{slot.port.name}` has {len(group)}" for slot, group in zip(slots, groups) if slot.variadic
        )
        raise fault("bad-count", f"the lengths of the lists don't fit the sheet's `count`: {lengths}", rule.sheet.place)
    scope = None
    if any(slot.port.scalar for slot in slots):
        scope = rule.bind([each and _only_dtype(each[1]) for each in flat], settings, UNKNOWN, Facts())
    return [each and _operand(rule, *each, scope) for each in flat]


def _only_dtype(given: torch.Tensor | TorchNumber) -> Tensor:
    if isinstance(given, torch.Tensor):
        return Tensor(DTYPES.get(given.dtype))
    return Tensor()


def _operand(rule: Rule, slot: Slot, given: torch.Tensor | TorchNumber, scope: Scope | None) -> Operand:
    """A number has no dtype in torch. It takes the one that the tensors or attributes decide, as `scope` has them."""
    if isinstance(given, torch.Tensor):
        return given
    assert scope is not None
    allowed = port_dtypes(rule.sheet, slot.port)
    for form in tensor_forms(slot.port.pattern):
        if isinstance(form.dtype, TypeVariable | ComputedHead) and (name := dtypes.named(scope.perhaps(form.formula))):
            allowed = (name,)
    return torch_values.typed_number(slot.port.name, given, allowed)
