# Written by scripts/ort_cores.py.
core: ort/cpu
source: ONNX Runtime 1.32.0, the kernel registry
doc: What loads on the CPU provider, by a kernel, by float16 casts or by a function body. Compared with real sessions, on a node for each op and dtype and on public test models.
computes_data: true
complete: true
ir_version: 14
opsets: {ai.onnx: 28, ai.onnx.ml: 5}
limits:
  Conv, ConvTranspose:
    - require:
        - check: auto_pad in ['', 'NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER']
          message: auto_pad is {auto_pad}, and must be NOTSET, VALID, SAME_UPPER or SAME_LOWER
        - {check: "not pads or auto_pad in ['', 'NOTSET']", message: it has both `pads` and `auto_pad`}
        - {check: 'min(pads or [0]) >= 0', message: 'the pads {pads} must not be negative'}
        - check: not strides or not known(W.rank) or len(strides) == W.rank - 2
          message: '{W.rank - 2} spatial axes need as many strides, not {len(strides)}'
        - check: not dilations or not known(W.rank) or len(dilations) == W.rank - 2
          message: '{W.rank - 2} spatial axes need as many dilations, not {len(dilations)}'
  MaxPool, AveragePool, LpPool:
    - require:
        - check: auto_pad in ['', 'NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER']
          message: auto_pad is {auto_pad}, and must be NOTSET, VALID, SAME_UPPER or SAME_LOWER
        - {check: 'min(pads or [0]) >= 0', message: 'the pads {pads} must not be negative'}
        - check: not strides or len(strides) == len(kernel_shape)
          message: a kernel of {kernel_shape} needs {len(kernel_shape)} strides, not {len(strides)}
        - check: all(pad < size for pad, size in zip(pads or [], kernel_shape + kernel_shape))
          message: the pads {pads} must be smaller than the kernel {kernel_shape}
  BatchNormalization:
    - opsets: [14]
      require:
        - check: training_mode or node.outputs == 1
          message: from opset 14, it has more than one output only with `training_mode`
  DepthToSpace: [{opsets: [11], require: ["mode in ['DCR', 'CRD']"]}]
  EyeLike:
    - require:
        - check: not known(input.rank) or input.rank == 2
          message: the input has rank {input.rank}, and must be a matrix
  GridSample:
    - opsets: [16, 19]
      require:
        - check: mode in ['bilinear', 'nearest', 'bicubic']
          message: mode is {mode}, and up to opset 19 it is bilinear, nearest or bicubic; linear and cubic are from opset 20
    - opsets: [20]
      require:
        - check: mode in ['linear', 'nearest', 'cubic']
          message: mode is {mode}, and from opset 20 it is linear, nearest or cubic; bilinear and bicubic are up to opset 19
    - {require: ["padding_mode in ['zeros', 'border', 'reflection']"]}
  NegativeLogLikelihoodLoss:
    - require:
        - check: not known(input.shape) or not known(target.shape) or target.shape == input.shape[:1] + input.shape[2:]
          message: the target is {target.shape}, and must be {input.shape} without its second axis
  SoftmaxCrossEntropyLoss:
    - require:
        - check: not known(scores.shape) or not known(labels.shape) or labels.shape == scores.shape[:1] + scores.shape[2:]
          message: the labels are {labels.shape}, and must be {scores.shape} without its second axis
  Pad: [{require: ["mode in ['constant', 'reflect', 'edge', 'wrap']"]}]
  Resize, Upsample:
    - require:
        - check: mode in ['nearest', 'linear', 'cubic']
          message: mode is {mode}, and must be nearest, linear or cubic
  Resize:
    - opsets: [11]
      require:
        - nearest_mode in ['', 'round_prefer_floor', 'round_prefer_ceil', 'floor', 'ceil']
        - coordinate_transformation_mode in ['half_pixel', 'half_pixel_symmetric', 'pytorch_half_pixel', 'align_corners', 'asymmetric', 'tf_half_pixel_for_nn', 'tf_crop_and_resize']
        - check: not exclude_outside or mode == 'cubic' or (mode == 'linear' and antialias)
          message: '`exclude_outside` needs the mode cubic, or linear with `antialias`'
  RNN, GRU, LSTM:
    - require:
        - {check: hidden_size is not None, message: it needs the attribute `hidden_size`}
        - direction in ['forward', 'reverse', 'bidirectional']
        - {check: not layout, message: 'layout 1, with the batch first, is not supported'}
  Scan:
    - opsets: [9]
      require:
        - check: all(len(each) == num_scan_inputs for each in [scan_input_axes, scan_input_directions] if each)
          message: '`scan_input_axes` and `scan_input_directions` need an item for each of the {num_scan_inputs} scanned inputs'
        - check: all(len(each) == len(final_state_and_scan_outputs) - len(initial_state_and_scan_inputs) + num_scan_inputs for each in [scan_output_axes, scan_output_directions] if each)
          message: '`scan_output_axes` and `scan_output_directions` need an item for each scanned output'
        - check: all(each in [0, 1] for each in (scan_input_directions or []) + (scan_output_directions or []))
          message: a direction is 0 for forward or 1 for reverse
  Split:
    - opsets: [18]
      require:
        - check: split is None or num_outputs is None
          message: it has both the input `split` and the attribute `num_outputs`
        - check: split is not None or num_outputs is not None or not known(input.shape[axis])
          message: from opset 18, it needs either the input `split` or the attribute `num_outputs`
  GRU, LSTM:
    - require:
        - check: clip is None or clip > 0
          message: clip is {clip}, and must be positive; leave it out for no clipping
  RNN:
    - require:
        - check: all(name in ['Relu', 'Tanh', 'Sigmoid', 'Affine', 'LeakyRelu', 'ThresholdedRelu', 'ScaledTanh', 'HardSigmoid', 'Elu', 'Softsign', 'Softplus'] for name in activations[:2 if direction == 'bidirectional' else 1])
          message: the activations {activations} must be spelt as ONNX's ops are, such as Tanh
  LpNormalization: [{require: ['p in [1, 2]']}]
  LRN: [{require: [{check: size % 2 == 1, message: 'size is {size}, and must be odd'}]}]
  com.microsoft:MatMulNBits:
    - require:
        - bits in [2, 4, 8]
        - check: block_size in [2 ** n for n in range(4, 31)]
          message: block_size is {block_size}, and must be a power of two from 16

ops:
  Abs: {opsets: [6, 28], T: [integer, float16, float32, float64]}
  Acos: {opsets: [7, 28], T: [float16, float32]}
  Acosh: {opsets: [9, 28], T: [float16, float32]}
  Add: {opsets: [7, 28], T: [integer, float16, float32, float64]}
  Affine: {opsets: [1, 9], input.0: [float16, float32]}
  AffineGrid: {opsets: [20, 28], T1: [float16, float32, float64]}
  And: {opsets: [7, 28]}
  ArgMax: {opsets: [1, 28], T: [float16, float32, float64, int8, int32, int64, uint8]}
  ArgMin: {opsets: [1, 28], T: [float16, float32, float64, int8, int32, int64, uint8]}
  Asin: {opsets: [7, 28], T: [float16, float32]}
  Asinh: {opsets: [9, 28], T: [float16, float32]}
  Atan: {opsets: [7, 28], T: [float16, float32]}
  Atanh: {opsets: [9, 28], T: [float16, float32]}
  Attention: {opsets: [23, 28], T1: [float16, float32, float64], T2: [float16, float32, float64]}
  AveragePool: {opsets: [7, 28], T: [float16, float32]}
  BatchNormalization:
    - {opsets: [7, 13]}
    - {opsets: [14, 14], T: [float16, float32], U: [float16, float32]}
    - {opsets: [14, 14], T: float64, U: float64}
    - {opsets: [15, 28], T: [float16, float32], T1: [float16, float32], T2: [float16, float32]}
    - {opsets: [15, 28], T: float64, T1: float64, T2: float64}
  Bernoulli: {opsets: [15, 21]}
  BitCast: {opsets: [26, 28], T1: [floating, integer], T2: [floating, integer]}
  BitShift: {opsets: [11, 28]}
  BitwiseAnd: {opsets: [18, 28]}
  BitwiseNot: {opsets: [18, 28]}
  BitwiseOr: {opsets: [18, 28]}
  BitwiseXor: {opsets: [18, 28]}
  BlackmanWindow:
    - {opsets: [17, 18]}
    - {opsets: [19, 28], T2: [integer, float32, float64]}
  Cast:
    opsets: [6, 28]
    T1: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, float8e8m0, int2, int4, string, uint2, uint4]
    T2: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, float8e8m0, int2, int4, string, uint2, uint4]
  CastLike:
    opsets: [15, 28]
    T1: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, float8e8m0, int2, int4, string, uint2, uint4]
    T2: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, float8e8m0, int2, int4, string, uint2, uint4]
  Ceil: {opsets: [6, 28], T: [float16, float32, float64]}
  Celu: {opsets: [12, 28]}
  CenterCropPad:
    - {opsets: [18, 20], T: [bool, float16, float32, float64, int8, int32, int64, uint8, uint32, uint64]}
    - {opsets: [21, 28], T: [floating, bool, int8, int32, int64, uint8, uint32, uint64]}
  Clip:
    - {opsets: [6, 11], T: [float16, float32]}
    - {opsets: [12, 12], T: [float16, float32, float64, int8, int32, int64, uint8, uint32, uint64]}
    - {opsets: [13, 28]}
  Col2Im: {opsets: [18, 28], T: [float16, float32]}
  Compress: {opsets: [9, 28], T: [floating, integer, bool, string]}
  Concat: {opsets: [4, 28], T: [floating, integer, bool, string]}
  ConcatFromSequence: {opsets: [11, 28], S: [integer, bool, float16, float32, float64, string]}
  Constant: {opsets: [1, 28]}
  ConstantOfShape:
    opsets: [9, 28]
    T2: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
  Conv: {opsets: [1, 28], T: [float16, float32]}
  ConvInteger: {opsets: [10, 28]}
  ConvTranspose: {opsets: [1, 28], T: [float16, float32]}
  Cos: {opsets: [7, 28], T: [float16, float32, float64]}
  Cosh: {opsets: [9, 28], T: [float16, float32]}
  Crop: {opsets: [1, 9], input.0: [float16, float32]}
  CumProd: {opsets: [26, 28], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  CumSum: {opsets: [11, 28], T: [float16, float32, float64, int32, int64]}
  DFT: {opsets: [17, 28], T1: [float16, float32, float64]}
  DeformConv: {opsets: [19, 28], T: [float16, float32, float64]}
  DepthToSpace:
    - {opsets: [1, 10], T: [float16, float32, float64]}
    - {opsets: [11, 27], T: [float16, float32, float64, int8, uint8]}
    - {opsets: [28, 28], T: [floating, integer, bool, string]}
  DequantizeLinear:
    - {opsets: [10, 18]}
    - {opsets: [19, 22], T2: [float16, float32]}
    - opsets: [23, 27]
      T1: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int2, int4, int8, int16, int32, uint2, uint4, uint8, uint16]
      T2: [float16, float32]
      T3: [float16, float32]
  Det: {opsets: [11, 28], T: [float16, float32]}
  Div: {opsets: [7, 28], T: [integer, float16, float32, float64]}
  Dropout:
    - {opsets: [7, 9]}
    - {opsets: [10, 11]}
    - {opsets: [12, 28], T: [float16, float32, float64], T1: [float16, float32, float64]}
  DynamicQuantizeLinear: {opsets: [11, 28]}
  DynamicSlice: {opsets: [1, 9], input.0: [integer, bool, float16, float32, float64, string]}
  Einsum: {opsets: [12, 28], T: [floating, int32, int64]}
  Elu:
    - {opsets: [6, 17], T: [float16, float32]}
    - {opsets: [18, 18]}
    - {opsets: [19, 28], T: [float16, float32]}
  Equal: {opsets: [7, 28], T: [integer, bool, float16, float32, float64, string]}
  Erf: {opsets: [9, 28], T: [float16, float32]}
  Exp: {opsets: [6, 28], T: [float16, float32, float64]}
  Expand: {opsets: [8, 28], T: [integer, bool, float16, float32, float64, string]}
  EyeLike:
    opsets: [9, 28]
    T1: [float16, float32, float64, int32, int64, uint64]
    T2: [float16, float32, float64, int32, int64, uint64]
  Flatten: {opsets: [1, 28], T: [floating, integer, bool, string]}
  Floor: {opsets: [6, 28], T: [float16, float32, float64]}
  GRU: {opsets: [7, 28], T: [float16, float32, float64]}
  Gather: {opsets: [1, 28], T: [floating, integer, bool, string]}
  GatherElements: {opsets: [11, 28], T: [floating, integer, bool, string]}
  GatherND: {opsets: [11, 28], T: [floating, integer, bool, string]}
  Gelu: {opsets: [20, 28], T: [float16, float32]}
  Gemm: {opsets: [7, 28], T: [float16, float32, float64]}
  GlobalAveragePool: {opsets: [1, 28], T: [float16, float32]}
  GlobalLpPool: {opsets: [2, 21], T: [float16, float32]}
  GlobalMaxPool: {opsets: [1, 28], T: [float16, float32]}
  Greater: {opsets: [7, 28], T: [integer, float16, float32, float64]}
  GreaterOrEqual: {opsets: [12, 28], T: [integer, float16, float32, float64]}
  GridSample:
    - {opsets: [16, 28], T1: [float16, float32], T2: [float16, float32]}
    - {opsets: [20, 28], T1: float64, T2: float64}
  GroupNormalization: {opsets: [18, 28], T: [float16, float32, float64]}
  HammingWindow:
    - {opsets: [17, 18]}
    - {opsets: [19, 28], T2: [integer, float32, float64]}
  HannWindow:
    - {opsets: [17, 18]}
    - {opsets: [19, 28], T2: [integer, float32, float64]}
  HardSigmoid:
    - {opsets: [6, 17], T: [float16, float32]}
    - {opsets: [18, 18]}
    - {opsets: [19, 28], T: [float16, float32]}
  HardSwish:
    - {opsets: [14, 17], T: [float16, float32]}
    - {opsets: [18, 18]}
    - {opsets: [19, 28], T: [float16, float32]}
  Hardmax: {opsets: [1, 28], T: [float16, float32]}
  Identity:
    - {opsets: [1, 13], T: [floating, integer, bool, string]}
    - {opsets: [14, 28], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]}
    - {input: {static: true}}
  If: {opsets: [1, 28], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]}
  ImageScaler: {opsets: [1, 9], input.0: [float16, float32]}
  InstanceNormalization: {opsets: [6, 28], T: [float16, float32]}
  IsInf: {opsets: [10, 28]}
  IsNaN:
    - {opsets: [9, 19], T1: [float16, float32, float64]}
    - {opsets: [20, 28]}
  LRN: {opsets: [1, 28], T: [float16, float32]}
  LSTM: {opsets: [7, 28], T: [float16, float32, float64]}
  LayerNormalization:
    - {opsets: [1, 16], input.0: [float16, float32], input.1: [float16, float32], output.1: float32}
    - {opsets: [1, 16], input.0: float64, input.1: float64, output.1: float32}
    - {opsets: [1, 16], input.0: bfloat16, input.1: bfloat16, output.1: float32}
    - {opsets: [17, 28], U: float32}
    - {opsets: [17, 28], T: [float16, float32, float64]}
  LeakyRelu:
    - {opsets: [6, 15], T: [float16, float32]}
    - {opsets: [16, 18], T: [float16, float32, float64]}
    - {opsets: [19, 28], T: [float16, float32]}
  Less: {opsets: [7, 28], T: [integer, float16, float32, float64]}
  LessOrEqual: {opsets: [12, 28], T: [integer, float16, float32, float64]}
  LinearAttention: {opsets: [27, 28]}
  Log: {opsets: [6, 28], T: [float16, float32, float64]}
  LogSoftmax: {opsets: [1, 28], T: [float16, float32, float64]}
  Loop:
    opsets: [1, 28]
    V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]
  LpNormalization: {opsets: [1, 28], T: [float16, float32, float64]}
  LpPool: {opsets: [2, 28], T: [float16, float32]}
  MatMul: {opsets: [1, 28], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  MatMulInteger: {opsets: [10, 28]}
  Max:
    - {opsets: [6, 7], T: [float16, float32]}
    - {opsets: [8, 28], T: [float16, float32, float64, int8, int32, int64, uint8, uint32, uint64]}
  MaxPool:
    - {opsets: [1, 7], T: [float16, float32]}
    - {opsets: [8, 28], T: [float16, float32, float64, int8, uint8]}
  MaxRoiPool: {opsets: [1, 21], T: [float16, float32]}
  MaxUnpool: {opsets: [9, 28], T1: [float16, float32]}
  Mean: {opsets: [6, 28], T: [float16, float32]}
  MeanVarianceNormalization:
    - {opsets: [1, 8], input.0: [float16, float32]}
    - {opsets: [9, 10]}
    - {opsets: [11, 12], T: [float16, float32]}
    - {opsets: [13, 13], T: [float16, float32, float64]}
    - {opsets: [14, 17], T: [float16, float32]}
    - {opsets: [18, 18], T: [float16, float32, float64]}
    - {opsets: [19, 28], T: [float16, float32]}
  MelWeightMatrix: {opsets: [17, 28], T2: [float16, float32], T3: [integer, float16, float32, float64]}
  MemcpyFromHost: {input.0: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  MemcpyToHost: {input.0: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  Min:
    - {opsets: [6, 7], T: [float16, float32]}
    - {opsets: [8, 28], T: [float16, float32, float64, int8, int32, int64, uint8, uint32, uint64]}
  Mish:
    - {opsets: [18, 18]}
    - {opsets: [19, 28], T: [float16, float32]}
  Mod: {opsets: [10, 28], T: [integer, float16, float32, float64]}
  Mul: {opsets: [7, 28], T: [integer, float16, float32, float64]}
  Multinomial: {opsets: [7, 21], T1: [float16, float32]}
  Neg: {opsets: [6, 28], T: [float16, float32, float64, int8, int16, int32, int64]}
  NegativeLogLikelihoodLoss: {opsets: [12, 28], T: [float16, float32, float64]}
  NonMaxSuppression: {opsets: [10, 28]}
  NonZero: {opsets: [9, 28], T: [bool, float16, float32, int32, int64, uint8]}
  Not: {opsets: [1, 28]}
  OneHot:
    - {opsets: [9, 28], T1: [float16, float32, int64], T2: int64, T3: [int64, string]}
    - {opsets: [9, 28], T1: [float16, float32, int32, int64], T2: [float16, float32], T3: [float16, float32]}
    - {opsets: [9, 28], T1: int64, T2: [float16, float32], T3: int32}
    - {opsets: [9, 28], T1: int64, T2: int64, T3: [bfloat16, float16, float32]}
    - {opsets: [9, 28], T1: [int32, int64], T2: int32, T3: [float16, float32]}
    - {opsets: [28, 28], T1: int32, T2: int32, T3: bfloat16}
  Optional:
    opsets: [15, 27]
    V: [integer, bool, float16, float32, float64, string]
    O: [integer, bool, float16, float32, float64, string]
  OptionalGetElement:
    opsets: [15, 27]
    O: [integer, bool, float16, float32, float64, string]
    V: [integer, bool, float16, float32, float64, string]
  OptionalHasElement: {opsets: [15, 27], O: [integer, bool, float16, float32, float64, string]}
  Or: {opsets: [7, 28]}
  PRelu:
    - {opsets: [7, 15], T: [float16, float32]}
    - {opsets: [16, 18], T: [float16, float32, float64, int32, int64, uint32]}
    - {opsets: [19, 28], T: [float16, float32]}
  Pad:
    - {opsets: [2, 17], T: [bool, float16, float32, float64, int8, int32, int64, uint8, uint32, uint64]}
    - {opsets: [18, 20], T: [bool, float16, float32, float64, int8, int32, int64, uint8, uint32, uint64]}
    - {opsets: [21, 28], T: [floating, bool, int8, int32, int64, uint8, uint32, uint64]}
  ParametricSoftplus: {opsets: [1, 9], input.0: [float16, float32]}
  Pow:
    - {opsets: [7, 11]}
    - {opsets: [12, 28], T: [float16, float32, float64, int32, int64], T1: [float16, float32, float64, int32, int64]}
  QLinearConv:
    - {opsets: [10, 28], T1: uint8, T3: uint8}
    - {opsets: [10, 28], T1: int8, T2: int8, T3: int8}
  QLinearMatMul:
    - {opsets: [10, 20], T1: uint8, T3: uint8}
    - {opsets: [10, 20], T1: int8, T2: int8, T3: int8}
    - {opsets: [21, 28], TS: [float16, float32], T1: uint8, T2: [int8, uint8], T3: uint8}
    - {opsets: [21, 28], TS: [float16, float32], T1: int8, T2: int8, T3: int8}
  QuantizeLinear:
    - {opsets: [10, 22], T1: [float16, float32]}
    - opsets: [23, 27]
      T1: [float16, float32]
      T2: [float16, float32]
      T3: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int2, int4, int8, int16, uint2, uint4, uint8, uint16]
  RMSNormalization: {opsets: [23, 28], V: [float16, float32, float64]}
  RNN: {opsets: [7, 28], T: [float16, float32]}
  RandomNormal: {opsets: [1, 21], T: [float32, float64]}
  RandomNormalLike: {opsets: [1, 21], T1: [integer, bool, float16, float32, float64, string]}
  RandomUniform: {opsets: [1, 21], T: [float32, float64]}
  RandomUniformLike: {opsets: [1, 21], T1: [integer, bool, float16, float32, float64, string]}
  Range: {opsets: [11, 28]}
  Reciprocal: {opsets: [6, 28], T: [float16, float32, float64]}
  ReduceL1: {opsets: [1, 28], T: [float16, float32, float64, int32, int64]}
  ReduceL2: {opsets: [1, 28], T: [float16, float32, float64, int32, int64]}
  ReduceLogSum:
    - {opsets: [1, 27], T: [float16, float32, float64, int32, int64]}
    - {opsets: [28, 28], T: [float16, float32, float64]}
  ReduceLogSumExp:
    - {opsets: [1, 17], T: [float16, float32, float64, int32, int64]}
    - {opsets: [18, 18]}
    - {opsets: [19, 27], T: [float16, float32, float64, int32, int64]}
    - {opsets: [28, 28]}
  ReduceMax: {opsets: [1, 28], T: [bool, float16, float32, float64, int8, int32, int64, uint8]}
  ReduceMean: {opsets: [1, 28], T: [float16, float32, float64, int32, int64]}
  ReduceMin: {opsets: [1, 28], T: [bool, float16, float32, float64, int8, int32, int64, uint8]}
  ReduceProd: {opsets: [1, 28], T: [float16, float32, float64, int32, int64]}
  ReduceSum: {opsets: [1, 28], T: [float16, float32, float64, int32, int64]}
  ReduceSumSquare: {opsets: [1, 28], T: [float16, float32, float64, int32, int64]}
  RegexFullMatch: {opsets: [20, 28]}
  Relu:
    - {opsets: [6, 17], T: [float16, float32, float64, int8, int32]}
    - {opsets: [18, 18], T: [float16, float32, float64, int8, int32, int64]}
    - {opsets: [19, 28], T: [float16, float32, float64, int8, int32]}
  Reshape:
    - {opsets: [1, 20], T: [floating, integer, bool, string]}
    - {opsets: [21, 28], T: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]}
  Resize:
    - {opsets: [10, 10], T: [float16, float32, int8, int32, uint8]}
    - {opsets: [11, 28], T1: [float16, float32, int8, int32, uint8]}
  ReverseSequence: {opsets: [10, 28], T: [floating, integer, bool, string]}
  RoiAlign: {opsets: [10, 21]}
  RotaryEmbedding: {opsets: [23, 28], T: [float16, float32]}
  Round: {opsets: [11, 28], T: [float16, float32, float64]}
  STFT: {opsets: [17, 28], T1: [float16, float32, float64]}
  Scale: {opsets: [1, 9], input.0: [float16, float32]}
  ScaledTanh: {opsets: [1, 9], input.0: [float16, float32]}
  Scan:
    - {opsets: [8, 8], V: [integer, bool, float16, float32, float64, string]}
    - {opsets: [9, 28], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]}
  Scatter: {opsets: [9, 10], T: [integer, bool, float16, float32, float64, string]}
  ScatterElements: {opsets: [11, 28], T: [floating, integer, bool, string]}
  ScatterND: {opsets: [11, 28], T: [floating, integer, bool, string]}
  Selu:
    - {opsets: [6, 17], T: [float16, float32]}
    - {opsets: [18, 18]}
    - {opsets: [19, 28], T: [float16, float32]}
  SequenceAt:
    opsets: [11, 28]
    S: [integer, bool, float16, float32, float64, string]
    T: [integer, bool, float16, float32, float64, string]
  SequenceConstruct:
    opsets: [11, 28]
    T: [integer, bool, float16, float32, float64, string]
    S: [integer, bool, float16, float32, float64, string]
  SequenceEmpty: {opsets: [11, 28], S: [integer, bool, float16, float32, float64, string]}
  SequenceErase: {opsets: [11, 28], S: [integer, bool, float16, float32, float64, string]}
  SequenceInsert: {opsets: [11, 28], S: [integer, bool, float16, float32, float64, string]}
  SequenceLength: {opsets: [11, 28], S: [integer, bool, float16, float32, float64, string]}
  SequenceMap: {opsets: [17, 28]}
  Shape:
    - {opsets: [1, 20], T: [floating, integer, bool, string]}
    - {opsets: [21, 28], T: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]}
  Shrink: {opsets: [9, 28]}
  Sigmoid: {opsets: [6, 28], T: [float16, float32, float64]}
  Sign: {opsets: [9, 28]}
  SimplifiedLayerNormalization:
    - {input.0: [float16, float32], input.1: [float16, float32], output.1: float32}
    - {input.0: float64, input.1: float64, output.1: float32}
    - {input.0: bfloat16, input.1: bfloat16, output.1: float32}
  Sin: {opsets: [7, 28], T: [float16, float32, float64]}
  Sinh: {opsets: [9, 28], T: [float16, float32]}
  Size: {opsets: [1, 28], T: [integer, bool, float16, float32, float64, string]}
  Slice:
    - {opsets: [1, 9], T: [integer, bool, float16, float32, float64, string]}
    - {opsets: [10, 28], T: [floating, integer, bool, string]}
  Softmax: {opsets: [1, 28], T: [float16, float32, float64]}
  SoftmaxCrossEntropyLoss: {opsets: [12, 28], T: [float16, float32, float64]}
  Softplus:
    - {opsets: [1, 17], T: [float16, float32]}
    - {opsets: [18, 18]}
    - {opsets: [19, 28], T: [float16, float32]}
  Softsign:
    - {opsets: [1, 17], T: [float16, float32]}
    - {opsets: [18, 18]}
    - {opsets: [19, 28], T: [float16, float32]}
  SpaceToDepth:
    - {opsets: [1, 27], T: [float16, float32, float64, int8, uint8]}
    - {opsets: [28, 28], T: [floating, integer, bool, string]}
  Split: {opsets: [2, 28], T: [floating, integer, bool, string]}
  SplitToSequence:
    opsets: [11, 28]
    T: [bool, float16, float32, float64, int32, int64, string]
    S: [floating, integer, bool, string]
  Sqrt: {opsets: [6, 28], T: [float16, float32, float64]}
  Squeeze: {opsets: [1, 28], T: [floating, integer, bool, string]}
  StringConcat: {opsets: [20, 28]}
  StringNormalizer: {opsets: [10, 28]}
  StringSplit: {opsets: [20, 28]}
  Sub: {opsets: [7, 28], T: [integer, float16, float32, float64]}
  Sum: {opsets: [6, 28], T: [float16, float32, float64]}
  Swish: {opsets: [24, 24], T: [float16, float32, float64]}
  Tan: {opsets: [7, 28], T: [float16, float32]}
  Tanh: {opsets: [6, 28], T: [float16, float32, float64]}
  TensorScatter: {opsets: [24, 28], T: [floating, integer, bool]}
  TfIdfVectorizer: {opsets: [9, 28]}
  ThresholdedRelu:
    - {opsets: [1, 9], input.0: [float16, float32]}
    - {opsets: [10, 17], T: [float16, float32]}
    - {opsets: [18, 18]}
    - {opsets: [19, 28], T: [float16, float32]}
  Tile: {opsets: [6, 28], T: [integer, bool, float16, float32, float64, string]}
  TopK: {opsets: [1, 28], T: [float16, float32, float64, int8, int16, int32, int64, uint8]}
  Transpose:
    opsets: [1, 28]
    T: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int2, int4, string, uint2, uint4]
  Trilu: {opsets: [14, 28], T: [bool, float16, float32, float64, int32, int64]}
  Unique: {opsets: [11, 28], T: [floating, int8, int64, string]}
  Unsqueeze: {opsets: [1, 28], T: [floating, integer, bool, string]}
  Upsample: {opsets: [7, 9], T: [float16, float32, int8, int32, uint8]}
  Where: {opsets: [9, 28], T: [float16, float32, float64, int8, int32, int64, string, uint8, uint32]}
  Xor: {opsets: [7, 28]}
  ai.onnx.ml:ArrayFeatureExtractor: {opsets: [1, 5]}
  ai.onnx.ml:Binarizer: {opsets: [1, 5], T: float32}
  ai.onnx.ml:CastMap: {opsets: [1, 5]}
  ai.onnx.ml:CategoryMapper: {opsets: [1, 5]}
  ai.onnx.ml:DictVectorizer:
    - {opsets: [1, 5], T1: int64, T2: int64}
    - {opsets: [1, 5], T1: float32, T2: float32}
    - {opsets: [1, 5], T1: float64, T2: float64}
    - {opsets: [1, 5], T1: string, T2: string}
  ai.onnx.ml:FeatureVectorizer: {opsets: [1, 5]}
  ai.onnx.ml:Imputer: {opsets: [1, 5], T: [float32, int64]}
  ai.onnx.ml:LabelEncoder:
    - {opsets: [1, 3]}
    - {opsets: [4, 5], T1: [float32, float64, int64, string], T2: [int64, string]}
    - {opsets: [4, 5], T1: [float32, int64, string], T2: float32}
    - {opsets: [4, 5], T1: string, T2: int16}
    - {opsets: [4, 5], T1: [float64, int64, string], T2: float64}
  ai.onnx.ml:LinearClassifier: {opsets: [1, 5]}
  ai.onnx.ml:LinearRegressor: {opsets: [1, 5], T: float32}
  ai.onnx.ml:Normalizer: {opsets: [1, 5]}
  ai.onnx.ml:OneHotEncoder: {opsets: [1, 5], T: [float32, float64, int64, string]}
  ai.onnx.ml:SVMClassifier: {opsets: [1, 5]}
  ai.onnx.ml:SVMRegressor: {opsets: [1, 5], T: float32}
  ai.onnx.ml:Scaler: {opsets: [1, 5]}
  ai.onnx.ml:TreeEnsemble: {opsets: [5, 5]}
  ai.onnx.ml:TreeEnsembleClassifier: {opsets: [1, 4]}
  ai.onnx.ml:TreeEnsembleRegressor: {opsets: [1, 4], T: [float32, float64]}
  ai.onnx.ml:ZipMap: {opsets: [1, 5]}
  com.microsoft:Attention: {input.0: [float16, float32]}
  com.microsoft:AttnLSTM: {input.0: [float32, float64]}
  com.microsoft:BeamSearch: {input.0: [float16, float32, int32]}
  com.microsoft:BiasGelu: {input.0: [float16, float32]}
  com.microsoft:BifurcationDetector: {input.0: int64}
  com.microsoft:BranchwiseRMSNorm: {input.0: [bfloat16, float16, float32]}
  com.microsoft:CDist: {input.0: [float32, float64]}
  com.microsoft:CausalConvWithState: {input.0: [float16, float32]}
  com.microsoft:ConvTransposeWithDynamicPads: {input.0: [float16, float32]}
  com.microsoft:CropAndResize: {input.0: [float16, float32]}
  com.microsoft:DecoderMaskedMultiHeadAttention: {input.0: [float16, float32]}
  com.microsoft:DequantizeLinear: {input.0: [int4, int8, int16, int32, uint4, uint8, uint16]}
  com.microsoft:DynamicQuantizeLSTM: {input.0: float32}
  com.microsoft:DynamicQuantizeMatMul: {input.0: float32}
  com.microsoft:DynamicTimeWarping: {input.0: float32}
  com.microsoft:EmbedLayerNormalization: {input.0: int32}
  com.microsoft:EngramGate: {input.0: [float16, float32]}
  com.microsoft:ExpandDims: {input.0: [integer, bool, float16, float32, float64, string]}
  com.microsoft:FastGelu: {input.0: [float16, float32]}
  com.microsoft:FusedConv: {input.0: [float16, float32]}
  com.microsoft:FusedGemm: {input.0: [float16, float32]}
  com.microsoft:FusedMatMul: {input.0: [float16, float32, float64]}
  com.microsoft:GatedAdd: {input.0: [float16, float32]}
  com.microsoft:GatedDeltaNet: {input.0: [bfloat16, float16, float32]}
  com.microsoft:GatedRMSNorm: {input.0: [bfloat16, float16, float32]}
  com.microsoft:GatherBlockQuantized: {input.2: [float16, float32]}
  com.microsoft:GatherND: {input.0: [integer, bool, float16, float32, float64, string]}
  com.microsoft:GatherPacked: {input.0: uint8}
  com.microsoft:Gelu: {input.0: [float16, float32]}
  com.microsoft:GreedySearch: {input.0: int32}
  com.microsoft:GridSample: {input.0: [float16, float32], output.0: [float16, float32]}
  com.microsoft:GroupQueryAttention: {input.0: [float16, float32], input.3: [float16, float32, int8, uint8]}
  com.microsoft:HyperConnectionPostMix: {input.0: [bfloat16, float16, float32]}
  com.microsoft:HyperConnectionPreMix: {input.0: [bfloat16, float16, float32]}
  com.microsoft:Inverse: {input.0: [float16, float32, float64]}
  com.microsoft:LinearAttention: {input.0: [float16, float32]}
  com.microsoft:LinearAttentionGate: {input.0: [bfloat16, float16, float32]}
  com.microsoft:MRotaryEmbedding: {input.0: [float16, float32]}
  com.microsoft:MatMulBnb4: {input.0: [float16, float32]}
  com.microsoft:MatMulFpQ4: {input.0: float32}
  com.microsoft:MatMulInteger16: {input.0: int16, input.1: int16, output.0: int32}
  com.microsoft:MatMulIntegerToFloat:
    - {input.0: uint8}
    - {input.0: int8, input.1: int8}
  com.microsoft:MatMulNBits: {input.0: [float16, float32], input.3: [float16, float32, uint8]}
  com.microsoft:MaxpoolWithMask: {input.0: float32}
  com.microsoft:MoE: {input.0: [float16, float32]}
  com.microsoft:MoEGroupRouter: {input.0: [bfloat16, float16, float32]}
  com.microsoft:MultiHeadAttention: {input.0: [float16, float32]}
  com.microsoft:MurmurHash3: {input.0: [float32, float64, int32, int64, string, uint32, uint64]}
  com.microsoft:NGramHashMapping: {input.0: [int32, int64]}
  com.microsoft:NGramRepeatBlock: {input.0: int64}
  com.microsoft:NhwcMaxPool: {input.0: [int8, uint8]}
  com.microsoft:Pad: {input.0: [float16, float32]}
  com.microsoft:QAttention: {input.0: uint8}
  com.microsoft:QEmbedLayerNormalization: {input.0: int32}
  com.microsoft:QGemm:
    - {input.0: int8, input.3: int8, input.8: int8, output.0: [float32, int8]}
    - {input.0: uint8, input.8: uint8, output.0: [float32, uint8]}
  com.microsoft:QLinearAdd: {input.0: [int8, uint8]}
  com.microsoft:QLinearAveragePool: {input.0: [int8, uint8]}
  com.microsoft:QLinearConcat: {input.0: float32}
  com.microsoft:QLinearConv:
    - {input.0: uint8, input.7: uint8}
    - {input.0: int8, input.3: int8, input.7: int8}
  com.microsoft:QLinearGlobalAveragePool: {input.0: [int8, uint8]}
  com.microsoft:QLinearLeakyRelu: {input.0: [int8, uint8]}
  com.microsoft:QLinearMul: {input.0: [int8, uint8]}
  com.microsoft:QLinearSigmoid: {input.0: [int8, uint8]}
  com.microsoft:QLinearSoftmax: {input.0: [int8, uint8]}
  com.microsoft:QLinearWhere: {input.0: bool}
  com.microsoft:QMoE:
    - {input.0: [float16, float32], input.2: uint8, input.3: [float16, float32, float8e4m3fn, float8e8m0]}
    - {input.0: bfloat16, input.2: uint8, input.3: [bfloat16, float8e4m3fn, float8e8m0]}
  com.microsoft:QuantizeLinear: {input.0: [float16, float32]}
  com.microsoft:QuickGelu: {input.0: [float16, float32]}
  com.microsoft:Range: {input.0: [float32, float64, int16, int32, int64]}
  com.microsoft:RotaryEmbedding: {input.0: [float16, float32]}
  com.microsoft:SampleOp: {input.0: [float16, float32]}
  com.microsoft:Sampling: {input.0: int32}
  com.microsoft:ScaledSiLU: {input.0: [bfloat16, float16, float32]}
  com.microsoft:SkipLayerNormalization: {input.0: [bfloat16, float16, float32]}
  com.microsoft:SkipSimplifiedLayerNormalization: {input.0: [bfloat16, float16, float32]}
  com.microsoft:SparseAttention: {input.0: [float16, float32]}
  com.microsoft:SparseToDenseMatMul: {input.0: [float32, float64, int32, int64, uint32, uint64]}
  com.microsoft:Tokenizer: {input.0: string}
  com.microsoft:TransposeMatMul: {input.0: [float16, float32]}
  com.microsoft:Trilu: {input.0: [float16, float32, float64, int64]}
  com.microsoft:UnfoldTensor: {input.0: [floating, integer, bool, string]}
  com.microsoft:Unique: {input.0: [float16, float32]}
  com.microsoft:VarlenCausalConvWithState: {input.0: [bfloat16, float16, float32]}
  com.microsoft:VarlenNGramHashMapping: {input.0: [int32, int64]}
  com.microsoft:WhisperBeamSearch: {input.0: [float16, float32, int32]}
  com.microsoft:WordConvEmbedding: {input.0: int32}
  com.microsoft.nchwc:AveragePool: {input.0: float32}
  com.microsoft.nchwc:Conv: {input.0: float32}
  com.microsoft.nchwc:GlobalAveragePool: {input.0: float32}
  com.microsoft.nchwc:GlobalMaxPool: {input.0: float32}
  com.microsoft.nchwc:MaxPool: {input.0: float32}
  com.microsoft.nchwc:ReorderInput: {input.0: float32}
  com.microsoft.nchwc:ReorderOutput: {input.0: float32}
  com.microsoft.nchwc:Upsample: {input.0: float32}
