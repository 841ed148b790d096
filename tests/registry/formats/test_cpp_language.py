"""Printed C++ agrees with Python on sheets that use the whole language, under AddressSanitizer."""

import random
from dataclasses import replace
from pathlib import Path

import pytest
from cpp_driver import ALL_CHANGES, build, draw, faults_of, in_python

from opsheet.cli import main
from opsheet.registry.formats.cpp.header import header
from opsheet.registry.loading.catalog import read_paths
from opsheet.registry.lookup.registry import Registry, rule_of

HERE = Path(__file__).parent / "cpp"
PATHS = [HERE / "additions.yaml", HERE.parents[1] / "language" / "real_ops.yaml"]


@pytest.fixture(scope="module")
def catalog():
    catalog = read_paths(PATHS)
    assert not catalog.diagnostics
    return catalog


@pytest.fixture(scope="module")
def program(catalog, tmp_path_factory):
    folder, report = tmp_path_factory.mktemp("cpp"), []
    (folder / "own.hpp").write_text(header(catalog, Registry(), None, report))
    assert not report
    (folder / "builtin.hpp").write_text("int check_api() { return 0; }\n")
    return build(folder, HERE / "driver.cpp", "-fsanitize=address")


def test_python_gives_what_the_examples_expect():
    assert main(["validate", str(HERE / "additions.yaml")]) == 0


def nodes_near(sheet, registry, seed, changes):
    """Also with fewer inputs and outputs. Each has the rule that its attributes choose."""
    op = sheet.ops[0]
    for node in draw(rule_of(sheet, op, 1), seed, changes, ALL_CHANGES):
        if rule := registry.find(sheet.domain, op, 1, node.attributes):
            yield replace(node, rule=rule)
            if not in_python(node).code:
                yield replace(node, rule=rule, inputs=node.inputs[:-1])
                yield replace(node, rule=rule, outputs=node.outputs[1:] or (True, True))


def test_every_sheet_agrees_with_python(program, catalog):
    registry = Registry([catalog])
    nodes = [node for sheet in catalog.sheets for node in nodes_near(sheet, registry, 0, 40)]
    faults, expected = faults_of(program, nodes, random.Random(0))
    assert not faults, "\n".join(faults[:5])
    assert {node.rule.sheet for node, answer in zip(nodes, expected) if not answer.code} == set(catalog.sheets)
    assert {"bad-count", "shape-mismatch", "unmet-condition", "formula-failed"} <= {answer.code for answer in expected}
