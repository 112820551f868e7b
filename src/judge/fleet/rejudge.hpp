#pragma once

#include <optional>
#include <span>

#include "judge/fleet/fleet.hpp"
#include "model/baseline.hpp"
#include "model/record.hpp"

/// Stored results against a baseline that their run did not have.
namespace hotsoak::fleet {

/// Whether the Record looked slow, and its run ended before measuring it again.
bool is_suspect(const Record& judged);

/// What a baseline must know of a result that is only a rate.
struct RowContext {
  /// Whether a `slow` outcome came of something that no baseline overrules, such as siblings.
  bool stays_slow = false;
  /// The share of its host's cores that a CPU had.
  double granted = 1;
};

class Rejudge {
 public:
  /// `threshold` is the share below a rate at which it has its floor, unless it names one.
  Rejudge(Baseline baseline, double threshold)
      : baseline_(std::move(baseline)), threshold_(threshold) {}

  /// Where the baseline covers a judged Record, it takes the place of the run's own baseline and of
  /// the built-in table. Throws InputError for a rate in a unit that the case does not have.
  void apply(const DeviceInfo& device, Record& judged);

  /// For results that are only a rate. Throws InputError if the baseline's is in another unit.
  std::optional<Reference> reference_of(const Test& test);

  static void apply(const Reference& reference, RowContext context, Measurement& measured,
                    Texts& texts);

  [[nodiscard]] bool has_covered_any() const { return has_covered_any_; }

 private:
  std::optional<Reference> find(const ModelBaseline& model, const DeviceInfo& device, Case planned,
                                std::span<const std::string> units);

  Baseline baseline_;
  double threshold_;
  bool has_covered_any_ = false;
};

}  // namespace hotsoak::fleet
