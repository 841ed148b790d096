"""Kernels from a library that `export --to native` has built.

A library keeps the C++ signature of each kernel, and a sheet is served by the kernel whose signature it would ask for.
The checks and the shapes come from the loaded sheet, as for a Python kernel: of the library, only the kernel runs.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ...registry.diagnostics import OpsheetError
from ...registry.formats.native.kernel_signature import KernelSignature, kernel_signature
from ...registry.language import ir
from ...registry.lookup.registry import Registry
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Sheet
from .kernel import KernelCall
from .library_abi import CKernel, kernels_in, library_fault
from .library_call import LibraryCall


class LibraryKernel:
    """The kernels of one op. There are several if its sheets have a `when`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.by_signature: dict[str, CKernel] = {}

    def misfit(self, rule: Rule) -> str | None:
        wanted = _signature_text(rule.sheet, rule.op)
        if wanted in self.by_signature:
            return None
        return f"{self.path} has {' and '.join(self.by_signature)}, and the sheet asks for {wanted}"

    def computed_outputs(self, rule: Rule, wanted: Sequence[bool]) -> Sequence[bool]:
        """A C++ kernel may count on each output that is not optional, even if the node has no use for it."""
        slots = rule.signature.outputs
        if any(slot.variadic for slot in slots):
            return [True] * len(wanted)
        computed = list(wanted)
        if not _reads_output_count(rule.sheet):
            computed += [False] * (len(slots) - len(wanted))
        for place, slot in enumerate(slots[: len(computed)]):
            if not slot.optional:
                computed[place] = True
        return computed

    def run(self, call: KernelCall) -> Sequence[object]:
        signature, text = _signature(call.rule.sheet, call.rule.op)
        return LibraryCall(signature, call).run(self.by_signature[text])


def library_kernels(path: str, registry: Registry) -> dict[tuple[str, str], LibraryKernel]:
    """By domain and op. Kernels that no sheet describes are left out. Raises OpsheetError."""
    by_op: dict[tuple[str, str], LibraryKernel] = {}
    for found in kernels_in(path):
        kernel = by_op.setdefault((found.domain.decode(), found.op.decode()), LibraryKernel(path))
        kernel.by_signature[found.signature.decode()] = found
    served = {}
    for (domain, op), kernel in by_op.items():
        sheets = [sheet for sheet in registry.sheets_named(op) if sheet.domain == domain and op in sheet.ops]
        sheets = [sheet for sheet in sheets if not sheet.builtin] or sheets
        if sheets:
            _check_signatures(kernel, f"{domain}:{op}", [_signature_text(sheet, op) for sheet in sheets])
            served[domain, op] = kernel
    if not served:
        names = ", ".join(f"{domain}:{op}" for domain, op in by_op)
        cause = f"this library has kernels for {names}, and none of them has a sheet"
        raise library_fault(path, cause, "Load the sheets that it was exported from.")
    return served


def _check_signatures(kernel: LibraryKernel, name: str, wanted: Sequence[str]) -> None:
    """A library may have only some of an op's sheets, or more of them. If each side has one to spare, they differ."""
    spare = [text for text in kernel.by_signature if text not in wanted]
    missing = [text for text in wanted if text not in kernel.by_signature]
    if spare and missing:
        help = f"The library has:\n  {spare[0]}\nThe sheet asks for:\n  {missing[0]}\nExport it again, and build it."
        raise library_fault(kernel.path, f"this library was built from another sheet of {name}", help)


@lru_cache(maxsize=1024)
def _signature(sheet: Sheet, op: str) -> tuple[KernelSignature, str]:
    signature = kernel_signature(sheet, op)
    return signature, signature.text


def _signature_text(sheet: Sheet, op: str) -> str:
    try:
        return _signature(sheet, op)[1]
    except OpsheetError as error:
        return f"what no C++ kernel can do ({error.diagnostics[0].cause})"


def _reads_output_count(sheet: Sheet) -> bool:
    nodes = ir.walk_with_functions(formula.tree for formula in sheet.formulas())
    return any(isinstance(node, ir.FieldOf) and node.name == "outputs" for node in nodes)
