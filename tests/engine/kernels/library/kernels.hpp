// The kernels of sheets.yaml.
#pragma once

#include <algorithm>
#include <csignal>
#include <numeric>

#include "generated/opsheet.hpp"

namespace acme {

using opsheet::In, opsheet::List, opsheet::Out, opsheet::Sized, opsheet::Span, opsheet::Status;
using Int = std::int64_t;

template <class T>
Status Scale(In<T> x, In<T> bias, Out<T> y, Out<T> total, Int factor) {
  std::fill(total.begin(), total.end(), T(0));
  for (Int i = 0; i < x.size(); ++i) {
    y[i] = x[i] * factor;
    if (bias) y[i] += bias[i % x.dim(1)];
    total[i / x.dim(1)] += y[i];
  }
  return {};
}

// Each `slip` is a mistake that a kernel can make.
inline Status Positive(In<float> x, Sized<float> kept, Sized<Int> places, Int slip) {
  const Int count = std::count_if(x.begin(), x.end(), [](float each) { return each > 0; });
  if (slip == 1) return Status("no luck");
  if (slip == 2) throw std::runtime_error("thrown");
  if (slip == 3) return {};
  if (slip == 4) kept.allocate({x.size() + 1});
  if (slip == 5) kept.allocate({-1});
  if (slip == 6) kept.allocate({count});
  if (slip == 7) places.allocate({count - 1});
  if (slip == 8) std::raise(SIGINT);
  float* values = kept.allocate({count});
  Int* at = places.allocate({count});
  for (Int i = 0; i < x.size(); ++i)
    if (x[i] > 0) *values++ = x[i], *at++ = i;
  return {};
}

inline Status Spread(In<std::int32_t> count, List<In<float>> xs, List<Out<float>> ys) {
  for (Int item = 0; item < xs.size(); ++item)
    for (Int row = 0; row < count[0]; ++row) std::copy(xs[item].begin(), xs[item].end(), ys[item].data() + row * xs[item].size());
  return {};
}

inline Status Bump(In<float>, Out<float> cache) {
  for (float& each : cache) each += 1;
  return {};
}

inline Status Pick_mode_0(In<float> x, Out<float> y, Int) {
  std::reverse_copy(x.begin(), x.end(), y.begin());
  return {};
}

inline Status Pick_mode_1(In<float> x, Out<float> y, Int) {
  y[0] = std::accumulate(x.begin(), x.end(), 0.0f);
  return {};
}

inline Status Extra(In<float>, Out<float> y, Out<float> more) {
  std::fill(y.begin(), y.end(), more ? 1 : 0);
  std::fill(more.begin(), more.end(), 7);
  return {};
}

inline Status Settings(In<float>, Out<float> y, Int whole, float real, bool flag, std::string_view text,
                       std::string_view kind, Span<Int> wholes, Span<float> reals, std::optional<Int> maybe) {
  y[0] = whole, y[1] = real, y[2] = flag, y[3] = text == "\xc3\xa9" ? -1.0f : text.size(), y[4] = kind == "bfloat16";
  y[5] = std::accumulate(wholes.begin(), wholes.end(), Int{0});
  y[6] = std::accumulate(reals.begin(), reals.end(), 0.0f);
  y[7] = maybe.value_or(-1);
  return {};
}

// It is wrong for int16, where `verify` must find that.
template <class T>
Status Negate(In<T> x, Out<T> y) {
  for (Int i = 0; i < x.size(); ++i) y[i] = std::is_same_v<T, std::int16_t> ? x[i] : static_cast<T>(-x[i]);
  return {};
}

}  // namespace acme
