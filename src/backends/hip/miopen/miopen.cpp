#include <fmt/format.h>
#include <miopen/miopen.h>

#include <array>
#include <limits>

#include "backends/gpu/modules.hpp"
#include "backends/gpu/status.hpp"
#include "backends/gpu/tuning.hpp"

// MIOpen must repeat bit for bit here. A job that lets it use atomic sums can be faster.

namespace hotsoak::gpu {
namespace {

void check(miopenStatus_t status, std::string_view call) {
  if (status == miopenStatusSuccess) return;
  const bool lacks_it = status == miopenStatusNotImplemented || status == miopenStatusUnsupportedOp;
  fail_in_library(lacks_it ? Outcome::unsupported : Outcome::not_run, call,
                  miopenGetErrorString(status));
}

miopenDataType_t tensor_type_of(DType type) {
  if (type == DType::fp16) return miopenHalf;
  return type == DType::bf16 ? miopenBFloat16 : miopenFloat;
}

/// Images or filters, with channels last.
Owned<miopenTensorDescriptor_t> tensor_of(View array, std::size_t channels, std::size_t height,
                                          std::size_t width) {
  if (array.count > std::numeric_limits<int>::max())
    throw CaseError(Outcome::unsupported, "MIOpen takes tensors of under 2^31 elements");
  const auto size = [](std::size_t count) { return static_cast<int>(count); };
  auto tensor = make_owned<miopenTensorDescriptor_t>(
      [](auto* made) { check(miopenCreateTensorDescriptor(made), "miopenCreateTensorDescriptor"); },
      miopenDestroyTensorDescriptor);
  // The lengths are in the order N, C, H, W, whatever the layout.
  const std::array lengths{size(array.count / (channels * height * width)), size(channels),
                           size(height), size(width)};
  check(miopenSetNdTensorDescriptorWithLayout(tensor.get(), tensor_type_of(array.type),
                                              miopenTensorNHWC, lengths.data(), lengths.size()),
        "miopenSetNdTensorDescriptorWithLayout");
  return tensor;
}

Owned<miopenConvolutionDescriptor_t> plain_convolution() {
  auto convolution = make_owned<miopenConvolutionDescriptor_t>(
      [](auto* made) {
        check(miopenCreateConvolutionDescriptor(made), "miopenCreateConvolutionDescriptor");
      },
      miopenDestroyConvolutionDescriptor);
  // Despite the mode's name, it does not flip the filter.
  check(miopenInitConvolutionDescriptor(convolution.get(), miopenConvolution, 0, 0, 1, 1, 1, 1),
        "miopenInitConvolutionDescriptor");
  check(
      miopenSetConvolutionAttribute(convolution.get(), MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, 1),
      "miopenSetConvolutionAttribute");
  return convolution;
}

std::string miopen_name() {
  std::array<std::size_t, 3> version{};
  check(miopenGetVersion(version.data(), &version[1], &version[2]), "miopenGetVersion");
  return fmt::format("MIOpen {}.{}.{}", version[0], version[1], version[2]);
}

struct Convolution {
  problem::Conv conv;
  Owned<miopenHandle_t> library;
  Owned<miopenTensorDescriptor_t> in, filter, out;
  Owned<miopenConvolutionDescriptor_t> descriptor;

  /// The best guess first. MIOpen's own search would take minutes.
  [[nodiscard]] std::vector<miopenConvSolution_t> solutions() const {
    std::vector<miopenConvSolution_t> found(16);
    std::size_t count = 0;
    check(
        miopenConvolutionForwardGetSolution(library.get(), filter.get(), in.get(), descriptor.get(),
                                            out.get(), found.size(), &count, found.data()),
        "miopenConvolutionForwardGetSolution");
    found.resize(count);
    return found;
  }

  [[nodiscard]] bool compiles(const miopenConvSolution_t& solution) const {
    return miopenConvolutionForwardCompileSolution(library.get(), filter.get(), in.get(),
                                                   descriptor.get(), out.get(),
                                                   solution.solution_id) == miopenStatusSuccess;
  }

  void run(const miopenConvSolution_t& solution, View workspace, View target) const {
    check(miopenConvolutionForwardImmediate(library.get(), filter.get(), conv.weights.address,
                                            in.get(), conv.in.address, descriptor.get(), out.get(),
                                            target.address, workspace.address, workspace.bytes(),
                                            solution.solution_id),
          "miopenConvolutionForwardImmediate");
  }
};

Kernel prepare(Device& device, Stream stream, const problem::Conv& conv,
               const std::function<void(View)>& add_bias) {
  const Convolution convolution{
      .conv = conv,
      .library = make_owned<miopenHandle_t>(
          [&](auto* made) {
            check(miopenCreateWithStream(made, stream), "miopenCreateWithStream");
          },
          miopenDestroy),
      .in = tensor_of(conv.in, conv.in_channels, conv.height, conv.width),
      .filter = tensor_of(conv.weights, conv.in_channels, conv.kernel, conv.kernel),
      .out = tensor_of(conv.out, conv.out_channels, conv.out_height(), conv.out_width()),
      .descriptor = plain_convolution()};
  // Each may have to be compiled first, which takes seconds.
  constexpr std::size_t most_candidates = 2;
  std::vector<Kernel> candidates;
  for (const miopenConvSolution_t& solution : convolution.solutions()) {
    // Winograd and FFT do other work than is counted. With channels last, the direct one is a naive
    // loop that can take minutes.
    if (candidates.size() == most_candidates ||
        solution.algorithm != miopenConvolutionAlgoImplicitGEMM ||
        solution.workspace_size > device.free_memory().count / 2 || !convolution.compiles(solution))
      continue;
    const Scratch workspace = allocate_array(device, solution.workspace_size, DType::fp8);
    const auto in_two_passes = [=](View out) {
      convolution.run(solution, workspace.view, out);
      add_bias(out);
    };
    candidates.push_back(
        writing_to(conv.out, in_two_passes, miopen_name() + " (implicit GEMM)", {{"passes", 2}}));
  }
  if (candidates.empty()) fail_in_library(Outcome::unsupported, "MIOpen", "it has no algorithm");
  return fastest_of(device, candidates);
}

constexpr ConvModule module{.prepare = prepare};

}  // namespace
}  // namespace hotsoak::gpu

HOTSOAK_PLUGIN(hotsoak::gpu::module)
