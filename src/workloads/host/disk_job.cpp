#include "workloads/host/disk_job.hpp"

#include <algorithm>
#include <cstring>

#include "model/case_error.hpp"
#include "workloads/host/fio.hpp"

namespace hotsoak {

Bytes disk_file_size(const Fields& params) {
  const std::size_t unit =
      params.count("block_size") * (params.text("access") == "fsync" ? 1 : params.count("jobs"));
  return {params.count("size") / unit * unit};
}

DiskJob::DiskJob(const JobContext& context)
    : Job(context), size_(disk_file_size(params())), file_(params().text("path")) {
  const auto file_system = file_system_of(params().text("path"));
  note(
      "path",
      std::filesystem::weakly_canonical(std::filesystem::absolute(params().text("path"))).string());
  if (file_system && file_system->kind == FileSystem::Kind::memory)
    warn("the folder is in memory, so this does not measure a disk");
  if (file_system && file_system->kind == FileSystem::Kind::network)
    warn("the folder is on a shared file system, so this is not the node's own disk");
}

void DiskJob::check_result() {
  if (fetch<std::uint64_t>(output()).front() != finished)
    throw CaseError(Outcome::wrong, "the transfer did not report its end");
}

void DiskJob::check_sample() {
  const bool is_injected = fetch<std::uint64_t>(output()).front() == (finished ^ 1U);
  if (is_injected) {
    device().upload(std::as_bytes(std::span(&finished, 1)), output());
    explaining_errors([&] { corrupt_sample(); });
  }
  verify_sample(is_injected);
}

void DiskJob::start(std::string implementation, std::function<void()> transfer) {
  set_output(allocate(1, DType::i64));
  const auto run = [transfer = std::move(transfer)](std::size_t, std::span<std::byte> out) {
    explaining_errors(transfer);
    std::memcpy(out.data(), &finished, sizeof finished);
  };
  add_kernel(problem::HostTask{
      .out = output(), .threads = 1, .run = run, .implementation = std::move(implementation)});
}

void DiskJob::flip_bits(Bytes length) const {
  const std::size_t block = params().count("block_size");
  std::vector<std::byte> chunk(std::max<std::size_t>(mebibytes(1).count / block, 1) * block);
  for (std::size_t at = 0; at < length.count; at += chunk.size()) {
    const std::span part =
        std::span(chunk).first(std::min<std::size_t>(chunk.size(), length.count - at));
    const std::size_t found = file().read({at}, part);
    for (std::size_t last = block - 1; last < found; last += block) part[last] ^= std::byte{1};
    file().write({at}, part);
    report_progress();
  }
  file().synchronise();
}

void DiskJob::explaining_errors(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::system_error& error) {
    disk_error(error.code().value(), error.what());
  }
}

}  // namespace hotsoak
