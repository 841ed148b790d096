# The dtypes are those of the page. Where the parser's source takes more than the page says, or less, the source holds.
# float64 stands beside float32, since the parser casts it down.
functions:
  is_symmetric(x): all([z == 0 for z in zero_points(x)])
  # Both directions of a recurrent op have the same.
  halves_agree(items): not items or items[:len(items) // 2] == items[len(items) // 2:]
  keeps_sizes(x, y, count): x.rank <= count or x.shape[:-count] == y.shape[:-count]
---
core: tensorrt
source: onnx-tensorrt 10.15
doc: >-
  What TensorRT's ONNX parser takes, by docs/operators.md of 10.15 and the parser's source of 10.1.
  Not compared with TensorRT itself.
opsets: {ai.onnx: 24}
tensors:
  require:
    - check: tensor.rank <= 8
      message: the rank is {tensor.rank}, and TensorRT has at most 8
    - check: tensor.dtype != uint8 or is_graph_input(tensor) or is_graph_output(tensor) or is_constant(tensor)
      message: uint8 is only for the inputs and outputs of the model

ops:
  ? Acos, Acosh, Asin, Asinh, Atan, Atanh, Attention, AveragePool, BatchNormalization, Ceil, Celu, Conv, ConvTranspose, Cos,
    Cosh, Dropout, Einsum, Elu, Erf, Exp, Floor, GRU, Gemm, GlobalAveragePool, GlobalLpPool, GlobalMaxPool,
    GroupNormalization, HardSigmoid, HardSwish, Hardmax, ImageScaler, InstanceNormalization, IsInf, LRN, LSTM,
    LayerNormalization, LeakyRelu, Log, LogSoftmax, LpNormalization, LpPool, MatMul, MaxPool, MeanVarianceNormalization, PRelu,
    ParametricSoftplus, RMSNormalization, RNN, Reciprocal, ReduceL2, ReduceLogSum, ReduceLogSumExp, Resize, RotaryEmbedding, Round,
    ScaledTanh, Selu, Sigmoid, Sin, Sinh, Softmax, Softplus, Softsign, Sqrt, Tan, Tanh, ThresholdedRelu, Upsample
  : input.0: &floats [float32, float16, bfloat16, float64]
  ? Abs, Add, ArgMax, ArgMin, Clip, CumSum, DepthToSpace, Div, Gelu, Greater, GreaterOrEqual, IsNaN, Less, LessOrEqual, Max, Mean, Min,
    Mod, Mul, Neg, Pad, Pow, Range, ReduceL1, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare,
    Scatter, ScatterElements, ScatterND, Shrink, Sign, SpaceToDepth, Sub, Sum, TopK
  : input.0: &numbers [float32, float16, bfloat16, float64, int32, int64]
  ? Concat, Equal, Expand, EyeLike, Flatten, Gather, GatherElements, GatherND, Identity, NonZero, Reshape, ReverseSequence, Shape,
    Size, Slice, Split, Squeeze, Tile, Transpose, Trilu, Unsqueeze
  : input.0: &plain [float32, float16, bfloat16, float64, int32, int64, bool]
  Constant, ConstantOfShape, OneHot, Where: {output.0: *plain}
  If, Loop, Scan: {V: *plain}
  And, Not, Or, Xor: {T: bool}
  DeformConv, GridSample, Mish, NonMaxSuppression, RoiAlign: {input.0: &narrow [float32, float16, float64]}
  BlackmanWindow, HammingWindow, HannWindow: {output.0: *narrow}
  RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike: {output.0: *floats}
  Relu: {input.0: [float32, float16, bfloat16, float64, int64]}
  STFT: {signal: [float32, float64]}
  TensorScatter: {T: [float32, float16, bfloat16, float64, int32]}
  Cast, CastLike:
    T1: &castable [float32, float16, bfloat16, float64, int32, int64, uint8, bool]
    T2: *castable
  QuantizeLinear: {x: *floats, y: &quantised [int8, float8e4m3fn, int4, float4e2m1]}
  DequantizeLinear: {x: *quantised}

  # The table is not `complete`, since a plugin may run any other op.
  ? AffineGrid, Bernoulli, BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, CenterCropPad, Col2Im, Compress,
    ConcatFromSequence, ConvInteger, DFT, Det, DynamicQuantizeLinear, ImageDecoder, MatMulInteger, MaxRoiPool, MaxUnpool,
    MelWeightMatrix, Multinomial, NegativeLogLikelihoodLoss, Optional, OptionalGetElement, OptionalHasElement, QLinearConv,
    QLinearMatMul, RegexFullMatch, SequenceAt, SequenceConstruct, SequenceEmpty, SequenceErase, SequenceInsert, SequenceLength,
    SequenceMap, SoftmaxCrossEntropyLoss, SplitToSequence, StringConcat, StringNormalizer, StringSplit, TfIdfVectorizer, Unique
  : []

limits:
  QuantizeLinear:
    require:
      - check: is_symmetric(y)
        message: &symmetric the zero point must be 0 (for `quantize_static`, set ActivationSymmetric)
  DequantizeLinear:
    require:
      - {check: is_symmetric(x), message: *symmetric}
  Attention:
    past_key: null
    past_value: null
    nonpad_kv_seqlen: null
    require:
      - check: Q.rank == 4 and (attn_mask is None or attn_mask.rank == 4)
        message: "`Q`, `K`, `V` and `attn_mask` must have rank 4"
      - not softcap
  Attention, BatchNormalization, LayerNormalization, MaxPool:
    require:
      - {check: node.outputs == 1, message: it gives only the first output}
  AveragePool, LpPool, MaxPool:
    require:
      - {check: "max(dilations or [1]) == 1", message: "it does not dilate a pool, and the dilations are {dilations}"}
  AveragePool, Conv, ConvTranspose, LpPool, MaxPool:
    require:
      - {check: X.rank <= 5, message: "it takes 1 to 3 spatial axes, not {X.rank - 2}"}
  BatchNormalization: {require: [not training_mode]}
  CumSum: {axis: {static: true}}
  DeformConv:
    require:
      - {check: X.rank <= 4, message: "it takes 1 or 2 spatial axes, not {X.rank - 2}"}
      - {check: halves_agree(pads), message: "the pads {pads} must be the same at both ends"}
  Dropout:
    training_mode: {static: true}
    require:
      - {check: "training_mode is None or not training_mode.value[0]", message: it does not train}
  EyeLike:
    require:
      - {check: known(input.shape), message: "the sizes of the input must be fixed, and are {input.shape}"}
  GridSample: {require: [X.rank == 4]}
  GRU, LSTM, RNN:
    require:
      - check: direction != 'bidirectional' or all([halves_agree(s) for s in [activations, activation_alpha, activation_beta]])
        message: both directions must have the same activations
  Hardmax:
    opsets: [13]
    require:
      - {check: "known(input.shape[axis])", message: "the size of the axis must be fixed, and is {input.shape[axis]}"}
  If:
    require:
      - check: all([a.rank == b.rank for a, b in zip(then_branch, else_branch)])
        message: >-
          the branches differ in rank: {[a.rank for a in then_branch]} and {[b.rank for b in else_branch]}
  LpNormalization, LpPool: {require: ["p in [1, 2]"]}
  LSTM: {require: [not input_forget, not layout]}
  Mod:
    require:
      - {check: fmod == 1 or T in integer, message: floats need `fmod`}
  Pow: {Y: *numbers}
  Identity, If, Loop:
    require:
      - {check: "all([t.kind == 'tensor' for t in outs])", message: it has no sequences and no optionals}
  OneHot: {depth: {static: true}}
  ? ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare,
    Squeeze, Unsqueeze
  : input.1: {static: true}
  Resize:
    require:
      - coordinate_transformation_mode not in ['tf_crop_and_resize', 'half_pixel_symmetric']
      - keep_aspect_ratio_policy in [None, 'stretch']
      - not antialias
      - check: mode == 'nearest' or keeps_sizes(X, Y, 2 if mode == 'cubic' else 3)
        message: a linear Resize may change only the last 3 axes, and a cubic one the last 2
  RotaryEmbedding: {position_ids: int64}
  ScatterND: {require: ["reduction in [None, 'none']"]}
  STFT:
    frame_step: {static: true}
    window: {static: true}
    require:
      - {check: "signal.rank < 3 or signal.shape[2] == 1", message: the signal must be real}
  TensorScatter: {require: [past_cache.rank == 4, "axis in [-2, 2]", mode == 'linear']}
  TopK:
    require:
      - {check: "outs[0].shape[axis] <= 3840", message: "K is {outs[0].shape[axis]}, and may be at most 3840"}
