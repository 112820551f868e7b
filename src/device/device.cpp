#include "device/device.hpp"

#include "model/case_error.hpp"

#include <fmt/format.h>

namespace hotsoak {

Kernel Device::prepare(const problem::Problem& problem) {
  const auto& handler = handlers_.at(problem.index());
  if (!handler) {
    throw CaseError(Outcome::unsupported,
                    "this back end was built without the library that the workload needs");
  }
  return handler(problem);
}

Kernel writing_to(View out, std::function<void(View)> launch_into, std::string implementation,
                  Fields details) {
  std::function<void()> launch = [launch_into, out] { launch_into(out); };
  return {.launch = std::move(launch),
          .implementation = std::move(implementation),
          .details = std::move(details),
          .launch_into = std::move(launch_into)};
}

Scratch allocate_array(Device& device, std::size_t count, DType type) {
  Buffer buffer = device.allocate({size_of(type, count)});
  const View view{.address = buffer.get(), .count = count, .type = type};
  return {.buffer = std::move(buffer), .view = view};
}

void require_memory(Bytes wanted, Bytes free) {
  if (wanted > free) {
    throw CaseError(
        Outcome::not_run,
        fmt::format("it needs {} of memory and {} is free, {} too little; end other jobs on the "
                    "device or choose a smaller size",
                    format_bytes(wanted), format_bytes(free),
                    format_bytes({wanted.count - free.count})));
  }
}

CaseError unsupported_type(std::string_view what, DType type) {
  return {Outcome::unsupported, fmt::format("{} has no {}", what, name_of(type))};
}

}  // namespace hotsoak
