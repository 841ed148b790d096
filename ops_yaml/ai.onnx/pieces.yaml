use: [reductions]
functions:
  # The index that a slice starts at, in an axis that is not empty.
  first_index(n, start): min(max(start + n if start < 0 else start, 0), n - 1)
---
op: Concat
domain: ai.onnx
since: 4
doc: Joins tensors along an axis.
inputs:
  parts:
    type: T[*before, n @ axis, *after]
    variadic: [n]
outputs:
  whole:
    type: T[*before, sum(n), *after]
    value: >-
      [v for row in range(prod(before)) for part, size in zip(parts, n)
       for v in part.value[row * size * prod(after):(row + 1) * size * prod(after)]]
examples:
  - {inputs: {parts: ["float32[N, A]", "float32[N, 3]"]}, attributes: {axis: -1}, outputs: {whole: "float32[N, A + 3]"}}
  - inputs: {parts: [{type: int64, value: [[N], [2]]}, {type: int64, value: [[3], [4]]}]}
    attributes: {axis: 1}
    outputs: {whole: {type: int64, value: [[N, 3], [2, 4]]}}
  - {inputs: {parts: ["float32[2, 3]", "float32[4, 3]"]}, attributes: {axis: 1}, error: "[4] in place of `before`"}
---
op: Split
domain: ai.onnx
since: 2
doc: Cuts a tensor along an axis. Without `split` the parts are equal, but from opset 18 the last may be smaller.
inputs:
  whole: T[*before, n @ axis, *after]
  split: int64[node.outputs] | int64[0]
let:
  most: ceil(n / node.outputs) if num_outputs else n // node.outputs
  size: split.value or [most] * (node.outputs - 1) + [n - most * (node.outputs - 1) if num_outputs else most]
  offset: unknown if whole.value is unknown or node.outputs > 256 else [sum(size[:i]) for i in range(node.outputs)]
require:
  - check: num_outputs in [None, node.outputs]
    message: num_outputs is {num_outputs}, and the node has {node.outputs} outputs
  - check: split.value or num_outputs or n % node.outputs == 0
    message: "{n} can't be cut into {node.outputs} equal parts"
  - check: not split.value or sum(size) == n
    message: the sizes {size} add up to {sum(size)}, and the axis has {n}
outputs:
  parts:
    type: T[*before, size, *after]
    variadic: [size, offset]
    value: >-
      [element(whole, put(index, [axis], [index[axis] + offset])) for index in positions([*before, size, *after])]
examples:
  - inputs: {whole: "float32[N, K + 2]", split: {type: int64, value: [K, 2]}}
    attributes: {axis: 1}
    outputs: {parts: ["float32[N, K]", "float32[N, 2]"]}
  - inputs: {whole: "float32[N]"}
    attributes: {num_outputs: 2}
    outputs: {parts: ["float32[(N + 1) // 2]", "float32[N // 2]"]}
  - opset: 13
    inputs: {whole: {type: int64, value: [N, 3]}}
    outputs: {parts: [{type: int64, value: [N]}, {type: int64, value: [3]}]}
---
op: Slice
domain: ai.onnx
doc: Takes a range of each of some axes.
inputs:
  data: T[*dims]
  starts: Tind[k]
  ends: Tind[k]
  axes: Tind[k] | Tind[0]
  steps: Tind[k] | Tind[0]
let:
  at: axes.value or range(k)
  by: steps.value or [1] * k
  out: put(dims, at, [slice_len(dims[a], lo, hi, s) for a, lo, hi, s in zip(at, starts.value, ends.value, by)])
  firsts: put([0] * len(dims), at, [first_index(dims[a], lo) for a, lo in zip(at, starts.value)])
  strides: put([1] * len(dims), at, by)
require:
  - check: axes_fit(at, len(dims))
    message: the axes {at} are not all inside rank {len(dims)}
outputs:
  output:
    type: T[*out]
    value: "[element(data, [lo + i * s for lo, i, s in zip(firsts, index, strides)]) for index in positions(out)]"
    ramp: >-
      data.ramp if data.ramp[1] == 0
      else [data.ramp[0] + firsts[0] * data.ramp[1], strides[0] * data.ramp[1]] if len(dims) == 1 else None
examples:
  - inputs: {data: "float32[N, 3]", starts: {type: int64, value: [0]}, ends: {type: int64, value: [512]}}
    outputs: {output: "float32[min(N, 512), 3]"}
  - inputs:
      data: float32[N, L]
      starts: {type: int64, value: [-1]}
      ends: {type: int64, value: [-9223372036854775808]}
      axes: {type: int64, value: [1]}
      steps: {type: int64, value: [-2]}
    outputs: {output: "float32[N, (L + 1) // 2]"}
  - opset: 9
    inputs: {data: {type: int64, value: [N, 3, H]}}
    attributes: {starts: [1], ends: [9]}
    outputs: {output: {type: int64, value: [3, H]}}
---
op: Pad
domain: ai.onnx
since: 2
doc: Adds elements before and after each axis, or removes them where a pad is negative.
inputs:
  data: T[*dims]
  pads: int64[2 * len(at)] | int64[1, 2 * len(at)]
  constant_value: _
  axes: Tind[_]
let:
  at: range(len(dims)) if axes is None else axes.value
outputs:
  output:
    type: T[*put(dims, at, [dims[a] + pads.value[i] + pads.value[i + len(at)] for i, a in enumerate(at)])]
    rank: len(dims) if axes or dims is not unknown else len(pads.value) // 2
examples:
  - inputs: {data: "float32[N, H]", pads: {type: int64, value: [0, 1, 0, K]}}
    outputs: {output: "float32[N, H + K + 1]"}
  - inputs: {data: "float32[N, 5]", pads: {type: int64, value: [-1, -1]}, axes: {type: int64, value: [-1]}}
    outputs: {output: "float32[N, 3]"}
  - {opset: 10, inputs: {data: "float32[N]"}, attributes: {pads: [1, 1]}, outputs: {output: "float32[N + 2]"}}
---
op: CenterCropPad
domain: ai.onnx
doc: Crops or pads some axes, around their centre, to given sizes.
inputs:
  data: T[*dims]
  shape: Tind[len(at)]
let:
  at: axes or range(len(dims))
outputs:
  output: T[*put(dims, at, shape.value)]
examples:
  - inputs: {data: "float32[H, W, 3]", shape: {type: int64, value: [4, 5]}}
    attributes: {axes: [0, 1]}
    outputs: {output: "float32[4, 5, 3]"}
