"""Cases for sheets with counted lists, scalars, solved dims and `when`."""

import random

import pytest
from support import ROOT, registry, run_json

import opsheet
from opsheet.engine.verify import generate, mutate
from opsheet.engine.verify.repair import repaired
from opsheet.registry.tools.run_examples import check_examples

SHEETS = ROOT / "tests/engine/hosts/language.yaml"


def cases(rule):
    """New ones, and a change to each."""
    chance = random.Random(0)
    new = [case for _ in range(30) if (case := repaired(generate.from_patterns(rule, chance), chance))]
    assert len(new) >= 20
    return new + [other for case in new if (other := mutate.varied(case, chance))]


def test_lists_vary_in_length_together():
    found = cases(opsheet.load(SHEETS).find("my.domain", "Pairs"))
    lengths = {(len(case.groups[0]), len(case.groups[1]), len(case.outputs)) for case in found}
    assert {(1, 1, 2), (2, 2, 4), (3, 3, 6)} <= lengths
    assert {len(case.groups[2]) for case in found} == {0, 1}


def test_sizes_and_scalars_are_found(tmp_path):
    text = """
        op: Odd
        domain: acme
        inputs: {x: "float32[97 * a + 5]", n: {type: int32, scalar: true}}
        require: [n == 100 + a]
        outputs: {y: "float32[n]"}
    """
    for case in cases(registry(tmp_path, text).find("acme", "Odd")):
        x, n = case.known
        assert x.shape == (97 * (n.value[0] - 100) + 5,)


@pytest.mark.parametrize("op", ["Pairs", "Total", "Double", "Head", "Negate", "Store", "Bits", "Mixed"])
def test_right_sheets_pass(op, capsys):
    status, found = run_json(capsys, "verify", SHEETS, "--op", op, "--cases", 15)
    assert status == 0 and found["ops"][0]["ran"] == 15


def test_each_sheet_of_an_op_gets_only_its_own_nodes(tmp_path, capsys):
    sheet = """
        op: Mode
        domain: acme
        {when}
        inputs: {{x: "float32[n]"}}
        attributes: {{mode: int}}
        outputs: {{y: "float32[{size}]"}}
        body: {{y: "Concat(x, x, axis=0) if mode in [1, 500] else x"}}
    """
    special = sheet.format(when="when: mode in [1, 500]", size="2 * n")
    registry(tmp_path, f"{special}\n        ---{sheet.format(when='', size='n')}")
    status, found = run_json(capsys, "verify", tmp_path / "ops", "--cases", 15)
    assert status == 0
    assert [(each.get("when"), each["ran"]) for each in found["ops"]] == [("mode in [1, 500]", 15), (None, 15)]


def test_a_mismatch_in_several_lists_becomes_an_example_that_the_right_sheet_passes(tmp_path, capsys):
    right = next(part for part in SHEETS.read_text().split("---") if "op: Pairs" in part)
    registry(tmp_path, right.replace('flipped: {type: "T[k, m]"', 'flipped: {type: "T[m, k]"'))
    status, found = run_json(capsys, "verify", tmp_path / "ops")
    assert status == 1
    mended = registry(tmp_path, f"{right}examples:\n{found['ops'][0]['examples'][0]}\n")
    assert not check_examples(mended.user_sheets()[0], mended)
