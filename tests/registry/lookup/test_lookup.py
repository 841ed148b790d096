"""Which sheet a node gets, and what is said when there is none."""

import gc
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import model, registry, run, shape, write

import opsheet
from opsheet.registry.lookup import registry as lookup


def sheet(size, op="Op", domain="acme", more=""):
    return f'op: {op}\ndomain: "{domain}"\n{more}\ninputs: {{x: T}}\noutputs: {{y: "T[{size}]"}}\n'


def one_node(call, version=1):
    domain = call.rpartition(".")[0]
    proto = model(f"(float[N] x) => (float[] y) {{ y = {call}(x) }}", imports=domain)
    proto.opset_import[-1].version = version if domain else 18
    return proto


def test_the_highest_since_at_or_below_the_import_wins(tmp_path):
    loaded = registry(tmp_path, "---\n".join([sheet(5, more="since: 5"), sheet(2, more="since: 2")]))
    results = [opsheet.infer(one_node("acme.Op", version), loaded) for version in (1, 2, 4, 5, 9)]
    assert [shape(result, "y") for result in results] == [None, [2], [2], [5], [5]]
    assert "starts at version 2, and the model imports 1" in results[0].diagnostics[0].message


@pytest.mark.parametrize(
    ("call", "found"), [("acme.Old", True), ("b.Other", True), ("c.Any", True), ("Any", True), ("c.Old", False)]
)
def test_aliases(tmp_path, call, found):
    loaded = registry(tmp_path, sheet(7, more='aliases: [Old, "b:Other", "*:Any"]'))
    assert shape(opsheet.infer(one_node(call), loaded), "y") == ([7] if found else None)


def test_a_users_sheet_wins_over_a_built_in_one_and_both_spellings_of_the_domain_are_one(tmp_path):
    loaded = registry(tmp_path, "---\n".join([sheet(7, "Relu", ""), sheet(8, "Private", "ai.onnx")]))
    assert [shape(opsheet.infer(one_node(op), loaded), "y") for op in ("Relu", "Private", "Tanh")] == [[7], [8], ["N"]]


def test_duplicates_are_reported_with_both_places(tmp_path):
    first, second = write(tmp_path / "a.yaml", sheet(1)), write(tmp_path / "b.yaml", "# again\n" + sheet(2))
    with pytest.raises(opsheet.OpsheetError, match=f"{second}:2:1: .*acme:Op is also described at {first}:1:1"):
        opsheet.load(tmp_path)
    assert len(opsheet.load(first, first).user_sheets()) == 1


def test_paths_win_over_the_variable_and_that_over_entry_points(tmp_path, monkeypatch):
    write(tmp_path / "site" / "acme_ops" / "__init__.py", "")
    write(tmp_path / "site" / "acme_ops" / "op.yaml", sheet(1))
    write(tmp_path / "site" / "acme-1.dist-info" / "METADATA", "Name: acme\nVersion: 1\n")
    write(tmp_path / "site" / "acme-1.dist-info" / "entry_points.txt", "[opsheet.sheets]\nacme = acme_ops\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setattr(lookup, "_installed", lookup._installed.__wrapped__)
    sizes = [shape(opsheet.infer(one_node("acme.Op")), "y")]
    monkeypatch.setenv("OPSHEET_PATH", str(write(tmp_path / "variable.yaml", sheet(2))))
    sizes.append(shape(opsheet.infer(one_node("acme.Op")), "y"))
    sizes.append(shape(opsheet.infer(one_node("acme.Op"), registry(tmp_path, sheet(3))), "y"))
    del sys.modules["acme_ops"]
    assert sizes == [[1], [2], [3]]


@pytest.mark.parametrize(
    ("target", "words"),
    [("bare_ops", "there is none at"), ("bare_ops:LOST", "lost.yaml"), ("bare_ops:NONE", "no path"), ("gone", "gone")],
)
def test_an_entry_point_with_no_sheets_is_a_warning(tmp_path, monkeypatch, target, words):
    write(tmp_path / "bare_ops" / "__init__.py", "LOST, NONE = 'lost.yaml', []")
    write(tmp_path / "bare-1.dist-info" / "METADATA", "Name: bare\nVersion: 1\n")
    write(tmp_path / "bare-1.dist-info" / "entry_points.txt", f"[opsheet.sheets]\nbare = {target}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(lookup, "_installed", lookup._installed.__wrapped__)
    (warning,) = opsheet.load().diagnostics
    sys.modules.pop("bare_ops", None)
    assert (warning.severity, warning.code) == ("warning", "entry-point")
    assert words in warning.message


@pytest.mark.parametrize("name", ["ScatterNDUpdate", "scatternd", "ScatterND"])
def test_an_unknown_op_names_the_near_sheet_and_the_line_to_add(tmp_path, name):
    loaded = registry(tmp_path, sheet(1, name, "other"))
    (warning,) = opsheet.infer(one_node("my.domain.ScatterND"), loaded).diagnostics
    assert (warning.severity, warning.code, warning.node) == ("warning", "unknown-op", "y")
    first = warning.message.splitlines()[1]
    assert f"sheet.yaml:1:1 describes other:{name}" in first
    assert "opsheet draft" in warning.message
    mended = registry(tmp_path, sheet(1, name, "other", first[first.index("aliases:") :]))
    assert shape(opsheet.infer(one_node("my.domain.ScatterND"), mended), "y") == [1]


def test_a_sheet_that_failed_to_load_is_named_as_the_cause(tmp_path, capsys):
    import onnx

    broken = write(tmp_path / "ops" / "mine.yaml", sheet("nope"))
    onnx.save(one_node("acme.Op"), tmp_path / "m.onnx")
    status, _, err = run(capsys, "infer", tmp_path / "m.onnx", "--ops", tmp_path / "ops")
    assert status == 1
    assert "`nope` is not defined" in err
    assert f"no sheet describes acme:Op\n  {broken} failed to load" in err


def conv(index):
    text = (
        f"(float[N, 1, H{index}] x, float[1, 1, 3] w) => (float[] y) {{ y = Conv<strides = [{index % 5 + 2}]>(x, w) }}"
    )
    return model(text)


def test_one_registry_serves_several_threads():
    shared = opsheet.load()
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda index: shape(opsheet.infer(conv(index), shared), "y"), range(80)))
    assert found == [shape(opsheet.infer(conv(index)), "y") for index in range(80)]
    assert found[0] == ["N", 1, "(H0 - 1)//2"]


def test_repeated_calls_keep_nothing():
    def held():
        for _ in range(30):
            opsheet.infer(conv(0)).to_model()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        first, second = held(), held()
    finally:
        tracemalloc.stop()
    assert second - first < 10_000
