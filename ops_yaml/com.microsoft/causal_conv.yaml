# Depthwise convolutions that look only backwards, and carry their last inputs to the next call.
op: CausalConvWithState
domain: com.microsoft
doc: A causal depthwise convolution over a batch of sequences.
types:
  T: [float32, float16, bfloat16]
inputs:
  input: T[batch, *rest]
  weight: T[channels, 1, *kernel]
  bias: T[channels] | None
  past_state: T | None
attributes:
  activation: {type: string, default: none}
  channels_last: {type: int, default: 0}
  dilation: {type: int, default: 1}
  input_channel_offset: {type: int, default: 0}
  input_channels: {type: int, default: 0}
  ndim: {type: int, default: 1}
  state_channels_last: {type: int, default: -1}
  state_length: {type: int, default: 0}
  state_update_capacity: {type: int, default: 0}
  state_window: {type: int, default: 0}
let:
  history: state_length or (kernel[-1] - 1) * dilation
  result: "[*rest[:-1], input_channels] if input_channels else rest"
  state: >-
    [*rest[:-1], history] if not channels_last
    else [channels, history] if state_channels_last == 0
    else [history, *result[1:]]
outputs:
  output: T[batch, *result]
  present_state: T[state_window, batch, *state] if state_window else T[batch, *state]
  state_update: T[batch, state_update_capacity, channels] | None
macs: batch * prod(result) * prod(kernel)
examples:
  - inputs: {input: "float32[B, C, L]", weight: "float32[C, 1, 4]"}
    attributes: {dilation: 2}
    outputs: {output: "float32[B, C, L]", present_state: "float32[B, C, 6]"}
    macs: 4 * B * C * L
  - inputs:
      input: float32[B, L, 3, 2]
      weight: float32[6, 1, 4]
      bias: float32[6]
      past_state: float32[B, 3, 3, 2]
    attributes: {channels_last: 1}
    outputs: {output: "float32[B, L, 3, 2]", present_state: "float32[B, 3, 3, 2]"}
  - doc: A window of states, which only the GPU kernels keep.
    inputs: {input: "float32[B, C, L]", weight: "float32[C, 1, 4]"}
    attributes: {state_window: 2}
    outputs: {output: "float32[B, C, L]", present_state: "float32[2, B, C, 3]"}
---
op: VarlenCausalConvWithState
domain: com.microsoft
doc: A causal depthwise convolution over sequences that stand end to end.
types:
  T: [float32, float16, bfloat16]
inputs:
  input: T[tokens, channels]
  weight: T[channels, 1, kernel]
  cumulative_sequence_length: int32[batch + 1]
  bias: T[channels] | None
  initial_state: T[batch, channels, (kernel - 1) * dilation]
  capture_count: int32 | None
  kernel_delta: T | None
  previous_mask: T | None
attributes:
  activation: {type: string, default: none}
  delta_offset: {type: int, default: 0}
  dilation: {type: int, default: 1}
  group_size: {type: int, default: 1}
  state_update_capacity: {type: int, default: 0}
outputs:
  output: T[tokens, channels]
  final_state: T[batch, channels, (kernel - 1) * dilation]
  state_update: T[batch, state_update_capacity, channels] | None
macs: tokens * channels * kernel
examples:
  - inputs:
      input: float32[N + 2, C]
      weight: float32[C, 1, 4]
      cumulative_sequence_length: {type: int32, value: [0, 2, N + 2]}
      initial_state: float32[2, C, 3]
    outputs: {output: "float32[N + 2, C]", final_state: "float32[2, C, 3]"}
    macs: 4 * C * (N + 2)
  - inputs:
      input: float32[N, C]
      weight: float32[C, 1, 3]
      cumulative_sequence_length: {type: int32, value: [0, N]}
      bias: float32[C]
      initial_state: float32[1, C, 4]
      capture_count: int32[1]
    attributes: {dilation: 2, state_update_capacity: 3}
    outputs: {output: "float32[N, C]", final_state: "float32[1, C, 4]", state_update: "float32[1, 3, C]"}
---
op: ConvStateReplay
domain: com.microsoft
doc: Rebuilds the carried inputs of a causal convolution from captured tokens, in place.
types:
  T: [float32, float16]
inputs:
  source_backing: T[_]
  capture_backing: T[_]
  destination_backing: T[n]
  metadata: int64[8]
outputs:
  destination_out: T[n]
examples:
  - inputs:
      source_backing: float32[A]
      capture_backing: float32[B]
      destination_backing: float32[N]
      metadata: int64[8]
    outputs: {destination_out: "float32[N]"}
