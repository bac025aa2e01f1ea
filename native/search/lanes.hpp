// Arithmetic on vectors of integers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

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

// One of the pieces of a vector of narrower lanes that have as many lanes as V.
template <class V, class Narrow>
V widen(const Narrow& lanes, int piece) {
  Vector<Lane<Narrow>, kLanes<V> * sizeof(Lane<Narrow>)> part;
  std::memcpy(&part, reinterpret_cast<const char*>(&lanes) + piece * sizeof part, sizeof part);
  return __builtin_convertvector(part, V);
}

template <class V>
V lowest() {
  return broadcast<V>(std::numeric_limits<Lane<V>>::min());
}

template <class V>
V highest() {
  return broadcast<V>(std::numeric_limits<Lane<V>>::max());
}

template <class V>
bool any(const V& value) {
  std::uint64_t words[sizeof(V) / 8], joined = 0;
  std::memcpy(words, &value, sizeof value);
  for (const std::uint64_t word : words) joined |= word;
  return joined != 0;
}

}  // namespace pyitr::search
