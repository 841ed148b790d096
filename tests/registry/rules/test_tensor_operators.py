"""Operators and indices on the tensors of a body, against numpy, with symbolic sizes."""

import json

import numpy as np
import onnx
import pytest
from bodies import run, same, sheets
from onnx import helper

import opsheet


def lowered(folder, body, **arrays):
    sheet = {"op": "F", "domain": "acme", "outputs": {"y": "_"}, "body": body}
    sheet["inputs"] = {name: f"_[*{name}_size]" for name in arrays}
    infos = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(array.dtype), [f"{name}{axis}" for axis in range(array.ndim)]
        )
        for name, array in arrays.items()
    ]
    node = helper.make_node("F", list(arrays), ["y"], domain="acme")
    graph = helper.make_graph([node], "g", infos, [onnx.ValueInfoProto(name="y")])
    imports = [helper.make_opsetid("", 18), helper.make_opsetid("acme", 1)]
    return opsheet.lower(
        helper.make_model(graph, opset_imports=imports, ir_version=10), sheets(folder, json.dumps(sheet))
    )


def check(folder, text, **arrays):
    names = arrays | {f"{name}_size": array.shape for name, array in arrays.items()}
    same(run(lowered(folder, {"y": text}, **arrays), **arrays)[0], eval(text, names))


@pytest.mark.parametrize(
    "index",
    [
        *(
            ":, 1:, None",
            "0",
            "-1",
            "None",
            "...",
            "1:",
            "..., ::2",
            "..., None, 0",
            "1, :, -2",
            "None, 1, ..., 2, None",
        ),
        *("::-1", ":, 3:0:-2", "..., -9::-1", "..., 9:-9:-1", ":, :x_size[1] // 2", "..., x_size[0]::-1", "2:1"),
        *("at", ":, at", "..., [2, 0]", "1:, at[0]", ":, at[0]:", "..., at[0]::-1", "0, 1, 2"),
    ],
)
def test_indices(tmp_path, index):
    check(tmp_path, f"x[{index}]", x=np.arange(60, dtype=np.float32).reshape(3, 4, 5), at=np.array([2, -1], np.int32))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "int8", "int16", "int32", "int64"])
@pytest.mark.parametrize("text", ["a >> n", "a << n", "a >> 7", "(a & 15) | (n ^ 3)", "~a", "a & ((1 << 3) - 1)"])
def test_bits(tmp_path, dtype, text):
    limits = np.iinfo(dtype)
    a = np.array([limits.min, limits.min + 5, limits.max, 0, 37, limits.max - 100], dtype)
    check(tmp_path, text, a=a, n=np.array([0, 1, 2, 3, 4, 7], dtype))


@pytest.mark.parametrize("text", ["a @ b", "a[0] @ b", "(a > 1) & ~(a > 3) | (a == 0) ^ (a < 1)"])
def test_products_and_conditions(tmp_path, text):
    check(tmp_path, text, a=np.arange(6, dtype=np.float32).reshape(2, 3), b=np.ones((3, 4), np.float32))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x[0, 0, 0]", "has only 2 axes"),
        ("x[x > 0]", "a condition is no index"),
        ("x[[0], [1]]", "only beside slices"),
        ("x[::0]", "step of a slice is 0"),
        ("x >> 1", "takes integers"),
        ("x[..., 0, ...]", "stands twice"),
    ],
)
def test_refusals(tmp_path, text, words):
    with pytest.raises(opsheet.OpsheetError, match=words):
        lowered(tmp_path, {"y": text}, x=np.ones((2, 2), np.float32))


def test_lines_stand_in_any_order(tmp_path):
    body = {"y": "b * 2", "b": "Sum(*[b for b in [a, a]])", "a": "x + 1"}
    x = np.ones(2, np.float32)
    same(run(lowered(tmp_path, body, x=x), x=x)[0], 8 * x)
