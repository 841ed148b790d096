// The floats that C++17 lacks. Those of 16 bits convert to and from `float`, in which all arithmetic is done.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

namespace opsheet {

// A sign bit, then the exponent, then `fraction_bits`. It rounds to the nearest, and a tie to the even one.
template <int fraction_bits>
struct HalfFloat {
  HalfFloat() = default;
  HalfFloat(float number) : bits(static_cast<std::uint16_t>((std::signbit(number) ? sign : 0) | encode(std::fabs(number)))) {}

  operator float() const {
    const int exponent = (bits & infinity) >> fraction_bits, fraction = bits & (one - 1);
    float size = std::ldexp(static_cast<float>(exponent ? one + fraction : 2 * fraction), exponent - bias - fraction_bits);
    if ((bits & infinity) == infinity) size = fraction ? NAN : HUGE_VALF;
    return bits & sign ? -size : size;
  }

  HalfFloat& operator+=(float other) { return *this = *this + other; }
  HalfFloat& operator-=(float other) { return *this = *this - other; }
  HalfFloat& operator*=(float other) { return *this = *this * other; }
  HalfFloat& operator/=(float other) { return *this = *this / other; }

  std::uint16_t bits;

 private:
  static constexpr int sign = 0x8000, one = 1 << fraction_bits, infinity = sign - one;
  static constexpr int bias = (1 << (14 - fraction_bits)) - 1;

  static int encode(float size) {
    if (!std::isfinite(size)) return std::isnan(size) ? infinity | one / 2 : infinity;
    const int exponent = size == 0 || std::ilogb(size) < 1 - bias ? 1 - bias : std::ilogb(size);
    const int steps = static_cast<int>(std::nearbyint(std::ldexp(size, fraction_bits - exponent)));
    const int code = (exponent + bias - 1) * one + steps;  // The leading bit of `steps` counts into the exponent.
    return code < infinity ? code : infinity;
  }
};

using float16 = HalfFloat<10>;
using bfloat16 = HalfFloat<7>;

// These only hold their bits.
struct float8e4m3fn { std::uint8_t bits; };
struct float8e4m3fnuz { std::uint8_t bits; };
struct float8e5m2 { std::uint8_t bits; };
struct float8e5m2fnuz { std::uint8_t bits; };
struct float8e8m0 { std::uint8_t bits; };

}  // namespace opsheet
