# Convolutions and pools that are fused, or that keep their channels last.
use: [windows]
---
op: FusedConv
domain: com.microsoft
doc: Conv, then an optional addition of Z, then an activation.
types:
  T: [float32, float16, float64]
inputs:
  X: T[batch, channels, *size]
  W: T[filters, per_group, *kernel]
  B: T[filters] | None
  Z: T | None
attributes:
  activation: {type: string, optional: true}
  activation_params: {type: floats, optional: true}
  auto_pad: {type: string, default: NOTSET}
  dilations: {type: ints, optional: true}
  group: {type: int, default: 1}
  kernel_shape: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  strides: {type: ints, optional: true}
let:
  result: conv_size(size, kernel, strides, dilations, pads, auto_pad)
require:
  - check: channels == per_group * group
    message: X has {channels} channels, and W takes {per_group * group}
outputs:
  Y: T[batch, filters, *result]
macs: batch * prod(result) * prod(W.shape)
examples:
  - inputs: {X: "float32[N, 4, H + 2, L + 2]", W: "float32[M, 4, 3, 3]", B: "float32[M]", Z: "float32[N, M, H, L]"}
    attributes: {activation: Relu}
    outputs: {Y: "float32[N, M, H, L]"}
    macs: 36 * N * M * H * L
  - inputs: {X: "float32[N, 4, H]", W: "float32[6, 2, 3]"}
    attributes: {activation: Relu, group: 2, strides: [2], pads: [1, 1]}
    outputs: {Y: "float32[N, 6, (H + 1) // 2]"}
  - inputs: {X: "float32[1, 3, 8, 8]", W: "float32[6, 4, 3, 3]"}
    error: X has 3 channels, and W takes 4
---
op: NhwcConv
domain: com.microsoft
doc: Conv with the channels last, in the weights too.
types:
  T: [float32, float16, float64]
inputs:
  X: T[batch, *size, _]
  # The kernel and the optimiser take W in this order, whatever the schema's text says.
  W: T[filters, *kernel, _]
  B: T[filters] | None
attributes:
  auto_pad: {type: string, default: NOTSET}
  dilations: {type: ints, optional: true}
  group: {type: int, default: 1}
  kernel_shape: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  strides: {type: ints, optional: true}
outputs:
  Y: T[batch, *conv_size(size, kernel_shape or kernel, strides, dilations, pads, auto_pad), filters]
macs: batch * prod(conv_size(size, kernel_shape or kernel, strides, dilations, pads, auto_pad)) * prod(W.shape)
examples:
  - inputs: {X: "float32[N, H + 2, L + 2, 4]", W: "float32[M, 3, 3, 4]"}
    attributes: {kernel_shape: [3, 3]}
    outputs: {Y: "float32[N, H, L, M]"}
    macs: 36 * N * M * H * L
---
op: NhwcFusedConv
domain: com.microsoft
doc: FusedConv with the channels last, though not in the weights.
types:
  T: [float32, float16]
inputs:
  X: T[batch, *size, _]
  W: T[filters, _, *kernel]
  B: T[filters] | None
  Z: T | None
attributes:
  activation: {type: string, optional: true}
  activation_params: {type: floats, optional: true}
  auto_pad: {type: string, default: NOTSET}
  dilations: {type: ints, optional: true}
  group: {type: int, default: 1}
  kernel_shape: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  strides: {type: ints, optional: true}
outputs:
  Y: T[batch, *conv_size(size, kernel_shape or kernel, strides, dilations, pads, auto_pad), filters]
macs: batch * prod(conv_size(size, kernel_shape or kernel, strides, dilations, pads, auto_pad)) * prod(W.shape)
examples:
  - inputs: {X: "float32[N, H + 2, L + 2, 4]", W: "float32[M, 4, 3, 3]"}
    attributes: {activation: Relu}
    outputs: {Y: "float32[N, H, L, M]"}
    macs: 36 * N * M * H * L
---
op: QLinearConv
domain: com.microsoft
doc: The standard QLinearConv, which can also take its channels last.
types:
  T1: [int8, uint8]
  T2: [int8, uint8]
  T3: [int8, uint8]
inputs:
  x: T1[batch, *size, channels] if channels_last else T1[batch, channels, *size]
  x_scale: float32
  x_zero_point: T1
  w: T2[filters, per_group, *kernel]
  w_scale: float32
  w_zero_point: T2
  y_scale: float32
  y_zero_point: T3
  B: int32 | None
attributes:
  auto_pad: {type: string, default: NOTSET}
  channels_last: {type: int, default: 0}
  dilations: {type: ints, optional: true}
  group: {type: int, default: 1}
  kernel_shape: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  strides: {type: ints, optional: true}
let:
  result: conv_size(size, kernel, strides, dilations, pads, auto_pad)
require:
  - check: channels == per_group * group
    message: x has {channels} channels, and w takes {per_group * group}
outputs:
  y: T3[batch, *result, filters] if channels_last else T3[batch, filters, *result]
macs: batch * prod(result) * prod(w.shape)
examples:
  - inputs:
      x: uint8[N, H + 2, L + 2, 4]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      w: uint8[M, 4, 3, 3]
      w_scale: {type: float32, value: 0.5}
      w_zero_point: uint8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
    attributes: {channels_last: 1}
    outputs: {y: "uint8[N, H, L, M]"}
    macs: 36 * N * M * H * L
  - inputs:
      x: uint8[N, 4, H]
      x_scale: {type: float32, value: 0.5}
      x_zero_point: uint8[]
      w: int8[M, 4, 3]
      w_scale: {type: float32, value: 0.5}
      w_zero_point: int8[]
      y_scale: {type: float32, value: 0.5}
      y_zero_point: uint8[]
      B: int32[M]
    attributes: {strides: [2], pads: [1, 1]}
    outputs: {y: "uint8[N, M, (H + 1) // 2]"}
---
op: ConvTransposeWithDynamicPads
domain: com.microsoft
doc: ConvTranspose that takes its pads as an input.
types:
  T: [float32, float16, float64]
inputs:
  X: T[batch, channels, *size]
  W: T[channels, per_group, *kernel]
  Pads: int64[2 * len(size)] | None
  B: T | None
attributes:
  auto_pad: {type: string, default: NOTSET}
  dilations: {type: ints, optional: true}
  group: {type: int, default: 1}
  kernel_shape: {type: ints, optional: true}
  output_padding: {type: ints, optional: true}
  strides: {type: ints, optional: true}
let:
  # The kernel applies the pads under VALID too.
  padding: "'NOTSET' if auto_pad == 'VALID' else auto_pad"
  result: deconv_size(size, kernel, strides, dilations, Pads.value, padding, output_padding, None)
outputs:
  Y: T[batch, per_group * group, *result]
macs: batch * prod(size) * prod(W.shape)
examples:
  - inputs: {X: "float32[N, 2, H, L]", W: "float32[2, M, 3, 3]", Pads: {type: int64, value: [1, 0, 1, 0]}}
    attributes: {strides: [2, 2]}
    outputs: {Y: "float32[N, M, 2 * H - 1, 2 * L + 1]"}
    macs: 18 * N * M * H * L
---
op: NhwcMaxPool
domain: com.microsoft
doc: MaxPool on 8-bit integers with the channels last.
types:
  T: [int8, uint8]
inputs:
  x: T[batch, *size, channels]
attributes:
  kernel_shape: ints
  auto_pad: {type: string, default: NOTSET}
  ceil_mode: {type: int, default: 0}
  dilations: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  strides: {type: ints, optional: true}
outputs:
  y: T[batch, *pool_size(size, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode), channels]
examples:
  - inputs: {x: "uint8[N, 2 * H, 2 * W, C]"}
    attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    outputs: {y: "uint8[N, H, W, C]"}
  - inputs: {x: "uint8[N, 5, C]"}
    attributes: {kernel_shape: [2], strides: [2], pads: [1, 1], ceil_mode: 1}
    outputs: {y: "uint8[N, 3, C]"}
---
op: MaxpoolWithMask
domain: com.microsoft
doc: MaxPool that stops where a mask is 0.
inputs:
  X: float32[batch, channels, *size]
  M: int32
attributes:
  auto_pad: {type: string, default: NOTSET}
  kernel_shape: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  storage_order: {type: int, default: 0}
  strides: {type: ints, optional: true}
outputs:
  Y: float32[batch, channels, *pool_size(size, kernel_shape, strides, None, pads, auto_pad, 0)]
examples:
  - inputs: {X: "float32[N, C, 2 * H, 2 * W]", M: {type: "int32[N, C, 2 * H, 2 * W]", value: 1}}
    attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    outputs: {Y: "float32[N, C, H, W]"}
