core: ascend/950
source: hicann/ops-nn at e5c3fa9, the aclnn pages
doc: >-
  Ascend 950 (ascend950).
  The `npu` sheets have their own rows. Of the standard ops only two are sourced; the rest are undecided.

ops:
  # As aclnnGatherNd.
  GatherND:
    T: [floating, integer, bool]
    require: [data.rank <= 8, indices.rank <= 8]
  # As aclnnScatterNdUpdate, which CANN's importer makes of it.
  ScatterND:
    T: [float32, float16, bfloat16, int8, int64, bool]
    require: [data.rank <= 8, 2 <= indices.rank <= 8, "1 <= indices.shape[-1] <= 7"]
