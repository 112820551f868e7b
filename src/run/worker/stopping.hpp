#pragma once

#include "run/worker/figures.hpp"
#include "run/worker/link.hpp"

namespace hotsoak {

/// Applies a case's stop rule.
class Stopping {
 public:
  Stopping(const StopRule& rule, const Link& link) : rule_(rule), link_(&link) {}

  /// Once true it stays so, whatever the samples still in a device's queue then show.
  [[nodiscard]] bool is_met(std::size_t samples, Seconds elapsed, const Figures& figures);
  /// Whether so many samples and so much time end the case, stable or not.
  [[nodiscard]] bool is_used_up(std::size_t samples, Seconds elapsed) const;

 private:
  [[nodiscard]] bool has_minimums(std::size_t samples, Seconds elapsed) const;
  [[nodiscard]] bool is_stable(std::size_t samples, const Figures& figures);

  StopRule rule_;
  const Link* link_;
  std::size_t next_look_ = 0;
  bool met_ = false;
};

}  // namespace hotsoak
