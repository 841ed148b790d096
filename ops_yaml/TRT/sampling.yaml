# The plugins that read a feature map at other places. As in proposals.yaml, some have code that sees no batch axis.
op: PyramidROIAlign_TRT
domain: TRT
aliases: ["*:PyramidROIAlign_TRT"]
doc: Applies RoiAlign to each box on the feature map that suits its size.
inputs:
  boxes: float32[batch, count, 4]
  feature_maps: {type: "float32[N, channels, H, W]", variadic: [N, H, W]}
attributes:
  pooled_size: {type: int, default: 7}
  image_size: {type: ints, optional: true}
  fpn_scale: {type: int, optional: true}
  sampling_ratio: {type: int, optional: true}
  roi_coords_absolute: {type: int, optional: true}
  roi_coords_swap: {type: int, optional: true}
  roi_coords_plusone: {type: int, optional: true}
  roi_coords_transform: {type: int, optional: true}
  legacy: {type: int, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  - check: len(feature_maps) == 4
    message: it takes four feature maps, not {len(feature_maps)}
outputs:
  patches: float32[batch, count, channels, pooled_size, pooled_size]
cores:
  tensorrt: {}
examples:
  - inputs:
      boxes: float32[B, R, 4]
      feature_maps: ["float32[B, C, 64, 64]", "float32[B, C, 32, 32]", "float32[B, C, 16, 16]", "float32[B, C, 8, 8]"]
    attributes: {pooled_size: 14, fpn_scale: 224}
    outputs: {patches: "float32[B, R, C, 14, 14]"}
  - inputs: {boxes: "float32[1, 9, 4]", feature_maps: ["float32[1, 8, 64, 64]"]}
    error: four feature maps, not 1
---
op: MultilevelCropAndResize_TRT
domain: TRT
aliases: ["*:MultilevelCropAndResize_TRT"]
doc: Crops each box from the feature map that suits its size.
types:
  B: [float32, float16]
  T: [float32, float16]
inputs:
  boxes: B[batch, count, 4]
  feature_maps: {type: "T[N, channels, H, W]", variadic: [N, H, W]}
attributes:
  pooled_size: int
  image_size: {type: ints, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
require:
  # ONNX Runtime's schema of this op has four.
  - check: len(feature_maps) in [4, 5]
    message: it takes five feature maps, not {len(feature_maps)}
outputs:
  patches: T[batch, count, channels, pooled_size, pooled_size]
cores:
  tensorrt: {}
examples:
  - inputs:
      boxes: float32[N, R, 4]
      feature_maps: ["float32[N, C, 64, 64]", "float32[N, C, 32, 32]", "float32[N, C, 16, 16]",
        "float32[N, C, 8, 8]", "float32[N, C, 4, 4]"]
    attributes: {pooled_size: 7, image_size: [3, 256, 256]}
    outputs: {patches: "float32[N, R, C, 7, 7]"}
  - inputs: {boxes: "float32[1, 9, 4]", feature_maps: ["float32[1, 8, 64, 64]"]}
    attributes: {pooled_size: 7}
    error: five feature maps, not 1
---
op: [CropAndResizeDynamic, CropAndResize]
domain: TRT
# Other vendors have a CropAndResize of their own, so that name counts only in TensorRT's domains.
aliases: ["*:CropAndResizeDynamic", "trt:CropAndResize", "trt.plugins:CropAndResize"]
doc: Crops each box from its image's feature map, and resizes it.
types:
  T: [float32, float16]
inputs:
  feature_maps: T[batch, C, _, _]
  rois: T[batch, count, *_]
attributes:
  crop_height: int
  crop_width: int
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  patches: float32[batch, count, C, crop_height, crop_width]
cores:
  tensorrt: {}
examples:
  - inputs: {feature_maps: "float32[B, 256, H, W]", rois: "float32[B, 300, 4, 1]"}
    attributes: {crop_height: 7, crop_width: 5}
    outputs: {patches: "float32[B, 300, 256, 7, 5]"}
---
op: ROIAlign_TRT
domain: TRT
aliases: ["*:ROIAlign_TRT"]
doc: RoiAlign, with numbers for its modes.
types:
  T: [float32, float16]
  I: [int32, int64]
inputs:
  x: T[_, C, _, _]
  rois: T[R, 4]
  batch_indices: I[R]
attributes:
  output_height: {type: int, default: 1}
  output_width: {type: int, default: 1}
  mode: {type: int, optional: true}
  coordinate_transformation_mode: {type: int, optional: true}
  sampling_ratio: {type: int, optional: true}
  spatial_scale: {type: float, optional: true}
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: T[R, C, output_height, output_width]
cores:
  tensorrt: {}
examples:
  - inputs: {x: "float16[N, 256, H, W]", rois: "float16[R, 4]", batch_indices: "int32[R]"}
    attributes: {output_height: 7, output_width: 5}
    outputs: {y: "float16[R, 256, 7, 5]"}
---
op: ModulatedDeformConv2d
domain: TRT
aliases: ["*:ModulatedDeformConv2d"]
doc: A convolution in which each tap is moved by `offset` and weighted by `mask`. The output is as large as `offset`.
types:
  T: [float32, float16]
inputs:
  x: T[N, C, _, _]
  offset: T[N, 2 * deformable_group * kh * kw, H, W]
  mask: T[N, deformable_group * kh * kw, _, _]
  weight: T[M, C // group, kh, kw]
  bias: T[M] | None
attributes:
  stride: ints
  padding: ints
  dilation: ints
  group: int
  deformable_group: int
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: T[N, M, H, W]
macs: N * H * W * prod(weight.shape)
cores:
  tensorrt: {}
examples:
  - inputs: &tensors
      x: float32[N, 16, 2 * H, 2 * W]
      offset: float32[N, 18, H, W]
      mask: float32[N, 9, H, W]
      weight: float32[32, 16, 3, 3]
    attributes: &window {stride: [2, 2], padding: [1, 1], dilation: [1, 1], group: 1, deformable_group: 1}
    outputs: {y: "float32[N, 32, H, W]"}
    macs: 4608 * N * H * W
  - {inputs: *tensors, attributes: {<<: *window, deformable_group: 2}, error: offset}
---
op: ResizeNearest_TRT
domain: TRT
aliases: ["*:ResizeNearest_TRT"]
doc: Scales the last two axes by one factor.
inputs:
  x: float32[*before, H, W]
attributes:
  scale: float
  plugin_version: {type: string, default: "1"}
  plugin_namespace: {type: string, default: ""}
outputs:
  y: float32[*before, floor(H * scale), floor(W * scale)]
cores:
  tensorrt: {}
examples:
  - {inputs: {x: "float32[N, 8, H, 5]"}, attributes: {scale: 2.0}, outputs: {y: "float32[N, 8, 2 * H, 10]"}}
  - {inputs: {x: "float32[1, 8, 3, 5]"}, attributes: {scale: 1.5}, outputs: {y: "float32[1, 8, 4, 7]"}}
