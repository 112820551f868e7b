#include "backends/cpu/widening.hpp"

namespace hotsoak::cpu {

View Widening::input(View half) {
  before_.push_back({.in = half, .out = twin_of(half)});
  return before_.back().out;
}

View Widening::output(View half) {
  after_.push_back({.in = twin_of(half), .out = half});
  return after_.back().in;
}

View Widening::twin_of(View half) {
  const Scratch twin = allocate_array(*device_, half.count, DType::fp32);
  buffers_.push_back(twin.buffer);
  return twin.view;
}

Kernel Widening::around(Kernel wide) const {
  std::vector<std::function<void()>> stages;
  for (const auto& copy : before_) stages.push_back(prepare_conversion(*device_, copy).launch);
  stages.push_back(wide.launch);
  for (const auto& copy : after_) stages.push_back(prepare_conversion(*device_, copy).launch);
  wide.launch = [stages, buffers = buffers_] {
    for (const auto& stage : stages) stage();
  };
  wide.details.set("computed_in", "fp32");
  return wide;
}

}  // namespace hotsoak::cpu
