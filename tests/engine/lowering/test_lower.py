"""`opsheet lower` on whole models."""

import json

import numpy as np
import onnx
import pytest
from bodies import floats, model, run, same, sheets

import opsheet
from opsheet.cli import main

SHEETS = """
op: Scale
domain: acme
inputs: {x: "T[*s]"}
attributes: {by: {type: float, default: 2}}
outputs: {y: "T[*s]"}
body: {y: x * by}
---
op: Mean
domain: acme
inputs: {x: "T[*s, n]"}
outputs: {y: "T[*s]", count: {type: "int64[]", optional: true}}
body:
  y: ReduceSum(x, [-1], keepdims=0) / n
  count: n
---
op: Opaque
domain: closed
inputs: {x: "T[*s]"}
outputs: {y: "T[*s]"}
"""
X = floats(2, 3)


@pytest.fixture
def registry(tmp_path):
    return sheets(tmp_path, SHEETS)


def domains(proto):
    return [each.domain for each in proto.opset_import]


def test_names_stay_and_the_source_is_unchanged(registry):
    proto = model("""g (float[B, N] x) => (float[B] y) {
        "scale/Constant_output" = Relu(x)
        [scale] big = acme.Scale<by = 3.0>("scale/Constant_output")
        y = acme.Mean(big)
    }""")
    before = proto.SerializeToString()
    result = opsheet.lower(proto, registry)
    onnx.checker.check_model(result, full_check=True)
    assert proto.SerializeToString() == before
    assert (result.graph.input, result.graph.output, domains(result)) == (proto.graph.input, proto.graph.output, [""])
    assert [node.output for node in result.graph.node if node.name == "scale"] == [["big"]]
    same(run(result, x=X)[0], (X.clip(0) * 3).mean(-1))
    assert opsheet.lower(result, registry) == result


def test_only_wanted_outputs_are_built(registry):
    result = opsheet.lower(model('g (float[B, N] x) => (n) { "", n = acme.Mean(x) }'), registry)
    assert "ReduceSum" not in [node.op_type for node in result.graph.node]
    assert run(result, x=X) == [3]


def test_sizes_that_are_formulas_are_read_from_the_nodes_input(registry):
    proto = model("g (float[B, N] x) => (y) { twice = Concat<axis = 1>(x, x)\n y = acme.Mean(twice) }")
    same(run(opsheet.lower(proto, registry), x=X)[0], X.mean(-1))


def test_a_model_with_no_standard_import_gets_one(registry):
    result = opsheet.lower(model("g (float[2, 3] x) => (float[2, 3] y) { y = acme.Scale(x) }", opset=0), registry)
    assert [(each.domain, each.version) for each in result.opset_import] == [("", 18)]
    same(run(result, x=X)[0], X * 2)


@pytest.mark.parametrize("condition", ["c = Identity(flag)", "c = Constant<value = bool {1}>()"])
def test_subgraphs_whether_inference_enters_them_or_not(registry, condition):
    proto = model(f"""g (float[B, N] x, bool flag, int64 turns) => (float[B, N] y) {{
        {condition}
        y = If(c) <
            then_branch = yes () => (float[B, N] a) {{
                a = Loop(turns, "", x) <body = turn (int64 i, bool go, float[B, N] v) => (bool on, float[B, N] w) {{
                    on = Identity(go)
                    w = acme.Scale(v)
                }}>
            }},
            else_branch = no () => (float[B, N] b) {{ b = acme.Scale<by = -1.0>(x) }}
        >
    }}""")
    result = opsheet.lower(proto, registry)
    onnx.checker.check_model(result, full_check=True)
    assert domains(result) == [""]
    same(run(result, x=X, flag=np.array(True), turns=np.array(3))[0], X * 8)
    same(run(result, x=X, flag=np.array(False), turns=np.array(3))[0], -X if "flag" in condition else X * 8)


def test_calls_that_differ_get_a_function_each(registry):
    head = '<domain: "local", opset_import: ["acme" : 1, "local" : 1]>'
    proto = model(
        f"""g (float[2, 3] x, double[2, 3] d) => (float[2, 3] y, double[2, 3] e) {{
            a = local.Outer<k = 3.0>(x)
            b = local.Outer<k = 3.0>(a)
            y = local.Outer(b)
            e = local.Outer<k = 3.0>(d)
        }}
        {head} Outer <k: float = 5.0> (p) => (q) {{ q = local.Inner<j: float = @k>(p) }}
        {head} Inner <j> (p) => (q) {{ q = acme.Scale<by: float = @j>(p) }}
        {head} Unused (p) => (q) {{ q = acme.Scale(p) }}""",
        domains=["acme", "local"],
    )
    result = opsheet.lower(proto, registry)
    onnx.checker.check_model(result, full_check=True)
    assert [node.op_type for node in result.graph.node] == ["Outer", "Outer", "Outer_2", "Outer_3"]
    assert not any("acme" in domains(each) for each in (result, *result.functions))
    y, e = run(result, x=X, d=X.astype(np.float64))
    same(y, X * 45)
    same(e, X.astype(np.float64) * 3)


def test_stale_claims_are_not_built_in(registry):
    proto = model(
        """g (float[B, N] x) => (float[B] y) <float[2, 99] hidden, int32[2, 3] big> {
            hidden = unknown.Thing(x)
            y = acme.Mean(hidden)
            big = acme.Scale(x)
        }""",
        domains=["acme", "unknown"],
    )
    result = opsheet.lower(proto, registry)
    assert domains(result) == ["", "unknown"]
    result.graph.node[0].op_type, result.graph.node[0].domain = "Identity", ""
    del result.graph.value_info[0]
    same(run(result, x=X)[0], X.mean(-1))


def command(tmp_path, proto, *more):
    (tmp_path / "ops.yaml").write_text(SHEETS)
    if proto:
        onnx.save(proto, tmp_path / "in.onnx")
    (tmp_path / "out").mkdir(exist_ok=True)
    paths = [tmp_path / "in.onnx", "--ops", tmp_path / "ops.yaml", "-o", tmp_path / "out" / "plain.onnx"]
    return main(["lower", *map(str, paths), *more]), paths[-1]


@pytest.mark.parametrize("external", [False, True])
def test_weights_come_along(tmp_path, external):
    weights = floats(3, 400_000)
    proto = model("g (float[2, 3] x) => (float[2] y) { wide = MatMul(x, w)\n y = acme.Mean(wide) }")
    proto.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(proto, tmp_path / "in.onnx", save_as_external_data=external, location="weights.bin")
    status, written = command(tmp_path, None)
    assert status == 0
    assert np.array_equal(onnx.numpy_helper.to_array(onnx.load(written).graph.initializer[0]), weights)
    same(run(written, x=X)[0], (X @ weights).mean(-1))
    if not external:
        assert opsheet.lower(tmp_path / "in.onnx", opsheet.load(tmp_path / "ops.yaml")) == onnx.load(written)


def test_ops_without_a_body_are_listed(tmp_path, capsys):
    proto = model(
        "g (float[2] x) => (y) { a = closed.Opaque(x)\n b = closed.Opaque(a)\n c = acme.Scale(b)\n y = closed.New(c) }",
        domains=["acme", "closed"],
    )
    status, written = command(tmp_path, proto, "--strict")
    assert (status, written.exists()) == (1, False)
    printed = capsys.readouterr()
    assert "1 of 4 custom nodes lowered" in printed.out
    assert "closed:Opaque has no body, and stays (2 nodes)" in printed.err
    assert command(tmp_path, proto, "--format", "json")[0] == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["lowered"], report["kept"]) == ({"acme:Scale": 1}, {"closed:Opaque": 2, "closed:New": 1})
    assert [item["code"] for item in report["diagnostics"]] == ["unknown-op", "no-body"]
    assert domains(onnx.load(written)) == ["", "closed"]


def test_a_node_that_its_sheet_refuses_stops_the_command(tmp_path, capsys):
    status, written = command(tmp_path, model("g (float x) => (y) { y = acme.Mean(x) }"))
    assert (status, written.exists()) == (1, False)
    assert "node y: error[rank-mismatch]" in capsys.readouterr().err


def test_many_nodes_get_the_same_constants():
    """onnx's definition of Gelu makes short-lived constants, which must not be taken for one another."""
    nodes = "\n".join(f"y{index} = npu.GeGlu(x)" for index in range(30))
    proto = model(f"g (float[4] x) => ({', '.join(f'y{index}' for index in range(30))}) {{ {nodes} }}", domains=["npu"])
    same(run(opsheet.lower(proto), x=np.float32([3, 4, 1, -2])), np.float32([[2.523576, -0.181609]] * 30))


@pytest.mark.parametrize("opset", [10, 18])
def test_negative_zero_is_neither_shared_with_zero_nor_taken_for_a_default(tmp_path, opset):
    text = """
op: Zeros
domain: acme
inputs: {x: "float32[n]"}
outputs: {y: "float32[n + 2]"}
body: {y: "Pad(Pad(x, [0, 1], 0.0), [0, 1], -0.0)"}
"""
    proto = model("g (float[1] x) => (float[3] y) { y = acme.Zeros(x) }", opset)
    (y,) = run(opsheet.lower(proto, sheets(tmp_path, text)), x=np.float32([1]))
    assert np.signbit(y).tolist() == [False, False, True]


def test_inlining_does_not_move_a_custom_op_to_another_version(tmp_path):
    registry = sheets(tmp_path, "op: Grow\ndomain: acme\ninputs: {x: 'T[n]'}\noutputs: {y: 'T[n * node.opset]'}")
    text = """g (float[5] x) => (float[?] y) { y = local.F(x) }
        <domain: "local", opset_import: ["acme" : 2]>
        F (p) => (q) { q = acme.Grow(p) }"""
    with pytest.raises(opsheet.OpsheetError, match="Grow may differ between opset 2 of the function F and the model"):
        opsheet.lower(model(text, domains=["local", "acme"]), registry, inline_functions=True)
