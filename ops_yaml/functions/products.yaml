# Matrix products of two shapes, by numpy's rule: a vector's missing axis is not in the result.
functions:
  # The shape of the product of tensors of the shapes `a` and `b`.
  matmul(a, b): >-
    a[:-1] if len(b) == 1 else [*broadcast(a[:-2], b[:-2]), *a[-2:-1], b[-1]]
  # Whether the shapes `a` and `b` can be multiplied.
  matmul_fits(a, b): len(a) >= 1 and len(b) >= 1 and a[-1] == b[-2:][0]
  # The multiply-accumulates of the product of tensors of the shapes `a` and `b`.
  matmul_macs(a, b): prod(matmul(a, b)) * a[-1]
