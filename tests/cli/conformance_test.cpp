#include <gmock/gmock.h>

#include "support/program.hpp"

namespace hotsoak::test {
namespace {

TEST(Conformance, PassesOnTheCpu) {
  Program run("run --config '" HOTSOAK_SOURCE_DIR
              "/profiles/conformance.yaml' --device cpu --json -");
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_GT(outcomes_of(run.json()).size(), 200U);
}

}  // namespace
}  // namespace hotsoak::test
