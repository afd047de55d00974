// Runtime dispatch for auto-vectorized loops. FMA contraction and reassociation are disabled, so
// results are bit-identical on all instruction sets.
#pragma once

#include <cstdint>

/// Declares that the following loop has no loop-carried memory dependencies.
#ifdef __clang__
#define MESHGRAD_IVDEP  // clang's pragma warns in builds that cannot vectorize the loop
#else
#define MESHGRAD_IVDEP _Pragma("GCC ivdep")
#endif

namespace meshgrad::simd {

#ifdef __x86_64__

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };
/// Returns the widest instruction set that this CPU supports.
InstructionSet detect_instruction_set();

template <class Loop>
[[gnu::target("avx2,bmi2"), gnu::flatten]] auto run_with_avx2(const Loop& loop) {
  return Loop(loop)();
}

template <class Loop>
[[gnu::target("avx2,bmi2,avx512f,avx512dq,avx512bw,avx512vl"), gnu::flatten]] auto run_with_avx512(
    const Loop& loop) {
  return Loop(loop)();
}

#endif

/// Runs `loop`, fully inlined, compiled for the widest supported instruction set. The closure is
/// copied so that the compiler can prove that stores do not alias its by-value captures.
template <class Loop>
auto run_vectorized(const Loop& loop) {
#ifdef __x86_64__
  static const InstructionSet instruction_set = detect_instruction_set();
  if (instruction_set == InstructionSet::avx512) return run_with_avx512(loop);
  if (instruction_set == InstructionSet::avx2) return run_with_avx2(loop);
#endif
  return loop();
}

}  // namespace meshgrad::simd
