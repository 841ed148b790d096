# The ops into which QONNX and FINN rewrite a network's layers.
use: [windows]
---
op: Im2Col
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:Im2Col", "finn.custom_op.general:Im2Col"]
doc: Lays the pixels under each window side by side along the channels, which are last.
types:
  T: [floating, integer]
inputs:
  x: T[N, H, W, C]
attributes:
  kernel_size: ints
  stride: ints
  input_shape: {type: string, doc: "The input's shape as text, for qonnx's own inference."}
  pad_amount: {type: ints, default: [0, 0, 0, 0]}
  pad_value: {type: int, default: 0}
  dilations: {type: ints, default: [1, 1]}
  depthwise: {type: int, default: 0, choices: [0, 1]}
let:
  size: conv_size([H, W], kernel_size, stride, dilations, pad_amount, 'NOTSET')
require:
  - check: len(kernel_size) == len(stride) == len(dilations) == 2 and len(pad_amount) == 4
    message: kernel_size, stride and dilations each take two numbers, and pad_amount four
  - check: min(*kernel_size, *stride, *dilations) >= 1 and min(size) >= 1
    message: a window of {kernel_size} does not fit {[H, W]}
outputs:
  y: T[N, *size, prod(kernel_size) * C]
examples:
  - inputs: {x: "float32[N, H + 4, 9, C]"}
    attributes: &window {kernel_size: [3, 2], stride: [1, 2], pad_amount: [1, 0, 1, 0], input_shape: "(1,8,9,3)"}
    outputs: {y: "float32[N, H + 4, 4, 6 * C]"}
  - {inputs: {x: "float32[1, 8, 9, 3]"}, attributes: {<<: *window, stride: [1]}, error: each take two numbers}
---
op: MaxPoolNHWC
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:MaxPoolNHWC", "finn.custom_op.general:MaxPoolNHWC"]
doc: MaxPool on an image whose channels are last.
inputs:
  x: float32[N, H, W, C]
attributes:
  kernel_shape: ints
  strides: ints
  pads: ints
  ceil_mode: {type: int, default: 0}
require:
  - check: len(kernel_shape) == len(strides) == 2 and len(pads) == 4
    message: kernel_shape and strides each take two numbers, and pads four
outputs:
  y: float32[N, *pool_size([H, W], kernel_shape, strides, None, pads, 'NOTSET', ceil_mode), C]
examples:
  - inputs: {x: "float32[N, 2 * H + 2, 9, C]"}
    attributes: &window {kernel_shape: [2, 2], strides: [2, 2], pads: [0, 0, 0, 0]}
    outputs: {y: "float32[N, H + 1, 4, C]"}
  - {inputs: {x: "float32[N, 8, 9, C]"}, attributes: {<<: *window, ceil_mode: 1}, outputs: {y: "float32[N, 4, 5, C]"}}
  - {inputs: {x: "float32[1, 8, 9, 3]"}, attributes: {<<: *window, pads: [0]}, error: and pads four}
---
op: QuantAvgPool2d
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:QuantAvgPool2d", "finn.custom_op.general:QuantAvgPool2d"]
doc: Sums the integers under each square window, and drops low bits to leave `obits`.
inputs:
  x: float32[N, C, H, W] if data_layout == 'NCHW' else float32[N, H, W, C]
attributes:
  kernel: int
  stride: int
  ibits: int
  obits: int
  signed: {type: int, choices: [0, 1]}
  data_layout: {type: string, default: NCHW, choices: [NCHW, NHWC]}
let:
  size: pool_size([H, W], [kernel, kernel], [stride, stride], None, None, 'NOTSET', 0)
outputs:
  y: float32[N, C, *size] if data_layout == 'NCHW' else float32[N, *size, C]
examples:
  - inputs: {x: "float32[N, C, 2 * H + 2, 9]"}
    attributes: &window {kernel: 2, stride: 2, ibits: 4, obits: 4, signed: 0}
    outputs: {y: "float32[N, C, H + 1, 4]"}
  - {inputs: {x: "float32[N, 8, 9, C]"}, attributes: {<<: *window, data_layout: NHWC}, outputs: {y: "float32[N, 4, 4, C]"}}
---
op: XnorPopcountMatMul
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:XnorPopcountMatMul", "finn.custom_op.general:XnorPopcountMatMul"]
doc: The product of matrices of zeros and ones, which counts the places at which a row and a column agree.
types:
  T: [float32, float16, float64]
inputs:
  a: T[*rows, K]
  b: T[K, N]
outputs:
  y: T[*rows, N]
macs: prod(rows) * K * N
examples:
  - {inputs: {a: "float32[B, M, 8]", b: "float32[8, 3]"}, outputs: {y: "float32[B, M, 3]"}, macs: 24 * B * M}
  - {inputs: {a: "float32[2, 8]", b: "float32[4, 3]"}, error: does not fit}
---
op: DebugMarker
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:DebugMarker", "finn.custom_op.general:DebugMarker"]
doc: Passes a tensor on, and gives it a name for debugging.
types:
  T: [floating, integer, bool]
inputs:
  x: T[*dims]
attributes:
  export_debug_name: string
outputs:
  y: T[*dims]
examples:
  - {inputs: {x: "float32[N, 3]"}, attributes: {export_debug_name: act1}, outputs: {y: "float32[N, 3]"}}
---
op: GenericPartition
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:GenericPartition", "finn.custom_op.general:GenericPartition"]
doc: Runs the model in another file, which alone tells what the outputs are.
inputs:
  inputs: {type: _, variadic: true}
attributes:
  model: {type: string, doc: The file's path.}
  return_full_exec_context: {type: int, default: 0}
outputs:
  outputs: {type: _, variadic: true}
examples:
  - {inputs: {inputs: ["float32[N, 3]"]}, attributes: {model: part.onnx}, outputs: {outputs: [_]}}
