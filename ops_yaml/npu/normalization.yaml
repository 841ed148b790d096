# CANN's ONNX importer takes each `NPU…` name in `npu` and in the default domain.
# It sets `epsilon` to 1e-6 whatever the node says; these sheets follow the node, as aclnn does.
op: RmsNorm
domain: npu
aliases: [NPURmsNorm, "ai.onnx:NPURmsNorm"]
doc: Divides x by its root mean square over the axes that `gamma` has, and multiplies by `gamma`.
types:
  T: [float32, float16, bfloat16]
  G: [float32, float16, bfloat16]
inputs:
  x: T[*batch, *row]
  gamma: G[*row]
attributes:
  epsilon: {type: float, default: 1e-6}
require:
  - check: 1 <= gamma.rank and x.rank <= 8
    message: x has rank {x.rank} and gamma has rank {gamma.rank}, but ranks go from 1 to 8
  - check: G in [T, float32]
    message: gamma is {G}, and must be float32 or of x's dtype, {T}
outputs:
  y: T[*x.shape]
  rstd: {type: "float32[*batch, *[1 for n in row]]", optional: true}
cores:
  ascend/950: &all {T: [float32, float16, bfloat16]}
  ascend/atlas-a2: *all
  ascend/atlas-a3: *all
  # The last axis must hold 32 bytes or more.
  ascend/atlas-inference:
    - {T: float32, G: float32, require: ["row[-1] >= 8"]}
    - {T: float16, G: float16, require: ["row[-1] >= 16"]}
body:
  wide: Cast(x, to=float32)
  rstd: 1 / Sqrt(ReduceMean(wide * wide, range(-len(row), 0)) + epsilon)
  y: Cast(wide * rstd * Cast(gamma, to=float32), to=T)
examples:
  - inputs: {x: "float16[B, S, 4, 8]", gamma: "float32[4, 8]"}
    outputs: {y: "float16[B, S, 4, 8]", rstd: "float32[B, S, 1, 1]"}
  - inputs: {x: {type: float32, value: [[1, 7]]}, gamma: {type: float32, value: [1, 2]}}
    outputs: {y: {type: float32, value: [[0.2, 2.8]]}, rstd: {type: float32, value: [[0.2]]}}
  - inputs: {x: "float32[2, 8]", gamma: "float16[8]"}
    error: gamma is float16
---
op: AddRmsNorm
domain: npu
aliases: [NPUAddRmsNorm, "ai.onnx:NPUAddRmsNorm"]
doc: The RmsNorm of x1 + x2. It also gives that sum.
types:
  T: [float32, float16, bfloat16]
inputs:
  x1: T[*batch, *row]
  x2: T[*x1.shape]
  gamma: {type: "T[1, *row] if is_one_row else T[*row]", doc: "A matrix of one row serves as that row, as in aclnn."}
attributes:
  epsilon: {type: float, default: 1e-6}
let:
  is_one_row: gamma.rank == 2 and gamma.shape[0] == 1
require:
  - check: 1 <= gamma.rank <= x1.rank <= 8
    message: x1 has rank {x1.rank} and gamma has rank {gamma.rank}, but ranks go from 1 to 8, and gamma's up to x1's
outputs:
  y: T[*x1.shape]
  rstd:
    type: float32[*batch, *[1 for n in row]]
    optional: true
    doc: Its elements are not valid on ascend/atlas-inference.
  x: {type: "T[*x1.shape]", optional: true}
cores:
  ascend/950: &all {T: [float32, float16, bfloat16]}
  ascend/atlas-a2: *all
  ascend/atlas-a3: *all
  ascend/atlas-inference: {T: [float32, float16]}
body:
  x: x1 + x2
  wide: Cast(x, to=float32)
  rstd: 1 / Sqrt(ReduceMean(wide * wide, range(-len(row), 0)) + epsilon)
  y: Cast(wide * rstd * Cast(gamma, to=float32), to=T)
examples:
  - inputs: {x1: "float16[B, S, 64]", x2: "float16[B, S, 64]", gamma: "float16[64]"}
    outputs: {y: "float16[B, S, 64]", rstd: "float32[B, S, 1]", x: "float16[B, S, 64]"}
  - inputs: {x1: "float16[B, 5, 64]", x2: "float16[B, 5, 64]", gamma: "float16[1, 64]"}
    outputs: {y: "float16[B, 5, 64]"}
  - inputs: {x1: "float16[B, 4, 8]", x2: "float16[B, 4, 8]", gamma: "float16[4, 8]"}
    outputs: {y: "float16[B, 4, 8]", rstd: "float32[B, 1, 1]"}
  - inputs:
      x1: {type: float32, value: [[0, 3]]}
      x2: {type: float32, value: [[1, 4]]}
      gamma: {type: float32, value: [1, 2]}
    outputs:
      y: {type: float32, value: [[0.2, 2.8]]}
      rstd: {type: float32, value: [[0.2]]}
      x: {type: float32, value: [[1, 7]]}
  - inputs: {x1: "float32[2, 8]", x2: "float32[2, 8]", gamma: "float32[]"}
    error: gamma has rank 0
