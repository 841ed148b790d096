# Variants of LSTM.
op: DynamicQuantizeLSTM
domain: com.microsoft
doc: LSTM with 8-bit weights, which are stored transposed.
types:
  T2: [int8, uint8]
inputs:
  X: float32[seq, batch, width]
  W: T2[ways, width, 4 * hidden]
  R: T2[ways, hidden, 4 * hidden]
  B: float32[ways, 8 * hidden] | None
  sequence_lens: int32[batch] | None
  initial_h: float32[ways, batch, hidden] | None
  initial_c: float32[ways, batch, hidden] | None
  P: float32[ways, 3 * hidden] | None
  W_scale: float32
  W_zero_point: T2
  R_scale: float32
  R_zero_point: T2
attributes:
  activation_alpha: {type: floats, optional: true}
  activation_beta: {type: floats, optional: true}
  activations: {type: strings, optional: true}
  clip: {type: float, optional: true}
  direction: {type: string, default: forward}
  hidden_size: {type: int, optional: true}
  input_forget: {type: int, default: 0}
let:
  ways: 2 if direction == 'bidirectional' else 1
require:
  - hidden_size is None or hidden_size == hidden
outputs:
  Y: float32[seq, ways, batch, hidden] | None
  Y_h: float32[ways, batch, hidden] | None
  Y_c: float32[ways, batch, hidden] | None
macs: seq * batch * ways * 4 * hidden * (width + hidden)
examples:
  - inputs:
      X: float32[S, N, 5]
      W: uint8[2, 5, 16]
      R: uint8[2, 4, 16]
      W_scale: float32[2]
      W_zero_point: uint8[2]
      R_scale: float32[2]
      R_zero_point: uint8[2]
    attributes: {hidden_size: 4, direction: bidirectional}
    outputs: {Y: "float32[S, 2, N, 4]", Y_h: "float32[2, N, 4]", Y_c: "float32[2, N, 4]"}
    macs: 288 * S * N
---
op: AttnLSTM
domain: com.microsoft
doc: LSTM whose input at each step is joined by Bahdanau attention over a memory.
types:
  T: [float32, float64]
inputs:
  X: T[seq, batch, _]
  W: T[ways, 4 * hidden, _]
  R: T[ways, 4 * hidden, hidden]
  B: T[ways, 8 * hidden] | None
  sequence_lens: int32[batch] | None
  initial_h: T[ways, batch, hidden] | None
  initial_c: T[ways, batch, hidden] | None
  P: T[ways, 3 * hidden] | None
  QW: T[ways, _, _] | None
  MW: T[ways, _, _] | None
  V: T[ways, _] | None
  M: T[batch, _, _] | None
  memory_seq_lens: int32[batch] | None
  AW: T[ways, _, _] | None
attributes:
  activation_alpha: {type: floats, optional: true}
  activation_beta: {type: floats, optional: true}
  activations: {type: strings, optional: true}
  clip: {type: float, optional: true}
  direction: {type: string, default: forward}
  hidden_size: {type: int, optional: true}
  input_forget: {type: int, default: 0}
let:
  ways: 2 if direction == 'bidirectional' else 1
require:
  - check: QW is not None and MW is not None and V is not None and M is not None
    message: the attention needs QW, MW, V and M
  - hidden_size is None or hidden_size == hidden
outputs:
  Y: T[seq, ways, batch, hidden] | None
  Y_h: T[ways, batch, hidden] | None
  Y_c: T[ways, batch, hidden] | None
# The memory is projected once. Each step then scores it, and sums it by these scores.
macs: >-
  batch * (M.shape[1] * prod(MW.shape) + seq * (prod(W.shape) + prod(R.shape) + prod(QW.shape)
  + M.shape[1] * (prod(V.shape) + ways * M.shape[2]) + (0 if AW is None else prod(AW.shape))))
  if M is not None else seq * batch * (prod(W.shape) + prod(R.shape))
examples:
  - inputs:
      X: float32[S, N, 5]
      W: float32[1, 16, 11]
      R: float32[1, 16, 4]
      QW: float32[1, 4, 7]
      MW: float32[1, 6, 7]
      V: float32[1, 7]
      M: float32[N, L, 6]
    attributes: {hidden_size: 4}
    outputs: {Y: "float32[S, 1, N, 4]", Y_h: "float32[1, N, 4]", Y_c: "float32[1, N, 4]"}
    macs: 42 * N * L + 268 * S * N + 13 * S * N * L
