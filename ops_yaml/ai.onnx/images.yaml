functions:
  scaled(dims, scales): "[floor(n * scale) for n, scale in zip(dims, scales)]"
  # n × size / m, to the nearest integer. ONNX Runtime computes it in float32, which may round an exact half
  # either way, so the formula for a symbol rests on there being none.
  rescaled(n, size, m): >-
    floor(cast(1.0 * size / m * n, float64) + 0.5) if known([n, size, m])
    else unknown if known(m) and m == 0
    else size if n == m and known(n == m)
    else (2 * n * size + m) // (2 * m) if assume(2 * n * size % (2 * m) != m and n * size <= 2 ** 21)
    else unknown
---
op: [Resize, Upsample]
domain: ai.onnx
since: 7
doc: Scales each axis by a factor.
inputs:
  x: T[*dims]
  scales: float32[len(dims)]
outputs:
  y:
    type: T[*scaled(dims, scales.value)]
    rank: len(dims)
examples:
  - op: Resize
    inputs: {x: "float32[N, 3, H, 10]", scales: {type: float32, value: [1, 1, 2, 0.7]}}
    outputs: {y: "float32[N, 3, 2 * H, 7]"}
  - op: Upsample
    opset: 8
    inputs: {x: "float32[N, 3, H, W]"}
    attributes: {scales: [1.0, 1.0, 2.0, 1.5]}
    outputs: {y: "float32[N, 3, 2 * H, 3 * W // 2]"}
---
op: Resize
domain: ai.onnx
since: 11
doc: >-
  Scales axes by factors, or to given sizes. Unlike the specification, ONNX Runtime does not let `roi` change the
  output's shape.
inputs:
  x: T1[*dims]
  roi: T2
  scales: float32[len(at)] | float32[0]
  sizes: int64[len(at)] | int64[0]
let:
  at: axes or range(len(dims))
  old: "[dims[a] for a in at]"
  options: "[[rescaled(n, size, m) for size, m in zip(sizes.value, old)] for n in old]"
  new: >-
    scaled(old, scales.value) if not sizes.value
    else [min(each) for each in options] if keep_aspect_ratio_policy == 'not_larger'
    else [max(each) for each in options] if keep_aspect_ratio_policy == 'not_smaller'
    else sizes.value
require:
  - check: scales.value or sizes.value
    message: it needs `scales` or `sizes`
outputs:
  y: T1[*put(dims, at, new)] if axes or dims is not unknown else T1[*(sizes.value or unknown)]
examples:
  - inputs: {x: "float32[N, 3, H, W]", scales: {type: float32, value: [1, 1, 0.5, 2]}}
    outputs: {y: "float32[N, 3, H // 2, 2 * W]"}
  - inputs: {x: "float32[N, 3, H, W]", sizes: {type: int64, value: [N, 3, 8, K]}}
    outputs: {y: "float32[N, 3, 8, K]"}
  - inputs: {x: "float32[N, 3, 9, 3]", sizes: {type: int64, value: [8, 8]}}
    attributes: {axes: [2, 3], keep_aspect_ratio_policy: not_larger}
    outputs: {y: "float32[N, 3, 8, 3]"}
---
op: GridSample
domain: ai.onnx
doc: Samples an image at the points of a grid.
inputs:
  x: T1[N, C, *size]
  grid: T2[N, *out, len(size)]
outputs:
  y: T1[N, C, *out]
examples:
  - {inputs: {x: "float32[N, 3, H, W]", grid: "float32[N, A, B, 2]"}, outputs: {y: "float32[N, 3, A, B]"}}
---
op: AffineGrid
domain: ai.onnx
doc: The sampling grid of a batch of affine maps.
inputs:
  theta: T[_, _, _]
  size: int64[k]
outputs:
  grid: T[size.value[0], *size.value[2:], k - 2]
examples:
  - inputs: {theta: "float32[N, 2, 3]", size: {type: int64, value: [N, 3, H, W]}}
    outputs: {grid: "float32[N, H, W, 2]"}
---
op: NonMaxSuppression
domain: ai.onnx
doc: The batch, class and index of each box that no better box overlaps.
inputs:
  boxes: float32[batch, n, 4]
  scores: float32[batch, classes, n]
  max_output_boxes_per_class: int64
  iou_threshold: float32
  score_threshold: float32
outputs:
  selected_indices: int64[?, 3]
examples:
  - inputs: {boxes: "float32[B, N, 4]", scores: "float32[B, 2, N]", max_output_boxes_per_class: {type: int64, value: [5]}}
    outputs: {selected_indices: "int64[?, 3]"}
---
op: ImageDecoder
domain: ai.onnx
doc: Decodes the bytes of an image file.
inputs:
  encoded_stream: uint8[_]
outputs:
  image: uint8[?, ?, 1 if pixel_format == 'Grayscale' else 3]
examples:
  - {inputs: {encoded_stream: "uint8[N]"}, outputs: {image: "uint8[?, ?, 3]"}}
