"""Placing nodes on cores."""

import json

import onnx.parser
import pytest
from support import ROOT

import opsheet
from opsheet.cli import main
from opsheet.registry.cores.lint_rows import lint_rows
from opsheet.registry.loading import builtin_index
from opsheet.registry.loading.catalog import read_paths

UDO = ROOT / "tests" / "vendor" / "lookup-udo.json"
HEAD = '<ir_version: 10, opset_import: ["": {}, "acme": 1, "npu": 1, "local": 1]>\n'
TABLES = """
core: acme/dsp-v1
source: Acme SDK 1
complete: true
tensors:
  require: [tensor.rank <= 4]
ops:
  Relu: {T: [float16, uint8]}
  Abs: {T: float32}
  Identity: {T: float32}
  Conv:
    X: {type: uint8, quant: per_tensor}
    W: {type: int8, quant: per_tensor, static: true}
    Y: {type: uint8, quant: per_tensor}
    require:
      - max(strides or [1]) <= 2
---
core: acme/dsp-v2
extends: acme/dsp-v1
ops:
  Abs: []
  Neg:
    opsets: [13]
    require:
      - check: X.shape[0] <= 64
        message: "{X.shape[0]} rows are too many"
  Add:
    - {A: float32, B: float32}
    - {A: int16, B: int16}
---
core: acme/open
ops:
  Relu: {T: float32}
"""


def model(text, opset=21):
    return onnx.parser.parse_model(HEAD.format(opset) + text)


@pytest.fixture
def registry(tmp_path):
    (tmp_path / "cores.yaml").write_text(TABLES)
    assert main(["import", str(UDO), "-o", str(tmp_path / "udo.yaml"), "--domain", "acme"]) == 0
    return opsheet.load(tmp_path)


def said(report, code):
    return [item.message for item in report.diagnostics if item.code == code]


def lookup(dtype, table="<uint16[2] t = {1, 2}>", extra=""):
    return model(f"g ({dtype}[N] x{extra}) => ({dtype}[N] y) {table} {{ [n] y = acme.TableLookup<levels=7>(x, t) }}")


@pytest.mark.parametrize(("dtype", "core"), [("float", "snpe/cpu"), ("uint8", "snpe/dsp"), ("uint16", None)])
def test_a_udo_goes_to_the_core_that_has_its_dtype(registry, dtype, core):
    assert opsheet.check(lookup(dtype), registry, ["snpe/dsp", "snpe/cpu"]).placement == {"n": core}


def test_a_refusal_names_the_tensor_the_dtypes_of_each_core_and_the_cast(registry):
    assert said(opsheet.check(lookup("uint16"), registry, ["snpe/dsp", "snpe/cpu"]), "refused") == [
        "TableLookup: no core takes it, with `x` as uint16\n"
        "snpe/dsp: input `x` is uint16, and it takes uint8, uint8 quantised per_tensor\n"
        "snpe/cpu: input `x` is uint16, and it takes float32\n"
        "Cast `x` to float32 to reach snpe/cpu."
    ]


def test_a_custom_op_that_no_core_knows_is_pointed_to_its_sheet():
    sheet = "op: Own\ndomain: acme\ninputs: {x: 'T[n]'}\noutputs: {y: 'T[n]'}\n"
    own = model("g (float[4] x) => (float[4] y) { [n] y = acme.Own(x) }")
    (refusal,) = said(opsheet.check(own, opsheet.load(sheet), ["qnn/htp", "ort/cpu"]), "refused")
    assert refusal.endswith("name that core under `cores` in the op's sheet.")
    followed = opsheet.load(sheet + "cores: {ort/cpu: {}}")
    assert opsheet.check(own, followed, ["qnn/htp", "ort/cpu"]).placement == {"n": "ort/cpu"}


def test_a_static_input_must_be_a_constant(registry):
    report = opsheet.check(lookup("float", "", ", uint16[2] t"), registry, ["snpe/cpu"])
    assert report.placement == {"n": None}
    assert "input `table` must be a constant" in said(report, "refused")[0]
    stored = """g (float[N] x) => (float[N] y) {
        [c] c = Constant<value = uint16[2] {1, 2}>()
        [i] t = Identity(c)
        [n] y = acme.TableLookup(x, t) }"""
    assert opsheet.check(model(stored), registry, ["snpe/cpu", "ort/cpu"]).placement["n"] == "snpe/cpu"


def test_will_quantize_lets_floats_fit_quantised_rows(registry):
    assert "--will-quantize" in said(opsheet.check(lookup("float"), registry, ["snpe/dsp"]), "refused")[0]
    assert opsheet.check(lookup("float"), registry, ["snpe/dsp"], will_quantize=True).placement == {"n": "snpe/dsp"}
    assert opsheet.check(lookup("int32"), registry, ["snpe/dsp"], will_quantize=True).placement == {"n": None}


@pytest.mark.parametrize("op", ["npu.GatherNd", "GatherND"])
@pytest.mark.parametrize(
    ("core", "fits"), [("ascend/atlas-a2", False), ("ascend/atlas-a3", False), ("ascend/950", True)]
)
def test_gather_nd_on_float64(op, core, fits):
    gather = model(f"g (double[4, 5] x, int64[3, 1] i) => (double[3, 5] y) {{ [n] y = {op}(x, i) }}")
    assert opsheet.check(gather, cores=[core]).placement == {"n": core if fits else None}


def conv(scale="float ws = {0.1}", zero="int8 wz = {0}", strides="[1, 1]", more=""):
    return model(f"""g (uint8[1, 2, 8, 8] xq) => (uint8[1, 2, H, W] yq{more})
        <float s = {{0.1}}, uint8 z = {{0}}, int8[2, 2, 1, 1] wq = {{1, 2, 3, 4}}, {scale}, {zero}> {{
        [dx] x = DequantizeLinear(xq, s, z)
        [dw] w = DequantizeLinear<axis=0>(wq, ws, wz)
        [conv] y = Conv<strides={strides}>(x, w)
        [q] yq = QuantizeLinear(y, s, z) }}""")


def test_a_quantised_group_is_placed_as_one(registry):
    report = opsheet.check(conv(), registry, ["acme/dsp-v2", "ort/cpu"])
    assert report.placement == dict.fromkeys(["dx", "dw", "conv", "q"], "acme/dsp-v2")
    assert report.handovers == 0


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"scale": "float[2] ws = {0.1, 0.2}", "zero": "int8[2] wz = {0, 0}"}, "`W` is int8 quantised per_channel"),
        ({"strides": "[4, 4]"}, "`max(strides or [1]) <= 2` does not hold: strides = [4, 4]"),
        ({"more": ", float[1, 2, 8, 8] y"}, "output `Y` is float32"),
    ],
)
def test_a_refused_group_falls_back_whole(registry, changes, reason):
    report = opsheet.check(conv(**changes), registry, ["acme/dsp-v2", "ort/cpu"])
    assert set(report.placement.values()) == {"ort/cpu"}
    assert any(reason in message for message in said(report, "fallback"))
    alone = opsheet.check(conv(**changes), registry, ["acme/dsp-v2"])
    assert set(alone.placement.values()) == {None}
    assert "conv" in [item.node for item in alone.diagnostics if item.code == "refused"]


def test_a_row_without_quant_takes_a_group_but_not_half_of_one(registry):
    start = "g (uint8[4] xq) => ({}) <float s = {{0.1}}> {{ [d] x = DequantizeLinear(xq, s)\n [n] y = Relu(x) {} }}"
    whole = model(start.format("uint8[4] q", "[q] q = QuantizeLinear(y, s)"))
    assert set(opsheet.check(whole, registry, ["acme/dsp-v1"]).placement.values()) == {"acme/dsp-v1"}
    assert opsheet.check(model(start.format("float[4] y", "")), registry, ["acme/dsp-v1"]).placement["n"] is None


def test_a_shared_dequantize_needs_a_core_of_its_own(registry):
    shared = model("""g (uint8[4] xq) => (uint8[4] q, float[4] e) <float s = {0.1}> {
        [d] x = DequantizeLinear(xq, s)
        [relu] y = Relu(x)
        [q] q = QuantizeLinear(y, s)
        [exp] e = Exp(x) }""")
    placement = opsheet.check(shared, registry, ["acme/dsp-v1", "ort/cpu"]).placement
    assert placement == {"d": "ort/cpu", "relu": "acme/dsp-v1", "q": "acme/dsp-v1", "exp": "ort/cpu"}


@pytest.mark.parametrize(
    ("op", "given", "core", "opset", "reason"),
    [
        ("Abs(x)", "float[4]", "acme/dsp-v1", 21, None),
        ("Abs(x)", "float[4]", "acme/dsp-v2", 21, "it does not run this op (Acme SDK 1)"),
        ("Relu(x)", "float16[4]", "acme/dsp-v2", 21, None),
        ("Exp(x)", "float[4]", "acme/dsp-v2", 21, "it does not run this op"),
        ("Relu(x)", "float16[1, 1, 1, 1, 4]", "acme/dsp-v2", 21, "for input `X`, `tensor.rank <= 4` does not hold"),
        ("Neg(x)", "float[65]", "acme/dsp-v2", 21, "65 rows are too many"),
        ("Neg(x)", "float[4]", "acme/dsp-v2", 11, "at opsets 13 and up, and the model has 11"),
        ("Identity(x)", "int64[4]", "acme/dsp-v1", 21, "is int64, and it takes float32"),  # T is V since opset 14
        ("Add(x, x)", "int8[4]", "acme/dsp-v2", 21, "it takes float32, int16\nCast `A` and `B` to int16 to reach"),
        ("Add(x, x)", "double[4]", "acme/dsp-v2", 21, "to float32 to reach acme/dsp-v2. That can change values."),
        ("Softmax(x)", "bfloat16[4]", "ort/cpu", 21, "Cast `input` to float32 to reach ort/cpu."),
        ("Det(x)", "float[4, 4]", "tensorrt", 18, "it does not run this op"),
        ("GridSample(x, x)", "float[1, 1, 1, 1, 3]", "tensorrt", 20, "`X.rank == 4` does not hold"),
        ("MaxPool<kernel_shape=[2, 2]>(x)", "float[1, 1, 4, 4]", "tensorrt", 9, None),
        ("Sqrt(x)", "float16[4]", "ort/cuda", 18, None),
    ],
)
def test_one_node(registry, op, given, core, opset, reason):
    one = model(f"g ({given} x) => () {{ [n] y = {op} }}", opset)
    report = opsheet.check(one, registry, [core])
    assert report.placement == {"n": None if reason else core}
    assert [reason in message for message in said(report, "refused")] == [True] * bool(reason)


def test_an_open_condition_fits_and_is_reported(registry):
    symbolic = model("g (float[N] x) => (float[N] y) { [n] y = Neg(x) }")
    report = opsheet.check(symbolic, registry, ["acme/dsp-v2"])
    assert (report.placement, list(map(str, report.constraints))) == ({"n": "acme/dsp-v2"}, ["N <= 64"])
    assert opsheet.check(symbolic, registry, ["acme/dsp-v2"], dims={"N": 100}).placement == {"n": None}


def test_a_condition_that_only_warns_does_not_refuse(tmp_path):
    slow = "core: c\nops: {Relu: {require: [{check: X.rank == 4, message: it is slow, severity: warning}]}}"
    (path := tmp_path / "t.yaml").write_text(slow)
    report = opsheet.check(model("g (float[4] x) => () { y = Relu(x) }"), opsheet.load(path), ["c"])
    assert (report.placement, said(report, "sheet-warning")) == ({"y": "c"}, ["Relu: on c, it is slow"])


def test_what_is_not_known_is_undecided(registry):
    unknown = model("g (float[4] x) => () { [e] e = Exp(x)\n [m] m = acme.Mystery(e)\n [r] r = Relu(m) }")
    report = opsheet.check(unknown, registry, ["acme/open"])
    assert set(report.placement.values()) == {None}
    assert not said(report, "refused")
    assert "the dtype of input `X` is not known" in said(report, "undecided")[2]


def test_a_sheet_with_cores_is_refused_by_those_it_omits(registry):
    assert (
        "rows only for snpe/cpu, snpe/dsp"
        in said(opsheet.check(lookup("float"), registry, ["acme/open"]), "refused")[0]
    )


def test_a_node_that_inference_refuses_has_no_core():
    wrong = model("g (float[4] x, int64[3, 2] i) => () { [n] y = npu.GatherNd(x, i) }")
    assert opsheet.check(wrong, cores=["ascend/950"]).placement == {"n": None}


def test_subgraphs_and_functions_are_placed_node_by_node(registry):
    nested = model("""g (bool c, float[4] x) => (float[4] y) {
        [a] a = Abs(x)
        [if] b = If(c) <then_branch = t () => (float[4] p) { [same] p = Abs(a) },
                        else_branch = e () => (float[4] q) { [same] q = Exp(a) }>
        [call] y = local.Twice(b) }
        <domain: "local", opset_import: ["": 21]>
        Twice (v) => (w) { [one] u = Exp(v)\n [two] w = Abs(u) }""")
    report = opsheet.check(nested, registry, ["acme/dsp-v1", "ort/cpu"])
    dsp, cpu = "acme/dsp-v1", "ort/cpu"
    assert sorted(report.placement[name] for name in ("same", "same#2")) == [dsp, cpu]
    assert [report.placement[name] for name in ("a", "if", "call/one", "call/two")] == [dsp, cpu, cpu, dsp]
    assert report.handovers == 3  # a, p and u


def test_the_command_groups_causes_and_sets_the_status(registry, tmp_path, capsys):
    path = str(tmp_path / "m.onnx")
    onnx.save(model("g (float[4] x) => () { [a] a = Abs(x)\n [b] b = Exp(a)\n [c] c = Abs(b)\n [d] d = Exp(c) }"), path)
    command = ["check", path, "--ops", str(tmp_path / "cores.yaml"), "--core", "acme/dsp-v1"]
    capsys.readouterr()
    assert main(command) == 1
    out, err = capsys.readouterr()
    assert "no core      2 nodes  50.0%" in out
    assert (err.count("error[refused]"), "1 more node: d" in err) == (1, True)
    for more in (["ort/cpu"], ["--core", "ort/cpu"]):
        assert main([*command, *more, "--format", "json"]) == 0
        report = json.loads(capsys.readouterr().out)
        assert report["placement"] == {"a": "acme/dsp-v1", "b": "ort/cpu", "c": "acme/dsp-v1", "d": "ort/cpu"}
        assert report["handovers"] == 3
    assert main(["check", path, "--core", "ort/cpo"]) == 2
    assert "Did you mean `ort/cpu`? The cores are: ascend/950, " in capsys.readouterr().err


SHEET = "op: A\ndomain: acme\ntypes: {T: [int32, int64]}\ninputs: {x: T}\noutputs: {y: T}\ncores:\n  c: "


@pytest.mark.parametrize(
    ("text", "code", "part"),
    [
        (SHEET + "{T: float32}", "dead-row", "it gives `T` float32, and the op allows int32, int64"),
        (SHEET + "{opsets: [5, 2]}", "dead-row", "from 5 down to 2"),
        ("core: c\nops: {Not: {T: float32}}", "dead-row", "the op allows bool"),
        ("core: c\nops: {Rleu: {T: float32}}", "unknown-op", "Did you mean `Relu`?"),
        ("core: c\nops: {Conv: {w: float32}}", "unknown-name", "Did you mean `W`?"),
        ("core: c\nops: {Conv: {require: [stride == 1]}}", "unknown-name", "Did you mean `strides`?"),
        ("core: c\nextends: ort/gpu", "unknown-core", "there is no core `ort/gpu`"),
        ("core: c\nextends: d\n---\ncore: d\nextends: c", "circular", "c → d → c"),
    ],
)
def test_lint(tmp_path, text, code, part):
    (path := tmp_path / "t.yaml").write_text(text)
    catalog = read_paths([path])
    (found,) = lint_rows([*catalog.sheets, *catalog.tables][0], opsheet.load(path))
    assert (found.code, found.place.file) == (code, str(path))
    assert part in found.message


def test_a_misspelt_key_stops_the_check(tmp_path):
    (path := tmp_path / "t.yaml").write_text("core: c\nops: {Relu: {x: int8}}")
    with pytest.raises(opsheet.OpsheetError, match="`x` is no tensor"):
        opsheet.check(model("g (float[4] x) => () { y = Relu(x) }"), opsheet.load(path), ["c"])


@pytest.mark.parametrize("core", builtin_index.cores())
@pytest.mark.above_floors
def test_built_in_tables_are_sound_and_sourced(core):
    table = builtin_index.table(core)
    assert any(character.isdigit() for character in table.source)
    assert lint_rows(table, opsheet.load()) == []


DECIDING = """
op: Grade
domain: acme
inputs: {x: T, w: {type: W, optional: true}}
outputs: {y: U}
cores:
  acme/npu:
    - {x: float32, w: {static: true}, y: float16}
    - {x: int8, y: int8}
    - {x: int8, y: int16}
  acme/cpu: {x: float32, y: float32}
  acme/gpu: {x: float32, y: {type: uint8, quant: per_tensor}}
  acme/dsp: {x: {type: uint8, quant: per_tensor}, y: {type: uint8, quant: per_tensor}}
---
core: acme/npu
ops:
  Relu: {T: [float16, int8]}
  Cast: {T1: float16}
  If: {}
  acme:Bare: {input.0: float32, output.0: float16}
  acme:Named: {T: uint8}
---
core: acme/cpu
ops:
  Relu: {T: float32}
"""


@pytest.fixture
def deciding(tmp_path):
    (tmp_path / "ops.yaml").write_text(DECIDING)
    return opsheet.load(tmp_path)


def test_an_output_dtype_that_only_a_row_decides_goes_downstream(deciding):
    text = """g (float[N] x, float[N] w) => (float[N] f) {
        a = acme.Grade(x) b = Relu(a) c = Cast<to=1>(b) d = acme.Bare(c) e = Relu(d) g = acme.Grade(x, w) f = Relu(g)
    }"""
    report = opsheet.check(model(text), deciding, ["acme/npu", "acme/cpu"])
    assert report.placement == dict.fromkeys("abcde", "acme/npu") | dict.fromkeys("gf", "acme/cpu")


def test_rows_that_leave_two_dtypes_decide_none(deciding):
    report = opsheet.check(model("g (int8[N] x) => (b) { a = acme.Grade(x) b = Relu(a) }"), deciding, ["acme/npu"])
    assert report.placement == {"a": "acme/npu", "b": None}
    assert "the dtype of input `X` is not known" in said(report, "undecided")[0]


def test_an_output_that_will_be_quantised_is_a_float_until_then(deciding):
    proto = model("g (float[N] x) => (b) { a = acme.Grade(x) b = Relu(a) }")
    report = opsheet.check(proto, deciding, ["acme/dsp", "acme/cpu"], will_quantize=True)
    assert report.placement == {"a": "acme/dsp", "b": "acme/cpu"}


def test_an_output_of_unknown_dtype_is_quantised_only_behind_quantizelinear(deciding):
    report = opsheet.check(model("g (float[N] x) => (a) { a = acme.Grade(x) }"), deciding, ["acme/gpu"])
    assert "output `y` is not quantised, and it takes uint8 quantised per_tensor" in said(report, "refused")[0]
    text = "g (float[N] x, float s, uint8 z) => (q) { a = acme.Grade(x) q = QuantizeLinear(a, s, z) }"
    assert opsheet.check(model(text), deciding, ["acme/gpu"]).placement == {"a": "acme/gpu", "q": "acme/gpu"}


def test_an_imported_op_and_the_node_after_it_are_placed(tmp_path):
    (tmp_path / "op.json").write_text(
        '{"p": {"UDO_PACKAGE_NAME": "P", "Operators": [{"type": "Count", "core_types": ["CPU"],'
        '"inputs": [{"data_type": "FLOAT_32"}], "outputs": [{"data_type": "INT_32"}]}]}}'
    )
    assert main(["import", str(tmp_path / "op.json"), "-o", str(tmp_path / "op.yaml")]) == 0
    proto = model("g (float[N] x) => (b, c) { a = acme.Count(x) b = Abs(a) c = Sin(a) }")
    report = opsheet.check(proto, opsheet.load(tmp_path / "op.yaml"), ["snpe/cpu", "ort/cpu"])
    assert report.placement == {"a": "snpe/cpu", "b": "ort/cpu", "c": None}


def test_a_row_whose_names_no_sheet_explains_lets_no_node_fit(deciding):
    report = opsheet.check(model("g (float[N] x) => (y) { y = acme.Named(x) }"), deciding, ["acme/npu"])
    assert report.placement == {"y": None}
    assert "its row names `T`, which needs the op's sheet" in said(report, "undecided")[0]


def test_tensors_that_enter_and_leave_a_subgraph_are_handed_over(deciding):
    text = """g (float[N] x, int64 n, bool t) => (float[N] y) {
        y = Loop(n, t, x) <body = b (int64 i, bool c, float[N] v) => (bool c, float[N] w) { w = Relu(v) }>
    }"""
    assert opsheet.check(model(text), deciding, ["acme/cpu", "ort/cpu"]).handovers == 2
    assert opsheet.check(model(text), deciding, ["ort/cpu"]).handovers == 0


def test_a_change_to_one_tensor_is_a_nearer_fix_than_lowering(tmp_path):
    (tmp_path / "op.yaml").write_text(
        "op: Same\ndomain: acme\ninputs: {x: T}\noutputs: {y: T}\ncores: {acme/a: {T: float32}}\nbody: {y: x}"
    )
    proto = model("g (float16[N] x) => (y) { y = acme.Same(x) }")
    report = opsheet.check(proto, opsheet.load(tmp_path), ["ort/cpu", "acme/a"])
    assert said(report, "refused")[0].endswith("Cast `x` to float32 to reach acme/a.")


def test_a_core_is_not_offered_as_its_own_missing_base(tmp_path):
    (tmp_path / "core.yaml").write_text("core: acme/dsp-v2\nextends: acme/dsp-v1\nops: {}")
    with pytest.raises(opsheet.OpsheetError, match=r"`acme/dsp-v1`, which `acme/dsp-v2` extends\s+The cores are"):
        opsheet.check(lookup("float"), opsheet.load(tmp_path), ["acme/dsp-v2"])


def test_cores_and_domains_must_be_names():
    with pytest.raises(opsheet.OpsheetError, match=r"`cores` is \[3\]"):
        opsheet.check(lookup("float"), cores=[3])
    with pytest.raises(opsheet.OpsheetError, match="`domains` is 1"):
        opsheet.register(opsheet.load(), "onnx", domains=1)


def colon_model(dtype):
    proto = model(f"g ({dtype}[2] x) => (y) {{ [n] y = acme.Twice(x) }}")
    proto.graph.node[0].domain = proto.opset_import[1].domain = "urn:acme:ops"
    return proto


@pytest.mark.parametrize(
    "text",
    [
        "core: dsp\nops: {'urn:acme:ops:Twice': {input.0: float32}}",
        "op: Twice\ndomain: urn:acme:ops\ninputs: {x: 'T[n]'}\noutputs: {y: 'T[n]'}\ncores: {dsp: {T: float32}}",
        "op: Twice\ndomain: urn:acme:ops\ninputs: {x: 'T[n]'}\noutputs: {y: 'T[n]'}\n---\n"
        "core: dsp\nops: {'urn:acme:ops:Twice': {T: float32}}",
    ],
    ids=["table", "sheet", "both"],
)
def test_a_domain_may_hold_a_colon(tmp_path, text):
    (tmp_path / "ops.yaml").write_text(text)
    registry = opsheet.load(tmp_path / "ops.yaml")
    assert opsheet.check(colon_model("float"), registry, ["dsp"]).placement == {"n": "dsp"}
    refused = opsheet.check(colon_model("double"), registry, ["dsp"])
    assert [(cause.diagnostic.code, cause.nodes) for cause in refused.causes] == [("refused", ("n",))]


def test_a_refusal_has_its_help_and_values_as_fields(registry):
    report = opsheet.check(model("g (double[2] x) => (y) { y = Abs(x) }"), registry, ["acme/dsp-v1"])
    [refusal] = report.diagnostics
    assert refusal.help == "Cast `X` to float32 to reach acme/dsp-v1. That can change values."
    assert refusal.values == {"cores": ("acme/dsp-v1",), "tensor": "x", "dtype": "float64"}
