functions:
  same_scale(x, y): scales(x) == scales(y) and zero_points(x) == zero_points(y)
  all_zero(items): all([z == 0 for z in items])
  is_single(tensors): all([t is None or (is_constant(t) and prod(t.shape) == 1) for t in tensors])
  number(x): None if x is None else x.value[0]
  shrinks_evenly(x, y): all([b >= a or a % b == 0 for a, b in zip(x.shape, y.shape)])
---
core: nnapi
source: ONNX Runtime 1.32
doc: >-
  What the NNAPI provider takes on Android 11 or later, by its list of ops in 1.32 and its op builders in 1.24.
  Compared with nothing but its source.
complete: true
fixed_sizes: true
node_units: true
opsets: {ai.onnx: 25}

ops:
  ? AveragePool, Clip, Concat, Conv, DepthToSpace, Flatten, Gather, GlobalAveragePool, GlobalMaxPool, Identity, LRN, MatMul, MaxPool,
    PRelu, ReduceMean, Relu, Softmax, Squeeze, Transpose, Unsqueeze
  : input.0: float32
  Reshape: {opsets: [5], input.0: float32}
  Abs, Elu, Exp, Floor, LeakyRelu, Log, Max, Min, Neg, Sigmoid, Sin, Sqrt, Tanh: {opsets: [6], input.0: float32}
  Add, BatchNormalization, Div, Gemm, Mul, Sub: {opsets: [7], input.0: float32}
  Pow: {opsets: [7], X: float32, Y: float32}
  Cast: {opsets: [6], T1: float32, T2: [float32, int32]}
  Slice: {opsets: [10], input.0: float32}
  Pad, Resize: {opsets: [11], input.0: float32}
  Split: {opsets: [13], input.0: float32}
  # ONNX Runtime removes it before it asks the provider.
  Dropout: {training_mode: {static: true}, require: [not number(training_mode)]}

  # Quantised groups.
  Add, Concat, Mul, Reshape, Transpose: {T: &u8 {type: uint8, quant: per_tensor}}
  Resize: {opsets: [11], input.0: *u8}
  AveragePool:
    T: *u8
    require:
      - {check: "same_scale(X, Y)", message: the input and the output must have one scale and zero point}
  Softmax:
    T: *u8
    require:
      - check: scales(output) == [0.00390625] and zero_points(output) == [0]
        message: the output must have the scale 1/256 and the zero point 0
  Conv:
    - {X: *u8, W: *u8, B: &constant {static: true}}
    - X: *u8
      W: {type: int8, quant: [per_tensor, per_channel]}
      B: *constant
      require:
        - {check: all_zero(zero_points(W)), message: &symmetric int8 weights must have the zero point 0}
        - {check: "quant_axis(W) in [None, 0]", message: "the weights must have a scale for each output channel, or one for all"}
  Gemm, MatMul:
    - {A: *u8, B: *u8, Y: *u8, require: [&matrices A.rank == 2 and B.rank == 2]}
    - A: *u8
      B: {type: int8, quant: per_tensor}
      Y: *u8
      require: [*matrices, {check: all_zero(zero_points(B)), message: *symmetric}]
  QuantizeLinear: {x: float32, y: uint8, require: [&one_scale {check: "is_single(ins[1:])", message: it takes one constant scale and zero point}]}
  DequantizeLinear: {x: uint8, require: [*one_scale]}

  # Ops on quantised tensors. The provider takes the first four only behind another of its nodes, which has the scale.
  Concat, MaxPool, Transpose, Resize:
    input.0: uint8
    require:
      - check: not any([is_quantised(t) or is_graph_input(t) for t in ins])
        message: it takes uint8 here only straight from another of its nodes
  QLinearConv:
    x: uint8
    w: {type: [uint8, int8], static: true}
    y: uint8
    B: *constant
    require:
      - check: is_single([x_scale, x_zero_point, y_scale, y_zero_point]) and (w.dtype == int8 or is_single([w_scale, w_zero_point]))
        message: it takes one constant scale and zero point for each tensor, or several for int8 weights
      - {check: w.dtype == uint8 or all_zero(w_zero_point.value), message: *symmetric}
  QLinearMatMul:
    a: uint8
    b: {type: [uint8, int8], static: true}
    y: uint8
    require:
      - a.rank == 2 and b.rank == 2
      - check: is_single([a_scale, a_zero_point, b_scale, b_zero_point, y_scale, y_zero_point])
        message: it takes one constant scale and zero point for each tensor
      - {check: b.dtype == uint8 or all_zero(b_zero_point.value), message: *symmetric}
  com.microsoft:QLinearAdd, com.microsoft:QLinearMul:
    {input.0: uint8, input.1: *constant, input.2: *constant, input.4: *constant, input.5: *constant, input.6: *constant, input.7: *constant}
  com.microsoft:QLinearAveragePool, com.microsoft:QLinearSigmoid:
    {input.0: uint8, input.1: *constant, input.2: *constant, input.3: *constant, input.4: *constant}

limits:
  Add, Div, Mul, PRelu, Pow, Sub, BatchNormalization, Slice, com.microsoft:QLinearAdd, com.microsoft:QLinearMul:
    require:
      - {check: "outs[0].rank <= 4", message: "the rank is {outs[0].rank}, and may be at most 4"}
  Concat, Flatten, Gather, LeakyRelu, Pad, ReduceMean, Reshape, Sigmoid, Squeeze, Transpose, Unsqueeze:
    require:
      - {check: "1 <= ins[0].rank <= 4", message: "the rank is {ins[0].rank}, and must be 1 to 4"}
  ? AveragePool, Conv, DepthToSpace, GlobalAveragePool, GlobalMaxPool, LRN, MaxPool, QLinearConv, Resize,
    com.microsoft:QLinearAveragePool
  : require:
      - {check: "ins[0].rank == 4", message: "the rank is {ins[0].rank}, and must be 4"}
  AveragePool, MaxPool:
    require:
      - not ceil_mode
      - {check: "max(dilations or [1]) == 1", message: "it does not dilate a pool, and the dilations are {dilations}"}
      - &one_output {check: node.outputs == 1, message: it gives only the first output}
  AveragePool, com.microsoft:QLinearAveragePool: {require: [not count_include_pad]}
  MaxPool: {require: [not storage_order]}
  BatchNormalization: {input.1: *constant, input.2: *constant, input.3: *constant, input.4: *constant, require: [spatial != 0, *one_output]}
  Clip:
    - opsets: [1, 10]
      require:
        - {check: "[min, max] in [[0, 6], [-1, 1]]", message: &clamps "it clips only to [0, 6] or [-1, 1]"}
    - opsets: [11]
      input.1: *constant
      input.2: *constant
      require:
        - {check: "[number(min), number(max)] in [[0, 6], [-1, 1]]", message: *clamps}
  Conv:
    W: *constant
    require:
      - {check: "max(dilations or [1]) == 1 or group == 1 or W.shape[1] == 1", message: &grouped it does not dilate a grouped convolution}
  QLinearConv:
    require:
      - {check: "max(dilations or [1]) == 1 or group == 1 or w.shape[1] == 1", message: *grouped}
  DepthToSpace: {require: ["mode in [None, 'DCR']"]}
  Gather:
    require:
      - {check: indices.dtype == int32 or is_constant(indices), message: the indices must be int32 or a constant}
  Gemm:
    require:
      - not transA
      - alpha == 1 and beta == 1
      - {check: transB == 1 or is_constant(B), message: "without `transB`, `B` must be a constant"}
      - {check: "C is None or C.shape in [Y.shape[1:], [1, Y.shape[1]]]", message: "`C` must be one row, and is {C.shape}"}
  MatMul:
    require:
      - check: A.rank >= 2 and A.rank == B.rank and A.shape[:-2] == B.shape[:-2]
        message: it takes two matrices or two equal stacks of them, not {A.shape} and {B.shape}
      - {check: A.rank > 2 or is_constant(B), message: "of two matrices, `B` must be a constant"}
  Max, Min: {require: [len(ins) == 2]}
  Pad:
    opsets: [11]
    input.1: *constant
    input.2: *constant
    require:
      - mode == 'constant'
      - {check: min(pads.value) >= 0, message: "the pads {pads.value} must not be negative"}
  ReduceMean, Reshape, Split, Squeeze, Unsqueeze: {input.1: *constant}
  ReduceMean: {require: [not noop_with_empty_axes]}
  Resize:
    opsets: [11]
    input.2: *constant
    input.3: *constant
    require:
      - mode in ['nearest', 'linear']
      - check: mode != 'nearest' or (nearest_mode == 'floor' and coordinate_transformation_mode == 'asymmetric')
        message: a nearest Resize must be `asymmetric`, with the `nearest_mode` floor
      - coordinate_transformation_mode in ['half_pixel', 'align_corners', 'asymmetric']
      - not antialias and not exclude_outside and not axes
      - keep_aspect_ratio_policy in [None, 'stretch']
      - check: X.shape[0] == Y.shape[0] and (X.shape[1] == Y.shape[1] or X.shape[-1] == Y.shape[-1])
        message: it resizes neither the batch nor the channels
      - {check: "sizes is not None or shrinks_evenly(X, Y)", message: a scale under 1 must divide its size evenly}
  Slice: {input.1: *constant, input.2: *constant, input.3: *constant, input.4: *constant}
  Softmax: {opsets: [13], require: [input.rank <= 4]}
  Split:
    require:
      - {check: "all([t.shape == outs[0].shape for t in outs])", message: the parts must be of one size}
