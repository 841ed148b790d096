op: Fold
domain: acme
aliases: ["old.acme:SpaceToDepth2"]
types: {T: [float32, int32, int64, float16]}
inputs:
  x: T[N, C, H, W]
  bias: T[C] | None
attributes:
  factor: {type: int, default: 2}
require:
  - check: H % factor == 0 and W % factor == 0
    message: "{H} by {W} is no multiple of {factor}"
outputs:
  y: T[N, C * factor * factor, H // factor, W // factor]
---
op: Positive
domain: acme
types: {T: [float32, int32]}
inputs:
  x: T[n]
attributes:
  misdeed: {type: string, default: ""}
let:
  count: fresh(max=n)
outputs:
  y: T[count]
  places: int64[count]
---
# Gives its attributes back.
op: Echo
domain: acme
inputs:
  x: float32[n]
attributes:
  whole: int
  real: {type: float, default: 0.1}
  flag: {type: bool, default: true}
  text: {type: string, default: "é\"<"}
  wholes: {type: ints, default: [3, -4]}
  reals: {type: floats, optional: true}
outputs:
  y: float64[?]
---
op: Scale
domain: acme
types: {T: [float32, int32]}
inputs:
  alpha: {type: float32, scalar: true}
  xs: {type: "T[k]", variadic: [k]}
outputs:
  ys: {type: "T[k]", variadic: [k]}
---
op: Store
domain: acme
inputs:
  cache: float32[slots]
  unused: float32[_] | None
  slot: {type: int64, scalar: true}
require: [0 <= slot < slots]
outputs:
  updated: {updates: cache}
  before: float32[]
---
op: Widen
domain: acme
types: {T: [int8, float16]}
inputs:
  x: T[*size]
let:
  O: int64 if T == int8 else float32
attributes:
  times: {type: int, default: 1}
outputs:
  y: O[*size]
---
op: Multi
domain: acme
when: mode == "twice"
inputs:
  x: float32[n]
attributes: {mode: string}
outputs:
  y: float32[2 * n]
---
op: Multi
domain: acme
when: mode == "count"
inputs:
  x: float32[n]
  more: float32[m]
attributes: {mode: string}
outputs:
  y: int32[1]
