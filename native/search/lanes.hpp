// Arithmetic on vectors of integers.
//
// GCC prepares a function for the baseline before it inlines it into a wider kernel. A comparison
// that yields a vector, or a scalar mixed with a vector, then runs one lane at a time. So kernels
// compare through min, max and sign bits, and widen every scalar with `broadcast`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "common/buffer.hpp"
#include "common/isa.hpp"

namespace pyitr::search {

template <class V>
using Lane = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

template <class V>
constexpr int kLanes = sizeof(V) / sizeof(Lane<V>);

template <class V>
V lane_max(V a, V b) {
  return a > b ? a : b;
}

template <class V>
V lane_min(V a, V b) {
  return a < b ? a : b;
}

#if defined(__x86_64__)
template <class V>
PYITR_AVX2 void fill_avx2(V& lanes, Lane<V> value) {
  lanes = V{} + value;
}

template <class V>
PYITR_AVX512 void fill_avx512(V& lanes, Lane<V> value) {
  lanes = V{} + value;
}
#endif

template <class V>
V broadcast(Lane<V> value) {
  V lanes;
  if constexpr (sizeof(V) == 16) lanes = V{} + value;
#if defined(__x86_64__)
  if constexpr (sizeof(V) == 32) fill_avx2(lanes, value);
  if constexpr (sizeof(V) == 64) fill_avx512(lanes, value);
#endif
  return lanes;
}

template <class V>
V lowest() {
  return broadcast<V>(std::numeric_limits<Lane<V>>::min());
}

template <class V>
V highest() {
  return broadcast<V>(std::numeric_limits<Lane<V>>::max());
}

// Non-zero in the lanes where a > b.
template <class V>
V exceeds(V a, V b) {
  return lane_max(a, b) ^ b;
}

// All ones in the negative lanes, zero elsewhere.
template <class V>
V negative(V value) {
  return value >> (8 * sizeof(Lane<V>) - 1);
}

template <class V>
bool any(const V& value) {
  std::uint64_t words[sizeof(V) / 8], joined = 0;
  std::memcpy(words, &value, sizeof value);
  for (const std::uint64_t word : words) joined |= word;
  return joined != 0;
}

// Calls body(VectorBytes) in ordinary code. Its hot parts then go through `with_width`.
template <class Body>
auto choose_width([[maybe_unused]] Isa isa, Body&& body) {
#if defined(__x86_64__)
  if (isa == Isa::avx512) return body(VectorBytes<64>{});
  if (isa == Isa::avx2) return body(VectorBytes<32>{});
#endif
  return body(VectorBytes<16>{});
}

// Runs kernel(), compiled for the instruction set whose registers hold a V.
template <class V, class Kernel>
void with_width(Kernel&& kernel) {
  auto call = [&](auto) { kernel(); };
#if defined(__x86_64__)
  if constexpr (sizeof(V) == 64) return run_avx512(call);
  if constexpr (sizeof(V) == 32) return run_avx2(call);
#endif
  if constexpr (sizeof(V) == 16) call(0);
}

}  // namespace pyitr::search
