"""What the plugin for TensorRT decides, asked with no header of TensorRT or CUDA. docs/tensorrt.md has the rest."""

import json
import operator
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto

from opsheet.cli import main

HERE = Path(__file__).parent / "native"
FLOAT, INT32, INT64, HALF, DOUBLE = (getattr(TensorProto, n) for n in ("FLOAT", "INT32", "INT64", "FLOAT16", "DOUBLE"))
OPERATIONS = {name: getattr(operator, name) for name in ("add", "sub", "mul", "floordiv")}
OPERATIONS["ceildiv"] = lambda a, b: -(-a // b)
HEAD = "op: Odd\ndomain: acme\n"
PLAIN = "op: Plain\ndomain: acme\ninputs: {x: 'int8[n]'}\noutputs: {y: 'int8[n]'}\n"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    """Gives the lines that tensorrt_layer.cpp answers with."""
    folder = tmp_path_factory.mktemp("tensorrt")
    assert main(["export", str(HERE / "tensorrt.yaml"), "--to", "native", "-o", str(folder)]) == 0
    shutil.copy(HERE / "tensorrt_kernels.hpp", folder / "kernels.cuh")
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-I.", "-xc++"]
    sources = [HERE / "tensorrt_layer.cpp", "generated/tensorrt_kernels.cu"]
    done = subprocess.run(["g++", *flags, *sources, "-o", "layer"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:4000]
    return lambda words: subprocess.check_output([folder / "layer", *words.split()], text=True).splitlines()


def value(expression, **sizes):
    return eval(expression, OPERATIONS | sizes)


def test_dynamic_sizes_become_expressions(ask):
    (default,), (by_three,) = ask("shapes Fold N,C,H,W"), ask("shapes Fold factor=3 N,C,H,W C")
    assert value(default, N=5, C=3, H=6, W=12) == [5, 12, 3, 6]
    assert value(by_three, N=5, C=3, H=6, W=12) == [5, 27, 2, 4]
    assert ask("shapes Fold 5,3,6,12") == ["[5,12,3,6,]"]


@pytest.mark.parametrize("step", [1, 3, 4])
def test_the_expressions_compute_what_python_does(ask, step):
    (shape,), chance = ask(f"shapes Mixed step={step} a,b,c"), random.Random(step)
    for _ in range(200):
        a, b, c = chance.randint(0, 9), chance.randint(1, 9), chance.randint(0, 7)
        expected = [2 * a * b - c + 7, (a - 5) // step + 9, (a - 5) % step + 4, c % b, min(a, b) + max(b, 4), 5]
        assert value(shape, a=a, b=b, c=c) == expected


def test_dynamic_sizes_broadcast(ask):
    (shape,) = ask("shapes Pair a,1,b c,d")
    for b, d in [(1, 1), (1, 5), (5, 1), (5, 5), (0, 1), (1, 0), (0, 0)]:
        assert tuple(value(shape, a=2, b=b, c=3, d=d)) == np.broadcast_shapes((2, 1, b), (3, d))


def test_a_branch_on_a_size_needs_that_size_fixed(ask):
    assert ask("shapes Either 5") + ask("shapes Either 2") == ["[10,]", "[7,]"]
    assert "axis 0 of output 0 has no formula and no bound" in ask("shapes Either n")[0]


def test_each_size_that_the_data_decides_has_a_size_tensor(ask):
    kept, rest, *shapes = ask("shapes Positive n")
    declared = {name: value(text, n=9) for name, text in (line.split(" = ") for line in (kept, rest))}
    assert declared == {"size3": (5, 9), "size4": (5, 10)}
    assert [value(shape, size3=4, size4=6) for shape in shapes] == [[8], [4], [1, 6]]
    assert list(map(int, ask(f"dtypes Positive {INT32}"))) == [INT32, INT32, INT64, INT64, INT64]


@pytest.mark.parametrize("room", ["1,10 1,5 7,1,6", "1,-1 1,-1 7,1,-1"])
def test_a_run_writes_the_size_tensors(ask, room):
    _, kept, _, *sizes = ask(f"run Positive 3,-1,0,7,-2 {room} 7 7")
    assert (kept, sizes) == ("3 7", ["2", "3"])


def test_an_output_that_updates_an_input_starts_as_its_copy(ask):
    assert ask("run Bump 4,6 1,2") == ["copied", "5 7"]


@pytest.mark.parametrize(
    ("inputs", "dtypes", "is_taken"),
    [
        (1, [HALF], True),
        (1, [INT64], False),
        (2, [FLOAT, FLOAT, FLOAT], True),
        (2, [FLOAT, HALF], False),
        (1, [FLOAT, HALF], False),
    ],
)
def test_a_combination_of_dtypes(ask, inputs, dtypes, is_taken):
    assert ask(f"takes Fold {inputs} {','.join(map(str, dtypes))}") == [str(int(is_taken))]


def test_a_dtype_that_tensorrt_lacks_has_no_kernel(ask):
    assert ask(f"takes Mixed 1 {INT32}") + ask(f"takes Mixed 1 {DOUBLE}") == ["1", "0"]


def test_a_list_of_outputs_is_counted_by_an_attribute(ask):
    assert ask("shapes Copies opsheet_outputs=3 n") == ["[n,]"] * 3


def test_a_condition_waits_for_its_sizes(ask):
    assert ask("check Fold 1,3,-1,4") == []
    assert "5 by 4 is no multiple of 2" in ask("check Fold 1,3,5,4")[0]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("shapes Fold N,C,5,4", "5 by 4 is no multiple of 2"),
        (f"dtypes Fold {INT64}", "must be one of"),
        ("shapes Copies n", "Give the node an int attribute `opsheet_outputs`"),
        ("shapes Fold opsheet_outputs=2 N,C,H,W", "must be from 1 to 1"),
        ("run Positive extra=1 5,-6 1,4 1,2 7,1,3 7 7", "the sheet says 2 for axis 0"),
        ("run Positive 5,6 1,2 1,2 7,1,3 7 7", "TensorRT has taken it for"),
        ("run Bump 4,6 1,3", "TensorRT has taken it for"),
    ],
)
def test_a_refusal_gives_its_cause(ask, question, words):
    (line,) = ask(question)
    assert line.startswith("error: ") and words in line


def export(capsys, folder, text):
    (folder / "ops.yaml").write_text(text)
    status = main(["export", str(folder / "ops.yaml"), "--to", "native", "-o", str(folder / "out"), "--format", "json"])
    assert status == 0
    return json.loads(capsys.readouterr().out)["diagnostics"]


@pytest.mark.parametrize(
    ("lines", "construct"),
    [
        ("inputs: {x: 'int8[n]'}\noutputs: {y: 'int8[?]'}\n", "a size or rank with no bound, as in `y`"),
        ("inputs: {x: 'int8[n]'}\noutputs: {y: 'int8[fresh()]'}\n", "a size or rank with no bound, as in `y`"),
        ("inputs: {x: 'int8[n]'}\noutputs: {y: 'bool[n]'}\n", "tensors of bool"),
        ("inputs: {x: 'float64[n]'}\noutputs: {y: 'int8[n]'}\n", "tensors of float64"),
        ("inputs: {x: 'int64[2]'}\noutputs: {y: 'int8[*x.value]'}\n", "reads the elements of `x`"),
        ("inputs: {x: 'int8[*s]'}\noutputs: {y: 'int8[*[fresh(max=d) for d in s]]'}\n", "a `fresh` in a loop"),
    ],
)
def test_what_tensorrt_cannot_have_stays_in_the_other_libraries(capsys, tmp_path, lines, construct):
    (warning,) = export(capsys, tmp_path, f"{HEAD}{lines}---\n{PLAIN}")
    assert warning["severity"] == "warning" and construct in warning["message"]
    assert "Odd" in (tmp_path / "out/kernels.hpp").read_text()
    on_gpu = (tmp_path / "out/kernels.cuh").read_text()
    assert "Plain" in on_gpu and "Odd" not in on_gpu


def test_a_second_export_keeps_the_cuda_kernels(capsys, tmp_path):
    export(capsys, tmp_path, PLAIN)
    (tmp_path / "out/kernels.cuh").write_text("// mine")
    changes = export(capsys, tmp_path, PLAIN + "attributes: {k: float}\n")
    assert (tmp_path / "out/kernels.cuh").read_text() == "// mine"
    assert sorted(Path(change["file"]).name for change in changes) == ["kernels.cuh", "kernels.hpp"]
