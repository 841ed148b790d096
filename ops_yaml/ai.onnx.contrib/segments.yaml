# The ops of onnxruntime-extensions on rows of unequal lengths. `row_splits` gives where each starts and the last ends.
functions:
  longest(splits): max([0, *[end - start for start, end in zip(splits, splits[1:])]])
  rises(xs): all(a <= b for a, b in zip([0, *xs], xs))
---
op: RaggedTensorToSparse
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:RaggedTensorToSparse"]
doc: The index of each element in a dense matrix, and that matrix's shape.
inputs:
  row_splits: int64[n]
require:
  - check: n >= 1
    message: row_splits is empty
  - check: row_splits.value[0] == 0 and rises(row_splits.value)
    message: row_splits is {row_splits.value}, and must rise from 0
outputs:
  indices: int64[row_splits.value[-1], 2]
  shape: int64[2]
examples:
  - {inputs: {row_splits: {type: int64, value: [0, 2, 5]}}, outputs: {indices: "int64[5, 2]", shape: "int64[2]"}}
  - {inputs: {row_splits: "int64[0]"}, error: row_splits is empty}
---
op: RaggedTensorToDense
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:RaggedTensorToDense"]
doc: Pads the rows to the longest.
inputs:
  shape: {type: int64, doc: The kernel does not read it.}
  values: int64
  padding: int64[] | int64[1]
  row_splits: int64[n]
attributes:
  missing_value: {type: int, optional: true}
let:
  splits: row_splits.value
require:
  - check: n >= 1
    message: row_splits is empty
outputs:
  dense: int64[n - 1, longest(splits)]
examples:
  - inputs: {shape: "int64[1]", values: "int64[5]", padding: "int64[1]", row_splits: {type: int64, value: [0, 2, 5]}}
    outputs: {dense: "int64[2, 3]"}
---
op: StringRaggedTensorToDense
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringRaggedTensorToDense"]
doc: Pads rows of strings to the longest.
inputs:
  shape: {type: int64, doc: The kernel does not read it.}
  values: string[count]
  row_splits: int64[given]
  padding: {type: "string[n]", doc: The kernel takes its length for that of row_splits.}
let:
  splits: row_splits.value[:n]
require:
  - check: 1 <= n <= given and rises([*splits, count])
    message: the first {n} of row_splits must be rising places among {count} values, or the kernel crashes
outputs:
  dense: string[n - 1, longest(splits)]
examples:
  - inputs: {shape: "int64[1]", values: "string[5]", row_splits: {type: int64, value: [0, 2, 5]}, padding: "string[3]"}
    outputs: {dense: "string[2, 3]"}
---
op: SegmentSum
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:SegmentSum"]
doc: Sums the rows that have the same id. The ids rise.
inputs:
  data: float32[n, *rest]
  ids: int64[n]
require:
  - check: n >= 1
    message: ids is empty
  - check: rises(ids.value)
    message: ids is {ids.value}, and must rise from 0 or more
outputs:
  sums: float32[ids.value[-1] + 1, *rest]
examples:
  - {inputs: {data: "float32[3, C]", ids: {type: int64, value: [0, 0, 1]}}, outputs: {sums: "float32[2, C]"}}
  - {inputs: {data: "float32[0, 2]", ids: "int64[0]"}, error: ids is empty}
---
op: SegmentExtraction
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:SegmentExtraction"]
doc: The start and the end of each run of equal numbers other than 0, and its number.
inputs:
  x: int64[n] | int64[1, n]
let:
  count: fresh(max=n)
outputs:
  positions: int64[count, 2]
  values: int64[count]
examples:
  - {inputs: {x: "int64[1, N]"}, outputs: {positions: "int64[K, 2]", values: "int64[K]"}}
