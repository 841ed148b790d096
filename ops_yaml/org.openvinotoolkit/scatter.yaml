op: ScatterNDUpdate
domain: org.openvinotoolkit
doc: >-
  A copy of `data` with `updates` written to the slices that `indices` points to.
  It is an op of OpenVINO's IR, whose ONNX reader makes it from the standard ScatterND and does not know this name.
types:
  I: [int32, int64]
inputs:
  data: T[*dims]
  indices: I[*batch, k]
  updates: T[*given]
attributes:
  reduction: {type: string, default: none, choices: [none, sum, sub, prod, min, max]}
let:
  slices: "[*batch, *dims[k:]]"
require:
  - check: len(dims) >= 1 and k <= len(dims)
    message: the last axis of indices is {k}, but data has rank {len(dims)}
  - check: given == slices or (len(slices) == 0 and prod(given) == 1)
    message: updates has the shape {given}, and the slices have {slices}
outputs:
  output: T[*dims]
body:
  shaped: updates if len(given) == len(slices) else Squeeze(updates)
  output: >-
    ScatterND(data, Cast(indices, to=int64), 0 - shaped if reduction == 'sub' else shaped,
              reduction='add' if reduction in ['sum', 'sub'] else 'mul' if reduction == 'prod' else reduction)
examples:
  - inputs: {data: "float32[N, 5, 7]", indices: "int64[B, 2]", updates: "float32[B, 7]"}
    outputs: {output: "float32[N, 5, 7]"}
  - inputs:
      data: {type: float32, value: [1, 2, 3, 4]}
      indices: {type: int32, value: [[0], [-1], [0]]}
      updates: {type: float32, value: [10, 20, 30]}
    attributes: {reduction: sub}
    outputs: {output: {type: float32, value: [-39, 2, 3, -16]}}
  - inputs:
      data: {type: float32, value: [[1, 2], [3, 4]]}
      indices: {type: int64, value: [1, 0]}
      updates: {type: float32, value: [9]}
    outputs: {output: {type: float32, value: [[1, 2], [9, 4]]}}
  - inputs: {data: "float32[4, 5]", indices: "int64[3, 1]", updates: "float32[3, 4]"}
    error: updates has the shape [3, 4], and the slices have [3, 5]
