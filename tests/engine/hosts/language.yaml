# One small op for each part of the sheet language that a host has to carry.
library: small
dtypes: {reals: [float32, float64]}
---
use: [small]
---
op: Pairs
domain: my.domain
inputs:
  left: {type: "T[m, k]", variadic: [m, k], count: pairs}
  right: {type: "T[k, n]", variadic: [k, n], count: pairs}
  shift: T[] | None
outputs:
  products: {type: "T[m, n]", variadic: [m, n]}
  flipped: {type: "T[k, m]", variadic: [k, m]}
body:
  products: "[a @ b if shift is None else a @ b + shift for a, b in zip(left, right)]"
  flipped: "[Transpose(a) for a in left]"
---
op: Total
domain: my.domain
inputs:
  parts: {type: "float32[n]", variadic: true, count: k}
  shift: float32[] | None
outputs: {y: "float32[n]"}
body: {y: "Sum(*parts) if shift is None else Sum(*parts) * shift"}
---
op: Head
domain: my.domain
types: {T: reals}
inputs:
  x: T[rows, n]
  count: {type: int64, scalar: true}
  gain: {type: T, scalar: true, optional: true}
require: [0 <= count <= rows]
outputs: {y: "T[count, n]"}
body: {y: "x[:count] if gain is None else x[:count] * gain"}
---
op: Negate
domain: my.domain
inputs:
  x: float32[*s]
  really: {type: bool, scalar: true}
outputs: {y: "float32[*s]"}
body: {y: "Where(really, -x, x)"}
---
op: Segments
domain: my.domain
inputs:
  x: reals[total, 17 * d]
  starts: int32[segments + 1]
  longest: {type: int32, scalar: true}
attributes: {narrow: {type: bool, default: false}}
let: {Y: float8e4m3fn if narrow else float16}
outputs: {y: "Y[segments, longest, d]"}
---
op: Store
domain: my.domain
inputs: {table: "T[rows, n]", row: "T[count, n]", at: "int64[count]"}
outputs: {stored: {updates: table}}
body: {stored: "ScatterND(table, at[:, None], row)"}
---
op: StoreByKernel
domain: my.domain
inputs: {table: "T[rows, n]", row: "T[count, n]", at: "int64[count]"}
outputs: {stored: {updates: table}, used: "int64[count]"}
---
op: Double
domain: my.domain
inputs:
  first: {type: "T[n]", variadic: [n], count: copies + 1}
  second: {type: "T[]", variadic: true, count: copies, optional: true}
  last: T[]
attributes: {copies: int}
outputs: {doubled: {updates: first}}
body: {doubled: "[each * 2 for each in first]"}
---
op: Bits
domain: my.domain
inputs: {x: "uint8[rows, n]"}
outputs: {y: "uint8[rows, n - 1]"}
require: [n >= 1]
body: {y: "((x[:, 1:] >> 4) | (x[:, :-1] << 4)) ^ (~x[:, 1:] & 3)"}
---
op: Mixed
domain: my.domain
types: {A: [float16, float32], B: [float16, float32]}
inputs: {a: "A[n]", b: "B[n]"}
let: {O: "promote(A, B)"}
outputs: {y: "O[n]"}
body: {y: "Cast(a, to=O) + Cast(b, to=O)"}
---
op: Any
domain: my.domain
when: operator == 'lookup'
inputs: {table: "T[_, d]", ids: "int64[*s]"}
attributes: {operator: string}
outputs: {y: "T[*s, d]"}
body: {y: "Gather(table, ids)"}
---
op: Any
domain: my.domain
when: operator in ['signs', 'both'] and level == 77
inputs: {x: "float32[*s]"}
attributes: {operator: string, level: int}
outputs: {y: "float32[*s]", positive: "bool[*s]"}
body: {y: -x, positive: x > 0}
---
op: Any
domain: my.domain
when: operator == 'opaque'
inputs: {x: "T[n, *_]"}
attributes: {operator: string}
outputs: {y: "int32[n, 3]"}
