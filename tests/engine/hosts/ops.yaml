# Attributes, an optional input, two outputs and a computed dim.
op: Fold
domain: my.domain
types: {T: floating}
inputs:
  x: T[rows, n]
  bias: T[n] | None
attributes:
  parts: int
  scale: {type: float, default: 2}
  mode: {type: string, default: sum, choices: [sum, max]}
  skip: {type: ints, default: [0]}
require:
  - n % parts == 0
outputs:
  y: T[rows * parts, n // parts]
  summary: T[rows]
body:
  scaled: (x if bias is None else x + bias) * scale + len(skip)
  y: Reshape(scaled, [rows * parts, n // parts])
  summary: (ReduceSum(scaled, [1], keepdims=0) if mode == 'sum' else ReduceMax(scaled, [1], keepdims=0)) / n
---
op: Pool
domain: my.domain
doc: It has no body.
inputs: {x: "T[b, h]", mask: "bool[b] | None"}
attributes: {step: {type: int, default: 32}}
outputs: {y: "T[b, ceil(h / step)]", kept: "int64[?]"}
---
op: Relu
domain: my.domain
doc: It has the name of a standard op.
inputs: {x: "T[*s]"}
outputs: {y: "T[*s]"}
body: {y: x + 1}
---
op: Head
domain: my.domain
doc: It computes with sizes in ways that importers don't follow by themselves.
inputs: {x: "T[n, w]"}
outputs: {y: "T[min(n, 3), w]", size: "int64[2]"}
body:
  y: Slice(x, [0], [min(n, 3)], [0]) / w ** 0.5
  size: "[(n - w) // 2, max(n, w)]"
---
op: Swap
domain: my.domain
inputs: {xs: {type: "T[n]", variadic: [n]}}
let: {back: reversed(n)}
outputs: {ys: {type: "T[back]", variadic: [back]}}
body: {ys: reversed(xs)}
---
op: Step
domain: my.domain
inputs: {x: "T[*s]"}
outputs: {y: "T[*s]"}
body: {y: x + 1}
---
op: Step
domain: my.domain
since: 2
inputs: {x: "T[*s]"}
outputs: {y: "T[*s]"}
body: {y: x + 2}
---
op: Extras
domain: my.domain
doc: Its middle output needs its optional input.
inputs: {x: "T[n]", size: "int64[1]", other: "T[n] | None"}
outputs: {y: "T[*size.value]", total: "T[n] | None", last: "T[n] | None"}
body: {y: "Expand(x, size)", total: x + other, last: -x}
---
op: Times
domain: my.domain
inputs: {x: "T[*s]"}
attributes:
  by: {type: float, default: 0}
outputs: {y: "T[*s]"}
body: {y: x * by}
---
op: Negate
domain: urn:acme:ops
inputs: {x: "T[*s]"}
outputs: {y: "T[*s]"}
body: {y: Neg(x)}
