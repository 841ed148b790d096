import pytest
from support import model, shape

import opsheet


def infer(data, indices, attributes="", constants=""):
    inputs = f"{data} self" + (f", {indices} indices" if indices else "")
    text = f"({inputs}) => (float[] out) {constants} {{ out = npu.GatherNd{attributes}(self, indices) }}"
    return opsheet.infer(model(text, imports="npu"))


@pytest.mark.parametrize(
    ("data", "indices", "out"),
    [
        ("2, 2", "2, 2", [2]),
        ("2, 2", "2, 1", [2, 2]),
        ("2, 2, 2", "2, 2", [2, 2]),
        ("2, 2, 2", "2, 1, 2", [2, 1, 2]),
        ("N, rows, 7", "B, 1", ["B", "rows", 7]),
    ],
)
def test_shapes(data, indices, out):
    result = infer(f"float[{data}]", f"int64[{indices}]")
    assert (result["out"].dtype, shape(result, "out"), result.diagnostics) == ("float32", out, [])


def test_a_symbolic_last_axis_leaves_the_rank_unknown_and_is_constrained():
    result = infer("float[2, 3]", "int64[B, c]")
    assert result["out"].shape is None
    assert [str(fact) for fact in result.constraints] == ["1 <= c <= 2"]


@pytest.mark.parametrize(
    ("data", "indices", "constants", "words"),
    [
        ("float[2, 2]", "int64[4, 3]", "", "the last axis of indices is 3, but self has rank 2"),
        ("float[1, 1, 1, 1, 1, 1, 1, 1, 1]", "int64[1]", "", "self has rank 9"),
        ("float[2, 2]", "float[2, 2]", "", "`indices` is float32[2, 2]"),
        ("float[2, 3]", "", "<int64[1, 2] indices = {1, 3}>", "index 3 is outside axis 1 of self, which has size 3"),
        (
            "float[2, 3]",
            "",
            "<int64[1, 2] indices = {1, -1}>",
            "indices holds -1, and a negative index needs negativeIndexSupport",
        ),
    ],
)
def test_refusals_name_the_values(data, indices, constants, words):
    (error,) = infer(data, indices, constants=constants).diagnostics
    assert (error.severity, error.node) == ("error", "out")
    assert words in error.message


def test_negative_indices_are_taken_when_asked_for_but_only_inside_the_axis():
    support = "<negativeIndexSupport = 1>"
    assert infer("float[2, 3]", "", support, "<int64[1, 2] indices = {-2, -3}>").diagnostics == []
    (error,) = infer("float[2, 3]", "", support, "<int64[1, 2] indices = {-3, 0}>").diagnostics
    assert "index -3 is outside axis 0" in error.message
