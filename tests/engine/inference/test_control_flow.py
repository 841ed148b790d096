"""Subgraphs and functions."""

import onnx
import pytest
from support import codes, feeds, model, session, shape, texts, value_of

import opsheet


def branches(yes, no):
    return f"<then_branch = t () => (float[] p) {{ {yes} }}, else_branch = e () => (float[] q) {{ {no} }}>"


def loop(body, trips="n", state="x", outputs="y, rows"):
    return f"""{outputs} = Loop({trips}, go, {state}) <
        body = b (int64 i, bool more, float[] s) => (bool again, float[] next, float[] row) {{
        {body} }}>"""


def test_branches_keep_what_they_agree_on_and_are_annotated():
    both = branches("p = Relu(x)", "h = Neg(x) q = Concat<axis = 0>(x, h)")
    result = opsheet.infer(model(f"(float[N, 3] x, bool c) => (float[] y) {{ y = If(c) {both} }}"))
    assert (shape(result, "y"), shape(result, "q")) == (["size_0", 3], ["2*N", 3])
    annotated = result.to_model()
    assert [info.name for info in annotated.graph.node[0].attribute[1].g.value_info] == ["h"]
    onnx.checker.check_model(annotated, full_check=True)


def test_a_condition_on_sizes_picks_the_branch_or_joins_them():
    def infer(size):
        return opsheet.infer(
            model(f"""(float[{size}] x, float[8] z) => (float[] y) <int64 k = {{8}}> {{
            n = Size(x) c = Greater(n, k) y = If(c) {branches("p = Relu(x)", "q = Relu(z)")} }}""")
        )

    assert [shape(infer(size), "y") for size in (9, 3, "N")] == [[9], [8], ["max(N, 8)"]]


def test_what_a_branch_needs_does_not_bind_the_model():
    def infer(yes, no):
        return opsheet.infer(
            model(
                f"(float[N, K] x, float[4, 4] w, float[5] v, bool c) => (float[] y) {{ y = If(c) {branches(yes, no)} }}"
            )
        )

    assert infer("p = MatMul(x, w)", "q = Relu(x)").constraints == []
    assert codes(infer("p = MatMul(w, v)", "q = Relu(x)")) == [("warning", "unmet-condition")]
    assert codes(infer("p = MatMul(w, v)", "q = MatMul(w, v)")) == [("error", "unmet-condition")] * 2


def test_a_state_that_a_loop_changes_is_widened():
    body = "again = Identity(more) next = Concat<axis = 0>(s, x) row = Relu(x)"
    proto = model(f"(float[N, 2] x) => (float[] y, float[] rows) <int64 n = {{3}}, bool go = {{1}}> {{ {loop(body)} }}")
    result = opsheet.infer(proto)
    assert shape(result, "s")[0].startswith("size_")
    assert (shape(result, "y"), shape(result, "rows"), result.diagnostics) == (["4*N", 2], [3, "N", 2], [])
    assert [a.shape for a in session(result.to_model()).run(None, feeds(proto, {"N": 2}))] == [(8, 2), (3, 2, 2)]


def test_a_state_that_changes_only_in_a_later_turn_is_widened_too():
    result = opsheet.infer(
        model("""(float[2] a, float[2] b, float[5] c, int64 n) => (float[] y, float[] z) {
        y, z = Loop(n, "", a, b) <
            body = g (int64 i, bool more, float[] p, float[] q) => (bool again, float[] r, float[] s) {
            again = Identity(more) r = Identity(q) s = Identity(c) }> }""")
    )
    assert all(isinstance(shape(result, name)[0], str) for name in "yz")


def test_the_number_of_rows():
    def rows(again, trips="n"):
        body = f"{again} next = Relu(s) row = Relu(s)"
        result = opsheet.infer(
            model(
                f"(float[N] x, bool stop) => (float[] y, float[] rows) <bool go = {{1}}> "
                f"{{ n = Size(x) {loop(body, trips)} }}"
            )
        )
        return shape(result, "rows"), texts(result.assumptions), shape(result, "y")

    assert rows("again = Identity(more)") == (["N", "N"], ["N >= 1"], ["N"])
    assert rows("again = Not(stop)")[0] == ["size_1", "N"]


def test_scan():
    result = opsheet.infer(
        model("""(float[N, 4] start, float[N, T, 4] x) => (float[] total, float[] history) {
        total, history = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [-1],
            body = step (float[] state, float[] item) => (float[] next, float[] seen) {
                next = Add(state, item) seen = Relu(next) }> }""")
    )
    assert (shape(result, "total"), shape(result, "history")) == (["N", 4], ["N", 4, "T"])


def test_the_tensors_of_a_sequence_keep_their_own_sizes():
    result = opsheet.infer(
        model("""(float[A, 2] a, float[B, 2] b) => (float[] whole, float[] one, float[] other)
        <int64 at = {1}, int64 first = {0}> {
        both = SequenceConstruct(a, b)
        whole = ConcatFromSequence<axis = 0>(both)
        mapped = SequenceMap(both) <body = g (float[] item) => (float[] turned) { turned = Transpose(item) }>
        one = SequenceAt(mapped, at)
        other = SequenceAt(mapped, first)
    }""")
    )
    assert shape(result, "whole") == ["A + B", 2]
    assert shape(result, "one")[0] == 2
    assert shape(result, "one")[1] != shape(result, "other")[1]


FUNCTIONS = """
<domain: "local", opset_import: ["" : 18]>
Fold <target: ints = [-1]> (data) => (folded) {
    shape = Constant<value_ints: ints = @target>() folded = Reshape(data, shape) }
<domain: "local", opset_import: ["" : 18, "local" : 1]>
Again (data) => (result) { result = local.Again(data) }
"""


def test_each_call_of_a_function_has_its_own_attributes():
    text = "(float[N, 12] x) => (float[] a, float[] b) { a = local.Fold<target = [-1, 4]>(x) b = local.Fold(x) }"
    result = opsheet.infer(model(text + FUNCTIONS, imports="local"))
    assert (shape(result, "a"), shape(result, "b")) == (["3*N", 4], ["12*N"])


def test_a_function_that_calls_itself_is_refused():
    (error,) = opsheet.infer(
        model("(float[N] x) => (float[] y) { y = local.Again(x) }" + FUNCTIONS, imports="local")
    ).diagnostics
    assert "Again: the function calls itself" in error.message


def test_functions_that_unfold_without_end_are_refused(monkeypatch):
    monkeypatch.setattr("opsheet.engine.inference.walker.MAX_FRAMES", 500)
    head = '<domain: "local", opset_import: ["" : 18, "local" : 1]>\n'
    functions = "".join(f"{head}F{i + 1} (x) => (y) {{ h = local.F{i}(x) y = local.F{i}(h) }}\n" for i in range(40))
    text = f"(float[N] x) => (float[] y) {{ y = local.F40(x) }}\n{head}F0 (x) => (y) {{ y = Relu(x) }}\n{functions}"
    with pytest.raises(opsheet.OpsheetError, match="unfold into over"):
        opsheet.infer(model(text, imports="local"))


def test_a_squeeze_that_is_guarded_only_against_an_empty_axis_keeps_its_rank():
    both = branches("p = Squeeze(first, one)", "q = Identity(first)")
    result = opsheet.infer(
        model(f"""(float[B, T, 8] x) => (float[] y) <int64[1] zero = {{0}}, int64[1] one = {{1}}> {{
            first = Slice(x, zero, one, one) n = Shape<start = 1, end = 2>(first) c = Equal(n, one)
            y = If(c) {both} }}""")
    )
    assert (shape(result, "y"), texts(result.assumptions)) == (["B", 8], ["T >= 1"])


@pytest.mark.parametrize(
    ("step", "state", "size"),
    [
        ("next = Concat<axis = 0>(s, x)", "x", "N**2 + N"),
        ("next = Concat<axis = 0>(s, s)", "x", "size_"),
        ("k = Unsqueeze(i, zero) part = Slice(x, zero, k) next = Concat<axis = 0>(s, part)", "x", "size_"),
        ("next = SequenceInsert(s, x)", "none", "N**2"),
        ("next = SequenceInsert(s, x)", "parts", "size_"),
        ("one = SequenceAt(parts, i) next = SequenceInsert(s, one)", "parts", "2*N"),
    ],
)
def test_a_size_that_each_turn_changes_by_one_step_has_a_formula(step, state, size):
    proto = model(f"""(float[N] x) => (float[] y) <bool go = {{1}}, int64[1] zero = {{0}}> {{
        none = SequenceEmpty() parts = SplitToSequence(x) n = SequenceLength(parts)
        last = Loop(n, go, {state}) <body = b (int64 i, bool more, s) => (bool again, next) {{
            again = Identity(more) {step} }}>
        y = {"Identity" if state == "x" else "ConcatFromSequence<axis = 0>"}(last) }}""")
    result = opsheet.infer(proto)
    (found,), runner = shape(result, "y"), session(proto)
    assert (found.startswith(size), result.diagnostics, result.assumptions) == (True, [], [])
    for n in range(1, 5) if size != "size_" else ():
        assert value_of(found, {"N": n}) == len(runner.run(None, feeds(proto, {"N": n}))[0])


def test_nothing_is_assumed_of_the_counter():
    body = "again = Identity(more) next = Relu(s) k = Unsqueeze(i, zero) part = Slice(x, zero, k) row = Squeeze(part)"
    text = f"(float[5] x) => (float[] y) <bool go = {{1}}, int64[1] zero = {{0}}, int64 n = {{3}}> {{ {loop(body)} }}"
    result = opsheet.infer(model(text))
    assert (shape(result, "row"), result.assumptions) == (None, [])
