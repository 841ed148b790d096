# Activations, and the additions and dropouts that are fused with them.
op: Gelu
domain: com.microsoft
doc: The Gaussian error linear unit.
types:
  T: floating
inputs:
  X: T[*dims]
outputs:
  Y: T[*dims]
body:
  Y: X * 0.5 * (1 + Erf(X * 0.7071067811865476))
examples:
  - inputs: {X: "float32[B, S, 8]"}
    outputs: {Y: "float32[B, S, 8]"}
---
op: BiasGelu
domain: com.microsoft
doc: Adds a bias along the last axis, and applies Gelu.
types:
  T: floating
inputs:
  A: T[*batch, n]
  B: T[n]
outputs:
  C: T[*batch, n]
body:
  x: A + B
  C: x * 0.5 * (1 + Erf(x * 0.7071067811865476))
examples:
  - inputs: {A: "float32[N, S, H]", B: "float32[H]"}
    outputs: {C: "float32[N, S, H]"}
  - inputs: {A: "float32[N, 8]", B: "float32[1]"}
    error: does not fit
---
op: FastGelu
domain: com.microsoft
doc: Adds an optional bias, and applies Gelu in its tanh approximation.
types:
  T: floating
inputs:
  X: T[*batch, n]
  bias: T[n] | None
outputs:
  Y: T[*batch, n]
body:
  x: X if bias is None else X + bias
  Y: x * 0.5 * (1 + Tanh(0.7978845608028654 * x * (1 + 0.044715 * x * x)))
examples:
  - inputs: {X: "float32[B, S, H]", bias: "float32[H]"}
    outputs: {Y: "float32[B, S, H]"}
---
op: QuickGelu
domain: com.microsoft
doc: Gelu approximated as x * sigmoid(alpha * x).
types:
  T: floating
inputs:
  X: T[*dims]
attributes:
  alpha: {type: float, default: 1.702}
outputs:
  Y: T[*dims]
body:
  Y: X * Sigmoid(alpha * X)
examples:
  - inputs: {X: "float32[B, S, 8]"}
    outputs: {Y: "float32[B, S, 8]"}
---
op: ScaledSiLU
domain: com.microsoft
doc: Scales its input, and applies SiLU.
types:
  T: [float32, float16, bfloat16]
  M: [float32, float16, bfloat16]
inputs:
  X: T[*dims]
  scale: M | None
attributes:
  alpha: {type: float, default: 1.0}
outputs:
  Y: T[*dims]
body:
  z: Cast(Cast(X, to=float32) * (alpha if scale is None else Reshape(Cast(scale, to=float32), [])), to=T)
  Y: z * Sigmoid(z)
examples:
  - inputs: {X: "float32[B, H]", scale: "float32[]"}
    outputs: {Y: "float32[B, H]"}
---
op: BiasSplitGelu
domain: com.microsoft
doc: Adds a bias, and multiplies the first half of the last axis by the Gelu of the second.
types:
  T: [float32, float16]
inputs:
  X: T[batch, seq, width]
  bias: T[width]
outputs:
  Y: T[batch, seq, width // 2]
examples:
  - inputs: {X: "float32[B, S, 2560]", bias: "float32[2560]"}
    outputs: {Y: "float32[B, S, 1280]"}
---
op: SwiGLU
domain: com.microsoft
doc: Multiplies `up` by the Swish of `gate`; without `up`, they are the two halves of the last axis of `gate`.
types:
  T: [float32, float16, bfloat16]
inputs:
  gate: T[*dims]
  up: T[*dims] | None
attributes:
  activation_alpha: {type: float, default: 1.0}
  activation_beta: {type: float, default: 0.0}
  limit: {type: float, default: 0.0}
  round_activation: {type: int, default: 0}
outputs:
  output: T[*dims[:-1], dims[-1] // 2] if up is None else T[*dims]
examples:
  - inputs: {gate: "float32[B, H]", up: "float32[B, H]"}
    outputs: {output: "float32[B, H]"}
  - inputs: {gate: "float32[B, 2 * H]"}
    outputs: {output: "float32[B, H]"}
---
op: BiasAdd
domain: com.microsoft
doc: Adds a bias along the last axis, and a residual.
types:
  T: [float32, float16]
inputs:
  X: T[batch, seq, channels]
  bias: T[channels]
  skip: T[batch, seq, channels]
outputs:
  Y: T[batch, seq, channels]
body:
  Y: X + bias + skip
examples:
  - inputs: {X: "float32[B, S, 320]", bias: "float32[320]", skip: "float32[B, S, 320]"}
    outputs: {Y: "float32[B, S, 320]"}
---
op: GatedAdd
domain: com.microsoft
doc: Adds Y to X, scaled by one gate for each row.
types:
  T: [float32, float16, bfloat16]
inputs:
  X: T[*rows, channels]
  Y: T[*rows, channels]
  gate: T[*rows, _]
  gate_weight: T | None
outputs:
  output: T[*rows, channels]
body:
  output: X + Y * (gate if gate_weight is None else Sigmoid(MatMul(gate, gate_weight)))
examples:
  - inputs: {X: "float32[B, S, C]", Y: "float32[B, S, C]", gate: "float32[B, S, 1]"}
    outputs: {output: "float32[B, S, C]"}
---
op: BiasSoftmax
domain: com.microsoft
doc: Adds a bias, and takes the softmax over the axes from `axis` on.
types:
  T: [float32, float16, float64]
inputs:
  data: T[*dims]
  bias: T
attributes:
  is_inner_broadcast: int
  axis: {type: int, default: 1}
outputs:
  output: T[*dims]
examples:
  - inputs: {data: "float32[B, H, S, S]", bias: "float32[B, 1, 1, S]"}
    attributes: {axis: 3, is_inner_broadcast: 1}
    outputs: {output: "float32[B, H, S, S]"}
---
op: BiasDropout
domain: com.microsoft
doc: Adds a bias, applies dropout, and adds a residual.
types:
  T: floating
  T1: floating
inputs:
  data: T[*dims]
  bias: T
  residual: T[*dims] | None
  ratio: T1 | None
  training_mode: bool | None
attributes:
  seed: {type: int, optional: true}
outputs:
  output: T[*dims]
  mask: bool[*dims] | None
examples:
  - inputs: {data: "float32[B, H]", bias: "float32[H]", residual: "float32[B, H]"}
    outputs: {output: "float32[B, H]", mask: "bool[B, H]"}
---
op: BitmaskDropout
domain: com.microsoft
doc: Dropout whose mask has one bit for each element.
types:
  T: floating
  T1: floating
inputs:
  data: T[*dims]
  ratio: T1 | None
  training_mode: bool | None
attributes:
  seed: {type: int, optional: true}
outputs:
  output: T[*dims]
  mask: uint32[ceil(prod(dims) / 32)] | None
examples:
  - inputs: {data: "float32[B, 64]"}
    outputs: {output: "float32[B, 64]", mask: "uint32[2 * B]"}
  - inputs: {data: "float32[3, 11]"}
    outputs: {output: "float32[3, 11]", mask: "uint32[2]"}
---
op: BitmaskBiasDropout
domain: com.microsoft
doc: BiasDropout whose mask has one bit for each element.
types:
  T: floating
  T1: floating
inputs:
  data: T[*dims]
  bias: T
  residual: T[*dims] | None
  ratio: T1 | None
  training_mode: bool | None
attributes:
  seed: {type: int, optional: true}
outputs:
  output: T[*dims]
  mask: uint32[ceil(prod(dims) / 32)] | None
examples:
  - inputs: {data: "float32[B, 64]", bias: "float32[64]"}
    outputs: {output: "float32[B, 64]", mask: "uint32[2 * B]"}
