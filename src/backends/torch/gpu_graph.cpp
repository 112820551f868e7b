#include "backends/torch/gpu_graph.hpp"

#include <ATen/DeviceAccelerator.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <dlfcn.h>

#include <array>

namespace hotsoak::aten {
namespace {

/// LibTorch's at::cuda::CUDAGraph, which also keeps the memory that a graph uses. Its header needs
/// the CUDA toolkit, and its code is only in a GPU build. So its members are found by their
/// symbols, which `./dev prove cuda-torch` checks.
class TorchGraph {
 public:
  TorchGraph() { member<bool>("C1Eb")(object_.data(), /*keep_graph=*/false); }
  TorchGraph(const TorchGraph&) = delete;
  TorchGraph& operator=(const TorchGraph&) = delete;
  TorchGraph(TorchGraph&&) = delete;
  TorchGraph& operator=(TorchGraph&&) = delete;
  ~TorchGraph() { destroy_(object_.data()); }

  /// Records what `work` enqueues on the current stream, which must not be the default one.
  void capture(const std::function<void()>& work) {
    const auto begin = member<c10::MempoolId_t, int>(
        Runtime("hip").is_loaded() ? "13capture_beginESt4pairIyyE20hipStreamCaptureMode"
                                   : "13capture_beginESt4pairIyyE21cudaStreamCaptureMode");
    const auto end = member("11capture_endEv");
    constexpr int this_thread_only = 1;
    begin(object_.data(), {0, 0}, this_thread_only);
    try {
      work();
    } catch (const c10::Error&) {
      // Ending a capture that failed throws too, and the first error names the cause.
      const std::exception_ptr cause = std::current_exception();
      try {
        end(object_.data());
      } catch (const c10::Error&) {
        std::rethrow_exception(cause);
      }
      throw;
    }
    end(object_.data());
  }

  void replay() { replay_(object_.data()); }

 private:
  template <class... Arguments>
  using Member = void (*)(void*, Arguments...);

  template <class... Arguments>
  static Member<Arguments...> member(const std::string& name) {
    void* function = dlsym(RTLD_DEFAULT, ("_ZN2at4cuda9CUDAGraph" + name).c_str());
    TORCH_CHECK(function != nullptr, "this LibTorch's graphs have an unknown interface");
    return reinterpret_cast<Member<Arguments...>>(function);
  }

  Member<> destroy_ = member("D1Ev");
  Member<> replay_ = member("6replayEv");
  /// The object takes under 200 bytes in LibTorch 2.10.
  alignas(std::max_align_t) std::array<std::byte, 4096> object_{};
};

}  // namespace

Kernel as_graph(const TorchDevice& device, const std::function<void()>& work) {
  if (!device.place().is_cuda()) return {.launch = work};
  device.wait();
  const c10::StreamGuard on_own_stream(
      c10::impl::VirtualGuardImpl(at::kCUDA).getStreamFromGlobalPool(device.place()));
  // Libraries plan and allocate in their first call on a stream, which they may not do in a
  // capture.
  work();
  device.wait();
  at::accelerator::emptyCache();
  try {
    const auto graph = std::make_shared<TorchGraph>();
    graph->capture(work);
    device.wait();
    return {.launch = [graph] { graph->replay(); }, .details = {{"launched_as", "graph"}}};
  } catch (const c10::Error& error) {
    device.runtime().clear_error();
    device.wait();
    return {.launch = work,
            .details = {{"launched_as", "plain launches"},
                        {"graph_refused", error_from(error.what_without_backtrace()).what()}}};
  }
}

}  // namespace hotsoak::aten
