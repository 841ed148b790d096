# Awkward ops of other projects, each written from its public description. They show that the language can say them.
op: ForeachAddcmulScalar
domain: cann
doc: For each tensor of three lists, x1 + scalar * x2 * x3.
types:
  T: [FLOAT32, FLOAT16, INT32, BFLOAT16]
inputs:
  x1: {type: "T[*s]", variadic: [s], count: n}
  x2: {type: "T[*s]", variadic: [s], count: n}
  x3: {type: "T[*s]", variadic: [s], count: n}
  scalar: float32[1] if T == bfloat16 else T[1]
outputs:
  y: {type: "T[*s]", variadic: [s]}
body:
  y: "[a + Cast(scalar[0], to=T) * b * c for a, b, c in zip(x1, x2, x3)]"
examples:
  - inputs:
      x1: ["bfloat16[N, 3]", "bfloat16[5]"]
      x2: ["bfloat16[N, 3]", "bfloat16[5]"]
      x3: ["bfloat16[N, 3]", "bfloat16[5]"]
      scalar: float32[1]
    outputs: {y: ["bfloat16[N, 3]", "bfloat16[5]"]}
  - inputs:
      x1: [{type: int32, value: [1, 2]}]
      x2: [{type: int32, value: [3, 4]}]
      x3: [{type: int32, value: [5, 6]}]
      scalar: {type: int32, value: [2]}
    outputs: {y: [{type: int32, value: [31, 50]}]}
  - inputs: {x1: ["float32[2]"], x2: ["float32[3]"], x3: ["float32[2]"], scalar: "float32[1]"}
    error: x2
---
op: DynamicMxQuant
domain: cann
doc: Quantises blocks along an axis. The scales of two neighbouring blocks are stored as a pair.
types:
  T: [FLOAT16, BFLOAT16]
inputs:
  x: T[*before, n @ axis, *after]
attributes:
  axis: {type: int, default: -1}
  round_mode: {type: string, default: rint, choices: [rint, floor, round]}
  dst_type: {type: int, default: 40}
  blocksize: {type: int, default: 32}
let:
  Y: "{35: float8e5m2, 36: float8e4m3fn, 40: float4e2m1}[dst_type]"
  blocks: ceil(n / blocksize)
require:
  - check: bits(Y) == 8 or x.shape[-1] % 2 == 0
    message: four-bit results need an even last axis, not {x.shape[-1]}
outputs:
  y: Y[*x.shape]
  mxscale: FLOAT8_E8M0[*before, (blocks + 1) // 2, *after, 2]
examples:
  - inputs: {x: "float16[B, 96]"}
    outputs: {y: "float4e2m1[B, 96]", mxscale: "float8e8m0[B, 2, 2]"}
  - inputs: {x: "bfloat16[N, 7]"}
    attributes: {axis: 0, dst_type: 36}
    outputs: {y: "float8e4m3fn[N, 7]", mxscale: "float8e8m0[ceil(N / 64), 7, 2]"}
  - inputs: {x: "float16[4, 7]"}
    error: even last axis
---
op: rotary_embedding
domain: vllm
doc: Rotates the first `rot` channels of each head of the query and the key, in place.
types: {T: floating}
inputs:
  positions: int64[*tokens]
  query: T[*tokens, heads * head_size] | T[*tokens, heads, head_size]
  key: T[*tokens, kv_heads * head_size] | T[*tokens, kv_heads, head_size] | None
  cos_sin_cache: T[longest, 2 * half]
attributes:
  head_size: int
  is_neox: bool
require:
  - 2 * half <= head_size
  - key is None or heads % kv_heads == 0
outputs:
  query_out: {updates: query}
  key_out: {updates: key, optional: true}
body:
  cos, sin: Split(cos_sin_cache[positions][..., None, :], axis=-1, num_outputs=2)
  q: Reshape(query, [*tokens, heads, head_size])
  q1: q[..., :half] if is_neox else q[..., 0:2 * half:2]
  q2: q[..., half:2 * half] if is_neox else q[..., 1:2 * half:2]
  q_pairs: Concat((q1 * cos - q2 * sin)[..., None], (q2 * cos + q1 * sin)[..., None], axis=-1)
  q_turned: Concat(q_pairs[..., 0], q_pairs[..., 1], axis=-1) if is_neox else Reshape(q_pairs, [*tokens, heads, 2 * half])
  query_out: Reshape(Concat(q_turned, q[..., 2 * half:], axis=-1), query.shape)
  k: Reshape(key, [*tokens, kv_heads, head_size])
  k1: k[..., :half] if is_neox else k[..., 0:2 * half:2]
  k2: k[..., half:2 * half] if is_neox else k[..., 1:2 * half:2]
  k_pairs: Concat((k1 * cos - k2 * sin)[..., None], (k2 * cos + k1 * sin)[..., None], axis=-1)
  k_turned: Concat(k_pairs[..., 0], k_pairs[..., 1], axis=-1) if is_neox else Reshape(k_pairs, [*tokens, kv_heads, 2 * half])
  key_out: Reshape(Concat(k_turned, k[..., 2 * half:], axis=-1), key.shape)
examples:
  - inputs: {positions: "int64[B, S]", query: "float16[B, S, 512]", key: "float16[B, S, 2, 64]", cos_sin_cache: "float16[4096, 32]"}
    attributes: {head_size: 64, is_neox: false}
    outputs: {query_out: "float16[B, S, 512]", key_out: "float16[B, S, 2, 64]"}
  - inputs:
      positions: {type: int64, value: [1]}
      query: {type: float32, value: [[1, 2, 3]]}
      cos_sin_cache: {type: float32, value: [[1, 0], [0, 1]]}
    attributes: {head_size: 3, is_neox: true}
    outputs: {query_out: {type: float32, value: [[-2, 1, 3]]}}
---
op: awq_gemm
domain: vllm
doc: Multiplies by four-bit weights, of which each int32 holds eight in an interleaved order.
inputs:
  input: float16[M, K]
  qweight: int32[K, words]
  scales: float16[groups, 8 * words]
  qzeros: int32[groups, words]
  split_k_iters: {type: int64, scalar: true}
let:
  N: 8 * words
  shifts: "[0, 16, 4, 20, 8, 24, 12, 28]"
require:
  - K % groups == 0
  - split_k_iters >= 1
outputs:
  out: float16[M, N]
macs: M * N * K
body:
  weights: Reshape((qweight[..., None] >> shifts) & 15, [groups, K // groups, N])
  zeros: Reshape((qzeros[..., None] >> shifts) & 15, [groups, 1, N])
  out: input @ Reshape(Cast(weights - zeros, to=float16) * scales[:, None], [K, N])
examples:
  - inputs: {input: "float16[M, 256]", qweight: "int32[256, 8]", scales: "float16[2, 64]", qzeros: "int32[2, 8]", split_k_iters: 8}
    outputs: {out: "float16[M, 64]"}
    macs: 16384 * M
  - inputs:
      input: {type: float16, value: [[2]]}
      qweight: {type: int32, value: [[0x76543210]]}
      scales: {type: "float16[1, 8]", value: 0.5}
      qzeros: {type: int32, value: [[0x11111111]]}
      split_k_iters: {type: int64, value: 1}
    outputs: {out: {type: float16, value: [[-1, 3, 0, 4, 1, 5, 2, 6]]}}
---
functions:
  pad_up(n, step): (n + step - 1) // step * step
---
op: fp4_quantize
domain: trtllm
doc: Packs two four-bit floats in each byte. The block scales are one flat tensor, padded to whole tiles if swizzled.
types: {T: [fp16, bf16, float8_e4m3fn]}
inputs:
  input: T[*rows, 2 * bytes]
  global_scale: float32[1] | float32[] | None
attributes:
  sf_vec_size: {type: int, choices: [16, 32]}
  sf_use_ue8m0: {type: bool, default: false}
  swizzled_layout: {type: bool, default: true}
let:
  m: prod(rows)
  blocks: 2 * bytes // sf_vec_size
require:
  - 2 * bytes % sf_vec_size == 0
outputs:
  packed: uint8[*rows, bytes]
  scales: uint8[pad_up(m, 128) * pad_up(blocks, 4) if swizzled_layout else m * blocks]
examples:
  - inputs: {input: "float16[B, S, 96]", global_scale: "float32[]"}
    attributes: {sf_vec_size: 16}
    outputs: {packed: "uint8[B, S, 48]", scales: "uint8[1024 * ceil(B * S / 128)]"}
  - inputs: {input: "bfloat16[3, 64]"}
    attributes: {sf_vec_size: 32, swizzled_layout: false}
    outputs: {packed: "uint8[3, 32]", scales: "uint8[6]"}
---
op: allgather_list
domain: trtllm
doc: Gathers each tensor from all ranks, along the first axis. The tensors may differ in dtype and rank.
inputs:
  input_list: {type: "T[n, *rest]", variadic: [T, n, rest]}
attributes:
  sizes: {type: ints, optional: true}
  group: ints
require:
  - sizes is None or len(sizes) == len(group)
outputs:
  gathered:
    type: T[n * len(group) if sizes is None else sum(sizes), *rest]
    variadic: [T, n, rest]
examples:
  - inputs: {input_list: ["float16[N, 64]", "int32[N]"]}
    attributes: {group: [0, 1]}
    outputs: {gathered: ["float16[2 * N, 64]", "int32[2 * N]"]}
  - inputs: {input_list: ["float16[3, 64]"]}
    attributes: {group: [0, 1], sizes: [3, 4]}
    outputs: {gathered: ["float16[7, 64]"]}
---
op: weight_quantize
domain: paddle
doc: Transposes and quantises a weight, by column or in groups of rows. Four-bit results share a byte in pairs.
types: {T: [float16, bfloat16]}
inputs:
  x: T[k, n]
attributes:
  algo: {type: string, default: weight_only_int8, choices: [weight_only_int8, weight_only_int4, llm.int8]}
  arch: {type: int, optional: true}
  group_size: {type: int, default: -1, choices: [-1, 64, 128]}
outputs:
  out: int8[n // 2 if algo == 'weight_only_int4' else n, k]
  scale: float32[n] if group_size == -1 else float32[ceil(k / group_size), n]
examples:
  - inputs: {x: "float16[64, 32]"}
    outputs: {out: "int8[32, 64]", scale: "float32[32]"}
  - inputs: {x: "float16[K, 32]"}
    attributes: {algo: weight_only_int4, group_size: 64}
    outputs: {out: "int8[16, K]", scale: "float32[(K + 63) // 64, 32]"}
  - inputs: {x: "float16[64, 32]"}
    attributes: {group_size: 32}
    error: group_size
---
op: distribute_fpn_proposals
domain: paddle
doc: Deals boxes out to the levels of a feature pyramid, by their area.
types: {T: [float32, float64]}
inputs:
  fpn_rois: T[N, 4]
  rois_num: int32[B] | None
attributes:
  min_level: int
  max_level: int
  refer_level: int
  refer_scale: int
  pixel_offset: {type: bool, default: false}
let:
  levels: max_level - min_level + 1
outputs:
  multi_rois: {type: "T[fresh(max=N), 4]", variadic: true, count: levels}
  restore_ind: int32[N, 1]
  rois_num_per_level: {type: "int32[B]", variadic: true, count: levels, optional: true}
examples:
  - inputs: {fpn_rois: "float32[R, 4]", rois_num: "int32[2]"}
    attributes: {min_level: 2, max_level: 3, refer_level: 4, refer_scale: 224}
    outputs: {multi_rois: ["float32[low, 4]", "float32[high, 4]"], restore_ind: "int32[R, 1]", rois_num_per_level: ["int32[2]", "int32[2]"]}
  - inputs: {fpn_rois: "float32[R, 4]"}
    attributes: {min_level: 2, max_level: 3, refer_level: 4, refer_scale: 224}
    outputs: {multi_rois: ["float32[?, 4]", "float32[?, 4]"], restore_ind: "int32[R, 1]"}
