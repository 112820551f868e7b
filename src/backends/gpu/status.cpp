#include "backends/gpu/status.hpp"

#include <fmt/format.h>

#include "model/case_error.hpp"

namespace hotsoak::gpu {

void check(Status status, std::string_view call) {
  if (status == GPU(Success)) return;
  // Clear the error. Otherwise a library could find it during the next case.
  static_cast<void>(GPU(GetLastError)());
  throw CaseError(outcome_of(status),
                  fmt::format("{} failed: {} ({})", call, GPU(GetErrorString)(status),
                              GPU(GetErrorName)(status)));
}

void fail_in_library(Outcome outcome, std::string_view call, std::string_view status) {
  check(GPU(DeviceSynchronize)(), call);
  throw CaseError(
      outcome,
      fmt::format("{} {}: {}", call,
                  outcome == Outcome::unsupported ? "does not take this type and shape" : "failed",
                  status));
}

Owned<Stream> make_stream() {
  return make_owned<Stream>(
      [](Stream* stream) { GPU_CALL(StreamCreateWithFlags, stream, GPU(StreamNonBlocking)); },
      GPU(StreamDestroy));
}

Owned<GPU(Event_t)> make_event() {
  return make_owned<GPU(Event_t)>([](GPU(Event_t) * event) { GPU_CALL(EventCreate, event); },
                                  GPU(EventDestroy));
}

Seconds time_between(GPU(Event_t) start, GPU(Event_t) stop) {
  float milliseconds = 0;
  GPU_CALL(EventElapsedTime, &milliseconds, start, stop);
  return std::chrono::duration<double, std::milli>(milliseconds);
}

std::string library_name(std::string_view library, std::size_t version, std::size_t major_step) {
  return fmt::format("{} {}.{}.{}", library, version / major_step, version % major_step / 100,
                     version % 100);
}

DataType data_type_of(DType type) {
  switch (type) {
    case DType::fp64: return GPU_TYPE(R_64F);
    case DType::fp16: return GPU_TYPE(R_16F);
    case DType::bf16: return GPU_TYPE(R_16BF);
    case DType::fp8: return GPU_TYPE(R_8F_E4M3);
    case DType::int8: return GPU_TYPE(R_8I);
    case DType::i32: return GPU_TYPE(R_32I);
    case DType::c64: return GPU_TYPE(C_32F);
    case DType::c128: return GPU_TYPE(C_64F);
    default: return GPU_TYPE(R_32F);
  }
}

}  // namespace hotsoak::gpu
