# The ops of single-shot detectors.
functions:
  # OpenVINO takes two aspect ratios for one if they agree to six decimals.
  millionths(ratio): floor(cast(ratio, float64) * 1000000 + 0.5)
---
op: PriorBox
domain: org.openvinotoolkit
doc: The corners and the variances of the prior boxes at each cell of a feature map. Only the inputs' shapes are read.
inputs:
  features: T[_, _, H, W, *_]
  image: U
attributes:
  min_size: {type: floats, default: []}
  max_size: {type: floats, default: []}
  aspect_ratio: {type: floats, default: []}
  fixed_size: {type: floats, default: []}
  fixed_ratio: {type: floats, default: []}
  density: {type: floats, default: []}
  variance: {type: floats, default: []}
  flip: {type: int, default: 0}
  clip: {type: int, default: 0}
  step: {type: float, default: 0.0}
  offset: {type: float, default: 0.0}
  scale_all_sizes: {type: int, default: 1}
  min_max_aspect_ratios_order: {type: int, default: 1}
let:
  flipped: "[1 / ratio for ratio in aspect_ratio] if flip else []"
  ratios: len(distinct([millionths(ratio) for ratio in [1.0, *aspect_ratio, *flipped]]))
  plain: >-
    ratios * len(fixed_size) if fixed_size
    else ratios * len(min_size) + len(max_size) if scale_all_sizes
    else ratios + len(min_size) - 1
  dense: sum(floor(abs(d)) ** 2 - 1 for d in density) * (len(fixed_ratio) or ratios)
outputs:
  boxes: float32[1, 2, 4 * H * W * (plain + dense)]
examples:
  - inputs: &maps {features: "float32[N, 8, H, W]", image: "float32[N, 3, 30, 30]"}
    attributes: {min_size: [30.0], max_size: [60.0], aspect_ratio: [2.0, 0.5, 3.0], flip: 1}
    outputs: {boxes: "float32[1, 2, 24 * H * W]"}
  - inputs: *maps
    attributes: {min_size: [30.0, 40.0], aspect_ratio: [2.0], scale_all_sizes: 0}
    outputs: {boxes: "float32[1, 2, 12 * H * W]"}
  - inputs: *maps
    attributes: {fixed_size: [32.0, 64.0], fixed_ratio: [1.0], density: [4.0, 2.0]}
    outputs: {boxes: "float32[1, 2, 80 * H * W]"}
---
op: PriorBoxClustered
domain: org.openvinotoolkit
doc: As PriorBox, with a listed width and height for each box.
inputs:
  features: T[_, _, H, W]
  image: U[_, _, _, _]
attributes:
  width: floats
  height: floats
  variance: {type: floats, default: [0.1]}
  clip: {type: int, default: 0}
  step: {type: float, default: 0.0}
  step_h: {type: float, default: 0.0}
  step_w: {type: float, default: 0.0}
  offset: {type: float, default: 0.0}
require:
  - check: len(width) == len(height)
    message: there are {len(width)} widths and {len(height)} heights
outputs:
  boxes: float32[1, 2, 4 * H * W * len(width)]
examples:
  - inputs: &maps {features: "float32[N, 8, H, W]", image: "float32[N, 3, 30, 30]"}
    attributes: {width: [9.0, 25.0, 14.0], height: [15.0, 39.0, 25.0]}
    outputs: {boxes: "float32[1, 2, 12 * H * W]"}
  - inputs: *maps
    attributes: {width: [9.0, 25.0], height: [15.0]}
    error: 2 widths and 1 heights
---
op: DetectionOutput
domain: org.openvinotoolkit
doc: Decodes boxes from their priors and suppresses overlaps. A row is an image, a class, a score and four corners.
types:
  T: floating
  P: floating
inputs:
  locations: T[N, 4 * boxes * (1 if share_location else classes)]
  confidences: T[N, scores]
  priors: P[prior_sets, 1 if variance_encoded_in_target else 2, numbers]
  refined_confidences: T[N, 2 * boxes] | None
  refined_locations: T[*locations.shape] | None
attributes:
  nms_threshold: float
  keep_top_k: {type: int, default: 1}
  top_k: {type: int, default: -1}
  share_location: {type: int, default: 1}
  normalized: {type: int, default: 1}
  variance_encoded_in_target: {type: int, default: 0}
  num_classes: {type: int, optional: true, doc: "Not read: the shapes give it."}
  background_label_id: {type: int, default: 0}
  code_type: {type: string, default: CORNER}
  confidence_threshold: {type: float, default: 0.0}
  objectness_score: {type: float, default: 0.0}
  clip_before_nms: {type: int, default: 0}
  clip_after_nms: {type: int, default: 0}
  decrease_label_id: {type: int, default: 0}
  input_height: {type: int, default: 1}
  input_width: {type: int, default: 1}
let:
  boxes: numbers // (4 if normalized else 5)
  classes: scores // boxes
  kept: keep_top_k if keep_top_k > 0 else top_k * classes if keep_top_k == -1 and top_k > 0 else scores
require:
  - check: numbers % (4 if normalized else 5) == 0 and boxes >= 1 and scores % boxes == 0
    message: "{numbers} numbers for priors and {scores} confidences don't make whole boxes and classes"
  - check: prior_sets in [1, N]
    message: there are {prior_sets} sets of priors for {N} images
  - check: (refined_confidences is None) == (refined_locations is None)
    message: it takes three inputs or five
outputs:
  detections: T[1, 1, N * kept, 7]
examples:
  - inputs: &ten_boxes {locations: "float32[N, 40]", confidences: "float32[N, 30]", priors: "float32[1, 2, 40]"}
    attributes: {nms_threshold: 0.45, keep_top_k: 200}
    outputs: {detections: "float32[1, 1, 200 * N, 7]"}
  - inputs: {<<: *ten_boxes, refined_confidences: "float32[N, 20]", refined_locations: "float32[N, 40]"}
    attributes: {nms_threshold: 0.45, keep_top_k: -1, top_k: 5}
    outputs: {detections: "float32[1, 1, 15 * N, 7]"}
  - inputs: {<<: *ten_boxes, locations: "float32[N, 120]"}
    attributes: {nms_threshold: 0.45, keep_top_k: 0, top_k: 5, share_location: 0}
    outputs: {detections: "float32[1, 1, 30 * N, 7]"}
  - inputs: {<<: *ten_boxes, refined_confidences: "float32[N, 20]"}
    attributes: {nms_threshold: 0.45}
    error: three inputs or five
