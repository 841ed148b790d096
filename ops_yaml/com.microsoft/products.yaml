# Matrix products, with what is fused into them.
use: [products]
functions:
  rolled(dims, roll): "[*dims[1:-1], dims[0], dims[-1]] if roll else dims"
  swapped(dims, swap): "[*dims[:-2], dims[-1], dims[-2]] if swap and len(dims) > 1 else dims"
---
op: FusedMatMul
domain: com.microsoft
doc: A scaled MatMul that can transpose either side, and move its first axis behind the batch axes.
types:
  T: floating
inputs:
  A: T
  B: T
attributes:
  alpha: {type: float, default: 1.0}
  transA: {type: int, default: 0}
  transB: {type: int, default: 0}
  transBatchA: {type: int, default: 0}
  transBatchB: {type: int, default: 0}
let:
  a: swapped(rolled(A.shape, transBatchA), transA)
  b: swapped(rolled(B.shape, transBatchB), transB)
require:
  - check: matmul_fits(a, b)
    message: can't multiply {a} by {b}
outputs:
  Y: T[*matmul(a, b)]
macs: matmul_macs(a, b)
examples:
  - inputs: {A: "float32[H, M, K]", B: "float32[H, N, K]"}
    attributes: {transB: 1}
    outputs: {Y: "float32[H, M, N]"}
    macs: H * M * N * K
  - inputs: {A: "float32[K, H, G, M]", B: "float32[N, H, G, K]"}
    attributes: {transA: 1, transB: 1, transBatchA: 1, transBatchB: 1}
    outputs: {Y: "float32[H, G, M, N]"}
  - inputs: {A: "float32[K]", B: "float32[K, N]"}
    attributes: {transA: 1}
    outputs: {Y: "float32[N]"}
  - inputs: {A: "float32[2, 3]", B: "float32[4, 5]"}
    error: can't multiply
---
op: FusedMatMulActivation
domain: com.microsoft
doc: FusedMatMul with an activation after it.
types:
  T: floating
inputs:
  A: T
  B: T
attributes:
  activation: string
  activation_alpha: {type: float, optional: true}
  activation_axis: {type: int, optional: true}
  activation_beta: {type: float, optional: true}
  activation_gamma: {type: float, optional: true}
  alpha: {type: float, default: 1.0}
  transA: {type: int, default: 0}
  transB: {type: int, default: 0}
  transBatchA: {type: int, default: 0}
  transBatchB: {type: int, default: 0}
let:
  a: swapped(rolled(A.shape, transBatchA), transA)
  b: swapped(rolled(B.shape, transBatchB), transB)
require:
  - check: matmul_fits(a, b)
    message: can't multiply {a} by {b}
outputs:
  Y: T[*matmul(a, b)]
macs: matmul_macs(a, b)
examples:
  - inputs: {A: "float32[H, M, K]", B: "float32[H, N, K]"}
    attributes: {activation: Relu, transB: 1}
    outputs: {Y: "float32[H, M, N]"}
    macs: H * M * N * K
---
op: TransposeMatMul
domain: com.microsoft
doc: The older FusedMatMul, which leaves the batch axes in place.
types:
  T: floating
inputs:
  A: T
  B: T
attributes:
  alpha: {type: float, default: 1.0}
  transA: {type: int, default: 0}
  transB: {type: int, default: 0}
let:
  a: swapped(A.shape, transA)
  b: swapped(B.shape, transB)
require:
  - check: matmul_fits(a, b)
    message: can't multiply {a} by {b}
outputs:
  Y: T[*matmul(a, b)]
macs: matmul_macs(a, b)
examples:
  - inputs: {A: "float32[H, K, M]", B: "float32[K, N]"}
    attributes: {transA: 1}
    outputs: {Y: "float32[H, M, N]"}
    macs: H * M * N * K
---
op: GemmFastGelu
domain: com.microsoft
doc: MatMul, then FastGelu.
types:
  T: [float32, float16, bfloat16]
inputs:
  X: T
  W: T
  bias: T[_] | None
require:
  - check: matmul_fits(X.shape, W.shape)
    message: can't multiply {X.shape} by {W.shape}
outputs:
  Y: T[*matmul(X.shape, W.shape)]
macs: matmul_macs(X.shape, W.shape)
examples:
  - inputs: {X: "float32[B, S, K]", W: "float32[K, N]", bias: "float32[N]"}
    outputs: {Y: "float32[B, S, N]"}
    macs: B * S * K * N
---
op: FusedGemm
domain: com.microsoft
doc: Gemm with an activation after it.
types:
  T: [float32, float16, float64, uint32, uint64, int32, int64]
inputs:
  # The kernel reads a vector as one row.
  A: T[k, m] | T[m] if transA else T[m, k] | T[k]
  B: T[n, k] if transB else T[k, n]
  C: T | None
attributes:
  activation: {type: string, optional: true}
  activation_alpha: {type: float, optional: true}
  activation_beta: {type: float, optional: true}
  activation_gamma: {type: float, optional: true}
  alpha: {type: float, default: 1.0}
  beta: {type: float, default: 1.0}
  transA: {type: int, default: 0}
  transB: {type: int, default: 0}
outputs:
  Y: T[1 if m is None else m, n]
macs: prod(A.shape) * n
examples:
  - inputs: {A: "float32[M, K]", B: "float32[N, K]", C: "float32[N]"}
    attributes: {activation: Relu, transB: 1}
    outputs: {Y: "float32[M, N]"}
    macs: M * N * K
  - inputs: {A: "float32[K]", B: "float32[K, N]"}
    attributes: {activation: Relu}
    outputs: {Y: "float32[1, N]"}
---
op: GemmFloat8
domain: com.microsoft
doc: Gemm on 8-bit floats, with a scale for each side.
types:
  TA: [float32, float16, bfloat16, float8e4m3fn, float8e5m2]
  TB: [float32, float16, bfloat16, float8e4m3fn, float8e5m2]
  TC: [float32, float16, bfloat16]
inputs:
  A: TA[k, m] if transA else TA[m, k]
  B: TB[n, k] if transB else TB[k, n]
  C: TC | None
  scaleA: float32 | None
  scaleB: float32 | None
  scaleY: float32 | None
attributes:
  activation: {type: string, optional: true}
  alpha: {type: float, default: 1.0}
  beta: {type: float, default: 0.0}
  dtype: {type: dtype, default: float32}
  transA: {type: int, default: 0}
  transB: {type: int, default: 0}
outputs:
  Y: dtype[m, n]
macs: m * n * k
examples:
  - inputs: {A: "float8e4m3fn[M, K]", B: "float8e4m3fn[N, K]"}
    attributes: {transB: 1, dtype: 10}
    outputs: {Y: "float16[M, N]"}
    macs: M * N * K
---
op: SparseToDenseMatMul
domain: com.microsoft
doc: Multiplies a sparse matrix by a dense one.
types:
  T: [float32, float64, int64, int32, uint64, uint32]
  T1: [float32, float64, int64, int32, uint64, uint32]
inputs:
  A: T[k, m] if transA else T[m, k]
  B: T1[n, k] if transB else T1[k, n]
attributes:
  alpha: {type: float, default: 1.0}
  transA: {type: int, default: 0}
  transB: {type: int, default: 0}
outputs:
  Y: T1[m, n]
# As if A were dense.
macs: m * n * k
examples:
  - inputs: {A: "float32[M, K]", B: "float32[K, N]"}
    outputs: {Y: "float32[M, N]"}
    macs: M * N * K
---
op: CDist
domain: com.microsoft
doc: The distance from each row of A to each row of B.
types:
  T: [float32, float64]
inputs:
  A: T[m, width]
  B: T[n, width]
attributes:
  metric: {type: string, default: sqeuclidean}
outputs:
  C: T[m, n]
macs: m * n * width
examples:
  - inputs: {A: "float32[M, K]", B: "float32[N, K]"}
    outputs: {C: "float32[M, N]"}
    macs: M * N * K
---
op: Inverse
domain: com.microsoft
doc: The inverse of each matrix in the last two axes.
types:
  T: [float32, float16, float64]
inputs:
  X: T[*batch, n, n]
outputs:
  Y: T[*batch, n, n]
examples:
  - inputs: {X: "float32[B, N, N]"}
    outputs: {Y: "float32[B, N, N]"}
