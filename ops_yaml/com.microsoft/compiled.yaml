# Nodes that stand for a graph that was compiled for an accelerator. Only the model's own claims give their outputs.
op: EPContext
domain: com.microsoft
doc: A graph that an execution provider has compiled.
types:
  T: [floating, integer, bool]
inputs:
  inputs:
    type: T
    variadic: [T]
attributes:
  embed_mode: {type: int, default: 1}
  ep_cache_context: {type: string, optional: true}
  ep_sdk_version: {type: string, optional: true}
  hardware_architecture: {type: string, optional: true}
  main_context: {type: int, default: 1}
  max_size: {type: int, default: 0}
  notes: {type: string, optional: true}
  onnx_model_filename: {type: string, optional: true}
  partition_name: {type: string, optional: true}
  source: {type: string, optional: true}
outputs:
  outputs:
    type: _
    variadic: true
# The compiled graph is opaque.
macs: unknown
examples:
  - inputs: {inputs: ["float32[N, 3]", "int64[N]"]}
    attributes: {source: QNN}
    outputs: {outputs: [_]}
    macs: "?"
---
op: Snpe
domain: com.microsoft
doc: A graph in a container of Qualcomm's SNPE.
types:
  T: [float32, uint8, uint16]
inputs:
  inputs:
    type: T
    variadic: [T]
attributes:
  DLC: string
  notes: {type: string, optional: true}
  snpe_version: {type: string, optional: true}
  target_device: {type: string, optional: true}
outputs:
  outputs:
    type: _
    variadic: true
# The compiled graph is opaque.
macs: unknown
examples:
  - inputs: {inputs: ["float32[N, 3]"]}
    attributes: {DLC: payload}
    outputs: {outputs: [_]}
    macs: "?"
