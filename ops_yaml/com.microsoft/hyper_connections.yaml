# Ops that mix several residual streams. The streams are [..., branches, hidden], or flat where num_branches is set.
op: HyperConnectionPreMix
domain: com.microsoft
doc: Reduces the streams to one by a weighted sum.
types:
  T: [float32, float16, bfloat16]
  M: [float32, float16, bfloat16]
inputs:
  streams: T[*batch, flat] if num_branches else T[*batch, _, hidden]
  pre_mix: M
attributes:
  num_branches: {type: int, default: 0}
  reduction_scale: {type: float, default: 1.0}
outputs:
  output: T[*batch, flat // num_branches if num_branches else hidden]
macs: prod(streams.shape)
examples:
  - inputs: {streams: "float32[B, C, H]", pre_mix: "float32[B, C]"}
    outputs: {output: "float32[B, H]"}
    macs: B * C * H
  - inputs: {streams: "float32[B, 3 * H]", pre_mix: "float32[B, 3]"}
    attributes: {num_branches: 3}
    outputs: {output: "float32[B, H]"}
---
op: HyperConnectionPostMix
domain: com.microsoft
doc: Mixes the streams with each other, and adds a block's output to each.
types:
  T: [float32, float16, bfloat16]
  M: [float32, float16, bfloat16]
inputs:
  streams: T[*dims]
  block_output: T
  post_mix: M
  stream_mix: M | None
attributes:
  num_branches: {type: int, default: 0}
outputs:
  output: T[*dims]
macs: 0 if stream_mix is None else prod(dims) * (num_branches or dims[-2])
examples:
  - inputs:
      streams: float32[B, C, H]
      block_output: float32[B, H]
      post_mix: float32[B, C]
      stream_mix: float32[B, C, C]
    outputs: {output: "float32[B, C, H]"}
    macs: B * C * C * H
---
op: HyperConnectionLowRankMix
domain: com.microsoft
doc: Normalises the streams and reduces them to one, with gates from a low-rank network.
types:
  T: [float32, float16, bfloat16]
inputs:
  streams: T[*batch, flat]
  norm_scale: T[flat]
  down_weight: T[flat, low]
  up_weight: T[low, flat]
  inject_weight: T[flat, num_branches]
  prev_block_output: T | None
  prev_post_gate: T | None
attributes:
  num_branches: int
  epsilon: {type: float, default: 1e-5}
  gate_div: {type: float, default: 1.0}
  gate_mul: {type: float, default: 1.0}
  reduction_scale: {type: float, default: 1.0}
  silu_alpha: {type: float, default: 1.0}
outputs:
  pre_output: T[*batch, flat // num_branches]
  post_gate: T[*batch, num_branches]
  streams_out: T[*batch, flat] | None
macs: prod(batch) * flat * (2 * low + num_branches)
examples:
  - inputs:
      streams: float32[B, 12]
      norm_scale: float32[12]
      down_weight: float32[12, R]
      up_weight: float32[R, 12]
      inject_weight: float32[12, 3]
    attributes: {num_branches: 3}
    outputs: {pre_output: "float32[B, 4]", post_gate: "float32[B, 3]", streams_out: "float32[B, 12]"}
    macs: 24 * B * R + 36 * B
---
op: EngramGate
domain: com.microsoft
doc: Gates one value for each stream by how well that stream's key and query agree.
types:
  T: [float32, float16, bfloat16]
inputs:
  key: T[batch, seq, streams, hidden]
  query: T[batch, seq, streams, hidden]
  value: T[batch, seq, hidden]
  key_norm_scale: T[streams, hidden]
  query_norm_scale: T[streams, hidden]
  conv_norm_scale: T[streams, hidden] | None
attributes:
  epsilon: {type: float, default: 1e-5}
outputs:
  output: T[batch, seq, streams, hidden]
  gated_value_normed: T[batch, seq, streams, hidden] | None
examples:
  - inputs:
      key: float32[B, S, C, H]
      query: float32[B, S, C, H]
      value: float32[B, S, H]
      key_norm_scale: float32[C, H]
      query_norm_scale: float32[C, H]
      conv_norm_scale: float32[C, H]
    outputs: {output: "float32[B, S, C, H]", gated_value_normed: "float32[B, S, C, H]"}
