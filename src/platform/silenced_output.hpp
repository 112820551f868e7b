#pragma once

#include "platform/descriptor.hpp"

namespace hotsoak {

/// While it lives, what is written to standard output goes nowhere.
class SilencedOutput {
 public:
  SilencedOutput();
  SilencedOutput(const SilencedOutput&) = delete;
  SilencedOutput& operator=(const SilencedOutput&) = delete;
  SilencedOutput(SilencedOutput&&) = delete;
  SilencedOutput& operator=(SilencedOutput&&) = delete;
  ~SilencedOutput();

 private:
  Descriptor original_;
};

}  // namespace hotsoak
