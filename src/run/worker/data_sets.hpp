#pragma once

#include "run/worker/sampler.hpp"

namespace hotsoak {

/// Gives a case new inputs from time to time, and keeps the digests of its answers to them.
class DataSets {
 public:
  /// `interval` is how long one set is used, or zero for ever. The device idles while a new set is
  /// verified, and the interval grows to keep that under `most_idle`, a share of the time.
  explicit DataSets(Seconds interval = {}, double most_idle = 1)
      : interval_(interval), most_idle_(most_idle) {}

  /// `sampled` is how long the case has been sampling.
  [[nodiscard]] bool is_due(Seconds sampled) const {
    return interval_ > Seconds{} &&
           sampled >= changed_at_ + std::max(interval_, cost_ / most_idle_);
  }
  void change(Sampler& sampler, Seconds sampled);
  /// Adds the answer to the current set.
  void add_answer(std::uint64_t digest);

  [[nodiscard]] std::size_t count() const { return sets_; }
  /// CaseFacts::digest. A device that got further than another still shares most of its work.
  [[nodiscard]] const Fields& digests() const { return digests_; }

 private:
  Seconds interval_;
  double most_idle_;
  Seconds changed_at_{};
  /// What the last change took.
  Seconds cost_{};
  std::size_t sets_ = 1;
  std::uint64_t all_answers_ = 0;
  Fields digests_;
};

}  // namespace hotsoak
