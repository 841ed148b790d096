"""Models of the package onnx-ir, which torch's exporter and onnxscript give. opsheet does not depend on it."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import onnx

from ...registry.diagnostics import fault
from ...registry.language.values import MAX_ELEMENTS

if TYPE_CHECKING:
    import onnx_ir


def is_model(source: object) -> bool:
    """Whoever has such a model has imported the package."""
    return "onnx_ir" in sys.modules and isinstance(source, sys.modules["onnx_ir"].Model)


def to_proto(model: onnx_ir.Model) -> onnx.ModelProto:
    """External weights stay in their files. Small ones are read, as only the IR knows the folder that they lie in."""
    import onnx_ir

    try:
        proto: onnx.ModelProto = onnx_ir.to_proto(model)
    except onnx_ir.serde.SerdeError as error:
        raise fault("bad-model", f"onnx_ir can't serialise this model: {error.__cause__ or error}") from error
    for initializer in proto.graph.initializer:
        tensor = model.graph.initializers[initializer.name].const_value
        if isinstance(tensor, onnx_ir.ExternalTensor) and tensor.size <= MAX_ELEMENTS:
            with suppress(OSError, ValueError):  # Its elements are then unknown, as for a path.
                initializer.raw_data = tensor.tobytes()
                initializer.ClearField("external_data")
                initializer.ClearField("data_location")
    return proto
