#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/plan.hpp"

/// Which ranks `--pairs` puts together, and when.
namespace hotsoak::links {

/// The near rank moves the data. It has the lower number, so rank 0 is never the far one.
struct RankPair {
  std::size_t near = 0;
  std::size_t far = 0;
  auto operator<=>(const RankPair&) const = default;
};

/// `pattern` is `all` or `ring`.
std::size_t count_pairs(std::string_view pattern, std::size_t ranks);
std::size_t count_rounds(std::string_view pattern, std::size_t ranks);
/// The pairs of one round, in ascending order. No rank is in two of them.
std::vector<RankPair> pairs_of_round(std::string_view pattern, std::size_t ranks,
                                     std::size_t round);

/// Which pair runs a case, and in which round. It is in the Case's parameters but not in the
/// Record's, so that all pairs' Records can be compared.
struct PairSlot {
  RankPair pair;
  std::size_t round = 0;
  /// Each end uses its device at this index. `devices` is how many rank 0 has.
  std::size_t place = 0;
  std::size_t devices = 1;

  void put_in(Fields& params) const;
  static void erase_from(Fields& params);
  static std::optional<PairSlot> of(const Case& planned);
};

}  // namespace hotsoak::links
