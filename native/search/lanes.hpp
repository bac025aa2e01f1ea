// Arithmetic on vectors of integers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "common/buffer.hpp"
#include "common/vector.hpp"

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

template <class V>
V broadcast(Lane<V> value) {
  return V{} + value;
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

}  // namespace pyitr::search
