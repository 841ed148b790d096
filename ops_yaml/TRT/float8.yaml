# NVIDIA's exporters write these in the domain `trt`, in lower case.
op: TRT_FP8QuantizeLinear
domain: trt
aliases: ["*:TRT_FP8QuantizeLinear"]
doc: Quantises to float8e4m3fn. Exporters declare the result as uint8, and so does this sheet.
types:
  T: [float32, float16, bfloat16]
  S: [float32, float16, bfloat16]
inputs:
  x: T[*dims]
  scale: S
attributes:
  axis: {type: int, optional: true}
outputs:
  y: uint8[*dims]
cores:
  tensorrt: {T: [float32, float16, bfloat16]}
examples:
  - inputs: {x: "float32[B, S, 768]", scale: "float32[]"}
    outputs: {y: "uint8[B, S, 768]"}
---
op: TRT_FP8DequantizeLinear
domain: trt
aliases: ["*:TRT_FP8DequantizeLinear"]
doc: Turns float8e4m3fn back into floats of the scale's dtype.
types:
  Q: [uint8, float8e4m3fn]
  T: [float32, float16, bfloat16]
inputs:
  x: Q[*dims]
  scale: T[*_]
attributes:
  axis: {type: int, optional: true}
outputs:
  y: T[*dims]
cores:
  tensorrt: {T: [float32, float16, bfloat16]}
examples:
  - inputs: {x: "uint8[B, S, 768]", scale: "float32[]"}
    outputs: {y: "float32[B, S, 768]"}
