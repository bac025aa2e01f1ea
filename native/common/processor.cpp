#include "common/processor.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace pyitr {

// Asks the processor itself, since __builtin_cpu_supports needs a library that Windows may lack.
// The steps are those of Intel's Software Developer's Manual, volume 1, on detecting AVX.
std::vector<std::string> usable_instruction_sets() {
  std::vector<std::string> names{"baseline"};
#if defined(__x86_64__)
  const auto has = [](unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; };
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid(1, &eax, &ebx, &ecx, &edx);
  if (!has(ecx, bit_OSXSAVE | bit_AVX | bit_POPCNT)) return names;

  // The operating system must also save the wide registers when it switches tasks.
  constexpr unsigned kSavesAvx = 0x06, kSavesAvx512 = 0xe6;
  unsigned saved = 0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
  if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) return names;
  if (!has(saved, kSavesAvx) || !has(ebx, bit_AVX2 | bit_BMI | bit_BMI2)) return names;
  names.push_back("avx2");
  if (has(saved, kSavesAvx512) &&
      has(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL)) {
    names.push_back("avx512");
  }
#endif
  return names;
}

}  // namespace pyitr
