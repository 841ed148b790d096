# Ops on strings.
op: Tokenizer
domain: com.microsoft
doc: Splits each string into tokens along a new last axis, padded to the longest.
inputs:
  X: string[*dims]
attributes:
  mark: int
  mincharnum: int
  pad_value: string
  separators: {type: strings, optional: true}
  tokenexp: {type: string, optional: true}
require:
  - 1 <= len(dims) <= 2
outputs:
  # The kernel adds no axis to an empty input.
  Y: string[*dims, ?] if all(assume(n != 0) for n in dims) else string[*dims[:-1], 0]
examples:
  - inputs: {X: {type: "string[N, C]", value: to be}}
    attributes: {separators: [" "], mark: 0, mincharnum: 1, pad_value: "#"}
    outputs: {Y: "string[N, C, ?]"}
  - inputs: {X: "string[2, 0]"}
    attributes: {separators: [" "], mark: 0, mincharnum: 1, pad_value: "#"}
    outputs: {Y: "string[2, 0]"}
---
op: MurmurHash3
domain: com.microsoft
doc: The 32-bit MurmurHash3 of each element.
types:
  T: [float32, float64, uint32, int32, uint64, int64, string]
inputs:
  X: T[*dims]
attributes:
  positive: {type: int, default: 1}
  seed: {type: int, default: 0}
let:
  hash: uint32 if positive == 1 else int32
outputs:
  Y: hash[*dims]
examples:
  - inputs: {X: "string[M, N]"}
    outputs: {Y: "uint32[M, N]"}
  - inputs: {X: "int32[N]"}
    attributes: {positive: 0}
    outputs: {Y: "int32[N]"}
