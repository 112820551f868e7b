// What a new rule's test shows: a healthy node passes, and the planted fault gets its code.

#include <gmock/gmock.h>

#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

TEST(Fan, WarnsAtFullSpeed) {
  Evidence node = healthy_node(2);
  node.records[1].telemetry.gauges["fan_percent"].max = 80;
  EXPECT_THAT(found_in(node), testing::IsEmpty());
  node.records[1].telemetry.gauges["fan_percent"].max = 100;
  EXPECT_THAT(found_in(node), testing::ElementsAre("cuda:1 fan.at-limit"));
}

}  // namespace
}  // namespace hotsoak::test
