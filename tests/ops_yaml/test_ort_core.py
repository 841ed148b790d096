"""The table of `ort/cpu`, against what the real ONNX Runtime loads."""

from typing import NamedTuple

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
# By opset, the number of pairs of an op and a dtype that docs/cores.md gives. A newer ONNX Runtime may have more.
PAIRS = {13: 1025, 21: 1224}
# Each (opset, op, dtype) on which the table is known to be wrong, with the reason. docs/cores.md says there is none.
KNOWN_WRONG = {}


class Pair(NamedTuple):
    op: str
    dtype: str
    loads: bool
    fits: bool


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
    """None where the node is at fault in some other way than a missing kernel, which says nothing of the table."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its error classes have no base of their own
        return False if "NOT_IMPLEMENTED" in str(error) else None
    return True


def sweep(opset):
    registry = load()
    for op in sorted({schema.name for schema in defs.get_all_schemas() if not schema.domain}):
        if defs.has(op, opset) and (schema := defs.get_schema(op, opset)).min_input and not schema.deprecated:
            for dtype in DTYPES:
                if (model := one_node(schema, opset, dtype)) and (loaded := loads(model)) is not None:
                    yield Pair(op, dtype, loaded, check(model, registry, ["ort/cpu"]).placement["n"] == "ort/cpu")


@pytest.mark.parametrize("opset", PAIRS)
def test_check_agrees_with_onnx_runtime(opset):
    pairs = list(sweep(opset))
    wrong = [pair for pair in pairs if pair.loads != pair.fits]
    print(f"opset {opset}: {len(pairs) - len(wrong)} of {len(pairs)} agree")
    assert [pair for pair in wrong if (opset, pair.op, pair.dtype) not in KNOWN_WRONG] == []
    assert len(pairs) >= PAIRS[opset]
    assert {pair.loads for pair in pairs} == {True, False}
