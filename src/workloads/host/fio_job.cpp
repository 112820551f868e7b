#include <fmt/format.h>

#include <algorithm>

#include "model/case_error.hpp"
#include "platform/topology.hpp"
#include "workloads/host/disk_job.hpp"
#include "workloads/host/fio.hpp"

namespace hotsoak {
namespace {

/// Every block carries its offset and a checksum. Reads verify those as they go. Writes take a new
/// seed and layout for each sample and are read back afterwards, so that a lost one shows too.
class FioJob : public DiskJob {
 public:
  explicit FioJob(const JobContext& context)
      : DiskJob(context),
        writes_(params().text("access").ends_with("write")),
        block_{params().count("block_size")},
        region_{size().count / params().count("jobs")},
        sample_time_(fmt::format("--runtime={:.0f}ms", 1000 * params().real("sample_time"))) {
    if (params().flag("buffered")) warn("buffered I/O partly measures the page cache");
    explaining_errors([&] { lay_out(); });
    start("fio " + fio_.version(), [this] { transfer(); });
  }

  /// Plant an error and require fio to find it, to prove that verification works.
  void check_kernel() override {
    const auto flip_a_bit = [&] { flip_bits(block_); };
    explaining_errors(flip_a_bit);
    if (!finds_an_error())
      throw CaseError(Outcome::not_run,
                      "fio missed an error that was planted, so it verifies nothing");
    explaining_errors(flip_a_bit);
    if (writes_) choose_write_count();
  }

  [[nodiscard]] std::vector<double> own_figures() const override {
    return {last_.bytes_per_second / 1e6, last_.operations_per_second, last_.median.count() * 1e6,
            last_.percentile_99.count() * 1e6, last_.percentile_99_9.count() * 1e6};
  }

 private:
  /// Only fio knows which blocks it took at random.
  void corrupt_sample() override {
    flip_bits(params().text("access").starts_with("rand") ? region_ : block_);
  }

  void verify_sample(bool was_corrupted) override {
    if (!writes_) {
      if (was_corrupted) transfer();
      return;
    }
    std::vector<std::string> options = write_options();
    options.emplace_back("--verify_only");
    if (fio_.is_at_least(3, 39)) options.emplace_back("--verify_header_seed=1");
    if (run(options, "read").bytes != last_.bytes)
      throw CaseError(Outcome::not_run, "fio did not read back all that it wrote");
  }

  FioFigures run(const std::vector<std::string>& more, const std::string& direction) {
    std::vector<std::string> options{"--filename=" + file().path().string(),
                                     fmt::format("--ioengine={}", fio_queue_engine()),
                                     params().flag("buffered") ? "--direct=0" : "--direct=1",
                                     "--verify=crc32c",
                                     "--fallocate=none",
                                     fmt::format("--bs={}", block_.count),
                                     fmt::format("--iodepth={}", params().count("depth")),
                                     fmt::format("--numjobs={}", params().count("jobs")),
                                     fmt::format("--size={}", region_.count),
                                     fmt::format("--offset_increment={}", region_.count)};
    options.insert(options.end(), more.begin(), more.end());
    // Otherwise fio would inherit this thread's binding to one core.
    bind_thread(device_info().cpus);
    const std::shared_ptr<void> back_to_own_core(
        nullptr, [&](void*) { bind_thread(std::span(device_info().cpus).first(1)); });
    const FioFigures figures = fio_.run(options, direction);
    report_progress();
    return figures;
  }

  /// Writes the whole file first. Reading holes, or writing to a new file, would not measure the
  /// disk's real speed.
  void lay_out() {
    file().resize(size());
    std::size_t stride = block_.count;
    while (stride < mebibytes(1).count && region_.count % (2 * stride) == 0) stride *= 2;
    run({"--rw=write", "--do_verify=0", "--end_fsync=1", fmt::format("--bs={}", stride),
         fmt::format("--verify_interval={}", block_.count)},
        "write");
  }

  [[nodiscard]] bool finds_an_error() {
    try {
      run({"--rw=read", "--numjobs=1", "--iodepth=1", "--number_ios=1"}, "read");
    } catch (const CaseError& error) {
      if (error.outcome() != Outcome::wrong) throw;
      return true;
    }
    return false;
  }

  /// A sample does a fixed number of writes, so that the read-back knows which blocks were written.
  void choose_write_count() {
    const double rate =
        run({"--rw=" + params().text("access"), "--do_verify=0", sample_time_}, "write")
            .operations_per_second;
    const auto wanted =
        static_cast<std::size_t>(rate * params().real("sample_time") / params().real("jobs"));
    const std::size_t all = region_.count / block_.count;
    writes_by_job_ = rate > 0 ? std::clamp<std::size_t>(wanted, 1, all) : all;
  }

  [[nodiscard]] std::vector<std::string> write_options() const {
    std::vector<std::string> options{"--rw=" + params().text("access"),
                                     fmt::format("--number_ios={}", writes_by_job_),
                                     fmt::format("--randseed={}", seed(round_) >> 33U)};
    // Releases such as 3.33 do not compare a block's seed, and would take an earlier sample's block
    // for this one's. So each sample has the header at another place in the first 512 bytes.
    if (writes_) options.push_back(fmt::format("--verify_offset={}", 64 + (8 * (round_ % 47))));
    return options;
  }

  void transfer() {
    ++round_;
    std::vector<std::string> options = write_options();
    if (writes_) {
      options.insert(options.end(), {"--do_verify=0", params().flag("buffered") ? "--end_fsync=1"
                                                                                : "--end_fsync=0"});
    } else {
      options.insert(options.end(), {"--number_ios=0", "--time_based", sample_time_});
    }
    last_ = run(options, writes_ ? "write" : "read");
    if (last_.bytes_per_second <= 0)
      throw CaseError(Outcome::not_run,
                      "a sample was too short for fio's clock; choose a larger size");
  }

  Fio fio_;
  bool writes_;
  Bytes block_;
  /// Each job has a part of the file to itself.
  Bytes region_;
  std::string sample_time_;
  std::size_t writes_by_job_ = 0;
  std::uint64_t round_ = 0;
  FioFigures last_;
};

}  // namespace

std::unique_ptr<Job> make_fio_job(const JobContext& context) { return make_job<FioJob>(context); }

}  // namespace hotsoak
