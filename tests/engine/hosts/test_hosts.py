"""Registration itself, each host's shapes and traps, and the code of the hosts' pages."""

import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from bodies import blocks, floats, model, run, same, sheets
from runners import hosted

import opsheet

OPS = Path(__file__).with_name("ops.yaml")
REGISTRY = opsheet.load(OPS)
host = pytest.mark.host
HOSTS = hosted("onnx", "openvino", "tvm", "torch", "onnx-shape-inference")
ADD = "op: Shift\ndomain: my.domain\ninputs: {{x: 'T[*s]'}}\noutputs: {{y: 'T[*s, {0}]'}}\nbody: {{y: '{1}'}}"


def custom(text):
    return model(text, domains=["my.domain"])


def dims(info):
    return [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]


def arguments(name):
    return {"core": __import__("openvino").Core()} if name == "openvino" else {}


POOL = custom("g (float[B, H] x) => (float[?, ?] y, int64[?] kept) { y, kept = my.domain.Pool(x) }")


@pytest.mark.parametrize("page", HOSTS)
def test_the_code_of_each_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ops").mkdir()
    Path("ops/halves.yaml").write_text(*blocks("hosts/README.md", "yaml"))
    code = blocks(f"hosts/{page}.md", "python")
    assert "assert" in "".join(code)
    for block in (*blocks("hosts/README.md", "python"), *code):
        exec(block, {"__name__": "page"})


def inferred_shape(name, more):
    """The shape of Shift's output for `float[2]`, or None if the host does not know the op."""
    proto = custom("g (float[2] x) => (y) { y = my.domain.Shift(x) }")
    if name == "onnx":
        return dims(onnx.shape_inference.infer_shapes(proto).graph.output[0]) or None
    if name == "onnx-shape-inference":
        import onnx_ir
        from onnx_shape_inference import infer_symbolic_shapes

        shape = infer_symbolic_shapes(onnx_ir.from_proto(proto)).graph.outputs[0].shape
        return shape and list(shape)
    try:
        if name == "openvino":
            return list(more["core"].read_model(proto.SerializeToString()).output(0).shape)
        if name == "tvm":
            from tvm.relax.frontend.onnx import from_onnx

            return [int(size) for size in from_onnx(proto)["main"].ret_ty.shape]
        import torch

        return list(torch.ops.my_domain.Shift(torch.ones(2)).shape)
    except (RuntimeError, AttributeError) as error:
        assert "Shift" in str(error)
        return None


@pytest.mark.filterwarnings("ignore:Field 'type'")
@pytest.mark.parametrize("name", HOSTS)
def test_registrations_are_layers_that_can_be_undone_in_any_order(name, tmp_path):
    more = arguments(name)
    registries = [sheets(tmp_path, ADD.format(n, f"Unsqueeze(x, [-1]) + [1] * {n}")) for n in (3, 4, 5)]
    first, second, third = (opsheet.register(registry, name, **more) for registry in registries)
    assert third.registered == ["my.domain:Shift"]
    for handle, expected in [(second, [2, 5]), (third, [2, 3]), (third, [2, 3]), (first, None)]:
        handle.undo()
        assert inferred_shape(name, more) == expected
    with opsheet.register(registries[1], name, **more):
        assert inferred_shape(name, more) == [2, 4]


@pytest.mark.parametrize("name", HOSTS)
def test_every_built_in_domain_registers_and_the_hosts_own_ops_stay(name, tmp_path):
    registry = sheets(tmp_path, "op: Relu\ndomain: ''\ninputs: {x: 'T[*s]'}\noutputs: {y: 'T[1]'}")
    domains = {sheet.domain for sheet in registry.sheets()}
    with opsheet.register(registry, name, domains=sorted(domains), **arguments(name)) as handle:
        assert handle.skipped["ai.onnx:Relu"] == "it is a standard op"
        assert "npu:GatherNd" in handle.registered
        assert ("com.microsoft:BiasGelu" in handle.skipped) == (name not in ("onnx", "torch"))


@pytest.mark.above_floors
def test_an_op_that_someone_else_gave_onnx_stays():
    onnx.defs.register_schema(onnx.defs.OpSchema("Pool", "my.domain", 1, "theirs"))
    try:
        with opsheet.register(REGISTRY, "onnx") as handle:
            assert list(handle.skipped) == ["my.domain:Pool"]
        assert onnx.defs.get_schema("Pool", "my.domain").doc == "theirs"
    finally:
        onnx.defs.deregister_schema("Pool", 1, "my.domain")


@pytest.mark.above_floors
def test_a_failure_leaves_nothing_registered(monkeypatch):
    stock = onnx.defs.register_schema

    def failing(schema):
        return stock(schema) if (schema.name, schema.since_version) != ("Step", 2) else 1 / 0

    monkeypatch.setattr(onnx.defs, "register_schema", failing)
    with pytest.raises(ZeroDivisionError):
        opsheet.register(REGISTRY, "onnx")
    assert not [schema for schema in onnx.defs.get_all_schemas_with_history() if schema.domain == "my.domain"]


@pytest.mark.parametrize(
    ("name", "more", "words"),
    [
        ("pytorch", {}, "Did you mean `torch`"),
        ("ort", {}, "Did you mean `onnxruntime`"),
        ("onnx", {"domains": ["com.microsft"]}, "Did you mean `com.microsoft`"),
        ("onnx", {"core": 1}, "takes none"),
        pytest.param("openvino", {}, "core=openvino.Core", marks=host),
    ],
)
def test_bad_arguments(name, more, words):
    with pytest.raises(opsheet.OpsheetError, match=words):
        opsheet.register(REGISTRY, name, **more)


@pytest.mark.parametrize(
    ("name", "owner", "call", "stand_in"),
    [
        ("onnxruntime", "onnxruntime:InferenceSession", "_create_inference_session", None),
        pytest.param("onnx", "onnx.reference:ReferenceEvaluator", "_load_impl", None, marks=pytest.mark.above_floors),
        pytest.param("tvm", "tvm.relax.frontend.onnx.onnx_frontend:ONNXGraphImporter", "_parse_attr", abs, marks=host),
        pytest.param("torch", "torch._library.custom_ops", "_maybe_get_opdef", None, marks=host),
        pytest.param("onnx-shape-inference", "onnx_shape_inference:registry", "_cache", None, marks=host),
    ],
)
def test_a_private_call_that_has_changed_is_named(monkeypatch, name, owner, call, stand_in):
    monkeypatch.delattr(pkgutil.resolve_name(owner), call)
    if stand_in:
        monkeypatch.setattr(pkgutil.resolve_name(owner), call, stand_in, raising=False)
    with pytest.raises(opsheet.OpsheetError, match=f"changed-host.*{call}` (is gone|has other).*\nUpgrade opsheet"):
        opsheet.register(REGISTRY, name)


def test_a_name_that_a_host_no_longer_has_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "opsheet.engine.hosts.in_onnxruntime", raising=False)
    monkeypatch.delattr("onnxruntime.SessionOptions")
    with pytest.raises(opsheet.OpsheetError, match=r"changed-host.*SessionOptions"):
        opsheet.register(REGISTRY, "onnxruntime")


def test_a_host_that_is_missing_or_old_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tvm", None)
    with pytest.raises(opsheet.OpsheetError, match=r"pip install 'opsheet\[tvm\]'"):
        opsheet.register(REGISTRY, "tvm")
    monkeypatch.setitem(sys.modules, "torch", old := type(sys)("torch"))
    old.__version__ = "2.9.1+cpu"
    with pytest.raises(opsheet.OpsheetError, match=r"2.10 or later is needed\n.*'opsheet\[torch\]'"):
        opsheet.register(REGISTRY, "torch")


# onnx


@pytest.fixture
def in_onnx():
    with opsheet.register(REGISTRY, "onnx"):
        yield


@pytest.mark.above_floors
def test_onnx_infers_and_checks(in_onnx):
    y, kept = onnx.shape_inference.infer_shapes(POOL, strict_mode=True).graph.output
    assert dims(y) == ["B", "(H + 31)//32"] and dims(kept)[0].startswith("unk__")
    for node, words in [
        ("[mine] y, s = my.domain.Fold<parts = 2>(x)", "mine.*does not hold"),
        ("y, s = my.domain.Fold(x)", "Required attribute 'parts'"),
        ("y, s = my.domain.Fold<parts = 1.0>(x)", "Mismatched attribute type"),
        ("y, s = my.domain.Fold<parts = 1>(i)", "int64"),
    ]:
        with pytest.raises((onnx.shape_inference.InferenceError, onnx.checker.ValidationError), match=words):
            onnx.checker.check_model(custom(f"g (float[2, 5] x, int64[2, 2] i) => (float[?, ?] y) {{ {node} }}"), True)


@pytest.mark.above_floors
def test_onnx_gives_constants_shapes_and_nothing_to_the_rule(tmp_path):
    text = "op: Fill\ndomain: ''\ninputs: {size: 'int64[n]', like: T}\noutputs: {y: 'float32[*size.value]'}"
    proto = custom("""g (float[N, 3] x) => (a, b) <int64[2] fixed = {4, 5}> {
        lost = my.domain.Unknown(x)
        a = Fill(fixed, lost)
        size = Shape(x)
        b = Fill(size, x)
    }""")
    with opsheet.register(sheets(tmp_path, text), "onnx"):
        assert list(map(dims, onnx.shape_inference.infer_shapes(proto, data_prop=True).graph.output)) == [
            [4, 5],
            ["N", 3],
        ]


@pytest.mark.above_floors
def test_the_evaluator_passes_a_functions_attributes(in_onnx):
    from onnx.reference import ReferenceEvaluator

    proto = model(
        """g (float[1, 2] x) => (y) { y = local.F<k = 3.0>(x) }
        <domain: "local", opset_import: ["my.domain" : 1]>
        F <k> (p) => (q) { q, r = my.domain.Fold<parts = 1, scale: float = @k>(p) }""",
        domains=["local", "my.domain"],
    )
    same(ReferenceEvaluator(proto).run(None, {"x": (x := floats(1, 2))})[0], x * 3 + 1)


@host
def test_a_standard_name_breaks_no_later_import_and_the_process_ends_cleanly():
    code = f"import opsheet; opsheet.register(opsheet.load({str(OPS)!r}), 'onnx'); import onnx.reference, onnxscript"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@host  # these tools import torch
def test_onnxruntimes_tools_get_the_shapes(in_onnx, tmp_path):
    from onnxruntime.quantization.shape_inference import quant_pre_process
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    proto = custom("g (float[B, 64] x) => (float[?, ?] z) { y, kept = my.domain.Pool(x)\n z = Concat<axis = 1>(y, y) }")
    assert dims(SymbolicShapeInference.infer_shapes(proto).graph.output[0]) == ["B", 4]
    quant_pre_process(proto, tmp_path / "ready.onnx", skip_optimization=True)
    assert dims(onnx.load(tmp_path / "ready.onnx").graph.output[0]) == ["B", 4]


# onnx-shape-inference


@host
def test_shape_inference_reads_our_formulas_rightly(tmp_path):
    import onnx_ir
    from onnx_shape_inference import ShapeInferenceError, infer_symbolic_shapes

    text = """
    op: Odd
    domain: my.domain
    inputs: {x: "T[a, b]"}
    let: {count: fresh()}
    outputs: {y: "T[max(99 - a * a, 1), 3 * b, (a - b) // 2 + 99, min(-a * a, -b) + 99]", z: "T[count, count]"}"""
    proto = custom('g (float[A, "P + 1"] x) => (y, z) { y, z = my.domain.Odd(x) }')
    with opsheet.register(sheets(tmp_path, text), "onnx-shape-inference"):
        y, z = infer_symbolic_shapes(onnx_ir.from_proto(proto)).graph.outputs
        assert [size.evaluate({"A": 3, "P": 5}) for size in y.shape] == [90, 18, 97, 90]
        assert z.shape[0] == z.shape[1] and z.shape[0].value
        with pytest.raises(ShapeInferenceError, match="its rank is 1, not 2"):
            infer_symbolic_shapes(onnx_ir.from_proto(custom("g (float[A] x) => (y) { y = my.domain.Odd(x) }")))


# OpenVINO


@pytest.fixture
def core():
    import openvino

    opsheet.register(REGISTRY, "openvino", core=(core := openvino.Core()))
    return core


@host
def test_openvino_keeps_the_shapes_of_an_op_without_a_body_through_ir(core, tmp_path):
    import openvino

    read = core.read_model(POOL.SerializeToString())
    read.reshape({"x": openvino.PartialShape("[2..4,33..96]")})
    openvino.save_model(read, tmp_path / "pool.xml")
    for each in (read, core.read_model(tmp_path / "pool.xml"), read.clone()):
        found = [(str(out.get_partial_shape()), out.get_element_type().get_type_name()) for out in each.outputs]
        assert found == [("[2..4,2..3]", "f32"), ("[?]", "i64")]
    read.reshape({"x": openvino.PartialShape.dynamic()})
    assert str(read.output(0).get_partial_shape()) == "[?,?]"


@host
def test_openvino_can_reshape_a_body_and_reload_it_anywhere(core, tmp_path):
    import openvino

    proto = custom("""g (float[2, 4] x) => (float[2] s, float[2, 4] z) {
        y, s = my.domain.Fold<parts = 2>(x)
        a = my.domain.Relu(x)
        z = my.domain.Relu(a)
    }""")
    read = core.read_model(proto.SerializeToString())
    assert [str(each.get_partial_shape()) for each in read.outputs] == ["[2]", "[2,4]"]
    read.reshape([3, 6])
    openvino.save_model(read, tmp_path / "fold.xml", compress_to_fp16=False)
    found = openvino.Core().compile_model(tmp_path / "fold.xml", "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(
        x := floats(3, 6)
    )
    same(found["s"], (x * 2 + 1).mean(1))
    same(found["z"], x + 2)


@host
def test_openvino_does_not_guess_between_versions(core):
    with pytest.raises(RuntimeError, match="fits versions 1 and 2"):
        core.read_model(custom("g (float[2] x) => (float[2] y) { y = my.domain.Step(x) }").SerializeToString())


@host
def test_openvino_keeps_the_name_of_an_input_that_a_body_hands_on(tmp_path):
    import openvino

    text = "op: Same\ndomain: ''\ninputs: {x: 'T[*s]'}\noutputs: {y: 'T[*s]'}\nbody: {y: x}"
    opsheet.register(sheets(tmp_path, text), "openvino", core=(core := openvino.Core()))
    read = core.read_model(custom("g (float[2] x) => (float[2] y) { y = Same(x) }").SerializeToString())
    same(core.compile_model(read, "CPU")({"x": (x := floats(2))})["y"], x)


# TVM


def built(module):
    import tvm

    main = tvm.relax.VirtualMachine(tvm.compile(module, target="llvm"), tvm.cpu())["main"]
    return lambda *arrays: [each.numpy() for each in main(*map(tvm.runtime.tensor, arrays))]


@host
def test_tvm_has_symbolic_shapes_and_sound_names():
    from tvm.relax.frontend.onnx import from_onnx

    proto = custom("""g (float["past + 1", ?] x, float[?] v) => (float[?, ?] y, float[?] w) {
        y = my.domain.Relu(x)
        w = Neg(v)
    }""")
    with opsheet.register(REGISTRY, "tvm"):
        assert "R.Tensor((B, (H + 31) // 32), " in from_onnx(POOL).script()
        y, w = built(from_onnx(proto))(x := floats(2, 3), v := floats(4))
    same(y, x + 1)
    same(w, -v)


@host
def test_tvm_runs_in_python_a_body_that_it_cannot_convert(tmp_path):
    from tvm.relax.frontend.onnx import from_onnx

    text = """
    op: Cut
    domain: acme
    aliases: ["*:Cut"]
    inputs: {x: "T[n]"}
    outputs: {head: "T[1]", rest: "T[n - 1]"}
    body:
      head, rest: Split(x, [1, n - 1])"""
    proto = custom("g (float[N] x) => (float[1] a, float[?] c) { a, b = my.domain.Cut(x)\n c = Neg(b) }")
    with opsheet.register(sheets(tmp_path, text), "tvm"), pytest.warns(UserWarning, match="it will run in Python"):
        a, c = built(from_onnx(proto))(x := floats(4))
    same(a, x[:1])
    same(c, -x[1:])


# torch


@pytest.fixture
def torch():
    import torch

    with opsheet.register(REGISTRY, "torch", domains=["npu"]):
        yield torch


def module(torch, function):
    return type("Net", (torch.nn.Module,), {"forward": lambda self, x, other: function(x, other)})().eval()


@host
def test_torch_traces_with_dynamic_shapes(torch):
    ops, auto = torch.ops.my_domain, torch.export.Dim.DYNAMIC
    net = module(torch, lambda x, b: (*ops.Fold(x, b, parts=2), *ops.Head(x), *ops.Swap([x[0], x[:, 0]])))
    traced = torch.export.export(net, (torch.ones(5, 4), torch.ones(4)), dynamic_shapes=[{0: auto, 1: auto}, {0: auto}])
    x, b = torch.from_numpy(floats(2, 6)), torch.from_numpy(floats(6))
    for found, expected in zip(traced.module()(x, b), net(x, b), strict=True):
        same(found, expected)
    with pytest.raises((AssertionError, RuntimeError), match="// 2"):
        traced.module()(torch.ones(2, 5), torch.ones(5))


@host
def test_torch_exports_custom_nodes_that_lower_and_run(torch):
    def forward(x, at):
        y, summary = torch.ops.my_domain.Fold(x, parts=2, mode="max", skip=[1, 2], scale=0.5)
        return torch.ops.npu.GatherNd(y, at, negativeIndexSupport=True), summary

    given = (torch.ones(3, 4), torch.zeros(5, 1, dtype=torch.int64))
    proto = torch.onnx.export(
        module(torch, forward), given, dynamic_shapes=[{0: "R"}, {0: "K"}], verbose=False
    ).model_proto
    assert [(node.domain, node.op_type) for node in proto.graph.node] == [("my.domain", "Fold"), ("npu", "GatherNd")]
    assert list(map(dims, proto.graph.output)) == [["K", 2], ["R"]]
    x, at = floats(2, 4), np.array([[3], [-4]])
    expected = forward(torch.from_numpy(x), torch.from_numpy(at))
    for found, wanted in zip(run(opsheet.lower(proto, REGISTRY), x=x, other=at), expected, strict=True):
        same(found, wanted)


@host
def test_torch_exports_an_empty_list_only_as_the_default(torch, tmp_path):
    text = """
    op: Skip
    domain: acme
    inputs: {x: "T[*s]"}
    attributes: {few: {type: ints, default: []}, many: {type: ints, default: [1]}}
    outputs: {y: "T[*s]"}"""

    def exported(**attributes):
        net = module(torch, lambda x, _: torch.ops.acme.Skip(x, **attributes))
        return torch.onnx.export(net, (torch.ones(2), torch.ones(1)), verbose=False).model_proto

    with opsheet.register(sheets(tmp_path, text), "torch"):
        assert [each.name for each in exported(few=[], many=[2]).graph.node[0].attribute] == ["many"]
        with pytest.raises(Exception, match="acme:Skip: torch can't export the empty list `many`"):
            exported(many=[])


@host
def test_torch_exports_an_op_without_a_body(torch):
    net = module(torch, lambda x, mask: torch.ops.my_domain.Pool(x, mask, step=8))
    given = (torch.ones(3, 20), torch.ones(3, dtype=torch.bool))
    proto = torch.onnx.export(net, given, dynamic_shapes=[{1: "H"}, {}], verbose=False).model_proto
    (node,) = proto.graph.node
    assert (node.op_type, list(node.input), [each.name for each in node.attribute]) == (
        "Pool",
        ["x", "other"],
        ["step"],
    )
    assert dims(proto.graph.output[0]) == [3, "((H + 7)//8)"]


@host
def test_torch_gives_none_for_an_output_that_the_inputs_do_not_allow(torch):
    net = module(torch, lambda x, size: torch.ops.my_domain.Extras(x, size)[::2])
    x, size = torch.ones(1), torch.tensor([3])
    assert torch.ops.my_domain.Extras(x, size)[1] is None
    proto = torch.onnx.export(net, (x, size), verbose=False).model_proto
    found = run(opsheet.lower(proto, REGISTRY), x=x.numpy(), other=size.numpy())
    assert [each.tolist() for each in found] == [[1, 1, 1], [-1]]


@host
def test_torch_takes_any_tensor_and_never_aliases_one(torch):
    for x in (
        torch.ones(2, 3).T.bfloat16(),
        torch.tensor(2.0, requires_grad=True),
        torch.ones(0, 2),
        torch.arange(6)[::2],
    ):
        assert torch.equal(torch.ops.my_domain.Relu(x), x + 1)
    (y,) = torch.ops.my_domain.Swap([x])
    assert torch.equal(x, y) and y.data_ptr() != x.data_ptr()
    assert torch.ops.my_domain.Step(x).tolist() == [2, 4, 6]
