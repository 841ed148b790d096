"""A random formula has Python's value in inference, in a body, and in every host."""

import itertools
import json
import math
import os
import random
from fractions import Fraction

import numpy as np
import onnx
import pytest
from bodies import model, run, sheets
from onnx.reference import ReferenceEvaluator
from support import value_of

import opsheet
from opsheet.registry.symbolic import dims

SEEDS = range(int(os.environ.get("OPSHEET_TEST_SEEDS", "4")))
SIZES = list(itertools.product([0, 1, 2, 5, 12], [1, 3, 8]))
COUNT = 12  # formulas in one sheet
SHIFT = 2000  # added to a formula, to make it a size
FORMS = [
    *("({l} + {r})", "({l} - {r})", "({l} * {k})", "({l} // {k})", "({l} % {k})", "(-{l})", "({l} >> 1)", "({l} << 2)"),
    *("min({l}, {r})", "max({l}, {r})", "abs({l})", "({l} // (b + 1))", "sum([{l}, {r}][::-1])", "[{l}, {r}][k - 3]"),
    *("({l} or {r})", "({l} and {r})", "({l} if {c} else {r})", "int({c})", "({c} and {l} or {r})", "(({c}) * {k})"),
    *(
        "floor(F({l}) / {k})",
        "ceil(F({l}) / {k})",
        "round(F({l}) / {k})",
        "int(F({l}) / {k})",
        "floor((F(a) / 2) ** 2)",
    ),
    *("floor(F({l}) / 2 % 3 * 2)", "floor(a * 1.5)", "round(a * 0.5)", "{{2: {l}, 3: {r}}}[k]"),
]


def number(chance, depth):
    """`F` marks where Python needs a Fraction to divide exactly."""
    if not depth or chance.random() < 0.15:
        return chance.choice(["a", "a", "b", "k", str(chance.randint(-3, 6))])
    left, right = number(chance, depth - 1), number(chance, depth - 1)
    return chance.choice(FORMS).format(l=left, r=right, k=chance.choice([2, 3, 4, -2]), c=condition(chance, depth - 1))


def condition(chance, depth):
    test = f"{number(chance, depth)} {chance.choice(['<', '<=', '==', '!=', '>'])} {number(chance, 0)}"
    if depth and chance.random() < 0.3:
        return f"({test} {chance.choice(['and', 'or', 'and not'])} {condition(chance, depth - 1)})"
    return f"({test})"


def python_value(text, a, b):
    return int(eval(text, {"F": Fraction, "floor": math.floor, "ceil": math.ceil, "a": a, "b": b, "k": 3}))


def sheet_of(folder, texts):
    """For each formula, an output that has it as its size, by the pattern and by the body."""
    sizes = {f"y{index}": f"{text.replace('F(', '(')} + {SHIFT}" for index, text in enumerate(texts)}
    sheet = {
        "op": "Op",
        "domain": "acme",
        "inputs": {"x": "float32[a, b]"},
        "attributes": {"k": {"type": "int", "default": 3}},
        "outputs": {name: f"float32[{size}]" for name, size in sizes.items()},
        "body": {name: f"Expand(ReduceSum(x, keepdims=0), [{size}])" for name, size in sizes.items()},
    }
    return sheets(folder, json.dumps(sheet))


def one_node(count, shape):
    names = [f"y{index}" for index in range(count)]
    outputs = ", ".join(f"float[?] {name}" for name in names)
    return model(f"g (float[{shape}] x) => ({outputs}) {{ {', '.join(names)} = acme.Op(x) }}")


@pytest.mark.parametrize("seed", SEEDS)
def test_with_symbols_inference_and_the_body_agree_with_python(tmp_path, seed):
    chance, known = random.Random(seed), 0
    for text in (number(chance, 2) for _ in range(2 * COUNT)):
        registry, proto = sheet_of(tmp_path, [text]), one_node(1, "a, b")
        result = opsheet.infer(proto, registry)
        assert result.diagnostics == [], text
        (size,) = result["y0"].shape
        if not {str(name) for name in dims.symbols(size)} <= {"a", "b"}:
            continue  # Inference may say unknown.
        known += 1
        lowered = opsheet.lower(proto, registry)  # What infers must also lower.
        for a, b in SIZES:
            assert all(value_of(str(fact), {"a": a, "b": b}) for fact in (*result.constraints, *result.assumptions))
            inferred, ran = value_of(dims.text(size), {"a": a, "b": b}), run(lowered, x=np.ones((a, b), np.float32))
            assert (inferred - SHIFT, len(ran[0]) - SHIFT) == (python_value(text, a, b),) * 2, (text, a, b)
    assert known > COUNT


def declared(proto):
    return [info.type.tensor_type.shape.dim[0].dim_value for info in proto.graph.output]


def by_opsheet(proto, registry, x):
    yield declared(opsheet.infer(proto, registry).to_model())
    yield map(len, run(opsheet.lower(proto, registry), x=x))


def by_onnx(proto, registry, x):
    with opsheet.register(registry, "onnx"):
        yield declared(onnx.shape_inference.infer_shapes(proto, strict_mode=True))
        yield map(len, ReferenceEvaluator(proto).run(None, {"x": x}))


def by_onnx_shape_inference(proto, registry, x):
    import onnx_ir
    from onnx_shape_inference import infer_symbolic_shapes

    with opsheet.register(registry, "onnx-shape-inference"):
        yield [output.shape[0] for output in infer_symbolic_shapes(onnx_ir.from_proto(proto)).graph.outputs]


def by_openvino(proto, registry, x):
    import openvino

    runtime = openvino.Core()
    with opsheet.register(registry, "openvino", core=runtime):
        read = runtime.read_model(proto.SerializeToString())
        yield [output.get_shape()[0] for output in read.outputs]
        yield map(len, runtime.compile_model(read, "CPU")([x]).to_tuple())


def by_tvm(proto, registry, x):
    from tvm.relax.frontend.onnx import from_onnx

    with opsheet.register(registry, "tvm"):
        yield [int(field.shape[0]) for field in from_onnx(proto)["main"].ret_ty.fields]


def by_torch(proto, registry, x):
    import torch

    with opsheet.register(registry, "torch"):
        yield map(len, torch.ops.acme.Op(torch.from_numpy(x).to("meta")))
        yield map(len, torch.ops.acme.Op(torch.from_numpy(x)))


HOSTED = [
    pytest.param(each, marks=pytest.mark.host) for each in (by_onnx_shape_inference, by_openvino, by_tvm, by_torch)
]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("answers", [by_opsheet, pytest.param(by_onnx, marks=pytest.mark.above_floors), *HOSTED])
def test_with_numbers_every_host_agrees_with_python(tmp_path, answers, seed):
    chance = random.Random(seed)
    texts, (a, b) = [number(chance, 3) for _ in range(COUNT)], chance.choice(SIZES[3:])
    expected = [python_value(text, a, b) + SHIFT for text in texts]
    found = answers(one_node(COUNT, f"{a}, {b}"), sheet_of(tmp_path, texts), np.ones((a, b), np.float32))
    for sizes in [list(answer) for answer in found]:
        assert dict(zip(texts, sizes)) == dict(zip(texts, expected)), (a, b)
