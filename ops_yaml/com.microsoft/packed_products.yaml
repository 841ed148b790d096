# Matrix products whose weights are quantised in blocks and packed into bytes.
use: [products]
---
op: MatMulNBits
domain: com.microsoft
doc: Multiplies by a K × N matrix of 2-, 4- or 8-bit integers.
types:
  T1: [float32, float16, bfloat16]
  T3: [float32, float16, bfloat16, uint8]
inputs:
  A: T1[*batch, K]
  B: uint8
  scales: T1
  zero_points: T3 | None
  g_idx: int32 | None
  bias: T1[N] | None
attributes:
  block_size: int
  K: int
  N: int
  accuracy_level: {type: int, default: 0}
  bits: {type: int, default: 4}
  weight_prepacked: {type: int, default: 0}
outputs:
  Y: T1[*batch, N]
macs: prod(batch) * K * N
examples:
  - inputs: {A: "float32[M, S, 32]", B: "uint8[6, 1, 16]", scales: "float32[6]"}
    attributes: {K: 32, N: 6, block_size: 32}
    outputs: {Y: "float32[M, S, 6]"}
    macs: 192 * M * S
  - inputs: {A: "float32[32]", B: "uint8[6, 2, 16]", scales: "float32[6, 2]", bias: "float32[6]"}
    attributes: {K: 32, N: 6, block_size: 16, bits: 8}
    outputs: {Y: "float32[6]"}
  - inputs: {A: "float32[M, 31]", B: "uint8[6, 1, 16]", scales: "float32[6]"}
    attributes: {K: 32, N: 6, block_size: 32}
    error: it has 31 in place of
---
op: MatMulNBitsMlp
domain: com.microsoft
doc: A gated pair of MatMulNBits on one input, with an optional residual and RMS normalisation before them.
types:
  T: [float32, float16, bfloat16]
inputs:
  A: T[*batch, K]
  skip: T | None
  norm_scale: T[K] | None
  gate_B: uint8
  gate_scales: T
  gate_bias: T[N] | None
  up_B: uint8
  up_scales: T
  up_bias: T[N] | None
attributes:
  activation: string
  block_size: int
  K: int
  N: int
  accuracy_level: {type: int, default: 0}
  bits: {type: int, default: 4}
  epsilon: {type: float, default: 1e-5}
outputs:
  Y: T[*batch, N]
  input_skip_bias_sum: T[*batch, K] | None
macs: 2 * prod(batch) * K * N
examples:
  - inputs:
      A: float32[B, S, 32]
      skip: float32[B, S, 32]
      norm_scale: float32[32]
      gate_B: uint8[6, 1, 16]
      gate_scales: float32[6]
      up_B: uint8[6, 1, 16]
      up_scales: float32[6]
    attributes: {K: 32, N: 6, block_size: 32, activation: silu}
    outputs: {Y: "float32[B, S, 6]", input_skip_bias_sum: "float32[B, S, 32]"}
    macs: 384 * B * S
---
op: MatMulNBitsQkv
domain: com.microsoft
doc: RMS normalisation with an optional residual, then a MatMulNBits for each of query, key and value.
types:
  T: [float32, float16, bfloat16]
inputs:
  A: T[*batch, K]
  skip: T | None
  norm_scale: T[K]
  q_B: uint8
  q_scales: T
  q_bias: T[Nq] | None
  k_B: uint8
  k_scales: T
  k_bias: T[Nkv] | None
  v_B: uint8
  v_scales: T
  v_bias: T[Nkv] | None
attributes:
  block_size: int
  K: int
  Nkv: int
  Nq: int
  accuracy_level: {type: int, default: 0}
  bits: {type: int, default: 4}
  epsilon: {type: float, default: 1e-6}
outputs:
  Q: T[*batch, Nq]
  K: T[*batch, Nkv]
  V: T[*batch, Nkv]
  input_skip_bias_sum: T[*batch, K] | None
macs: prod(batch) * K * (Nq + 2 * Nkv)
examples:
  - inputs:
      A: float32[B, S, 32]
      skip: float32[B, S, 32]
      norm_scale: float32[32]
      q_B: uint8[16, 1, 16]
      q_scales: float32[16]
      k_B: uint8[8, 1, 16]
      k_scales: float32[8]
      v_B: uint8[8, 1, 16]
      v_scales: float32[8]
    attributes: {K: 32, Nq: 16, Nkv: 8, block_size: 32}
    outputs:
      Q: float32[B, S, 16]
      K: float32[B, S, 8]
      V: float32[B, S, 8]
      input_skip_bias_sum: float32[B, S, 32]
    macs: 1024 * B * S
---
op: MatMulNBitsQLoRA
domain: com.microsoft
doc: MatMulNBits plus a quantised low-rank adapter.
types:
  T: [float32, float16]
inputs:
  X: T[*batch, K]
  W: uint8
  scales: T
  lora_A: uint8
  lora_A_scales: T
  lora_B: uint8
  lora_B_scales: T
attributes:
  K: int
  N: int
  accuracy_level: {type: int, default: 0}
  bits: {type: int, default: 4}
  block_size: {type: int, default: 32}
  lora_bits: {type: int, default: 8}
  lora_block_size: {type: int, default: 32}
outputs:
  Y: T[*batch, N]
macs: prod(batch) * (K * N + lora_A.shape[0] * (K + N))
examples:
  - inputs:
      X: float32[B, S, 32]
      W: uint8[6, 1, 16]
      scales: float32[6, 1]
      lora_A: uint8[4, 1, 32]
      lora_A_scales: float32[4, 1]
      lora_B: uint8[6, 1, 32]
      lora_B_scales: float32[6, 1]
    attributes: {K: 32, N: 6}
    outputs: {Y: "float32[B, S, 6]"}
    macs: 344 * B * S
---
op: MatMulBnb4
domain: com.microsoft
doc: Multiplies by an N × K matrix of 4-bit floats (FP4 or NF4), transposed unless transB is 0.
types:
  T: [float32, float16, bfloat16]
inputs:
  A: T[*batch, K if transB else N]
  B: uint8
  absmax: T
attributes:
  block_size: int
  K: int
  N: int
  quant_type: int
  training_mode: {type: int, default: 0}
  transB: {type: int, default: 1}
outputs:
  Y: T[*batch, N if transB else K]
macs: prod(batch) * K * N
examples:
  - inputs: {A: "float32[M, S, 32]", B: "uint8[96]", absmax: "float32[6]"}
    attributes: {K: 32, N: 6, block_size: 32, quant_type: 1}
    outputs: {Y: "float32[M, S, 6]"}
    macs: 192 * M * S
  - inputs: {A: "float32[M, 6]", B: "uint8[96]", absmax: "float32[6]"}
    attributes: {K: 32, N: 6, block_size: 32, quant_type: 0, transB: 0}
    outputs: {Y: "float32[M, 32]"}
---
op: MatMulFpQ4
domain: com.microsoft
doc: Multiplies by a blob of 4-bit integers, whose shape as a matrix is B_shape.
inputs:
  A: float32
  B: uint8
  B_shape: int64[_]
attributes:
  blk_quant_type: {type: int, default: 1}
require:
  - check: matmul_fits(A.shape, B_shape.value)
    message: can't multiply {A.shape} by {B_shape.value}
outputs:
  Y: float32[*matmul(A.shape, B_shape.value)]
macs: matmul_macs(A.shape, B_shape.value)
examples:
  - inputs: {A: "float32[M, 32]", B: "uint8[84]", B_shape: {type: int64, value: [32, 4]}}
    outputs: {Y: "float32[M, 4]"}
    macs: 128 * M
---
op: MatMulPacked
domain: com.microsoft
doc: Multiplies by the transpose of an N × K matrix in a packed block format.
types:
  T: [float16, bfloat16]
inputs:
  A: T[*batch, K]
  B: uint8[N, _]
  global_scale: float32 | None
attributes:
  K: int
  N: int
  packed_type: int
  activation_type: {type: string, default: none}
outputs:
  Y: T[*batch, N]
macs: prod(batch) * K * N
examples:
  - inputs: {A: "float16[M, S, 32]", B: "uint8[6, 34]"}
    attributes: {K: 32, N: 6, packed_type: 8}
    outputs: {Y: "float16[M, S, 6]"}
    macs: 192 * M * S
---
op: MatMulBlockQuantizedFp4Weight
domain: com.microsoft
doc: Multiplies by the transpose of a matrix of 4-bit floats, two to a byte.
types:
  T: [float16, bfloat16]
inputs:
  A: T[*batch, 2 * row_bytes]
  B: uint8[n, row_bytes]
  weight_scale: uint8
  weight_scale_2: float32
  input_scale: float32 | None
  bias: T[n] | None
attributes:
  block_size: {type: int, default: 16}
outputs:
  Y: T[*batch, n]
macs: prod(A.shape) * n
examples:
  - inputs: {A: "float16[M, 32]", B: "uint8[N, 16]", weight_scale: "uint8[N, 2]", weight_scale_2: "float32[]"}
    outputs: {Y: "float16[M, N]"}
    macs: 32 * M * N
---
op: MatMulBlockQuantizedFp8Weight
domain: com.microsoft
doc: Multiplies by the transpose of a matrix of 8-bit floats.
types:
  T: [float16, bfloat16]
inputs:
  A: T[*batch, k]
  B: float8e4m3fn[n, k]
  b_scale: float32
  a_scale: float32 | None
  bias: T[n] | None
attributes:
  block_size: {type: int, default: 128}
outputs:
  Y: T[*batch, n]
macs: prod(batch) * k * n
examples:
  - inputs: {A: "float16[M, 128]", B: "float8e4m3fn[N, 128]", b_scale: "float32[N, 1]"}
    outputs: {Y: "float16[M, N]"}
    macs: 128 * M * N
