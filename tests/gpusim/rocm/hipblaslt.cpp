// What hipBLASLt does not share with cuBLASLt.

#include "gpusim/context.hpp"
#include "gpusim/product.hpp"
#include "gpusim/rocm/target.hpp"

namespace gpusim {

bool has_listed_types(const Product& product) {
  const auto& [operation, a, b, c] = product;
  if (a.type == HIP_R_8I)
    return b.type == a.type && c.type == HIP_R_32I && operation.scale == HIP_R_32I &&
           operation.compute == HIPBLAS_COMPUTE_32I;
  if (a.type != b.type || operation.scale != HIP_R_32F) return false;
  if (operation.compute == HIPBLAS_COMPUTE_32F_FAST_TF32) {
    require(gfx_target() == "gfx942",
            "tf32 is asked only of a GPU that has it, since others emulate it");
    return a.type == HIP_R_32F && c.type == a.type;
  }
  if (operation.compute != HIPBLAS_COMPUTE_32F) return false;
  if (a.type == HIP_R_8F_E4M3_FNUZ) return gfx_target() == "gfx942" && c.type == HIP_R_16BF;
  if (a.type == HIP_R_8F_E4M3 || is_fp4(a.type))
    return gfx_target() == "gfx950" && c.type == HIP_R_16BF;
  return c.type == a.type && (a.type == HIP_R_32F || a.type == HIP_R_16F || a.type == HIP_R_16BF);
}

/// VEC32_UE8M0, with a bias of 127.
ScaleFormat fp4_scale_format() { return {.mode = 2, .block = 32, .one = std::byte{127}}; }

hipblasStatus_t set_preference(Preference& /*preference*/,
                               hipblasLtMatmulPreferenceAttributes_t /*attribute*/,
                               const void* /*value*/, std::size_t /*bytes*/) {
  return HIPBLAS_STATUS_INVALID_VALUE;
}

/// The real one also succeeds with no algorithm for some shapes.
std::size_t algorithms_for(const Product& product, const Preference& /*preference*/) {
  return product.c.rows == 1 ? 0 : sound_algorithms;
}

bool is_defective(std::size_t /*algorithm*/, const Product& /*product*/) { return false; }

}  // namespace gpusim

hipblasStatus_t hipblasLtGetVersion(hipblasLtHandle_t /*handle*/, int* version) {
  *version = (HIPBLASLT_VERSION_MAJOR * 100000) + (HIPBLASLT_VERSION_MINOR * 100) +
             HIPBLASLT_VERSION_PATCH;
  return HIPBLAS_STATUS_SUCCESS;
}
