#include <fmt/format.h>

#include "device/digest.hpp"
#include "model/case_error.hpp"
#include "workloads/compute/product_job.hpp"
#include "workloads/stress/hottest_product.hpp"

namespace hotsoak {
namespace {

using Word = std::uint64_t;

std::size_t array_words(const Fields& params) { return params.count("size") / 16 * 2; }

/// The product heats the arithmetic units. Digesting a large array heats the memory, with an output
/// so small that checking it costs nothing, and shows a bit that the heat has flipped.
class BurnJob : public ProductJob {
 public:
  explicit BurnJob(const JobContext& context)
      : ProductJob(context, gemm_shape(context.params),
                   digest_blocks(array_words(context.params) * sizeof(Word))),
        pattern_{.kind = MemoryPattern::Kind::random, .seed = seed(5)},
        array_(allocate(array_words(params()), DType::i64)) {
    write_array();
    add_kernel(problem::Digest{.in = array_, .out = more_output()});
  }

  void change_data(std::size_t set) override {
    ProductJob::change_data(set);
    pattern_.seed = derive_seed(seed(5), set);
    write_array();
  }

  void launch(std::size_t /*step*/) override {
    launch_kernel(0);
    launch_kernel(1);
  }

  void check_result() override {
    ProductJob::check_result();
    constexpr std::size_t block_words = digest_block_bytes / sizeof(Word);
    const std::vector<Word> found = fetch<Word>(more_output());
    const std::size_t words = array_words(params());
    checker().in_pieces(found.size(), block_words, [&](std::size_t first, std::size_t last) {
      for (std::size_t block = first; block < last; ++block) {
        const std::size_t start = block * block_words;
        Word sum = 0;
        for (std::size_t i = 0; i < std::min(block_words, words - start); ++i)
          sum += digest_term(pattern_.word(start + i), i);
        if (sum != found[block]) {
          throw CaseError(
              Outcome::wrong,
              fmt::format("block {} of the swept array does not read as it was written", block));
        }
      }
    });
  }

 private:
  void write_array() const {
    run_once(problem::March{
        .data = array_, .log = {}, .expect = {}, .write = pattern_, .descending = false});
  }

  MemoryPattern pattern_;
  View array_;
};

std::string burn_label(const Fields& params) {
  return fmt::format("{} + {}", shape_label(params, {"batch", "m", "n", "k"}),
                     format_bytes({params.count("size")}));
}

Bytes burn_footprint(const Fields& params) {
  return Bytes::from(gemm_footprint(params).real() + params.real("size"));
}

std::vector<Work> burn_work(const Fields& params) {
  return {{.metric = "rate", .unit = gigaflops, .count = gemm_operations(params)}};
}

}  // namespace

Workload burn_workload() {
  return {.name = "burn",
          .group = "stress",
          .summary =
              "Heats every GPU and the CPU at once with matrix products and sweeps of memory, "
              "for --duration (default 1m), and checks every launch",
          .counts = "2 * batch * m * n * k operations in a launch, whose time includes the sweep",
          .check = "the product as in gemm, and the swept array's digest against the host's",
          .options = hottest_product_options(
              {"96", "1024", "2048", "4096", "8192"}, {"96", "2048", "4096", "32768"},
              {{.name = "size",
                .kind = OptionKind::bytes,
                .help = "Bytes of memory that each launch reads",
                .defaults = {"64KiB", "32MiB", "256MiB", "512MiB", "1GiB"},
                .least = 16,
                .most = unbounded}}),
          .runs_on = RunsOn::whole_node,
          .has_one_launch = true,
          .default_duration = Seconds(60),
          .fills_memory_by = "batch",
          .resolve = with_hottest_type,
          .limit = matrix_limit,
          .label = burn_label,
          .footprint = burn_footprint,
          .work = burn_work,
          .make_job = make_job<BurnJob>};
}

}  // namespace hotsoak
