// Arithmetic on vectors that hold one fit in each lane.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include "common/buffer.hpp"
#include "common/vector.hpp"

namespace pyitr::glm {

template <class V>
using Bits =
    Vector<std::conditional_t<sizeof(Lane<V>) == 8, std::uint64_t, std::uint32_t>, sizeof(V)>;

// Splits into even and odd powers, which halves the chain of dependent operations.
template <class V, std::size_t Terms>
V polynomial(const V& x, const std::array<Lane<V>, Terms>& coefficients) {
  static_assert(Terms % 2 == 0);
  const V square = x * x;
  V even = broadcast<V>(coefficients[Terms - 2]), odd = broadcast<V>(coefficients[Terms - 1]);
#pragma GCC unroll 8
  for (std::size_t power = Terms - 2; power > 0; power -= 2) {
    even = even * square + coefficients[power - 2];
    odd = odd * square + coefficients[power - 1];
  }
  return even + odd * x;
}

// exp(x) to a few units in the last place, as 2^k exp(x - k log 2). x is clipped so that products
// of results stay normal.
template <class V>
V exponential(const V& argument) {
  using T = Lane<V>;
  constexpr bool kDouble = std::is_same_v<T, double>;
  static constexpr auto kSeries = [] {
    std::array<T, kDouble ? 14 : 8> terms{1};
    for (std::size_t k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] / static_cast<T>(k);
    return terms;
  }();
  constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  constexpr T kLimit = kDouble ? 200 : 30, kRounder = T{1.5} * (std::uint64_t{1} << kFractionBits);
  // The first part has so few bits that its product with k is exact.
  constexpr T kLn2High = kDouble ? 0x1.62e42feep-1 : 0x1.62ep-1;
  constexpr auto kLn2Low = static_cast<T>(0x1.62e42feep-1 - kLn2High + 0x1.a39ef35793c76p-33);
  const V x = lane_min(broadcast<V>(kLimit), lane_max(broadcast<V>(-kLimit), argument));
  const V rounded = x * std::numbers::log2e_v<T> + kRounder, power = rounded - kRounder;
  const V rest = x - power * kLn2High - power * kLn2Low;
  return (V)((Bits<V>)polynomial(rest, kSeries) + ((Bits<V>)rounded << kFractionBits));
}

// log(x) for positive, normal doubles.
template <class V>
V logarithm(const V& x) {
  static constexpr auto kSeries = [] {
    std::array<double, 10> terms{};
    for (std::size_t k = 0; k < terms.size(); ++k) terms[k] = 2 / static_cast<double>(2 * k + 1);
    return terms;
  }();
  constexpr std::uint64_t kOne = 0x3ff0000000000000, kRootHalf = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t kTwoTo52 = 0x4330000000000000;
  const Bits<V> exponent = ((Bits<V>)x + (kOne - kRootHalf)) >> 52;
  const V mantissa = (V)((Bits<V>)x - (exponent << 52) + kOne);
  const V power = (V)(exponent | kTwoTo52) - (0x1p52 + 1023);
  const V ratio = (mantissa - 1) / (mantissa + 1);
  return power * 0.6931471805599453 + ratio * polynomial(ratio * ratio, kSeries);
}

}  // namespace pyitr::glm
