op: Constant
domain: ai.onnx
doc: The tensor, number or list that an attribute holds.
let:
  tensor: value or sparse_value
  lists: "[items for items in [value_ints, value_floats, value_strings] if items is not None]"
  items: lists[0] if lists else [item for item in [value_int, value_float, value_string] if item is not None]
  kind: >-
    int64 if [value_int, value_ints] != [None, None] else
    float32 if [value_float, value_floats] != [None, None] else string
require:
  - check: tensor or lists or items
    message: the node has no attribute that holds a value
  - check: len([each for each in [value, sparse_value, value_int, value_float, value_string, *lists] if each is not None]) == 1
    message: the node has more than one attribute that holds a value
outputs:
  output:
    type: tensor if tensor else kind[len(items)] if lists else kind[]
    value: None if tensor else items
examples:
  - {attributes: {value: {type: int32, value: [[1, 2]]}}, outputs: {output: {type: int32, value: [[1, 2]]}}}
  - {attributes: {value_floats: [0.5, 2.0]}, outputs: {output: {type: float32, value: [0.5, 2.0]}}}
  - {attributes: {value_int: 0}, outputs: {output: {type: int64, value: 0}}}
  - {attributes: {value_int: 1, value_floats: [0.5]}, error: more than one}
---
op: ConstantOfShape
domain: ai.onnx
doc: A tensor of a given shape, filled with one value.
inputs:
  shape: int64[_]
let:
  kind: value.dtype or float32
outputs:
  output:
    type: kind[*shape.value]
    value: (value.value or [0])[:1] * prod(shape.value)
    ramp: "[(value.value or [0])[0], 0]"
examples:
  - {inputs: {shape: {type: int64, value: [N, 3]}}, outputs: {output: "float32[N, 3]"}}
  - inputs: {shape: {type: int64, value: [2]}}
    attributes: {value: {type: int64, value: [7]}}
    outputs: {output: {type: int64, value: [7, 7]}}
---
op: Range
domain: ai.onnx
doc: The numbers from `start` up to `limit`, in steps of `delta`. ONNX Runtime counts float steps in float64.
inputs:
  start: T[] | T[1]
  limit: T[] | T[1]
  delta: T[] | T[1]
let:
  first: start.value[0]
  step: delta.value[0]
  steps: (limit.value[0] - first) / step if T in integer else (cast(limit.value[0], float64) - first) / step
  count: max(ceil(steps), 0)
require:
  - check: step != 0
    message: delta is 0
  - check: T not in [float16, bfloat16] or start.rank + limit.rank + delta.rank == 0
    message: for {T}, ONNX Runtime gives a list only if the inputs are scalars
    severity: warning
outputs:
  output:
    type: T[count]
    value: "[first + i * step for i in range(count)] if T in integer else None"
    ramp: "[first, step]"
examples:
  - inputs: {start: {type: int64, value: 1}, limit: {type: int64, value: N}, delta: {type: int64, value: 2}}
    outputs: {output: "int64[N // 2]"}
  - inputs: {start: {type: float32, value: 0}, limit: {type: float32, value: N}, delta: {type: float32, value: 0.75}}
    outputs: {output: "float32[(4 * N + 2) // 3]"}
---
op: [Bernoulli, EyeLike, RandomNormalLike, RandomUniformLike]
domain: ai.onnx
doc: A new tensor with the shape of the input, and with its dtype unless `dtype` is given.
inputs:
  x: T[*dims]
let:
  kind: dtype or T
outputs:
  y: kind[*dims]
examples:
  - {inputs: {x: "float32[N, 3]"}, outputs: {y: "float32[N, 3]"}}
  - {inputs: {x: "float32[N, 3]"}, attributes: {dtype: 11}, outputs: {y: "float64[N, 3]"}}
---
op: [RandomNormal, RandomUniform]
domain: ai.onnx
doc: Random numbers, in the shape that an attribute gives.
outputs:
  output: dtype[*shape]
examples:
  - {attributes: {shape: [2, 3]}, outputs: {output: "float32[2, 3]"}}
---
op: Multinomial
domain: ai.onnx
doc: Draws classes by their log-probabilities.
inputs:
  x: T[batch, classes]
outputs:
  y: dtype[batch, sample_size]
examples:
  - {inputs: {x: "float32[N, 5]"}, attributes: {sample_size: 2}, outputs: {y: "int32[N, 2]"}}
