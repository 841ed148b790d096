# TensorRT's parser finds a plugin by its name, whatever the domain. Before version 10 it casts int64 down to int32.
op: EfficientNMS_TRT
domain: TRT
aliases: ["*:EfficientNMS_TRT"]
doc: Non-maximum suppression that pads the detections of each image to a fixed number.
opset: 13
types:
  T: [float32, float16]
inputs:
  boxes: T[batch, n, 4] | T[batch, n, box_classes, 4]
  scores: T[batch, n, classes] | T[batch, n, classes, 1]
  anchors: T[anchor_sets, n, 4] | None
attributes:
  score_threshold: float
  iou_threshold: float
  max_output_boxes: int
  background_class: {type: int, optional: true}
  score_activation: {type: int, optional: true}
  box_coding: {type: int, optional: true, choices: [0, 1], doc: "0 for corners, 1 for centre and size."}
  class_agnostic: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  - check: box_classes is None or box_classes in [1, classes]
    message: boxes has {box_classes} classes, and scores has {classes}
  - check: anchors is None or anchor_sets in [1, batch]
    message: there are {anchor_sets} sets of anchors for {batch} images
outputs:
  num_detections: int32[batch, 1]
  detection_boxes: T[batch, max_output_boxes, 4]
  detection_scores: T[batch, max_output_boxes]
  detection_classes: int32[batch, max_output_boxes]
body:
  # Each pair of a box and a class is a candidate. On most GPUs the plugin looks at the best 5000 of an image.
  k: min(n * classes, 5000)
  sets: 1 if box_classes is None else box_classes
  raw: Flatten(Cast(scores, to=float32))
  activated: Sigmoid(raw) if score_activation else raw
  is_object: Mod(Range(0, n * classes, 1), classes) != (-1 if background_class is None else background_class)
  passes: (activated >= Cast(Cast(score_threshold, to=T), to=float32)) & is_object
  best, picks: TopK(Where(passes, raw, -3e38), [k], axis=1)
  labels: Mod(picks, classes)
  # The candidates' corners. With anchors, a box is a change to its anchor.
  coded: Cast(boxes[:, :, None] if box_classes is None else boxes, to=float32)
  prior: None if anchors is None else Cast(anchors, to=float32)[:, :, None]
  centre: coded[..., :2] if anchors is None else coded[..., :2] * prior[..., 2:] + prior[..., :2]
  extent: coded[..., 2:] if anchors is None else Exp(coded[..., 2:]) * prior[..., 2:]
  low: Min(coded[..., :2], coded[..., 2:]) + Min(prior[..., :2], prior[..., 2:]) if anchors is not None else None
  high: Max(coded[..., :2], coded[..., 2:]) + Max(prior[..., :2], prior[..., 2:]) if anchors is not None else None
  decoded: >-
    Concat(centre - extent / 2, centre + extent / 2, axis=3) if box_coding
    else coded if anchors is None else Concat(low, high, axis=3)
  rows: Expand((picks / classes * sets + Mod(labels, sets))[..., None], [batch, k, 4])
  corners: GatherElements(Reshape(decoded, [batch, n * sets, 4]), rows, axis=1)
  # NonMaxSuppression gets k, k - 1, ... as scores, and 0 for what is out. The plugin suppresses at the threshold too,
  # so the threshold is lowered by its last digit. At 0 every box suppresses, as if all were the same.
  order: Where(GatherElements(passes, picks, axis=1), Cast(Range(k, 0, -1), to=float32), 0)
  by_class: >-
    order[:, None] if class_agnostic else Where(labels[:, None] == Range(0, classes, 1)[:, None], order[:, None], 0)
  shapes: corners if iou_threshold > 0 else Expand([0.0, 0.0, 1.0, 1.0], [batch, k, 4])
  overlap: min(max(iou_threshold * 0.99999994, 0.0), 1.0)
  selected: NonMaxSuppression(shapes, by_class, [max_output_boxes], [overlap], [0.5])
  places: Gather(selected, [0, 2], axis=1)
  survivors: ScatterND(order * 0, places, GatherND(order, places))
  # The best survivors come first, and zeros fill the rest.
  filler: "[0, 0, 0, max_output_boxes]"
  ranks, at: TopK(Pad(survivors, filler), [max_output_boxes], axis=1)
  found: Greater(ranks, 0)
  num_detections: Cast(ReduceSum(Cast(found, to=int64), [1]), to=int32)
  chosen: >-
    GatherElements(Pad(corners, [0, 0, 0, 0, max_output_boxes, 0]),
    Expand(at[..., None], [batch, max_output_boxes, 4]), axis=1)
  detection_boxes: Cast(Where(found[..., None], chosen, 0), to=T)
  confidence: GatherElements(Pad(GatherElements(activated, picks, axis=1), filler), at, axis=1)
  detection_scores: Cast(Where(found, confidence, 0), to=T)
  detection_classes: Cast(Where(found, GatherElements(Pad(Cast(labels, to=float32), filler), at, axis=1), 0), to=int32)
cores:
  tensorrt: {T: [float32, float16]}
examples:
  - inputs: {boxes: "float16[B, n, 4]", scores: "float16[B, n, 80]"}
    attributes: &nms {score_threshold: 0.25, iou_threshold: 0.45, max_output_boxes: 100}
    outputs:
      num_detections: int32[B, 1]
      detection_boxes: float16[B, 100, 4]
      detection_scores: float16[B, 100]
      detection_classes: int32[B, 100]
  - inputs: {boxes: "float32[2, 50, 3, 4]", scores: "float32[2, 50, 80]"}
    attributes: *nms
    error: boxes has 3 classes, and scores has 80
---
op: BatchedNMSDynamic_TRT
domain: TRT
aliases: ["*:BatchedNMSDynamic_TRT"]
doc: The older non-maximum suppression, which TensorRT 11 no longer has. Its classes are floats.
types:
  T: [float32, float16]
  S: [float32, float16]
inputs:
  boxes: T[batch, n, box_classes, 4]
  scores: S[batch, n, classes] | S[batch, n, classes, 1]
attributes:
  shareLocation: {type: int, optional: true}
  backgroundLabelId: {type: int, optional: true}
  numClasses: {type: int, optional: true}
  topK: int
  keepTopK: int
  scoreThreshold: {type: float, optional: true}
  iouThreshold: {type: float, optional: true}
  isNormalized: {type: int, default: 1}
  clipBoxes: {type: int, default: 1}
  scoreBits: {type: int, default: 16}
  caffeSemantics: {type: int, default: 1}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  - check: box_classes in [1, classes]
    message: boxes has {box_classes} classes, and scores has {classes}
  - check: keepTopK <= topK <= 4096
    message: keepTopK is {keepTopK} and topK is {topK}, but the plugin asks for keepTopK <= topK <= 4096
    severity: warning
outputs:
  # The plugin's README says [batch], and its code gives this.
  num_detections: int32[batch, 1]
  nmsed_boxes: T[batch, keepTopK, 4]
  nmsed_scores: T[batch, keepTopK]
  nmsed_classes: T[batch, keepTopK]
cores:
  tensorrt: {T: [float32, float16]}
examples:
  - inputs: {boxes: "float32[B, n, 1, 4]", scores: "float32[B, n, 80]"}
    attributes: {shareLocation: 1, numClasses: 80, topK: 1000, keepTopK: 200}
    outputs:
      num_detections: int32[B, 1]
      nmsed_boxes: float32[B, 200, 4]
      nmsed_scores: float32[B, 200]
      nmsed_classes: float32[B, 200]
  - inputs: {boxes: "float32[2, 50, 3, 4]", scores: "float32[2, 50, 80]"}
    attributes: {topK: 1000, keepTopK: 200}
    error: boxes has 3 classes, and scores has 80
---
op: BatchedNMS_TRT
domain: TRT
aliases: ["*:BatchedNMS_TRT"]
doc: BatchedNMSDynamic_TRT for fixed sizes. Its counts are a vector. TensorRT 11 no longer has it.
types:
  T: [float32, float16]
  S: [float32, float16]
inputs:
  boxes: T[batch, n, box_classes, 4]
  scores: S[batch, n, classes] | S[batch, n, classes, 1]
attributes:
  topK: int
  keepTopK: int
  shareLocation: {type: int, optional: true}
  backgroundLabelId: {type: int, optional: true}
  numClasses: {type: int, optional: true}
  scoreThreshold: {type: float, optional: true}
  iouThreshold: {type: float, optional: true}
  isNormalized: {type: int, optional: true}
  clipBoxes: {type: int, optional: true}
  scoreBits: {type: int, optional: true}
  caffeSemantics: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  - check: box_classes in [1, classes]
    message: boxes has {box_classes} classes, and scores has {classes}
outputs:
  num_detections: int32[batch]
  nmsed_boxes: T[batch, keepTopK, 4]
  nmsed_scores: T[batch, keepTopK]
  nmsed_classes: T[batch, keepTopK]
cores:
  tensorrt: {}
examples:
  - inputs: {boxes: "float32[B, n, 1, 4]", scores: "float32[B, n, 80]"}
    attributes: {topK: 1000, keepTopK: 200}
    outputs:
      num_detections: int32[B]
      nmsed_boxes: float32[B, 200, 4]
      nmsed_scores: float32[B, 200]
      nmsed_classes: float32[B, 200]
  - inputs: {boxes: "float32[2, 50, 3, 4]", scores: "float32[2, 50, 80]"}
    attributes: {topK: 1000, keepTopK: 200}
    error: boxes has 3 classes, and scores has 80
---
op: [EfficientNMS_Explicit_TF_TRT, EfficientNMS_Implicit_TF_TRT]
domain: TRT
aliases: ["*:EfficientNMS_Explicit_TF_TRT", "*:EfficientNMS_Implicit_TF_TRT"]
doc: EfficientNMS_TRT with the attributes of TensorFlow's CombinedNonMaxSuppression.
types:
  T: [float32, float16]
inputs:
  boxes: T[batch, n, 4] | T[batch, n, _, 4]
  scores: T[batch, n, classes] | T[batch, n, classes, 1]
attributes:
  max_total_size: int
  max_output_size_per_class: {type: int, default: -1}
  pad_per_class: {type: int, default: 0}
  iou_threshold: {type: float, optional: true}
  score_threshold: {type: float, optional: true}
  clip_boxes: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
let:
  kept: >-
    min(max_total_size, max_output_size_per_class * classes) if pad_per_class and max_output_size_per_class > 0
    else max_total_size
outputs:
  num_detections: int32[batch] if node.op == 'EfficientNMS_Implicit_TF_TRT' else int32[batch, 1]
  detection_boxes: T[batch, kept, 4]
  detection_scores: T[batch, kept]
  detection_classes: int32[batch, kept]
cores:
  tensorrt: {}
examples:
  - op: EfficientNMS_Explicit_TF_TRT
    inputs: &tensors {boxes: "float32[B, n, 1, 4]", scores: "float32[B, n, 3]"}
    attributes: {max_total_size: 100, max_output_size_per_class: 20, pad_per_class: 1}
    outputs: {num_detections: "int32[B, 1]", detection_boxes: "float32[B, 60, 4]"}
  - op: EfficientNMS_Implicit_TF_TRT
    inputs: *tensors
    attributes: {max_total_size: 100, max_output_size_per_class: 20}
    outputs: {num_detections: "int32[B]", detection_boxes: "float32[B, 100, 4]"}
---
op: EfficientNMS_ONNX_TRT
domain: TRT
aliases: ["*:EfficientNMS_ONNX_TRT"]
doc: Gives rows of image, class and box, as NonMaxSuppression does, but a fixed number. TensorRT 11 no longer has it.
types:
  T: [float32, float16]
inputs:
  boxes: T[batch, n, 4] | T[batch, n, _, 4]
  scores: T[batch, n, _] | T[batch, n, _, 1]
attributes:
  max_output_boxes_per_class: {type: int, doc: The plugin takes it as the limit for an image.}
  score_threshold: {type: float, optional: true}
  iou_threshold: {type: float, optional: true}
  center_point_box: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  selected_indices: int32[batch * max_output_boxes_per_class, 3]
cores:
  tensorrt: {}
examples:
  - inputs: {boxes: "float32[B, n, 4]", scores: "float32[B, n, 80]"}
    attributes: {max_output_boxes_per_class: 20}
    outputs: {selected_indices: "int32[20 * B, 3]"}
---
op: [NMS_TRT, NMSDynamic_TRT]
domain: TRT
aliases: ["*:NMS_TRT", "*:NMSDynamic_TRT"]
doc: SSD's last layer, which decodes boxes from their priors and suppresses them. TensorRT 11 no longer has it.
types:
  T: [float32, float16]
inputs:
  # inputOrder says which holds the locations, the confidences and the priors.
  first: T[batch, _, _, _]
  second: T[_, _, _, _]
  third: T[_, _, _, _]
attributes:
  keepTopK: int
  inputOrder: {type: ints, optional: true}
  topK: {type: int, optional: true}
  numClasses: {type: int, optional: true}
  backgroundLabelId: {type: int, optional: true}
  shareLocation: {type: int, optional: true}
  varianceEncodedInTarget: {type: int, optional: true}
  confidenceThreshold: {type: float, optional: true}
  nmsThreshold: {type: float, optional: true}
  confSigmoid: {type: int, optional: true}
  isNormalized: {type: int, optional: true}
  codeType: {type: int, optional: true}
  scoreBits: {type: int, optional: true}
  isBatchAgnostic: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  detections: {type: "T[batch, 1, keepTopK, 7]", doc: "The image, the class, the score and four corners."}
  keep_count: {type: "float32[batch, 1, 1, 1]", doc: The bits of an int32.}
cores:
  tensorrt: {}
examples:
  - inputs: {first: "float16[B, 400, 1, 1]", second: "float16[B, 300, 1, 1]", third: "float16[B, 2, 400, 1]"}
    attributes: {keepTopK: 50, inputOrder: [0, 1, 2]}
    outputs: {detections: "float16[B, 1, 50, 7]", keep_count: "float32[B, 1, 1, 1]"}
---
op: [DetectionLayer_TRT, GenerateDetection_TRT]
domain: TRT
aliases: ["*:DetectionLayer_TRT", "*:GenerateDetection_TRT"]
doc: Mask R-CNN's last layer, which refines the regions and suppresses them.
inputs:
  deltas: float32[batch, _, 4 * num_classes, _, _]
  scores: float32[batch, _, num_classes, _, _]
  rois: float32[batch, _, 4]
attributes:
  num_classes: int
  keep_topk: int
  score_threshold: float
  iou_threshold: float
  image_size: {type: ints, optional: true, doc: Only GenerateDetection_TRT reads it.}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  detections: {type: "float32[batch, keep_topk, 6]", doc: "Four corners, the class and the score."}
cores:
  tensorrt: {}
examples:
  - inputs: &tensors
      deltas: float32[B, 1000, 324, 1, 1]
      scores: float32[B, 1000, 81, 1, 1]
      rois: float32[B, 1000, 4]
    attributes: &limits {num_classes: 81, keep_topk: 100, score_threshold: 0.7, iou_threshold: 0.3}
    outputs: {detections: "float32[B, 100, 6]"}
  - {inputs: *tensors, attributes: {<<: *limits, num_classes: 80}, error: "324"}
