op: ScatterNd
domain: npu
doc: A copy of `data` with `updates` written to the slices that the last axis of `indices` points to.
types:
  T: [float32, float16, bfloat16, bool]
  I: [int32, int64]
inputs:
  data: T[*dims]
  indices: I[*batch, c]
  updates: T[*batch, *dims[c:]]
require:
  - check: 1 <= data.rank <= 8 and indices.rank <= 8 and updates.rank <= 8
    message: the inputs have ranks {data.rank}, {indices.rank} and {updates.rank}, but ranks go from 1 to 8
  - check: c <= len(dims)
    message: the last axis of indices is {c}, but data has rank {len(dims)}
  - check: all(i >= 0 for i in indices.value)
    message: indices holds {min(indices.value)}, and no index may be negative
outputs:
  out: T[*dims]
cores:
  ascend/950: &all {T: [float32, float16, bfloat16, bool]}
  ascend/atlas-a2: *all
  ascend/atlas-a3: *all
body:
  out: ScatterND(data, Cast(indices, to=int64), updates)
examples:
  - inputs: {data: "float16[N, 5, 7]", indices: "int64[B, 2]", updates: "float16[B, 7]"}
    outputs: {out: "float16[N, 5, 7]"}
  - inputs:
      data: {type: float32, value: [[0, 1], [2, 3]]}
      indices: {type: int32, value: [[1]]}
      updates: {type: float32, value: [[8, 9]]}
    outputs: {out: {type: float32, value: [[0, 1], [8, 9]]}}
  - inputs: {data: "float32[4]", indices: {type: int64, value: [[-1]]}, updates: "float32[1]"}
    error: no index may be negative
---
op: ScatterNdUpdate
domain: npu
aliases: [NPUScatterNdUpdate]
doc: As ScatterNd, in more dtypes. aclnn updates `var` in place; in a graph, the output is the updated tensor.
types:
  T: [float32, float16, bfloat16, int8, int64, bool, float8e4m3fn, float8e5m2]
  I: [int32, int64]
inputs:
  var: T[*dims]
  indices: I[*batch, c]
  updates: T[*batch, *dims[c:]]
require:
  - check: 1 <= var.rank <= 8 and indices.rank >= 2
    message: var has rank {var.rank} and indices has rank {indices.rank}, but var takes 1 to 8, and indices 2 or more
  - check: 1 <= c <= min(len(dims), 7)
    message: the last axis of indices is {c}, and must be from 1 to {min(len(dims), 7)}
outputs:
  out: T[*dims]
cores:
  # The 950 also takes hifloat8, which is no dtype of ONNX.
  ascend/950:
    T: [float32, float16, bfloat16, int8, int64, bool, float8e4m3fn, float8e5m2]
  ascend/atlas-a2: &a2
    T: [float32, float16, bfloat16, int8, int64, bool]
  ascend/atlas-a3: *a2
body:
  out: ScatterND(var, Cast(indices, to=int64), updates)
examples:
  - inputs: {var: "int8[N, 5, 6]", indices: "int32[B, 2]", updates: "int8[B, 6]"}
    outputs: {out: "int8[N, 5, 6]"}
  - inputs:
      var: {type: int64, value: [[0, 1], [2, 3]]}
      indices: {type: int32, value: [[0, 1], [1, 0]]}
      updates: {type: int64, value: [8, 9]}
    outputs: {out: {type: int64, value: [[0, 8], [9, 3]]}}
  - inputs: {var: "float32[4, 5]", indices: "int64[1]", updates: "float32[5]"}
    error: indices has rank 1
