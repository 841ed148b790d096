op: [Add, Div, Mul, Sub]
domain: ai.onnx
since: 7
doc: Arithmetic on two tensors, which broadcast. Integer division truncates.
inputs:
  x: T[*a]
  y: T[*b]
outputs:
  z:
    type: T[*broadcast(a, b)]
    value: "[{'Add': p + q, 'Sub': p - q, 'Mul': p * q, 'Div': p / q}[node.op] for p, q in pairs(x, y)]"
    # With one number on the other side, a ramp stays one.
    ramp: >-
      None if T not in integer or node.op == 'Div'
      else {'Add': [x.value[0] + y.ramp[0], y.ramp[1]], 'Sub': [x.value[0] - y.ramp[0], -y.ramp[1]],
            'Mul': [x.value[0] * y.ramp[0], x.value[0] * y.ramp[1]]}[node.op] if x.ramp is unknown and len(x.value) == 1
      else {'Add': [x.ramp[0] + y.value[0], x.ramp[1]], 'Sub': [x.ramp[0] - y.value[0], x.ramp[1]],
            'Mul': [x.ramp[0] * y.value[0], x.ramp[1] * y.value[0]]}[node.op] if y.ramp is unknown and len(y.value) == 1
      else None
examples:
  - {inputs: {x: "float32[N, 1, 3]", y: "float32[M, 1]"}, outputs: {z: "float32[N, M, 3]"}}
  - {inputs: {x: "float32[N]", y: "float32[M]"}, outputs: {z: "float32[max(N, M)]"}}
  - op: Div
    inputs: {x: {type: int64, value: [N, -7]}, y: {type: int64, value: 2}}
    outputs: {z: {type: int64, value: [N // 2, -3]}}
  - {inputs: {x: "float32[2]", y: "float32[3]"}, error: don't broadcast}
---
op: Mod
domain: ai.onnx
doc: The remainder, with the sign of the divisor or, with `fmod`, of the dividend.
inputs:
  x: T[*a]
  y: T[*b]
outputs:
  z:
    type: T[*broadcast(a, b)]
    value: "[p - q * cast(p / q, int64) if fmod else p % q for p, q in pairs(x, y)] if T in integer else None"
examples:
  - inputs: {x: {type: int64, value: [N, -7]}, y: {type: int64, value: 4}}
    outputs: {z: {type: int64, value: [N % 4, 1]}}
  - {inputs: {x: "float32[N, 1]", y: "float32[3]"}, attributes: {fmod: 1}, outputs: {z: "float32[N, 3]"}}
---
op: Pow
domain: ai.onnx
since: 7
doc: Raises each element to a power.
inputs:
  x: T[*a]
  y: T1[*b]
outputs:
  z:
    type: T[*broadcast(a, b)]
    value: "[p ** q if q == 0.5 or q in [0, 1, 2, 3] else unknown for p, q in pairs(x, y)]"
examples:
  - {inputs: {x: "float32[N, 3]", y: "int64[]"}, outputs: {z: "float32[N, 3]"}}
---
op: [Equal, Greater, GreaterOrEqual, Less, LessOrEqual]
domain: ai.onnx
since: 7
doc: Compares two tensors, which broadcast.
inputs:
  x: T[*a]
  y: T[*b]
outputs:
  z:
    type: bool[*broadcast(a, b)]
    value: >-
      [{'Equal': p == q, 'Greater': p > q, 'GreaterOrEqual': p >= q, 'Less': p < q, 'LessOrEqual': p <= q}[node.op]
       for p, q in pairs(x, y)]
examples:
  - {inputs: {x: "int64[N, 1]", y: "int64[3]"}, outputs: {z: "bool[N, 3]"}}
  - op: Equal
    inputs: {x: {type: int64, value: [N, -1]}, y: {type: int64, value: -1}}
    outputs: {z: {type: bool, value: [false, true]}}
---
op: [And, Or, Xor]
domain: ai.onnx
since: 7
doc: Logic on two tensors, which broadcast.
inputs:
  x: bool[*a]
  y: bool[*b]
outputs:
  z:
    type: bool[*broadcast(a, b)]
    value: >-
      [{'And': p and q, 'Or': p or q, 'Xor': (p or q) and not (p and q)}[node.op]
       for p, q in pairs(x, y)]
examples:
  - {inputs: {x: "bool[N, 1]", y: "bool[3]"}, outputs: {z: "bool[N, 3]"}}
---
op: [BitShift, BitwiseAnd, BitwiseOr, BitwiseXor, PRelu, StringConcat]
domain: ai.onnx
since: 7
doc: A function of two tensors, which broadcast. ONNX Runtime broadcasts PRelu's input too, not just its slope.
inputs:
  x: T[*a]
  y: T[*b]
outputs:
  z: T[*broadcast(a, b)]
examples:
  - {op: PRelu, inputs: {x: "float32[N, 3, H]", y: "float32[3, 1]"}, outputs: {z: "float32[N, 3, H]"}}
  - op: BitShift
    inputs: {x: "uint8[N, 1]", y: "uint8[3]"}
    attributes: {direction: LEFT}
    outputs: {z: "uint8[N, 3]"}
---
op: GeGLU
domain: ai.onnx
since: 29
doc: The GELU of the gate, times a tensor of the same shape.
inputs:
  gate: T[*dims]
  linear: T[*dims]
attributes:
  approximate: {type: string, default: none}
outputs:
  y: T[*dims]
examples:
  - {inputs: {gate: "float32[N, 4]", linear: "float32[N, 4]"}, outputs: {y: "float32[N, 4]"}}
---
op: SwiGLU
domain: ai.onnx
since: 28
doc: The Swish of the gate, times a tensor of the same shape.
inputs:
  gate: T[*dims]
  linear: T[*dims]
attributes:
  alpha: {type: float, default: 1.0}
outputs:
  y: T[*dims]
examples:
  - {inputs: {gate: "float32[N, 4]", linear: "float32[N, 4]"}, outputs: {y: "float32[N, 4]"}}
---
op: [Max, Mean, Min, Sum]
domain: ai.onnx
doc: Combines any number of tensors, which broadcast.
inputs:
  parts:
    type: T[*dims]
    variadic: [dims]
outputs:
  result:
    type: T[*broadcast(*dims)]
    value: >-
      [{'Max': max(row), 'Min': min(row), 'Sum': sum(row), 'Mean': unknown}[node.op]
       for row in pairs(*parts)]
examples:
  - {inputs: {parts: ["float32[N, 1]", "float32[3]", "float32[]"]}, outputs: {result: "float32[N, 3]"}}
  - op: Min
    inputs: {parts: [{type: int64, value: N}, {type: int64, value: 8}]}
    outputs: {result: {type: int64, value: "min(N, 8)"}}
---
op: Where
domain: ai.onnx
doc: Takes each element from `x` where the condition holds, and from `y` elsewhere.
inputs:
  condition: bool[*c]
  x: T[*a]
  y: T[*b]
outputs:
  z:
    type: T[*broadcast(c, a, b)]
    value: "[p if test else q for test, p, q in pairs(condition, x, y)]"
examples:
  - {inputs: {condition: "bool[N, 1]", x: "float32[3]", y: "float32[]"}, outputs: {z: "float32[N, 3]"}}
