#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "model/case_error.hpp"
#include "workloads/job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

using Word = std::uint64_t;
using Kind = MemoryPattern::Kind;

constexpr std::array<std::pair<std::string_view, Kind>, 4> tests{{{"walking", Kind::walking},
                                                                  {"address", Kind::address},
                                                                  {"inversions", Kind::solid},
                                                                  {"random", Kind::random}}};

std::vector<Kind> chosen_kinds(const Fields& params) {
  std::vector<Kind> kinds;
  for (const auto& [name, kind] : tests) {
    if (params.text("test") == "all" || params.text("test") == name) kinds.push_back(kind);
  }
  return kinds;
}

Bytes tested_bytes(const Fields& params) { return {params.count("size") / 16 * 16}; }

/// Each pattern and its inverse are written and read, and a last pattern is written for the digest.
double passes_in_launch(const Fields& params) {
  return (4 * static_cast<double>(chosen_kinds(params).size())) + 1;
}

struct ErrorLog {
  std::size_t count = 0;
  /// The wrong bits at each word that was logged.
  std::map<std::size_t, Word> bits{};
};

class MemtestJob : public Job {
 public:
  explicit MemtestJob(const JobContext& context)
      : Job(context), log_(allocate(error_log_words, DType::i64)) {
    const DeviceInfo& info = device_info();
    const Bytes size = tested_bytes(params());
    const double share = size.real() / info.memory.real();
    const bool wants_most = params().flag("fit_time") || size.real() > info.free_memory.real() / 2;
    if (wants_most && info.free_memory.real() < info.memory.real() / 8) {
      throw CaseError(
          Outcome::not_run,
          fmt::format("only {:.1f}% of the memory could be tested; end the device's other jobs",
                      100 * share));
    }
    set_output(allocate(size.count / sizeof(Word), DType::i64));
    // A block far larger than the cache evicts its own data, and needs no help.
    if (size.count < 16 * info.cache.count)
      evictor_ =
          allocate(std::max<std::size_t>(info.cache.count / sizeof(Word), 1) * 2, DType::i64);
    add_kernel(problem::March{
        .data = output(), .log = log_, .expect = last_pattern(), .write = {}, .descending = false});
    note("bytes_tested", static_cast<std::int64_t>(size.count));
    note("share_of_memory", share);
    note("share_of_free_memory", size.real() / info.free_memory.real());
  }

  [[nodiscard]] LaunchKind launch_kind() const override { return LaunchKind::chains; }
  [[nodiscard]] bool has_one_author() const override { return false; }

  void restore() override {
    Job::restore();
    zero(log_);
  }

  /// Each launch takes new patterns, so that a long run walks every bit through every word.
  void launch(std::size_t /*step*/) override {
    MemoryPattern held;
    for (const Kind kind : chosen_kinds(params())) {
      const MemoryPattern pattern{.kind = kind,
                                  .seed = kind == Kind::walking ? round_ : seed(round_ + 1)};
      march(held, pattern);
      march(pattern, pattern.inverted());
      held = pattern.inverted();
    }
    march(held, last_pattern());
    ++round_;
  }

  /// Plant an error and require the comparison to find it, to prove that it works.
  void check_kernel() override {
    zero(log_);
    march({}, last_pattern());
    const std::size_t planted = seed(0) % output().count;
    const std::array bad{last_pattern().word(planted) ^ 1U};
    device().upload(std::as_bytes(std::span(bad)), output().slice(planted, 1));
    launch_kernel(0);
    ErrorLog errors = read_log();
    if (errors.count == 0)
      throw CaseError(Outcome::wrong, "the test missed an error that was planted");
    if (errors.bits.contains(planted)) errors.bits[planted] ^= 1U;
    if (errors.bits.contains(planted) && errors.bits[planted] == 0) {
      errors.bits.erase(planted);
      --errors.count;
    }
    require_none(errors);
  }

  void check_sample() override { require_none(read_log()); }

  void check_result() override {
    launch_kernel(0);
    check_sample();
    // The device has compared every word. The host also checks places spread across the array.
    constexpr std::size_t places = 64;
    const std::size_t length = std::min<std::size_t>(output().count, 4096);
    for (std::size_t place = 0; place <= places; ++place) {
      const std::size_t first = (output().count - length) * place / places;
      const std::vector<Word> found = fetch<Word>(output().slice(first, length));
      for (std::size_t i = 0; i < length; ++i) {
        if (const Word bits = found[i] ^ last_pattern().word(first + i))
          require_none({.count = 1, .bits = {{first + i, bits}}});
      }
    }
    note("errors", std::int64_t{0});
  }

 private:
  [[nodiscard]] MemoryPattern last_pattern() const {
    return {.kind = Kind::random, .seed = seed(0)};
  }

  void march(MemoryPattern expect, MemoryPattern write) {
    // Write twice the cache's size of other data, so that the next pass reads from memory.
    if (evictor_.count > 0)
      run_once(problem::March{
          .data = evictor_, .log = log_, .expect = {}, .write = write, .descending = false});
    // A moving-inversions test goes through the addresses upwards and then downwards.
    run_once(problem::March{.data = output(),
                            .log = log_,
                            .expect = expect,
                            .write = write,
                            .descending = expect.kind == Kind::solid && expect.flipped != 0});
    report_progress();
  }

  [[nodiscard]] ErrorLog read_log() const {
    const std::vector<Word> words = fetch<Word>(log_);
    ErrorLog errors{.count = words[0]};
    for (std::size_t i = 0; i < std::min(errors.count, most_logged_errors); ++i)
      errors.bits[words[1 + (2 * i)]] |= words[2 + (2 * i)];
    return errors;
  }

  void require_none(const ErrorLog& errors) {
    if (errors.count == 0) return;
    std::vector<std::string> places;
    for (const auto& [index, bits] : errors.bits)
      places.push_back(fmt::format("offset {:#x} bits {:#x}", index * sizeof(Word), bits));
    note("errors", static_cast<std::int64_t>(errors.count));
    // The offsets are within the tested block. They are not physical addresses.
    note("error_places", fmt::format("{}", fmt::join(places, ", ")));
    const auto listed = std::span(places).first(std::min<std::size_t>(places.size(), 4));
    throw CaseError(
        Outcome::wrong,
        fmt::format("{} of memory: {}{}", counted(errors.count, "wrong read"),
                    fmt::join(listed, ", "), listed.size() < places.size() ? "..." : ""));
  }

  View log_;
  View evictor_;
  std::uint64_t round_ = 0;
};

void fit_in_time(const DeviceInfo& device, Seconds time, Fields& params) {
  // The bandwidth of a slow device of this kind, in bytes a second. A fixed figure makes similar
  // devices test the same size. A few dozen cores use all of a socket's bandwidth.
  const double slowest =
      device.is_gpu() ? 200e9 : 4e9 * std::min(static_cast<double>(device.cores), 32.0);
  // One launch is verified before any is counted.
  const Bytes most = Bytes::from(slowest * time.count() / 2 / passes_in_launch(params));
  const std::size_t most_bytes =
      std::max<std::size_t>(most.count / mebibytes(1).count, 1) * mebibytes(1).count;
  if (params.count("size") <= most_bytes) return;
  if (!params.flag("keep_size")) {
    params.set("size", static_cast<std::int64_t>(most_bytes));
  } else if (params.text("test") == "all") {
    // Random words and their inverses find stuck bits and wrong addresses alike.
    params.set("test", "random");
  }
}

void arrange_memtest(const DeviceInfo& device, Case& planned) {
  if (planned.params.flag("fit_time")) fit_in_time(device, planned.stop.max_time, planned.params);
  planned.label = fmt::format(
      "{} {} ({:.3g}%)", planned.params.text("test"), format_bytes(tested_bytes(planned.params)),
      100 * tested_bytes(planned.params).real() / std::max(device.memory.real(), 1.0));
  planned.stop.warmup_samples = 0;
}

std::string memtest_label(const Fields& params) {
  return fmt::format("{} {}", params.text("test"), format_bytes(tested_bytes(params)));
}

std::vector<Work> memtest_work(const Fields& params) {
  return {{.metric = "rate",
           .unit = gigabytes,
           .count = passes_in_launch(params) * tested_bytes(params).real()}};
}

}  // namespace

Workload memtest_workload() {
  return {
      .name = "memtest",
      .group = "memory",
      .summary =
          "Writes patterns to memory and reads them back, for --duration (default 10s) and at "
          "least once",
      .counts =
          "the bytes written and read: 4 * size for each test, plus size once; flushing the cache "
          "between the sweeps of a small block is timed and not counted",
      .check = "every word of every pattern, after proving that a planted error is found",
      .options =
          {{.name = "test",
            .kind = OptionKind::choice,
            .help = "walking: one bit set, then one clear; address: each word's own offset; "
                    "inversions: one word everywhere, inverted upwards and back downwards; random",
            .defaults = {"all"},
            .choices = {"all", "walking", "address", "inversions", "random"}},
           {.name = "size",
            .kind = OptionKind::bytes,
            .help = "Bytes to test, or the share of free memory",
            .defaults = {"256KiB", "80%"},
            .least = 16,
            .most = unbounded},
           {.name = "fit_time",
            .kind = OptionKind::flag,
            .help = "Test less memory if size would take much longer than the duration"},
           {.name = "keep_size",
            .kind = OptionKind::flag,
            .help = "With fit_time, keep the size and run only the random test instead"}},
      .has_one_launch = true,
      .default_duration = Seconds(10),
      .fills_memory_by = "size",
      .arrange = arrange_memtest,
      .label = memtest_label,
      .footprint = tested_bytes,
      .work = memtest_work,
      .make_job = make_job<MemtestJob>};
}

}  // namespace hotsoak
