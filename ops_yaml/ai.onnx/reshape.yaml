use: [reductions]
functions:
  # For Reshape. `own` lists the input's size on this axis, if it has one. A size that only may be 0 is taken not to be.
  with_zero_copied(size, own): >-
    size if known(size) and size != 0 or own == [size]
    else size if assume(size != 0)
    else own[0]
  # For Reshape. A size that only may be -1 is taken not to be. One that is not known is worked out as -1 is.
  is_stated(size): surely(assume(size >= 0))
  surely(condition): False if condition is unknown else condition
  # The ramp of a tensor that is repeated, if all its elements are one.
  fill(value, ramp): "(ramp if ramp[1] == 0 else None) if value is unknown else [value[0], 0] if len(value) == 1 else None"
---
op: Shape
domain: ai.onnx
doc: The sizes of a tensor's axes.
inputs:
  data: T[*dims]
let:
  # Of any rank, `start` and `end` pick at most this many axes.
  most: >-
    unknown if start is None else (-start if start < 0 else unknown) if end is None
    else max(end - start, 0) if (start < 0) == (end < 0) else unknown
outputs:
  shape:
    type: int64[len(dims[start:end]) if dims is not unknown or most is unknown else fresh(max=most)]
    value: dims[start:end]
examples:
  - {inputs: {data: "float32[N, 3, H]"}, attributes: {start: -2}, outputs: {shape: {type: int64, value: [3, H]}}}
---
op: Size
domain: ai.onnx
doc: The number of a tensor's elements.
inputs:
  data: T[*dims]
outputs:
  size:
    type: int64[]
    value: "[prod(dims)]"
examples:
  - {inputs: {data: "float32[N, 3]"}, outputs: {size: {type: int64, value: 3 * N}}}
---
op: Reshape
domain: ai.onnx
doc: The same elements in another shape. A size of 0 copies the input's, unless `allowzero`, and -1 takes the rest.
inputs:
  data: T[*dims]
  shape: int64[_]
let:
  asked: shape.value if allowzero else [with_zero_copied(d, dims[i:i + 1]) for i, d in enumerate(shape.value)]
  stated: "[d for d in asked if is_stated(d)]"
  given: prod(stated)
  # The size that takes the remaining elements. There can be only one.
  rest: >-
    unknown if len(stated) != len(asked) - 1
    else prod(dims) // given if assume(given != 0)
    else unknown
  out: "asked if len(stated) == len(asked) else [d if is_stated(d) else rest for d in asked]"
  negative: "[d for d in shape.value if known(d) and d < 0]"
require:
  - check: negative in [[], [-1]]
    message: only one size in {shape.value} may be negative, and it must be -1
  - check: allowzero or not any(known(d) and d == 0 for d in shape.value[len(dims):])
    message: a 0 in {shape.value} copies a size, and {dims} has none there. For a real 0, set allowzero to 1
  - check: allowzero or not negative or not all(d is not unknown for d in asked) or given != 0
    message: the -1 in {shape.value} can't be worked out, since the other sizes hold no element
  - check: prod(out) == prod(dims)
    message: "{dims} has {prod(dims)} elements, which don't fill {shape.value}"
outputs:
  reshaped:
    type: T[*out]
    value: data.value
    ramp: data.ramp
examples:
  - inputs: {data: "float32[N, S, 24]", shape: {type: int64, value: [0, S, -1, 8]}}
    outputs: {reshaped: "float32[N, S, 3, 8]"}
  - inputs: {data: "float32[N, S, 6]", shape: {type: int64, value: [-1, 3]}}
    outputs: {reshaped: "float32[2 * N * S, 3]"}
  - inputs: {data: "float32[N, 0]", shape: {type: int64, value: [0, 5]}}
    attributes: {allowzero: 1}
    outputs: {reshaped: "float32[0, 5]"}
  - {opset: 4, inputs: {data: "float32[N, 2, 3]"}, attributes: {shape: [0, -1]}, outputs: {reshaped: "float32[N, 6]"}}
  - {inputs: {data: "float32[2, 3]", shape: {type: int64, value: [4, -1]}}, error: has 6 elements}
---
op: Flatten
domain: ai.onnx
doc: A matrix, whose rows are the axes before `axis`.
inputs:
  x: T[*dims]
require:
  - check: -len(dims) <= axis <= len(dims)
    message: axis {axis} is outside rank {len(dims)}
outputs:
  y:
    type: T[prod(dims[:axis]), prod(dims[axis:])]
    value: x.value
    ramp: x.ramp
examples:
  - {inputs: {x: "float32[N, 3, H]"}, outputs: {y: "float32[N, 3 * H]"}}
  - {inputs: {x: "float32[N, 3]"}, attributes: {axis: 0}, outputs: {y: "float32[1, 3 * N]"}}
---
op: Squeeze
domain: ai.onnx
doc: Removes axes of size 1; all of them where none is named.
inputs:
  data: T[*dims]
  axes: int64[_] | int64[]
let:
  # A size that can only be 0 or 1, as after `x[:, -1:]`, is taken for 1. Any other is taken not to be 1.
  kept: "[d for d in dims if (not assume(d == 1) if known(d <= 1) and d <= 1 else assume(d != 1))]"
require:
  - check: axes_fit(axes.value, len(dims))
    message: the axes {axes.value} are not all inside rank {len(dims)}
  - check: all(dims[a] == 1 for a in axes.value or [])
    message: the axes {axes.value} of {dims} don't all have size 1
outputs:
  squeezed:
    type: >-
      T[*[d for i, d in enumerate(dims) if not among(i, len(dims), axes.value)]] if axes.value
      else T[*kept]
    rank: len(dims) - 1 if axes and len(axes.value) == 1 else unknown
    value: data.value
    ramp: data.ramp
examples:
  - {inputs: {data: "float32[N, 1, 3]", axes: {type: int64, value: [-2]}}, outputs: {squeezed: "float32[N, 3]"}}
  - {inputs: {data: "float32[1, N, 1]"}, outputs: {squeezed: "float32[N]"}}
  - {inputs: {data: "float32[min(N, 1), 3]"}, outputs: {squeezed: "float32[3]"}}
  - {inputs: {data: "float32[2, 3]", axes: {type: int64, value: [0]}}, error: don't all have size 1}
---
op: Unsqueeze
domain: ai.onnx
doc: Inserts axes of size 1.
inputs:
  data: T[*dims]
  axes: int64[_] | int64[]
let:
  rank: len(dims) + len(axes.value)
  kept: "[i for i in range(rank) if not among(i, rank, axes.value)]"
require:
  - check: len(kept) == len(dims)
    message: the axes {axes.value} must be distinct and inside rank {rank}
outputs:
  expanded:
    type: T[*put([1] * rank, kept, dims)]
    value: data.value
    ramp: data.ramp
examples:
  - inputs: {data: "float32[N, 3]", axes: {type: int64, value: [0, -1]}}
    outputs: {expanded: "float32[1, N, 3, 1]"}
  - {opset: 11, inputs: {data: "float32[N]"}, attributes: {axes: [1]}, outputs: {expanded: "float32[N, 1]"}}
---
op: Transpose
domain: ai.onnx
doc: Reorders the axes; reverses them where `perm` is absent.
inputs:
  data: T[*dims]
let:
  order: perm or reversed(range(len(dims)))
  out: "[dims[axis] for axis in order]"
require:
  - check: sorted(order) == range(len(dims))
    message: perm is {perm}, which does not order the axes of {dims}
outputs:
  transposed:
    type: T[*out]
    value: "[element(data, put(index, order, index)) for index in positions(out)]"
    ramp: data.ramp if data.ramp[1] == 0 or sum(not known(n) or n != 1 for n in dims) <= 1 else None
examples:
  - {inputs: {data: "float32[N, 3, H]"}, attributes: {perm: [1, 2, 0]}, outputs: {transposed: "float32[3, H, N]"}}
  - inputs: {data: {type: int64, value: [[1, 2, N], [4, 5, 6]]}}
    outputs: {transposed: {type: int64, value: [[1, 4], [2, 5], [N, 6]]}}
---
op: Expand
domain: ai.onnx
doc: Broadcasts a tensor with a shape.
inputs:
  x: T[*dims]
  shape: int64[_] | int64[]
let:
  out: broadcast(dims, shape.value)
outputs:
  y:
    type: T[*out]
    value: "[element(x, index) for index in positions(out)]"
    ramp: fill(x.value, x.ramp)
examples:
  - {inputs: {x: "float32[N, 1]", shape: {type: int64, value: [B, 1, 4]}}, outputs: {y: "float32[B, N, 4]"}}
---
op: Tile
domain: ai.onnx
since: 6
doc: Repeats a tensor along each axis.
inputs:
  x: T[*dims]
  repeats: int64[len(dims)]
let:
  out: "[n * times for n, times in zip(dims, repeats.value)]"
outputs:
  y:
    type: T[*out]
    rank: len(repeats.value)
    value: "[element(x, index) for index in positions(out)]"
    ramp: fill(x.value, x.ramp)
examples:
  - {inputs: {x: "float32[N, 3]", repeats: {type: int64, value: [2, K]}}, outputs: {y: "float32[2 * N, 3 * K]"}}
---
op: DepthToSpace
domain: ai.onnx
doc: Moves channels into blocks of pixels.
inputs:
  x: T[N, C, H, W]
require:
  - blocksize >= 1 and C % blocksize ** 2 == 0
outputs:
  y: T[N, C // blocksize ** 2, H * blocksize, W * blocksize]
examples:
  - {inputs: {x: "float32[N, 8, H, W]"}, attributes: {blocksize: 2}, outputs: {y: "float32[N, 2, 2 * H, 2 * W]"}}
---
op: SpaceToDepth
domain: ai.onnx
doc: Moves blocks of pixels into channels.
inputs:
  x: T[N, C, H, W]
require:
  - blocksize >= 1 and H % blocksize == 0 and W % blocksize == 0
outputs:
  y: T[N, C * blocksize ** 2, H // blocksize, W // blocksize]
examples:
  - {inputs: {x: "float32[N, 3, 2 * H, 4]"}, attributes: {blocksize: 2}, outputs: {y: "float32[N, 12, H, 2]"}}
