"""A standard node with an attribute or an input that its opset lacks."""

import pytest
from support import codes, model

import opsheet


@pytest.mark.parametrize(
    ("opset", "node", "dtype"),
    [
        (18, "y = ReduceMean<axes = [1]>(x)", "float32"),
        (13, "y = ReduceMean(x, axes)", "float32"),
        (13, "z, y = Split<axis = 1, split = [1, 3]>(x)", "float32"),
        (11, "y = ArgMax<select_last_index = 1>(x)", "int64"),
        (19, "y = QuantizeLinear<output_dtype = 3>(x, scale)", None),
    ],
)
def test_its_outputs_have_no_shape_and_only_a_sure_dtype(opset, node, dtype):
    proto = model(f"(float[N, 4] x, float scale) => (y) <int64[1] axes = {{1}}> {{ {node} }}", opset)
    result = opsheet.infer(proto)
    assert codes(result) == [("warning", "other-opset")]
    assert (result["y"].dtype, result["y"].shape) == (dtype, None)
    with pytest.raises(opsheet.OpsheetError, match="other-opset"):
        opsheet.infer(proto, strict=True)


def test_an_op_that_takes_any_attribute_keeps_its_shape():
    result = opsheet.infer(model("(float[2, 4] x, float[4] s) => (y) { y = LayerNormalization<vendor = 1>(x, s) }"))
    assert tuple(result["y"].shape) == (2, 4)
