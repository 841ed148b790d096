# Written by scripts/ort_cores.py.
core: ort/cuda
source: ONNX Runtime main of August 2026 (before 1.30), docs/OperatorKernels.md
doc: What the CUDA provider takes, by a kernel or by a function body. Not compared with a GPU.
complete: true
ir_version: 14
opsets: {ai.onnx: 27, ai.onnx.ml: 5}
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

ops:
  Abs: {opsets: [6, 27]}
  Add: {opsets: [7, 27]}
  Affine: {opsets: [1, 9], input.0: [float16, float32, float64]}
  AffineGrid: {opsets: [20, 20]}
  And: {opsets: [7, 27]}
  ArgMax: {opsets: [1, 27], T: [float16, float32, float64]}
  ArgMin: {opsets: [1, 27], T: [float16, float32, float64]}
  Attention:
    - opsets: [23, 24]
      T1: [bfloat16, float16, float32]
      T2: [bfloat16, float16, float32]
      U: [bfloat16, bool, float16, float32]
    - {opsets: [23, 27], T1: [float16, float32, float64]}
  AveragePool: {opsets: [7, 27]}
  BatchNormalization:
    - {opsets: [7, 13]}
    - {opsets: [14, 14], T: [float16, float32, float64], U: [float16, float32, float64]}
    - opsets: [15, 27]
      T: [float16, float32, float64]
      T1: [float16, float32, float64]
      T2: [float16, float32, float64]
  Bernoulli: {opsets: [15, 27], T1: [float16, float32, float64]}
  BlackmanWindow: {opsets: [17, 18]}
  Cast:
    opsets: [6, 27]
    T1: [floating, integer, bool, float4e2m1, float8e4m3fn, float8e5m2]
    T2: [floating, integer, bool, float4e2m1, float8e4m3fn, float8e5m2]
  CastLike:
    opsets: [15, 27]
    T1: [floating, integer, bool, float4e2m1, float8e4m3fn, float8e5m2]
    T2: [floating, integer, bool, float4e2m1, float8e4m3fn, float8e5m2]
  Ceil: {opsets: [6, 27], T: [float16, float32, float64]}
  Celu: {opsets: [12, 21]}
  CenterCropPad: {opsets: [18, 27], T: [bool, float16, float32, float64]}
  Clip:
    - {opsets: [6, 11], T: float32}
    - {opsets: [12, 12], T: [float16, float32, float64, int8, int64, uint8, uint64]}
    - {opsets: [13, 27]}
  Compress: {opsets: [9, 27], T: [integer, bool, float16, float32, float64]}
  Concat: {opsets: [4, 27], T: [floating, integer, bool]}
  ConcatFromSequence: {opsets: [11, 27], S: [integer, bool, float16, float32, float64]}
  Constant: {opsets: [1, 27]}
  ConstantOfShape: {opsets: [9, 27], T2: [floating, integer, bool]}
  Conv: {opsets: [1, 27]}
  ConvTranspose: {opsets: [1, 27], T: [float16, float32, float64]}
  Cos: {opsets: [7, 27]}
  Crop: {opsets: [1, 9], input.0: [float16, float32, float64]}
  CumSum: {opsets: [11, 27], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  DeformConv: {opsets: [19, 27]}
  DepthToSpace: {opsets: [1, 27], T: [float16, float32, float64]}
  DequantizeLinear:
    - {opsets: [10, 18], T: [int8, uint8]}
    - {opsets: [19, 22], T1: [float8e4m3fn, float8e5m2, int4, int8, uint4, uint8], T2: [float16, float32]}
    - opsets: [23, 27]
      T1: [float8e4m3fn, float8e5m2, int4, int8, uint4, uint8]
      T2: [float16, float32]
      T3: [float16, float32]
  Div: {opsets: [7, 27]}
  Dropout:
    - {opsets: [7, 9]}
    - {opsets: [10, 11]}
    - {opsets: [12, 21]}
  DynamicQuantizeLinear: {opsets: [11, 11]}
  DynamicSlice: {opsets: [1, 9], input.0: [integer, bool, float16, float32, float64]}
  Einsum: {opsets: [12, 27], T: [float16, float32, float64]}
  Elu: {opsets: [6, 21]}
  Equal: {opsets: [7, 27], T: [bool, float16, float32, float64, int32, int64, uint32, uint64]}
  Erf: {opsets: [9, 27]}
  Exp: {opsets: [6, 27]}
  Expand: {opsets: [8, 27], T: [floating, integer, bool]}
  EyeLike: {opsets: [9, 21], T1: [float32, float64, int32, int64, uint64], T2: [float32, float64, int32, int64, uint64]}
  Flatten: {opsets: [1, 27], T: [floating, integer, bool]}
  Floor: {opsets: [6, 27], T: [float16, float32, float64]}
  GRU: {opsets: [7, 27], T: [float16, float32, float64]}
  Gather: {opsets: [1, 27], T: [floating, integer, bool]}
  GatherElements: {opsets: [11, 27], T: [floating, integer, bool]}
  GatherND: {opsets: [11, 27], T: [floating, bool, int64]}
  Gelu: {opsets: [20, 27]}
  Gemm: {opsets: [7, 27], T: floating}
  GlobalAveragePool: {opsets: [1, 27], T: [float16, float32, float64]}
  GlobalMaxPool: {opsets: [1, 27], T: [float16, float32, float64]}
  Greater: {opsets: [7, 27], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  GreaterOrEqual: {opsets: [12, 27], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  GridSample: {opsets: [16, 27], T1: float32, T2: float32}
  GroupNormalization:
    - {opsets: [18, 20], T: [float16, float32, float64]}
    - {opsets: [21, 27]}
  HammingWindow: {opsets: [17, 18]}
  HannWindow: {opsets: [17, 18]}
  HardSigmoid: {opsets: [6, 27]}
  HardSwish: {opsets: [14, 27]}
  Identity:
    - {opsets: [1, 13], T: [floating, integer, bool]}
    - {opsets: [14, 27], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  If:
    - {opsets: [1, 12], V: [integer, bool, float16, float32, float64]}
    - {opsets: [13, 27], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]}
  ImageScaler: {opsets: [1, 9], input.0: [float16, float32, float64]}
  InstanceNormalization: {opsets: [6, 21]}
  IsInf: {opsets: [10, 27]}
  IsNaN: {opsets: [9, 27]}
  LRN: {opsets: [1, 27], T: [float16, float32, float64]}
  LSTM: {opsets: [7, 27], T: [float16, float32, float64]}
  LayerNormalization:
    - {opsets: [1, 16], input.0: floating}
    - {opsets: [17, 27]}
  LeakyRelu: {opsets: [6, 27], T: [float16, float32, float64]}
  Less: {opsets: [7, 27], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  LessOrEqual: {opsets: [12, 27], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  LinearAttention: {opsets: [27, 27]}
  Log: {opsets: [6, 27], T: [float16, float32, float64]}
  LogSoftmax: {opsets: [1, 27], T: [float16, float32, float64]}
  Loop:
    - {opsets: [1, 12], V: [integer, bool, float16, float32, float64]}
    - {opsets: [13, 27], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]}
  LpNormalization: {opsets: [1, 27], T: [bfloat16, float16, float32]}
  MatMul: {opsets: [1, 27], T: floating}
  MatMulInteger: {opsets: [10, 27], T1: int8, T2: int8}
  Max: {opsets: [6, 27], T: [floating, int32, int64, uint32, uint64]}
  MaxPool:
    - {opsets: [1, 7]}
    - {opsets: [8, 21]}
  MeanVarianceNormalization:
    - {opsets: [9, 10]}
    - {opsets: [13, 13], T: [float16, float32, float64]}
    - {opsets: [18, 18], T: [float16, float32, float64]}
  MemcpyFromHost: {input.0: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  MemcpyToHost: {input.0: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  Min: {opsets: [6, 27], T: [floating, int32, int64, uint32, uint64]}
  Mish: {opsets: [18, 27]}
  Mod: {opsets: [10, 27], T: [floating, int32, int64, uint32, uint64]}
  Mul: {opsets: [7, 27]}
  Neg: {opsets: [6, 27]}
  NegativeLogLikelihoodLoss: {opsets: [12, 27], T: [float16, float32, float64]}
  NonZero: {opsets: [9, 27], T: [bool, float16, float32, int32, int64, uint8]}
  Not: {opsets: [1, 27]}
  OneHot: {opsets: [11, 27], T1: [int32, int64], T2: [int32, int64], T3: [float16, float32, int64]}
  Or: {opsets: [7, 27]}
  PRelu:
    - {opsets: [7, 15], T: [float16, float32, float64]}
    - {opsets: [16, 18], T: [float16, float32, float64, int32, int64]}
    - {opsets: [19, 27], T: [float16, float32, float64]}
  Pad:
    - {opsets: [2, 17], T: [bool, float16, float32, float64]}
    - {opsets: [18, 27], T: [bool, float16, float32, float64]}
  ParametricSoftplus: {opsets: [1, 9], input.0: [float16, float32, float64]}
  Pow:
    - {opsets: [7, 11]}
    - {opsets: [12, 27], T1: [floating, int32, int64]}
  QuantizeLinear:
    - {opsets: [10, 22], T1: [float16, float32], T2: [float8e4m3fn, float8e5m2, int4, int8, uint4, uint8]}
    - opsets: [23, 27]
      T1: [float16, float32]
      T2: [float16, float32]
      T3: [float8e4m3fn, float8e5m2, int4, int8, uint4, uint8]
  RMSNormalization: {opsets: [23, 27]}
  RNN: {opsets: [7, 27], T: [float16, float32, float64]}
  RandomNormal: {opsets: [1, 27]}
  RandomNormalLike: {opsets: [1, 27], T1: [floating, integer, bool, string]}
  RandomUniform: {opsets: [1, 27]}
  RandomUniformLike: {opsets: [1, 27], T1: [floating, integer, bool, string]}
  Range: {opsets: [11, 27]}
  Reciprocal: {opsets: [6, 27], T: [float16, float32, float64]}
  ReduceL1:
    - {opsets: [1, 17], T: [float16, float32, float64, int32]}
    - {opsets: [18, 27], T: [floating, int32, int64]}
  ReduceL2:
    - {opsets: [1, 17], T: [float16, float32, float64, int32]}
    - {opsets: [18, 18], T: [floating, int32, int64]}
    - {opsets: [19, 27], T: [float16, float32, float64, int32]}
  ReduceLogSum: {opsets: [1, 27], T: [float16, float32, float64]}
  ReduceLogSumExp:
    - {opsets: [1, 17], T: [float16, float32, float64]}
    - {opsets: [18, 18]}
    - {opsets: [19, 27], T: [float16, float32, float64]}
  ReduceMax: {opsets: [1, 27], T: [float16, float32, float64, int8, int32, int64, uint8]}
  ReduceMean: {opsets: [1, 27], T: [float16, float32, float64, int32]}
  ReduceMin: {opsets: [1, 27], T: [float16, float32, float64, int8, int32, int64, uint8]}
  ReduceProd: {opsets: [1, 27], T: [float16, float32, float64, int32]}
  ReduceSum: {opsets: [1, 27], T: [floating, int32, int64]}
  ReduceSumSquare:
    - {opsets: [1, 17], T: [float16, float32, float64]}
    - {opsets: [18, 27], T: [floating, int32, int64]}
  Relu:
    - {opsets: [6, 17], T: floating}
    - {opsets: [18, 18], T: [floating, int32, int64]}
    - {opsets: [19, 27], T: floating}
  Reshape: {opsets: [1, 27], T: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  Resize:
    - {opsets: [10, 10], T: [float16, float32, float64, int32, uint8]}
    - {opsets: [11, 27], T1: [float16, float32, float64, int32, uint8]}
  ReverseSequence: {opsets: [10, 27], T: [integer, bool, float16, float32, float64]}
  RoiAlign:
    - {opsets: [10, 15], T1: [float32, float64]}
    - {opsets: [16, 27]}
  RotaryEmbedding: {opsets: [23, 27]}
  Round: {opsets: [11, 27], T: [float16, float32, float64]}
  ScaledTanh: {opsets: [1, 9], input.0: [float16, float32, float64]}
  Scan:
    - {opsets: [8, 8], V: [integer, bool, float16, float32, float64, string]}
    - {opsets: [9, 27], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  Scatter: {opsets: [9, 10], T: [integer, bool, float16, float32, float64]}
  ScatterElements: {opsets: [11, 27], T: [floating, integer, bool]}
  ScatterND: {opsets: [11, 27], T: [floating, integer, bool]}
  Selu: {opsets: [6, 21]}
  SequenceAt:
    opsets: [11, 27]
    S: [integer, bool, float16, float32, float64]
    T: [integer, bool, float16, float32, float64]
  SequenceConstruct:
    opsets: [11, 27]
    T: [integer, bool, float16, float32, float64]
    S: [integer, bool, float16, float32, float64]
  SequenceEmpty: {opsets: [11, 27], S: [integer, bool, float16, float32, float64]}
  SequenceErase: {opsets: [11, 27], S: [integer, bool, float16, float32, float64]}
  SequenceInsert: {opsets: [11, 27], S: [integer, bool, float16, float32, float64]}
  SequenceLength: {opsets: [11, 27], S: [integer, bool, float16, float32, float64]}
  SequenceMap: {opsets: [17, 27]}
  Shape: {opsets: [1, 27], T: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  Shrink: {opsets: [9, 27]}
  Sigmoid: {opsets: [6, 27]}
  Sign: {opsets: [13, 27]}
  SimplifiedLayerNormalization: {input.0: floating}
  Sin: {opsets: [7, 27]}
  Size: {opsets: [1, 27], T: [floating, integer, bool, string]}
  Slice:
    - {opsets: [1, 9], T: [integer, bool, float16, float32, float64]}
    - {opsets: [10, 27], T: [floating, integer, bool]}
  Softmax: {opsets: [1, 27]}
  SoftmaxCrossEntropyLoss: {opsets: [12, 27], T: [float16, float32, float64]}
  Softplus: {opsets: [1, 27]}
  Softsign: {opsets: [1, 27]}
  SpaceToDepth: {opsets: [1, 27], T: [float16, float32, float64]}
  Split: {opsets: [2, 27], T: [floating, integer, bool]}
  Sqrt: {opsets: [6, 27]}
  Squeeze: {opsets: [1, 27], T: [floating, integer, bool]}
  Sub: {opsets: [7, 27]}
  Sum: {opsets: [6, 27]}
  Swish: {opsets: [24, 24]}
  Tanh: {opsets: [6, 27]}
  TensorScatter: {opsets: [24, 27], T: [floating, integer, bool]}
  ThresholdedRelu:
    - {opsets: [1, 9], input.0: [float16, float32, float64]}
    - {opsets: [10, 21]}
  Tile: {opsets: [6, 27], T: [floating, int32, int64]}
  TopK: {opsets: [1, 27], T: [floating, int8, int16, int32, int64, uint8]}
  Transpose: {opsets: [1, 27], T: [floating, integer, bool]}
  Trilu: {opsets: [14, 27], T: [floating, integer, bool]}
  Unsqueeze: {opsets: [1, 27], T: [floating, integer, bool]}
  Upsample: {opsets: [7, 9], T: [float16, float32, float64, int32, uint8]}
  Where: {opsets: [9, 27], T: [floating, int32, int64, uint8]}
  Xor: {opsets: [7, 27]}
  ai.onnx.ml:LabelEncoder: {opsets: [2, 5], T1: [float32, float64, int64], T2: [float32, float64, int64]}
  com.microsoft:Attention: {input.0: [bfloat16, float16, float32]}
  com.microsoft:BeamSearch: {input.0: [float16, float32, int32]}
  com.microsoft:BiasAdd: {input.0: [float16, float32]}
  com.microsoft:BiasDropout: {input.0: floating}
  com.microsoft:BiasGelu: {input.0: floating}
  com.microsoft:BiasSoftmax: {input.0: [float16, float32, float64]}
  com.microsoft:BiasSplitGelu: {input.0: [float16, float32]}
  com.microsoft:BitmaskBiasDropout: {input.0: floating}
  com.microsoft:BitmaskDropout: {input.0: floating}
  com.microsoft:CausalConvWithState: {input.0: [bfloat16, float16, float32]}
  com.microsoft:ComplexMul: {input.0: [float16, float32]}
  com.microsoft:ComplexMulConj: {input.0: [float16, float32]}
  com.microsoft:ConvTransposeWithDynamicPads: {input.0: float32}
  com.microsoft:DecoderAttention: {input.0: [float16, float32]}
  com.microsoft:DecoderMaskedMultiHeadAttention: {input.0: [float16, float32]}
  com.microsoft:DecoderMaskedSelfAttention: {input.0: [float16, float32]}
  com.microsoft:DequantizeLinear: {input.0: [int8, uint8], input.1: float16}
  com.microsoft:DequantizeWithOrder: {input.0: int8}
  com.microsoft:DynamicTimeWarping: {input.0: float32}
  com.microsoft:EmbedLayerNormalization: {input.0: int32}
  com.microsoft:FastGelu: {input.0: floating}
  com.microsoft:FusedConv: {input.0: float32}
  com.microsoft:FusedMatMul: {input.0: floating}
  com.microsoft:GatedAdd: {input.0: [bfloat16, float16, float32]}
  com.microsoft:GatedRMSNorm: {input.0: [bfloat16, float16, float32]}
  com.microsoft:GatedRelativePositionBias: {input.0: [float16, float32]}
  com.microsoft:GatherBlockQuantized: {input.0: [int4, uint4, uint8]}
  com.microsoft:Gelu: {input.0: floating}
  com.microsoft:GemmFloat8: {input.0: [bfloat16, float16, float32, float8e4m3fn, float8e5m2]}
  com.microsoft:GemmaRotaryEmbedding: {input.0: float32}
  com.microsoft:GreedySearch: {input.0: int32}
  com.microsoft:GridSample: {input.0: float32, output.0: float32}
  com.microsoft:GroupNorm: {input.0: [float16, float32]}
  com.microsoft:GroupQueryAttention: {input.0: [bfloat16, float16], input.3: [bfloat16, float16, float8e4m3fn, int8]}
  com.microsoft:Inverse: {input.0: [float16, float32, float64]}
  com.microsoft:Irfft: {input.0: [float16, float32, float64]}
  com.microsoft:LinearAttention: {input.0: [bfloat16, float16, float32]}
  com.microsoft:LinearAttentionGate: {input.0: [bfloat16, float16, float32]}
  com.microsoft:LongformerAttention: {input.0: [float16, float32]}
  com.microsoft:MRotaryEmbedding: {input.0: [bfloat16, float16, float32]}
  com.microsoft:MatMulBlockQuantizedFp4Weight: {input.0: [bfloat16, float16]}
  com.microsoft:MatMulBlockQuantizedFp8Weight: {input.0: [bfloat16, float16]}
  com.microsoft:MatMulBnb4: {input.0: [bfloat16, float16, float32]}
  com.microsoft:MatMulNBits: {input.0: [bfloat16, float16, float32]}
  com.microsoft:MoE: {input.0: [bfloat16, float16, float32]}
  com.microsoft:MultiHeadAttention: {input.0: [bfloat16, float16, float32]}
  com.microsoft:NGramRepeatBlock: {input.0: int64}
  com.microsoft:NhwcConv: {input.0: [float16, float32]}
  com.microsoft:PackedAttention: {input.0: [float16, float32]}
  com.microsoft:PackedMultiHeadAttention: {input.0: [float16, float32]}
  com.microsoft:PagedAttention: {input.3: [bfloat16, float16, float8e4m3fn, int8]}
  com.microsoft:QAttention: {input.0: int8, input.1: int8}
  com.microsoft:QMoE: {input.0: [bfloat16, float16], input.3: [bfloat16, float16, float8e4m3fn, float8e8m0]}
  com.microsoft:QOrderedAttention: {input.0: int8}
  com.microsoft:QOrderedGelu: {input.0: int8}
  com.microsoft:QOrderedLayerNormalization: {input.0: int8}
  com.microsoft:QOrderedLongformerAttention: {input.0: int8}
  com.microsoft:QOrderedMatMul: {input.0: int8}
  com.microsoft:QuantizeLinear: {input.0: float16, input.2: [int8, uint8]}
  com.microsoft:QuantizeWithOrder: {input.0: [float16, float32]}
  com.microsoft:QuickGelu: {input.0: floating}
  com.microsoft:RelativePositionBias: {input.0: [float16, float32]}
  com.microsoft:RemovePadding: {input.0: [float16, float32]}
  com.microsoft:RestorePadding: {input.0: [float16, float32]}
  com.microsoft:Rfft: {input.0: [float16, float32, float64]}
  com.microsoft:RotaryEmbedding: {input.0: [bfloat16, float16, float32]}
  com.microsoft:Sampling: {input.0: int32}
  com.microsoft:SkipGroupNorm: {input.0: [float16, float32]}
  com.microsoft:SkipLayerNormalization: {input.0: [bfloat16, float16, float32]}
  com.microsoft:SkipSimplifiedLayerNormalization: {input.0: [bfloat16, float16, float32]}
  com.microsoft:SparseAttention: {input.0: [bfloat16, float16]}
  com.microsoft:TransposeMatMul: {input.0: floating}
  com.microsoft:Trilu: {input.0: [floating, integer, bool]}
  com.microsoft:UnfoldTensor: {input.0: [floating, integer, bool, string]}
  com.microsoft:WhisperBeamSearch: {input.0: [float16, float32, int32]}
