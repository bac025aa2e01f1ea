// Vectors as wide as the registers of the instruction set that this copy of the core is built for.
//
// These are the vector extensions of GCC and clang, so one kernel serves SSE2, AVX2, AVX-512 and
// NEON. CMakeLists.txt builds the whole core once for each, as separate modules.
#pragma once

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

}  // namespace pyitr
