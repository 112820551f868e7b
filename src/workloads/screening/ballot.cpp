#include "workloads/screening/ballot.hpp"

#include <algorithm>
#include <numeric>

namespace hotsoak::screen {
namespace {

constexpr std::size_t fewest_voters = 3;

}  // namespace

void Ballot::add(std::span<const std::uint32_t> records) {
  for (; !records.empty(); records = records.subspan(block_words(lanes_))) {
    ++blocks_;
    const std::uint32_t unit = records[0];
    if (records[1] != ~unit) {
      has_broken_record_ = true;
      continue;
    }
    const auto checksums = records.subspan(header_words, lanes_);
    auto candidate = std::ranges::find_if(candidates_, [&](const Candidate& any) {
      return std::ranges::equal(any.answer, checksums);
    });
    if (candidate == candidates_.end())
      candidate = candidates_.insert(candidate, {.answer = {checksums.begin(), checksums.end()}});
    if (unit == no_unit) continue;
    candidate->units.insert(static_cast<int>(unit));
    units_.insert(static_cast<int>(unit));
  }
}

std::map<int, std::size_t> Ballot::wrong_units(const Answer& right) const {
  std::map<int, std::size_t> wrong;
  for (const Candidate& candidate : candidates_) {
    const std::size_t lanes =
        std::inner_product(right.begin(), right.end(), candidate.answer.begin(), std::size_t{0},
                           std::plus(), std::not_equal_to());
    if (lanes == 0) continue;
    for (const int unit : candidate.units) wrong[unit] += lanes;
  }
  return wrong;
}

std::optional<Answer> Ballot::majority() const {
  const auto most = std::ranges::max_element(candidates_, {},
                                             [](const Candidate& any) { return any.units.size(); });
  if (units_.size() < fewest_voters || 2 * most->units.size() <= units_.size()) return std::nullopt;
  return most->answer;
}

std::optional<Dissent> Ballot::count(const std::function<std::optional<Answer>()>& exact,
                                     bool always_asks) const {
  const bool agree = candidates_.size() == 1 && !has_broken_record_;
  if (agree && units_.size() > 1 && !always_asks) return std::nullopt;
  Dissent dissent{.right = exact()};
  const bool has_backer =
      dissent.right && std::ranges::count(candidates_, *dissent.right, &Candidate::answer) > 0;
  if (agree && (has_backer || !dissent.right)) return std::nullopt;
  if (auto usual = majority(); usual && !has_backer) {
    dissent.right = std::move(usual);
    dissent.is_unanimous = agree;
  }
  if (dissent.right) dissent.units = wrong_units(*dissent.right);
  return dissent;
}

}  // namespace hotsoak::screen
