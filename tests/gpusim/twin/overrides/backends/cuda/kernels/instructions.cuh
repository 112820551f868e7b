#pragma once

// The host's stand-ins for the instructions of the screen. Each result passes through the SM's
// defect, if it has one.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <array>
#include <cmath>

#include "device/screen/operands.hpp"
#include "gpusim/twin/defect.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
inline float __fmaf_rn(float a, float b, float c) {
  return computed(gpusim::Instruction::fma, std::fma(a, b, c));
}
inline double __fma_rn(double a, double b, double c) {
  return computed(gpusim::Instruction::fma, std::fma(a, b, c));
}
inline float __fadd_rn(float a, float b) { return computed(gpusim::Instruction::add, a + b); }
inline double __dadd_rn(double a, double b) { return computed(gpusim::Instruction::add, a + b); }
inline float __fmul_rn(float a, float b) { return computed(gpusim::Instruction::multiply, a * b); }
inline double __dmul_rn(double a, double b) {
  return computed(gpusim::Instruction::multiply, a * b);
}
inline float __fdiv_rn(float a, float b) { return computed(gpusim::Instruction::divide, a / b); }
inline double __ddiv_rn(double a, double b) { return computed(gpusim::Instruction::divide, a / b); }
inline float __fsqrt_rn(float a) { return computed(gpusim::Instruction::root, std::sqrt(a)); }
inline double __dsqrt_rn(double a) { return computed(gpusim::Instruction::root, std::sqrt(a)); }
inline std::uint32_t __umulhi(std::uint32_t a, std::uint32_t b) {
  return computed(gpusim::Instruction::integer,
                  static_cast<std::uint32_t>((std::uint64_t{a} * b) >> 32U));
}
inline std::uint64_t __umul64hi(std::uint64_t a, std::uint64_t b) {
  return computed(gpusim::Instruction::integer,
                  static_cast<std::uint64_t>((__uint128_t{a} * b) >> 64U));
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace hotsoak::cuda {

inline std::uint32_t unit_number() { return gpusim::current_sm(); }

template <class Word>
Word exchange(Word value, int distance) {
  static std::array<Word, screen::most_lanes> offered;
  offered.at(threadIdx.x) = value;
  __syncthreads();
  const Word taken = offered.at(threadIdx.x ^ static_cast<unsigned>(distance));
  __syncthreads();
  return taken;
}

inline float fast_log2(float value) {
  return computed(gpusim::Instruction::logarithm, std::log2(value));
}

/// The screen's operands are near enough in size that fp64 holds the exact sum.
template <class Half>
Half half_fma(Half a, Half b, Half c) {
  const auto wide = [](Half value) { return static_cast<double>(static_cast<float>(value)); };
  return computed(gpusim::Instruction::fma, static_cast<Half>((wide(a) * wide(b)) + wide(c)));
}

struct Fragments {
  std::array<std::uint32_t, 4> a;
  std::array<std::uint32_t, 2> b;
  std::array<std::uint32_t, 4> sums;
};

/// No real product: only a function of all of the lane's operands.
template <screen::Type In>
void multiply_matrices(Fragments& parts) {
  for (std::size_t i = 0; i < parts.sums.size(); ++i)
    parts.sums.at(i) += parts.a.at(i) * parts.b.at(i % 2);
  parts.sums[0] ^=
      static_cast<std::uint32_t>(gpusim::wrong_bits(gpusim::Instruction::matrix, 4, 1));
}

}  // namespace hotsoak::cuda
