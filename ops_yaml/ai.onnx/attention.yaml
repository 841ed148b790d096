op: Attention
domain: ai.onnx
doc: Scaled dot-product attention, with heads as an axis of their own or packed into the last one.
inputs:
  query: T1[batch, heads, seq, head] | T1[batch, seq, width]
  key: T1[batch, kv_heads, kv_seq, head] | T1[batch, kv_seq, key_width]
  value: T2[batch, kv_heads, kv_seq, value_head] | T2[batch, kv_seq, value_width]
  attn_mask: U
  past_key: T1[batch, _, past, _]
  past_value: T2[batch, _, past, _]
  nonpad_kv_seqlen: int64[batch]
let:
  packed: query.rank == 3
  q_heads: q_num_heads if packed else heads
  groups: kv_num_heads if packed else kv_heads
  key_size: key_width // groups if packed else head
  value_size: value_width // groups if packed else value_head
  total: kv_seq + (past if past_key else 0)
require:
  - check: not packed or q_num_heads and kv_num_heads
    message: inputs of rank 3 need q_num_heads and kv_num_heads
outputs:
  y: T1[batch, seq, q_heads * value_size] if packed else T1[batch, q_heads, seq, value_size]
  present_key: T1[batch, groups, total, key_size]
  present_value: T2[batch, groups, total, value_size]
  qk_matmul_output: T1[batch, q_heads, seq, total]
macs: batch * q_heads * seq * total * (key_size + value_size)
examples:
  - inputs:
      query: float32[B, 4, S, 8]
      key: float32[B, 2, S, 8]
      value: float32[B, 2, S, 6]
      past_key: float32[B, 2, P, 8]
      past_value: float32[B, 2, P, 6]
    outputs: {y: "float32[B, 4, S, 6]", present_key: "float32[B, 2, P + S, 8]", present_value: "float32[B, 2, P + S, 6]"}
    macs: 56 * B * S * (P + S)
  - inputs: {query: "float32[B, S, 32]", key: "float32[B, K, 16]", value: "float32[B, K, 12]"}
    attributes: {q_num_heads: 4, kv_num_heads: 2}
    outputs: {y: "float32[B, S, 24]"}
    macs: 56 * B * S * K
---
op: LinearAttention
domain: ai.onnx
since: 27
doc: Attention as a recurrence over a state of fixed size.
inputs:
  query: T[batch, seq, width]
  key: T[batch, seq, kv_num_heads * head]
  value: T[batch, seq, value_width]
  past_state: S[*state] | None
  decay: T[batch, seq, _] | None
  beta: T[batch, seq, _] | None
attributes:
  q_num_heads: int
  kv_num_heads: int
  v_num_heads: {type: int, default: 0}
  update_rule: {type: string, default: gated_delta}
  chunk_size: {type: int, default: 64}
  scale: {type: float, default: 0.0}
let:
  head: width // q_num_heads
  value_heads: v_num_heads or kv_num_heads
  state: (batch, value_heads, head, value_width // value_heads)
  kind: S or T
outputs:
  output: T[batch, seq, (v_num_heads or q_num_heads) * state[3]]
  present_state: kind[*state]
  states: {type: "kind[batch, seq, *state[1:]]", optional: true}
# Each token reads the state and adds to it. The delta rule reads it once more.
macs: >-
  batch * seq * head * state[3]
  * ((v_num_heads or q_num_heads) + value_heads * (2 if update_rule in ['delta', 'gated_delta'] else 1))
examples:
  - inputs: {query: "float32[B, L, 16]", key: "float32[B, L, 8]", value: "float32[B, L, 6]"}
    attributes: {q_num_heads: 4, kv_num_heads: 2, update_rule: linear}
    outputs: {output: "float32[B, L, 12]", present_state: "float32[B, 2, 4, 3]"}
    macs: 72 * B * L
---
op: RotaryEmbedding
domain: ai.onnx
doc: Rotates pairs of features by an angle that depends on their position.
inputs:
  x: T[*dims]
  cos_cache: T
  sin_cache: T
  position_ids: int64
outputs:
  y: T[*dims]
examples:
  - inputs: {x: "float32[B, 2, S, 8]", cos_cache: "float32[B, S, 4]", sin_cache: "float32[B, S, 4]"}
    outputs: {y: "float32[B, 2, S, 8]"}
