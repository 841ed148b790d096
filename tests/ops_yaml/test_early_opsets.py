"""The standard ops before opset 7, which ONNX Runtime runs only once onnx's converter has raised them."""

import numpy as np
import onnx
import pytest
from onnx import version_converter
from support import codes, session, shape

import opsheet

IMAGE, STATS = [2, 3, 4, 5], [[3]] * 4


def model_of(opset, call, shapes):
    inputs = ", ".join(f"float{size or ''} x{index}" for index, size in enumerate(shapes))
    names = ", ".join(f"x{index}" for index in range(len(shapes)))
    text = f'<ir_version: 3, opset_import: ["" : {opset}]> g ({inputs}) => (float y) {{ y = {call}({names}) }}'
    model = onnx.parser.parse_model(text)
    model.graph.output[0].ClearField("type")
    return model


@pytest.mark.parametrize(
    ("opset", "call", "shapes"),
    [
        (1, "Add", [IMAGE, IMAGE]),
        (6, "Add<broadcast=1>", [IMAGE, [4, 5]]),
        (6, "Sub<broadcast=1>", [IMAGE, []]),
        (6, "Mul<broadcast=1, axis=0>", [IMAGE, [2, 3]]),
        (6, "Div<broadcast=1, axis=3>", [IMAGE, [5]]),
        (1, "Pow<broadcast=1>", [IMAGE, [5]]),
        (1, "Concat", [IMAGE, [2, 7, 4, 5]]),
        (3, "Concat<axis=3>", [IMAGE, IMAGE]),
        pytest.param(4, "Reshape<shape=[0, -1, 5]>", [IMAGE], marks=pytest.mark.above_floors),
        (1, "Sum", [IMAGE, IMAGE, IMAGE]),
        (1, "Clip<min=0.0, max=1.0>", [IMAGE]),
        (1, "Dropout<is_test=1>", [IMAGE]),
        (1, "Gemm<broadcast=1, transB=1>", [[2, 5], [3, 5], [3]]),
        (6, "BatchNormalization<is_test=1>", [IMAGE, *STATS]),
        (1, "InstanceNormalization", [IMAGE, [3], [3]]),
        (1, "PRelu", [IMAGE, [1]]),
        (6, "Upsample<height_scale=1.5, width_scale=2.5>", [IMAGE]),
    ],
)
def test_the_output_is_that_of_the_raised_model(opset, call, shapes):
    model = model_of(opset, call, shapes)
    feeds = {f"x{index}": np.ones(size, np.float32) for index, size in enumerate(shapes)}
    raised = version_converter.convert_version(model, 9)
    raised.graph.ClearField("value_info")  # The converter leaves some without a dtype.
    (expected,) = session(raised).run(None, feeds)
    result = opsheet.infer(model)
    assert (codes(result), result["y"].dtype, shape(result, "y")) == ([], expected.dtype.name, list(expected.shape))


@pytest.mark.parametrize(
    ("opset", "call", "shapes"),
    [
        (1, "Less<broadcast=1>", [IMAGE, [5]]),
        (1, "Greater<broadcast=1, axis=1>", [IMAGE, [3]]),
        (6, "Add<broadcast=1, axis=1>", [IMAGE, [3, 4]]),
        (6, "PRelu", [IMAGE, [3]]),
        (1, "RNN<hidden_size=3, output_sequence=1>", [[4, 2, 5], [1, 3, 5], [1, 3, 3]]),
        (3, "GRU<hidden_size=3, output_sequence=1>", [[4, 2, 5], [1, 9, 5], [1, 9, 3]]),
        (1, "LSTM<hidden_size=3, output_sequence=1>", [[4, 2, 5], [1, 12, 5], [1, 12, 3]]),
    ],
)
def test_what_the_converter_cant_raise_agrees_with_onnxs_inference(opset, call, shapes):
    model = model_of(opset, call, shapes)
    expected = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph.output[0].type.tensor_type
    result = opsheet.infer(model)
    assert codes(result) == []
    assert result["y"].dtype == onnx.helper.tensor_dtype_to_np_dtype(expected.elem_type).name
    assert shape(result, "y") == [dim.dim_value for dim in expected.shape.dim]
