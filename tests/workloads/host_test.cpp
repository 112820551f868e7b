#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "model/case_error.hpp"
#include "support/faulty_device.hpp"
#include "workloads/host/fio.hpp"
#include "workloads/host/plain_sha256.hpp"

namespace hotsoak::test {
namespace {

class HostCase : public testing::TestWithParam<std::string> {
 protected:
  Record run() { return measure_on(device, GetParam()); }

  FaultyDevice device;
};

TEST_P(HostCase, Passes) { EXPECT_EQ(run().reason, ""); }

TEST_P(HostCase, FailsAKernelThatDoesNothingOrStops) {
  for (const std::size_t working : {0U, 2U}) {
    FaultyDevice idle;
    idle.on_launch = [&](const auto& launch, View) {
      if (idle.samples() < working) launch();
    };
    EXPECT_EQ(measure_on(idle, GetParam()).outcome, Outcome::wrong);
  }
}

TEST_P(HostCase, FailsOneBitThatIsAlwaysWrongAtEitherEnd) {
  for (const bool last : {false, true}) {
    device.on_launch = [&](const auto& launch, View output) {
      launch();
      output.address[last ? output.bytes() - 1 : 0] ^= std::byte{4};
    };
    EXPECT_EQ(run().outcome, Outcome::wrong);
  }
}

INSTANTIATE_TEST_SUITE_P(Checks, HostCase,
                         testing::Values("bigint threads=all", "bigint steps=1", "hash threads=all",
                                         "hash size=55", "compress threads=all",
                                         "compress data=random size=1001", "memory pattern=chase"),
                         [](const auto& test) { return name_from(test.param); });

TEST(Bigint, GivesTheNumberThatIsInTheTables) {
  FaultyDevice device;
  std::array<std::uint64_t, 2> found{};
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    std::copy_n(output.as<std::uint64_t>(), 2, found.begin());
  };
  measure_on(device, "bigint steps=100");
  // 354,224,848,179,261,915,075.
  EXPECT_THAT(found, testing::ElementsAre(3736710778780434371U, 19U));
}

TEST(Hash, ThePlainCodeGivesTheStandardsAnswers) {
  const auto hash_of = [](const std::string& text) {
    return fmt::format("{:02x}", fmt::join(plain_sha256(std::as_bytes(std::span(text))), ""));
  };
  EXPECT_EQ(hash_of(""), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(hash_of(std::string(1000000, 'a')),
            "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

TEST(Compress, TextShrinksAndRandomBytesDoNot) {
  EXPECT_LT(measure_on(*open_cpu(), "compress size=100000").details.count("compressed_bytes"),
            50000U);
  EXPECT_GT(
      measure_on(*open_cpu(), "compress size=100000 data=random").details.count("compressed_bytes"),
      100000U);
}

TEST(FioError, AFullDiskIsNamedPlainly) {
  try {
    static_cast<void>(
        Fio().run({"--filename=/dev/full", "--rw=write", "--size=4k", "--bs=4k"}, "write"));
    FAIL() << "it wrote to a full disk";
  } catch (const CaseError& error) {
    EXPECT_EQ(error.outcome(), Outcome::not_run);
    EXPECT_THAT(error.what(), testing::StartsWith("the disk is full; lower --size"));
    EXPECT_THAT(error.what(), testing::HasSubstr("(fio stopped: No space left on device"));
  }
}

TEST(Chase, LatencyIsTheTimeOfOneLoad) {
  FaultyDevice device;
  device.clock = [] { return Seconds(1e-3); };
  // 1000 stops of 128 bytes, in a millisecond.
  const Record record = measure_on(device, "memory pattern=chase size=128000 passes=4");
  EXPECT_DOUBLE_EQ(record.metrics.at("latency").summary.median, 1000);
  EXPECT_DOUBLE_EQ(record.rate()->summary.median, 1);
}

}  // namespace
}  // namespace hotsoak::test
