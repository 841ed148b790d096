# What ONNX Runtime refuses when it loads a model, beside dtypes. ort_cores.py copies these into its tables as `limits`.
# tests/ops_yaml/test_ort_limits.py holds them to a real session.

# These come from onnx's own inference, or from code that the providers share.
shared:
  Conv, ConvTranspose:
    - require:
        - &auto_pad
          check: auto_pad in ['', 'NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER']
          message: auto_pad is {auto_pad}, and must be NOTSET, VALID, SAME_UPPER or SAME_LOWER
        - check: not pads or auto_pad in ['', 'NOTSET']
          message: it has both `pads` and `auto_pad`
        - &no_negative_pads
          check: min(pads or [0]) >= 0
          message: the pads {pads} must not be negative
        - check: not strides or not known(W.rank) or len(strides) == W.rank - 2
          message: "{W.rank - 2} spatial axes need as many strides, not {len(strides)}"
        - check: not dilations or not known(W.rank) or len(dilations) == W.rank - 2
          message: "{W.rank - 2} spatial axes need as many dilations, not {len(dilations)}"
  MaxPool, AveragePool, LpPool:
    - require:
        - *auto_pad
        - *no_negative_pads
        - check: not strides or len(strides) == len(kernel_shape)
          message: a kernel of {kernel_shape} needs {len(kernel_shape)} strides, not {len(strides)}
        - check: all(pad < size for pad, size in zip(pads or [], kernel_shape + kernel_shape))
          message: the pads {pads} must be smaller than the kernel {kernel_shape}
  BatchNormalization:
    - opsets: [14]
      require:
        - check: training_mode or node.outputs == 1
          message: from opset 14, it has more than one output only with `training_mode`
  DepthToSpace:
    - opsets: [11]
      require:
        - mode in ['DCR', 'CRD']
  EyeLike:
    - require:
        - check: not known(input.rank) or input.rank == 2
          message: the input has rank {input.rank}, and must be a matrix
  GridSample:
    - opsets: [16, 19]
      require:
        - check: mode in ['bilinear', 'nearest', 'bicubic']
          message: mode is {mode}, and up to opset 19 it is bilinear, nearest or bicubic; linear and cubic are from opset 20
    - opsets: [20]
      require:
        - check: mode in ['linear', 'nearest', 'cubic']
          message: mode is {mode}, and from opset 20 it is linear, nearest or cubic; bilinear and bicubic are up to opset 19
    - require:
        - padding_mode in ['zeros', 'border', 'reflection']
  NegativeLogLikelihoodLoss:
    - require:
        - check: not known(input.shape) or not known(target.shape) or target.shape == input.shape[:1] + input.shape[2:]
          message: the target is {target.shape}, and must be {input.shape} without its second axis
  SoftmaxCrossEntropyLoss:
    - require:
        - check: not known(scores.shape) or not known(labels.shape) or labels.shape == scores.shape[:1] + scores.shape[2:]
          message: the labels are {labels.shape}, and must be {scores.shape} without its second axis
  Pad:
    - require:
        - mode in ['constant', 'reflect', 'edge', 'wrap']
  Resize, Upsample:
    - require:
        - check: mode in ['nearest', 'linear', 'cubic']
          message: mode is {mode}, and must be nearest, linear or cubic
  Resize:
    - opsets: [11]
      require:
        - nearest_mode in ['', 'round_prefer_floor', 'round_prefer_ceil', 'floor', 'ceil']
        - >-
          coordinate_transformation_mode in ['half_pixel', 'half_pixel_symmetric', 'pytorch_half_pixel', 'align_corners',
          'asymmetric', 'tf_half_pixel_for_nn', 'tf_crop_and_resize']
        - check: not exclude_outside or mode == 'cubic' or (mode == 'linear' and antialias)
          message: "`exclude_outside` needs the mode cubic, or linear with `antialias`"
  RNN, GRU, LSTM:
    - require:
        - check: hidden_size is not None
          message: it needs the attribute `hidden_size`
        - direction in ['forward', 'reverse', 'bidirectional']
        - check: not layout
          message: layout 1, with the batch first, is not supported
  Scan:
    - opsets: [9]
      require:
        - check: all(len(each) == num_scan_inputs for each in [scan_input_axes, scan_input_directions] if each)
          message: "`scan_input_axes` and `scan_input_directions` need an item for each of the {num_scan_inputs} scanned inputs"
        - check: >-
            all(len(each) == len(final_state_and_scan_outputs) - len(initial_state_and_scan_inputs) + num_scan_inputs
            for each in [scan_output_axes, scan_output_directions] if each)
          message: "`scan_output_axes` and `scan_output_directions` need an item for each scanned output"
        - check: all(each in [0, 1] for each in (scan_input_directions or []) + (scan_output_directions or []))
          message: a direction is 0 for forward or 1 for reverse
  Split:
    - opsets: [18]
      require:
        - check: split is None or num_outputs is None
          message: it has both the input `split` and the attribute `num_outputs`
        # Where the axis has no fixed size, nothing notices.
        - check: split is not None or num_outputs is not None or not known(input.shape[axis])
          message: from opset 18, it needs either the input `split` or the attribute `num_outputs`

cpu:
  GRU, LSTM:
    - require:
        - check: clip is None or clip > 0
          message: clip is {clip}, and must be positive; leave it out for no clipping
  RNN:
    - require:
        - check: >-
            all(name in ['Relu', 'Tanh', 'Sigmoid', 'Affine', 'LeakyRelu', 'ThresholdedRelu', 'ScaledTanh', 'HardSigmoid',
            'Elu', 'Softsign', 'Softplus'] for name in activations[:2 if direction == 'bidirectional' else 1])
          message: the activations {activations} must be spelt as ONNX's ops are, such as Tanh
  LpNormalization:
    - require:
        - p in [1, 2]
  LRN:
    - require:
        - check: size % 2 == 1
          message: size is {size}, and must be odd
  com.microsoft:MatMulNBits:
    - require:
        - bits in [2, 4, 8]
        - check: block_size in [2 ** n for n in range(4, 31)]
          message: block_size is {block_size}, and must be a power of two from 16
