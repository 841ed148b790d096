op: Scale
domain: acme
types: {T: [float32, int32, float16, bfloat16]}
inputs: {x: "T[rows, n]", bias: "T[n] | None"}
attributes: {factor: {type: int, default: 2}}
require: [n % 2 == 0]
outputs: {y: "T[2 * rows, n // 2]", total: "T[rows]"}
---
op: Positive
domain: acme
inputs: {x: "float32[n]"}
attributes: {slip: {type: int, default: 0}}
let: {k: fresh(max=n)}
outputs: {kept: "float32[k]", places: "int64[k]"}
---
op: Spread
domain: acme
inputs: {count: {type: int32, scalar: true}, xs: {type: "float32[n]", variadic: true}}
outputs: {ys: {type: "float32[count, n]", variadic: true, count: len(xs)}}
---
op: Bump
domain: acme
inputs: {cache: "float32[n]"}
outputs: {new: {updates: cache}}
---
op: Pick
domain: acme
when: mode == 0
inputs: {x: "float32[n]"}
attributes: {mode: int}
outputs: {y: "float32[n]"}
---
op: Pick
domain: acme
when: mode == 1
inputs: {x: "float32[n]"}
attributes: {mode: int}
outputs: {y: "float32[]"}
---
op: Extra
domain: acme
inputs: {x: "float32[n]"}
outputs: {y: "float32[n]", more: {type: "float32[n]", optional: true}}
---
op: Settings
domain: acme
inputs: {x: "float32[n]"}
attributes:
  whole: {type: int, default: -3}
  real: {type: float, default: 0.5}
  flag: {type: bool, default: true}
  text: {type: string, default: é}
  kind: {type: dtype, default: bfloat16}
  wholes: {type: ints, default: []}
  reals: {type: floats, default: [1.5, 2]}
  maybe: {type: int, optional: true}
outputs: {y: "float32[8]"}
---
op: Negate
domain: acme
inputs: {x: "T[n]"}
outputs: {y: "T[n]"}
body: {y: -x}
