"""A printed shape function is fit for a kernel: it is short, allocates nothing, and takes the caller's own dims."""

import itertools
import re
import subprocess
from pathlib import Path

import pytest
from cpp_driver import build

from opsheet.cli import main

EXAMPLE = Path(__file__).parents[3] / "examples" / "ops"
SIZES = ["2 * a * b - c + 7", "(a + 1) // b", "(a - 5) % 3", "min(a, b) + max(b, 4)", "a - c + 9", "5"]
SHEET = f"""
op: Sized
domain: acme
inputs: {{x: "T[a, b, c]"}}
let: {{kept: fresh(max=a)}}
outputs: {{y: "T[kept, 2 * kept, ?, {", ".join(SIZES)}]"}}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpp")
    sheet = folder / "sized.yaml"
    sheet.write_text(SHEET)
    assert main(["export", str(EXAMPLE), str(sheet), "--to", "cpp", "-o", str(folder / "shapes.hpp")]) == 0
    return folder


@pytest.fixture(scope="module")
def run(folder):
    program = build(folder, Path(__file__).parent / "cpp" / "embedded.cpp", "-Wl,--wrap=malloc")
    return lambda *words: subprocess.check_output([program, *words], text=True).splitlines()


def test_the_function_of_the_example_is_short(folder):
    function = re.search(r"^inline bool PixelUnshuffle_.*?^}$", (folder / "shapes.hpp").read_text(), re.M | re.S)[0]
    assert "return true;" in function
    assert len(function.splitlines()) <= 40


def test_integer_dims_allocate_nothing(run):
    assert run() == ["[2, 12, 4, 3]", "0 1"]


@pytest.mark.parametrize("shape", [("p", "q", "r"), ("p", "3", "p"), ("6", "2", "4")])
def test_sizes_are_computed_in_the_callers_algebra(run, shape):
    sizes = [line.split("; ")[0] for line in run(*shape)[3:]]
    for p, q, r in itertools.product([0, 2, 7], [1, 5], [0, 3]):
        names = {"p": p, "q": q, "r": r}
        given = {name: eval(dim, names) for name, dim in zip("abc", shape)}
        assert [eval(size, names) for size in sizes] == [eval(size, given) for size in SIZES]


def test_equal_dims_cancel(run):
    assert run("p", "3", "p")[-2] == "9; ?"


@pytest.mark.parametrize("a", ["p", "6"])
def test_a_size_from_the_data_is_made_once_and_has_its_bound(run, a):
    assert run(a, "q", "r")[:3] == [f"fresh(0, {a}); {a}", f"(fresh(0, {a}) * 2); ?", "fresh(1, None); None"]
