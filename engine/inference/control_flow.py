"""If, Loop, Scan and SequenceMap: the only ops that inference knows by name."""

from __future__ import annotations

from .branches import infer_if
from .loops import infer_loop, infer_scan, infer_sequence_map
from .node_context import NodeStep

STEPS: dict[str, NodeStep] = {"If": infer_if, "Loop": infer_loop, "Scan": infer_scan, "SequenceMap": infer_sequence_map}
