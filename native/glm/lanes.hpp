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

// exp and log are long chains of dependent operations. They work on this many vectors in step,
// which keeps the processor busy.
constexpr std::size_t kInStep = 4;

// Horner's rule, in place.
template <std::size_t Count, class V, std::size_t Terms>
[[gnu::always_inline]] inline void polynomial(V (&x)[Count],
                                              const std::array<Lane<V>, Terms>& coefficients) {
  V sums[Count];
  for (V& sum : sums) sum = broadcast<V>(coefficients.back());
#pragma GCC unroll 16
  for (std::size_t power = Terms - 1; power > 0; --power) {
    for (std::size_t u = 0; u < Count; ++u) sums[u] = sums[u] * x[u] + coefficients[power - 1];
  }
  for (std::size_t u = 0; u < Count; ++u) x[u] = sums[u];
}

// exp(x) as 2^k exp(x - k log 2): to a few units in the last place in double precision, and to
// 3e-6 in single. x is clipped so that products of results stay normal. In place, for `count`
// vectors and up to kInStep - 1 more.
template <class V>
void exponentiate(V* values, std::size_t count) {
  using T = Lane<V>;
  constexpr bool kDouble = std::is_same_v<T, double>;
  static constexpr auto kSeries = [] {
    std::array<T, kDouble ? 14 : 6> terms{1};
    for (std::size_t k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] / static_cast<T>(k);
    return terms;
  }();
  constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  constexpr T kLimit = kDouble ? 200 : 30, kRounder = T{1.5} * (std::uint64_t{1} << kFractionBits);
  // In double precision log 2 has two parts, of which the first times k is exact.
  constexpr T kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;
  for (V* x = values; x < values + count; x += kInStep) {
    V rounded[kInStep], rest[kInStep];
    for (std::size_t u = 0; u < kInStep; ++u) {
      rest[u] = lane_min(broadcast<V>(kLimit), lane_max(broadcast<V>(-kLimit), x[u]));
      rounded[u] = rest[u] * std::numbers::log2e_v<T> + kRounder;
      rest[u] -= (rounded[u] - kRounder) * kLn2High;
      if (kDouble) rest[u] -= (rounded[u] - kRounder) * kLn2Low;
    }
    polynomial(rest, kSeries);
    for (std::size_t u = 0; u < kInStep; ++u) {
      x[u] = (V)((Bits<V>)rest[u] + ((Bits<V>)rounded[u] << kFractionBits));
    }
  }
}

// log(x) for positive, normal doubles, in place for `Count` vectors.
template <std::size_t Count, class V>
void take_logs(V* x) {
  static constexpr auto kSeries = [] {
    std::array<double, 10> terms{};
    for (std::size_t k = 0; k < terms.size(); ++k) terms[k] = 2 / static_cast<double>(2 * k + 1);
    return terms;
  }();
  constexpr std::uint64_t kOne = 0x3ff0000000000000, kRootHalf = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t kTwoTo52 = 0x4330000000000000;
  V power[Count], ratio[Count], series[Count];
  for (std::size_t u = 0; u < Count; ++u) {
    const Bits<V> exponent = ((Bits<V>)x[u] + (kOne - kRootHalf)) >> 52;
    const V mantissa = (V)((Bits<V>)x[u] - (exponent << 52) + kOne);
    power[u] = (V)(exponent | kTwoTo52) - (0x1p52 + 1023);
    ratio[u] = (mantissa - 1) / (mantissa + 1);
    series[u] = ratio[u] * ratio[u];
  }
  polynomial(series, kSeries);
  for (std::size_t u = 0; u < Count; ++u)
    x[u] = power[u] * std::numbers::ln2 + ratio[u] * series[u];
}

template <class V>
V logarithm(V x) {
  take_logs<1>(&x);
  return x;
}

}  // namespace pyitr::glm
