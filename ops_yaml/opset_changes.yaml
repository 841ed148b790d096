# What changed in a standard op at an opset, where a comparison of onnx's schemas does not show it.
# `when` must hold for a call to cross that opset. `up` and `down` set attributes and inputs as it crosses.
# Formulas see both by onnx's names, with `rank` (of the first input) and `outputs` (their number).
# `converter` mends onnx's version converter, which raises a model's own nodes: it is right only `when` a formula of the
# node's inputs and attributes holds, and it forgets the attributes under `set`.
DFT:
  20: {down: {axis: -2 if axis is None else axis}}
GridSample:
  20:
    when: rank == 4
    up: {mode: "'linear' if mode == 'bilinear' else 'cubic' if mode == 'bicubic' else mode"}
    down: {mode: "'bilinear' if mode == 'linear' else 'bicubic' if mode == 'cubic' else mode"}
GroupNormalization:
  21: {when: "False"}
Hardmax:
  13:
    when: axis in [-1, rank - 1]
    converter: {when: "axis in [-1, input.rank - 1]"}
LogSoftmax: &softmax
  13: {when: "axis in [-1, rank - 1]"}
Softmax: *softmax
Pad:
  11:
    up: {constant_value: value, value: None}
    down: {value: constant_value, constant_value: None}
  19: {when: mode != 'wrap'}
Resize:
  11:
    when: "False"
    converter:  # Opset 10 does not say which way `nearest` rounds when it shrinks.
      when: mode != 'nearest' or min(scales.value) >= 1
      set: &asymmetric {coordinate_transformation_mode: asymmetric, nearest_mode: floor}
  13: {when: coordinate_transformation_mode != 'tf_half_pixel_for_nn'}
  19: {when: coordinate_transformation_mode != 'half_pixel_symmetric'}
RoiAlign:
  16:
    when: coordinate_transformation_mode in [None, 'output_half_pixel']
    up: {coordinate_transformation_mode: "'output_half_pixel'"}
    down: {coordinate_transformation_mode: None}
ScatterElements: &scatter
  18: {when: "reduction not in ['max', 'min']"}
ScatterND: *scatter
Split:
  18:
    up: {num_outputs: outputs if split is None else None}
    down: {num_outputs: None}
TopK:
  10:
    up: {K: "[k]", k: None}
    down: {k: K, K: None}
Upsample:
  11: {converter: {set: *asymmetric}}
