// Compiles one generic kernel for each instruction set and picks among them at run time.
#pragma once

#include <type_traits>

namespace pyitr {

enum class Isa { baseline, avx2, avx512 };

template <int Bytes>
using VectorBytes = std::integral_constant<int, Bytes>;

// Through a member type, because an alias would lose the attribute as a template's argument.
template <class T, int Bytes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Bytes)));
};

template <class T, int Bytes>
using Vector = typename VectorOf<T, Bytes>::type;

#if defined(__x86_64__)

inline Isa best_isa() {
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return Isa::avx512;
  }
  return __builtin_cpu_supports("avx2") ? Isa::avx2 : Isa::baseline;
}

#define PYITR_AVX2 __attribute__((target("avx2")))
#define PYITR_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))

// `flatten` inlines the kernel and all that it calls, so no wide code leaks into shared symbols.
template <class Kernel>
PYITR_AVX2 __attribute__((flatten)) void run_avx2(Kernel& kernel) {
  kernel(VectorBytes<32>{});
}

template <class Kernel>
PYITR_AVX512 __attribute__((flatten)) void run_avx512(Kernel& kernel) {
  kernel(VectorBytes<64>{});
}

#else

inline Isa best_isa() { return Isa::baseline; }

#endif

// Calls kernel(VectorBytes<16, 32 or 64>), compiled for `isa`. Mark cold callees noinline.
template <class Kernel>
void with_isa([[maybe_unused]] Isa isa, Kernel&& kernel) {
#if defined(__x86_64__)
  if (isa == Isa::avx512) return run_avx512(kernel);
  if (isa == Isa::avx2) return run_avx2(kernel);
#endif
  kernel(VectorBytes<16>{});
}

}  // namespace pyitr
