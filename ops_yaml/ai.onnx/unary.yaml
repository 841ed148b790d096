op: [Acos, Acosh, Asin, Asinh, Atan, Atanh, BitwiseNot, Celu, Cos, Cosh, Elu, Erf, Exp, Gelu, HardSigmoid,
  HardSwish, LeakyRelu, Log, Mish, Selu, Shrink, Sigmoid, Sin, Sinh, Softplus, Softsign, Tan, Tanh, ThresholdedRelu]
domain: ai.onnx
doc: A function of each element.
inputs:
  x: T[*dims]
outputs:
  y: T[*dims]
examples:
  - {op: Sigmoid, inputs: {x: "float32[N, 3]"}, outputs: {y: "float32[N, 3]"}}
  - {op: BitwiseNot, inputs: {x: "int32[N]"}, outputs: {y: "int32[N]"}}
---
op: [Expm1, Log1p]
domain: ai.onnx
since: 29
doc: A function of each element.
inputs:
  x: T[*dims]
outputs:
  y: T[*dims]
examples:
  - {inputs: {x: "float32[N, 3]"}, outputs: {y: "float32[N, 3]"}}
---
op: Swish
domain: ai.onnx
since: 24
doc: Each element times the sigmoid of a multiple of it.
inputs:
  x: T[*dims]
attributes:
  alpha: {type: float, default: 1.0}
outputs:
  y: T[*dims]
examples:
  - {inputs: {x: "float32[N, 3]"}, outputs: {y: "float32[N, 3]"}}
---
op: [Abs, Ceil, Floor, Neg, Reciprocal, Relu, Round, Sign, Sqrt]
domain: ai.onnx
doc: A function of each element, which exporters also apply to sizes.
inputs:
  x: T[*dims]
outputs:
  y:
    type: T[*dims]
    value: >-
      [{'Abs': abs(v),
        'Ceil': ceil(v),
        'Floor': floor(v),
        'Neg': -v,
        'Reciprocal': 1.0 / v,
        'Relu': max(v, 0),
        'Round': round(v),
        'Sign': min(max(v, -1), 1) if T in integer else (v > 0) - (v < 0),
        'Sqrt': v ** 0.5}[node.op]
       for v in x.value]
examples:
  - {inputs: {x: "float32[N, 3]"}, outputs: {y: "float32[N, 3]"}}
  - {op: Neg, inputs: {x: {type: int64, value: [N, -2]}}, outputs: {y: {type: int64, value: [-N, 2]}}}
  - {op: Sign, inputs: {x: {type: int64, value: [N, -2]}}, outputs: {y: {type: int64, value: ["min(N, 1)", -1]}}}
  - {op: Round, inputs: {x: {type: float32, value: [0.5, 1.5, 1.2]}}, outputs: {y: {type: float32, value: [0, 2, 1]}}}
---
op: Not
domain: ai.onnx
doc: The opposite of each element.
inputs:
  x: bool[*dims]
outputs:
  y:
    type: bool[*dims]
    value: "[not v for v in x.value]"
examples:
  - {inputs: {x: "bool[N, 3]"}, outputs: {y: "bool[N, 3]"}}
---
op: [IsInf, IsNaN, RegexFullMatch]
domain: ai.onnx
doc: A test of each element.
inputs:
  x: T[*dims]
outputs:
  y: bool[*dims]
examples:
  - {op: IsNaN, inputs: {x: "float32[N, 3]"}, outputs: {y: "bool[N, 3]"}}
  - {op: RegexFullMatch, inputs: {x: "string[N]"}, attributes: {pattern: a+}, outputs: {y: "bool[N]"}}
---
op: Identity
domain: ai.onnx
doc: Its input, which may be a container.
inputs:
  input: _
outputs:
  output: input
examples:
  - {inputs: {input: "float32[N, 3]"}, outputs: {output: "float32[N, 3]"}}
  - {inputs: {input: "sequence[int64[2]]"}, outputs: {output: "sequence[int64[2]]"}}
---
op: Cast
domain: ai.onnx
since: 6
doc: Converts each element to the dtype `to`.
inputs:
  x: T[*dims]
outputs:
  y:
    type: to[*dims]
    # Without `saturate`, ONNX Runtime writes no elements unless the target is a float8.
    value: x.value if saturate in [None, 1] else None
    ramp: x.ramp if saturate in [None, 1] else None
examples:
  - {inputs: {x: "float32[N, 3]"}, attributes: {to: 7}, outputs: {y: "int64[N, 3]"}}
  - {inputs: {x: {type: float32, value: [-1.5, 2.7]}}, attributes: {to: 6}, outputs: {y: {type: int32, value: [-1, 2]}}}
---
op: CastLike
domain: ai.onnx
doc: Converts each element to the dtype of another tensor.
inputs:
  x: T1[*dims]
  like: T2
outputs:
  y:
    type: T2[*dims]
    value: x.value if saturate in [None, 1] else None
    ramp: x.ramp if saturate in [None, 1] else None
examples:
  - {inputs: {x: "float32[N, 3]", like: "int32[2]"}, outputs: {y: "int32[N, 3]"}}
---
op: BitCast
domain: ai.onnx
since: 26
doc: Reads the bits of each element as another dtype of the same width.
inputs:
  x: T[*dims]
attributes:
  to: int
outputs:
  y: to[*dims]
examples:
  - {inputs: {x: "float32[N, 3]"}, attributes: {to: 6}, outputs: {y: "int32[N, 3]"}}
---
op: Clip
domain: ai.onnx
doc: Limits each element to a range.
inputs:
  x: T[*dims]
  min: _
  max: _
let:
  raised: x.value if min is None else [max(v, min.value[0]) for v in x.value]
outputs:
  y:
    type: T[*dims]
    value: raised if max is None else [min(v, max.value[0]) for v in raised]
examples:
  - {inputs: {x: "float32[N, 3]", max: "float32[]"}, outputs: {y: "float32[N, 3]"}}
  - inputs: {x: {type: int64, value: [N]}, min: {type: int64, value: 2}}
    outputs: {y: {type: int64, value: ["max(N, 2)"]}}
  - {opset: 10, inputs: {x: "float32[N]"}, attributes: {min: 0.0}, outputs: {y: "float32[N]"}}
---
op: Dropout
domain: ai.onnx
doc: Zeroes random elements in training, and changes nothing otherwise.
inputs:
  data: T[*dims]
  ratio: _
  training_mode: _
outputs:
  output: T[*dims]
  mask: bool[*dims] if node.opset >= 10 else T[*dims]
examples:
  - {inputs: {data: "float32[N, 3]"}, outputs: {output: "float32[N, 3]", mask: "bool[N, 3]"}}
---
op: [Hardmax, LogSoftmax, LpNormalization, Softmax]
domain: ai.onnx
doc: A function along one axis, which keeps the shape.
inputs:
  x: T[*before, n @ axis, *after]
outputs:
  y: T[*before, n, *after]
examples:
  - {inputs: {x: "float32[N, 3]"}, outputs: {y: "float32[N, 3]"}}
  - {inputs: {x: "float32[N, 3]"}, attributes: {axis: 2}, error: axis 2 is outside rank 2}
---
op: LogCumSumExp
domain: ai.onnx
since: 29
doc: The logarithm of the running sum of exponentials, along an axis.
inputs:
  x: T[*before, n @ axis, *after]
attributes:
  axis: {type: int, default: 0}
outputs:
  y: T[*before, n, *after]
examples:
  - {inputs: {x: "float32[N, 3]"}, outputs: {y: "float32[N, 3]"}}
---
op: CumProd
domain: ai.onnx
since: 26
doc: Running products along an axis.
inputs:
  x: T[*dims]
  axis: I[] | I[1]
attributes:
  exclusive: {type: int, default: 0}
  reverse: {type: int, default: 0}
let:
  runs: "[x.value[i + exclusive:] if reverse else x.value[:i + 1 - exclusive] for i in range(dims[0])]"
outputs:
  y:
    type: T[*dims]
    value: "[prod(run) for run in runs] if x.rank == 1 and T in integer else None"
examples:
  - inputs: {x: {type: int64, value: [2, N, 3]}, axis: {type: int64, value: 0}}
    outputs: {y: {type: int64, value: [2, 2 * N, 6 * N]}}
---
op: CumSum
domain: ai.onnx
doc: Running sums along an axis.
inputs:
  x: T[*dims]
  axis: I[] | I[1]
let:
  runs: "[x.value[i + exclusive:] if reverse else x.value[:i + 1 - exclusive] for i in range(dims[0])]"
outputs:
  y:
    type: T[*dims]
    value: "[sum(run) for run in runs] if x.rank == 1 and T in integer else None"
    ramp: "[x.ramp[0] * (1 - exclusive), x.ramp[0]] if x.rank == 1 and x.ramp[1] == 0 and not reverse else None"
examples:
  - {inputs: {x: "float32[N, 3]", axis: {type: int64, value: 1}}, outputs: {y: "float32[N, 3]"}}
  - inputs: {x: {type: int64, value: [N, 2]}, axis: {type: int64, value: 0}}
    outputs: {y: {type: int64, value: [N, N + 2]}}
---
op: Trilu
domain: ai.onnx
doc: Keeps the upper or lower triangle of each matrix.
inputs:
  x: T[*batch, rows, columns]
  k: int64[] | int64[1]
outputs:
  y: T[*batch, rows, columns]
examples:
  - {inputs: {x: "float32[B, N, 3]"}, outputs: {y: "float32[B, N, 3]"}}
---
op: ReverseSequence
domain: ai.onnx
doc: Reverses the first part of each sequence of a batch.
inputs:
  x: T[*dims]
  sequence_lens: int64[dims[batch_axis]]
outputs:
  y: T[*dims]
examples:
  - {inputs: {x: "float32[S, B, 2]", sequence_lens: {type: "int64[B]", value: S}}, outputs: {y: "float32[S, B, 2]"}}
