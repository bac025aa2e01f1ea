// Arithmetic on vectors that hold one fit in each lane.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "common/buffer.hpp"
#include "common/vector.hpp"

namespace pyitr::glm {

template <class V>
constexpr std::size_t kLanes = sizeof(V) / sizeof(double);

template <class V>
using Bits = Vector<std::uint64_t, sizeof(V)>;

// By the sign bit, so -0 counts as negative.
template <class V>
V if_negative(const V& test, const V& yes, const V& no) {
  return (Vector<std::int64_t, sizeof(V)>)test < 0 ? yes : no;
}

template <class V>
V magnitude(const V& x) {
  return (V)((Bits<V>)x & (~std::uint64_t{0} >> 1));
}

template <class V>
bool any_nonzero(const V& x) {
  for (std::size_t lane = 0; lane < kLanes<V>; ++lane) {
    if (x[lane] != 0) return true;
  }
  return false;
}

// Splits into even and odd powers, which halves the chain of dependent operations.
template <class V, std::size_t Terms>
V polynomial(const V& x, const std::array<double, Terms>& coefficients) {
  static_assert(Terms % 2 == 0);
  const V square = x * x;
  V even = V{} + coefficients[Terms - 2], odd = V{} + coefficients[Terms - 1];
#pragma GCC unroll 8
  for (std::size_t power = Terms - 2; power > 0; power -= 2) {
    even = even * square + coefficients[power - 2];
    odd = odd * square + coefficients[power - 1];
  }
  return even + odd * x;
}

// exp(x) to a few units in the last place. x is clipped so that products of results stay normal.
template <class V>
V exponential(const V& argument) {
  static constexpr auto kSeries = [] {
    std::array<double, 14> terms{1};
    for (std::size_t k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] / static_cast<double>(k);
    return terms;
  }();
  constexpr double kLimit = 200, kRounder = 0x1.8p52, kLog2E = 1.4426950408889634;
  constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;
  const V limit = if_negative(argument, V{} - kLimit, V{} + kLimit);
  const V x = if_negative(magnitude(argument) - kLimit, argument, limit);
  const V rounded = x * kLog2E + kRounder, power = rounded - kRounder;
  const V rest = x - power * kLn2High - power * kLn2Low;
  return (V)((Bits<V>)polynomial(rest, kSeries) + ((Bits<V>)rounded << 52));
}

// log(x) for positive, normal x.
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
