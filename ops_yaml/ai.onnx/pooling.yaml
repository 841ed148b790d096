use: [windows]
---
op: [AveragePool, LpPool, MaxPool]
domain: ai.onnx
doc: Combines the elements under each position of a window. See `pool_size` for where ONNX Runtime has its own rule.
inputs:
  x: T[N, C, *size]
let:
  # Here ONNX Runtime fails onnx's own conformance tests, with wrong values too, so the specification is followed.
  disputed: node.op == 'AveragePool' and is_same(auto_pad) and max(dilations or [1]) > 1
  out: pool_size(size, kernel_shape, strides, None if disputed else dilations, pads, auto_pad, ceil_mode)
require:
  - check: len(size) == len(kernel_shape)
    message: the input has {len(size)} spatial axes, and the kernel has {len(kernel_shape)}
  - check: all(assume(n >= 1) for n in size) or N == 0
    message: the input {x.shape} has an empty spatial axis
  - check: not disputed
    severity: warning
    message: >-
      with dilations and {auto_pad}, these are the specification's sizes, and ONNX Runtime 1.32 gives smaller ones.
      Write the `pads` out to get the same from both.
outputs:
  y:
    type: T[N, C, *out]
    rank: len(kernel_shape) + 2
  indices:
    type: int64[N, C, *out]
    rank: len(kernel_shape) + 2
examples:
  - inputs: {x: "float32[N, 3, H, W]"}
    attributes: {kernel_shape: [3, 2], strides: [2, 2], pads: [1, 0, 1, 0]}
    outputs: {y: "float32[N, 3, (H + 1) // 2, max(W // 2, 1)]"}
  - inputs: {x: "float32[N, 3, L]"}
    attributes: {kernel_shape: [3], strides: [3], auto_pad: SAME_UPPER}
    outputs: {y: "float32[N, 3, (L + 2) // 3]"}
  - op: MaxPool
    inputs: {x: "float32[N, 3, L]"}
    attributes: {kernel_shape: [3], strides: [3], pads: [1, 1], ceil_mode: 1}
    outputs: {y: "float32[N, 3, L // 3 + 1]", indices: "int64[N, 3, L // 3 + 1]"}
---
op: [GlobalAveragePool, GlobalLpPool, GlobalMaxPool]
domain: ai.onnx
doc: Combines all the elements of each channel.
inputs:
  x: T[N, C, *size]
outputs:
  y: T[N, C, *[1 for n in size]]
examples:
  - {inputs: {x: "float32[N, 3, H, W]"}, outputs: {y: "float32[N, 3, 1, 1]"}}
---
op: MaxUnpool
domain: ai.onnx
doc: Puts each element back where MaxPool found it.
inputs:
  x: T[N, C, *size]
  indices: int64
  output_shape: int64[len(size) + 2]
let:
  out: deconv_size(size, kernel_shape, strides, None, pads, 'NOTSET', None, None)
outputs:
  y: T[*output_shape.value] if output_shape else T[N, C, *out]
examples:
  - inputs: {x: "float32[N, 3, H, W]", indices: "int64[N, 3, H, W]"}
    attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    outputs: {y: "float32[N, 3, 2 * H, 2 * W]"}
---
op: MaxRoiPool
domain: ai.onnx
doc: Pools each region of interest to a fixed size.
inputs:
  x: T[N, C, H, W]
  rois: T[R, 5]
outputs:
  y: T[R, C, *pooled_shape]
examples:
  - inputs: {x: "float32[N, 3, H, W]", rois: {type: "float32[R, 5]", value: 0}}
    attributes: {pooled_shape: [2, 4]}
    outputs: {y: "float32[R, 3, 2, 4]"}
---
op: RoiAlign
domain: ai.onnx
doc: Samples each region of interest at a fixed size.
inputs:
  x: T[N, C, H, W]
  rois: T[R, 4]
  batch_indices: int64[R]
outputs:
  y: T[R, C, output_height, output_width]
examples:
  - inputs: {x: "float32[N, 3, H, W]", rois: "float32[R, 4]", batch_indices: "int64[R]"}
    attributes: {output_height: 2, output_width: 4}
    outputs: {y: "float32[R, 3, 2, 4]"}
