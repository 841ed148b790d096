# The ops of onnxruntime-extensions on strings. Where a kernel takes one value, a vector of one serves too.
op: [StringLower, StringUpper, StringStrip]
domain: ai.onnx.contrib
aliases:
  - com.microsoft.extensions:StringLower
  - com.microsoft.extensions:StringUpper
  - com.microsoft.extensions:StringStrip
doc: Changes the case of each string, or takes the white space off its ends.
inputs:
  x: string[*dims]
outputs:
  y: string[*dims]
examples:
  - {inputs: {x: "string[N, 2]"}, outputs: {y: "string[N, 2]"}}
---
op: StringLength
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringLength"]
doc: The number of characters in each string.
inputs:
  x: string[*dims]
outputs:
  y: int64[*dims]
examples:
  - {inputs: {x: "string[N, 2]"}, outputs: {y: "int64[N, 2]"}}
---
op: StringConcat
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringConcat"]
doc: Appends each string of one tensor to that of another, of the same shape.
inputs:
  left: string[*dims]
  right: string[*dims]
outputs:
  y: string[*dims]
examples:
  - {inputs: {left: "string[N, 2]", right: "string[N, 2]"}, outputs: {y: "string[N, 2]"}}
  - {inputs: {left: "string[3]", right: "string[1]"}, error: does not fit}
---
op: StringEqual
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringEqual"]
doc: Compares strings. The tensor with fewer elements is broadcast, with the shapes aligned on the left.
inputs:
  x: string[*a]
  y: string[*b]
let:
  large: a if prod(a) >= prod(b) else b
  small: b if prod(a) >= prod(b) else a
require:
  - check: max(len(small), 1) <= len(large) and all(n == 1 or n == m for n, m in zip(small, large))
    message: "{small} does not broadcast to {large}, which must have an axis"
outputs:
  z: bool[*large]
examples:
  - {inputs: {x: "string[N, 2]", y: "string[N, 2]"}, outputs: {z: "bool[N, 2]"}}
  - {inputs: {x: "string[3]", y: "string[3, N + 2]"}, outputs: {z: "bool[3, N + 2]"}}
  - {inputs: {x: "string[3, 2]", y: "string[2]"}, error: does not broadcast}
---
op: [StringToHashBucket, StringToHashBucketFast]
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringToHashBucket", "com.microsoft.extensions:StringToHashBucketFast"]
doc: The hash of each string, modulo a number.
inputs:
  x: string[*dims]
  buckets: int64[] | int64[1]
require:
  - check: buckets.value[0] != 0
    message: there are no buckets, which crashes the kernel
outputs:
  y: int64[*dims]
examples:
  - {inputs: {x: "string[N, 2]", buckets: {type: int64, value: [8]}}, outputs: {y: "int64[N, 2]"}}
  - {inputs: {x: "string[2]", buckets: {type: int64, value: [0]}}, error: no buckets}
---
op: StringJoin
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringJoin"]
doc: Joins the strings along an axis. The result has at least one axis.
inputs:
  x: string[*dims]
  separator: string[] | string[1]
  axis: int64[] | int64[1]
let:
  at: axis.value[0]
require:
  - check: len(dims) == 0 or 0 <= at < len(dims)
    message: "{dims} has no axis {at}. The kernel takes no negative one"
outputs:
  y:
    type: string[*dims[:at], *dims[at + 1:]] if len(dims) > 1 else string[1]
    rank: max(len(dims) - 1, 1)
examples:
  - inputs: {x: "string[N + 1, 3]", separator: "string[1]", axis: {type: int64, value: [1]}}
    outputs: {y: "string[N + 1]"}
  - {inputs: {x: "string[N]", separator: "string[1]", axis: {type: int64, value: [0]}}, outputs: {y: "string[1]"}}
  - {inputs: {x: "string[2]", separator: "string[1]", axis: {type: int64, value: [-1]}}, error: has no axis -1}
---
op: StringSplit
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringSplit"]
doc: Cuts each string at the separators, and gives the pieces as a sparse matrix.
inputs:
  x: string[_]
  separators: string[] | string[1]
  skip_empty: bool[] | bool[1]
let:
  count: fresh()
outputs:
  indices: int64[count, 2]
  values: string[count]
  shape: int64[2]
examples:
  - inputs: {x: "string[N]", separators: "string[1]", skip_empty: "bool[1]"}
    outputs: {indices: "int64[K, 2]", values: "string[K]", shape: "int64[2]"}
---
op: [StringRegexReplace, StringECMARegexReplace]
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringRegexReplace", "com.microsoft.extensions:StringECMARegexReplace"]
doc: Replaces what matches a pattern, in the syntax of RE2 or of ECMAScript.
inputs:
  x: string[*dims]
  pattern: string[] | string[1]
  rewrite: string[] | string[1]
attributes:
  global_replace: {type: int, default: 1}
  ignore_case: {type: int, default: 0, doc: Only StringECMARegexReplace reads it.}
outputs:
  y: string[*dims]
examples:
  - inputs: {x: "string[N, 2]", pattern: {type: string, value: [a]}, rewrite: {type: string, value: [b]}}
    outputs: {y: "string[N, 2]"}
---
op: [StringRegexSplitWithOffsets, StringECMARegexSplitWithOffsets]
domain: ai.onnx.contrib
aliases:
  - com.microsoft.extensions:StringRegexSplitWithOffsets
  - com.microsoft.extensions:StringECMARegexSplitWithOffsets
doc: Cuts all the strings at a pattern into one flat list, and gives each piece's place, and where each row starts.
inputs:
  x: string[rows, *_]
  pattern: string[] | string[1]
  keep_pattern: string[] | string[1] | string[0]
attributes:
  ignore_case: {type: int, default: 0, doc: Only StringECMARegexSplitWithOffsets reads it.}
let:
  count: fresh()
require:
  - check: rows <= prod(x.shape)
    message: the rows of {x.shape} are empty, which crashes the kernel
outputs:
  tokens: string[count]
  begins: int64[count]
  ends: int64[count]
  row_splits: int64[rows + 1]
examples:
  - inputs:
      x: {type: "string[N]", value: a b}
      pattern: {type: string, value: [" "]}
      keep_pattern: {type: string, value: [""]}
    outputs: {tokens: "string[K]", begins: "int64[K]", ends: "int64[K]", row_splits: "int64[N + 1]"}
---
op: StringMapping
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringMapping"]
doc: Replaces each string that is in a table.
inputs:
  x: string[*dims]
attributes:
  map: {type: string, doc: "On each line a string, a tab and its replacement."}
outputs:
  y: string[*dims]
examples:
  - {inputs: {x: "string[N, 2]"}, attributes: {map: "a\tb"}, outputs: {y: "string[N, 2]"}}
---
op: StringToVector
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:StringToVector"]
doc: Looks up a vector for each string. Its length is written only in the text of the attributes.
inputs:
  x: string[*dims]
attributes:
  map: {type: string, doc: "On each line a string, a tab and its numbers."}
  unk: {type: string, doc: The numbers for any other string.}
outputs:
  y: int64[*dims, _]
examples:
  - {inputs: {x: "string[N]"}, attributes: {map: "a\t1 2", unk: 0 0}, outputs: {y: "int64[N, ?]"}}
---
op: VectorToString
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:VectorToString"]
doc: Looks up a string for each vector along the last axis.
inputs:
  x: int64[*dims]
attributes:
  map: {type: string, doc: "On each line a string, a tab and its numbers."}
  unk: {type: string, doc: The string for any other vector.}
outputs:
  # An input of one axis is one vector, unless the table's vectors are single numbers.
  y: string if len(dims) == 1 else string[*dims[:-1]]
examples:
  - {inputs: {x: "int64[N, 2]"}, attributes: &table {map: "a\t1 2", unk: b}, outputs: {y: "string[N]"}}
  - {inputs: {x: "int64[2]"}, attributes: *table, outputs: {y: string}}
---
op: MaskedFill
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:MaskedFill"]
doc: Keeps the strings at which a mask is true.
inputs:
  x: string[*dims]
  mask: bool[*dims]
require:
  - check: len(dims) <= 1
    message: it takes a vector or a scalar, not {dims}
outputs:
  y: string[fresh(max=prod(dims))]
examples:
  - {inputs: {x: "string[N]", mask: "bool[N]"}, outputs: {y: "string[?]"}}
  - {inputs: {x: "string[2, 2]", mask: "bool[2, 2]"}, error: a vector or a scalar}
