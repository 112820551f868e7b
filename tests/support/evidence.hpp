#pragma once

#include <string>
#include <vector>

#include "model/evidence.hpp"

/// Made-up evidence for the tests of rules.
namespace hotsoak::test {

/// A finished `check` on node01 in which no rule finds anything. GPU N has case N and record N, at
/// 100 GB/s. With no GPU, the CPU has them.
Evidence healthy_node(std::size_t gpus);

/// Gives a record that rate, with an interval of 1% on each side.
void set_rate(Record& record, double rate);

/// `cuda:1 heat.critical` for each finding under the run's own policy, the worst first.
std::vector<std::string> found_in(const Evidence& evidence);

}  // namespace hotsoak::test
