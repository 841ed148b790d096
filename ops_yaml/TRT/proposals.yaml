# The plugins that make anchors and propose regions. Most are written for one image: their code sees no batch axis,
# which TensorRT takes off each input and puts back on each output.
functions:
  near(a, b): abs(a - b) < 1e-6
---
op: PriorBox_TRT
domain: TRT
aliases: ["*:PriorBox_TRT"]
doc: SSD's prior boxes for each cell of a feature map, and their variances.
inputs:
  features: float32[batch, _, H, W]
  image: float32[_, _, _, _]
attributes:
  minSize: floats
  maxSize: {type: floats, default: []}
  aspectRatios: {type: floats, default: []}
  flip: {type: int, doc: Adds the inverse of each ratio.}
  variance: {type: floats, optional: true}
  clip: {type: int, optional: true}
  imgH: {type: int, optional: true}
  imgW: {type: int, optional: true}
  stepH: {type: float, optional: true}
  stepW: {type: float, optional: true}
  offset: {type: float, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
let:
  # The ratio 1 is always there, and a ratio that is there already is passed over.
  new_ratios: >-
    [r for i, r in enumerate(aspectRatios)
     if not any(near(r, seen) or (flip != 0 and near(r, 1 / seen)) for seen in [1.0, *aspectRatios[:i]])]
  priors: (1 + len(new_ratios) * (2 if flip else 1)) * len(minSize) + len(maxSize)
require:
  - check: len(maxSize) in [0, len(minSize)]
    message: minSize has {len(minSize)} sizes, and maxSize has {len(maxSize)}
  - check: all(r > 0 for r in aspectRatios)
    message: aspectRatios is {aspectRatios}, and each must be positive
outputs:
  boxes: float32[batch, 2, H * W * priors * 4, 1]
cores:
  tensorrt: {}
examples:
  - inputs: &tensors {features: "float32[B, 512, H, W]", image: "float32[B, 3, 300, 300]"}
    attributes: {minSize: [60.0], maxSize: [111.0], aspectRatios: [1.0, 2.0, 0.5, 3.0], flip: 1}
    outputs: {boxes: "float32[B, 2, 24 * H * W, 1]"}
  - inputs: *tensors
    attributes: {minSize: [30.0, 60.0], aspectRatios: [2.0, 0.5, 2.0], flip: 0}
    outputs: {boxes: "float32[B, 2, 24 * H * W, 1]"}
  - inputs: *tensors
    attributes: {minSize: [30.0, 60.0], maxSize: [111.0], flip: 0}
    error: minSize has 2 sizes, and maxSize has 1
---
op: [GridAnchor_TRT, GridAnchorRect_TRT]
domain: TRT
aliases: ["*:GridAnchor_TRT", "*:GridAnchorRect_TRT"]
doc: The anchors of TensorFlow's SSD, and their variances, for each of several feature maps.
inputs:
  first: {type: "float32[batch, *_]", doc: The inputs give only the batch.}
  others: {type: "float32[*dims] | None", variadic: [dims]}
attributes:
  featureMapShapes: {type: ints, doc: "The side of each map, or for GridAnchorRect_TRT its height and width."}
  aspectRatios: floats
  numLayers: {type: int, default: 6}
  minSize: {type: float, optional: true}
  maxSize: {type: float, optional: true}
  variance: {type: floats, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
let:
  step: 2 if node.op == 'GridAnchorRect_TRT' else 1
  cells: "[featureMapShapes[step * i] * featureMapShapes[step * i + step - 1] for i in range(numLayers)]"
  # The first map has three anchors in each cell. The others have one for each ratio, and one more.
  size: "[4 * n * (3 if i == 0 else len(aspectRatios) + 1) for i, n in enumerate(cells)]"
require:
  - check: len(featureMapShapes) == step * numLayers
    message: "{numLayers} layers need {step * numLayers} numbers in featureMapShapes, not {len(featureMapShapes)}"
outputs:
  anchors: {type: "float32[batch, 2, size, 1]", variadic: [size]}
cores:
  tensorrt: {}
examples:
  - op: GridAnchor_TRT
    inputs: &tensors {first: "float32[B, 3, 300, 300]"}
    attributes: &grid {featureMapShapes: [19, 10], aspectRatios: [1.0, 2.0, 0.5, 3.0, 0.33], numLayers: 2}
    outputs: {anchors: ["float32[B, 2, 4332, 1]", "float32[B, 2, 2400, 1]"]}
  - op: GridAnchorRect_TRT
    inputs: *tensors
    attributes: {<<: *grid, featureMapShapes: [4, 6, 2, 3]}
    outputs: {anchors: ["float32[B, 2, 288, 1]", "float32[B, 2, 144, 1]"]}
  - {op: GridAnchorRect_TRT, inputs: *tensors, attributes: *grid, error: 2 layers need 4 numbers}
---
op: ProposalLayer_TRT
domain: TRT
aliases: ["*:ProposalLayer_TRT"]
doc: Mask R-CNN's proposals, which are the best anchors after refining and suppression.
inputs:
  scores: float32[batch, _, 2, _]
  deltas: float32[batch, _, 4, _]
attributes:
  prenms_topk: int
  keep_topk: int
  iou_threshold: float
  image_size: {type: ints, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  rois: float32[batch, keep_topk, 4]
cores:
  tensorrt: {}
examples:
  - inputs: {scores: "float32[B, A, 2, 1]", deltas: "float32[B, A, 4, 1]"}
    attributes: {prenms_topk: 1024, keep_topk: 1000, iou_threshold: 0.7}
    outputs: {rois: "float32[B, 1000, 4]"}
---
op: MultilevelProposeROI_TRT
domain: TRT
aliases: ["*:MultilevelProposeROI_TRT"]
doc: Proposes regions from five levels of a feature pyramid.
types:
  T: [float32, float16]
inputs:
  levels: {type: "T[batch, anchors, width, last]", variadic: [anchors, width, last], doc: "Deltas and scores, by turns."}
attributes:
  prenms_topk: int
  keep_topk: int
  fg_threshold: float
  iou_threshold: float
  image_size: {type: ints, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  - check: width == [4, 1] * 5
    message: it takes deltas of width 4 and scores of width 1 for each of five levels, and the widths are {width}
outputs:
  rois: T[batch, keep_topk, 4]
cores:
  tensorrt: {}
examples:
  - inputs:
      levels: [&deltas "float32[B, A, 4, 1]", &scores "float32[B, A, 1, 1]",
        *deltas, *scores, *deltas, *scores, *deltas, *scores, *deltas, *scores]
    attributes: &limits {prenms_topk: 4096, keep_topk: 1000, fg_threshold: 0.0, iou_threshold: 0.7}
    outputs: {rois: "float32[B, 1000, 4]"}
  - {inputs: {levels: [*deltas, *scores]}, attributes: *limits, error: each of five levels}
---
op: [ProposalDynamic, Proposal]
domain: TRT
# Other vendors have a Proposal of their own, so that name counts only in TensorRT's domains.
aliases: ["*:ProposalDynamic", "trt:Proposal", "trt.plugins:Proposal"]
doc: Faster R-CNN's proposals. TensorRT 11 no longer has it.
inputs:
  scores: float32[batch, _, _, _]
  deltas: float32[batch, _, _, _]
attributes:
  post_nms_top_n: int
  pre_nms_top_n: {type: int, optional: true}
  input_height: {type: int, optional: true}
  input_width: {type: int, optional: true}
  rpn_stride: {type: int, optional: true}
  roi_min_size: {type: float, optional: true}
  nms_iou_threshold: {type: float, optional: true}
  anchor_sizes: {type: floats, optional: true}
  anchor_ratios: {type: floats, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  rois: float32[batch, post_nms_top_n, 4, 1]
cores:
  tensorrt: {}
examples:
  - inputs: {scores: "float32[B, 9, H, W]", deltas: "float32[B, 36, H, W]"}
    attributes: {post_nms_top_n: 300}
    outputs: {rois: "float32[B, 300, 4, 1]"}
---
op: RPROI_TRT
domain: TRT
aliases: ["*:RPROI_TRT"]
doc: Faster R-CNN's proposals, and the features pooled from each.
types:
  T: [float32, float16, int8]
inputs:
  scores: float32[batch, _, _, _]
  deltas: float32[batch, _, _, _]
  features: T[batch, C, _, _]
  image_info: float32[batch, _, _, _]
attributes:
  poolingH: int
  poolingW: int
  nmsMaxOut: int
  featureStride: {type: int, optional: true}
  preNmsTop: {type: int, optional: true}
  anchorsRatioCount: {type: int, optional: true}
  anchorsScaleCount: {type: int, optional: true}
  iouThreshold: {type: float, optional: true}
  minBoxSize: {type: float, optional: true}
  spatialScale: {type: float, optional: true}
  anchorsRatios: {type: floats, optional: true}
  anchorsScales: {type: floats, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  rois: float32[batch, 1, nmsMaxOut, 4]
  pooled: float32[batch, nmsMaxOut, C, poolingH, poolingW]
cores:
  tensorrt: {}
examples:
  - inputs:
      scores: float32[B, 18, H, W]
      deltas: float32[B, 36, H, W]
      features: float32[B, 512, H, W]
      image_info: float32[B, 1, 1, 3]
    attributes: {poolingH: 7, poolingW: 6, nmsMaxOut: 300}
    outputs: {rois: "float32[B, 1, 300, 4]", pooled: "float32[B, 300, 512, 7, 6]"}
