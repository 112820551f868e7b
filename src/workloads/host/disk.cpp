#include <fmt/format.h>
#include <unistd.h>

#include "platform/environment.hpp"
#include "platform/scratch_file.hpp"
#include "workloads/host/disk_job.hpp"
#include "workloads/host/fio.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

constexpr std::string_view any_local_disk = "local";

bool uses_fio(const Fields& params) { return params.text("access") != "fsync"; }

/// Filling a file system would harm whatever else uses it.
bool has_room(const FileSystem& file_system, const Fields& params) {
  return file_system.free.real() >= (1.1 * params.real("size")) + mebibytes(16).real();
}

std::vector<Fields> resolve_disk(Fields params, const DeviceInfo& /*device*/) {
  if (!params.has("block_size")) {
    const Bytes block = params.text("access").starts_with("rand") ? Bytes{4096} : mebibytes(1);
    params.set("block_size", static_cast<std::int64_t>(block.count));
  }
  if (params.text("path") != any_local_disk) return {std::move(params)};
  // Try the usual folders first, so that similar nodes choose the same one wherever hotsoak was
  // started.
  for (const std::string& folder :
       {std::string("/var/tmp"), std::string("/tmp"), environment_variable("TMPDIR").value_or("."),
        std::string(".")}) {
    const auto file_system = file_system_of(folder);
    if (file_system && file_system->kind == FileSystem::Kind::disk &&
        has_room(*file_system, params) && access(folder.c_str(), W_OK | X_OK) == 0) {
      params.set("path", folder);
      break;
    }
  }
  return {std::move(params)};
}

void validate_disk(const Fields& params) {
  if (params.count("block_size") % 512 != 0)
    throw InputError("block_size must be a multiple of 512, such as 4KiB");
  if (disk_file_size(params) == Bytes{})
    throw InputError("size must hold a block for each job; raise it, or lower block_size or jobs");
  const std::string& path = params.text("path");
  if (path == any_local_disk) return;
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored))
    throw InputError(
        fmt::format("{} is not a folder; create it, or name another with --path", path));
  if (access(path.c_str(), W_OK | X_OK) != 0)
    throw InputError(fmt::format("cannot write in {}; name another folder with --path", path));
  if (const auto file_system = file_system_of(path);
      file_system && !has_room(*file_system, params)) {
    throw InputError(
        fmt::format("{} has {} free, too little for a file of {}; choose a smaller size", path,
                    format_bytes(file_system->free), format_bytes({params.count("size")})));
  }
}

std::string disk_obstacle(const Fields& params, const DeviceInfo& /*device*/) {
  const std::string& path = params.text("path");
  if (path == any_local_disk)
    return "no writable folder with room was found on a local disk; name one with --path";
  if (!uses_fio(params)) return "";
  if (Fio::find().empty()) return "fio was not found; install it, or name it in HOTSOAK_FIO";
  if (params.flag("buffered")) return "";
  const bool in_memory =
      file_system_of(path).value_or(FileSystem{}).kind == FileSystem::Kind::memory;
  if (!in_memory && ScratchFile(path).takes_direct_io()) return "";
  return fmt::format(
      "{} {}, so only the page cache could be measured; name a folder on a disk with --path, or "
      "add --buffered",
      path,
      in_memory ? "is kept in memory and has no direct I/O"
                : "is on a file system that refuses direct I/O");
}

std::string disk_label(const Fields& params) {
  const std::string size = format_bytes(disk_file_size(params));
  if (!uses_fio(params)) return "fsync " + size;
  return fmt::format("{} {} {}x{}x{}", params.text("access"), size, params.count("jobs"),
                     params.count("depth"), format_bytes({params.count("block_size")}));
}

Bytes disk_footprint(const Fields& params) {
  return Bytes::from(params.real("block_size") *
                     (uses_fio(params) ? params.real("depth") * params.real("jobs") : 2));
}

std::vector<Work> disk_work(const Fields& params) {
  // On a slower disk, even creating the file would miss the deadline.
  constexpr RateUnit bandwidth{
      .name = megabytes.name, .scale = megabytes.scale, .slowest_rate = 10};
  const double bytes = disk_file_size(params).real();
  if (!uses_fio(params)) return {{.metric = "rate", .unit = bandwidth, .count = bytes}};
  constexpr RateUnit operations{.name = "IOPS", .scale = 1, .slowest_rate = 0};
  const double blocks = bytes / params.real("block_size");
  return {{.metric = "rate", .unit = bandwidth, .count = bytes},
          {.metric = "iops", .unit = operations, .count = blocks},
          {.metric = "latency", .unit = microseconds, .count = blocks},
          {.metric = "latency_p99", .unit = microseconds, .count = blocks},
          {.metric = "latency_p99.9", .unit = microseconds, .count = blocks}};
}

void arrange_disk(const DeviceInfo& /*device*/, Case& planned) {
  planned.timeout += 2 * planned.params.duration("sample_time");
  // Each fio sample is thousands of operations, so six are enough for a confidence interval.
  if (!planned.stop.max_samples)
    planned.stop.min_samples = std::min<std::size_t>(planned.stop.min_samples, 6);
  planned.stop.warmup_samples = 0;
}

std::unique_ptr<Job> make_disk_job(const JobContext& context) {
  return uses_fio(context.params) ? make_fio_job(context) : make_fsync_job(context);
}

}  // namespace

Workload disk_workload() {
  return {
      .name = "disk",
      .group = "host",
      .summary =
          "Reads and writes a scratch file with fio, or writes it plainly and waits for fsync",
      .counts =
          "the bytes and operations of all jobs; latency is the median from submission to "
          "completion",
      .check =
          "every block's checksum and offset as it is read, and every write by reading it back",
      .options =
          {{.name = "access",
            .kind = OptionKind::choice,
            .help = "Sequential or random I/O with fio; or fsync, a plain write",
            .defaults = {"read,write,randread,randwrite,fsync"},
            .choices = {"read", "write", "randread", "randwrite", "fsync"}},
           {.name = "path",
            .kind = OptionKind::text,
            .help = "Folder for the file; local picks the first on a local disk from: /var/tmp, "
                    "/tmp, TMPDIR and .",
            .defaults = {"."},
            .choices = {"DIR"}},
           {.name = "size",
            .kind = OptionKind::bytes,
            .help = "Bytes in the file",
            .defaults = {"16MiB", "256MiB", "1GiB"},
            .least = 512,
            .most = unbounded},
           {.name = "block_size",
            .kind = OptionKind::bytes,
            .help = "Bytes per operation (default: 1MiB if sequential, 4KiB if random)",
            .least = 512,
            .most = 0x1p30},
           {.name = "depth",
            .help = "Operations that each job keeps in flight",
            .defaults = {"16"},
            .most = 4096},
           {.name = "jobs",
            .help = "Threads, each with its own part of the file",
            .defaults = {"1", "1", "1", "4"},
            .most = 1024},
           {.name = "sample_time",
            .kind = OptionKind::duration,
            .help =
                "Length of one of fio's samples; a write ends sooner if it has covered the file",
            .defaults = {"100ms", "1s"},
            .least = 0.01,
            .most = 86400},
           {.name = "buffered",
            .kind = OptionKind::flag,
            .help = "Have fio go through the page cache"}},
      .runs_on = RunsOn::host,
      .has_one_launch = true,
      .resolve = resolve_disk,
      .obstacle = disk_obstacle,
      .arrange = arrange_disk,
      .validate = validate_disk,
      .label = disk_label,
      .footprint = disk_footprint,
      .work = disk_work,
      .make_job = make_disk_job};
}

}  // namespace hotsoak
