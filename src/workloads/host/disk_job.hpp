#pragma once

#include "platform/scratch_file.hpp"
#include "workloads/job.hpp"

namespace hotsoak {

/// The size of the scratch file: a whole number of blocks for each job.
Bytes disk_file_size(const Fields& params);

/// A job whose data is in a file. Its output is one word, which says that a launch finished. If
/// `--inject wrong` flips a bit of that word, the job corrupts the file instead, so that the file's
/// own verification must find the fault.
class DiskJob : public Job {
 public:
  void check_result() override;
  void check_sample() final;
  [[nodiscard]] bool has_one_author() const override { return false; }

 protected:
  explicit DiskJob(const JobContext& context);

  /// Damages the file in a place that the last sample used.
  virtual void corrupt_sample() { flip_bits(Bytes{params().count("block_size")}); }
  /// Verifies the file. A job that verifies while it runs must run again if `was_corrupted`.
  virtual void verify_sample(bool was_corrupted) = 0;

  /// Makes `transfer` the launch.
  void start(std::string implementation, std::function<void()> transfer);
  /// Flips the last bit of each block in the first `length` of the file.
  void flip_bits(Bytes length) const;
  /// Turns the file's errors into outcomes.
  static void explaining_errors(const std::function<void()>& action);

  [[nodiscard]] Bytes size() const { return size_; }
  [[nodiscard]] const ScratchFile& file() const { return file_; }

 private:
  static constexpr std::uint64_t finished = 1;

  Bytes size_;
  ScratchFile file_;
};

/// Sequential or random reads or writes, by fio.
std::unique_ptr<Job> make_fio_job(const JobContext& context);
/// A plain write of the whole file, and its fsync.
std::unique_ptr<Job> make_fsync_job(const JobContext& context);

}  // namespace hotsoak
