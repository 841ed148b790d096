# CANN's ONNX importer takes each `NPU…` name in `npu` and in the default domain.
op: FastGelu
domain: npu
aliases: [NPUFastGelu, "ai.onnx:NPUFastGelu"]
doc: Approximates Gelu with a sigmoid. ONNX Runtime's op of this name uses tanh instead.
types:
  T: [float32, float16, bfloat16]
inputs:
  x: T[*dims]
require:
  - check: x.rank <= 8
    message: x has rank {x.rank}, but ranks go up to 8
outputs:
  y: T[*dims]
cores:
  ascend/950: &all {T: [float32, float16, bfloat16]}
  ascend/atlas-a2: *all
  ascend/atlas-a3: *all
body:
  y: x * Sigmoid(1.702 * x)
examples:
  - inputs: {x: "float16[B, S, 64]"}
    outputs: {y: "float16[B, S, 64]"}
  - inputs: {x: {type: float32, value: [-1, 0, 2]}}
    outputs: {y: {type: float32, value: [-0.154204, 0, 1.93566]}}
  - inputs: {x: "float32[1, 1, 1, 1, 1, 1, 1, 1, 1]"}
    error: x has rank 9
---
op: SwiGlu
domain: npu
doc: Splits an axis in two, and multiplies the Swish of the first half by the second.
types:
  T: [float32, float16, bfloat16]
inputs:
  x: T[*before, n @ dim, *after]
attributes:
  dim: {type: int, default: -1}
require:
  - check: n % 2 == 0
    message: axis {dim} of x has size {n}, which is odd
outputs:
  y: T[*before, n // 2, *after]
cores:
  ascend/950: &all {T: [float32, float16, bfloat16]}
  ascend/atlas-a2: *all
  ascend/atlas-a3: *all
  # Huawei asks for a shape aligned to 64 bytes, and names no axis. Any reading of that implies these conditions.
  ascend/atlas-inference:
    - {T: float32, require: [prod(x.shape) >= 1, prod(x.shape) % 16 == 0]}
    - {T: float16, require: [prod(x.shape) >= 1, prod(x.shape) % 32 == 0]}
body:
  # Split would do, but TVM takes only fixed sizes for it, and must see that the halves are equal.
  a: Slice(x, [0], [n // 2], [dim])
  b: Slice(x, [n // 2], [n // 2 * 2], [dim])
  y: a * Sigmoid(a) * b
examples:
  - inputs: {x: "float16[B, S, 2 * H]"}
    outputs: {y: "float16[B, S, H]"}
  - inputs: {x: {type: float32, value: [[1, -2], [3, 4]]}}
    attributes: {dim: 0}
    outputs: {y: {type: float32, value: [[2.19318, -0.953623]]}}
  - inputs: {x: "float32[2, 7]"}
    error: size 7, which is odd
---
op: GeGlu
domain: npu
# The importer spells it NPUGeglu, and torch_npu's exporter NPUGeGlu.
aliases: [NPUGeglu, NPUGeGlu, "ai.onnx:NPUGeglu"]
doc: >-
  Splits an axis in two, and multiplies the first half by the Gelu of the second.
  CANN's ONNX importer reads no attribute, so it always takes the defaults; this sheet follows the node, as aclnn does.
types:
  T: [float32, float16, bfloat16]
inputs:
  x: T[*before, n @ dim, *after]
attributes:
  dim: {type: int, default: -1}
  approximate: {type: int, default: 1, choices: [0, 1], doc: "0 is exact, and 1 uses tanh."}
  activate_left: {type: bool, default: false, doc: Swaps the halves.}
require:
  - check: x.rank <= 8
    message: x has rank {x.rank}, but ranks go up to 8
  - check: n % 2 == 0
    message: axis {dim} of x has size {n}, which is odd
outputs:
  y: T[*before, n // 2, *after]
  gelu: {type: "T[*before, n // 2, *after]", optional: true}
cores:
  ascend/950: &all {T: [float32, float16, bfloat16]}
  ascend/atlas-a2: *all
  ascend/atlas-a3: *all
  ascend/atlas-inference: {T: [float32, float16], require: [approximate == 1]}
opset: 20
body:
  # Split would do, but TVM takes only fixed sizes for it, and must see that the halves are equal.
  a: Slice(x, [0], [n // 2], [dim])
  b: Slice(x, [n // 2], [n // 2 * 2], [dim])
  gelu: Gelu(a if activate_left else b, approximate='tanh' if approximate else 'none')
  y: (b if activate_left else a) * gelu
examples:
  - inputs: {x: "float16[B, S, 2 * H]"}
    outputs: {y: "float16[B, S, H]", gelu: "float16[B, S, H]"}
  - inputs: {x: {type: float32, value: [3, 4, 1, -2]}}
    outputs: {y: {type: float32, value: [2.52358, -0.181609]}, gelu: {type: float32, value: [0.841192, -0.0454023]}}
  - inputs: {x: {type: float32, value: [1, -2, 3, 4]}}
    attributes: {approximate: 0, activate_left: true}
    outputs: {y: {type: float32, value: [2.52403, -0.182001]}}
  - inputs: {x: "float32[2, 7]"}
    error: size 7, which is odd
