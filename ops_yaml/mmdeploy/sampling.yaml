# Attributes are named as mmdeploy's exporter writes them, which is not always as its docs do.
use: [windows]
---
op: MMCVModulatedDeformConv2d
domain: mmdeploy
aliases: ["mmcv:MMCVModulatedDeformConv2d"]
doc: A convolution in which each tap is moved by `offset` and weighted by `mask`.
opset: 19
types:
  T: [float32, float16]
inputs:
  input: T[N, C, H, W]
  offset: T[N, 2 * taps, _, _]
  mask: T[N, taps, _, _]
  weight: T[M, C // groups, kh, kw]
  bias: T[M] | None
attributes:
  stride: ints
  padding: {type: ints, doc: "For the height and the width, on both sides."}
  dilation: ints
  groups: {type: int, default: 1}
  deform_groups: {type: int, default: 1}
let:
  taps: deform_groups * kh * kw
  size: conv_size([H, W], [kh, kw], stride, dilation, [*padding, *padding], 'NOTSET')
require:
  - check: len(stride) == len(padding) == len(dilation) == 2
    message: stride, padding and dilation each take two numbers
  - check: min(groups, deform_groups) > 0 and C % groups == M % groups == C % deform_groups == 0
    message: "{C} channels and {M} filters can't be split into {groups} groups and {deform_groups} deform_groups"
  - check: prod(offset.shape[2:]) >= prod(size) and prod(mask.shape[2:]) >= prod(size)
    message: offset or mask is smaller than the output, {size}, so the kernel reads past its end
    severity: warning
outputs:
  output: T[N, M, *size]
macs: N * prod(size) * prod(weight.shape)
body:
  # mmcv reads each image's offsets and mask as flat memory, and DyHead gives it larger ones than the output needs.
  moves: Reshape(Flatten(offset)[:, :2 * taps * prod(size)], [N, 2 * taps, *size], allowzero=1)
  weights: Reshape(Flatten(mask)[:, :taps * prod(size)], [N, taps, *size], allowzero=1)
  output: >-
    DeformConv(input, weight, moves, bias, weights,
    strides=stride, pads=[*padding, *padding], dilations=dilation, group=groups, offset_group=deform_groups)
examples:
  - inputs: &tensors
      input: float32[N, 16, 2 * H, 2 * W]
      offset: float32[N, 18, H, W]
      mask: float32[N, 9, H, W]
      weight: float32[32, 16, 3, 3]
    attributes: {stride: [2, 2], padding: [1, 1], dilation: [1, 1]}
    outputs: {output: "float32[N, 32, H, W]"}
    macs: 4608 * N * H * W
  - inputs: *tensors
    attributes: {stride: [2], padding: [1, 1], dilation: [1, 1]}
    error: each take two numbers
---
op: MMCVDeformConv2d
domain: mmdeploy
aliases: ["mmcv:MMCVDeformConv2d"]
doc: A convolution in which each tap is moved by `offset`, which also gives the output's size.
opset: 19
types:
  T: [float32, float16]
inputs:
  input: T[N, C, _, _]
  offset: T[N, 2 * deform_groups * kh * kw, H, W]
  weight: T[M, C // groups, kh, kw]
attributes:
  stride: ints
  padding: {type: ints, doc: "mmdeploy writes four: top, bottom, left and right."}
  dilation: ints
  groups: {type: int, default: 1}
  deform_groups: {type: int, default: 1}
  bias: {type: int, optional: true}
  im2col_step: {type: int, optional: true}
let:
  pads: "[*padding, *padding] if len(padding) == 2 else [*padding[::2], *padding[1::2]]"
require:
  - check: len(stride) == len(dilation) == 2 and len(padding) in [2, 4]
    message: stride and dilation each take two numbers, and padding two or four
  - check: min(groups, deform_groups) > 0 and C % groups == M % groups == C % deform_groups == 0
    message: "{C} channels and {M} filters can't be split into {groups} groups and {deform_groups} deform_groups"
  - check: "[H, W] == conv_size(input.shape[2:], [kh, kw], stride, dilation, pads, 'NOTSET')"
    message: offset has the size {[H, W]}, which is not that of the convolution's output
outputs:
  output: T[N, M, H, W]
macs: N * H * W * prod(weight.shape)
body:
  output: >-
    DeformConv(input, weight, offset,
    strides=stride, pads=pads, dilations=dilation, group=groups, offset_group=deform_groups)
examples:
  - inputs: {input: "float32[N, 16, H, W]", offset: "float32[N, 18, H, W]", weight: "float32[32, 4, 3, 3]"}
    attributes: {stride: [1, 1], padding: [1, 1, 1, 1], dilation: [1, 1], groups: 4}
    outputs: {output: "float32[N, 32, H, W]"}
    macs: 1152 * N * H * W
---
op: grid_sampler
domain: mmdeploy
aliases: ["mmcv:grid_sampler"]
doc: Samples the input at the points of `grid`, as the standard GridSample does.
types:
  T: [float32, float16]
inputs:
  input: T[N, C, *size]
  grid: T[N, *out, len(size)]
attributes:
  interpolation_mode: {type: int, default: 0, doc: "0 is bilinear, and 1 nearest."}
  padding_mode: {type: int, default: 0, doc: "0 is zeros, 1 border, and 2 reflection."}
  align_corners: {type: int, default: 0}
require:
  - check: len(out) == len(size)
    message: input has rank {input.rank}, and grid has rank {grid.rank}
outputs:
  output: T[N, C, *out]
examples:
  - inputs: {input: "float32[N, 3, 20, 30]", grid: "float32[N, H, W, 2]"}
    outputs: {output: "float32[N, 3, H, W]"}
  - inputs: {input: "float32[1, 3, 20, 30]", grid: "float32[1, 5, 2]"}
    error: input has rank 4, and grid has rank 3
---
op: MMCVMultiScaleDeformableAttention
domain: mmdeploy
doc: As TensorRT's MultiscaleDeformableAttnPlugin_TRT, but with the heads joined in the output.
types:
  T: [float32, float16]
  I: [int32, int64]
  J: [int32, int64]
inputs:
  value: T[batch, keys, heads, head_size]
  spatial_shapes: I[levels, 2]
  level_start_index: J[levels]
  sampling_locations: T[batch, queries, heads, levels, points, 2]
  attention_weights: T[batch, queries, heads, levels, points] | T[batch, queries, heads, levels * points]
attributes:
  im2col_step: {type: int, optional: true}
outputs:
  output: T[batch, queries, heads * head_size]
macs: batch * queries * heads * levels * points * head_size
examples:
  - inputs:
      value: float32[B, S, 8, 32]
      spatial_shapes: int64[4, 2]
      level_start_index: int64[4]
      sampling_locations: float32[B, Q, 8, 4, 4, 2]
      attention_weights: float32[B, Q, 8, 4, 4]
    outputs: {output: "float32[B, Q, 256]"}
    macs: 4096 * B * Q
