# Standard ops on 8-bit integers. A scale and a zero point go with each tensor.
use: [windows, reductions]
---
op: QuantizeLinear
domain: com.microsoft
doc: Turns floats into integers by a scale and a zero point.
types:
  T1: [float32, float16]
  T2: [int8, uint8, int16, uint16, int4, uint4]
inputs:
  x: T1[*dims]
  y_scale: T1
  y_zero_point: T2 | None
attributes:
  axis: {type: int, optional: true}
let:
  result: uint8 if y_zero_point is None else T2
outputs:
  y: result[*dims]
examples:
  - inputs: {x: "float32[N, C]", y_scale: {type: float32, value: 0.5}}
    outputs: {y: "uint8[N, C]"}
  - inputs: {x: "float32[N, C]", y_scale: {type: "float32[C]", value: 0.5}, y_zero_point: "int16[C]"}
    attributes: {axis: 1}
    outputs: {y: "int16[N, C]"}
---
op: DequantizeLinear
domain: com.microsoft
doc: Turns integers into floats by a scale and a zero point.
types:
  T1: [int8, uint8, int16, uint16, int32, int4, uint4]
  T2: [float32, float16]
inputs:
  x: T1[*dims]
  x_scale: T2
  x_zero_point: T1 | None
attributes:
  axis: {type: int, optional: true}
outputs:
  y: T2[*dims]
examples:
  - inputs: {x: "uint8[N, C]", x_scale: "float32[]", x_zero_point: "uint8[]"}
    outputs: {y: "float32[N, C]"}
---
op: [QLinearAdd, QLinearMul]
domain: com.microsoft
doc: Add or Mul, with broadcasting.
types:
  T: [int8, uint8]
inputs:
  A: T
  A_scale: float32
  A_zero_point: T | None
  B: T
  B_scale: float32
  B_zero_point: T | None
  C_scale: float32
  C_zero_point: T | None
outputs:
  C: T[*broadcast(A.shape, B.shape)]
examples:
  - inputs:
      A: uint8[N, C, H, W]
      A_scale: {type: float32, value: 0.5}
      A_zero_point: uint8[]
      B: uint8[N, C, 1, 1]
      B_scale: {type: float32, value: 0.5}
      B_zero_point: uint8[]
      C_scale: {type: float32, value: 0.5}
      C_zero_point: uint8[]
    outputs: {C: "uint8[N, C, H, W]"}
  - inputs:
      A: int8[M, 1]
      A_scale: {type: float32, value: 0.5}
      B: int8[N]
      B_scale: {type: float32, value: 0.5}
      C_scale: {type: float32, value: 0.5}
    outputs: {C: "int8[M, N]"}
---
op: MulInteger
domain: com.microsoft
doc: Multiplies two tensors less their zero points, with broadcasting, into int32.
types:
  T: [int8, uint8]
inputs:
  A: T
  A_zero_point: T | None
  B: T
  B_zero_point: T | None
outputs:
  C: int32[*broadcast(A.shape, B.shape)]
examples:
  - inputs: {A: "uint8[M, 1]", A_zero_point: "uint8[]", B: "uint8[N]", B_zero_point: "uint8[]"}
    outputs: {C: "int32[M, N]"}
---
op: QLinearWhere
domain: com.microsoft
doc: Where, with broadcasting.
types:
  T: [int8, uint8]
inputs:
  condition: bool
  X: T
  x_scale: float32
  x_zero_point: T
  Y: T
  y_scale: float32
  y_zero_point: T
  z_scale: float32
  z_zero_point: T
outputs:
  Z: T[*broadcast(condition.shape, X.shape, Y.shape)]
examples:
  - inputs:
      condition: bool[M, 1]
      X: uint8[N]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      Y: uint8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
      z_scale: {type: float32, value: 0.5}
      z_zero_point: uint8[]
    outputs: {Z: "uint8[M, N]"}
---
op: QLinearSigmoid
domain: com.microsoft
doc: Sigmoid of each element.
types:
  T: [int8, uint8]
inputs:
  X: T[*dims]
  X_scale: float32
  X_zero_point: T | None
  Y_scale: float32
  Y_zero_point: T | None
outputs:
  Y: T[*dims]
examples:
  - inputs:
      X: uint8[N, C]
      X_scale: {type: float32, value: 0.5}
      X_zero_point: uint8[]
      Y_scale: {type: float32, value: 0.5}
      Y_zero_point: uint8[]
    outputs: {Y: "uint8[N, C]"}
---
op: QLinearLeakyRelu
domain: com.microsoft
doc: LeakyRelu of each element.
types:
  T: [int8, uint8]
inputs:
  X: T[*dims]
  X_scale: float32
  X_zero_point: T | None
  Y_scale: float32
  Y_zero_point: T | None
attributes:
  alpha: {type: float, default: 0.01}
outputs:
  Y: T[*dims]
examples:
  - inputs:
      X: int8[N, C]
      X_scale: {type: float32, value: 0.5}
      Y_scale: {type: float32, value: 0.5}
      Y_zero_point: int8[]
    outputs: {Y: "int8[N, C]"}
---
op: QLinearSoftmax
domain: com.microsoft
doc: Softmax, as the standard opset that the attribute `opset` names defines it.
types:
  T: [int8, uint8]
inputs:
  X: T[*dims]
  X_scale: float32
  x_zero_point: T | None
  y_scale: float32
  y_zero_point: T
attributes:
  opset: int
  axis: {type: int, default: -1}
outputs:
  Y: T[*dims]
examples:
  - inputs:
      X: uint8[N, C]
      X_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
    attributes: {opset: 13}
    outputs: {Y: "uint8[N, C]"}
---
op: QLinearConcat
domain: com.microsoft
doc: Concat; `inputs` has a tensor, a scale and a zero point for each part.
types:
  T8: [int8, uint8]
  TV: [float32, int8, uint8]
inputs:
  Y_scale: float32
  Y_zero_point: T8
  inputs:
    type: TV[*dims]
    variadic: [TV, dims]
attributes:
  axis: int
let:
  parts: dims[::3]
  joined: put(parts[0], [axis], [sum(part[axis] for part in parts)])
require:
  - check: len(inputs) % 3 == 0
    message: each part needs a tensor, a scale and a zero point, and there are {len(inputs)} in all
  - check: all(put(part, [axis], [0]) == put(parts[0], [axis], [0]) for part in parts)
    message: the parts {parts} may differ only at axis {axis}
outputs:
  Y: T8[*joined]
examples:
  - inputs:
      Y_scale: {type: float32, value: 0.5}
      Y_zero_point: uint8[]
      inputs:
        - uint8[N, A]
        - {type: float32, value: 0.5}
        - uint8[]
        - uint8[N, B]
        - {type: float32, value: 0.5}
        - uint8[]
    attributes: {axis: -1}
    outputs: {Y: "uint8[N, A + B]"}
  - inputs:
      Y_scale: {type: float32, value: 0.5}
      Y_zero_point: uint8[]
      inputs:
        - uint8[2, 3]
        - {type: float32, value: 0.5}
        - uint8[]
        - uint8[4, 3]
        - {type: float32, value: 0.5}
        - uint8[]
    attributes: {axis: 1}
    error: may differ only at axis 1
---
op: QLinearAveragePool
domain: com.microsoft
doc: AveragePool, with the channels first or last.
types:
  T: [int8, uint8]
inputs:
  X: T[batch, *size, channels] if channels_last else T[batch, channels, *size]
  x_scale: float32
  x_zero_point: T | None
  y_scale: float32
  y_zero_point: T | None
attributes:
  kernel_shape: ints
  auto_pad: {type: string, default: NOTSET}
  ceil_mode: {type: int, default: 0}
  channels_last: {type: int, default: 0}
  count_include_pad: {type: int, default: 0}
  pads: {type: ints, optional: true}
  strides: {type: ints, optional: true}
let:
  result: pool_size(size, kernel_shape, strides, None, pads, auto_pad, ceil_mode)
outputs:
  Y: T[batch, *result, channels] if channels_last else T[batch, channels, *result]
examples:
  - inputs:
      X: uint8[N, C, 2 * H, 2 * W]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
    attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    outputs: {Y: "uint8[N, C, H, W]"}
  - inputs:
      X: uint8[N, L + 2, C]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
    attributes: {kernel_shape: [3], channels_last: 1}
    outputs: {Y: "uint8[N, L, C]"}
---
op: QLinearGlobalAveragePool
domain: com.microsoft
doc: GlobalAveragePool, with the channels first or last.
types:
  T: [int8, uint8]
inputs:
  X: T[batch, *size, channels] if channels_last else T[batch, channels, *size]
  x_scale: float32
  x_zero_point: T
  y_scale: float32
  y_zero_point: T
attributes:
  channels_last: {type: int, default: 0}
let:
  ones: "[1] * len(size)"
outputs:
  Y: T[batch, *ones, channels] if channels_last else T[batch, channels, *ones]
examples:
  - inputs:
      X: uint8[N, C, H, W]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
    outputs: {Y: "uint8[N, C, 1, 1]"}
  - inputs:
      X: int8[N, H, W, C]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: int8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: int8[]
    attributes: {channels_last: 1}
    outputs: {Y: "int8[N, 1, 1, C]"}
---
op: QLinearReduceMean
domain: com.microsoft
doc: The mean along some axes.
types:
  T: [int8, uint8]
inputs:
  data: T[*dims]
  data_scale: float32
  data_zero_point: T | None
  reduced_scale: float32
  reduced_zero_point: T | None
attributes:
  axes: ints
  keepdims: int
outputs:
  reduced: T[*reduced(dims, axes, keepdims)]
examples:
  - inputs:
      data: uint8[N, C, L]
      data_scale: {type: float32, value: 0.5}
      data_zero_point: uint8[]
      reduced_scale: {type: float32, value: 0.5}
      reduced_zero_point: uint8[]
    attributes: {axes: [-1], keepdims: 1}
    outputs: {reduced: "uint8[N, C, 1]"}
---
op: ReduceSumInteger
domain: com.microsoft
doc: The sum along some axes, in 32 bits.
types:
  T: [int8, uint8]
inputs:
  data: T[*dims]
attributes:
  axes: ints
  keepdims: int
let:
  wide: uint32 if T == uint8 else int32
outputs:
  reduced: wide[*reduced(dims, axes, keepdims)]
examples:
  - inputs: {data: "int8[N, C, L]"}
    attributes: {axes: [1], keepdims: 0}
    outputs: {reduced: "int32[N, L]"}
---
op: QuantizeBFP
domain: com.microsoft
doc: Turns a tensor into a blob of block floating point, with its shape and strides beside it.
types:
  T: [float32, float16, bfloat16]
inputs:
  x: T[*dims]
attributes:
  bfp_type: int
  block_dim: {type: int, default: -1}
outputs:
  y: uint8[_]
  shape:
    type: int64[len(dims)]
    value: dims
  strides: int64[len(dims)]
examples:
  - inputs: {x: "float32[M, N]"}
    attributes: {bfp_type: 0}
    outputs: {y: "uint8[?]", shape: "int64[2]", strides: "int64[2]"}
---
op: DequantizeBFP
domain: com.microsoft
doc: Turns a blob of block floating point back into a tensor.
inputs:
  x: uint8[_]
  shape: int64[rank]
  strides: int64[rank]
attributes:
  bfp_type: int
  block_dim: {type: int, default: -1}
  dtype: {type: dtype, default: float32}
outputs:
  y: dtype[*shape.value]
examples:
  - inputs: {x: "uint8[L]", shape: {type: int64, value: [M, N]}, strides: {type: int64, value: [N, 1]}}
    attributes: {bfp_type: 0}
    outputs: {y: "float32[M, N]"}
