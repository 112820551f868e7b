#pragma once

#include <vector>

#include "workloads/models/model_job.hpp"

namespace hotsoak {

/// A sample is one pass over a batch. The batch repeats two seeded samples, so that two passes on
/// the CPU check all of the output.
class InferenceJob : public ModelJob {
 public:
  InferenceJob(const JobContext& context, Network network);
  /// With `autocast`, inputs and weights stay in fp32.
  InferenceJob(const JobContext& context, Network network, std::size_t batch, DType precision,
               bool autocast);

  void check_result() override;
  void sample_counted(Seconds time) override;
  void conclude() override;

 private:
  void set_up(bool autocast);
  [[nodiscard]] std::size_t distinct() const { return std::min<std::size_t>(batch(), 2); }
  [[nodiscard]] std::vector<double> expected_output() const;
  void save_outputs() const;

  std::vector<float> inputs_;
  /// The latency of one sample in every `stride_`.
  std::vector<Seconds> latencies_;
  std::size_t stride_ = 1;
  std::size_t passes_ = 0;
};

}  // namespace hotsoak
