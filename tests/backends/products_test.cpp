#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "backends/cpu/product_blocks.hpp"
#include "backends/cpu/trial.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

using cpu::CpuDevice;

/// Three threads, so that shares end inside matrices.
DeviceInfo three_threads() {
  DeviceInfo cpu = small_cpu();
  cpu.cpus.resize(3, cpu.cpus.front());
  return cpu;
}

template <bool PastCache>
class OwnProducts : public CpuDevice {
 public:
  OwnProducts() : CpuDevice(three_threads()) {
    handle(*this, prepare_own<problem::Gemm>);
    handle(*this, prepare_own<problem::Conv>);
  }

 private:
  template <class Problem>
  static Kernel prepare_own(OwnProducts& device, const Problem& given) {
    if constexpr (std::is_same_v<Problem, problem::Gemm>) {
      if (auto kernel = small_products(device, given, PastCache)) return *kernel;
    }
    return own_product(device, cpu::product_of(given), {.past_cache = PastCache});
  }
};

class OwnProduct : public testing::TestWithParam<std::string> {};

TEST_P(OwnProduct, PassesItsWorkloadsChecks) {
  OwnProducts<false> cached;
  OwnProducts<true> past_cache;
  for (Device* device : std::array<Device*, 2>{&cached, &past_cache}) {
    const Record record = measure_on(*device, GetParam() + " iterations=1 warmup=0");
    EXPECT_EQ(record.outcome, Outcome::passed) << record.reason;
    EXPECT_THAT(record.implementation, testing::StartsWith("hotsoak"));
  }
}

// Ragged tiles, and several blocks of depth, of columns and of rows.
INSTANTIATE_TEST_SUITE_P(
    Shapes, OwnProduct,
    testing::Values("gemm m=1 n=1 k=1", "gemm batch=2 m=25 n=833 k=770", "gemm m=3400 n=64 k=390",
                    "gemm dtype=fp64 batch=5 m=13 n=64 k=401", "gemm dtype=bf16 m=31 n=130 k=801",
                    "gemm dtype=fp16 m=12 n=128 k=30", "gemm dtype=c64 m=19 n=70 k=389",
                    "gemm dtype=c128 batch=2 m=7 n=32 k=99",
                    "attention batch=5 heads=3 seq_len=128 head_dim=7",
                    "attention batch=5 heads=3 seq_len=80 head_dim=9",
                    "attention batch=5 heads=3 seq_len=71 head_dim=20",
                    "attention batch=1 heads=2 seq_len=131 head_dim=402",
                    "attention dtype=bf16 batch=1 heads=2 seq_len=70 head_dim=18",
                    "attention dtype=c64 batch=1 heads=1 seq_len=40 head_dim=201",
                    "conv batch=3 in_channels=3 out_channels=64 height=9 width=11",
                    "conv dtype=fp64 batch=2 in_channels=50 out_channels=37 height=6 width=5",
                    "conv dtype=fp16 batch=2 in_channels=140 out_channels=70 height=4 width=7",
                    "conv batch=2 in_channels=5 out_channels=3 height=3 width=4 kernel_size=1"),
    [](const auto& test) { return name_from(test.param); });

TEST(Blocking, CoversEveryProductOnceAndStaysInItsRoom) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto up_to = [&](std::size_t most) { return 1 + (random() % most); };
  for (int trial = 0; trial < 300; ++trial) {
    cpu::Product product{};
    product.batch = up_to(3);
    product.m = up_to(trial % 10 == 0 ? 1000 : 30);
    product.n = up_to(60);
    product.k = up_to(40);
    const std::size_t threads = up_to(9);
    const cpu::Blocking blocking(
        product, {.tile_rows = 2, .tile_columns = 4, .most_depth = 16, .most_of_b = up_to(300)});
    std::vector<std::size_t> depths(product.batch * product.m * product.n);
    const auto add = [&](const cpu::Block& block, const cpu::Block* /*next*/) {
      ASSERT_LE(block.rows.size(), blocking.most_rows(threads));
      ASSERT_LE(block.columns.size(), blocking.most_columns());
      ASSERT_LE(block.depth.size(), blocking.most_depth());
      for (std::size_t row = block.rows.first; row < block.rows.last; ++row) {
        for (std::size_t column = block.columns.first; column < block.columns.last; ++column) {
          std::size_t& depth = depths.at((((block.item * product.m) + row) * product.n) + column);
          depth = depth == block.depth.first ? block.depth.last : product.k + 1;
        }
      }
    };
    for (std::size_t thread = 0; thread < threads; ++thread) {
      blocking.for_each_block({.first = blocking.tiles() * thread / threads,
                               .last = blocking.tiles() * (thread + 1) / threads},
                              add);
    }
    ASSERT_EQ(std::ranges::count(depths, product.k), std::ssize(depths)) << "trial " << trial;
  }
}

TEST(Trial, TakesTheFastestWayThatHasCodeForTheProblem) {
  const auto way = [](const std::string& name, int milliseconds, int largest) -> cpu::Way<int> {
    return [=](int size) -> std::optional<Kernel> {
      if (size > largest) return std::nullopt;
      return Kernel{
          .launch = [=] { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); },
          .implementation = name};
    };
  };
  const std::vector ways{way("none", 0, 0), way("slow", 50, 100), way("fast", 0, 10)};
  EXPECT_EQ(cpu::in_fastest_way<int>(ways, 10, 1).implementation, "fast");
  EXPECT_EQ(cpu::in_fastest_way<int>(ways, 11, 1).implementation, "slow");
  EXPECT_EQ(cpu::in_fastest_way<int>(ways, 10, std::nullopt).implementation, "slow");
  EXPECT_THROW(cpu::in_fastest_way<int>(ways, 101, 1), CaseError);
}

}  // namespace
}  // namespace hotsoak::test
