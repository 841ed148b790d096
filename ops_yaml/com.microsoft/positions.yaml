# Rotary embeddings and position biases.
op: RotaryEmbedding
domain: com.microsoft
doc: Rotates pairs of channels by an angle that depends on the token's position.
types:
  T: [float32, float16, bfloat16]
inputs:
  input: T[batch, seq, _] | T[batch, _, seq, _]
  position_ids: int64[batch, seq] | int64[1] | int64[]
  cos_cache: T[positions, pairs]
  sin_cache: T[positions, pairs]
attributes:
  interleaved: {type: int, optional: true}
  is_packed_batching: {type: int, optional: true}
  num_heads: {type: int, optional: true}
  rotary_embedding_dim: {type: int, optional: true}
  scale: {type: float, optional: true}
outputs:
  output: T[*input.shape]
examples:
  - inputs:
      input: float32[B, S, 8]
      position_ids: int64[B, S]
      cos_cache: float32[S + 4, 2]
      sin_cache: float32[S + 4, 2]
    outputs: {output: "float32[B, S, 8]"}
  - inputs:
      input: float32[B, H, S, 4]
      position_ids: int64[1]
      cos_cache: float32[S + 4, 2]
      sin_cache: float32[S + 4, 2]
    outputs: {output: "float32[B, H, S, 4]"}
  - inputs:
      input: float32[2, 3, 8]
      position_ids: int64[1, 3]
      cos_cache: float32[9, 2]
      sin_cache: float32[9, 2]
    error: position_ids
---
op: MRotaryEmbedding
domain: com.microsoft
doc: RotaryEmbedding with three positions for each token, which are time, height and width.
types:
  T: [float32, float16, bfloat16]
inputs:
  input: T[batch, seq, _] | T[batch, _, seq, _]
  position_ids: int64[3, batch, seq]
  cos_cache: T[positions, pairs]
  sin_cache: T[positions, pairs]
attributes:
  mrope_section: ints
  interleaved: {type: int, optional: true}
  is_packed_batching: {type: int, optional: true}
  mrope_layout: {type: int, optional: true}
  num_heads: {type: int, optional: true}
  rotary_embedding_dim: {type: int, optional: true}
  scale: {type: float, optional: true}
outputs:
  output: T[*input.shape]
examples:
  - inputs:
      input: float32[B, S, 12]
      position_ids: int64[3, B, S]
      cos_cache: float32[S + 4, 3]
      sin_cache: float32[S + 4, 3]
    attributes: {mrope_section: [1, 1, 1], num_heads: 2}
    outputs: {output: "float32[B, S, 12]"}
---
op: GemmaRotaryEmbedding
domain: com.microsoft
doc: Applies rotary angles to a query and a key, given with their half-rotated copies.
inputs:
  emb: float32[batch, seq, head]
  q: float16[batch, heads, seq, head]
  q_rot: float16[batch, heads, seq, head]
  k: float16[batch, heads, seq, head]
  k_rot: float16[batch, heads, seq, head]
outputs:
  output1: float16[batch, heads, seq, head]
  output2: float16[batch, heads, seq, head]
examples:
  - inputs:
      emb: float32[B, S, 8]
      q: float16[B, H, S, 8]
      q_rot: float16[B, H, S, 8]
      k: float16[B, H, S, 8]
      k_rot: float16[B, H, S, 8]
    outputs: {output1: "float16[B, H, S, 8]", output2: "float16[B, H, S, 8]"}
---
op: RMSNormRotary
domain: com.microsoft
doc: Normalises a slice of each head by its root mean square, and applies a rotary embedding.
types:
  T: [float16, bfloat16]
  TCos: [float32, bfloat16]
inputs:
  X: T[batch, seq, heads, stride]
  scale: float32[width]
  position_ids: int64
  cosine: TCos
  sine: TCos
  prefill_numerics: int32 | None
attributes:
  rotary_embedding_dim: int
  epsilon: {type: float, default: 1e-6}
  flatten_batch: {type: int, default: 0}
  input_start: {type: int, default: 0}
  input_width: {type: int, default: 0}
  output_fp16: {type: int, default: 0}
  use_fp32_arithmetic: {type: int, default: 1}
let:
  width: input_width or stride
  result: float16 if output_fp16 else bfloat16
outputs:
  Y: result[1, batch * seq, heads * width] if flatten_batch else result[batch, seq, heads * width]
  normalized_fp32: float32[batch, seq, heads, width] | None
examples:
  - inputs:
      X: bfloat16[B, S, 2, 8]
      scale: float32[8]
      position_ids: int64[B, S]
      cosine: bfloat16[64, 2]
      sine: bfloat16[64, 2]
    attributes: {rotary_embedding_dim: 4}
    outputs: {Y: "bfloat16[B, S, 16]", normalized_fp32: "float32[B, S, 2, 8]"}
  - inputs:
      X: float16[B, S, 2, 8]
      scale: float32[4]
      position_ids: int64[B, S]
      cosine: float32[64, 2]
      sine: float32[64, 2]
    attributes: {rotary_embedding_dim: 4, input_width: 4, flatten_batch: 1, output_fp16: 1}
    outputs: {Y: "float16[1, B * S, 8]", normalized_fp32: "float32[B, S, 2, 4]"}
---
op: RelativePositionBias
domain: com.microsoft
doc: T5's attention bias, looked up by the bucket of each distance between tokens.
types:
  T: [float32, float16]
inputs:
  bias_table: T[_, heads]
  query_length: int64
  key_length: int64
attributes:
  max_distance: int
  is_bidirectional: {type: int, default: 0}
outputs:
  output: T[1, heads, query_length.value[0], key_length.value[0]]
examples:
  - inputs:
      bias_table: float32[32, H]
      query_length: {type: int64, value: [S]}
      key_length: {type: int64, value: [S]}
    attributes: {max_distance: 128}
    outputs: {output: "float32[1, H, S, S]"}
---
op: GatedRelativePositionBias
domain: com.microsoft
doc: Scales a position bias by a gate that is computed from the query.
types:
  T: [float32, float16]
inputs:
  query_layer: T[batch, seq, _] if token_offset is None else T[_, _]
  query_bias: T
  rel_pos: T[1, num_heads, seq, seq]
  weight: T
  bias: T
  eco_a: T
  token_offset: int32[batch, seq] | None
attributes:
  num_heads: int
outputs:
  output: T[batch, num_heads, seq, seq]
macs: batch * seq * num_heads * prod(weight.shape)
examples:
  - inputs:
      query_layer: float32[B, S, 8]
      query_bias: float32[8]
      rel_pos: float32[1, 2, S, S]
      weight: float32[4, 6]
      bias: float32[6]
      eco_a: float32[1, 2, 1, 1]
    attributes: {num_heads: 2}
    outputs: {output: "float32[B, 2, S, S]"}
    macs: 48 * B * S
