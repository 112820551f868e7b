#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "model/case_error.hpp"
#include "workloads/host/disk_job.hpp"
#include "workloads/host/threaded_job.hpp"

namespace hotsoak {
namespace {

class FsyncJob : public DiskJob {
 public:
  explicit FsyncJob(const JobContext& context)
      : DiskJob(context), chunk_(random_bytes(params().count("block_size"), seed(0))) {
    start("write and fsync", [this] {
      for (std::size_t at = 0; at < size().count; at += chunk_.size()) {
        file().write({at}, chunk_for(at));
        report_progress();
      }
      file().synchronise();
    });
  }

  void restore() override {
    Job::restore();
    explaining_errors([&] {
      file().resize({});
      file().synchronise();
    });
    ++round_;
  }

 private:
  void verify_sample(bool /*was_corrupted*/) override {
    file().forget_cache();
    std::vector<std::byte> found(chunk_.size());
    for (std::size_t at = 0; at < size().count; at += chunk_.size()) {
      std::size_t length = 0;
      explaining_errors([&] { length = file().read({at}, found); });
      const auto wrong = std::ranges::mismatch(chunk_for(at), std::span(found).first(length)).in2 -
                         std::span(found).begin();
      if (std::cmp_less(wrong, found.size())) {
        throw CaseError(
            Outcome::wrong,
            fmt::format("the disk returned different data from what was written, at offset {}",
                        at + static_cast<std::size_t>(wrong)));
      }
      report_progress();
    }
  }

  /// Each sector differs from all others, of this sample and of earlier ones.
  std::span<const std::byte> chunk_for(std::size_t offset) {
    constexpr std::size_t sector = 512;
    for (std::size_t at = 0; at < chunk_.size(); at += sector) {
      const std::uint64_t stamp = derive_seed(round_, offset + at);
      std::memcpy(&chunk_[at], &stamp, sizeof stamp);
    }
    return chunk_;
  }

  std::vector<std::byte> chunk_;
  std::uint64_t round_ = 0;
};

}  // namespace

std::unique_ptr<Job> make_fsync_job(const JobContext& context) {
  return make_job<FsyncJob>(context);
}

}  // namespace hotsoak
