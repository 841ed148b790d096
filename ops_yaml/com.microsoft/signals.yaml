# Fourier transforms. A complex number is a last axis of 2.
op: Rfft
domain: com.microsoft
doc: The Fourier transform of a real signal, without its mirrored half.
types:
  T: [float32, float16, float64]
inputs:
  X: T[*batch, n]
attributes:
  normalized: {type: int, default: 0}
  onesided: {type: int, default: 1}
  signal_ndim: {type: int, default: 1}
outputs:
  Y: T[*batch, n // 2 + 1 if onesided else n, 2]
examples:
  - inputs: {X: "float32[B, 2 * N]"}
    outputs: {Y: "float32[B, N + 1, 2]"}
---
op: Irfft
domain: com.microsoft
doc: The real signal, of even length, that has this half spectrum.
types:
  T: [float32, float16, float64]
inputs:
  X: T[*batch, n, 2]
attributes:
  signal_ndim: int
  normalized: {type: int, default: 0}
  onesided: {type: int, default: 1}
outputs:
  Y: T[*batch, 2 * (n - 1) if onesided else n]
examples:
  - inputs: {X: "float32[B, N + 1, 2]"}
    attributes: {signal_ndim: 1}
    outputs: {Y: "float32[B, 2 * N]"}
---
op: [ComplexMul, ComplexMulConj]
domain: com.microsoft
doc: Multiplies A by B, or by its conjugate, with broadcasting.
types:
  T: [float32, float16, float64]
inputs:
  A: T
  B: T
outputs:
  C: T[*broadcast(A.shape, B.shape)]
examples:
  - inputs: {A: "float32[M, N, 2]", B: "float32[N, 2]"}
    outputs: {C: "float32[M, N, 2]"}
