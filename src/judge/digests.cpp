#include "judge/digests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace hotsoak {

AnswerDigests answer_digests_of(const Record& record, const DeviceInfo& device) {
  if (!record.details.has("digest.1") || !record.injected.empty()) return {};
  const CaseFacts facts = record.facts();
  AnswerDigests found{
      .setup = fmt::format("{} {}\n{}\n{} {} {} {}\n{} {}\n{}", record.workload,
                           to_text(record.params), record.seed, record.model, device.cores,
                           device.facts().pci_id, device.identity.text_or_empty("driver"),
                           record.backend, record.implementation, facts.algorithm),
      .digests = {}};
  for (std::size_t sets = 1; sets != 0; sets *= 2) {
    const std::string digits = facts.digest.text_or_empty(std::to_string(sets));
    std::uint64_t digest = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), digest, 16).ec != std::errc())
      break;
    found.digests.push_back(digest);
  }
  return found;
}

std::vector<std::optional<Disagreement>> disagreements_in(std::span<const DigestVote> votes) {
  // A digest covers all that came before it, so only runs that agreed until then are compared.
  using Stage = std::pair<std::size_t, std::uint64_t>;
  const auto stage_of = [](const DigestVote& vote, std::size_t level) {
    return Stage{level, level == 0 ? 0 : vote.digests[level - 1]};
  };
  std::map<Stage, std::map<std::uint64_t, std::set<std::size_t>>> devices;
  for (const DigestVote& vote : votes) {
    for (std::size_t level = 0; level < vote.digests.size(); ++level)
      devices[stage_of(vote, level)][vote.digests[level]].insert(vote.device);
  }
  std::vector<std::optional<Disagreement>> found(votes.size());
  for (std::size_t i = 0; i < votes.size(); ++i) {
    for (std::size_t level = 0; level < votes[i].digests.size(); ++level) {
      Disagreement here;
      for (const auto& [digest, backers] : devices.at(stage_of(votes[i], level))) {
        std::size_t& side = digest == votes[i].digests[level] ? here.backers : here.opponents;
        side = std::max(side, backers.size());
      }
      if (here.opponents < here.backers) continue;
      found[i] = here;
      if (here.backers == 1) break;
    }
  }
  return found;
}

}  // namespace hotsoak
