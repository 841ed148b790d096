"""CANN's `*_binary.json`: the kernels of one op that are built for one chip, each with its tensors' dtypes.

    {"op_type": "Scale", "op_list": [{"inputs": [{"name": "x", "dtype": "float16", …}, null], "outputs": […]}, …]}

Each kernel is a variant. A `null` is an optional tensor that the kernel does without, and a tensor in a list of its own
is variadic. The file does not name the chip, but its folder does: `config/ascend910b/scale_binary.json`.

The shapes and the attributes' values in these files are mostly placeholders, and are not read. Nor is `index`, which
is often wrong: CANN's own scripts go by position.
"""

from __future__ import annotations

import itertools
import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeGuard

from ... import dtypes
from ...diagnostics import fault
from . import cann_names
from .cann_json_read import with_updates
from .cann_names import ATTRIBUTE_NAMES, ATTRIBUTE_TYPES, DTYPES, FORMAT, PLAIN_LAYOUT
from .definition import (
    MAX_COLUMNS,
    Definition,
    Notes,
    Option,
    Parameter,
    Use,
    Variant,
    VendorTensor,
    carried,
    malformed,
    note_foreign_layouts,
    unique,
)
from .located_json import JsonObject

# The chips whose built-in core has the product's name.
_CORES = {
    "ascend910b": "ascend/atlas-a2",
    "ascend910_93": "ascend/atlas-a3",
    "ascend310p": "ascend/atlas-inference",
    "ascend910": "ascend/atlas-training",
    "ascend910_95": "ascend/950",
}
_PLAIN_DTYPES = (*dtypes.FAMILIES["floating"], *dtypes.FAMILIES["integer"], "bool")
_MODES = {name: name for name in ("required", "optional", "dynamic")}

_Tensors = Sequence[JsonObject | None]


def recognises(root: object) -> TypeGuard[JsonObject]:
    return isinstance(root, dict) and "op_type" in root and "op_list" in root


def read(root: JsonObject, notes: Notes) -> list[Definition]:
    ops = []
    with notes.leaving_out_if_faulty(root["op_type"]):
        ops.append(_read_op(root))
        note_foreign_layouts("import-doubtful", ops[0], cann_names.LAYOUTS, "CANN", notes)
    return ops


def _read_op(root: JsonObject) -> Definition:
    kernels = root.objects("op_list", required=True)
    inputs, outputs = _side(kernels, "inputs"), _side(kernels, "outputs")
    if not outputs[0]:
        help = "No ONNX model can use such an op. To describe it, add an output for each input that it changes."
        raise malformed("the op has no output, and a sheet needs one", kernels[0].place, help=help)
    rows = _rows([[*ins, *outs] for ins, outs in zip(inputs, outputs)])
    variants = tuple(Variant(None, uses) for uses in unique(rows))
    input_slots = tuple(map(_slot, zip(*inputs)))
    return Definition(
        root.text("op_type", required=True),
        None,
        input_slots,
        with_updates(input_slots, list(map(_slot, zip(*outputs))), variants),
        _attributes(kernels),
        variants,
        root.place,
        default_core=_core(root.place.file),
    )


def _core(file: str) -> str | None:
    folder = Path(os.path.abspath(file)).parent.name.lower()
    if chip := re.fullmatch(r"(ascend|kirin)(x?\d\w*)", folder, re.ASCII):
        return _CORES.get(folder, f"{chip[1]}/{chip[2]}")
    return None


def _side(kernels: Sequence[JsonObject], key: str) -> list[_Tensors]:
    """Each kernel's inputs, or its outputs."""
    sides = [_tensors(kernel, key) for kernel in kernels]
    for kernel, tensors in zip(kernels, sides):
        if len(tensors) != len(sides[0]):
            cause = f"this kernel has {len(tensors)} {key}, but the first has {len(sides[0])}"
            raise malformed(cause, kernel.place, help="Write `null` for a tensor that it does without.")
    return sides


def _tensors(kernel: JsonObject, key: str) -> _Tensors:
    tensors = []
    for item in kernel.array(key):
        if isinstance(item, list) and item:
            item = item[0]
        if item is not None and not isinstance(item, JsonObject):
            raise malformed(f"`{key}` must be a list of tensors, and has `{item!s:.40}`", kernel.place, key=key)
        tensors.append(item)
    return tensors


def _slot(in_kernels: _Tensors) -> VendorTensor:
    present = [tensor for tensor in in_kernels if tensor is not None]
    modes = {tensor.choose(tensor.text("paramType") or "required", _MODES, "a `paramType`") for tensor in present}
    name = next((tensor.text("name") for tensor in present), "")
    is_list = "dynamic" in modes
    return VendorTensor(name, optional=not is_list and ("optional" in modes or None in in_kernels), variadic=is_list)


def _rows(kernels: Sequence[_Tensors]) -> Iterator[tuple[Use, ...]]:
    """What the kernels take, from the tensors of each.

    With `DtypeByte`, a dtype stands for any of its width. Tensors that have the same dtype in every kernel change
    together, so that an op which moves int32 does not come to turn floats into ints.
    """
    ties = [tuple(tensor and _option(tensor) for tensor in in_kernels) for in_kernels in zip(*kernels)]
    for tensors in kernels:
        widened = {tie: _option(tensor) for tie, tensor in zip(ties, tensors) if tensor and _goes_by_width(tensor)}
        choices = list(map(_of_same_width, widened.values()))
        if math.prod(map(len, choices)) > MAX_COLUMNS:
            place = next(tensor.place for tensor in tensors if tensor)
            raise fault("too-large", f"this kernel's dtypes make over {MAX_COLUMNS} combinations", place)
        for choice in itertools.product(*choices):
            stand_ins = dict(zip(widened, choice))
            yield tuple(_use(tensor, stand_ins.get(tie)) for tie, tensor in zip(ties, tensors))


def _use(tensor: JsonObject | None, stand_in: Option | None) -> Use:
    if tensor is None:
        return Use(())
    option = _option(tensor)
    if stand_in and _goes_by_width(tensor):
        option = stand_in
    return Use((option,), cann_names.layout(tensor.text("format") or PLAIN_LAYOUT))


def _option(tensor: JsonObject) -> Option:
    return tensor.choose(tensor.text("dtype", required=True), DTYPES, "a CANN dtype")


def _goes_by_width(tensor: JsonObject) -> bool:
    return tensor.text("dtype_match_mode") == "DtypeByte"


def _of_same_width(option: Option) -> list[Option]:
    if option.quantised or option.dtype not in _PLAIN_DTYPES:
        return [option]
    return [Option(name) for name in _PLAIN_DTYPES if dtypes.bits(name) == dtypes.bits(option.dtype)]


def _attributes(kernels: Sequence[JsonObject]) -> tuple[Parameter, ...]:
    """The file tells neither defaults nor what is required, so all are optional."""
    found: dict[str, Parameter] = {}
    for item in (item for kernel in kernels for item in kernel.objects("attrs")):
        name = item.text("name", required=True)
        type_name = cann_names.attribute_type_name(item.text("dtype", required=True))
        kind = item.choose(type_name, ATTRIBUTE_TYPES, "a CANN attribute type")
        vendor: dict[str, object] = {}
        if type_name != ATTRIBUTE_NAMES[kind]:
            vendor = carried(FORMAT, {"type": type_name})
        found.setdefault(name, Parameter(name, kind, required=False, vendor=vendor))
    return tuple(found.values())
