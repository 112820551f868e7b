#include "results/read/torch_hammer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "model/foreign_benchmarks.hpp"
#include "results/read/cells.hpp"

namespace hotsoak::fleet {
namespace {

/// It gives a CPU's architecture as its model.
bool is_cpu(std::string_view model) {
  constexpr std::array<std::string_view, 6> architectures{"x86_64",  "aarch64", "arm64",
                                                          "ppc64le", "arm",     "i386"};
  return std::ranges::count(architectures, model) > 0;
}

/// `float32` from `float32.`. A name with a stray mark would silently part a row from its peers.
std::string_view without_end_marks(std::string_view name) {
  const auto is_mark = [](char one) { return std::ispunct(static_cast<unsigned char>(one)) != 0; };
  while (!name.empty() && is_mark(name.front())) name.remove_prefix(1);
  while (!name.empty() && is_mark(name.back())) name.remove_suffix(1);
  return name;
}

const ForeignBenchmark* benchmark_named(std::string_view name) {
  return find_foreign_benchmark(without_end_marks(name));
}

std::string type_name(std::string_view dtype) {
  try {
    return std::string(name_of(parse_dtype(without_end_marks(dtype))));
  } catch (const InputError&) {
    return lower_case(dtype);
  }
}

Test test_of(const ForeignResult& result) {
  const ForeignBenchmark* known = benchmark_named(result.benchmark);
  Test test{.workload = std::string(known == nullptr ? result.benchmark : known->workload),
            .foreign_name = std::string(known == nullptr ? result.benchmark : known->name),
            .model = std::string(result.model),
            .backend = "torch-hammer",
            .params = result.params,
            .unit = std::string(result.unit)};
  if (known != nullptr && lower_case(result.unit) == lower_case(known->unit))
    test.unit = known->unit;
  // It differs with each run's random matrix.
  test.params.erase("nnz");
  test.params.erase("dtype");
  const bool is_tf32 = test.params.text_or_empty("tf32") == "true";
  test.params.erase("tf32");
  test.label = to_text(test.params);
  if (!result.dtype.empty()) test.params.set("dtype", is_tf32 ? "tf32" : type_name(result.dtype));
  return test;
}

}  // namespace

void add_foreign(const ForeignResult& result, Id run, Collector& collector) {
  Fleet& fleet = collector.fleet();
  const std::string device =
      fmt::format("{}:{}", is_cpu(result.model) ? "cpu" : "gpu", result.device);
  // Its summary writes 0 for what it does not know.
  const auto sensed = [](double value) { return value > 0 ? static_cast<float>(value) : unknown; };
  Measurement measured{
      .test = collector.test_id(fmt::format("{}\n{}\n{}\n{}\n{}", result.model, result.benchmark,
                                            result.dtype, result.unit, to_text(result.params)),
                                [&] { return test_of(result); }),
      .device = fleet.device_id(fleet.host_id(result.host), device, result.model,
                                is_blank(result.serial) ? "" : result.serial),
      .run = run,
      .reason = fleet.texts.add_if_any(result.reason),
      .rate = result.mean,
      // The range of many iterations is about twice the 95% interval of one.
      .noise = sensed((result.max - result.min) / 2 / result.mean),
      .power_w = sensed(result.power_w),
      .temperature_c = sensed(result.temperature_c),
      .outcome = result.outcome};
  if (result.mean > 0 && result.throttled_share > 0)
    measured.throttled_percent =
        static_cast<std::uint8_t>(100 * std::min(result.throttled_share, 1.0));
  // A FAIL can also be for heat or a hang, of which a baseline knows nothing.
  const bool was_by_baseline = result.reason.find("efficiency") != std::string_view::npos;
  collector.builder().add_row(measured,
                              {.stays_slow = result.outcome == Outcome::slow && !was_by_baseline});
}

std::string_view foreign_unit_of(std::string_view benchmark) {
  const ForeignBenchmark* known = benchmark_named(benchmark);
  return known == nullptr ? "" : known->unit;
}

}  // namespace hotsoak::fleet
