# Written by scripts/ort_cores.py.
core: ort/cuda
source: ONNX Runtime main at 51b678f (July 2025, before 1.23), docs/OperatorKernels.md
doc: What the CUDA provider takes, by a kernel or by a function body. Not checked on a GPU.
complete: true

ops:
  Abs: {opsets: [6, 23]}
  Add: {opsets: [7, 23]}
  Affine: {input.0: [float16, float32, float64]}
  And: {opsets: [7, 23]}
  ArgMax: {opsets: [1, 23], T: [float16, float32, float64]}
  ArgMin: {opsets: [1, 23], T: [float16, float32, float64]}
  AveragePool: {opsets: [7, 18]}
  BatchNormalization:
    - {opsets: [7, 13]}
    - {opsets: [14, 14], T: [float16, float32, float64], U: [float16, float32, float64]}
    - opsets: [15, 23]
      T: [float16, float32, float64]
      T1: [float16, float32, float64]
      T2: [float16, float32, float64]
  Bernoulli: {opsets: [15, 20]}
  BlackmanWindow: {opsets: [17, 18]}
  Cast:
    opsets: [6, 20]
    T1: [floating, integer, bool, float8e4m3fn, float8e5m2]
    T2: [floating, integer, bool, float8e4m3fn, float8e5m2]
  CastLike:
    opsets: [15, 20]
    T1: [floating, integer, bool, float8e4m3fn, float8e5m2]
    T2: [floating, integer, bool, float8e4m3fn, float8e5m2]
  Ceil: {opsets: [6, 23], T: [float16, float32, float64]}
  Celu: {opsets: [12, 21]}
  CenterCropPad: {opsets: [18, 18], T: [bool, float16, float32, float64]}
  Clip:
    - {opsets: [6, 11], T: float32}
    - {opsets: [12, 12], T: [float16, float32, float64, int8, int64, uint8, uint64]}
    - {opsets: [13, 20]}
    - {opsets: [21, 23], T: [float16, float32, float64, int8, int32, int64, uint8, uint64]}
  Compress: {opsets: [9, 23], T: [integer, bool, float16, float32, float64]}
  Concat: {opsets: [4, 23], T: [floating, integer, bool]}
  ConcatFromSequence: {opsets: [11, 23], S: [integer, bool, float16, float32, float64]}
  Constant: {opsets: [1, 23]}
  ConstantOfShape: {opsets: [9, 19]}
  Conv: {opsets: [1, 21]}
  ConvTranspose: {opsets: [1, 21]}
  Cos: {opsets: [7, 21]}
  Crop: {input.0: [float16, float32, float64]}
  CumSum: {opsets: [11, 23], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  DepthToSpace: {opsets: [1, 23], T: [float16, float32, float64]}
  DequantizeLinear:
    - {opsets: [10, 18], T: [int8, uint8]}
    - {opsets: [19, 22], T1: [float8e4m3fn, float8e5m2, int4, int8, uint4, uint8], T2: [float16, float32]}
  Div: {opsets: [7, 23]}
  Dropout:
    - {opsets: [7, 9]}
    - {opsets: [10, 11]}
    - {opsets: [12, 21]}
  DynamicQuantizeLinear: {opsets: [11, 11]}
  DynamicSlice: {input.0: [integer, bool, float16, float32, float64]}
  Einsum: {opsets: [12, 23], T: [float16, float32, float64]}
  Elu: {opsets: [6, 21]}
  Equal: {opsets: [7, 18], T: [bool, float16, float32, float64, int32, int64, uint32, uint64]}
  Erf: {opsets: [9, 23]}
  Exp: {opsets: [6, 23]}
  Expand: {opsets: [8, 23], T: [floating, integer, bool]}
  EyeLike: {opsets: [9, 21], T1: [float32, float64, int32, int64, uint64], T2: [float32, float64, int32, int64, uint64]}
  Flatten: {opsets: [1, 20], T: [floating, integer, bool]}
  Floor: {opsets: [6, 23], T: [float16, float32, float64]}
  GRU: {opsets: [7, 21]}
  Gather: {opsets: [1, 23], T: [floating, integer, bool]}
  GatherElements: {opsets: [11, 23], T: [floating, integer, bool]}
  GatherND: {opsets: [11, 23], T: [floating, bool, int64]}
  Gelu:
    - {opsets: [20, 20]}
    - {opsets: [21, 23], T: [float16, float32, float64]}
  Gemm: {opsets: [7, 23], T: floating}
  GlobalAveragePool: {opsets: [1, 21]}
  GlobalMaxPool: {opsets: [1, 21]}
  Greater: {opsets: [7, 23], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  GreaterOrEqual: {opsets: [12, 23], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  GridSample: {opsets: [16, 19], T1: float32, T2: float32}
  GroupNormalization: {opsets: [18, 20], T: [float16, float32, float64]}
  HammingWindow: {opsets: [17, 18]}
  HannWindow: {opsets: [17, 18]}
  HardSigmoid: {opsets: [6, 21]}
  HardSwish: {opsets: [14, 21]}
  Identity:
    - {opsets: [1, 13], T: [floating, integer, bool]}
    - {opsets: [14, 20], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  If:
    - {opsets: [1, 12], V: [integer, bool, float16, float32, float64]}
    - {opsets: [13, 20], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]}
  ImageScaler: {input.0: [float16, float32, float64]}
  InstanceNormalization: {opsets: [6, 21]}
  IsInf: {opsets: [10, 23]}
  IsNaN: {opsets: [9, 23]}
  LRN: {opsets: [1, 23], T: [float16, float32, float64]}
  LSTM: {opsets: [7, 21]}
  LayerNormalization:
    - {opsets: [1, 16], input.0: floating}
    - {opsets: [17, 18]}
    - {opsets: [19, 23], U: float32}
  LeakyRelu: {opsets: [6, 23], T: [float16, float32, float64]}
  Less: {opsets: [7, 23], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  LessOrEqual: {opsets: [12, 23], T: [float16, float32, float64, int32, int64, uint32, uint64]}
  Log: {opsets: [6, 23], T: [float16, float32, float64]}
  LogSoftmax: {opsets: [1, 23], T: [float16, float32, float64]}
  Loop:
    - {opsets: [1, 12], V: [integer, bool, float16, float32, float64]}
    - {opsets: [13, 20], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, string]}
  MatMul: {opsets: [1, 23], T: floating}
  MatMulInteger: {opsets: [10, 23], T1: int8, T2: int8}
  Max: {opsets: [6, 23], T: [floating, int32, int64, uint32, uint64]}
  MaxPool:
    - {opsets: [1, 7]}
    - {opsets: [8, 21]}
  MeanVarianceNormalization:
    - {opsets: [9, 10]}
    - {opsets: [13, 13], T: [float16, float32, float64]}
    - {opsets: [18, 18], T: [float16, float32, float64]}
  MemcpyFromHost: {input.0: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  MemcpyToHost: {input.0: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  Min: {opsets: [6, 23], T: [floating, int32, int64, uint32, uint64]}
  Mish: {opsets: [18, 21]}
  Mod: {opsets: [10, 23], T: [floating, int32, int64, uint32, uint64]}
  Mul: {opsets: [7, 23]}
  Neg: {opsets: [6, 23]}
  NegativeLogLikelihoodLoss: {opsets: [12, 20]}
  NonZero: {opsets: [9, 23], T: [bool, float16, float32, int32, int64, uint8]}
  Not: {opsets: [1, 23]}
  OneHot: {opsets: [11, 23], T1: [int32, int64], T2: [int32, int64], T3: [float16, float32, int64]}
  Or: {opsets: [7, 23]}
  PRelu:
    - {opsets: [7, 15], T: [float16, float32, float64]}
    - {opsets: [16, 18], T: [float16, float32, float64, int32, int64]}
    - {opsets: [19, 23], T: [float16, float32, float64]}
  Pad:
    - {opsets: [2, 17], T: [bool, float16, float32, float64]}
    - {opsets: [18, 18], T: [bool, float16, float32, float64]}
  ParametricSoftplus: {input.0: [float16, float32, float64]}
  Pow:
    - {opsets: [7, 11]}
    - {opsets: [12, 23], T: [float16, float32, float64, int32, int64], T1: [float16, float32, float64, int32, int64]}
  QuantizeLinear: {opsets: [10, 22], T1: [float16, float32], T2: [float8e4m3fn, float8e5m2, int4, int8, uint4, uint8]}
  RMSNormalization: {opsets: [23, 23]}
  RNN: {opsets: [7, 21]}
  RandomNormal: {opsets: [1, 21]}
  RandomNormalLike: {opsets: [1, 21], T1: [integer, bool, float16, float32, float64, string]}
  RandomUniform: {opsets: [1, 21]}
  RandomUniformLike: {opsets: [1, 21], T1: [integer, bool, float16, float32, float64, string]}
  Range: {opsets: [11, 23]}
  Reciprocal: {opsets: [6, 23], T: [float16, float32, float64]}
  ReduceL1:
    - {opsets: [1, 17], T: [float16, float32, float64, int32]}
    - {opsets: [18, 23], T: [floating, int32, int64]}
  ReduceL2:
    - {opsets: [1, 17], T: [float16, float32, float64, int32]}
    - {opsets: [18, 18], T: [floating, int32, int64]}
    - {opsets: [19, 23], T: [float16, float32, float64, int32]}
  ReduceLogSum: {opsets: [1, 23], T: [float16, float32, float64]}
  ReduceLogSumExp:
    - {opsets: [1, 17], T: [float16, float32, float64]}
    - {opsets: [18, 18]}
    - {opsets: [19, 23], T: [float16, float32, float64]}
  ReduceMax: {opsets: [1, 19], T: [float16, float32, float64, int32, int64]}
  ReduceMean: {opsets: [1, 23], T: [float16, float32, float64, int32]}
  ReduceMin: {opsets: [1, 19], T: [float16, float32, float64, int8, int32, int64, uint8]}
  ReduceProd: {opsets: [1, 23], T: [float16, float32, float64, int32]}
  ReduceSum: {opsets: [1, 23], T: [floating, int32, int64]}
  ReduceSumSquare:
    - {opsets: [1, 17], T: [float16, float32, float64]}
    - {opsets: [18, 23], T: [floating, int32, int64]}
  Relu:
    - {opsets: [6, 17], T: floating}
    - {opsets: [18, 18], T: [floating, int32, int64]}
    - {opsets: [19, 23], T: floating}
  Reshape: {opsets: [1, 20], T: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  Resize:
    - {opsets: [10, 10], T: [float16, float32, float64, int32, uint8]}
    - {opsets: [11, 18], T1: [float16, float32, float64, int32, uint8]}
  ReverseSequence: {opsets: [10, 23], T: [integer, bool, float16, float32, float64]}
  RoiAlign: {opsets: [10, 15], T1: [float32, float64]}
  RotaryEmbedding: {opsets: [23, 23]}
  Round: {opsets: [11, 21]}
  ScaledTanh: {input.0: [float16, float32, float64]}
  Scan:
    - {opsets: [8, 8], V: [integer, bool, float16, float32, float64, string]}
    - {opsets: [9, 20], V: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  Scatter: {opsets: [9, 10], T: [integer, bool, float16, float32, float64]}
  ScatterElements: {opsets: [11, 23], T: [floating, integer, bool]}
  ScatterND: {opsets: [11, 23], T: [floating, integer, bool]}
  Selu: {opsets: [6, 21]}
  SequenceAt:
    opsets: [11, 23]
    S: [integer, bool, float16, float32, float64]
    T: [integer, bool, float16, float32, float64]
  SequenceConstruct:
    opsets: [11, 23]
    T: [integer, bool, float16, float32, float64]
    S: [integer, bool, float16, float32, float64]
  SequenceEmpty: {opsets: [11, 23], S: [integer, bool, float16, float32, float64]}
  SequenceErase: {opsets: [11, 23], S: [integer, bool, float16, float32, float64]}
  SequenceInsert: {opsets: [11, 23], S: [integer, bool, float16, float32, float64]}
  SequenceLength: {opsets: [11, 23], S: [integer, bool, float16, float32, float64]}
  SequenceMap: {opsets: [17, 23]}
  Shape: {opsets: [1, 20], T: [floating, integer, bool, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  Shrink: {opsets: [9, 23]}
  Sigmoid: {opsets: [6, 23]}
  Sign: {opsets: [13, 23]}
  SimplifiedLayerNormalization: {input.0: floating}
  Sin: {opsets: [7, 21]}
  Size: {opsets: [1, 18], T: [floating, integer, bool, string]}
  Slice:
    - {opsets: [1, 9], T: [integer, bool, float16, float32, float64]}
    - {opsets: [10, 23], T: [floating, integer, bool]}
  Softmax: {opsets: [1, 23]}
  SoftmaxCrossEntropyLoss: {opsets: [12, 20], T: [float16, float32, float64]}
  Softplus: {opsets: [1, 21]}
  Softsign: {opsets: [1, 21]}
  SpaceToDepth: {opsets: [1, 23], T: [float16, float32, float64]}
  Split: {opsets: [2, 23], T: [floating, integer, bool]}
  Sqrt: {opsets: [6, 23]}
  Squeeze: {opsets: [1, 20], T: [floating, integer, bool]}
  Sub: {opsets: [7, 23]}
  Sum: {opsets: [6, 23]}
  Tanh: {opsets: [6, 23]}
  ThresholdedRelu:
    - {opsets: [1, 9], input.0: [float16, float32, float64]}
    - {opsets: [10, 21]}
  Tile: {opsets: [6, 23], T: [floating, int32, int64]}
  TopK: {opsets: [1, 23], T: [float16, float32, float64, int32, int64]}
  Transpose: {opsets: [1, 20], T: [floating, integer, bool]}
  Trilu: {opsets: [14, 23], T: [floating, integer, bool]}
  Unsqueeze: {opsets: [1, 20], T: [floating, integer, bool]}
  Upsample: {opsets: [7, 9], T: [float16, float32, float64, int32, uint8]}
  Where: {opsets: [9, 23], T: [floating, int32, int64, uint8]}
  Xor: {opsets: [7, 23]}
  com.microsoft:Attention: {input.0: [float16, float32]}
  com.microsoft:BeamSearch: {input.0: [float16, float32, int32]}
  com.microsoft:BiasAdd: {input.0: [float16, float32]}
  com.microsoft:BiasDropout: {input.0: floating}
  com.microsoft:BiasGelu: {input.0: floating}
  com.microsoft:BiasSoftmax: {input.0: [float16, float32, float64]}
  com.microsoft:BiasSplitGelu: {input.0: [float16, float32]}
  com.microsoft:BitmaskBiasDropout: {input.0: floating}
  com.microsoft:BitmaskDropout: {input.0: floating}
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
  com.microsoft:GatedRelativePositionBias: {input.0: [float16, float32]}
  com.microsoft:Gelu: {input.0: floating}
  com.microsoft:GemmFloat8: {input.0: [bfloat16, float16, float32, float8e4m3fn, float8e5m2]}
  com.microsoft:GemmaRotaryEmbedding: {input.0: float32}
  com.microsoft:GreedySearch: {input.0: int32}
  com.microsoft:GridSample: {input.0: float32, output.0: float32}
  com.microsoft:GroupNorm: {input.0: [float16, float32]}
  com.microsoft:GroupQueryAttention: {input.0: [bfloat16, float16]}
  com.microsoft:Inverse: {input.0: [float16, float32, float64]}
  com.microsoft:Irfft: {input.0: [float16, float32, float64]}
  com.microsoft:LongformerAttention: {input.0: [float16, float32]}
  com.microsoft:MatMulBnb4: {input.0: [bfloat16, float16, float32]}
  com.microsoft:MatMulNBits: {input.0: [bfloat16, float16, float32]}
  com.microsoft:MoE: {input.0: [float16, float32]}
  com.microsoft:MultiHeadAttention: {input.0: [float16, float32], output.3: [float16, float32]}
  com.microsoft:NGramRepeatBlock: {input.0: int64}
  com.microsoft:NhwcConv: {input.0: [float16, float32]}
  com.microsoft:PackedAttention: {input.0: [float16, float32]}
  com.microsoft:PackedMultiHeadAttention: {input.0: [float16, float32]}
  com.microsoft:PagedAttention: {input.0: [bfloat16, float16]}
  com.microsoft:QAttention: {input.0: int8, input.1: int8}
  com.microsoft:QMoE: {input.0: float16, input.2: uint8}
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
  com.microsoft:SkipLayerNormalization: {input.0: [float16, float32]}
  com.microsoft:SkipSimplifiedLayerNormalization: {input.0: [bfloat16, float16, float32]}
  com.microsoft:SparseAttention: {input.0: [bfloat16, float16]}
  com.microsoft:TransposeMatMul: {input.0: floating}
  com.microsoft:Trilu: {input.0: [floating, integer, bool]}
  com.microsoft:UnfoldTensor: {input.0: [floating, integer, bool, string]}
  com.microsoft:WhisperBeamSearch: {input.0: [float16, float32, int32]}
