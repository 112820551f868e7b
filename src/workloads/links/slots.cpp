#include "workloads/links/slots.hpp"

#include <algorithm>

#include "platform/launcher.hpp"
#include "platform/limits.hpp"

namespace hotsoak::links {

std::size_t agree_on_slots(const JobContext& context, std::size_t wanted, Bytes each) {
  // A GPU can hold its own case's arrays and a partner's, and other jobs need room too.
  Bytes budget{context.device->free_memory().count / 4};
  if (const auto host = memory_budget(SystemFiles())) {
    // All GPUs and ranks of the host may be pinning its memory at this moment.
    const std::size_t users = (1 + context.info->peers.size()) * find_launch().local_ranks;
    budget = std::min(budget, Bytes{host->free.count / 4 / users});
  }
  const std::size_t own = std::clamp<std::size_t>(budget.count / each.count, 1, wanted);
  Communicator& team = *context.team;
  if (!team.leads()) {
    team.answer(std::to_string(own));
    return team.broadcast_value(0, own);
  }
  std::size_t fewest = own;
  const std::vector<std::string> answers = team.hear_all();
  for (std::size_t rank = 1; rank < answers.size(); ++rank)
    fewest = std::min<std::size_t>(fewest, std::stoul(answers[rank]));
  return team.broadcast_value(0, fewest);
}

}  // namespace hotsoak::links
