// A whole workload. In hotsoak itself it would be src/workloads/memory/axpy.cpp.

#include "workloads/job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

constexpr double axpy_factor = 2;

class AxpyJob : public Job {
 public:
  // Small integers, so that every type gives the exact answer.
  explicit AxpyJob(const JobContext& context)
      : Job(context), x_(Pattern::integers(seed(0), 8)), y_(Pattern::integers(seed(1), 8)) {
    const auto array = [&] { return allocate(params().count("n"), params().dtype()); };
    const View x = array();
    const View y = array();
    fill(x, x_);
    fill(y, y_);
    set_output(array());
    add_kernel(problem::Triad{.first = y, .second = x, .out = output(), .factor = axpy_factor});
    warn_if_cached();
  }

  void check_result() override {
    const Source expected = [x = seeded(x_), y = seeded(y_)](std::size_t first,
                                                             std::span<double> values) {
      const std::vector<double> scaled = read(x, first, values.size());
      y(first, values);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] += axpy_factor * scaled[i];
    };
    checker().compare("element", output().count, stored(output()), expected, {});
  }

 private:
  Pattern x_;
  Pattern y_;
};

Bytes axpy_footprint(const Fields& params) { return bytes_of(params, 3 * params.real("n")); }

std::vector<Work> axpy_work(const Fields& params) {
  return {{.metric = "rate", .unit = gigabytes, .count = axpy_footprint(params).real()}};
}

}  // namespace

Workload axpy_workload() {
  return {.name = "axpy",
          .group = "examples",
          .summary = "Adds twice one vector to another",
          .counts = "the bytes of two reads and a write for each element",
          .check = "every element, exactly, on small integers",
          .options = {dtype_option(),
                      {.name = "n", .help = "Elements in a vector", .defaults = {"1Mi"}}},
          .fills_memory_by = "n",
          .label = [](const Fields& params) { return shape_label(params, {"n"}); },
          .footprint = axpy_footprint,
          .work = axpy_work,
          .make_job = make_job<AxpyJob>};
}

}  // namespace hotsoak
