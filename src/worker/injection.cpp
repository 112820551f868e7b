#include "worker/injection.hpp"

#include <algorithm>
#include <thread>
#include <vector>

#include "system/signals.hpp"

namespace hotsoak {
namespace {

View middle_of(View output) { return output.parts().slice(output.parts().count / 2, 1); }

}  // namespace

void Injection::after_first_result(View output) const {
  if (fault_ != "nan") return;
  const View element = middle_of(output);
  std::vector<std::byte> bytes(element.bytes());
  // NaN in every real type, and in an integer as wrong as anything.
  std::ranges::fill(bytes, std::byte{0xff});
  device_->upload(bytes, element);
}

void Injection::after_sample(View output) const {
  if (fault_ == "crash") crash_without_core();
  if (fault_ == "hang") {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
  if (fault_ != "wrong") return;
  const View element = middle_of(output);
  std::vector<std::byte> bytes(element.bytes());
  device_->download(element, bytes);
  bytes.front() ^= std::byte{1};
  device_->upload(bytes, element);
}

}  // namespace hotsoak
