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
examples:
  - inputs: {x: "float32[N, 3, 8, 6]"}
    attributes: {factor: 2}
    outputs: {y: "float32[N, 12, 4, 3]"}
