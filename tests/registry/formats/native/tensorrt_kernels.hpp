// Stands in for kernels.cuh where the "GPU's memory" is the host's.
#pragma once

#include "generated/opsheet.hpp"

namespace acme {
using namespace opsheet;

template <class T>
Status Positive(In<T> x, Sized<T> twice, Sized<T> y, Sized<std::int64_t> rest, std::int64_t extra) {
  std::int64_t count = 0;
  for (const T each : x) count += each > 0;
  T* next = y.allocate({count});
  for (const T each : x)
    if (each > 0) *next++ = each;
  twice.allocate({2 * count + extra});
  rest.allocate({1, x.size() - count});
  return {};
}

inline Status Bump(In<float>, Out<float> y, float by, std::string_view, std::optional<Span<std::int64_t>>) {
  if (!y.stream()) return Status("no stream");
  for (float& each : y) each += by;
  return {};
}

template <class T>
Status Fold(In<T>, In<T>, Out<T>, std::int64_t) { return {}; }
template <class T>
Status Mixed(In<T>, Out<T>, std::int64_t) { return Status("not today"); }
template <class T>
Status Pair(In<T>, In<T>, Out<T>) { return {}; }
inline Status Copies(In<float>, List<Out<float>>) { return {}; }
inline Status Either(In<float>, Out<float>) { return {}; }

}  // namespace acme
