"""What the tests of bodies, lowering and hosts share."""

import itertools
import re

import numpy as np
import onnx
import onnxruntime
from support import ROOT

import opsheet

DOCS = ROOT / "docs"
_files = itertools.count()


def sheets(folder, text):
    (path := folder / f"sheets{next(_files)}.yaml").write_text(text)
    return opsheet.load(path)


def model(text, opset=18, domains=("acme",)):
    imports = ", ".join([*([f'"" : {opset}'] if opset else []), *(f'"{domain}" : 1' for domain in domains)])
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]>\n{text}")


def run(proto, **feeds):
    """In stock ONNX Runtime."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    source = proto.SerializeToString() if isinstance(proto, onnx.ModelProto) else str(proto)
    return onnxruntime.InferenceSession(source, options).run(None, feeds)


def floats(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(dtype)


def same(actual, expected, tolerance=1e-5):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)
