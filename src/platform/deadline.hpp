#pragma once

#include <algorithm>

#include "base/fields.hpp"
#include "base/units.hpp"

namespace hotsoak {

/// The time since this process started.
Seconds process_age();

/// A time after which nothing may be waited for.
class Deadline {
 public:
  /// One that never comes.
  Deadline() = default;
  /// That of a run's `--deadline`, if it has one.
  explicit Deadline(const Fields& settings)
      : age_(settings.has("deadline") ? settings.duration("deadline") : Seconds::max()) {}

  [[nodiscard]] bool is_set() const { return age_ != Seconds::max(); }
  [[nodiscard]] bool has_passed() const { return process_age() >= age_; }
  /// `wait`, or the time that is left if that is less.
  [[nodiscard]] Seconds cap(Seconds wait) const {
    return std::min(wait, std::max(age_ - process_age(), Seconds{}));
  }

  /// The earlier time at which work must stop, so that processes can end and results be written.
  [[nodiscard]] Deadline for_work() const { return earlier_by(Seconds(1.5)); }
  /// The one after which a killed process is no longer waited for.
  [[nodiscard]] Deadline for_processes() const { return earlier_by(Seconds(0.9)); }
  /// The one at which this process gives up, which leaves the kernel time to end it.
  [[nodiscard]] Deadline for_exit() const { return earlier_by(Seconds(0.4)); }

 private:
  [[nodiscard]] Deadline earlier_by(Seconds margin) const {
    Deadline earlier = *this;
    if (is_set()) earlier.age_ -= margin;
    return earlier;
  }

  Seconds age_ = Seconds::max();
};

}  // namespace hotsoak
