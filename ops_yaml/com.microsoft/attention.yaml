# Attention over padded batches.
op: Attention
domain: com.microsoft
doc: Multi-head self-attention, with the projections to query, key and value built in.
types:
  T: [float32, float16, bfloat16]
inputs:
  input: T[batch, seq, width]
  weights: T[width, projected]
  bias: T[projected] | None
  mask_index: int32 | None
  past: T[2, batch, num_heads, cached, _] | None
  attention_bias: T[_, _, seq, _] | None
  past_sequence_length: int32 | None
attributes:
  num_heads: int
  do_rotary: {type: int, optional: true}
  mask_filter_value: {type: float, optional: true}
  past_present_share_buffer: {type: int, optional: true}
  qkv_hidden_sizes: {type: ints, optional: true}
  rotary_embedding_dim: {type: int, optional: true}
  scale: {type: float, optional: true}
  unidirectional: {type: int, default: 0}
let:
  hidden: qkv_hidden_sizes[2] if qkv_hidden_sizes else projected // 3
  total: seq if past is None else cached if past_present_share_buffer else cached + seq
require:
  - check: projected == (sum(qkv_hidden_sizes) if qkv_hidden_sizes else 3 * hidden)
    message: the {projected} columns of weights don't divide into query, key and value
outputs:
  output: T[batch, seq, hidden]
  present: T[2, batch, num_heads, total, hidden // num_heads] | None
macs: >-
  batch * seq * (width * projected
  + (past_sequence_length.value[0] + seq if past is not None and past_present_share_buffer else total)
  * ((qkv_hidden_sizes[0] if qkv_hidden_sizes else hidden) + hidden))
examples:
  - inputs: {input: "float32[B, S, 5]", weights: "float32[5, 24]", bias: "float32[24]"}
    attributes: {num_heads: 2}
    outputs: {output: "float32[B, S, 8]", present: "float32[2, B, 2, S, 4]"}
    macs: 120 * B * S + 16 * B * S * S
  - inputs: {input: "float32[B, S, 5]", weights: "float32[5, 24]", bias: "float32[24]", past: "float32[2, B, 2, P, 4]"}
    attributes: {num_heads: 2}
    outputs: {output: "float32[B, S, 8]", present: "float32[2, B, 2, P + S, 4]"}
  - inputs:
      input: float32[B, S, 5]
      weights: float32[5, 22]
      bias: float32[22]
      mask_index: {type: "int32[B, S]", value: 1}
    attributes: {num_heads: 2, qkv_hidden_sizes: [8, 8, 6]}
    outputs: {output: "float32[B, S, 6]"}
  - inputs: {input: "float32[B, S, 5]", weights: "float32[5, 20]"}
    attributes: {num_heads: 2}
    error: the 20 columns of weights
---
op: QAttention
domain: com.microsoft
doc: Attention with 8-bit input and weights.
types:
  T1: [int8, uint8]
  T2: [int8, uint8]
  T3: [float32, float16]
inputs:
  input: T1[batch, seq, width]
  weight: T2[width, projected]
  bias: T3[projected]
  input_scale: T3
  weight_scale: T3
  mask_index: int32 | None
  input_zero_point: T1 | None
  weight_zero_point: T2 | None
  past: T3[2, batch, num_heads, cached, _] | None
attributes:
  num_heads: int
  do_rotary: {type: int, optional: true}
  mask_filter_value: {type: float, optional: true}
  past_present_share_buffer: {type: int, optional: true}
  scale: {type: float, optional: true}
  unidirectional: {type: int, default: 0}
let:
  hidden: projected // 3
  total: seq if past is None else cached if past_present_share_buffer else cached + seq
outputs:
  output: T3[batch, seq, hidden]
  present: T3[2, batch, num_heads, total, hidden // num_heads] | None
macs: batch * seq * (width * projected + 2 * total * hidden)
examples:
  - inputs:
      input: uint8[B, S, 5]
      weight: uint8[5, 24]
      bias: float32[24]
      input_scale: float32[]
      weight_scale: float32[]
    attributes: {num_heads: 2}
    outputs: {output: "float32[B, S, 8]"}
    macs: 120 * B * S + 16 * B * S * S
  - inputs:
      input: uint8[B, S, 5]
      weight: int8[5, 24]
      bias: float32[24]
      input_scale: float32[]
      weight_scale: float32[]
      past: float32[2, B, 2, P, 4]
    attributes: {num_heads: 2}
    outputs: {output: "float32[B, S, 8]", present: "float32[2, B, 2, P + S, 4]"}
---
op: MultiHeadAttention
domain: com.microsoft
doc: Multi-head self- or cross-attention on a query, key and value that are already projected.
types:
  T: [float32, float16, bfloat16]
inputs:
  query: T[batch, seq, hidden] | T[batch, seq, num_heads, 3, packed_head]
  key: T[batch, kv_seq, hidden] | T[batch, num_heads, kv_seq, _] | T[batch, kv_seq, num_heads, 2, _] | None
  value: T[batch, kv_seq, v_hidden] | T[batch, num_heads, kv_seq, _] | None
  bias: T | None
  key_padding_mask: int32 | None
  attention_bias: T[_, _, seq, _] | None
  past_key: T[batch, num_heads, cached, head] | None
  past_value: T[batch, num_heads, cached, head] | None
  past_sequence_length: int32 | None
  cache_indirection: int32 | None
attributes:
  num_heads: int
  mask_filter_value: {type: float, optional: true}
  scale: {type: float, optional: true}
  unidirectional: {type: int, default: 0}
let:
  head: packed_head if query.rank == 5 else hidden // num_heads
  v_head: v_hidden // num_heads if value.rank == 3 else head
  new: seq if key is None else kv_seq
  # With past_sequence_length, the cache is a buffer of fixed size that is filled up to there.
  shared: past_key is not None and past_sequence_length is not None
  total: new if past_key is None else new + (past_sequence_length.value[0] if shared else cached)
  stored: cached if shared else total
require:
  - check: past_value is None or v_head == head
    message: the heads of value are {v_head} wide, and those of past_value {head}
outputs:
  output: T[batch, seq, v_hidden if value.rank == 3 else num_heads * head]
  present_key: T[batch, num_heads, stored, head] | None
  present_value: T[batch, num_heads, stored, v_head] | None
  qk: T[batch, num_heads, seq, total] | None
macs: batch * num_heads * seq * total * (head + v_head)
examples:
  - inputs: {query: "float32[B, S, 8]", key: "float32[B, L, 8]", value: "float32[B, L, 6]"}
    attributes: {num_heads: 2}
    outputs: {output: "float32[B, S, 6]", present_key: "float32[B, 2, L, 4]", present_value: "float32[B, 2, L, 3]"}
    macs: 14 * B * S * L
  - inputs:
      query: float32[B, S, 8]
      key: float32[B, L, 8]
      value: float32[B, L, 8]
      past_key: float32[B, 2, P, 4]
      past_value: float32[B, 2, P, 4]
    attributes: {num_heads: 2}
    outputs:
      output: float32[B, S, 8]
      present_key: float32[B, 2, P + L, 4]
      present_value: float32[B, 2, P + L, 4]
      qk: float32[B, 2, S, P + L]
  - doc: Cross-attention on a key and value that are already split into heads.
    inputs: {query: "float32[B, S, 8]", key: "float32[B, 2, L, 4]", value: "float32[B, 2, L, 4]"}
    attributes: {num_heads: 2}
    outputs: {output: "float32[B, S, 8]"}
  - doc: A cache of fixed size.
    inputs:
      query: float32[B, 1, 8]
      key: float32[B, 1, 8]
      value: float32[B, 1, 8]
      past_key: float32[B, 2, P + 3, 4]
      past_value: float32[B, 2, P + 3, 4]
      past_sequence_length: {type: int32, value: [P]}
    attributes: {num_heads: 2}
    outputs:
      output: float32[B, 1, 8]
      present_key: float32[B, 2, P + 3, 4]
      present_value: float32[B, 2, P + 3, 4]
      qk: float32[B, 2, 1, P + 1]
  - doc: Packed query, key and value, which only the GPU kernels take.
    inputs: {query: "float16[B, S, 2, 3, 8]"}
    attributes: {num_heads: 2}
    outputs: {output: "float16[B, S, 16]"}
---
op: GroupQueryAttention
domain: com.microsoft
doc: Attention in which groups of query heads share a key and value head, with a cache that grows or has a fixed size.
types:
  T: [float32, float16, bfloat16]
  T_CACHE: [float32, float16, bfloat16, int8, uint8, float8e4m3fn]
inputs:
  query: T[batch, seq, width]
  key: T[batch, kv_seq, kv_num_heads * head] | None
  value: T[batch, kv_seq, kv_num_heads * head] | None
  past_key: T_CACHE[batch, kv_num_heads, past, stored] | None
  past_value: T_CACHE[batch, kv_num_heads, past, stored] | None
  seqlens_k: int32
  total_sequence_length: int32[] | int32[1]
  cos_cache: T | None
  sin_cache: T | None
  position_ids: int64 | None
  attention_bias: T | None
  head_sink: T | None
  k_scale: float32 | None
  v_scale: float32 | None
  q_norm_weight: T | None
  k_norm_weight: T | None
  query_seqlens: int32 | None
attributes:
  kv_num_heads: int
  num_heads: int
  causal: {type: int, default: 1}
  do_rotary: {type: int, optional: true}
  k_norm_epsilon: {type: float, optional: true}
  k_quant_type: {type: string, default: NONE}
  kv_cache_bit_width: {type: int, optional: true}
  local_window_size: {type: int, default: -1}
  q_norm_epsilon: {type: float, optional: true}
  qk_norm_epsilon: {type: float, default: 1e-6}
  qk_output: {type: int, default: 0}
  rotary_interleaved: {type: int, optional: true}
  scale: {type: float, optional: true}
  sliding_window_cache: {type: int, default: 0}
  smooth_softmax: {type: int, default: -1}
  softcap: {type: float, optional: true}
  v_quant_type: {type: string, default: NONE}
let:
  # Without key, query holds all three.
  heads: num_heads + (2 * kv_num_heads if key is None else 0)
  head: width // heads
  total: total_sequence_length.value[0]
  cache: T if past_key is None else T_CACHE
  present: "[total, head] if past_key is None else [past if sliding_window_cache else max(past, total), stored]"
require:
  - num_heads % kv_num_heads == 0
  - check: width % heads == 0
    message: the last axis of query is {width}, which {heads} heads don't divide
  - check: T_CACHE not in floating or stored == head
    message: the heads of the cache are {stored} wide, and those of query {head}
  - check: seqlens_k.rank >= 1 and prod(seqlens_k.shape) == batch
    message: seqlens_k has the shape {seqlens_k.shape}, and needs one length for each of {batch} sequences
outputs:
  output: T[batch, seq, num_heads * head]
  present_key: cache[batch, kv_num_heads, *present] | None
  present_value: cache[batch, kv_num_heads, *present] | None
  output_qk: T[batch, num_heads, seq, total] | None
macs: 2 * batch * num_heads * seq * total * head
examples:
  - doc: A prompt, with query, key and value packed.
    inputs:
      query: float32[B, S, 32]
      seqlens_k: {type: "int32[B]", value: S - 1}
      total_sequence_length: {type: int32, value: S}
    attributes: {num_heads: 2, kv_num_heads: 1}
    outputs: {output: "float32[B, S, 16]", present_key: "float32[B, 1, S, 8]", present_value: "float32[B, 1, S, 8]"}
    macs: 32 * B * S * S
  - doc: A cache that grows.
    inputs:
      query: float32[B, 1, 16]
      key: float32[B, 1, 8]
      value: float32[B, 1, 8]
      past_key: float32[B, 1, P, 8]
      past_value: float32[B, 1, P, 8]
      seqlens_k: {type: "int32[B]", value: P}
      total_sequence_length: {type: int32, value: P + 1}
    attributes: {num_heads: 2, kv_num_heads: 1, qk_output: 1}
    outputs:
      output: float32[B, 1, 16]
      present_key: float32[B, 1, P + 1, 8]
      present_value: float32[B, 1, P + 1, 8]
      output_qk: float32[B, 2, 1, P + 1]
  - doc: A cache of fixed size, in which a byte holds two values.
    inputs:
      query: float32[B, 1, 16]
      key: float32[B, 1, 8]
      value: float32[B, 1, 8]
      past_key: uint8[B, 1, P + 4, 4]
      past_value: uint8[B, 1, P + 4, 4]
      seqlens_k: {type: "int32[B]", value: P}
      total_sequence_length: {type: int32, value: P + 1}
      k_scale: {type: "float32[1]", value: 1}
      v_scale: {type: "float32[1]", value: 1}
    attributes:
      num_heads: 2
      kv_num_heads: 1
      kv_cache_bit_width: 4
      k_quant_type: PER_TENSOR
      v_quant_type: PER_TENSOR
    outputs: {output: "float32[B, 1, 16]", present_key: "uint8[B, 1, P + 4, 4]", present_value: "uint8[B, 1, P + 4, 4]"}
  - doc: A cache that keeps only a window.
    inputs:
      query: float32[B, 1, 32]
      past_key: float32[B, 1, 4, 8]
      past_value: float32[B, 1, 4, 8]
      seqlens_k: {type: "int32[B]", value: P + 4}
      total_sequence_length: {type: int32, value: P + 5}
    attributes: {num_heads: 2, kv_num_heads: 1, sliding_window_cache: 1, local_window_size: 4}
    outputs: {output: "float32[B, 1, 16]", present_key: "float32[B, 1, 4, 8]", present_value: "float32[B, 1, 4, 8]"}
  - inputs: {query: "float32[1, 1, 33]", seqlens_k: "int32[1]", total_sequence_length: {type: int32, value: 1}}
    attributes: {num_heads: 2, kv_num_heads: 1}
    error: which 4 heads don't divide
---
op: LongformerAttention
domain: com.microsoft
doc: Self-attention within a sliding window, in which flagged tokens attend to all.
types:
  T: [float32, float16]
inputs:
  input: T[batch, seq, hidden]
  weight: T
  bias: T
  mask: T[batch, seq]
  global_weight: T
  global_bias: T
  is_global:
    type: int32[batch, seq]
    name: global
attributes:
  num_heads: int
  window: int
outputs:
  output: T[batch, seq, hidden]
# Without the work for global tokens, whose number depends on the data.
macs: batch * seq * hidden * (3 * hidden + 2 * (2 * window + 1))
examples:
  - inputs:
      input: float32[B, 4 * S, 8]
      weight: float32[8, 24]
      bias: float32[24]
      mask: float32[B, 4 * S]
      global_weight: float32[8, 24]
      global_bias: float32[24]
      is_global: int32[B, 4 * S]
    attributes: {num_heads: 2, window: 2}
    outputs: {output: "float32[B, 4 * S, 8]"}
    macs: 1088 * B * S
