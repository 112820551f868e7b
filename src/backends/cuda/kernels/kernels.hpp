#pragma once

#include <cuda_runtime_api.h>

#include "device/problems.hpp"
#include "device/run_ahead.hpp"

/// Our own kernels. Each call enqueues one launch and returns its status.
namespace hotsoak::cuda {

struct Queue {
  cudaStream_t stream;
  /// Grids are sized from this.
  unsigned multiprocessors;
};

/// Whether this toolkit can assemble matrix instructions for fp8.
inline constexpr bool has_fp8_instructions = CUDART_VERSION >= 12040;

/// out[i] += bias[i % bias.count].
struct AddBias {
  View out, bias;
};

/// For asking the runtime which code of the screen it has loaded.
const void* any_screen_kernel();

cudaError_t enqueue(Queue queue, const problem::Fill& fill);
cudaError_t enqueue(Queue queue, const problem::FillPermutation& fill);
cudaError_t enqueue(Queue queue, const problem::FillBins& fill);
cudaError_t enqueue(Queue queue, const problem::Digest& digest);
cudaError_t enqueue(Queue queue, const problem::Stencil& stencil);
cudaError_t enqueue(Queue queue, const problem::WaveStep& step);
cudaError_t enqueue(Queue queue, const problem::Update& update);
cudaError_t enqueue(Queue queue, const problem::Scatter& scatter);
cudaError_t enqueue(Queue queue, const problem::Copy& copy);
cudaError_t enqueue(Queue queue, const problem::Triad& triad);
cudaError_t enqueue(Queue queue, const problem::March& march);
cudaError_t enqueue(Queue queue, const problem::Screen& given);
cudaError_t enqueue(Queue queue, const problem::WarpCopy& copy);
cudaError_t enqueue(Queue queue, const problem::Probe& probe);
/// Adds to the bins as they are.
cudaError_t enqueue(Queue queue, const problem::Histogram& histogram);
cudaError_t enqueue(Queue queue, const AddBias& add);
cudaError_t enqueue(Queue queue, const KeepMismatchedBlocks& keep);

}  // namespace hotsoak::cuda
