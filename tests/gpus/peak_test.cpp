// `gemm --find-peak`: the search on the CPU with a made-up clock, and its results from a simulated
// GPU among baselines and fleets.

#include "gpus/simulated.hpp"
#include "support/faulty_device.hpp"
#include "workloads/compute/peak_shapes.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

TEST(PeakShapes, FillAnH100sWavesAndFitItsMemory) {
  const DeviceInfo h100{.name = "cuda:0", .cores = 132, .memory = gibibytes(80)};
  const Fields params{{"dtype", "bf16"}, {"batch", std::int64_t{1}}};
  const std::vector<Fields> shapes = PeakShapes(params, h100, h100.memory).first();
  EXPECT_EQ(shapes.front().count("m"), 8192U);
  const auto fills_its_waves = [](const Fields& shape) {
    const double waves = shape.real("m") * shape.real("n") / (128 * 256) / 132;
    return waves / std::ceil(waves) > 0.98;
  };
  EXPECT_GE(std::ranges::count_if(shapes, fills_its_waves), 10);
  EXPECT_LE(shapes.size(), 15U);

  const std::vector<Fields> few = PeakShapes(params, h100, gibibytes(1)).first();
  EXPECT_FALSE(few.empty());
  for (const Fields& shape : few) EXPECT_LE(find_workload("gemm").footprint(shape), mebibytes(256));
}

class PeakSearch : public testing::Test {
 protected:
  PeakSearch() {
    device.on_prepare = [&](problem::Problem& problem) {
      if (const auto* next = std::get_if<problem::Gemm>(&problem)) {
        gemm = *next;
        ++visits[{gemm.m, gemm.n, gemm.k}];
      }
    };
    // Long enough for one launch to be a sample.
    device.clock = [&] {
      return Seconds(2e-3 * static_cast<double>(gemm.m * gemm.n * gemm.k) / speed());
    };
  }

  FaultyDevice device;
  problem::Gemm gemm{};
  std::map<std::array<std::size_t, 3>, int> visits;
  std::function<double()> speed = [] { return 1; };
};

TEST_F(PeakSearch, TheWinnerIsTheBestWhenMeasuredAgainAndItsFigureIsAFreshOne) {
  speed = [&] {
    const int visit = visits[{gemm.m, gemm.n, gemm.k}];
    if (gemm.k == 48 && gemm.m == 96 && gemm.n == 96) return visit == 1 ? 9.0 : 1.0;
    if (gemm.k == 192 && gemm.m == 96 && gemm.n == 96) return visit == 3 ? 2.0 : 3.0;
    return 1.0;
  };
  const Record record = measure_on(device, "gemm find_peak=true m=96 n=96");
  ASSERT_EQ(record.outcome, Outcome::passed) << record.reason;
  EXPECT_EQ(record.label, "peak 1x96x96x192");
  EXPECT_NEAR(record.rate()->summary.median, 2e-6, 1e-12);
  EXPECT_EQ(record.check.samples_checked, 3U);
  EXPECT_EQ(record.details.count("shapes_measured"), 6U);
  EXPECT_EQ(record.details.text("run_again"),
            "hotsoak run gemm --dtype fp32 --batch 1 --m 96 --n 96 --k 192 --device cpu");
}

TEST_F(PeakSearch, AWrongAnswerInAShapeThatWouldLoseFailsTheCase) {
  speed = [&] { return gemm.k == 48 ? 0.1 : 1; };
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    if (gemm.k == 48) set_value(output, 0, 1000);
  };
  const Record record = measure_on(device, "gemm find_peak=true m=96 n=96");
  EXPECT_EQ(record.outcome, Outcome::wrong);
  EXPECT_EQ(record.label, "peak 1x96x96x48");
}

TEST_F(PeakSearch, LeavesThePlainCasesParametersAlone) {
  const std::string plain = "dtype=fp32 batch=1 m=96 n=96 k=96";
  EXPECT_EQ(to_text(assignment_of("gemm").planned.params), plain);
  EXPECT_EQ(to_text(assignment_of("gemm find_peak=false").planned.params), plain);
  EXPECT_EQ(assignment_of("gemm find_peak=true k=8").planned.label, "peak 1x?x?x8");
  EXPECT_THAT(refusal_of([] { assignment_of("gemm find_peak=true m=8 n=8 k=8"); }),
              HasSubstr("nothing to search"));
}

TEST(PeakResults, AreHeldAgainstNoBaselineAndNoPeers) {
  const auto with_baseline = [](const ScratchFolder& folder) {
    folder.write("b.yaml",
                 "models: [{model: '*', rates: [{workload: gemm, rate: 9, unit: GFLOP/s}]}]");
  };
  const std::string search = "run gemm --m 32 --n 32 --iterations 6 --baseline b.yaml --json -";
  EXPECT_EQ(Program(search, simulator(""), with_baseline).exit_code(), 1);
  // The baseline then judges nothing, which is no pass.
  EXPECT_EQ(Program(search + " --find-peak", simulator(""), with_baseline).exit_code(), 3);
  Program run("run gemm --m 32 --n 32 --iterations 6 --find-peak --json -",
              simulator("--fault known"));
  ASSERT_EQ(run.exit_code(), 0) << run.err();

  // Five hosts, of which one found another shape and a tenth of the rate.
  const auto fleet = [&](const ScratchFolder& folder) {
    with_baseline(folder);
    for (const std::string host : {"a", "b", "c", "d", "e"}) {
      Document result = run.json();
      result["host"] = result["run_id"] = host;
      Document& record = result.at("results").at(0);
      if (host == "e") {
        record.at("params").at("k") = 16;
        record.at("metrics").at("rate") = {
            {"unit", "GFLOP/s"}, {"median", 0.01}, {"mean", 0.01}, {"min", 0.01}, {"max", 0.01}};
      }
      folder.write("hosts/" + host + ".json", result.dump());
    }
  };
  Program report("report hosts", "", fleet);
  EXPECT_EQ(report.exit_code(), 0) << report.out() << report.err();
  EXPECT_THAT(report.out(), HasSubstr("speed was not judged in 5 results"));
  EXPECT_THAT(Program("report hosts --baseline b.yaml", "", fleet).out(),
              HasSubstr("the baseline has no rate for any of these results"));
}

}  // namespace
}  // namespace hotsoak::test
