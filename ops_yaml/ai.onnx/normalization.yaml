op: BatchNormalization
domain: ai.onnx
doc: Normalises each channel by running statistics.
inputs:
  x: T[*dims]
  scale: T1[*channels]
  bias: T1[*channels]
  mean: T2[*channels]
  var: T2[*channels]
require:
  - check: len(dims) < 2 or channels[:1] == dims[1:2]
    message: the input is {dims}, and the statistics are {channels}
outputs:
  y: T[*dims]
  running_mean: T2[*channels]
  running_var: T2[*channels]
  saved_mean: T2[*channels]
  saved_var: T2[*channels]
examples:
  - inputs: {x: "float32[N, 3, H]", scale: "float32[3]", bias: "float32[3]", mean: "float32[3]", var: "float32[3]"}
    outputs: {y: "float32[N, 3, H]"}
  - inputs: {x: "float32[N, 3, H]", scale: "float32[3]", bias: "float32[3]", mean: "float32[3]", var: "float32[3]"}
    attributes: {training_mode: 1}
    outputs: {y: "float32[N, 3, H]", running_mean: "float32[3]", running_var: "float32[3]"}
---
op: InstanceNormalization
domain: ai.onnx
doc: Normalises each channel of each sample.
inputs:
  x: T[N, C, *size]
  scale: T[C]
  bias: T[C]
outputs:
  y: T[N, C, *size]
examples:
  - {inputs: {x: "float32[N, 3, H]", scale: "float32[3]", bias: "float32[3]"}, outputs: {y: "float32[N, 3, H]"}}
---
op: GroupNormalization
domain: ai.onnx
doc: Normalises each group of channels of each sample.
inputs:
  x: T[N, C, *size]
  scale: T[_]
  bias: T[_]
outputs:
  y: T[N, C, *size]
examples:
  - inputs: {x: "float32[N, 4, H]", scale: "float32[4]", bias: "float32[4]"}
    attributes: {num_groups: 2}
    outputs: {y: "float32[N, 4, H]"}
---
op: LayerNormalization
domain: ai.onnx
since: 17
doc: Normalises over the axes from `axis` on.
inputs:
  x: T[*before, n @ axis, *after]
  scale: T
  bias: T
outputs:
  y: T[*before, n, *after]
  mean: stash_type[*before, 1, *[1 for size in after]]
  inv_std_dev: stash_type[*before, 1, *[1 for size in after]]
examples:
  - inputs: {x: "float32[N, S, 4]", scale: "float32[4]"}
    outputs: {y: "float32[N, S, 4]", mean: "float32[N, S, 1]", inv_std_dev: "float32[N, S, 1]"}
---
op: RMSNormalization
domain: ai.onnx
doc: Divides by the root mean square over the axes from `axis` on.
inputs:
  x: T[*before, n @ axis, *after]
  scale: V
outputs:
  y: V[*before, n, *after]
examples:
  - {inputs: {x: "float32[N, S, 4]", scale: "float32[4]"}, outputs: {y: "float32[N, S, 4]"}}
---
op: [LRN, MeanVarianceNormalization]
domain: ai.onnx
doc: A normalisation with no weights.
inputs:
  x: T[*dims]
outputs:
  y: T[*dims]
examples:
  - {op: LRN, inputs: {x: "float32[N, 4, H, W]"}, attributes: {size: 3}, outputs: {y: "float32[N, 4, H, W]"}}
  - {op: MeanVarianceNormalization, inputs: {x: "float32[N, 4, H, W]"}, outputs: {y: "float32[N, 4, H, W]"}}
