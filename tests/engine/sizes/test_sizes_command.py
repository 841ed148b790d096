"""What a user reads about sizes."""

import shlex

import onnx
import pytest
from support import codes, model, run, run_json, shape, texts

import opsheet

UNET = """(float[1,1,H,W] x) => (float[] y) <float[4] s = {1,1,2,2}> {
    d1 = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)
    d2 = MaxPool<kernel_shape=[2,2], strides=[2,2]>(d1)
    d3 = MaxPool<kernel_shape=[2,2], strides=[2,2]>(d2)
    u2 = Resize(d3, , s)  c2 = Concat<axis=1>(u2, d2)
    u1 = Resize(c2, , s)  c1 = Concat<axis=1>(u1, d1)
    u0 = Resize(c1, , s)  y = Concat<axis=1>(u0, x)
}"""
CACHE = """(float[past, 2] cache, float[seq, 2] x, float[total, 2] mask) => (float[] y) {
    all = Concat<axis=0>(cache, x)  y = Concat<axis=1>(all, mask)
}"""
SHARED = "(float[batch, 4] x, float[batch, 4] y, float[batch] z) => (float[] sum) { sum = Add(x, y) }"
PICKED = """(bool[n] a, bool[n] b, float[n, 3] x) => (float[] y, float[] fifth) <int64 four = {4}> {
    p = Compress<axis=0>(x, a)  q = Compress<axis=0>(x, b)  y = Concat<axis=1>(p, q)  fifth = Gather(q, four)
}"""


@pytest.fixture
def saved(tmp_path):
    def save(text):
        onnx.save(model(text), tmp_path / "m.onnx")
        return tmp_path / "m.onnx"

    return save


def test_the_conditions_on_one_size_are_solved_together():
    result = opsheet.infer(model(UNET))
    assert [(str(fact), fact.node) for fact in result.constraints] == [
        ("H % 8 == 0", "y"),
        ("H >= 8", "y"),
        ("W % 8 == 0", "y"),
        ("W >= 8", "y"),
    ]
    assert shape(result, "y") == [1, 4, "H", "W"]
    assert shape(result, "u2") == [1, 1, "H//4", "W//4"]


def test_conditions_on_data_stand_apart_and_name_only_sizes_of_tensors(capsys, saved):
    result = opsheet.infer(model(PICKED))
    assert shape(result, "q") == ["size_0", 3]
    assert [(str(fact), fact.is_on_data) for fact in result.constraints] == [("size_0 >= 5", True)]
    assert [result.allows({"n": n}) for n in (4, 5)] == [False, True]
    assert "Constraints on sizes that data decides\n  size_0 >= 5" in run(capsys, "infer", saved(PICKED))[1]
    assert run_json(capsys, "infer", saved(PICKED))[1]["on_data"] == ["size_0 >= 5"]


def test_why_takes_a_fresh_name(capsys, saved):
    _, report = run_json(capsys, "infer", saved(PICKED), "--why", "size_0")
    assert (report["why"][0]["tensor"], report["why"][0]["reason"]) == (
        "p",
        "size_0 is a size that data decides, at most n",
    )


def test_a_slice_to_a_billion_is_the_whole_axis_by_assumption():
    text = "(float[N] x) => (float[] y) <int64[1] a = {0}, int64[1] b = {1000000000}> { y = Slice(x, a, b) }"
    result = opsheet.infer(model(text))
    assert (shape(result, "y"), texts(result.assumptions)) == (["N"], ["N <= 1000000000"])


def test_a_slice_around_the_middle_of_a_table_is_taken_to_fit():
    text = """(float[T] x, float[599] table) => (float[] y) <int64[1] a = {300}, int64[1] b = {299}> {
        n = Shape(x)  start = Sub(a, n)  end = Add(b, n)  y = Slice(table, start, end)
    }"""
    result = opsheet.infer(model(text))
    assert (shape(result, "y"), texts(result.assumptions)) == (["max(2*T - 1, 0)"], ["T <= 300"])


def test_padding_that_is_cropped_again_leaves_the_size():
    text = """(float[H] x) => (float[] y) <int64[1] zero = {0}, int64[1] five = {5}, int64[1] most = {2147483647}> {
        n = Shape(x)  minus = Neg(n)  extra = Mod(minus, five)  pads = Concat<axis=0>(zero, extra)  wide = Pad(x, pads)
        is_whole = Equal(extra, zero)  flag = Cast<to=7>(is_whole)  far = Mul(flag, most)  end = Sub(far, extra)
        y = Slice(wide, zero, end)
    }"""
    assert shape(opsheet.infer(model(text)), "y") == ["H"]


def test_sizes_in_words_with_bounds_and_flags(capsys, saved):
    status, out, _ = run(capsys, "sizes", saved(UNET), "--dim", "H=20..100000", "--dim", "W=8..16")
    assert status == 0
    assert out.splitlines()[:2] == [
        "H  a multiple of 8, from 8  in 20..100000: 24, 32, …, 100000",
        "W  a multiple of 8, from 8  in 8..16: 8, 16",
    ]
    assert "y  float32  [1, 4, 24..100000, 8..16]" in out
    assert "--minShapes=x:1x1x24x8\n  --optShapes=x:1x1x50008x8\n  --maxShapes=x:1x1x100000x16" in out


def test_sizes_that_are_tied_together(capsys, saved):
    arguments = "--dim", "total=1..10", "--dim", "past=4..20", "--dim", "seq=2..20"
    _, report = run_json(capsys, "sizes", saved(CACHE), *arguments)
    assert report["legal"] == {"total": [6, 7, 8, 9, 10], "past": [4, 5, 6, 7, 8], "seq": [2, 3, 4, 5, 6]}
    assert report["together"] == ["past + seq == total"]
    _, report = run_json(capsys, "sizes", saved(CACHE), "--dim", "total=past+seq")
    assert (report["rules"]["total"], report["together"]) == ("past + seq", [])


def test_a_range_with_no_legal_size_names_the_nearest(capsys, saved):
    status, report = run_json(capsys, "sizes", saved(UNET), "--dim", "H=601..607")
    (finding,) = report["diagnostics"]
    assert (status, report["legal"], finding["code"]) == (1, {"H": []}, "no-legal-size")
    assert finding["help"] == "The nearest legal values of H are 600 and 608."


@pytest.mark.parametrize("dim", ["H=9..3", "H=1..", "H=-1..4", "h=1..4", "H=1..2000000000", "H=1..99999999999"])
def test_a_bad_range_is_refused(capsys, saved, dim):
    status, out, err = run(capsys, "sizes", saved(UNET), "--dim", dim)
    assert (status, out) == (2, "") and "error[" in err


def test_allows():
    result = opsheet.infer(model(CACHE), dims={"total": "2*k", "seq": 3})
    assert result.allows({}) and result.allows({"past": 1}) and result.allows({"total": 4, "seq": 3})
    assert not any(map(result.allows, [{"past": 2}, {"total": 2}, {"total": 5}, {"seq": 4}, {"k": -1}]))
    for bad in ({"other": 1}, {"k": 1.5}, [1]):
        with pytest.raises(opsheet.OpsheetError, match="bad-argument"):
            result.allows(bad)


@pytest.mark.parametrize("given", [{"dims": {"H": 604, "W": 800}}, {"inputs": {"x": [1, 1, 604, "800"]}}])
def test_an_illegal_size_is_one_error(given):
    (error,) = opsheet.infer(model(UNET), **given).diagnostics
    assert (error.code, error.cause) == ("shape-mismatch", "H is 604, but must be a multiple of 8, from 8")
    assert error.values["nearest"] == ("H=600", "H=608")
    with pytest.raises(opsheet.OpsheetError, match="H is 604"):
        opsheet.infer(model(UNET), strict=True, **given)


def test_check_and_fold_explain_an_illegal_size_too(capsys, saved, tmp_path):
    for command in (["check", "--core", "ort/cpu"], ["fold", "-o", tmp_path / "out.onnx"]):
        status, _, err = run(capsys, *command, "--dim", "H=604", "--", saved(UNET))
        assert status and "H is 604, but must be a multiple of 8" in err


def test_sizes_that_are_illegal_only_together():
    (error,) = opsheet.infer(model(CACHE), dims={"past": 3, "seq": 2, "total": 4}).diagnostics
    assert error.cause == "past is 3 and seq is 2 and total is 4, but the model needs past + seq == total"
    assert error.values["nearest"] == ("past=2", "seq=1", "total=5")


def test_a_fault_at_every_size_keeps_its_own_error():
    text = "(float[n, 2] a, float[n, 3] b) => (float[] y) { y = Add(a, b) }"
    assert codes(opsheet.infer(model(text), dims={"n": 4})) == [("error", "shape-mismatch")]


@pytest.mark.parametrize(
    ("given", "y", "z"),
    [
        ({"inputs": {"x": [2, 4]}}, 2, 2),
        ({"inputs": {"x": ["2*k", 4]}}, "2*k", "2*k"),
        ({"inputs": {"x": [2, 4], "y": [1, 4]}}, 1, "batch"),
        ({"inputs": {"x": [2, 4]}, "dims": {"batch": 1}}, 1, 1),
        ({"inputs": {"x": ["batch//2", 4]}}, "batch", "batch"),
        ({"inputs": {"x": [4]}}, "batch", "batch"),
    ],
)
def test_a_given_shape_binds_the_names_that_it_shares(given, y, z):
    result = opsheet.infer(model(SHARED), **given)
    assert (shape(result, "y")[0], shape(result, "z")[0], codes(result)) == (y, z, [])


def test_shapes_that_disagree_are_named_by_their_axes():
    (error,) = opsheet.infer(model(SHARED), inputs={"x": [2, 4], "y": [3, 4]}).diagnostics
    assert error.values["dims"] == ("x_dim0=2", "y_dim0=3")


@pytest.mark.parametrize("name", ["past + seq", "past+seq"])
def test_a_dim_named_like_a_formula_gets_a_flag_that_works(capsys, tmp_path, name):
    proto = model(CACHE)
    proto.graph.input[2].type.tensor_type.shape.dim[0].dim_param = name
    onnx.save(proto, path := tmp_path / "m.onnx")
    (note,) = run_json(capsys, "infer", path)[1]["diagnostics"]
    status, report = run_json(capsys, "infer", path, *shlex.split(note["help"].partition("add: ")[2]))
    assert (note["code"], status, report["constraints"], report["diagnostics"]) == ("formula-name", 0, [], [])
