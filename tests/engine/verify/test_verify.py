import json
import shutil
import subprocess

import pytest
import yaml

from opsheet.cli import main
from opsheet.engine.verify.runtime import Runtime
from opsheet.engine.verify.verify import verify
from opsheet.registry.lookup.registry import load
from opsheet.registry.tools.run_examples import check_examples

POOL = """
op: MaxPool
domain: ai.onnx
since: 12
inputs: {x: "T[N, C, n]"}
let: {step: "(strides or [1])[0]"}
require:
  - len(kernel_shape) == 1 and 1 <= kernel_shape[0] <= n and step >= 1
  - pads is None and dilations is None and auto_pad == 'NOTSET' and ceil_mode == 0
outputs:
  y: T[N, C, SIZE]
"""
RIGHT_SIZE = "(n - kernel_shape[0]) // step + 1"
TOKENS = """
op: StringSplit
domain: ai.onnx.contrib
inputs: {text: "string[n]", separator: "string[1]", skip_empty: "bool[1]"}
let: {count: fresh()}
outputs: {indices: "int64[count, 2]", values: "string[count]", shape: "int64[2]"}
---
op: StringUpper
domain: ai.onnx.contrib
inputs: {x: "string[*s]"}
outputs: {y: "string[*s]"}
"""
# The slots of ONNX Runtime's C API never move, so the library needs none of its headers.
FAULTY_KERNELS = r"""
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
typedef void *(*Call)(void *, void *);
static void *create(void) { return &create; }
static void *none(void) { return 0; }
static long one(void) { return 1; }
static const char *crash_name(void) { return "Crash"; }
static const char *hang_name(void) { return "Hang"; }
static void crash(void) { puts("last words"); fflush(stdout); raise(SIGSEGV); }
static void hang(void) { for (;;) pause(); }
static struct { unsigned version; void *calls[40]; } ops[] = {
    {14, {create, crash_name, none, one, one, one, one, crash, none, none, none, none, one, one, one, one}},
    {14, {create, hang_name, none, one, one, one, one, hang, none, none, none, none, one, one, one, one}},
};
void *RegisterCustomOps(void *options, Call *(**base)(unsigned)) {
    Call *api = base[0](1);
    void *domain;
    api[26]("faulty", &domain);
    api[27](domain, &ops[0]);
    api[27](domain, &ops[1]);
    return api[28](options, domain);
}
"""


@pytest.fixture(scope="module")
def runtime():
    with Runtime() as started:
        yield started


@pytest.fixture
def sheet_file(tmp_path):
    def write(text):
        (tmp_path / "sheet.yaml").write_text(text)
        return str(tmp_path / "sheet.yaml")

    return write


@pytest.fixture
def prove(sheet_file, runtime):
    def run(text, **options):
        registry = load([sheet_file(text)])
        sheet = registry.user_sheets()[0]
        return verify(sheet, sheet.ops[0], registry, runtime, **{"cases": 40, **options})

    return run


def simple(op, x, y, more=""):
    return f'op: {op}\ndomain: ai.onnx\nsince: 13\ninputs: {{x: "{x}"}}\noutputs: {{y: {y}}}\n{more}'


def test_a_right_sheet_with_no_example_passes(prove):
    verdict = prove(POOL.replace("SIZE", RIGHT_SIZE))
    assert (verdict.status, verdict.ran) == ("passed", 40)


def test_an_off_by_one_is_shrunk_to_an_example_that_only_the_mended_sheet_passes(prove, sheet_file):
    wrong = POOL.replace("SIZE", "(n - kernel_shape[0] + 1) // step")
    verdict = prove(wrong)
    assert verdict.status == "failed"
    assert verdict.examples == prove(wrong).examples
    (example,) = yaml.safe_load(verdict.examples[0])
    assert example["inputs"] == {"x": "float32[1, 1, 2]"}
    assert example["outputs"] == {"y": "float32[1, 1, 1]"}
    for text, faults in ((wrong, 1), (POOL.replace("SIZE", RIGHT_SIZE), 0)):
        registry = load([sheet_file(f"{text}examples:\n{verdict.examples[0]}")])
        assert len(check_examples(registry.user_sheets()[0], registry)) == faults


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        (simple("IsNaN", "T[*s]", '"T[*s]"'), "float32[] by the sheet, and bool[] by the kernel"),
        (simple("Relu", "T[n]", '"T[max(n, 1)]"'), "float32[1] by the sheet, and float32[0] by the kernel"),
        (simple("Relu", "T[n]", '"T[n if known(n) else n + 1]"'), "for float32[in0_0] at in0_0 = 1"),
        (simple("Size", "T[*s]", '{type: "int64[]", value: "[sum(s)]"}'), "holds [2] by the sheet, and [1] by"),
        (
            simple("NonZero", "T[n]", '"int64[1, fresh(max=min(n, 1))]"'),
            "size_0 <= 1, and the kernel gives int64[1, 2]",
        ),
        (simple("NonZero", "T[n]", '"int64[k, k]"', "let: {k: fresh()}"), "int64[size_0, size_0] by the sheet"),
        (simple("SplitToSequence", "T[n]", '"sequence[T[n]]"'), "with the shapes [[1], [1]] by the kernel"),
    ],
    ids=["dtype", "empty", "symbolic", "elements", "fresh max", "fresh twice", "sequence"],
)
def test_each_kind_of_mismatch_is_found(prove, sheet, words):
    (found,) = prove(sheet).diagnostics
    assert found.code == "mismatch"
    assert words in found.message


def test_what_is_assumed_is_not_held_against_the_sheet(prove):
    assert prove(simple("Relu", "T[n]", '"T[n if known(n) else 1 if assume(n == 1) else 0]"')).status == "passed"


def test_sizes_are_found_for_formulas_and_conditions(prove):
    sheet = """
op: MatMul
domain: ai.onnx
inputs: {a: "T[m, 7 * m + 100]", b: "T[k, n]"}
require: [k == 7 * m + 100, n % 11 == 3]
outputs: {y: "T[m, n]"}
"""
    assert prove(sheet, cases=10).ran == 10


def test_optional_inputs_and_old_opsets_are_tried(prove):
    clip = (
        "op: Clip\ndomain: ai.onnx\nsince: 11\ninputs: {x: 'T[n]', low: 'T[]', high: 'T[]'}\noutputs:\n  y: T[n + (%s)]"
    )
    for condition, inputs in (("low is None", ["x"]), ("high is not None", ["x", "high"])):
        (example,) = yaml.safe_load(prove(clip % f"1 if {condition} else 0").examples[0])
        assert list(example["inputs"]) == inputs
    assert yaml.safe_load(prove(clip % "1 if node.opset == 11 else 0").examples[0])[0]["opset"] == 11


def test_a_sheet_that_is_stricter_than_its_kernel_gets_warnings(prove):
    more = "require: [n <= 2]\nexamples:\n  - {inputs: {x: 'float32[3]'}, error: n <= 2}"
    verdict = prove(simple("Relu", "T[n]", '"T[n]"', more))
    assert verdict.status == "passed"
    assert [(item.code, item.place.line) for item in verdict.diagnostics] == [("too-strict", 8), ("too-strict", 1)]


@pytest.mark.parametrize(
    ("sheet", "code", "words"),
    [
        ("op: Nothing\ndomain: acme\ninputs: {x: T}\noutputs: {y: T}", "no-kernel", "--library"),
        (simple("Relu", "T[n]", '"T[n]"', "require: [n < 0]"), "no-case-ran", "no inputs were found"),
        (simple("Det", "T[n]", '"T[]"'), "no-case-ran", "refused all"),
    ],
)
def test_no_run_is_no_success(prove, sheet, code, words):
    verdict = prove(sheet, cases=5)
    assert (verdict.status, verdict.diagnostics[0].code) == ("not run", code)
    assert words in verdict.diagnostics[0].message


def test_the_library_of_onnxruntime_extensions(sheet_file, capsys):
    library = ["--library", pytest.importorskip("onnxruntime_extensions").get_library_path(), "--cases", "10"]
    assert main(["verify", sheet_file(TOKENS), *library, "--format", "json"]) == 0
    results = json.loads(capsys.readouterr().out)["ops"]
    assert [(each["op"], each["ran"]) for each in results] == [("StringSplit", 10), ("StringUpper", 10)]
    assert main(["verify", sheet_file(TOKENS.replace("count, 2", "count, 3")), "--op", "StringSplit", *library]) == 1
    assert "indices: 'int64[?, 2]'" in capsys.readouterr().err
    assert main(["verify", sheet_file(TOKENS)]) == 2


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_kernels_that_crash_and_hang_are_survived(tmp_path, sheet_file, capsys):
    library = str(tmp_path / "faulty.so")
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=FAULTY_KERNELS, text=True, check=True)
    faulty = "op: [Crash, Hang]\ndomain: faulty\ninputs: {x: 'float32[2]'}\noutputs: {y: 'float32[2]'}\n---\n"
    path = sheet_file(faulty + simple("Relu", "T[*s]", '"T[*s]"'))
    assert main(["verify", path, "--library", library, "--timeout", "1.5", "--cases", "3", "--format", "json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert [each["status"] for each in report["ops"]] == ["failed", "failed", "passed"]
    assert [each["code"] for each in report["diagnostics"]] == ["kernel-crashed", "kernel-hung"]
    assert "Segmentation fault; it last printed: last words" in report["diagnostics"][0]["message"]


def test_bad_arguments_are_refused(sheet_file, capsys):
    path = sheet_file(simple("Relu", "T[*s]", '"T[*s]"'))
    for arguments, words in [
        ([], "--op"),
        (["--op", "Rellu"], "Did you mean `Relu`?"),
        ([path, "--library", path], "can't load"),
        ([path, "--library", "none.so"], "no such file"),
    ]:
        assert main(["verify", *arguments]) == 2
        assert words in capsys.readouterr().err


def test_a_built_in_op_is_named_with_op(capsys):
    assert main(["verify", "--op", "ai.onnx:Relu", "--cases", "5"]) == 0
    assert "ai.onnx:Relu" in capsys.readouterr().out


def test_an_alias_and_a_core_table_get_the_next_step(tmp_path, capsys):
    (table := tmp_path / "core.yaml").write_text("core: acme/dsp\nops: {Relu: {}}")
    assert main(["verify", "--op", "NPUFastGelu"]) == 2
    assert "It is an alias. Give --op npu:FastGelu." in capsys.readouterr().err
    for command in ["verify", str(table)], ["export", str(table), "--to", "cpp", "-o", str(tmp_path / "ops.hpp")]:
        assert main(command) == 2
        assert "A core table has no shapes" in capsys.readouterr().err


def test_a_domain_with_colons(tmp_path, capsys):
    path = tmp_path / "negate.yaml"
    path.write_text("op: Negate\ndomain: urn:acme:ops\ninputs: {x: 'T[n]'}\noutputs: {y: 'T[n]'}\nbody: {y: Neg(x)}")
    assert main(["verify", str(path), "--op", "urn:acme:ops:Negate", "--cases", "5", "--format", "json"]) == 0
    (found,) = json.loads(capsys.readouterr().out)["ops"]
    assert (found["domain"], found["op"], found["status"]) == ("urn:acme:ops", "Negate", "passed")
