# Standard ops on 8-bit integers. A scale and a zero point go with each tensor.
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
