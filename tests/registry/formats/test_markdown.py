import json

from support import run, write

from opsheet.registry.loading.builtin_files import BUILTIN


def test_a_page_has_the_signature_the_formulas_and_the_cores(capsys, tmp_path):
    assert run(capsys, "export", BUILTIN / "npu" / "gather_nd.yaml", "--to", "markdown", "-o", tmp_path)[0] == 0
    page = (tmp_path / "npu.GatherNd.md").read_text(encoding="utf-8")
    assert "`GatherNd(self, indices) → out`" in page
    assert "| `out` | `T[*batch, *dims[c:]]` | `(q - 1) + (r - c)` |" in page
    rows = {line.split(" | ")[0]: line.split(" | ") for line in page.split("## Cores")[1].splitlines()}
    column = rows["| core"].index("float64")
    assert (rows["| `ascend/950`"][column], rows["| `ascend/atlas-a2`"][column]) == ("✓", "")


def test_the_users_text_stays_text(capsys, tmp_path):
    nasty = "<script>x</script> | [a](http://b) `<b>` ![i](j)\n# heading"
    sheet = {
        "op": "../<i>",
        "domain": "a",
        "doc": nasty,
        "outputs": {"y": {"type": "T[1] | T[2]", "doc": nasty, "name": "`<b>|"}},
    }
    run(capsys, "export", write(tmp_path / "a.json", json.dumps(sheet)), "--to", "markdown", "-o", tmp_path / "docs")
    (path,) = (tmp_path / "docs").iterdir()
    page = path.read_text(encoding="utf-8")
    assert "<" not in page and "\\[a\\]" in page and "\n# heading" not in page
    assert len({line.replace("\\|", "").count("|") for line in page.splitlines() if line.startswith("|")}) == 1
