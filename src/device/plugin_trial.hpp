#pragma once

#include <string>

#include "base/awake_clock.hpp"
#include "model/messages.hpp"
#include "platform/process.hpp"

namespace hotsoak {

/// Loads a plugin in a child process. A vendor's library can hang or crash as it loads, and it
/// makes a process large.
class PluginTrial {
 public:
  explicit PluginTrial(const message::LoadPlugin& request);

  /// Why the plugin cannot be used; empty if it can. Trials that run at once share a `clock`.
  std::string problem(AwakeClock& clock, Seconds patience);

 private:
  std::string name_;
  ChildProcess child_;
};

/// That child's main function.
void try_plugin();

}  // namespace hotsoak
