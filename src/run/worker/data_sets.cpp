#include "run/worker/data_sets.hpp"

#include <fmt/format.h>

#include <bit>

namespace hotsoak {

void DataSets::change(Sampler& sampler, Seconds sampled) {
  const Stopwatch clock;
  sampler.change_data(sets_++);
  add_answer(sampler.verified_digest());
  cost_ = clock.elapsed();
  changed_at_ = sampled;
}

void DataSets::add_answer(std::uint64_t digest) {
  all_answers_ = derive_seed(all_answers_, digest);
  if (std::has_single_bit(sets_))
    digests_.set(fmt::format("digest.{}", sets_), fmt::format("{:016x}", all_answers_));
}

}  // namespace hotsoak
