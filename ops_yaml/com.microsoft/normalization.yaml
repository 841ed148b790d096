# Normalisations, fused with what comes before them.
op: SkipLayerNormalization
domain: com.microsoft
doc: Adds a residual and a bias, and normalises the last axis.
types:
  T: [float32, float16, bfloat16]
inputs:
  input: T[*batch, seq, hidden]
  skip: T[*_, seq, hidden]
  gamma: T[hidden]
  beta: T[hidden] | None
  bias: T[hidden] | None
attributes:
  epsilon: {type: float, default: 1e-12}
outputs:
  output: T[*batch, seq, hidden]
  mean: float32[*batch, seq, 1] | None
  inv_std_var: float32[*batch, seq, 1] | None
  input_skip_bias_sum: T[*batch, seq, hidden] | None
examples:
  - inputs:
      input: float32[B, S, H]
      skip: float32[B, S, H]
      gamma: float32[H]
      beta: float32[H]
      bias: float32[H]
    outputs:
      output: float32[B, S, H]
      mean: float32[B, S, 1]
      inv_std_var: float32[B, S, 1]
      input_skip_bias_sum: float32[B, S, H]
  - inputs: {input: "float32[B, S, H]", skip: "float32[S, H]", gamma: "float32[H]"}
    outputs: {output: "float32[B, S, H]"}
  - inputs: {input: "float32[B, S, 8]", skip: "float32[B, S, 8]", gamma: "float32[4]"}
    error: gamma
---
op: SkipSimplifiedLayerNormalization
domain: com.microsoft
doc: Adds a residual and a bias, and divides the last axis by its root mean square.
types:
  T: [float32, float16, bfloat16]
inputs:
  input: T[*batch, seq, hidden]
  skip: T[*_, seq, hidden]
  gamma: T[hidden]
  bias: T[hidden] | None
attributes:
  epsilon: {type: float, default: 1e-12}
outputs:
  output: T[*batch, seq, hidden]
  mean: float32[*batch, seq, 1] | None
  inv_std_var: float32[*batch, seq, 1] | None
  input_skip_bias_sum: T[*batch, seq, hidden] | None
examples:
  - inputs: {input: "float32[B, S, H]", skip: "float32[B, S, H]", gamma: "float32[H]"}
    outputs: {output: "float32[B, S, H]", input_skip_bias_sum: "float32[B, S, H]"}
  - inputs: {input: "float32[N, H]", skip: "float32[N, H]", gamma: "float32[H]", bias: "float32[H]"}
    outputs: {output: "float32[N, H]", mean: "float32[N, 1]", inv_std_var: "float32[N, 1]"}
---
op: GroupNorm
domain: com.microsoft
doc: Normalises groups of channels, with an optional SiLU after it.
types:
  T: [float32, float16]
  M: [float32, float16]
inputs:
  X: T[_, _, _, channels] if channels_last else T[_, channels, _, _]
  gamma: M[channels]
  beta: M[channels]
attributes:
  activation: int
  groups: int
  channels_last: {type: int, default: 1}
  epsilon: {type: float, default: 1e-5}
require:
  - channels % groups == 0
outputs:
  Y: T[*X.shape]
examples:
  - inputs: {X: "float32[N, H, W, 8]", gamma: "float32[8]", beta: "float32[8]"}
    attributes: {groups: 2, activation: 1}
    outputs: {Y: "float32[N, H, W, 8]"}
---
op: SkipGroupNorm
domain: com.microsoft
doc: Adds a residual and a bias, and applies GroupNorm.
types:
  T: [float32, float16]
  M: [float32, float16]
inputs:
  X: T[_, _, _, channels] if channels_last else T[_, channels, _, _]
  gamma: M[channels]
  beta: M[channels]
  skip: T
  bias: T[channels] | None
attributes:
  activation: int
  groups: int
  channels_last: {type: int, default: 1}
  epsilon: {type: float, default: 1e-5}
require:
  - channels % groups == 0
outputs:
  Y: T[*X.shape]
  S: T[*X.shape] | None
examples:
  - inputs: {X: "float32[N, H, W, 8]", gamma: "float32[8]", beta: "float32[8]", skip: "float32[N, 8]"}
    attributes: {groups: 2, activation: 0}
    outputs: {Y: "float32[N, H, W, 8]", S: "float32[N, H, W, 8]"}
---
op: GatedRMSNorm
domain: com.microsoft
doc: Divides each run of channels by its root mean square, and multiplies by an activated gate.
types:
  T: [float32, float16, bfloat16]
inputs:
  X: T[*dims]
  scale: T
  gate: T[*dims]
attributes:
  activation: {type: string, default: silu}
  epsilon: {type: float, default: 1e-5}
outputs:
  Y: T[*dims]
examples:
  - inputs: {X: "float32[B, S, 2 * C]", scale: "float32[C]", gate: "float32[B, S, 2 * C]"}
    outputs: {Y: "float32[B, S, 2 * C]"}
---
op: BranchwiseRMSNorm
domain: com.microsoft
doc: Divides each branch of a residual stream by its own root mean square.
types:
  T: [float32, float16, bfloat16]
  M: [float32, float16, bfloat16]
inputs:
  X: T[*dims]
  scale: M | None
attributes:
  epsilon: {type: float, default: 1e-5}
  num_branches: {type: int, default: 0}
outputs:
  Y: T[*dims]
examples:
  - inputs: {X: "float32[B, C, H]", scale: "float32[C, H]"}
    outputs: {Y: "float32[B, C, H]"}
  - inputs: {X: "float32[B, 3 * H]"}
    attributes: {num_branches: 3}
    outputs: {Y: "float32[B, 3 * H]"}
