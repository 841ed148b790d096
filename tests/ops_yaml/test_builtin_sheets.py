"""Built-in sheets are read without checks when they are used, so they are checked here."""

import subprocess
import sys
import warnings

import numpy as np
import onnx
import pytest
from support import run_json, write

import opsheet
from opsheet.engine.inference import control_flow
from opsheet.registry import onnx_defs
from opsheet.registry.loading import builtin_index, check_schema
from opsheet.registry.loading.builtin_files import BUILTIN, VERIFIED
from opsheet.registry.loading.catalog import read_paths
from opsheet.registry.sheets.signature import standard_attributes
from opsheet.registry.text import yaml_reader


@pytest.mark.above_floors
def test_the_core_tables_validate_without_a_warning(capsys):
    status, report = run_json(capsys, "validate", BUILTIN / "cores", "--strict")
    assert (status, report["diagnostics"]) == (0, [])
    assert report["core_tables"] > 10


def test_the_sheets_validate_on_any_onnx(capsys):
    """The core tables may name what only a later onnx has, so they need only load."""
    folders = [path for path in BUILTIN.iterdir() if path.is_dir() and path.name not in ("cores", "__pycache__")]
    status, report = run_json(capsys, "validate", *folders, "--strict")
    assert (status, report["diagnostics"]) == (0, [])
    assert report["sheets"] > 300
    assert all(builtin_index.table(core).core == core for core in builtin_index.cores())


def test_a_sheet_that_stands_in_for_onnx_says_what_onnx_says():
    """The oldest onnx that we support ends at opset 23, so the sheet of a later op has its own signature."""
    newer = [sheet for sheet in builtin_index.sheets() if sheet.domain == "ai.onnx" and sheet.since > 23]
    assert len(newer) > 10
    for sheet in newer:
        schemas = onnx_defs.history("ai.onnx", sheet.ops[0])
        if not schemas or schemas[-1].since_version <= 23:
            continue
        assert sheet.since == schemas[-1].since_version
        theirs = standard_attributes(schemas[0])
        own = {name: (each.type, each.required, each.default) for name, each in sheet.attributes.items()}
        assert own == {name: (each.type, each.required, each.default) for name, each in theirs.items()}
        optional = [onnx_defs.name_of(each.option) == "Optional" for each in (*schemas[0].inputs, *schemas[0].outputs)]
        assert [port.optional for port in (*sheet.inputs, *sheet.outputs)] == optional


def test_the_lazy_index_finds_what_reading_every_file_finds():
    def summary(sheet):
        return (sheet.place.file, sheet.place.line, len(sheet.examples), [str(f) for f in sheet.formulas()])

    eager = read_paths([BUILTIN]).sheets
    assert sorted(map(summary, builtin_index.sheets())) == sorted(map(summary, eager))
    for sheet in eager:
        for domain, name in [*((sheet.domain, op) for op in sheet.ops), *sheet.aliases]:
            assert sheet.place in [found.place for found in builtin_index.sheets_named(name, domain)]


def test_every_op_of_the_installed_onnx_has_a_sheet_that_names_all_its_tensors():
    registry, missing = opsheet.load(), []
    for schema in onnx.defs.get_all_schemas_with_history():
        domain = schema.domain or "ai.onnx"
        if domain not in onnx_defs.COVERED_OPSETS or schema.name in control_flow.STEPS or not schema.line:
            continue
        rule = registry.find(domain, schema.name, schema.since_version)
        used = rule and rule.signature.schema
        counts = used and (len(rule.signature.inputs), len(rule.signature.outputs)) == (
            len(used.inputs),
            len(used.outputs),
        )
        if not counts or schema.since_version > onnx_defs.COVERED_OPSETS[domain]:
            missing.append(f"{domain}:{schema.name}-{schema.since_version}")
    assert missing == []


def test_a_stock_validator_takes_every_built_in_document_and_refuses_broken_ones(tmp_path):
    import json

    def refused(*files):
        command = [sys.executable, "-m", "check_jsonschema", "--schemafile", check_schema.SCHEMA, "-o", "json", *files]
        report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        return {error["filename"] for error in (*report.get("errors", ()), *report.get("parse_errors", ()))}

    files = []  # check-jsonschema reads one document from a file
    for path in sorted(set(BUILTIN.glob("*/*.yaml")) - {VERIFIED}):
        for index, text in enumerate(path.read_text(encoding="utf-8").split("\n---\n")):
            files.append(write(tmp_path / f"{path.parent.name}-{path.stem}-{index}.yaml", text))
    good = {"op": "A", "domain": "b", "outputs": {"y": "T"}, "types": {"T": ["FLOAT_32", "tensor(float)", "fp16"]}}
    files.append(write(tmp_path / "good.json", json.dumps(good)))
    files.append(
        write(tmp_path / "uses.json", json.dumps(good | {"use": ["llm"], "types": {"T": ["small8", "act16"]}}))
    )
    changes = [
        {"input": {}},
        {"use": "llm"},
        {"types": {"T": "unit8"}},
        {"types": {"T": ["flaot32"]}},
        {"since": "one"},
        {"outputs": {}},
        {"format": 2},
    ]
    changes += [{"attributes": {"a": "integer"}}, {"inputs": {"x": {"optional": True}}}]
    broken = [write(tmp_path / f"broken{i}.json", json.dumps(good | change)) for i, change in enumerate(changes)]
    assert refused(*files, *broken) == set(map(str, broken))


def test_the_schema_describes_every_key():
    def undescribed(node):
        if isinstance(node, dict):
            yield from (key for key, entry in node.get("properties", {}).items() if "description" not in entry)
            yield from (key for value in node.values() for key in undescribed(value))

    (schema,) = yaml_reader.parse(check_schema.SCHEMA.read_text(encoding="utf-8"), "schema.json", [])
    assert list(undescribed(schema)) == []
    assert {"float32", "bfloat16", "floating"} <= set(schema["$defs"]["dtype"]["anyOf"][0]["enum"])


@pytest.fixture(scope="module")
def node_tests():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        return collect_testcases()


@pytest.mark.above_floors
def test_onnx_node_tests(node_tests):
    """Small inputs become constants, since some decide a shape. The expanded tests walk whole function bodies."""
    wrong, open_ops, exact = [], set(), 0
    for case in node_tests:
        proto = onnx.ModelProto.FromString(case.model.SerializeToString())
        graph, (inputs, outputs) = proto.graph, case.data_sets[0]
        if len(graph.node) > 25:
            continue
        for info, value in zip(graph.input, inputs):
            if isinstance(value, np.ndarray | np.generic) and value.size <= 16:
                graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), info.name))
            elif isinstance(value, onnx.TensorProto) and np.prod(value.dims) <= 16:
                graph.initializer.append(value)
                graph.initializer[-1].name = info.name
        expected = {}
        for info, value in zip(graph.output, outputs):
            if info.type.HasField("tensor_type"):
                tensor = (
                    value if isinstance(value, onnx.TensorProto) else onnx.numpy_helper.from_array(np.asarray(value))
                )
                expected[info.name] = (tensor.data_type, tuple(tensor.dims))
            info.ClearField("type")
        result = opsheet.infer(proto)
        wrong += [
            (case.name, item.message)
            for item in result.diagnostics
            if item.severity == "error" or item.code == "formula-failed"
        ]
        for name, (dtype, shape) in expected.items():
            found = result[name]
            sizes = [(a, b) for a, b in zip(found.shape or (), shape) if isinstance(a, int)]
            if found.shape is None or len(sizes) < len(found.shape):
                open_ops |= {graph.node[0].op_type} if len(graph.node) == 1 else set()
            else:
                exact += 1
            same_dtype = found.dtype is None or opsheet.registry.dtypes.CODES[found.dtype] == dtype
            if (
                not same_dtype
                or any(a != b for a, b in sizes)
                or (found.shape is not None and len(found.shape) != len(shape))
            ):
                wrong.append((case.name, found, shape))
    assert wrong == []
    assert exact > 2000
    data_decides = {
        "Compress",
        "ImageDecoder",
        "Loop",
        "NonMaxSuppression",
        "NonZero",
        "StringNormalizer",
        "StringSplit",
        "Unique",
    }
    assert open_ops <= data_decides
