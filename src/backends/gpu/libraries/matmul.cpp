#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "backends/gpu/libraries/libraries.hpp"
#include "backends/gpu/tuning.hpp"

namespace hotsoak::gpu {
namespace {

/// The scales of an fp4 product, which are all 1, so that their layout does not matter and both
/// operands can share them. Empty for other types.
Scratch unit_scales(GpuDevice& device, const problem::Gemm& gemm) {
  if (gemm.a.type != DType::fp4 || !fp4_scaling) return {};
  // The libraries read them in tiles of up to 128 rows and 256 values of k.
  const auto padded = [](std::size_t count, std::size_t tile) {
    return (count + tile - 1) / tile * tile;
  };
  Scratch scales = allocate_array(
      device, gemm.batch * padded(std::max(gemm.m, gemm.n), 128) * padded(gemm.k, 256) / 16,
      DType::fp8);
  device.set_bytes(scales.view, fp4_scaling->one);
  return scales;
}

Owned<BLAS(LtMatmulDesc_t)> operation_of(const problem::Gemm& gemm, View scales) {
  const DType type = gemm.a.type;
  // COMPUTE_32F never rounds fp32 inputs to tf32.
  BLAS(ComputeType_t)
  compute = accumulator_of(type) == DType::fp64 ? BLAS_CONSTANT(_COMPUTE_64F)
                                                : BLAS_CONSTANT(_COMPUTE_32F);
  if (type == DType::tf32) compute = BLAS_CONSTANT(_COMPUTE_32F_FAST_TF32);
  DataType scale = data_type_of(is_complex(type) ? type : accumulator_of(type));
  if (type == DType::int8) {
    compute = BLAS_CONSTANT(_COMPUTE_32I);
    scale = data_type_of(DType::i32);
  }
  auto operation = make_owned<BLAS(LtMatmulDesc_t)>(
      [&](auto* made) {
        check(BLAS(LtMatmulDescCreate)(made, compute, scale),
              LIBRARY_PREFIX "blasLtMatmulDescCreate");
      },
      BLAS(LtMatmulDescDestroy));
  const auto set = [&](int attribute, auto value) {
    check(BLAS(LtMatmulDescSetAttribute)(operation.get(),
                                         static_cast<BLAS(LtMatmulDescAttributes_t)>(attribute),
                                         &value, sizeof value),
          LIBRARY_PREFIX "blasLtMatmulDescSetAttribute");
  };
  set(BLAS_CONSTANT(LT_MATMUL_DESC_TRANSA),
      static_cast<std::int32_t>(gemm.b_transposed ? BLAS_CONSTANT(_OP_T) : BLAS_CONSTANT(_OP_N)));
  if (scales.count > 0 && fp4_scaling) {
    set(fp4_scaling->first_mode_attribute, fp4_scaling->mode);
    set(fp4_scaling->second_mode_attribute, fp4_scaling->mode);
    set(BLAS_CONSTANT(LT_MATMUL_DESC_A_SCALE_POINTER),
        reinterpret_cast<std::uintptr_t>(scales.address));
    set(BLAS_CONSTANT(LT_MATMUL_DESC_B_SCALE_POINTER),
        reinterpret_cast<std::uintptr_t>(scales.address));
  }
  return operation;
}

/// A row-major matrix, as the column-major transpose that the library sees in the same memory.
Owned<BLAS(LtMatrixLayout_t)> layout_of(View matrices, DataType type, std::size_t height,
                                        std::size_t width) {
  auto layout = make_owned<BLAS(LtMatrixLayout_t)>(
      [&](auto* made) {
        check(
            BLAS(LtMatrixLayoutCreate)(made, type, width, height, static_cast<std::int64_t>(width)),
            LIBRARY_PREFIX "blasLtMatrixLayoutCreate");
      },
      BLAS(LtMatrixLayoutDestroy));
  const auto set = [&](BLAS(LtMatrixLayoutAttribute_t) attribute, auto value) {
    check(BLAS(LtMatrixLayoutSetAttribute)(layout.get(), attribute, &value, sizeof value),
          LIBRARY_PREFIX "blasLtMatrixLayoutSetAttribute");
  };
  const std::size_t batch = matrices.count / (height * width);
  if (batch > std::numeric_limits<std::int32_t>::max())
    fail_in_library(Outcome::unsupported, LIBRARY_PREFIX "BLASLt", "too many matrices");
  if (batch > 1) {
    set(BLAS_CONSTANT(LT_MATRIX_LAYOUT_BATCH_COUNT), static_cast<std::int32_t>(batch));
    set(BLAS_CONSTANT(LT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET),
        static_cast<std::int64_t>(height * width));
  }
  return layout;
}

Owned<BLAS(LtMatmulPreference_t)> preference_for(const MatmulRules& rules) {
  auto preference = make_owned<BLAS(LtMatmulPreference_t)>(
      [](auto* made) {
        check(BLAS(LtMatmulPreferenceCreate)(made), LIBRARY_PREFIX "blasLtMatmulPreferenceCreate");
      },
      BLAS(LtMatmulPreferenceDestroy));
  check(BLAS(LtMatmulPreferenceSetAttribute)(preference.get(),
                                             BLAS_CONSTANT(LT_MATMUL_PREF_MAX_WORKSPACE_BYTES),
                                             &rules.workspace.count, sizeof rules.workspace.count),
        LIBRARY_PREFIX "blasLtMatmulPreferenceSetAttribute");
  rules.restrict_search(preference.get());
  return preference;
}

/// Column-major, our C = A·B reads Cᵀ = Bᵀ·Aᵀ, so our B is the library's first operand.
struct Matmul {
  problem::Gemm gemm;
  Scalar alpha;
  /// Its stream is looked up at each launch, since an overlap changes it.
  GpuDevice* device;
  Owned<BLAS(LtHandle_t)> library;
  Owned<BLAS(LtMatmulDesc_t)> operation;
  Owned<BLAS(LtMatrixLayout_t)> first, second, out;
  Scratch workspace, scales;

  void run(const BLAS(LtMatmulAlgo_t) & algorithm, View c) const {
    const Scalar zero(gemm.a.type, 0);
    check(BLAS(LtMatmul)(library.get(), operation.get(), alpha.address(), gemm.b.address,
                         first.get(), gemm.a.address, second.get(), zero.address(), c.address,
                         out.get(), c.address, out.get(), &algorithm, workspace.view.address,
                         workspace.view.bytes(), device->stream()),
          LIBRARY_PREFIX "blasLtMatmul");
  }
};

}  // namespace

void check(BLAS(Status_t) status, std::string_view call) {
  if (status == BLAS_CONSTANT(_STATUS_SUCCESS)) return;
  const bool lacks_it = status == BLAS_CONSTANT(_STATUS_NOT_SUPPORTED) ||
                        status == BLAS_CONSTANT(_STATUS_ARCH_MISMATCH);
  fail_in_library(lacks_it ? Outcome::unsupported : Outcome::not_run, call, name_of_status(status));
}

std::vector<Kernel> matmul_candidates(GpuDevice& device, const problem::Gemm& gemm,
                                      const MatmulRules& rules) {
  const Scratch scales = unit_scales(device, gemm);
  const DataType input_type = gemm.a.type == DType::fp4 && fp4_scaling
                                  ? static_cast<DataType>(fp4_scaling->type)
                                  : rules.input_type;
  const Matmul matmul{
      .gemm = gemm,
      .alpha = {gemm.a.type, rules.alpha},
      .device = &device,
      .library = make_owned<BLAS(LtHandle_t)>(
          [](auto* made) { check(BLAS(LtCreate)(made), LIBRARY_PREFIX "blasLtCreate"); },
          BLAS(LtDestroy)),
      .operation = operation_of(gemm, scales.view),
      .first = gemm.b_transposed ? layout_of(gemm.b, input_type, gemm.n, gemm.k)
                                 : layout_of(gemm.b, input_type, gemm.k, gemm.n),
      .second = layout_of(gemm.a, input_type, gemm.m, gemm.k),
      .out = layout_of(gemm.c, data_type_of(gemm.c.type), gemm.m, gemm.n),
      .workspace = allocate_array(device, rules.workspace.count, DType::fp8),
      .scales = scales};

  // Ask for several candidates, so that some remain after those with known defects are dropped.
  constexpr std::size_t most_candidates = 8;
  std::array<BLAS(LtMatmulHeuristicResult_t), 4 * most_candidates> guesses{};
  int count = 0;
  const std::string_view call =
      is_quantized(gemm.a.type) ? LIBRARY_PREFIX
          "BLASLt, which needs sizes that are multiples of 16 for this type,"
                                : LIBRARY_PREFIX "BLASLt";
  check(BLAS(LtMatmulAlgoGetHeuristic)(matmul.library.get(), matmul.operation.get(),
                                       matmul.first.get(), matmul.second.get(), matmul.out.get(),
                                       matmul.out.get(), preference_for(rules).get(),
                                       guesses.size(), guesses.data(), &count),
        call);

  std::vector<Kernel> candidates;
  for (const auto& guess : std::span(guesses).first(static_cast<std::size_t>(count))) {
    if (candidates.size() == most_candidates) break;
    if (guess.state != BLAS_CONSTANT(_STATUS_SUCCESS) || rules.is_defective(guess.algo)) continue;
    const std::int64_t place = &guess - guesses.data();
    Kernel& kernel = candidates.emplace_back(
        writing_to(gemm.c, [matmul, algorithm = guess.algo](View c) { matmul.run(algorithm, c); },
                   rules.library(matmul.library.get()), {{"heuristic", place}}));
    if (gemm.fixes_algorithm)
      kernel.details.set("algorithm",
                         fmt::format("heuristic {}, {}", place, rules.describe(guess.algo)));
  }
  if (candidates.empty()) fail_in_library(Outcome::unsupported, call, "it has no algorithm");
  return candidates;
}

Kernel choose_product(GpuDevice& device, const problem::Gemm& gemm,
                      std::span<const Kernel> candidates) {
  return (gemm.fixes_algorithm ? first_that_launches : fastest_of)(device, candidates);
}

}  // namespace hotsoak::gpu
