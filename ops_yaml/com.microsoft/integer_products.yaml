# Matrix products of integers.
use: [products]
---
op: QGemm
domain: com.microsoft
doc: Gemm on 8-bit integers; the result is quantised if it has a zero point, and float32 otherwise.
types:
  TA: [int8, uint8]
  TB: [int8, uint8]
  TYZ: [int8, uint8]
inputs:
  # The kernel reads a vector as one row.
  A: TA[k, m] | TA[m] if transA else TA[m, k] | TA[k]
  a_scale: float32
  a_zero_point: TA
  B: TB[n, k] if transB else TB[k, n]
  b_scale: float32
  b_zero_point: TB
  C: int32 | None
  y_scale: float32 | None
  y_zero_point: TYZ | None
attributes:
  alpha: {type: float, default: 1.0}
  transA: {type: int, default: 0}
  transB: {type: int, default: 0}
let:
  result: float32 if y_zero_point is None else TYZ
require:
  - check: y_zero_point is None or y_scale is not None
    message: y_zero_point needs y_scale
outputs:
  Y: result[1 if m is None else m, n]
macs: prod(A.shape) * n
examples:
  - inputs:
      A: uint8[M, K]
      a_scale: float32[]
      a_zero_point: uint8[]
      B: int8[N, K]
      b_scale: float32[]
      b_zero_point: int8[]
      C: int32[N]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
    attributes: {transB: 1}
    outputs: {Y: "uint8[M, N]"}
    macs: M * N * K
  - inputs:
      A: uint8[K, M]
      a_scale: float32[]
      a_zero_point: uint8[]
      B: uint8[K, N]
      b_scale: float32[]
      b_zero_point: uint8[]
    attributes: {transA: 1}
    outputs: {Y: "float32[M, N]"}
---
op: MatMulInteger16
domain: com.microsoft
doc: MatMul on 16-bit integers.
types:
  T1: [int16, uint16]
  T2: [int16, uint16]
inputs:
  A: T1
  B: T2
require:
  - check: matmul_fits(A.shape, B.shape)
    message: can't multiply {A.shape} by {B.shape}
outputs:
  Y: int32[*matmul(A.shape, B.shape)]
macs: matmul_macs(A.shape, B.shape)
examples:
  - inputs: {A: "int16[H, M, K]", B: "int16[K, N]"}
    outputs: {Y: "int32[H, M, N]"}
    macs: H * M * N * K
---
op: MatMulIntegerToFloat
domain: com.microsoft
doc: MatMul on 8-bit integers, scaled to floats.
types:
  T1: [int8, uint8]
  T2: [int8, uint8]
  T3: [float32, float16]
inputs:
  A: T1
  B: T2
  a_scale: T3
  b_scale: T3
  a_zero_point: T1 | None
  b_zero_point: T2 | None
  bias: T3 | None
require:
  - check: matmul_fits(A.shape, B.shape)
    message: can't multiply {A.shape} by {B.shape}
outputs:
  Y: T3[*matmul(A.shape, B.shape)]
macs: matmul_macs(A.shape, B.shape)
examples:
  - inputs: {A: "uint8[H, M, K]", B: "int8[K, N]", a_scale: "float32[1]", b_scale: "float32[N]", bias: "float32[N]"}
    outputs: {Y: "float32[H, M, N]"}
    macs: H * M * N * K
---
op: DynamicQuantizeMatMul
domain: com.microsoft
doc: Quantises A by its own range, multiplies it by 8-bit weights, and scales the result to floats.
types:
  T2: [int8, uint8]
inputs:
  A: float32
  B: T2
  b_scale: float32
  b_zero_point: T2 | None
  bias: float32 | None
require:
  - check: matmul_fits(A.shape, B.shape)
    message: can't multiply {A.shape} by {B.shape}
outputs:
  Y: float32[*matmul(A.shape, B.shape)]
macs: matmul_macs(A.shape, B.shape)
examples:
  - inputs:
      A: float32[H, M, K]
      B: uint8[K, N]
      b_scale: float32[N]
      b_zero_point: uint8[N]
      bias: float32[N]
    outputs: {Y: "float32[H, M, N]"}
    macs: H * M * N * K
