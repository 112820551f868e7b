#pragma once

#include <bit>
#include <memory>
#include <string>
#include <string_view>

#include "backends/gpu/runtime.hpp"
#include "base/dtype.hpp"
#include "base/units.hpp"
#include "model/outcome.hpp"

/// Calls the runtime's function of that name, and ends the case if it fails.
#define GPU_CALL(name, ...) ::hotsoak::gpu::check(GPU(name)(__VA_ARGS__), GPU_PREFIX #name)

/// Helpers for a vendor's runtime and libraries: turning statuses into outcomes, and owning
/// handles.
namespace hotsoak::gpu {

/// Each vendor defines it.
Outcome outcome_of(Status status);

/// Unless the status is success, ends the case with the outcome that it stands for.
void check(Status status, std::string_view call);

/// Ends the case after a library has failed: as the GPU's fault if the GPU now reports one, and
/// otherwise with `outcome`, which should be `unsupported` or `not_run`.
[[noreturn]] void fail_in_library(Outcome outcome, std::string_view call, std::string_view status);

DataType data_type_of(DType type);

/// `cuDNN 9.10.2`, from a version such as 91002, in which a major one counts `major_step`.
std::string library_name(std::string_view library, std::size_t version, std::size_t major_step);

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

Owned<Stream> make_stream();
Owned<GPU(Event_t)> make_event();
Seconds time_between(GPU(Event_t) start, GPU(Event_t) stop);

/// A library's alpha or beta: a real or complex number in the type that sums are formed in.
class Scalar {
 public:
  Scalar(DType type, float value)
      : wide_(accumulator_of(type) == DType::fp64), single_{value, 0}, double_{value, 0} {
    // A product of whole numbers takes a whole number, in the same four bytes.
    if (type == DType::int8) single_[0] = std::bit_cast<float>(static_cast<std::int32_t>(value));
  }

  [[nodiscard]] const void* address() const {
    return wide_ ? static_cast<const void*>(double_.data()) : single_.data();
  }

 private:
  bool wide_;
  alignas(8) std::array<float, 2> single_;
  alignas(16) std::array<double, 2> double_;
};

}  // namespace hotsoak::gpu
