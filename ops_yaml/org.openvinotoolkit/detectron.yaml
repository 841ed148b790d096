# The ops of two-stage detectors, for one image at a time.
op: ExperimentalDetectronDetectionOutput
domain: org.openvinotoolkit
doc: Refines each box for each class, suppresses overlaps, and pads the rest to a fixed number.
types:
  T: floating
inputs:
  rois: T[R, 4]
  deltas: T[R, 4 * num_classes]
  scores: T[R, num_classes]
  image_info: T[1, 3]
attributes:
  num_classes: {type: int, default: 81}
  max_detections_per_image: {type: int, default: 100}
  post_nms_count: {type: int, default: 2000}
  score_threshold: {type: float, default: 0.05}
  nms_threshold: {type: float, default: 0.5}
  max_delta_log_wh: {type: float, optional: true}
  class_agnostic_box_regression: {type: int, default: 0}
  deltas_weights: {type: floats, default: [10.0, 10.0, 5.0, 5.0]}
outputs:
  boxes: T[max_detections_per_image, 4]
  classes: {type: "int32[max_detections_per_image]", optional: true}
  box_scores: {type: "T[max_detections_per_image]", optional: true}
examples:
  - inputs: {rois: "float32[R, 4]", deltas: "float32[R, 12]", scores: "float32[R, 3]", image_info: "float32[1, 3]"}
    attributes: {num_classes: 3}
    outputs: {boxes: "float32[100, 4]", classes: "int32[100]", box_scores: "float32[100]"}
---
op: ExperimentalDetectronGenerateProposalsSingleImage
domain: org.openvinotoolkit
doc: Moves the anchors by their deltas, suppresses overlaps, and pads the rest to a fixed number.
types:
  T: floating
inputs:
  image_info: T[3]
  anchors: T[_, 4]
  deltas: T[_, H, W]
  scores: T[_, H, W]
attributes:
  post_nms_count: {type: int, default: 1000}
  pre_nms_count: {type: int, default: 1000}
  nms_threshold: {type: float, default: 0.7}
  min_size: {type: float, default: 0.0}
outputs:
  rois: T[post_nms_count, 4]
  roi_scores: {type: "T[post_nms_count]", optional: true}
examples:
  - inputs:
      image_info: float32[3]
      anchors: float32[3 * H * W, 4]
      deltas: float32[12, H, W]
      scores: float32[3, H, W]
    outputs: {rois: "float32[1000, 4]", roi_scores: "float32[1000]"}
---
op: ExperimentalDetectronPriorGridGenerator
domain: org.openvinotoolkit
doc: Repeats the priors at each cell of a feature map.
types:
  T: floating
inputs:
  priors: T[A, 4]
  features: T[N, _, H, W]
  image: T[N, _, _, _]
attributes:
  flatten: {type: int, default: 1}
  h: {type: int, default: 0}
  w: {type: int, default: 0}
  stride_x: {type: float, default: 0.0}
  stride_y: {type: float, default: 0.0}
outputs:
  grid: T[H * W * A, 4] if flatten else T[H, W, A, 4]
examples:
  - inputs: &maps {priors: "float32[3, 4]", features: "float32[1, 8, H, W]", image: "float32[1, 3, 32, 32]"}
    outputs: {grid: "float32[3 * H * W, 4]"}
  - inputs: *maps
    attributes: {flatten: 0}
    outputs: {grid: "float32[H, W, 3, 4]"}
---
op: ExperimentalDetectronROIFeatureExtractor
domain: org.openvinotoolkit
doc: Applies RoiAlign to each box on the feature map that suits its size.
types:
  T: floating
inputs:
  rois: T[R, 4]
  maps: {type: "T[1, C, H, W]", variadic: [H, W]}
attributes:
  output_size: {type: int, default: 7}
  sampling_ratio: {type: int, default: 2}
  aligned: {type: int, default: 0}
  pyramid_scales: {type: ints, default: [4, 8, 16, 32, 64]}
outputs:
  features: T[R, C, output_size, output_size]
  boxes: {type: "T[R, 4]", optional: true}
examples:
  - inputs: {rois: "float32[R, 4]", maps: ["float32[1, 8, 2 * H, 2 * W]", "float32[1, 8, H, W]"]}
    outputs: {features: "float32[R, 8, 7, 7]", boxes: "float32[R, 4]"}
---
op: ExperimentalDetectronTopKROIs
domain: org.openvinotoolkit
doc: The likeliest boxes, padded to a fixed number.
types:
  T: floating
inputs:
  rois: T[R, 4]
  probabilities: T[R]
attributes:
  max_rois: {type: int, default: 1000}
outputs:
  top: T[max_rois, 4]
examples:
  - inputs: {rois: "float32[R, 4]", probabilities: "float32[R]"}
    attributes: {max_rois: 300}
    outputs: {top: "float32[300, 4]"}
