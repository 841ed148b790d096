# What ONNX Runtime's optimiser makes of convolutional networks on a CPU. The channels lie in memory in blocks of 8 or
# 16, by the processor, but the shapes stay NCHW.
use: [windows]
---
op: ReorderInput
domain: com.microsoft.nchwc
doc: Puts an image into the blocked layout, and pads its channels to whole blocks.
inputs:
  X: float32[batch, height, width, channels] if channels_last else float32[batch, channels, height, width]
attributes:
  channels_last: {type: int, default: 0}
let:
  most: (channels + 15) // 16 * 16
  padded: most if (channels + 7) // 8 * 8 == most else fresh(max=channels + 15)
outputs:
  Y: float32[batch, padded, height, width]
examples:
  - inputs: {X: "float32[N, H, W, 32]"}
    attributes: {channels_last: 1}
    outputs: {Y: "float32[N, 32, H, W]"}
  - inputs: {X: "float32[N, 12, H, W]"}
    outputs: {Y: "float32[N, 16, H, W]"}
  - inputs: {X: "float32[N, 20, H, W]"}
    outputs: {Y: "float32[N, ?, H, W]"}
---
op: ReorderOutput
domain: com.microsoft.nchwc
doc: Takes an image out of the blocked layout, and drops the padding of its channels.
inputs:
  X: float32[batch, padded, height, width]
attributes:
  channels: {type: int, default: 0}
  channels_last: {type: int, default: 0}
require:
  - channels <= padded
outputs:
  Y: float32[batch, height, width, channels] if channels_last else float32[batch, channels, height, width]
examples:
  - inputs: {X: "float32[N, 16, H, W]"}
    attributes: {channels: 13}
    outputs: {Y: "float32[N, 13, H, W]"}
  - inputs: {X: "float32[N, 16, H, W]"}
    attributes: {channels: 16, channels_last: 1}
    outputs: {Y: "float32[N, H, W, 16]"}
---
op: Conv
domain: com.microsoft.nchwc
doc: Conv, then an optional addition of Sum, then an activation.
inputs:
  X: float32[batch, _, height, width]
  W: float32[filters, _, *kernel]
  B: float32 | None
  Sum: float32[batch, filters, *result] | None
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
  result: conv_size([height, width], kernel, strides, dilations, pads, auto_pad)
outputs:
  Y: float32[batch, filters, *result]
macs: batch * prod(result) * prod(W.shape)
examples:
  - inputs: {X: "float32[N, 16, H, L]", W: "float32[32, 16, 3, 3]", B: "float32[32]"}
    attributes: {strides: [2, 1], pads: [1, 1, 1, 1]}
    outputs: {Y: "float32[N, 32, (H + 1) // 2, L]"}
    macs: 4608 * N * ((H + 1) // 2) * L
---
op: MaxPool
domain: com.microsoft.nchwc
doc: The largest element of each window.
inputs:
  X: float32[batch, channels, height, width]
attributes:
  kernel_shape: ints
  auto_pad: {type: string, default: NOTSET}
  ceil_mode: {type: int, default: 0}
  dilations: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  storage_order: {type: int, default: 0}
  strides: {type: ints, optional: true}
require:
  - check: assume(height >= 1) and assume(width >= 1) or batch == 0
    message: the input {X.shape} has an empty spatial axis
outputs:
  Y: float32[batch, channels, *pool_size([height, width], kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)]
examples:
  - inputs: {X: "float32[N, 16, 2 * H, 2 * W]"}
    attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    outputs: {Y: "float32[N, 16, H, W]"}
---
op: AveragePool
domain: com.microsoft.nchwc
doc: The mean of each window.
inputs:
  X: float32[batch, channels, height, width]
attributes:
  kernel_shape: ints
  auto_pad: {type: string, default: NOTSET}
  ceil_mode: {type: int, default: 0}
  count_include_pad: {type: int, default: 0}
  dilations: {type: ints, optional: true}
  pads: {type: ints, optional: true}
  strides: {type: ints, optional: true}
require:
  - check: assume(height >= 1) and assume(width >= 1) or batch == 0
    message: the input {X.shape} has an empty spatial axis
outputs:
  Y: float32[batch, channels, *pool_size([height, width], kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)]
examples:
  - inputs: {X: "float32[N, 16, H + 2, W + 2]"}
    attributes: {kernel_shape: [3, 3]}
    outputs: {Y: "float32[N, 16, H, W]"}
---
op: [GlobalAveragePool, GlobalMaxPool]
domain: com.microsoft.nchwc
doc: The mean, or the largest element, of each channel.
inputs:
  X: float32[batch, channels, _, _]
outputs:
  Y: float32[batch, channels, 1, 1]
examples:
  - inputs: {X: "float32[N, 16, H, W]"}
    outputs: {Y: "float32[N, 16, 1, 1]"}
---
op: Upsample
domain: com.microsoft.nchwc
doc: Enlarges an image by whole factors.
inputs:
  X: float32[batch, channels, height, width]
attributes:
  coordinate_transformation_mode: {type: string, default: asymmetric}
  mode: {type: string, default: nearest}
  scales: {type: ints, optional: true}
outputs:
  Y: float32[batch, channels, height * scales[2], width * scales[3]]
examples:
  - inputs: {X: "float32[N, 16, H, W]"}
    attributes: {scales: [1, 1, 2, 3]}
    outputs: {Y: "float32[N, 16, 2 * H, 3 * W]"}
