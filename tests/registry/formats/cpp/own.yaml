functions:
  new(int, template, é): "[int + i * template for i, (_, int) in enumerate(zip(é, é)) if i != 1]"
---
op: Pad
domain: acme
aliases: [OldPad, "other:Grow", "*:AnyPad"]
inputs: {x: "T[*s]"}
attributes: {pads: ints}
outputs: {y: "T[*[n + p for n, p in zip(s, pads)]]"}
---
op: Pad
domain: acme
since: 3
aliases: [OldPad]
inputs: {x: "T[*s]"}
attributes: {pads: ints}
require:
  - check: len(pads) == len(s)
    message: "{len(pads)} pads for rank {len(s)}"
outputs:
  y: T[*[n + 2 * p for n, p in zip(s, pads)]]
  mask: bool[*s] | None
---
op: Parts
domain: acme
inputs: {x: "T[n]"}
outputs: {parts: {type: "T[n // node.outputs]", variadic: []}}
---
op: [delete, "a\"b\\", "a-b", a_b, Op, BUFSIZ, "é*/"]
domain: class
doc: "*/ ends ??/\n#error \"in a doc\" é \0 \\"
inputs:
  this: {type: "int64[auto]", name: "t\"h\\is\n??/"}
attributes:
  switch: {type: string, name: int, choices: [x, "??=\"\\\né1\0z"]}
let:
  while_: new(0, auto, this.value)
require:
  - check: switch == 'x'
    message: "\"quoted\" \\n */ ??/ ???! %s é1\0\n{{ {switch} {switch[6:]} {0.1} {1e20} {auto / 4} \\"
outputs:
  y: float32[*while_]
---
# The other header has another sheet of this op.
op: Rival
domain: acme
inputs: {x: "T[n]"}
outputs: {y: "T[2 * n]"}
