# Attention that reads a part of the cache, and the ops that select that part.
functions:
  selection(policy, token_budget, compress_ratio, index_topk): >-
    token_budget + compress_ratio - 1 if policy == 'qsa' else index_topk
---
op: SparseAttention
domain: com.microsoft
doc: Grouped-query attention under a mask of blocks, with a cache that is updated in place.
types:
  T: [float32, float16, bfloat16]
inputs:
  query: T[batch, seq, width]
  key: T[batch, seq, kv_num_heads * head] | None
  value: T[batch, seq, kv_num_heads * head] | None
  past_key: T[batch, kv_num_heads, capacity, head]
  past_value: T[batch, kv_num_heads, capacity, head]
  block_row_indices: int32[layouts, _]
  block_col_indices: int32[layouts, _]
  total_sequence_length: int32
  key_total_sequence_lengths: int32
  cos_cache: T | None
  sin_cache: T | None
attributes:
  kv_num_heads: int
  num_heads: int
  sparse_block_size: int
  do_rotary: {type: int, optional: true}
  rotary_interleaved: {type: int, optional: true}
  scale: {type: float, optional: true}
let:
  # Without key, query holds all three.
  head: width // (num_heads + (2 * kv_num_heads if key is None else 0))
outputs:
  output: T[batch, seq, num_heads * head]
  present_key: T[batch, kv_num_heads, capacity, head]
  present_value: T[batch, kv_num_heads, capacity, head]
macs: 2 * batch * num_heads * seq * total_sequence_length.value[0] * head
examples:
  - inputs:
      query: float32[B, 3, 32]
      past_key: float32[B, 1, 16, 8]
      past_value: float32[B, 1, 16, 8]
      block_row_indices: {type: int32, value: [[0, 1]]}
      block_col_indices: {type: int32, value: [[0]]}
      total_sequence_length: {type: int32, value: 3}
      key_total_sequence_lengths: {type: "int32[B]", value: 3}
    attributes: {num_heads: 2, kv_num_heads: 1, sparse_block_size: 16}
    outputs: {output: "float32[B, 3, 16]", present_key: "float32[B, 1, 16, 8]", present_value: "float32[B, 1, 16, 8]"}
    macs: 288 * B
---
op: DynamicSparseAttention
domain: com.microsoft
doc: Grouped-query attention that reads only the cache entries that an indexer has selected.
types:
  T: [float32, float16, bfloat16]
  TQuery: [float32, float16, bfloat16]
  TValue: [float32, float16, bfloat16]
  TCache: [float32, float16, bfloat16, int8]
inputs:
  query: TQuery[batch, seq, width]
  key: TQuery[batch, seq, kv_num_heads * head] | None
  value: TValue[batch, seq, kv_num_heads * head] | None
  past_key: TCache[batch, kv_num_heads, past, head] | None
  past_value: TCache[batch, kv_num_heads, past, head] | None
  auxiliary_key: T | None
  auxiliary_value: T | None
  selected_indices: int32
  selected_counts: int32
  seqlens_k: int32
  total_sequence_length: int32
  cos_cache: T | None
  sin_cache: T | None
  position_ids: int64 | None
  q_norm_weight: T | None
  k_norm_weight: T | None
  head_sink: T | None
  committed_length: int32 | None
  key_scale: float32 | None
  value_scale: float32 | None
attributes:
  kv_num_heads: int
  num_heads: int
  attention_mode: {type: string, default: selected_only}
  auxiliary_kv_shared: {type: int, default: 0}
  do_rotary: {type: int, default: 0}
  is_causal: {type: int, default: 1}
  local_window_size: {type: int, default: -1}
  output_bf16: {type: int, default: 0}
  qk_norm_epsilon: {type: float, default: 1e-6}
  rotary_interleaved: {type: int, default: 0}
  rotary_offset: {type: int, default: 0}
  scale: {type: float, optional: true}
  selected_kv_source: {type: string, default: main}
  smooth_softmax: {type: int, default: 0}
let:
  # Without key, query holds all three.
  head: width // (num_heads + (2 * kv_num_heads if key is None else 0))
  result: bfloat16 if output_bf16 else TQuery
  cache: TQuery if past_key is None else TCache
  capacity: total_sequence_length.value[0] if past_key is None else past
outputs:
  output: result[batch, seq, num_heads * head]
  present_key: cache[batch, kv_num_heads, capacity, head] | None
  present_value: cache[batch, kv_num_heads, capacity, head] | None
  validation_status: int32[1] | None
macs: >-
  2 * batch * seq * num_heads * head * selected_indices.shape[-1] if attention_mode == 'selected_only' else unknown
examples:
  - inputs:
      query: float16[B, 1, 32]
      past_key: float16[B, 1, P + 4, 8]
      past_value: float16[B, 1, P + 4, 8]
      selected_indices: int32[B, 6]
      selected_counts: int32[B]
      seqlens_k: {type: "int32[B]", value: P}
      total_sequence_length: {type: int32, value: P + 1}
    attributes: {num_heads: 2, kv_num_heads: 1}
    outputs:
      output: float16[B, 1, 16]
      present_key: float16[B, 1, P + 4, 8]
      present_value: float16[B, 1, P + 4, 8]
    macs: 192 * B
---
op: SparseAttentionIndexer
domain: com.microsoft
doc: Selects for each token the earlier tokens (qsa) or compressed entries (csa) that it may attend to.
types:
  T: [float32, float16, bfloat16]
inputs:
  query: T[batch, seq, _]
  key: T | None
  query_norm_weight: T[head]
  key_norm_weight: T[head]
  cos_cache: T
  sin_cache: T
  mask: int64 | None
  past_key: T[batch, past, head]
  gate: T | None
  position_bias: T | None
  head_weights: T | None
  position_ids: int64 | None
  past_sequence_length: int32 | None
  past_proj_buffer: T[2, batch, buffered, 2 * head] | None
attributes:
  compress_ratio: int
  policy_mode: {type: string, choices: [qsa, csa]}
  epsilon: {type: float, default: 1e-6}
  head_weight_scale: {type: float, optional: true}
  index_topk: {type: int, optional: true}
  scale: {type: float, optional: true}
  token_budget: {type: int, optional: true}
let:
  added: seq if policy_mode == 'qsa' else (buffered % compress_ratio + seq) // compress_ratio
  # The last full window stays in the buffer, with the tokens after it.
  kept: min(buffered + seq, compress_ratio + (buffered + seq) % compress_ratio)
outputs:
  selected_indices: int32[batch, seq, selection(policy_mode, token_budget, compress_ratio, index_topk)]
  present_key: T[batch, past + added if past_sequence_length is None else past, head]
  present_proj_buffer: T[2, batch, kept, 2 * head] | None
# The number of entries that a token scores depends on its position, which is data.
macs: unknown
examples:
  - inputs:
      query: float32[B, S, 24]
      query_norm_weight: float32[8]
      key_norm_weight: float32[8]
      cos_cache: float32[64, 8]
      sin_cache: float32[64, 8]
      past_key: float32[B, P, 8]
    attributes: {policy_mode: qsa, compress_ratio: 4, token_budget: 8}
    outputs: {selected_indices: "int32[B, S, 11]", present_key: "float32[B, P + S, 8]"}
    macs: "?"
  - inputs:
      query: float32[B, 9, 16]
      key: float32[B, 9, 16]
      query_norm_weight: float32[8]
      key_norm_weight: float32[8]
      cos_cache: float32[64, 4]
      sin_cache: float32[64, 4]
      past_key: float32[B, P, 8]
      gate: float32[B, 9, 16]
      position_bias: float32[4, 16]
      head_weights: float32[B, 9, 2]
      position_ids: int64[B, 9]
      past_proj_buffer: float32[2, B, 5, 16]
    attributes: {policy_mode: csa, compress_ratio: 4, index_topk: 3}
    outputs:
      selected_indices: int32[B, 9, 3]
      present_key: float32[B, P + 2, 8]
      present_proj_buffer: float32[2, B, 6, 16]
---
op: PackedSparseAttentionIndexer
domain: com.microsoft
doc: SparseAttentionIndexer on packed tokens, with a state of fixed size.
types:
  T: [float32, float16, bfloat16]
  T_KEY: [float32, float16, bfloat16]
inputs:
  query: T[tokens, _]
  key: T | None
  query_norm_weight: T
  key_norm_weight: T
  cos_cache: T
  sin_cache: T
  cumulative_sequence_lengths: int32
  past_sequence_lengths: int32
  gate: T | None
  position_bias: T | None
  head_weights: T | None
  position_ids: int64 | None
  past_key_state: T_KEY[batch, state_capacity, head]
  past_kv_buffer: T[*buffer]
  past_gate_buffer: T[*buffer] | None
  past_state_lengths: int32[batch, 2]
  state_update_capture_count: int32 | None
  state_update_active: int32 | None
  indexshare_mode: int32 | None
  merged_indices: int32 | None
  merged_counts: int32 | None
  merged_status: int32 | None
attributes:
  compress_ratio: int
  policy_mode: {type: string, choices: [qsa, csa]}
  state_capacity: int
  epsilon: {type: float, default: 1e-6}
  head_weight_scale: {type: float, optional: true}
  index_topk: {type: int, optional: true}
  indexshare_state_policy: {type: string, default: default}
  max_output_entries: {type: int, default: 0}
  scale: {type: float, optional: true}
  state_update_capacity: {type: int, default: 0}
  token_budget: {type: int, optional: true}
let:
  entries: max_output_entries or selection(policy_mode, token_budget, compress_ratio, index_topk)
outputs:
  selected_indices: int32[tokens, entries]
  selected_counts: int32[tokens]
  present_key_state: T_KEY[batch, state_capacity, head]
  present_kv_buffer: T[*buffer]
  present_gate_buffer: T[*buffer] | None
  present_state_lengths: int32[batch, 2]
  state_update: T[batch, state_update_capacity, head] | None
  indexshare_status: int32[tokens] | None
  state_status: int32[batch] | None
# The number of entries that a token scores depends on its position, which is data.
macs: unknown
examples:
  - inputs:
      query: float32[N, 24]
      query_norm_weight: float32[8]
      key_norm_weight: float32[8]
      cos_cache: float32[64, 8]
      sin_cache: float32[64, 8]
      cumulative_sequence_lengths: int32[B + 1]
      past_sequence_lengths: int32[B]
      past_key_state: float32[B, 16, 8]
      past_kv_buffer: float32[B, 7, 8]
      past_state_lengths: int32[B, 2]
    attributes: {policy_mode: qsa, compress_ratio: 4, token_budget: 8, state_capacity: 16}
    outputs:
      selected_indices: int32[N, 11]
      selected_counts: int32[N]
      present_key_state: float32[B, 16, 8]
      present_kv_buffer: float32[B, 7, 8]
      present_state_lengths: int32[B, 2]
    macs: "?"
---
op: PackedSparseAttentionIndexerMerge
domain: com.microsoft
doc: Joins a stored selection with a range or with further indices, without repeats.
inputs:
  base_indices: int32[rows, _]
  base_counts: int32[rows]
  base_row_indices: int32[tokens]
  range_starts: int32[tokens] | None
  range_ends: int32[tokens] | None
  additional_indices: int32[tokens, _] | None
  additional_counts: int32[tokens] | None
attributes:
  max_output_entries: int
  policy_mode: string
outputs:
  selected_indices: int32[tokens, max_output_entries]
  selected_counts: int32[tokens]
  status: int32[tokens]
examples:
  - inputs:
      base_indices: int32[R, 4]
      base_counts: int32[R]
      base_row_indices: int32[N]
      range_starts: int32[N]
      range_ends: int32[N]
    attributes: {policy_mode: append_range, max_output_entries: 6}
    outputs: {selected_indices: "int32[N, 6]", selected_counts: "int32[N]", status: "int32[N]"}
