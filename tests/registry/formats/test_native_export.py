"""What `export --to native` writes, and what it refuses. `test_native_libraries.py` runs the libraries."""

import json
import os
import random
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from opsheet.cli import main

HERE = Path(__file__).parent
FLAGS = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-pedantic"]
HEAD = "op: Odd\ndomain: acme\n"
X, Y = "inputs: {x: 'T[n]'}\n", "outputs: {y: 'T[n]'}\n"
PLAIN = "op: Plain\ndomain: acme\ninputs: {x: 'int8[n]'}\noutputs: {y: 'int8[n]'}\n"


def export(capsys, folder, text, *more):
    """The status, and the diagnostics that are not about TensorRT."""
    (folder / "ops.yaml").write_text(text, encoding="utf-8")
    arguments = ["export", folder / "ops.yaml", "--to", "native", "-o", folder / "out", "--format", "json", *more]
    status = main(list(map(str, arguments)))
    found = json.loads(capsys.readouterr().out)["diagnostics"]
    return status, [item for item in found if "TensorRT" not in item["message"]]


def signatures(folder):
    return (folder / "out/generated/signatures.txt").read_text().replace("opsheet::", "").splitlines()


def compile_cpp(*arguments):
    done = subprocess.run(["g++", *FLAGS, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:4000]


def run_cpp(capsys, folder, source, lines):
    """`source` may include what an export writes."""
    export(capsys, folder, PLAIN)
    (folder / "main.cpp").write_text(source)
    compile_cpp("-I", folder / "out/generated", folder / "main.cpp", "-o", folder / "main")
    return subprocess.run([folder / "main"], input="\n".join(lines), capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("lines", "signature"),
    [
        (
            "inputs: {x: 'U[n]', b: 'T[n] | None', k: 'int64[]'}\noutputs: {y: 'T[n]', z: 'U[?]'}\n",
            "template <class U, class T> Status acme::Odd(In<U> x, In<T> b, In<std::int64_t> k, Out<T> y, Sized<U> z)",
        ),
        (
            "inputs: {a: 'floating[n]', b: 'floating[n]'}\noutputs: {y: a}\n",
            "template <class a_type, class b_type> Status acme::Odd(In<a_type> a, In<b_type> b, Out<a_type> y)",
        ),
        (
            "inputs: {x: 'int8[n]'}\nattributes: {to: {type: dtype, choices: [int8, bool]}}\noutputs: {y: 'to[n]'}\n",
            "template <class to_type> Status acme::Odd(In<std::int8_t> x, Out<to_type> y, std::string_view to)",
        ),
        (
            "inputs: {x: {type: 'T[n]', variadic: [T]}}\nlet: {m: fresh(), k: m + 1}\noutputs: {y: 'bool[k]'}\n",
            "Status acme::Odd(List<In<void>> x, Sized<bool> y)",
        ),
    ],
)
def test_the_signature_follows_the_sheet(capsys, tmp_path, lines, signature):
    assert export(capsys, tmp_path, HEAD + lines) == (0, [])
    assert signatures(tmp_path) == [signature]


def test_a_second_export_keeps_the_kernels_and_names_what_has_changed(capsys, tmp_path):
    export(capsys, tmp_path, f"{HEAD}{X}{Y}---\n{PLAIN}")
    kernels, glue = tmp_path / "out/kernels.hpp", tmp_path / "out/generated/onnxruntime.cpp"
    assert kernels.read_text().count('Status("not written yet")') == 2
    kernels.write_text("// mine")
    os.utime(glue, (0, 0))
    assert export(capsys, tmp_path, f"{HEAD}{X}{Y}---\n{PLAIN}", "--force") == (0, [])
    later = f"{HEAD}{X}{Y}attributes: {{k: float}}\n---\n{PLAIN}---\n{PLAIN.replace('Plain', 'Late')}"
    status, found = export(capsys, tmp_path, later)
    changed, new = (item for item in found if item["file"].endswith("kernels.hpp"))
    assert (status, kernels.read_text(), glue.stat().st_mtime) == (0, "// mine", 0)
    assert changed["values"]["signature"] == changed["values"]["before"].replace("y)", "y, float k)")
    assert "`acme::Late` is a new kernel" in new["message"]


def test_a_folder_with_files_of_its_own_is_not_written_over(capsys, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/CMakeLists.txt").write_text("mine")
    status, (error,) = export(capsys, tmp_path, PLAIN)
    assert (status, error["code"], os.listdir(tmp_path / "out")) == (2, "file-exists", ["CMakeLists.txt"])
    assert export(capsys, tmp_path, PLAIN, "--force") == (0, [])


def test_the_name_of_the_libraries(capsys, tmp_path):
    status, (error,) = export(capsys, tmp_path, PLAIN, "--name", "a) message(b")
    assert (status, error["code"], (tmp_path / "out").exists()) == (2, "bad-argument", False)
    export(capsys, tmp_path, PLAIN, "--name", "acme_ops")
    assert "project(acme_ops " in (tmp_path / "out/CMakeLists.txt").read_text()


@pytest.mark.parametrize(
    ("text", "construct"),
    [
        (HEAD + X + Y + "attributes: {names: strings}\n", "an attribute of type strings, as `names` is"),
        (HEAD + "inputs: {x: 'string[n]'}\noutputs: {y: 'int8[n]'}\n", "a tensor of string, as `x` is"),
        (HEAD + X + "outputs: {y: 'sequence[T[n]]'}\n", "`sequence[…]`"),
        (HEAD + "inputs: {a: 'A[n]', b: 'B[n]', c: 'C[n]'}\noutputs: {y: a}\n", "more than 256 combinations"),
        (f"{HEAD}{X}{Y}---\n{HEAD}since: 2\n{X}{Y}", "several versions of one op"),
        ("op: Relu\ndomain: ai.onnx\n" + X + Y, "a standard op"),
    ],
)
def test_what_a_library_cannot_have_is_refused_by_name(capsys, tmp_path, text, construct):
    status, found = export(capsys, tmp_path, f"{text}---\n{PLAIN}")
    (error,) = [item for item in found if item["severity"] == "error"]
    assert (status, len(signatures(tmp_path))) == (1, 1)
    assert construct in error["message"]


def test_the_stubs_of_awkward_and_of_real_sheets_compile(capsys, tmp_path):
    awkward = r"""
op: [delete, "a\"b\\", "é*/"]
domain: "std"
doc: "ends in \\\n*/ ??/ ${x} @name"
types: {Status: [float32, complex64]}
inputs: {new: "Status[EOF]", opsheet: "Status[EOF] | None", call: "bfloat16[_]"}
attributes: {int: {type: string, default: "\"${x}"}}
outputs: {template: "Status[EOF]"}
"""
    real = (HERE.parent / "language/real_ops.yaml").read_text(encoding="utf-8")
    _, found = export(capsys, tmp_path, f"{awkward}---\n{real}")
    assert any("can't take complex64" in item["message"] for item in found)
    assert len(signatures(tmp_path)) > 8
    assert all(path.read_bytes().isascii() for path in (tmp_path / "out").rglob("*.*"))
    compile_cpp("-fsyntax-only", *(tmp_path / "out/generated" / name for name in ("kernels.cpp", "onnxruntime.cpp")))


def test_half_floats_round_as_numpy_does(capsys, tmp_path):
    source = """
        #include <cstdio>
        #include "floats.hpp"
        int main() {
          for (float x; std::scanf("%a", &x) == 1;)
            std::printf("%a %a\\n", float(opsheet::float16(x)), float(opsheet::bfloat16(x)));
        }
    """
    every = np.arange(2**16, dtype=np.uint32)
    ties = [(every << 16 | low).view(np.float32) for low in (0, 0x1000, 0x8000, 0x8001, 0xF000)]
    numbers = np.concatenate([*ties, every.astype(np.uint16).view(np.float16).astype(np.float32)])
    output = run_cpp(capsys, tmp_path, source, [number.hex() for number in numbers.tolist()])
    found = np.array([float.fromhex(word) for word in output.split()], np.float32).reshape(-1, 2)
    with np.errstate(all="ignore"):
        expected = [numbers.astype(dtype).astype(np.float32) for dtype in (np.float16, ml_dtypes.bfloat16)]
    np.testing.assert_array_equal(found, np.stack(expected, 1))


def test_an_interval_holds_every_result(capsys, tmp_path):
    source = """
        #include <cstdio>
        #include "intervals.hpp"
        using I = opsheet::native::Intervals;
        int main() {
          for (double a, b, c, d; std::scanf("%lf %lf %lf %lf", &a, &b, &c, &d) == 4; std::puts(""))
            for (const auto f : {I::add, I::multiply, I::floor_divide, I::modulo, I::least, I::greatest})
              std::printf("%f %f ", f({a, b}, {c, d}).low, f({a, b}, {c, d}).high);
        }
    """
    chance, gaps = random.Random(0), [0, 0, 1, 5, float("inf")]
    pairs = [(chance.choice([*range(-9, 10), 2**60 + 1]), chance.choice([-7, -1, 1, 2, 3, 8])) for _ in range(2000)]
    lines = [" ".join(f"{x - chance.choice(gaps)} {x + chance.choice(gaps)}" for x in pair) for pair in pairs]
    for (a, b), line in zip(pairs, run_cpp(capsys, tmp_path, source, lines).splitlines(), strict=True):
        ends = list(map(float, line.split()))
        for low, result, high in zip(ends[::2], (a + b, a * b, a // b, a % b, min(a, b), max(a, b)), ends[1::2]):
            assert low <= result <= high, (a, b, line)
