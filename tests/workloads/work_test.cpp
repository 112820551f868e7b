// Each work formula against a count made by hand.

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "plan/planner.hpp"
#include "support/faulty_device.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::test {
namespace {

/// The work of a launch as the Record shows it, on a device whose every sample takes a second.
double counted(const std::string& words, const std::string& unit, double scale,
               const std::string& metric = "rate") {
  FaultyDevice device;
  std::size_t launches = 0;
  std::size_t in_last_sample = 0;
  device.clock = [&] {
    in_last_sample = std::exchange(launches, 0);
    return Seconds(1);
  };
  device.on_launch = [&](const auto& launch, View) {
    launch();
    launches += device.timing() ? 1U : 0U;
  };
  const Record record = measure_on(device, words);
  EXPECT_EQ(record.metrics.at(metric).unit, unit);
  return record.metrics.at(metric).summary.median * scale / static_cast<double>(in_last_sample);
}

double flops(const std::string& words) { return counted(words, "GFLOP/s", 1e9); }
double bytes(const std::string& words) { return counted(words, "GB/s", 1e9); }

TEST(Work, Gemm) {
  // 2 matrices of 3 x 4 elements, each 5 multiplications and 5 additions.
  EXPECT_DOUBLE_EQ(flops("gemm batch=2 m=3 n=4 k=5"), 240);
  // A complex multiply-add is 4 real multiplications and 4 real additions.
  EXPECT_DOUBLE_EQ(flops("gemm batch=2 m=3 n=4 k=5 dtype=c64"), 960);
}

TEST(Work, StressAndHost) {
  EXPECT_DOUBLE_EQ(flops("burn batch=2 m=3 n=4 k=5"), 240);
  EXPECT_DOUBLE_EQ(flops("pulse batch=2 m=3 n=4 k=5"), 240);
  const auto threads = static_cast<double>(small_cpu().cores);
  EXPECT_DOUBLE_EQ(counted("bigint steps=70 threads=all", "steps/s", 1), 70 * threads);
  EXPECT_DOUBLE_EQ(counted("hash size=300 threads=all", "MB/s", 1e6), 300 * threads);
  EXPECT_DOUBLE_EQ(counted("compress size=300 threads=1", "MB/s", 1e6), 300);
  EXPECT_DOUBLE_EQ(counted("disk access=fsync size=9000 block_size=4096 path=/tmp", "MB/s", 1e6),
                   8192);
}

TEST(Work, Memtest) {
  FaultyDevice device;
  device.clock = [] { return Seconds(1e-9); };
  double moved = 0;
  device.on_prepare = [&](problem::Problem& given) {
    const auto* march = std::get_if<problem::March>(&given);
    if (march == nullptr || march->data.bytes() != 160 || device.samples() != 2) return;
    for (const MemoryPattern& pattern : {march->expect, march->write})
      moved += pattern.kind == MemoryPattern::Kind::none ? 0 : 160;
  };
  EXPECT_DOUBLE_EQ(measure_on(device, "memtest size=160").rate()->summary.median, 17 * 160);
  EXPECT_EQ(moved, 17 * 160);
}

TEST(Work, Attention) {
  // 6 heads of 4 x 4 scores, each 5 multiply-adds.
  EXPECT_DOUBLE_EQ(flops("attention batch=2 heads=3 seq_len=4 head_dim=5"), 960);
  EXPECT_DOUBLE_EQ(flops("attention batch=2 heads=3 seq_len=4 head_dim=5 dtype=c128"), 3840);
}

TEST(Work, Conv) {
  // 2 images of 3 x 4 x 7 outputs, each over 3 x 3 x 2 inputs.
  const std::string conv =
      "conv batch=2 height=5 width=6 in_channels=2 out_channels=7 kernel_size=3";
  EXPECT_DOUBLE_EQ(flops(conv), 168 * 36);
  EXPECT_DOUBLE_EQ(flops(conv + " dtype=c64"), 168 * 144);
  EXPECT_DOUBLE_EQ(counted(conv, "images/s", 1, "images"), 2);
}

TEST(Work, Fft) {
  // 3 transforms of 64 points and 6 passes; the batch is not an axis.
  EXPECT_DOUBLE_EQ(flops("fft batch=3 nx=2 ny=4 nz=8 dtype=c64"), 3 * 1920);
  EXPECT_DOUBLE_EQ(flops("fft batch=3 nx=2 ny=4 nz=8"), 3 * 960);
  EXPECT_NEAR(flops("fft batch=1 nx=1 ny=1 nz=10 dtype=c64"), 166.096, 0.001);
}

TEST(Work, Spmm) {
  // 20 nonzeros, each a multiply-add for 7 columns.
  EXPECT_DOUBLE_EQ(flops("spmm m=8 k=10 n=7 density=0.25"), 280);
  EXPECT_DOUBLE_EQ(flops("spmm m=8 k=10 n=7 density=1e-9"), 14);
}

TEST(Work, Heat) { EXPECT_DOUBLE_EQ(counted("heat grid_size=5 time_steps=7", "MLUPS", 1e6), 9); }

TEST(Work, Schrodinger) {
  EXPECT_DOUBLE_EQ(counted("schrodinger grid_size=50 time_steps=7", "steps/s", 1), 1);
  EXPECT_DOUBLE_EQ(counted("schrodinger grid_size=50 time_steps=7", "MLUPS", 1e6, "updates"), 50);
}

TEST(Work, Atomics) { EXPECT_DOUBLE_EQ(counted("atomics updates=1234", "Mops/s", 1e6), 1234); }

TEST(Work, Memory) {
  // 103 bytes hold 25 floats, each read once and written once.
  for (const std::string pattern : {"copy", "streaming", "unit", "random"}) {
    EXPECT_DOUBLE_EQ(bytes("memory size=103 passes=5 pattern=" + pattern), 200) << pattern;
  }
  EXPECT_DOUBLE_EQ(bytes("memory size=103 passes=5 pattern=triad"), 300);
  EXPECT_DOUBLE_EQ(bytes("fill size=103"), 100);
}

TEST(Ladder, EveryDefaultIsValidAndFitsTheSmallestDeviceOfItsRung) {
  std::size_t rung = 0;
  for (const Bytes memory :
       {mebibytes(32), mebibytes(640), mebibytes(3200), gibibytes(10), gibibytes(28)}) {
    const DeviceInfo gpu{.name = "cuda:0", .memory = memory, .free_memory = memory};
    EXPECT_EQ(rung_of(gpu, SizedBy::cores), rung++);
    for (const std::string& words : every_kind_of_case()) {
      const Workload& workload = *request_of(words).suite.entries.front().workload;
      const auto& types = find_option(workload.options, "dtype")->choices;
      const Request request = request_of(fmt::format("{} dtype={}", words, fmt::join(types, ",")));
      const Plan plan = make_plan(request, {.devices = {gpu}});
      EXPECT_GE(plan.cases.size(), types.size()) << words;
      for (const Case& planned : plan.cases) {
        EXPECT_LT(workload.footprint(planned.params).real(), 0.8 * memory.real())
            << words << ' ' << planned.params.text("dtype");
      }
    }
  }
}

TEST(Ladder, MemoryOutgrowsALargeCacheOnAFewCores) {
  const DeviceInfo slice{.name = "cpu",
                         .cores = 2,
                         .memory = gibibytes(64),
                         .free_memory = gibibytes(60),
                         .cache = mebibytes(300)};
  EXPECT_EQ(assignment_of("memory", slice).planned.params.count("size"), gibibytes(2).count);
  EXPECT_EQ(assignment_of("gemm", slice).planned.params.count("m"), 2048U);
}

}  // namespace
}  // namespace hotsoak::test
