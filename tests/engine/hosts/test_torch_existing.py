"""Ops that torch already has."""

import numpy as np
import pytest
from bodies import sheets
from support import session

import opsheet

pytestmark = pytest.mark.host
SHEETS = """
op: repeat
domain: theirs
inputs: {x: "float32[n, d]", bias: "float32[d] | None"}
attributes: {times: {type: int, default: 3}}
outputs: {y: "float32[times * n, d]"}
---
op: positive
domain: theirs
inputs: {x: "float32[n]"}
outputs: {y: "float32[fresh(max=n)]"}
---
op: bump
domain: theirs
inputs: {cache: "float32[n]"}
outputs: {new: {updates: cache}}
"""
REPEAT = "(Tensor x, int times=2, Tensor? b=None) -> Tensor"


@pytest.fixture
def registry(tmp_path):
    return sheets(tmp_path, SHEETS)


@pytest.fixture
def torch():
    import torch

    return torch


@pytest.fixture(params=["Library", "custom_op"])
def define(request, torch):
    """Defines an op with a kernel and no fake kernel, in each of torch's two ways."""
    libraries = [torch.library.Library("theirs", "FRAGMENT")]

    def define(name, schema, kernel, mutates=()):
        if request.param == "custom_op":
            op = torch.library.custom_op(f"theirs::{name}", kernel, mutates_args=mutates, schema=schema)
            libraries.append(op._lib)
        else:
            libraries[0].define(name + schema)
            libraries[0].impl(name, kernel, "CPU")
        return getattr(torch.ops.theirs, name)

    yield define
    for library in libraries:
        for name in library._op_defs:  # torch would take the next op of this name for the `custom_op`
            torch._library.custom_ops.OPDEFS.pop(name, None)
        library._destroy()


def repeat(x, times=2, b=None):
    return x.repeat(times, 1)


def traced(torch, forward, x):
    net = type("Net", (torch.nn.Module,), {"forward": lambda self, x: forward(x)})().eval()
    return torch.export.export(net, (x,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}])


def exported(torch, program, **options):
    return torch.onnx.export(program, verbose=False, **options).model_proto


def test_it_keeps_its_kernel_gets_shapes_and_a_translation_and_loses_them_again(torch, registry, define):
    op, x = define("repeat", REPEAT, repeat), torch.ones(3, 4)
    with opsheet.register(registry, "torch", kernels={"repeat": lambda x, bias, *, times: 1 / 0}) as handle:
        assert "theirs:repeat" in handle.registered
        opsheet.register(registry, "torch").undo()
        assert op(x).shape == (6, 4) and op(x.to("meta"), 5).shape == (15, 4)
        program = traced(torch, lambda x: op(op(x), 5, x[0]), x)
        first, second = (node for node in exported(torch, program).graph.node if node.domain == "theirs")
        assert [(node.op_type, len(node.input), node.attribute[0].i) for node in (first, second)] == [
            ("repeat", 1, 2),  # torch's default, and not the sheet's
            ("repeat", 2, 5),
        ]
        assert program.module()(x).shape == (30, 4)
    assert torch.ops.theirs.repeat(x).shape == (6, 4)
    with pytest.raises(Exception, match=r"fake impl|Meta"):
        op(x.to("meta"))


def test_its_own_fake_kernel_and_the_exports_own_translation_win(torch, registry, define):
    from onnxscript import opset18

    op, calls = define("repeat", REPEAT, repeat), []
    torch.library.register_fake(
        "theirs::repeat",
        lambda x, times=2: calls.append(1) or x.new_empty(times * len(x), 4),
        lib=(own := fragment(torch)),
    )
    with opsheet.register(registry, "torch"):
        program = torch.export.export(
            type("Net", (torch.nn.Module,), {"forward": lambda _, x: op(x)})(), (torch.ones(3, 4),)
        )
        table = {op.default: lambda x: opset18.Concat(x, x, axis=0)}
        assert [node.op_type for node in exported(torch, program, custom_translation_table=table).graph.node] == [
            "Concat"
        ]
        assert calls
    with pytest.raises(Exception, match="No ONNX function found"):
        exported(torch, program)
    own._destroy()


def fragment(torch):
    return torch.library.Library("theirs", "FRAGMENT")


def test_an_update_and_a_size_that_data_decides_export_and_run(torch, registry, define):
    def add_one(cache):
        cache.add_(1)

    bump = define("bump", "(Tensor(a!) cache) -> ()", add_one, mutates=["cache"])
    positive = define("positive", "(Tensor x) -> Tensor", lambda x: x[x > 0])

    def forward(x):
        x = x * 2
        bump(x)
        return positive(x) * 10

    with opsheet.register(registry, "torch"):
        proto = exported(torch, traced(torch, forward, torch.ones(4)))
    with opsheet.register(registry, "onnxruntime", kernels={"bump": lambda x: x + 1, "positive": lambda x: x[x > 0]}):
        assert session(proto).run(None, {"x": np.float32([1, -2, 0])})[0].tolist() == [30, 10]


def test_a_schema_alone_gets_the_kernel(torch, registry):
    library = fragment(torch)
    library.define("repeat" + REPEAT)
    with opsheet.register(registry, "torch", kernels={"repeat": lambda x, bias, *, times: np.tile(x, (times, 1))}):
        assert torch.ops.theirs.repeat(torch.ones(1, 2)).tolist() == [[1, 1], [1, 1]]
    with pytest.raises(NotImplementedError):
        torch.ops.theirs.repeat(torch.ones(1, 2))
    library._destroy()


@pytest.mark.parametrize(
    "schema",
    [
        "(Tensor x, int count) -> Tensor",
        "(Tensor x, float times) -> Tensor",
        "(Tensor x, Tensor b, Tensor c) -> Tensor",
        "(Tensor[] x) -> Tensor",
        "(Tensor? x) -> Tensor",
        "(Tensor(a!) x) -> Tensor",
        "(Tensor(a) x) -> Tensor(a)",
        "(Tensor x) -> (Tensor, Tensor)",
    ],
)
def test_a_schema_that_disagrees_is_skipped_unless_a_kernel_names_it(torch, registry, schema):
    library = fragment(torch)
    library.define("repeat" + schema)
    with opsheet.register(registry, "torch") as handle:
        ours = "(Tensor x, Tensor? bias=None, *, int? times=None) -> Tensor"
        assert handle.skipped == {"theirs:repeat": f"torch has `theirs::repeat{schema}`, and the sheet says `{ours}`"}
    with pytest.raises(opsheet.OpsheetError, match="can't be registered: torch has"):
        opsheet.register(registry, "torch", kernels={"repeat": lambda x, bias, *, times: x})
    assert not hasattr(torch.ops.theirs, "bump")
    library._destroy()
