op: Gather
domain: ai.onnx
doc: Takes the entries of one axis that `indices` points to.
inputs:
  data: T[*before, n @ axis, *after]
  indices: Tind[*picks]
let:
  given: "[i for i in indices.value if i is not unknown]"
require:
  - check: not given or -n <= min(given) and max(given) < n
    message: the indices {indices.value} are not all inside an axis of size {n}
outputs:
  output:
    type: T[*before, *picks, *after]
    value: >-
      [data.value[(row * n + i % n) * prod(after) + k]
       for row in range(prod(before)) for i in indices.value for k in range(prod(after))] if data.ramp is unknown
      else [data.ramp[0] + ((row * n + (i + n if i < 0 else i)) * prod(after) + k) * data.ramp[1] if data.ramp[1] != 0
            else data.ramp[0]
            for row in range(prod(before)) for i in indices.value for k in range(prod(after))]
examples:
  - inputs: {data: "float32[N, 9, 4]", indices: "int64[B, S]"}
    attributes: {axis: 1}
    outputs: {output: "float32[N, B, S, 4]"}
  - inputs: {data: {type: int64, value: [N, 3, H]}, indices: {type: int64, value: -1}}
    outputs: {output: {type: int64, value: H}}
  - {inputs: {data: "float32[3]", indices: {type: int64, value: [3]}}, error: inside an axis of size 3}
---
op: GatherElements
domain: ai.onnx
doc: Takes one element for each index, along one axis.
inputs:
  data: T[*before, n @ axis, *after]
  indices: Tind[*picks]
require:
  - check: data.rank == indices.rank
    message: data has rank {data.rank}, and indices has rank {indices.rank}
outputs:
  output:
    type: T[*picks]
    rank: data.rank
    value: "[element(data, put(at, [axis], [element(indices, at)])) for at in positions(picks)]"
examples:
  - inputs: {data: "float32[N, 5]", indices: "int64[N, K]"}
    attributes: {axis: 1}
    outputs: {output: "float32[N, K]"}
---
op: GatherND
domain: ai.onnx
doc: Takes the slices that the last axis of `indices` points to.
inputs:
  data: T[*dims]
  indices: I[*picks, c]
let:
  used: (batch_dims or 0) + c
require:
  - check: used <= len(dims)
    message: the indices reach {used} axes, and data has rank {len(dims)}
outputs:
  output: T[*picks, *dims[used:]]
examples:
  - {inputs: {data: "float32[N, 5, 7]", indices: "int64[B, 2]"}, outputs: {output: "float32[B, 7]"}}
  - inputs: {data: "float32[N, 5, 7]", indices: "int64[N, K, 1]"}
    attributes: {batch_dims: 1}
    outputs: {output: "float32[N, K, 7]"}
---
op: [Scatter, ScatterElements]
domain: ai.onnx
doc: Writes one element for each index, along one axis.
inputs:
  data: T[*before, n @ axis, *after]
  indices: Tind[*picks]
  updates: T[*picks]
let:
  # Exporters set single sizes of a shape in this way.
  hits: "[[v for i, v in zip(indices.value, updates.value) if i % n == k] for k in range(n)]"
require:
  - check: data.rank == indices.rank
    message: data has rank {data.rank}, and indices has rank {indices.rank}
outputs:
  output:
    type: T[*before, n, *after]
    value: >-
      [common([old] if hit == [] else hit) for old, hit in zip(data.value, hits)]
      if data.rank == 1 and reduction in [None, 'none'] else None
examples:
  - op: ScatterElements
    inputs: {data: {type: int64, value: [N, 3]}, indices: {type: int64, value: [-1]}, updates: {type: int64, value: [K]}}
    outputs: {output: {type: int64, value: [N, K]}}
  - op: ScatterElements
    inputs: {data: "float32[N, 3]", indices: "int64[K, 3]", updates: "float32[K, 3]"}
    outputs: {output: "float32[N, 3]"}
  - op: Scatter
    opset: 10
    inputs: {data: "float32[N, 3]", indices: "int64[K, 3]", updates: "float32[K, 3]"}
    outputs: {output: "float32[N, 3]"}
---
op: ScatterND
domain: ai.onnx
doc: Writes the slices that the last axis of `indices` points to.
inputs:
  data: T[*dims]
  indices: I[*picks, c]
  updates: T[*given]
let:
  # Exporters set single sizes of a shape in this way.
  hits: "[[v for i, v in zip(indices.value, updates.value) if i % dims[0] == k] for k in range(dims[0])]"
require:
  - check: c <= len(dims)
    message: the last axis of indices is {c}, and data has rank {len(dims)}
  - check: given == picks + dims[c:]
    message: updates has shape {given}, and must have {picks + dims[c:]}
outputs:
  output:
    type: T[*dims]
    value: >-
      [common([old] if hit == [] else hit) for old, hit in zip(data.value, hits)]
      if data.rank == 1 and c == 1 and reduction in [None, 'none'] else None
examples:
  - inputs: {data: "float32[N, 5, 7]", indices: "int64[B, 2]", updates: "float32[B, 7]"}
    outputs: {output: "float32[N, 5, 7]"}
  - inputs: {data: {type: int64, value: [1, 2]}, indices: {type: int64, value: [[-1]]}, updates: {type: int64, value: [N]}}
    outputs: {output: {type: int64, value: [1, N]}}
---
op: TensorScatter
domain: ai.onnx
since: 24
doc: Writes new entries into a cache of fixed size.
inputs:
  past_cache: T[*before, most @ axis, *after]
  update: T[*before, n @ axis, *after]
  write_indices: int64[_] | None
attributes:
  axis: {type: int, default: -2}
  mode: {type: string, default: linear}
outputs:
  present_cache: T[*before, most, *after]
examples:
  - inputs: {past_cache: "float32[B, 2, S + 4, 3]", update: "float32[B, 2, S, 3]"}
    outputs: {present_cache: "float32[B, 2, S + 4, 3]"}
---
op: OneHot
domain: ai.onnx
doc: Turns each index into a vector of length `depth`.
inputs:
  indices: T1[*dims]
  depth: T2[] | T2[1]
  values: T3[2]
let:
  at: axis % (len(dims) + 1)
  count: cast(depth.value[0], int64)
  out: "[*dims[:at], count, *dims[at:]]"
require:
  - check: -len(dims) - 1 <= axis <= len(dims)
    message: axis {axis} is outside rank {len(dims) + 1}
outputs:
  output:
    type: T3[*out]
    # torch builds the repeats of `repeat_interleave` in this way.
    value: >-
      [values.value[1] if element(indices, index[:at] + index[at + 1:]) in [index[at], index[at] - count]
       else values.value[0] for index in positions(out)] if T1 in integer else None
examples:
  - inputs: {indices: {type: int64, value: [1, -1]}, depth: {type: int64, value: 3}, values: {type: int64, value: [1, N]}}
    outputs: {output: {type: int64, value: [[1, N, 1], [1, 1, N]]}}
  - inputs: {indices: "int64[N, 2]", depth: {type: int64, value: 5}, values: "float32[2]"}
    outputs: {output: "float32[N, 2, 5]"}
---
op: TopK
domain: ai.onnx
doc: The `k` greatest or least elements along an axis, and where they are.
inputs:
  x: T[*before, n @ axis, *after]
  k: int64[1]
let:
  count: fresh(max=n) if k.value[0] is unknown else k.value[0]
require:
  - check: 0 <= k.value[0] <= n
    message: can't take {k.value[0]} of {n} elements
outputs:
  values: T[*before, count, *after]
  indices: int64[*before, count, *after]
examples:
  - inputs: {x: "float32[N, L + 3]", k: {type: int64, value: [3]}}
    outputs: {values: "float32[N, 3]", indices: "int64[N, 3]"}
  - {inputs: {x: "float32[2]", k: {type: int64, value: [3]}}, error: can't take 3 of 2}
---
op: NonZero
domain: ai.onnx
doc: The indices of the elements that are not zero. ONNX Runtime gives a scalar one row, where the specification gives none.
inputs:
  x: T[*dims]
let:
  counted: sum(v != 0 for v in x.value)
  first: x.ramp[0]
  step: x.ramp[1]
  # A fill is all 0 or nowhere. A ramp that moves away from 0 is 0 at most at its start.
  all_count: first != 0 if step == 0 else first * step > 0
  count: >-
    counted if known(counted)
    else unknown if not known([first, step])
    else prod(dims) if all_count else 0 if step == 0 else max(prod(dims) - 1, 0) if first == 0 else unknown
outputs:
  y:
    type: int64[max(len(dims), 1), fresh(max=prod(dims)) if count is unknown else count]
    ramp: "[0, 1] if len(dims) == 1 and all_count else None"
examples:
  - {inputs: {x: "float32[N, 3]"}, outputs: {y: "int64[2, ?]"}}
  - {inputs: {x: {type: int64, value: [4, 0, 2]}}, outputs: {y: "int64[1, 2]"}}
---
op: Compress
domain: ai.onnx
doc: Keeps the entries of an axis, or of the flattened tensor, for which the condition holds.
inputs:
  x: T[*dims]
  condition: bool[n]
let:
  size: prod(dims) if axis is None else dims[axis]
  # What a condition holds past the end of the axis is ignored.
  kept: len([keep for keep in condition.value[:min(n, size)] if keep])
  count: kept if known(kept) else fresh(max=n)
outputs:
  y: T[count] if axis is None else T[*put(dims, [axis], [count])]
examples:
  - inputs: {x: "float32[N, 3]", condition: {type: bool, value: [true, false, true, true]}}
    attributes: {axis: 1}
    outputs: {y: "float32[N, 2]"}
  - {inputs: {x: "float32[N, 3]", condition: "bool[N]"}, attributes: {axis: 0}, outputs: {y: "float32[?, 3]"}}
  - {inputs: {x: "float32[N, 3]", condition: "bool[N]"}, outputs: {y: "float32[?]"}}
---
op: Unique
domain: ai.onnx
doc: The distinct entries of an axis, or of the flattened tensor.
inputs:
  x: T[*dims]
let:
  n: prod(dims) if axis is None else dims[axis]
  count: fresh(max=n)
outputs:
  y: T[count] if axis is None else T[*put(dims, [axis], [count])]
  indices: int64[count]
  inverse_indices: int64[n]
  counts: int64[count]
examples:
  - inputs: {x: "float32[N, 3]"}
    outputs: {y: "float32[?]", indices: "int64[?]", inverse_indices: "int64[3 * N]", counts: "int64[?]"}
  - {inputs: {x: "float32[N, 3]"}, attributes: {axis: 0}, outputs: {y: "float32[?, 3]"}}
