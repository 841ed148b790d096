import onnx
import pytest
from support import model, run, run_json, shape

import opsheet


def draft(capsys, tmp_path, proto):
    """The drafts' text, and the inference that they give with the model's claims taken out."""
    onnx.save(proto, tmp_path / "m.onnx")
    assert run(capsys, "draft", tmp_path / "m.onnx", "-o", tmp_path / "ops")[0] == 0
    status, report = run_json(capsys, "validate", tmp_path / "ops")
    assert (status, {item["code"] for item in report["diagnostics"]} - {"no-example"}) == (0, set())
    del proto.graph.value_info[:]
    for info in proto.graph.output:
        info.ClearField("type")
    text = "".join(path.read_text() for path in sorted((tmp_path / "ops").glob("*.yaml")))
    return text, opsheet.infer(proto, opsheet.load(tmp_path / "ops"))


@pytest.mark.parametrize(
    ("given", "attributes", "made", "formula"),
    [
        ("N, 3, H", "", "N, 3, H", "T[*x0_dims]"),
        ("N, 3, H", "", "H, N, 3", "T[a2, a0, a1]"),
        pytest.param("N, 3, H", "", 'N, 3, "2*H"', "T[a0, a1, 2 * a2]", marks=pytest.mark.above_floors),
        ("N, 6", "", "N, 12", "T[a0, 2 * a1]"),
        ("N, 3", "<k = 17>", "N, 17", "T[a0, k]"),
        ("N, 3", "<size = [11, 13]>", "N, 13, 11", "T[a0, size[1], size[0]]"),
        ("N, 3, 10, 14", "<r = 2>", "N, 12, 5, 7", "T[a0, a1 * r ** 2, a2 // r, a3 // r]"),
        ("N, 3", "", "N, 1, 100", "T[a0, 1, 100]"),
    ],
)
def test_the_simplest_formula_is_proposed_as_a_guess(capsys, tmp_path, given, attributes, made, formula):
    proto = model(f"(float[{given}] x) => (float[{made}] y) {{ y = acme.Op{attributes}(x) }}", imports="acme")
    text, result = draft(capsys, tmp_path, proto)
    assert f"Check it against the op.\n  y0: {formula}\n" in text
    assert (", ".join(map(str, shape(result, "y"))), result.diagnostics) == (made.replace('"', ""), [])


def test_a_formula_fits_all_nodes_and_what_some_lack_is_optional(capsys, tmp_path):
    proto = model(
        """(float[2, 4] a, float16[3, 5, 7] b, int64[1] i) => (float[2, 8] y, float16[3, 5, 21] z, bool[] w) {
            y = acme.Op<k = 2, lambda = 0.5, mode = "a: b">(a, i)
            z, w = acme.Op<k = 3, lambda = 1.0>(b)
        }""",
        imports="acme",
    )
    text, result = draft(capsys, tmp_path, proto)
    for line in (
        "T: [float32, float16]",
        "| None",
        "mode: {type: string, optional: true}",
        "name: lambda",
        "x0_last * k]",
    ):
        assert line in text
    assert ([shape(result, name) for name in "yzw"], result.diagnostics) == ([[2, 8], [3, 5, 21], None], [])


def test_a_shape_that_the_model_does_not_tell_stays_unknown(capsys, tmp_path):
    proto = model(
        """(float[N] x, bool c) => (float[] y) {
        y = If(c) <then_branch = t () => (float[] p) { p = acme.Inner(x) },
                   else_branch = e () => (float[] q) { q = Relu(x) }> }""",
        imports="acme",
    )
    text, result = draft(capsys, tmp_path, proto)
    assert "# TODO: the model does not tell this shape" in text
    assert (shape(result, "p"), result.diagnostics) == (None, [])
    assert (tmp_path / "ops" / text.split("$schema=")[1].split()[0]).is_file()


@pytest.mark.above_floors
def test_odd_names_stay_text_and_no_file_is_replaced_unasked(capsys, tmp_path):
    proto = model('(float["a + 1", if] x) => (float["a + 1", if] y) { y = acme.Op<k = 1>(x) }', imports="acme")
    proto.graph.node[0].op_type, proto.graph.node[0].attribute[0].name = "../a: b\n#", "1 x"
    _, result = draft(capsys, tmp_path, proto)
    assert (shape(result, "y"), result.diagnostics) == (["a + 1", "if"], [])
    status, _, err = run(capsys, "draft", tmp_path / "m.onnx", "-o", tmp_path / "ops")
    assert (status, "--force" in err) == (2, True)


def test_a_domain_may_hold_a_colon(capsys, tmp_path):
    proto = model("(float[N, 3] x) => (float[N, 6] y) { y = acme.Op(x) }", imports="urn:acme:ops")
    proto.graph.node[0].domain = "urn:acme:ops"
    _, result = draft(capsys, tmp_path, proto)
    assert (shape(result, "y"), result.diagnostics) == (["N", 6], [])
    assert [(sheet.domain, sheet.ops) for sheet in opsheet.load(tmp_path / "ops").user_sheets()] == [
        ("urn:acme:ops", ("Op",))
    ]


def test_an_output_that_is_empty_in_one_node_has_no_ratio(capsys, tmp_path):
    nodes = "y = acme.Op(a) z = acme.Op(b)"
    proto = model(f"(float[3] a, float[5] b) => (float[0] y, float[7] z) {{ {nodes} }}", imports="acme")
    assert "no simple formula gives this shape" in draft(capsys, tmp_path, proto)[0]


def test_each_operator_behind_one_op_gets_a_draft(capsys, tmp_path):
    proto = model(
        """(float[50, 12] t, int64[B] i, float[7, 7] m, int64 k) => (float[B, 12] a, float[7, 7] b, int64[B] c) {
            a = acme.Any<operator = "embedding">(t, i)
            b = acme.Any<operator = "it's triu">(m, k)
            c = acme.Any(i)
        }""",
        imports="acme",
    )
    text, result = draft(capsys, tmp_path, proto)
    assert (text.count("when:"), text.count("op: Any"), text.count("scalar: true")) == (2, 3, 1)
    assert ([shape(result, name) for name in "abc"], result.diagnostics) == ([["B", 12], [7, 7], ["B"]], [])
