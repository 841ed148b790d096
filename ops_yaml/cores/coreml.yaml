# ONNX Runtime's CoreML provider has two formats, which take different nodes. Both tables are for Core ML 7 or later.
functions:
  fits_conv(tensors): all([size <= 16384 for t in tensors for size in t.shape if known(size)])
  is_row(c, n): c is None or (c.rank < 2 and prod(c.shape) == 1) or c.shape in [[n], [1, n]]
  # Of a Resize, for its last two axes.
  grows_evenly(x, y): all([b % a == 0 for a, b in zip(x.shape[-2:], y.shape[-2:])])
  shrinks_evenly(x, y): all([a % b == 0 for a, b in zip(x.shape[-2:], y.shape[-2:])])
  keeps_outer(x, y): x.shape[:-2] == y.shape[:-2]
---
core: coreml
source: ONNX Runtime 1.32
doc: >-
  What the CoreML provider takes with `ModelFormat=MLProgram`, by its list of ops in 1.32 and its op builders in 1.24.
  The rules for GatherND, Pad and Tile are from later builders. Compared with nothing but its source.
complete: true
opsets: {ai.onnx: 25}
tensors:
  require:
    - check: tensor.rank <= 5
      message: the rank is {tensor.rank}, and Core ML has at most 5
    # Resize leaves an input out by an empty constant.
    - check: is_constant(tensor) or all([size != 0 for size in tensor.shape if known(size)])
      message: Core ML takes no empty tensor

ops:
  ? ArgMax, AveragePool, Ceil, Clip, Concat, Conv, ConvTranspose, Cos, DepthToSpace, Erf, Exp, Gather, Gelu, Gemm,
    GlobalAveragePool, GlobalMaxPool, GridSample, HardSigmoid, Identity, MatMul, MaxPool, Reciprocal, ReduceMax, ReduceMean,
    ReduceMin, ReduceProd, ReduceSum, Round, Sin, Softmax, Softplus, Sqrt, Squeeze, Transpose, Unsqueeze
  : input.0: &usual [float32, float16, int64]
  Reshape: {opsets: [5], input.0: *usual}
  Elu, LeakyRelu, PRelu, Relu, Sigmoid, Tanh: {opsets: [6], input.0: *usual}
  Add, BatchNormalization, Div, Mul, Pow, Sub: {opsets: [7], input.0: *usual}
  Max: {opsets: [8], input.0: *usual}
  Slice: {opsets: [10], input.0: *usual}
  Resize:
    opsets: [11]
    input.0: *usual
    require:
      - check: >-
          mode == 'nearest' or coordinate_transformation_mode in ['half_pixel', 'align_corners']
          or (coordinate_transformation_mode == 'pytorch_half_pixel' and min(Y.shape[-2:]) > 1)
          or (coordinate_transformation_mode == 'asymmetric' and sizes is not None)
        message: a linear Resize must be `half_pixel` or `align_corners`, or `asymmetric` with `sizes`
  Split: {opsets: [13], input.0: *usual}
  GroupNormalization, InstanceNormalization, LayerNormalization, com.microsoft:FusedConv, com.microsoft:QuickGelu:
    input.0: &floats [float32, float16]
  Pad: {opsets: [11], input.0: *floats}
  Where: {T: *floats}
  And: {T: bool}
  Cast: {T1: &numbers [float32, float16, int32, int64], T2: *numbers}
  Shape: {T: *numbers}
  GatherND, Tile: {input.0: [float32, float16, int32, int64, bool]}
  # ONNX Runtime removes the first before it asks the provider, and writes the second as HardSigmoid and Mul.
  Dropout, HardSwish: {input.0: *floats}

limits:
  ArgMax: {require: [not select_last_index]}
  AveragePool, GlobalAveragePool, GlobalMaxPool, MaxPool:
    require:
      - {check: X.rank == 4, message: "it pools over 2 axes, not {X.rank - 2}"}
  AveragePool, MaxPool:
    require:
      - {check: "max(dilations or [1]) == 1", message: "it does not dilate a pool, and the dilations are {dilations}"}
      - &one_output {check: node.outputs == 1, message: it gives only the first output}
  MaxPool: {require: [not storage_order]}
  BatchNormalization:
    input.1: &constant {static: true}
    input.2: *constant
    input.3: *constant
    input.4: *constant
    require: [X.rank == 4, spatial != 0, *one_output]
  Clip: {input.1: *constant, input.2: *constant}
  Concat: {require: [len(ins) >= 2]}
  Conv:
    B: *constant
    require:
      - {check: X.rank <= 4, message: "it takes 1 or 2 spatial axes, not {X.rank - 2}"}
      - {check: "fits_conv([X, W, Y])", message: &too_large no size of a convolution's tensors may be over 16384}
  ConvTranspose:
    W: *constant
    B: *constant
    require:
      - {check: "fits_conv([X, W])", message: *too_large}
      - auto_pad not in ['SAME_UPPER', 'SAME_LOWER']
      - {check: "min(pads or [0]) == max(pads or [0])", message: "the pads {pads} must all be equal"}
      - output_shape is None
      - {check: "max(output_padding or [0]) == 0", message: "it takes no `output_padding`, and that is {output_padding}"}
  DepthToSpace:
    require:
      - {check: mode != 'CRD' or known(input.shape), message: "in the mode CRD the sizes must be fixed, and are {input.shape}"}
  Dropout:
    training_mode: *constant
    require:
      - {check: "training_mode is None or not training_mode.value[0]", message: it does not train}
  Gather:
    require:
      - {check: indices.rank > 0, message: the indices must not be a scalar}
  GatherND:
    indices: *constant
    require:
      - not batch_dims
      - {check: "known(data.shape[:indices.shape[-1]])", message: the sizes of the indexed axes must be fixed}
  Gemm:
    B: *constant
    C: *constant
    require:
      - not transA
      - alpha == 1 and beta == 1
      - {check: "is_row(C, Y.shape[1])", message: "`C` must be one row or one number, and is {C.shape}"}
  GridSample:
    require:
      - X.rank == 4
      - mode in ['linear', 'bilinear']
      - padding_mode != 'reflection' or align_corners == 1
  GroupNormalization, InstanceNormalization, LayerNormalization: {input.1: *constant, input.2: *constant, require: [*one_output]}
  GroupNormalization, LayerNormalization: {require: ["stash_type in [None, 1]"]}
  MatMul:
    require:
      - {check: (A.rank == 1) == (B.rank == 1), message: it does not multiply a vector and a matrix}
  Pad:
    opsets: [11]
    input.1: *constant
    input.2: *constant
    input.3: *constant
    require:
      - mode in ['constant', 'reflect']
      - {check: min(pads.value) >= 0, message: "the pads {pads.value} must not be negative"}
      - {check: "mode == 'constant' or keeps_outer(data, output)", message: it reflects only along the last 2 axes}
  Pow: {require: [X.dtype == Y.dtype]}
  PRelu:
    slope: *constant
    require:
      - X.rank in [3, 4]
      - {check: "known(X.shape[-3])", message: the number of channels must be fixed}
      - check: X.shape[-3] != 1 if prod(slope.shape) == 1 else slope.shape[1:] == [1, 1] and slope.rank == 3
        message: the slope must be [C, 1, 1] or one number, for more than one channel, and is {slope.shape}
  ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, Squeeze, Unsqueeze: {input.1: *constant}
  Reshape:
    input.1: *constant
    require:
      - &fixed {check: "known(ins[0].shape)", message: "the sizes of the input must be fixed, and are {ins[0].shape}"}
      - {check: data.rank > 0 and reshaped.rank > 0, message: it takes and gives no scalar}
  Resize:
    - opsets: [11]
      input.2: *constant
      input.3: *constant
      require:
        - mode in ['nearest', 'linear']
        - check: mode != 'nearest' or (nearest_mode == 'floor' and coordinate_transformation_mode == 'asymmetric')
          message: a nearest Resize must be `asymmetric`, with the `nearest_mode` floor
        - not antialias and not exclude_outside
        - keep_aspect_ratio_policy in [None, 'stretch']
        - {check: "sizes is not None or known(X.shape[-2:])", message: "with `scales`, the last 2 sizes must be fixed"}
        - {check: "keeps_outer(X, Y)", message: it resizes only the last 2 axes}
        - X.rank >= 3
        - check: sizes is not None or grows_evenly(X, Y) or shrinks_evenly(X, Y)
          message: both scales must be whole numbers, or both divide the sizes evenly
  Slice:
    input.1: *constant
    input.2: *constant
    input.3: *constant
    input.4: *constant
    require: [*fixed]
  Softmax: {opsets: [1, 12], require: [*fixed]}
  Split:
    input.1: *constant
    require:
      - node.outputs >= 2
      - check: (len(ins) == 1 and num_outputs is None) or known(input.shape[axis])
        message: the size of the axis must be fixed, and is {input.shape[axis]}
---
core: coreml/neuralnetwork
extends: coreml
source: ONNX Runtime 1.32
doc: What the provider takes with `ModelFormat=NeuralNetwork`, its default. Compared with nothing but its source.
ops:
  ? And, Cast, Ceil, ConvTranspose, Cos, Elu, Erf, Exp, GatherND, Gelu, GridSample, GroupNormalization, HardSigmoid, HardSwish,
    InstanceNormalization, LayerNormalization, Max, ReduceMax, ReduceMin, ReduceProd, Round, Sin, Softplus, Unsqueeze, Where,
    com.microsoft:FusedConv, com.microsoft:QuickGelu
  : []
  ? ArgMax, AveragePool, Clip, Concat, Conv, DepthToSpace, Gemm, GlobalAveragePool, GlobalMaxPool, MatMul, MaxPool, Reciprocal,
    ReduceMean, ReduceSum, Shape, Softmax, Sqrt, Squeeze, Transpose
  : input.0: float32
  Reshape: {opsets: [5], input.0: float32}
  LeakyRelu, PRelu, Relu, Sigmoid, Tanh: {opsets: [6], input.0: float32}
  Add, BatchNormalization, Div, Mul, Pow, Sub: {opsets: [7], input.0: float32}
  Pad, Resize: {opsets: [11], input.0: float32}
  Split: {opsets: [13], input.0: float32}
  Gather: {input.0: [float32, int64]}
  Slice: {opsets: [10], input.0: [float32, int64]}
  Tile: {input.0: [float32, int32, int64, bool], input.1: &constant {static: true}}
  Flatten: {T: float32, require: [input.rank > 0]}
  LRN: {T: float32, require: ["X.rank in [3, 4]"]}
fusions:
  ArgMax with a Cast to int32:
    match: Cast(ArgMax(x, select_last_index=0), to=6)
    rows: {x: float32}
limits:
  AveragePool, MaxPool: {require: [not ceil_mode]}
  Concat:
    require:
      - {check: "ins[0].rank == 4 and axis in [1, -3]", message: it joins only the channels of tensors of rank 4}
  Conv: {W: *constant}
  DepthToSpace: {require: ["mode in [None, 'DCR']"]}
  MatMul: {B: *constant, require: [A.rank == 2 and B.rank == 2]}
  Pad:
    opsets: [11]
    require:
      - mode == 'constant' and constant_value is not None
      - {check: "data.rank >= 2 and keeps_outer(data, output)", message: it pads only the last 2 axes}
  Resize:
    opsets: [11]
    require:
      - X.rank == 4
      - coordinate_transformation_mode == 'asymmetric'
      - {check: "known(X.shape[-2:]) and grows_evenly(X, Y)", message: it only enlarges fixed sizes by whole numbers}
  Shape: {require: [not start and end is None]}
