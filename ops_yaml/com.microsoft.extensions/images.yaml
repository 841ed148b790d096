# The ops of onnxruntime-extensions on images, whose channels are last.
op: DecodeImage
domain: com.microsoft.extensions
aliases: ["ai.onnx.contrib:DecodeImage"]
doc: The pixels of a PNG or JPEG file, always in three colours.
inputs:
  file: uint8[_]
attributes:
  color_space: {type: string, optional: true, doc: BGR or RGB.}
outputs:
  image: uint8[?, ?, 3]
examples:
  - inputs:
      file:  # A PNG file of one grey pixel.
        type: uint8
        value: [137, 80, 78, 71, 13, 10, 26, 10, 0, 0, 0, 13, 73, 72, 68, 82, 0, 0, 0, 1, 0, 0, 0, 1, 8, 0, 0, 0, 0,
          58, 126, 155, 85, 0, 0, 0, 10, 73, 68, 65, 84, 120, 156, 99, 96, 0, 0, 0, 2, 0, 1, 72, 175, 164, 113, 0, 0,
          0, 0, 73, 69, 78, 68, 174, 66, 96, 130]
    outputs: {image: "uint8[?, ?, 3]"}
---
op: EncodeImage
domain: com.microsoft.extensions
aliases: ["ai.onnx.contrib:EncodeImage"]
doc: The bytes of a PNG or JPEG file.
inputs:
  image: uint8[_, _, 3]
attributes:
  format: {type: string, optional: true}
  color_space: {type: string, optional: true}
outputs:
  file: uint8[?]
examples:
  - {inputs: {image: "uint8[H + 1, W + 1, 3]"}, attributes: {format: png}, outputs: {file: "uint8[?]"}}
---
op: DrawBoundingBoxes
domain: com.microsoft.extensions
aliases: ["ai.onnx.contrib:DrawBoundingBoxes"]
doc: Draws boxes on an image.
inputs:
  image: uint8[H, W, 3]
  boxes: {type: "float32[_, 6]", doc: "Four coordinates, the score and the class."}
attributes:
  thickness: {type: int, default: 4}
  num_classes: {type: int, default: 10}
  mode: {type: string, default: XYXY, choices: [XYXY, XYWH, CENTER_XYWH]}
  colour_by_classes: {type: int, default: 1}
outputs:
  drawn: uint8[H, W, 3]
examples:
  - inputs: {image: "uint8[H + 1, W + 1, 3]", boxes: {type: "float32[K, 6]", value: 0}}
    outputs: {drawn: "uint8[H + 1, W + 1, 3]"}
