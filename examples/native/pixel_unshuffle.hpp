// The kernel of examples/ops. Copy it over the `kernels.hpp` that `opsheet export --to native` writes.
#pragma once

#include "generated/opsheet.hpp"

namespace acme {

// x: T[N, C, H, W]
// y: T[N, C * factor ** 2, H // factor, W // factor]
template <class T>
opsheet::Status PixelUnshuffle(opsheet::In<T> x, opsheet::Out<T> y, std::int64_t factor) {
  if (factor < 1) return opsheet::Status("the factor must be positive");
  const std::int64_t planes = x.dim(0) * x.dim(1), height = x.dim(2), width = x.dim(3);
  T* next = y.data();
  for (std::int64_t plane = 0; plane < planes; ++plane) {
    const T* const pixels = x.data() + plane * height * width;
    for (std::int64_t top = 0; top < factor; ++top)
      for (std::int64_t left = 0; left < factor; ++left)
        for (std::int64_t row = top; row < height; row += factor)
          for (std::int64_t column = left; column < width; column += factor) *next++ = pixels[row * width + column];
  }
  return {};
}

}  // namespace acme
