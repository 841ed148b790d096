"""Writes the core table of TensorRT from docs/operators.md of onnx/onnx-tensorrt.

python scripts/tensorrt_core.py operators.md --version 10.1 > ops_yaml/cores/tensorrt.yaml
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import Any

from onnx import defs

from opsheet.registry import dtypes
from opsheet.registry.text.yaml_writer import Commented, dump

SPELLINGS = {"FP8": "float8e4m3fn", "INF64": "int64"}  # The second is the page's typo.
UNDILATED = "max(dilations or [1]) == 1"
POOLED = "X.rank in [4, 5]"
# The page's limits are prose. These are the ones that a condition can state.
CONDITIONS = {
    "AveragePool": [POOLED, UNDILATED],
    "DeformConv": ["X.rank in [3, 4]"],
    "GridSample": ["X.rank == 4"],
    "LSTM": ["not input_forget", "not layout"],
    "LayerNormalization": ["node.outputs == 1"],
    "LpPool": [UNDILATED],
    "MaxPool": [POOLED, UNDILATED, "node.outputs == 1"],
    "Resize": [
        "mode in ['nearest', 'linear']",
        "coordinate_transformation_mode not in ['tf_crop_and_resize', 'half_pixel_symmetric']",
        "keep_aspect_ratio_policy in [None, 'stretch']",
        "not antialias",
    ],
    "ScatterND": ["reduction in [None, 'none']"],
    "TopK": ["sorted != 0", "K is None or K.value[0] < 3840"],
}


def row_of(op: str, types: str, limits: str, opset: int) -> dict[str, Any]:
    names = [SPELLINGS.get(word) or dtypes.canonical(word) for word in re.findall(r"\w+", types)]
    if "float32" in names:
        names.append("float64")  # It is cast down.
    if op != "DequantizeLinear":  # Elsewhere these come only through QuantizeLinear and DequantizeLinear.
        names = [name for name in names if name not in ("int8", "int4", "float8e4m3fn")]
    if not defs.has(op, opset):
        return {"input.0": names}
    # The page doesn't say which tensor a list is for: take the type variable that has most of it.
    schema = defs.get_schema(op, opset)
    shared = {
        formal.type_str: sum(dtypes.onnx_name(str(name)) in formal.types for name in names)
        for formal in (*schema.inputs, *schema.outputs)
    }
    variable = max(shared, key=shared.__getitem__)
    row: dict[str, Any] = dict.fromkeys(shared if op in ("Cast", "CastLike") else [variable], names)
    versions = [defs.get_schema(op, version) for version in range(9, opset + 1) if defs.has(op, version)]
    if any(variable not in {item.type_param_str for item in old.type_constraints} for old in versions):
        row = {"input.0": names}  # The variable had another name.
    for name in re.findall(r"`(\w+)` must be an? (?:initializer|constant tensor)", limits):
        row["training_mode" if name == "is_traning" else name] = {"static": True}
    if op in CONDITIONS:
        row["require"] = CONDITIONS[op]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("page", type=Path, help="docs/operators.md")
    parser.add_argument("--version", required=True, help="the release that the page is from")
    args = parser.parse_args()
    text = args.page.read_text(encoding="utf-8")
    first, last = re.findall(r"opset (\d+) to opset (\d+)", text)[0]
    ops: dict[str, Any] = {}
    for op, supported, types, limits in re.findall(r"^\| *(\w+) *\| *([YN]) *\|([^|\n]*)\|?(.*)$", text, re.MULTILINE):
        ops[op] = row_of(op, types, limits, int(last)) if supported == "Y" else []
    table = {
        "core": "tensorrt",
        "source": f"onnx-tensorrt {args.version}, docs/operators.md",
        "doc": f"What the ONNX parser takes, as stated for opsets {first} to {last}. Not checked on a GPU.",
        "ops": ops,
    }
    print(dump([Commented(table, "Written by scripts/tensorrt_core.py.")]), end="")


if __name__ == "__main__":
    main()
