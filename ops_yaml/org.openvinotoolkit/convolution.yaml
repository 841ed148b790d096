use: [windows]
---
op: DeformableConv2D
domain: org.openvinotoolkit
doc: A convolution in which each tap is moved by `offsets`, and weighted by `mask` if there is one.
types:
  T: [floating, integer]
inputs:
  x: T[N, C, H, W]
  offsets: T[N, 2 * taps, *size]
  filters: T[M, C // group, kh, kw]
  mask: T[N, taps, *size] | None
attributes:
  strides: {type: ints, default: [1, 1]}
  dilations: {type: ints, default: [1, 1]}
  pads: {type: ints, default: [0, 0, 0, 0]}
  auto_pad: {type: string, default: NOTSET, choices: [NOTSET, VALID, SAME_UPPER, SAME_LOWER, ""]}
  kernel_shape: {type: ints, optional: true}
  group: {type: int, default: 1}
  deformable_groups: {type: int, default: 1}
let:
  taps: deformable_groups * kh * kw
  # Two pads serve both sides.
  out: conv_size([H, W], [kh, kw], strides, dilations, [*pads, *pads] if len(pads) == 2 else pads, auto_pad)
require:
  - check: size == out
    message: offsets has the size {size}, and the output has {out}
outputs:
  y: T[N, M, *out]
macs: N * prod(out) * prod(filters.shape)
examples:
  - inputs: {x: "float32[N, 4, 2 * H, 2 * W]", offsets: "float32[N, 18, H, W]", filters: "float32[6, 4, 3, 3]"}
    attributes: {strides: [2, 2], pads: [1, 1, 1, 1]}
    outputs: {y: "float32[N, 6, H, W]"}
    macs: 216 * N * H * W
  - inputs:
      x: float32[N, 4, H, W]
      offsets: float32[N, 16, H, W]
      filters: float32[6, 2, 2, 2]
      mask: float32[N, 8, H, W]
    attributes: {auto_pad: SAME_UPPER, group: 2, deformable_groups: 2}
    outputs: {y: "float32[N, 6, H, W]"}
    macs: 48 * N * H * W
  - inputs: {x: "float32[1, 4, 8, 8]", offsets: "float32[1, 18, 8, 8]", filters: "float32[6, 4, 3, 3]"}
    error: offsets has the size [8, 8], and the output has [6, 6]
