"""Lists, scalars, in-place outputs, `when` and computed dtypes, in each host."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import onnx
import pytest
from bodies import model, run
from runners import RUNNERS, hosted

import opsheet

REGISTRY = opsheet.load(Path(__file__).with_name("language.yaml"))
X = np.arange(12, dtype=np.float32).reshape(4, 3) - 2
BYTES = np.uint8([[1, 200, 37], [255, 16, 0]])


def custom(text):
    return model("g " + text.replace("@", "my.domain."), domains=["my.domain"])


# A model, its inputs, and its outputs.
RUNS = {
    "lists": (
        """(float[N, 3] a, float[3, 4] b) => (float[?, ?] p, float[?, ?] q, float[?, ?] s, float[?, ?] t)
        { p, q, s, t = @Pairs(a, b, b, a) }""",
        [X, X.T.copy()],
        [X @ X.T, X.T @ X, X.T, X],
    ),
    "list and gap": ('(float[3] a) => (float[?] y) { y = @Total(a, a, "") }', [X[0]], [2 * X[0]]),
    "constant scalars": (
        """(float[N, 3] x) => (float[?, ?] y)
        { n = Constant<value = int64 {2}>() g = Constant<value = float {0.5}>() y = @Head(x, n, g) }""",
        [X],
        [X[:2] / 2],
    ),
    "scalar from a shape": (
        """(float[N, 3] x, float[M] like) => (float[?, ?] y)
        { s = Shape(like) i = Constant<value = int64 {0}>() n = Gather(s, i) y = @Head(x, n) }""",
        [X, X[0]],
        [X[:3]],
    ),
    "scalars at run time": (
        "(float[N, 3] x, int64 n, float g, bool b) => (float[?, ?] y) { h = @Head(x, n, g) y = @Negate(h, b) }",
        [X, np.array(1), np.array(3, np.float32), np.array(True)],
        [X[:1] * -3],
    ),
    "updates": (
        "(float[4, 3] t, float[1, 3] r, int64[1] at) => (float[?, ?] y) { u = @Store(t, r, at) y = Sub(u, t) }",
        [X, X[:1], np.int64([1])],
        [np.float32([[0] * 3, [-3] * 3, [0] * 3, [0] * 3])],
    ),
    "bit operators": (
        "(uint8[N, 3] x) => (uint8[?, ?] y) { y = @Bits(x) }",
        [BYTES],
        [((BYTES[:, 1:] >> 4) | (BYTES[:, :-1] << 4)) ^ (~BYTES[:, 1:] & 3)],
    ),
    "computed dtype": (
        "(float16[3] a, float[3] b) => (float[?] y) { y = @Mixed(a, b) }",
        [X[0].astype(np.float16), X[1]],
        [X[0] + X[1]],
    ),
    "when": (
        """(float[N, 3] x, int64[2] ids) => (float[?, ?] y, bool[?, ?] p)
        { r = @Any<operator = "lookup">(x, ids) y, p = @Any<operator = "signs", level = 77>(r) }""",
        [X, np.int64([3, 0])],
        [-X[[3, 0]], X[[3, 0]] > 0],
    ),
}


@pytest.mark.filterwarnings("ignore:TVM can't convert the body")
@pytest.mark.parametrize("name", hosted("onnxruntime", "onnx", "openvino", "tvm"))
@pytest.mark.parametrize("case", RUNS)
def test_bodies_run(case, name):
    text, inputs, expected = RUNS[case]
    with opsheet.register(REGISTRY, name) if name in ("onnx", "tvm") else nullcontext():
        if name == "onnx":
            onnx.checker.check_model(custom(text), full_check=True)
        results = RUNNERS[name](custom(text), REGISTRY)(*inputs)
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)


def shapes_in(name, proto):
    """Each output's shape, with None for a size that is no number."""

    def fixed(sizes):
        return [int(str(size)) if str(size).isdigit() else None for size in sizes]

    if name == "openvino":
        import openvino

        core = openvino.Core()
        opsheet.register(REGISTRY, name, core=core)
        return [fixed(each.get_partial_shape()) for each in core.read_model(proto.SerializeToString()).outputs]
    with opsheet.register(REGISTRY, name):
        if name == "tvm":
            from tvm.relax.frontend.onnx import from_onnx

            fields = from_onnx(proto)["main"].body.body.ty.fields
            return [fixed(getattr(size, "value", None) for size in each.shape.values) for each in fields]
        if name == "onnx":
            outputs = onnx.shape_inference.infer_shapes(proto, strict_mode=True, data_prop=True).graph.output
            return [[dim.dim_value or None for dim in each.type.tensor_type.shape.dim] for each in outputs]
        import onnx_ir
        from onnx_shape_inference import infer_symbolic_shapes

        return [fixed(each.shape) for each in infer_symbolic_shapes(onnx_ir.from_proto(proto)).graph.outputs]


@pytest.mark.filterwarnings("ignore:Field 'type'")
@pytest.mark.parametrize(
    "name", [*hosted("onnx", "openvino", "tvm"), pytest.param("onnx-shape-inference", marks=pytest.mark.host)]
)
def test_shapes_of_ops_with_no_body(name):
    proto = custom("""(float[6, 34] x, int32[4] starts, int32 late, int64[6] at) => (a, b, c, d, e) {
        n = Constant<value = int32 {5}>()
        a = @Segments<narrow = 1>(x, starts, n)
        b, c = @StoreByKernel(x, x, at)
        d = @Any<operator = "opaque">(b)
        e = @Any<operator = "lookup">(x, at)
    }""")
    assert shapes_in(name, proto) == [[3, 5, 2], [6, 34], [6], [6, 3], [6, 34]]


@pytest.mark.above_floors
def test_onnx_passes_over_a_node_that_no_sheet_is_for_and_can_not_run_it():
    proto = custom('(float[2] x) => (y) { y = @Any<operator = "other">(x) }')
    with opsheet.register(REGISTRY, "onnx"):
        assert not onnx.shape_inference.infer_shapes(proto).graph.output[0].type.tensor_type.HasField("shape")
        with pytest.raises(opsheet.OpsheetError, match="operator == 'lookup'"):
            RUNNERS["onnx"](proto, REGISTRY)(X[0])


@pytest.fixture
def torch():
    import torch

    with opsheet.register(REGISTRY, "torch") as handle:
        assert not handle.skipped
        yield torch
    assert not hasattr(torch.ops.my_domain, "Any")


def exported(torch, forward, *tensors):
    """The program and the ONNX model, with the first size of each input dynamic."""
    net = type("Net", (torch.nn.Module,), {"forward": lambda self, *given: forward(*given)})().eval()
    dynamic = (tuple({0: torch.export.Dim.DYNAMIC} for _ in tensors),)
    program = torch.export.export(net, tensors, dynamic_shapes=dynamic)
    return program, torch.onnx.export(net, tensors, dynamic_shapes=dynamic, verbose=False).model_proto


@pytest.mark.host
def test_torch_takes_lists_and_numbers(torch):
    ops, x = torch.ops.my_domain, torch.from_numpy(X)
    products, flipped = ops.Pairs([x, x.T], [x.T, x])
    assert [each.tolist() for each in (*products, *flipped)] == [each.tolist() for each in RUNS["lists"][2]]
    assert ops.Total([x[0], x[1]]).tolist() == (X[0] + X[1]).tolist()
    assert ops.Head(x.double(), 2, 0.1).tolist() == (X[:2].astype(np.float64) * 0.1).tolist()
    assert ops.Negate(x, True).tolist() == (-X).tolist()
    with pytest.raises(opsheet.OpsheetError, match="`left` has 3, `right` has 1"):
        ops.Pairs([x[:3]] * 3, [x[:3]])
    with pytest.raises(opsheet.OpsheetError, match="int32 can't hold"):
        ops.Segments(torch.ones(2, 17), torch.ones(2, dtype=torch.int32), 2**40)


@pytest.mark.host
def test_torch_exports_a_size_as_a_scalar(torch):
    def forward(x, starts):
        return torch.ops.my_domain.Segments(x, starts, x.shape[0], narrow=True)

    program, proto = exported(torch, forward, torch.ones(6, 34), torch.ones(4, dtype=torch.int32))
    x, starts, *_, y, _ = (node.meta.get("val") for node in program.graph.nodes)
    assert str(y.shape) == str(torch.Size([starts.shape[0] - 1, x.shape[0], 2])) and y.dtype == torch.float8_e4m3fn
    result = opsheet.infer(proto, REGISTRY)
    assert not result.diagnostics
    assert result[proto.graph.output[0].name].shape[1] == result[proto.graph.input[0].name].shape[0]


@pytest.mark.host
def test_torch_changes_an_argument_in_place_and_later_nodes_read_the_output(torch):
    def forward(table, row, at):
        torch.ops.my_domain.Store(table, row, at)
        return table * 2

    table, row, at = torch.zeros(5, 3), torch.ones(2, 3), torch.tensor([4, 1])
    program, proto = exported(torch, forward, table.clone(), row, at)
    assert torch.ops.my_domain.Store(table[:], row, at).data_ptr() == table.data_ptr()
    assert table[:, 0].tolist() == [0, 1, 0, 0, 1]
    for module in (
        program.module(),
        program.run_decompositions().module(),
        torch.compile(forward, backend="aot_eager"),
    ):
        longer = torch.zeros(6, 3)
        assert module(longer, row, at)[:, 0].tolist() == [0, 2, 0, 0, 2, 0] == (2 * longer[:, 0]).tolist()
    (y,) = run(
        opsheet.lower(proto, REGISTRY),
        **dict(zip((each.name for each in proto.graph.input), [0 * X, X[2:], np.int64([0, 1])])),
    )
    assert y.tolist() == [*(2 * X[2:]).tolist(), [0] * 3, [0] * 3]
    assert [node.op_type for node in proto.graph.node] == ["Store", "Mul"]


@pytest.mark.host
def test_torch_exports_lists_numbers_and_the_sheet_that_the_keywords_choose(torch):
    ops = torch.ops.my_domain

    def forward(x, ids):
        y, positive = ops.Any(ops.Any(x, ids, operator="lookup"), operator="signs", level=77)
        (product,), _ = ops.Pairs([y], [y.T])
        return ops.Total([y[0], y[1]], x[1, 0]), ops.Negate(product, True), positive, ops.Head(x.double(), 2, 0.1)

    x, ids = torch.from_numpy(X), torch.tensor([3, 0, 1])
    expected = [each.tolist() for each in forward(x, ids)]
    assert expected[0] == (-X[3] - X[0]).tolist()
    program, proto = exported(torch, forward, x, ids)
    feeds = dict(zip((each.name for each in proto.graph.input), [X, ids.numpy()]))
    assert [each.tolist() for each in run(opsheet.lower(proto, REGISTRY), **feeds)] == expected
    for module in (program.module(), torch.compile(forward, backend="aot_eager", fullgraph=True)):
        assert [each.tolist() for each in module(x, ids)] == expected
    with pytest.raises(opsheet.OpsheetError, match="operator == 'opaque'"):
        ops.Any(x, operator="other")
    with pytest.raises(torch.onnx.OnnxExporterError, match="can't export the node without `shift`"):
        exported(torch, lambda x: ops.Total([x[0], x[1]]), x)


@pytest.mark.host
def test_torch_changes_a_list_in_place(torch):
    def forward(a, b):
        torch.ops.my_domain.Double([a, b], [], a[0], copies=1)
        return b + 1

    a, b = torch.ones(2), torch.ones(3)
    assert forward(a, b).tolist() == [3, 3, 3] and a.tolist() == [2, 2]
    _, proto = exported(torch, forward, a, b)
    (node,) = (each for each in proto.graph.node if each.domain)
    assert list(map(bool, node.input)) == [True, True, False, True] and node.output[1] in proto.graph.node[-1].input
