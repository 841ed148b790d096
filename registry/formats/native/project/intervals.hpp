// Sizes as intervals, for a runtime that knows only the bounds of a dynamic size. It is an `Algebra` for `Sizes`.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace opsheet::native {

struct Intervals {
  // Both ends are included. One too far out for exact arithmetic on doubles is moved outwards.
  struct Dim {
    Dim(double least, double most)
        : low(least < -exact ? -HUGE_VAL : std::min(least, exact)), high(most > exact ? HUGE_VAL : std::max(most, -exact)) {}
    double low, high;
  };
  static constexpr double exact = 0x1p50;

  static bool is_number(const Dim& dim, std::int64_t& number) {
    if (dim.low == dim.high) number = static_cast<std::int64_t>(dim.low);
    return dim.low == dim.high;
  }
  static bool same(const Dim&, const Dim&) { return false; }
  static Dim number(std::int64_t size) { return {static_cast<double>(size), static_cast<double>(size)}; }
  static Dim fresh(const Dim* most) { return {0, most ? std::max(most->high, 0.0) : HUGE_VAL}; }

  static Dim add(const Dim& a, const Dim& b) { return {a.low + b.low, a.high + b.high}; }
  static Dim multiply(const Dim& a, const Dim& b) {
    const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };  // also where one is infinite
    const auto corners = {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)};
    return {std::min(corners), std::max(corners)};
  }
  static Dim floor_divide(const Dim& a, const Dim& b) {
    if (b.low < 1) return {-HUGE_VAL, HUGE_VAL};
    return {std::floor(a.low / (a.low < 0 ? b.low : b.high)), std::floor(a.high / (a.high < 0 ? b.high : b.low))};
  }
  static Dim modulo(const Dim&, const Dim& b) { return {std::min(b.low + 1, 0.0), std::max(b.high - 1, 0.0)}; }
  static Dim least(const Dim& a, const Dim& b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }
  static Dim greatest(const Dim& a, const Dim& b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }
};

}  // namespace opsheet::native
