use: [windows]
---
op: Conv
domain: ai.onnx
doc: A convolution over any number of spatial axes.
inputs:
  x: T[N, C, *size]
  weight: T[M, per_group, *kernel]
  bias: T[M]
let:
  out: conv_size(size, kernel_shape or kernel, strides, dilations, pads, auto_pad)
require:
  - check: len(size) == len(kernel)
    message: the input has {len(size)} spatial axes, and the weight has {len(kernel)}
  - check: C == per_group * group and M % group == 0
    message: with {group} groups, a weight of {weight.shape} does not fit {C} input channels
  - check: all(n >= 1 for n in out)
    message: an input of {size} is too small for a kernel of {kernel}
  - check: not pads or len(pads) == 2 * len(size)
    message: "{len(size)} spatial axes need {2 * len(size)} pads, not {len(pads)}"
outputs:
  y:
    type: T[N, M, *out]
    rank: weight.rank
macs: N * prod(out) * prod(weight.shape)
examples:
  - inputs: {x: "float32[N, 3, H, W]", weight: "float32[8, 3, 3, 3]", bias: "float32[8]"}
    attributes: {strides: [2, 1], pads: [1, 1, 1, 1]}
    outputs: {y: "float32[N, 8, (H + 1) // 2, W]"}
    macs: 216 * N * ((H + 1) // 2) * W
  - inputs: {x: "float32[N, 4, L]", weight: "float32[6, 2, 3]"}
    attributes: {group: 2, auto_pad: SAME_UPPER, strides: [3]}
    outputs: {y: "float32[N, 6, (L + 2) // 3]"}
    macs: 36 * N * ((L + 2) // 3)
  - inputs: {x: "float32[N, 1, L + 4]", weight: "float32[1, 1, 3]"}
    attributes: {dilations: [2]}
    outputs: {y: "float32[N, 1, L]"}
    macs: 3 * N * L
  - {inputs: {x: "float32[1, 3, 2]", weight: "float32[8, 3, 5]"}, error: too small}
  - inputs: {x: "float32[1, 1, 1]", weight: "float32[1, 1, 1]"}
    attributes: {pads: [1, 1, 2, 1]}
    error: need 2 pads, not 4
---
op: ConvInteger
domain: ai.onnx
doc: A convolution of quantised tensors, in int32.
inputs:
  x: T1[N, C, *size]
  weight: T2[M, per_group, *kernel]
  x_zero_point: T1
  weight_zero_point: T2
let:
  out: conv_size(size, kernel_shape or kernel, strides, dilations, pads, auto_pad)
require:
  - conv_fits(C, size, weight.shape, group, out)
  - check: not pads or len(pads) == 2 * len(size)
    message: "{len(size)} spatial axes need {2 * len(size)} pads, not {len(pads)}"
outputs:
  y: int32[N, M, *out]
macs: N * prod(out) * prod(weight.shape)
examples:
  - inputs: {x: "uint8[N, 3, H + 2, 5]", weight: "uint8[8, 3, 3, 3]"}
    outputs: {y: "int32[N, 8, H, 3]"}
    macs: 648 * N * H
---
op: QLinearConv
domain: ai.onnx
doc: A convolution of quantised tensors, quantised again.
inputs:
  x: T1[N, C, *size]
  x_scale: float32
  x_zero_point: T1
  weight: T2[M, per_group, *kernel]
  weight_scale: float32
  weight_zero_point: T2
  y_scale: float32
  y_zero_point: T3
  bias: int32[M]
let:
  out: conv_size(size, kernel_shape or kernel, strides, dilations, pads, auto_pad)
require:
  - conv_fits(C, size, weight.shape, group, out)
  - check: not pads or len(pads) == 2 * len(size)
    message: "{len(size)} spatial axes need {2 * len(size)} pads, not {len(pads)}"
outputs:
  y: T3[N, M, *out]
macs: N * prod(out) * prod(weight.shape)
examples:
  - inputs:
      x: uint8[N, 3, H + 2, 5]
      x_scale: float32[]
      x_zero_point: uint8[]
      weight: uint8[8, 3, 3, 3]
      weight_scale: float32[]
      weight_zero_point: uint8[]
      y_scale: float32[]
      y_zero_point: uint8[]
    outputs: {y: "uint8[N, 8, H, 3]"}
    macs: 648 * N * H
---
op: DeformConv
domain: ai.onnx
doc: A convolution whose sampling points are moved by `offset`.
inputs:
  x: T[N, C, *size]
  weight: T[M, per_group, *kernel]
  offset: T[N, _, *out]
  bias: T[M]
  mask: T[N, _, *out]
let:
  out: conv_size(size, kernel_shape or kernel, strides, dilations, pads, 'NOTSET')
require:
  - check: not pads or len(pads) == 2 * len(size)
    message: "{len(size)} spatial axes need {2 * len(size)} pads, not {len(pads)}"
outputs:
  y: T[N, M, *out]
macs: N * prod(out) * prod(weight.shape)
examples:
  - inputs: {x: "float32[N, 1, H + 1, 4]", weight: "float32[3, 1, 2, 2]", offset: "float32[N, 8, H, 3]"}
    outputs: {y: "float32[N, 3, H, 3]"}
    macs: 36 * N * H
---
op: ConvTranspose
domain: ai.onnx
doc: >-
  The transpose of a convolution. With SAME padding the specification gives size × stride; ONNX Runtime gives less
  where the kernel is narrower than the stride.
inputs:
  x: T[N, C, *size]
  weight: T[C, per_group, *kernel]
  bias: T[_]
let:
  out: deconv_size(size, kernel_shape or kernel, strides, dilations, pads, auto_pad, output_padding, output_shape)
require:
  - check: len(size) == len(kernel)
    message: the input has {len(size)} spatial axes, and the weight has {len(kernel)}
  - check: all(n >= 1 for n in out)
    message: an input of {size} gives an output of {out}
  - check: not pads or len(pads) == 2 * len(size)
    message: "{len(size)} spatial axes need {2 * len(size)} pads, not {len(pads)}"
outputs:
  y:
    type: T[N, per_group * group, *out]
    rank: weight.rank
macs: N * prod(size) * prod(weight.shape)
examples:
  - inputs: {x: "float32[N, 2, H, W]", weight: "float32[2, 3, 4, 3]"}
    attributes: {strides: [2, 2], pads: [1, 1, 1, 1], output_padding: [0, 1]}
    outputs: {y: "float32[N, 3, 2 * H, 2 * W]"}
    macs: 72 * N * H * W
  - inputs: {x: "float32[N, 2, L]", weight: "float32[2, 3, 2]"}
    attributes: {strides: [3], auto_pad: SAME_UPPER, group: 2}
    outputs: {y: "float32[N, 6, 3 * L - 1]"}
    macs: 12 * N * L
  - inputs: {x: "float32[N, 1, 3]", weight: "float32[1, 1, 3]"}
    attributes: {strides: [3], output_shape: [7]}
    outputs: {y: "float32[N, 1, 7]"}
---
op: CausalConvWithState
domain: ai.onnx
since: 27
doc: A causal depthwise convolution, which carries the samples that the next call needs.
inputs:
  x: T[N, C, length]
  weight: T[C, 1, k]
  bias: T[C] | None
  past_state: T[N, C, history] | None
attributes:
  activation: {type: string, default: none}
  dilation: {type: int, default: 1}
let:
  history: (k - 1) * dilation
outputs:
  y: T[N, C, length]
  present_state: T[N, C, history]
macs: N * C * length * k
examples:
  - inputs: {x: "float32[N, 4, L]", weight: "float32[4, 1, 3]"}
    outputs: {y: "float32[N, 4, L]", present_state: "float32[N, 4, 2]"}
    macs: 12 * N * L
---
op: Col2Im
domain: ai.onnx
doc: Sums columns of blocks back into an image.
inputs:
  x: T[N, rows, blocks]
  image_shape: int64[k]
  block_shape: int64[k]
outputs:
  y: T[N, rows // prod(block_shape.value), *image_shape.value]
examples:
  - inputs: {x: "float32[N, 10, 5]", image_shape: {type: int64, value: [5, 5]}, block_shape: {type: int64, value: [1, 5]}}
    outputs: {y: "float32[N, 2, 5, 5]"}
