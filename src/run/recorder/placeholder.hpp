#pragma once

#include <filesystem>
#include <thread>

#include "model/plan.hpp"

namespace hotsoak {

/// Stands for a run that is still looking for its devices. A hung driver can keep it there until it
/// is killed, and an earlier run's pass must not then be the latest word. So after a second, this
/// writes an unfinished run over any earlier outputs, and leaves a journal of it.
class Placeholder {
 public:
  /// `plan` has the run's settings and no cases.
  explicit Placeholder(Plan plan);
  Placeholder(const Placeholder&) = delete;
  Placeholder& operator=(const Placeholder&) = delete;
  Placeholder(Placeholder&&) = delete;
  Placeholder& operator=(Placeholder&&) = delete;
  /// Removes that journal, since the run now writes its own.
  ~Placeholder();

 private:
  void write(Plan plan);

  std::filesystem::path journal_;
  std::jthread waiter_;
};

}  // namespace hotsoak
