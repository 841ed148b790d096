# The ops of onnxruntime-extensions on sound.
op: AudioDecoder
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:AudioDecoder"]
doc: The samples of a WAV, MP3 or FLAC file.
inputs:
  file: uint8[_] | uint8[1, _]
  format: string[] | string[1] | None
attributes:
  downsampling_rate: {type: int, default: 0}
  stereo_to_mono: {type: int, default: 0}
outputs:
  samples: float32[1, ?]
examples:
  - inputs:
      file:  # A WAV file of two samples.
        type: uint8
        value: [82, 73, 70, 70, 40, 0, 0, 0, 87, 65, 86, 69, 102, 109, 116, 32, 16, 0, 0, 0, 1, 0, 1, 0,
          64, 31, 0, 0, 128, 62, 0, 0, 2, 0, 16, 0, 100, 97, 116, 97, 4, 0, 0, 0, 0, 0, 0, 0]
    outputs: {samples: "float32[1, ?]"}
---
op: StftNorm
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StftNorm"]
doc: The power of each frequency in each frame of one signal, which is padded by half a window at both ends.
inputs:
  signal: float32[1, n]
  n_fft: int64[] | int64[1]
  hop_length: int64[] | int64[1]
  window: float32[width]
  frame_length: int64[] | int64[1]
attributes:
  onesided: {type: int, default: 1}
let:
  size: n_fft.value[0]
  hop: hop_length.value[0]
require:
  - check: frame_length.value[0] == size
    message: frame_length is {frame_length.value[0]}, and must equal n_fft, which is {size}
  - check: 1 <= hop <= width <= size
    message: it needs 1 <= hop_length <= the window <= n_fft, and they are {hop}, {width} and {size}
outputs:
  power: float32[1, size // 2 + 1 if onesided else size, n // hop + 1]
examples:
  - inputs: &whisper
      signal: float32[1, N]
      n_fft: {type: int64, value: 8}
      hop_length: {type: int64, value: 3}
      window: float32[8]
      frame_length: {type: int64, value: 8}
    outputs: {power: "float32[1, 5, N // 3 + 1]"}
  - {inputs: *whisper, attributes: {onesided: 0}, outputs: {power: "float32[1, 8, N // 3 + 1]"}}
  - {inputs: {<<: *whisper, frame_length: {type: int64, value: 6}}, error: must equal n_fft}
---
op: SplitSignalSegments
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:SplitSignalSegments"]
doc: The start and the end of each loud stretch of a signal, in milliseconds.
inputs:
  signal: float32[1, _]
  sample_rate: int64[] | int64[1]
  frame_ms: int64[] | int64[1]
  hop_ms: int64[] | int64[1]
  threshold_db: float32[] | float32[1]
require:
  - check: 1000 <= hop_ms.value[0] * sample_rate.value[0] <= frame_ms.value[0] * sample_rate.value[0]
    message: a hop must be at least one sample, and at most a frame
outputs:
  segments: int64[?, 2]
examples:
  - inputs:
      signal: float32[1, N]
      sample_rate: {type: int64, value: [1000]}
      frame_ms: {type: int64, value: [4]}
      hop_ms: {type: int64, value: [2]}
      threshold_db: float32[1]
    outputs: {segments: "int64[?, 2]"}
---
op: MergeSignalSegments
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:MergeSignalSegments"]
doc: Joins the segments that have a short gap between them.
inputs:
  segments: int64[n, 2]
  gap_ms: int64[] | int64[1]
outputs:
  merged: int64[fresh(max=n), 2]
examples:
  - {inputs: {segments: "int64[N, 2]", gap_ms: "int64[1]"}, outputs: {merged: "int64[?, 2]"}}
