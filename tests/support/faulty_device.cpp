#include "support/faulty_device.hpp"

namespace hotsoak::test {
namespace {

template <class Problem>
View output_of(const Problem& given) {
  if constexpr (requires { given.out; }) return given.out;
  if constexpr (requires { given.c; }) return given.c;
  if constexpr (requires { given.data; }) return given.data;
  if constexpr (requires { given.bins; }) return given.bins;
}

}  // namespace

template <class Problem>
Kernel FaultyDevice::prepare_faulty(FaultyDevice& self, const Problem& given) {
  problem::Problem changed = given;
  if (self.on_prepare) self.on_prepare(changed);
  Kernel kernel = self.cpu().prepare(changed);
  if (self.on_kernel) self.on_kernel(kernel);
  kernel.launch = [&self, launch = kernel.launch, output = output_of(given).parts()] {
    using namespace problem;
    if (std::is_same_v<Problem, Digest>) {
      if (!self.digest_does_nothing) launch();
      return;
    }
    const bool makes_input = std::is_same_v<Problem, FillPermutation> ||
                             std::is_same_v<Problem, FillBins> ||
                             (std::is_same_v<Problem, Fill> && !self.timing_) ||
                             (std::is_same_v<Problem, March> && !self.spoils_marches) ||
                             (std::is_same_v<Problem, Screen> && !self.spoils_screens);
    if (makes_input || !self.on_launch) {
      launch();
    } else {
      self.on_launch(launch, output);
    }
  };
  return kernel;
}

FaultyDevice::FaultyDevice(std::unique_ptr<Device> real) : ForwardingDevice(std::move(real)) {
  [this]<class... Problems>(std::variant<Problems...>*) {
    (handle(*this, prepare_faulty<Problems>), ...);
  }(static_cast<problem::Problem*>(nullptr));
}

Seconds FaultyDevice::time(const std::function<void()>& enqueue) {
  ++samples_;
  timing_ = true;
  const Seconds time = cpu().time(enqueue);
  timing_ = false;
  return clock ? clock() : time;
}

double value_at(View array, std::size_t part) {
  const View element = array.parts().slice(part, 1);
  double value = 0;
  decode(element.type, {element.address, element.bytes()}, {&value, 1});
  return value;
}

void set_value(View array, std::size_t part, double value) {
  const View element = array.parts().slice(part, 1);
  encode(element.type, {&value, 1}, {element.address, element.bytes()});
}

}  // namespace hotsoak::test
