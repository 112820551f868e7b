#pragma once

#include <random>
#include <string>
#include <vector>

#include "model/record.hpp"

/// Flips one bit of what a timed launch has just written, and lets the case go on.
namespace hotsoak::test {

/// A small case of every workload that runs in one process, and of each kind of launch that it has.
std::vector<std::string> cases_to_flip(bool has_torch);

class BitFlipper {
 public:
  /// Runs the case once with no fault, to count its launches.
  explicit BitFlipper(std::string words);

  [[nodiscard]] const Record& healthy() const { return healthy_; }

  /// Any bit of the output of any launch of a counted sample. In training, any bit of any weight.
  Record with_flip(std::mt19937_64& random) const;

 private:
  struct Run {
    Record record;
    std::size_t launches = 0;
  };

  /// `target` counts launches from 1, and 0 flips nothing.
  [[nodiscard]] Run run(std::size_t target, std::uint64_t place) const;

  std::string words_;
  Record healthy_;
  std::size_t launches_ = 0;
};

}  // namespace hotsoak::test
