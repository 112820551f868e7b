// test PLUGIN TARGET VECTOR_BITS THREADS [--no-libraries]
//
// Runs the workloads and their own checks on a CPU plugin, which must use that Highway target. It
// stays in one process and needs no test library, so that it runs under an emulator.

#include <fmt/format.h>
#include <hwy/per_target.h>
#include <hwy/targets.h>

#include <algorithm>
#include <set>

#include "backends/cpu/cpu_device.hpp"
#include "device/backend.hpp"
#include "device/plugin.hpp"
#include "model/case_error.hpp"
#include "plan/files/suite.hpp"
#include "plan/planner.hpp"
#include "run/worker/measure.hpp"
#include "support/faulty_device.hpp"

namespace hotsoak::test {
namespace {

/// What went wrong; empty if nothing did.
using Complaint = std::string;

/// Highway gives a better target a lower bit.
std::vector<std::int64_t> targets_best_first() {
  std::vector<std::int64_t> targets;
  for (unsigned bit = 0; bit < 63; ++bit) {
    if (const std::int64_t target = std::int64_t{1} << bit;
        std::string_view(hwy::TargetName(target)) != "Unknown")
      targets.push_back(target);
  }
  return targets;
}

std::int64_t target_named(std::string_view name) {
  for (const std::int64_t target : targets_best_first()) {
    if (hwy::TargetName(target) == name) return target;
  }
  throw std::invalid_argument(fmt::format("Highway has no target {}", name));
}

bool ran_on(const Record& record, std::int64_t target) {
  return record.implementation.find(fmt::format("({})", hwy::TargetName(target))) !=
         std::string::npos;
}

Complaint unless_outcome_is(Outcome expected, const Record& record) {
  if (record.outcome == expected) return {};
  return fmt::format("{}, not {}: {} ({})", name_of(record.outcome), name_of(expected),
                     record.reason, record.implementation);
}

/// Threads take turns on the cores that there are.
DeviceInfo cpu_with(std::size_t threads) {
  DeviceInfo cpu = small_cpu();
  const CpuList granted = cpu.cpus;
  cpu.cpus.clear();
  for (std::size_t i = 0; i < threads; ++i) cpu.cpus.push_back(granted[i % granted.size()]);
  cpu.cores = threads;
  // So that small outputs too may be written past the cache.
  cpu.cache = Bytes{32768};
  return cpu;
}

/// Naming the core behind each planted fault would take minutes with this clock, and far longer
/// under emulation.
class UnwatchedDevice : public FaultyDevice {
 public:
  using FaultyDevice::FaultyDevice;

  std::optional<int> find_writer(View /*element*/, const std::function<void()>& /*launches*/,
                                 Seconds /*length*/) override {
    return std::nullopt;
  }

  void allow_screens(bool are_allowed) {
    on_prepare = [are_allowed](const problem::Problem& given) {
      if (!are_allowed && std::holds_alternative<problem::Screen>(given))
        throw CaseError(Outcome::unsupported, "no screen follows a planted fault");
    };
  }
};

class KernelTests {
 public:
  KernelTests(const std::string& plugin, std::int64_t target, std::size_t threads,
              bool has_libraries)
      : target_(target),
        has_libraries_(has_libraries),
        cpu_(cpu_with(threads)),
        device_(open(plugin)) {
    // One launch is then long enough for a sample.
    device_.clock = [] { return Seconds(1); };
  }

  void count(std::string_view name, const Complaint& complaint) {
    if (!complaint.empty()) fmt::print(stderr, "FAILED {}: {}\n", name, complaint);
    ++(complaint.empty() ? passed_ : failed_);
  }

  /// A case that streams through memory is run in each of the access `modes`.
  void run_suite(const std::filesystem::path& file, std::initializer_list<cpu::AccessMode> modes) {
    const Request request{.command = Command::run, .suite = read_suite(file)};
    for (Case planned : make_plan(request, {.devices = {small_cpu()}}).cases) {
      planned.duty_cycle.reset();
      device_.allow_screens(planned.workload == "screen");
      for (const cpu::AccessMode access : modes) {
        access_tuner_->force(access);
        if (!test(planned).details.has("sweep")) break;
      }
      if (planned.params.has("dtype") &&
          spoiled_.insert(planned.workload + planned.params.text("dtype")).second)
        plant_faults(planned);
    }
  }

  /// Last, since the target stays disabled.
  void plant_a_fallback() {
    hwy::DisableTargets(target_ | (target_ - 1));
    const Case planned = assignment_of("heat grid_size=16 time_steps=1").planned;
    const Record record = run(planned);
    const bool is_noticed =
        record.outcome == Outcome::passed && !about_target(planned, record).empty();
    count("a fallback", is_noticed ? "" : "it went unnoticed");
  }

  [[nodiscard]] bool report() const {
    for (const std::string& implementation : implementations_) fmt::print("  {}\n", implementation);
    fmt::print("{} passed, {} failed\n", passed_, failed_);
    return failed_ == 0 && !implementations_.empty();
  }

 private:
  std::unique_ptr<Device> open(const std::string& plugin) {
    std::unique_ptr<Device> device =
        static_cast<const Backend*>(load_plugin_file(plugin))->open(cpu_);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): the plugin hides its types.
    access_tuner_ = &static_cast<cpu::CpuDevice&>(*device).access_tuner();
    return device;
  }

  [[nodiscard]] bool must_be_vectorised(const Case& planned) const {
    const std::string& name = planned.workload;
    if (name == "memory") return planned.params.text("pattern") == "triad";
    if (name == "gemm" || name == "attention" || name == "conv") return !has_libraries_;
    return name == "heat" || name == "schrodinger" || name == "spmm" || name == "fft";
  }

  [[nodiscard]] Complaint about_target(const Case& planned, const Record& record) const {
    const bool names_a_target =
        record.implementation.starts_with("hotsoak") &&
        std::ranges::any_of(targets_best_first(), [&](auto any) { return ran_on(record, any); });
    // The transform's tiles cannot hold scalable vectors.
    const bool takes_neon = planned.workload == "fft" && (target_ & HWY_ALL_SVE) != 0;
    if (ran_on(record, takes_neon ? HWY_NEON : target_) ||
        !(names_a_target || must_be_vectorised(planned)))
      return {};
    return "it ran as " + record.implementation;
  }

  static std::string describe(const Case& planned) {
    return planned.workload + ' ' + to_text(planned.params);
  }

  Record run(const Case& planned) {
    return measure({.planned = planned, .device = part_used_by(planned, cpu_)}, device_,
                   silent_supervisor());
  }

  Record test(const Case& planned) {
    Record record = run(planned);
    const Complaint failure = unless_outcome_is(Outcome::passed, record);
    count(describe(planned) + ' ' + record.details.text_or_empty("sweep"),
          failure.empty() ? about_target(planned, record) : failure);
    implementations_.insert(record.implementation);
    return record;
  }

  /// One that only the independent answer can show, and one that only the digest can.
  void plant_faults(Case planned) {
    device_.on_launch = [](const auto& launch, View output) {
      launch();
      set_value(output, output.count / 3, value_at(output, output.count / 3) + 1);
    };
    count("a wrong element in " + describe(planned),
          unless_outcome_is(Outcome::wrong, run(planned)));
    device_.on_launch = {};
    planned.inject = "wrong";
    count("a flipped bit in " + describe(planned), unless_outcome_is(Outcome::wrong, run(planned)));
  }

  std::int64_t target_;
  bool has_libraries_;
  DeviceInfo cpu_;
  cpu::AccessModeTuner* access_tuner_ = nullptr;
  UnwatchedDevice device_;
  std::set<std::string> implementations_;
  std::set<std::string> spoiled_;
  std::size_t passed_ = 0;
  std::size_t failed_ = 0;
};

bool passes(const std::vector<std::string>& arguments) {
  const std::int64_t target = target_named(arguments.at(1));
  // An emulated CPU is left to choose for itself, as a real one would.
  if (HWY_ARCH_X86) hwy::DisableTargets(target - 1);
  KernelTests tests(arguments.at(0), target, std::stoul(arguments.at(3)),
                    arguments.back() != "--no-libraries");
  const std::string bits = std::to_string(8 * hwy::VectorBytes());
  tests.count("the vectors' width", bits == arguments.at(2) ? "" : bits + " bits");
  tests.run_suite(HOTSOAK_SOURCE_DIR "/profiles/conformance.yaml", {cpu::AccessMode{}});
  tests.run_suite(
      HOTSOAK_SOURCE_DIR "/tests/cross/cases.yaml",
      {{}, {.past_cache = true}, {.prefetches = true}, {.past_cache = true, .prefetches = true}});
  tests.plant_a_fallback();
  return tests.report();
}

}  // namespace
}  // namespace hotsoak::test

int main(int count, char** words) try {
  return hotsoak::test::passes({words + 1, words + count}) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
