# Written by scripts/tensorrt_core.py.
core: tensorrt
source: onnx-tensorrt 10.1, docs/operators.md
doc: What the ONNX parser takes, as stated for opsets 9 to 20. Not checked on a GPU.

ops:
  Abs: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Acos: {T: [float32, float16, bfloat16, float64]}
  Acosh: {T: [float32, float16, bfloat16, float64]}
  Add: {T: [float32, float16, bfloat16, int32, int64, float64]}
  AffineGrid: []
  And: {T: [bool]}
  ArgMax: {T: [float32, float16, bfloat16, int32, int64, float64]}
  ArgMin: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Asin: {T: [float32, float16, bfloat16, float64]}
  Asinh: {T: [float32, float16, bfloat16, float64]}
  Atan: {T: [float32, float16, bfloat16, float64]}
  Atanh: {T: [float32, float16, bfloat16, float64]}
  AveragePool: {T: [float32, float16, bfloat16, float64], require: ['X.rank in [4, 5]', 'max(dilations or [1]) == 1']}
  BatchNormalization: {T: [float32, float16, bfloat16, float64]}
  Bernoulli: []
  BitShift: []
  BitwiseAnd: []
  BitwiseNot: []
  BitwiseOr: []
  BitwiseXor: []
  BlackmanWindow: []
  Cast:
    T1: [float32, float16, bfloat16, int32, int64, uint8, bool, float64]
    T2: [float32, float16, bfloat16, int32, int64, uint8, bool, float64]
  CastLike:
    T1: [float32, float16, bfloat16, int32, int64, uint8, bool, float64]
    T2: [float32, float16, bfloat16, int32, int64, uint8, bool, float64]
  Ceil: {T: [float32, float16, bfloat16, float64]}
  Col2Im: []
  Celu: {T: [float32, float16, bfloat16, float64]}
  CenterCropPad: []
  Clip: {T: [float32, float16, bfloat16, float64]}
  Compress: []
  Concat: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  ConcatFromSequence: []
  Constant: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  ConstantOfShape: {T2: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Conv: {T: [float32, float16, bfloat16, float64]}
  ConvInteger: []
  ConvTranspose: {T: [float32, float16, bfloat16, float64]}
  Cos: {T: [float32, float16, bfloat16, float64]}
  Cosh: {T: [float32, float16, bfloat16, float64]}
  CumSum: {T: [float32, float16, bfloat16, float64], axis: {static: true}}
  DFT: []
  DeformConv: {T: [float32, float16, float64], require: ['X.rank in [3, 4]']}
  DepthToSpace: {T: [float32, float16, bfloat16, int32, int64, float64]}
  DequantizeLinear: {input.0: [int8, float8e4m3fn, int4]}
  Det: []
  Div: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Dropout: {T: [float32, float16, bfloat16, float64], training_mode: {static: true}}
  DynamicQuantizeLinear: []
  Einsum: {T: [float32, float16, bfloat16, float64]}
  Elu: {T: [float32, float16, bfloat16, float64]}
  Equal: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Erf: {T: [float32, float16, bfloat16, float64]}
  Exp: {T: [float32, float16, bfloat16, float64]}
  Expand: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  EyeLike: {T1: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Flatten: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Floor: {T: [float32, float16, bfloat16, float64]}
  Gather: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  GatherElements: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  GatherND: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Gelu: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Gemm: {T: [float32, float16, bfloat16, float64]}
  GlobalAveragePool: {T: [float32, float16, bfloat16, float64]}
  GlobalLpPool: {T: [float32, float16, bfloat16, float64]}
  GlobalMaxPool: {T: [float32, float16, bfloat16, float64]}
  Greater: {T: [float32, float16, bfloat16, int32, int64, float64]}
  GreaterOrEqual: {T: [float32, float16, bfloat16, int32, int64, float64]}
  GridSample: {T1: [float32, float16, float64], require: [X.rank == 4]}
  GroupNormalization: {T: [float32, float16, bfloat16, float64]}
  GRU: {T: [float32, float16, bfloat16, float64]}
  HammingWindow: []
  HannWindow: []
  HardSigmoid: {T: [float32, float16, bfloat16, float64]}
  HardSwish: {T: [float32, float16, bfloat16, float64]}
  Hardmax: {T: [float32, float16, bfloat16, float64]}
  Identity: {input.0: [float32, float16, bfloat16, int32, int64, bool, float64]}
  If: {V: [float32, float16, bfloat16, int32, int64, bool, float64]}
  ImageScaler: {input.0: [float32, float16, bfloat16, float64]}
  ImageDecoder: []
  InstanceNormalization: {T: [float32, float16, bfloat16, float64]}
  IsInf: {T1: [float32, float16, bfloat16, float64]}
  IsNaN: {T1: [float32, float16, bfloat16, int32, int64, float64]}
  LayerNormalization: {T: [float32, float16, bfloat16, float64], require: [node.outputs == 1]}
  LeakyRelu: {T: [float32, float16, bfloat16, float64]}
  Less: {T: [float32, float16, bfloat16, int32, int64, float64]}
  LessOrEqual: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Log: {T: [float32, float16, bfloat16, float64]}
  LogSoftmax: {T: [float32, float16, bfloat16, float64]}
  Loop: {V: [float32, float16, bfloat16, int32, int64, bool, float64]}
  LRN: {T: [float32, float16, bfloat16, float64]}
  LSTM: {T: [float32, float16, bfloat16, float64], require: [not input_forget, not layout]}
  LpNormalization: {T: [float32, float16, bfloat16, float64]}
  LpPool: {T: [float32, float16, bfloat16, float64], require: ['max(dilations or [1]) == 1']}
  MatMul: {T: [float32, float16, bfloat16, float64]}
  MatMulInteger: []
  Max: {T: [float32, float16, bfloat16, int32, int64, float64]}
  MaxPool:
    T: [float32, float16, bfloat16, float64]
    require: ['X.rank in [4, 5]', 'max(dilations or [1]) == 1', node.outputs == 1]
  MaxRoiPool: []
  MaxUnpool: []
  Mean: {T: [float32, float16, bfloat16, int32, int64, float64]}
  MeanVarianceNormalization: {T: [float32, float16, bfloat16, float64]}
  MelWeightMatrix: []
  Min: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Mish: {T: [float32, float16, float64]}
  Mod: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Mul: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Multinomial: []
  Neg: {T: [float32, float16, bfloat16, int32, int64, float64]}
  NegativeLogLikelihoodLoss: []
  NonMaxSuppression: {input.0: [float32, float16, float64]}
  NonZero: {T: [float32, float16, float64]}
  Not: {T: [bool]}
  OneHot: {T3: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Optional: []
  OptionalGetElement: []
  OptionalHasElement: []
  Or: {T: [bool]}
  Pad: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ParametricSoftplus: {input.0: [float32, float16, bfloat16, float64]}
  Pow: {T: [float32, float16, bfloat16, float64]}
  PRelu: {T: [float32, float16, bfloat16, float64]}
  QLinearConv: []
  QLinearMatMul: []
  QuantizeLinear: {T1: [float32, float16, bfloat16, float64]}
  RandomNormal: {T: [float32, float16, bfloat16, float64]}
  RandomNormalLike: {T1: [float32, float16, bfloat16, float64]}
  RandomUniform: {T: [float32, float16, bfloat16, float64]}
  RandomUniformLike: {T1: [float32, float16, bfloat16, float64]}
  Range: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Reciprocal: {T: [float32, float16, bfloat16, float64]}
  ReduceL1: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ReduceL2: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ReduceLogSum: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ReduceLogSumExp: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ReduceMax: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ReduceMean: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ReduceMin: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ReduceProd: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ReduceSum: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  ReduceSumSquare: {T: [float32, float16, bfloat16, int32, int64, float64], axes: {static: true}}
  RegexFullMatch: []
  Relu: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Reshape: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Resize:
    input.0: [float32, float16, bfloat16, float64]
    require: ['mode in [''nearest'', ''linear'']', 'coordinate_transformation_mode not in [''tf_crop_and_resize'', ''half_pixel_symmetric'']', 'keep_aspect_ratio_policy in [None, ''stretch'']', not antialias]
  ReverseSequence: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  RNN: {T: [float32, float16, bfloat16, float64]}
  RoiAlign: {T1: [float32, float16, float64]}
  Round: {T: [float32, float16, bfloat16, float64]}
  STFT: []
  ScaledTanh: {input.0: [float32, float16, bfloat16, float64]}
  Scan: {V: [float32, float16, bfloat16, float64]}
  Scatter: {T: [float32, float16, bfloat16, int32, int64, float64]}
  ScatterElements: {T: [float32, float16, bfloat16, int32, int64, float64]}
  ScatterND: {T: [float32, float16, bfloat16, int32, int64, float64], require: ['reduction in [None, ''none'']']}
  Selu: {T: [float32, float16, bfloat16, float64]}
  SequenceAt: []
  SequenceConstruct: []
  SequenceEmpty: []
  SequenceErase: []
  SequenceInsert: []
  SequenceLength: []
  SequenceMap: []
  Shape: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Shrink: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Sigmoid: {T: [float32, float16, bfloat16, float64]}
  Sign: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Sin: {T: [float32, float16, bfloat16, float64]}
  Sinh: {T: [float32, float16, bfloat16, float64]}
  Size: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Slice: {T: [float32, float16, bfloat16, int32, int64, bool, float64], axes: {static: true}}
  Softmax: {T: [float32, float16, bfloat16, float64]}
  SoftmaxCrossEntropyLoss: []
  Softplus: {T: [float32, float16, bfloat16, float64]}
  Softsign: {T: [float32, float16, bfloat16, float64]}
  SpaceToDepth: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Split: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  SplitToSequence: []
  Sqrt: {T: [float32, float16, bfloat16, float64]}
  Squeeze: {T: [float32, float16, bfloat16, int32, int64, bool, float64], axes: {static: true}}
  StringConcat: []
  StringNormalizer: []
  StringSplit: []
  Sub: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Sum: {T: [float32, float16, bfloat16, int32, int64, float64]}
  Tan: {T: [float32, float16, bfloat16, float64]}
  Tanh: {T: [float32, float16, bfloat16, float64]}
  TfIdfVectorizer: []
  ThresholdedRelu: {T: [float32, float16, bfloat16, float64]}
  Tile: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  TopK:
    T: [float32, float16, bfloat16, int32, int64, float64]
    require: [sorted != 0, 'K is None or K.value[0] < 3840']
  Transpose: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Trilu: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Unique: []
  Unsqueeze: {T: [float32, float16, bfloat16, int32, int64, bool, float64], axes: {static: true}}
  Upsample: {T: [float32, float16, bfloat16, float64]}
  Where: {T: [float32, float16, bfloat16, int32, int64, bool, float64]}
  Xor: {T: [bool]}
