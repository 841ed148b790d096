"""Where the built-in data lies."""

from pathlib import Path

BUILTIN = Path(__file__).resolve().parents[2] / "ops_yaml"
VERIFIED = BUILTIN / "verified.yaml"  # no sheet: it lists the ops that a kernel has checked
OPSET_CHANGES = BUILTIN / "opset_changes.yaml"  # no sheet either: what lowering needs to cross opsets
COMPUTED_OPS = BUILTIN / "computed_ops.yaml"  # nor this: the ops that folding may compute
