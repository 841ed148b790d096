core: ascend/atlas-a3
extends: ascend/atlas-a2
source: hicann/ops-nn at e5c3fa9, the aclnn pages
doc: >-
  Atlas A3 (ascend910_93). The source gives it the dtypes of Atlas A2.
