"""A node that repeats an earlier one in part gets what it would get alone."""

import gc
import random

import pytest
from random_graphs import Builder
from support import codes, model, registry, shape

import opsheet
from opsheet.engine.inference.walker import Walker

CONSTANTS = "<int64[1] two = {2}, int64[1] five = {5}>"


@pytest.mark.parametrize(
    ("inputs", "rest"),
    [
        ("n: 'int64[1]'", "outputs: {y: 'float32[n.value[0]]'}"),
        ("n: 'int64[1]'", "let: {a: n, b: 'a.value[0]'}\noutputs: {y: 'float32[b]'}"),
        ("n: 'int64[1]'", "outputs: {y: 'float32[first(n)]'}\n---\nfunctions: {first(x): 'x.value[0]'}"),
        ("n: 'int64[1]'", "outputs: {y: 'float32[element(n, [0])]'}"),
        ("n: {type: 'int64[1]', variadic: true}", "outputs: {y: 'float32[sum(x.value[0] for x in n)]'}"),
        ("n: 'int64[1]'", "let: {k: n.value}\noutputs: {y: {type: 'float32[k]', variadic: [k]}}"),
        ("n: 'int64[1]'", "outputs: {y: float32}\nbody: {y: ConstantOfShape(n)}"),
    ],
)
def test_elements_bear_on_a_type_however_the_sheet_reads_them(tmp_path, inputs, rest):
    sheets = registry(tmp_path, f"op: Op\ndomain: acme\ninputs: {{{inputs}}}\n{rest}\n")
    proto = model(f"() => (a, b) {CONSTANTS} {{ a = acme.Op(two)  b = acme.Op(five) }}", imports="acme")
    result = opsheet.infer(proto, sheets)
    assert (shape(result, "a"), shape(result, "b")) == ([2], [5])


def test_a_condition_on_elements_is_checked_for_each_node():
    result = opsheet.infer(model(f"(float[3] x) => (a, b) {CONSTANTS} {{ a = Gather(x, two)  b = Gather(x, five) }}"))
    assert (codes(result), result.diagnostics[0].node) == ([("error", "unmet-condition")], "b")


def test_a_let_over_elements_is_computed_for_each_node(tmp_path):
    sheet = "op: Op\ndomain: acme\ninputs: {n: 'int64[1]'}\nlet: {k: 'n.value[0] + 1'}\n"
    sheets = registry(tmp_path, sheet + "outputs: {y: {type: 'int64[1]', value: '[k]'}}")
    lines = "p = acme.Op(two)  q = acme.Op(five)  a = ConstantOfShape(p)  b = ConstantOfShape(q)"
    result = opsheet.infer(model(f"() => (a, b) {CONSTANTS} {{ {lines} }}", imports="acme"), sheets)
    assert (shape(result, "a"), shape(result, "b")) == ([3], [6])


@pytest.mark.parametrize("seed", range(3))
def test_random_graphs_give_the_same_with_nothing_remembered(seed, monkeypatch):
    chance, protos = random.Random(seed), []
    for _ in range(10):
        builder = Builder(chance)
        for _ in range(12):
            builder.grow()
        protos.append(builder.model())
    remembering = [opsheet.infer(proto) for proto in protos]
    step = Walker.step
    monkeypatch.setattr(Walker, "step", lambda walker, context, key=None: step(walker, context))
    for proto, expected in zip(protos, remembering):
        assert dict(opsheet.infer(proto)) == dict(expected)


@pytest.mark.parametrize("was_running", [True, False])
def test_the_cycle_collector_is_left_as_it_was(was_running):
    (gc.enable if was_running else gc.disable)()
    try:
        opsheet.infer(model("(float[3] x) => (y) { y = Relu(x) }")).to_model()
        assert gc.isenabled() == was_running
    finally:
        gc.enable()
