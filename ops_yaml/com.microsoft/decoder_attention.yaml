# Attention for one step of a decoder.
op: DecoderAttention
domain: com.microsoft
doc: Self- or cross-attention with a cache, in which boolean inputs choose the mode.
types:
  T: [float32, float16]
inputs:
  query: T[seq, batch, hidden]
  key: T[kv_seq, batch, hidden]
  q_weight: T[hidden, hidden]
  kv_weight: T[hidden, 2 * hidden]
  bias: T[3 * hidden]
  key_padding_mask: bool | None
  key_cache: T | None
  value_cache: T | None
  static_kv: bool
  use_past: bool
  has_layer_state: bool
  has_key_padding_mask: bool
attributes:
  num_heads: int
  mask_filter_value: {type: float, optional: true}
let:
  cached: key_cache.shape[2] if key_cache is not None else 0
  total: >-
    (cached if static_kv.value[0]
    else cached + seq) if use_past.value[0] and has_layer_state.value[0]
    else (kv_seq if static_kv.value[0]
    else seq)
outputs:
  output: T[seq, batch, hidden]
  new_key_cache: T[batch, num_heads, total, hidden // num_heads] | None
  new_value_cache: T[batch, num_heads, total, hidden // num_heads] | None
# Static keys and values are projected only until they are in the cache.
macs: >-
  batch * hidden * (seq * hidden + 2 * seq * total + 2 * hidden
  * ((0 if use_past.value[0] and has_layer_state.value[0] else kv_seq) if static_kv.value[0] else seq))
examples:
  - inputs:
      query: float32[S, B, 8]
      key: float32[P, B, 8]
      q_weight: float32[8, 8]
      kv_weight: float32[8, 16]
      bias: float32[24]
      key_cache: float32[B, 2, P, 4]
      value_cache: float32[B, 2, P, 4]
      static_kv: {type: bool, value: [false]}
      use_past: {type: bool, value: [true]}
      has_layer_state: {type: bool, value: [true]}
      has_key_padding_mask: {type: bool, value: [false]}
    attributes: {num_heads: 2}
    outputs:
      output: float32[S, B, 8]
      new_key_cache: float32[B, 2, P + S, 4]
      new_value_cache: float32[B, 2, P + S, 4]
    macs: 192 * B * S + 16 * B * S * (P + S)
---
op: DecoderMaskedSelfAttention
domain: com.microsoft
doc: Self-attention for one new token, with the projections built in and a cache of fixed size.
types:
  T: [float32, float16]
inputs:
  input: T[batch, 1, width]
  weights: T[width, projected]
  bias: T[projected]
  mask_index: int32 | None
  past: T[2, batch, num_heads, capacity, head]
  attention_bias: T | None
  past_sequence_length: int32
  beam_width: int32 | None
  cache_indirection: int32 | None
attributes:
  num_heads: int
  do_rotary: {type: int, optional: true}
  mask_filter_value: {type: float, optional: true}
  past_present_share_buffer: {type: int, optional: true}
  scale: {type: float, optional: true}
outputs:
  output: T[batch, 1, projected // 3]
  present: T[2, batch, num_heads, capacity, head]
macs: batch * (width * projected + 2 * (past_sequence_length.value[0] + 1) * (projected // 3))
examples:
  - inputs:
      input: float32[B, 1, 5]
      weights: float32[5, 192]
      bias: float32[192]
      past: float32[2, B, 2, P + 1, 32]
      past_sequence_length: {type: int32, value: [P]}
    attributes: {num_heads: 2, past_present_share_buffer: 1}
    outputs: {output: "float32[B, 1, 64]", present: "float32[2, B, 2, P + 1, 32]"}
    macs: 960 * B + 128 * B * (P + 1)
---
op: DecoderMaskedMultiHeadAttention
domain: com.microsoft
doc: Self- or cross-attention for one new token that is already projected, with a cache of fixed size.
types:
  T: [float32, float16]
inputs:
  query: T[batch, 1, width]
  key: T[batch, 1, width] | T[batch, num_heads, kv_seq, _] | None
  value: T[batch, 1, width] | T[batch, num_heads, kv_seq, _] | None
  mask_index: int32 | None
  attention_bias: T | None
  past_key: T[batch, num_heads, capacity, head] | None
  past_value: T[batch, num_heads, capacity, head] | None
  past_sequence_length: int32 | None
  beam_width: int32 | None
  cache_indirection: int32 | None
  bias: T | None
attributes:
  num_heads: int
  mask_filter_value: {type: float, optional: true}
  output_qk: {type: int, optional: true}
  past_present_share_buffer: {type: int, optional: true}
  scale: {type: float, optional: true}
let:
  # Without key, query holds all three.
  hidden: width // 3 if key is None else width
  total: (kv_seq if key.rank == 4 else 1) + (0 if past_key is None else past_sequence_length.value[0])
outputs:
  output: T[batch, 1, hidden]
  present_key:
    type: T[batch, num_heads, total if past_key is None else capacity, hidden // num_heads]
    optional: true
  present_value:
    type: T[batch, num_heads, total if past_key is None else capacity, hidden // num_heads]
    optional: true
  qk: T[batch, num_heads, 1, total] | None
macs: 2 * batch * total * hidden
examples:
  - inputs:
      query: float32[B, 1, 8]
      key: float32[B, 1, 8]
      value: float32[B, 1, 8]
      past_key: float32[B, 2, P + 3, 4]
      past_value: float32[B, 2, P + 3, 4]
      past_sequence_length: {type: int32, value: [P]}
    attributes: {num_heads: 2, past_present_share_buffer: 1, output_qk: 1}
    outputs:
      output: float32[B, 1, 8]
      present_key: float32[B, 2, P + 3, 4]
      present_value: float32[B, 2, P + 3, 4]
      qk: float32[B, 2, 1, P + 1]
    macs: 16 * B * (P + 1)
  - inputs: {query: "float32[B, 1, 8]", key: "float32[B, 2, L, 4]", value: "float32[B, 2, L, 4]"}
    attributes: {num_heads: 2}
    outputs: {output: "float32[B, 1, 8]"}
