# The ops that mmcv shares with mmdeploy are in ../mmdeploy, each with an alias in this domain.
op: MMCVRoiAlign
domain: mmcv
doc: Pools each box of a feature map to a fixed size. A box is the index of its image and four corners.
types:
  T: [float32, float16]
inputs:
  input: T[_, C, _, _]
  rois: T[R, 5]
attributes:
  output_height: int
  output_width: int
  spatial_scale: {type: float, optional: true}
  sampling_ratio: {type: int, optional: true}
  mode: {type: string, optional: true, choices: [avg, max]}
  aligned: {type: int, optional: true}
outputs:
  output: T[R, C, output_height, output_width]
examples:
  - inputs: {input: "float32[N, 256, H, W]", rois: "float32[R, 5]"}
    attributes: {output_height: 7, output_width: 5, mode: avg}
    outputs: {output: "float32[R, 256, 7, 5]"}
