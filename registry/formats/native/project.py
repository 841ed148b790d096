"""The files of the CMake project that `export --to native` writes.

kernels.hpp             the user's, as is kernels.cuh for TensorRT
generated/kernels.cpp   calls those kernels, behind the C interface of abi.h
generated/shapes.hpp    the printed shape functions
generated/ops.hpp       joins the two, for each name that a model may call an op by
generated/<runtime>.cpp the glue, which is the same for all sheets, as is all else in the folder `project`
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import resources
from string import Template

from ...diagnostics import Diagnostic, OpsheetError, a_note, fault
from ...language import ir
from ...onnx_defs import ANY_DOMAIN
from ...sheets.elements_read import inputs_whose_elements_are_read
from ...sheets.records import Sheet
from ..cpp.formula_writer import braces
from ..cpp.shapes import PrintedShapes, in_namespace, print_shapes, runtime
from ..cpp.sheet_writer import PrintedSheet
from ..cpp.text import string, wrapped
from .kernel_signature import KernelSignature, kernel_signature, native_refusal
from .kernel_sources import GENERATED, kernel_table, stubs
from .tensorrt import CUDA_KERNELS, cuda_stubs, tensorrt_files, tensorrt_kernels

DEFAULT_NAME = "opsheet_ops"
SIGNATURES = "generated/signatures.txt"  # It also marks a folder as one that an export has written.
_AT_THE_TOP = ("CMakeLists.txt", "README.md")


class _ProjectTemplate(Template):
    delimiter = "@"  # CMake has a use for `$`.


@dataclass(frozen=True, slots=True)
class UsersFile:
    """A file of kernels, which is written only if it is missing."""

    path: str
    stubs: str
    kernels: list[KernelSignature]
    record: str  # the path of the list of their signatures, which the next export compares


@dataclass(frozen=True, slots=True)
class NativeProject:
    generated: dict[str, str]  # texts by their paths
    users: list[UsersFile]


def native_project(sheets: Sequence[Sheet], name: str, report: list[Diagnostic]) -> NativeProject:
    """A sheet that a library can't have is left out, with an error in `report`. Raises if no sheet remains."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        help = "Use letters, digits and underscores, and start with a letter."
        raise fault("bad-argument", f"`{name}` can't be the name of a library", help=help)
    signatures, refused = _signatures(sheets)
    shapes = print_shapes(sheets, report, refused)
    kernels = sorted(
        (kernel for printed in shapes.sheets for kernel in signatures[printed.sheet]), key=lambda each: each.namespace
    )
    report += (note for kernel in kernels for note in _notes(kernel))
    files = {
        "generated/shapes.hpp": "\n".join([GENERATED, "#pragma once\n", runtime().core, in_namespace(shapes.blocks())]),
        "generated/ops.hpp": _ops(shapes, kernels, name),
        "generated/kernels.cpp": kernel_table(kernels),
    }
    on_gpu = tensorrt_kernels(kernels, report)
    files |= tensorrt_files(on_gpu, _ops(shapes, on_gpu, name))
    listed = "\n".join(line for kernel in kernels for line in wrapped(f"{kernel.text};"))
    for source in resources.files(__package__).joinpath("project").iterdir():
        text = source.read_text(encoding="ascii")
        if source.name in _AT_THE_TOP:
            files[source.name] = _ProjectTemplate(text).substitute(name=name, signatures=listed)
        else:
            files[f"generated/{source.name}"] = text
    users = [
        UsersFile("kernels.hpp", stubs(kernels), kernels, SIGNATURES),
        UsersFile(CUDA_KERNELS, cuda_stubs(on_gpu), on_gpu, "generated/tensorrt_signatures.txt"),
    ]
    return NativeProject(dict(sorted(files.items())), users)


def _signatures(sheets: Sequence[Sheet]) -> tuple[dict[Sheet, list[KernelSignature]], dict[Sheet, list[Diagnostic]]]:
    """The kernels of each sheet, and the faults of those that have none."""
    signatures: dict[Sheet, list[KernelSignature]] = {}
    refused: dict[Sheet, list[Diagnostic]] = {}
    for sheet in sheets:
        try:
            kernels = [kernel_signature(sheet, op) for op in sheet.ops]
            others = [kernel for each in signatures.values() for kernel in each]
            for index, kernel in enumerate(kernels):
                _check_names(kernel, [*others, *kernels[:index]])
            signatures[sheet] = kernels
        except OpsheetError as error:
            refused[sheet] = list(error.diagnostics)
    return signatures, refused


def _check_names(kernel: KernelSignature, others: Sequence[KernelSignature]) -> None:
    sheet = kernel.sheet
    if "\0" in sheet.domain + kernel.op + "".join(domain + name for domain, name in sheet.aliases):
        raise native_refusal("a name with a null character", "Rename it.", sheet.place)
    for other in others:
        if (other.sheet.domain, other.op) == (sheet.domain, kernel.op) and other.sheet.since != sheet.since:
            step = "No runtime tells a library which version a model imports. Export only the one that you deploy."
            raise native_refusal("several versions of one op", step, sheet.place)
        if other.qualified_name == kernel.qualified_name:
            construct = f"two kernels that are both `{kernel.qualified_name}` in C++"
            raise native_refusal(construct, f"Rename this one, or that at {other.sheet.place}.", sheet.place)


def _notes(kernel: KernelSignature) -> Iterator[Diagnostic]:
    sheet = kernel.sheet
    title = f"{sheet.domain}:{kernel.op}"
    if kernel.left_out:
        cause = f"{title}: a C++ kernel can't take {', '.join(kernel.left_out)}, so the library has it without"
        yield a_note("export-dropped", cause, sheet.place, op=title)
    if any(domain == ANY_DOMAIN for domain, _ in sheet.aliases):
        cause = f"{title}: a library registers an op by its domain, so an alias in any domain is left out"
        yield a_note("export-dropped", cause, sheet.place, op=title)


def _ops(shapes: PrintedShapes, kernels: Sequence[KernelSignature], library: str) -> str:
    printed = {each.sheet: each for each in shapes.sheets}
    by_name: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, kernel in enumerate(kernels):
        by_name[kernel.sheet.domain, kernel.op].append(index)
    own_names = set(by_name)
    for index, kernel in enumerate(kernels):
        for domain, name in kernel.sheet.aliases if kernel.op == kernel.sheet.ops[0] else ():
            if domain != ANY_DOMAIN and (domain, name) not in own_names:
                by_name[domain, name].append(index)
    lines = [GENERATED, "#pragma once", "", '#include "node.hpp"', "", "namespace opsheet::native {", ""]
    lines += [f"inline constexpr const char* library_name = {string(library)};", "", "inline const NativeOp ops[] = {"]
    for (domain, name), indices in sorted(by_name.items()):
        entries = (_entry(domain, name, kernels[index], printed[kernels[index].sheet]) for index in indices)
        bindings = (_binding(index, kernels[index]) for index in indices)
        lines += wrapped(f"    {braces([string(domain), string(name), braces(entries), braces(bindings)])},")
    return "\n".join([*lines, "};", "", "}  // namespace opsheet::native", ""])


def _entry(domain: str, name: str, kernel: KernelSignature, printed: PrintedSheet) -> str:
    return braces([string(domain), string(name), "1", "2", string(kernel.op), "true", f"&{printed.table}"])


def _binding(index: int, kernel: KernelSignature) -> str:
    sheet = kernel.sheet
    inputs = [port.name for port in sheet.inputs]
    outputs = []
    for output in kernel.outputs:
        updated = inputs.index(output.port.updates) if output.port.updates else -1
        outputs.append(braces([_bool(output.role == "Sized"), str(updated)]))
    nodes = ir.walk_with_functions(formula.tree for formula in sheet.formulas())
    reads_count = any(isinstance(node, ir.FieldOf) and node.name == "outputs" for node in nodes)
    reads_elements = bool(inputs_whose_elements_are_read(sheet, with_body=False))
    return braces([str(index), _bool(reads_elements), _bool(reads_count), braces(outputs)])


def _bool(truth: bool) -> str:
    return str(truth).lower()
