# The plugins that keep their input's shape: normalisations and activations.
op: InstanceNormalization_TRT
domain: TRT
aliases: ["*:InstanceNormalization_TRT"]
doc: Normalises each channel of each sample, with weights from attributes, and may apply a leaky Relu.
types:
  T: [float32, float16, int8]
inputs:
  x: T[N, C, *size]
attributes:
  scales: tensor
  bias: tensor
  epsilon: {type: float, optional: true}
  relu: {type: int, optional: true}
  alpha: {type: float, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: T[N, C, *size]
cores:
  tensorrt: {}
examples:
  - inputs: {x: "float16[N, 2, H, W]"}
    attributes: {scales: {type: float32, value: [1, 1]}, bias: {type: float32, value: [0, 0]}}
    outputs: {y: "float16[N, 2, H, W]"}
---
op: GroupNormalizationPlugin
domain: TRT
aliases: ["*:GroupNormalizationPlugin"]
doc: Normalises each group of channels of each sample.
types:
  T: [float32, float16]
inputs:
  x: T[N, C, *size]
  scale: T
  bias: T
attributes:
  num_groups: int
  eps: {type: float, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  - check: num_groups >= 1 and C % num_groups == 0
    message: "{C} channels can't be split into {num_groups} groups"
outputs:
  y: T[N, C, *size]
cores:
  tensorrt: {}
examples:
  - inputs: &tensors {x: "float32[N, 8, H, W]", scale: "float32[8]", bias: "float32[8]"}
    attributes: {num_groups: 4}
    outputs: {y: "float32[N, 8, H, W]"}
  - {inputs: *tensors, attributes: {num_groups: 3}, error: can't be split into 3 groups}
---
op: Normalize_TRT
domain: TRT
aliases: ["*:Normalize_TRT"]
doc: SSD's L2 normalisation, with a learnt scale. TensorRT 11 no longer has it.
inputs:
  x: float32[N, C, H, W]
attributes:
  weights: tensor
  nbWeights: {type: int, optional: true}
  acrossSpatial: {type: int, optional: true}
  channelShared: {type: int, optional: true}
  eps: {type: float, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: float32[N, C, H, W]
cores:
  tensorrt: {}
examples:
  - inputs: {x: "float32[N, 2, H, W]"}
    attributes: {weights: {type: float32, value: [20, 20]}}
    outputs: {y: "float32[N, 2, H, W]"}
---
op: Region_TRT
domain: TRT
aliases: ["*:Region_TRT"]
doc: YOLOv2's last layer, which turns the scores of each box into probabilities.
inputs:
  x: float32[*dims]
attributes:
  num: {type: int, optional: true}
  coords: {type: int, optional: true}
  classes: {type: int, optional: true}
  smTree: {type: ints, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: float32[*dims]
cores:
  tensorrt: {}
examples:
  - inputs: {x: "float32[N, 125, H, W]"}
    attributes: {num: 5, coords: 4, classes: 20}
    outputs: {y: "float32[N, 125, H, W]"}
---
op: Clip_TRT
domain: TRT
aliases: ["*:Clip_TRT"]
doc: Limits each element to a range. TensorRT 11 no longer has it.
types:
  T: [float32, float16]
inputs:
  x: T[*dims]
attributes:
  clipMin: float
  clipMax: float
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: T[*dims]
cores:
  tensorrt: {}
examples:
  - {inputs: {x: "float32[N, 3]"}, attributes: {clipMin: 0.0, clipMax: 6.0}, outputs: {y: "float32[N, 3]"}}
---
op: LReLU_TRT
domain: TRT
aliases: ["*:LReLU_TRT"]
doc: A leaky Relu. TensorRT 11 no longer has it.
inputs:
  x: float32[*dims]
attributes:
  negSlope: float
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: float32[*dims]
cores:
  tensorrt: {}
examples:
  - {inputs: {x: "float32[N, 3]"}, attributes: {negSlope: 0.1}, outputs: {y: "float32[N, 3]"}}
---
op: CustomGeluPluginDynamic
domain: TRT
aliases: ["*:CustomGeluPluginDynamic"]
doc: Adds a bias, if there is one, and applies Gelu. TensorRT 11 no longer has it.
types:
  T: [float32, float16]
inputs:
  x: T[*dims]
attributes:
  type_id: int
  bias: {type: tensor, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: T[*dims]
cores:
  tensorrt: {}
examples:
  - {inputs: {x: "float32[S, B, 8, 1, 1]"}, attributes: {type_id: 0}, outputs: {y: "float32[S, B, 8, 1, 1]"}}
