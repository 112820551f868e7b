#include "run/worker/injection.hpp"

#include <algorithm>
#include <thread>
#include <vector>

#include "platform/signals.hpp"
#include "workloads/stored.hpp"

namespace hotsoak {
namespace {

View middle_of(View output) { return output.parts().slice(output.parts().count / 2, 1); }

}  // namespace

void Injection::after_first_result(View output, bool is_digested) const {
  // Flip the exponent's top bit. A check with a tolerance would miss a low bit.
  if (fault_ == "wrong" && !is_digested)
    flip_bit(*device_, middle_of(output), (8 * size_of(output.type)) - 2);
  if (fault_ != "nan") return;
  const View element = middle_of(output);
  std::vector<std::byte> bytes(element.bytes());
  // All bits set is NaN in every real type, and a wrong value in an integer.
  std::ranges::fill(bytes, std::byte{0xff});
  device_->upload(bytes, element);
}

void Injection::after_sample(View output) const {
  if (fault_ == "crash") crash_without_core();
  if (fault_ == "hang") {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
  if (fault_ == "wrong") flip_bit(*device_, middle_of(output), 0);
}

}  // namespace hotsoak
