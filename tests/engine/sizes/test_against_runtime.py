"""On random pyramids and window partitions, the legal sizes are just those that ONNX Runtime runs."""

import os
import random

import numpy as np
import onnx
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from support import model, run_json, session, shape, texts, value_of

import opsheet
from opsheet.registry.symbolic import conditions

SEEDS = range(int(os.environ.get("OPSHEET_TEST_SEEDS", "5")))


def pyramid(chance):
    """Steps down, and steps up again, each of which is joined to the level that it should match."""
    strides = [chance.choice([2, 2, 2, 3]) for _ in range(chance.randint(1, 3))]
    constants, lines = [], []
    for level, stride in enumerate(strides):
        size, pad = chance.choice([(stride, 0), (3, 1), (3, 1), (3, 0)])
        window = f"kernel_shape=[{size},{size}], strides=[{stride},{stride}], pads=[{pad},{pad},{pad},{pad}]"
        if chance.random() < 0.6:
            constants.append(f"float[1,1,{size},{size}] w{level} = {{{', '.join('1' * size**2)}}}")
            lines.append(f"d{level + 1} = Conv<{window}>(d{level}, w{level})")
        else:
            lines.append(f"d{level + 1} = MaxPool<{window}, ceil_mode={chance.randint(0, 1)}>(d{level})")
    lines.append(f"u{len(strides)} = Relu(d{len(strides)})")
    for level, stride in reversed(list(enumerate(strides))):
        constants.append(f"float[4] s{level} = {{1, 1, {stride}, {stride}}}")
        lines.append(f"r{level} = Resize(u{level + 1}, , s{level})")
        join = chance.choice(["Concat<axis=1>(r{0}, d{0})", "Add(r{0}, d{0})", "Add(r{0}, d{0})", "Relu(r{0})"])
        lines.append(f"u{level} = {join.format(level)}")
    return model(f"(float[1,1,H,W] d0) => (float[] u0) <{', '.join(constants)}> {{ {' '.join(lines)} }}")


def windows(chance):
    """Patches, perhaps padded, and then cut into windows by a Reshape."""
    patch, side, pad = chance.choice([1, 2, 3]), chance.choice([2, 3, 4, 7]), chance.choice([0, 0, 1])
    first = chance.choice([1, 1, -1])
    target = chance.choice(["first, rows, side, columns, side", "first, rows, side, columns, side", "rows, side, w"])
    return model(
        f"""(float[1,1,H,W] d0) => (float[] u0)
        <float[1,1,{patch},{patch}] k = {{{", ".join("1" * patch**2)}}}, int64[1] side = {{{side}}},
         int64[1] first = {{{first}}}, int64[8] pads = {{0, 0, 0, 0, 0, 0, {pad}, {pad}}}> {{
            patches = Conv<strides=[{patch},{patch}]>(d0, k)
            padded = Pad(patches, pads)
            h = Shape<start=2, end=3>(padded)
            w = Shape<start=3>(padded)
            rows = Div(h, side)
            columns = Div(w, side)
            target = Concat<axis=0>({target})
            u0 = Reshape<allowzero={int(first == 1)}>(padded, target)
        }}"""
    )


def output_shape(running, height, width):
    try:
        return list(running.run(None, {"d0": np.ones((1, 1, height, width), np.float32)})[0].shape)
    except (Fail, InvalidArgument, RuntimeException):
        return None


def has_empty_tensor(proto, height, width):
    result = opsheet.infer(proto, dims={"H": height, "W": width})
    return any(0 in (value.shape or ()) for value in result.values())


@pytest.mark.parametrize("make", [pyramid, windows])
@pytest.mark.parametrize("seed", SEEDS)
def test_legal_is_what_onnx_runtime_runs(tmp_path, capsys, make, seed):
    proto = make(random.Random(seed))
    onnx.save(proto, tmp_path / "m.onnx")
    running, result = session(proto), opsheet.infer(proto)
    heights, widths = range(1, 46), range(1, 20)
    shapes = {(h, w): output_shape(running, h, w) for h in heights for w in widths}
    for (h, w), real in shapes.items():  # ONNX Runtime lets an empty tensor pass a Concat, against the specification.
        if real and not result.allows({"H": h, "W": w}) and has_empty_tensor(proto, h, w):
            shapes[h, w] = None
    facts = [*result.constraints, *result.assumptions]
    assert all(conditions.length(fact.condition) <= 80 for fact in facts), texts(facts)
    for (h, w), real in shapes.items():
        sizes = {"H": h, "W": w}
        assert result.allows(sizes) == (real is not None), (sizes, texts(facts))
        if real:
            assert [value_of(str(size), sizes) for size in shape(result, "u0")] == real

    status, report = run_json(capsys, "sizes", tmp_path / "m.onnx", "--dim", "H=1..45", "--dim", "W=1..19")
    works = {sizes: real for sizes, real in shapes.items() if real}
    assert status == int(not works)
    if works:
        assert report["legal"] == {"H": sorted({h for h, _ in works}), "W": sorted({w for _, w in works})}
        for real in works.values():
            assert all(low <= size <= high for size, (low, high) in zip(real, report["outputs"]["u0"], strict=True))
        for flag in report["trtexec"]:
            assert tuple(map(int, flag.split("x")[-2:])) in works
