"""An op that torch already has. It keeps its own parts, and the sheet gives it those that it lacks.

Its schema need not be the one that we would write. `(Tensor x, int factor, Tensor? bias=None)` fits a sheet with the
inputs `x` and `bias` and the attribute `factor`: attributes are matched by name, and the other arguments are the
inputs, in order.

The exporter has no table of translations that outlives one call. So while such an op is registered, a hook stands
before the exporter's last trace, and points each call of the op at a function that writes the node.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import torch
from torch._library import custom_ops, simple_registry
from torch._ops import OpOverload, OpOverloadPacket

from ...registry.diagnostics import fault
from ...registry.rules.rule import Rule
from ...registry.sheets.signature import Slot
from . import torch_schema
from .common import OpVersion, naming
from .private_calls import PrivateCall, changed_host, check_private
from .torch_calls import Keywords, TorchArgument, TorchGroup, TorchResult, TorchSheet, in_place, settings_of

KEYS_THAT_RUN = ("CPU", "CompositeExplicitAutograd", "CompositeImplicitAutograd")
KEYS_THAT_TRACE = ("Meta", "CompositeImplicitAutograd")  # With one of these, an op needs no fake kernel.


@dataclass(frozen=True, slots=True)
class _SchemaFit:
    """How the arguments and results of one overload stand to one sheet."""

    rule: Rule
    inputs: Sequence[str]  # torch's names for the sheet's inputs; optional ones at the end may be missing
    keywords: dict[str, str]  # from torch's name of an attribute to that in our own schema
    returned: Sequence[int]  # the outputs of the sheet that torch's op returns


def _fit(schema: torch.FunctionSchema, rule: Rule) -> _SchemaFit | None:
    declared = torch_schema.keywords(rule)
    spellings = {name: ours for ours, each in declared.items() for name in (each.outside, each.name, ours)}
    attributes = [each for each in schema.arguments if each.name in spellings]
    inputs = [each for each in schema.arguments if each.name not in spellings]
    keywords = {each.name: spellings[each.name] for each in attributes}
    if any(each.required and name not in keywords.values() for name, each in declared.items()):
        return None
    if not all(torch_schema.holds_attribute(spelt_type(each), declared[keywords[each.name]]) for each in attributes):
        return None
    slots, outputs = rule.signature.inputs, rule.signature.outputs
    if len(inputs) > len(slots) or not all(slot.optional for slot in slots[len(inputs) :]):
        return None
    updated = {slot.port.updates for slot in outputs}
    for argument, slot in zip(inputs, slots):
        is_written = argument.alias_info is not None and argument.alias_info.is_write
        if not _is_input(argument, slot, rule) or is_written != (slot.port.name in updated):
            return None
    returned = list(range(len(outputs)))
    if len(schema.returns) < len(outputs):  # An op that changes an argument need not return it.
        returned = [index for index in returned if not outputs[index].port.updates]
    if len(schema.returns) != len(returned):
        return None
    if not all(_is_output(result, outputs[index]) for result, index in zip(schema.returns, returned)):
        return None
    return _SchemaFit(rule, [each.name for each in inputs], keywords, returned)


def spelt_type(argument: torch.Argument) -> str:
    """As a schema spells it, with no `?`. A `SymInt` is an `int` here."""
    kind = argument.real_type
    if isinstance(kind, torch.OptionalType):
        kind = kind.getElementType()
    if isinstance(kind, torch.ListType):
        return f"{kind.getElementType()}[]".replace("SymInt", "int")
    return str(kind).replace("SymInt", "int").replace("number", "Scalar")


def _is_input(argument: torch.Argument, slot: Slot, rule: Rule) -> bool:
    if isinstance(argument.type, torch.OptionalType) and not slot.optional:
        return False
    return spelt_type(argument) in torch_schema.input_types(rule, slot)


def _is_output(result: torch.Argument, slot: Slot) -> bool:
    if result.alias_info is not None and not slot.port.updates:  # a view
        return False
    if slot.variadic:
        return spelt_type(result) == "Tensor[]"
    return spelt_type(result) == "Tensor"


def _fits(overload: OpOverload, version: OpVersion) -> list[_SchemaFit]:
    rules = [rule for rule in version.rules if not torch_schema.refusal(rule)]
    return [fit for rule in rules if (fit := _fit(overload._schema, rule))]


def disagreement(packet: OpOverloadPacket, version: OpVersion) -> str | None:
    """Both signatures, if no overload of torch's op fits a sheet."""
    overloads = _overloads(packet)
    if any(_fits(each, version) for each in overloads):
        return None
    theirs = " and ".join(f"`{each._schema}`" for each in overloads)
    rules = [rule for rule in version.rules if not torch_schema.refusal(rule)]
    ours = " or ".join(f"`{torch_schema.schema(rule, in_place=True)}`" for rule in rules)
    return f"torch has {theirs}, and the sheet says {ours}"


@dataclass(frozen=True, slots=True)
class _SheetCall:
    """A call of torch's op, with its arguments as our own op would get them."""

    fit: _SchemaFit
    sheet: TorchSheet
    arguments: list[TorchArgument]
    keywords: Keywords

    def through(self, face: Callable[..., TorchResult]) -> TorchResult:
        """What torch's op gives, by way of one of the methods of `sheet`."""
        result = in_place(self.fit.rule, self.arguments, face(*self.arguments, **self.keywords))
        groups: Sequence[TorchGroup] = result if isinstance(result, tuple) else [result]
        returned = tuple(groups[index] for index in self.fit.returned)
        if len(returned) == 1:
            return returned[0]
        return returned or None


class _ExistingOverload:
    """The parts that a sheet can give, each with the signature of torch's op."""

    def __init__(self, overload: OpOverload, version: OpVersion, fits: Sequence[_SchemaFit]) -> None:
        self._schema, self._version, self._fits = overload._schema, version, fits

    def _call(self, arguments: Sequence[object], keywords: Keywords) -> _SheetCall:
        """The defaults are those of torch's schema, since its kernel computes with them."""
        declared = self._schema.arguments
        given = {each.name: each.default_value for each in declared}
        given |= {each.name: value for each, value in zip(declared, arguments)} | dict(keywords)
        with naming(self._version.op):
            for fit in self._fits:
                ours = {name: given[theirs] for theirs, name in fit.keywords.items()}
                if self._version.rule(settings_of(fit.rule, ours)).sheet is fit.rule.sheet:
                    inputs = [given[name] for name in fit.inputs]
                    return _SheetCall(fit, TorchSheet(self._version.op, fit.rule), inputs, ours)
            raise fault("unknown-op", f"the sheet for these attributes does not fit `{self._schema}`")

    def run(self, /, *arguments: object, **keywords: object) -> TorchResult:
        call = self._call(arguments, keywords)
        return call.through(call.sheet.run)

    def fake(self, /, *arguments: object, **keywords: object) -> TorchResult:
        call = self._call(arguments, keywords)
        return call.through(call.sheet.fake)

    def translation(self) -> Callable[..., TorchResult]:
        """A plain function, since a graph's code can't name a method."""

        def write_node(*arguments: object, **keywords: object) -> TorchResult:
            call = self._call(arguments, keywords)
            return call.through(call.sheet.export)

        return write_node


def complete(packet: OpOverloadPacket, version: OpVersion, undo: ExitStack) -> None:
    """Gives each overload that fits a sheet what it lacks. Closing `undo` takes all of that away."""
    library = torch.library.Library(torch_schema.identifier(version.op.domain), "FRAGMENT")
    undo.callback(library._destroy)
    for overload in _overloads(packet):
        fits = _fits(overload, version)
        if not fits:
            continue
        parts = _ExistingOverload(overload, version, fits)
        can_run = any(fit.rule.sheet.body or version.op.kernels.of(fit.rule) for fit in fits)
        if can_run and not has_any(overload, KEYS_THAT_RUN):
            library.impl(overload, parts.run, "CPU")
        _add_fake(overload, parts.fake, library, undo)
        _HOOK.add(overload, parts.translation())
        undo.callback(_HOOK.remove, overload)


def _overloads(packet: OpOverloadPacket) -> list[OpOverload]:
    return [getattr(packet, name) for name in packet.overloads()]


def has_any(overload: OpOverload, keys: Sequence[str]) -> bool:
    return any(torch._C._dispatch_has_kernel_for_dispatch_key(overload.name(), key) for key in keys)


def _add_fake(
    overload: OpOverload, fake: Callable[..., TorchResult], library: torch.library.Library, undo: ExitStack
) -> None:
    definition = custom_ops._maybe_get_opdef(overload)
    if definition is None:
        has_fake = simple_registry.singleton.find(overload.name()).fake_impl.kernel is not None
        if not has_fake and not has_any(overload, KEYS_THAT_TRACE):
            torch.library.register_fake(overload.name(), fake, lib=library)
    elif not hasattr(definition, "_abstract_fn"):
        raise changed_host("torch", "`CustomOpDef._abstract_fn` is gone")
    elif definition._abstract_fn is None:  # `custom_op` registers a fake kernel of its own, which calls this one.
        definition.register_fake(fake)
        undo.callback(_remove_fake, definition, fake)


def _remove_fake(definition: torch.library.CustomOpDef, fake: Callable[..., TorchResult]) -> None:
    if definition._abstract_fn is fake:  # or the user has given it one since
        definition._abstract_fn = None


class _ExportHook:
    """Stands for the exporter's `decompose_with_registry`, which traces the program once more."""

    def __init__(self) -> None:
        self._translations: dict[OpOverload, Callable[..., TorchResult]] = {}

    def add(self, overload: OpOverload, translation: Callable[..., TorchResult]) -> None:
        # It is slow to import, and so is looked for only here.
        check_private([PrivateCall("torch.onnx._internal.exporter._fx_passes:decompose_with_registry", 2)])
        from torch.onnx._internal.exporter import _fx_passes

        if _fx_passes.decompose_with_registry is not self:
            self._stock, _fx_passes.decompose_with_registry = _fx_passes.decompose_with_registry, self
        self._translations[overload] = translation

    def remove(self, overload: OpOverload) -> None:
        from torch.onnx._internal.exporter import _fx_passes

        self._translations.pop(overload, None)
        if not self._translations and _fx_passes.decompose_with_registry is self:
            _fx_passes.decompose_with_registry = self._stock

    def __call__(
        self, program: torch.export.ExportedProgram, registry: torch.onnx.ONNXRegistry
    ) -> torch.export.ExportedProgram:
        """A translation that the exporter has comes first. The program may be the user's, so it is put back."""
        with ExitStack() as undo:
            for module in _graph_modules(program):
                undo.callback(module.recompile)
                for node in module.graph.nodes:
                    if node.target in self._translations and not registry.is_registered(node.target):
                        undo.callback(setattr, node, "target", node.target)
                        node.target = self._translations[node.target]
                module.recompile()
            return self._stock(program, registry)


def _graph_modules(program: torch.export.ExportedProgram) -> Iterator[torch.fx.GraphModule]:
    """The main graph, and those of branches and loops."""
    return (each for each in program.graph_module.modules() if isinstance(each, torch.fx.GraphModule))


_HOOK = _ExportHook()
