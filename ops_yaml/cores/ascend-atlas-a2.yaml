core: ascend/atlas-a2
source: hicann/ops-nn at e5c3fa9, the aclnn pages
doc: >-
  Atlas A2 (ascend910b).
  The `npu` sheets have their own rows. Of the standard ops only two are sourced; the rest are undecided.

ops:
  # As aclnnGatherNd.
  GatherND:
    T: [float32, float16, bfloat16, int8, int32, int64, uint8, bool]
    require: [data.rank <= 8, indices.rank <= 8]
  # As aclnnScatterNdUpdate, which CANN's importer makes of it.
  ScatterND:
    T: [float32, float16, bfloat16, int8, int64, bool]
    require: [data.rank <= 8, 2 <= indices.rank <= 8, "1 <= indices.shape[-1] <= 7"]
