# Standard ops with the channels last. QONNX moves the axes, and hands the node to ONNX Runtime.
use: [windows]
---
op: Conv
domain: qonnx.custom_op.channels_last
doc: Conv with the channels last, in the weight too.
inputs:
  x: float32[N, *size, C]
  weight: float32[M, *kernel, per_group]
  bias: float32[M] | None
attributes:
  kernel_shape: {type: ints, optional: true}
  strides: {type: ints, optional: true}
  dilations: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  auto_pad: {type: string, default: NOTSET}
  group: {type: int, default: 1}
let:
  out: conv_size(size, kernel, strides, dilations, pads, auto_pad)
require:
  - check: conv_fits(C, size, [M, per_group, *kernel], group, out)
    message: a weight of {weight.shape} in {group} groups does not fit {x.shape}
outputs:
  y: float32[N, *out, M]
macs: N * prod(out) * prod(weight.shape)
examples:
  - inputs: {x: "float32[N, H + 2, 9, 4]", weight: "float32[6, 3, 3, 4]"}
    attributes: &window {kernel_shape: [3, 3], strides: [1, 2], dilations: [1, 1], pads: [1, 0, 1, 0], group: 1}
    outputs: {y: "float32[N, H + 2, 4, 6]"}
    macs: 864 * N * (H + 2)
  - {inputs: {x: "float32[1, 8, 9, 4]", weight: "float32[6, 3, 3, 2]"}, attributes: *window, error: does not fit}
---
op: MaxPool
domain: qonnx.custom_op.channels_last
doc: MaxPool with the channels last.
inputs:
  x: float32[N, *size, C]
attributes:
  kernel_shape: ints
  strides: {type: ints, optional: true}
  dilations: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  auto_pad: {type: string, default: NOTSET}
  ceil_mode: {type: int, default: 0}
  storage_order: {type: int, default: 0}
require:
  - check: len(kernel_shape) == len(size)
    message: kernel_shape is {kernel_shape}, and the input has {len(size)} spatial axes
outputs:
  y: float32[N, *pool_size(size, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode), C]
examples:
  - inputs: {x: "float32[N, 2 * H + 2, 9, C]"}
    attributes: &window {kernel_shape: [2, 2], strides: [2, 2], pads: [0, 0, 0, 0]}
    outputs: {y: "float32[N, H + 1, 4, C]"}
  - {inputs: {x: "float32[1, 8, 3]"}, attributes: *window, error: has 1 spatial axes}
---
op: BatchNormalization
domain: qonnx.custom_op.channels_last
doc: BatchNormalization with the channels last.
inputs:
  x: float32[N, *size, C]
  scale: float32[C]
  bias: float32[C]
  mean: float32[C]
  var: float32[C]
attributes:
  epsilon: {type: float, default: 1e-5}
  momentum: {type: float, default: 0.9}
  spatial: {type: int, optional: true}
  training_mode: {type: int, optional: true}
outputs:
  y: float32[N, *size, C]
examples:
  - inputs: {x: "float32[N, H, W, 3]", scale: "float32[3]", bias: "float32[3]", mean: "float32[3]", var: "float32[3]"}
    outputs: {y: "float32[N, H, W, 3]"}
