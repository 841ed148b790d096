# The `value` of a sequence is the list of its tensors' shapes.
op: SequenceEmpty
domain: ai.onnx
doc: A sequence with no tensor.
let:
  kind: dtype or float32
outputs:
  items:
    type: sequence[kind]
    value: "[]"
examples:
  - {attributes: {dtype: 7}, outputs: {items: {type: "sequence[int64]", value: []}}}
---
op: SequenceConstruct
domain: ai.onnx
doc: A sequence of its inputs.
inputs:
  tensors:
    type: T[*dims]
    variadic: [dims]
outputs:
  items:
    type: sequence[T[*common(dims)]]
    value: dims
examples:
  - inputs: {tensors: ["float32[N, 2]", "float32[N, 3]"]}
    outputs: {items: {type: "sequence[float32[N, ?]]", value: [[N, 2], [N, 3]]}}
---
op: SequenceInsert
domain: ai.onnx
doc: A sequence with one more tensor, at the end unless `position` is given.
inputs:
  items: sequence[T[*dims]]
  tensor: T[*new]
  position: I
let:
  at: position.value[0] if position else len(items.value)
outputs:
  longer:
    type: sequence[T[*(new if items.value == [] else common([dims, new]))]]
    value: "[*items.value[:at], new, *items.value[at:]]"
    length: items.length + 1
examples:
  - {inputs: {items: "sequence[float32[N, 2]]", tensor: "float32[N, 3]"}, outputs: {longer: "sequence[float32[N, ?]]"}}
---
op: SequenceErase
domain: ai.onnx
doc: A sequence without one tensor, the last unless `position` is given.
inputs:
  items: sequence[T[*dims]]
  position: I
let:
  at: position.value[0] if position else -1
outputs:
  shorter:
    type: sequence[T[*dims]]
    value: "[shape for i, shape in enumerate(items.value) if at not in [i, i - len(items.value)]]"
    length: items.length - 1
examples:
  - inputs: {items: {type: "sequence[float32[N]]", value: [[N], [N]]}}
    outputs: {shorter: {type: "sequence[float32[N]]", value: [[N]]}}
---
op: SequenceAt
domain: ai.onnx
doc: One tensor of a sequence.
inputs:
  items: sequence[T[*dims]]
  position: I
let:
  at: position.value[0]
require:
  - check: -len(items.value) <= at < len(items.value)
    message: position {at} is outside a sequence of {len(items.value)}
outputs:
  item: T[*(items.value[at] if known(at) and items.value is not unknown else dims)]
examples:
  - inputs: {items: {type: "sequence[float32[N, ?]]", value: [[N, 2], [N, 3]]}, position: {type: int64, value: -1}}
    outputs: {item: "float32[N, 3]"}
---
op: SequenceLength
domain: ai.onnx
doc: The number of tensors in a sequence.
inputs:
  items: sequence[T]
outputs:
  length:
    type: int64[]
    value: "[items.length]"
examples:
  - {inputs: {items: {type: "sequence[float32[N]]", value: [[N], [N]]}}, outputs: {length: {type: int64, value: 2}}}
---
op: SplitToSequence
domain: ai.onnx
doc: >-
  Cuts a tensor into pieces of size 1, of one size, or of listed sizes. ONNX Runtime heeds `keepdims` for a scalar
  `split` too.
inputs:
  whole: T[*before, n @ axis, *after]
  split: I[] | I[_]
let:
  listed: split.rank == 1
  step: split.value[0] if split else 1
  sizes: split.value if listed else [min(step, n - at) for at in range(0, n, step)] if n <= 256 else unknown
  size: common(sizes) if listed else step if n % step == 0 else unknown
  keeps: keepdims or listed
outputs:
  pieces:
    type: sequence[T[*before, size, *after]] if keeps else sequence[T[*before, *after]]
    value: "[[*before, *([each] if keeps else []), *after] for each in sizes]"
    length: split.shape[0] if listed else ceil(n / step)
examples:
  - {inputs: {whole: "float32[N, 3]"}, attributes: {keepdims: 0}, outputs: {pieces: "sequence[float32[3]]"}}
  - inputs: {whole: "float32[5, N]", split: {type: int64, value: 3}}
    outputs: {pieces: {type: "sequence[float32[?, N]]", value: [[3, N], [2, N]]}}
---
op: ConcatFromSequence
domain: ai.onnx
doc: Joins the tensors of a sequence along an axis, which is a new one with `new_axis`.
inputs:
  items: sequence[T[*dims]]
let:
  rank: len(dims) + new_axis
  at: axis % rank
  size: >-
    items.length if new_axis else items.length * dims[at] if items.value is unknown
    else sum(shape[at] for shape in items.value)
require:
  - new_axis in [0, 1]
  - check: -rank <= axis < rank
    message: axis {axis} is outside rank {rank}
outputs:
  whole: T[*dims[:at], size, *dims[at + 1 - new_axis:]]
examples:
  - inputs: {items: {type: "sequence[float32[?, 2]]", value: [[A, 2], [B, 2]]}}
    attributes: {axis: 0}
    outputs: {whole: "float32[A + B, 2]"}
  - {inputs: {items: "sequence[float32[N]]"}, attributes: {axis: -1, new_axis: 1}, outputs: {whole: "float32[N, ?]"}}
---
op: Optional
domain: ai.onnx
doc: An optional that holds its input, or an empty one of the given `type`.
inputs:
  input: _
outputs:
  output: optional[input] if input else optional[type]
examples:
  - {inputs: {input: "float32[N]"}, outputs: {output: "optional[float32[N]]"}}
---
op: OptionalGetElement
domain: ai.onnx
doc: What an optional holds. Any other input is handed on.
inputs:
  input: _
let:
  held: input.item if input.kind == 'optional' else input
outputs:
  output: held
examples:
  - {inputs: {input: "optional[float32[N]]"}, outputs: {output: "float32[N]"}}
  - {inputs: {input: "float32[N]"}, outputs: {output: "float32[N]"}}
---
op: OptionalHasElement
domain: ai.onnx
doc: Whether an optional holds something.
inputs:
  input: _
outputs:
  output: bool[]
examples:
  - {inputs: {input: "float32[N]"}, outputs: {output: "bool[]"}}
