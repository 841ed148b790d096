use: [reductions]
---
op: [ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
  ReduceSumSquare]
domain: ai.onnx
doc: Combines the elements along some axes; along all of them where none is named.
inputs:
  data: T[*dims]
  axes: int64[_] | int64[]
let:
  out: dims if noop_with_empty_axes and not axes.value else reduced(dims, axes.value, keepdims)
  total: >-
    prod(data.value) if node.op == 'ReduceProd' else sum(data.value) if node.op == 'ReduceSum'
    else max(data.value) if node.op == 'ReduceMax' else min(data.value) if node.op == 'ReduceMin' else unknown
  count: prod(dims)
  ends: "[data.ramp[0], data.ramp[0] + (count - 1) * data.ramp[1]]"
  total_of_ramp: >-
    count * sum(ends) // 2 if node.op == 'ReduceSum'
    else unknown if node.op not in ['ReduceMax', 'ReduceMin']
    else (max(ends) if node.op == 'ReduceMax' else min(ends)) if assume(count >= 1) else unknown
require:
  - check: not dims or axes_fit(axes.value, len(dims))
    message: the axes {axes.value} are not all inside rank {len(dims)}
outputs:
  result:
    type: T[*out]
    rank: len(dims) if keepdims else max(len(dims) - 1, 0) if axes and len(axes.value) == 1 else unknown
    # A sum or product of floats depends on the order of its terms.
    value: >-
      [total_of_ramp] if data.ramp is not unknown and T in integer and prod(out) == 1
      else [total] if prod(out) == 1 and data.value and (T in integer or T == float32 and node.op in ['ReduceMax', 'ReduceMin'])
      else None
examples:
  - {inputs: {data: "float32[N, 3, H]", axes: {type: int64, value: [-1]}}, outputs: {result: "float32[N, 3, 1]"}}
  - {opset: 12, inputs: {data: "float32[N, 3]"}, attributes: {axes: [0], keepdims: 0}, outputs: {result: "float32[3]"}}
  - {inputs: {data: "float32[N, 3]"}, attributes: {noop_with_empty_axes: 1}, outputs: {result: "float32[N, 3]"}}
  - op: ReduceProd
    inputs: {data: {type: int64, value: [N, 3]}}
    attributes: {keepdims: 0}
    outputs: {result: {type: int64, value: 3 * N}}
---
op: [ArgMax, ArgMin]
domain: ai.onnx
doc: Where the greatest or least element along an axis is.
inputs:
  data: T[*before, n @ axis, *after]
outputs:
  result: int64[*before, 1, *after] if keepdims else int64[*before, *after]
examples:
  - {inputs: {data: "float32[N, 3]"}, attributes: {axis: 1, keepdims: 0}, outputs: {result: "int64[N]"}}
  - {inputs: {data: "float32[N, 3]"}, outputs: {result: "int64[1, 3]"}}
---
op: [NegativeLogLikelihoodLoss, SoftmaxCrossEntropyLoss]
domain: ai.onnx
doc: The loss of class scores, for each position or reduced to one number.
inputs:
  scores: T[N, C, *size]
  labels: Tind[*positions]
  weights: T[_]
outputs:
  loss: T[*positions] if reduction == 'none' else T[]
  log_prob: T[N, C, *size]
examples:
  - {inputs: {scores: "float32[N, 5, L]", labels: "int64[N, L]"}, outputs: {loss: "float32[]"}}
  - op: SoftmaxCrossEntropyLoss
    inputs: {scores: "float32[N, 5]", labels: "int64[N]"}
    attributes: {reduction: none}
    outputs: {loss: "float32[N]", log_prob: "float32[N, 5]"}
