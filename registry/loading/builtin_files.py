"""Where the built-in data lies."""

from pathlib import Path

BUILTIN = Path(__file__).resolve().parents[2] / "ops_yaml"

# The files at the top of that folder are no sheets.
VERIFIED = BUILTIN / "verified.yaml"  # the ops that a kernel has checked
OPSET_CHANGES = BUILTIN / "opset_changes.yaml"  # what lowering needs to cross opsets
COMPUTED_OPS = BUILTIN / "computed_ops.yaml"  # the ops that folding may compute
RUNTIME_VIEW = BUILTIN / "runtime_view.yaml"  # what a runtime computes ahead, and what it runs as one
