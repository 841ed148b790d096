# Ops on int8 tensors that lie in memory in one of cuBLASLt's orders. The order does not change a shape.
use: [products]
---
op: QuantizeWithOrder
domain: com.microsoft
doc: Quantises floats to int8, and changes their order in memory.
types:
  T: [float32, float16]
inputs:
  input: T[*dims]
  scale_input: float32
attributes:
  order_input: int
  order_output: int
outputs:
  output: int8[*dims]
examples:
  - inputs: {input: "float32[B, M, 32]", scale_input: "float32[]"}
    attributes: {order_input: 1, order_output: 2}
    outputs: {output: "int8[B, M, 32]"}
---
op: DequantizeWithOrder
domain: com.microsoft
doc: Dequantises int8 to floats, and changes their order in memory.
inputs:
  input: int8[*dims]
  scale_input: float32
attributes:
  order_input: int
  order_output: int
  to: dtype
outputs:
  output: to[*dims]
examples:
  - inputs: {input: "int8[B, M, 32]", scale_input: "float32[]"}
    attributes: {order_input: 2, order_output: 1, to: 10}
    outputs: {output: "float16[B, M, 32]"}
---
op: QOrderedGelu
domain: com.microsoft
doc: Gelu of each element.
inputs:
  X: int8[*dims]
  scale_X: float32
  scale_Y: float32
attributes:
  order_X: {type: int, optional: true}
  order_Y: {type: int, optional: true}
outputs:
  Y: int8[*dims]
examples:
  - inputs: {X: "int8[B, M, 32]", scale_X: "float32[]", scale_Y: "float32[]"}
    outputs: {Y: "int8[B, M, 32]"}
---
op: QOrderedLayerNormalization
domain: com.microsoft
doc: Normalises the axes from `axis` on.
types:
  T: [float32, float16]
inputs:
  X: int8[*dims]
  scale_X: float32
  scale: T
  B: T | None
  scale_Y: float32
attributes:
  axis: {type: int, default: -1}
  epsilon: {type: float, default: 1e-5}
  order_X: {type: int, default: 1}
  order_Y: {type: int, default: 1}
outputs:
  Y: int8[*dims]
examples:
  - inputs: {X: "int8[N, M, 32]", scale_X: "float32[]", scale: "float32[32]", B: "float32[32]", scale_Y: "float32[]"}
    outputs: {Y: "int8[N, M, 32]"}
---
op: QOrderedMatMul
domain: com.microsoft
doc: MatMul, with an optional bias and addend.
inputs:
  A: int8
  scale_A: float32
  B: int8
  scale_B: float32
  scale_Y: float32
  bias: float32 | None
  C: int8 | None
  scale_C: float32 | None
attributes:
  order_A: int
  order_B: int
  order_Y: int
require:
  - check: matmul_fits(A.shape, B.shape)
    message: can't multiply {A.shape} by {B.shape}
outputs:
  Y: int8[*matmul(A.shape, B.shape)]
macs: matmul_macs(A.shape, B.shape)
examples:
  - inputs: {A: "int8[H, M, 32]", scale_A: "float32[]", B: "int8[32, 64]", scale_B: "float32[]", scale_Y: "float32[]"}
    attributes: {order_A: 1, order_B: 0, order_Y: 1}
    outputs: {Y: "int8[H, M, 64]"}
    macs: 2048 * H * M
---
op: QOrderedAttention
domain: com.microsoft
doc: Multi-head self-attention, with the projections built in.
inputs:
  input: int8[batch, seq, width]
  scale_input: float32
  scale_Q_gemm: float32
  scale_K_gemm: float32
  scale_V_gemm: float32
  Q_weight: int8[width, _]
  K_weight: int8[width, _]
  V_weight: int8[width, hidden]
  scale_Q_weight: float32
  scale_K_weight: float32
  scale_V_weight: float32
  Q_bias: float32
  K_bias: float32
  V_bias: float32
  scale_QKT_gemm: float32 | None
  scale_QKT_softmax: float32 | None
  scale_values_gemm: float32
  mask_index: int32 | None
  past: int8 | None
  attention_bias: float32 | None
attributes:
  num_heads: int
  order_input: int
  order_output: int
  order_weight: int
  qkv_hidden_sizes: {type: ints, optional: true}
  unidirectional: {type: int, default: 0}
outputs:
  output: int8[batch, seq, hidden]
macs: >-
  batch * seq * (width * (Q_weight.shape[1] + K_weight.shape[1] + hidden)
  + (seq if past is None else past.shape[3] + seq) * (Q_weight.shape[1] + hidden))
examples:
  - inputs:
      input: int8[B, S, 32]
      scale_input: float32[]
      scale_Q_gemm: float32[]
      scale_K_gemm: float32[]
      scale_V_gemm: float32[]
      Q_weight: int8[32, 32]
      K_weight: int8[32, 32]
      V_weight: int8[32, 32]
      scale_Q_weight: float32[32]
      scale_K_weight: float32[32]
      scale_V_weight: float32[32]
      Q_bias: float32[32]
      K_bias: float32[32]
      V_bias: float32[32]
      scale_values_gemm: float32[]
    attributes: {num_heads: 2, order_input: 1, order_weight: 0, order_output: 1}
    outputs: {output: "int8[B, S, 32]"}
    macs: 3072 * B * S + 64 * B * S * S
---
op: QOrderedLongformerAttention
domain: com.microsoft
doc: Self-attention within a sliding window, in which flagged tokens attend to all.
inputs:
  input: int8[batch, seq, hidden]
  scale_input: float32
  weight: int8
  scale_weight: float32
  bias: float32
  scale_bias: float32
  scale_qkv_gemm: float32
  mask: float16[batch, seq]
  global_weight: int8
  scale_global_weight: float32
  global_bias: float32
  scale_global_gemm: float32
  is_global:
    type: int32[batch, seq]
    name: global
  scale_output: float32
attributes:
  num_heads: int
  order_global_weight: int
  order_input: int
  order_output: int
  order_weight: int
  window: int
outputs:
  output: int8[batch, seq, hidden]
# Without the work for global tokens, whose number depends on the data.
macs: batch * seq * hidden * (3 * hidden + 2 * (2 * window + 1))
examples:
  - inputs:
      input: int8[B, 4 * S, 32]
      scale_input: float32[]
      weight: int8[32, 96]
      scale_weight: float32[]
      bias: float32[96]
      scale_bias: float32[]
      scale_qkv_gemm: float32[]
      mask: float16[B, 4 * S]
      global_weight: int8[32, 96]
      scale_global_weight: float32[]
      global_bias: float32[96]
      scale_global_gemm: float32[]
      is_global: int32[B, 4 * S]
      scale_output: float32[]
    attributes: {num_heads: 2, window: 2, order_input: 1, order_weight: 0, order_global_weight: 0, order_output: 1}
    outputs: {output: "int8[B, 4 * S, 32]"}
    macs: 13568 * B * S
