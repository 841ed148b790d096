op: SelectiveScan
domain: acme
doc: The recurrence of a state-space model, whose step size and projections depend on the input.
types: {T: [float32, float64]}
inputs:
  x: T[batch, length, channels]
  delta: T[batch, length, channels]
  a: T[channels, states]
  b: T[batch, length, states]
  c: T[batch, length, states]
  skip: T[channels] | None
attributes:
  softplus: {type: bool, default: true, doc: Whether `delta` goes through softplus first.}
outputs:
  y: T[batch, length, channels]
  state: T[batch, channels, states]
examples:
  - inputs:
      x: float32[N, L, 8]
      delta: float32[N, L, 8]
      a: float32[8, 4]
      b: float32[N, L, 4]
      c: float32[N, L, 4]
    outputs:
      y: float32[N, L, 8]
      state: float32[N, 8, 4]
