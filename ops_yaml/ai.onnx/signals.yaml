op: [BlackmanWindow, HammingWindow, HannWindow]
domain: ai.onnx
doc: A window function of a given length.
inputs:
  size: T[] | T[1]
outputs:
  window: output_datatype[size.value[0]]
examples:
  - {inputs: {size: {type: int64, value: N}}, outputs: {window: "float32[N]"}}
---
op: MelWeightMatrix
domain: ai.onnx
doc: The matrix that maps a spectrum to mel bins.
inputs:
  num_mel_bins: T1[] | T1[1]
  dft_length: T1[] | T1[1]
  sample_rate: T1
  lower_edge_hertz: T2
  upper_edge_hertz: T2
outputs:
  matrix: output_datatype[dft_length.value[0] // 2 + 1, num_mel_bins.value[0]]
examples:
  - inputs:
      num_mel_bins: {type: int64, value: M}
      dft_length: {type: int64, value: 16}
      sample_rate: {type: int64, value: 8192}
      lower_edge_hertz: {type: float32, value: 0}
      upper_edge_hertz: {type: float32, value: 4096}
    outputs: {matrix: "float32[9, M]"}
---
op: DFT
domain: ai.onnx
doc: The discrete Fourier transform along one axis. The last axis holds the real and imaginary parts.
inputs:
  x: T[*dims]
  dft_length: I[] | I[1]
  axis: int64[] | int64[1]
let:
  at: axis.value[0] if axis else -2
  to_real: onesided and inverse
  length: dft_length.value[0] if dft_length else 2 * (dims[at] - 1) if to_real else dims[at]
  bins: length // 2 + 1 if onesided and not inverse else length
  parts: 1 if to_real else 2
outputs:
  # ONNX Runtime takes a matrix as a batch of real signals, with no axis for the parts.
  y: T[*put(dims, [at], [bins]), 2] if x.rank == 2 and at in [1, -1] else T[*put(dims, [at], [bins])[:-1], parts]
examples:
  - {inputs: {x: "float32[N, L, 1]"}, attributes: {onesided: 1}, outputs: {y: "float32[N, L // 2 + 1, 2]"}}
  - inputs: {x: "float32[N, L, 3, 2]", dft_length: {type: int64, value: 8}, axis: {type: int64, value: 1}}
    outputs: {y: "float32[N, 8, 3, 2]"}
---
op: STFT
domain: ai.onnx
doc: The Fourier transform of each frame of a signal.
inputs:
  signal: T[batch, length, _] | T[batch, length]
  frame_step: I[] | I[1]
  window: T[width]
  frame_length: I[] | I[1]
let:
  size: width if window else frame_length.value[0] if frame_length else unknown
require:
  - check: size <= length
    message: a frame of {size} is longer than the signal, which has {length}
outputs:
  spectrum: T[batch, (length - size) // frame_step.value[0] + 1, size // 2 + 1 if onesided else size, 2]
examples:
  - inputs: {signal: "float32[N, L + 16, 1]", frame_step: {type: int64, value: 4}, window: "float32[16]"}
    outputs: {spectrum: "float32[N, L // 4 + 1, 9, 2]"}
