"""Prints the two files about kernels: the user's stubs, and the table that calls them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from ... import dtypes
from ..cpp.formula_writer import braces
from ..cpp.text import comment, string, wrapped
from .kernel_signature import CPP_TYPES, KernelSignature, TensorArgument

GENERATED = "// Written by `opsheet export --to native`. Edit the sheets, not this file."
_STUBS_HEAD = """\
// Your kernels. No export changes this file.
//
// The arguments have passed the sheet's checks, and each output has its shape. Tensors are dense and row-major, with
// data(), size(), rank() and dim(i). Return {} when all went well, or opsheet::Status("why not").
#pragma once

#include "generated/opsheet.hpp"
"""


def stubs(kernels: Sequence[KernelSignature], head: str = _STUBS_HEAD) -> str:
    lines = [head]
    for namespace, group in itertools.groupby(kernels, lambda kernel: kernel.namespace):
        lines += [f"namespace {namespace} {{", ""]
        for kernel in group:
            lines += [*_stub(kernel), ""]
        lines += [f"}}  // namespace {namespace}", ""]
    return "\n".join(lines)


def _stub(kernel: KernelSignature) -> Iterator[str]:
    yield from comment(kernel.sheet.doc)
    for argument in (*kernel.inputs, *kernel.outputs):
        yield from comment(f"{argument.name}: {argument.port.pattern.text}")
    head = f"{kernel.head(kernel.name)} {{"
    if kernel.template:
        yield kernel.template
    yield from wrapped(head if kernel.template else f"inline {head}")
    yield from wrapped(f"  opsheet::unused({', '.join(argument.name for argument in kernel.arguments)});")
    yield '  return opsheet::Status("not written yet");'
    yield "}"


def kernel_table(kernels: Sequence[KernelSignature], source: str = "kernels.hpp") -> str:
    lines = [GENERATED, '#include "dispatch.hpp"', "", f'#include "../{source}"', ""]
    lines += ["namespace opsheet::dispatch {", "namespace {", ""]
    for index, kernel in enumerate(kernels):
        lines += [*_caller(index, kernel), ""]
    lines += ["const opsheet_kernel kernels[] = {", *itertools.starmap(_row, enumerate(kernels)), "};"]
    lines += [f"const opsheet_library library = {{OPSHEET_ABI_VERSION, {len(kernels)}, kernels}};", ""]
    lines += ["}  // namespace", "}  // namespace opsheet::dispatch", ""]
    lines += ["const opsheet_library* opsheet_kernels() { return &opsheet::dispatch::library; }", ""]
    return "\n".join(part for line in lines for part in wrapped(line))


def _caller(index: int, kernel: KernelSignature) -> Iterator[str]:
    """Its template has names of its own for the parameters, so that no name of a sheet hides one of ours."""
    types = {name: f"T{number}" for number, name in enumerate(kernel.parameters)}
    arguments = [_tensor(each, f"call.inputs[{at}]", types) for at, each in enumerate(kernel.inputs)]
    arguments += [_tensor(each, f"call.outputs[{at}]", types) for at, each in enumerate(kernel.outputs)]
    arguments += [f"attribute<{each.type}>(call.attributes[{at}])" for at, each in enumerate(kernel.attributes)]
    if types:
        yield f"template <{', '.join(f'class {name}' for name in types.values())}>"
    yield f"Status call_{index}(opsheet_call& call) {{"
    yield f"  return ::{kernel.qualified_name}{_angled(list(types.values()))}({', '.join(arguments)});"
    yield "}"
    cases = (f"call_{index}{_angled([CPP_TYPES[case[name]] for name in types])}" for case in kernel.cases)
    tensors = (*kernel.inputs, *kernel.outputs)
    codes = (str(dtypes.CODES.get(each.dtype_in(case) or "", 0)) for case in kernel.cases for each in tensors)
    yield f"constexpr Case cases_{index}[] = {braces(cases)};"
    yield f"constexpr std::int32_t dtypes_{index}[] = {braces(codes)};"


def _tensor(argument: TensorArgument, port: str, types: dict[str, str]) -> str:
    element = types.get(argument.parameter or "") or CPP_TYPES.get(argument.dtype or "", "void")
    if argument.port.variadic is None:
        return f"one<{argument.role}<{element}>>(call, {port})"
    return f"List<{argument.role}<{element}>>(call, {port})"


def _angled(types: Sequence[str]) -> str:
    return f"<{', '.join(types)}>" if types else ""


def _row(index: int, kernel: KernelSignature) -> str:
    texts = map(string, (kernel.sheet.domain, kernel.op, kernel.text))
    counts = map(str, (len(kernel.inputs), len(kernel.outputs), len(kernel.cases)))
    return f"    {braces([*texts, *counts, f'dtypes_{index}', f'run<cases_{index}>'])},"
