# Attributes are named as mmdeploy's exporter writes them, which is not always as its docs do.
op: MMCVMultiLevelRoiAlign
domain: mmdeploy
doc: Applies RoiAlign to each box on the feature map that suits its size.
types:
  T: [float32, float16]
inputs:
  rois: T[R, 5]
  feats: {type: "T[N, C, H, W]", variadic: [H, W]}
attributes:
  output_height: int
  output_width: int
  featmap_strides: floats
  pool_mode: {type: int, optional: true}
  sampling_ratio: {type: int, optional: true}
  roi_scale_factor: {type: float, optional: true}
  finest_scale: {type: int, optional: true}
  aligned: {type: int, optional: true}
require:
  - check: len(feats) == len(featmap_strides)
    message: there are {len(feats)} feature maps and {len(featmap_strides)} strides
outputs:
  output: T[R, C, output_height, output_width]
examples:
  - inputs: {rois: "float32[R, 5]", feats: ["float32[N, 256, 2 * H, 2 * W]", "float32[N, 256, H, W]"]}
    attributes: {output_height: 7, output_width: 5, featmap_strides: [4.0, 8.0]}
    outputs: {output: "float32[R, 256, 7, 5]"}
  - inputs: {rois: "float32[9, 5]", feats: ["float32[1, 256, 8, 8]"]}
    attributes: {output_height: 7, output_width: 7, featmap_strides: [4.0, 8.0]}
    error: 1 feature maps and 2 strides
---
op: TRTBatchedNMS
domain: mmdeploy
aliases: ["*:TRTBatchedNMS"]
doc: >-
  Non-maximum suppression that pads the detections of each image to `keep_topk`.
  The exporter traces it with `min(n, keep_topk)`, so the shapes in a file may differ from the plugin's.
types:
  T: [float32, float16]
inputs:
  boxes: T[batch, n, box_classes, 4]
  scores: T[batch, n, classes]
attributes:
  keep_topk: int
  topk: {type: int, optional: true}
  num_classes: {type: int, optional: true}
  background_label_id: {type: int, optional: true}
  iou_threshold: {type: float, optional: true}
  score_threshold: {type: float, optional: true}
  is_normalized: {type: int, optional: true}
  clip_boxes: {type: int, optional: true}
  return_index: {type: int, default: 0}
let:
  # The plugin gives int32 indices, and the exporter writes int64 arithmetic on them.
  I: unknown
require:
  - check: box_classes in [1, classes]
    message: boxes has {box_classes} classes, and scores has {classes}
  - check: return_index or node.outputs < 3
    message: the third output needs return_index
outputs:
  dets: {type: "T[batch, keep_topk, 5]", doc: Four corners and a score.}
  labels: int32[batch, keep_topk]
  indices: {type: "I[batch, keep_topk]", optional: true}
examples:
  - inputs: {boxes: "float32[B, n, 1, 4]", scores: "float32[B, n, 80]"}
    attributes: {keep_topk: 100}
    outputs: {dets: "float32[B, 100, 5]", labels: "int32[B, 100]"}
  - inputs: {boxes: "float32[2, 50, 3, 4]", scores: "float32[2, 50, 80]"}
    attributes: {keep_topk: 100}
    error: boxes has 3 classes, and scores has 80
