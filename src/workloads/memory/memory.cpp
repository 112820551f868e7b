#include <fmt/format.h>

#include "workloads/digested_job.hpp"
#include "workloads/memory/array_size.hpp"
#include "workloads/memory/chase.hpp"
#include "workloads/memory/numa_node.hpp"

namespace hotsoak {
namespace {

/// The three patterns that update an array in place. After each pass, an element is its first value
/// (negated on odd passes of `unit`) plus an offset that cycles through 1, 2 and 4 small steps. So
/// values never round or grow, every pass changes them, and they never return to the start.
class InPlaceJob : public DigestedJob {
 public:
  explicit InPlaceJob(const JobContext& context)
      : DigestedJob(context),
        elements_(array_elements(params())),
        lanes_(parts_in(params().dtype())),
        random_(params().text("pattern") == "random"),
        factor_(params().text("pattern") == "unit" ? -1 : 1),
        initial_(Pattern::banded(params().dtype(), seed(0))),
        steps_(Pattern::integers(seed(1), 4, 1, step)) {
    set_output(allocate(elements_, params().dtype()).parts());
    View source;
    View indices;
    if (random_) {
      source = allocate(output().count, output().type);
      indices = allocate(elements_, DType::i64);
      fill(source, steps_);
      run_once(problem::FillPermutation{.out = indices, .seed = seed(2)});
    }
    for (std::size_t pass = 0; pass <= cycle; ++pass) {
      const double change = offset_after(pass + 1) - (factor_ * offset_after(pass));
      if (random_) {
        add_kernel(problem::Scatter{.data = output(),
                                    .source = source,
                                    .indices = indices,
                                    .lanes = lanes_,
                                    .factor = change});
      } else {
        add_kernel(problem::Update{.data = output(), .factor = factor_, .addend = change * step});
      }
    }
    warn_if_cached();
  }

  [[nodiscard]] LaunchKind launch_kind() const override { return LaunchKind::chains; }

  void restore() override { fill(output(), initial_); }

  void launch(std::size_t pass) override {
    launch_kernel(pass == 0 ? 0 : ((pass - 1) % cycle) + 1);
  }

  /// An error that `unit` made on every pass would cancel over an even number of them.
  void check_kernel() override {
    if (factor_ > 0) return;
    restore();
    launch(0);
    check_after(1);
  }

  void check_result() override { check_after(params().count("passes")); }

 private:
  static constexpr std::size_t cycle = 3;
  static constexpr double step = 1.0 / 64;

  void check_after(std::size_t passes) const {
    const double sign = passes % 2 == 1 ? factor_ : 1;
    const double offset = offset_after(passes);
    const Permutation order(elements_, seed(2));
    const Source initial = seeded(initial_);
    const Source expected = [&](std::size_t first, std::span<double> values) {
      initial(first, values);
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = (sign * values[i]) + (offset * (random_ ? step_into(first + i, order) : step));
      }
    };
    checker().compare("value", output().count, stored(output()), expected, {});
  }

  static double offset_after(std::size_t passes) {
    return passes == 0 ? 0 : static_cast<double>(1U << ((passes - 1) % cycle));
  }

  /// The value of the source that a random pass adds to this one.
  [[nodiscard]] double step_into(std::size_t part, const Permutation& order) const {
    const std::size_t from =
        lanes_ == 1 ? order.backward(part) : (2 * order.backward(part / 2)) + (part % 2);
    return pattern_value<Shape::integers, double>(steps_, position_of(from));
  }

  std::size_t elements_;
  std::size_t lanes_;
  bool random_;
  double factor_;
  Pattern initial_;
  Pattern steps_;
};

/// `copy` and `triad`, which write one array from others.
class TransferJob : public DigestedJob {
 public:
  explicit TransferJob(const JobContext& context)
      : DigestedJob(context),
        triad_(params().text("pattern") == "triad"),
        first_(Pattern::uniform(params().dtype(), seed(0))),
        second_(Pattern::uniform(params().dtype(), seed(1))) {
    const View first = allocate_filled(first_);
    set_output(allocate(first.count, first.type));
    if (triad_) {
      add_kernel(problem::Triad{
          .first = first, .second = allocate_filled(second_), .out = output(), .factor = factor});
    } else {
      add_kernel(problem::Copy{.in = first, .out = output()});
    }
    warn_if_cached();
  }

  void check_result() override {
    const Source expected = [&](std::size_t first, std::span<double> values) {
      seeded(first_)(first, values);
      if (!triad_) return;
      const std::vector<double> second = read(seeded(second_), first, values.size());
      for (std::size_t i = 0; i < values.size(); ++i) values[i] += factor * second[i];
    };
    checker().compare("value", output().count, stored(output()), expected,
                      {.relative = triad_ ? unit_roundoff(output().type) : 0});
  }

 private:
  /// A power of two, so that the sum is the only operation that rounds.
  static constexpr double factor = 2;

  View allocate_filled(const Pattern& pattern) {
    const View array = allocate(array_elements(params()), params().dtype()).parts();
    fill(array, pattern);
    return array;
  }

  bool triad_;
  Pattern first_;
  Pattern second_;
};

bool in_place(const Fields& params) {
  return params.text("pattern") != "copy" && params.text("pattern") != "triad";
}

bool is_chase(const Fields& params) { return params.text("pattern") == "chase"; }

std::string memory_obstacle(const Fields& params, const DeviceInfo& device) {
  if (is_chase(params) && device.is_gpu()) return "chase runs on the host; add --device cpu";
  return numa_node_obstacle(params, device);
}

Limit memory_limit(const Fields& params) { return {is_chase(params) ? "" : "memory"}; }

std::string memory_label(const Fields& params) {
  return fmt::format("{} {}{}", params.text("pattern"), format_bytes(array_bytes(params)),
                     params.has("numa_node") ? " node " + params.text_or_empty("numa_node") : "");
}

Bytes memory_footprint(const Fields& params) {
  const std::string& pattern = params.text("pattern");
  const std::uint64_t array = array_bytes(params).count;
  if (pattern == "random") return {(2 * array) + (array_elements(params) * size_of(DType::i64))};
  if (pattern == "triad") return {3 * array};
  return {pattern == "copy" ? 2 * array : array};
}

std::vector<Work> memory_work(const Fields& params) {
  if (is_chase(params)) return chase_work(params);
  const double arrays = params.text("pattern") == "triad" ? 3 : 2;
  return {{.metric = "rate", .unit = gigabytes, .count = arrays * array_bytes(params).real()}};
}

std::unique_ptr<Job> make_memory_job(const JobContext& context) {
  if (is_chase(context.params)) return make_chase_job(context);
  return in_place(context.params) ? make_job<InPlaceJob>(context) : make_job<TransferJob>(context);
}

}  // namespace

Workload memory_workload() {
  return {
      .name = "memory",
      .group = "memory",
      .summary = "Memory bandwidth in five patterns of access, and a CPU's latency",
      .counts =
          "2 * size bytes in a pass, or 3 * size for triad; the indices and addends that "
          "random reads in order are not counted; chase counts one load for each 128 bytes in a "
          "sample",
      .check = "every value: exactly, or for triad within one rounding",
      .sized_by = SizedBy::cache,
      .options =
          {dtype_option(complex_types),
           {.name = "pattern",
            .kind = OptionKind::choice,
            .help =
                "triad: a = b + 2c; copy: a = b; streaming: a += s; unit: a = s - a; "
                "random: a[p[i]] += s * b[i] for a permutation p; chase: i = a[i], on one thread",
            .defaults = {"triad"},
            .choices = {"triad", "copy", "streaming", "unit", "random", "chase"}},
           array_size_option(),
           {.name = "passes", .help = "Passes in a sample", .defaults = {"4", "10"}, .most = 1e6},
           numa_node_option()},
      .launches_option = "passes",
      .fills_memory_by = "size",
      .resolve = on_numa_nodes,
      .obstacle = memory_obstacle,
      .arrange = arrange_on_numa_node,
      .limit = memory_limit,
      .label = memory_label,
      .footprint = memory_footprint,
      .work = memory_work,
      .make_job = make_memory_job};
}

}  // namespace hotsoak
