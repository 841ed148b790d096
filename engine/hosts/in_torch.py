"""torch: `torch.ops.<domain>.<Op>`, which runs the kernel or body, traces by the sheet, and exports as the node.

Each sheet becomes two ops. The inner one, `<Op>_run`, computes new tensors and changes nothing. The public one is a
thin front: it calls the inner one, or in an ONNX export writes the node, and then copies each output that `updates` an
argument into it. torch's tracers know that copy, so whatever reads the argument later reads the op's output.

torch picks an overload by the types of arguments, never by their values. So an op with several sheets is a function
that calls the public op of the right one: `<Op>_sheet1`, `<Op>_sheet2` and so on. So is an op with a keyword that a
schema can't have, which that function renames.

An op that torch already has is not defined again: see `torch_existing`.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack

import torch
from torch._ops import OpOverloadPacket

from ...registry.diagnostics import fault
from ...registry.rules.rule import Rule
from . import torch_existing, torch_schema
from .common import Host, Op, OpVersion, naming
from .private_calls import PrivateCall
from .torch_calls import TorchArgument, TorchResult, TorchSheet, newest, settings_of
from .torch_schema import identifier


class _Torch(Host):
    private_calls = (
        PrivateCall("torch:_check"),
        PrivateCall("torch.library:Library._destroy", 1),
        PrivateCall("torch._C:_dispatch_has_kernel_for_dispatch_key"),
        PrivateCall("torch._library.custom_ops:_maybe_get_opdef", 1),
        PrivateCall("torch._library.simple_registry:singleton.find", 1),
    )

    def __init__(self) -> None:
        super().__init__()
        self._libraries: dict[Op, list[torch.library.Library]] = {}  # of the ops that we have defined
        self._additions: dict[Op, ExitStack] = {}  # to the ops that torch had

    def has(self, op: Op) -> bool:
        """Only a name that we can't add to counts: one that is no op, or that another of our ops is spelled as."""
        if self._is_ours(op):
            return True
        return hasattr(_namespace(op), identifier(op.name)) and _existing(op) is None

    def _is_ours(self, op: Op) -> bool:
        return _torch_name(op) in map(_torch_name, self._libraries)

    def refusal(self, op: Op) -> str | None:
        if reason := super().refusal(op):
            return reason
        reasons = [torch_schema.refusal(rule) for rule in newest(op).rules]
        if all(reasons):
            return reasons[0]
        if not self._is_ours(op) and (packet := _existing(op)):
            return torch_existing.disagreement(packet, newest(op))
        return None

    def install(self, op: Op) -> None:
        version, name = newest(op), identifier(op.name)
        if packet := _existing(op):
            self._additions[op] = ExitStack()
            torch_existing.complete(packet, version, self._additions[op])
            return
        self._libraries[op] = []
        if not version.sheets.depends_on_attributes and not torch_schema.has_taken_keyword(version.rules[0]):
            self._define(op, name, version.rules[0])
            return
        for number, rule in enumerate(version.rules, 1):
            if not torch_schema.refusal(rule):
                self._define(op, f"{name}_sheet{number}", rule)
        setattr(_namespace(op), name, _chooser(version))

    def _define(self, op: Op, name: str, rule: Rule) -> None:
        namespace, sheet = identifier(op.domain), TorchSheet(op, rule)
        library = torch.library.Library(namespace, "FRAGMENT")
        self._libraries[op].append(library)
        sheet.inner = torch.library.custom_op(
            f"{namespace}::{name}_run", sheet.run, mutates_args=(), schema=torch_schema.schema(rule, in_place=False)
        )
        self._libraries[op].append(sheet.inner._lib)
        sheet.inner.register_fake(sheet.fake)
        library.define(name + torch_schema.schema(rule, in_place=True))
        library.impl(name, sheet.front, "CompositeImplicitAutograd")

    def uninstall(self, op: Op) -> None:
        if op in self._additions:
            self._additions.pop(op).close()
            return
        for library in self._libraries.pop(op, ()):
            library._destroy()
        vars(_namespace(op)).pop(identifier(op.name), None)


HOST = _Torch()


def _namespace(op: Op) -> object:
    return getattr(torch.ops, identifier(op.domain))


def _torch_name(op: Op) -> tuple[str, str]:
    return identifier(op.domain), identifier(op.name)


def _existing(op: Op) -> OpOverloadPacket | None:
    found = getattr(_namespace(op), identifier(op.name), None)
    if isinstance(found, OpOverloadPacket):
        return found
    return None


def _chooser(version: OpVersion) -> Callable[..., TorchResult]:
    """Stands for an op with several sheets."""
    op, sheets = version.op, [rule.sheet for rule in version.rules]

    def call(*arguments: TorchArgument, **keywords: object) -> TorchResult:
        keywords = {torch_schema.schema_keyword(name): value for name, value in keywords.items()}
        settings: dict[str, object] = {}
        for each in version.rules:
            settings |= settings_of(each, keywords)
        with naming(op):
            rule = version.rule(settings)
            if reason := torch_schema.refusal(rule):
                raise fault("unknown-op", f"torch lacks this sheet of the op: {reason}", rule.sheet.place)
        name = f"{identifier(op.name)}_sheet{sheets.index(rule.sheet) + 1}"
        result: TorchResult = getattr(_namespace(op), name)(*arguments, **keywords)
        return result

    torch.compiler.allow_in_graph(call)  # or `torch.compile` would read our Python
    return call
