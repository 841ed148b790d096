core: ascend/atlas-training
source: hicann/ops-nn at e5c3fa9, the aclnn pages
doc: >-
  The Atlas training series (ascend910).
  The `npu` sheets have their own rows. Of the standard ops only two are sourced; the rest are undecided.

ops:
  # aclnnGatherNd and aclnnScatterNdUpdate don't list this product.
  GatherND: []
  ScatterND: []
