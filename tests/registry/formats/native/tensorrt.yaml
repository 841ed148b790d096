op: Fold
domain: acme
types: {T: [float32, int32, float16]}
inputs: {x: "T[N, C, H, W]", bias: "T[C] | None"}
attributes: {factor: {type: int, default: 2}}
require: [{check: H % factor == 0 and W % factor == 0, message: "{H} by {W} is no multiple of {factor}"}]
outputs: {y: "T[N, C * factor * factor, H // factor, W // factor]"}
---
op: Mixed
domain: acme
types: {T: [float32, float64, int32]}
inputs: {x: "T[a, b, c]"}
attributes: {step: {type: int, default: 3}}
require: [{check: a != 11, message: "{a} is one too many"}]
outputs:
  y: T[2 * a * b - c + 7, (a - 5) // step + 9, (a - 5) % step + 4, c % b, min(a, b) + max(b, 4), 5]
---
op: Pair
domain: acme
inputs: {x: "T[*s]", z: "T[*t]"}
outputs: {y: "T[*broadcast(s, t)]"}
---
op: Positive
domain: acme
types: {T: [float32, int32]}
inputs: {x: "T[n]"}
attributes: {extra: {type: int, default: 0}}
let: {kept: fresh(max=n)}
outputs: {twice: "T[2 * kept]", y: "T[kept]", rest: "int64[1, fresh(max=n + 1)]"}
---
op: Bump
domain: acme
inputs: {x: "float32[n]"}
attributes:
  by: {type: float, default: 1.0}
  tag: {type: string, default: none}
  axes: {type: ints, optional: true}
outputs: {y: {updates: x}}
---
op: Copies
domain: acme
inputs: {x: "float32[n]"}
outputs: {y: {type: "float32[n]", variadic: true}}
---
op: Either
domain: acme
inputs: {x: "float32[n]"}
outputs: {y: "float32[2 * n if n > 3 else 7]"}
