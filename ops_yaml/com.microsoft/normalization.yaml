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
require:
  # The CPU kernel does not check this, and repeats or cuts `skip`.
  - check: prod(skip.shape[:-2]) in [1, prod(batch)] and skip.rank <= input.rank
    message: skip has the shape {skip.shape}, which does not broadcast to {input.shape}
    severity: warning
outputs:
  output: T[*batch, seq, hidden]
  mean: float32[*batch, seq, 1] | None
  inv_std_var: float32[*batch, seq, 1] | None
  input_skip_bias_sum: T[*batch, seq, hidden] | None
body:
  added: Cast(input, to=float32) + Cast(skip, to=float32)
  x: added if bias is None else added + Cast(bias, to=float32)
  mean: ReduceMean(x, [-1])
  centred: x - mean
  inv_std_var: 1 / Sqrt(ReduceMean(centred * centred, [-1]) + epsilon)
  scaled: centred * inv_std_var * Cast(gamma, to=float32)
  output: Cast(scaled if beta is None else scaled + Cast(beta, to=float32), to=T)
  input_skip_bias_sum: Cast(x, to=T)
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
require:
  # The CPU kernel does not check this, and repeats or cuts `skip`.
  - check: prod(skip.shape[:-2]) in [1, prod(batch)] and skip.rank <= input.rank
    message: skip has the shape {skip.shape}, which does not broadcast to {input.shape}
    severity: warning
outputs:
  output: T[*batch, seq, hidden]
  mean: float32[*batch, seq, 1] | None
  inv_std_var: float32[*batch, seq, 1] | None
  input_skip_bias_sum: T[*batch, seq, hidden] | None
body:
  added: Cast(input, to=float32) + Cast(skip, to=float32)
  x: added if bias is None else added + Cast(bias, to=float32)
  inv_std_var: 1 / Sqrt(ReduceMean(x * x, [-1]) + epsilon)
  mean: ConstantOfShape(Shape(inv_std_var))
  output: Cast(x * inv_std_var * Cast(gamma, to=float32), to=T)
  input_skip_bias_sum: Cast(x, to=T)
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
body:
  x: Cast(Transpose(X, perm=[0, 3, 1, 2]) if channels_last else X, to=float32)
  grouped: Reshape(x, [0, groups, channels // groups * x.shape[2], 0])
  centred: grouped - ReduceMean(grouped, [2, 3])
  normed: Reshape(centred / Sqrt(ReduceMean(centred * centred, [2, 3]) + epsilon), Shape(x))
  y: normed * Reshape(Cast(gamma, to=float32), [-1, 1, 1]) + Reshape(Cast(beta, to=float32), [-1, 1, 1])
  active: Cast(y * Sigmoid(y) if activation else y, to=T)
  Y: Transpose(active, perm=[0, 2, 3, 1]) if channels_last else active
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
body:
  runs: Reshape(Cast(X, to=float32), [-1, prod(scale.shape)])
  normed: runs / Sqrt(ReduceMean(runs * runs, [-1]) + epsilon) * Reshape(Cast(scale, to=float32), [-1])
  z: Cast(gate, to=float32)
  Y: Cast(Reshape(normed, Shape(X)) * (Sigmoid(z) if activation == 'sigmoid' else z * Sigmoid(z)), to=T)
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
body:
  width: dims[-1] // num_branches if num_branches else dims[-1]
  x: Reshape(Cast(X, to=float32), [-1, num_branches or dims[-2], width])
  normed: x / Sqrt(ReduceMean(x * x, [-1]) + epsilon)
  scaled: normed if scale is None else normed * Reshape(Cast(scale, to=float32), [-1, width])
  Y: Cast(Reshape(scaled, Shape(X)), to=T)
examples:
  - inputs: {X: "float32[B, C, H]", scale: "float32[C, H]"}
    outputs: {Y: "float32[B, C, H]"}
  - inputs: {X: "float32[B, 3 * H]"}
    attributes: {num_branches: 3}
    outputs: {Y: "float32[B, 3 * H]"}
