# The plugins for attention, and BERT's other layers. A `type_id` is TensorRT's number for a dtype.
op: MultiscaleDeformableAttnPlugin_TRT
domain: TRT
aliases: ["*:MultiscaleDeformableAttnPlugin_TRT"]
doc: Attention in which each query samples a few points on each level of a feature pyramid.
types:
  T: [float32, float16]
  I: [int32, int64]
  J: [int32, int64]
inputs:
  value: T[batch, keys, heads, head_size]
  spatial_shapes: I[levels, 2]
  level_start_index: J[levels]
  sampling_locations: T[batch, queries, heads, levels, points, 2]
  attention_weights: T[batch, queries, heads, levels, points] | T[batch, queries, heads, levels * points]
attributes:
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  output: T[batch, queries, heads, head_size]
macs: batch * queries * heads * levels * points * head_size
cores:
  tensorrt: {T: [float32, float16]}
examples:
  - inputs:
      value: float32[B, S, 8, 32]
      spatial_shapes: int32[4, 2]
      level_start_index: int32[4]
      sampling_locations: float32[B, Q, 8, 4, 4, 2]
      attention_weights: float32[B, Q, 8, 4, 4]
    outputs: {output: "float32[B, Q, 8, 32]"}
    macs: 4096 * B * Q
---
op: DisentangledAttention_TRT
domain: TRT
aliases: ["*:DisentangledAttention_TRT"]
doc: Sums DeBERTa's three attention scores.
types:
  T: [float32, float16, int8]
inputs:
  c2c_attention: T[*dims]
  c2p_attention: T
  p2c_attention: T
attributes:
  factor: float
  span: int
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  disentangled_attention: T[*dims]
cores:
  tensorrt: {}
examples:
  - inputs: {c2c_attention: "float32[B, S, S]", c2p_attention: "float32[B, S, 8]", p2c_attention: "float32[B, S, 8]"}
    attributes: {span: 4, factor: 0.5}
    outputs: {disentangled_attention: "float32[B, S, S]"}
---
op: CustomQKVToContextPluginDynamic
domain: TRT
aliases: ["*:CustomQKVToContextPluginDynamic"]
doc: Self-attention, from queries, keys and values that lie side by side along one axis.
types:
  T: [float32, float16, int8]
inputs:
  qkv: T[*dims]
  others: {type: "O[*other] | None", variadic: [O, other], doc: "The mask and the lengths, as the version needs them."}
attributes:
  hidden_size: int
  num_heads: int
  var_seqlen: {type: int, default: 0}
  type_id: {type: int, optional: true}
  has_mask: {type: int, optional: true}
  use_int8_scale_max: {type: int, optional: true}
  use_explicit_int8: {type: int, optional: true}
  dq_probs: {type: float, optional: true}
  input_qkv_scale: {type: float, optional: true}
  output_ctx_scale: {type: float, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
let:
  # Padded sequences are [S, B, 3 * E, 1, 1]. Packed ones have one axis for all their tokens.
  is_packed: plugin_version in ['3', '6'] or (plugin_version in ['2', '5'] and var_seqlen != 0)
  axis: 1 if is_packed else 2
require:
  - check: len(dims) > axis and dims[axis] % 3 == 0
    message: axis {axis} of {dims} must hold queries, keys and values of one size
outputs:
  context: T[*put(dims, [axis], [dims[axis] // 3])]
macs: unknown if is_packed else 2 * dims[0] * dims[0] * dims[1] * hidden_size
cores:
  tensorrt: {}
examples:
  - inputs: {qkv: "float32[S, B, 192, 1, 1]", others: ["int32[B, 1]"]}
    attributes: &heads {hidden_size: 64, num_heads: 2, has_mask: 1}
    outputs: {context: "float32[S, B, 64, 1, 1]"}
    macs: 128 * S * S * B
  - inputs: {qkv: "float16[n, 192, 1, 1]", others: ["int32[]", "int32[B + 1]", "int32[S]"]}
    attributes: {<<: *heads, var_seqlen: 1, plugin_version: "5"}
    outputs: {context: "float16[n, 64, 1, 1]"}
    macs: "?"
  - {inputs: {qkv: "float32[8, 2, 64, 1, 1]"}, attributes: *heads, error: "queries, keys and values of one size"}
---
op: CustomEmbLayerNormPluginDynamic
domain: TRT
aliases: ["*:CustomEmbLayerNormPluginDynamic"]
doc: >-
  Sums the embeddings of each token, its segment and its place, and normalises the sum.
  Versions 1 and 6 take padded sequences, and the others packed ones.
types:
  I: [int32, int64]
inputs:
  input_ids: I[*tokens]
  segment_ids: I[*tokens]
  mask: {type: I, doc: "For packed sequences, where each starts."}
  longest: {type: "L[_] | None", doc: "For packed sequences, a tensor as long as the longest."}
attributes:
  bert_embeddings_layernorm_beta: tensor
  bert_embeddings_layernorm_gamma: tensor
  bert_embeddings_word_embeddings: tensor
  bert_embeddings_token_type_embeddings: tensor
  bert_embeddings_position_embeddings: tensor
  output_fp16: {type: int, default: 0}
  full_mask: {type: int, optional: true}
  mha_type_id: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
let:
  is_padded: plugin_version in ['1', '6']
  F: float16 if output_fp16 else float32
  width: prod(bert_embeddings_layernorm_beta.shape)
require:
  - check: len(tokens) == (2 if is_padded else 1)
    message: version {plugin_version} takes ids of rank {2 if is_padded else 1}, and they are {tokens}
outputs:
  embedded: F[*tokens, width, 1, 1]
  # The packed mask, whose width depends on the GPU; or Megatron's sum before the norm; or a placeholder.
  second: >-
    int32[tokens[1], _] if is_padded else F[*tokens, width, 1, 1] if plugin_version in ['3', '5'] else int32[]
cores:
  tensorrt: {}
examples:
  - inputs: &padded {input_ids: "int32[S, B]", segment_ids: "int32[S, B]", mask: "int32[S, B]"}
    attributes: &weights
      bert_embeddings_layernorm_beta: &row {type: float32, value: [1, 1, 1, 1]}
      bert_embeddings_layernorm_gamma: *row
      bert_embeddings_word_embeddings: &table {type: float32, value: [[1, 2, 3, 4], [5, 6, 7, 8]]}
      bert_embeddings_token_type_embeddings: *table
      bert_embeddings_position_embeddings: *table
    outputs: {embedded: "float32[S, B, 4, 1, 1]", second: "int32[B, ?]"}
  - inputs: &packed {input_ids: "int32[n]", segment_ids: "int32[n]", mask: "int32[B + 1]", longest: "int32[S]"}
    attributes: {<<: *weights, plugin_version: "4"}
    outputs: {embedded: "float32[n, 4, 1, 1]", second: "int32[]"}
  - inputs: *packed
    attributes: {<<: *weights, plugin_version: "5", output_fp16: 1}
    outputs: {embedded: "float16[n, 4, 1, 1]", second: "float16[n, 4, 1, 1]"}
  - {inputs: *packed, attributes: *weights, error: takes ids of rank 2}
---
op: CustomSkipLayerNormPluginDynamic
domain: TRT
aliases: ["*:CustomSkipLayerNormPluginDynamic"]
doc: Adds two tensors, and normalises the sum. Versions 4 and 8 also give the sum.
types:
  T: [float32, float16, int8]
inputs:
  x: T[*dims]
  skip: T[*dims]
attributes:
  beta: tensor
  gamma: tensor
  bias: {type: tensor, optional: true}
  type_id: {type: int, optional: true}
  ld: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  - check: node.outputs == 1 or plugin_version in ['4', '8']
    message: version {plugin_version} has one output
outputs:
  y: T[*dims]
  total: {type: "T[*dims]", optional: true}
cores:
  tensorrt: {}
examples:
  - inputs: &tensors {x: "float32[S, B, 4, 1, 1]", skip: "float32[S, B, 4, 1, 1]"}
    attributes: &weights {beta: &row {type: float32, value: [1, 1, 1, 1]}, gamma: *row, type_id: 0, ld: 4}
    outputs: {y: "float32[S, B, 4, 1, 1]"}
  - inputs: {x: "int8[1, 4, n, 1]", skip: "int8[1, 4, n, 1]"}
    attributes: {<<: *weights, plugin_version: "8"}
    outputs: {y: "int8[1, 4, n, 1]", total: "int8[1, 4, n, 1]"}
---
op: CustomFCPluginDynamic
domain: TRT
aliases: ["*:CustomFCPluginDynamic"]
doc: Multiplies each token by a matrix from an attribute.
types:
  T: [float32, float16]
inputs:
  x: T[S, B, K, 1, 1]
attributes:
  out_dims: int
  type_id: int
  W: tensor
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: T[S, B, out_dims, 1, 1]
macs: S * B * K * out_dims
cores:
  tensorrt: {}
examples:
  - inputs: {x: "float32[S, B, 2, 1, 1]"}
    attributes: {out_dims: 3, type_id: 0, W: {type: float32, value: [1, 2, 3, 4, 5, 6]}}
    outputs: {y: "float32[S, B, 3, 1, 1]"}
    macs: 6 * S * B
