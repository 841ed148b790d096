#pragma once

#include <algorithm>

#include "generated/opsheet.hpp"

namespace acme {

// x: T[batch, frames, width]
// y: T[batch, groups, k * width]
template <class T>
opsheet::Status FrameStack(opsheet::In<T> x, opsheet::Out<T> y, std::int64_t k) {
  // Frames that are joined already lie side by side, so each item of the batch is one copy.
  const std::int64_t given = x.dim(1) * x.dim(2), kept = y.dim(1) * k * x.dim(2);
  for (std::int64_t item = 0; item < x.dim(0); ++item) {
    std::copy_n(x.data() + item * given, kept, y.data() + item * kept);
  }
  return {};
}

}  // namespace acme
