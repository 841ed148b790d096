# Pools and reductions on 8-bit integers.
use: [windows, reductions]
---
op: QLinearAveragePool
domain: com.microsoft
doc: AveragePool, with the channels first or last.
types:
  T: [int8, uint8]
inputs:
  X: T[batch, *size, channels] if channels_last else T[batch, channels, *size]
  x_scale: float32
  x_zero_point: T | None
  y_scale: float32
  y_zero_point: T | None
attributes:
  kernel_shape: ints
  auto_pad: {type: string, default: NOTSET}
  ceil_mode: {type: int, default: 0}
  channels_last: {type: int, default: 0}
  count_include_pad: {type: int, default: 0}
  pads: {type: ints, optional: true}
  strides: {type: ints, optional: true}
let:
  result: pool_size(size, kernel_shape, strides, None, pads, auto_pad, ceil_mode)
outputs:
  Y: T[batch, *result, channels] if channels_last else T[batch, channels, *result]
examples:
  - inputs:
      X: uint8[N, C, 2 * H, 2 * W]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
    attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    outputs: {Y: "uint8[N, C, H, W]"}
  - inputs:
      X: uint8[N, L + 2, C]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
    attributes: {kernel_shape: [3], channels_last: 1}
    outputs: {Y: "uint8[N, L, C]"}
---
op: QLinearGlobalAveragePool
domain: com.microsoft
doc: GlobalAveragePool, with the channels first or last.
types:
  T: [int8, uint8]
inputs:
  X: T[batch, *size, channels] if channels_last else T[batch, channels, *size]
  x_scale: float32
  x_zero_point: T
  y_scale: float32
  y_zero_point: T
attributes:
  channels_last: {type: int, default: 0}
let:
  ones: "[1] * len(size)"
outputs:
  Y: T[batch, *ones, channels] if channels_last else T[batch, channels, *ones]
examples:
  - inputs:
      X: uint8[N, C, H, W]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
    outputs: {Y: "uint8[N, C, 1, 1]"}
  - inputs:
      X: int8[N, H, W, C]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: int8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: int8[]
    attributes: {channels_last: 1}
    outputs: {Y: "int8[N, 1, 1, C]"}
---
op: QLinearReduceMean
domain: com.microsoft
doc: The mean along some axes.
types:
  T: [int8, uint8]
inputs:
  data: T[*dims]
  data_scale: float32
  data_zero_point: T | None
  reduced_scale: float32
  reduced_zero_point: T | None
attributes:
  axes: ints
  keepdims: int
require:
  - check: axes_fit(axes, len(dims))
    message: the axes {axes} don't fit a tensor of rank {len(dims)}
outputs:
  reduced: T[*reduced(dims, axes, keepdims)]
examples:
  - inputs:
      data: uint8[N, C, L]
      data_scale: {type: float32, value: 0.5}
      data_zero_point: uint8[]
      reduced_scale: {type: float32, value: 0.5}
      reduced_zero_point: uint8[]
    attributes: {axes: [-1], keepdims: 1}
    outputs: {reduced: "uint8[N, C, 1]"}
---
op: ReduceSumInteger
domain: com.microsoft
doc: The sum along some axes, in 32 bits.
types:
  T: [int8, uint8]
inputs:
  data: T[*dims]
attributes:
  axes: ints
  keepdims: int
let:
  wide: uint32 if T == uint8 else int32
require:
  - check: axes_fit(axes, len(dims))
    message: the axes {axes} don't fit a tensor of rank {len(dims)}
outputs:
  reduced: wide[*reduced(dims, axes, keepdims)]
examples:
  - inputs: {data: "int8[N, C, L]"}
    attributes: {axes: [1], keepdims: 0}
    outputs: {reduced: "int32[N, L]"}
