#pragma once

#include "workloads/job.hpp"

namespace hotsoak {

/// The size of the scratch file: a whole number of blocks for each job.
Bytes disk_file_size(const Fields& params);

/// Sequential or random reads or writes, by fio.
std::unique_ptr<Job> make_fio_job(const JobContext& context);
/// A plain write of the whole file, and its fsync.
std::unique_ptr<Job> make_fsync_job(const JobContext& context);

}  // namespace hotsoak
