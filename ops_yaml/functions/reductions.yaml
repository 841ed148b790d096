functions:
  # Whether axis i of a tensor of this rank is among `axes`, which may be negative.
  among(i, rank, axes): i in axes or i - rank in axes
  # The shape after a reduction over `axes`; over all of them where that is None or empty.
  reduced(dims, axes, keepdims): >-
    [1 if not axes or among(i, len(dims), axes) else n for i, n in enumerate(dims)] if keepdims
    else [n for i, n in enumerate(dims) if axes and not among(i, len(dims), axes)]
  # Whether every axis lies within this rank.
  axes_fit(axes, rank): all(-rank <= axis < rank for axis in axes or [])
