# The ops that onnxruntime-extensions has only in builds with OpenCV. An image's channels are last.
op: ImageDecoder
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:ImageDecoder"]
doc: The pixels of an image file, always in three colours.
inputs:
  file: uint8[_]
outputs:
  image: uint8[?, ?, 3]
examples:
  - {inputs: {file: "uint8[N]"}, outputs: {image: "uint8[?, ?, 3]"}}
---
op: ImageReader
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:ImageReader"]
doc: The pixels of the image at a path.
inputs:
  path: string[1, *_]
outputs:
  image: uint8[1, ?, ?, 3]
examples:
  - {inputs: {path: "string[1]"}, outputs: {image: "uint8[1, ?, ?, 3]"}}
---
op: GaussianBlur
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:GaussianBlur"]
doc: Blurs an image.
inputs:
  image: float32[N, H, W, C]
  kernel: int64[2]
  sigma: float64[2]
outputs:
  blurred: float32[N, H, W, C]
examples:
  - inputs: {image: "float32[1, H, W, 3]", kernel: "int64[2]", sigma: "float64[2]"}
    outputs: {blurred: "float32[1, H, W, 3]"}
