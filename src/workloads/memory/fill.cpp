#include "workloads/digested_job.hpp"
#include "workloads/memory/array_size.hpp"

namespace hotsoak {
namespace {

class FillJob : public DigestedJob {
 public:
  explicit FillJob(const JobContext& context)
      : DigestedJob(context), pattern_(Pattern::packed(params().dtype(), seed(0))) {
    set_output(allocate(array_elements(params()), params().dtype()).parts());
    add_kernel(problem::Fill{.out = output(), .pattern = pattern_});
    // The first release took a hash for each value, and so was slower.
    if (pattern_.shape == Shape::packed) note("revision", std::int64_t{2});
    warn_if_cached();
  }

  void check_result() override {
    checker().compare("value", output().count, stored(output()), seeded(pattern_), {});
  }

 private:
  Pattern pattern_;
};

std::string fill_label(const Fields& params) { return format_bytes(array_bytes(params)); }

std::vector<Work> fill_work(const Fields& params) {
  return {{.metric = "rate", .unit = gigabytes, .count = array_bytes(params).real()}};
}

}  // namespace

Workload fill_workload() {
  constexpr std::array<std::string_view, 3> types{"fp8", "c64", "c128"};
  return {.name = "fill",
          .group = "memory",
          .summary = "Fills an array with seeded uniform random numbers",
          .counts = "the bytes written",
          .check = "every value, exactly, against the generator run on the host",
          .sized_by = SizedBy::cache,
          .options = {dtype_option(types), array_size_option()},
          .fills_memory_by = "size",
          .limit = [](const Fields&) { return Limit{"memory"}; },
          .label = fill_label,
          .footprint = array_bytes,
          .work = fill_work,
          .make_job = make_job<FillJob>};
}

}  // namespace hotsoak
