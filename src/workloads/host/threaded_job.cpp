#include "workloads/host/threaded_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "model/case_error.hpp"

namespace hotsoak {

void ThreadedJob::start(std::size_t bytes, std::string implementation, Run run) {
  constexpr std::size_t line = 64;
  const std::size_t threads = params().count("threads");
  set_output(
      allocate((bytes + line - 1) / line * line / size_of(DType::i64) * threads, DType::i64));
  add_kernel(problem::HostTask{.out = output(),
                               .threads = threads,
                               .run = std::move(run),
                               .implementation = std::move(implementation)});
}

void ThreadedJob::check_result() {
  const std::size_t threads = params().count("threads");
  const std::size_t each = output().count / threads;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    const std::string problem = check_output(fetch(output().slice(thread * each, each)));
    if (!problem.empty()) {
      const int cpu = device_info().cpus.at(thread);
      throw CaseError(fmt::format("on CPU {}, {}", cpu, problem), {wrong_unit(cpu)});
    }
    report_progress();
  }
}

Option threads_option() {
  return {.name = "threads",
          .help = "Copies of the work that run at once, each on a core of its own",
          .defaults = {"1,all"},
          .choices = {"all"}};
}

std::vector<Fields> with_threads(Fields params, const DeviceInfo& device) {
  const std::size_t most = std::max<std::size_t>(device.cpus.size(), 1);
  if (params.text_or_empty("threads") == "all")
    params.set("threads", static_cast<std::int64_t>(most));
  if (params.count("threads") > most && !device.is_gpu()) {
    throw InputError(fmt::format(
        "{} need as many CPUs, and there are {}; give fewer, or name more with --cpu-list",
        counted(params.count("threads"), "thread"), most));
  }
  return {std::move(params)};
}

std::string threads_label(const Fields& params, const std::string& what) {
  return fmt::format("{}, {}", what, counted(params.count("threads"), "thread"));
}

std::vector<Work> size_on_each_thread(const Fields& params) {
  return {
      {.metric = "rate", .unit = megabytes, .count = params.real("size") * params.real("threads")}};
}

std::vector<std::byte> random_bytes(std::size_t size, std::uint64_t seed) {
  std::vector<std::byte> bytes(size);
  for (std::size_t at = 0; at < size; at += sizeof seed) {
    const std::uint64_t word = scramble(seed + at);
    std::memcpy(&bytes[at], &word, std::min(sizeof word, size - at));
  }
  return bytes;
}

}  // namespace hotsoak
