op: PixelUnshuffle
domain: acme
inputs:
  x: T[N, C, H, W]
attributes:
  factor: int
require:
  - H % factor == 0 and W % factor == 0
outputs:
  y: T[N, C * factor ** 2, H // factor, W // factor]
body:
  blocks: Reshape(x, [N, C, H // factor, factor, W // factor, factor], allowzero=1)
  moved: Transpose(blocks, perm=[0, 1, 3, 5, 2, 4])
  y: Reshape(moved, [N, C * factor ** 2, H // factor, W // factor], allowzero=1)
examples:
  - inputs: {x: "float32[N, 3, 8, 6]"}
    attributes: {factor: 2}
    outputs: {y: "float32[N, 12, 4, 3]"}
