# The ops of onnxruntime-extensions on numbers. All but the first two are only in builds with CUDA.
functions:
  # The kernels repeat the tensor with fewer elements, whatever its shape.
  larger(a, b): b if prod(a) <= prod(b) else a
---
op: NegPos
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:NegPos"]
doc: The negative elements and the positive ones, each with zeros in place of the others.
inputs:
  x: float32[*dims]
outputs:
  negative: float32[*dims]
  positive: float32[*dims]
examples:
  - {inputs: {x: "float32[N, 3]"}, outputs: {negative: "float32[N, 3]", positive: "float32[N, 3]"}}
---
op: Inverse
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:Inverse"]
doc: The inverse of a matrix.
inputs:
  x: float32[n, n]
outputs:
  y: float32[n, n]
examples:
  - {inputs: {x: "float32[N, N]"}, outputs: {y: "float32[N, N]"}}
  - {inputs: {x: "float32[2, 3, 3]"}, error: its rank is 3}
---
op: [MulSigmoid, NegXPlus1, ReplaceZero]
domain: ai.onnx.contrib
aliases:
  - com.microsoft.extensions:MulSigmoid
  - com.microsoft.extensions:NegXPlus1
  - com.microsoft.extensions:ReplaceZero
doc: "A function of each element: `x * sigmoid(x)`, `1 - x`, or `by` in place of 0."
types:
  T: [float32, float16]
inputs:
  x: T[*dims]
attributes:
  by: {type: float, default: 0.0, doc: Only ReplaceZero reads it.}
outputs:
  y: T[*dims]
examples:
  - {inputs: {x: "float16[N, 3]"}, outputs: {y: "float16[N, 3]"}}
---
op: FastGelu
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:FastGelu"]
doc: Adds a bias, if there is one, and applies Gelu's approximation by tanh.
types:
  T: [float32, float16, bfloat16]
inputs:
  x: T[*dims]
  bias: T | None
outputs:
  y: T[*dims]
examples:
  - {inputs: {x: "float16[N, 3]", bias: "float16[3]"}, outputs: {y: "float16[N, 3]"}}
---
op: MulMulSigmoid
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:MulMulSigmoid"]
doc: Gives `x * y * sigmoid(y)`.
types:
  T: [float32, float16]
inputs:
  x: T[*a]
  y: T[*b]
outputs:
  z: T[*larger(a, b)]
examples:
  - {inputs: {x: "float32[N, 3]", y: "float32[N, 3]"}, outputs: {z: "float32[N, 3]"}}
  - {inputs: {x: "float32[2, 3]", y: "float32[3]"}, outputs: {z: "float32[2, 3]"}}
---
op: [AddSharedInput, MulSharedInput]
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:AddSharedInput", "com.microsoft.extensions:MulSharedInput"]
doc: Adds one tensor to two others, or multiplies them by it.
types:
  T: [float32, float16]
inputs:
  a: T
  b: T
  c: T
outputs:
  ab: T[*larger(a.shape, b.shape)]
  ac: T[*larger(a.shape, c.shape)]
examples:
  - inputs: {a: "float32[2, 3]", b: "float32[3]", c: "float32[N + 1, 2, 3]"}
    outputs: {ab: "float32[2, 3]", ac: "float32[N + 1, 2, 3]"}
---
op: [ScatterNDOfShape, MaskedScatterNDOfShape]
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:ScatterNDOfShape", "com.microsoft.extensions:MaskedScatterNDOfShape"]
doc: ScatterND into zeros of a given shape. The masked one passes over the indices that equal `maskedValue`.
types:
  T: [float32, float16]
inputs:
  shape: int64[rank]
  indices: int64[*_, 1]
  updates: T
attributes:
  reduction: {type: string, optional: true}
  maskedValue: {type: int, optional: true}
outputs:
  output:
    type: T[*shape.value]
    rank: rank
examples:
  - inputs: {shape: {type: int64, value: [V, 8]}, indices: "int64[N, 1]", updates: "float32[N, 8]"}
    attributes: {reduction: add}
    outputs: {output: "float32[V, 8]"}
---
op: [Transpose2DCastFP16, Transpose2DCastFP32]
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:Transpose2DCastFP16", "com.microsoft.extensions:Transpose2DCastFP32"]
doc: Transposes a matrix, and casts it to the dtype in the op's name from the other.
types:
  T: [float32, float16]
inputs:
  x: T[M, N]
let:
  to: float16 if node.op == 'Transpose2DCastFP16' else float32
require:
  - check: T != to
    message: the input is {T} already
outputs:
  y: to[N, M]
examples:
  - {op: Transpose2DCastFP16, inputs: {x: "float32[N, 3]"}, outputs: {y: "float16[3, N]"}}
  - {op: Transpose2DCastFP32, inputs: {x: "float16[N, 3]"}, outputs: {y: "float32[3, N]"}}
  - {op: Transpose2DCastFP32, inputs: {x: "float32[2, 3]"}, error: float32 already}
