# Attention with a recurrent state in place of a cache.
op: LinearAttention
domain: com.microsoft
doc: Linear attention that carries one matrix for each head from token to token.
types:
  T: [float32, float16, bfloat16]
  S: [float32, float16, bfloat16]
inputs:
  query: T[batch, seq, q_width]
  key: T[batch, seq, _]
  value: T[batch, seq, v_width]
  past_state: S[*state] | None
  decay: T | None
  beta: T | None
attributes:
  kv_num_heads: int
  q_num_heads: int
  chunk_size: {type: int, default: 64}
  scale: {type: float, default: 0.0}
  state_window: {type: int, default: 0}
  update_rule: {type: string, default: gated_delta}
let:
  k_head: q_width // q_num_heads
  v_head: v_width // kv_num_heads
  state: ([state_window] if state_window else []) + [batch, kv_num_heads, k_head, v_head]
  stored: T if past_state is None else S
outputs:
  output: T[batch, seq, max(q_num_heads, kv_num_heads) * v_head]
  present_state: stored[*state]
# Each token reads the state and adds to it. The delta rule reads it once more.
macs: >-
  batch * seq * k_head * v_head
  * (max(q_num_heads, kv_num_heads) + kv_num_heads * (2 if update_rule in ['delta', 'gated_delta'] else 1))
examples:
  - inputs: {query: "float32[B, L, 8]", key: "float32[B, L, 4]", value: "float32[B, L, 5]"}
    attributes: {q_num_heads: 2, kv_num_heads: 1, update_rule: linear}
    outputs: {output: "float32[B, L, 10]", present_state: "float32[B, 1, 4, 5]"}
    macs: 60 * B * L
  - inputs:
      query: float32[B, L, 4]
      key: float32[B, L, 8]
      value: float32[B, L, 10]
      past_state: float32[B, 2, 4, 5]
      decay: float32[B, L, 2]
      beta: float32[B, L, 2]
    attributes: {q_num_heads: 1, kv_num_heads: 2}
    outputs: {output: "float32[B, L, 10]", present_state: "float32[B, 2, 4, 5]"}
---
op: LinearAttentionGate
domain: com.microsoft
doc: Turns two projections into the decay and the update rate of LinearAttention.
types:
  T: [float32, float16, bfloat16]
inputs:
  a: T[*dims]
  dt_bias: float32
  decay_scale: float32
  b: T | None
outputs:
  decay: T[*dims]
  beta: T[*dims] | None
examples:
  - inputs: {a: "float32[B, S, H]", dt_bias: "float32[H]", decay_scale: "float32[H]", b: "float32[B, S, H]"}
    outputs: {decay: "float32[B, S, H]", beta: "float32[B, S, H]"}
---
op: GatedDeltaNet
domain: com.microsoft
doc: The gated delta rule on packed or batched tokens, with a float32 state.
types:
  T: [float32, float16, bfloat16]
  TG: [float32, float16, bfloat16]
inputs:
  # Without key, query holds all three.
  query: T[*tokens, width] if key is None else T[*tokens, _, k_head]
  key: T[*tokens, k_heads, k_head] | None
  value: T[*tokens, heads, v_head] | None
  cu_seqlens: int32[bounds] | None
  decay: TG | None
  beta: TG | None
  initial_state: float32[states, heads, v_head, k_head] | None
  a_log: float32 | None
  dt_bias: float32 | None
  capture_count: int32 | None
  state_update_active: int32 | None
attributes:
  beta_activation: {type: string, default: none}
  chunk_size: {type: int, default: 64}
  gate_activation: {type: string, default: none}
  gate_lower_bound: {type: float, default: -5.0}
  qk_l2_norm: {type: int, default: 0}
  scale: {type: float, default: 0.0}
  state_update_capacity: {type: int, default: 0}
  update_rule: {type: string, default: gated_delta}
let:
  batch: bounds - 1 if cu_seqlens is not None else states if initial_state is not None else tokens[0]
  k_width: (width - heads * v_head) // 2 if key is None else k_heads * k_head
  decay_width: heads * k_head if decay.rank == len(tokens) + 2 else heads
outputs:
  output: T[*tokens, heads, v_head]
  final_state: float32[batch, heads, v_head, k_head] | None
  state_update: float32[batch, state_update_capacity * (decay_width + k_width + heads * v_head)] | None
macs: prod(tokens) * heads * k_head * v_head * (3 if update_rule in ['delta', 'gated_delta'] else 2)
examples:
  - inputs: {query: "float32[B, S, 1, 4]", key: "float32[B, S, 1, 4]", value: "float32[B, S, 2, 5]"}
    attributes: {update_rule: linear}
    outputs: {output: "float32[B, S, 2, 5]", final_state: "float32[B, 2, 5, 4]"}
    macs: 80 * B * S
  - inputs:
      query: float32[B, S, 18]
      decay: float32[B, S, 2, 4]
      beta: float32[B, S, 2]
      initial_state: float32[B, 2, 5, 4]
      capture_count: int32[B]
    attributes: {state_update_capacity: 2}
    outputs: {output: "float32[B, S, 2, 5]", final_state: "float32[B, 2, 5, 4]", state_update: "float32[B, 44]"}
  - inputs:
      query: float32[N + 2, 1, 4]
      key: float32[N + 2, 1, 4]
      value: float32[N + 2, 2, 5]
      cu_seqlens: {type: int32, value: [0, 2, N + 2]}
      decay: float32[N + 2, 2]
      beta: float32[N + 2, 2]
      capture_count: int32[2]
    attributes: {state_update_capacity: 2}
    outputs: {output: "float32[N + 2, 2, 5]", final_state: "float32[2, 2, 5, 4]", state_update: "float32[2, 32]"}
---
op: GatedDeltaNetStateReplay
domain: com.microsoft
doc: Applies the captured updates of a GatedDeltaNet to a stored state, in place.
inputs:
  source_backing: float32[_]
  capsule_backing: float32[_]
  destination_backing: float32[n]
  metadata: int64[11]
outputs:
  destination_out: float32[n]
# The sizes of the updates are data, in `metadata`.
macs: unknown
examples:
  - inputs:
      source_backing: float32[A]
      capsule_backing: float32[B]
      destination_backing: float32[N]
      metadata: int64[11]
    outputs: {destination_out: "float32[N]"}
    macs: "?"
---
op: Mamba2Verify
domain: com.microsoft
doc: A Mamba 2 mixer over one sequence, which keeps a snapshot of its state after each token.
inputs:
  projection: bfloat16[rows, _]
  conv_state: bfloat16[slots, channels, 3]
  ssm_state: float32[slots, heads, d_state, head_dim]
  conv_weight: bfloat16
  conv_bias: bfloat16
  dt_bias: float32
  A_negative: float32
  D: float32
  norm_weight: float32
  state_row: int32
attributes:
  heads: int
  n_groups: int
  d_state: {type: int, default: 128}
  epsilon: {type: float, default: 1e-5}
  head_dim: {type: int, default: 64}
  time_step_min: {type: float, default: 0.001}
outputs:
  Y: bfloat16[rows, heads * head_dim]
  conv_snapshots: bfloat16[slots, channels, 3]
  ssm_snapshots: float32[slots, heads, d_state, head_dim]
  xbc: bfloat16[rows, channels] | None
  readout: float32[rows, heads * head_dim] | None
macs: rows * (prod(conv_weight.shape) + 2 * heads * d_state * head_dim)
examples:
  - inputs:
      projection: bfloat16[R, 514]
      conv_state: bfloat16[S, 384, 3]
      ssm_state: float32[S, 2, 128, 64]
      conv_weight: bfloat16[384, 4]
      conv_bias: bfloat16[384]
      dt_bias: float32[2]
      A_negative: float32[2]
      D: float32[2]
      norm_weight: float32[128]
      state_row: int32[1]
    attributes: {heads: 2, n_groups: 1}
    outputs:
      Y: bfloat16[R, 128]
      conv_snapshots: bfloat16[S, 384, 3]
      ssm_snapshots: float32[S, 2, 128, 64]
      xbc: bfloat16[R, 384]
      readout: float32[R, 128]
    macs: 34304 * R
