op: QuantizeLinear
domain: ai.onnx
doc: Maps real numbers to a narrow dtype, which is uint8 unless the zero point or `output_dtype` gives another.
inputs:
  x: T1[*dims]
  scale: T2
  zero_point: T3
let:
  kind: output_dtype or T3 or uint8
outputs:
  y: kind[*dims]
examples:
  - {inputs: {x: "float32[N, 3]", scale: "float32[]"}, outputs: {y: "uint8[N, 3]"}}
  - {inputs: {x: "float32[N, 3]", scale: "float32[3]", zero_point: "int8[3]"}, outputs: {y: "int8[N, 3]"}}
---
op: DequantizeLinear
domain: ai.onnx
doc: Maps quantised numbers back to the dtype of the scale, or to `output_dtype`.
inputs:
  x: T1[*dims]
  scale: T2
  zero_point: T1
let:
  kind: output_dtype or T2
outputs:
  y: kind[*dims]
examples:
  - {inputs: {x: "uint8[N, 3]", scale: "float32[]"}, outputs: {y: "float32[N, 3]"}}
---
op: DynamicQuantizeLinear
domain: ai.onnx
doc: Quantises to uint8, with a scale and a zero point that it takes from the data.
inputs:
  x: float32[*dims]
outputs:
  y: uint8[*dims]
  scale: float32[]
  zero_point: uint8[]
examples:
  - {inputs: {x: "float32[N, 3]"}, outputs: {y: "uint8[N, 3]", scale: "float32[]", zero_point: "uint8[]"}}
---
op: DequantizePacked
domain: ai.onnx
since: 29
doc: Decodes the bytes of one block-quantised tensor.
inputs:
  x: uint8[_]
attributes:
  format: string
  shape: ints
  output_dtype: {type: int, default: 1}
outputs:
  y: output_dtype[*shape]
examples:
  - {inputs: {x: "uint8[36]"}, attributes: {format: "gguf:q4_0", shape: [2, 32]}, outputs: {y: "float32[2, 32]"}}
---
op: Pack
domain: ai.onnx
since: 29
doc: Packs small codes into words of 8 or 32 bits, along an axis.
inputs:
  x: uint8[*before, n @ axis, *after]
attributes:
  axis: {type: int, default: -1}
  bits: {type: int, optional: true}
  radix: {type: int, optional: true}
  group_size: {type: int, optional: true}
  output_type: {type: int, default: 2}
let:
  group_bits: bits or min([width for width in range(63) if 2 ** width >= radix ** group_size])
  word_bits: 32 if output_type == 12 else 8  # 12 is ONNX's code for uint32
outputs:
  y: output_type[*before, ceil(ceil(n / (group_size or 1)) * group_bits / word_bits), *after]
examples:
  - {inputs: {x: "uint8[N, L]"}, attributes: {bits: 4}, outputs: {y: "uint8[N, (L + 1) // 2]"}}
  - {inputs: {x: "uint8[N, 11]"}, attributes: {radix: 3, group_size: 5}, outputs: {y: "uint8[N, 3]"}}
---
op: Unpack
domain: ai.onnx
since: 29
doc: Unpacks `count` small codes from words of 8 or 32 bits, along an axis.
inputs:
  x: T[*before, n @ axis, *after]
  count: int64[]
attributes:
  axis: {type: int, default: -1}
  bits: {type: int, optional: true}
  radix: {type: int, optional: true}
  group_size: {type: int, optional: true}
outputs:
  y: uint8[*before, count.value[0], *after]
examples:
  - {inputs: {x: "uint8[N, 3]", count: {type: int64, value: 5}}, attributes: {bits: 4}, outputs: {y: "uint8[N, 5]"}}
