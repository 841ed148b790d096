# Mixtures of experts, and their routers.
op: MoE
domain: com.microsoft
doc: Sends each token through the k experts that its router scores highest, and mixes their results.
types:
  T: [float32, float16, bfloat16]
inputs:
  input: T[_, _] | T[_, _, _]
  router_probs: T[_, experts]
  fc1_experts_weights: T[experts, _, _]
  fc1_experts_bias: T | None
  fc2_experts_weights: T[experts, _, _]
  fc2_experts_bias: T | None
  fc3_experts_weights: T[experts, _, _] | None
  fc3_experts_bias: T | None
attributes:
  activation_alpha: {type: float, default: 1.0}
  activation_beta: {type: float, default: 0.0}
  activation_type: {type: string, default: relu}
  k: {type: int, default: 1}
  normalize_routing_weights: {type: int, default: 0}
  swiglu_fusion: {type: int, default: 0}
  swiglu_limit: {type: float, optional: true}
  swiglu_limit_after_activation: {type: int, default: 0}
  use_sparse_mixer: {type: int, default: 0}
outputs:
  output: T[*input.shape]
macs: >-
  prod(input.shape[:-1]) * k
  * sum(prod(w.shape[1:]) for w in [fc1_experts_weights, fc2_experts_weights, fc3_experts_weights] if w is not None)
examples:
  - inputs:
      input: float32[B, S, 4]
      router_probs: float32[B * S, 2]
      fc1_experts_weights: float32[2, 16, 4]
      fc2_experts_weights: float32[2, 4, 8]
    attributes: {activation_type: swiglu, swiglu_fusion: 1}
    outputs: {output: "float32[B, S, 4]"}
    macs: 96 * B * S
---
op: QMoE
domain: com.microsoft
doc: MoE with quantised experts.
types:
  T: [float32, float16, bfloat16]
  T1: [uint8, float8e4m3fn]
  T2: [float32, float16, bfloat16, float8e8m0, float8e4m3fn]
inputs:
  input: T[_, _] | T[_, _, _]
  router_probs: T[_, _]
  fc1_experts_weights: T1
  fc1_scales: T2 | None
  fc1_experts_bias: T | None
  fc2_experts_weights: T1
  fc2_scales: T2 | None
  fc2_experts_bias: T | None
  fc3_experts_weights: T1 | None
  fc3_scales: T2 | None
  fc3_experts_bias: T | None
  fc1_zero_points: T1 | None
  fc2_zero_points: T1 | None
  fc3_zero_points: T1 | None
  router_weights: T | None
  fc1_global_scale: float32 | None
  fc2_global_scale: float32 | None
  fc1_act_scale: float32 | None
  fc2_act_scale: float32 | None
  fc1_act_block_scale: T2 | None
  fc2_act_block_scale: T2 | None
attributes:
  accuracy_level: {type: int, default: 0}
  activation_alpha: {type: float, default: 1.0}
  activation_beta: {type: float, default: 0.0}
  activation_type: {type: string, default: relu}
  block_size: {type: int, optional: true}
  expert_weight_bits: {type: int, default: 4}
  fc1_expert_weight_bits: {type: int, optional: true}
  fc2_expert_weight_bits: {type: int, optional: true}
  fc3_expert_weight_bits: {type: int, optional: true}
  k: {type: int, default: 1}
  normalize_routing_weights: {type: int, default: 0}
  quant_type: {type: string, default: int}
  swiglu_fusion: {type: int, default: 0}
  swiglu_limit: {type: float, optional: true}
  swiglu_limit_after_activation: {type: int, default: 0}
  use_sparse_mixer: {type: int, default: 0}
  weights_prepacked: {type: int, default: -1}
require:
  - check: quant_type != 'int' or (fc1_scales is not None and fc2_scales is not None)
    message: integer weights need fc1_scales and fc2_scales
outputs:
  output: T[*input.shape]
# A byte holds several weights.
macs: >-
  prod(input.shape[:-1]) * k * sum(
  prod(w.shape[1:]) * (8 // (width or expert_weight_bits) if w.dtype == uint8 else 1) for w, width in zip(
  [fc1_experts_weights, fc2_experts_weights, fc3_experts_weights],
  [fc1_expert_weight_bits, fc2_expert_weight_bits, fc3_expert_weight_bits]) if w is not None)
examples:
  - inputs:
      input: float32[B, S, 4]
      router_probs: float32[B * S, 2]
      fc1_experts_weights: uint8[2, 16, 2]
      fc1_scales: float32[2, 16]
      fc2_experts_weights: uint8[2, 4, 4]
      fc2_scales: float32[2, 4]
    attributes: {activation_type: swiglu, swiglu_fusion: 1}
    outputs: {output: "float32[B, S, 4]"}
    macs: 96 * B * S
---
op: MoEPacked
domain: com.microsoft
doc: MoE whose experts are in a packed block format.
types:
  T: [float16, bfloat16]
  TR: [float32, float16, bfloat16]
inputs:
  input: T[*batch, hidden]
  router_probs: TR
  gate_experts_weights: uint8[experts, inner, _]
  up_experts_weights: uint8[experts, inner, _] | None
  down_experts_weights: uint8[experts, hidden, _]
  router_weights: TR | None
attributes:
  down_type: int
  gate_type: int
  activation_type: {type: string, default: swiglu}
  k: {type: int, default: 1}
  normalize_routing_weights: {type: int, default: 1}
  routed_scaling_factor: {type: float, default: 1.0}
  routing_epsilon: {type: float, default: 0.0}
  up_type: {type: int, default: -1}
outputs:
  output: T[*batch, hidden]
macs: prod(batch) * k * hidden * inner * (2 if up_experts_weights is None else 3)
examples:
  - inputs:
      input: float16[N, 32]
      router_probs: float32[N, 4]
      gate_experts_weights: uint8[4, 32, 34]
      up_experts_weights: uint8[4, 32, 34]
      down_experts_weights: uint8[4, 32, 34]
    attributes: {gate_type: 8, up_type: 8, down_type: 8}
    outputs: {output: "float16[N, 32]"}
    macs: 3072 * N
---
op: MoEGroupRouter
domain: com.microsoft
doc: Scores the experts for each token, choosing first among groups of experts and then within them.
types:
  T: [float32, float16, bfloat16]
inputs:
  logits: T[*batch, _]
  expert_bias: float32[experts]
  projection_weight: T | None
attributes:
  top_k: int
  group_topk: {type: int, default: 2}
  n_group: {type: int, default: 1}
  router_sentinel: {type: float, default: -10000.0}
  topk_group: {type: int, default: 1}
outputs:
  router_probs: T[prod(batch), experts] | None
  selection_scores: float32[prod(batch), experts] | None
  router_weights: float32[prod(batch), experts] | None
macs: 0 if projection_weight is None else prod(logits.shape) * experts
examples:
  - inputs: {logits: "float32[B, S, 4]", expert_bias: "float32[4]"}
    attributes: {top_k: 2}
    outputs: {router_probs: "float32[B * S, 4]"}
    macs: 0
  - inputs: {logits: "float32[N, 256]", expert_bias: "float32[4]", projection_weight: "float32[4, 256]"}
    attributes: {top_k: 2}
    outputs: {selection_scores: "float32[N, 4]", router_weights: "float32[N, 4]"}
---
op: RouterGateUpProj
domain: com.microsoft
doc: One product that gives both a router's logits and the SwiGLU of a shared expert.
types:
  T: [float16, bfloat16]
inputs:
  X: T[*batch, inner]
  W: T[inner, columns]
attributes:
  router_size: int
  activation: {type: string, default: swiglu}
  activation_alpha: {type: float, default: 1.0}
  activation_beta: {type: float, default: 0.0}
  limit: {type: float, default: 0.0}
outputs:
  router: T[*batch, router_size]
  activated: T[*batch, (columns - router_size) // 2]
macs: prod(batch) * inner * columns
examples:
  - inputs: {X: "float16[B, S, 8]", W: "float16[8, 36]"}
    attributes: {router_size: 4}
    outputs: {router: "float16[B, S, 4]", activated: "float16[B, S, 16]"}
    macs: 288 * B * S
