#include <fmt/format.h>

#include "workloads/stepping_job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

double rate_of(const Fields& params) { return params.real("alpha") * params.real("delta_t"); }

/// A complex field is two real ones, which the equation does not couple.
problem::Stencil stencil_of(const Fields& params, View in, View out) {
  return {.in = in,
          .out = out,
          .planes = parts_in(params.dtype()),
          .n = params.count("grid_size"),
          .rate = rate_of(params)};
}

std::size_t values_in(const Fields& params) {
  return parts_in(params.dtype()) * params.count("grid_size") * params.count("grid_size");
}

class HeatJob : public SteppingJob {
 public:
  explicit HeatJob(const JobContext& context)
      : SteppingJob(context, values_in(context.params), part_of(context.params.dtype()),
                    [&](View in, View out) { return stencil_of(context.params, in, out); }) {}

 protected:
  [[nodiscard]] Source stepped(Source before) const override {
    return [before = std::move(before), n = params().count("grid_size"), rate = rate_of(params()),
            total = values_in(params())](std::size_t first, std::span<double> values) {
      const std::size_t start = first - std::min(first, n);
      const std::vector<double> u =
          read(before, start, std::min(first + values.size() + n, total) - start);
      std::size_t row = first / n % n;
      std::size_t column = first % n;
      for (std::size_t i = 0; i < values.size(); ++i) {
        const std::size_t at = first + i - start;
        values[i] = u[at];
        if (row != 0 && row != n - 1 && column != 0 && column != n - 1) {
          values[i] += rate * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] - 4 * u[at]);
        }
        if (++column == n) {
          column = 0;
          row = (row + 1) % n;
        }
      }
    };
  }

  /// Temperatures stay within ±1, and a step is seven operations and one store.
  [[nodiscard]] Tolerance tolerance() const override {
    const DType type = output().type;
    const double fp16_underflow = type == DType::fp16 ? 0x1p-25 : 0;
    return {.absolute = (12 * unit_roundoff(accumulator_of(type))) + fp16_underflow,
            .relative = unit_roundoff(type)};
  }
};

void validate_heat(const Fields& params) {
  constexpr double stability_limit = 0.25;
  if (rate_of(params) > stability_limit) {
    throw InputError(
        fmt::format("alpha * delta_t is {:g}, and above {} the solver is unstable; lower delta_t "
                    "to {:g} or less",
                    rate_of(params), stability_limit, stability_limit / params.real("alpha")));
  }
}

std::string heat_label(const Fields& params) {
  return shape_label(params, {"grid_size", "grid_size"});
}

Bytes heat_footprint(const Fields& params) {
  return bytes_of(params, 2 * params.real("grid_size") * params.real("grid_size"));
}

/// An update reads a point and writes one.
Limit heat_limit(const Fields& params) { return {"memory", bytes_of(params, 2).real() / 1000}; }

std::vector<Work> heat_work(const Fields& params) {
  const double inner = params.real("grid_size") - 2;
  return {{.metric = "rate", .unit = megaupdates, .count = inner * inner}};
}

}  // namespace

Workload heat_workload() {
  return {.name = "heat",
          .group = "compute",
          .summary = "The heat equation on a square grid with a fixed border, one step in a pass",
          .counts = "(grid_size - 2)^2 lattice updates in a step",
          .check = "the first and the last step of a sample at every point",
          .sized_by = SizedBy::cache,
          .options = {dtype_option(complex_types),
                      {.name = "grid_size",
                       .help = "Points along a side",
                       .defaults = {"96", "2048", "8192", "12288", "16384"},
                       .least = 3},
                      time_steps_option(),
                      {.name = "alpha",
                       .kind = OptionKind::real,
                       .help = "Diffusivity; alpha * delta_t may be at most 0.25",
                       .defaults = {"1"},
                       .least = 1e-9,
                       .most = 1e9},
                      {.name = "delta_t",
                       .kind = OptionKind::real,
                       .help = "Time step",
                       .defaults = {"0.2"},
                       .least = 1e-9,
                       .most = 1e9}},
          .launches_option = "time_steps",
          .fills_memory_by = "grid_size",
          .limit = heat_limit,
          .validate = validate_heat,
          .label = heat_label,
          .footprint = heat_footprint,
          .work = heat_work,
          .make_job = make_job<HeatJob>};
}

}  // namespace hotsoak
