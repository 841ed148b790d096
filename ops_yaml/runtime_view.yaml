# How a runtime sees a graph before it asks a core. Each kind of node is written as the table of a core that would take just those.
functions:
  quantised(tensors): all([is_quantised(t) for t in tensors if t is not None])
  alike(tensors): quantised(tensors) and all([t.dtype == tensors[0].dtype for t in tensors if t is not None])
  same_scale(x, y): alike([x, y]) and quant_axis(x) is None and scales(x) == scales(y) and zero_points(x) == zero_points(y)
  good_weight(x, w): quantised([x, w]) and (x.dtype != int8 or w.dtype == int8)
  good_bias(b): b is None or (is_quantised(b) and b.dtype == int32)
  lowest(dtype): "-(2 ** (bits(dtype) - 1)) if dtype in [int4, int8, int16] else 0"
  highest(dtype): lowest(dtype) + 2 ** bits(dtype) - 1
  one_range(y): y.dtype in [int4, uint4, int8, uint8, int16, uint16] and is_quantised(y) and quant_axis(y) is None
  # Half a step is lost in rounding.
  spares_low(y, low): low is None or low / scales(y)[0] < lowest(y.dtype) - zero_points(y)[0] + 0.5
  spares_high(y, high): high is None or high / scales(y)[0] > highest(y.dtype) - zero_points(y)[0] - 0.5
  number(x): None if x is None else x.value[0]
---
core: computed-ahead
doc: A standard op on constants is computed when the model loads, unless it is refused here.
ops:
  Bernoulli, Multinomial, RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike: []
  Dropout: {require: ["not number(training_mode)"]}
---
core: node-units
doc: The nodes that make one quantised node with the DequantizeLinear before them and the QuantizeLinear after.
source: The selectors of ONNX Runtime's node units (qdq_selectors.cc), as onnxruntime-qnn has them
complete: true
ops:
  # These only move elements.
  Expand, Flatten, Gather, GatherElements, Reshape, Resize, Squeeze, Tile, TopK, Transpose, Unsqueeze:
    require: ["same_scale(ins[0], outs[0])"]
  MaxPool: {opsets: [12], require: ["same_scale(X, Y)"]}
  ArgMax, ArgMin: {require: [is_quantised(data)]}
  ? Abs, Asin, Atan, AveragePool, Ceil, Clip, Cos, CumSum, DepthToSpace, Elu, Erf, Exp, Floor, Gelu, GlobalAveragePool,
    GlobalMaxPool, HardSigmoid, HardSwish, LRN, LeakyRelu, Log, LogSoftmax, LpNormalization, Neg, Pad, ReduceMax,
    ReduceMean, ReduceMin, ReduceProd, ReduceSum, Relu, Round, Sigmoid, Sign, Sin, Slice, Softmax, SpaceToDepth, Split,
    Sqrt, Tanh, com.microsoft:Gelu
  : require: ["alike([ins[0], *outs])"]
  Add, Concat, Div, GridSample, Max, Min, Mul, PRelu, Pow, Sub: {require: [alike(ins + outs)]}
  Equal, Greater, GreaterOrEqual, Less, LessOrEqual: {require: [alike(ins)]}
  Where: {require: ["alike([X, Y, output])"]}
  ScatterElements: {require: ["alike([data, updates, output])"]}
  Conv, ConvTranspose: {require: ["alike([X, Y])", "good_weight(X, W)", good_bias(B)]}
  MatMul: {require: ["alike([A, Y])", "good_weight(A, B)"]}
  InstanceNormalization, LayerNormalization: {require: [quantised(ins + outs), "alike([ins[0], outs[0]])", good_bias(B)]}
  RMSNormalization: {require: [quantised(ins), "alike([X, Y])"]}
  BatchNormalization: {require: ["alike([X, Y])", "good_weight(X, scale)", is_quantised(B)]}
  # These may end in a float.
  Gemm: {require: ["not is_quantised(Y) or alike([A, Y])", "good_weight(A, B)", good_bias(C), C is None or beta == 1]}
  Einsum, Reciprocal: {require: [quantised(ins), "not is_quantised(outs[0]) or alike([ins[0], outs[0]])"]}
---
core: redundant-clamps
doc: The nodes that change nothing before a QuantizeLinear, since its range is no wider than theirs.
complete: true
ops:
  Relu: {require: [one_range(Y), "spares_low(Y, 0.0)"]}
  Clip:
    - {opsets: [1, 10], require: [one_range(output), "spares_low(output, min)", "spares_high(output, max)"]}
    - {opsets: [11], require: [one_range(output), "spares_low(output, number(min))", "spares_high(output, number(max))"]}
---
core: before-clamps
doc: A quantised node takes in a redundant clamp after it, unless it is refused here.
ops:
  Expand, Flatten, Gather, GatherElements, MaxPool, Reshape, Resize, Split, Squeeze, Tile, TopK, Transpose, Unsqueeze: []
