# The plugins of PointPillars, in the order in which it runs them.
op: VoxelGeneratorPlugin
domain: TRT
aliases: ["*:VoxelGeneratorPlugin"]
doc: Sorts the points of a cloud into pillars, which it pads to fixed numbers.
types:
  I: [int32, int64]
inputs:
  points: float32[batch, _, _]
  num_points: I[batch]
attributes:
  max_voxels: int
  max_num_points_per_voxel: int
  voxel_feature_num: int
  point_cloud_range: {type: floats, optional: true}
  voxel_size: {type: floats, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  voxels: float32[batch, max_voxels, max_num_points_per_voxel, voxel_feature_num]
  voxel_coords: I[batch, max_voxels, 4]
  num_pillar: I[batch]
cores:
  tensorrt: {}
examples:
  - inputs: {points: "float32[B, P, 4]", num_points: "int32[B]"}
    attributes: {max_voxels: 10000, max_num_points_per_voxel: 32, voxel_feature_num: 10}
    outputs: {voxels: "float32[B, 10000, 32, 10]", voxel_coords: "int32[B, 10000, 4]", num_pillar: "int32[B]"}
---
op: PillarScatterPlugin
domain: TRT
aliases: ["*:PillarScatterPlugin"]
doc: Scatters the features of a point cloud's pillars onto a dense map, as seen from above.
types:
  T: [float32, float16]
  I: [int32, int64]
  J: [int32, int64]
inputs:
  voxels: T[batch, pillars, channels]
  voxel_coords: I[batch, pillars, 4]
  num_pillar: J[batch]
attributes:
  dense_shape: {type: ints, doc: The map's height and width.}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  - check: len(dense_shape) >= 2
    message: dense_shape is {dense_shape}, and must give a height and a width
outputs:
  dense_feature_map: T[batch, channels, *dense_shape[:2]]
cores:
  tensorrt: {T: [float32, float16]}
examples:
  - inputs: {voxels: "float32[B, P, 64]", voxel_coords: "int32[B, P, 4]", num_pillar: "int32[B]"}
    attributes: {dense_shape: [496, 432]}
    outputs: {dense_feature_map: "float32[B, 64, 496, 432]"}
  - inputs: {voxels: "float32[1, 9, 64]", voxel_coords: "int32[1, 9, 4]", num_pillar: "int32[1]"}
    attributes: {dense_shape: [496]}
    error: must give a height and a width
---
op: DecodeBbox3DPlugin
domain: TRT
aliases: ["*:DecodeBbox3DPlugin"]
doc: Decodes a box for each anchor. Each cell of the map has two anchors for each class.
inputs:
  cls_preds: float32[batch, H, W, _]
  box_preds: float32[batch, H, W, _]
  dir_cls_preds: float32[batch, H, W, _]
attributes:
  anchors: floats
  anchor_bottom_height: {type: floats, doc: One for each class.}
  point_cloud_range: {type: floats, optional: true}
  dir_offset: {type: float, optional: true}
  dir_limit_offset: {type: float, optional: true}
  score_thresh: {type: float, optional: true}
  num_dir_bins: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
let:
  classes: len(anchor_bottom_height)
require:
  - check: len(anchors) == 8 * classes
    message: "{classes} classes need {8 * classes} numbers in anchors, not {len(anchors)}"
outputs:
  boxes: float32[batch, H * W * 2 * classes, 9]
  num_boxes: int32[batch]
cores:
  tensorrt: {}
examples:
  - inputs: &tensors
      cls_preds: float32[B, H, W, 2]
      box_preds: float32[B, H, W, 14]
      dir_cls_preds: float32[B, H, W, 4]
    attributes: &car {anchors: [3.9, 1.6, 1.56, 0.0, 3.9, 1.6, 1.56, 1.57], anchor_bottom_height: [-1.78]}
    outputs: {boxes: "float32[B, 2 * H * W, 9]", num_boxes: "int32[B]"}
  - {inputs: *tensors, attributes: {<<: *car, anchor_bottom_height: [-1.78, -0.6]}, error: 2 classes need 16 numbers}
