"""Exports of computed dtypes, lists, updates and the like, and of folders in which one op is refused."""

import json
import subprocess

import pytest
import yaml
from support import run, run_json, write

HEAD = "op: A\ndomain: a\ntypes: {T: [int8, float16]}\n"
X = "inputs: {x: 'T[n]'}\n"
PLAIN = "op: Plain\ndomain: a\ninputs: {x: 'float32[n]'}\noutputs: {y: 'float32[n]'}\n"


def export(capsys, tmp_path, text, to="cann-json"):
    """The exit status, the diagnostics and the file."""
    target = tmp_path / "out.txt"
    status, report = run_json(capsys, "export", write(tmp_path / "s.yaml", text), "--to", to, "-o", target, "--force")
    return status, report["diagnostics"], target


def columns(target, key="type"):
    (op,) = json.loads(target.read_text())
    return set(zip(*(tensor[key] for tensor in op["input_desc"] + op["output_desc"])))


def imported(capsys, tmp_path, target):
    assert run(capsys, "import", target, "-o", tmp_path / "back.yaml", "--core", "npu")[0] == 0
    assert run(capsys, "validate", tmp_path / "back.yaml")[0] == 0
    return yaml.safe_load((tmp_path / "back.yaml").read_text())


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (X + "let: {O: float16 if T == int8 else T}\noutputs: {y: 'O[n]'}", "int8 float16, float16 float16"),
        (X + "let: {O: '{int8: int32, float16: float32}[T]'}\noutputs: {y: 'O[n]'}", "int8 int32, float16 float"),
        (X + "let: {O: '{int8: int32}[x.dtype]'}\noutputs: {y: 'O[n]'}", "int8 int32"),
        (X + "let: {O: 'promote(T, uint8)'}\noutputs: {y: 'O[n]'}", "int8 int16, float16 float16"),
        (X + "let: {O: int32 if n > 4 else T}\noutputs: {y: 'O[n]'}\ncores: {npu: {T: int8}}", "int8 int8, int8 int32"),
        (X + "outputs: {y: 'int32[n] if T == int8 else T[n]'}\ncores: {npu: {T: int8}}", "int8 int32"),
        (X + "let: {O: int32 if T == int8 else T}\noutputs: {y: 'O[n]'}\ncores: {npu: {y: int32}}", "int8 int32"),
        (X + "let: {same: x}\noutputs: {y: same}", "int8 int8, float16 float16"),
        ("inputs: {x: 'T[n] | int32[n]'}\noutputs: {y: {updates: x}}", "int8 int8, float16 float16, int32 int32"),
        (
            X + "attributes: {code: {type: int, choices: [1, 2]}}\ncores: {npu: {T: int8}}\n"
            "let: {O: '{1: int16, 2: int32, 3: bool}[code]', P: bool if code == 1 else T}\n"
            "outputs: {y: 'O[n]', z: 'P[n]'}",
            "int8 int16 bool, int8 int32 int8",
        ),
    ],
)
def test_a_computed_dtype_is_exported_case_by_case(capsys, tmp_path, lines, expected):
    status, _, target = export(capsys, tmp_path, HEAD + lines)
    assert (status, columns(target)) == (0, {tuple(column.split()) for column in expected.split(", ")})


def test_an_update_and_a_list_of_layouts_come_back(capsys, tmp_path):
    lines = "outputs: {y: {updates: x}}\ncores: {npu: {x: {type: int8, layout: [ND, NZ]}}}"
    _, _, target = export(capsys, tmp_path, HEAD + X + lines)
    assert json.loads(target.read_text())[0]["output_desc"][0]["name"] == "x"
    assert columns(target, "format") == {("ND", "ND"), ("NZ", "NZ")}
    sheet = imported(capsys, tmp_path, target)
    assert list(sheet["outputs"].values()) == [{"updates": "x"}]
    assert sheet["cores"] == {"npu": {"T": "int8", "x": {"layout": ["ND", "NZ"]}}}
    for to in ("qnn-xml", "snpe-udo"):
        _, found, _ = export(capsys, tmp_path, (HEAD + X + lines).replace("int8", "uint8"), to)
        assert any(item["code"] == "export-narrowed" and item["values"].get("tensor") == "x" for item in found)
        assert any("`updates`" in item["values"].get("not_held", ()) for item in found)


def test_what_no_format_can_say_is_reported(capsys, tmp_path):
    text = """\
        op: A
        domain: a
        inputs:
          x: {type: "float16[n]", variadic: [n], count: groups}
          w: {type: "float16[n]", variadic: [n], count: groups}
          k: {type: int64, scalar: true}
          bias: B[_] | None
        outputs: {y: "float16[k]"}
        macs: k
        cores:
          npu: [{bias: null}, {bias: [null, int32]}]
    """
    status, found, target = export(capsys, tmp_path, text)
    assert (status, columns(target)) == (0, {("float16", "float16", "int64", "int32", "float16")})
    assert {"`count`", "`scalar`", "`macs`"} <= set(found[-1]["values"]["not_held"])
    assert [item["values"]["tensor"] for item in found if item["code"] == "export-widened"] == ["bias"]
    inputs = imported(capsys, tmp_path, target)["inputs"]
    assert [inputs["x"]["variadic"], inputs["w"]["variadic"], inputs["bias"]["optional"]] == [True] * 3


@pytest.mark.parametrize("to", ["cann-json", "qnn-xml", "snpe-udo"])
def test_a_refused_op_does_not_stop_the_rest(capsys, tmp_path, to):
    twins = [PLAIN.replace("Plain", "Twin") + f"attributes: {{k: int}}\nwhen: k == {k}\n" for k in (1, 2)]
    status, found, target = export(capsys, tmp_path, "---\n".join([*twins, PLAIN]), to)
    errors = [item["message"] for item in found if item["severity"] == "error"]
    assert (status, "Plain" in target.read_text(), "Twin" in target.read_text()) == (1, True, False)
    assert errors
    assert all("Twin" in message and "`when`" in message for message in errors)


def test_no_other_sheet_answers_in_cpp_for_a_refused_one(capsys, tmp_path):
    sheets = [
        "library: mine\ndtypes: {small: [int8, float32]}\nfunctions: {twice(n): 2 * n}\n",
        "op: Odd\ndomain: a\nsince: 2\ninputs: {x: 'T[n]'}\noutputs: {y: 'sequence[T[n]]'}\n",
        PLAIN.replace("Plain", "[Odd, Kin]").replace("domain: a", "domain: a\nsince: 1"),
        PLAIN.replace("Plain", "Wild") + "aliases: ['*:Kin']\n",
        "op: Good\ndomain: a\nuse: [mine]\ninputs: [{x: 'small[n]'}]\noutputs: [{y: 'int8[twice(n)]'}]\nmacs: n\n",
    ]
    status, found, target = export(capsys, tmp_path, "---\n".join(sheets), "cpp")
    assert (status, [item["code"] for item in found]) == (1, ["export-dropped", "export-dropped", "cpp-unsupported"])
    assert not any(f'"{name}"' in target.read_text() for name in ("Odd", "Kin", "Wild"))
    source = """
        #include "out.txt"
        int main() { return opsheet::ops::a::Good({{"int8", {3}}}).outputs[0].text() != "int8[6]"; }
    """
    subprocess.run(["g++", "-std=c++17", write(tmp_path / "main.cpp", source), "-o", tmp_path / "main"], check=True)
    subprocess.run([tmp_path / "main"], check=True)
