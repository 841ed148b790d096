# The ops that had other shapes or attributes before opset 7. Where nothing changed, the op's usual sheet covers these too.
functions:
  # With `broadcast`, the second shape is one element, or lies along the first from `axis` on, or else at its end.
  stretches(a, b, broadcast, axis): >-
    a == b if not broadcast
    else len(b) <= len(a) and (prod(b) == 1 or lies_at(a, b, len(a) - len(b) if axis is None else axis))
  # The specification has no 1 stretch there, but PyTorch wrote such models, and Caffe2 ran them.
  lies_at(a, b, start): len(a[start:]) >= len(b) and all(m == 1 or m == n for n, m in zip(a[start:], b))
---
op: [Add, Div, Mul, Sub]
domain: ai.onnx
doc: Arithmetic on two tensors. Only the second may stretch, and only with `broadcast`.
inputs:
  x: T[*a]
  y: T[*b]
require:
  - check: stretches(a, b, broadcast, axis)
    message: "{b} does not stretch to {a}, with broadcast={broadcast} and axis={axis}"
outputs:
  z:
    type: T[*a]
    value: >-
      [{'Add': p + q, 'Sub': p - q, 'Mul': p * q, 'Div': p / q}[node.op] for p, q in pairs(x, y)]
      if axis is None else None
examples:
  - inputs: {x: "float32[N, 3, H, W]", y: "float32[3]"}
    attributes: {broadcast: 1, axis: 1}
    outputs: {z: "float32[N, 3, H, W]"}
  - {inputs: {x: "float32[N, 4, 5]", y: "float32[4, 5]"}, attributes: {broadcast: 1}, outputs: {z: "float32[N, 4, 5]"}}
  - op: Mul
    inputs: {x: {type: int64, value: [N, 3]}, y: {type: int64, value: 2}}
    attributes: {broadcast: 1}
    outputs: {z: {type: int64, value: [2 * N, 6]}}
  - {inputs: {x: "float32[2, 3]", y: "float32[3]"}, error: does not stretch}
  - {inputs: {x: "float32[2, 3]", y: "float32[3]"}, attributes: {broadcast: 1, axis: 0}, error: does not stretch}
---
op: [And, Equal, Greater, Less, Or, Pow, Xor]
domain: ai.onnx
doc: A power, a comparison or logic. Only the second tensor may stretch, and only with `broadcast`.
inputs:
  x: T[*a]
  y: T[*b]
require:
  - check: stretches(a, b, broadcast, axis)
    message: "{b} does not stretch to {a}, with broadcast={broadcast} and axis={axis}"
outputs:
  z: T[*a] if node.op == 'Pow' else bool[*a]
examples:
  - {op: Pow, inputs: {x: "float32[N, 3]", y: "float32[]"}, attributes: {broadcast: 1}, outputs: {z: "float32[N, 3]"}}
  - op: Less
    inputs: {x: "float32[N, 3, H]", y: "float32[3]"}
    attributes: {broadcast: 1, axis: 1}
    outputs: {z: "bool[N, 3, H]"}
  - {op: And, inputs: {x: "bool[3]", y: "bool[2, 3]"}, attributes: {broadcast: 1}, error: does not stretch}
---
op: PRelu
domain: ai.onnx
doc: A leaky Relu, with one slope or one for each channel.
inputs:
  x: T[*dims]
  slope: T
outputs:
  y: T[*dims]
examples:
  - {inputs: {x: "float32[N, 3, H, W]", slope: "float32[3]"}, outputs: {y: "float32[N, 3, H, W]"}}
---
op: Cast
domain: ai.onnx
doc: Converts each element to the dtype that `to` names.
inputs:
  x: T[*dims]
attributes:
  to: dtype
outputs:
  y:
    type: to[*dims]
    value: x.value
examples:
  - {inputs: {x: "float32[N, 3]"}, attributes: {to: INT64}, outputs: {y: "int64[N, 3]"}}
  - {inputs: {x: "int32[N]"}, attributes: {to: FLOAT}, outputs: {y: "float32[N]"}}
---
op: Concat
domain: ai.onnx
doc: Joins tensors along an axis, which is the second unless `axis` is given.
inputs:
  parts:
    type: T[*before, n @ axis, *after]
    variadic: [n]
attributes:
  axis: {type: int, default: 1}
outputs:
  whole: T[*before, sum(n), *after]
examples:
  - {inputs: {parts: ["float32[N, A]", "float32[N, 3]"]}, outputs: {whole: "float32[N, A + 3]"}}
  - {inputs: {parts: ["float32[N, 3]", "float32[2, 3]"]}, attributes: {axis: 0}, outputs: {whole: "float32[N + 2, 3]"}}
---
op: Split
domain: ai.onnx
doc: Cuts a tensor along an axis. The sizes are an attribute, or an input of floats; without them the parts are equal.
inputs:
  whole: T[*before, n @ axis, *after]
  sizes: T[node.outputs]
attributes:
  axis: {type: int, default: 0}
let:
  size: "[int(v) for v in sizes.value] if sizes else split or [n // node.outputs] * node.outputs"
require:
  - check: sum(size) == n
    message: the sizes {size} add up to {sum(size)}, and the axis has {n}
outputs:
  parts: {type: "T[*before, size, *after]", variadic: [size]}
examples:
  - inputs: {whole: "float32[N, 5]"}
    attributes: {axis: 1, split: [2, 3]}
    outputs: {parts: ["float32[N, 2]", "float32[N, 3]"]}
  - inputs: {whole: "float32[5, N]", sizes: {type: float32, value: [4, 1]}}
    outputs: {parts: ["float32[4, N]", "float32[1, N]"]}
  - {inputs: {whole: "float32[2 * N]"}, outputs: {parts: ["float32[N]", "float32[N]"]}}
---
op: Pad
domain: ai.onnx
doc: Adds elements before and after each axis.
inputs:
  data: T[*dims]
let:
  # The specification's text lists all the starts first, and its example lists a start and an end for each axis.
  by_text: "[n + paddings[i] + paddings[i + len(dims)] for i, n in enumerate(dims)]"
  by_example: "[n + paddings[2 * i] + paddings[2 * i + 1] for i, n in enumerate(dims)]"
require:
  - check: len(paddings) == 2 * len(dims)
    message: "{dims} needs {2 * len(dims)} paddings, not {len(paddings)}"
outputs:
  output: T[*common([by_text, by_example])]
examples:
  - {inputs: {data: "float32[N, 3]"}, attributes: {paddings: [1, 1, 1, 1]}, outputs: {output: "float32[N + 2, 5]"}}
  - {inputs: {data: "float32[3, 2]"}, attributes: {paddings: [0, 0, 2, 0]}, outputs: {output: "float32[?, ?]"}}
  - {inputs: {data: "float32[3, 2]"}, attributes: {paddings: [1, 1]}, error: needs 4 paddings}
---
op: Tile
domain: ai.onnx
doc: Repeats a tensor along one axis. The count and the axis have the tensor's dtype.
inputs:
  x: T[*dims]
  tiles: T[] | T[1]
  axis: T[] | T[1]
let:
  at: int(axis.value[0])
outputs:
  y:
    type: T[*put(dims, [at], [dims[at] * int(tiles.value[0])])]
    rank: len(dims)
examples:
  - inputs: {x: "float32[N, 3]", tiles: {type: float32, value: 2}, axis: {type: float32, value: 0}}
    outputs: {y: "float32[2 * N, 3]"}
---
op: Upsample
domain: ai.onnx
doc: Scales an image's height and width.
inputs:
  x: T[N, C, H, W]
outputs:
  y: T[N, C, floor(H * height_scale), floor(W * width_scale)]
examples:
  - inputs: {x: "float32[N, 3, H, 5]"}
    attributes: {height_scale: 2.0, width_scale: 1.5}
    outputs: {y: "float32[N, 3, 2 * H, 7]"}
