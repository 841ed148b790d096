"""The argument `kernels=`: which kernel serves which sheets."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...registry.diagnostics import fault, suggestion
from ...registry.loading.reader import qualified
from ...registry.lookup.registry import Registry, rule_of
from ...registry.onnx_defs import ANY_DOMAIN
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Sheet
from .kernel import Kernel, PythonKernel, python_signature
from .library import library_kernels


@dataclass(frozen=True, slots=True)
class Kernels:
    """By the domain and the name that a sheet gives its op, so a kernel serves the op's aliases too."""

    by_op: Mapping[tuple[str, str], Kernel] = field(default_factory=dict)

    def of(self, rule: Rule) -> Kernel | None:
        return self.by_op.get((rule.sheet.domain, rule.op))


def read_kernels(given: object, registry: Registry) -> Kernels:
    """Raises OpsheetError for a kernel that no sheet describes, or that can't take its sheet's arguments."""
    if given is None:
        return Kernels()
    if isinstance(given, str | os.PathLike):
        return Kernels(library_kernels(os.fsdecode(given), registry))
    if not isinstance(given, Mapping):
        help = 'Give a mapping such as {"acme:Fold": fold}, or the path of a library.'
        raise fault("bad-argument", f"`kernels` is a {type(given).__name__}", help=help)
    by_op: dict[tuple[str, str], Kernel] = {}
    for name, function in given.items():
        if not callable(function):
            cause = f"the kernel of {name} is a {type(function).__name__}, which can't be called"
            raise fault("bad-kernel", cause, help="Give a function.", qualified_op=str(name))
        kernel, rules = PythonKernel(function), _rules_named(str(name), registry)
        _check_arguments(str(name), kernel, rules)
        by_op |= {(rule.sheet.domain, rule.op): kernel for rule in rules}
    return Kernels(by_op)


def _rules_named(name: str, registry: Registry) -> list[Rule]:
    """`name` is `domain:Op`, or a bare `Op` where only one domain has it. The user's sheets hide the built-in ones."""
    domain, op = qualified(name, ANY_DOMAIN)
    sheets = [sheet for sheet in registry.sheets_named(op) if _has_name(sheet, domain, op)]
    sheets = [sheet for sheet in sheets if not sheet.builtin] or sheets
    if not sheets:
        known = [f"{sheet.domain}:{each}" for sheet in registry.user_sheets() for each in sheet.ops]
        known += [f"{sheet.domain}:{op}" for sheet in registry.sheets_named(op)]
        help = suggestion(name, known) or "Load its sheet with opsheet.load."
        raise fault("bad-kernel", f"there is a kernel for {name}, and no sheet", help=help, qualified_op=name)
    domains = sorted({sheet.domain for sheet in sheets})
    if domain == ANY_DOMAIN and len(domains) > 1:
        cause = f"{' and '.join(domains)} each have an op `{op}`"
        raise fault("bad-kernel", cause, help=f"Name one, as in {domains[0]}:{op}.", qualified_op=name)
    return [rule_of(sheet, op if op in sheet.ops else sheet.ops[0], sheet.since) for sheet in sheets]


def _has_name(sheet: Sheet, domain: str, op: str) -> bool:
    if domain == ANY_DOMAIN or (sheet.domain == domain and op in sheet.ops):
        return True
    return (domain, op) in sheet.aliases or (ANY_DOMAIN, op) in sheet.aliases


def _check_arguments(name: str, kernel: Kernel, rules: list[Rule]) -> None:
    """An op may have several sheets. A kernel for just one of them is refused at the nodes of the others."""
    misfits = [kernel.misfit(rule) for rule in rules]
    if all(misfits):
        help = f"Write it as `def kernel{python_signature(rules[0])}`."
        cause = f"the kernel of {name} has the wrong arguments: {misfits[0]}"
        raise fault("bad-kernel", cause, rules[0].sheet.place, help=help, qualified_op=name)
