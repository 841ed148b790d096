# Block floating point, in which a run of numbers shares one exponent.
op: QuantizeBFP
domain: com.microsoft
doc: Turns a tensor into a blob of block floating point, with its shape and strides beside it.
types:
  T: [float32, float16, bfloat16]
inputs:
  x: T[*dims]
attributes:
  bfp_type: int
  block_dim: {type: int, default: -1}
outputs:
  y: uint8[_]
  shape:
    type: int64[len(dims)]
    value: dims
  strides: int64[len(dims)]
examples:
  - inputs: {x: "float32[M, N]"}
    attributes: {bfp_type: 0}
    outputs: {y: "uint8[?]", shape: "int64[2]", strides: "int64[2]"}
---
op: DequantizeBFP
domain: com.microsoft
doc: Turns a blob of block floating point back into a tensor.
inputs:
  x: uint8[_]
  shape: int64[rank]
  strides: int64[rank]
attributes:
  bfp_type: int
  block_dim: {type: int, default: -1}
  dtype: {type: dtype, default: float32}
outputs:
  y: dtype[*shape.value]
examples:
  - inputs: {x: "uint8[L]", shape: {type: int64, value: [M, N]}, strides: {type: int64, value: [N, 1]}}
    attributes: {bfp_type: 0}
    outputs: {y: "float32[M, N]"}
