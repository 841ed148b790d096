"""Importing and exporting SNPE, QNN and CANN op definitions."""

import itertools
import json
import os
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from support import ROOT

from opsheet import OpsheetError
from opsheet.cli import main
from opsheet.registry.formats.vendors import exporter, importer, located_json
from opsheet.registry.formats.vendors.definition import Notes
from opsheet.registry.loading.catalog import Catalog, read_into
from opsheet.registry.lookup.registry import Registry
from opsheet.registry.text import located, yaml_reader
from opsheet.registry.text.yaml_writer import Commented, dump

FOLDER = ROOT / "tests" / "vendor"
UDO, QNN, CANN = (FOLDER / name for name in ("lookup-udo.json", "blend-qnn.xml", "bags-cann.json"))
BINARY = FOLDER / "ascend910b" / "pick_binary.json"
FORMATS = {UDO: "snpe-udo", QNN: "qnn-xml", CANN: "cann-json"}


def meaning(data):
    """Each combination that a file allows, with all else that a converter would act on."""
    return {
        op.op: (
            [(slot.name, slot.optional, slot.variadic, slot.vendor) for slot in op.slots],
            op.parameters,
            op.vendor,
            {
                (
                    variant.core,
                    mix,
                    variant.defaults_only,
                    *((use.layout, use.rank, use.static) for use in variant.uses),
                )
                for variant in op.variants
                for mix in itertools.product(*(use.options for use in variant.uses))
            },
        )
        for op in importer.read(data, "file", Notes())
    }


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return "".join(capsys.readouterr())

    return run


def imported(run, *arguments):
    run("import", *arguments, "-o", "in.yaml", "--force")
    run("validate", "in.yaml")
    return list(yaml.safe_load_all(Path("in.yaml").read_text()))


def exported(run, text, to, *arguments, status=0):
    Path("s.yaml").write_text(text)
    return run("export", "s.yaml", "--to", to, "-o", "out", "--force", *arguments, status=status)


@pytest.mark.parametrize("path", FORMATS)
def test_a_round_trip_keeps_the_meaning(run, path):
    imported(run, path)
    assert "TODO: add the shape formula" in Path("in.yaml").read_text()
    assert "warning" not in run("export", "in.yaml", "--to", FORMATS[path], "-o", "out")
    assert meaning(Path("out").read_bytes()) == meaning(path.read_bytes())


def test_udo(run):
    (sheet,) = imported(run, UDO)
    assert (sheet["domain"], sheet["aliases"]) == ("custom", ["*:TableLookup"])
    assert sheet["inputs"] == {"x": {"type": "T", "layout": "NHWC"}, "table": {"type": "T1", "static": True}}
    assert sheet["attributes"]["clamp"] == {"type": "int", "default": 1}
    assert sheet["cores"] == {
        "snpe/cpu": {"T": "float32", "T1": "uint16"},
        "snpe/dsp": [{"T": "uint8", "T1": "uint16"}, {"T": {"type": "uint8", "quant": "per_tensor"}, "T1": "uint16"}],
    }


def test_qnn(run):
    (sheet,) = imported(run, QNN)
    assert (sheet["domain"], sheet["doc"]) == ("acme", "Mixes images, where weights < 1.")
    assert sheet["inputs"]["weights"] == {"type": "T1[_]", "optional": True, "static": True}
    assert sheet["outputs"] == {"out0": {"type": "T2", "rank": 4, "name": "out[0]"}}
    assert sheet["attributes"]["lambda_1"]["name"] == "lambda"
    assert (sheet["attributes"]["mode"]["default"], sheet["attributes"]["pads"]["default"]) == (1, [0, 1])
    assert sheet["cores"]["qnn/cpu"] == {"T": "float32", "T1": ["float32", "float16"], "T2": "float32"}
    assert [row["require"] for row in sheet["cores"]["qnn/htp"]] == [["mode == 1"]] * 2


def test_cann_columns_become_types_or_rows(run):
    bags, repack = imported(run, CANN)
    assert (bags["types"], bags["outputs"]) == ({"T": ["float32", "float16"], "T1": ["int32", "int64"]}, {"y": "T"})
    assert "cores" not in bags
    assert len(repack["cores"]["vendor/default"]) == 3
    bags, _ = imported(run, CANN, "--core", "ascend/950", "--domain", "npu")
    assert bags["cores"] == {"ascend/950": {"T": ["float32", "float16"], "T1": ["int32", "int64"]}}


@pytest.mark.parametrize(
    ("types", "expected"),
    [("IndexNumberType", ["int32", "int64"]), ("fp16, double", ["float16", "float64"]), (["F16_Default"], ["float16"])],
)
def test_cann_spellings(run, types, expected):
    Path("a.json").write_text(
        json.dumps(
            {"op": "Mine", "input_desc": [{"name": "x", "type": types}], "output_desc": [{"name": "y", "type": types}]}
        )
    )
    assert imported(run, "a.json")[0]["types"] == {"T": expected}


def test_a_standard_op_becomes_core_tables(run):
    tensor = {"per_core_data_type": {"CPU": "FLOAT_32", "GPU": "FLOAT_16"}}
    op = {"type": "Selu", "inputs": [tensor], "outputs": [tensor], "core_types": ["CPU", "GPU"]}
    Path("a.json").write_text(json.dumps({"Any": {"Operators": [op]}}))
    tables = {
        "snpe/cpu": {"Selu": {"X": "float32", "Y": "float32"}},
        "snpe/gpu": {"Selu": {"X": "float16", "Y": "float16"}},
    }
    assert {table["core"]: table["ops"] for table in imported(run, "a.json")} == tables
    run("export", "in.yaml", "--to", "snpe-udo", "-o", "b.json")
    assert {table["core"]: table["ops"] for table in imported(run, "b.json")} == tables
    assert imported(run, "a.json", "--domain", "acme")[0]["op"] == "Selu"


def test_one_op_in_several_files_is_merged_by_position(run):
    other = UDO.read_text().replace('"CPU"', '"GPU"').replace('"x"', '"Placeholder"').replace('"clamp"', '"wrap"')
    Path("gpu.json").write_text(other)
    (sheet,) = imported(run, UDO, "gpu.json")
    assert list(sheet["cores"]) == ["snpe/cpu", "snpe/dsp", "snpe/gpu"]
    assert (list(sheet["inputs"]), len(sheet["cores"]["snpe/dsp"])) == (["x", "table"], 2)
    assert {"clamp", "wrap"} < sheet["attributes"].keys()
    Path("gpu.json").write_text(re.sub(r',\s*\{"name": "table".*', "", other))
    assert "has 1 inputs and 1 outputs here" in run("import", UDO, "gpu.json", "-o", "x", status=2)


@pytest.mark.parametrize("path", FORMATS)
def test_files_as_editors_save_them(path):
    text = path.read_text()
    forms = [text.encode("utf-8-sig"), text.replace("\n", "\r\n").replace("    ", "\t").encode(), f"\n{text}".encode()]
    if path.suffix == ".json":
        forms += [re.sub(r'(?<=["\]}])(\n\s*[\]}])', r",\1", text).encode(), text.encode("utf-16")]
    assert all(meaning(form) == meaning(text.encode()) for form in forms)


def test_a_comma_in_a_string_stays():
    assert list(meaning(CANN.read_bytes().replace(b"Repack", b'a\\",]'))) == ["PoolBags", 'a",]']


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (
            UDO,
            '"DSP": "UINT_8"}, "t',
            '"DSP": "UNIT_8"}, "t',
            ":7: error[bad-vendor-file]: `UNIT_8` is not an SNPE dtype",
        ),
        (UDO, '["CPU", "DSP"]', '["CPU", "uint16"]', "`uint16` is not an SNPE core"),
        (UDO, '["CPU", "DSP"]', '["CPU", "GPU"]', "no dtype on GPU"),
        (UDO, '"static": true', '"static" true', ":8:72: error[bad-vendor-file]: this is not JSON"),
        (UDO, '"static": true', '"static": true, "static": false', "`static` stands twice"),
        (CANN, '"language"', '"case_name"', "a test case for msopst, not an op prototype"),
        (
            CANN,
            '"int32", "int32", ',
            '"int32", ',
            ":7: error[bad-vendor-file]: `ends` lists 3 types, but `rows` lists 4",
        ),
        (QNN, "<OpDefCollection", '<!DOCTYPE a [<!ENTITY e "x">]><OpDefCollection', "error[xml-entities]"),
        (QNN, "<Rank>1D", "<Rank>9D", ":52: error[bad-vendor-file]: `9D` is not a <Rank>"),
        (QNN, ">CPU</Supp", ">GPU</Supp", "`in[0]` has no dtype on GPU"),
        (QNN, "<Output><Name>out[0]", "<Output><Name>out0", "Did you mean `out[0]`?"),
        (QNN, "</OpDef>", "", "this is not XML: mismatched tag"),
        (QNN, "<?xml", "op: A", "is not JSON or XML"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(run, path, old, new, message):
    Path("bad").write_text(path.read_text().replace(old, new))
    has_a_sound_op = path == CANN
    assert message in run("import", "bad", "-o", "out", status=1 if has_a_sound_op else 2)
    assert [file.name for file in Path().glob("out/*")] == ["Repack.yaml"] * has_a_sound_op


def test_a_flawed_op_or_file_does_not_stop_the_rest(run):
    qnn, udo = QNN.read_text(), json.loads(UDO.read_text())
    flawed = re.search("<OpDef>.*</OpDef>", qnn, re.DOTALL)[0].replace("<Name>Blend", "<Name>Forgotten")
    Path("a.xml").write_text(qnn.replace("<OpDefList>", f"<OpDefList>{flawed}"))
    (package,) = udo.values()
    package["Operators"].insert(0, package["Operators"][0] | {"type": "Coreless", "core_types": []})
    Path("b.json").write_text(json.dumps(udo))
    Path("c.json").write_text("{")
    report = json.loads(run("import", "a.xml", "b.json", "c.json", "-o", "ops", "--format", "json", status=1))
    assert report["ops"] == ["Blend", "TableLookup"]
    errors = [item for item in report["diagnostics"] if item["severity"] == "error"]
    assert [item["file"] for item in errors] == ["a.xml", "b.json", "c.json"]
    assert "`Forgotten` is not imported" in errors[0]["help"] and "`Coreless` is not imported" in errors[1]["help"]
    run("validate", "ops")
    assert "cannot-read" in run("import", "a.xml", "mistyped.xml", "-o", "more", status=2)
    assert not Path("more").exists()


@pytest.mark.parametrize(
    ("to", "known", "foreign", "help"),
    [
        ("snpe-udo", "NCHW", "NONTRIVIAL", "Choose from: NCHW, NHWC."),
        ("qnn-xml", "NONTRIVIAL", "FRACTAL_NZ", "Choose from: "),
        ("cann-json", "NC1HWC0", "NZ", "FRACTAL_NZ"),
    ],
)
def test_a_layout_that_the_format_lacks_is_reported(run, to, known, foreign, help):
    sheet = f"op: A\ndomain: a\ninputs: {{x: {{type: float32, layout: {known}}}}}\n"
    sheet += f"outputs: {{y: {{type: float32, layout: {foreign}}}}}"
    found = json.loads(exported(run, sheet, to, "--format", "json"))["diagnostics"]
    (doubt,) = [item for item in found if item["code"] == "export-doubtful"]
    assert (doubt["values"]["tensor"], doubt["values"]["layout"]) == ("y", foreign)
    assert help in doubt["help"]


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (UDO, '"static"', '"is_static"', "Did you mean `static`?"),
        (UDO, "256", '"many"', "`many` is no default for `levels` as int"),
        (UDO, "NHWC", "NWHC", "the layout `NWHC`, which SNPE UDO lacks"),
        (CANN, '"NCHW"', '"NCHW."', "Did you mean `NCHW`?"),
        (BINARY, "FRACTAL_NZ", "NZ", "Choose from: FRACTAL_NZ."),
        (QNN, "IsStaticTensor", "IsStatic", "Did you mean `IsStaticTensor`?"),
    ],
)
def test_a_likely_slip_is_a_warning(run, path, old, new, message):
    Path("odd").write_text(path.read_text().replace(old, new))
    assert message in run("import", "odd", "-o", "out")


def test_rows_of_no_core_go_to_the_core_that_is_named(run):
    Path("a.xml").write_text(
        re.sub("<Supp.*</SupplementalOpDefList>", "</OpDef></OpDefList>", QNN.read_text(), flags=re.S).replace(
            "BACKEND_SPECIFIC", "UFIXED_POINT_8"
        )
    )
    assert list(imported(run, "a.xml")[0]["cores"]) == ["vendor/default"]
    run("export", "in.yaml", "--to", "qnn-xml", "--core", "qnn/htp", "-o", "b.xml")
    assert imported(run, "b.xml")[0]["cores"]["qnn/htp"]["T"] == {"type": "uint8", "quant": "per_tensor"}


def test_nothing_is_overwritten_unasked(run):
    files = json.loads(run("import", CANN, "-o", "ops", "--format", "json"))["files"]
    assert [Path(file).name for file in files] == ["PoolBags.yaml", "Repack.yaml"]
    Path("ops/PoolBags.yaml").unlink()
    assert "--force" in run("import", CANN, "-o", "ops", status=2)
    assert not Path("ops/PoolBags.yaml").exists()
    Path("out").write_text("mine")
    assert "--force" in run("export", "ops", "--to", "cann-json", "-o", "out", status=2)
    assert Path("out").read_text() == "mine"
    run("export", "ops", "--to", "cann-json", "-o", "ops/Repack.yaml", "--force", status=2)


SHEET = """
op: Scale
domain: acme
doc: "a <b> & ]]> \\x01"
types: {T: [float32, float16], I: [int32, uint8]}
inputs: {x: "T[N, C]", by: "I[C]"}
require: [C <= 8]
outputs: {y: "T[N, C]"}
"""


def test_export_multiplies_out_variables_and_says_what_it_loses(run):
    assert "shapes, conditions" in exported(run, SHEET, "cann-json")
    (op,) = json.loads(Path("out").read_text())
    columns = set(zip(*(tensor["type"] for tensor in op["input_desc"] + op["output_desc"])))
    assert columns == {(t, i, t) for t in ("float", "float16") for i in ("int32", "uint8")}
    assert "allows mixes that the sheet does not" in exported(run, SHEET, "qnn-xml", "--core", "qnn/htp")
    root = ElementTree.parse("out")
    assert root.findtext(".//Content").startswith("a <b> & ]]>")
    assert [root.findtext(f".//{tag}") for tag in ("SupportedBackend", "Output/Shape/Rank")] == ["HTP", "2D"]
    assert "only the first: x FLOAT_32, by INT_32, y FLOAT_32" in exported(run, SHEET, "snpe-udo")


@pytest.mark.parametrize(("to", "dtype"), [("snpe-udo", "int64"), ("qnn-xml", "bfloat16"), ("cann-json", "uint4")])
def test_export_refuses_a_dtype_that_the_format_lacks(run, to, dtype):
    assert f"`by` can be {dtype}, which" in exported(run, SHEET.replace("uint8", dtype), to, status=2)
    assert "may have any dtype" in exported(run, SHEET.replace("I[C]", "J[C]"), to, status=2)
    assert not Path("out").exists()


def test_one_format_converts_to_another(run):
    imported(run, UDO)
    assert "`vendor` fields of snpe-udo" in run("export", "in.yaml", "--to", "qnn-xml", "-o", "a.xml")
    assert list(imported(run, "a.xml")[0]["cores"]) == ["qnn/cpu", "qnn/dsp"]


def test_cann_takes_one_core(run):
    sheet = SHEET + "cores: {ascend/950: {}, ascend/atlas-a2: {x: float16, I: int32}}"
    assert "Choose one with --core" in exported(run, sheet, "cann-json", status=2)
    assert "Did you mean `ascend/950`" in exported(run, sheet, "cann-json", "--core", "ascend/95", status=2)
    exported(run, sheet, "cann-json", "--core", "ascend/atlas-a3")  # by `extends`
    assert json.loads(Path("out").read_text())[0]["output_desc"][0]["type"] == ["float16"]


def test_tidy_yaml_reads_back_the_same():
    words = "on|1e5|0o7|08|.5|null|~|| a|a: b|a #b|*s|T[a, b]|x\ny|é\u2028|---|=".split("|")  # noqa: SIM905
    plain = {"doc": "word " * 40, "vendor": {word: [word, {word: 1e-7}] for word in words}, "require": words}
    text = dump([Commented(plain | {"require": [Commented(word, "a\nb: c") for word in words]}, "top")])
    report = []
    assert [located.plain(each) for each in yaml_reader.parse(text, "f", report)] == [plain]
    assert (report, text.count("# b: c")) == ([], len(words))


ODD = [
    "",
    " ",
    "0",
    "-1",
    "1e999",
    "9" * 5000,
    "T",
    "node",
    "float32",
    "a b",
    "é",
    "\\u0000",
    "\\ud800",
    "Add",
    "If",
    "{1,",
    "x",
]
ODD_JSON = [None, True, 0, -1.5, 10**30, [], [[]], [None], {}, {"a": {}}, *ODD]


def mutate(text, rng):
    """Mostly files that still parse, so that the readers and not the parsers are tried."""
    words = re.findall(r'(?<=")[\w\[\].]+(?=")|(?<=>)[^<>\s]+(?=<)', text)
    match rng.randrange(4):
        case 0:
            start = rng.randrange(len(text))
            return text[:start] + text[start + rng.randrange(1, 40) :]
        case 1 if text[0] == "<":
            root = ElementTree.fromstring(text)
            parents = [element for element in root.iter() if len(element)]
            parent = rng.choice(parents)
            parent.remove(child := rng.choice(list(parent)))
            rng.choice([*parents[:1], *(p for p in parents if p not in child.iter())]).extend(
                [child] * rng.randrange(3)
            )
            return ElementTree.tostring(root, encoding="unicode")
        case 1:
            owner = root = json.loads(text)
            while True:
                key = rng.choice(list(owner) if isinstance(owner, dict) else range(len(owner)))
                if not (owner[key] and isinstance(owner[key], dict | list) and rng.random() < 0.9):
                    owner[key] = rng.choice(ODD_JSON)
                    return json.dumps(root)
                owner = owner[key]
    return text.replace(rng.choice(words), rng.choice(rng.choice([words, ODD])), rng.choice([1, -1]))


@pytest.mark.parametrize(
    ("path", "export"), [(UDO, exporter.snpe), (QNN, exporter.qnn), (CANN, exporter.cann), (BINARY, exporter.cann)]
)
def test_a_mutated_file_is_refused_or_gives_sound_sheets(tmp_path, path, export):
    rng, sound = random.Random(6), 0
    cases = 25 * int(os.environ.get("OPSHEET_TEST_SEEDS", "2"))
    for _ in range(cases):
        (file := tmp_path / "mutant").write_text(mutate(path.read_text(), rng), encoding="utf-8")
        try:
            documents, _, _ = importer.import_files([file])
        except OpsheetError as error:
            assert all(item.place.file == str(file) for item in error.diagnostics)
            continue
        read_into(catalog := Catalog(), dump(each for _, each in documents), "sheets.yaml")
        assert catalog.diagnostics == []
        assert importer.read(export(catalog, Registry([catalog]), None, []).encode(), "again", Notes())
        sound += 1
    assert 0.2 * cases < sound < 0.9 * cases


def test_import_warns_of_two_lists_and_leaves_no_unused_variable(tmp_path, capsys):
    lists = [{"name": name, "param_type": "dynamic", "type": "fp16", "format": "ND"} for name in "ab"]
    op = {"op": "Zip", "input_desc": lists, "output_desc": [{"name": "y", "type": "int8", "format": "ND"}]}
    (tmp_path / "op.json").write_text(json.dumps([op]))
    assert main(["import", str(tmp_path / "op.json"), "-o", str(tmp_path / "op.yaml")]) == 0
    assert "the inputs `a` and `b` are lists, and an ONNX node can't say where each ends" in capsys.readouterr().err
    assert main(["validate", str(tmp_path / "op.yaml")]) == 0
    assert "unused-name" not in capsys.readouterr().err


@pytest.mark.parametrize("to", FORMATS.values())
def test_a_domain_may_hold_a_colon(run, to):
    exported(run, SHEET.replace("acme", "urn:acme:ops") + "aliases: [urn:old:Zoom]", to)
    for name in ("urn:acme:ops:Scale", "urn:old:Zoom", "Scale"):
        assert run("show", name, "--ops", "s.yaml").startswith("urn:acme:ops:Scale, since")
    assert "urn:acme:ops (1 op, yours)" in run("list", "--ops", "s.yaml", "--domain", "urn:acme:ops")
    assert "urn-acme-ops.Scale.md" in run("export", "s.yaml", "--to", "markdown", "-o", "pages")
    assert imported(run, "out", "--domain", "urn:acme:ops")[0]["domain"] == "urn:acme:ops"
    if to == "qnn-xml":  # the one format that states a domain
        assert imported(run, "out")[0]["domain"] == "urn:acme:ops"


def test_a_json_object_has_the_line_on_which_it_opens():
    root = located_json.parse(b'{"a": "}\\"{",\r\n"b": [\n{"c":\n{},\n},\r{}]}', "file")
    first, second = root["b"]
    assert [each.place.line for each in (root, first, first["c"], second)] == [1, 3, 4, 6]
