"""An editor reads a sheet again at each keystroke, so no cache may keep the old ones alive."""

import gc
import weakref

from support import ROOT

import opsheet


def test_a_sheet_whose_body_was_built_is_freed_with_its_registry():
    registry = opsheet.load(ROOT / "examples" / "ops")
    lowered = opsheet.lower(ROOT / "examples" / "model.onnxtxt", registry)
    assert "PixelUnshuffle" not in [node.op_type for node in lowered.graph.node]
    sheet = weakref.ref(registry.sheets_named("PixelUnshuffle")[0])
    del registry
    gc.collect()
    assert sheet() is None
