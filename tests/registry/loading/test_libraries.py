"""Libraries of functions and dtypes, and sheets whose keys a tool has sorted."""

import warnings

import pytest
import yaml
from support import codes, model, run, shape, write

import opsheet

LIBRARY = "library: llm\ndtypes: {halves: [float16, bfloat16]}\nfunctions:\n  pieces(n, size): (n + size - 1) // size\n"
SHEET = """op: F
domain: acme
use: [llm]
inputs: {x: "halves[n]"}
require: [x.dtype in halves]
outputs: {y: "int8[pieces(n, 4)]"}
"""


def infer(registry, dtype="float16"):
    return opsheet.infer(model(f"({dtype}[9] x) => (int8[?] y) {{ y = acme.F(x) }}", imports="acme"), registry)


def test_a_library_serves_any_loaded_sheet(tmp_path, monkeypatch, capsys):
    sheet, library = write(tmp_path / "a.yaml", SHEET), write(tmp_path / "z.yaml", LIBRARY)
    assert shape(infer(opsheet.load(tmp_path)), "y") == [3]
    assert codes(infer(opsheet.load(tmp_path), "float")) == [("error", "dtype-mismatch")]
    assert run(capsys, "validate", sheet, "--ops", library)[0] == run(capsys, "validate", library)[0] == 0
    for given, in_variable in ((sheet, library), (library, sheet)):
        monkeypatch.setenv("OPSHEET_PATH", str(in_variable))
        assert shape(infer(opsheet.load(given)), "y") == [3]


def test_a_library_uses_others_and_a_sheets_own_function_wins_over_a_built_in_one(tmp_path):
    write(tmp_path / "b.yaml", "library: more\nuse: [llm, windows]\nfunctions: {round(n): 'pieces(n, 2)'}")
    write(tmp_path / "c.yaml", LIBRARY)
    write(tmp_path / "a.yaml", SHEET.replace("[llm]", "[more, llm]").replace("pieces(n, 4)", "round(n)"))
    assert shape(infer(opsheet.load(tmp_path)), "y") == [5]


@pytest.mark.parametrize(
    ("library", "code", "words"),
    [
        (LIBRARY.replace("llm", "lm"), "unknown-name", "Did you mean `lm`?"),
        (LIBRARY.replace("size - 1", "sise - 1"), "broken-library", "z.yaml"),
        (LIBRARY.replace("halves:", "half:"), "duplicate", "already means float16"),
        (LIBRARY.replace("halves:", "Floating:"), "duplicate", "no set can take it"),
        (LIBRARY + "use: [llm]", "circular", "llm → llm"),
        (f"{LIBRARY}---\n{LIBRARY}", "duplicate", "the library llm is also described"),
        (LIBRARY.replace("llm", "windows"), "duplicate", "built-in set"),
        (f"{LIBRARY}---\nfunctions: {{pieces(n): n}}\nuse: [llm]", "duplicate", "also defined"),
    ],
)
def test_faults(tmp_path, library, code, words):
    write(tmp_path / "a.yaml", SHEET)
    write(tmp_path / "z.yaml", library)
    with pytest.raises(opsheet.OpsheetError) as caught:
        opsheet.load(tmp_path)
    assert any(item.code == code and words in item.message for item in caught.value.diagnostics), caught.value


SCALE = {"op": "F", "domain": "acme", "inputs": {"x": "T[*s]", "scale": "T[*t]"}, "outputs": {"y": "T[*s]"}}


def test_sorted_keys_are_warned_of(tmp_path, capsys):
    path = write(tmp_path / "a.yaml", yaml.safe_dump(SCALE))
    with pytest.warns(UserWarning, match=r"inputs: \[\{scale: …\}, \{x: …\}\]"):
        assert len(opsheet.load(path).user_sheets()) == 1
    assert "warning[sorted-keys]" in "".join(run(capsys, "validate", path)[1:])


@pytest.mark.parametrize(
    "text",
    [
        yaml.safe_dump(SCALE | {"inputs": [{"x": "T[*s]"}, {"scale": "T[*t]"}]}),
        yaml.safe_dump(SCALE | {"inputs": {"a": "T[*s]", "b": "T[*t]"}}, sort_keys=False),
    ],
)
def test_the_list_form_and_a_sheet_in_the_usual_order_are_not(tmp_path, text):
    with warnings.catch_warnings(action="error"):
        registry = opsheet.load(write(tmp_path / "a.yaml", text))
    proto = model("(float[N, 3] a, float[3] b) => (float[?, ?] y) { y = acme.F(a, b) }", imports="acme")
    assert shape(opsheet.infer(proto, registry), "y") == ["N", 3]
