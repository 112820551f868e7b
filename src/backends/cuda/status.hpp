#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <memory>
#include <string_view>

#include "base/dtype.hpp"
#include "model/outcome.hpp"

/// Helpers for CUDA libraries: turning statuses into outcomes, and owning handles.
namespace hotsoak::cuda {

/// Unless the status is success, ends the case with the outcome that it stands for.
void check(cudaError_t status, std::string_view call);

/// Ends the case after a library has failed: as the GPU's fault if the GPU now reports one, and
/// otherwise with `outcome`, which should be `unsupported` or `not_run`.
[[noreturn]] void fail_in_library(Outcome outcome, std::string_view call, std::string_view status);

cudaDataType data_type_of(DType type);

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Owns the handle that `create(&handle)` makes.
template <class Handle, class Create, class Destroy>
Owned<Handle> make_owned(Create create, Destroy destroy) {
  Handle handle = nullptr;
  create(&handle);
  // Ignore a failure to destroy: it only repeats an earlier error, which was reported.
  return Owned<Handle>(handle, [destroy](Handle owned) { static_cast<void>(destroy(owned)); });
}

Owned<cudaStream_t> make_stream();
Owned<cudaEvent_t> make_event();

/// A library's alpha or beta: a real or complex number in the type that sums are formed in.
class Scalar {
 public:
  Scalar(DType type, float value)
      : wide_(accumulator_of(type) == DType::fp64), single_{value, 0}, double_{value, 0} {}

  [[nodiscard]] const void* address() const {
    return wide_ ? static_cast<const void*>(double_.data()) : single_.data();
  }

 private:
  bool wide_;
  alignas(8) std::array<float, 2> single_;
  alignas(16) std::array<double, 2> double_;
};

}  // namespace hotsoak::cuda
