// cuFFT as the transform's definition, one axis at a time.

#include <cufftXt.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>

#include "gpusim/arrays.hpp"
#include "gpusim/context.hpp"

namespace gpusim {
namespace {

struct FftPlan {
  std::vector<std::size_t> lengths;
  std::size_t batch = 0;
  cudaDataType in = CUDA_R_32F;
  cudaDataType out = CUDA_C_32F;
  cudaStream_t stream = nullptr;

  [[nodiscard]] std::size_t points() const {
    return std::accumulate(lengths.begin(), lengths.end(), batch, std::multiplies());
  }
  /// A real input keeps only the first half of the last axis.
  [[nodiscard]] std::size_t kept() const {
    return in == out ? lengths.back() : (lengths.back() / 2) + 1;
  }
};

std::map<cufftHandle, FftPlan>& plans() {
  static std::map<cufftHandle, FftPlan> all;
  return all;
}

std::vector<Number> along_axis(std::span<const Number> values, std::size_t length,
                               std::size_t stride) {
  std::vector<Number> roots(length);
  for (std::size_t i = 0; i < length; ++i) {
    roots[i] = std::polar(
        1.0, -2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length));
  }
  std::vector<Number> result(values.size());
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::size_t k = at / stride % length;
    for (std::size_t n = 0, root = 0; n < length;
         ++n, root = root + k < length ? root + k : root + k - length) {
      result[at] += values[at - (k * stride) + (n * stride)] * roots[root];
    }
  }
  return result;
}

std::vector<Number> transform(const FftPlan& plan, std::vector<Number> values) {
  std::size_t stride = values.size() / plan.batch;
  for (const std::size_t length : plan.lengths) {
    stride /= length;
    values = along_axis(values, length, stride);
  }
  std::vector<Number> kept;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (at % plan.lengths.back() < plan.kept()) kept.push_back(values[at]);
  }
  return kept;
}

}  // namespace
}  // namespace gpusim

using namespace gpusim;

cufftResult cufftCreate(cufftHandle* handle) {
  *handle = plans().empty() ? 1 : plans().rbegin()->first + 1;
  plans()[*handle] = {};
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle) {
  return plans().erase(handle) == 1 ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  plans().at(handle).stream = stream;
  return CUFFT_SUCCESS;
}

// NOLINTBEGIN(readability-non-const-parameter): the vendor's signature
cufftResult cufftXtMakePlanMany(cufftHandle handle, int rank, long long* lengths,
                                long long* in_embedding, long long /*in_stride*/,
                                long long /*in_distance*/, cudaDataType in,
                                long long* out_embedding, long long /*out_stride*/,
                                long long /*out_distance*/, cudaDataType out, long long batch,
                                size_t* work_area, cudaDataType execution) {
  // NOLINTEND(readability-non-const-parameter)
  require(in_embedding == nullptr && out_embedding == nullptr,
          "only dense transforms are simulated");
  const std::map<cudaDataType, cudaDataType> real_of{{CUDA_C_64F, CUDA_R_64F},
                                                     {CUDA_C_32F, CUDA_R_32F},
                                                     {CUDA_C_16F, CUDA_R_16F},
                                                     {CUDA_C_16BF, CUDA_R_16BF}};
  if (execution != out || !real_of.contains(out) || (in != out && in != real_of.at(out)))
    return CUFFT_INVALID_TYPE;
  if (rank < 1 || rank > 3 || batch < 1) return CUFFT_INVALID_SIZE;
  FftPlan& plan = plans().at(handle);
  plan = {.lengths = {lengths, lengths + rank},
          .batch = static_cast<std::size_t>(batch),
          .in = in,
          .out = out};
  const bool is_half = out == CUDA_C_16F || out == CUDA_C_16BF;
  *work_area = 0;
  return is_half && !std::has_single_bit(plan.points() / plan.batch) ? CUFFT_NOT_SUPPORTED
                                                                     : CUFFT_SUCCESS;
}

cufftResult cufftXtExec(cufftHandle handle, void* input, void* output, int direction) {
  const auto context = Context::current();
  if (context->health() != cudaSuccess) return CUFFT_EXEC_FAILED;
  require(direction == CUFFT_FORWARD, "only forward transforms are simulated");
  const FftPlan plan = plans().at(handle);
  const Array in(input, plan.points(), plan.in);
  const Array out(output, plan.points() / plan.lengths.back() * plan.kept(), plan.out);
  context->enqueue(plan.stream, 100 * static_cast<double>(plan.points()) / flops_per_second, output,
                   [=] { out.write(transform(plan, in.read())); });
  return CUFFT_SUCCESS;
}
