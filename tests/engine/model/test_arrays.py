"""Tensors as arrays. CI runs these on the oldest onnx and numpy too, where the libraries' own helpers go wrong."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from support import model, registry, shape

import opsheet
from opsheet.engine.model.arrays import dtype_of, exact_array, numpy_dtype, to_array, to_tensor
from opsheet.registry import dtypes


@pytest.mark.parametrize(
    ("dtype", "elements", "data"),
    [
        ("bfloat16", [1, -2, 0.5], "803f 00c0 003f"),
        ("float8e4m3fn", [1, -2, 0.5], "38 c0 30"),
        ("float4e2m1", [1, -2, 0.5], "c2 01"),
        ("int4", [1, -2, 7], "e1 07"),
        ("uint4", [1, 15, 7], "f1 07"),
        ("float16", [1, -2, 0.5], "003c 00c0 0038"),
    ],
)
def test_a_tensor_has_the_same_elements_as_its_array(dtype, elements, data):
    tensor = TensorProto(name="a", dims=[3], data_type=dtypes.CODES[dtype], raw_data=bytes.fromhex(data))
    array = to_array(tensor)
    assert (dtype_of(array), array.astype(np.float32).tolist()) == (dtype, elements)
    assert to_tensor(np.array(elements, numpy_dtype(dtype)), "a") == tensor
    assert to_array(to_tensor(np.asarray(array[0]))).shape == ()


def test_an_integer_is_not_wrapped_around():
    assert exact_array([[127, -128]], np.dtype("int8")).tolist() == [[127, -128]]
    with pytest.raises(OverflowError, match="128"):
        exact_array([[0, 128]], np.dtype("int8"))


def test_a_bfloat16_constant_gives_a_size_by_its_value():
    proto = model("() => (float[] y) { sizes = Cast <to = 7> (c) y = ConstantOfShape(sizes) }")
    proto.graph.initializer.append(TensorProto(name="c", dims=[1], data_type=16, raw_data=bytes.fromhex("4040")))
    assert shape(opsheet.infer(proto), "y") == [3]


def test_a_body_gets_constants_of_the_inputs_dtype(tmp_path):
    sheet = "op: Twice\ndomain: acme\ninputs: {x: 'T[n]'}\noutputs: {y: 'T[n]'}\nbody: {y: x * 2}\n"
    proto = model("(bfloat16[4] x) => (bfloat16[4] y) { y = acme.Twice(x) }", imports="acme")
    onnx.checker.check_model(opsheet.lower(proto, registry(tmp_path, sheet)), full_check=True)
