# `ops` says which dtypes each op takes, and `limits` what its builder asks of attributes, constants and ranks.
functions:
  ranks(tensors, most): all([t.rank <= most for t in tensors if t is not None])
  constants(tensors): all([is_constant(t) for t in tensors if t is not None])
  ones(items): all([item == 1 for item in items or []])
  is_last(axis, x): axis in [-1, x.rank - 1]
  # The shape that a Reshape of x gives, from its input `shape` with its 0 and -1.
  copied(x, shape): "[x.shape[i] if size == 0 else size for i, size in enumerate(shape.value)]"
  reshaped(x, shape): "[prod(x.shape) // -prod(copied(x, shape)) if size == -1 else size for size in copied(x, shape)]"
  # An Einsum's terms are a, b and y, and the first has the axes 0, 1, … n - 1.
  is_product(a, b, y, n): >-
    n >= 2 and a == range(n) and y == [*range(n - 1), n] and b in [[*range(n - 2), n - 1, n], [*range(n - 2), n, n - 1]]
---
core: qnn/htp
source: onnxruntime-qnn 2.7
doc: >-
  Qualcomm's Hexagon NPU, as ONNX Runtime's QNN provider reaches it with its default options. It is written from that
  provider's op builders and docs, and compared with its answers for HTP v75, on x86-64. It has not been run on a device.
complete: true
opsets: {ai.onnx: 27}
fixed_sizes: true
node_units: true
partitioner: onnxruntime-qnn
tensors:
  require:
    - tensor.rank <= 5

ops:
  # Floats, which the HTP computes as float16, or quantised tensors.
  ? Abs, Add, ArgMax, ArgMin, Asin, Atan, AveragePool, BatchNormalization, Ceil, Clip, Concat, Conv, ConvTranspose, Cos,
    CumSum, DepthToSpace, Div, Einsum, Elu, Equal, Exp, Expand, Flatten, Floor, Gather, GatherElements, GatherND, Gelu, Gemm,
    GlobalAveragePool, GlobalMaxPool, Greater, GreaterOrEqual, GridSample, GroupNormalization, HardSigmoid, HardSwish,
    Identity, InstanceNormalization, LRN, LSTM, GRU, LayerNormalization, LeakyRelu, Less, LessOrEqual, Log, LogSoftmax,
    LpNormalization, MatMul, Max, MaxPool, Mean, Min, Mul, Neg, PRelu, Pad, Pow, RMSNormalization, Reciprocal, ReduceMax,
    ReduceMean, ReduceMin, ReduceSum, Relu, Reshape, Resize, RoiAlign, Round, ScatterElements, ScatterND, Sigmoid, Sign,
    SimplifiedLayerNormalization, Sin, Slice, Softmax, Softplus, SpaceToDepth, Split, Sqrt, Squeeze, Sub, Sum, Tanh,
    ThresholdedRelu, Tile, TopK, Transpose, Unsqueeze, Upsample, com.microsoft:FusedMatMul, com.microsoft:Gelu,
    com.microsoft:QuickGelu
  : input.0: {type: [float32, float16, uint8, int8, uint16, int16], quant: per_tensor}
  ? Attention, Bernoulli, IsInf, IsNaN, LpPool, MaxRoiPool, Mod, NonMaxSuppression, RandomNormalLike, RandomUniformLike,
    ReduceL2, ReduceLogSumExp, RotaryEmbedding, STFT, Selu, Swish, Tan, com.microsoft:MatMulNBits, com.microsoft:RotaryEmbedding
  : input.0: [float32, float16]
  com.microsoft:Inverse: {input.0: float32}
  # The provider casts int64 to int32 around most of these.
  ? Abs, Add, ArgMax, ArgMin, Clip, Concat, CumSum, Div, Equal, Expand, Flatten, Gather, GatherElements, GatherND, Greater,
    GreaterOrEqual, Identity, Less, LessOrEqual, Max, Min, Mod, Mul, Neg, Pow, ReduceMax, ReduceMin, ReduceSum, Reshape,
    ScatterElements, ScatterND, Slice, Split, Squeeze, Sub, Tile, TopK, Unsqueeze
  : input.0: [int32, int64]
  Pad, PRelu, Transpose: {input.0: int32}
  Transpose:
    input.0: int64
    require:
      - check: not (is_graph_input(ins[0]) and is_graph_output(outs[0]))
        message: it does not transpose int64 straight from an input of the model to an output
  And, Concat, Equal, Expand, Flatten, Gather, Identity, Not, Or, Reshape, Slice, Squeeze, Tile, Transpose, Unsqueeze, Xor:
    input.0: bool
  Where:
    - X: {type: [float32, float16, uint8, int8, uint16, int16], quant: per_tensor}
    - X: [int32, int64]
  Cast, CastLike:
    input.0: [float32, float16, int32, int64, uint8, bool]
    output.0: [float32, float16, int32, int64, uint8, bool]
  OneHot: {indices: [int32, int64, uint32], values: [float32, float16]}
  QLinearConv, QLinearMatMul: {input.0: [uint8, int8]}
  QuantizeLinear, com.microsoft:QuantizeLinear:
    input.0: [float32, float16]
    output.0: [uint8, int8, uint16, int16]
  DequantizeLinear, com.microsoft:DequantizeLinear: {input.0: [uint8, int8, uint16, int16]}
  If, Range, Shape, ai.onnx.ml:ArrayFeatureExtractor: {}

limits:
  # These take their other inputs as parameters.
  ? Clip, CumSum, Expand, MaxRoiPool, OneHot, Pad, ReduceL2, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceSum,
    Slice, Split, Tile, TopK, BatchNormalization
  : require:
      - check: constants(ins[1:])
        message: all inputs but the first must be constants
  Range:
    require: [constants(ins)]
  ArgMax, ArgMin:
    require: [data.rank <= 4, not select_last_index]
  AveragePool, MaxPool, LpPool:
    require: [ones(dilations)]
  MaxPool:
    require: [X.rank <= 4, node.outputs == 1]
  GlobalMaxPool, LpPool:
    require: [X.rank <= 4]
  LpPool:
    require: ["p in [1, 2]"]
  BatchNormalization:
    require: [X.rank <= 4, node.outputs == 1]
  Conv:
    require: ["quant_axis(W) in [None, 0]"]
  ConvTranspose:
    require: ["quant_axis(W) in [None, 1]", ones(dilations)]
  CumSum:
    require: [not exclusive, not reverse]
  Einsum:
    require:
      - check: >-
          len(ins) == 2 and len(einsum_axes(equation)) == 3 and (
            is_product(einsum_axes(equation)[0], einsum_axes(equation)[1], einsum_axes(equation)[2], ins[0].rank)
            or einsum_axes(equation) in [
              [[0, 1, 2, 3], [0, 4, 2, 1], [0, 4, 2, 3]],
              [[0, 1, 2, 3], [1, 4, 3], [0, 1, 2, 4]],
              [[0, 1, 2, 3], [2, 4, 3], [0, 1, 2, 4]]])
        message: it takes only a matrix product, as in `bij,bjk->bik` and `bij,bkj->bik`, or one of `bchq,bkhc->bkhq`, `bhwc,hkc->bhwk` and `bhwc,wkc->bhwk`
  Gemm:
    require: [alpha == 1]
  GridSample:
    require: ["mode in ['linear', 'bilinear', 'nearest']"]
  GroupNormalization:
    require: [X.rank >= 3]
  If:
    require:
      - len(outs) == 1
      - then_branch[0].shape == else_branch[0].shape
  InstanceNormalization, LRN:
    require: ["ins[0].rank in [3, 4]"]
  LRN:
    require: [size % 2 == 1]
  LSTM, GRU:
    sequence_lens: {static: true}
    require: [not clip, not layout]
  LayerNormalization, RMSNormalization, SimplifiedLayerNormalization:
    require: ["is_last(axis, ins[0])", "ins[0].rank <= 4", node.outputs == 1]
  LpNormalization:
    require: [p == 2]
  Max, Min, Sum:
    require: [len(ins) == 2]
  Mod:
    require: [not fmod]
  NonMaxSuppression:
    require: ["constants(ins[2:])", not center_point_box]
  Pad:
    axes: null
    require: ["mode in ['constant', 'reflect', 'edge']"]
  QLinearConv:
    require: ["constants([x_scale, x_zero_point, w_scale, w_zero_point, y_scale, y_zero_point])"]
  QLinearMatMul:
    require: ["all([is_constant(t) and prod(t.shape) == 1 for t in [a_scale, b_scale, y_scale]])"]
  QuantizeLinear, com.microsoft:QuantizeLinear:
    input.1: {static: true}
    require:
      - quant_axis(outs[0]) is None
      - check: not is_graph_input(ins[0])
        message: it leaves the model's inputs to the CPU to quantise, unless `offload_graph_io_quantization` is 0
  DequantizeLinear, com.microsoft:DequantizeLinear:
    input.1: {static: true}
    require:
      - quant_axis(ins[0]) is None
      - check: not is_graph_output(outs[0])
        message: it leaves the model's outputs to the CPU to dequantise, unless `offload_graph_io_quantization` is 0
  Resize, Upsample:
    require: [X.rank >= 3, "X.shape[:2] == Y.shape[:2]"]
  Resize:
    require:
      - not antialias
      - not exclude_outside
      - coordinate_transformation_mode in [None, 'half_pixel', 'pytorch_half_pixel', 'align_corners', 'asymmetric']
  RoiAlign:
    require: ["coordinate_transformation_mode in [None, 'output_half_pixel']", "mode == 'avg'", sampling_ratio != 0]
  ScatterElements:
    require: ["reduction in [None, 'none', 'add', 'mul', 'max']"]
  ScatterND:
    require: ["reduction in [None, 'none', 'add', 'mul']"]
  com.microsoft:Inverse:
    require: [n == 2]
  com.microsoft:MatMulNBits:
    B: {static: true}
    g_idx: null
    require: [block_size * bits % 32 == 0, K % block_size == 0]
  com.microsoft:RotaryEmbedding:
    require: [input.rank == 4 or (num_heads or 0) > 0, position_ids.rank == 2]

fusions:
  GELU:
    match:
      - x * (Erf(x / 1.4142) + 1) * 0.5
      - x * 0.5 * (Erf(x / 1.4142) + 1)
      - x * ((Erf(x / 1.4142) + 1) * 0.5)
      - x * (Erf(x * 0.7071) + 1) * 0.5
      - x * 0.5 * (Erf(x * 0.7071) + 1)
      - x * (Erf(x / 1.4142) * 0.5 + 0.5)
      - x * (Erf(x * 0.7071) * 0.5 + 0.5)
    rows:
      x: {type: [float32, float16, uint8, int8, uint16, int16], quant: per_tensor}
  a transpose at rank 6:
    match:
      - Reshape(Transpose(Reshape(x, inner), perm=perm), outer)
    rows:
      x: {type: [float32, float16, uint8, int8, uint16, int16], quant: per_tensor}
      inner: {static: true}
      outer: {static: true}
      require:
        - len(perm) == 6
        - any([size == 1 and perm[axis] == axis for axis, size in enumerate(reshaped(x, inner))])
