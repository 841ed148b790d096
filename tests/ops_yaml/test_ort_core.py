"""The table of `ort/cpu`, against what the real ONNX Runtime loads."""

import onnx
import onnxruntime
import pytest
from onnx import defs, helper

from opsheet.engine.placement.place import check
from opsheet.registry import dtypes
from opsheet.registry.lookup.registry import load

DTYPES = "float32 float16 bfloat16 float64 int8 uint8 int16 uint16 int32 uint32 int64 uint64 bool string".split()  # noqa: SIM905
ATTRIBUTES = {"INT": 1, "INTS": [1, 1], "FLOAT": 1.0, "FLOATS": [1.0]}
STRINGS = {"direction": "LEFT", "equation": "ij->ji", "mode": "TF"}


def one_node(schema, opset, dtype):
    """The op's first type variable is `dtype`, and so is any other that allows the same dtypes. Shapes are unknown."""
    required = [formal for formal in schema.inputs if formal.option.name != "Optional"]
    varied = next((formal.types for formal in required if len(formal.types) > 1), required[0].types)
    if dtypes.onnx_name(dtype) not in varied:
        return None
    inputs = []
    for formal in required:
        names = (name for name in ("float32", "int64", *DTYPES) if dtypes.onnx_name(name) in formal.types)
        if not (name := dtype if formal.types == varied else next(names, None)):
            return None
        inputs.append(helper.make_tensor_value_info(formal.name, dtypes.CODES[name], None))
    needed = {name: item.type.name for name, item in schema.attributes.items() if item.required}
    if not all(kind in ATTRIBUTES or name in STRINGS for name, kind in needed.items()):
        return None
    attributes = {name: ATTRIBUTES.get(kind) or STRINGS[name] for name, kind in needed.items()}
    outputs = [f"out_{formal.name}" for formal in schema.outputs if formal.option.name != "Optional"] or ["out"]
    node = helper.make_node(schema.name, [item.name for item in inputs], outputs, name="n", **attributes)
    graph = helper.make_graph([node], "g", inputs, [onnx.ValueInfoProto(name=name) for name in outputs])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def loads(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its error classes have no base of their own
        return False if "NOT_IMPLEMENTED" in str(error) else None
    return True


def sweep(opset):
    """(op, dtype, whether it loads, whether it fits), unless it fails for other than a missing kernel."""
    registry = load()
    for op in sorted({schema.name for schema in defs.get_all_schemas() if not schema.domain}):
        if defs.has(op, opset) and (schema := defs.get_schema(op, opset)).min_input and not schema.deprecated:
            for dtype in DTYPES:
                if (model := one_node(schema, opset, dtype)) and (loaded := loads(model)) is not None:
                    yield op, dtype, loaded, check(model, registry, ["ort/cpu"]).placement["n"] == "ort/cpu"


@pytest.mark.parametrize("opset", [13, 21])
def test_check_agrees_with_onnx_runtime(opset):
    results = list(sweep(opset))
    wrong = [result for result in results if result[2] != result[3]]
    print(f"opset {opset}: {len(results) - len(wrong)} of {len(results)} agree", wrong)
    assert len(results) > 700
    assert sum(not loaded for _, _, loaded, _ in results) > 50
    assert len(wrong) <= 0.02 * len(results), wrong
