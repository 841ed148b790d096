op: DynamicQuant
domain: npu
aliases: [NPUDynamicQuant, "ai.onnx:NPUDynamicQuant"]
doc: Quantises each row with a scale of its own, which maps the row's largest magnitude to the dtype's largest value.
types:
  T: [float16, bfloat16]
inputs:
  x: T[*batch, k]
  smooth_scales: T[count] | T[_, count] | None
  group_index: {type: "int32[_] | None", doc: Where the rows end that each row of smooth_scales is for.}
attributes:
  dst_type:
    type: dtype
    default: int8
    doc: int32 packs eight int4 values. CANN's ONNX importer does not read this, and always gives int8.
let:
  # torch_npu's exporter writes CANN's code for int8, which in ONNX is that of uint8.
  Q: int8 if dst_type == uint8 else dst_type
require:
  - check: 2 <= x.rank <= 8
    message: x has rank {x.rank}, but ranks go from 2 to 8
  # torch_npu's exporter writes an empty tensor for none.
  - check: count is None or count in [0, k]
    message: there are {count} smooth_scales for rows of {k}
  - check: Q in [int8, int4, int32, float8e4m3fn, float8e5m2]
    message: dst_type is {dst_type}, and must be int8, int4, int32, float8e4m3fn or float8e5m2
  - check: k % (8 if dst_type == int32 else 2 if dst_type == int4 else 1) == 0
    message: rows of {k} can't be packed into {dst_type}
outputs:
  y: Q[*batch, k // 8 if dst_type == int32 else k]
  scale: float32[*batch]
cores:
  # The 950 also gives hifloat8, which is no dtype of ONNX.
  ascend/950: {T: [float16, bfloat16], y: [int8, int4, int32, float8e4m3fn, float8e5m2]}
  ascend/atlas-a2: &a2 {T: [float16, bfloat16], y: [int8, int4, int32]}
  ascend/atlas-a3: *a2
  # These two ignore smooth_scales.
  ascend/atlas-inference: &older {T: float16, y: int8, require: [k % 32 == 0]}
  ascend/atlas-training: *older
examples:
  - inputs: {x: "float16[B, S, K]", smooth_scales: "float16[0]", group_index: "int32[0]"}
    attributes: {dst_type: 2}
    outputs: {y: "int8[B, S, K]", scale: "float32[B, S]"}
  - inputs: {x: "bfloat16[N, 8 * K]", smooth_scales: "bfloat16[8 * K]"}
    attributes: {dst_type: int32}
    outputs: {y: "int32[N, K]", scale: "float32[N]"}
  - inputs: {x: "float16[N, K]", smooth_scales: "float16[G, K]", group_index: "int32[G]"}
    outputs: {y: "int8[N, K]", scale: "float32[N]"}
  - inputs: {x: "float16[2, 12]"}
    attributes: {dst_type: int32}
    error: rows of 12 can't be packed into int32
