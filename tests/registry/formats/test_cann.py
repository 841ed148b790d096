"""CANN's files: what msopgen takes, what it makes of an export, and the kernel lists of each chip."""

import json
import subprocess

import onnx.parser
import pytest
import yaml
from support import ROOT, run_json, write

import opsheet

BINARY = ROOT / "tests" / "vendor" / "ascend910b" / "pick_binary.json"
X, Y = ({"name": name, "type": ["fp16"], "format": ["ND"]} for name in "xy")


@pytest.fixture
def imported(capsys, tmp_path):
    """Gives the one sheet, and the messages."""

    def imported(*arguments):
        target = tmp_path / "in.yaml"
        status, report = run_json(capsys, "import", *arguments, "-o", target, "--force")
        assert status == run_json(capsys, "validate", target)[0] == 0, report
        return yaml.safe_load(target.read_text()), "\n".join(item["message"] for item in report["diagnostics"])

    return imported


@pytest.fixture
def exported(capsys, tmp_path):
    """Gives the one op, and the diagnostics."""

    def exported(text):
        sheet, target = write(tmp_path / "s.yaml", text), tmp_path / "out.json"
        status, report = run_json(capsys, "export", sheet, "--to", "cann-json", "-o", target, "--force")
        assert status == 0, report
        return json.loads(target.read_text())[0], report["diagnostics"]

    return exported


def prototype(tmp_path, **fields):
    return write(tmp_path / "op.json", json.dumps([{"op": "Mine", "input_desc": [X], "output_desc": [Y]} | fields]))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"attr": [{"name": "rows", "type": ["int32", "int64"]}]}, "the `type` of the attribute `rows`"),
        ({"attr": [{"type": "int"}]}, "this attribute has no `name`"),
        ({"input_desc": [X, {"name": "untyped"}]}, "the tensor `untyped` has no `type`"),
        ({"input_desc": [X | {"type": ["int8"]}, X]}, "a later tensor is also named `x`"),
        ({"input_desc": [X | {"param_type": "requried"}]}, "Did you mean `required`?"),
    ],
)
def test_what_msopgen_passes_over_is_a_warning(imported, tmp_path, fields, words):
    plain, _ = imported(prototype(tmp_path))
    sheet, messages = imported(prototype(tmp_path, **fields))
    assert sheet == plain
    assert words in messages


def test_a_free_list_goes_with_every_column(imported, tmp_path):
    columns = {"type": ["fp16", "fp32"], "format_list": ["ND", "NCHW"]}
    inputs = [{"name": "x"} | columns, {"name": "at", "data_type_list": ["int32", "int64"], "format_list": ["ND"]}]
    output = {"name": "y", "type": ["fp16", "fp32"], "format": ["ND", "ND"]}
    sheet, _ = imported(prototype(tmp_path, input_desc=inputs, output_desc=[output]), "--core", "npu")
    assert (sheet["inputs"], sheet["outputs"]) == ({"x": "T", "at": "T1"}, {"y": "T"})
    row = {"T": ["float16", "float32"], "T1": ["int32", "int64"], "x": {"layout": ["ND", "NCHW"]}}
    assert sheet["cores"] == {"npu": row}


def test_each_member_of_a_group_has_its_format(imported, tmp_path):
    lists = {"type": ["IndexNumberType", "fp16"], "format": ["ND", "NCHW"]}
    sheet, _ = imported(prototype(tmp_path, input_desc=[], output_desc=[Y | lists]), "--core", "npu")
    assert sheet["cores"]["npu"] == [{"T": ["int32", "int64"]}, {"T": "float16", "y": {"layout": "NCHW"}}]


@pytest.mark.parametrize("default", [2, "2", "DT_INT8", "ge::DT_INT8"])
def test_a_dtype_is_read_by_canns_code(imported, tmp_path, default):
    attribute = {"name": "to", "param_type": "optional", "type": "type", "default_value": default}
    assert imported(prototype(tmp_path, attr=[attribute]))[0]["attributes"]["to"]["default"] == "int8"


def test_newer_dtypes_go_out_and_come_back(exported, imported, tmp_path):
    names = ["int4", "float8e4m3fn", "hifloat8", "float4e2m1"]
    op, found = exported(f"op: A\ndomain: a\ntypes: {{T: {names}}}\ninputs: {{switch: T}}\noutputs: {{tiling: T}}")
    assert op["input_desc"][0]["type"] == ["int4", "float8_e4m3fn", "hifloat8", "float4_e2m1"]
    assert [op["input_desc"][0]["name"], op["output_desc"][0]["name"]] == ["switch_", "tiling_"]
    assert "export-doubtful" in [item["code"] for item in found]
    assert imported(tmp_path / "out.json")[0]["types"] == {"T": names}


DEFAULTS = r"""
op: Probe
domain: acme
inputs: {x: float32}
attributes:
  strides: {type: ints, default: [1, -1]}
  empty: {type: ints, default: []}
  scales: {type: floats, default: [0.5, 2]}
  limit: {type: int, optional: true}
  axes: {type: ints, optional: true}
  mode: {type: string, optional: true}
  text: {type: string, default: " f('a'); \"b\" \\0"}
  to: {type: dtype, default: int8}
  eps: {type: float, default: 1e-6}
  low: {type: float, default: -.inf}
  flag: {type: bool, default: false}
outputs: {y: float32}
"""
# The methods of Ascend C's `OpAttrDef` that these attributes call. Each prints what it is given.
METHODS = """
#include <cstdint>
#include <iostream>
#include <vector>
template <class T> void show(const T& value) { std::cout << value << "|"; }
template <class T> void show(const std::vector<T>& items) { for (T item : items) std::cout << item << ","; show(""); }
#define METHOD(name, type) void name() { show("none"); } void name(type value) { show(value); }
METHOD(Bool, bool) METHOD(Float, float) METHOD(Int, int64_t) METHOD(String, const char*)
METHOD(ListInt, std::vector<int64_t>) METHOD(ListFloat, std::vector<float>)
"""


def as_msopgen_pastes(attribute):
    text = str(attribute["default_value"]).strip()
    assert not set(text) & set(";'\"()\n\r\t`"), "msopgen refuses these"
    if attribute["type"] == "bool":
        text = text.lower()
    if attribute["type"] == "string":
        text = f'"{text}"'
    return f"{attribute['type'].title().replace('_', '')}({text});"


def test_defaults_are_cpp_with_the_same_values(exported, imported, tmp_path):
    op, _ = exported(DEFAULTS)
    source = write(tmp_path / "main.cpp", f"{METHODS}int main() {{ {' '.join(map(as_msopgen_pastes, op['attr']))} }}")
    subprocess.run(["g++", "-Wall", "-Werror", source, "-o", tmp_path / "main"], check=True)
    printed = subprocess.run([tmp_path / "main"], capture_output=True, text=True, check=True).stdout
    assert printed == r"""1,-1,||0.5,2,|none|none|| f('a'); "b" \0|2|1e-06|-inf|0|"""
    before, after = yaml.safe_load(DEFAULTS)["attributes"], imported(tmp_path / "out.json")[0]["attributes"]
    for name in ("strides", "empty", "scales", "limit", "axes", "text", "flag"):
        assert after[name] == before[name]


def is_placed(registry, core, inputs):
    names = ", ".join(each.split()[-1] for each in inputs)
    head = '<ir_version: 10, opset_import: ["": 21, "npu": 1]>'
    model = onnx.parser.parse_model(f"{head} g ({', '.join(inputs)}) => () {{y = npu.Pick({names})}}")
    model.graph.output.add(name="y")
    return opsheet.check(model, registry, [core]).placement["y"] == core


def test_each_kernel_of_a_chip_is_a_row(imported, tmp_path):
    sheet, _ = imported(BINARY, "--domain", "npu")
    assert sheet["inputs"]["at"]["variadic"] and sheet["inputs"]["scale"]["optional"]
    assert sheet["attributes"]["axis"] == {"type": "int", "optional": True}
    assert sheet["cores"] == {
        "ascend/atlas-a2": [
            {"T": ["float16", "bfloat16", "int16", "uint16"], "T1": "int32", "scale": None},
            {"T": "float8e4m3fn", "T1": "int64", "T2": "float32", "x": {"layout": "FRACTAL_NZ"}},
        ]
    }
    assert list(imported(BINARY, "--core", "mine")[0]["cores"]) == ["mine"]


def kernel_list(path, *kernels):
    """Each kernel is the dtypes of x, at and y, and maybe of a later optional input."""

    def tensor(name, dtype):
        mode = "optional" if name == "bias" else "required"
        return {"name": name, "dtype": dtype, "paramType": mode, "dtype_match_mode": "DtypeByte"}

    lists = [[tensor(*pair) for pair in zip(("x", "at", "y", "bias"), kernel.split())] for kernel in kernels]
    entries = [{"inputs": [x, at, *rest], "outputs": [y]} for x, at, y, *rest in lists]
    return write(path, json.dumps({"op_type": "Pick", "op_list": entries}))


def test_the_chips_of_an_op_are_merged(imported, tmp_path):
    old = kernel_list(tmp_path / "kirin9030" / "a.json", "int32 int32 int32", "int8 int32 int8")
    new = kernel_list(tmp_path / "ascend950" / "a.json", "int16 int32 int16 int16")
    sheet, _ = imported(old, new, "--domain", "npu")
    assert (list(sheet["cores"]), list(sheet["inputs"])) == (["kirin/9030", "ascend/950"], ["x", "at", "bias"])
    registry = opsheet.load(tmp_path / "in.yaml")
    assert is_placed(registry, "kirin/9030", ["float[2] x", "int32[2] at"])
    assert not is_placed(registry, "kirin/9030", ["float16[2] x", "int32[2] at"])
    assert not is_placed(registry, "kirin/9030", ["float[2] x", "int32[2] at", "float16[2] bias"])
    assert is_placed(registry, "ascend/950", ["float16[2] x", "int32[2] at", "float16[2] bias"])


def test_a_repeated_key_that_is_not_read_does_no_harm(imported, tmp_path):
    text = BINARY.read_text().replace('"Pick_1",', '"Pick_1", "bin_filename": "Pick_0",')
    assert imported(write(tmp_path / "ascend910b" / "a.json", text)) == imported(BINARY)
