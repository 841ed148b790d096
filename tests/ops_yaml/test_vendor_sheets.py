"""The sheets of vendors' ops, as models meet them. test_vendor_hosts.py compares some with the vendors' own tools."""

import math

import numpy as np
import pytest
from onnx import helper, numpy_helper
from support import codes, run_json, shape
from vendor_nodes import QONNX, one_node, through_body

import opsheet
from opsheet.registry.loading.builtin_files import BUILTIN

FOLDERS = ["TRT", "mmcv", "mmdeploy", QONNX, "org.openvinotoolkit", "ai.onnx.contrib", "npu"]
FOLDERS += ["com.microsoft.extensions", "qonnx.custom_op.channels_last"]
PRODUCTS = ["950", "atlas-a2", "atlas-a3", "atlas-inference", "atlas-training"]
F32, F16, BF16 = "float32", "float16", "bfloat16"


def infer(*arguments, **attributes):
    return opsheet.infer(one_node(*arguments, **attributes), opsheet.load())


def test_the_sheets_validate_without_a_warning(capsys):
    status, report = run_json(capsys, "validate", *(BUILTIN / folder for folder in FOLDERS))
    assert (status, report["diagnostics"]) == (0, [])


@pytest.mark.parametrize("domain", ["TRT", "trt", "", "acme"])
def test_a_tensorrt_plugin_is_found_in_any_domain(domain):
    inputs = [(F16, ["batch", 8400, 4]), (F16, ["batch", 8400, 80])]
    result = infer(f"{domain}:EfficientNMS_TRT", inputs, 4, max_output_boxes=9, iou_threshold=0.5, score_threshold=0.2)
    assert not result.diagnostics
    assert [shape(result, f"y{n}") for n in range(4)] == [["batch", 1], ["batch", 9, 4], ["batch", 9], ["batch", 9]]


@pytest.mark.parametrize("domain", ["TRT", "trt.plugins", "", "acme"])
def test_each_plugin_is_found_unless_others_use_its_name(domain):
    registry, common = opsheet.load(), {"CropAndResize", "Proposal", "ScatterElements", "ScatterND"}
    plugins = {op for sheet in registry.sheets() if sheet.domain == "TRT" for op in sheet.ops}
    missed = {op for op in plugins if not (rule := registry.find(domain, op)) or rule.sheet.domain != "TRT"}
    assert missed == (set() if domain.lower().startswith("trt") else common)


@pytest.mark.parametrize("weights", [[0.5] * 6, numpy_helper.from_array(np.ones((1, 6), F32))], ids=["list", "tensor"])
def test_a_plugins_weights_are_a_list_or_a_tensor(weights):
    names = ["layernorm_beta", "layernorm_gamma", "word_embeddings", "token_type_embeddings", "position_embeddings"]
    attributes = {f"bert_embeddings_{name}": weights for name in names}
    result = infer(":CustomEmbLayerNormPluginDynamic", [("int32", ["seq", "batch"])] * 3, 2, **attributes)
    assert (codes(result), shape(result, "y0")) == ([], ["seq", "batch", 6, 1, 1])


def test_a_scalar_serves_as_a_plugins_list():
    result = infer(":PriorBox_TRT", [(F32, [1, 8, 3, 5]), (F32, [1, 3, 9, 9])], minSize=30.0, aspectRatios=2.0, flip=1)
    assert (codes(result), shape(result, "y0")) == ([], [1, 2, 3 * 5 * 3 * 4, 1])


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_mmdeploys_indices_serve_as_either_integer(dtype):
    inputs = [(F32, [1, 50, 1, 4]), (F32, [1, 50, 3])]
    model = one_node("mmdeploy:TRTBatchedNMS", inputs, 3, keep_topk=10, return_index=1)
    model.graph.initializer.append(numpy_helper.from_array(np.array([50], dtype), "offset"))
    model.graph.node.append(helper.make_node("Add", ["y2", "offset"], ["moved"]))
    result = opsheet.infer(model)
    assert (codes(result), result["moved"].dtype, shape(result, "moved")) == ([], dtype, [1, 10])


@pytest.mark.parametrize("name", ["npu:RmsNorm", "npu:NPURmsNorm", ":NPURmsNorm"])
def test_huaweis_names_are_found_in_either_domain(name):
    result = infer(name, [(F16, ["batch", 4, 8]), (F16, [4, 8])], 2)
    assert (result["y1"].dtype, shape(result, "y1")) == (F32, ["batch", 1, 1])


@pytest.mark.parametrize("domain", [QONNX, "onnx.brevitas", "finn.custom_op.general"])
@pytest.mark.parametrize(("version", "count"), [(1, 4), (2, 5)])
def test_the_opset_chooses_the_inputs_of_trunc(domain, version, count):
    result = infer(f"{domain}:Trunc", [(F32, ["n", 3]), *[(F32, [])] * count], version=version, rounding_mode="FLOOR")
    assert (codes(result), shape(result, "y0")) == ([], ["n", 3])


@pytest.mark.parametrize("domain", ["ai.onnx.contrib", "com.microsoft.extensions"])
def test_a_tokenizers_outputs_share_their_length(domain):
    result = infer(f"{domain}:CLIPTokenizer", [(object, ["batch"])], 3, vocab="{}", merges="a b")
    length = shape(result, "y0")[1]
    assert isinstance(length, str) and length != "batch"
    assert [shape(result, "y1"), shape(result, "y2")] == [["batch", length], ["batch", length, 2]]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "products"),
    [
        ("ScatterNd", [(F16, [4]), ("int32", [2, 1]), (F16, [2])], {}, 3),
        ("ScatterNdUpdate", [("int8", [4]), ("int32", [2, 1]), ("int8", [2])], {}, 3),
        ("ScatterNdUpdate", [("float8_e5m2", [4]), ("int32", [2, 1]), ("float8_e5m2", [2])], {}, 1),
        ("NPURmsNorm", [(F16, [2, 16]), (F16, [16])], {}, 4),
        ("NPURmsNorm", [(F16, [2, 8]), (F16, [8])], {}, 3),
        ("NPURmsNorm", [(F32, [2, 8]), (F32, [8])], {}, 4),
        ("NPURmsNorm", [(F16, [2, 16]), (F32, [16])], {}, 3),
        ("NPURmsNorm", [(F32, [2, 16]), (F16, [16])], {}, 0),
        ("NPUAddRmsNorm", [(F16, [8])] * 3, {}, 4),
        ("NPUAddRmsNorm", [(BF16, [8])] * 3, {}, 3),
        ("SwiGlu", [(F16, [2, 64])], {}, 4),
        ("SwiGlu", [(F16, [1, 6])], {}, 3),
        ("SwiGlu", [(F16, [0, 64])], {}, 3),
        ("NPUGeglu", [(F16, [2, 6])], {}, 4),
        ("NPUGeglu", [(F16, [2, 6])], {"approximate": 0}, 3),
        ("NPUFastGelu", [(F32, [2])], {}, 3),
        ("NPUDynamicQuant", [(F16, [2, 32])], {}, 5),
        ("NPUDynamicQuant", [(F16, [2, 24])], {}, 3),
        ("NPUDynamicQuant", [(BF16, [2, 32])], {}, 3),
        ("NPUDynamicQuant", [(F16, [2, 32]), (F16, [0]), ("int32", [0])], {"dst_type": 2}, 5),  # from torch_npu
        ("DynamicQuant", [(F16, [2, 32])], {"dst_type": 6}, 3),  # int32
        ("DynamicQuant", [(F16, [2, 32])], {"dst_type": 17}, 1),  # float8e4m3fn
    ],
)
def test_the_newest_so_many_products_take_a_node(op, inputs, attributes, products):
    model = one_node(f"npu:{op}", inputs, 2 if "Quant" in op else 1, **attributes)
    taking = [
        name for name in PRODUCTS if opsheet.check(model, opsheet.load(), cores=[f"ascend/{name}"]).placement["node"]
    ]
    assert taking == PRODUCTS[:products]


def random(*size):
    return np.random.default_rng(size).normal(size=size).astype(F32)


def test_the_norm_squares_float16_without_overflow():
    x1, x2, gamma = (random(2, 3, 4) * 500).astype(F16), random(2, 3, 4).astype(F16), random(3, 4).astype(F16)
    total = (x1 + x2).astype("float64")
    rstd = 1 / np.sqrt((total**2).mean(axis=(1, 2), keepdims=True) + 0.5)
    added = through_body("npu:NPUAddRmsNorm", [x1, x2, gamma], 3, epsilon=0.5)
    plain = through_body("npu:NPURmsNorm", [x1 + x2, gamma], 2, epsilon=0.5)
    for ours, expected in zip([*added, *plain], [total * rstd * gamma, rstd, total, total * rstd * gamma, rstd]):
        np.testing.assert_allclose(ours, expected, rtol=3e-3)


@pytest.mark.parametrize("dim", [0, 1, -1])
def test_the_gated_activations_split_any_axis(dim):
    x = random(2, 4, 6)
    a, b = np.split(x, 2, dim)
    gelu = b * (1 + np.vectorize(math.erf)(b / 2**0.5)) / 2
    np.testing.assert_allclose(through_body("npu:SwiGlu", [x], dim=dim)[0], a / (1 + np.exp(-a)) * b, atol=1e-5)
    np.testing.assert_allclose(through_body("npu:GeGlu", [x], 2, dim=dim, approximate=0), [a * gelu, gelu], atol=1e-5)
