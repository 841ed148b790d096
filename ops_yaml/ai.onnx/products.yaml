use: [products]
---
op: MatMul
domain: ai.onnx
doc: The matrix product, by numpy's rule.
inputs:
  x: T[*a]
  y: T[*b]
require:
  - check: matmul_fits(a, b)
    message: the inner dims of {a} and {b} differ
outputs:
  z: T[*matmul(a, b)]
macs: matmul_macs(a, b)
examples:
  - inputs: {x: "float32[B, 1, N, 4]", y: "float32[2, 4, M]"}
    outputs: {z: "float32[B, 2, N, M]"}
    macs: 8 * B * N * M
  - {inputs: {x: "float32[N, 4]", y: "float32[4]"}, outputs: {z: "float32[N]"}, macs: 4 * N}
  - {inputs: {x: "float32[4]", y: "float32[B, 4, M]"}, outputs: {z: "float32[B, M]"}, macs: 4 * B * M}
  - {inputs: {x: "float32[N, 4]", y: "float32[5, 3]"}, error: "the inner dims of [N, 4] and [5, 3] differ"}
---
op: MatMulInteger
domain: ai.onnx
doc: The matrix product of quantised tensors, in int32.
inputs:
  x: T1[*a]
  y: T2[*b]
  x_zero_point: T1
  y_zero_point: T2
require:
  - matmul_fits(a, b)
outputs:
  z: int32[*matmul(a, b)]
macs: matmul_macs(a, b)
examples:
  - {inputs: {x: "uint8[B, N, 4]", y: "uint8[4, M]"}, outputs: {z: "int32[B, N, M]"}, macs: 4 * B * N * M}
---
op: QLinearMatMul
domain: ai.onnx
doc: The matrix product of quantised tensors, quantised again.
inputs:
  x: T1[*a]
  x_scale: S
  x_zero_point: T1
  y: T2[*b]
  y_scale: S
  y_zero_point: T2
  z_scale: S
  z_zero_point: T3
require:
  - matmul_fits(a, b)
outputs:
  z: T3[*matmul(a, b)]
macs: matmul_macs(a, b)
examples:
  - inputs:
      x: uint8[N, 4]
      x_scale: float32[]
      x_zero_point: uint8[]
      y: uint8[4, M]
      y_scale: float32[]
      y_zero_point: uint8[]
      z_scale: float32[]
      z_zero_point: uint8[]
    outputs: {z: "uint8[N, M]"}
    macs: 4 * N * M
---
op: Gemm
domain: ai.onnx
doc: The product of two matrices, either of which may be transposed, plus a bias. ONNX Runtime takes a vector as one row.
inputs:
  a: T[K, M] if transA else T[M, K] | T[K]
  b: T[N, K] if transB else T[K, N]
  c: T[*bias]
let:
  rows: 1 if M is None else M
require:
  - check: c is None or len(bias) <= 2 and all(n == 1 or n == m for n, m in zip(reversed(bias), [N, rows]))
    message: the bias {bias} does not broadcast to {[rows, N]}
outputs:
  y: T[rows, N]
macs: rows * N * K
examples:
  - inputs: {a: "float32[M, 4]", b: "float32[5, 4]", c: "float32[5]"}
    attributes: {transB: 1}
    outputs: {y: "float32[M, 5]"}
    macs: 20 * M
  - inputs: {a: "float32[4, M]", b: "float32[4, N]"}
    attributes: {transA: 1}
    outputs: {y: "float32[M, N]"}
    macs: 4 * M * N
---
op: Gemm
domain: ai.onnx
since: 29
doc: Multiplies each vector of `a` by one matrix, and adds a bias.
inputs:
  a: T[*batch, K, M] | T[K] if transA else T[*batch, M, K] | T[K]
  b: T[N, K] if transB else T[K, N]
  c: T
outputs:
  y: T[N] if a.rank == 1 else T[*batch, M, N]
macs: prod(a.shape) * N
examples:
  - {inputs: {a: "float32[B, M, 4]", b: "float32[4, 5]"}, outputs: {y: "float32[B, M, 5]"}, macs: 20 * B * M}
  - {inputs: {a: "float32[4]", b: "float32[5, 4]"}, attributes: {transB: 1}, outputs: {y: "float32[5]"}, macs: 20}
---
op: GroupedMatMul
domain: ai.onnx
since: 29
doc: Multiplies each row by the weights of the groups that are picked for it.
inputs:
  x: T[M, K]
  weights: T[G, N, K] if transB else T[G, K, N]
  group_indices: I[M, picks]
  bias: T[G, N] | None
attributes:
  transB: {type: int, default: 0}
outputs:
  y: T[M, picks, N]
macs: M * picks * N * K
examples:
  - inputs: {x: "float32[M, 4]", weights: "float32[3, 4, 5]", group_indices: "int64[M, 2]"}
    outputs: {y: "float32[M, 2, 5]"}
    macs: 40 * M
---
op: Einsum
domain: ai.onnx
doc: A sum of products, in Einstein's notation.
inputs:
  operands:
    type: T[*dims]
    variadic: [dims]
outputs:
  result: T[*einsum(equation, dims)]
macs: einsum_macs(equation, dims)
examples:
  - inputs: {operands: ["float32[1, M, 4]", "float32[B, 4, K]"]}
    attributes: {equation: "...ij,...jk->...ik"}
    outputs: {result: "float32[B, M, K]"}
    macs: 4 * B * M * K
  - {inputs: {operands: ["float32[N, 3]"]}, attributes: {equation: ji}, outputs: {result: "float32[3, N]"}, macs: 0}
---
op: Det
domain: ai.onnx
doc: The determinant of each square matrix.
inputs:
  x: T[*batch, n, n]
outputs:
  y: T[*batch]
examples:
  - {inputs: {x: "float32[B, 3, 3]"}, outputs: {y: "float32[B]"}}
