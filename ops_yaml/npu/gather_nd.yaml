op: GatherNd
domain: npu
doc: Gathers the slices of `self` that the last axis of `indices` points to.

types:
  T: [float32, float16, bfloat16, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64, bool]
  I: [int32, int64]

inputs:
  self: T[*dims]
  indices: I[*batch, c]

attributes:
  negativeIndexSupport: {type: bool, default: false}

let:
  r: len(dims)
  q: len(batch) + 1
  # Each constant index, with its axis and the size of that axis.
  picks: "[[i, k % c, dims[k % c]] for k, i in enumerate(indices.value)]"
  stray: "[[i, axis, n] for i, axis, n in picks if known(n) and known(i) and not -n <= i < n][0]"

require:
  - check: 1 <= r <= 8 and q <= 8
    message: self has rank {r} and indices has rank {q}, but ranks go from 1 to 8
  - check: 1 <= c <= r
    message: the last axis of indices is {c}, but self has rank {r}
  - check: negativeIndexSupport or all(i >= 0 for i in indices.value)
    message: indices holds {min(indices.value)}, and a negative index needs negativeIndexSupport
  - check: all(-n <= i < n for i, axis, n in picks)
    message: index {stray[0]} is outside axis {stray[1]} of self, which has size {stray[2]}

outputs:
  out:
    type: T[*batch, *dims[c:]]
    rank: (q - 1) + (r - c)

cores:
  ascend/950:
    T: [floating, integer, bool]
  ascend/atlas-a2: &a2
    T: [float32, float16, bfloat16, int8, int32, int64, uint8, bool]
  ascend/atlas-a3: *a2

body:
  out: GatherND(self, Cast(indices, to=int64))

examples:
  - inputs: {self: "float32[N, 5, 7]", indices: "int64[B, 2]"}
    outputs: {out: "float32[B, 7]"}
  - inputs: {self: {type: float32, value: [[0, 1], [2, 3]]}, indices: {type: int64, value: [[0, 0], [1, 1]]}}
    outputs: {out: {type: float32, value: [0, 3]}}
  - inputs: {self: {type: float32, value: [[0, 1], [2, 3]]}, indices: {type: int64, value: [[1], [0]]}}
    outputs: {out: {type: float32, value: [[2, 3], [0, 1]]}}
  - inputs: {self: "float32[4]", indices: "int64[3, 2]"}
    error: self has rank 1
  - inputs: {self: "float32[4, 3]", indices: {type: int64, value: [[1, 3]]}}
    error: index 3 is outside axis 1 of self, which has size 3
