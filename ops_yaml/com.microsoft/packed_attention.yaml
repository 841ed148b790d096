# Attention over sequences that stand end to end, with no padding.
op: RemovePadding
domain: com.microsoft
doc: Drops the padding at the end of each sequence, and packs the tokens that remain.
types:
  T: [float32, float16]
inputs:
  input: T[batch, seq, hidden]
  sequence_token_count: int32[batch]
outputs:
  output: T[fresh(max=batch * seq), hidden]
  token_offset: int32[batch, seq]
  cumulated_seq_len: int32[batch + 1]
  max_seq_len: int32[1]
examples:
  - inputs: {input: "float32[B, S, 8]", sequence_token_count: "int32[B]"}
    outputs:
      output: float32[?, 8]
      token_offset: int32[B, S]
      cumulated_seq_len: int32[B + 1]
      max_seq_len: int32[1]
---
op: RestorePadding
domain: com.microsoft
doc: Puts packed tokens back into a padded batch.
types:
  T: [float32, float16]
inputs:
  input: T[_, hidden]
  token_offset: int32[batch, seq]
outputs:
  output: T[batch, seq, hidden]
examples:
  - inputs: {input: "float32[N, 8]", token_offset: "int32[B, S]"}
    outputs: {output: "float32[B, S, 8]"}
---
op: PackedAttention
domain: com.microsoft
doc: Attention on packed tokens, with the projections built in.
types:
  T: [float32, float16]
inputs:
  input: T[tokens, width]
  weights: T[width, projected]
  bias: T[projected]
  token_offset: int32[batch, seq]
  cumulative_sequence_length: int32[batch + 1]
  attention_bias: T | None
attributes:
  num_heads: int
  qkv_hidden_sizes: {type: ints, optional: true}
  scale: {type: float, optional: true}
outputs:
  output: T[tokens, qkv_hidden_sizes[2] if qkv_hidden_sizes else projected // 3]
macs: >-
  tokens * width * projected
  + batch * seq * seq * (qkv_hidden_sizes[0] + qkv_hidden_sizes[2] if qkv_hidden_sizes else 2 * (projected // 3))
examples:
  - inputs:
      input: float32[N, 5]
      weights: float32[5, 24]
      bias: float32[24]
      token_offset: int32[B, S]
      cumulative_sequence_length: int32[B + 1]
    attributes: {num_heads: 2}
    outputs: {output: "float32[N, 8]"}
    macs: 120 * N + 16 * B * S * S
---
op: PackedMultiHeadAttention
domain: com.microsoft
doc: MultiHeadAttention on packed tokens.
types:
  T: [float32, float16]
inputs:
  query: T[tokens, hidden] | T[tokens, num_heads, 3, head]
  key: T[tokens, hidden] | None
  value: T[tokens, v_hidden] | None
  bias: T | None
  token_offset: int32[batch, seq]
  cumulative_sequence_length: int32[batch + 1]
  attention_bias: T | None
attributes:
  num_heads: int
  mask_filter_value: {type: float, optional: true}
  scale: {type: float, optional: true}
outputs:
  output: T[tokens, num_heads * head if value is None else v_hidden]
macs: batch * seq * seq * (2 * num_heads * head if value is None else hidden + v_hidden)
examples:
  - inputs:
      query: float32[N, 8]
      key: float32[N, 8]
      value: float32[N, 6]
      token_offset: int32[B, S]
      cumulative_sequence_length: int32[B + 1]
    attributes: {num_heads: 2}
    outputs: {output: "float32[N, 6]"}
    macs: 14 * B * S * S
  - inputs: {query: "float32[N, 2, 3, 4]", token_offset: "int32[B, S]", cumulative_sequence_length: "int32[B + 1]"}
    attributes: {num_heads: 2}
    outputs: {output: "float32[N, 8]"}
---
op: PagedAttention
domain: com.microsoft
doc: Grouped-query attention on packed tokens, with a cache of blocks that is updated in place.
types:
  T: [float16, bfloat16]
  T_CACHE: [float16, bfloat16, int8, uint8, float8e4m3fn]
inputs:
  query: T[tokens, width]
  key: T[tokens, _] | None
  value: T[tokens, _] | None
  key_cache: T_CACHE[*key_blocks]
  value_cache: T_CACHE[*value_blocks] | None
  cumulative_sequence_length: int32
  past_seqlens: int32
  block_table: int32
  cos_cache: T | None
  sin_cache: T | None
  slot_mapping: int32 | None
  head_sink: T | None
  q_norm_weight: T | None
  k_norm_weight: T | None
  k_scale: float32 | None
  v_scale: float32 | None
  attention_metadata: int32 | None
attributes:
  kv_num_heads: int
  num_heads: int
  do_rotary: {type: int, optional: true}
  is_causal: {type: int, default: 1}
  k_cache_dtype: {type: string, default: ""}
  k_quant_type: {type: string, default: NONE}
  kv_cache_layout: {type: string, default: SEPARATE}
  local_window_size: {type: int, default: -1}
  qk_norm_epsilon: {type: float, optional: true}
  rotary_interleaved: {type: int, optional: true}
  rotary_offset: {type: int, optional: true}
  scale: {type: float, optional: true}
  softcap: {type: float, optional: true}
  v_cache_dtype: {type: string, default: ""}
  v_head_size: {type: int, optional: true}
  v_quant_type: {type: string, default: NONE}
let:
  # Without key, query holds all three.
  head: width // (num_heads + (2 * kv_num_heads if key is None else 0))
outputs:
  output: T[tokens, num_heads * (v_head_size or head)]
  key_cache_out: T_CACHE[*key_blocks] | None
  value_cache_out: T_CACHE[*value_blocks] | None
macs: >-
  num_heads * (head + (v_head_size or head)) * sum((end - start) * (past + end - start) for start, end, past
  in zip(cumulative_sequence_length.value, cumulative_sequence_length.value[1:], past_seqlens.value))
examples:
  - inputs:
      query: float16[N, 32]
      key_cache: float16[P, 256, 1, 8]
      value_cache: float16[P, 256, 1, 8]
      cumulative_sequence_length: int32[B + 1]
      past_seqlens: int32[B]
      block_table: int32[B, 4]
    attributes: {num_heads: 2, kv_num_heads: 1}
    outputs:
      output: float16[N, 16]
      key_cache_out: float16[P, 256, 1, 8]
      value_cache_out: float16[P, 256, 1, 8]
    macs: "?"
  - doc: Two new tokens see 7 keys, and one sees 10.
    inputs:
      query: float16[3, 32]
      key_cache: float16[P, 256, 1, 8]
      value_cache: float16[P, 256, 1, 8]
      cumulative_sequence_length: {type: int32, value: [0, 2, 3]}
      past_seqlens: {type: int32, value: [5, 9]}
      block_table: int32[2, 4]
    attributes: {num_heads: 2, kv_num_heads: 1}
    outputs: {output: "float16[3, 16]"}
    macs: 768
  - inputs:
      query: float16[N, 48]
      key: float16[N, 24]
      key_cache: float16[P, 256, 1, 24]
      cumulative_sequence_length: int32[B + 1]
      past_seqlens: int32[B]
      block_table: int32[B, 4]
    attributes: {num_heads: 2, kv_num_heads: 1, kv_cache_layout: LATENT, v_head_size: 16, scale: 0.25}
    outputs: {output: "float16[N, 32]"}
---
op: SparsePagedAttention
domain: com.microsoft
doc: PagedAttention that reads only the cache entries that an indexer has selected.
types:
  T: [float16, bfloat16]
  T_CACHE: [float16, bfloat16, int8]
inputs:
  query: T[tokens, width]
  key: T[tokens, _] | None
  value: T[tokens, _] | None
  key_cache: T_CACHE[*key_blocks]
  value_cache: T_CACHE[*value_blocks]
  cumulative_sequence_length: int32
  past_seqlens: int32
  block_table: int32
  slot_mapping: int32 | None
  selected_indices: int32[tokens, _]
  selected_counts: int32
  auxiliary_key: T | None
  auxiliary_value: T | None
  auxiliary_lengths: int32 | None
  cos_cache: T | None
  sin_cache: T | None
  head_sink: T | None
  q_norm_weight: T | None
  k_norm_weight: T | None
  k_scale: float32 | None
  v_scale: float32 | None
  attention_metadata: int32 | None
attributes:
  kv_num_heads: int
  num_heads: int
  attention_mode: {type: string, default: selected_only}
  auxiliary_cache_layout: {type: string, default: contiguous}
  auxiliary_kv_shared: {type: int, default: 0}
  do_rotary: {type: int, default: 0}
  is_causal: {type: int, default: 1}
  k_quant_type: {type: string, default: NONE}
  local_window_size: {type: int, default: -1}
  qk_norm_epsilon: {type: float, default: 1e-6}
  rotary_interleaved: {type: int, default: 0}
  rotary_offset: {type: int, default: 0}
  scale: {type: float, optional: true}
  selected_kv_source: {type: string, default: main}
  softcap: {type: float, optional: true}
  v_quant_type: {type: string, default: NONE}
let:
  # Without key, query holds all three.
  head: width // (num_heads + (2 * kv_num_heads if key is None else 0))
outputs:
  output: T[tokens, num_heads * head]
  key_cache_out: T_CACHE[*key_blocks] | None
  value_cache_out: T_CACHE[*value_blocks] | None
macs: 2 * tokens * num_heads * head * selected_indices.shape[-1] if attention_mode == 'selected_only' else unknown
examples:
  - inputs:
      query: float16[N, 32]
      key_cache: float16[P, 256, 1, 8]
      value_cache: float16[P, 256, 1, 8]
      cumulative_sequence_length: int32[B + 1]
      past_seqlens: int32[B]
      block_table: int32[B, 4]
      selected_indices: int32[N, 6]
      selected_counts: int32[N]
    attributes: {num_heads: 2, kv_num_heads: 1}
    outputs:
      output: float16[N, 16]
      key_cache_out: float16[P, 256, 1, 8]
      value_cache_out: float16[P, 256, 1, 8]
    macs: 192 * N
