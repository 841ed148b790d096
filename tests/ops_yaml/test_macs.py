"""The built-in ops that multiply have `macs`, and count as torch does."""

import re

import pytest
from support import value_of

import opsheet
from opsheet.engine.inference.infer import infer
from opsheet.engine.model import protos
from opsheet.registry.language.values import Tensor
from opsheet.registry.loading import builtin_index
from opsheet.registry.symbolic import dims
from opsheet.registry.symbolic.facts import Facts
from opsheet.registry.tools.run_examples import Sizes, prepare, rules_for

SOUNDS_LIKE_A_PRODUCT = re.compile(
    "Conv(?!ert)|MatMul|Gemm(?!a)|Einsum|Att(entio)?n|LSTM|GRU|RNN|MoE|Proj|^Linear|SVM|DeltaNet|Mamba|Search|Mix"
)
# These only copy, add or gate what other ops have multiplied.
NO_PRODUCTS = {
    "ConvStateReplay",
    "CoordConvAC",
    "DisentangledAttention_TRT",
    "GRUUnit",
    "LinearAttentionGate",
    "PackedSparseAttentionIndexerMerge",
}


def test_no_op_that_multiplies_is_forgotten():
    without = {op for sheet in builtin_index.sheets() if sheet.macs is None for op in sheet.ops}
    assert set(filter(SOUNDS_LIKE_A_PRODUCT.search, without)) == NO_PRODUCTS


def test_each_count_has_an_example():
    counted = [sheet for sheet in builtin_index.sheets() if sheet.macs]
    assert len(counted) > 80
    assert [sheet.ops for sheet in counted if not any(example.macs for example in sheet.examples)] == []


def einsum_macs(equation, shapes):
    rule = opsheet.load().find("", "Einsum", 18)
    inputs = [Tensor("float32", shape) for shape in shapes]
    return rule.macs(rule.apply(inputs, {"equation": equation}, ["y"], Facts()).scope)


def test_an_einsum_of_an_unknown_shape_has_no_count():
    assert einsum_macs("ij,jk", [(2, 3), None]) is None


def torch_macs(function, *tensors):
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    # The counter does not know the fused attention of the CPU.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        function(*tensors)
    return counter.get_total_flops() // 2


@pytest.mark.host
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk", [(2, 3), (3, 5)]),
        ("ij,jk->i", [(2, 3), (3, 5)]),
        ("i,j->ij", [(2,), (3,)]),
        ("ij,ij->ij", [(2, 3), (2, 3)]),
        ("ij,ij->", [(2, 3), (2, 3)]),
        ("ii,ij->j", [(3, 3), (3, 5)]),
        ("ij,jk->ik", [(2, 1), (3, 5)]),
        ("ij->j", [(2, 3)]),
        ("...ij,...jk->...ik", [(7, 1, 2, 3), (4, 3, 5)]),
        ("...i,...i->", [(7, 2, 3), (2, 3)]),
        ("ij,jk,kl->il", [(2, 3), (3, 5), (5, 7)]),
        ("bi,ijk,bj->bk", [(2, 3), (3, 5, 7), (2, 5)]),
        ("ij,j,jk->ik", [(2, 3), (3,), (3, 5)]),
    ],
)
def test_einsum_counts_as_torch_does(equation, shapes):
    import torch

    with torch.backends.opt_einsum.flags(enabled=False):
        assert einsum_macs(equation, shapes) == torch_macs(torch.einsum, equation, *map(torch.ones, shapes))


def network():
    import torch
    from torch import nn

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.convolutions = nn.Sequential(
                nn.Conv2d(4, 6, 3, stride=2, padding=1, groups=2),
                nn.Conv2d(6, 6, (3, 2), dilation=2, padding=2, groups=6),
                nn.ConvTranspose2d(6, 8, 3, stride=2, padding=1, output_padding=1, groups=2),
            )
            self.line, self.project, self.last = nn.Conv1d(8, 8, 3, padding=1), nn.Linear(8, 16), nn.Linear(16, 3)

        def forward(self, image):
            tokens = self.project(self.line(self.convolutions(image).flatten(2)).transpose(1, 2))
            heads = tokens.unflatten(2, (4, 4)).transpose(1, 2)
            mixed = nn.functional.scaled_dot_product_attention(heads, heads, heads[..., :3], is_causal=True)
            gram = torch.bmm(tokens.transpose(1, 2), tokens)
            return torch.einsum("bhsd,bse->bhde", mixed, tokens), self.last(gram.sum(1))

    return Network().eval()


def counts_of(proto):
    """Those of each node whose sheet has `macs`."""
    registry, opsets = opsheet.load(), protos.opsets_of(proto.opset_import)
    result = infer(proto, registry)
    for node in proto.graph.node:
        rule = registry.find(node.domain, node.op_type, opsets["ai.onnx"])
        if rule.sheet.macs:
            inputs = [result[name] if name else None for name in node.input]
            attributes = protos.attributes(node, result.walker.model)
            yield rule.macs(rule.apply(inputs, attributes, node.output[:], Facts()).scope)


@pytest.mark.host
@pytest.mark.parametrize(("opset", "is_dynamic"), [(18, False), (18, True), (23, True)])
def test_an_exported_model_counts_as_torch_does(opset, is_dynamic):
    import torch

    net, shapes, dynamic = network(), [(2, 4, 9, 12)], None
    if is_dynamic:
        shapes, dynamic = [*shapes, (3, 4, 14, 7), (1, 4, 5, 5)], ({0: "batch", 2: "height", 3: "width"},)
    image = torch.ones(shapes[0])
    proto = torch.onnx.export(net, (image,), dynamic_shapes=dynamic, opset_version=opset, verbose=False).model_proto
    assert any(node.op_type == "Attention" for node in proto.graph.node) == (opset == 23)
    counts = [dims.text(count) for count in counts_of(proto)]
    for shape in shapes:
        sizes = {"batch": shape[0], "height": shape[2], "width": shape[3]}
        assert sum(value_of(count, sizes) for count in counts) == torch_macs(net, torch.ones(shape))


def test_an_input_of_unknown_shape_gives_the_same_count_or_none():
    registry = opsheet.load()
    for sheet in builtin_index.sheets():
        for example in sheet.examples:
            if not example.macs or example.macs.value is None:
                continue
            for rule in rules_for(example, sheet, registry):
                call = prepare(example, rule, Sizes(Facts()))
                count = rule.macs(rule.apply(call.inputs, call.attributes, call.outputs, Facts()).scope)
                for at, value in enumerate(call.inputs):
                    inputs = list(call.inputs)
                    inputs[at] = value and Tensor(value.dtype)
                    facts = Facts()
                    found = rule.macs(rule.apply(inputs, call.attributes, call.outputs, facts).scope)
                    if found is not None and facts.fresh_names.isdisjoint(dims.symbols(found)):
                        assert facts.equal(found, count) is True, (rule.op, at)
