# The spatial sizes of convolutions and pools. A list attribute that is absent is None.
functions:
  # `items[i]`, or `other` where the list is None or empty.
  nth(items, i, other): items[i] if items else other
  # Whether `auto_pad` asks for an output as large as the input, but for the strides.
  is_same(auto_pad): auto_pad in ['SAME_UPPER', 'SAME_LOWER']
  # How far the kernel reaches along each axis, with its dilation.
  spans(kernel, dilations): "[nth(dilations, i, 1) * (k - 1) + 1 for i, k in enumerate(kernel)]"
  # The padding at both ends of axis `i`, of `rank` spatial axes.
  padding(pads, i, rank, auto_pad): 0 if auto_pad == 'VALID' or not pads else pads[i] + pads[i + rank]

  # The spatial sizes of a convolution's output.
  conv_size(size, kernel, strides, dilations, pads, auto_pad): >-
    [ceil(n / nth(strides, i, 1)) if is_same(auto_pad)
     else (n + padding(pads, i, len(size), auto_pad) - spans(kernel, dilations)[i]) // nth(strides, i, 1) + 1
     for i, n in enumerate(size)]

  # The spatial sizes of a transposed convolution's output.
  deconv_size(size, kernel, strides, dilations, pads, auto_pad, output_padding, output_shape): >-
    output_shape[-len(kernel):] if output_shape else
    [(n - 1) * nth(strides, i, 1) + nth(output_padding, i, 0) + spans(kernel, dilations)[i]
     - (max(nth(output_padding, i, 0) + spans(kernel, dilations)[i] - nth(strides, i, 1), 0) if is_same(auto_pad)
        else padding(pads, i, len(size), auto_pad))
     for i, n in enumerate(size)]

  # The spatial sizes of a pool's output, as ONNX Runtime has them, which differs from the specification.
  # It rounds the number of steps towards zero, so a window
  # that is a little wider than the input still gives one output. And it works out SAME padding without the dilation.
  pool_size(size, kernel, strides, dilations, pads, auto_pad, ceil_mode): >-
    [pool_steps(ceil(n / nth(strides, i, 1)) * nth(strides, i, 1) - nth(strides, i, 1) + kernel[i]
                - spans(kernel, dilations)[i], nth(strides, i, 1), ceil_mode, n + nth(strides, i, 1)) if is_same(auto_pad)
     else pool_steps(n + padding(pads, i, len(size), auto_pad) - spans(kernel, dilations)[i], nth(strides, i, 1), ceil_mode,
                     n + (0 if auto_pad == 'VALID' else nth(pads, i, 0)))
     for i, n in enumerate(size)]
  # The number of windows along one axis.
  # `room` is how far the window can move. With ceil_mode, the last window must start before `end`.
  pool_steps(room, stride, ceil_mode, end): >-
    min(ceil(room / stride) + 1, ceil(end / stride)) if ceil_mode
    else max(room // stride, min(ceil(room / stride), 0)) + 1

  # Whether a weight of this shape fits the input, and leaves an output.
  conv_fits(channels, size, weight, group, out): >-
    len(size) == len(weight) - 2 and channels == weight[1] * group and all(n >= 1 for n in out)
