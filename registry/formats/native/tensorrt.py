"""Which kernels the library for TensorRT has, and the files that are printed for it alone.

TensorRT fixes each output's rank and a bound on its sizes before it sees any data, and keeps the data on the GPU. A
sheet that needs more is left out of this one library, with a warning.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...diagnostics import Diagnostic, a_note, a_warning
from ...language import ir, pattern
from ...language.formula import Formula
from ...language.pattern import BLANKS, Alternatives, tensor_forms
from ...sheets.elements_read import inputs_whose_elements_are_read
from ...sheets.possible_dtypes import port_dtypes
from ...sheets.records import Port, Sheet
from ..cpp.formula_writer import braces
from ..cpp.text import wrapped
from .kernel_signature import CPP_TYPES, KernelSignature, is_sized
from .kernel_sources import GENERATED, kernel_table, stubs

CUDA_KERNELS = "kernels.cuh"
# tensorrt.cpp has the same dtypes. TensorRT allows no plugin an output of uint8 or bool.
_OUTPUT_DTYPES = ("float32", "float16", "bfloat16", "float8e4m3fn", "int8", "int32", "int64")
_INPUT_DTYPES = (*_OUTPUT_DTYPES, "uint8", "bool")
_STUBS_HEAD = """\
// Your CUDA kernels, for TensorRT. No export changes this file.
//
// Each function runs on the host, with the arguments of its twin in kernels.hpp, but data() points to the GPU's memory.
// Launch the work on static_cast<cudaStream_t>(y.stream()). Return {} if all went well, or opsheet::Status("why not").
#pragma once

#include "generated/opsheet.hpp"
"""


def tensorrt_kernels(kernels: Sequence[KernelSignature], report: list[Diagnostic]) -> list[KernelSignature]:
    """Those that TensorRT can express, each with only the dtypes that it has."""
    narrowed = [_narrowed(kernel) for kernel in kernels]
    obstacles = {index: found for index, kernel in enumerate(narrowed) if (found := next(_obstacles(kernel), None))}
    waiting = list(obstacles)
    while waiting:  # Another sheet of the same name would answer for the one that is gone.
        gone = narrowed[waiting.pop()]
        for index, kernel in enumerate(narrowed):
            if index not in obstacles and _names(kernel) & _names(gone):
                obstacles[index] = f"the sheet at {gone.sheet.place}, which shares its name", "Start with that sheet."
                waiting.append(index)
    kept = []
    for index, kernel in enumerate(narrowed):
        sheet = kernel.sheet
        title = f"{sheet.domain}:{kernel.op}"
        if index in obstacles:
            construct, step = obstacles[index]
            cause = f"{title} is left out of the library for TensorRT, which can't have {construct}"
            report.append(a_warning("export-dropped", cause, sheet.place, help=step, op=title, construct=construct))
            continue
        kept.append(kernel)
        report += _notes(kernel, title)
    return kept


def tensorrt_files(kernels: Sequence[KernelSignature], ops: str) -> dict[str, str]:
    """`ops` is the text of ops.hpp for just these kernels."""
    counts = braces(str(_fresh_count(_size_formulas(kernel.sheet))) for kernel in kernels)
    lines = ["namespace opsheet::native::tensorrt {", "", "// For each kernel, the most sizes that the data decides."]
    lines += wrapped(f"inline constexpr Int size_tensor_counts[] = {counts};")
    lines += ["", "}  // namespace opsheet::native::tensorrt", ""]
    cmake = [GENERATED.replace("//", "#"), f"set(OPSHEET_TENSORRT_KERNELS {len(kernels)})", ""]
    return {
        "generated/tensorrt_ops.hpp": "\n".join([ops, *lines]),
        "generated/tensorrt_ops.cmake": "\n".join(cmake),
        "generated/tensorrt_kernels.cu": kernel_table(kernels, CUDA_KERNELS),
    }


def cuda_stubs(kernels: Sequence[KernelSignature]) -> str:
    return stubs(kernels, _STUBS_HEAD)


def _notes(kernel: KernelSignature, title: str) -> Iterator[Diagnostic]:
    sheet = kernel.sheet
    if lacking := _lacking_dtypes(sheet):
        cause = f"{title}: its plugin for TensorRT can't have {', '.join(lacking)}, so that library has it without"
        yield a_note("export-narrowed", cause, sheet.place, op=title)
    if gap := next((port for port in sheet.inputs[:-1] if port.optional), None):
        cause = f"{title}: TensorRT can't tell a plugin that a node leaves out `{gap.outside}` but gives a later input"
        help = "In a model for TensorRT, leave out inputs only at the end."
        yield a_note("export-narrowed", cause, sheet.place, help=help, op=title)


def _names(kernel: KernelSignature) -> set[tuple[str, str]]:
    return {(kernel.sheet.domain, kernel.op), *kernel.sheet.aliases}


def _narrowed(kernel: KernelSignature) -> KernelSignature:
    cases = []
    for case in kernel.cases:
        takes_inputs = all(each.dtype_in(case) in (None, *_INPUT_DTYPES) for each in kernel.inputs)
        if takes_inputs and all(each.dtype_in(case) in (None, *_OUTPUT_DTYPES) for each in kernel.outputs):
            cases.append(case)
    return replace(kernel, cases=tuple(cases))


def _lacking_dtypes(sheet: Sheet) -> list[str]:
    """Of those that the sheet lists, and that the other libraries have."""
    inputs = {dtype for port in sheet.inputs for dtype in port_dtypes(sheet, port) if dtype not in _INPUT_DTYPES}
    outputs = {dtype for port in sheet.outputs for dtype in port_dtypes(sheet, port) if dtype not in _OUTPUT_DTYPES}
    return sorted((inputs | outputs) & CPP_TYPES.keys())


def _obstacles(kernel: KernelSignature) -> Iterator[tuple[str, str]]:
    """Each is what TensorRT can't have, and what to do about it."""
    sheet = kernel.sheet
    if not kernel.cases:
        lacking = " or ".join(_lacking_dtypes(sheet)) or "its dtypes"
        yield f"tensors of {lacking}", f"Use {', '.join(_OUTPUT_DTYPES)}; an input may also be uint8 or bool."
    if read := sorted(inputs_whose_elements_are_read(sheet, with_body=False)):
        yield f"a shape or a check that reads the elements of `{read[0]}`", "Make that input an attribute."
    for port in sheet.outputs:
        if is_sized(sheet, port) and _is_unbounded(sheet, port):
            yield f"a size or rank with no bound, as in `{port.outside}`", "Give each such size as `fresh(max=…)`."
        if port.variadic is not None and _fresh_count(pattern.formulas(port.pattern)):
            yield f"a size of its own for each tensor of `{port.outside}`", "Name one size for all in `let`."
    for node in ir.walk_with_functions(formula.tree for formula in _size_formulas(sheet)):
        if isinstance(node, ir.Comprehension) and _fresh_calls(node):
            yield "a `fresh` in a loop", "Write out each size that the data decides."


def _is_unbounded(sheet: Sheet, port: Port) -> bool:
    """Of an output that leaves something to the data: whether it does so in any other way than by `fresh(max=…)`."""
    if any(isinstance(form, Alternatives) and all(form.options) for form in pattern.walk(port.pattern.form)):
        return True
    if any(item.name in BLANKS for form in tensor_forms(port.pattern) for item in form.items or ()):
        return True
    nodes = list(ir.walk_with_functions(formula.tree for formula in _formulas_behind(sheet, [port])))
    if any(isinstance(node, ir.Constant) and node.span.text in ("?", "unknown") for node in nodes):
        return True
    calls = [node for node in nodes if isinstance(node, ir.BuiltinCall) and _is_fresh(node)]
    return not calls or not all(map(_has_bound, calls))


def _size_formulas(sheet: Sheet) -> list[Formula]:
    return _formulas_behind(sheet, sheet.outputs)


def _formulas_behind(sheet: Sheet, ports: Sequence[Port]) -> list[Formula]:
    """Those of the patterns, and of each `let` that they need."""
    formulas = [formula for port in ports for formula in pattern.formulas(port.pattern)]
    names = {name for formula in formulas for name in formula.all_names()}
    names |= {name for port in ports for name in port.variadic or ()}
    names |= {name for each in names & sheet.lets.keys() for name in sheet.lets[each].all_names()}
    return formulas + [sheet.lets[name] for name in sorted(names & sheet.lets.keys())]


def _is_fresh(node: ir.Expression) -> bool:
    return isinstance(node, ir.BuiltinCall) and node.builtin.name == "fresh"


def _has_bound(call: ir.BuiltinCall) -> bool:
    if not call.arguments:
        return False
    bound = call.arguments[0]
    if isinstance(bound, ir.Keyword):
        bound = bound.value
    return not (isinstance(bound, ir.Constant) and bound.value is None)


def _fresh_count(formulas: Iterable[Formula]) -> int:
    return sum(_fresh_calls(formula.tree) for formula in formulas)


def _fresh_calls(tree: ir.Expression) -> int:
    """A function's calls count each time that it is called."""
    if not any(map(_is_fresh, ir.walk_with_functions([tree]))):
        return 0
    nodes = list(ir.walk(tree))
    inner = (_fresh_calls(node.function.body) for node in nodes if isinstance(node, ir.FunctionCall))
    return sum(map(_is_fresh, nodes)) + sum(inner)
