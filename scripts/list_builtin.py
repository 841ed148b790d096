"""Writes docs/builtin-ops.md, which says of each built-in op whether a kernel has checked it."""

from __future__ import annotations

import textwrap
from pathlib import Path

from opsheet.registry.loading import builtin_index
from opsheet.registry.tools import describe

PAGE = Path(__file__).resolve().parent.parent / "docs" / "builtin-ops.md"
HEAD = """# Built-in ops

`opsheet show OP` gives an op's sheet. An op is *checked* if the tests compare its sheet with a real implementation, on
[generated cases](verify.md). The others rest on their specification, documentation or source: they have no CPU
kernel, or `verify` can't drive it. `If`, `Loop`, `Scan` and `SequenceMap` are
[part of the engine](shapes.md#control-flow-and-functions).

Standard ops are covered from opset 1. Before opset 7, ONNX Runtime runs few of them as they stand, so the tests compare
those with onnx's inference or with the converted model. The first versions of `Cast`, `Pad`, `Split` and `Tile` rest on
their specification alone.

The `TRT` sheets follow the source of TensorRT 11.1, and of 10.0 for the plugins that it no longer has. They match in
any domain, as TensorRT's parser does. Four names that other ops share match only in `TRT`, `trt` and `trt.plugins`:
`CropAndResize`, `Proposal`, `ScatterElements` and `ScatterND`.

`scripts/list_builtin.py` writes this page.

## Multiply-accumulates

Convolutions, matrix products, attention and recurrent ops have `macs`. They count as torch's `FlopCounterMode` does,
whose FLOPs are twice the MACs: only the products, with no bias and no elementwise work. Attention counts both of its
products, with no discount for a mask, causal or not. Beyond that:

- A mixture of experts counts the `k` experts that a token visits.
- Packed sequences count as if each were as long as the longest. Paged attention needs the values of its lengths.
- Attention over selected entries counts every place in the selection.
- Longformer's attention counts its window, and leaves out the global tokens.
- Where the data decides the work, as in `BeamSearch`, the count is unknown.
"""


def page() -> str:
    groups: dict[str, dict[str, set[str]]] = {}
    for sheet in builtin_index.sheets():
        for op in sheet.ops:
            checkers = " and ".join(describe.checked_by(sheet, op))
            verdict = f"Checked against {checkers}" if checkers else "Not checked"
            groups.setdefault(sheet.domain, {}).setdefault(verdict, set()).add(op)
    parts = [HEAD]
    for domain in sorted(groups, key=str.lower):
        parts.append(f"## {domain}\n")
        for verdict, ops in sorted(groups[domain].items()):
            parts.append(textwrap.fill(f"**{verdict}** ({len(ops)}): {', '.join(sorted(ops))}.", 120) + "\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
