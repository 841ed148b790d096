# Ops that move, make and cut tensors. Several were later taken into the standard.
op: ExpandDims
domain: com.microsoft
doc: Inserts an axis of size 1.
types:
  T: [integer, float32, float16, float64, string, bool, complex64, complex128]
inputs:
  X: T[*dims]
  axis: int32
let:
  at: axis.value[0] % (len(dims) + 1)
require:
  - check: -len(dims) - 1 <= axis.value[0] <= len(dims)
    message: can't insert axis {axis.value[0]} into a tensor of rank {len(dims)}
outputs:
  Y:
    type: T[*dims[:at], 1, *dims[at:]]
    rank: len(dims) + 1
    value: X.value
examples:
  - inputs: {X: "float32[M, N]", axis: {type: int32, value: -1}}
    outputs: {Y: "float32[M, N, 1]"}
  - inputs: {X: "float32[M, N]", axis: {type: int32, value: 1}}
    outputs: {Y: "float32[M, 1, N]"}
  - inputs: {X: "float32[M, N]", axis: {type: int32, value: 3}}
    error: can't insert axis 3
---
op: GatherND
domain: com.microsoft
doc: Gathers the slices that the last axis of `indices` points to.
types:
  T: [integer, float32, float16, float64, string, bool, complex64, complex128]
  Tind: [int32, int64]
inputs:
  data: T[*dims]
  indices: Tind[*picks, depth]
require:
  - check: depth <= len(dims)
    message: the last axis of indices is {depth}, but data has rank {len(dims)}
outputs:
  output: T[*picks, *dims[depth:]]
examples:
  - inputs: {data: "float32[A, B, C]", indices: "int64[N, 2]"}
    outputs: {output: "float32[N, C]"}
---
op: Pad
domain: com.microsoft
doc: Pads or crops each axis at both ends.
types:
  T: [float32, float16, float64]
inputs:
  data: T[*dims]
  pads: int64[2 * len(dims)] | int64[1, 2 * len(dims)]
  value: T | None
attributes:
  mode: {type: string, default: constant}
outputs:
  output: T[*[n + pads.value[i] + pads.value[i + len(dims)] for i, n in enumerate(dims)]]
examples:
  - inputs: {data: "float32[M, N + 1]", pads: {type: int64, value: [1, 0, 2, -1]}}
    outputs: {output: "float32[M + 3, N]"}
---
op: Range
domain: com.microsoft
doc: The numbers from `start` up to `limit`, in steps of `delta`.
types:
  T: [float32, float64, int16, int32, int64]
inputs:
  start: T[] | T[1]
  limit: T[] | T[1]
  delta: T[] | T[1] | None
let:
  first: start.value[0]
  step: 1 if delta is None else delta.value[0]
  # The kernel counts float steps in float64.
  end: limit.value[0] if T in integer else cast(limit.value[0], float64)
  count: max(ceil((end - first) / step), 0)
require:
  - check: step != 0
    message: delta is 0
outputs:
  Y:
    type: T[count]
    value: "[first + i * step for i in range(count)] if T in integer else None"
examples:
  - inputs: {start: {type: float32, value: 0}, limit: {type: float32, value: 1}, delta: {type: float32, value: 0.1}}
    outputs: {Y: "float32[10]"}
  - inputs: {start: {type: int64, value: 2}, limit: {type: int64, value: N + 2}}
    outputs: {Y: "int64[N]"}
  - inputs: {start: {type: int32, value: 9}, limit: {type: int32, value: 2}, delta: {type: int32, value: -3}}
    outputs: {Y: {type: int32, value: [9, 6, 3]}}
---
op: Trilu
domain: com.microsoft
doc: Keeps the upper or lower triangle of each matrix.
types:
  T: [floating, integer, bool]
inputs:
  X: T[*batch, rows, columns]
  k: int64[] | int64[1] | None
attributes:
  upper: {type: int, default: 1}
outputs:
  Y: T[*batch, rows, columns]
examples:
  - inputs: {X: "float32[B, M, N]", k: {type: int64, value: 1}}
    outputs: {Y: "float32[B, M, N]"}
---
op: UnfoldTensor
domain: com.microsoft
doc: Cuts an axis into overlapping windows, whose elements form a new last axis.
types:
  T: [floating, integer, string, bool, complex64, complex128]
inputs:
  input: T[*before, n @ dim, *after]
attributes:
  size: int
  dim: {type: int, default: -1}
  step: {type: int, default: 1}
require:
  - check: size <= n
    message: a window of {size} does not fit into an axis of {n}
outputs:
  output: T[*before, (n - size) // step + 1, *after, size]
examples:
  - inputs: {input: "float32[B, 2 * N + 1, C]"}
    attributes: {dim: 1, size: 3, step: 2}
    outputs: {output: "float32[B, N, C, 3]"}
  - inputs: {input: "float32[2]"}
    attributes: {size: 3}
    error: a window of 3 does not fit
---
op: Unique
domain: com.microsoft
doc: The distinct elements in the order in which they first appear, where each element went, and their counts.
types:
  T: [integer, float32, float16, float64, string, bool, complex64, complex128]
inputs:
  x: T[n]
let:
  count: fresh(max=n)
outputs:
  y: T[count]
  idx: int64[n]
  counts: int64[count]
examples:
  - inputs: {x: "float32[N]"}
    outputs: {y: "float32[?]", idx: "int64[N]", counts: "int64[?]"}
---
op: CropAndResize
domain: com.microsoft
doc: Cuts boxes out of images, and resizes each to crop_size.
types:
  T: [float32, float16, float64]
inputs:
  X: T[_, channels, _, _]
  rois: T[boxes, 4]
  batch_indices: int32[boxes]
  crop_size: int32[2]
attributes:
  extrapolation_value: {type: float, default: 0.0}
  mode: {type: string, default: bilinear}
outputs:
  Y: T[boxes, channels, *crop_size.value]
examples:
  - inputs:
      X: float32[N, C, H, W]
      rois: float32[R, 4]
      batch_indices: int32[R]
      crop_size: {type: int32, value: [A, B]}
    outputs: {Y: "float32[R, C, A, B]"}
---
op: GridSample
domain: com.microsoft
doc: Samples an image at the points of a grid.
types:
  T: [integer, float32, float16, float64, string, bool, complex64, complex128]
inputs:
  X: T[batch, channels, *_]
  Grid: T[batch, *size, len(size)]
attributes:
  align_corners: {type: int, default: 0}
  mode: {type: string, default: bilinear}
  padding_mode: {type: string, default: zeros}
outputs:
  Y: T[batch, channels, *size]
examples:
  - inputs: {X: "float32[N, C, H, W]", Grid: "float32[N, A, B, 2]"}
    outputs: {Y: "float32[N, C, A, B]"}
---
op: IsAllFinite
domain: com.microsoft
doc: Whether no input holds an infinity or a NaN.
types:
  T: floating
inputs:
  input:
    type: T
    variadic: true
attributes:
  isinf_only: {type: int, default: 0}
  isnan_only: {type: int, default: 0}
outputs:
  output: bool[]
examples:
  - inputs: {input: ["float32[M, N]", "float32[K]"]}
    outputs: {output: "bool[]"}
---
op: SampleOp
domain: com.microsoft
doc: Copies its input; ONNX Runtime keeps it as a model for new ops.
types:
  T: [float32, float16, float64, uint32, uint64, int32, int64]
inputs:
  X: T[*dims]
outputs:
  Y: T[*dims]
examples:
  - inputs: {X: "float32[M, N]"}
    outputs: {Y: "float32[M, N]"}
