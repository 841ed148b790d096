"""The rules of a SARIF log."""

import json
import re

from support import ROOT, run, write

from opsheet.sarif_rules import sarif_rule


def test_each_result_has_a_rule_with_a_description_and_help(capsys, tmp_path):
    write(tmp_path / "a.yaml", "op: A\ndomain: a\ninputs: {x: 'T[n]'}\noutputs: {y: 'T[m + 1]'}\n")
    write(tmp_path / "b.yaml", "op: B\ndomain: a\ninputs: {x: 'T[n]'}\noutputs: {y: 'T[n]'}\n")
    (log,) = json.loads(run(capsys, "validate", tmp_path, "--format", "sarif")[1])["runs"]
    lint, fault = log["tool"]["driver"]["rules"]
    assert (
        [result["ruleId"] for result in log["results"]] == [fault["id"], lint["id"]] == ["unknown-name", "no-example"]
    )
    assert lint["shortDescription"]["text"] == "A sheet has no example."
    assert "`examples`" in lint["help"]["text"]
    assert [rule["defaultConfiguration"]["level"] for rule in (fault, lint)] == ["error", "warning"]


def test_each_code_of_sheets_has_words_of_its_own():
    page = (ROOT / "docs" / "diagnostics.md").read_text(encoding="utf-8")
    section = page.partition("## Sheets")[2].partition("\n## ")[0]
    codes = re.findall(r"`([a-z-]+)`", " ".join(re.findall(r"^\|[^|]*", section, re.MULTILINE)))
    assert len(codes) > 25
    assert [code for code in codes if sarif_rule(code, "error")["help"] == sarif_rule("other", "error")["help"]] == []
