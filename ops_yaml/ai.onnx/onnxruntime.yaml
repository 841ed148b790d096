# Ops that ONNX Runtime adds to the default domain. Where onnx took a name up later, its sheet takes over from there.
op: LayerNormalization
domain: ai.onnx
since: 1
doc: Normalises the axes from `axis` on; the standard has it from opset 17.
types:
  T: floating
  V: floating
inputs:
  X: T[*before, _ @ axis, *after]
  Scale: V
  B: V | None
attributes:
  axis: {type: int, default: -1}
  epsilon: {type: float, default: 1e-5}
  stash_type: {type: dtype, default: float32}
let:
  reduced: "[*before, 1, *[1] * len(after)]"
require:
  - check: B is None or prod(B.shape) > 0 or prod(X.shape) == 0
    message: B is empty, which only ONNX Runtime takes for an absent one
    severity: warning
outputs:
  Y: V[*X.shape]
  Mean: stash_type[*reduced] | None
  InvStdDev: stash_type[*reduced] | None
body:
  wide: float64 if T == float64 else float32
  axes: range(-1 - len(after), 0) if axis >= 0 else range(axis, 0)
  x: Cast(X, to=wide)
  mean: ReduceMean(x, axes)
  centred: x - mean
  inverse: 1 / Sqrt(ReduceMean(centred * centred, axes) + epsilon)
  scaled: centred * inverse * Cast(Scale, to=wide)
  Y: Cast(scaled if B is None else scaled + Cast(B, to=wide), to=V)
  Mean: Cast(mean, to=stash_type)
  InvStdDev: Cast(inverse, to=stash_type)
examples:
  - inputs: {X: "float32[N, S, H]", Scale: "float32[H]", B: "float32[H]"}
    outputs: {Y: "float32[N, S, H]"}
  - inputs: {X: "float32[N, S, H]", Scale: "float32[S, H]"}
    attributes: {axis: 1}
    outputs: {Y: "float32[N, S, H]", Mean: "float32[N, 1, 1]", InvStdDev: "float32[N, 1, 1]"}
---
op: SimplifiedLayerNormalization
domain: ai.onnx
doc: Divides the axes from `axis` on by their root mean square, and scales them.
types:
  T: floating
  V: floating
inputs:
  X: T[*before, _ @ axis, *after]
  scale: V
attributes:
  axis: {type: int, default: -1}
  epsilon: {type: float, default: 1e-5}
  stash_type: {type: dtype, default: float32}
outputs:
  Y: V[*X.shape]
  inv_std_var: stash_type[*before, 1, *[1] * len(after)] | None
body:
  wide: float64 if T == float64 else float32
  axes: range(-1 - len(after), 0) if axis >= 0 else range(axis, 0)
  x: Cast(X, to=wide)
  inverse: 1 / Sqrt(ReduceMean(x * x, axes) + epsilon)
  Y: Cast(x * inverse * Cast(scale, to=wide), to=V)
  inv_std_var: Cast(inverse, to=stash_type)
examples:
  - inputs: {X: "float32[B, S, H]", scale: "float32[H]"}
    outputs: {Y: "float32[B, S, H]"}
  - inputs: {X: "float16[B, S, H]", scale: "float32[S, H]"}
    attributes: {axis: 1}
    outputs: {Y: "float32[B, S, H]", inv_std_var: "float32[B, 1, 1]"}
---
op: MeanVarianceNormalization
domain: ai.onnx
since: 1
doc: Normalises each channel, or each image; the standard has it from opset 9.
types:
  T: [float32, float16, float64]
inputs:
  input: T[*dims]
attributes:
  across_channels: {type: int, default: 0}
  normalize_variance: {type: int, default: 1}
outputs:
  output: T[*dims]
body:
  # ONNX Runtime knows only the axes of an image, and keeps any after them apart.
  over: "[axis for axis in range(min(len(dims), 4)) if across_channels == 1 or axis != 1]"
  centred: input - ReduceMean(input, over)
  output: centred / Sqrt(ReduceMean(centred * centred, over)) if normalize_variance == 1 else centred
examples:
  - inputs: {input: "float32[N, C, H, W]"}
    outputs: {output: "float32[N, C, H, W]"}
---
op: ThresholdedRelu
domain: ai.onnx
since: 1
doc: Zeroes the elements that are not above alpha; the standard has it from opset 10.
types:
  T: [float32, float16, float64]
inputs:
  X: T[*dims]
attributes:
  alpha: {type: float, default: 1.0}
outputs:
  Y: T[*dims]
body:
  Y: Where(X > alpha, X, 0) if node.opset >= 9 else X * Cast(X > alpha, to=T)
examples:
  - inputs: {X: "float32[N, C]"}
    outputs: {Y: "float32[N, C]"}
---
op: Affine
domain: ai.onnx
doc: Computes alpha * x + beta.
types:
  T: [float32, float16, float64]
inputs:
  X: T[*dims]
attributes:
  alpha: {type: float, default: 1.0}
  beta: {type: float, default: 0.0}
outputs:
  Y: T[*dims]
body:
  Y: alpha * X + beta
examples:
  - inputs: {X: "float32[N, C]"}
    outputs: {Y: "float32[N, C]"}
---
op: ParametricSoftplus
domain: ai.onnx
doc: Computes alpha * softplus(beta * x).
types:
  T: [float32, float16, float64]
inputs:
  X: T[*dims]
attributes:
  alpha: {type: float, optional: true}
  beta: {type: float, optional: true}
outputs:
  Y: T[*dims]
body:
  Y: alpha * Softplus(beta * X)
examples:
  - inputs: {X: "float32[N, C]"}
    attributes: {alpha: 2.0, beta: 0.5}
    outputs: {Y: "float32[N, C]"}
---
op: ScaledTanh
domain: ai.onnx
doc: Computes alpha * tanh(beta * x).
types:
  T: [float32, float16, float64]
inputs:
  input: T[*dims]
attributes:
  alpha: {type: float, optional: true}
  beta: {type: float, optional: true}
outputs:
  output: T[*dims]
body:
  output: alpha * Tanh(beta * input)
examples:
  - inputs: {input: "float32[N, C]"}
    attributes: {alpha: 2.0, beta: 0.5}
    outputs: {output: "float32[N, C]"}
---
op: Scale
domain: ai.onnx
doc: Multiplies by a constant.
types:
  T: [float32, float16, float64]
inputs:
  input: T[*dims]
attributes:
  scale: {type: float, default: 1.0}
outputs:
  output: T[*dims]
body:
  output: input * scale
examples:
  - inputs: {input: "float32[N, C]"}
    attributes: {scale: 2.0}
    outputs: {output: "float32[N, C]"}
---
op: ImageScaler
domain: ai.onnx
doc: Multiplies an image by a constant, and adds a bias to each channel.
types:
  T: [float32, float16, float64]
inputs:
  input: T[batch, channels, height, width]
attributes:
  bias: {type: floats, optional: true}
  scale: {type: float, default: 1.0}
outputs:
  output: T[batch, channels, height, width]
body:
  output: input * scale + ([[[each]] for each in bias] if bias else 0)
examples:
  - inputs: {input: "float32[N, 3, H, W]"}
    attributes: {bias: [0.1, 0.2, 0.3]}
    outputs: {output: "float32[N, 3, H, W]"}
---
op: Crop
domain: ai.onnx
doc: Cuts a border (left, top, right, bottom) off an image, or cuts out the height and width in `scale`.
types:
  T: [float32, float16, float64]
inputs:
  input: T[batch, channels, height, width]
attributes:
  border: {type: ints, optional: true}
  scale: {type: ints, optional: true}
let:
  size: scale or [height - border[1] - border[3], width - border[0] - border[2]]
outputs:
  output: T[batch, channels, *size]
examples:
  - inputs: {input: "float32[N, C, H + 3, W + 4]"}
    attributes: {border: [1, 2, 3, 1]}
    outputs: {output: "float32[N, C, H, W]"}
  - inputs: {input: "float32[N, C, H + 4, W + 4]"}
    attributes: {border: [1, 2, 0, 0], scale: [2, 3]}
    outputs: {output: "float32[N, C, 2, 3]"}
---
op: DynamicSlice
domain: ai.onnx
doc: The forerunner of Slice with its bounds as inputs, and no steps.
types:
  T: [integer, float32, float16, float64, string, bool, complex64, complex128]
  Tind: [int32, int64]
inputs:
  data: T[*dims]
  starts: Tind[count]
  ends: Tind[count]
  axes: Tind[count] | None
let:
  at: range(count) if axes is None else axes.value
  sizes: "[slice_len(dims[a], start, end, 1) for a, start, end in zip(at, starts.value, ends.value)]"
outputs:
  output:
    type: T[*put(dims, at, sizes)]
    rank: len(dims)
examples:
  - inputs:
      data: float32[M, N + 2]
      starts: {type: int64, value: [1]}
      ends: {type: int64, value: [-1]}
      axes: {type: int64, value: [1]}
    outputs: {output: "float32[M, N]"}
  - inputs: {data: "float32[5, N]", starts: {type: int64, value: [1]}, ends: {type: int64, value: [9]}}
    outputs: {output: "float32[4, N]"}
---
op: [MemcpyFromHost, MemcpyToHost]
domain: ai.onnx
doc: Copies a tensor or a sequence between the CPU and a device.
types:
  T: [floating, integer, bool, complex64, complex128, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
inputs:
  X: T | sequence[T]
outputs:
  Y: X
examples:
  - inputs: {X: "float32[M, N]"}
    outputs: {Y: "float32[M, N]"}
---
op: GivenTensorFill
domain: ai.onnx
doc: A tensor of the given values; ONNX Runtime has no kernel for it.
types:
  T: [float32, float16, float64]
inputs:
  like:
    type: T | None
    name: shape
attributes:
  extra_shape: {type: ints, optional: true}
  input_as_shape: {type: int, optional: true}
  shape: {type: ints, optional: true}
  values: {type: floats, optional: true}
outputs:
  X: T[*shape] if shape is not None else T
examples:
  - inputs: {like: "float32[2]"}
    attributes: {shape: [2, 1], values: [1.0, 2.0]}
    outputs: {X: "float32[2, 1]"}
---
op: GRUUnit
domain: ai.onnx
doc: One step of a GRU; ONNX Runtime has no kernel for it, and no rule for its shape.
types:
  T: [float32, float16, float64]
inputs:
  hidden_prev: T
  gates: T
  seq_lengths: T
  t: T
attributes:
  drop_states: {type: int, optional: true}
outputs:
  hidden: T
examples:
  - inputs: {hidden_prev: "float32[1, N, 4]", gates: "float32[1, N, 12]", seq_lengths: "float32[N]", t: "float32[]"}
    outputs: {hidden: float32}
