# QONNX keeps quantised values in floats, whatever their bit width. Brevitas and FINN have used domains of their own.
op: Quant
domain: qonnx.custom_op.general
aliases: [IntQuant, "onnx.brevitas:Quant", "onnx.brevitas:IntQuant", "finn.custom_op.general:Quant"]
doc: Rounds to one of the values that an integer of `bits` bits stands for. One signed bit is -1 or 1.
types:
  T: [floating, integer]
  S: [floating, integer]
  Z: [floating, integer]
  B: [floating, integer]
inputs:
  x: T
  scale: S
  zero_point: Z
  bits: B
attributes:
  signed: int
  narrow: {type: int, doc: "Gives up one value: the lowest if signed, else the highest."}
  rounding_mode: {type: string, default: ROUND}
let:
  dims: broadcast(x.shape, scale.shape, zero_point.shape)
require:
  - check: prod(bits.shape) == 1
    message: bits has the shape {bits.shape}, and must be one number
  - check: bits.value[0] >= 1
    message: bits is {bits.value[0]}, and an integer has at least one
    severity: warning
  - check: B in [float32, float64]
    message: bits is {B}, and qonnx computes the range in that dtype, where it can overflow
    severity: warning
outputs:
  y: float32[*dims] if signed and bits.value[0] == 1 else float32[*broadcast(dims, bits.shape)]
body:
  step, zero, width: "[Cast(each, to=float32) for each in [scale, zero_point, bits]]"
  level: Cast(x, to=float32) / step + zero
  count: Pow(2, width - 1 if signed else width)
  low: (1 - count if narrow else -count) if signed else 0
  high: count - (2 if narrow and not signed else 1)
  q: Min(Max(level, low), high)
  rounded: >-
    Round(q) if rounding_mode in ['ROUND', 'round', 'HALF_EVEN', 'half_even']
    else Ceil(q) if rounding_mode in ['CEIL', 'ceil']
    else Floor(q) if rounding_mode in ['FLOOR', 'floor']
    else Sign(q) * Ceil(Abs(q)) if rounding_mode in ['UP', 'up']
    else Sign(q) * Floor(Abs(q)) if rounding_mode in ['DOWN', 'down']
    else Sign(q) * Floor(Abs(q) + 0.5) if rounding_mode in ['HALF_UP', 'half_up']
    else Sign(q) * Ceil(Abs(q) - 0.5) if rounding_mode in ['HALF_DOWN', 'half_down']
    else None
  whole: Where(width == 1, Where(level >= 0, 1.0, -1.0), rounded) if signed else rounded
  y: (whole - zero) * step
examples:
  - inputs: {x: "float32[N, 8, H, W]", scale: "float32[1, 8, 1, 1]", zero_point: "float32[]", bits: "float32[]"}
    attributes: {signed: 1, narrow: 0}
    outputs: {y: "float32[N, 8, H, W]"}
  - inputs: &three_bits
      x: {type: float32, value: [-3, -0.75, 0.25, 0.6, 3]}
      scale: {type: float32, value: 0.5}
      zero_point: {type: float32, value: 0}
      bits: {type: float32, value: 3}
    attributes: {signed: 1, narrow: 1}
    outputs: {y: {type: float32, value: [-1.5, -1, 0, 0.5, 1.5]}}
  - inputs: {<<: *three_bits, zero_point: {type: float32, value: 2}}
    attributes: {signed: 0, narrow: 0, rounding_mode: HALF_UP}
    outputs: {y: {type: float32, value: [-1, -0.5, 0.5, 0.5, 2.5]}}
  - inputs: {<<: *three_bits, bits: {type: float32, value: 1}}
    attributes: {signed: 1, narrow: 0}
    outputs: {y: {type: float32, value: [-0.5, -0.5, 0.5, 0.5, 0.5]}}
  - inputs: {<<: *three_bits, bits: "float32[5]"}
    attributes: {signed: 1, narrow: 0}
    error: must be one number
---
op: BipolarQuant
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:BipolarQuant", "finn.custom_op.general:BipolarQuant"]
doc: Gives `scale` where x is 0 or more, and `-scale` elsewhere.
types:
  T: floating
inputs:
  x: T
  scale: S
let:
  dims: broadcast(x.shape, scale.shape)
require:
  - check: S == T and (T == float32 or len(dims) >= 1)
    message: qonnx declares y as {T}, but with these inputs it may compute another dtype
    severity: warning
outputs:
  y: T[*dims]
body:
  step: Cast(scale, to=T)
  y: Where(x >= 0, step, -step)
examples:
  - inputs: {x: "float32[N, 8]", scale: "float32[1]"}
    outputs: {y: "float32[N, 8]"}
  - inputs: {x: {type: float32, value: [-2, 0, 3]}, scale: {type: float32, value: 0.5}}
    outputs: {y: {type: float32, value: [-0.5, 0.5, 0.5]}}
---
op: Trunc
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:Trunc", "finn.custom_op.general:Trunc"]
doc: Drops the low bits of quantised values.
types:
  T: floating
inputs:
  x: T
  scale: S
  zero_point: Z
  input_bits: B1
  output_bits: B2
attributes:
  rounding_mode: string
require:
  - check: T == S == Z == B1 == B2
    message: qonnx declares y as {T}, but with these inputs it may compute another dtype
    severity: warning
outputs:
  y: T[*broadcast(x.shape, scale.shape, zero_point.shape, input_bits.shape, output_bits.shape)]
examples:
  - inputs:
      x: float32[N, 8, H, W]
      scale: float32[1, 8, 1, 1]
      zero_point: float32[]
      input_bits: float32[]
      output_bits: float32[]
    attributes: {rounding_mode: FLOOR}
    outputs: {y: "float32[N, 8, H, W]"}
---
op: Trunc
domain: qonnx.custom_op.general
since: 2
aliases: ["onnx.brevitas:Trunc", "finn.custom_op.general:Trunc"]
doc: Moves quantised values to a coarser scale, and clips them to `output_bits` bits.
types:
  T: floating
inputs:
  x: T
  scale: S1
  zero_point: Z
  input_bits: {type: B1, doc: Not used.}
  output_scale: S2
  output_bits: B2
attributes:
  rounding_mode: string
  narrow: {type: int, default: 0, choices: [0, 1]}
  signed: {type: int, default: 1, choices: [0, 1]}
require:
  - check: T == S1 == Z == S2
    message: qonnx declares y as {T}, but with these inputs it may compute another dtype
    severity: warning
outputs:
  y: T[*broadcast(x.shape, scale.shape, zero_point.shape, output_scale.shape, output_bits.shape)]
examples:
  - inputs:
      x: float32[N, 8, H, W]
      scale: float32[1, 8, 1, 1]
      zero_point: float32[]
      input_bits: float32[]
      output_scale: float32[1, 8, 1, 1]
      output_bits: float32[]
    attributes: {rounding_mode: FLOOR}
    outputs: {y: "float32[N, 8, H, W]"}
---
op: MultiThreshold
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:MultiThreshold", "finn.custom_op.general:MultiThreshold"]
doc: Counts the thresholds of its channel that each element reaches, then scales and shifts the count.
types:
  T: floating
  U: [floating, integer]
inputs:
  x: T[*dims]
  thresholds: U[rows, _]
attributes:
  out_dtype: {type: string, optional: true, doc: "A QONNX type such as UINT4. The tensor keeps its dtype."}
  out_scale: {type: float, default: 1.0}
  out_bias: {type: float, default: 0.0}
  data_layout: {type: string, default: "", doc: "Where absent, ranks 2, 3 and 4 mean NC, NWC and NCHW."}
let:
  channel_axes: "{'': 2 if len(dims) == 3 else 1, 'NC': 1, 'NCW': 1, 'NCHW': 1, 'NCDHW': 1, 'NWC': 2, 'NHWC': 3}"
  axis: channel_axes[data_layout] if data_layout in channel_axes else unknown
require:
  - check: rows == 1 or rows == dims[axis]
    message: thresholds has {rows} rows, and x has {dims[axis]} channels
outputs:
  y: T[*dims]
examples:
  - inputs: {x: "float32[N, H, W, 8]", thresholds: "float32[8, 15]"}
    attributes: {out_dtype: UINT4, data_layout: NHWC}
    outputs: {y: "float32[N, H, W, 8]"}
  - inputs: {x: "float32[N, W, 8]", thresholds: "float32[8, 15]"}
    outputs: {y: "float32[N, W, 8]"}
  - inputs: {x: "float32[1, 4, 4, 8]", thresholds: "float32[8, 15]"}
    error: thresholds has 8 rows, and x has 4 channels
---
op: FloatQuant
domain: qonnx.custom_op.general
aliases: ["onnx.brevitas:FloatQuant", "finn.custom_op.general:FloatQuant"]
doc: Rounds to one of the values that a small float of so many bits stands for.
types:
  T: floating
inputs:
  x: T
  scale: S
  exponent_bits: E
  mantissa_bits: M
  exponent_bias: B
  max_value: V
attributes:
  rounding_mode: {type: string, default: ROUND}
  has_inf: int
  has_nan: int
  has_subnormal: int
  saturation: int
require:
  - check: prod(mantissa_bits.shape) == 1
    message: mantissa_bits has the shape {mantissa_bits.shape}, and must be one number
  - check: saturation or has_inf or has_nan
    message: without saturation, the format needs an infinity or a NaN
outputs:
  y: >-
    float32[*broadcast(x.shape, scale.shape, exponent_bits.shape, mantissa_bits.shape, exponent_bias.shape,
    max_value.shape)]
examples:
  - inputs: &e4m3
      x: float32[N, 3]
      scale: {type: "float32[3]", value: 0.5}
      exponent_bits: {type: float32, value: 4}
      mantissa_bits: {type: float32, value: 3}
      exponent_bias: {type: float32, value: 7}
      max_value: {type: float32, value: 448}
    attributes: &saturating {has_inf: 0, has_nan: 0, has_subnormal: 1, saturation: 1}
    outputs: {y: "float32[N, 3]"}
  - {inputs: *e4m3, attributes: {<<: *saturating, saturation: 0}, error: needs an infinity or a NaN}
