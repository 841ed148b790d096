# Ops that look tokens up in tables.
op: EmbedLayerNormalization
domain: com.microsoft
doc: BERT's first layer, which adds the word, position and segment embeddings and normalises the sum.
types:
  T: [float32, float16]
inputs:
  input_ids: int32[batch, seq]
  segment_ids: int32[batch, seq] | None
  word_embedding: T[_, hidden]
  position_embedding: T[positions, hidden]
  segment_embedding: T[_, hidden] | None
  gamma: T[hidden]
  beta: T[hidden]
  mask: int32[batch, seq] | None
  position_ids: int32 | None
attributes:
  epsilon: {type: float, default: 1e-12}
  mask_index_type: {type: int, optional: true}
require:
  - check: position_ids is not None or seq <= positions or batch == 0
    message: a sequence of {seq} is longer than the {positions} rows of position_embedding
outputs:
  output: T[batch, seq, hidden]
  mask_index: int32[batch] | None
  embedding_sum: T[batch, seq, hidden] | None
examples:
  - inputs:
      input_ids: int32[B, S]
      word_embedding: float32[10, H]
      position_embedding: float32[S + 2, H]
      gamma: float32[H]
      beta: float32[H]
    outputs: {output: "float32[B, S, H]", mask_index: "int32[B]"}
  - inputs:
      input_ids: int32[B, S]
      segment_ids: int32[B, S]
      word_embedding: float32[10, H]
      position_embedding: float32[4, H]
      segment_embedding: float32[2, H]
      gamma: float32[H]
      beta: float32[H]
      mask: {type: "int32[B, S]", value: 1}
      position_ids: int32[B, S]
    outputs: {output: "float32[B, S, H]", mask_index: "int32[B]", embedding_sum: "float32[B, S, H]"}
  - inputs:
      input_ids: int32[1, 9]
      word_embedding: float32[10, 4]
      position_embedding: float32[8, 4]
      gamma: float32[4]
      beta: float32[4]
    error: a sequence of 9 is longer
---
op: QEmbedLayerNormalization
domain: com.microsoft
doc: EmbedLayerNormalization with 8-bit tables.
types:
  T2: [int8, uint8]
inputs:
  input_ids: int32[batch, seq]
  segment_ids: int32[batch, seq] | None
  word_embedding_quant: T2[_, hidden]
  position_embedding_quant: T2[_, hidden]
  segment_embedding: T2[_, hidden] | None
  gamma_quant: T2[hidden]
  beta_quant: T2[hidden]
  mask: int32[batch, seq] | None
  word_embedding_scale: float32
  position_embedding_scale: float32
  segment_embedding_scale: float32 | None
  gamma_scale: float32
  beta_scale: float32
  word_embedding_zero_point: T2
  position_embedding_zero_point: T2
  segment_embedding_zero_point: T2 | None
  gamma_zero_point: T2
  beta_zero_point: T2
attributes:
  epsilon: {type: float, default: 1e-12}
outputs:
  layernorm_out: float32[batch, seq, hidden]
  mask_index_out: int32[batch]
examples:
  - inputs:
      input_ids: int32[B, S]
      word_embedding_quant: uint8[10, H]
      position_embedding_quant: uint8[S + 2, H]
      gamma_quant: uint8[H]
      beta_quant: uint8[H]
      word_embedding_scale: float32[]
      position_embedding_scale: float32[]
      gamma_scale: float32[]
      beta_scale: float32[]
      word_embedding_zero_point: uint8[]
      position_embedding_zero_point: uint8[]
      gamma_zero_point: uint8[]
      beta_zero_point: uint8[]
    outputs: {layernorm_out: "float32[B, S, H]", mask_index_out: "int32[B]"}
---
op: GatherBlockQuantized
domain: com.microsoft
doc: Gathers from a table that is quantised in blocks, and dequantises the result.
types:
  T1: [uint8, int4, uint4, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, float4e2m1]
  T2: [float32, float16, bfloat16]
  Tind: [int32, int64]
inputs:
  data: T1[*before, _ @ gather_axis, *after]
  indices: Tind[*picks]
  scales: T2
  zero_points: T1 | None
attributes:
  bits: {type: int, default: 4}
  block_size: {type: int, default: 128}
  gather_axis: {type: int, default: 0}
  quantize_axis: {type: int, default: 1}
let:
  gathered: "[*before, *picks, *after]"
  # A uint8 table packs its values along the last axis.
  per_byte: 8 // bits if T1 == uint8 else 1
outputs:
  output: T2[*gathered] if per_byte == 1 else T2[*gathered[:-1], gathered[-1] * per_byte]
examples:
  - inputs: {data: "uint8[V, 16]", indices: "int64[B, S]", scales: "float32[V, 2]"}
    attributes: {block_size: 16}
    outputs: {output: "float32[B, S, 32]"}
  - inputs: {data: "uint8[V, 16]", indices: "int32[N]", scales: "float16[V, 1]"}
    attributes: {block_size: 16, bits: 8}
    outputs: {output: "float16[N, 16]"}
  - inputs: {data: "uint4[V, 32]", indices: "int64[B, S]", scales: "float32[V, 2]"}
    attributes: {block_size: 16}
    outputs: {output: "float32[B, S, 32]"}
---
op: GatherPacked
domain: com.microsoft
doc: Gathers rows from a table in a packed block format, and dequantises them.
types:
  Tind: [int32, int64]
inputs:
  data: uint8[_, _]
  indices: Tind[*picks]
attributes:
  K: int
  packed_type: int
  output_dtype: {type: dtype, default: bfloat16}
outputs:
  output: output_dtype[*picks, K]
examples:
  - inputs: {data: "uint8[V, 34]", indices: "int64[B, S]"}
    attributes: {K: 32, packed_type: 8, output_dtype: 1}
    outputs: {output: "float32[B, S, 32]"}
---
op: TorchEmbedding
domain: com.microsoft
doc: Looks up one row of a table for each index.
types:
  T: [floating, integer]
inputs:
  weight: T[_, width]
  indices: int64[*picks]
  padding_idx: int64 | None
  scale_grad_by_freq: bool | None
outputs:
  Y: T[*picks, width]
examples:
  - inputs: {weight: "float32[V, H]", indices: "int64[B, S]"}
    outputs: {Y: "float32[B, S, H]"}
---
op: WordConvEmbedding
domain: com.microsoft
doc: Embeds each word by a convolution over the embeddings of its characters.
inputs:
  Sequence: int32[words, _]
  W: float32[filters, _, _, _]
  B: float32
  C: float32[_, _]
attributes:
  char_embedding_size: {type: int, optional: true}
  conv_window_size: {type: int, optional: true}
  embedding_size: {type: int, optional: true}
outputs:
  Y: float32[words, filters]
# Each word counts at its full length.
macs: words * (Sequence.shape[1] - W.shape[2] + 1) * prod(W.shape)
examples:
  - inputs: {Sequence: {type: "int32[N, 5]", value: 1}, W: "float32[F, 1, 2, 6]", B: "float32[F]", C: "float32[7, 6]"}
    outputs: {Y: "float32[N, F]"}
    macs: 48 * N * F
---
op: NGramHashMapping
domain: com.microsoft
doc: Hashes the n-grams that end at each token into ids for several tables.
types:
  T: [int32, int64]
inputs:
  input_ids: T[batch, seq]
  multipliers: T
  vocab_sizes: T
  past_ids: T[batch, max_ngram_size - 1] | None
  head_offsets: T | None
  eos_token_id: T | None
  segment_ids: int32[batch, seq] | None
attributes:
  max_ngram_size: int
  n_head_per_ngram: int
  pad_id: int
  reset_on_eos: {type: int, default: 0}
outputs:
  hash_ids: T[batch, seq, (max_ngram_size - 1) * n_head_per_ngram]
  present_ids: T[batch, max_ngram_size - 1] | None
examples:
  - inputs: {input_ids: "int64[B, S]", multipliers: "int64[3]", vocab_sizes: {type: "int64[4]", value: 7}}
    attributes: {max_ngram_size: 3, n_head_per_ngram: 2, pad_id: 0}
    outputs: {hash_ids: "int64[B, S, 4]", present_ids: "int64[B, 2]"}
---
op: VarlenNGramHashMapping
domain: com.microsoft
doc: NGramHashMapping over sequences that stand end to end.
types:
  T: [int32, int64]
inputs:
  input_ids: T[tokens]
  multipliers: T
  vocab_sizes: T
  cumulative_sequence_length: int32[bounds]
  past_ids: T[batch, history] | None
  head_offsets: T | None
  eos_token_id: T | None
  segment_ids: int32[tokens] | None
  past_segment_ids: int32[batch, history] | None
  capture_count: int32 | None
attributes:
  max_ngram_size: int
  n_head_per_ngram: int
  pad_id: int
  reset_on_eos: {type: int, default: 0}
  state_update_capacity: {type: int, default: 0}
let:
  batch: bounds - 1
  history: max_ngram_size - 1
outputs:
  hash_ids: T[tokens, history * n_head_per_ngram]
  present_ids: T[batch, history] | None
  present_segment_ids: int32[batch, history] | None
  state_update: T[batch, state_update_capacity, history] | None
examples:
  - inputs:
      input_ids: int64[N + 2]
      multipliers: int64[3]
      vocab_sizes: {type: "int64[4]", value: 7}
      cumulative_sequence_length: {type: int32, value: [0, 2, N + 2]}
      segment_ids: int32[N + 2]
      capture_count: int32[2]
    attributes: {max_ngram_size: 3, n_head_per_ngram: 2, pad_id: 0, state_update_capacity: 3}
    outputs:
      hash_ids: int64[N + 2, 4]
      present_ids: int64[2, 2]
      present_segment_ids: int32[2, 2]
      state_update: int64[2, 3, 2]
