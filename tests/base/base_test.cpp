#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "base/dtype.hpp"
#include "base/spelling.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "model/messages.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

TEST(Units, SizesAreSiUnlessBinary) {
  EXPECT_EQ(parse_bytes("4096").count, 4096U);
  EXPECT_EQ(parse_bytes("64MiB").count, 67108864U);
  EXPECT_EQ(parse_bytes("1.5GB").count, 1500000000U);
  EXPECT_EQ(parse_bytes(" 2 kib ").count, 2048U);
  EXPECT_EQ(format_bytes({67108864}), "64MiB");
  EXPECT_EQ(format_bytes({1567000000}), "1.57GB");
  EXPECT_EQ(format_bytes({999999}), "1MB");
}

TEST(Units, CountsTakeExponentsAndPrefixes) {
  EXPECT_EQ(parse_count("1e6"), 1000000);
  EXPECT_EQ(parse_count("16Mi"), 16777216);
  EXPECT_EQ(parse_count("1_000"), 1000);
  EXPECT_EQ(parse_count("4.35k"), 4350);
}

TEST(Units, Durations) {
  EXPECT_EQ(parse_duration("90s"), Seconds(90));
  EXPECT_EQ(parse_duration("1h30m"), Seconds(5400));
  EXPECT_EQ(parse_duration("1 h 30 min"), Seconds(5400));
  EXPECT_EQ(parse_duration("250ms"), Seconds(0.25));
  EXPECT_EQ(parse_duration("7"), Seconds(7));
  EXPECT_EQ(format_duration(Seconds(3725)), "1h02m");
}

TEST(Units, NonsenseIsRefusedWithAnExample) {
  for (const char* text : {"", "nan", "inf", "1e999", "12x", "1.5", "0x10", "--1"}) {
    EXPECT_THAT(refusal_of([&] { parse_count(text); }), HasSubstr("like 4096")) << text;
  }
  for (const char* text : {"", "-1s", "1h30", "s", "5 parsecs"}) {
    EXPECT_THAT(refusal_of([&] { parse_duration(text); }), HasSubstr("like 90s")) << text;
  }
  for (const char* text : {"", "3-1", "-1", "1,,2", "1-2-3", "0-99999999"}) {
    EXPECT_THAT(refusal_of([&] { parse_cpu_list(text); }), HasSubstr("like 0-3,8")) << text;
  }
  EXPECT_THAT(refusal_of([] { parse_count("99999999999999999999"); }), HasSubstr("too large"));
  EXPECT_THAT(refusal_of([] { parse_bytes("-1GB"); }), HasSubstr("not a size"));
  EXPECT_THAT(refusal_of([] { parse_share("101%"); }), HasSubstr("up to 100%"));
  EXPECT_THAT(refusal_of([] { parse_share("1e-322%"); }), HasSubstr("above 0%"));
}

TEST(Spelling, SuggestsTheNearestNameOrAll) {
  const std::vector<std::string> known{"batch", "grid_size"};
  EXPECT_EQ(suggest("gridsize", known), "did you mean 'grid_size'?");
  EXPECT_EQ(suggest("bacth", known), "did you mean 'batch'?");
  EXPECT_EQ(suggest("colour", known), "choose from: batch, grid_size");
}

TEST(Spelling, SuggestsNothingThatIsNotClose) {
  const std::vector<std::string> known{"--ny", "--m", "--seed", "fp64", "fp8", "int8", "bf16"};
  for (const char* word : {"--only", "--nz", "--x", "--send-to", "fp4", "int4", "bf8", "fp128", ""})
    EXPECT_EQ(suggest_close(word, known), std::nullopt) << word;
}

TEST(Text, ControlCharactersAreNotPrinted) { EXPECT_EQ(printable("a\033[2J\nb"), "a?[2J?b"); }

double value_of(DType type, std::uint16_t code) {
  double value = 0;
  decode(type, std::as_bytes(std::span(&code, 1)).first(size_of(type)), {&value, 1});
  return value;
}

std::uint16_t code_of(DType type, double value) {
  std::uint16_t code = 0;
  encode(type, {&value, 1}, std::as_writable_bytes(std::span(&code, 1)).first(size_of(type)));
  return code;
}

TEST(DType, SmallFormatsHaveTheirPublishedValues) {
  EXPECT_EQ(value_of(DType::fp16, 0x7bff), 65504);
  EXPECT_EQ(value_of(DType::fp16, 0x0001), 0x1p-24);
  EXPECT_EQ(value_of(DType::bf16, 0xc049), -3.140625);
  EXPECT_EQ(value_of(DType::fp8, 0x7e), 448);
  EXPECT_EQ(code_of(DType::bf16, 257), code_of(DType::bf16, 256));
  EXPECT_EQ(code_of(DType::bf16, 259), code_of(DType::bf16, 260));
  EXPECT_EQ(code_of(DType::fp16, 1e6), 0x7c00);
  EXPECT_EQ(parse_dtype("BFloat16"), DType::bf16);
}

TEST(DType, EveryCodeSurvivesARoundTripAndAllOnesIsNan) {
  for (const DType type : {DType::fp16, DType::bf16, DType::fp8}) {
    const unsigned codes = 1U << (8 * size_of(type));
    for (unsigned code = 0; code < codes; ++code) {
      const double value = value_of(type, static_cast<std::uint16_t>(code));
      ASSERT_TRUE(std::isnan(value) || code_of(type, value) == code)
          << name_of(type) << ' ' << code;
    }
    EXPECT_TRUE(std::isnan(value_of(type, 0xffff)));
  }
}

Summary summary_of_first(int count) {
  Series series;
  for (int value = 1; value <= count; ++value) series.add(value);
  return series.summary();
}

TEST(Statistics, IntervalUsesTheTabulatedRanks) {
  EXPECT_FALSE(summary_of_first(5).interval);
  EXPECT_EQ(summary_of_first(6).interval, (Interval{1, 6}));
  EXPECT_EQ(summary_of_first(10).interval, (Interval{2, 9}));
  EXPECT_EQ(summary_of_first(100).interval, (Interval{40, 61}));
  EXPECT_EQ(summary_of_first(10).median, 5.5);
}

TEST(Statistics, IntervalCoversTheMedianOfSkewedNoise) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::exponential_distribution noise(1.0);
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Series series;
    for (int i = 0; i < 25; ++i) series.add(noise(random));
    const Interval interval = *series.summary().interval;
    covered += interval.low <= std::numbers::ln2 && std::numbers::ln2 <= interval.high ? 1 : 0;
  }
  EXPECT_GE(covered, 1880);
}

TEST(Statistics, ALongSeriesKeepsExactEndsAndAFairMedian) {
  const Summary summary = summary_of_first(1000000);
  EXPECT_EQ(summary.max, 1000000);
  EXPECT_EQ(summary.mean, 500000.5);
  EXPECT_NEAR(summary.median, 500000, 200);
}

TEST(Messages, ARecordCrossesWhole) {
  const Record sent{.case_id = 3,
                    .workload = "gemm",
                    .params = {{"m", std::int64_t{8}}, {"density", 1.0}, {"dtype", "bf16"}},
                    .outcome = Outcome::wrong,
                    .reason = "line\nbreak",
                    .metrics = {{"rate", {.unit = "GB/s", .summary = summary_of_first(10)}}}};
  const std::string line = message::encode(message::Result{sent});
  EXPECT_EQ(line.find('\n'), std::string::npos);
  const Record received = std::get<message::Result>(message::decode(line)).record;
  EXPECT_EQ(received.params, sent.params);
  EXPECT_EQ(received.reason, sent.reason);
  EXPECT_EQ(received.outcome, sent.outcome);
  EXPECT_EQ(received.rate()->summary, sent.rate()->summary);
}

}  // namespace
}  // namespace hotsoak::test
