op: [GRU, LSTM, RNN]
domain: ai.onnx
doc: A recurrent layer, in one direction or both. Only LSTM has a cell state and peepholes.
inputs:
  x: T[batch, seq, width] if layout else T[seq, batch, width]
  w: T[ways, gates * hidden, width]
  r: T[ways, gates * hidden, hidden]
  bias: T[ways, 2 * gates * hidden]
  lengths: int32[batch]
  h0: T[*state]
  c0: T[*state]
  peepholes: T[ways, 3 * hidden]
let:
  gates: "{'LSTM': 4, 'GRU': 3, 'RNN': 1}[node.op]"
  ways: 2 if direction == 'bidirectional' else 1
  size: hidden_size or hidden
  state: (batch, ways, size) if layout else (ways, batch, size)
require:
  - size == hidden
outputs:
  y: T[batch, seq, ways, size] if layout else T[seq, ways, batch, size]
  h: T[*state]
  c: T[*state]
macs: seq * batch * ways * gates * size * (width + size)
examples:
  - op: LSTM
    inputs: {x: "float32[S, B, 5]", w: "float32[2, 12, 5]", r: "float32[2, 12, 3]"}
    attributes: {hidden_size: 3, direction: bidirectional}
    outputs: {y: "float32[S, 2, B, 3]", h: "float32[2, B, 3]", c: "float32[2, B, 3]"}
    macs: 192 * S * B
  - op: GRU
    inputs: {x: "float32[S, B, 5]", w: "float32[1, 9, 5]", r: "float32[1, 9, 3]", h0: "float32[1, B, 3]"}
    attributes: {hidden_size: 3}
    outputs: {y: "float32[S, 1, B, 3]", h: "float32[1, B, 3]"}
    macs: 72 * S * B
  - op: RNN
    inputs: {x: "float32[S, B, 5]", w: "float32[1, 3, 5]", r: "float32[1, 3, 3]"}
    attributes: {hidden_size: 3}
    outputs: {h: "float32[1, B, 3]"}
    macs: 24 * S * B
