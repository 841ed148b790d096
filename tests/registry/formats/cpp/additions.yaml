# Each part of the language that the built-in sheets seldom use, and names that are awkward in C++.
library: tiles
dtypes:
  halves: [float16, bfloat16]
functions:
  pieces(n, size): (n + size - 1) // size
  padded(list, new): "[pieces(int, new) * new for int in list]"
---
op: Solved
domain: parts
inputs:
  classes: T[n, anchors * kinds]
  boxes: T[n, 7 * anchors]
  starts: int32[batch + 1] | None
  rest: T[step * rows - 2] | T[rows, step] | None
  down: T[9 - gap] | None
attributes:
  step: {type: int, default: 2}
outputs:
  y: T[n, anchors, kinds, batch or 0, rows or 0, gap or 0]
examples:
  - inputs: {classes: "int8[N, 6]", boxes: "int8[N, 14]", starts: "int32[B + 1]", rest: "int8[4]", down: "int8[4]"}
    outputs: {y: "int8[N, 2, 3, B, 3, 5]"}
  - inputs: {classes: "int8[N, 6]", boxes: "int8[N, 21]", rest: "int8[5, 2]"}
    outputs: {y: "int8[N, 3, 2, 0, 5, 0]"}
---
op: Lists
domain: parts
inputs:
  x: {type: "T[m, k, 2 * half + 1]", variadic: [m, k, half], count: groups}
  weight: {type: "T[k, n]", variadic: [k, n], count: groups}
  bounds: {type: "U[*s]", variadic: [U, s], count: 2 * groups - 1}
  bias: {type: "T[n]", variadic: [n], count: groups, optional: true}
outputs:
  y: {type: "T[m, n, half]", variadic: [m, n, half]}
  copies: {type: "U[*s, len(x)]", variadic: [U, s], optional: true}
examples:
  - inputs: {x: ["int8[A, 2, 3]", "int8[B, 3, 5]"], weight: ["int8[2, 8]", "int8[3, 5]"], bounds: ["bool[]", "int8[A]", "int8[2, 2]"]}
    outputs: {y: ["int8[A, 8, 1]", "int8[B, 5, 2]"], copies: ["bool[2]", "int8[A, 2]", "int8[2, 2, 2]"]}
  - inputs: {x: ["int8[A, 2, 1]"], weight: ["int8[2, 8]"], bounds: ["bool[]"], bias: ["int8[8]"]}
    outputs: {y: ["int8[A, 8, 0]"]}
---
op: Triples
domain: parts
inputs:
  x: {type: "T[n]", variadic: [n], count: groups}
  y: {type: "T[n]", variadic: [n], count: groups}
  z: {type: "T[n]", variadic: [n], count: groups}
outputs: {total: "T[sum(n)]"}
examples:
  - {inputs: {x: ["int8[N]"], y: ["int8[N]"], z: ["int8[N]"]}, outputs: {total: "int8[N]"}}
  - {inputs: {x: ["int8[2]"], y: ["int8[2]"], z: ["int8[3]"]}, error: "in `x[0]`"}
---
op: Counted
domain: parts
inputs:
  heads: {type: "T[n]", variadic: true, count: levels}
  others: {type: "T[n, w]", variadic: [w]}
attributes:
  levels: {type: int, default: 2}
outputs:
  picked: {type: "T[fresh(max=n)]", variadic: true, count: levels - 1}
  rest: {type: "T[sum(w)]", variadic: true}
examples:
  - inputs: {heads: ["int8[N]", "int8[N]"], others: ["int8[N, 3]", "int8[N, W]"]}
    outputs: {picked: ["int8[?]"], rest: ["int8[W + 3]", "int8[W + 3]"]}
---
op: Updates
domain: parts
use: [tiles]
types: {T: halves}
inputs:
  cache: T[*s]
  length: {type: int64, scalar: true}
  scale: {type: float32, scalar: true, optional: true}
  states: {type: "U[*t]", variadic: [U, t]}
require:
  - length >= 0
outputs:
  new_cache: {updates: cache}
  y: T[*padded(s, 4), pieces(length, 3), 1 if scale is None else int(abs(scale) * 2)]
  new_states: {updates: states}
examples:
  - inputs: {cache: "float16[N, 5]", length: 7, scale: 1.75, states: [{type: int64, value: [1, 2]}, "bool[N]"]}
    outputs: {new_cache: "float16[N, 5]", y: "float16[(N + 3) // 4 * 4, 8, 3, 3]", new_states: ["int64[2]", "bool[N]"]}
  - inputs: {cache: "float16[]", length: 0, states: ["bool[N]"]}
    outputs: {new_cache: "float16[]", y: "float16[0, 1]", new_states: ["bool[N]"]}
---
op: Chosen
domain: parts
when: mode in ['wide', 'tall']
inputs: {a: "A[m, n]", b: "B[] | None"}
attributes:
  mode: {type: string, choices: [wide, tall]}
  code: {type: int, default: 1}
let:
  O: promote(A, B)
  table: "{1: int8, 2: float16, -3: O}"
  Y: table[code]
  sizes: "{'wide': [m, 2 * n], 'tall': [m // n, n]}[mode]"
require:
  - check: code in table or code == 0
    message: "{code} is no code"
outputs:
  y: Y[*sizes]
  z: O[bits(O), bits(Y) * n // 8]
examples:
  - inputs: {a: "int8[M, 3]", b: "uint8[]"}
    attributes: {mode: wide, code: -3}
    outputs: {y: "int16[M, 6]", z: "int16[16, 6]"}
  - inputs: {a: "float16[M, 3]"}
    attributes: {mode: tall}
    outputs: {y: "int8[M // 3, 3]", z: "float16[16, 3]"}
---
op: Chosen
domain: parts
inputs: {a: "A[*s]"}
attributes:
  mode: {type: string, default: plain, choices: [plain, none]}
outputs: {y: "A[*s, 1]"}
examples:
  - {inputs: {a: "int8[M]"}, outputs: {y: "int8[M, 1]"}}
---
op: Awkward
domain: parts
inputs:
  this: {type: "T[i, at]", variadic: [i, at], count: count}
  item: T[new, *list]
  errno: T[EOF, NULL, size, Value, I, M_PI, x_, x, _x]
attributes:
  template: {type: int, default: 1}
  dims: {type: ints, default: [1, 2]}
let:
  len: new + template
  alloca: sum(each for each in range(len))
  offsetof: "[when + none for when, none in zip(i, at) for when in [when, when]]"
  INT64_C: sum(range(count))
require:
  - alloca >= 0 and INT64_C >= 0
outputs:
  star: {type: "T[at, i, len]", variadic: [i, at]}
  formula: T[*list, *dims, *offsetof, alloca, EOF + NULL + size + Value + I + M_PI, x_, x, _x]
examples:
  - inputs: {this: ["int8[2, 3]"], item: "int8[2, N]", errno: "int8[1, 1, 1, 1, 1, 1, 1, 2, 3]"}
    outputs: {star: ["int8[3, 2, 3]"], formula: "int8[N, 1, 2, 5, 5, 3, 6, 1, 2, 3]"}
---
op: Squares
domain: parts
inputs:
  x: {type: "U[n, n]", variadic: [U, n], count: groups}
  y: {type: "U[n, n, side]", variadic: [U, n], count: groups}
outputs: {total: "int8[sum(n), side]"}
examples:
  - inputs: {x: ["int8[2, 2]", "bool[N, N]"], y: ["int8[2, 2, 1]", "bool[N, N, 1]"]}
    outputs: {total: "int8[N + 2, 1]"}
  - inputs: {x: ["int8[2, 3]", "int8[4, 4]"], y: ["int8[2, 2, 1]", "int8[4, 4, 1]"]}
    error: "it has 3 in place of `n`, which is 2 in `x[0]`"
  - inputs: {x: ["int8[2, 2]", "int8[4, 4]"], y: [int8, "int8[4, 5, 1]"]}
    error: "it has 5 in place of `n`, which is 4 in `x[1]`"
  - inputs: {x: [int8, "int8[4, 4]"], y: ["int8[2, 3, 1]", "int8[4, 4, 1]"]}
    error: "it has 3 in place of `n`, which is 2 in `y[0]`"
  - inputs: {x: ["int8[1, 1]", "int8[1, 1]", "int8[1, 1]"], y: [int8, "int8[1, 1, 2]", "int8[1, 1, 3]"]}
    error: "it has 3 in place of `side`, which is 2 in `y[1]`"
---
op: Halves
domain: parts
inputs:
  x: {type: "T[m, 2 * k]", variadic: [m, k], count: groups}
  odd: {type: "T[k // 2] if k > 1 else T[]", variadic: [k], count: groups}
  weight: {type: "T[k, n]", variadic: [k, n], count: groups}
outputs:
  y: {type: "T[m, k, n]", variadic: [m, k, n]}
examples:
  - inputs: {x: ["int8[A, 8]", "int8[B, 2]"], odd: ["int8[2]", "int8[]"], weight: ["int8[4, 5]", "int8[1, 7]"]}
    outputs: {y: ["int8[A, 4, 5]", "int8[B, 1, 7]"]}
  - inputs: {x: ["int8[A, 8]", "int8[B, 4]"], odd: ["int8[2]", "int8[]"], weight: ["int8[4, 5]", "int8[1, 7]"]}
    error: "`x[1]` is int8[B, 4], which does not fit T[m, 2 * k]: it has 4 in place of `2 * k`, which is 2"
  - inputs: {x: ["int8[A, 8]"], odd: ["int8[]"], weight: ["int8[4, 5]"]}
    error: "its rank is 0, not 1"
---
op: MaybeHalves
domain: parts
inputs:
  x: {type: "T[2 * k]", variadic: [k], count: groups}
  more: {type: "T[k + 1]", variadic: [k], count: groups}
  bias: {type: "T[k]", variadic: [k], count: groups, optional: true}
outputs:
  y: {type: "T[k]", variadic: [k]}
examples:
  - {inputs: {x: ["int8[8]", "int8[2]"], more: ["int8[5]", "int8[2]"]}, outputs: {y: ["int8[4]", "int8[1]"]}}
  - {inputs: {x: ["int8[8]"], more: ["int8[5]"], bias: ["int8[4]"]}, outputs: {y: ["int8[4]"]}}
  - {inputs: {x: ["int8[8]"], more: ["int8[4]"], bias: ["int8[3]"]}, error: "it has 8 in place of `2 * k`, which is 6"}
  - {inputs: {x: ["int8[8]"], more: ["int8[4]"]}, error: "it has 4 in place of `k + 1`, which is 5"}
---
op: Packed
domain: parts
inputs:
  x: T[a * k + b, b] | T[a, b, b] | None
attributes:
  k: {type: int, default: 2}
outputs: {y: "int8[a or 0, b or 0]"}
examples:
  - {inputs: {x: "int8[11, 3]"}, outputs: {y: "int8[4, 3]"}}
  - {inputs: {x: "int8[4, 3, 3]"}, outputs: {y: "int8[4, 3]"}}
  - {inputs: {}, outputs: {y: "int8[0, 0]"}}
  - {inputs: {x: "int8[12, 3]"}, error: "it has 12 in place of `a * k + b`, which is 11"}
---
op: Products
domain: parts
inputs:
  x: T[a * b, b * c]
  first: T[a] | None
  last: T[c] | None
outputs: {y: "T[a, b, c]"}
examples:
  - {inputs: {x: "int8[6, 15]", first: "int8[2]"}, outputs: {y: "int8[2, 3, 5]"}}
  - {inputs: {x: "int8[6, 15]", last: "int8[5]"}, outputs: {y: "int8[2, 3, 5]"}}
  - {inputs: {x: "int8[6, 15]"}, outputs: {y: "int8[?, ?, ?]"}}
  - {inputs: {x: "int8[6, 15]", first: "int8[2]", last: "int8[4]"}, error: "it has 15 in place of `b * c`, which is 12"}
