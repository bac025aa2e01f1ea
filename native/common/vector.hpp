// Vectors as wide as the registers of the instruction set that this copy of the core is built for.
//
// These are the vector extensions of GCC and clang, so one kernel serves SSE2, AVX2, AVX-512 and
// NEON. CMakeLists.txt builds the whole core once for each, as separate modules.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

namespace pyitr {

#if defined(__AVX512BW__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

// Through a member type, because an alias would lose the attribute as a template's argument.
template <class T, int Bytes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Bytes)));
};

template <class T, int Bytes = kVectorBytes>
using Vector = typename VectorOf<T, Bytes>::type;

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
  return value - V{};  // unlike 0 + value, this is exact for -0 and so costs nothing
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

// A bit for each lane of a comparison that holds.
template <class V>
std::uint32_t set_lanes(V holds) {
  std::uint32_t bits = 0;
  for (int lane = 0; lane < kLanes<V>; ++lane)
    bits |= static_cast<std::uint32_t>(holds[lane]) & (1u << lane);
  return bits;
}

// Whether a comparison holds in any lane. It folds the vector in halves.
template <class V>
bool any(V holds) {
  if constexpr (sizeof(V) == 16) {
    const auto words = reinterpret_cast<Vector<std::uint64_t, 16>>(holds);
    return (words[0] | words[1]) != 0;
  } else {
    Vector<Lane<V>, sizeof(V) / 2> halves[2];
    std::memcpy(halves, &holds, sizeof holds);
    return any(halves[0] | halves[1]);
  }
}

// The order of the additions depends on the width.
template <class V>
Lane<V> lane_sum(V lanes) {
  if constexpr (kLanes<V> == 2) {
    return lanes[0] + lanes[1];
  } else {
    Vector<Lane<V>, sizeof(V) / 2> halves[2];
    std::memcpy(halves, &lanes, sizeof lanes);
    return lane_sum(halves[0] + halves[1]);
  }
}

}  // namespace pyitr
