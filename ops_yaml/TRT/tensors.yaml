# The plugins that move elements about. As in proposals.yaml, some have code that sees no batch axis.
op: FlattenConcat_TRT
domain: TRT
aliases: ["*:FlattenConcat_TRT"]
doc: Flattens each image of each input, and joins them along one of three axes.
inputs:
  parts: {type: "float32[batch, C, H, W]", variadic: [C, H, W]}
attributes:
  axis: {type: int, choices: [1, 2, 3]}
  ignoreBatch: int
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
let:
  total: sum(c * h * w for c, h, w in zip(C, H, W))
outputs:
  whole: float32[*put([batch, 1, 1, 1], [axis], [total])]
cores:
  tensorrt: {}
examples:
  - inputs: {parts: ["float32[B, 12, 2, 3]", "float32[B, C, 2, 3]"]}
    attributes: {axis: 1, ignoreBatch: 0}
    outputs: {whole: "float32[B, 6 * C + 72, 1, 1]"}
  - inputs: {parts: ["float32[B, 2, 40, 1]", "float32[B, 2, 10, 1]"]}
    attributes: {axis: 2, ignoreBatch: 1}
    outputs: {whole: "float32[B, 1, 100, 1]"}
---
op: Reorg_TRT
domain: TRT
aliases: ["*:Reorg_TRT"]
doc: YOLOv2's layer that moves blocks of pixels into channels.
inputs:
  x: float32[N, C, H, W]
attributes:
  stride: int
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  - check: stride >= 1 and H % stride == 0 and W % stride == 0
    message: a stride of {stride} does not divide {H} by {W}
outputs:
  # Version 2 declares three axes, with the batch taken for the channels, and its kernel writes four.
  y: float32[N, C * stride * stride, H // stride, W // stride] if plugin_version == '1' else float32
cores:
  tensorrt: {}
examples:
  - {inputs: {x: "float32[N, 64, 2 * H, 26]"}, attributes: {stride: 2}, outputs: {y: "float32[N, 256, H, 13]"}}
  - {inputs: {x: "float32[1, 64, 26, 26]"}, attributes: {stride: 2, plugin_version: "2"}, outputs: {y: float32}}
  - {inputs: {x: "float32[1, 64, 26, 26]"}, attributes: {stride: 4}, error: does not divide}
---
op: TopkLastDim
domain: TRT
aliases: ["*:TopkLastDim"]
doc: The `k` largest or smallest elements along an axis, with their indices.
types:
  T: [float32, float16, bfloat16, int32]
inputs:
  x: T[*before, n @ axis, *after]
attributes:
  k: int
  is_largest: int
  type_id: {type: int, doc: TensorRT's number for the input's dtype.}
  axis: {type: int, default: -1}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  values: T[*before, k, *after]
  indices: int32[*before, k, *after]
cores:
  tensorrt: {}
examples:
  - inputs: {x: "float16[B, V]"}
    attributes: {k: 5, is_largest: 1, type_id: 1}
    outputs: {values: "float16[B, 5]", indices: "int32[B, 5]"}
  - inputs: {x: "float32[9, B]"}
    attributes: {k: 5, is_largest: 0, type_id: 0, axis: 0}
    outputs: {values: "float32[5, B]", indices: "int32[5, B]"}
---
op: [ScatterElements, ScatterND]
domain: TRT
# In other domains these names are ONNX's ops, or another vendor's.
aliases: ["trt:ScatterElements", "trt:ScatterND", "trt.plugins:ScatterElements", "trt.plugins:ScatterND"]
doc: The standard ops of these names, as plugins. Only ScatterElements reads the attributes.
types:
  I: [int32, int64]
inputs:
  data: T[*dims]
  indices: I
  updates: T
attributes:
  reduction: {type: string, optional: true}
  axis: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  output: T[*dims]
cores:
  tensorrt: {}
examples:
  - inputs: {data: "float32[N, 4]", indices: "int64[K, 1]", updates: "float32[K, 4]"}
    outputs: {output: "float32[N, 4]"}
---
op: SpecialSlice_TRT
domain: TRT
aliases: ["*:SpecialSlice_TRT"]
doc: The four corners of each of Mask R-CNN's detections. TensorRT 11 no longer has it.
inputs:
  detections: float32[batch, count, 6]
attributes:
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  boxes: float32[batch, count, 4]
cores:
  tensorrt: {}
examples:
  - {inputs: {detections: "float32[B, 100, 6]"}, outputs: {boxes: "float32[B, 100, 4]"}}
---
op: BatchTilePlugin_TRT
domain: TRT
aliases: ["*:BatchTilePlugin_TRT"]
doc: Repeats a tensor for each image of a batch. TensorRT 11 no longer has it.
inputs:
  like: float32[batch, *_]
  tile: float32[_, _, C, H, W]
attributes:
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: float32[batch, C, H, W]
cores:
  tensorrt: {}
examples:
  - {inputs: {like: "float32[B, 3, 8, 8]", tile: "float32[1, 1, 2, 40, 1]"}, outputs: {y: "float32[B, 2, 40, 1]"}}
---
op: CoordConvAC
domain: TRT
aliases: ["*:CoordConvAC"]
doc: Adds two channels that hold each pixel's coordinates. TensorRT 11 no longer has it.
types:
  T: [float32, float16]
inputs:
  x: T[N, C, H, W]
attributes:
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: T[N, C + 2, H, W]
cores:
  tensorrt: {}
examples:
  - {inputs: {x: "float32[N, 3, H, W]"}, outputs: {y: "float32[N, 5, H, W]"}}
